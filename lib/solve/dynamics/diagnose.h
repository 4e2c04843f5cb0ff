/* Says why a run cannot go on: the time, the cause, the coordinate or constraint, and what to try. */
#ifndef CDAE_SOLVE_DIAGNOSE_H
#define CDAE_SOLVE_DIAGNOSE_H

#include "solve/dynamics/flow.h"

static const double at_singular = 0.02; /* a sigma (singular.h) so low that it explains a failure */

/* Fails if a term of the equations is not finite at the workspace's state. */
void diagnose_terms(workspace *ws, cdae_status status);

/* The last good state is y, where the sigma of G was `sigma`. `what` says how the solver gave up. */
_Noreturn void diagnose_failure(flow *flow, double t, const double *y, double sigma, const char *what);

/* Fails if an angle or a direction in the equations has no derivative at this state. */
void diagnose_poles(flow *flow, double t, const double *y);

#endif
