/* Carries the state across a switch that changes the Lagrangian or the constraints. */
#ifndef CDAE_SOLVE_JUMP_H
#define CDAE_SOLVE_JUMP_H

#include "solve/flow.h"

/* At the plant's state, whose modes were `before`. Returns whether it changed the rates. Fails, with the old modes
 * back, where C would jump, or L as a coordinate crosses a switch. */
bool jump_across(flow *flow, const double *before);

/* Fails if a switch slides that changes a constraint's direction: a corner holds more than either side, or their mix.
 */
void jump_refuse_corners(flow *flow);

#endif
