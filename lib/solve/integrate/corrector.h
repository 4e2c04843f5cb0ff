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
  int size;       /* of the unknowns: the state, and in a form of higher index the multipliers */
  newton *newton; /* solves the forms of index 1. The others have `dae`, `lu` and `entries`, and ask it only for the
                     stiffness. */
  dae *dae;
  lu *lu;
  double *entries;
  N_Vector y, slope, change; /* of the second and later iterations */
  double *weights;           /* of the error test, as last found */
  double *own_weights;
  const double *told;        /* if not NULL, the end of the step, which needs no solving and no error test */
  double *end;               /* the state that it last found, until IDA predicts another */
  double origin;             /* IDA's time counts from the last restart, so that its first steps can be tiny */
  double times[PAST_STATES]; /* of the last states, the latest first; NaN before the restart */
  double setup_cj;           /* for which the matrix was made; 0 if there is none */
  double setup_t, *setup_y;  /* where, in a form of higher index */
  int age;                   /* of the matrix, in steps */
  double rate;               /* of convergence, |change| over the |change| before, as assumed for the next iteration */
  double seen_rate;          /* as last measured with this matrix, or 0 */
} corrector;

corrector *corrector_new(pool *pool, flow *flow);
void corrector_attach(corrector *corrector, N_Vector like); /* once IDA's vectors exist */
void corrector_restart(corrector *corrector, double t);
void corrector_accept(corrector *corrector, double t); /* a step has ended there, in IDA's time */

void corrector_forget(corrector *corrector); /* the stiffness of an earlier motion */

/* All the unknowns and their slopes, from a state. False if they are not finite. */
bool corrector_start(corrector *corrector, double t, const double *state, double *y, double *slope);

/* Finds 1/tolerance of each unknown for the next step; 0 for one that is not in the error test. */
double *corrector_weigh(corrector *corrector);
double corrector_norm(const corrector *corrector, const double *change); /* the root mean square, in those tolerances */

/* One step of Newton's method for e, from y and y'. With `fresh`, it makes a new matrix there. Returns the stiff part
 * of the change, as newton_solve does, or NaN after a failure. */
double corrector_change(corrector *corrector, double t, double cj, const double *y, const double *slope, bool fresh,
                        double *change);

/* Whether an explicit method would serve at this state: the form is of index 1, and the last matrix was not stiff. */
bool corrector_is_mild(corrector *corrector, double t, const double *y);

#endif
