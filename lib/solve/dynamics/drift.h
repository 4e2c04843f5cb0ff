/* Takes the drift out of a state, at the few instants at which a form that does not project must be rid of it. */
#ifndef CDAE_SOLVE_DRIFT_H
#define CDAE_SOLVE_DRIFT_H

#include "solve/dynamics/dynamics.h"

/* Moves the workspace's rates, and with `positions` first its coordinates, onto the constraints, in the metric of M.
 * Only the independent rows count: off the constraints, a redundant row is no longer quite redundant, and would lock
 * the mechanism. False if that has no finite answer. It may fail the trap. `x` has room for nv + m numbers. */
bool drift_remove(dynamics *dynamics, bool positions, double *x);

#endif
