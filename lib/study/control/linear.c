/* A linear model from the variations: its matrices, its names, and what casts doubt on it. */
#include "study/control/linear.h"

#include "base/text.h"
#include "study/control/linear_sparse.h"

enum { MOST_UNKNOWNS = 4000 };             /* freedoms and states together: the matrices are dense */
static const double most_variations = 4e7; /* the model's coordinates and constraints, times those */
enum { FEW_FREEDOMS = 40 };                /* with no more, all modes are found as quickly as the lowest */
enum { MOST_OUTPUT_ENTRIES = 100000000 };  /* about as many as A may have */

void linear_warn(cdae_linear *out, const char *warning) {
  PUSH(out->pool, out->warnings, string_format(out->pool, "%s", warning));
}

static void warn_of_kinks(const linearizer *linearizer) {
  for (int row = 0; row < linearizer->outputs.first + linearizer->outputs.count; row++) {
    if (!linearizer->has_kink[row]) continue;
    linearizer->out->is_one_sided = row < linearizer->outputs.first;
    linear_warn(linearizer->out,
                string_format(linearizer->pool,
                              "the point lies on a jump or a kink in the equation of `%s`, such as a stop, a limit or "
                              "a row of a table; %s on one side at most",
                              linearizer->row_names.items[row],
                              linearizer->out->is_one_sided ? "the linear model holds" : "that output's row holds"));
    return;
  }
}

static void warn_of_friction(const linearizer *linearizer) {
  const workspace *ws = linearizer->ws;
  const int_list *kept = &linearizer->kept_violation_rates;
  if (kept->count == linearizer->own_kept) return;
  bool *is_held = NEW(linearizer->pool, bool, ws->n);
  for (int k = linearizer->own_kept; k < kept->count; k++) {
    int row = linearizer->violation_rates.first + kept->items[k];
    for (int e = linearizer->row_starts[row]; e < linearizer->row_starts[row + 1]; e++) {
      int i = linearizer->residuals->pattern.items[e].column - ws->n;
      if (i >= 0 && i < ws->n && linearizer->residuals->entries[e] != 0) is_held[i] = true;
    }
  }
  bool is_at_limit = friction_is_at_limit(linearizer->stuck.items[LAST(*kept) - ws->m]);
  linearizer->out->is_one_sided |= is_at_limit;
  linear_warn(
      linearizer->out,
      string_format(linearizer->pool,
                    "the dry friction on %s sticks at this point, so the linear model takes it as a constraint%s",
                    model_coordinate_names(ws->model, linearizer->pool, is_held, ""),
                    is_at_limit ? "; it is at its limit, which is a kink: the least push to one side makes it slip"
                                : "; for motions that make it slip, set it to 0"));
}

static void share_redundant_multipliers(linearizer *linearizer) {
  const residuals *residuals = linearizer->residuals;
  if (linearizer->own_kept == linearizer->held_rows) return;
  for (int row = linearizer->outputs.first; row < linearizer->outputs.first + linearizer->outputs.count; row++) {
    if (!graph_depends(linearizer->ws->graph, residuals->roots.items[row], ON(VAR_MULTIPLIER))) continue;
    linearizer_share_multipliers(linearizer);
    linear_warn(linearizer->out,
                string_format(linearizer->pool,
                              "`%s` holds multipliers, which redundant constraints may leave arbitrary; their "
                              "changes have the least sum of squares",
                              linearizer->row_names.items[row]));
    return;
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

static bool can_be_dense(const cdae_model *model, int freedoms) {
  double count = freedoms + model->state_count;
  return count <= MOST_UNKNOWNS && count * (model->n + model->m) <= most_variations;
}

void linear_check_freedoms(const cdae_model *model, int freedoms, trap *trap) {
  if (!can_be_dense(model, freedoms))
    fail(trap, CDAE_ERROR_LIMIT,
         "a linear model has dense matrices, and %d freedoms and states pass the limit of %d\n"
         "--modes gives the lowest modes of a model at rest, of any size",
         freedoms + model->state_count, (int)smaller(MOST_UNKNOWNS, most_variations / (model->n + model->m)));
}

void linear_check_size(const cdae_model *model, trap *trap) {
  linear_check_freedoms(model, model->n - model->m, trap);
  int inputs = model->mechanism->inputs.count;
  if (inputs > MOST_UNKNOWNS)
    fail(trap, CDAE_ERROR_LIMIT, "a linear model has dense matrices, and %d inputs pass the limit of %d", inputs,
         MOST_UNKNOWNS);
  if ((long)model->mechanism->outputs.count * (model->size - 2 * (model->m < model->n ? model->m : model->n) + inputs) >
      MOST_OUTPUT_ENTRIES)
    fail(trap, CDAE_ERROR_LIMIT,
         "a linear model has dense matrices, and with %d outputs C and D pass the limit of %d entries",
         model->mechanism->outputs.count, MOST_OUTPUT_ENTRIES);
}

/* Fills `out` with all but the modes. Returns whether another chart might do better. */
static bool linearize_in(cdae_linear *out, const linear_request *request, chart_kind chart, bool *only_rolls) {
  linearizer linearizer = {.pool = pool_child(out->pool), .out = out};
  linearizer_derive(&linearizer, request, chart);
  warn_of_kinks(&linearizer);
  chart_choose(&linearizer);
  warn_of_friction(&linearizer);
  if (linearizer.sampled.count) linearizer_sample(&linearizer);
  matrix mass;
  matrix rates = linearizer_solve(&linearizer, linearizer.laws, &mass);
  share_redundant_multipliers(&linearizer);
  write_state_space(&linearizer, rates);
  linearizer_clear_spin_rounding(&linearizer);
  if (linearizer.rates.count == linearizer.coordinates.count) write_second_order(out, linearizer.pool, mass);
  bool has_choice = !request->coordinates && linearizer_has_spin(&linearizer);
  *only_rolls = !has_choice || linearizer_only_rolls(&linearizer);
  bool is_steady = linearizer_check_steadiness(&linearizer);
  pool_free(linearizer.pool);
  return has_choice && !is_steady;
}

static int count_attitude_angles(const cdae_linear *linear) {
  int count = 0;
  for (int i = 0; i < linear->coordinates.count; i++) count += strstr(linear->coordinates.items[i], ".rpy[") != NULL;
  return count;
}

/* Takes the first chart in which the motion is steady, or else the angles. Roll comes first among a body's angles, so
 * under a spin about x the other two are seen from the ground. Under any other spin they go round with it, and so are
 * the last choice. */
static void linearize_in_best_chart(cdae_linear *out, const linear_request *request) {
  const cdae_linear blank = *out;
  bool only_rolls = true;
  bool goes_on = linearize_in(out, request, CHART_ANGLES, &only_rolls);
  goes_on |= !only_rolls && count_attitude_angles(out) > 1;
  for (chart_kind chart = CHART_FROM_GROUND; goes_on && chart <= CHART_FROM_BODY; chart++) {
    cdae_linear other = blank;
    goes_on = linearize_in(&other, request, chart, &only_rolls);
    if (!goes_on) *out = other;
  }
}

/* False if the model is better reduced, and all its modes found. */
static bool find_lowest(cdae_linear *out, const linear_request *request) {
  const cdae_model *model = out->model;
  int freedoms = model->n - model->m + model->state_count;
  if (freedoms <= FEW_FREEDOMS || (request->modes > freedoms / 8 && can_be_dense(model, model->n - model->m)))
    return false;
  cdae_linear made = *out;
  linearizer linearizer = {.pool = pool_child(out->pool), .out = &made};
  linearizer_derive(&linearizer, request, CHART_NONE);
  bool is_at_rest = linearizer_is_at_rest(&linearizer);
  bool found = is_at_rest && linearizer_find_lowest(&linearizer, request->modes);
  if (!found && !can_be_dense(model, model->n - model->m))
    fail(&out->trap, is_at_rest ? CDAE_ERROR_SOLVER : CDAE_ERROR_LIMIT, "%s",
         is_at_rest ? "the lowest modes do not converge: many may lie very close together, or a motion has no inertia"
                    : "the lowest modes of so large a model are found only at rest, and with no sampled law");
  if (found) {
    warn_of_kinks(&linearizer);
    warn_of_friction(&linearizer);
    linearizer_check_steadiness(&linearizer);
    *out = made;
  }
  pool_free(linearizer.pool);
  return found;
}

static void linearize(void *argument) {
  const linear_request *request = argument;
  cdae_linear *out = request->out;
  const cdae_model *model = out->model;
  out->x = CLONE(out->pool, double, request->point->x, model->layout.start[VAR_KINDS]);
  out->units = CLONE(out->pool, double, request->point->units, model->size);
  bool is_sparse = request->modes && find_lowest(out, request);
  if (!is_sparse) {
    linear_check_size(model, &out->trap);
    linearize_in_best_chart(out, request);
  }
  pool *scratch = pool_child(out->pool);
  if (!out->doubt && !request->balances_hold && !linear_balances_hold(scratch, request->point))
    out->doubt = "a coordinate with no mass would buckle here";
  linear_note_contacts(out, request->point, scratch);
  linear_note_whens(out, request->point, scratch);
  if (!is_sparse) linear_find_modes(out, scratch);
  if (request->modes) linear_keep_modes(out, request->modes);
  pool_free(scratch);
}

cdae_linear *linear_new(linear_request request, cdae_error *error) {
  cdae_linear *made = request.out = handle_new(sizeof *made, error);
  if (!made) return NULL;
  made->model = request.point->model;
  return handle_fill(made, linearize, &request, error);
}
