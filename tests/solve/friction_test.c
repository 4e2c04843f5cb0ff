#include "support/both_solvers.h"
#include <stdio.h>

TestSuite(friction, .timeout = 60);

#define STUCK "coord x = 0.3\ncoord y = 0\nkinetic (x'^2 + y'^2)/2\npotential x^2/2\nforce -0.5*sign(x') on x\n"

Test(friction, a_stuck_block_is_at_rest_for_every_other_test_of_its_speed) {
  WITH_BOTH_SOLVERS(run,
                    STUCK "force if(x' > 0, 1, 0) + if(x' < 0, 2, 0) + if(abs(x') > 0, 4, 0) + abs(x') on y\n"
                          "state moving = 0\nrate moving = (x' > 0) + (x' < 0 or x' > 0)\nstate still = 0\nrate still "
                          "= x' >= 0 and x' <= 0\n"
                          "output holding = -0.5*sign(x')\noutput forward = x' > 0\noutput not_back = x' >= 0",
                    "") {
    advance_to(run, 10);
    cr_expect_eq(value_of(run, "x"), 0.3);
    cr_expect_eq(value_of(run, "y"), 0);
    cr_expect_eq(value_of(run, "moving"), 0);
    cr_expect_eq(value_of(run, "forward"), 0);
    cr_expect_eq(value_of(run, "not_back"), 1);
    EXPECT_NEAR(value_of(run, "still"), 10, 1e-12);
    EXPECT_NEAR(value_of(run, "holding"), 0.3, 1e-14);
  }
}

Test(friction, a_comparison_can_do_the_holding) {
  WITH_BOTH_SOLVERS(run, "coord x = 0\nkinetic x'^2/2\nlet f = if(x' > 0, -2, 3)\nforce f + t on x\noutput held = f",
                    "") {
    advance_to(run, 1.5);
    EXPECT_NEAR(value_of(run, "x"), 0, 1e-15);
    EXPECT_NEAR(value_of(run, "held"), -1.5, 1e-12);
    advance_to(run, 5);
    EXPECT_NEAR(value_of(run, "x"), 27.0 / 6, 1e-6);
  }
}

/* Pulled by t, it holds until 3, and then x'' = t - 2. */
Test(friction, static_friction_holds_to_its_own_limit) {
  static const char *const laws[] = {"if(abs(x') > 0, 2, 3)",      "if(abs(x') <= 0, 3, 2)",
                                     "if(x' > 0 or x' < 0, 2, 3)", "if(abs(x') < 1e-9, 3, 2)",
                                     "(2 + exp(-abs(x')/1e-9))",   "(2 + exp(-(x'/1e-9)^2))"};
  for (size_t i = 0; i < sizeof laws / sizeof *laws; i++) {
    char text[200];
    (void)snprintf(text, sizeof text, "coord x = 0\nkinetic x'^2/2\nforce t - %s*sign(x') on x", laws[i]);
    WITH_BOTH_SOLVERS(run, text, "") {
      advance_to(run, 2.999);
      cr_expect(fabs(value_of(run, "x")) < 1e-14, "%s", laws[i]);
      advance_to(run, 4);
      cr_expect(fabs(value_of(run, "x") - (1.0 / 2 + 1.0 / 6)) < 1e-4, "%s: %g", laws[i], value_of(run, "x"));
    }
  }
}

Test(friction, a_block_that_a_state_pulls_on_sticks_at_no_cost) {
  WITH_BOTH_SOLVERS(run, "coord x = 0\nkinetic x'^2/2\nstate f = 0\nrate f = 0.9*sin(t) - f\nforce f - sign(x') on x",
                    "") {
    advance_to(run, 20);
    EXPECT_NEAR(value_of(run, "x"), 0, 1e-15);
    EXPECT_NEAR(value_of(run, "f"), 0.45 * (sin(20) - cos(20) + exp(-20)), 1e-6);
    cr_expect_lt(cdae_sim_stat(run.sim, "steps"), 1000);
  }
}

/* Block k starts at the speed k/N, and so slides (k/N)^2/2. */
Test(friction, many_blocks_stick_one_after_another) {
  WITH_BOTH_SOLVERS(run,
                    "const N = 60\ncoord x[N] = 0\nfor k in 1:N\nstart x[k]' = k/N\nend\nkinetic dot(x', x')/2\n"
                    "force -sign(x') on x",
                    "") {
    double x[60];
    advance_to(run, 2);
    cr_assert_eq(cdae_sim_get(run.sim, "x", x, 60), CDAE_OK);
    for (int k = 1; k <= 60; k++) EXPECT_NEAR(x[k - 1], k * k / 7200.0, 1e-7);
  }
}

/* The upper block slips until both have the speed 1/3, and they then go on as one. */
Test(friction, two_blocks_lock_and_keep_their_momentum) {
  WITH_BOTH_SOLVERS(run, "coord a = 0\ncoord b = 0\nstart a' = 1\nkinetic a'^2/2 + b'^2\nforce -sign(a' - b') on a - b",
                    "") {
    advance_to(run, 100);
    EXPECT_NEAR(value_of(run, "a'"), 1.0 / 3, 1e-12);
    EXPECT_NEAR(value_of(run, "a") - value_of(run, "b"), 1.0 / 3, 1e-7);
  }
}

#define BLOCK "coord x = 0\nkinetic x'^2/2\n"

/* The friction holds the block against sin(t), so it is -sin(t). */
Test(friction, a_function_of_the_holding_force_is_of_its_value) {
  const char *models[] = {"let F = -2*sign(x')\n", "param mu = 3\nlet F = -mu*(1 + t)*sign(x')\n"};
  for (int i = 0; i < 2; i++) {
    char text[400];
    snprintf(text, sizeof text,
             BLOCK "%sforce sin(t) + F on x\noutput size = abs(F)\noutput high = abs(F) > 0.9\nstate squares = 0\n"
                   "rate squares = F^2\nstate sizes = 0\nrate sizes = abs(F)",
             models[i]);
    WITH_BOTH_SOLVERS(run, text, "") {
      advance_to(run, 4);
      EXPECT_NEAR(value_of(run, "size"), -sin(4), 1e-12);
      cr_expect_eq(value_of(run, "high"), 0);
      EXPECT_NEAR(value_of(run, "squares"), 2 - sin(8) / 4, 1e-5);
      EXPECT_NEAR(value_of(run, "sizes"), 3 + cos(4), 1e-5);
    }
  }
  WITH_BOTH_SOLVERS(run, BLOCK "let F = -2*sign(x')\nforce t + F on x\nstop when abs(F) > 1.5", "") {
    cdae_sim_advance(run.sim, 3);
    EXPECT_NEAR(cdae_sim_time(run.sim), 1.5, 1e-9);
  }
}

/* A belt at the speed 1 has taken the block along by t = 1, and has slipped by 1/2. */
Test(friction, a_speed_over_its_size_is_its_sign) {
  const char *laws[] = {"(v - x')/abs(v - x')",          "-(x' - v)/abs(v - x')",     "-abs(x' - v)/(x' - v)",
                        "-v*3*(x' - v)*v/abs(x' - v)/3", "(v - x')/sqrt((v - x')^2)", "(v - x')/sqrt((x' - v)^2)"};
  for (int i = 0; i < 6; i++) {
    char text[200];
    snprintf(text, sizeof text, BLOCK "param v = 1\nforce %s on x", laws[i]);
    WITH_BOTH_SOLVERS(run, text, "") {
      advance_to(run, 3);
      EXPECT_NEAR(value_of(run, "x"), 2.5, 1e-7);
    }
  }
}

Test(friction, a_redundant_friction_may_fade_away) {
  WITH_BOTH_SOLVERS(
      run,
      "body a(1, [0.1, 0.1, 0.1], at = [0.5, 0, 0])\nbody b(1, [0.1, 0.1, 0.1], at = [1.5, 0, 0])\n"
      "joint j = revolute(ground, a, at = [0, 0, 0], axis = [0, 0, 1])\n"
      "joint k = revolute(a, b, at = [1, 0, 0], axis = [0, 0, 1])\nstart j.angle = 0.3\nstart k.angle = 1\n"
      "force -max(0, 1 - t)*sign(j.angle') on j.angle\nforce -sign(k.angle') on k.angle\n"
      "force -sign(j.angle' + k.angle') on j.angle + k.angle",
      "") {
    advance_to(run, 3);
    EXPECT_NEAR(value_of(run, "j.angle"), 0.3, 1e-10);
    EXPECT_NEAR(value_of(run, "k.angle"), 1, 1e-10);
  }
}

/* Each hinge of a level chain bears the moment of the links beyond it, 10 (0.1 k)^2/0.2 for k links. A friction just
 * above the root's holds all. With less, the chain falls, and its energy with it. */
Test(friction, holds_or_frees_each_hinge_of_a_long_chain) {
  for (int holds = 0; holds < 2; holds++) {
    char text[500];
    snprintf(text, sizeof text,
             "gravity [0, 0, -10]\nlet b[0] = ground\nfor k in 1:40\nbody b[k](1, 0.01, at = [(k - 0.5)/10, 0, 0])\n"
             "joint j[k] = revolute(b[k - 1], b[k], at = [(k - 1)/10, 0, 0], axis = [0, 1, 0])\n"
             "force -%d*sign(j[k].angle') on j[k].angle\nend\n",
             holds ? 801 : 5);
    WITH_BOTH_SOLVERS(run, text, "") {
      advance_to(run, 0.01);
      EXPECT_NEAR(value_of(run, "b[40].pos[3]"), holds ? 0 : -5e-4, holds ? 1e-12 : 5e-5);
      cr_expect_leq(value_of(run, "system.energy"), 1e-9);
    }
  }
}
