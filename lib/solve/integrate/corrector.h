/* The nonlinear solver that IDA calls in each step: Newton's method on IDA's residual with the exact Jacobian, and then
 * the projection. IDA has no hook for a projection, but it takes whatever correction this returns into its history. */
#ifndef CDAE_SOLVE_CORRECTOR_H
#define CDAE_SOLVE_CORRECTOR_H

#include "solve/dynamics/dae.h"
#include "solve/dynamics/newton.h"
#include "solve/integrate/vector.h"
#include <sundials/sundials_nonlinearsolver.h>

enum { PAST_STATES = 6 };

typedef struct {
  struct _generic_SUNNonlinearSolver solver;
  struct _generic_SUNNonlinearSolver_Ops operations;
  flow *flow;
  newton *newton; /* for the forms of index 1; the others have `dae`, `lu` and `entries` */
  dae *dae;
  lu *lu;
  double *entries;
  N_Vector y, slope, change, tested;
  double *end;               /* the state that it last found, until IDA predicts another */
  double origin;             /* IDA's time counts from the last restart, so that its first steps can be tiny */
  double furthest;           /* of the times that IDA has tried since this was reset */
  double times[PAST_STATES]; /* of the last states, the latest first; NaN before the restart */
  double setup_cj, last_cj;
  double rate, seen_rate; /* of convergence: as it is feared to be, and as last measured since the setup */
  int age;                /* steps since the last setup */
} corrector;

corrector *corrector_new(pool *pool, flow *flow);
int corrector_size(const corrector *corrector);
void corrector_attach(corrector *corrector, N_Vector like); /* once IDA's vectors exist */
void corrector_restart(corrector *corrector, double t);
void corrector_accept(corrector *corrector, double t); /* a step has ended there, in IDA's time */

/* IDA's residual function; `user` is the corrector. */
int corrector_residual(double t, N_Vector y, N_Vector yp, N_Vector residual, void *user);

#endif
