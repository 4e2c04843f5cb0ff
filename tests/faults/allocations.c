/* Fails each allocation in turn: the answer is CDAE_ERROR_MEMORY or the right result, with no leak. */
#include "failing_malloc.h"

#include <cdae/cdae.h>
#include <dlfcn.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <sundials/sundials_context.h>

/* SUNDIALS does not check its own allocations in this one function, so here it fails as a whole or not at all. */
#if SUNDIALS_VERSION_MAJOR < 7
#define SUNComm void *
#endif
int __real_SUNContext_Create(SUNComm comm, SUNContext *context);  // NOLINT(bugprone-reserved-identifier)
int __wrap_SUNContext_Create(SUNComm comm, SUNContext *context) { // NOLINT(bugprone-reserved-identifier)
  if (refuses()) return -1;
  long last = last_refused;
  long count = requests;
  last_refused = -1;
  int status = __real_SUNContext_Create(comm, context);
  last_refused = last;
  requests = count;
  return status;
}

typedef struct {
  const char *file, *set; /* the model */
  const char *option, *value;
} scenario;

static const scenario scenarios[] = {
    {"models/pendulum.cdae", "m=2", "engine", "interpret"}, {"models/pendulum.cdae", "m=2", "engine", "native"},
    {"models/pendulum.cdae", "m=2", "form", "ggl"},         {"models/chain.cdae", "N=12", "engine", "interpret"},
    {"tests/faults/busy.cdae", "g=9", "solver", "rk"},      {"tests/faults/busy.cdae", "g=9", "engine", "interpret"},
};

static cdae_model *build(const scenario *scenario, cdae_error *error) {
  char path[4096];
  (void)snprintf(path, sizeof path, "%s/%s", CDAE_SOURCE, scenario->file);
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_file(builder, path);
  cdae_builder_param(builder, "extra", (double[]){1, 2}, 2);
  cdae_builder_add(builder, "output result = t*extra[%d]", 2);
  cdae_builder_set(builder, "%s", scenario->set);
  cdae_model *model = cdae_builder_build(builder, error);
  cdae_builder_free(builder);
  return model;
}

static cdae_status simulate(cdae_sim *sim, const scenario *scenario, double *energy) {
  cdae_status status = cdae_sim_option(sim, "tol", "1e-5");
  if (!status) status = cdae_sim_option(sim, scenario->option, scenario->value);
  if (!status) status = cdae_sim_run(sim, 0.02, 0.01, NULL, NULL);
  if (!status) status = cdae_sim_get(sim, "system.energy", energy, 1);
  if (!status) status = cdae_sim_set(sim, "g", &(double){5}, 1);
  if (!status) status = cdae_sim_advance(sim, 0.04);
  return status ? status : cdae_sim_get(sim, "system.energy", energy, 1);
}

typedef struct {
  cdae_error error;
  double energy;
  bool recovered; /* whether the same sim, reset, gave a result once there was memory again */
} outcome;

static outcome attempt(const scenario *scenario) {
  outcome done = {.recovered = true};
  cdae_model *model = build(scenario, &done.error);
  cdae_sim *sim = model ? cdae_sim_new(model, &done.error) : NULL;
  if (sim && simulate(sim, scenario, &done.energy)) {
    done.error = *cdae_sim_error(sim);
    last_refused = -1;
    done.recovered = !cdae_sim_reset(sim) && !cdae_sim_set(sim, "g", NULL, 0) && !simulate(sim, scenario, &done.energy);
  }
  if (!sim) done.energy = NAN;
  cdae_sim_free(sim);
  cdae_model_free(model);
  return done;
}

/* Every other request takes all that follow it along. Under the sanitizers, which are slow, only a sample is tried. */
static int count_faults(const scenario *scenario) {
  outcome wanted = attempt(scenario);
  requests = 0;
  attempt(scenario); /* by now the libraries have what they keep for good */
  long total = requests;
  long trials = 0;
  long errors = 0;
  int faults = wanted.error.status != CDAE_OK;
  for (long refused = 0; refused < total; refused += COUNTS_BLOCKS ? 1 : 7, trials++) {
    long before = blocks;
    requests = 0;
    first_refused = refused;
    last_refused = (refused + (scenario - scenarios)) % 2 ? LONG_MAX : refused;
    outcome done = attempt(scenario);
    last_refused = -1;
    while (dlerror()) continue; /* glibc keeps the text of a failed dlopen until it is read */
    long leaked = COUNTS_BLOCKS ? blocks - before : 0;
    errors += done.error.status == CDAE_ERROR_MEMORY;
    bool wrong_error = done.error.status && done.error.status != CDAE_ERROR_MEMORY;
    bool wrong_result = isnan(done.energy) ? !done.error.status : done.energy != wanted.energy;
    if (!wrong_error && !wrong_result && !leaked && done.recovered) continue;
    printf("request %ld: %ld blocks leaked, energy %.17g for %.17g, %srecovered, error: %s\n", refused, leaked,
           done.energy, wanted.energy, done.recovered ? "" : "not ", done.error.message);
    faults++;
  }
  printf("%s, %s %s: %ld requests refused, %ld errors, %d faults %s\n", scenario->file, scenario->option,
         scenario->value, trials, errors, faults, wanted.error.message);
  return faults + (2 * errors <= trials);
}

static int count_step_allocations(const char *solver) {
  cdae_model *model = build(&(scenario){.file = "tests/faults/busy.cdae", .set = "g=9"}, NULL);
  cdae_sim *sim = cdae_sim_new(model, NULL);
  int faults = cdae_sim_option(sim, "engine", "interpret") || cdae_sim_option(sim, "solver", solver);
  for (int step = 1; step <= 300; step++) {
    double x = 0;
    if (step == 50) requests = 0;
    faults += cdae_sim_set(sim, "push", &(double){sin(step)}, 1) || cdae_sim_advance(sim, 1e-3 * step) ||
              cdae_sim_get(sim, "system.energy", &x, 1);
  }
  long made = requests;
  printf("%s: %ld allocations in a running control loop, %d failed calls\n", solver, made, faults);
  cdae_sim_free(sim);
  cdae_model_free(model);
  return faults + (made != 0);
}

int main(void) {
  (void)setvbuf(stdout, NULL, _IONBF, 0);
  int faults = count_step_allocations("ida") + count_step_allocations("rk");
  for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) faults += count_faults(&scenarios[i]);
  return faults != 0;
}
