/* Fails each allocation in turn: the answer is CDAE_ERROR_MEMORY or the right result, with no leak.
 * Without --all, an even sample of them is tried. */
#include "failing_malloc.h"
#include "scenarios.h"
#include "study/optimize/ipopt.h"

#include <dlfcn.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sundials/sundials_context.h>

typedef struct {
  long last_refused, requests;
} tally;

/* Requests between these two are neither refused nor counted. */
static tally pause_refusals(void) {
  tally before = {last_refused, requests};
  last_refused = -1;
  return before;
}

static void resume_refusals(tally before) {
  last_refused = before.last_refused;
  requests = before.requests;
}

/* SUNDIALS does not check its own allocations in this one function, so here it fails as a whole or not at all. */
#if SUNDIALS_VERSION_MAJOR < 7
#define SUNComm void *
#endif
int __real_SUNContext_Create(SUNComm comm, SUNContext *context);  // NOLINT(bugprone-reserved-identifier)
int __wrap_SUNContext_Create(SUNComm comm, SUNContext *context) { // NOLINT(bugprone-reserved-identifier)
  if (refuses()) return -1;
  tally before = pause_refusals();
  int status = __real_SUNContext_Create(comm, context);
  resume_refusals(before);
  return status;
}

/* Nor do MUMPS and the Fortran library, which Ipopt calls. */
nlp_outcome __real_ipopt_solve(pool *pool, nlp *program);  // NOLINT(bugprone-reserved-identifier)
nlp_outcome __wrap_ipopt_solve(pool *pool, nlp *program) { // NOLINT(bugprone-reserved-identifier)
  if (refuses()) fail(pool_trap(pool), CDAE_ERROR_MEMORY, "out of memory");
  tally before = pause_refusals();
  nlp_outcome outcome = __real_ipopt_solve(pool, program);
  resume_refusals(before);
  return outcome;
}

typedef struct {
  cdae_error error;
  double result;
  bool recovered; /* whether the same sim, reset, gave a result once there was memory again */
} outcome;

static outcome attempt(const scenario *scenario) {
  outcome done = {.recovered = true};
  cdae_model *model = build(scenario, &done.error);
  cdae_sim *sim = model ? cdae_sim_new(model, &done.error) : NULL;
  if (sim && !use(scenario, model, sim, &done.error, &done.result)) {
    last_refused = -1;
    done.recovered = !cdae_sim_reset(sim) && !cdae_sim_set(sim, "g", NULL, 0) &&
                     use(scenario, model, sim, &(cdae_error){0}, &done.result);
  }
  if (!sim) done.result = NAN;
  cdae_sim_free(sim);
  cdae_model_free(model);
  return done;
}

/* Every other request takes all that follow it along. */
static int count_faults(const scenario *scenario, bool all) {
  outcome wanted = attempt(scenario);
  requests = 0;
  attempt(scenario); /* by now the libraries have what they keep for good */
  long total = requests;
  long stride = all ? 1 : (total / (COUNTS_BLOCKS ? 150 : 20)) | 1;
  long trials = 0;
  long errors = 0;
  int faults = wanted.error.status != CDAE_OK;
  for (long refused = 0; refused < total; refused += stride, trials++) {
    long before = blocks;
    requests = 0;
    first_refused = refused;
    /* SUNDIALS 7 allocates the text of its own out-of-memory error, unchecked. */
    last_refused = SUNDIALS_VERSION_MAJOR < 7 && (refused + (scenario - scenarios)) % 2 ? LONG_MAX : refused;
    outcome done = attempt(scenario);
    last_refused = -1;
    while (dlerror()) continue; /* glibc keeps the text of a failed dlopen until it is read */
    long leaked = COUNTS_BLOCKS ? blocks - before : 0;
    errors += done.error.status == CDAE_ERROR_MEMORY;
    bool wrong_error = done.error.status && done.error.status != CDAE_ERROR_MEMORY;
    /* Where KLU has no memory for one factorisation, IDA tries a shorter step, and the run goes on within its
     * tolerance. */
    double margin = done.error.status ? 0 : 1e-5 * fabs(wanted.result);
    bool wrong_result = isnan(done.result) ? !done.error.status : fabs(done.result - wanted.result) > margin;
    if (!wrong_error && !wrong_result && !leaked && done.recovered) continue;
    printf("request %ld: %ld blocks leaked, result %.17g for %.17g, %srecovered, error: %s\n", refused, leaked,
           done.result, wanted.result, done.recovered ? "" : "not ", done.error.message);
    faults++;
  }
  printf("%s of %s, %s %s: %ld requests refused, %ld errors, %d faults %s\n", scenario->name, scenario->file,
         scenario->option, scenario->value, trials, errors, faults, wanted.error.message);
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

/* With the engine `auto`, and enough calls that a sim's kernel would start the compiler. */
static int count_robot_allocations(void) {
  enum { CALLS = 200000 };
  cdae_model *model = build(&(scenario){.file = "tests/faults/hinged.cdae", .set = "g=9"}, NULL);
  cdae_sim *sim = cdae_sim_new(model, NULL);
  cdae_robot *robot = cdae_robot_new(sim, "arm.pos", NULL);
  double q = 0, v = 0, out[6];
  int faults = cdae_robot_sync(robot, sim, &q, &v) != CDAE_OK;
  requests = 0;
  faults += cdae_robot_sync(robot, sim, &q, &v) != CDAE_OK;
  for (int call = 0; call < CALLS; call++)
    faults += cdae_robot_inverse(robot, &q, &v, &q, out) || cdae_robot_mass(robot, &q, out) ||
              cdae_robot_bias(robot, &q, &v, out) || cdae_robot_point(robot, 0, &q, NULL, NULL, out);
  long made = requests;
  printf("a robot: %ld allocations, %d failed calls\n", made, faults);
  cdae_robot_free(robot);
  cdae_sim_free(sim);
  cdae_model_free(model);
  return faults + (made != 0);
}

static void *idle(void *nothing) { return nothing; }

/* glibc keeps a block with the stack of a finished thread, for the next. A thread waits for the compiler, which with a
 * warm cache first runs in the midst of the trials. */
static void start_first_thread(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, idle, NULL) == 0) pthread_join(thread, NULL);
}

int main(int count, char **words) {
  bool all = count > 1 && strcmp(words[1], "--all") == 0;
  (void)setvbuf(stdout, NULL, _IONBF, 0);
  start_first_thread();
  int faults = count_step_allocations("ida") + count_step_allocations("rk") + count_robot_allocations();
  for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
    faults += count_faults(&scenarios[i], all || (i == 0 && COUNTS_BLOCKS));
  return faults != 0;
}
