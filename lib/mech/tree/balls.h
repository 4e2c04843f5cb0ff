/* Between a tree's rates and its speeds. They differ only for a ball: with q its quaternion, its three speeds are the
 * angular velocity 2 q* q' in its own frame, and a torque on those is the force 2 q torque on q. An array of speeds, or
 * of the forces on them, is indexed as the coordinates are, and a ball uses the first three of its four. */
#ifndef CDAE_MECH_BALLS_H
#define CDAE_MECH_BALLS_H

#include "mech/lagrange.h"
#include "mech/tree/spanning.h"

/* The quaternion at these coordinates, as a unit. */
quaternion ball_attitude(graph *graph, int coordinate);

/* These change one ball's four entries in place, to factor q* x and to factor q x. */
void ball_to_speeds(graph *graph, int coordinate, double factor, node *values);
void ball_to_rates(graph *graph, int coordinate, double factor, node *values);

/* From equations in speeds, whose rows for the balls are empty. */
equations equations_in_rates(pool *pool, graph *graph, const tree *tree, const equations *in_speeds);

#endif
