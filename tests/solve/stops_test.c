/* Limits and friction on single joints: the quick ways that they have must agree with the general ones. */
#include "support/both_solvers.h"
#include "support/sanitized.h"
#include <stdio.h>

TestSuite(stops, .timeout = 120);

/* x = 1.001 sin(t) is beyond the limit for under 0.1 s. */
Test(stops, a_limit_that_is_barely_reached_is_found) {
  WITH_BOTH_SOLVERS(run, "coord x = 0\nstart x' = 1.001\nkinetic x'^2/2\npotential x^2/2\nconstraint x <= 1",
                    "tol=1e-6") {
    advance_to(run, 3);
    EXPECT_NEAR(value_of(run, "x"), cos(3 - asin(1 / 1.001)), 1e-3);
    EXPECT_NEAR(value_of(run, "system.energy"), 0.5, 1e-4);
  }
}

/* x = 16 t^2 (1 - t)^2 is at rest at both ends, and one step could take it exactly. */
Test(stops, so_is_one_between_two_moments_of_rest) {
  WITH_BOTH_SOLVERS(
      run, "coord x = 0\nstart x' = 0\nkinetic x'^2/2\nforce 32*(1 - 6*t + 6*t^2) on x\nconstraint x <= 0.9", "") {
    advance_to(run, 1);
    cr_expect_lt(value_of(run, "x"), -0.5);
  }
}

/* With y = -2 x, the levers on x are 1 for `a` and `f`, and -2 for `b` and `g`. So a load of 10 is shared as 1, 1, -2
 * and -2, unless a friction's bound or a limit's side forbids it. The gear carries what y's contacts give. */
Test(stops, geared_stops_share_a_load_by_least_squares) {
  static const double cases[][6] = {/* F, the limit of g; a, f, b, g */ {-10, 9, 1, 1, -2, -2},
                                    {-13, 0.5, 2, 2, -4, -0.5},
                                    {5, 9, 0, -1, 0, 2},
                                    {3.5, 0.5, 0, -2.5, 0, 0.5}};
  WITH_BOTH_SOLVERS(run,
                    "param F = 0\nparam G = 1\ncoord x = 0\ncoord y\nkinetic x'^2/2 + y'^2/2\nforce F on x\n"
                    "constraint gear: y + 2*x = 0\nconstraint a: x >= 0\nconstraint b: y <= 0\n"
                    "friction f: 3 on x'\nfriction g: G on y'",
                    "") {
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
      cdae_sim_reset(run.sim);
      set_value(run, "F", cases[i][0]);
      set_value(run, "G", cases[i][1]);
      advance_to(run, 1);
      for (int k = 0; k < 4; k++)
        EXPECT_NEAR(value_of(run, (const char *[]){"a", "f", "b", "g"}[k]), cases[i][2 + k], 1e-9);
      EXPECT_NEAR(value_of(run, "gear"), -cases[i][4] - cases[i][5], 1e-9);
    }
  }
}

/* The frictions hold 3 + 2, so from t = 5 the mass of 5 gains (t - 5)/5. */
Test(stops, geared_stops_let_go_together) {
  WITH_BOTH_SOLVERS(run,
                    "coord x = 0\ncoord y\nkinetic x'^2/2 + y'^2/2\nforce t on x\nconstraint y + 2*x = 0\n"
                    "constraint x >= 0\nconstraint y <= 0\nfriction 3 on x'\nfriction 1 on y'",
                    "") {
    advance_to(run, 8);
    EXPECT_NEAR(value_of(run, "x"), 27 / 30.0, 1e-6);
  }
}

/* A chain of 33 links is large enough to be looped. Its first four joints have stops. */
Test(stops, a_large_tree_agrees_with_the_absolute_formulation, .disabled = SANITIZED) {
  static const char *const names[] = {"b[33].pos[3]", "j[2].torque[2]", "hi[1]", "f[1]", "j[4].angle'"};
  static const char *const options[] = {"solver=rk formulation=absolute", "solver=rk", "solver=ida"};
  for (int floats = 0; floats < 2; floats++) {
    char model[1024];
    (void)snprintf(model, sizeof model,
                   "gravity [0, 0, -9.81]\n%s\nfor k in 1:33\nbody b[k](1, 0.2, [k - 0.5, 0, 0])\n"
                   "joint j[k] = revolute(b[k - 1], b[k], [k - 1, 0, 0], [0, 1, 0.3*sin(k)])\nend\nfor k in 1:4\n"
                   "constraint lo[k]: j[k].angle >= -0.02\nconstraint hi[k]: 2*j[k].angle <= 0.1\n"
                   "friction f[k]: 0.3*k on j[k].angle'\nend",
                   floats ? "body b[0](50, 50)\nforce [0, 0, 600] on b[0].pos" : "let b[0] = ground");
    double wanted[5];
    for (int way = 0; way < 3; way++) {
      simulation run = simulation_of(model, options[way]);
      cdae_sim_option(run.sim, "engine", "interpret");
      advance_to(run, 0.2);
      for (int k = 0; k < 5; k++) {
        if (way == 0) wanted[k] = value_of(run, names[k]);
        EXPECT_NEAR(value_of(run, names[k]), wanted[k], 1e-5 * (1 + fabs(wanted[k])));
      }
      cr_expect_lt(wanted[2], -1);
      simulation_end(run);
    }
  }
}

/* A bead of 1e-14 kg rides on a block of 1 kg, and both rest on their limits. */
Test(stops, a_heavy_body_rests_beside_a_very_light_one) {
  WITH_BOTH_SOLVERS(run,
                    "coord x = 0\ncoord y = 0\nkinetic x'^2/2 + 1e-14*(x' + y')^2/2\npotential 10*(x + 1e-14*(x + y))\n"
                    "constraint a: x >= 0\nconstraint b: y >= 0",
                    "") {
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "a"), 10, 1e-9);
    EXPECT_NEAR(value_of(run, "x"), 0, 1e-12);
    EXPECT_NEAR(value_of(run, "y"), 0, 1e-12);
  }
}

/* It lifts off at t = pi/30, and twice more. One search that halves down to rounding takes 12,000 evaluations. */
Test(stops, leaving_a_stop_is_no_jump_to_the_search) {
  WITH_BOTH_SOLVERS(run,
                    "coord y\ncoord z\nkinetic (y'^2 + z'^2)/2\nforce [sin(5*t) - 0.5, -1] on [y, z]\n"
                    "constraint [y, z] >= 0",
                    "") {
    double flight = 0.5 - M_PI / 30;
    advance_to(run, 0.5);
    EXPECT_NEAR(value_of(run, "y"), sqrt(3) / 10 * flight - (sin(2.5) - 0.5) / 25 - flight * flight / 4, 1e-8);
    advance_to(run, 3);
    cr_expect_lt(cdae_sim_stat(run.sim, "residuals"), 5000);
  }
}
