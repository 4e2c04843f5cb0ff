/* What events cost: a controller under `when every` beside the same one in C, and one impact among N balls. */
#include "pd_loop.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { TICKS = 20000, TURNS = 15, IMPACTS = 600 };

static cdae_model *build(cdae_builder *builder) {
  cdae_error error;
  cdae_model *model = cdae_builder_build(builder, &error);
  cdae_builder_free(builder);
  if (!model) fprintf(stderr, "%s\n", error.message), exit(1);
  return model;
}

static double seconds_since(clock_t started) { return (double)(clock() - started) / CLOCKS_PER_SEC; }

static void compare_loops(const char *solver, const char *step) {
  cdae_model *models[2];
  cdae_sim *sims[2];
  double best[2] = {INFINITY, INFINITY}, ends[2][3];
  for (int own = 0; own < 2; own++) {
    cdae_builder *builder = cdae_builder_new();
    cdae_builder_file(builder, MODELS "delta_robot.cdae");
    if (own)
      cdae_builder_add(builder,
                       "discrete u[3]\nwhen every %g\nset u = kp*(wanted - alpha) - kd*alpha'\nend\nforce u on alpha",
                       period);
    if (own) cdae_builder_set(builder, "tau = 0");
    sims[own] = cdae_sim_new(models[own] = build(builder), NULL);
    check(sims[own], cdae_sim_option(sims[own], "solver", solver));
    check(sims[own], cdae_sim_option(sims[own], "step", step));
    check(sims[own], cdae_sim_option(sims[own], "engine", "native"));
  }
  for (int turn = 0; turn < 2 * TURNS; turn++) {
    cdae_sim *sim = sims[turn % 2];
    cdae_sim_reset(sim);
    clock_t started = clock();
    if (turn % 2)
      check(sim, cdae_sim_advance(sim, TICKS * period));
    else
      tick_from_c(sim, models[0], 0, TICKS);
    best[turn % 2] = fmin(seconds_since(started), best[turn % 2]);
    check(sim, cdae_sim_get(sim, "p", ends[turn % 2], 3));
  }
  printf("1 kHz, %s%s: `when every` %.2f us a tick, from C %.2f: %.2f times; the ends differ by %.0e\n", solver,
         step ? " with a fixed step" : "", 1e6 * best[1] / TICKS, 1e6 * best[0] / TICKS, best[1] / best[0],
         fabs(ends[0][0] - ends[1][0]));
  for (int own = 0; own < 2; own++) cdae_sim_free(sims[own]), cdae_model_free(models[own]);
}

static int count_impact(void *user, const cdae_event *event) {
  (void)event;
  return ++*(int *)user % IMPACTS == 0;
}

/* The seconds for each impact. The first round holds the start, and is left out. */
static double bounce_balls(int count, const char *solver) {
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_add(builder, "coord y[%d]\nkinetic dot(y', y')/2\npotential 9.81*sum(y)\nconstraint y >= 0 bounce 1",
                   count);
  cdae_builder_add(builder, "for k in 1:%d\nstart y[k] = 0.1 + mod(k*sqrt(2), 1)\nend", count);
  cdae_model *model = build(builder);
  cdae_sim *sim = cdae_sim_new(model, NULL);
  int impacts = 0;
  double best = INFINITY;
  check(sim, cdae_sim_option(sim, "solver", solver));
  cdae_sim_events(sim, count_impact, &impacts);
  for (int round = 0; round < 4; round++) {
    clock_t started = clock();
    cdae_status status = cdae_sim_advance(sim, 1000);
    check(sim, status == CDAE_CANCELLED ? CDAE_OK : status);
    if (round) best = fmin(seconds_since(started) / IMPACTS, best);
  }
  cdae_sim_free(sim);
  cdae_model_free(model);
  return best;
}

int main(void) {
  static const char *const solvers[] = {"ida", "rk"};
  compare_loops("ida", NULL);
  compare_loops("rk", NULL);
  compare_loops("rk", "0.001");
  for (int k = 0; k < 2; k++) {
    for (int count = 30; count <= 3000; count *= 10) {
      double seconds = bounce_balls(count, solvers[k]);
      printf("%d balls, %s: %.0f us an impact, %.2f us for each ball\n", count, solvers[k], 1e6 * seconds,
             1e6 * seconds / count);
    }
  }
  return 0;
}
