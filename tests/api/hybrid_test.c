/* A caller that makes its own impacts and latches. */
#include "support/both_solvers.h"

TestSuite(hybrid, .timeout = 60);

/* From a height of 1/2 under a gravity of 1, it lands at 1. Each flight then lasts twice the speed that it leaves with.
 */
Test(hybrid, a_ball_bounces_from_stop_to_stop) {
  WITH_BOTH_SOLVERS(run, "coord y = 0.5\nkinetic y'^2/2\npotential y\nstop when y < 0", "") {
    double landing = 1;
    for (int bounce = 1; bounce <= 12; bounce++) {
      advance_to(run, 100);
      cr_assert(cdae_sim_stopped(run.sim));
      EXPECT_NEAR(cdae_sim_time(run.sim), landing, 1e-5);
      set_value(run, "y'", -0.7 * value_of(run, "y'"));
      landing += 2 * pow(0.7, bounce);
    }
  }
}

Test(hybrid, a_stop_that_still_holds_stops_again_at_once) {
  WITH_BOTH_SOLVERS(run, "coord y = 0.5\nkinetic y'^2/2\npotential y\nstop when y < 0", "") {
    advance_to(run, 100);
    set_value(run, "y'", -2);
    advance_to(run, 100);
    cr_expect(cdae_sim_stopped(run.sim));
    EXPECT_NEAR(cdae_sim_time(run.sim), 1, 1e-6);
  }
}

Test(hybrid, a_parameter_that_closes_a_latch_keeps_the_momentum) {
  WITH_BOTH_SOLVERS(run,
                    "param on = 0\ncoord x = 0\ncoord y = 0\nstart x' = 4\nkinetic x'^2/2 + 3*y'^2/2\n"
                    "constraint on*(x' - y') = 0",
                    "") {
    advance_to(run, 1);
    set_value(run, "on", 1);
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "x'"), 1, 1e-12);
    EXPECT_NEAR(value_of(run, "y"), 1, 1e-8);
    set_value(run, "on", 0);
    set_value(run, "x'", 2);
    advance_to(run, 3);
    EXPECT_NEAR(value_of(run, "x"), 7, 1e-8);
    EXPECT_NEAR(value_of(run, "y"), 2, 1e-8);
  }
}

Test(hybrid, a_parameter_that_only_adds_mass_keeps_the_rates) {
  WITH_BOTH_SOLVERS(
      run, "param m = 1\ncoord x = 0\ncoord y ~ 0\nstart x' = 1\nkinetic m*x'^2/2 + y'^2/2\nconstraint x = y", "") {
    advance_to(run, 1);
    set_value(run, "m", 5);
    EXPECT_NEAR(value_of(run, "y'"), 1, 1e-12);
  }
}
