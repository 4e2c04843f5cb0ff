/* What follows from a linear model: its form in discrete time, and the stability of a point. */
#include "base/text.h"
#include "study/control/linear_sparse.h"

enum { FEW_FREEDOMS = 20 }; /* with no more, the eigenvalues cost no more than the energy's test */

/* Van Loan's method: exp([A B; 0 0] period) holds both matrices. */
void linear_discretize(cdae_linear *linear, pool *scratch, double period) {
  trap *trap = pool_trap(scratch);
  if (!(period > 0 && period <= DBL_MAX)) fail(trap, CDAE_ERROR_USAGE, "the period must be above 0, not %g", period);
  if (linear->period > 0) fail(trap, CDAE_ERROR_USAGE, "the linear model is of discrete time already");
  if (!linear->A.values) fail(trap, CDAE_ERROR_USAGE, "the lowest modes have no A and B to sample");
  int size = linear->A.rows;
  int inputs = linear->B.columns;
  matrix plant = matrix_new(scratch, size + inputs, size + inputs);
  for (int i = 0; i < size; i++) {
    COPY(matrix_row(plant, i), matrix_row(linear->A, i), size);
    COPY(matrix_row(plant, i) + size, matrix_row(linear->B, i), inputs);
  }
  matrix flow = matrix_expm1(scratch, period, plant);
  if (!all_finite(flow.values, flow.rows * flow.columns))
    fail(trap, CDAE_ERROR_SOLVER, "in a period of %g, the linear model grows beyond every number", period);
  for (int i = 0; i < size; i++) {
    COPY(matrix_row(linear->A, i), matrix_row(flow, i), size);
    COPY(matrix_row(linear->B, i), matrix_row(flow, i) + size, inputs);
    matrix_row(linear->A, i)[i] += 1;
  }
  linear->period = period;
}

static void free_linear(void *linear) { handle_free(linear); }

bool linear_is_stable(cdae_point *point, const char **doubt) {
  const cdae_model *model = point->model;
  pool *scratch = pool_child(point->pool);
  linear_request request = {.point = point, .closed_loop = true, .balances_hold = linear_balances_hold(scratch, point)};
  int is_stable = -1;
  *doubt = NULL;
  if (!request.balances_hold) {
    is_stable = 0;
  } else if (model->n - model->m > FEW_FREEDOMS) {
    cdae_linear blank = {.pool = scratch, .model = model, .x = point->x, .units = point->units};
    linearizer linearizer = {.pool = scratch, .out = &blank};
    request.out = &blank;
    linearizer_derive(&linearizer, &request, CHART_NONE);
    is_stable = linearizer_judge_by_energy(&linearizer);
    if (is_stable >= 0 && !linearizer_check_steadiness(&linearizer)) *doubt = blank.doubt;
  }
  if (is_stable < 0) {
    cdae_error error;
    cdae_linear *linear = linear_new(request, &error);
    if (!linear) fail_with(&point->trap, &error);
    pool_defer(scratch, free_linear, linear);
    is_stable = (linear->sampled_eigenvalues.rows ? linear->sampled_growth : linear->growth) <= 0;
    *doubt = linear->is_blurred && is_stable ? "the slowest modes cannot be told from rounding" : linear->doubt;
  }
  if (*doubt) *doubt = string_format(point->pool, "%s", *doubt);
  pool_free(scratch);
  return is_stable;
}
