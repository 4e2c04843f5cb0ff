/* The backward differentiation formulas of SUNDIALS IDA. It chooses the steps and the order, and calls the corrector.
 */
#ifndef CDAE_SOLVE_BDF_H
#define CDAE_SOLVE_BDF_H

#include "solve/integrate/corrector.h"
#include "solve/integrate/stepper.h"

/* Its own `restart` is a cold start, at order 1. */
stepper *bdf_new(pool *pool, corrector *corrector);

enum { HISTORY_STEPS = 5 }; /* between the six states that the formula of order 5 needs */

/* Room for those states, the oldest first, each with all the corrector's unknowns. */
double *bdf_history(stepper *bdf);

/* Goes on at order 5 from that history, whose states are h apart and end at t. After a failure, it needs a restart. */
bool bdf_take_over(stepper *bdf, double t, double h);

/* Whether IDA has fallen to order 1 or 2, on a motion for which those are not exact. */
bool bdf_has_lost_order(const stepper *bdf);

#endif
