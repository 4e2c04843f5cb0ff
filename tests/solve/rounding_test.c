/* States whose rates are 0 but for rounding. */
#include "support/both_solvers.h"

TestSuite(rounding, .timeout = 60);

/* A double pendulum in a skew plane. It stays in that plane, so `off` is rounding. */
#define SKEW_PENDULUM                                                                                                  \
  "gravity [0, 0, -9.81]\nlet Q = rotz(0.6)*rotx(0.4)\nbody a(1, 0.1, Q*[1, 0, 0])\nbody b(1, 0.1, Q*[2, 0, 0])\n"     \
  "joint j = revolute(ground, a, [0, 0, 0], Q*[0, 1, 0])\njoint k = revolute(a, b, Q*[1.5, 0, 0], Q*[0, 1, 0])\n"      \
  "let off = dot(b.pos, Q*[0, 1, 0])\n"

enum { MOST_STEPS = 1000 }; /* the pendulum alone takes a quarter of these */

static int is_crawling(void *sim, double t) {
  (void)t;
  return cdae_sim_stat(sim, "steps") > MOST_STEPS;
}

static void expect_quick_zero(simulation run) {
  cdae_sim_monitor(run.sim, is_crawling, run.sim);
  advance_to(run, 0.5);
  set_value(run, "j.angle'", 1);
  advance_to(run, 1);
  EXPECT_NEAR(value_of(run, "s"), 0, 1e-9);
}

Test(rounding, a_filter_of_rounding_costs_no_steps) {
  WITH_BOTH_SOLVERS(run, SKEW_PENDULUM "state s = 0\nrate s = off - s", "") expect_quick_zero(run);
  WITH_BOTH_SOLVERS(run, SKEW_PENDULUM "state s = 1e-20\nrate s = off - s", "formulation=absolute")
  expect_quick_zero(run);
}

Test(rounding, nor_does_a_chain_of_filters) {
  WITH_BOTH_SOLVERS(
      run, SKEW_PENDULUM "state p = 0\nstate r = 0\nstate s = 0\nrate p = off - p\nrate r = p - r\nrate s = r - s", "")
  expect_quick_zero(run);
}

/* The terms of its rate are 1e12 times the state, but it forgets their rounding as quickly. */
Test(rounding, a_stiff_state_is_not_taken_for_rounding) {
  simulation run = simulation_of("coord x = 1\nkinetic x'^2/2\npotential x^2/2\nstate s = 0.5\n"
                                 "rate s = 1e12*(x/2 - tanh(s))",
                                 "");
  advance_to(run, 2);
  EXPECT_NEAR(value_of(run, "s"), atanh(cos(2) / 2), 1e-6);
  simulation_end(run);
}

Test(rounding, a_speed_that_a_joint_holds_at_zero_is_rounding_from_the_start) {
  WITH_BOTH_SOLVERS(run,
                    "gravity [0.9, 4, -0.3]\nbody a(1.3, 0.3, [-0.973, -0.371, -0.094], rotx(-1.07)*rotz(1))\n"
                    "body b(2, 0.3, [0.231, 0.840, 0.954], rotx(-0.16)*rotz(1))\n"
                    "joint weld = fixed(ground, a, [0.878, 0.761, 0.852])\n"
                    "joint rail = prismatic(a, b, [-0.992, -0.913, -0.537], [0, 0, 1])\n"
                    "start rail.slide ~ 0.18\nstart b.pos' ~ [-0.619, -0.753, -0.028]\n"
                    "state s = 0\nrate s = b.pos'[1] - s",
                    "formulation=absolute tol=1e-10") {
    cdae_sim_monitor(run.sim, is_crawling, run.sim);
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "s"), 0, 1e-9);
  }
}
