/* The equations of rest, with v = 0 and a = 0 at a fixed time:
 *   force + G^T z = 0     C = 0     the states' rates = 0     u = its law, unless it is free     each track */
#include "base/text.h"
#include "expr/build.h"
#include "study/control/point.h"
#include "study/control/rest.h"

typedef struct {
  pool *pool;
  cdae_point *point;
  const cdae_model *model;
  workspace *ws;
  string_list tracks;
  asked_list asked;
  const bool *kept; /* the independent constraints at the start, if that is known */
  bool *free_inputs;
  int_list free_parameters;
  bool *meters; /* of (states, motions): nothing depends on it, so it need not rest */
  rewriter *instant;
  node_list rows;
  string_list complaints;    /* what a miss of each row means */
  int first_law, first_rate; /* among the rows */
  int_list unknowns;
  LIST(unknown_sort) roles;
  int_list idle; /* the unknown states and motions whose rates hold nothing of the state */
  bool has_limits;
} resting;

static void read_free_names(resting *resting, const char *list) {
  const cdae_model *model = resting->point->model;
  int_list slots = slots_named(resting->pool, model, list);
  resting->free_inputs = NEW(resting->pool, bool, model->mechanism->inputs.count);
  for (int i = 0; i < model->mechanism->inputs.count; i++) resting->free_inputs[i] = !list && resting->tracks.count;
  for (int k = 0; k < slots.count; k++) {
    int slot = slots.items[k];
    if (input_of_slot(model, slot) >= 0)
      resting->free_inputs[input_of_slot(model, slot)] = true;
    else if (parameter_of_slot(model, slot) >= 0)
      PUSH(resting->pool, resting->free_parameters, parameter_of_slot(model, slot));
    else
      fail(pool_trap(resting->pool), CDAE_ERROR_USAGE, "`%s` cannot be free: only inputs and parameters can",
           model->slots.items[slot].name);
  }
}

static void settle(cdae_sim *sim, void *unused) {
  (void)unused;
  sim_load(sim, false);
}

/* Every start is a guess here, so held values that no pose can meet are let go. Bodies go on from where their
 * assembly gave up. `room` is for all variables. */
static void settle_loosely(cdae_sim *sim, void *room) {
  const cdae_model *model = sim_model(sim);
  double *x = COPY((double *)room, sim_variables(sim), model->layout.start[VAR_KINDS]);
  for (int i = 0; i < model->size && !model->mechanism->bodies.count; i++) x[1 + i] = sim_given_start(sim, i);
  sim_pose(sim, x);
}

/* Sets the point to where the search begins, and returns the state that its answer is to be near. */
static double *begin_at_sim(resting *resting, cdae_sim *sim) {
  cdae_point *point = resting->point;
  const cdae_model *model = point->model;
  cdae_status status = sim_call(sim, settle, NULL);
  if (status == CDAE_OK) resting->kept = sim_inspect(sim).independent;
  if (status == CDAE_ERROR_START && !sim_inspect(sim).advanced) status = sim_call(sim, settle_loosely, point->x);
  if (status) fail_with(&point->trap, sim_error(sim));
  COPY(point->x, sim_variables(sim), model->layout.start[VAR_KINDS]);
  double *guess = CLONE(resting->pool, double, point->x + 1, model->size);
  for (int i = 0; i < model->n && !sim_inspect(sim).advanced && !model->mechanism->bodies.count; i++)
    guess[i] = sim_given_start(sim, i);
  const int *start = model->layout.start;
  ZERO(point->x + start[VAR_RATE], model->n);
  for (int i = 1; i < model->mechanism->motions.count; i += 2) point->x[start[VAR_MOTION] + i] = 0;
  ZERO(point->x + start[VAR_ACCELERATION], start[VAR_PARAMETER] - start[VAR_ACCELERATION]);
  return guess;
}

static void add_row(resting *resting, node row, const char *complaint) {
  PUSH(resting->pool, resting->rows, rewrite(resting->instant, row));
  PUSH(resting->pool, resting->complaints, complaint);
}

static void add_unknown(resting *resting, variable_kind kind, int index, unknown_sort role) {
  places_append(resting->pool, &resting->unknowns, resting->model, kind, index, 1);
  PUSH(resting->pool, resting->roles, role);
}

static void add_mechanics(resting *resting) {
  workspace *ws = resting->ws;
  const mechanism *mechanism = resting->model->mechanism;
  pool *pool = resting->pool;
  const node *imbalance = written_imbalance(pool, ws, ws->m);
  for (int i = 0; i < ws->n; i++) {
    add_unknown(resting, VAR_COORDINATE, i, IS_STATE);
    const coordinate *each = &mechanism->coordinates.items[i];
    add_row(resting, imbalance[i],
            string_format(pool, "the %s on `%s` do not balance", each->role == ROLE_ATTITUDE ? "torques" : "forces",
                          each->body_name ? each->body_name : each->label.name));
  }
  for (int j = 0; j < ws->m; j++) {
    add_unknown(resting, VAR_MULTIPLIER, j, !resting->kept || resting->kept[j] ? IS_MULTIPLIER : IS_SPARE_MULTIPLIER);
    add_row(resting, resting->model->written.violation[j],
            string_format(pool, "the constraint `%s` is not met", mechanism->constraints.items[j].label.name));
  }
  for (int k = 0; k < resting->asked.count; k++) {
    asked_entry each = resting->asked.items[k];
    add_row(resting, each.value,
            *each.entry ? string_format(pool, "entry %s of `%s` is not met", each.entry, each.text)
                        : string_format(pool, "`%s` is not met", each.text));
  }
}

/* Each input begins at its law's value. A law may use earlier inputs, so each pass settles at least one more. */
static void add_inputs(resting *resting) {
  workspace *ws = resting->ws;
  const mechanism *mechanism = resting->model->mechanism;
  int count = mechanism->inputs.count;
  node *laws = NEW(resting->pool, node, count);
  for (int i = 0; i < count; i++) {
    node law = present_law(ws, i);
    node limited = written_within_limits(ws, i, law);
    laws[i] = rewrite(resting->instant, limited);
    add_unknown(resting, VAR_INPUT, i, resting->free_inputs[i] ? IS_FREE_INPUT : IS_INPUT);
    if (resting->free_inputs[i]) continue;
    resting->has_limits |= limited != law;
    if (limited != law) law = expr_if(ws->graph, graph_variable(ws->graph, VAR_WORK, 0), limited, law);
    add_row(resting, expr_sub(ws->graph, graph_variable(ws->graph, VAR_INPUT, i), law),
            string_format(resting->pool, "`%s` would have to differ from its law%s",
                          mechanism->inputs.items[i].label.name,
                          limited != present_law(ws, i) ? " or pass its limits" : ""));
  }
  kernel *kernel = workspace_kernel(ws, resting->pool, laws, count, false);
  double *values = NEW(resting->pool, double, count);
  for (int pass = 0; pass < count && pass < 8; pass++) {
    kernel_run(kernel, ws->x, values);
    for (int i = 0; i < count; i++)
      ws->x[resting->model->layout.start[VAR_INPUT] + i] = isfinite(values[i]) ? values[i] : 0;
  }
}

static void mark_used_states(resting *resting, const node *roots, int count, bool *used) {
  walk walk = {.pool = resting->pool, .mask = ON(VAR_STATE)};
  walk_from(&walk, resting->ws->graph, roots, count);
  for (int k = 0; k < walk.order.count; k++)
    if (graph_is_variable(resting->ws->graph, walk.order.items[k], VAR_STATE))
      used[graph_at(resting->ws->graph, walk.order.items[k]).b] = true;
}

/* A state that no equation holds, not even its own, only counts something up: heat, or work. */
static void add_states(resting *resting) {
  const cdae_model *model = resting->model;
  int states = model->mechanism->states.count;
  bool *used = NEW(resting->pool, bool, model->state_count);
  node *rates = NEW(resting->pool, node, model->state_count);
  for (int i = 0; i < model->state_count; i++) rates[i] = written_state_rate(model, i);
  mark_used_states(resting, resting->rows.items, resting->rows.count, used);
  mark_used_states(resting, rates, model->state_count, used);
  resting->meters = NEW(resting->pool, bool, model->state_count);
  for (int i = 0; i < model->state_count; i++) {
    resting->meters[i] = i < states && !used[i] && model->n > 0;
    if (resting->meters[i] || (i >= states && (i - states) % 2)) continue;
    int changing = i + (i >= states);
    if (model->n > 0 && !graph_depends(resting->ws->graph, rates[changing],
                                       ON(VAR_COORDINATE) | ON(VAR_STATE) | ON(VAR_MOTION) | ON(VAR_MULTIPLIER)))
      PUSH(resting->pool, resting->idle, resting->unknowns.count);
    add_unknown(resting, VAR_STATE, i, IS_STATE); /* the motions follow the states */
    add_row(resting, rates[changing],
            string_format(resting->pool, "`%s` keeps changing",
                          model_state_label(model, model->first_state + changing)->name));
  }
}

/* A free parameter is pinned to a value that the search moves, and those that are defined by it follow. */
static void add_parameters(resting *resting) {
  workspace *ws = resting->ws;
  const setting_blocks *blocks = &resting->model->settings;
  for (int k = 0; k < resting->free_parameters.count; k++) {
    int i = resting->free_parameters.items[k];
    ws->settings[blocks->pinned + i] = 1;
    ws->settings[blocks->pinned_value + i] = ws->parameters[i];
    add_unknown(resting, VAR_SETTING, blocks->pinned_value + i, IS_PARAMETER);
  }
  workspace_settings_changed(ws);
}

static _Noreturn void refuse(const resting *resting, rest *rest) {
  const double *misses = rest->residuals->misses;
  double *sizes = rest->squares->sizes;
  int count = resting->rows.count;
  for (int i = resting->ws->n; i < count; i++) /* constraints and laws are given, so the rest takes the blame */
    if (i < resting->ws->n + resting->ws->m || (i >= resting->first_law && i < resting->first_rate)) sizes[i] *= 1e-3;
  rest_descend(rest, ALL_ROLES);
  double worst = 0;
  for (int i = 0; i < count; i++) worst = isfinite(misses[i]) ? larger(worst, fabs(misses[i]) / sizes[i]) : INFINITY;
  text list = {.pool = resting->pool};
  for (int i = 0, listed = 0; i < count && listed < 6; i++)
    if (!(fabs(misses[i]) / sizes[i] < 0.05 * worst) && !strstr(text_string(&list), resting->complaints.items[i]) &&
        ++listed)
      text_format(&list, "\n  %s (%s)", resting->complaints.items[i],
                  isfinite(misses[i]) ? string_format(resting->pool, "off by %.3g", fabs(misses[i])) : "not finite");
  fail(pool_trap(resting->pool), CDAE_ERROR_SOLVER, "there is no equilibrium near the start; at best,%s\n%s",
       text_string(&list),
       resting->tracks.count
           ? "a track may be out of reach, or the free inputs and parameters may be unable to hold it; at rest, all "
             "rates are 0"
           : "try another start, let a track find the inputs that hold a pose, or linearize at the start instead");
}

static void warn(resting *resting, const char *warning) {
  cdae_point *point = resting->point;
  if (point->warnings.count < 10) PUSH(point->pool, point->warnings, string_format(point->pool, "%s", warning));
}

/* What moves though it was taken to rest, and inputs that cannot give what was found. */
static void warn_of_doubts(resting *resting) {
  workspace *ws = resting->ws;
  graph *graph = ws->graph;
  const mechanism *mechanism = resting->model->mechanism;
  pool *pool = resting->pool;
  node_list rows = {0};
  nodes_append(pool, &rows, resting->model->written.violation_rate, ws->m);
  nodes_append(pool, &rows, resting->model->written.bias, ws->m);
  for (int i = 0; i < mechanism->states.count; i++) PUSH(pool, rows, mechanism->states.items[i].rate);
  for (int i = 0; i < mechanism->inputs.count; i++) {
    node value = graph_variable(graph, VAR_INPUT, i);
    PUSH(pool, rows, expr_sub(graph, value, written_within_limits(ws, i, value)));
  }
  rows.items = rewrite_all(resting->instant, pool, rows.items, rows.count);
  residuals *doubts = residuals_new(pool, ws, rows, (int_list){0}, false);
  double *sizes = NEW(pool, double, rows.count);
  residuals_evaluate(doubts, ws->x);
  residuals_measure(doubts, pool, ws->x, resting->point->units, sizes);
  bool *off = NEW(pool, bool, rows.count);
  for (int i = 0; i < rows.count; i++) off[i] = fabs(doubts->misses[i]) > 1e-9 * sizes[i];
  for (int j = 0; j < ws->m; j++) off[j] |= off[ws->m + j];
  const char *moving = model_row_names(ws->model, pool, off);
  if (*moving)
    warn(resting, string_format(pool,
                                "%s moves with time, so nothing can stay at rest; this is the rest point with time "
                                "stopped at t = %g",
                                moving, ws->x[0]));
  off += 2L * ws->m;
  for (int i = 0; i < mechanism->states.count; i++)
    if (off[i] && resting->meters[i])
      warn(resting,
           string_format(pool, "`%s` keeps changing, at a rate of %.6g; nothing depends on it, so it is left as it was",
                         mechanism->states.items[i].label.name, doubts->misses[2 * ws->m + i]));
  off += mechanism->states.count;
  for (int i = 0; i < mechanism->inputs.count; i++)
    if (off[i] && resting->free_inputs[i])
      warn(resting,
           string_format(pool, "`%s` would have to be %.6g, which passes its limits",
                         mechanism->inputs.items[i].label.name, ws->x[resting->model->layout.start[VAR_INPUT] + i]));
}

/* The unknowns that `held` lists, in rising order, keep their values. */
static bool search(const resting *resting, rest *out, const double *near, const bool *is_natural, int_list held) {
  pool *pool = resting->pool;
  int_list unknowns = {0};
  unknown_sort *roles = NEW(pool, unknown_sort, resting->unknowns.count);
  for (int j = 0, next = 0; j < resting->unknowns.count; j++) {
    if (next < held.count && held.items[next] == j) {
      next++;
      continue;
    }
    roles[unknowns.count] = resting->roles.items[j];
    PUSH(pool, unknowns, resting->unknowns.items[j]);
  }
  *out = (rest){.pool = pool,
                .ws = resting->ws,
                .residuals = residuals_new(pool, resting->ws, resting->rows, unknowns, false),
                .roles = roles,
                .state_units = resting->point->units,
                .is_natural = is_natural,
                .guess = NEW(pool, double, unknowns.count),
                .limited = resting->has_limits ? resting->ws->work : NULL};
  rest_save(out, out->guess);
  COPY(out->guess, near, resting->ws->n);
  return rest_search(out);
}

void point_at_rest(cdae_point *point, cdae_sim *sim, void *argument) {
  const trim *trim = argument;
  pool *pool = pool_child(point->pool);
  resting resting = {.pool = pool, .point = point, .tracks = tracks_of(pool, trim->tracks)};
  read_free_names(&resting, trim->free_names);
  const cdae_model *model = resting.model = point->model;
  const double *near = begin_at_sim(&resting, sim);
  workspace *ws = resting.ws = point_workspace(pool, point);
  scope *scope = scope_copy(pool, model->scope, ws->graph);
  resting.asked = read_expressions(scope, "<track>", resting.tracks.items, resting.tracks.count, true);
  for (int i = 0; i < scope->mechanism->data_files.count; i++)
    PUSH(point->pool, point->data_files, string_format(point->pool, "%s", scope->mechanism->data_files.items[i]));
  bool *is_natural = NEW(pool, bool, ws->n);
  point->units = CLONE(point->pool, double, state_units(pool, ws, is_natural), ws->size);
  resting.instant = instant_rewriter(pool, ws, NO_NODE);
  for (int i = 0; resting.free_parameters.count && i < model->mechanism->parameters.count; i++)
    map_set(&resting.instant->done, graph_variable(ws->graph, VAR_PARAMETER, i), model->parameters[i]);
  add_mechanics(&resting);
  resting.first_law = resting.rows.count;
  add_inputs(&resting);
  resting.first_rate = resting.rows.count;
  add_states(&resting);
  add_parameters(&resting);

  rest rest;
  const double *start = CLONE(pool, double, ws->x, model->layout.start[VAR_KINDS]);
  if (!search(&resting, &rest, near, is_natural, resting.idle)) {
    if (resting.idle.count) COPY(ws->x, start, model->layout.start[VAR_KINDS]);
    if (!resting.idle.count || !search(&resting, &rest, near, is_natural, (int_list){0})) refuse(&resting, &rest);
  }
  kernel_run(workspace_kernel(ws, pool, model->parameters, model->mechanism->parameters.count, false), ws->x,
             ws->parameters);
  workspace_settings_changed(ws);
  warn_of_doubts(&resting);
  COPY(point->x, ws->x, model->layout.start[VAR_WORK]);
  point_fill_slots(point, pool);
  pool_free(pool);
}
