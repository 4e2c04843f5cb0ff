/* The articulated-body recursion, as loops over a tree's links.
 *
 * Every vector has the world's axes, so no inertia is turned on its way to the root; but each link's are about its own
 * origin, so a short link far away loses no digits. The first pass finds the motion at q'' = 0, and the loads that it
 * needs. The other two solve M q'' = the forces less those. */
#ifndef CDAE_SOLVE_LINK_LOOPS_H
#define CDAE_SOLVE_LINK_LOOPS_H

#include "model/pose.h"

typedef struct link_loops link_loops;

link_loops *link_loops_new(pool *pool, pose *pose);

/* A long chain of parallel hinges resists turning out of its plane far more than turning in it. If the plane is skew,
 * the rounding of the one swamps the other. So the world is turned to put the last hinge on its nearest axis. It must
 * come first. */
void link_loops_align(link_loops *self, const double *y);

void link_loops_move(link_loops *self, const double *y);

/* After that, replaces the links' entries of x by (M + diag(added))^-1 x; with `needs`, less their own loads. Of a
 * ball's q'', it gives the part across q. Returns a coordinate that nothing resists, or -1. */
int link_loops_solve(link_loops *self, const double *y, const double *added, double *x, bool needs);

#endif
