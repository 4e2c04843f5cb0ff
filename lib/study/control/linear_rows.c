/* The expressions that a linear model is made from, and their slopes at the point. */
#include "base/text.h"
#include "expr/build.h"
#include "study/control/linear.h"

static const double near_pole = 0.01;    /* radians from a pitch of 90 degrees, where roll and yaw lose their meaning */
static const double least_spin = 1e-3;   /* of the rate's unit: a slower body counts as still */
static const double tiny_nudge = 1e-200; /* moves the argument of a sign only if that is exactly 0 */
/* A nudge has found a kink if it changes a value by this share of its terms, and by far more than the nudge itself. */
static const double least_jump = 1e-9, beyond_nudge = 1e-150;

typedef struct {
  linearizer *linearizer;
  rewriter *instant;
  node_list rows;
} collector;

static void add_row(collector *collector, row_block *block, node row, const char *name) {
  linearizer *linearizer = collector->linearizer;
  if (block->count++ == 0) block->first = collector->rows.count;
  PUSH(linearizer->pool, collector->rows, rewrite(collector->instant, row));
  PUSH(linearizer->pool, linearizer->row_names, name);
}

static void add_constraint_rows(collector *collector, row_block *block, const node *rows) {
  const cdae_model *model = collector->linearizer->ws->model;
  for (int j = 0; j < model->m; j++)
    add_row(collector, block, rows[j], model->mechanism->constraints.items[j].label.name);
}

static void add_dynamics(collector *collector, bool closed_loop) {
  linearizer *linearizer = collector->linearizer;
  workspace *ws = linearizer->ws;
  const cdae_model *model = ws->model;
  graph *graph = ws->graph;
  add_constraint_rows(collector, &linearizer->violations, model->written.violation);
  add_constraint_rows(collector, &linearizer->violation_rates, model->written.violation_rate);
  add_constraint_rows(collector, &linearizer->constraint_accelerations,
                      written_constraint_accelerations(linearizer->pool, ws));
  const node *imbalance = written_imbalance(linearizer->pool, ws, ws->m);
  for (int i = 0; i < ws->n; i++)
    add_row(collector, &linearizer->imbalances, imbalance[i], model_state_label(model, i)->name);
  for (int i = 0, states = model->mechanism->states.count; i < model->state_count; i++) {
    node rate = i < states ? graph_variable(graph, VAR_STATE_RATE, i)
                           : graph_variable(graph, VAR_MOTION_ACCELERATION, i - states);
    add_row(collector, &linearizer->state_rates, expr_sub(graph, rate, written_state_rate(model, i)),
            model_state_label(model, ws->first_state + i)->name);
  }
  for (int i = 0; i < model->mechanism->inputs.count; i++) {
    node law = closed_loop ? written_within_limits(ws, i, present_law(ws, i)) : NODE_ZERO;
    add_row(collector, &linearizer->laws, expr_sub(graph, graph_variable(graph, VAR_INPUT, i), law),
            model->mechanism->inputs.items[i].label.name);
  }
}

static void add_outputs(collector *collector) {
  linearizer *linearizer = collector->linearizer;
  const cdae_model *model = linearizer->ws->model;
  slot_range outputs = model->groups[CDAE_OUTPUTS];
  for (int slot = outputs.first; slot < outputs.first + outputs.count; slot++)
    add_row(collector, &linearizer->outputs, model->mechanism->outputs.items[output_of_slot(model, slot)].value,
            model->slots.items[slot].name);
}

typedef LIST(slot) slot_list;

static slot_list chosen_candidates(const linearizer *linearizer, const char *list) {
  const cdae_model *model = linearizer->out->model;
  graph *graph = linearizer->ws->graph;
  string_list texts = split_outside_brackets(linearizer->pool, list, ",");
  scope *scope = scope_copy(linearizer->pool, model->scope, graph);
  asked_list asked = read_expressions(scope, "<coordinates>", texts.items, texts.count, false);
  slot_list made = {0};
  for (int k = 0; k < asked.count; k++) {
    asked_entry each = asked.items[k];
    bool is_plain = !strpbrk(each.text, " +-*/^");
    slot candidate = {string_format(linearizer->pool, is_plain ? "%s%s" : "(%s)%s", each.text, each.entry), each.value};
    for (int i = 0; i < model->candidates.count && *each.entry; i++) /* a slice has its entries' own names */
      if (model->candidates.items[i].value == each.value) candidate.name = model->candidates.items[i].name;
    unsigned allowed = ON(VAR_TIME) | ON(VAR_COORDINATE) | ON(VAR_MOTION) | ON_FIXED | ON_SWITCH;
    if (graph_depends(graph, each.value, ~allowed) || !graph_depends(graph, each.value, ON(VAR_COORDINATE)))
      fail(pool_trap(linearizer->pool), CDAE_ERROR_USAGE,
           "`%s` cannot be an independent coordinate: it must be a coordinate, or an expression of coordinates with no "
           "rate, state or input in it",
           candidate.name);
    PUSH(linearizer->pool, made, candidate);
  }
  return made;
}

/* Near a pitch of 90 degrees, small turns about the ground's axes stand in for a body's angles: 2 (q q0*).v. */
static void avoid_gimbal_lock(const linearizer *linearizer, int index, slot_list candidates) {
  graph *graph = linearizer->ws->graph;
  const mechanism *mechanism = linearizer->ws->model->mechanism;
  const body *body = &mechanism->bodies.items[index];
  const double *q = linearizer->ws->y + body->first + 3;
  if (fabs(2 * (q[0] * q[2] - q[1] * q[3])) < cos(near_pole)) return;
  quaternion here = {.w = graph_constant(graph, q[0])};
  for (int i = 0; i < 3; i++) here.v.at[i] = graph_constant(graph, q[1 + i]);
  triple half = quaternion_beyond(graph, body->attitude, here).v;
  for (int k = 0; k < candidates.count; k++)
    for (int i = 0; i < 3; i++)
      if (candidates.items[k].value == mechanism->derived_values.items[BODY_DERIVED_VALUES * index + i].value)
        candidates.items[k] = (slot){string_format(linearizer->pool, "%s.turn[%d]", body->label.name, i + 1),
                                     expr_scale(graph, 2, half.at[i])};
}

/* A body that turns comes last: seen in its angles, even a steady motion such as a wheel's keeps changing. */
static slot_list usual_candidates(const linearizer *linearizer) {
  workspace *ws = linearizer->ws;
  const cdae_model *model = ws->model;
  const mechanism *mechanism = model->mechanism;
  bool *turning = NEW(linearizer->pool, bool, model->graph->nodes.count);
  for (int b = 0; b < mechanism->bodies.count; b++) {
    const derived_value *derived_values =
        mechanism->derived_values.items + (long)BODY_DERIVED_VALUES * b; /* its angles, and its angular velocity */
    const double *rates = ws->y + ws->n + mechanism->bodies.items[b].first;
    const double *units = linearizer->out->units + ws->n + mechanism->bodies.items[b].first;
    bool turns = false;
    for (int i = 3; i < BODY_COORDINATES; i++) turns |= fabs(rates[i]) > least_spin * units[i];
    for (int i = 0; i < 3 && turns; i++) {
      turning[derived_values[i].value] = true;
      turning[graph_variable(ws->graph, VAR_COORDINATE, mechanism->bodies.items[b].first + i)] = true;
    }
  }
  slot_list made = {0};
  for (int late = 0; late < 2; late++)
    for (int k = 0; k < model->candidates.count; k++)
      if (turning[model->candidates.items[k].value] == late) PUSH(linearizer->pool, made, model->candidates.items[k]);
  for (int b = 0; b < mechanism->bodies.count; b++) avoid_gimbal_lock(linearizer, b, made);
  return made;
}

static void add_candidates(collector *collector, const slot *candidates, int count) {
  linearizer *linearizer = collector->linearizer;
  tangent *in_time = tangent_in_time(linearizer->pool, linearizer->ws->graph, true);
  row_block *blocks[] = {&linearizer->candidates, &linearizer->candidate_rates, &linearizer->candidate_accelerations};
  for (int order = 0; order < COUNT_OF(blocks); order++) {
    for (int k = 0; k < count; k++) {
      node value = candidates[k].value;
      for (int i = 0; i < order; i++) value = tangent_of(in_time, value);
      add_row(collector, blocks[order], value,
              string_format(linearizer->pool, "%s%.*s", candidates[k].name, order, "''"));
    }
  }
}

/* Moves the argument of every sign by next to nothing, to one side and the other. Returns a row that this changes. */
static int find_kink(const linearizer *linearizer) {
  residuals *residuals = linearizer->residuals;
  workspace *ws = linearizer->ws;
  *ws->work = tiny_nudge;
  residuals_evaluate(residuals, ws->x);
  const double *one_side = CLONE(linearizer->pool, double, residuals->misses, residuals->roots.count);
  *ws->work = -tiny_nudge;
  residuals_evaluate(residuals, ws->x);
  *ws->work = 0;
  for (int k = 0; k < residuals->roots.count; k++) {
    double change = fabs(one_side[k] - residuals->misses[k]);
    if (change > least_jump * linearizer->magnitudes[k] + beyond_nudge)
      return k < residuals->count ? k : residuals->pattern.items[k - residuals->count].row;
  }
  return -1;
}

/* Rounding in place of a zero would split a repeated eigenvalue by its square root, so it is cleared. */
void linearizer_evaluate(linearizer *linearizer) {
  residuals *residuals = linearizer->residuals;
  residuals_evaluate(residuals, linearizer->ws->x);
  for (int k = residuals->count; k < residuals->roots.count; k++)
    if (fabs(residuals->misses[k]) <= 4 * DBL_EPSILON * linearizer->magnitudes[k]) residuals->misses[k] = 0;
}

static void find_slopes(linearizer *linearizer, node_list rows) {
  workspace *ws = linearizer->ws;
  cdae_linear *out = linearizer->out;
  const int *start = ws->model->layout.start;
  int_list columns = {0};
  places_append(linearizer->pool, &columns, ws->model, VAR_COORDINATE, 0, start[VAR_PARAMETER] - start[VAR_COORDINATE]);
  residuals *residuals = linearizer->residuals = residuals_new(linearizer->pool, ws, rows, columns, false);
  linearizer->magnitudes = NEW(linearizer->pool, double, residuals->roots.count);
  residuals_measure(residuals, linearizer->pool, ws->x, out->units, linearizer->magnitudes);
  int kink = find_kink(linearizer);
  if (kink >= 0)
    PUSH(out->pool, out->warnings,
         string_format(out->pool,
                       "the point lies on a jump or a kink in the equation of `%s`, such as dry friction, a stop or a "
                       "limit; the linear model leaves it out, and holds on one side at most",
                       linearizer->row_names.items[kink]));
  linearizer_evaluate(linearizer);
  linearizer->row_starts = NEW(linearizer->pool, int, rows.count + 1);
  for (int k = 0; k < residuals->pattern.count; k++) linearizer->row_starts[residuals->pattern.items[k].row + 1]++;
  for (int row = 0; row < rows.count; row++) linearizer->row_starts[row + 1] += linearizer->row_starts[row];
}

void linearizer_derive(linearizer *linearizer, const cdae_point *point, const char *coordinates, bool closed_loop) {
  pool *pool = linearizer->pool;
  workspace *ws = linearizer->ws = point_workspace(pool, point);
  collector collector = {.linearizer = linearizer,
                         .instant = instant_rewriter(pool, ws, graph_variable(ws->graph, VAR_WORK, 0))};
  add_dynamics(&collector, closed_loop);
  add_outputs(&collector);
  linearizer->is_chosen_by_caller = coordinates != NULL;
  slot_list candidates = coordinates ? chosen_candidates(linearizer, coordinates) : usual_candidates(linearizer);
  add_candidates(&collector, candidates.items, candidates.count);
  find_slopes(linearizer, collector.rows);
}
