/* Times one optimisation from the model's text to the checked answer, for optimize/race.py:
 *     bench_optimize MODEL REPEATS NAME=TEXT...
 * prints the cost, the least CPU seconds, the last intervals, and the sum of the intervals of all iterations. */
#include <cdae/cdae.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static cdae_status pose(cdae_problem *problem, int count, char **settings) {
  cdae_status status = CDAE_OK;
  for (int i = 0; i < count && !status; i++) {
    char name[32];
    size_t length = strcspn(settings[i], "=");
    (void)snprintf(name, sizeof name, "%.*s", (int)length, settings[i]);
    status = cdae_problem_set(problem, name, settings[i] + length + (settings[i][length] != 0));
  }
  return status;
}

typedef struct {
  const cdae_problem *problem;
  double iterations, work;
} tally;

static int count_work(void *user) {
  tally *sum = user;
  double iterations = cdae_problem_stat(sum->problem, "iterations");
  sum->work += (iterations - sum->iterations) * cdae_problem_stat(sum->problem, "intervals");
  sum->iterations = iterations;
  return 0;
}

int main(int count, char **words) {
  if (count < 4) return 2;
  double least = 1e300;
  for (long left = strtol(words[2], NULL, 10); left > 0; left--) {
    double started = cpu_seconds();
    cdae_error error;
    cdae_model *model = cdae_model_load(words[1], &error);
    cdae_problem *problem = cdae_problem_new(model, model ? &error : NULL);
    tally sum = {problem, 0, 0};
    cdae_problem_monitor(problem, count_work, &sum);
    int failed = !problem || pose(problem, count - 3, words + 3) || cdae_problem_solve(problem);
    double seconds = cpu_seconds() - started;
    if (seconds < least) least = seconds;
    if (failed)
      (void)fprintf(stderr, "%s\n", problem ? cdae_problem_error(problem)->message : error.message);
    else if (left == 1)
      printf("%.15g %g %.0f %.0f\n", cdae_problem_stat(problem, "cost"), least, cdae_problem_stat(problem, "intervals"),
             sum.work);
    cdae_problem_free(problem);
    cdae_model_free(model);
    if (failed) return 1;
  }
  return 0;
}
