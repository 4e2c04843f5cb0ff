/* Follows a small change of each state and input through the equations, in three square solves:
 *   1. the constraints and the independent coordinates give dq;
 *   2. their rates give dv;
 *   3. the dynamics, with G^T z differentiated too, give da, dz, the states' rates and du. */
#include "study/linear.h"

#include "base/text.h"
#include <stdlib.h>

enum { MOST_UNKNOWNS = 4000 }; /* coordinates, constraints and states together: the matrices are dense */

static void warn(cdae_linear *out, const char *warning) {
  PUSH(out->pool, out->warnings, string_format(out->pool, "%s", warning));
}

/* Appends the rows of a block that `chosen` lists, or all for NULL. */
static void take_rows(pool *pool, int_list *rows, row_block block, const int_list *chosen) {
  for (int k = 0; k < (chosen ? chosen->count : block.count); k++)
    PUSH(pool, *rows, block.first + (chosen ? chosen->items[k] : k));
}

/* The changes of the rows, under the variations so far. */
static matrix changes_of(const linearizer *linearizer, int_list rows) {
  const residuals *residuals = linearizer->residuals;
  matrix made = matrix_new(linearizer->pool, rows.count, linearizer->variations.columns);
  for (int i = 0; i < rows.count; i++) {
    linearizer_check_row(linearizer, rows.items[i]);
    for (int k = linearizer->row_starts[rows.items[i]]; k < linearizer->row_starts[rows.items[i] + 1]; k++) {
      const double *variation = matrix_row(linearizer->variations, residuals->pattern.items[k].column);
      for (int j = 0; j < made.columns; j++) matrix_row(made, i)[j] += residuals->entries[k] * variation[j];
    }
  }
  return made;
}

static matrix slopes_of(const linearizer *linearizer, int_list rows, int_list columns) {
  const residuals *residuals = linearizer->residuals;
  int *places = NEW(linearizer->pool, int, residuals->unknowns.count); /* plus 1 */
  for (int j = 0; j < columns.count; j++) places[columns.items[j]] = j + 1;
  matrix made = matrix_new(linearizer->pool, rows.count, columns.count);
  for (int i = 0; i < rows.count; i++) {
    for (int k = linearizer->row_starts[rows.items[i]]; k < linearizer->row_starts[rows.items[i] + 1]; k++) {
      int place = places[residuals->pattern.items[k].column];
      if (place) matrix_row(made, i)[place - 1] = residuals->entries[k];
    }
  }
  return made;
}

/* Finds the variations of `columns` that keep the rows. The last `seeds` rows change by 1, each in its own variation.
 */
static void solve_for(linearizer *linearizer, int_list rows, int_list columns, int first_seed, int seeds) {
  matrix right = changes_of(linearizer, rows);
  for (int k = 0; k < seeds; k++) matrix_row(right, rows.count - seeds + k)[first_seed + k] -= 1;
  if (!matrix_solve(linearizer->pool, slopes_of(linearizer, rows, columns), right))
    fail(pool_trap(linearizer->pool), CDAE_ERROR_SOLVER,
         "the equations are singular at this point, so there is no linear model");
  for (int i = 0; i < columns.count; i++)
    for (int j = 0; j < right.columns; j++)
      matrix_row(linearizer->variations, columns.items[i])[j] = 0.0 - matrix_row(right, i)[j];
}

static int column_of(const linearizer *linearizer, variable_kind kind) {
  return linearizer->plant->model->layout.start[kind] - linearizer->plant->model->layout.start[VAR_COORDINATE];
}

static int_list columns_from(const linearizer *linearizer, variable_kind kind, int count) {
  int_list columns = {0};
  take_rows(linearizer->pool, &columns, (row_block){column_of(linearizer, kind), count}, NULL);
  return columns;
}

static void solve_kinematics(linearizer *linearizer, bool rates) {
  const int_list *independent = rates ? &linearizer->rates : &linearizer->coordinates;
  int_list rows = {0};
  take_rows(linearizer->pool, &rows, rates ? linearizer->slips : linearizer->gaps,
            rates ? &linearizer->kept_slips : &linearizer->kept_gaps);
  take_rows(linearizer->pool, &rows, rates ? linearizer->candidate_rates : linearizer->candidates, independent);
  solve_for(linearizer, rows, columns_from(linearizer, rates ? VAR_RATE : VAR_COORDINATE, linearizer->plant->n),
            rates ? linearizer->coordinates.count : 0, independent->count);
}

/* T^T M T, where T takes the independent rates to all. Refuses a motion that has no inertia. */
static matrix reduced_mass(const linearizer *linearizer) {
  pool *pool = linearizer->pool;
  int n = linearizer->plant->n;
  int count = linearizer->rates.count;
  int_list rows = {0};
  take_rows(pool, &rows, linearizer->imbalances, NULL);
  matrix whole = slopes_of(linearizer, rows, columns_from(linearizer, VAR_ACCELERATION, n));
  matrix spread = matrix_block(pool, linearizer->variations, n, n, linearizer->coordinates.count, count);
  matrix mass = matrix_product(pool, 1, matrix_transpose(pool, spread), matrix_product(pool, 1, whole, spread));
  double *roots = NEW(pool, double, count);
  for (int k = 0; k < count; k++)
    for (int i = 0; i < n; i++)
      roots[k] = hypot(roots[k], matrix_row(spread, i)[k] * sqrt(fabs(matrix_row(whole, i)[i])));
  matrix plain = matrix_new(pool, count, count);
  for (int k = 0; k < count; k++) {
    for (int j = 0; j <= k; j++) {
      matrix_row(mass, j)[k] = matrix_row(mass, k)[j];
      double size = roots[k] * roots[j];
      matrix_row(plain, j)[k] = matrix_row(plain, k)[j] = size > 0 ? matrix_row(mass, k)[j] / size : 0;
    }
  }
  for (int k = 0; k < count; k++)
    if (matrix_pick_row(plain, k, 1, 1, 1e-13) < 0)
      fail(pool_trap(pool), CDAE_ERROR_MODEL,
           "no kinetic energy resists a motion of `%s` at this point, so there is no state space\n"
           "give it a mass or a constraint; for a first-order equation, use a `state`",
           linearizer->row_names.items[linearizer->candidates.first + linearizer->rates.items[k]]);
  return mass;
}

static void solve_dynamics(linearizer *linearizer, int state_count) {
  pool *pool = linearizer->pool;
  int_list rows = {0};
  take_rows(pool, &rows, linearizer->imbalances, NULL);
  take_rows(pool, &rows, linearizer->constraint_accelerations, &linearizer->kept_slips);
  take_rows(pool, &rows, linearizer->state_rates, NULL);
  take_rows(pool, &rows, linearizer->laws, NULL);
  int_list columns = columns_from(linearizer, VAR_ACCELERATION, linearizer->plant->n + linearizer->state_rates.count);
  take_rows(pool, &columns, (row_block){column_of(linearizer, VAR_MULTIPLIER), 0}, &linearizer->kept_slips);
  take_rows(pool, &columns, (row_block){column_of(linearizer, VAR_INPUT), linearizer->laws.count}, NULL);
  solve_for(linearizer, rows, columns, state_count, linearizer->laws.count);
}

/* Of the changes of redundant multipliers that apply the same force, takes the one with the least sum of squares:
 * G (G^T G)^+ G^T dz, by way of the kept rows K:  dz_all = P (P^T P)^-1 dz_kept,  P = G K^T (K K^T)^-1. */
static void share_multipliers(linearizer *linearizer) {
  pool *pool = linearizer->pool;
  const int_list *kept = &linearizer->kept_slips;
  int_list rates = columns_from(linearizer, VAR_RATE, linearizer->plant->n);
  int_list all_rows = {0};
  int_list kept_rows = {0};
  take_rows(pool, &all_rows, linearizer->slips, NULL);
  take_rows(pool, &kept_rows, linearizer->slips, kept);
  matrix K = slopes_of(linearizer, kept_rows, rates);
  matrix across = matrix_product(pool, 1, K, matrix_transpose(pool, slopes_of(linearizer, all_rows, rates)));
  matrix changes = matrix_new(pool, kept->count, linearizer->variations.columns);
  double *dz = matrix_row(linearizer->variations, column_of(linearizer, VAR_MULTIPLIER));
  for (int k = 0; k < kept->count; k++)
    COPY(matrix_row(changes, k), dz + (long)kept->items[k] * changes.columns, changes.columns);
  if (!matrix_solve(pool, matrix_product(pool, 1, K, matrix_transpose(pool, K)), across)) return;
  matrix P = matrix_transpose(pool, across);
  if (matrix_solve(pool, matrix_product(pool, 1, across, P), changes))
    COPY(dz, matrix_product(pool, 1, P, changes).values, (long)all_rows.count * changes.columns);
}

static void heed_redundancy(linearizer *linearizer) {
  const residuals *residuals = linearizer->residuals;
  if (linearizer->kept_slips.count == linearizer->plant->m) return;
  for (int row = linearizer->outputs.first; row < linearizer->outputs.first + linearizer->outputs.count; row++) {
    if (!graph_depends(linearizer->plant->graph, residuals->roots.items[row], ON(VAR_MULTIPLIER))) continue;
    share_multipliers(linearizer);
    warn(linearizer->out,
         string_format(linearizer->pool,
                       "`%s` holds multipliers, which redundant constraints may leave arbitrary; their "
                       "changes have the least sum of squares",
                       linearizer->row_names.items[row]));
    return;
  }
}

/* Away from a steady motion, the linear model holds only for an instant. */
static void heed_accelerations(const linearizer *linearizer) {
  const residuals *residuals = linearizer->residuals;
  const double *units = linearizer->out->units;
  int n = linearizer->plant->n;
  for (int k = 0; k < linearizer->rates.count; k++) {
    int row = linearizer->candidate_accelerations.first + linearizer->rates.items[k];
    double size = linearizer->magnitudes[row];
    for (int e = linearizer->row_starts[row]; e < linearizer->row_starts[row + 1]; e++) {
      int i = residuals->pattern.items[e].column - column_of(linearizer, VAR_ACCELERATION);
      if (i >= 0 && i < n) size += fabs(residuals->entries[e]) * units[n + i] * units[n + i] / units[i];
    }
    if (!(fabs(residuals->misses[row]) > 1e-8 * size)) continue;
    warn(linearizer->out,
         string_format(linearizer->pool,
                       "this point is no steady motion, since `%s` is %.6g; the linear model holds only "
                       "for the instant, and its eigenvalues do not decide stability",
                       linearizer->row_names.items[row], residuals->misses[row]));
    return;
  }
}

static void add_names(const linearizer *linearizer, string_list *names, row_block block, const int_list *chosen) {
  pool *pool = linearizer->out->pool;
  for (int k = 0; k < (chosen ? chosen->count : block.count); k++)
    PUSH(pool, *names,
         string_format(pool, "%s", linearizer->row_names.items[block.first + (chosen ? chosen->items[k] : k)]));
}

static void write_state_space(const linearizer *linearizer) {
  cdae_linear *out = linearizer->out;
  pool *pool = linearizer->pool;
  bool has_outputs = linearizer->outputs.count > 0;
  add_names(linearizer, &out->coordinates, linearizer->candidates, &linearizer->coordinates);
  add_names(linearizer, &out->states, linearizer->candidates, &linearizer->coordinates);
  add_names(linearizer, &out->states, linearizer->candidate_rates, &linearizer->rates);
  add_names(linearizer, &out->states, linearizer->state_rates, NULL);
  add_names(linearizer, &out->inputs, linearizer->laws, NULL);
  add_names(linearizer, &out->outputs, linearizer->outputs, NULL);
  const string_list *shown = out->coordinates.count ? &out->coordinates : &out->states;
  for (int k = 0; k < shown->count && !has_outputs; k++) PUSH(out->pool, out->outputs, shown->items[k]);

  int_list rows = {0};
  take_rows(pool, &rows, linearizer->candidate_rates, &linearizer->coordinates);
  take_rows(pool, &rows, linearizer->candidate_accelerations, &linearizer->rates);
  matrix mechanical = changes_of(linearizer, rows);
  int size = out->states.count;
  matrix rates = matrix_new(pool, size, mechanical.columns);
  COPY(rates.values, mechanical.values, (long)rows.count * rates.columns);
  COPY(matrix_row(rates, rows.count), matrix_row(linearizer->variations, column_of(linearizer, VAR_STATE_RATE)),
       (long)(size - rows.count) * rates.columns);
  for (int k = 0, i = 0; k < linearizer->rates.count; k++) { /* a rate that is a state needs no rounding */
    while (linearizer->coordinates.items[i] != linearizer->rates.items[k]) i++;
    ZERO(matrix_row(rates, i), rates.columns);
    matrix_row(rates, i)[linearizer->coordinates.count + k] = 1;
  }
  rows.count = 0;
  take_rows(pool, &rows, linearizer->outputs, NULL);
  matrix outputs = has_outputs ? changes_of(linearizer, rows) : matrix_new(pool, out->outputs.count, rates.columns);
  for (int k = 0; k < outputs.rows && !has_outputs; k++) matrix_row(outputs, k)[k] = 1;
  out->A = matrix_block(out->pool, rates, 0, size, 0, size);
  out->B = matrix_block(out->pool, rates, 0, size, size, out->inputs.count);
  out->C = matrix_block(out->pool, outputs, 0, outputs.rows, 0, size);
  out->D = matrix_block(out->pool, outputs, 0, outputs.rows, size, out->inputs.count);
  out->lift = matrix_block(out->pool, linearizer->variations, 0, linearizer->plant->size, 0, size);
}

static void write_second_order(cdae_linear *out, pool *scratch, matrix mass) {
  int count = mass.rows;
  out->mass = matrix_block(out->pool, mass, 0, count, 0, count);
  out->stiffness = matrix_product(out->pool, -1, mass, matrix_block(scratch, out->A, count, count, 0, count));
  out->damping = matrix_product(out->pool, -1, mass, matrix_block(scratch, out->A, count, count, count, count));
  out->forcing = matrix_product(out->pool, 1, mass, matrix_block(scratch, out->B, count, count, 0, out->B.columns));
}

typedef struct {
  cdae_linear *out;
  const cdae_point *point;
  const char *coordinates;
  bool closed_loop;
} linear_request;

static void linearize(void *argument) {
  const linear_request *request = argument;
  cdae_linear *out = request->out;
  const cdae_model *model = out->model;
  if (model->n + model->m + model->state_count > MOST_UNKNOWNS)
    fail(&out->trap, CDAE_ERROR_LIMIT,
         "a linear model has dense matrices, and %d coordinates, constraints and states pass the limit of %d",
         model->n + model->m + model->state_count, MOST_UNKNOWNS);
  out->x = CLONE(out->pool, double, request->point->x, model->layout.start[VAR_KINDS]);
  out->units = CLONE(out->pool, double, request->point->units, 2 * model->n + model->state_count);
  linearizer linearizer = {.pool = pool_child(out->pool), .out = out};
  linearizer_derive(&linearizer, request->point, request->coordinates, request->closed_loop);
  chart_choose(&linearizer);
  int first_state = linearizer.coordinates.count + linearizer.rates.count;
  int size = first_state + model->state_count;
  linearizer.variations =
      matrix_new(linearizer.pool, linearizer.residuals->unknowns.count, size + linearizer.laws.count);
  for (int i = 0; i < model->state_count; i++) matrix_row(linearizer.variations, 2 * model->n + i)[first_state + i] = 1;
  solve_kinematics(&linearizer, false);
  solve_kinematics(&linearizer, true);
  matrix mass = reduced_mass(&linearizer);
  solve_dynamics(&linearizer, size);
  heed_redundancy(&linearizer);
  heed_accelerations(&linearizer);
  write_state_space(&linearizer);
  if (linearizer.rates.count == linearizer.coordinates.count) write_second_order(out, linearizer.pool, mass);
  linear_find_modes(out, linearizer.pool);
  pool_free(linearizer.pool);
}

cdae_linear *linear_new(const cdae_point *point, const char *coordinates, bool closed_loop, cdae_error *error) {
  cdae_linear *made = calloc(1, sizeof *made);
  if (made) made->pool = pool_root(&made->trap);
  if (!made || !made->pool) {
    error_set(error, CDAE_ERROR_MEMORY, "out of memory");
    free(made);
    return NULL;
  }
  made->model = point->model;
  if (!trap_run(&made->trap, linearize, &(linear_request){made, point, coordinates, closed_loop})) return made;
  if (error) *error = made->trap.error;
  linear_free(made);
  return NULL;
}

void linear_free(cdae_linear *linear) {
  if (linear) pool_free(linear->pool);
  free(linear);
}
