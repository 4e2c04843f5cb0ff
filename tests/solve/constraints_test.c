#include "support/both_solvers.h"
#include <stdio.h>

TestSuite(constraints, .timeout = 60);

#define SLIDER_CRANK                                                                                                   \
  "coord a = 0\ncoord x = 2\nstart a' = 1\nkinetic a'^2/2 + x'^2/2\nconstraint rod: (x - cos(a))^2 + sin(a)^2 = "      \
  "1\noutput miss = x - 2*cos(a)"

Test(constraints, a_singular_position_is_passed_on_its_branch_at_any_speed_and_tolerance) {
  static const char *const tolerances[] = {"1e-4", "1e-7", "1e-10", "1e-12"};
  uint64_t seed = 2;
  for (int trial = 0; trial < 8; trial++) {
    double speed = pow(10, random_between(&seed, -2, 2));
    WITH_BOTH_SOLVERS(run, SLIDER_CRANK, "") {
      cr_assert_eq(cdae_sim_option(run.sim, "tol", tolerances[trial % 4]), CDAE_OK);
      set_value(run, "a'", speed);
      advance_to(run, 20 / speed);
      EXPECT_NEAR(value_of(run, "miss"), 0, 1e-9);
      cr_expect_gt(value_of(run, "a"), 11);
      cr_expect(warns_of(run, "singular position of `rod`"));
    }
  }
}

Test(constraints, a_near_miss_is_not_taken_for_a_crossing) {
  WITH_BOTH_SOLVERS(run, "coord x = 1\ncoord y ~ 0\nstart x' = -1\nkinetic (x'^2 + y'^2)/2\nconstraint x*y = 1e-6",
                    "tol=1e-10") {
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "y'"), 1, 1e-5);
    cr_expect_gt(value_of(run, "x"), 0);
  }
}

Test(constraints, redundant_rows_share_a_load_by_least_squares_as_written) {
  WITH_BOTH_SOLVERS(run,
                    "coord y\ncoord x = 1\nkinetic y'^2/2 + x'^2/2\npotential 10*y\nconstraint a: y = 0\nconstraint b: "
                    "2*y = 0\nconstraint c: -3*y = 0",
                    "") {
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "a"), 10.0 / 14, 1e-12);
    EXPECT_NEAR(value_of(run, "b"), 20.0 / 14, 1e-12);
    EXPECT_NEAR(value_of(run, "c"), -30.0 / 14, 1e-12);
    cr_expect(warns_of(run, "`a`, `b` and `c`"));
  }
}

Test(constraints, a_long_chain_with_every_link_doubled_is_ranked_sparsely) {
  WITH_BOTH_SOLVERS(
      run,
      "const N = 150\ncoord P[N][2]\nlet X[0] = [0, 0]\nfor k in 1:N\nlet X[k] = P[k]\nstart P[k] = [0, -k]\n"
      "kinetic dot(P[k]', P[k]')/2\npotential P[k][2]\nconstraint a[k]: norm(X[k] - X[k - 1]) = 1\n"
      "constraint b[k]: 2*norm(X[k] - X[k - 1]) = 2\nend",
      "") {
    advance_to(run, 0.1);
    cr_expect_eq(cdae_sim_stat(run.sim, "redundant"), 150);
    EXPECT_NEAR(value_of(run, "b[1]"), -150 * 2.0 / 5, 1e-8);
  }
}

#define STANDING_WAVE(start)                                                                                           \
  "const N = 29\ncoord x[N]\ncoord y[N]\nlet X[0] = 0\nfor k in 1:N\nlet X[k] = x[k]\nstart " start " = sin(k*pi/3)\n" \
  "kinetic (x[k]'^2 + y[k]'^2)/2\npotential (X[k] - X[k - 1])^2\nconstraint y[k] = x[k]\nend\npotential x[N]^2"

/* Every third bead has only the rounding of sin(k pi), and only its wire pushes it sideways. */
Test(constraints, the_nodes_of_a_standing_wave_do_not_shorten_the_steps) {
  for (int struck = 0; struck < 2; struck++)
    WITH_BOTH_SOLVERS(run, struck ? STANDING_WAVE("x[k]'") : STANDING_WAVE("x[k]"), "") {
      advance_to(run, 2);
      EXPECT_NEAR(value_of(run, "y[1]"), sin(M_PI / 3) * (struck ? sin(2) : cos(2)), 1e-6);
      cr_expect_lt(cdae_sim_stat(run.sim, "steps"), 1000);
    }
}

Test(constraints, rows_that_part_later_fail_by_name) {
  WITH_BOTH_SOLVERS(run, "coord x\nkinetic x'^2/2\nconstraint a: x = 0\nconstraint b: x = t^2", "")
  EXPECT_FAILURE(run, 1, CDAE_ERROR_SOLVER, "`a` and `b`");
}

Test(constraints, rows_that_part_in_the_last_step_fail_there) {
  WITH_BOTH_SOLVERS(run, "coord x\nkinetic x'^2\nconstraint a: x = 0\nconstraint b: x = max(t - 0.5, 0)^3", "") {
    EXPECT_FAILURE(run, 1, CDAE_ERROR_SOLVER, "`a` and `b`");
    EXPECT_NEAR(value_of(run, "system.drift"), 0, 1e-6);
  }
}

Test(constraints, an_indefinite_mass_matrix_is_pivoted) {
  WITH_BOTH_SOLVERS(run, "coord x = 1\ncoord y = 1\nkinetic x'*y'\npotential x*y", "tol=1e-10") {
    advance_to(run, 3);
    EXPECT_NEAR(value_of(run, "x"), cos(3), 1e-7);
  }
}

Test(constraints, a_hub_of_many_rods_goes_to_the_pivoted_solver) {
  WITH_BOTH_SOLVERS(
      run,
      "const N = 400\ncoord hub = 1\ncoord x[N] ~ 1\nkinetic hub'^2/2 + dot(x', x')/(2*N)\npotential hub^2\n"
      "constraint rod: x = hub",
      "") {
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "x[400]"), cos(1), 1e-6);
  }
}

Test(constraints, units_do_not_matter) {
  uint64_t seed = 3;
  for (int trial = 0; trial < 20; trial++) {
    double length = pow(10, random_between(&seed, -9, 9));
    double mass = pow(10, random_between(&seed, -18, 18));
    double time = pow(10, random_between(&seed, -7, 7));
    char text[512];
    /* A Scotch yoke's geometry, with a spring that makes the angle harmonic, and a free oscillator beside it. */
    (void)snprintf(
        text, sizeof text,
        "param L = %.17g\nparam m = %.17g\nparam w = %.17g\ncoord a = 1\ncoord x ~ L/2\ncoord y = L\n"
        "kinetic m*L^2*a'^2/2 + m*y'^2/2\npotential m*w^2*(L^2*a^2 + y^2)/2\nconstraint %.17g*(x - L*cos(a)) = 0",
        length, mass, 1 / time, pow(10, random_between(&seed, -9, 9)));
    WITH_BOTH_SOLVERS(run, text, "") {
      advance_to(run, 5 * time);
      EXPECT_NEAR(value_of(run, "x") / length, cos(cos(5)), 1e-5);
      EXPECT_NEAR(value_of(run, "y") / length, cos(5), 1e-5);
    }
  }
}

Test(constraints, the_start_is_the_nearest_point_of_an_ellipse_from_any_guess) {
  uint64_t seed = 4;
  for (int trial = 0; trial < 40; trial++) {
    double x = random_between(&seed, -6, 6);
    double y = random_between(&seed, -4, 4);
    double nearest = INFINITY;
    for (int k = 0; k < 200000; k++)
      nearest = fmin(nearest, hypot(3 * cos(k * M_PI / 1e5) - x, sin(k * M_PI / 1e5) - y));
    char text[256];
    (void)snprintf(text, sizeof text,
                   "coord x ~ %.17g\ncoord y ~ %.17g\nkinetic x'^2 + y'^2\nconstraint x^2/9 + y^2 = 1", x, y);
    simulation run = simulation_of(text, "");
    EXPECT_NEAR(hypot(value_of(run, "x") - x, value_of(run, "y") - y), nearest, 1e-7);
    simulation_end(run);
  }
}

Test(constraints, a_guess_that_chooses_no_branch_is_warned_of) {
  simulation run = simulation_of("coord x = 0.6\ncoord y\nkinetic x'^2 + y'^2\nconstraint x^2 + y^2 = 1", "");
  EXPECT_NEAR(fabs(value_of(run, "y")), 0.8, 1e-14);
  cr_expect(warns_of(run, "more than one start"));
  simulation_end(run);
}

Test(constraints, multipliers_are_right_after_a_start_at_a_dead_centre) {
  WITH_BOTH_SOLVERS(run,
                    "coord x = 1\ncoord y = 0\nstart y' = 1\nkinetic (x'^2 + y'^2)/2\nconstraint a: x^2 + y^2 = "
                    "1\nconstraint b: x = cos(t)",
                    "") {
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "a"), -0.5, 1e-6);
    EXPECT_NEAR(value_of(run, "b"), 0, 1e-6);
  }
}

Test(constraints, a_lock_up_just_short_of_a_crossing_is_named) {
  WITH_BOTH_SOLVERS(run,
                    "coord x\ncoord y ~ 1\nkinetic (x'^2 + y'^2)/2\nconstraint circle: x^2 + y^2 = 1\nconstraint "
                    "drive: x = 1.000001*cos(t + 1)",
                    "") {
    EXPECT_FAILURE(run, 3, CDAE_ERROR_SOLVER, "`circle`");
  }
}
