#include "support/both_solvers.h"
#include <stdio.h>

TestSuite(switches, .timeout = 60);

#define FREE_MASS "coord w\nkinetic w'^2/2\n"
#define RUNNER "coord x = 0\nstart x' = 1\nkinetic x'^2/2\n"

Test(switches, no_pulse_in_time_is_too_short) {
  uint64_t seed = 1;
  for (int trial = 0; trial < 20; trial++) {
    double at = random_between(&seed, 1, 90);
    double width = pow(10, random_between(&seed, -8, -2));
    char text[256];
    (void)snprintf(text, sizeof text, FREE_MASS "force if((t - %.17g)^2 < %.17g^2, 1/%.17g, 0) on w", at, width, width);
    WITH_BOTH_SOLVERS(run, text, "") {
      advance_to(run, 100);
      EXPECT_NEAR(value_of(run, "w'"), 2, 1e-5);
    }
  }
}

Test(switches, a_grazing_sine_of_time_is_caught) {
  WITH_BOTH_SOLVERS(run, FREE_MASS "force step(sin(t) - 0.99999999) on w", "") {
    advance_to(run, 10);
    EXPECT_NEAR(value_of(run, "w'"), 4 * acos(0.99999999), 1e-10);
  }
}

Test(switches, a_smooth_pulse_is_not_stepped_over) {
  WITH_BOTH_SOLVERS(run, FREE_MASS "force exp(-((t - 5)/1e-3)^2)/(1e-3*sqrt(pi)) on w", "") {
    advance_to(run, 10);
    EXPECT_NEAR(value_of(run, "w'"), 1, 1e-6);
  }
}

Test(switches, narrow_windows_of_a_coordinate_are_all_found) {
  WITH_BOTH_SOLVERS(run, FREE_MASS RUNNER "force step(sin(20*x) - 0.9999) on w", "") {
    advance_to(run, 10);
    EXPECT_NEAR(value_of(run, "w'"), 32 * 2 * acos(0.9999) / 20, 1e-9);
  }
}

Test(switches, a_branch_with_no_value_beyond_its_switch_is_left) {
  WITH_BOTH_SOLVERS(run, "coord y = 1\nkinetic y'^2/2\npotential 9.81*y + 1e5*max(-y, 0)^2.5/2.5", "tol=1e-10") {
    advance_to(run, 10);
    EXPECT_NEAR(value_of(run, "system.energy"), 9.81, 1e-5);
    cr_expect_geq(cdae_sim_stat(run.sim, "events"), 20);
  }
}

Test(switches, dry_friction_takes_two_from_each_swing_and_then_sticks) {
  WITH_BOTH_SOLVERS(
      run, "coord x = 10.5\nkinetic x'^2/2\npotential x^2/2\nforce -sign(x') on x\noutput friction = -sign(x')",
      "tol=1e-10") {
    advance_to(run, 50);
    EXPECT_NEAR(value_of(run, "x"), -0.5, 1e-6);
    EXPECT_NEAR(value_of(run, "x'"), 0, 1e-9);
    EXPECT_NEAR(value_of(run, "friction"), -0.5, 1e-6);
  }
}

Test(switches, of_two_stuck_blocks_the_upper_breaks_away) {
  WITH_BOTH_SOLVERS(run,
                    "coord x\ncoord y\nkinetic x'^2/2 + y'^2/2\nforce -2*sign(x') - sign(x' - y') on x\nforce t/2 - "
                    "sign(y' - x') on y",
                    "") {
    advance_to(run, 4);
    EXPECT_NEAR(value_of(run, "x"), 0, 1e-8);
    EXPECT_NEAR(value_of(run, "y"), 8.0 / 12, 1e-7);
  }
}

/* Each sample restarts the run, when y has moved by rounding alone. s = 0.3 (1 - exp(-t)) frees it at t = ln 1.5. */
Test(switches, a_block_held_from_rest_outlasts_samples) {
  simulation run = simulation_of("coord x\ncoord y\nstate s\ninput u = 0.3 every 0.1\nrate s = u - s\n"
                                 "kinetic (x'^2 + y'^2)/2\nforce y - x on x\nforce s - 0.1*sign(y') on y",
                                 "solver=rk");
  advance_to(run, 0.25);
  cr_assert_lt(cdae_sim_stat(run.sim, "steps"), 50);
  advance_to(run, 2);
  double since = 2 - log(1.5);
  EXPECT_NEAR(value_of(run, "y"), 0.1 * since * since - 0.2 * since + 0.2 - 0.3 * exp(-2), 1e-7);
  simulation_end(run);
}

Test(switches, two_frictions_on_one_freedom_add_up) {
  WITH_BOTH_SOLVERS(
      run,
      "coord x\ncoord y\nkinetic x'^2/2 + y'^2/2\nconstraint x = y\nforce -2*sign(x') on x\nforce t - sign(y') on y",
      "") {
    advance_to(run, 5);
    EXPECT_NEAR(value_of(run, "x"), 8.0 / 12, 1e-7);
  }
}

Test(switches, a_relay_on_a_position_comes_to_rest) {
  WITH_BOTH_SOLVERS(run, "coord x = 1\nkinetic x'^2/2\nforce -sign(x) - x' on x", "tol=1e-6") {
    advance_to(run, 100);
    EXPECT_NEAR(value_of(run, "x"), 0, 1e-5);
  }
}

Test(switches, a_kink_in_a_wire_keeps_the_speed_along_the_new_side) {
  WITH_BOTH_SOLVERS(
      run, "coord x = -1\ncoord y ~ 0\nstart x' = 1\nkinetic (x'^2 + y'^2)/2\nconstraint wire: y = max(x, 0)", "") {
    advance_to(run, 3);
    EXPECT_NEAR(value_of(run, "x"), 1, 1e-7);
    cr_expect(warns_of(run, "impulse"));
  }
}

Test(switches, what_has_no_answer_fails_by_name) {
  WITH_BOTH_SOLVERS(run, RUNNER "potential 10*step(x - 1)", "")
  EXPECT_FAILURE(run, 3, CDAE_ERROR_SOLVER, "`x` crosses");
  WITH_BOTH_SOLVERS(
      run, "coord x = 1\ncoord y ~ 1\nkinetic (x'^2 + y'^2)/2\npotential 9.81*y\nconstraint vee: y = abs(x)/2", "")
  EXPECT_FAILURE(run, 3, CDAE_ERROR_SOLVER, "corner of `vee`");
  WITH_BOTH_SOLVERS(run, "coord p[2]\nstart p' = [1, 1]\nkinetic dot(p', p')/2\nforce -p'/norm(p') on p", "") {
    EXPECT_FAILURE(run, 3, CDAE_ERROR_SOLVER, "at t = 1.4");
  }
}

Test(switches, a_stop_ends_the_run_at_its_instant) {
  WITH_BOTH_SOLVERS(run, "coord y = 0\nstart y' = 5\nkinetic y'^2/2\npotential 10*y\nstop when y <= 0", "") {
    advance_to(run, 3);
    cr_expect(cdae_sim_stopped(run.sim));
    EXPECT_NEAR(cdae_sim_time(run.sim), 1, 1e-8);
  }
}

Test(switches, a_sample_sees_an_earlier_input_of_the_same_instant) {
  WITH_BOTH_SOLVERS(run, FREE_MASS "input a = t every 0.01\ninput b = 2*a within 0, 0.7 every 0.1\nforce b on w", "") {
    advance_to(run, 0.3);
    EXPECT_NEAR(value_of(run, "b"), 0.6, 1e-14);
    advance_to(run, 0.5);
    EXPECT_NEAR(value_of(run, "w'"), 0.1 * (0.2 + 0.4 + 0.6 + 0.7), 1e-12);
  }
}

Test(switches, a_strict_comparison_is_false_at_equality) {
  WITH_BOTH_SOLVERS(
      run, "coord x = 0\ncoord y = 0\nkinetic x'^2/2 + y'^2/2\nforce if(x > 0, 1, 0) on x\nforce if(y >= 0, 1, 0) on y",
      "") {
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "x"), 0, 0);
    EXPECT_NEAR(value_of(run, "y"), 2, 1e-7);
  }
}

Test(switches, a_saturated_relay_slides) {
  WITH_BOTH_SOLVERS(run, "coord x = 1\nkinetic x'^2/2\ninput u = -5*sign(x + x') within -2, 2\nforce u on x", "") {
    advance_to(run, 4);
    double x = (2 * M_SQRT2 - 2) * exp(M_SQRT2 - 1 - 4);
    EXPECT_NEAR(value_of(run, "x"), x, 1e-6);
    EXPECT_NEAR(value_of(run, "u"), x, 1e-6);
  }
}

Test(switches, frictions_in_two_joints_hold_a_linkage_together) {
  WITH_BOTH_SOLVERS(run,
                    "coord x = 0\ncoord y = 0\nkinetic (x'^2 + y'^2)/2\nconstraint x = y\nforce -sign(y') on y\nforce "
                    "t - 2*sign(x') on x",
                    "") {
    advance_to(run, 4);
    EXPECT_NEAR(value_of(run, "x"), 1.0 / 12, 1e-7);
  }
}

Test(switches, an_argument_that_is_only_rounding_causes_few_restarts) {
  WITH_BOTH_SOLVERS(run, "state a = 0\nrate a = max(sin(2*t), 2*sin(t)*cos(t))", "") {
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "a"), sin(2) * sin(2), 1e-6);
  }
  WITH_BOTH_SOLVERS(run,
                    "coord x = 1\ncoord y = 0\nkinetic (x'^2 + y'^2)/2\npotential y\nconstraint x^2 + y^2 = 1\nstate a "
                    "= 0\nrate a = abs(x^2 + y^2 - 1)",
                    "") {
    advance_to(run, 10);
    EXPECT_NEAR(value_of(run, "system.energy"), 0, 1e-5);
  }
}

Test(switches, a_stop_sees_a_stuck_speed_as_zero) {
  WITH_BOTH_SOLVERS(run, "coord x\nstart x' = -1\nkinetic x'^2/2\nforce -sign(x') on x\nstop when x' >= 0", "") {
    advance_to(run, 3);
    EXPECT_NEAR(cdae_sim_time(run.sim), 1, 1e-8);
  }
}

Test(switches, a_new_sampling_period_acts_at_once) {
  WITH_BOTH_SOLVERS(run, "param T = 1\n" FREE_MASS "input u = 2*t every T\nforce u on w", "") {
    advance_to(run, 2.55);
    set_value(run, "T", 0.1);
    EXPECT_NEAR(value_of(run, "u"), 4, 1e-14);
    advance_to(run, 2.75);
    EXPECT_NEAR(value_of(run, "u"), 5.4, 1e-14);
  }
}

Test(switches, a_small_obstacle_is_hit_from_afar) {
  uint64_t seed = 6;
  for (int trial = 0; trial < 20; trial++) {
    double place = random_between(&seed, 5, 95);
    double radius = pow(10, random_between(&seed, -4, -1));
    char text[256];
    (void)snprintf(text, sizeof text, RUNNER "stop when norm([x - %.17g, 0.6*%.17g]) < %.17g", place, radius, radius);
    WITH_BOTH_SOLVERS(run, text, "") {
      advance_to(run, 100);
      EXPECT_NEAR(cdae_sim_time(run.sim), place - 0.8 * radius, 1e-7);
    }
  }
  WITH_BOTH_SOLVERS(run, RUNNER "stop when exp(-(x - 37)^2) > 0.5", "") {
    advance_to(run, 1000);
    EXPECT_NEAR(cdae_sim_time(run.sim), 37 - sqrt(log(2)), 1e-7);
  }
  WITH_BOTH_SOLVERS(run, RUNNER "stop when 1/((x - 5)^2 + 1e-4) > 100", "") {
    advance_to(run, 100);
    EXPECT_NEAR(cdae_sim_time(run.sim), 5 - sqrt(0.0099), 1e-7);
  }
}

Test(switches, a_longest_step_finds_a_smooth_barrier) {
  WITH_BOTH_SOLVERS(run, RUNNER "potential 10*exp(-(30*(x - 20))^2)", "max-step=0.02") {
    advance_to(run, 40);
    EXPECT_NEAR(value_of(run, "x'"), -1, 1e-5);
  }
}

Test(switches, a_start_on_a_kink_takes_the_side_that_it_moves_to) {
  WITH_BOTH_SOLVERS(run, "coord x = 0\ncoord y\nstart x' = -1\nkinetic (x'^2 + y'^2)/2\nconstraint y = abs(x)", "") {
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "y"), 1, 1e-8);
  }
}

Test(switches, an_integrator_that_stops_in_saturation_reaches_its_target) {
  WITH_BOTH_SOLVERS(run,
                    "coord x = 0\nstate i = 0\ninput u = 10*(1 - x) - 3*x' + i within -1, 1\nrate i = if(abs(u) < 1, "
                    "20*(1 - x), 0)\nkinetic x'^2/2\nforce u - 0.5 on x",
                    "") {
    advance_to(run, 60);
    EXPECT_NEAR(value_of(run, "i"), 0.5, 1e-4);
  }
}

Test(switches, the_size_of_a_multiplier_that_is_mostly_zero_integrates) {
  WITH_BOTH_SOLVERS(run, "coord x\nkinetic x'^2\nconstraint c: x = tanh((t - 50)*100)\nstate w = 0\nrate w = abs(c)",
                    "") {
    advance_to(run, 100);
    EXPECT_NEAR(value_of(run, "w"), 400, 1e-3);
  }
}
