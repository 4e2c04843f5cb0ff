#include "solve/dynamics/newton.h"
#include "solve/sim/internal.h"
#include "support/scratch_pool.h"
#include <stdio.h>

TestSuite(newton, .timeout = 60);

/* Links on springs and dampers, with a mass that varies, and a state that feeds a multiplier back. */
#define CHAIN(links)                                                                                                   \
  "coord P[" #links "][2]\nstate s = 0.3\nlet X[0] = [0.1*sin(t), 0]\nfor k in 1:" #links "\n"                         \
  "  let X[k] = P[k]\n  start P[k] = [0.6*k, -0.8*k]\n  start P[k]' ~ [0.8*k, 0.6*k]\n"                                \
  "  kinetic (2 + sin(P[k][1]))*dot(P[k]', P[k]')/2\n  potential 10*P[k][2] + 50*P[k][1]^2\n"                          \
  "  force s - 3*P[k][2]' on P[k][2]\n  constraint link[k]: dot(X[k] - X[k - 1], X[k] - X[k - 1]) = 1\nend\n"          \
  "rate s = 0.01*link[1] - 4*s + P[1][1]'\n"

static void solve_and_check(pool *pool, flow *flow, const double *y, double h, double setup_h, int solves,
                            uint64_t *seed) {
  int size = flow->ws->size;
  double *r = NEW(pool, double, size);
  for (int i = 0; i < size; i++) r[i] = random_between(seed, -1, 1);
  double *d = NEW(pool, double, size);
  double *slope = NEW(pool, double, size);
  newton *newton = newton_new(pool, flow);
  cr_assert(flow_slope(flow, 0, y, slope) && newton_setup(newton, setup_h));
  for (int i = 0; i < size; i++) slope[i] -= r[i];
  for (int i = 0; i < solves; i++) newton_solve(newton, h, slope, d);

  /* d/h - (df/dy) d = r, with the derivative by central differences along d. */
  const double nudge = 1e-5 / largest_size(d, size);
  double *slopes[2] = {NEW(pool, double, size), NEW(pool, double, size)};
  double *near = NEW(pool, double, size);
  for (int side = 0; side < 2; side++) {
    for (int i = 0; i < size; i++) near[i] = y[i] + (side ? nudge : -nudge) * d[i];
    cr_assert(flow_slope(flow, 0, near, slopes[side]));
  }
  for (int i = 0; i < size; i++) EXPECT_NEAR(d[i] / h - (slopes[1][i] - slopes[0][i]) / (2 * nudge), r[i], 1e-5);
}

/* The three sizes take the inverse, LAPACK and the strips. After many solves, the smallest is one product. */
POOL_TEST(newton, its_step_solves_the_system_of_the_true_jacobian) {
  static const char *const models[] = {CHAIN(2), CHAIN(9), CHAIN(30)};
  static const double steps[] = {1e-100, 1e-9, 1e-3, 0.1};
  uint64_t seed = 1;
  for (int i = 0; i < COUNT_OF(models); i++) {
    simulation run = simulation_of(models[i], "engine=interpret");
    advance_to(run, 0);
    for (int k = 0; k < 2 * COUNT_OF(steps); k++)
      solve_and_check(pool, run.sim->flow, run.sim->state->y, steps[k / 2], steps[k / 2], k % 2 ? 50 : 1, &seed);
    solve_and_check(pool, run.sim->flow, run.sim->state->y, 1e-7, 1.4e-7, 1, &seed); /* errs by h D/M alone */
    simulation_end(run);
  }
}

Test(newton, ida_lands_on_a_limit_that_is_too_near_for_a_step) {
  simulation run = simulation_of("coord x = 1\nkinetic x'^2/2\npotential x^2/2", "engine=interpret");
  advance_to(run, 1);
  stepper *ida = run.sim->solver;
  double limit = ida->t * (1 + 1e-15);
  ZERO(run.sim->ws->y, 2); /* as any work between steps may */
  cr_assert(ida->step(ida, limit) && ida->t == limit);
  EXPECT_NEAR(ida->y[0], cos(limit), 1e-6);
  simulation_end(run);
}

/* x'' = -x, so one matrix would serve for ever. */
Test(newton, a_mild_matrix_serves_for_hundreds_of_steps) {
  simulation run = simulation_of("coord x = 1\nkinetic x'^2/2\npotential x^2/2", "engine=interpret tol=1e-11");
  advance_to(run, 10);
  double steps = cdae_sim_stat(run.sim, "steps");
  double matrices = cdae_sim_stat(run.sim, "jacobians");
  advance_to(run, 100);
  EXPECT_NEAR(value_of(run, "x"), cos(100), 1e-7);
  cr_expect_gt(cdae_sim_stat(run.sim, "steps") - steps, 200 * (cdae_sim_stat(run.sim, "jacobians") - matrices));
  simulation_end(run);
}

/* The damping grows a millionfold, and holds x to cos t throughout. */
Test(newton, and_is_renewed_once_the_model_turns_stiff) {
  simulation run =
      simulation_of("coord x = 1\nkinetic x'^2/2\nforce -cos(t) - exp(t - 5)*(x' + sin(t)) on x", "engine=interpret");
  advance_to(run, 20);
  EXPECT_NEAR(value_of(run, "x"), cos(20), 1e-5);
  cr_expect_lt(cdae_sim_stat(run.sim, "steps"), 2000);
  simulation_end(run);
}

/* Two stiff terms that no diagonal shows hold x + iy to exp(it), which it follows unaided as they fade. z keeps the
 * step the same, and so the matrix; its own error grows to 3e-5. */
Test(newton, a_hidden_stiffness_that_fades_freezes_nothing) {
  static const char *const hidden[] = {"kinetic (x'^2 + y'^2)/2\nforce -cos(t) + 1e9*fade*(y' - cos(t)) on x\nforce "
                                       "-sin(t) - 1e9*fade*(x' + sin(t)) on y",
                                       "kinetic ((x' + y')^2 + 1e-6*(x' - y')^2)/2\nforce -cos(t) - sin(t) on x + y\n"
                                       "force 1e-6*(sin(t) - cos(t)) - 10*fade*(x' - y' + sin(t) + cos(t)) on x - y"};
  for (int end = 3; end <= 7; end++) {
    for (int i = 0; i < COUNT_OF(hidden); i++) {
      char text[512];
      (void)snprintf(text, sizeof text,
                     "coord x = 1\ncoord y\nstart y' = 1\ncoord z = 1\nkinetic z'^2/2\npotential 450*z^2\n"
                     "let fade = (1 - (t - %d)/sqrt((t - %d)^2 + 1e-4))^4/16\n%s",
                     end, end, hidden[i]);
      simulation run = simulation_of(text, "engine=interpret");
      advance_to(run, end + 1);
      EXPECT_NEAR(value_of(run, "x"), cos(end + 1), 3e-5);
      EXPECT_NEAR(value_of(run, "y"), sin(end + 1), 3e-5);
      simulation_end(run);
    }
  }
}

/* The steps double until the time is too large. */
Test(newton, a_failed_step_leaves_the_state) {
  simulation run = simulation_of("state s\nrate s = 1e-10", "engine=interpret");
  advance_to(run, 1);
  stepper *ida = run.sim->solver;
  while (ida->step(ida, INFINITY)) scales_track(run.sim->scales, ida->y);
  cr_expect_gt(ida->t, 1e298, "%g", ida->t);
  EXPECT_NEAR(ida->y[0] / ida->t, 1e-10, 1e-20);
  simulation_end(run);
}

/* An orbit of eccentricity 0.5 and period 2 pi, on which the steps vary fivefold. Order 5 would give about 5. */
Test(newton, a_mild_model_converges_at_order_six) {
  double logs[2][2] = {{0}};
  for (int k = 0; k < 8; k++) {
    char options[64];
    (void)snprintf(options, sizeof options, "tol=%g", (k < 4 ? 1e-7 : 1e-11) / (1 + k % 4));
    simulation run = simulation_of("coord p[2] = [0.5, 0]\nstart p' = [0, sqrt(3)]\nkinetic dot(p', p')/2\n"
                                   "potential -1/norm(p)\noutput miss = norm(p - [0.5, 0])\n",
                                   options);
    advance_to(run, 6 * M_PI);
    logs[k / 4][0] += log(value_of(run, "miss"));
    logs[k / 4][1] += log(cdae_sim_stat(run.sim, "steps"));
    simulation_end(run);
  }
  double order = (logs[0][0] - logs[1][0]) / (logs[1][1] - logs[0][1]);
  cr_expect_gt(order, 5.5, "the order is %g", order);
}
