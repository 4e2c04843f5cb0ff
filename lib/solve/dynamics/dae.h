/* Each form as F(t, y, y') = 0, with nothing eliminated. The unknowns are the state, then z, and then
 *   for the forms of index 1, the accelerations;  for ggl, Gear, Gupta and Leimkuhler's second multipliers. */
#ifndef CDAE_SOLVE_DAE_H
#define CDAE_SOLVE_DAE_H

#include "linear/sparse.h"
#include "model/workspace.h"
#include "solve/options.h"

/* The kinds of variable that a solver finds. */
enum { ON_SOLVED = 2 * ON(VAR_MULTIPLIER) - ON(VAR_COORDINATE) };

typedef struct {
  workspace *ws;
  form form;
  int size;
  int *slots, *rate_slots; /* of each unknown and of its rate, among the workspace's variables; -1 if it has no rate */
  kernel *residual, *jacobian;
  pattern pattern;
  bool *by_rate; /* for each entry of the pattern, whether it belongs to dF/dy' */
} dae;

dae *dae_new(pool *pool, workspace *ws, form form, bool hot);

/* Whether an unknown belongs in the error test. */
bool dae_is_tested(const dae *dae, int index);

/* y and y' from a state and the dynamics' results there. */
void dae_start(const dae *dae, const double *state, const double *results, double *y, double *yp);

/* The dynamics' results as this form has them, with whatever error it gives them. */
void dae_results(const dae *dae, const double *y, const double *yp, double *results);

bool dae_residual(dae *dae, double t, const double *y, const double *yp, double *residual);

/* The entries of dF/dy + cj dF/dy'. One that is not finite, as at the root of 0, becomes 0. */
void dae_jacobian(dae *dae, double t, double cj, const double *y, const double *yp, double *values);

/* With a = q'' and r the states' rates as variables: M a - force - G^T z; r - its equation; and the form's constraint
 * on each row, which is z = 0 for a row that is not kept. */
node_list dae_balance(pool *pool, workspace *ws, form form);

#endif
