/* Finds a point of rest or of steady motion, by solving the statics. */
#include "study/control/statics.h"

static const double kept_share = 0.25; /* of a move along a steady motion: a search from there may undo no more */
enum { MOST_CONDITION_PASSES = 8 };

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
    if (!changed && !found) statics_refuse(statics, &search);
    if (!changed && search.passed_stable)
      statics_warn(statics,
                   "the nearest rest point is unstable; a stable one lies farther from the start, and a better guess "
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
    statics_refuse_unsteady(statics);
  COPY(ws->x, found, size);
  workspace_settings_changed(ws);
}

/* The sim has checked the parameters that were given, but not the values that the search has found for free ones. */
static void check_requirements(pool *pool, workspace *ws) {
  const mechanism *mechanism = ws->model->mechanism;
  int count = mechanism->requirements.count;
  if (count == 0) return;
  node *conditions = NEW(pool, node, count);
  double *holds = NEW(pool, double, count);
  for (int i = 0; i < count; i++) conditions[i] = mechanism->requirements.items[i].condition;
  kernel_run(workspace_kernel(ws, pool, conditions, count, false), ws->x, holds);
  for (int i = 0; i < count; i++)
    if (holds[i] != 1)
      fail_at(pool_trap(pool), CDAE_ERROR_SOLVER, mechanism->requirements.items[i].place,
              "this equilibrium needs an impossible value of a free parameter: %s",
              mechanism->requirements.items[i].message);
}

void point_at_rest(cdae_point *point, cdae_sim *sim, void *argument) {
  const trim *trim = argument;
  pool *pool = pool_child(point->pool);
  statics statics = {.pool = pool, .point = point, .tracks = tracks_of(pool, trim->tracks)};
  statics_read_free_names(&statics, trim->free_names);
  const cdae_model *model = statics.model = point->model;
  if (trim->slot && input_of_slot(model, trim->slot) >= 0)
    statics.free_inputs[input_of_slot(model, trim->slot)] = false;
  const double *near = trim->from ? statics_begin_at_point(&statics, trim) : statics_begin_at_sim(&statics, sim);
  if (statics.kept) point->kept = CLONE(point->pool, bool, statics.kept, model->m);
  workspace *ws = statics.ws = point_workspace(pool, point);
  scope *scope = scope_copy(pool, model->scope, ws->graph);
  statics.asked = read_expressions(scope, "<track>", statics.tracks.items, statics.tracks.count, true);
  const bool *is_natural = statics_set_in_motion(&statics, trim->from);
  statics_write(&statics);
  if (statics.supports) supports_follow_conditions(statics.supports); /* with the inputs' values */
  find_rest(&statics, near, is_natural);
  if (statics.is_steady) check_that_motion_lasts(&statics, is_natural);
  kernel_run(workspace_kernel(ws, pool, model->parameters, model->mechanism->parameters.count, false), ws->x,
             ws->parameters);
  workspace_settings_changed(ws);
  check_requirements(pool, ws);
  const double *enabled = statics.supports ? supports_finish(statics.supports, pool) : NULL;
  COPY(point->x, ws->x, model->layout.start[VAR_WORK]);
  for (int k = 0; k < statics.frictions.count; k++) statics.frictions.items[k].share = ws->work[FIRST_SHARE + k];
  point->stuck = friction_stuck(point->pool, ws, point->units, statics.is_steady ? NULL : &statics.frictions);
  for (int k = 0; k < statics.frictions.count; k++) ws->work[FIRST_SHARE + k] = statics.frictions.items[k].share;
  point_find_contacts(point, enabled);
  statics_doubt(&statics, scope->mechanism);
  point_fill_slots(point, pool);
  pool_free(pool);
}
