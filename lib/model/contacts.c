/* The live equations of contacts. A friction that slips has no active row. Its force is among the applied ones, and is
 * written in held values, so that one kernel serves whatever sticks:
 *   heading  the direction of slip at the last step, and 0 while it does not slip;
 *   limit    stands for a limit that reads multipliers or accelerations, and is found by iteration;
 *   creep    a speed for each unit of force; see slip_direction. */
#include "expr/build.h"
#include "model/model.h"

static node held(const cdae_model *model, int index) { return graph_variable(model->graph, VAR_HELD, index); }

/* The slip along the heading. */
static node headway(const cdae_model *model, const contact *own) {
  node sum = NODE_ZERO;
  for (int j = own->row; j < own->row + own->rows; j++)
    sum = expr_add(model->graph, sum,
                   expr_mul(model->graph, model->live.violation_rate[j], held(model, model->held.heading + j)));
  return sum;
}

/* u/|u|, with two changes to the part of u along the heading. It counts as positive, so that the force goes on smoothly
 * through a stop, which can then be located. And it counts as at least creep * limit: the direction settles in a time
 * that goes as |u|, so near rest no step could follow it. */
static void slip_direction(const cdae_model *model, int index, node limit, node *out) {
  graph *graph = model->graph;
  const contact *own = &model->mechanism->contacts.items[index];
  const node *heading = variables_of(model->pool, graph, VAR_HELD, model->held.heading + own->row, own->rows);
  out[0] = heading[0];
  if (own->rows == 1) return;
  node along = headway(model, own);
  node least = expr_mul(graph, held(model, model->held.creep + index), limit);
  node added = expr_sub(graph, expr_max(graph, expr_abs(graph, along), least), along);
  node square = NODE_ZERO, slips = NODE_ZERO;
  for (int k = 0; k < own->rows; k++) slips = expr_add(graph, slips, expr_mul(graph, heading[k], heading[k]));
  /* `slips` goes inside the norm. While the contact sticks, u is rounding, and 1/|u| would pass for a narrow feature.
   */
  for (int k = 0; k < own->rows; k++) {
    node along_row = expr_add(graph, model->live.violation_rate[own->row + k], expr_mul(graph, added, heading[k]));
    out[k] = expr_mul(graph, slips, along_row);
    square = expr_add(graph, square, expr_mul(graph, out[k], out[k]));
  }
  node scale = expr_unary(graph, OP_INVERSE, expr_unary(graph, OP_NORM, square));
  for (int k = 0; k < own->rows; k++) out[k] = expr_mul(graph, out[k], scale);
}

/* `owners` has the contact of each row, plus 1. The rewriter `unloaded` sets the multipliers of all contacts to 0. */
static void find_bearers(cdae_model *model, rewriter *unloaded, const int *owners, live_contact *own) {
  if (rewrite(unloaded, own->limit) != NODE_ZERO || rewrite(unloaded, own->static_limit) != NODE_ZERO) return;
  walk walk = {.pool = unloaded->walk.pool, .mask = ON(VAR_MULTIPLIER)};
  walk_from(&walk, model->graph, (node[]){own->limit, own->static_limit}, 2);
  for (const node *n = walk.order.items; n < END_OF(walk.order); n++)
    if (graph_op(model->graph, *n) == OP_VARIABLE && owners[graph_at(model->graph, *n).b])
      PUSH(model->pool, own->bearers, owners[graph_at(model->graph, *n).b] - 1);
}

static void apply_slips(cdae_model *model, equations *equations) {
  entries_multiply(model->graph, &equations->jacobian, true, model->slips, equations->force);
  entries_multiply(model->graph, &equations->jacobian, true, model->slips, equations->applied);
}

void model_make_contacts(cdae_model *model, pool *scratch, rewriter *live, rewriter *keeping) {
  graph *graph = model->graph;
  const contact *written = model->mechanism->contacts.items;
  int count = model->mechanism->contacts.count;
  model->contacts = NEW(model->pool, live_contact, count);
  model->slips = NEW(model->pool, node, model->m);
  if (count == 0) return;
  int *owners = NEW(scratch, int, model->m);
  rewriter *unloaded = rewriter_new(scratch, graph, ON(VAR_MULTIPLIER));
  for (int i = 0; i < count; i++) {
    if (written[i].kind == CONTACT_FRICTION) continue;
    owners[written[i].row] = i + 1;
    map_set(&unloaded->done, graph_variable(graph, VAR_MULTIPLIER, written[i].row), NODE_ZERO);
  }
  for (int i = 0; i < count; i++) {
    live_contact *own = &model->contacts[i];
    own->condition = rewrite(live, written[i].condition);
    if (written[i].kind != CONTACT_FRICTION) continue;
    own->limit = rewrite(keeping, written[i].limit);
    own->static_limit = rewrite(keeping, written[i].static_limit);
    own->is_loaded =
        graph_depends(graph, own->limit, ON_RESULTS) || graph_depends(graph, own->static_limit, ON_RESULTS);
    if (own->is_loaded) find_bearers(model, unloaded, owners, own);
    node limit = own->is_loaded ? held(model, model->held.limit + i) : own->limit;
    node *slips = model->slips + written[i].row;
    slip_direction(model, i, limit, slips);
    for (int k = 0; k < written[i].rows; k++) slips[k] = expr_neg(graph, expr_mul(graph, limit, slips[k]));
  }
  apply_slips(model, &model->live);
  if (model->reduction && !model->reduction->is_looped) apply_slips(model, &model->in_speeds);
}

/* The argument is that of an open contact: its gap, or its slip along the heading. */
void model_add_guards(cdae_model *model) {
  model->first_guard = model->switches.count;
  for (int i = 0; i < model->mechanism->contacts.count; i++) {
    const contact *own = &model->mechanism->contacts.items[i];
    model->contacts[i].guard = own->kind == CONTACT_WHILE ? -1 : model->switches.count;
    if (own->kind == CONTACT_WHILE) continue;
    const node *rows = model_is_holonomic(model, own->row) ? model->live.violation : model->live.violation_rate;
    node argument =
        own->kind == CONTACT_FRICTION ? headway(model, own) : expr_scale(model->graph, own->side, rows[own->row]);
    PUSH(model->pool, model->switches,
         (mode_switch){OP_SIGN, argument, .slope = NO_NODE, .control = NO_NODE, .is_guard = true});
  }
}
