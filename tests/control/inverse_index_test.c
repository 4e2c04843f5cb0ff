/* Tracks that the inputs do not reach at once, and freedoms that the tracks leave open. */
#include "control/support.h"
#include <stdio.h>

TestSuite(inverse_index, .timeout = 120);

static const char *const solvers[] = {"ida", "rk"};

static simulation following(const char *text, const char *tracks, const char *solver) {
  cdae_error error;
  cdae_model *model = cdae_model_parse(text, &error);
  cr_assert_not_null(model, "%s", error.message);
  simulation made = {.model = cdae_model_inverse(model, tracks, NULL, &error)};
  cr_assert_not_null(made.model, "%s", error.message);
  cdae_model_free(model);
  made.sim = cdae_sim_new(made.model, NULL);
  cr_assert(!cdae_sim_option(made.sim, "solver", solver) && !cdae_sim_option(made.sim, "tol", "1e-10"));
  return made;
}

static void expect_refusal(const char *text, const char *tracks, const char *says) {
  for (int k = 0; k < 2; k++) {
    simulation run = following(text, tracks, solvers[k]);
    cr_expect_neq(cdae_sim_advance(run.sim, 2), CDAE_OK, "%s", tracks);
    EXPECT_SAYS(cdae_sim_error(run.sim)->message, says);
    simulation_end(run);
  }
}

#define ELASTIC "param k = 4\ncoord a\ncoord b = 0\nkinetic (a'^2 + b'^2)/2\npotential k/2*(a - b)^2\n"
#define TORQUE "input tau = 0\nforce tau on a\n"
#define MOTOR "input volts = 0\nstate i = 0\nrate i = (volts - 2*i - 0.5*a')/0.1\nforce 0.5*i on a\n"

/* With b = sin(t), a = (1 - 1/k) sin(t), and tau = a'' + b''. */
Test(inverse_index, a_link_behind_a_spring_follows_for_any_stiffness) {
  uint64_t seed = 3;
  for (int trial = 0; trial < 4; trial++) {
    simulation run = following(ELASTIC TORQUE, "b = sin(t)", solvers[trial % 2]);
    double k = random_between(&seed, 2, 1000);
    set_value(run, "k", k);
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "a"), (1 - 1 / k) * sin(2), 1e-9);
    EXPECT_NEAR(value_of(run, "tau"), (1 / k - 2) * sin(2), 1e-7);
    cr_expect_null(cdae_sim_warning(run.sim, 0));
    simulation_end(run);
  }
}

/* With b = t^2, the twist d = a - b obeys 2 = 4 d + d', from its own start. */
Test(inverse_index, a_damper_beside_the_spring_leaves_half_a_freedom_open) {
  for (int k = 0; k < 2; k++) {
    simulation run = following(ELASTIC TORQUE "start a = 1\ndissipation (a' - b')^2/2", "b = t^2", solvers[k]);
    advance_to(run, 0.5);
    EXPECT_NEAR(value_of(run, "a"), 0.25 + 0.5 + 0.5 * exp(-2), 1e-7);
    EXPECT_NEAR(value_of(run, "tau"), 4 + 8 * exp(-2), 1e-6);
    simulation_end(run);
  }
}

Test(inverse_index, a_voltage_is_found_through_the_current_and_a_spring) {
  for (int k = 0; k < 2; k++) {
    simulation run = following(ELASTIC MOTOR, "b = sin(t)", solvers[k]);
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "i"), -3.5 * sin(2), 1e-8);
    EXPECT_NEAR(value_of(run, "volts"), -7 * sin(2) + (0.375 - 0.35) * cos(2), 1e-7);
    simulation_end(run);
  }
}

Test(inverse_index, a_voltage_overcomes_friction_that_slips) {
  for (int k = 0; k < 2; k++) {
    simulation run = following("coord a\nkinetic a'^2/2\nfriction f: 3 on a'\n" MOTOR, "a = t + t^2", solvers[k]);
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "volts"), 2 * 10 + 0.5 * 5, 1e-7);
    simulation_end(run);
  }
}

/* The rope lies along the load's acceleration less gravity, and the winch is a `motion`. */
Test(inverse_index, a_commanded_winch_keeps_the_load_level) {
  static const char text[] = "coord x\ncoord a\nmotion l = 3\ninput F = 0\ninput hoist = 0\nrate l' = hoist\n"
                             "let load = [x + l*sin(a), -l*cos(a)]\nkinetic x'^2 + dot(load', load')/2\n"
                             "potential 10*load[2]\nforce F on x";
  for (int k = 0; k < 2; k++) {
    simulation run = following(text, "load = [sin(t), -2]", solvers[k]);
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "x"), 0.8 * sin(2), 1e-8);
    EXPECT_NEAR(value_of(run, "l"), hypot(2, 0.2 * sin(2)), 1e-8);
    EXPECT_NEAR(value_of(run, "F"), -2.6 * sin(2), 1e-7);
    simulation_end(run);
  }
}

Test(inverse_index, bodies_on_an_elastic_joint_turn_many_times) {
  static const char text[] = "gravity [0, -10, 0]\nbody rotor(mass = 1, inertia = 0.5)\n"
                             "body link(mass = 1, inertia = 1, at = [1, 0, 0])\n"
                             "joint m = revolute(ground, rotor, at = [0, 0, 0], axis = [0, 0, 1])\n"
                             "joint j = revolute(ground, link, at = [0, 0, 0], axis = [0, 0, 1])\n"
                             "potential 50*(m.angle - j.angle)^2\ninput tau = 0\nforce tau on m.angle";
  for (int k = 0; k < 2; k++) {
    simulation run = following(text, "j.angle = 4*t", solvers[k]);
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "m.angle"), 8 + 0.1 * cos(8), 1e-8);
    EXPECT_NEAR(value_of(run, "tau"), (10 - 0.5 * 1.6) * cos(8), 1e-7);
    simulation_end(run);
  }
}

#define ARM                                                                                                            \
  "gravity [0, 0, -9.81]\nbody a(mass = 1, inertia = [0.1, 0.2, 0.15], at = [0.5, 0, 0])\n"                            \
  "body b(mass = 1, inertia = [0.1, 0.2, 0.15], at = [1.5, 0, 0.1])\n"                                                 \
  "joint j1 = revolute(ground, a, at = [0, 0, 0], axis = [0, 0, 1])\n"                                                 \
  "joint j2 = revolute(a, b, at = [1, 0, 0], axis = [0, 1, 1])\nlet q = [j1.angle, j2.angle]\ninput tau[2] = [0, 0]\n"

Test(inverse_index, the_springs_of_a_spatial_arm_carry_the_rigid_arm_s_torques) {
  static const char tracks[] = "q = [2*t, sin(t)]";
  simulation rigid = following(ARM "force tau on q", tracks, "rk");
  simulation elastic = following(ARM "coord m[2]\nkinetic dot(m', m')/20\npotential 500*dot(m - q, m - q)\n"
                                     "force tau on m\noutput spring = 1000*(m - q)",
                                 tracks, "rk");
  for (int row = 0; row < 3; row++) {
    advance_to(rigid, 0.25 * row);
    advance_to(elastic, 0.25 * row);
    EXPECT_NEAR(value_of(elastic, "spring[1]"), value_of(rigid, "tau[1]"), 1e-8);
    EXPECT_NEAR(value_of(elastic, "spring[2]"), value_of(rigid, "tau[2]"), 1e-8);
  }
  simulation_end(rigid);
  simulation_end(elastic);
}

/* The angular momentum stays 0, so the base turns back by a quarter of the wheel's angle. */
Test(inverse_index, a_floating_base_recoils) {
  static const char text[] = "body base(mass = 5, inertia = 3)\nbody wheel(mass = 1, inertia = 1)\n"
                             "joint j = revolute(base, wheel, at = [0, 0, 0], axis = [0, 0, 1])\n"
                             "input tau = 0\nforce tau on j.angle";
  for (int k = 0; k < 2; k++) {
    simulation run = following(text, "j.angle = t^2", solvers[k]);
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "base.rpy[3]"), -1, 1e-7);
    EXPECT_NEAR(value_of(run, "tau"), 1.5, 1e-7);
    simulation_end(run);
  }
}

/* The thrust points along the acceleration, which goes round a circle. */
Test(inverse_index, a_thruster_steers_through_whole_turns) {
  static const char text[] = "coord p[2]\ncoord a ~ 0.3\ninput F = 1\ninput tau = 0\nkinetic (dot(p', p') + a'^2)/2\n"
                             "force F*[cos(a), sin(a)] on p\nforce tau on a";
  simulation run = following(text, "p = -[cos(t), sin(t)]", "rk");
  advance_to(run, 7);
  EXPECT_NEAR(value_of(run, "a"), 7, 1e-8);
  EXPECT_NEAR(value_of(run, "F"), 1, 1e-8);
  simulation_end(run);
}

Test(inverse_index, yaw_goes_on_past_half_a_turn) {
  static const char text[] = "body b(mass = 1, inertia = 2)\ninput tau = 0\n"
                             "joint j = revolute(ground, b, at = [0, 0, 0], axis = [0, 0, 1])\nforce tau on j.angle";
  for (int k = 0; k < 2; k++) {
    simulation run = following(text, "b.rpy[3] = t^2", solvers[k]);
    advance_to(run, 3.2);
    EXPECT_NEAR(value_of(run, "j.angle"), 10.24, 1e-8);
    EXPECT_NEAR(value_of(run, "tau"), 4, 1e-8);
    simulation_end(run);
  }
}

Test(inverse_index, only_exponential_growth_counts_as_running_away) {
  static const char *const forces[] = {"b", "t"};
  for (int k = 0; k < 4; k++) {
    char text[200];
    (void)snprintf(text, sizeof text, "coord a\ncoord b = 1\nkinetic (a'^2 + b'^2)/2\n" TORQUE "force %s on b",
                   forces[k / 2]);
    simulation run = following(text, "a = sin(t)", solvers[k % 2]);
    advance_to(run, k < 2 ? 12 : 40);
    if (k < 2) EXPECT_NEAR(value_of(run, "b") / cosh(12), 1, 1e-6);
    if (k < 2) EXPECT_SAYS(cdae_sim_warning(run.sim, 0), "`b` runs away");
    if (k >= 2) cr_expect_null(cdae_sim_warning(run.sim, 0));
    simulation_end(run);
  }
}

Test(inverse_index, refuses_what_needs_an_infinite_input) {
  expect_refusal(ELASTIC TORQUE, "b = max(t - 1, 0)^2", "it needs 4 derivatives, and has only 2");
  expect_refusal(ELASTIC TORQUE, "b = max(t - 1, 0)^3", "it needs 4 derivatives, and has only 3");
  expect_refusal(ELASTIC MOTOR, "b = max(t - 1, 0)^4", "it needs 5 derivatives, and has only 4");
  expect_refusal(ELASTIC TORQUE, "a = max(t - 1, 0)", "it needs 2 derivatives, and has only 1");
  expect_refusal(ELASTIC MOTOR "force -(t > 1) on a", "b = sin(t)", "`i` would have to jump");
  simulation run = following(ELASTIC TORQUE, "b = max(t - 1, 0)^4", "ida");
  advance_to(run, 2);
  EXPECT_NEAR(value_of(run, "tau"), 12 + 12 + 6, 1e-7);
  simulation_end(run);
}

Test(inverse_index, a_start_is_not_overruled_where_no_input_reaches) {
  expect_refusal("coord a\ninput u = 0\nstate d = 1\nrate d = 0\nkinetic a'^2\nforce d on a", "a = 0", "cannot follow");
}

/* The model moves so by itself, so the input is only rounding. */
Test(inverse_index, a_state_may_filter_an_input_of_zero) {
  static const char text[] = "coord x = 1\nkinetic x'^2/2\npotential x^2/2\ninput u = 0\nforce u on x\n"
                             "state e = 0\nrate e = u - e\nstate f = 0\nrate f = e - f";
  for (int k = 0; k < 2; k++) {
    simulation run = following(text, "x = cos(t)", solvers[k]);
    advance_to(run, 10);
    EXPECT_NEAR(value_of(run, "f"), 0, 1e-9);
    cr_expect_lt(cdae_sim_stat(run.sim, "steps"), 5000);
    simulation_end(run);
  }
}
