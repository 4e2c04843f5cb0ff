/* Each textbook model against its equations as derived by hand, along its own motion. */
#include "support/simulate.h"
#include <stdio.h>

TestSuite(textbook, .timeout = 120);

/* `misses` is a vector of left sides less right sides, in the model's names. `moving` must really accelerate. */
static void expect_law(const char *name, const char *misses, const char *moving, double duration) {
  char path[1024];
  (void)snprintf(path, sizeof path, "%s/models/%s.cdae", CDAE_SOURCE, name);
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_file(builder, path);
  cdae_builder_add(builder, "output miss = norm(%s)", misses);
  cdae_error error;
  simulation run = {cdae_builder_build(builder, &error), NULL};
  cdae_builder_free(builder);
  cr_assert(run.model, "%s", error.message);
  run.sim = cdae_sim_new(run.model, NULL);
  cr_assert_eq(cdae_sim_option(run.sim, "engine", "interpret"), CDAE_OK);
  double found = 0;
  cr_assert_eq(cdae_sim_duration(run.sim, &found), CDAE_OK);
  EXPECT_NEAR(found, duration, 0);
  double largest = 0;
  for (int k = 1; k <= 12; k++) {
    advance_to(run, duration * k / 12.7);
    EXPECT_NEAR(value_of(run, "miss"), 0, 1e-10);
    largest = fmax(largest, fabs(value_of(run, moving)));
  }
  cr_expect_gt(largest, 1e-3, "%s stands still", name);
  simulation_end(run);
}

Test(textbook, mass_spring) { expect_law("mass_spring", "[m*z'' + b*z' + k*z - F]", "z''", 30); }

Test(textbook, two_masses) {
  expect_law("two_masses",
             "[m1*z1'' + (b1 + b2)*z1' - b2*z2' + (k1 + k2)*z1 - k2*z2, m2*z2'' + b2*(z2' - z1') + k2*(z2 - z1) - F]",
             "z1''", 30);
}

Test(textbook, arm) {
  expect_law("arm", "[0.015*θ'' + 0.735*cos(θ) + 0.01*θ' - if(mod(t, 20) < 10, 0.2, -0.2)]", "θ''", 50);
}

Test(textbook, cart_rod) {
  expect_law(
      "cart_rod",
      "[1.25*z'' + 0.125*(cos(θ)*θ'' - θ'^2*sin(θ)) + 0.05*z' - sin(2*pi*t), 0.125*cos(θ)*z'' + θ''/12 - 1.225*sin(θ)]",
      "θ''", 15);
}

Test(textbook, satellite) {
  expect_law("satellite",
             "[5*θ'' + 0.05*(θ' - φ') + 0.1*(θ - φ) - 0.1*sin(0.2*pi*t), φ'' + 0.05*(φ' - θ') + 0.1*(φ - θ)]", "φ''",
             25);
}

Test(textbook, damped_pendulum) { expect_law("damped_pendulum", "[θ'' + b/m*θ' + g/l*sin(θ)]", "θ''", 20); }

Test(textbook, cart_pendulum) {
  expect_law("cart_pendulum", "[(M + m)*x'' + m*l*(cos(θ)*θ'' - θ'^2*sin(θ)) - F, cos(θ)*x'' + l*θ'' + g*sin(θ)]",
             "x''", 10);
}

Test(textbook, dumbbell) {
  expect_law("dumbbell",
             "[(m1 + m2)*x'' - m2*l*(sin(θ)*θ'' + cos(θ)*θ'^2) - F[1], (m1 + m2)*y'' + m2*l*(cos(θ)*θ'' - sin(θ)*θ'^2) "
             "- F[2], "
             "m2*(l*θ'' - sin(θ)*x'' + cos(θ)*y'') - F[2]*cos(θ) + F[1]*sin(θ), norm(centre'' - F/(m1 + m2))]",
             "θ''", 10);
}

Test(textbook, cart_flywheel) {
  expect_law("cart_flywheel",
             "[(M + m)*x'' + m*e*(cos(θ)*θ'' - sin(θ)*θ'^2) + k*x - F, m*e*cos(θ)*x'' + (J + m*e^2)*θ'' + kt*θ - tau]",
             "θ''", 20);
}

Test(textbook, puck_rotor) {
  expect_law("puck_rotor", "[m*x'' - F*cos(θ), m*y'' - F*sin(θ), (Jp + Jr)*θ'' + Jr*φ'', Jr*(θ'' + φ'') - tau + b*φ']",
             "y''", 10);
}

Test(textbook, crane) {
  expect_law("crane",
             "[M*x'' - F - tension*sin(θ), l*θ'' + 2*l'*θ' + cos(θ)*x'' + g*sin(θ), "
             "tension - m*(g*cos(θ) + l*θ'^2 - l'' - x''*sin(θ)), l'' - hoist]",
             "θ''", 15);
}

Test(textbook, inputs_stop_at_their_limits) {
  static const struct {
    const char *model, *input;
    double limit;
  } limits[] = {{"arm", "tau", 1}, {"cart_rod", "F", 5}, {"satellite", "tau", 5}};
  for (int i = 0; i < 6; i++) {
    simulation run = simulation_of_shipped(limits[i / 2].model, "engine=interpret");
    double sign = i % 2 ? -1 : 1;
    set_value(run, limits[i / 2].input, 100 * sign);
    EXPECT_NEAR(value_of(run, limits[i / 2].input), sign * limits[i / 2].limit, 0);
    simulation_end(run);
  }
}
