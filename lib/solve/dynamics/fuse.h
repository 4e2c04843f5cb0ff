/* The accelerations and the projection as expressions, factorisation included. As plain expressions they run on either
 * engine, in vector lanes and in exported C, and whatever is constant in them is computed once. */
#ifndef CDAE_SOLVE_FUSE_H
#define CDAE_SOLVE_FUSE_H

#include "solve/dynamics/plan.h"

/* Baumgarte's right side, bias + 2 alpha C' + beta^2 C, for each row. */
node *fuse_feedback(pool *pool, workspace *ws, bool feeds_back);

/* The accelerations, the states' rates, z, and each row's pivot, up to its sign. A row that is not independent
 * has z = 0, or the force of its friction. Empty if the factorisation is too large. */
node_list fuse_dynamics(pool *pool, workspace *ws, const plan *plan, bool feeds_back);

/* The accelerations and z under other forces and another feedback, by the same factor. Not for a tree. */
node *fuse_response(pool *pool, workspace *ws, const plan *plan, const node *forces, const node *feedback);

/* q and v after one Newton step each towards C = 0 and C' = 0, in the metric of the weights; then C and C' there.
 * Empty if the factorisation is too large. */
node_list fuse_projection(pool *pool, workspace *ws, const plan *plan);

#endif
