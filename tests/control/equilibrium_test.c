#include "control/support.h"
#include <stdio.h>

TestSuite(equilibrium, .timeout = 120);

Test(equilibrium, is_the_nearest_one_stable_or_not) {
  simulation run = simulation_of("param torque = 0\ncoord a\nkinetic a'^2/2\npotential -cos(a)\nforce torque on a", "");
  uint64_t seed = 1;
  for (int trial = 0; trial < 60; trial++) {
    double start = random_between(&seed, -10, 10);
    double torque = random_between(&seed, -0.95, 0.95);
    double low = asin(torque) + 2 * M_PI * round((start - asin(torque)) / (2 * M_PI));
    double high = M_PI - asin(torque) + 2 * M_PI * round((start - M_PI + asin(torque)) / (2 * M_PI));
    set_value(run, "a", start);
    set_value(run, "torque", torque);
    cdae_point *point = rest_of(run, NULL, NULL);
    EXPECT_NEAR(at_point(run, point, "a"), fabs(low - start) < fabs(high - start) ? low : high, 1e-12);
    EXPECT_NEAR(value_of(run, "a"), start, 0);
    cdae_point_free(point);
  }
  simulation_end(run);
}

Test(equilibrium, is_found_in_any_units) {
  simulation run = simulation_of("param m = 1\nparam l = 1\ncoord p[2] ~ l*[0.9, -0.1]\nkinetic m/2*dot(p', p')\n"
                                 "potential m*9.81*p[2]\nforce m*9.81*0.75 on p[1]\nconstraint rod: norm(p) = l",
                                 "");
  uint64_t seed = 2;
  for (int trial = 0; trial < 20; trial++) {
    double m = pow(10, random_between(&seed, -12, 9));
    double l = pow(10, random_between(&seed, -6, 4));
    set_value(run, "m", m);
    set_value(run, "l", l);
    cdae_point *point = rest_of(run, NULL, NULL);
    EXPECT_NEAR(at_point(run, point, "p[1]") / l, 0.6, 1e-12);
    EXPECT_NEAR(at_point(run, point, "rod") / (m * 9.81), -1.25, 1e-12);
    cdae_linear *linear = linear_of(point, NULL, 0);
    EXPECT_NEAR(entry_of(linear, "eigenvalues", 0, 1) / sqrt(1.25 * 9.81 / l), 1, 1e-11);
    cdae_linear_free(linear);
  }
  simulation_end(run);
}

Test(equilibrium, on_a_family_is_nearest_by_the_sum_of_squares_with_held_starts_as_guesses) {
  simulation run = simulation_of("coord x = 1\ncoord p[2] = [1.6, -5]\nkinetic x'^2 + dot(p', p')\npotential p[2]\n"
                                 "constraint norm(p - [x, 0]) = 2",
                                 "");
  cdae_point *point = rest_of(run, NULL, NULL);
  EXPECT_NEAR(at_point(run, point, "x"), 1.3, 1e-9);
  EXPECT_NEAR(at_point(run, point, "p[2]"), -2, 1e-13);
  cdae_point_free(point);
  simulation_end(run);
}

Test(equilibrium, shares_redundant_multipliers_by_least_squares) {
  simulation run =
      simulation_of("coord y\nkinetic y'^2\npotential 10*y\nconstraint a: y = 0\nconstraint b: 2*y = 0", "");
  cdae_point *point = rest_of(run, NULL, NULL);
  EXPECT_NEAR(at_point(run, point, "a"), 2, 1e-9);
  EXPECT_NEAR(at_point(run, point, "b"), 4, 1e-9);
  cdae_point_free(point);
  simulation_end(run);
}

Test(equilibrium, sees_gravity_beside_a_very_stiff_spring) {
  simulation run = simulation_of("coord s\ncoord p[2] = [0.6, -0.8]\nkinetic s'^2 + dot(p', p')\n"
                                 "potential 1e12*s^2/2 + 4*p[2] - 3*p[1]\nconstraint norm(p - [s, 0]) = 1",
                                 "");
  set_value(run, "p[1]", 0.8);
  set_value(run, "p[2]", -0.6);
  cdae_point *point = rest_of(run, NULL, NULL);
  EXPECT_NEAR(at_point(run, point, "p[2]"), -0.8, 1e-10);
  EXPECT_NEAR(at_point(run, point, "s"), 3e-12, 1e-18);
  cdae_point_free(point);
  simulation_end(run);
}

Test(equilibrium, follows_a_saturated_sampled_law_with_an_integral_and_leaves_a_meter) {
  simulation run = simulation_of("coord x\nstate sum = 0\nrate sum = 100 - x\nstate heat = 7\n"
                                 "input F = 8*(100 - x) + 2*sum within -5, 5 every 0.1\nrate heat = F^2\n"
                                 "kinetic x'^2\nforce F - 3 on x",
                                 "");
  cdae_point *point = rest_of(run, NULL, NULL);
  EXPECT_NEAR(at_point(run, point, "x"), 100, 1e-11);
  EXPECT_NEAR(at_point(run, point, "sum"), 1.5, 1e-10);
  EXPECT_NEAR(at_point(run, point, "heat"), 7, 0);
  EXPECT_SAYS(cdae_point_warning(point, 0), "`heat` keeps changing, at a rate of 9");
  cdae_point_free(point);
  simulation_end(run);
}

Test(equilibrium, trims_the_arm_to_its_textbook_torques) {
  simulation run = simulation_of(cartesian_arm, "");
  uint64_t seed = 3;
  for (int trial = 0; trial < 10; trial++) {
    double q[2] = {random_between(&seed, -1.5, 2), random_between(&seed, -1.5, 2.5)};
    double tau[2];
    char track[100];
    (void)snprintf(track, sizeof track, "shoulder = %.17g\nelbow = %.17g", q[0], q[1]);
    arm_torques(q, (double[2]){0}, (double[2]){0}, 9.81, tau);
    cdae_point *point = rest_of(run, track, NULL);
    EXPECT_NEAR(at_point(run, point, "tau[1]"), tau[0], 1e-11);
    EXPECT_NEAR(at_point(run, point, "tau[2]"), tau[1], 1e-11);
    cdae_point_free(point);
  }
  simulation_end(run);
}

Test(equilibrium, trims_a_parameter_that_others_follow_and_an_input_beyond_its_limits) {
  simulation run = simulation_of("param k = 1\nparam twice = 2*k\ncoord x\ninput F = 3 within 0, 4\nkinetic x'^2\n"
                                 "potential twice*x^2/2\nforce F on x\noutput power = F^2",
                                 "");
  cdae_point *point = rest_of(run, "x = 0.25", "k");
  EXPECT_NEAR(at_point(run, point, "k"), 6, 1e-12);
  EXPECT_NEAR(at_point(run, point, "twice"), 12, 1e-12);
  cr_expect_null(cdae_point_warning(point, 0));
  cdae_point_free(point);
  point = rest_of(run, "x = 5", NULL);
  EXPECT_NEAR(at_point(run, point, "power"), 100, 1e-10);
  EXPECT_SAYS(cdae_point_warning(point, 0), "`F` would have to be 10, which passes its limits");
  cdae_point_free(point);
  simulation_end(run);
}

Test(equilibrium, says_what_is_wrong) {
  static const struct {
    const char *tracks, *free_names, *says;
    cdae_status status;
  } cases[] = {{NULL, NULL, "the forces on `a` do not balance (off by 0.5)", CDAE_ERROR_SOLVER},
               {"sin(a) = 2", NULL, "`sin(a) = 2` is not met", CDAE_ERROR_SOLVER},
               {"a", NULL, "a track is an equation", CDAE_ERROR_USAGE},
               {"a <= 1", NULL, "a track is an equation", CDAE_ERROR_USAGE},
               {"b = 1", NULL, "`b` is not declared", CDAE_ERROR_MODEL},
               {"a = 1", "a", "`a` cannot be free", CDAE_ERROR_USAGE},
               {"a = 1", "u, u", "named twice", CDAE_ERROR_USAGE}};
  simulation run = simulation_of("coord a\ninput u = 1.5\nkinetic a'^2\npotential -cos(a)\nforce u on a", "");
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    cdae_error error;
    cr_assert_null(cdae_point_equilibrium(run.sim, cases[i].tracks, cases[i].free_names, &error));
    cr_expect_eq(error.status, cases[i].status);
    EXPECT_CONTAINS(error.message, cases[i].says);
  }
  cr_expect_null(cdae_point_equilibrium(NULL, NULL, NULL, NULL));
  simulation_end(run);
}

Test(equilibrium, warns_of_a_constraint_that_moves) {
  simulation run = simulation_of("coord x\nkinetic x'^2\nconstraint drive: x = 1 + t", "");
  cdae_point *point = rest_of(run, NULL, NULL);
  EXPECT_SAYS(cdae_point_warning(point, 0), "`drive` moves with time");
  cdae_point_free(point);
  simulation_end(run);
}

Test(equilibrium, keeps_a_rope_s_length_unless_a_track_needs_another) {
  simulation run = simulation_of("input a = 0\nmotion s = 0.5\nrate s' = a\ncoord th = 1\n"
                                 "let r = s*[sin(th), -cos(th)]\nkinetic dot(r', r')/2\npotential 9.81*r[2]",
                                 "");
  cdae_point *point = rest_of(run, NULL, NULL);
  EXPECT_NEAR(at_point(run, point, "th"), 0, 1e-12);
  EXPECT_NEAR(at_point(run, point, "s"), 0.5, 0);
  cdae_linear *linear = linear_of(point, NULL, 0);
  EXPECT_NEAR(entry_of(linear, "A", 1, 0), -9.81 / 0.5, 1e-10);
  cdae_linear_free(linear);
  point = rest_of(run, "r[2] = -3", NULL);
  EXPECT_NEAR(at_point(run, point, "s"), 3, 1e-12);
  cdae_point_free(point);
  simulation_end(run);
}

Test(equilibrium, counts_the_states_in_its_distance) {
  simulation run = simulation_of("coord x = 1\nstate w = 2\nrate w = x - w\nkinetic x'^2/2\nforce w - x on x", "");
  cdae_point *point = rest_of(run, NULL, NULL);
  EXPECT_NEAR(at_point(run, point, "x"), 1.5, 1e-9);
  EXPECT_NEAR(at_point(run, point, "w"), 1.5, 1e-9);
  cdae_point_free(point);
  simulation_end(run);
}

Test(equilibrium, keeps_the_turns_of_the_joints_in_a_loop) {
  simulation run = simulation_of("body a(mass=1, inertia=[1, 1, 1], at=[0, 0, 0])\n"
                                 "joint j = revolute(ground, a, at=[0, 0, 0], axis=[0, 0, 1])\n"
                                 "joint k = revolute(ground, a, at=[0, 0, 1], axis=[0, 0, -1])\n"
                                 "start j.angle = 9\npotential (j.angle - 30)^2",
                                 "");
  cdae_point *point = rest_of(run, NULL, NULL);
  EXPECT_NEAR(at_point(run, point, "j.angle"), 30, 1e-10);
  EXPECT_NEAR(at_point(run, point, "k.angle"), -30, 1e-10);
  cdae_point_free(point);
  simulation_end(run);
}

Test(equilibrium, never_takes_a_loop_apart) {
  simulation run = simulation_of("let z = [0, 0, 1]\nbody p(1, [1, 1, 1], [0.5, 0, 0])\n"
                                 "body q(1, [1, 1, 1], [2.5, 2, 0])\nbody r(1, [1, 1, 1], [4, 2, 0])\n"
                                 "joint a = revolute(ground, p, at=[0, 0, 0], axis=z)\n"
                                 "joint b = revolute(p, q, at=[1, 0, 0], axis=z)\n"
                                 "joint c = revolute(q, r, at=[4, 4, 0], axis=z)\n"
                                 "joint d = revolute(ground, r, at=[4, 0, 0], axis=z)\n"
                                 "gravity [0, -9.81, 0]\ninput u = 0\nforce u on a.angle",
                                 "");
  cdae_point *point = rest_of(run, "d.angle = 0.5", NULL); /* the rocker swings up to asin(1/2) */
  EXPECT_NEAR(at_point(run, point, "a.angle") + at_point(run, point, "b.angle") + at_point(run, point, "c.angle"), 0.5,
              1e-10);
  cdae_point_free(point);
  cdae_error error;
  cr_assert_null(cdae_point_equilibrium(run.sim, "d.angle = 2.7", NULL, &error)); /* only the crossed linkage can */
  EXPECT_CONTAINS(error.message, "out of reach");
  simulation_end(run);
}

Test(equilibrium, follows_a_geared_joint_through_many_turns) {
  simulation run =
      simulation_of("gravity [0, -1, 0]\nbody a(1, [1, 1, 1], [1, 0, 0])\nbody b(1, [1, 1, 1], [3, 0, 0])\n"
                    "joint j = revolute(ground, a, at=[0, 0, 0], axis=[0, 0, 1])\n"
                    "joint k = revolute(ground, b, at=[2, 0, 0], axis=[0, 0, 1])\n"
                    "constraint k.angle = -50*j.angle\ninput u = 0\nforce u on k.angle",
                    "");
  cdae_point *point = rest_of(run, "j.angle = 1", NULL);
  EXPECT_NEAR(at_point(run, point, "u"), cos(50) - cos(1) / 50, 1e-10);
  cdae_point_free(point);
  simulation_end(run);
}
