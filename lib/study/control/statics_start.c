/* Where the search for an equilibrium begins, and what it may move. */
#include "study/control/statics.h"

void statics_read_free_names(statics *statics, const char *list) {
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

double *statics_begin_at_sim(statics *statics, cdae_sim *sim) {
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

double *statics_begin_at_point(statics *statics, const trim *trim) {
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

const bool *statics_set_in_motion(statics *statics, const cdae_point *from) {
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
