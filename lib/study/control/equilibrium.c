/* The equations of equilibrium (the statics), with v = 0 and a = 0 at a fixed time:
 *   force + G^T z = 0     C = 0     the states' rates = 0     u = its law, unless it is free     each track
 * The force of a dry friction is one more unknown, within its bounds. supports.h has the laws of contacts. */
#include "base/text.h"
#include "expr/build.h"
#include "study/control/point.h"
#include "study/control/steady.h"
#include "study/control/supports.h"

/* Where there is no equilibrium, constraints and laws are made `firmer`, so that the other rows take the blame. The
 * message lists the rows whose error is at least `blamed_share` of the worst. */
static const double firmer = 1e3, blamed_share = 0.05;
static const double notable_rate = 1e-9; /* of its terms: a smaller rate at the equilibrium is rounding */
static const double kept_share = 0.25;   /* of a move along a steady motion: a search from there may undo no more */
static const char steady_hint[] = "in a steady motion, every input is constant, and so is the rate of every joint and "
                                  "plain coordinate; what goes round needs an angle";
enum { MOST_BLAMED = 6, MOST_WARNINGS = 10, MOST_LAW_PASSES = 8, MOST_CONDITION_PASSES = 8 };

typedef struct {
  pool *pool;
  cdae_point *point;
  const cdae_model *model;
  workspace *ws;
  string_list tracks;
  asked_list asked;
  const bool *kept; /* the independent constraints at the start, if that is known */
  bool *free_inputs;
  int_list free_parameters, free_discretes;
  bool *counters; /* of (states, motions): it only counts something up, so it need not stand still */
  friction_list frictions;
  supports *supports;
  rewriter *stuck, *instant;
  static_equations all;
  int first_law, first_rate; /* among the rows */
  int_list idle;             /* the unknown states and motions whose rates depend only on inputs and parameters */
  bool has_limits;
  bool is_steady;  /* a track asks for a motion */
  bool stays_near; /* it goes on from an earlier point */
} statics;

static void read_free_names(statics *statics, const char *list) {
  const cdae_model *model = statics->point->model;
  int_list slots = slots_named(statics->pool, model, list);
  statics->free_inputs = NEW(statics->pool, bool, model->mechanism->inputs.count);
  for (int i = 0; i < model->mechanism->inputs.count; i++) statics->free_inputs[i] = !list && statics->tracks.count;
  for (int k = 0; k < slots.count; k++) {
    int slot = slots.items[k];
    if (input_of_slot(model, slot) >= 0)
      statics->free_inputs[input_of_slot(model, slot)] = true;
    else if (parameter_of_slot(model, slot) >= 0)
      PUSH(statics->pool, statics->free_parameters, parameter_of_slot(model, slot));
    else if (model_start_index(model, slot) >= model->first_discrete)
      PUSH(statics->pool, statics->free_discretes, model_start_index(model, slot) - model->first_discrete);
    else
      fail(pool_trap(statics->pool), CDAE_ERROR_USAGE,
           "`%s` cannot be free: only inputs and parameters can, and discrete values", model->slots.items[slot].name);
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
static double *begin_at_sim(statics *statics, cdae_sim *sim) {
  cdae_point *point = statics->point;
  const cdae_model *model = point->model;
  cdae_status status = sim_call(sim, settle, NULL);
  if (status == CDAE_OK) statics->kept = sim_inspect(sim).independent;
  if (status == CDAE_ERROR_START && !sim_inspect(sim).advanced) status = sim_call(sim, settle_loosely, point->x);
  if (status) fail_with(&point->trap, sim_error(sim));
  COPY(point->x, sim_variables(sim), model->layout.start[VAR_KINDS]);
  double *guess = CLONE(statics->pool, double, point->x + 1, model->size);
  for (int i = 0; i < model->n && !sim_inspect(sim).advanced && !model->mechanism->bodies.count; i++)
    guess[i] = sim_given_start(sim, i);
  const int *start = model->layout.start;
  for (int i = 1; i < model->mechanism->motions.count; i += 2) point->x[start[VAR_MOTION] + i] = 0;
  ZERO(point->x + start[VAR_ACCELERATION], start[VAR_PARAMETER] - start[VAR_ACCELERATION]);
  return guess;
}

/* The same for the next point of a branch. Parameters that are defined by the one that changes follow it. */
static double *begin_at_point(statics *statics, const trim *trim) {
  cdae_point *point = statics->point;
  const cdae_model *model = point->model;
  pool *scratch = pool_child(statics->pool);
  workspace *ws = point_workspace(scratch, trim->from);
  int input = input_of_slot(model, trim->slot);
  if (input >= 0) {
    ws->held[model->held.replacement + input] = ws->x[model->layout.start[VAR_INPUT] + input] = trim->value;
  } else {
    ws->settings[model->settings.pinned_value + parameter_of_slot(model, trim->slot)] = trim->value;
    workspace_settings_changed(ws);
    kernel_run(workspace_kernel(ws, scratch, model->parameters, model->mechanism->parameters.count, false), ws->x,
               ws->parameters);
  }
  COPY(point->x, ws->x, model->layout.start[VAR_WORK]);
  pool_free(scratch);
  statics->kept = trim->from->kept;
  statics->stays_near = true;
  return CLONE(statics->pool, double, point->x + 1, model->size);
}

/* Gives the workspace its rates, and the point its units. Returns which of those are natural. */
static const bool *set_in_motion(statics *statics, const cdae_point *from) {
  workspace *ws = statics->ws;
  cdae_point *point = statics->point;
  statics->is_steady = steady_is_asked(statics->pool, ws, statics->asked);
  if (statics->is_steady) {
    model_refuse_events(point->model, pool_trap(statics->pool), false, "a steady motion");
    steady_guess_rates(statics->pool, ws, statics->asked);
  } else {
    ZERO(ws->y + ws->n, ws->n);
    ZERO(ws->slopes, ws->n);
  }
  workspace_classify(ws, false);
  const double *before = CLONE(statics->pool, double, ws->x, point->model->layout.start[VAR_PARAMETER]);
  bool *is_natural = NEW(statics->pool, bool, ws->n);
  point->units = CLONE(point->pool, double, state_units(statics->pool, ws, is_natural), ws->size);
  if (from) COPY(ws->x, before, point->model->layout.start[VAR_PARAMETER]);
  for (int i = 0; from && i < ws->size; i++) point->units[i] = larger(point->units[i], from->units[i]);
  return is_natural;
}

static node as_solved(const statics *statics, node written) {
  return rewrite(statics->instant, rewrite(statics->stuck, written));
}

static void add_row(statics *statics, node row, const char *complaint) {
  PUSH(statics->pool, statics->all.rows, as_solved(statics, row));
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
    laws[i] = as_solved(statics, limited);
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

static _Noreturn void refuse(const statics *statics, equilibrium_search *search) {
  const double *misses = search->residuals->misses;
  double *sizes = search->nearest->squares->sizes;
  int count = statics->all.rows.count;
  for (int i = statics->ws->n; i < count; i++)
    if (i < statics->ws->n + statics->ws->m || (i >= statics->first_law && i < statics->first_rate)) sizes[i] /= firmer;
  if (!statics->stays_near) equilibrium_descend(search, ALL_KINDS);
  double worst = 0;
  for (int i = 0; i < count; i++) worst = isfinite(misses[i]) ? larger(worst, fabs(misses[i]) / sizes[i]) : INFINITY;
  text list = {.pool = statics->pool};
  for (int i = 0, listed = 0; i < count && listed < MOST_BLAMED; i++)
    if (!(fabs(misses[i]) / sizes[i] < blamed_share * worst) &&
        !strstr(text_string(&list), statics->all.complaints.items[i]) && ++listed)
      text_format(&list, "\n  %s (%s)", statics->all.complaints.items[i],
                  isfinite(misses[i]) ? string_format(statics->pool, "off by %.3g", fabs(misses[i])) : "not finite");
  fail(pool_trap(statics->pool), CDAE_ERROR_SOLVER, "there is no %s near the start; at best,%s\n%s",
       statics->is_steady ? "steady motion" : "equilibrium", text_string(&list),
       statics->is_steady ? steady_hint
       : statics->tracks.count
           ? "a track may be out of reach, or the free inputs and parameters may be unable to hold it; at rest, all "
             "rates are 0"
           : "try another start, let a track find the inputs that hold a pose, or linearize at the start instead");
}

static void warn(statics *statics, const char *warning) {
  cdae_point *point = statics->point;
  if (point->warnings.count < MOST_WARNINGS)
    PUSH(point->pool, point->warnings, string_format(point->pool, "%s", warning));
}

/* Warns of constraints and states that keep moving at the equilibrium, and of free inputs beyond their limits. */
static void warn_of_doubts(statics *statics) {
  workspace *ws = statics->ws;
  graph *graph = ws->graph;
  const mechanism *mechanism = statics->model->mechanism;
  pool *pool = statics->pool;
  node_list rows = {0};
  nodes_append(pool, &rows, statics->model->written.violation_rate, ws->m);
  nodes_append(pool, &rows, statics->model->written.bias, ws->m);
  for (int i = 0; i < mechanism->states.count; i++) PUSH(pool, rows, mechanism->states.items[i].rate);
  for (int i = 0; i < mechanism->inputs.count; i++) {
    node value = graph_variable(graph, VAR_INPUT, i);
    PUSH(pool, rows, expr_sub(graph, value, written_within_limits(ws, i, value)));
  }
  for (int i = 0; i < rows.count; i++) rows.items[i] = as_solved(statics, rows.items[i]);
  residuals *doubts = residuals_new(pool, ws, rows, (int_list){0}, false);
  double *sizes = NEW(pool, double, rows.count);
  residuals_evaluate(doubts, ws->x);
  residuals_measure(doubts, pool, ws->x, statics->point->units, sizes);
  bool *off = NEW(pool, bool, rows.count);
  for (int i = 0; i < rows.count; i++) off[i] = fabs(doubts->misses[i]) > notable_rate * sizes[i];
  const bool *idle = point_idle_rows(statics->point, pool);
  for (int j = 0; j < ws->m; j++) off[j] = !statics->is_steady && !idle[j] && (off[j] || off[ws->m + j]);
  const char *moving = model_row_names(ws->model, pool, off);
  if (*moving)
    warn(statics, string_format(pool,
                                "%s moves with time, so nothing can stay at rest; this is the rest point with time "
                                "stopped at t = %g",
                                moving, ws->x[0]));
  off += 2L * ws->m;
  for (int i = 0; i < mechanism->states.count; i++)
    if (off[i] && statics->counters[i])
      warn(statics,
           string_format(pool, "`%s` keeps changing, at a rate of %.6g; nothing depends on it, so it is left as it was",
                         mechanism->states.items[i].label.name, doubts->misses[2 * ws->m + i]));
  off += mechanism->states.count;
  for (int i = 0; i < mechanism->inputs.count; i++)
    if (off[i] && statics->free_inputs[i])
      warn(statics,
           string_format(pool, "`%s` would have to be %.6g, which passes its limits",
                         mechanism->inputs.items[i].label.name, ws->x[statics->model->layout.start[VAR_INPUT] + i]));
}

/* Searches for an equilibrium. The unknowns that `held` lists, in rising order, keep their values. */
static bool solve(const statics *statics, equilibrium_search *out, const double *near, const bool *is_natural,
                  int_list held) {
  pool *pool = statics->pool;
  int_list unknowns = {0};
  unknown_kind *kinds = NEW(pool, unknown_kind, statics->all.unknowns.count);
  for (int j = 0, next = 0; j < statics->all.unknowns.count; j++) {
    if (next < held.count && held.items[next] == j) {
      next++;
      continue;
    }
    kinds[unknowns.count] = statics->all.kinds.items[j];
    PUSH(pool, unknowns, statics->all.unknowns.items[j]);
  }
  *out = (equilibrium_search){.pool = pool,
                              .ws = statics->ws,
                              .residuals = residuals_new(pool, statics->ws, statics->all.rows, unknowns, false),
                              .kinds = kinds,
                              .state_units = statics->point->units,
                              .is_natural = is_natural,
                              .limited = statics->has_limits ? statics->ws->work : NULL,
                              .supports = statics->supports,
                              .tracks = statics->asked.count,
                              .stays_near = statics->stays_near};
  return equilibrium_find(out, near);
}

/* The conditions of contacts are fixed during a search. Where they differ at its end, it begins again with those. */
static void find_rest(statics *statics, const double *near, const bool *is_natural) {
  workspace *ws = statics->ws;
  int size = statics->model->layout.start[VAR_KINDS];
  const double *start = CLONE(statics->pool, double, ws->x, size);
  for (int pass = 1;; pass++) {
    equilibrium_search search;
    bool found = solve(statics, &search, near, is_natural, statics->idle);
    if (!found && statics->idle.count) {
      COPY(ws->x, start, size);
      found = solve(statics, &search, near, is_natural, (int_list){0});
    }
    const contact *changed = statics->supports ? supports_follow_conditions(statics->supports) : NULL;
    if (!changed && !found) refuse(statics, &search);
    if (!changed && search.passed_stable)
      warn(statics, "the nearest rest point is unstable; a stable one lies farther from the start, and a better guess "
                    "leads to it");
    if (!changed) return;
    if (pass == MOST_CONDITION_PASSES)
      fail_at(pool_trap(statics->pool), CDAE_ERROR_SOLVER, changed->label.place,
              "there is no equilibrium near the start: with `%s` or without it, its condition ends as the opposite",
              changed->label.name);
    COPY(ws->x, start, size);
  }
}

/* The equations hold for an instant where a load that comes round is at its peak. From a little further on, a search
 * would then lead back. */
static void check_that_motion_lasts(statics *statics, const bool *is_natural) {
  workspace *ws = statics->ws;
  const double *units = statics->point->units;
  int size = statics->model->layout.start[VAR_KINDS];
  const double *found = CLONE(statics->pool, double, ws->x, size);
  residuals *switches = steady_switches(statics->pool, ws);
  steady_move_on(ws, units);
  const double *moved = CLONE(statics->pool, double, ws->y, ws->size);
  equilibrium_search search;
  statics->stays_near = true;
  bool lasts = solve(statics, &search, moved, is_natural, (int_list){0});
  double move = 0;
  double undone = 0;
  for (int i = 0; i < ws->n; i++) {
    move = larger(move, fabs(moved[i] - found[1 + i]) / units[i]);
    undone = larger(undone, fabs(ws->y[i] - moved[i]) / units[i]);
  }
  if (!lasts || undone > kept_share * move || steady_switches_move(statics->pool, switches, units))
    fail(pool_trap(statics->pool), CDAE_ERROR_SOLVER,
         "there is no steady motion near the start: the loads change as it goes on\n%s; `inverse` follows any motion",
         steady_hint);
  COPY(ws->x, found, size);
  workspace_settings_changed(ws);
}

static void warn_of_tracked_tables(const statics *statics, const mechanism *asked) {
  pool *pool = statics->pool;
  node_list roots = {0};
  int known = statics->model->mechanism->constant_reads.count;
  for (int i = known; i < asked->constant_reads.count; i++) PUSH(pool, roots, asked->constant_reads.items[i]);
  for (int i = 0; i < statics->asked.count; i++) PUSH(pool, roots, statics->asked.items[i].value);
  point_warn_of_tables(statics->point,
                       table_watch_new(pool, statics->ws, asked, table_reads_under(pool, asked, roots), true));
}

void point_at_rest(cdae_point *point, cdae_sim *sim, void *argument) {
  const trim *trim = argument;
  pool *pool = pool_child(point->pool);
  statics statics = {.pool = pool, .point = point, .tracks = tracks_of(pool, trim->tracks)};
  read_free_names(&statics, trim->free_names);
  const cdae_model *model = statics.model = point->model;
  if (trim->slot && input_of_slot(model, trim->slot) >= 0)
    statics.free_inputs[input_of_slot(model, trim->slot)] = false;
  const double *near = trim->from ? begin_at_point(&statics, trim) : begin_at_sim(&statics, sim);
  if (statics.kept) point->kept = CLONE(point->pool, bool, statics.kept, model->m);
  workspace *ws = statics.ws = point_workspace(pool, point);
  scope *scope = scope_copy(pool, model->scope, ws->graph);
  statics.asked = read_expressions(scope, "<track>", statics.tracks.items, statics.tracks.count, true);
  const bool *is_natural = set_in_motion(&statics, trim->from);
  if (!statics.is_steady) statics.frictions = friction_at_rest(pool, ws, point->units);
  statics.stuck = friction_rewriter(pool, ws, statics.frictions);
  statics.instant = instant_rewriter(pool, ws);
  for (int i = 0; statics.free_parameters.count && i < model->mechanism->parameters.count; i++)
    map_set(&statics.instant->done, graph_variable(ws->graph, VAR_PARAMETER, i), model->parameters[i]);
  statics.supports = supports_new(pool, gauge_new(pool, ws, statics.stuck, statics.instant), point->units);
  add_mechanics(&statics);
  add_contacts(&statics);
  statics.first_law = statics.all.rows.count;
  add_inputs(&statics);
  statics.first_rate = statics.all.rows.count;
  add_states(&statics);
  add_parameters(&statics);
  for (int k = 0; k < statics.frictions.count; k++) add_unknown(&statics, VAR_WORK, FIRST_SHARE + k, IS_SHARE);
  if (statics.is_steady) steady_extend(pool, ws, statics.instant, &statics.all);

  if (statics.supports) supports_follow_conditions(statics.supports); /* with the inputs' values */
  find_rest(&statics, near, is_natural);
  if (statics.is_steady) check_that_motion_lasts(&statics, is_natural);
  kernel_run(workspace_kernel(ws, pool, model->parameters, model->mechanism->parameters.count, false), ws->x,
             ws->parameters);
  workspace_settings_changed(ws);
  const double *enabled = statics.supports ? supports_finish(statics.supports, pool) : NULL;
  COPY(point->x, ws->x, model->layout.start[VAR_WORK]);
  for (int k = 0; k < statics.frictions.count; k++) statics.frictions.items[k].share = ws->work[FIRST_SHARE + k];
  point->stuck = friction_stuck(point->pool, ws, point->units, statics.is_steady ? NULL : &statics.frictions);
  for (int k = 0; k < statics.frictions.count; k++) ws->work[FIRST_SHARE + k] = statics.frictions.items[k].share;
  point_find_contacts(point, enabled);
  warn_of_doubts(&statics);
  warn_of_tracked_tables(&statics, scope->mechanism);
  const char *whens = point_whens(point, pool, false);
  if (whens)
    warn(&statics,
         string_format(pool, "this rest point leaves out %s, so discrete values are held as they are", whens));
  point_fill_slots(point, pool);
  pool_free(pool);
}
