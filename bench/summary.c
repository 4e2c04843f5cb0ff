/* What a summary of all columns costs: beside the run that it sums up, and with ten times the outputs. */
#include <cdae/cdae.h>
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *const solvers[] = {"ida", "rk"};

enum { TRIES = 5, FEW_OUTPUTS = 1000 };

/* The outputs of a swinging mass. Each has peaks, corners or jumps at times of its own. */
static const struct {
  const char *name, *output;
} families[] = {{"smooth outputs", "sin(x + k/N*t)"}, {"corners", "abs(x - k/N)"}, {"jumps", "step(x - k/N)"}};

static int take_row(void *user, const double *slots) {
  (void)user, (void)slots;
  return 0;
}

/* The CPU time of a new sim's whole run, with the usual 500 rows or with a summary. NaN after a failure. */
static double seconds_for(const cdae_model *model, const char *solver, int summarizes) {
  size_t count = (size_t)cdae_model_count(model, CDAE_COLUMNS);
  int *slots = calloc(count, sizeof *slots);
  double *summaries = calloc(count, CDAE_SUMMARY_SIZE * sizeof *summaries);
  for (size_t i = 0; slots && i < count; i++) slots[i] = (int)i;
  clock_t started = clock();
  double until = 0;
  cdae_sim *sim = cdae_sim_new(model, NULL);
  int failed = !sim || cdae_sim_option(sim, "solver", solver) || cdae_sim_duration(sim, &until) ||
               (summarizes ? cdae_sim_summarize(sim, until, slots, count, summaries)
                           : cdae_sim_run(sim, until, 0, take_row, NULL));
  double seconds = (double)(clock() - started) / CLOCKS_PER_SEC;
  if (sim && failed) (void)fprintf(stderr, "%s\n", cdae_sim_error(sim)->message);
  cdae_sim_free(sim);
  free(slots);
  free(summaries);
  return failed ? NAN : seconds;
}

/* Prints the best times of two jobs, which take turns, and their ratio. The second is a summary. */
static int compare(const char *name, const cdae_model *first, int first_summarizes, const cdae_model *second) {
  int failures = 0;
  printf("%-28s", name);
  for (int s = 0; s < 2; s++) {
    double best[2] = {NAN, NAN};
    for (int k = 0; k < TRIES; k++) {
      best[0] = fmin(best[0], seconds_for(first, solvers[s], first_summarizes));
      best[1] = fmin(best[1], seconds_for(second, solvers[s], 1));
    }
    printf(" %10.1f %10.1f %6.1f", 1e3 * best[0], 1e3 * best[1], best[1] / best[0]);
    failures += isnan(best[1] / best[0]) != 0;
  }
  printf("\n");
  return failures;
}

static cdae_model *with_outputs(const char *output, int count) {
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_add(builder, "const N = %d\ncoord x = 1\nkinetic x'^2/2\npotential x^2/2", count);
  cdae_builder_add(builder, "for k in 1:N\noutput y[k] = %s\nend", output);
  cdae_model *model = cdae_builder_build(builder, NULL);
  cdae_builder_free(builder);
  return model;
}

int main(void) {
  const char *heading = "%-28s %10s %10s %6s %10s %10s %6s\n";
  glob_t files;
  if (glob(MODELS "*.cdae", 0, NULL, &files)) return 1;
  int failures = 0;
  printf(heading, "ms", "ida: run", "summary", "ratio", "rk: run", "summary", "ratio");
  for (size_t i = 0; i < files.gl_pathc; i++) {
    cdae_model *model = cdae_model_load(files.gl_pathv[i], NULL);
    failures += !model || compare(files.gl_pathv[i] + strlen(MODELS), model, 0, model);
    cdae_model_free(model);
  }
  globfree(&files);
  printf(heading, "\nms of a summary             ", "ida: 1,000", "10,000", "ratio", "rk: 1,000", "10,000", "ratio");
  for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
    cdae_model *few = with_outputs(families[i].output, FEW_OUTPUTS);
    cdae_model *many = with_outputs(families[i].output, 10 * FEW_OUTPUTS);
    failures += !few || !many || compare(families[i].name, few, 1, many);
    cdae_model_free(few);
    cdae_model_free(many);
  }
  return failures != 0;
}
