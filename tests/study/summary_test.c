#include "support/both_solvers.h"

TestSuite(summary, .timeout = 60);

#define OSCILLATOR "coord x = 1\nkinetic x'^2/2\npotential x^2/2\n"

static void expect_summary(simulation run, const char *name, double until, const double wanted[CDAE_SUMMARY_SIZE],
                           double margin) {
  double found[CDAE_SUMMARY_SIZE];
  cr_assert_eq(cdae_sim_reset(run.sim), CDAE_OK);
  cr_assert_eq(cdae_sim_summarize(run.sim, until, &(int){cdae_model_find(run.model, name)}, 1, found), CDAE_OK);
  for (int k = 0; k < CDAE_SUMMARY_SIZE; k++) EXPECT_NEAR(found[k], wanted[k], margin);
}

Test(summary, comes_from_the_motion_and_follows_outputs_that_outrun_it) {
  WITH_BOTH_SOLVERS(run,
                    OSCILLATOR
                    "output fast = sin(300*t)\noutput pulses = step(sin(3*t) - 0.5)\noutput cut = clamp(x, -0.5, 0.5)",
                    "tol=1e-10") {
    expect_summary(run, "x", 2 * M_PI, (double[]){1, -1, 1, 0, M_SQRT1_2}, 1e-7);
    expect_summary(run, "fast", 2 * M_PI, (double[]){0, -1, 1, 0, M_SQRT1_2}, 1e-7);
    expect_summary(run, "pulses", 2 * M_PI, (double[]){0, 0, 1, 1.0 / 3, sqrt(1.0 / 3)}, 1e-7);
    expect_summary(run, "cut", 2 * M_PI, (double[]){0.5, -0.5, 0.5, 0, sqrt(1.0 / 3 - sqrt(3) / (4 * M_PI))}, 1e-6);
  }
}

Test(summary, an_extreme_at_a_corner_is_found) {
  WITH_BOTH_SOLVERS(run, OSCILLATOR "output size = abs(x)", "tol=1e-10") {
    expect_summary(run, "size", 2 * M_PI, (double[]){1, 0, 1, 2 / M_PI, M_SQRT1_2}, 1e-7);
  }
}

Test(summary, verify_finds_the_true_error) {
  WITH_BOTH_SOLVERS(run, OSCILLATOR, "tol=1e-5") {
    double errors[6];
    double truth = 0;
    set_value(run, "x", 3);
    cr_assert_eq(cdae_sim_verify(run.sim, 20, 1, errors), CDAE_OK);
    for (int t = 1; t <= 20; t++) {
      advance_to(run, t);
      truth = fmax(truth, fabs(value_of(run, "x") - 3 * cos(t)));
    }
    cr_expect_gt(truth, 1e-7);
    EXPECT_NEAR(errors[1] / truth, 1, 0.1);
  }
}
