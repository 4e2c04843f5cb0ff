/* Carries the state across a switch that changes the Lagrangian or the constraints. Each function works at the
 * workspace's state, whose modes were `before`. */
#ifndef CDAE_SOLVE_IMPULSE_H
#define CDAE_SOLVE_IMPULSE_H

#include "solve/dynamics/flow.h"

bool impulse_may_be_due(const flow *flow, const double *before);

/* Returns whether it changed the rates. Fails, with the old modes back, if C would jump, or if the Lagrangian would as
 * a coordinate crosses a switch. */
bool impulse_apply(pool *scratch, flow *flow, const double *before);

/* Gives the rates that meet the constraints with the momentum of these. Only the constraints' impulses change it. */
void impulse_keep_momentum(pool *scratch, flow *flow, const double *rates);

/* For impulses that undo each other without end. */
_Noreturn void impulse_refuse_cycle(flow *flow, const double *before);

/* Fails if a switch slides that changes a constraint's direction. A corner holds the mechanism in two directions, which
 * neither side does, nor any mix of the two. */
void impulse_refuse_corners(flow *flow);

#endif
