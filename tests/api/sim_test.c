#include "support/simulate.h"

TestSuite(sim, .timeout = 120);

static const char block[] = "param m = 2\nparam weight = 3*m\ncoord x = 1\ninput F = 4 within -10, 10\n"
                            "kinetic m/2*x'^2\nforce F on x\noutput P[1] = [[1, 2], [3, x]]\nduration m";
static const char ring[] = "param r = 5\ncoord x = 3\ncoord y ~ 1\nkinetic (x'^2 + y'^2)/2\n"
                           "constraint ring: x^2 + y^2 = r^2";

static void expect_refusal(simulation run, cdae_status found, cdae_status wanted, const char *part) {
  cr_expect(found == wanted && cdae_sim_error(run.sim)->status == wanted, "%s: status %d", part, found);
  EXPECT_CONTAINS(cdae_sim_error(run.sim)->message, part);
}

Test(sim, get_reads_columns_accelerations_parameters_and_arrays) {
  simulation run = simulation_of(block, "");
  double P[4];
  advance_to(run, 2);
  cr_expect(cdae_sim_time(run.sim) == 2 && value_of(run, "t") == 2 && value_of(run, "weight") == 6);
  EXPECT_NEAR(value_of(run, "x''"), 2, 1e-12);
  EXPECT_NEAR(value_of(run, "system.energy"), 16, 1e-6);
  cr_assert_eq(cdae_sim_get(run.sim, "P[1]", P, 4), CDAE_OK);
  cr_expect(P[1] == 2 && P[2] == 3);
  EXPECT_NEAR(P[3], 5, 1e-6);
  cr_assert_eq(cdae_sim_read(run.sim, cdae_model_find(run.model, "x'"), P, 1), CDAE_OK);
  EXPECT_NEAR(P[0], 4, 1e-6);
  simulation_end(run);
}

Test(sim, a_wrong_call_is_an_error_and_changes_nothing) {
  simulation run = simulation_of(ring, "");
  simulation undisturbed = simulation_of(ring, "");
  double two[] = {1, NAN};
  set_value(run, "x'", 1), set_value(undisturbed, "x'", 1);
  advance_to(run, 1), advance_to(undisturbed, 1);
  expect_refusal(run, cdae_sim_get(run.sim, "rign", two, 1), CDAE_ERROR_USAGE, "did you mean `ring`");
  expect_refusal(run, cdae_sim_get(run.sim, "x", two, 2), CDAE_ERROR_USAGE, "1 value, not 2");
  expect_refusal(run, cdae_sim_get(run.sim, "x", NULL, 1), CDAE_ERROR_USAGE, "NULL");
  expect_refusal(run, cdae_sim_set(run.sim, NULL, two, 1), CDAE_ERROR_USAGE, "NULL");
  expect_refusal(run, cdae_sim_set(run.sim, "ring", two, 1), CDAE_ERROR_USAGE, "cannot be set");
  expect_refusal(run, cdae_sim_write(run.sim, 1, two, 2), CDAE_ERROR_USAGE, "`y` is not a finite number");
  expect_refusal(run, cdae_sim_read(run.sim, 1, two, SIZE_MAX), CDAE_ERROR_USAGE, "slots");
  expect_refusal(run, cdae_sim_advance(run.sim, 0.5), CDAE_ERROR_USAGE, "before the present time");
  expect_refusal(run, cdae_sim_advance(run.sim, INFINITY), CDAE_ERROR_USAGE, "finite");
  expect_refusal(run, cdae_sim_option(run.sim, "tol", "0,1"), CDAE_ERROR_USAGE, "0,1");
  expect_refusal(run, cdae_sim_option(run.sim, "from", "ggl"), CDAE_ERROR_USAGE, "did you mean `form`");
  advance_to(run, 2), advance_to(undisturbed, 2);
  cr_expect_eq(value_of(run, "x"), value_of(undisturbed, "x"));
  EXPECT_CONTAINS(cdae_sim_error(run.sim)->message, "`from`");
  simulation_end(run), simulation_end(undisturbed);
}

Test(sim, an_impossible_start_is_reported_by_the_first_get_and_can_be_mended) {
  simulation run = simulation_of(ring, "");
  set_value(run, "x", 6);
  expect_refusal(run, cdae_sim_get(run.sim, "y", &(double){0}, 1), CDAE_ERROR_START, "ring");
  expect_refusal(run, cdae_sim_advance(run.sim, 1), CDAE_ERROR_START, "ring");
  set_value(run, "r", 10);
  EXPECT_NEAR(value_of(run, "y"), 8, 1e-12);
  simulation_end(run);
}

Test(sim, a_later_set_holds_only_what_it_names) {
  simulation run = simulation_of(ring, "");
  advance_to(run, 1);
  set_value(run, "y", 3);
  EXPECT_NEAR(value_of(run, "x"), 4, 1e-12);
  set_value(run, "r", 10); /* y is a guess again, so both move, along the radius */
  EXPECT_NEAR(value_of(run, "x"), 8, 1e-9);
  EXPECT_NEAR(value_of(run, "y"), 6, 1e-9);
  set_value(run, "x'", 3);
  EXPECT_NEAR(value_of(run, "y'"), -4, 1e-9);
  cr_expect_eq(cdae_sim_time(run.sim), 1);
  simulation_end(run);
}

Test(sim, sets_that_cannot_hold_are_undone_together) {
  simulation run = simulation_of(ring, "");
  set_value(run, "x'", -4);
  advance_to(run, 1);
  double x = value_of(run, "x");
  set_value(run, "r", 2), set_value(run, "y", 3);
  expect_refusal(run, cdae_sim_advance(run.sim, 2), CDAE_ERROR_START, "ring");
  cr_expect(cdae_sim_time(run.sim) == 1 && value_of(run, "r") == 5);
  EXPECT_NEAR(value_of(run, "x"), x, 1e-14);
  advance_to(run, 2);
  EXPECT_NEAR(value_of(run, "x"), 5 * cos(atan2(4, 3) + 2), 1e-5);
  simulation_end(run);
}

Test(sim, a_parameter_acts_at_once_and_keeps_the_rates) {
  simulation run = simulation_of(block, "");
  advance_to(run, 1);
  set_value(run, "m", 4);
  cr_expect_eq(value_of(run, "weight"), 12);
  advance_to(run, 2);
  EXPECT_NEAR(value_of(run, "x'"), 2 + 1, 1e-7);
  set_value(run, "weight", 1), set_value(run, "m", 7);
  cr_expect_eq(value_of(run, "weight"), 1, "a parameter that was set no longer follows");
  simulation_end(run);
}

Test(sim, an_input_holds_its_value_within_its_limits_until_null) {
  simulation run = simulation_of(block, "");
  advance_to(run, 1);
  set_value(run, "F", -100);
  cr_expect_eq(value_of(run, "F"), -10);
  advance_to(run, 2);
  cr_assert_eq(cdae_sim_set(run.sim, "F", NULL, 0), CDAE_OK);
  advance_to(run, 3);
  EXPECT_NEAR(value_of(run, "x'"), 2 - 5 + 2, 1e-7);
  simulation_end(run);
}

Test(sim, reset_keeps_options_parameters_and_early_starts) {
  simulation run = simulation_of(block, "solver=rk");
  double duration = 0;
  set_value(run, "x'", 7);
  advance_to(run, 1);
  set_value(run, "x", 50), set_value(run, "m", 8), set_value(run, "F", 0);
  advance_to(run, 2);
  cr_assert_eq(cdae_sim_reset(run.sim), CDAE_OK);
  cr_expect(cdae_sim_time(run.sim) == 0 && value_of(run, "x") == 1 && value_of(run, "x'") == 7);
  cr_expect(value_of(run, "F") == 4 && cdae_sim_duration(run.sim, &duration) == CDAE_OK && duration == 8);
  cr_expect_str_eq(cdae_sim_setting(run.sim, "solver"), "rk");
  simulation_end(run);
}

Test(sim, a_run_after_reset_repeats_bit_for_bit) {
  static const char *const options[] = {"", "solver=rk", "solver=rk step=0.01", "form=ggl", "form=index3 tol=1e-5"};
  for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
    simulation run = simulation_of_shipped("delta_robot", options[i]);
    advance_to(run, 0.5);
    double first = value_of(run, "system.energy");
    double steps = cdae_sim_stat(run.sim, "steps");
    advance_to(run, 0.8);
    cdae_sim_reset(run.sim);
    for (int k = 1; k <= 50; k++) advance_to(run, k / 100.0); /* nor do the rows change the steps */
    cr_expect_eq(value_of(run, "system.energy"), first, "%s", options[i]);
    cr_expect_eq(cdae_sim_stat(run.sim, "steps"), steps, "%s", options[i]);
    simulation_end(run);
  }
}

Test(sim, options_may_change_on_the_way) {
  static const char *const changes[][2] = {{"form", "ggl"},         {"tol", "1e-10"}, {"form", "baumgarte"},
                                           {"baumgarte", "3,3"},    {"solver", "rk"}, {"step", "0.01"},
                                           {"engine", "interpret"}, {"form", NULL}};
  simulation run = simulation_of(ring, "");
  set_value(run, "x'", -4);
  for (int i = 0; i < 8; i++) {
    advance_to(run, 0.25 * (i + 1));
    cr_assert_eq(cdae_sim_option(run.sim, changes[i][0], changes[i][1]), CDAE_OK);
  }
  advance_to(run, 3);
  EXPECT_NEAR(value_of(run, "x"), 5 * cos(atan2(4, 3) + 3), 1e-5);
  simulation_end(run);
}

Test(sim, a_failure_comes_only_when_it_is_reached_and_set_goes_on_from_it) {
  simulation run = simulation_of("coord x = 0\ninput F = sqrt(1 - t)\nkinetic x'^2/2\nforce F on x", "");
  advance_to(run, 0.9999);
  cr_expect_eq(cdae_sim_advance(run.sim, 2), CDAE_ERROR_SOLVER);
  EXPECT_NEAR(cdae_sim_time(run.sim), 1, 1e-4);
  EXPECT_NEAR(value_of(run, "x'"), 2.0 / 3, 1e-5);
  set_value(run, "F", 1);
  advance_to(run, 2);
  EXPECT_NEAR(value_of(run, "x'"), 5.0 / 3, 1e-4);
  simulation_end(run);
}

static void spring(void *stiffness, double t, const double *q, const double *v, const double *states, double *input) {
  (void)t, (void)v, (void)states;
  *input = -*(double *)stiffness * q[0];
}

Test(sim, a_callback_is_a_law_within_the_limits) {
  for (int explicit = 0; explicit < 2; explicit ++) {
    simulation run = simulation_of(block, explicit ? "solver=rk" : "");
    double stiffness = 8;
    cr_assert_eq(cdae_sim_law(run.sim, "F", spring, &stiffness), CDAE_OK);
    advance_to(run, 3);
    EXPECT_NEAR(value_of(run, "x"), cos(2 * 3), 1e-5);
    stiffness = 50;
    cdae_sim_reset(run.sim);
    cr_expect_eq(value_of(run, "F"), -10);
    cr_assert_eq(cdae_sim_law(run.sim, "F", NULL, NULL), CDAE_OK);
    cr_expect_eq(value_of(run, "F"), 4);
    expect_refusal(run, cdae_sim_law(run.sim, "x", spring, NULL), CDAE_ERROR_USAGE, "not an input");
    simulation_end(run);
  }
}

static void pulse(void *latest, double t, const double *q, const double *v, const double *states, double *input) {
  (void)q, (void)v, (void)states;
  *(double *)latest = fmax(*(double *)latest, t);
  *input = t > 7 && t < 7.1;
}

Test(sim, a_callback_is_not_stepped_over_nor_called_past_the_end) {
  for (int explicit = 0; explicit < 2; explicit ++) {
    simulation run =
        simulation_of("coord x = 1\ninput F = 0\nkinetic x'^2/2\nforce F on x", explicit ? "solver=rk" : "");
    double latest = 0;
    cr_assert_eq(cdae_sim_law(run.sim, "F", pulse, &latest), CDAE_OK);
    for (int row = 1; row <= 200; row++) advance_to(run, row / 20.0);
    EXPECT_NEAR(value_of(run, "x'"), 0.1, 1e-5);
    cr_expect_eq(latest, 10);
    simulation_end(run);
  }
}

Test(sim, a_callback_is_sampled_by_every) {
  simulation run = simulation_of("coord x = 1\ninput F = 0 every 1\nkinetic x'^2/2\nforce F on x", "");
  double stiffness = 1;
  cr_assert_eq(cdae_sim_law(run.sim, "F", spring, &stiffness), CDAE_OK);
  advance_to(run, 1.5);
  EXPECT_NEAR(value_of(run, "F"), -0.5, 1e-7);
  EXPECT_NEAR(value_of(run, "x'"), -1.25, 1e-7);
  simulation_end(run);
}

static int cancel_at_third_row(void *rows, const double *slots) {
  cr_expect_eq(slots[0], *(int *)rows / 10.0);
  return ++*(int *)rows == 3;
}

static int cancel_after_one(void *unused, double t) {
  (void)unused;
  return t > 1;
}

Test(sim, a_cancelled_run_can_go_on) {
  simulation run = simulation_of(ring, "");
  set_value(run, "x'", -4);
  cr_expect_eq(cdae_sim_run(run.sim, 5, 0.1, cancel_at_third_row, &(int){0}), CDAE_CANCELLED);
  cr_expect_eq(cdae_sim_time(run.sim), 0.2);
  cdae_sim_monitor(run.sim, cancel_after_one, NULL);
  cr_expect_eq(cdae_sim_advance(run.sim, 30), CDAE_CANCELLED);
  cr_expect(cdae_sim_time(run.sim) > 1 && cdae_sim_time(run.sim) < 30);
  cdae_sim_monitor(run.sim, NULL, NULL);
  advance_to(run, 30);
  EXPECT_NEAR(value_of(run, "x"), 5 * cos(atan2(4, 3) + 30), 1e-3);
  simulation_end(run);
}

Test(sim, the_equations_come_as_numbers) {
  simulation run = simulation_of(ring, "");
  double M[4];
  double b[2];
  double C = NAN;
  double G[2];
  set_value(run, "x'", -4); /* a speed of 5 on a radius of 5, so the acceleration is -q */
  cr_assert_eq(cdae_sim_equations(run.sim, M, b, &C, G), CDAE_OK);
  cr_expect(M[0] == 1 && M[1] == 0 && M[2] == 0 && M[3] == 1);
  EXPECT_NEAR(hypot(b[0] + 3, b[1] + 4) + hypot(G[0] - 6, G[1] - 8) + fabs(C), 0, 1e-11);
  EXPECT_NEAR(value_of(run, "ring"), -0.5, 1e-12);
  simulation_end(run);
}
