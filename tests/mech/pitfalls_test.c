/* Small models on which a plain method gives a wrong answer, or a puzzling failure. */
#include "base/pool.h"
#include "support/shell.h"
#include "support/simulate.h"

TestSuite(pitfalls, .timeout = 120);

#define PARTICLE "kinetic (x'^2 + y'^2)/2\n"

Test(pitfalls, a_guess_on_the_axis_of_a_parabola_finds_the_nearest_point) {
  simulation run = simulation_of("coord x\ncoord y ~ 5\n" PARTICLE "constraint y = x^2\n", "");
  EXPECT_NEAR(value_of(run, "y"), 4.5, 1e-9);
  cr_expect_not_null(cdae_sim_warning(run.sim, 0), "there are two");
  simulation_end(run);
}

Test(pitfalls, a_start_climbs_an_exponential) {
  simulation run = simulation_of("coord x\ncoord y = 1e10\n" PARTICLE "constraint y = exp(x)\n", "");
  EXPECT_NEAR(value_of(run, "x"), log(1e10), 1e-12);
  simulation_end(run);
}

Test(pitfalls, a_held_start_stays_behind_a_long_lever) {
  simulation run = simulation_of("coord x = 1\ncoord y\nstart x' = 2\n" PARTICLE "constraint y = 1e12*x\n", "");
  EXPECT_NEAR(value_of(run, "x"), 1, 1e-15);
  EXPECT_NEAR(value_of(run, "y'"), 2e12, 1e-2);
  simulation_end(run);
}

Test(pitfalls, a_mass_that_vanishes_on_the_way_is_no_fault_of_the_start) {
  simulation run = simulation_of("coord x\nkinetic step(1 - t)*x'^2/2\n", "");
  cr_expect_eq(cdae_sim_advance(run.sim, 2), CDAE_ERROR_SOLVER);
  simulation_end(run);
}

Test(pitfalls, a_small_motion_that_is_set_after_a_large_one_is_accurate) {
  simulation run = simulation_of("coord x = 1e6\nkinetic x'^2/2\npotential x^2/2\n", "");
  advance_to(run, 1);
  set_value(run, "x", 1e-3);
  set_value(run, "x'", 0);
  advance_to(run, 11);
  EXPECT_NEAR(value_of(run, "x"), 1e-3 * cos(10), 1e-8);
  simulation_end(run);
}

Test(pitfalls, a_pendulum_after_many_turns_swings_as_at_first) {
  double ends[2];
  for (int i = 0; i < 2; i++) {
    simulation run = simulation_of("param turns = 0\ncoord a = 1 + 2*pi*turns\nkinetic a'^2/2\npotential -cos(a)\n"
                                   "output y = sin(a)\n",
                                   "");
    set_value(run, "turns", 3000 * i);
    advance_to(run, 10);
    ends[i] = value_of(run, "y");
    simulation_end(run);
  }
  EXPECT_NEAR(ends[1], ends[0], 2e-5);
}

Test(pitfalls, an_input_that_switches_in_a_potential_is_a_force) {
  simulation run =
      simulation_of("coord x = 0\nstart x' = 1\ninput u = step(x - 1)\nkinetic x'^2/2\npotential u*x\n", "");
  advance_to(run, 2);
  EXPECT_NEAR(value_of(run, "x"), 1.5, 1e-6);
  simulation_end(run);
}

Test(pitfalls, a_prime_may_come_before_the_indices) {
  simulation run = simulation_of("coord P[2][2]\nkinetic sum(P'*transpose(P'))\n", "");
  cr_expect_gt(cdae_model_find(run.model, "P'[2][1]"), 0);
  cr_expect_eq(cdae_model_find(run.model, "P'[2][1]"), cdae_model_find(run.model, "P[2][1]'"));
  simulation_end(run);
}

static void give_nan(void *user, double t, const double *q, const double *v, const double *states, double *input) {
  (void)user, (void)q, (void)v, (void)states;
  *input = t > 0.5 ? NAN : 1;
}

Test(pitfalls, a_callback_that_gives_no_number_is_named) {
  simulation run = simulation_of("coord x\ninput push\nkinetic x'^2\nforce push on x\n", "");
  cr_assert_eq(cdae_sim_law(run.sim, "push", give_nan, NULL), CDAE_OK);
  cr_assert_eq(cdae_sim_advance(run.sim, 1), CDAE_ERROR_SOLVER);
  cr_expect(strstr(cdae_sim_error(run.sim)->message, "`push`"), "%s", cdae_sim_error(run.sim)->message);
  simulation_end(run);
}

Test(pitfalls, each_refusal_names_its_cause) {
  static const char *const mistakes[][2] = {
      {"--add 'constraint x < 1'", "write `<=`"},
      {"--add 'constraint c: 3*y^2 = 0'", "`c` sets a square or a length to 0"},
      {"--add 'constraint norm([x, y]) = 0'", "sets a square or a length to 0"},
      {"--add 'param p = 2' --add 'param q = p^2' --add 'param r = q' --add 'output d = diff(r*x, p)'",
       "`r`, which follows `p`"},
      {"--add 'state s' --add 'rate s = 1' --set \"s'=4\"", "the rate of the state `s` has no start"},
      {"--add 'constraint turn: atan2(y, x) = t'", "an angle in the constraint `turn` jumps"},
      {"--add \"let v = [x, y]'\" --add 'start v = [1, 2]' --add 'force -v/norm(v) on [x, y]'", "no value at rest"}};
  scratch_write("m.cdae", "coord x = 1\ncoord y\n" PARTICLE);
  for (int i = 0; i < COUNT_OF(mistakes); i++) {
    outcome done = shell("cdae run m.cdae %s", mistakes[i][0]);
    cr_expect(done.status != 0 && strstr(done.err, mistakes[i][1]), "%s: %s", mistakes[i][0], done.err);
  }
}
