/* Inverse dynamics and actuators with contacts, discrete values and `when`. */
#include "control/support.h"
#include <stdio.h>

TestSuite(driving, .timeout = 120);

static simulation inverse_of(const char *text, const char *tracks, const char *solver) {
  simulation plain = simulation_of(text, "");
  cdae_error error;
  simulation made = {cdae_model_inverse(plain.model, tracks, NULL, &error), NULL};
  cr_assert_not_null(made.model, "%s", error.message);
  made.sim = cdae_sim_new(made.model, &error);
  cr_assert_eq(cdae_sim_option(made.sim, "solver", solver), CDAE_OK);
  simulation_end(plain);
  return made;
}

/* The torque is 0.35 angle'' + 5 cos(angle), and what the friction takes. */
#define ARM                                                                                                            \
  "gravity [0, 0, -10]\nbody rod(mass = 1, inertia = 0.1, at = [0.5, 0, 0])\ninput tau = 0\n"                          \
  "joint pin = revolute(ground, rod, at = [0, 0, 0], axis = [0, -1, 0])\nforce tau on pin.angle\n"                     \
  "constraint low: pin.angle >= 0\nconstraint high: pin.angle <= 1.5\noutput alpha = pin.angle''\n"

static const char *const solvers[] = {"ida", "rk"};

Test(driving, an_arm_leaves_its_stop_and_turns_back_against_its_friction) {
  for (int k = 0; k < 2; k++) {
    simulation run = inverse_of(ARM "friction f: 0.3 on pin.angle'", "pin.angle = (1 - cos(2*t))/2", solvers[k]);
    for (int row = 0; row < 8; row++) {
      double t = 0.4 * row, friction = sin(2 * t) >= 0 ? -0.3 : 0.3;
      advance_to(run, t);
      EXPECT_NEAR(value_of(run, "tau"), 0.7 * cos(2 * t) + 5 * cos((1 - cos(2 * t)) / 2) - friction, 1e-9);
      EXPECT_NEAR(value_of(run, "f"), friction, 1e-9);
      EXPECT_NEAR(value_of(run, "low"), 0, 1e-9);
    }
    simulation_end(run);
  }
}

/* At a steady rate of 1, the pin gives the weight and the centripetal force. */
Test(driving, friction_follows_the_reaction_until_a_stop_ends_the_motion) {
  for (int k = 0; k < 2; k++) {
    simulation run = inverse_of(ARM "friction 0.05*norm(pin.force) on pin.angle'", "pin.angle = t", solvers[k]);
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "tau"), 5 * cos(1) + 0.05 * hypot(0.5 * cos(1), 10 - 0.5 * sin(1)), 1e-9);
    cr_expect_eq(cdae_sim_advance(run.sim, 2), CDAE_ERROR_SOLVER);
    EXPECT_SAYS(cdae_sim_error(run.sim)->message, "`high`");
    simulation_end(run);
  }
}

Test(driving, friction_on_a_vector_opposes_the_slip) {
  simulation run = inverse_of("coord p[2]\ninput F[2] = 0\nkinetic dot(p', p')/2\nforce F on p\nfriction 2 on p'",
                              "p = [cos(t), sin(t)]", "rk");
  advance_to(run, 2);
  EXPECT_NEAR(value_of(run, "F[1]"), -cos(2) - 2 * sin(2), 1e-9);
  EXPECT_NEAR(value_of(run, "F[2]"), -sin(2) + 2 * cos(2), 1e-9);
  simulation_end(run);
}

Test(driving, a_when_changes_the_load) {
  for (int k = 0; k < 2; k++) {
    simulation run = inverse_of("discrete m = 1\ncoord x\ninput F = 0\nkinetic m*x'^2/2\nforce F on x\n"
                                "when x > 1\n set m = 3\nend",
                                "x = t^2", solvers[k]);
    advance_to(run, 0.9);
    EXPECT_NEAR(value_of(run, "F"), 2, 1e-9);
    advance_to(run, 1.1);
    EXPECT_NEAR(value_of(run, "F"), 6, 1e-9);
    simulation_end(run);
  }
}

Test(driving, the_tracks_must_fix_the_motion_without_a_contact) {
  static const char *const holds[] = {"constraint c: y >= 0", "constraint c: y = 0 while t < 1"};
  for (int k = 0; k < 2; k++) {
    char text[200];
    (void)snprintf(text, sizeof text, "coord x\ncoord y\ninput F = 0\nkinetic x'^2 + y'^2\nforce [F, -1] on [x, y]\n%s",
                   holds[k]);
    simulation run = inverse_of(text, "x = t^2", "rk");
    if (k) advance_to(run, 0.5);
    if (k) EXPECT_NEAR(value_of(run, "c"), 1, 1e-9);
    cr_expect_neq(cdae_sim_advance(run.sim, 2), CDAE_OK);
    EXPECT_SAYS(cdae_sim_error(run.sim)->message, "degree of freedom open");
    simulation_end(run);
  }
}

/* Returns the one input for the one target, after checking that it gives that; or NaN. */
static double actuate(simulation run, const char *target, const char *input, double wanted) {
  cdae_actuator *actuator = cdae_sim_actuator(run.sim, target, input);
  cr_assert_not_null(actuator, "%s", cdae_sim_error(run.sim)->message);
  double value = NAN;
  if (cdae_actuator_solve(actuator, &wanted, 1, &value, 1) == CDAE_OK) {
    set_value(run, input, value);
    EXPECT_NEAR(value_of(run, target), wanted, 1e-8);
  }
  cdae_actuator_free(actuator);
  return value;
}

Test(driving, an_actuator_starts_a_joint_against_its_friction_and_not_into_its_stop) {
  simulation run = simulation_of(ARM "friction f: 0.3 on pin.angle'", "");
  EXPECT_NEAR(actuate(run, "alpha", "tau", 0), 5, 1e-9);
  cr_expect(isnan(actuate(run, "alpha", "tau", -2)));
  EXPECT_SAYS(cdae_sim_error(run.sim)->message, "`low`");
  EXPECT_NEAR(actuate(run, "alpha", "tau", 2), 6, 1e-9);
  advance_to(run, 0.1);
  EXPECT_NEAR(actuate(run, "alpha", "tau", -2), 5 * cos(value_of(run, "pin.angle")) - 0.4, 1e-9);
  simulation_end(run);
}

/* A box of mass 1 rides on a cart of mass 2, and slips once the cart's acceleration passes 3. */
Test(driving, an_actuator_lets_a_passive_contact_stick_or_slip) {
  simulation run =
      simulation_of("coord x\ncoord s\ncoord y\ninput F = 0\nkinetic x'^2 + (s'^2 + y'^2)/2\npotential 10*y\n"
                    "force F on x\nconstraint n: y >= 0\nfriction 0.3*n on s' - x'",
                    "");
  EXPECT_NEAR(actuate(run, "x''", "F", 2), 6, 1e-9);
  EXPECT_NEAR(actuate(run, "x''", "F", -5), -13, 1e-9);
  simulation_end(run);
}

Test(driving, an_actuator_presses_on_a_wall_and_refuses_a_jump) {
  simulation run = simulation_of("coord x\ninput F = 0\nkinetic x'^2/2\nforce F on x\nconstraint wall: x <= 0", "");
  EXPECT_NEAR(actuate(run, "wall", "F", -4), 4, 1e-9);
  simulation_end(run);
  run = simulation_of("coord x\ninput F = 0\nkinetic x'^2/2\nforce F on x\nfriction f: 1 on x' static 2", "");
  cr_expect(isnan(actuate(run, "x''", "F", 0.5)));
  EXPECT_SAYS(cdae_sim_error(run.sim)->message, "`f`");
  simulation_end(run);
}
