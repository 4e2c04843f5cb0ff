/* What a simulation can say about itself. */
#include "solve/sim.h"

const char *cdae_sim_warning(const cdae_sim *sim, int index) {
  const run_log *log = sim ? sim_inspect(sim).log : NULL;
  return log && index >= 0 && index < log->warnings.count ? log->warnings.items[index] : NULL;
}

static int differential_index(const cdae_model *model) {
  for (int j = 0; j < model->m; j++)
    if (model_is_holonomic(model, j) && !model->mechanism->constraints.items[j].inner) return 3;
  return model->mechanism->joints.count ? 3 : model->m > model->hidden ? 2 : 0;
}

double cdae_sim_stat(const cdae_sim *sim, const char *name) {
  if (!sim || !name) return NAN;
  const cdae_model *model = sim_model(sim)->source;
  sim_status status = sim_inspect(sim);
  statistics counts = status.log->counts;
  double rank = status.started ? status.rank + model->m - sim_model(sim)->m : NAN; /* a tree's joints are independent */
  const struct {
    const char *name;
    double value;
  } stats[] = {{"rtol", sim_options(sim)->rtol},
               {"alpha", status.started ? status.alpha : NAN},
               {"beta", status.started ? status.beta : NAN},
               {"steps", (double)counts.steps},
               {"residuals", (double)counts.residuals},
               {"jacobians", (double)counts.jacobians},
               {"events", (double)counts.events},
               {"drift", status.drift},
               {"rate_drift", status.rate_drift},
               {"setup_seconds", model->seconds + status.setup_seconds},
               {"solve_seconds", status.solve_seconds},
               {"coordinates", model->n - model->hidden},
               {"constraints", model->m - model->hidden},
               {"rows", model->m},
               {"rank", rank - model->hidden},
               {"open", status.started ? (double)status.open : NAN},
               {"redundant", model->m - status.open - rank},
               {"whens", model->mechanism->whens.count},
               {"dof", model->n - rank},
               {"index", differential_index(model)}};
  for (int i = 0; i < COUNT_OF(stats); i++)
    if (strcmp(stats[i].name, name) == 0) return stats[i].value;
  return NAN;
}

const char *cdae_sim_setting(const cdae_sim *sim, const char *name) {
  if (!sim || !name) return NULL;
  if (strcmp(name, "form") == 0) return form_names[sim_options(sim)->form];
  if (strcmp(name, "solver") == 0) return solver_names[sim_options(sim)->solver];
  if (strcmp(name, "engine") != 0) return NULL;
  return engine_names[sim_inspect(sim).compiled ? ENGINE_NATIVE : ENGINE_INTERPRET];
}

typedef struct {
  int *traits;
  double *given;
} check_request;

/* For each of the source's rows. */
static int *contact_traits(cdae_sim *sim, pool *pool) {
  static const int kinds[] = {
      [CONTACT_WHILE] = CDAE_CONDITIONAL, [CONTACT_ONE_SIDED] = CDAE_ONE_SIDED, [CONTACT_FRICTION] = CDAE_FRICTION};
  const mechanism *mechanism = sim_model(sim)->source->mechanism;
  const double *closed = sim_state(sim)->blocks[BLOCK_CLOSED];
  int *traits = NEW(pool, int, mechanism->constraints.count);
  for (int i = 0; i < mechanism->contacts.count; i++) {
    const contact *each = &mechanism->contacts.items[i];
    for (int k = 0; k < each->rows; k++) traits[each->row + k] = kinds[each->kind] | (closed[i] != 0 ? CDAE_CLOSED : 0);
  }
  return traits;
}

static void check(cdae_sim *sim, void *argument) {
  const check_request *request = argument;
  const cdae_model *model = sim_model(sim)->source;
  sim_settle(sim);
  pool *scratch = pool_child(sim_pool(sim));
  const int *of_contacts = contact_traits(sim, scratch);
  bool *arbitrary = sim_dependent_rows(sim);
  for (int i = 0; i < model->mechanism->joints.count && arbitrary; i++) { /* a joint's first row stands for it */
    const joint *each = &model->mechanism->joints.items[i];
    for (int j = 1; j < each->rows; j++) arbitrary[each->row] |= arbitrary[each->row + j];
  }
  slot_range multipliers = model->groups[CDAE_MULTIPLIERS];
  for (int slot = 0; slot < model->groups[CDAE_COLUMNS].count; slot++) {
    int index = model_start_index(model, slot);
    int traits = index >= 0 && sim_start_is_held(sim, index) ? CDAE_HELD : 0;
    if (slot >= multipliers.first && slot < multipliers.first + multipliers.count) {
      int row = model->slot_sources.items[slot];
      traits = (!model_is_holonomic(model, row) ? CDAE_NONHOLONOMIC : 0) |
               (arbitrary && arbitrary[row] ? CDAE_ARBITRARY : 0) | of_contacts[row];
    }
    if (request->traits) request->traits[slot] = traits;
    if (request->given) request->given[slot] = index < 0 ? NAN : sim_given_start(sim, index);
  }
  pool_free(scratch);
}

cdae_status cdae_sim_check(cdae_sim *sim, int *traits, double *given) {
  return sim_call(sim, check, &(check_request){traits, given});
}
