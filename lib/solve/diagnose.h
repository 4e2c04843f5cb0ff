/* Says why a run cannot go on: the time, the cause, the coordinate or constraint, and what to try. */
#ifndef CDAE_SOLVE_DIAGNOSE_H
#define CDAE_SOLVE_DIAGNOSE_H

#include "solve/flow.h"

/* Fails if a term of the equations is not finite at the plant's state. */
void diagnose_terms(plant *plant, cdae_status status);

/* The last good state is y, where the health of G was `health`. `what` says how the solver gave up. */
_Noreturn void diagnose_failure(flow *flow, double t, const double *y, double health, const char *what);

#endif
