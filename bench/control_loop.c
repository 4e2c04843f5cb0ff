/* The delta robot under a PD controller at 1 kHz, with each solver. Prints how many times faster than real time each
 * is, and how far its end position lies from a tight run's. */
#include "pd_loop.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { TICKS = 20000 };

static double control(const cdae_model *model, const char *solver, const char *step, const char *tol, double end[3]) {
  cdae_sim *sim = cdae_sim_new(model, NULL);
  check(sim, cdae_sim_option(sim, "solver", solver));
  check(sim, cdae_sim_option(sim, "step", step));
  check(sim, cdae_sim_option(sim, "tol", tol));
  check(sim, cdae_sim_option(sim, "engine", "native"));
  check(sim, cdae_sim_advance(sim, period));
  clock_t started = clock();
  tick_from_c(sim, model, 1, TICKS);
  double seconds = (double)(clock() - started) / CLOCKS_PER_SEC;
  check(sim, cdae_sim_get(sim, "p", end, 3));
  cdae_sim_free(sim);
  return seconds;
}

int main(void) {
  static const char *const ways[][3] = {
      {"rk, step 0.001", "rk", "0.001"}, {"rk, adaptive", "rk", NULL}, {"ida", "ida", NULL}};
  cdae_error error;
  cdae_model *model = cdae_model_load(MODELS "delta_robot.cdae", &error);
  if (!model) return fprintf(stderr, "%s\n", error.message), 1;
  double exact[3];
  control(model, "rk", "0.0001", "1e-12", exact);
  double best[] = {INFINITY, INFINITY, INFINITY};
  double errors[3] = {0};
  for (int turn = 0; turn < 3 * 40; turn++) { /* in turns, so that each way meets the machine's fast and slow seconds */
    int way = turn % 3;
    double end[3];
    best[way] = fmin(best[way], control(model, ways[way][1], ways[way][2], "1e-8", end));
    for (int k = 0; k < 3; k++) errors[way] = fmax(errors[way], fabs(end[k] - exact[k]));
  }
  for (int way = 0; way < 3; way++)
    printf("1 kHz loop, %s: %.0f times real time, %.2f us a tick, error %.1e\n", ways[way][0],
           TICKS * period / best[way], 1e6 * best[way] / TICKS, errors[way]);
  cdae_model_free(model);
  return 0;
}
