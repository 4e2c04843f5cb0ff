/* What a simulation can say about itself. */
#include "solve/sim.h"

const char *cdae_sim_warning(const cdae_sim *sim, int index) {
  return sim && sim->plant && index >= 0 && index < sim->plant->warnings.count ? sim->plant->warnings.items[index]
                                                                               : NULL;
}

static int differential_index(const cdae_model *model) {
  for (int j = 0; j < model->m; j++)
    if (!model->mechanism->constraints.items[j].nonholonomic && !model->mechanism->constraints.items[j].inner) return 3;
  return model->mechanism->joints.count ? 3 : model->m > model->hidden ? 2 : 0;
}

double cdae_sim_stat(const cdae_sim *sim, const char *name) {
  if (!sim || !name) return NAN;
  const cdae_model *model = sim->model;
  statistics counts = sim->plant ? sim->plant->statistics : (statistics){0};
  bool started = sim->started && sim->plant;
  double rank = started ? (double)sim->march->plan->choice.rank : NAN;
  const struct {
    const char *name;
    double value;
  } stats[] = {{"rtol", sim->options.rtol},
               {"alpha", started ? sim->plant->settings[model->settings.alpha] : NAN},
               {"beta", started ? sim->plant->settings[model->settings.beta] : NAN},
               {"steps", (double)counts.steps},
               {"residuals", (double)counts.residuals},
               {"jacobians", (double)counts.jacobians},
               {"events", (double)counts.events},
               {"drift", counts.drift},
               {"rate_drift", counts.rate_drift},
               {"setup_seconds", model->seconds + sim->setup_seconds},
               {"solve_seconds", sim->solve_seconds},
               {"coordinates", model->n - model->hidden},
               {"constraints", model->m - model->hidden},
               {"rows", model->m},
               {"rank", rank - model->hidden},
               {"redundant", model->m - rank},
               {"dof", model->n - rank},
               {"index", differential_index(model)}};
  for (int i = 0; i < COUNT_OF(stats); i++)
    if (strcmp(stats[i].name, name) == 0) return stats[i].value;
  return NAN;
}

const char *cdae_sim_setting(const cdae_sim *sim, const char *name) {
  if (!sim || !name) return NULL;
  if (strcmp(name, "form") == 0) return form_names[sim->options.form];
  if (strcmp(name, "solver") == 0) return solver_names[sim->options.solver];
  if (strcmp(name, "engine") != 0) return NULL;
  return engine_names[sim->started && sim->plant->engine.compiled && sim->options.engine != ENGINE_INTERPRET
                          ? ENGINE_NATIVE
                          : ENGINE_INTERPRET];
}

typedef struct {
  int *traits;
  double *given;
} check_request;

static void check(cdae_sim *sim, void *argument) {
  const check_request *request = argument;
  const cdae_model *model = sim->model;
  sim_settle(sim);
  plant_load(sim->plant, sim->t, sim->y);
  bool *arbitrary = sim->march->plan->choice.rank < model->m
                        ? dependent_constraints(plant_scratch(sim->plant), sim->march->scales, NULL, true)
                        : NULL;
  for (int i = 0; i < model->mechanism->joints.count && arbitrary; i++) { /* a joint's first row stands for it */
    const joint *each = &model->mechanism->joints.items[i];
    for (int j = 1; j < each->rows; j++) arbitrary[each->row] |= arbitrary[each->row + j];
  }
  slot_range multipliers = model->groups[CDAE_MULTIPLIERS];
  for (int slot = 0; slot < model->groups[CDAE_COLUMNS].count; slot++) {
    int index = sim_start_index(model, slot);
    int traits = index >= 0 && sim_start_is_held(sim, index) ? CDAE_HELD : 0;
    if (slot >= multipliers.first && slot < multipliers.first + multipliers.count) {
      int row = model->slot_sources.items[slot];
      traits = (model->mechanism->constraints.items[row].nonholonomic ? CDAE_NONHOLONOMIC : 0) |
               (arbitrary && arbitrary[row] ? CDAE_ARBITRARY : 0);
    }
    if (request->traits) request->traits[slot] = traits;
    if (request->given) request->given[slot] = index < 0 ? NAN : sim_given_start(sim, index);
  }
}

cdae_status cdae_sim_check(cdae_sim *sim, int *traits, double *given) {
  return sim_call(sim, check, &(check_request){traits, given});
}
