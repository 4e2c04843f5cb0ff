/* What sensitivities cost, in CPU time, with compiled kernels. Each run is a reset, the start and the whole motion.
 *
 * The delta robot runs for 2 s. A plain run gets the loosest tolerance, in half decades, at which its last state is
 * within the wanted error, as it is at the next. So does a run with all ten parameters, for which that must also hold
 * of the state's derivatives by each. An error is the largest of a vector, over its largest entry; the reference is rk
 * at 1e-14. sensitivities.py sets CasADi beside the lines that begin with "rk". */
#include <cdae/cdae.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PARAMETERS = 10, STATES = 13, TURNS = 30 };

typedef struct {
  cdae_sim *sim;
  int choices;
  double until, every;
  double state[STATES], derivatives[STATES * 256];
} job;

static void check(cdae_sim *sim, cdae_status status) {
  if (status == CDAE_OK) return;
  fprintf(stderr, "%s\n", cdae_sim_error(sim)->message);
  exit(1);
}

static void set_tolerance(const job *job, double tol) {
  char text[32];
  snprintf(text, sizeof text, "%g", tol);
  check(job->sim, cdae_sim_option(job->sim, "tol", text));
}

static job job_new(const cdae_model *model, const char *solver, int choices, double until) {
  job made = {cdae_sim_new(model, NULL), choices, until, .every = until};
  int slots[256];
  for (int i = 0; i < choices; i++) slots[i] = cdae_model_first(model, CDAE_PARAMETERS) + i;
  check(made.sim, cdae_sim_option(made.sim, "solver", solver));
  check(made.sim, cdae_sim_option(made.sim, "engine", "native"));
  check(made.sim, cdae_sim_differentiate(made.sim, slots, (size_t)choices));
  return made;
}

static int take_row(void *user, const double *row) {
  job *job = user;
  for (int i = 0; i < STATES; i++) job->state[i] = row[1 + i];
  return job->choices && cdae_sim_derivatives(job->sim, 1, job->derivatives, STATES);
}

static void run(job *job) {
  check(job->sim, cdae_sim_reset(job->sim));
  check(job->sim, cdae_sim_run(job->sim, job->until, job->every, take_row, job));
}

/* The jobs take turns, so that each meets the machine's fast and slow seconds. */
static void time_jobs(job *jobs, int count, int repeats, double *best) {
  for (int i = 0; i < count; i++) best[i] = INFINITY;
  for (int turn = 0; turn < TURNS * count; turn++) {
    clock_t started = clock();
    for (int k = 0; k < repeats; k++) run(&jobs[turn % count]);
    best[turn % count] = fmin(best[turn % count], (double)(clock() - started) / CLOCKS_PER_SEC / repeats);
  }
}

static double error_of(const double *found, const double *exact, long step) {
  double off = 0;
  double size = 0;
  for (long i = 0; i < STATES * step; i += step) {
    off = fmax(off, fabs(found[i] - exact[i]));
    size = fmax(size, fabs(exact[i]));
  }
  return off / size;
}

static double error_at(job *own, const job *exact, double tol) {
  set_tolerance(own, tol);
  run(own);
  double worst = error_of(own->state, exact->state, 1);
  for (int k = 0; k < own->choices; k++)
    worst = fmax(worst, error_of(own->derivatives + k, exact->derivatives + k, PARAMETERS));
  return worst;
}

static double loosest(job *own, const job *exact, double error) {
  double tol = 1e-2;
  while (tol > 1e-13 && (error_at(own, exact, tol / sqrt(10)) > error || error_at(own, exact, tol) > error))
    tol /= sqrt(10);
  return tol;
}

static void race(const cdae_model *model, const job *exact, const char *solver, double error) {
  job jobs[] = {job_new(model, solver, 0, 2), job_new(model, solver, PARAMETERS, 2)};
  double tols[] = {loosest(&jobs[0], exact, error), loosest(&jobs[1], exact, error)};
  double best[2];
  time_jobs(jobs, 2, 4, best);
  printf("%s, error %g: plain %.3f ms (tol %.0e), with sensitivities %.3f ms (tol %.0e), %.1f plain runs\n", solver,
         error, 1e3 * best[0], tols[0], 1e3 * best[1], tols[1], best[1] / best[0]);
  for (int i = 0; i < 2; i++) cdae_sim_free(jobs[i].sim);
}

static cdae_model *load(const char *added) {
  cdae_error error;
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_file(builder, MODELS "../bench/peers/delta_cost.cdae");
  cdae_builder_add(builder, "%s", added);
  cdae_model *model = cdae_builder_build(builder, &error);
  cdae_builder_free(builder);
  if (!model) fprintf(stderr, "%s\n", error.message), exit(1);
  return model;
}

/* The added parameters are the coefficients of a force's Fourier series in a[1]. */
static void grow(const cdae_model *model) {
  cdae_model *wide = load("param w[150] = 0\nfor k in 1:150\n force w[k]*cos(k*a[1]/50) on a[1]\nend");
  job by_choices[] = {job_new(wide, "rk", 10, 2), job_new(wide, "rk", 40, 2), job_new(wide, "rk", 160, 2)};
  job by_rows[3];
  double best[3];
  time_jobs(by_choices, 3, 1, best);
  printf("10, 40 and 160 of 160 parameters: %.2f, %.2f and %.2f ms\n", 1e3 * best[0], 1e3 * best[1], 1e3 * best[2]);
  for (int i = 0; i < 3; i++) {
    by_rows[i] = job_new(model, "rk", PARAMETERS, 2);
    by_rows[i].every = 2e-2 / pow(10, i);
  }
  time_jobs(by_rows, 3, 1, best);
  printf("100, 1,000 and 10,000 rows: %.2f, %.2f and %.2f ms\n", 1e3 * best[0], 1e3 * best[1], 1e3 * best[2]);
  for (int i = 0; i < 3; i++) cdae_sim_free(by_choices[i].sim), cdae_sim_free(by_rows[i].sim);
  cdae_model_free(wide);
}

int main(void) {
  cdae_model *model = load("");
  job exact = job_new(model, "rk", PARAMETERS, 2);
  set_tolerance(&exact, 1e-14);
  run(&exact);
  printf("gradient of the cost:");
  for (int k = 0; k < PARAMETERS; k++) printf(" %.15g", exact.derivatives[(STATES - 1) * PARAMETERS + k]);
  printf("\n");
  for (int digits = 4; digits <= 10; digits += 2) race(model, &exact, "rk", pow(10, -digits));
  race(model, &exact, "ida", 1e-6);
  grow(model);
  cdae_sim_free(exact.sim);
  cdae_model_free(model);
  return 0;
}
