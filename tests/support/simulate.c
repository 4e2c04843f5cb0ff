#include "support/simulate.h"

#include <stdio.h>

static void check(simulation simulation, cdae_status status) {
  cr_assert_eq(status, CDAE_OK, "%s", cdae_sim_error(simulation.sim)->message);
}

static simulation start(cdae_model *model, const cdae_error *error, const char *options) {
  cr_assert_not_null(model, "%s", error->message);
  simulation made = {model, cdae_sim_new(model, NULL)};
  char words[256];
  char *rest = NULL;
  (void)snprintf(words, sizeof words, "%s", options);
  for (char *name = strtok_r(words, "= ", &rest); name; name = strtok_r(NULL, "= ", &rest))
    check(made, cdae_sim_option(made.sim, name, strtok_r(NULL, " ", &rest)));
  return made;
}

simulation simulation_of(const char *text, const char *options) {
  cdae_error error;
  return start(cdae_model_parse(text, &error), &error, options);
}

simulation simulation_of_shipped(const char *name, const char *options) {
  cdae_error error;
  char path[4096];
  (void)snprintf(path, sizeof path, "%s/models/%s.cdae", CDAE_SOURCE, name);
  return start(cdae_model_load(path, &error), &error, options);
}

void simulation_end(simulation simulation) {
  cdae_sim_free(simulation.sim);
  cdae_model_free(simulation.model);
}

void advance_to(simulation simulation, double t) { check(simulation, cdae_sim_advance(simulation.sim, t)); }

double value_of(simulation simulation, const char *name) {
  double value = NAN;
  check(simulation, cdae_sim_get(simulation.sim, name, &value, 1));
  return value;
}

void set_value(simulation simulation, const char *name, double value) {
  check(simulation, cdae_sim_set(simulation.sim, name, &value, 1));
}

double random_between(uint64_t *seed, double low, double high) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return low + (high - low) * (double)(*seed >> 11) / 0x1p53;
}

int random_below(uint64_t *seed, int count) { return (int)random_between(seed, 0, count); }
