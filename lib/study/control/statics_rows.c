/* Writes the rows and the unknowns of the statics. */
#include "base/text.h"
#include "expr/build.h"
#include "study/control/statics.h"

enum { MOST_LAW_PASSES = 8 };

node statics_as_solved(const statics *statics, node written) {
  return rewrite(statics->instant, rewrite(statics->stuck, written));
}

static void add_row(statics *statics, node row, const char *complaint) {
  PUSH(statics->pool, statics->all.rows, statics_as_solved(statics, row));
  PUSH(statics->pool, statics->all.complaints, complaint);
}

static void add_unknown(statics *statics, variable_kind kind, int index, unknown_kind sort) {
  places_append(statics->pool, &statics->all.unknowns, statics->model, kind, index, 1);
  PUSH(statics->pool, statics->all.kinds, sort);
}

static const unknown_kind *multiplier_kinds(const statics *statics) {
  const mechanism *mechanism = statics->model->mechanism;
  unknown_kind *kinds = NEW(statics->pool, unknown_kind, statics->ws->m);
  for (int j = 0; j < statics->ws->m; j++)
    kinds[j] = !statics->kept || statics->kept[j] ? IS_MULTIPLIER : IS_SPARE_MULTIPLIER;
  for (const contact *own = mechanism->contacts.items; own < END_OF(mechanism->contacts); own++)
    for (int k = 0; k < own->rows; k++)
      kinds[own->row + k] = own->kind == CONTACT_FRICTION ? IS_FRICTION : IS_MULTIPLIER;
  return kinds;
}

/* A balance applies no force. One on rates has no row here to say so, and its multiplier would hold any load. */
static const node *without_balances(const statics *statics, const node *imbalance) {
  rewriter *released = rewriter_new(statics->pool, statics->ws->graph, ON(VAR_MULTIPLIER));
  for (int j = 0; j < statics->ws->m; j++)
    if (statics->model->mechanism->constraints.items[j].is_balance && !model_is_holonomic(statics->model, j))
      map_set(&released->done, graph_variable(statics->ws->graph, VAR_MULTIPLIER, j), NODE_ZERO);
  return released->done.values.count ? rewrite_all(released, statics->pool, imbalance, statics->ws->n) : imbalance;
}

static void add_mechanics(statics *statics) {
  workspace *ws = statics->ws;
  const mechanism *mechanism = statics->model->mechanism;
  pool *pool = statics->pool;
  const node *imbalance = without_balances(statics, written_imbalance(pool, ws, ws->m));
  for (int i = 0; i < ws->n; i++) {
    add_unknown(statics, VAR_COORDINATE, i, IS_STATE);
    const coordinate *each = &mechanism->coordinates.items[i];
    add_row(statics, imbalance[i],
            string_format(pool, "the %s on `%s` do not balance", each->role == ROLE_ATTITUDE ? "torques" : "forces",
                          each->body_name ? each->body_name : each->label.name));
  }
  const unknown_kind *kinds = multiplier_kinds(statics);
  for (int j = 0; j < ws->m; j++) {
    bool is_contact = mechanism->constraints.items[j].holds != ROW_ALWAYS;
    add_unknown(statics, VAR_MULTIPLIER, j, kinds[j]);
    add_row(statics, is_contact ? supports_constraint(statics->supports, j) : statics->model->written.violation[j],
            string_format(pool, "the constraint `%s` is not met", mechanism->constraints.items[j].label.name));
  }
  for (int k = 0; k < statics->asked.count; k++) {
    asked_entry each = statics->asked.items[k];
    add_row(statics, each.value,
            *each.entry ? string_format(pool, "entry %s of `%s` is not met", each.entry, each.text)
                        : string_format(pool, "`%s` is not met", each.text));
  }
}

static void add_contacts(statics *statics) {
  static const char *const complaints[] = {[CONTACT_WHILE] = "would have to hold while its condition does not",
                                           [CONTACT_ONE_SIDED] = "would have to give way, pull, or act across a gap",
                                           [CONTACT_FRICTION] = "would have to pass its limit"};
  for (int i = 0; i < statics->model->mechanism->contacts.count; i++) {
    const contact *own = &statics->model->mechanism->contacts.items[i];
    node_list rows = {0};
    supports_add_rows(statics->supports, statics->pool, i, statics->all.rows.count, &rows);
    for (int k = 0; k < rows.count; k++)
      add_row(statics, rows.items[k], string_format(statics->pool, "`%s` %s", own->label.name, complaints[own->kind]));
  }
}

/* Each input begins at its law's value. A law may use earlier inputs, so each pass settles at least one more. */
static void add_inputs(statics *statics) {
  workspace *ws = statics->ws;
  const mechanism *mechanism = statics->model->mechanism;
  int count = mechanism->inputs.count;
  node *laws = NEW(statics->pool, node, count);
  for (int i = 0; i < count; i++) {
    node law = present_law(ws, i);
    node limited = written_within_limits(ws, i, law);
    laws[i] = statics_as_solved(statics, limited);
    add_unknown(statics, VAR_INPUT, i, statics->free_inputs[i] ? IS_FREE_INPUT : IS_INPUT);
    if (statics->free_inputs[i]) continue;
    statics->has_limits |= limited != law;
    if (limited != law) law = expr_if(ws->graph, graph_variable(ws->graph, VAR_WORK, 0), limited, law);
    add_row(statics, expr_sub(ws->graph, graph_variable(ws->graph, VAR_INPUT, i), law),
            string_format(statics->pool, "`%s` would have to differ from its law%s",
                          mechanism->inputs.items[i].label.name,
                          limited != present_law(ws, i) ? " or pass its limits" : ""));
  }
  kernel *kernel = workspace_kernel(ws, statics->pool, laws, count, false);
  double *values = NEW(statics->pool, double, count);
  for (int pass = 0; pass < count && pass < MOST_LAW_PASSES && !statics->stays_near; pass++) {
    kernel_run(kernel, ws->x, values);
    for (int i = 0; i < count; i++)
      ws->x[statics->model->layout.start[VAR_INPUT] + i] = isfinite(values[i]) ? values[i] : 0;
  }
}

static void mark_used_states(statics *statics, const node *roots, int count, bool *used) {
  walk walk = {.pool = statics->pool, .mask = ON(VAR_STATE)};
  walk_from(&walk, statics->ws->graph, roots, count);
  for (int k = 0; k < walk.order.count; k++)
    if (graph_is_variable(statics->ws->graph, walk.order.items[k], VAR_STATE))
      used[graph_at(statics->ws->graph, walk.order.items[k]).b] = true;
}

/* Asks each state and motion to stand still. But a state that appears in no equation, not even in its own, only counts
 * something up, such as heat or work, and is left alone. */
static void add_states(statics *statics) {
  const cdae_model *model = statics->model;
  int states = model->mechanism->states.count;
  bool *used = NEW(statics->pool, bool, model->state_count);
  node *rates = NEW(statics->pool, node, model->state_count);
  for (int i = 0; i < model->state_count; i++) rates[i] = written_state_rate(model, i);
  mark_used_states(statics, statics->all.rows.items, statics->all.rows.count, used);
  mark_used_states(statics, rates, model->state_count, used);
  statics->counters = NEW(statics->pool, bool, model->state_count);
  for (int i = 0; i < model->state_count; i++) {
    statics->counters[i] = i < states && !used[i] && model->n > 0;
    if (statics->counters[i] || (i >= states && (i - states) % 2)) continue;
    int changing = i + (i >= states);
    if (model->n > 0 && !graph_depends(statics->ws->graph, rates[changing],
                                       ON(VAR_COORDINATE) | ON(VAR_STATE) | ON(VAR_MOTION) | ON(VAR_MULTIPLIER)))
      PUSH(statics->pool, statics->idle, statics->all.unknowns.count);
    add_unknown(statics, VAR_STATE, i, IS_STATE); /* the motions follow the states */
    add_row(statics, rates[changing],
            string_format(statics->pool, "`%s` keeps changing",
                          model_state_label(model, model->first_state + changing)->name));
  }
}

/* A free parameter is pinned to a value that the search moves, and those that are defined by it follow. */
static void add_parameters(statics *statics) {
  workspace *ws = statics->ws;
  const setting_blocks *blocks = &statics->model->settings;
  for (int k = 0; k < statics->free_parameters.count; k++) {
    int i = statics->free_parameters.items[k];
    ws->settings[blocks->pinned + i] = 1;
    ws->settings[blocks->pinned_value + i] = ws->parameters[i];
    add_unknown(statics, VAR_SETTING, blocks->pinned_value + i, IS_PARAMETER);
  }
  for (int k = 0; k < statics->free_discretes.count; k++)
    add_unknown(statics, VAR_DISCRETE, statics->free_discretes.items[k], IS_PARAMETER);
  workspace_settings_changed(ws);
}

void statics_write(statics *statics) {
  pool *pool = statics->pool;
  workspace *ws = statics->ws;
  const cdae_model *model = statics->model;
  if (!statics->is_steady) statics->frictions = friction_at_rest(pool, ws, statics->point->units);
  statics->stuck = friction_rewriter(pool, ws, statics->frictions);
  statics->instant = instant_rewriter(pool, ws);
  for (int i = 0; statics->free_parameters.count && i < model->mechanism->parameters.count; i++)
    map_set(&statics->instant->done, graph_variable(ws->graph, VAR_PARAMETER, i), model->parameters[i]);
  statics->supports = supports_new(pool, gauge_new(pool, ws, statics->stuck, statics->instant), statics->point->units);
  add_mechanics(statics);
  add_contacts(statics);
  statics->first_law = statics->all.rows.count;
  add_inputs(statics);
  statics->first_rate = statics->all.rows.count;
  add_states(statics);
  add_parameters(statics);
  for (int k = 0; k < statics->frictions.count; k++) add_unknown(statics, VAR_WORK, FIRST_SHARE + k, IS_SHARE);
  if (statics->is_steady) steady_extend(pool, ws, statics->instant, &statics->all);
}
