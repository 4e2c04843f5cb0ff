/* The option `at`: a run that starts from its own rest point. */
#include "study/control/point.h"

static void free_point(void *point) { handle_free(point); }

/* The search holds a caller's law at its value for the start. That is a rest point only if the law agrees there. */
static void check_laws(cdae_sim *clone, void *argument) {
  const double rounding = 1e-9; /* of a law's value: the accuracy of the point */
  const cdae_point *point = argument;
  const cdae_model *model = point->model;
  slot_range inputs = model->groups[CDAE_INPUTS];
  for (int i = 0; i < inputs.count; i++) {
    if (!sim_law_of(clone, i)) continue;
    double held = point->slots[inputs.first + i], now = 0;
    for (cdae_group group = CDAE_COORDINATES; group <= CDAE_STATES; group++)
      sim_write(clone, model->groups[group], point->slots + model->groups[group].first);
    sim_read(clone, (slot_range){inputs.first + i, 1}, &now);
    if (fabs(now - held) > rounding * fabs(held))
      fail(sim_trap(clone), CDAE_ERROR_USAGE,
           "the law of `%s` is a function that reads the state, so no equilibrium can be found with it\nwrite that law "
           "in the model",
           model->slots.items[inputs.first + i].name);
  }
}

static void find_rest(cdae_sim *sim, pool *scratch, double *y) {
  if (sim_model(sim)->attach)
    fail(sim_trap(sim), CDAE_ERROR_USAGE, "a tracked motion starts on its tracks, so it cannot start at equilibrium");
  cdae_sim *clone = sim_clone(scratch, sim);
  options plain = *sim_options(sim);
  plain.find_rest = NULL;
  plain.keep_start = false;
  sim_set_options(clone, &plain);
  cdae_error error;
  cdae_point *point = point_new(clone, point_at_rest, &(trim){0}, &error);
  if (!point) fail_with(sim_trap(sim), &error);
  pool_defer(scratch, free_point, point);
  if (sim_call(clone, check_laws, point)) fail_with(sim_trap(sim), sim_error(clone));
  COPY(y, point->x + 1, point->model->size);
  for (int i = 0; i < point->warnings.count; i++) sim_warn(sim, point->warnings.items[i]);
}

void study_option(trap *trap, options *options, const char *name, const char *value) {
  if (strcmp(name, "at") != 0) {
    options_set(trap, options, name, value);
    return;
  }
  if (value && strcmp(value, "equilibrium") != 0 && strcmp(value, "start") != 0)
    fail(trap, CDAE_ERROR_USAGE, "at must be `equilibrium` or `start`, not `%s`", value);
  options->find_rest = value && strcmp(value, "equilibrium") == 0 ? find_rest : NULL;
}

void study_sim_option(cdae_sim *sim, const char *name, const char *value) {
  options changed = *sim_options(sim);
  study_option(sim_trap(sim), &changed, name, value);
  sim_set_options(sim, &changed);
}
