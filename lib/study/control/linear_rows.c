/* The expressions that a linear model is made from, and their slopes at the point. */
#include "base/text.h"
#include "expr/build.h"
#include "study/control/linear.h"
#include "study/control/vicinity.h"

typedef struct {
  linearizer *linearizer;
  rewriter *stuck, *instant;
  node_list rows;
} collector;

static void add_row(collector *collector, row_block *block, node row, const char *name) {
  linearizer *linearizer = collector->linearizer;
  if (block->count++ == 0) block->first = collector->rows.count;
  PUSH(linearizer->pool, collector->rows, rewrite(collector->instant, rewrite(collector->stuck, row)));
  PUSH(linearizer->pool, linearizer->row_names, name);
}

/* A friction that sticks is one more constraint, after the model's own. */
static void add_constraint_rows(collector *collector, row_block *block, const node *rows, const node *frictions) {
  const cdae_model *model = collector->linearizer->ws->model;
  for (int j = 0; j < model->m; j++)
    add_row(collector, block, rows[j], model->mechanism->constraints.items[j].label.name);
  for (int k = 0; k < collector->linearizer->stuck.count; k++) add_row(collector, block, frictions[k], "friction");
}

static void add_constraints(collector *collector) {
  linearizer *linearizer = collector->linearizer;
  workspace *ws = linearizer->ws;
  pool *pool = linearizer->pool;
  node *slips = NEW(pool, node, linearizer->stuck.count);
  node *slip_rates = NEW(pool, node, linearizer->stuck.count);
  tangent *in_time = tangent_in_time(pool, ws->graph, true);
  for (int k = 0; k < linearizer->stuck.count; k++)
    slip_rates[k] = tangent_of(in_time, slips[k] = friction_slip(ws->graph, linearizer->stuck.items[k]));
  node *violations = CLONE(pool, node, ws->model->written.violation, ws->m);
  node *rates = CLONE(pool, node, ws->model->written.violation_rate, ws->m);
  node *accelerations = written_constraint_accelerations(pool, ws);
  linearizer_hold_contacts(linearizer, violations, rates, accelerations);
  add_constraint_rows(collector, &linearizer->violations, violations,
                      slip_distances(pool, ws, linearizer->out->units, slips, linearizer->stuck.count));
  add_constraint_rows(collector, &linearizer->violation_rates, rates, slips);
  add_constraint_rows(collector, &linearizer->constraint_accelerations, accelerations, slip_rates);
  node_list laws = linearizer_slip_laws(linearizer);
  for (int k = 0; k < laws.count; k++)
    add_row(collector, &linearizer->slip_laws, laws.items[k],
            ws->model->mechanism->constraints.items[linearizer->slipping.items[k]].label.name);
}

static void add_dynamics(collector *collector, bool closed_loop) {
  linearizer *linearizer = collector->linearizer;
  workspace *ws = linearizer->ws;
  const cdae_model *model = ws->model;
  graph *graph = ws->graph;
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

/* Between samples, a sampled input keeps its value and the others follow their laws. */
static void add_sampling(collector *collector) {
  linearizer *linearizer = collector->linearizer;
  workspace *ws = linearizer->ws;
  const mechanism *mechanism = ws->model->mechanism;
  for (int i = 0; i < mechanism->inputs.count; i++) {
    const input *each = &mechanism->inputs.items[i];
    node law = written_within_limits(ws, i, present_law(ws, i));
    if (each->period == NO_NODE || !graph_depends(ws->graph, law, ON_CHANGING & ~(ON(VAR_TIME) | ON_HELD))) continue;
    PUSH(linearizer->pool, linearizer->sampled, i);
    add_row(collector, &linearizer->samples, law, each->label.name);
  }
  const int_list *sampled = &linearizer->sampled;
  for (int i = 0, next = 0; i < mechanism->inputs.count && sampled->count; i++) {
    bool is_held = next < sampled->count && sampled->items[next] == i;
    next += is_held;
    node law = is_held ? NODE_ZERO : written_within_limits(ws, i, present_law(ws, i));
    add_row(collector, &linearizer->holds, expr_sub(ws->graph, graph_variable(ws->graph, VAR_INPUT, i), law),
            mechanism->inputs.items[i].label.name);
  }
}

static void add_outputs(collector *collector) {
  linearizer *linearizer = collector->linearizer;
  const cdae_model *model = linearizer->ws->model;
  slot_range outputs = model->groups[CDAE_OUTPUTS];
  linearizer->outputs.first = collector->rows.count;
  for (int slot = outputs.first; slot < outputs.first + outputs.count; slot++)
    add_row(collector, &linearizer->outputs, model->mechanism->outputs.items[output_of_slot(model, slot)].value,
            model->slots.items[slot].name);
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

/* Rounding in place of a zero would split a repeated eigenvalue by its square root, so it is cleared. */
const bool *linearizer_evaluate(linearizer *linearizer) {
  residuals *residuals = linearizer->residuals;
  const bool *has_kink = vicinity_evaluate(linearizer->pool, residuals, linearizer->out->units, linearizer->magnitudes);
  for (int k = residuals->count; k < residuals->roots.count; k++)
    if (fabs(residuals->misses[k]) <= 4 * DBL_EPSILON * linearizer->magnitudes[k]) residuals->misses[k] = 0;
  return has_kink;
}

static void find_slopes(linearizer *linearizer, node_list rows) {
  workspace *ws = linearizer->ws;
  cdae_linear *out = linearizer->out;
  const int *start = ws->model->layout.start;
  int_list columns = {0};
  places_append(linearizer->pool, &columns, ws->model, VAR_COORDINATE, 0, start[VAR_PARAMETER] - start[VAR_COORDINATE]);
  places_append(linearizer->pool, &columns, ws->model, VAR_WORK, FIRST_SHARE, linearizer->stuck.count);
  residuals *residuals = linearizer->residuals = residuals_new(linearizer->pool, ws, rows, columns, false);
  linearizer->magnitudes = NEW(linearizer->pool, double, residuals->roots.count);
  residuals_measure(residuals, linearizer->pool, ws->x, out->units, linearizer->magnitudes);
  linearizer->has_kink = linearizer_evaluate(linearizer);
  linearizer->row_starts = NEW(linearizer->pool, int, rows.count + 1);
  for (int k = 0; k < residuals->pattern.count; k++) linearizer->row_starts[residuals->pattern.items[k].row + 1]++;
  for (int row = 0; row < rows.count; row++) linearizer->row_starts[row + 1] += linearizer->row_starts[row];
}

void linearizer_derive(linearizer *linearizer, const linear_request *request, chart_kind chart) {
  pool *pool = linearizer->pool;
  workspace *ws = linearizer->ws = point_workspace(pool, request->point);
  linearizer->point = request->point;
  linearizer->stuck = request->point->stuck;
  collector collector = {linearizer, friction_rewriter(pool, ws, linearizer->stuck), instant_rewriter(pool, ws), {0}};
  add_constraints(&collector);
  add_dynamics(&collector, request->closed_loop);
  if (request->closed_loop) add_sampling(&collector);
  add_outputs(&collector);
  linearizer->is_chosen_by_caller = request->coordinates != NULL;
  slot_list candidates = chart == CHART_NONE    ? (slot_list){0}
                         : request->coordinates ? chosen_candidates(linearizer, request->coordinates)
                                                : usual_candidates(linearizer, chart);
  add_candidates(&collector, candidates.items, candidates.count);
  find_slopes(linearizer, collector.rows);
}
