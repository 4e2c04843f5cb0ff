/* A linear model from the variations: its matrices, its names, and what casts doubt on it. */
#include "study/control/linear.h"

#include "base/text.h"

enum { MOST_UNKNOWNS = 4000 };     /* coordinates, constraints and states together: the matrices are dense */
static const double steady = 1e-8; /* of its terms: a smaller acceleration is what a run's tolerance leaves of 0 */
/* To see whether A changes along a motion, the point moves by `probe` of its units. A true change of A is of that
 * order, and the error of the move is of its square. `notable_change` lies between them. */
static const double probe = 1e-5, notable_change = 1e-7;

static void warn(cdae_linear *out, const char *warning) {
  PUSH(out->pool, out->warnings, string_format(out->pool, "%s", warning));
}

static void share_redundant_multipliers(linearizer *linearizer) {
  const residuals *residuals = linearizer->residuals;
  if (linearizer->kept_violation_rates.count == linearizer->ws->m) return;
  for (int row = linearizer->outputs.first; row < linearizer->outputs.first + linearizer->outputs.count; row++) {
    if (!graph_depends(linearizer->ws->graph, residuals->roots.items[row], ON(VAR_MULTIPLIER))) continue;
    linearizer_share_multipliers(linearizer);
    warn(linearizer->out,
         string_format(linearizer->pool,
                       "`%s` holds multipliers, which redundant constraints may leave arbitrary; their "
                       "changes have the least sum of squares",
                       linearizer->row_names.items[row]));
    return;
  }
}

/* Away from a steady motion, the linear model holds only for an instant. */
static bool warn_if_accelerating(const linearizer *linearizer) {
  const residuals *residuals = linearizer->residuals;
  const double *units = linearizer->out->units;
  int n = linearizer->ws->n;
  for (int k = 0; k < linearizer->rates.count; k++) {
    int row = linearizer->candidate_accelerations.first + linearizer->rates.items[k];
    double size = linearizer->magnitudes[row];
    for (int e = linearizer->row_starts[row]; e < linearizer->row_starts[row + 1]; e++) {
      int i = residuals->pattern.items[e].column - column_of(linearizer, VAR_ACCELERATION);
      if (i >= 0 && i < n) size += fabs(residuals->entries[e]) * units[n + i] * units[n + i] / units[i];
    }
    if (!(fabs(residuals->misses[row]) > steady * size)) continue;
    warn(linearizer->out,
         string_format(linearizer->pool,
                       "this point is no steady motion, since `%s` is %.6g; the linear model holds only "
                       "for the instant, and its eigenvalues do not decide stability",
                       linearizer->row_names.items[row], residuals->misses[row]));
    return true;
  }
  return false;
}

/* Moves the workspace a little way along its motion. False if it is at rest. */
static bool move_along_motion(const linearizer *linearizer) {
  workspace *ws = linearizer->ws;
  double speed = 0;
  for (int i = 0; i < ws->n; i++) speed = larger(speed, fabs(ws->y[ws->n + i]) / linearizer->out->units[i]);
  if (speed == 0) return false;
  for (int k = 0; k < linearizer->coordinates.count; k++) {
    double rate = linearizer->residuals->misses[linearizer->candidate_rates.first + linearizer->coordinates.items[k]];
    for (int i = 0; i < linearizer->variations.rows; i++)
      ws->y[i] += matrix_row(linearizer->variations, i)[k] * rate * probe / speed;
  }
  return true;
}

/* Constant rates do not make a motion steady: A must stay the same along it, as it does not in a spinning frame. */
static void warn_if_changing(linearizer *linearizer) {
  if (!move_along_motion(linearizer)) return;
  linearizer_evaluate(linearizer);
  matrix later = linearizer_solve(linearizer, NULL);
  matrix now = linearizer->out->A;
  double *columns = NEW(linearizer->pool, double, now.columns);
  for (int i = 0; i < now.rows; i++)
    for (int j = 0; j < now.columns; j++) columns[j] = larger(columns[j], fabs(matrix_row(now, i)[j]));
  for (int i = 0; i < now.rows; i++) {
    double row = largest_size(matrix_row(now, i), now.columns);
    for (int j = 0; j < now.columns; j++) {
      if (fabs(matrix_row(later, i)[j] - matrix_row(now, i)[j]) <= notable_change * larger(row + columns[j], 1))
        continue;
      warn(linearizer->out,
           string_format(linearizer->pool,
                         "the linear model changes along this motion, in the row of `%s`, so its eigenvalues may not "
                         "decide stability; coordinates that move with the motion may make it steady",
                         linearizer->out->states.items[i]));
      return;
    }
  }
}

static void add_names(const linearizer *linearizer, string_list *names, row_block block, const int_list *chosen) {
  pool *pool = linearizer->out->pool;
  for (int k = 0; k < (chosen ? chosen->count : block.count); k++)
    PUSH(pool, *names,
         string_format(pool, "%s", linearizer->row_names.items[block.first + (chosen ? chosen->items[k] : k)]));
}

static void write_state_space(const linearizer *linearizer, matrix rates) {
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

  int size = out->states.count;
  int_list rows = {0};
  take_rows(pool, &rows, linearizer->outputs, NULL);
  matrix outputs =
      has_outputs ? linearizer_changes(linearizer, rows) : matrix_new(pool, out->outputs.count, rates.columns);
  for (int k = 0; k < outputs.rows && !has_outputs; k++) matrix_row(outputs, k)[k] = 1;
  out->A = matrix_block(out->pool, rates, 0, size, 0, size);
  out->B = matrix_block(out->pool, rates, 0, size, size, out->inputs.count);
  out->C = matrix_block(out->pool, outputs, 0, outputs.rows, 0, size);
  out->D = matrix_block(out->pool, outputs, 0, outputs.rows, size, out->inputs.count);
  out->lift = matrix_block(out->pool, linearizer->variations, 0, linearizer->ws->size, 0, size);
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
  out->units = CLONE(out->pool, double, request->point->units, model->size);
  linearizer linearizer = {.pool = pool_child(out->pool), .out = out};
  linearizer_derive(&linearizer, request->point, request->coordinates, request->closed_loop);
  chart_choose(&linearizer);
  matrix mass;
  matrix rates = linearizer_solve(&linearizer, &mass);
  share_redundant_multipliers(&linearizer);
  write_state_space(&linearizer, rates);
  if (!warn_if_accelerating(&linearizer)) warn_if_changing(&linearizer);
  if (linearizer.rates.count == linearizer.coordinates.count) write_second_order(out, linearizer.pool, mass);
  linear_find_modes(out, linearizer.pool);
  pool_free(linearizer.pool);
}

cdae_linear *linear_new(const cdae_point *point, const char *coordinates, bool closed_loop, cdae_error *error) {
  cdae_linear *made = handle_new(sizeof *made, error);
  if (!made) return NULL;
  made->model = point->model;
  return handle_fill(made, linearize, &(linear_request){made, point, coordinates, closed_loop}, error);
}
