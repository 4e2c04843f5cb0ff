#include "control/support.h"

TestSuite(inverse, .timeout = 120);

static simulation inverse_of(const char *text, const char *tracks, const char *free_names) {
  cdae_error error;
  cdae_model *model = cdae_model_parse(text, &error);
  cr_assert_not_null(model, "%s", error.message);
  simulation made = {.model = cdae_model_inverse(model, tracks, free_names, &error)};
  cr_assert_not_null(made.model, "%s", error.message);
  cr_expect_eq(cdae_model_count(made.model, CDAE_SLOTS), cdae_model_count(model, CDAE_SLOTS));
  cdae_model_free(model);
  made.sim = cdae_sim_new(made.model, NULL);
  return made;
}

Test(inverse, gives_the_arm_s_textbook_torques_with_both_solvers_and_any_parameter) {
  simulation run = inverse_of(cartesian_arm, "shoulder = 0.3 + sin(2*t)\nelbow = 1 - 0.2*t^2", NULL);
  uint64_t seed = 5;
  for (int trial = 0; trial < 4; trial++) {
    double g = random_between(&seed, 0, 20);
    cr_assert(!cdae_sim_reset(run.sim) && !cdae_sim_option(run.sim, "solver", trial % 2 ? "rk" : "ida"));
    set_value(run, "g", g);
    for (int row = 0; row < 5; row++) {
      double t = 0.5 * row;
      double tau[2];
      arm_torques((double[]){0.3 + sin(2 * t), 1 - 0.2 * t * t}, (double[]){2 * cos(2 * t), -0.4 * t},
                  (double[]){-4 * sin(2 * t), -0.4}, g, tau);
      advance_to(run, t);
      EXPECT_NEAR(value_of(run, "tau[1]"), tau[0], 1e-10);
      EXPECT_NEAR(value_of(run, "tau[2]"), tau[1], 1e-10);
    }
    cr_expect_null(cdae_sim_warning(run.sim, 0));
  }
  simulation_end(run);
}

static const char slider[] = "coord x = 5\ninput F = 0 within -3, 3 every 0.1\ninput w = 0\nkinetic x'^2\n"
                             "force F + w*abs(w) - sign(x') on x\nstate work = 0\nrate work = F*x'";

Test(inverse, feeds_states_and_warns_of_limits_without_applying_them) {
  simulation run = inverse_of(slider, "x = t + t^3/6", "F");
  advance_to(run, 0.9);
  cr_expect_null(cdae_sim_warning(run.sim, 0));
  advance_to(run, 2);
  EXPECT_NEAR(value_of(run, "F"), 5, 1e-12);
  EXPECT_NEAR(value_of(run, "work"), 9 - 1 + 2 + 8.0 / 6, 1e-6); /* the kinetic energy gained, and the friction */
  EXPECT_SAYS(cdae_sim_warning(run.sim, 0), "`F` has passed its upper limit of 3");
  cr_expect_null(cdae_sim_warning(run.sim, 1));
  simulation_end(run);
}

Test(inverse, solves_for_an_input_that_enters_nonlinearly) {
  simulation run = inverse_of(slider, "x = 10*t - t^3", "w");
  EXPECT_NEAR(value_of(run, "w"), 1, 1e-12);
  advance_to(run, 1);
  EXPECT_NEAR(value_of(run, "w"), -sqrt(11), 1e-12);
  simulation_end(run);
}

Test(inverse, shares_spare_inputs_by_least_squares) {
  simulation run = inverse_of("coord x\ninput u[2] = 0\nkinetic x'^2/2\nforce u[1] + 2*u[2] on x", "x = 5*t^2", NULL);
  EXPECT_NEAR(value_of(run, "u[1]"), 2, 1e-10);
  EXPECT_NEAR(value_of(run, "u[2]"), 4, 1e-10);
  simulation_end(run);
}

Test(inverse, leaves_the_whole_force_to_a_constraint_that_the_tracks_repeat) {
  simulation run = inverse_of("coord p[2]\ninput tau = 0\nkinetic dot(p', p')/2\npotential 10*p[2]\n"
                              "constraint rod: norm(p) = 1\nforce tau on atan2(p[1], -p[2])",
                              "p = [sin(2*t + 0.1), -cos(2*t + 0.1)]", NULL);
  advance_to(run, 0.45);
  EXPECT_NEAR(value_of(run, "tau"), 10 * sin(1), 1e-10);
  EXPECT_NEAR(value_of(run, "rod"), -4 - 10 * cos(1), 1e-9);
  cr_expect_null(cdae_sim_warning(run.sim, 0));
  simulation_end(run);
}

Test(inverse, keeps_newton_s_law_with_as_many_inputs_as_tracks_that_repeat_a_constraint) {
  simulation run = inverse_of("coord p[2] ~ [1, 0]\ninput u[2] = 0\nkinetic dot(p', p')/2\npotential p[2]\n"
                              "force u on p\nconstraint c: dot(p, p) = 1",
                              "p = [cos(t), sin(t)]", NULL);
  for (int t = 0; t < 3; t++) { /* the least input bears only the weight along the circle */
    advance_to(run, t);
    EXPECT_NEAR(value_of(run, "u[1]"), -cos(t) * sin(t), 1e-8);
    EXPECT_NEAR(value_of(run, "u[2]"), cos(t) * cos(t), 1e-8);
    EXPECT_NEAR(value_of(run, "c"), (sin(t) - 1) / 2, 1e-8);
  }
  simulation_end(run);
}

Test(inverse, names_the_time_at_which_an_input_ceases_to_exist) {
  simulation run = inverse_of("coord x\ninput u = 0\nkinetic x'^2/2\npotential 4*x\nforce u^2 on x", "x = -t^3", NULL);
  cr_expect_eq(cdae_sim_advance(run.sim, 1), CDAE_ERROR_SOLVER);
  EXPECT_CONTAINS(cdae_sim_error(run.sim)->message, "at t = 0.6666"); /* u^2 = 4 - 6t */
  simulation_end(run);
}

Test(inverse, passes_a_dead_centre_that_takes_no_force) {
  simulation run = inverse_of("body a(mass = 1, inertia = [1, 1, 1], at = [1, 0, 0])\n"
                              "joint k = revolute(ground, a, at = [0, 0, 0], axis = [0, 0, 1])\n"
                              "start k.angle = -1\ninput u = 0\nforce u on k.angle",
                              "a.pos[1] = cos(t + 1)", NULL);
  advance_to(run, 4);
  EXPECT_NEAR(value_of(run, "k.angle"), -5, 1e-7);
  EXPECT_NEAR(value_of(run, "u"), 0, 1e-7);
  simulation_end(run);
}

Test(inverse, finds_a_pole_under_a_tiny_load) {
  simulation run = inverse_of("coord a\ninput G = 0\nkinetic a'^2\npotential 1e-9*a\nforce G on sin(a)", "a = t", NULL);
  cr_expect_eq(cdae_sim_advance(run.sim, 2), CDAE_ERROR_SOLVER);
  EXPECT_CONTAINS(cdae_sim_error(run.sim)->message, "at t = 1.570"); /* G = 1e-9 / cos(t) */
  simulation_end(run);
}

Test(inverse, drives_a_commanded_motion) {
  simulation run = inverse_of("input u = 0\nmotion s = 3\nrate s' = u - 5*s'\ncoord y\nkinetic y'^2\npotential 20*y\n"
                              "constraint rope: y = -s",
                              "y = t^2 - 3", NULL);
  advance_to(run, 0.5);
  EXPECT_NEAR(value_of(run, "u"), -7, 1e-6);
  EXPECT_NEAR(value_of(run, "rope"), 24, 1e-6);
  simulation_end(run);
}

Test(inverse, turns_a_hinged_body_and_gives_its_reactions) {
  simulation run =
      inverse_of("gravity [0, 0, -10]\nbody rod(mass = 3, inertia = [0.01, 0.25, 0.25], at = [0.5, 0, 0])\n"
                 "joint hinge = revolute(ground, rod, at = [0, 0, 0], axis = [0, 1, 0])\n"
                 "start rod.rpy = 0\ninput tau = 0\nforce tau on hinge.angle",
                 "hinge.angle = 3 + 2*t^2", NULL);
  advance_to(run, 2);
  EXPECT_NEAR(value_of(run, "tau"), 4 - 15 * cos(11), 1e-9);
  EXPECT_NEAR(value_of(run, "hinge.torque[2]"), 4 - 15 * cos(11), 1e-9);
  simulation_end(run);
}

Test(inverse, says_why_it_cannot_follow) {
  static const struct {
    const char *tracks, *free_names, *says;
    cdae_status status;
  } cases[] = {{"x = t", NULL, "leave 1 degree of freedom open", CDAE_ERROR_USAGE},
               {"x = t^2\na = 1", "G", "needs a force on `x`", CDAE_ERROR_SOLVER},
               {"x = t\na = t", NULL, "at t = 1.5708, `G` cannot follow", CDAE_ERROR_SOLVER},
               {"x = 0\nsin(2*a) = t", NULL, "locks up", CDAE_ERROR_SOLVER}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    simulation run = inverse_of("coord x\ncoord a\ninput F = 0\ninput G = 0\nkinetic x'^2 + a'^2\npotential a\n"
                                "force F on x\nforce G on sin(a)",
                                cases[i].tracks, cases[i].free_names);
    cr_expect_eq(cdae_sim_advance(run.sim, 2), cases[i].status, "%s", cases[i].tracks);
    EXPECT_CONTAINS(cdae_sim_error(run.sim)->message, cases[i].says);
    simulation_end(run);
  }
}

Test(inverse, refuses_wrong_use) {
  simulation plain = simulation_of("param k = 1\ncoord x\ninput F = 0\nkinetic x'^2\nforce F on x", "");
  cdae_error error;
  cr_expect_null(cdae_model_inverse(plain.model, NULL, NULL, &error));
  EXPECT_CONTAINS(error.message, "needs a motion to follow");
  cr_expect_null(cdae_model_inverse(plain.model, "x = t", "k", &error));
  EXPECT_CONTAINS(error.message, "`k` is not an input");
  simulation_end(plain);
  simulation run = inverse_of(slider, "x = t", "F");
  cr_expect_null(cdae_point_present(run.sim, NULL));
  cr_expect_null(cdae_sim_actuator(run.sim, "x''", NULL));
  set_value(run, "F", 1);
  cr_expect_eq(cdae_sim_advance(run.sim, 1), CDAE_ERROR_USAGE);
  simulation_end(run);
}

Test(inverse, an_actuator_gives_the_textbook_torques_along_a_run) {
  simulation run = simulation_of(cartesian_arm, "");
  cdae_actuator *motors = cdae_sim_actuator(run.sim, "dw", NULL);
  cdae_actuator *hand = cdae_sim_actuator(run.sim, "b''", "tau");
  cr_assert(motors && hand, "%s", cdae_sim_error(run.sim)->message);
  uint64_t seed = 6;
  for (int trial = 1; trial <= 10; trial++) {
    double wanted[2] = {random_between(&seed, -5, 5), random_between(&seed, -5, 5)};
    double q[2], w[2], found[2], tau[2]; // NOLINT(readability-isolate-declaration)
    advance_to(run, 0.05 * trial);
    cr_assert(!cdae_sim_get(run.sim, "q", q, 2) && !cdae_sim_get(run.sim, "w", w, 2) &&
              !cdae_actuator_solve(motors, wanted, 2, found, 2));
    arm_torques(q, w, wanted, 9.81, tau);
    EXPECT_NEAR(found[0], tau[0], 1e-10);
    EXPECT_NEAR(found[1], tau[1], 1e-10);
    cr_assert(!cdae_actuator_solve(hand, wanted, 2, found, 2) && !cdae_sim_set(run.sim, "tau", found, 2));
    EXPECT_NEAR(value_of(run, "b[2]''"), wanted[1], 1e-9);
  }
  simulation_end(run);
}

Test(inverse, an_actuator_lets_the_rest_move_and_refuses_the_impossible) {
  simulation run = simulation_of_shipped("cart_rod", "");
  double force = NAN;
  cr_assert(!cdae_actuator_solve(cdae_sim_actuator(run.sim, "z''", "F"), &(double){16}, 1, &force, 1));
  EXPECT_NEAR(force, 16 * (1 + 0.25 / 4), 1e-12); /* a free upright rod adds a quarter of its mass; no limit acts */
  cdae_actuator *both = cdae_sim_actuator(run.sim, "z'', θ''", NULL);
  cr_expect_eq(cdae_actuator_solve(both, (double[]){1, 1}, 2, &force, 1), CDAE_ERROR_SOLVER);
  EXPECT_NEAR(force, 17, 1e-12);
  cr_expect_eq(cdae_actuator_solve(both, (double[]){1, 1}, 1, &force, 1), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_actuator_solve(both, (double[]){1, NAN}, 2, &force, 1), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_actuator_solve(NULL, NULL, 0, NULL, 0), CDAE_ERROR_USAGE);
  cr_expect_null(cdae_sim_actuator(run.sim, "z'", NULL));
  EXPECT_CONTAINS(cdae_sim_error(run.sim)->message, "no input can change `z'` at once");
  simulation_end(run);
}

/* The sanitizers find what is freed twice or never. */
Test(inverse, an_actuator_may_be_freed_before_or_after_its_sim_or_never) {
  simulation run = simulation_of("coord x\ninput F = 0\nkinetic 3*x'^2/2\nforce F on x", "");
  cdae_actuator *early = cdae_sim_actuator(run.sim, "x''", NULL);
  cdae_actuator *late = cdae_sim_actuator(run.sim, "x''", NULL);
  cr_assert(early && late && cdae_sim_actuator(run.sim, "x''", NULL));
  double force = NAN;
  cr_assert(!cdae_actuator_solve(early, &(double){1}, 1, &force, 1));
  cdae_actuator_free(early);
  cdae_actuator_free(NULL);
  advance_to(run, 1);
  cr_assert(!cdae_actuator_solve(late, &(double){2}, 1, &force, 1));
  EXPECT_NEAR(force, 6, 1e-12);
  cdae_sim_free(run.sim);
  cr_expect_eq(cdae_actuator_solve(late, &(double){2}, 1, &force, 1), CDAE_ERROR_USAGE);
  cdae_actuator_free(late);
  run.sim = NULL;
  simulation_end(run);
}

Test(inverse, tracks_that_repeat_a_constraint_apply_no_force) {
  simulation run = simulation_of("coord p[2] ~ [1, 0]\ninput u[2] = 0\nkinetic dot(p', p')/2\npotential p[2]\n"
                                 "force u on p\nconstraint c1: dot(p, p) = 1",
                                 "");
  cdae_error error;
  cdae_model *model = cdae_model_inverse(run.model, "p = [cos(t), sin(t)]", NULL, &error);
  cr_assert_not_null(model, "%s", error.message);
  simulation inverse = {.model = model, .sim = cdae_sim_new(model, NULL)};
  EXPECT_NEAR(value_of(inverse, "u[1]"), 0, 1e-8);
  EXPECT_NEAR(value_of(inverse, "u[2]"), 1, 1e-8);
  EXPECT_NEAR(value_of(inverse, "c1"), -0.5, 1e-8);
  simulation_end(inverse);
  simulation_end(run);
}
