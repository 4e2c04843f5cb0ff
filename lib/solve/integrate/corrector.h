/* The nonlinear solver that IDA calls in each step. IDA predicts y and y', and asks for the correction e such that
 *     F(t, y + e, y' + cj e) = 0,
 * where cj is the leading coefficient of its formula, about 1/h. This finds e by Newton's method with the exact
 * Jacobian, and then projects y + e onto the constraints. IDA has no hook for a projection, but it takes whatever
 * correction it is given into its history. */
#ifndef CDAE_SOLVE_CORRECTOR_H
#define CDAE_SOLVE_CORRECTOR_H

#include "solve/dynamics/dae.h"
#include "solve/dynamics/newton.h"
#include "solve/integrate/vector.h"
#include <sundials/sundials_nonlinearsolver.h>

enum { PAST_STATES = 6 }; /* through which IDA predicts at its highest order, 5 */

typedef struct {
  struct _generic_SUNNonlinearSolver solver;
  struct _generic_SUNNonlinearSolver_Ops operations;
  flow *flow;
  newton *newton; /* for the forms of index 1; the others have `dae`, `lu` and `entries` */
  dae *dae;
  lu *lu;
  double *entries;
  N_Vector y, slope, change; /* of the second and later iterations */
  N_Vector tested;           /* 1 for an unknown in the error test, else 0 */
  double *end;               /* the state that it last found, until IDA predicts another */
  double origin;             /* IDA's time counts from the last restart, so that its first steps can be tiny */
  double times[PAST_STATES]; /* of the last states, the latest first; NaN before the restart */
  double setup_cj;           /* for which the matrix was made; 0 if there is none */
  int age;                   /* of the matrix, in steps */
  double rate;               /* of convergence, |change| over the |change| before, as assumed for the next iteration */
  double seen_rate;          /* as last measured with this matrix, or 0 */
} corrector;

corrector *corrector_new(pool *pool, flow *flow);
int corrector_size(const corrector *corrector);
void corrector_attach(corrector *corrector, N_Vector like); /* once IDA's vectors exist */
void corrector_restart(corrector *corrector, double t);
void corrector_accept(corrector *corrector, double t); /* a step has ended there, in IDA's time */

/* IDA's residual function; `user` is the corrector. */
int corrector_residual(double t, N_Vector y, N_Vector yp, N_Vector residual, void *user);

#endif
