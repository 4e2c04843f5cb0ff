#include "support/both_solvers.h"
#include "support/shell.h"
#include <stdio.h>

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

#define GLIDER "coord x = 0\nstart x' = 1\nkinetic x'^2/2\nparam c = 3.3\n"

/* The motion is a straight line, so the solvers take a few long steps. Each area is that of y^2. */
Test(summary, a_spike_that_the_motion_does_not_feel_is_found_in_runs_and_sweeps) {
  const struct {
    const char *law;
    double height, area;
  } spikes[] = {{"exp(-((x - c)/1e-4)^2)", 1, 1e-4 * sqrt(M_PI / 2)},
                {"1/(1 + ((t - c)/1e-5)^2)", 1, 1e-5 * M_PI / 2},
                {"max(0, 1 - 1e4*abs(x - c))", 1, 2e-4 / 3},
                {"tanh(1e5*(x - c)) - tanh(1e5*(x - c - 1e-3))", 2, 4e-3 - 4e-5},
                {"step(x - c)*step(c + 1e-5 - x)", 1, 1e-5},
                {"step(sin(x + c) - cos(1e-3))", 1, 2e-3},
                {"step(exp(-((x - c)/1e-4)^2) - 0.5)", 1, 2e-4 * sqrt(M_LN2)},
                {"step(mod(x + c, 1) - 0.999)", 1, 1e-2},
                {"cos(100*pi*x)^4*cos(101*pi*x)^4", 1, 10 * (35.0 / 128) * (35.0 / 128)}};
  const char *const ways[] = {"--solver ida", "--solver rk --lanes 1", "--solver rk", "--solver rk --step 0.5"};
  for (size_t i = 0; i < sizeof spikes / sizeof *spikes; i++) {
    char text[256];
    (void)snprintf(text, sizeof text, GLIDER "output y = %s\n", spikes[i].law);
    scratch_write("glider.cdae", text);
    double rms = sqrt(spikes[i].area / 10);
    WITH_BOTH_SOLVERS(run, text, "") {
      double found[CDAE_SUMMARY_SIZE];
      cr_assert_eq(cdae_sim_summarize(run.sim, 10, &(int){cdae_model_find(run.model, "y")}, 1, found), CDAE_OK);
      EXPECT_NEAR(found[CDAE_MAX], spikes[i].height, 1e-6);
      EXPECT_NEAR(found[CDAE_RMS], rms, 1e-4 * rms);
    }
    for (size_t k = 0; k < sizeof ways / sizeof *ways; k++) {
      outcome swept = shell("cdae sweep glider.cdae --vary c=3.3,4.1 --columns y %s", ways[k]);
      cr_expect_str_empty(swept.err);
      EXPECT_NEAR(csv_value(swept.out, "max(y)", 1), spikes[i].height, 1e-6);
      EXPECT_NEAR(csv_value(swept.out, "rms(y)", 1), rms, 1e-4 * rms);
    }
  }
}

Test(summary, a_pulse_that_only_a_constraint_bears_is_found) {
  WITH_BOTH_SOLVERS(run,
                    GLIDER "coord y = 0\nkinetic y'^2/2\nforce 1/(1 + ((t - c)/1e-5)^2) on y\n"
                           "constraint rail: y = 0\noutput load = abs(rail)",
                    "") {
    expect_summary(run, "load", 10, (double[]){0, 0, 1, 1e-6 * M_PI, sqrt(1e-6 * M_PI / 2)}, 1e-7);
  }
}

Test(summary, one_point_without_a_value_does_not_count_but_a_stretch_does) {
  WITH_BOTH_SOLVERS(run, GLIDER "output side = (x - c)/abs(x - c)\noutput sinc = sin(x - c)/(x - c)", "") {
    double found[CDAE_SUMMARY_SIZE];
    cr_assert_eq(cdae_sim_summarize(run.sim, 10, &(int){cdae_model_find(run.model, "sinc")}, 1, found), CDAE_OK);
    EXPECT_NEAR(found[CDAE_MAX], 1, 1e-9);
    expect_summary(run, "side", 10, (double[]){1, -1, 1, 0.34, 1}, 1e-8);
    cr_expect_null(cdae_sim_warning(run.sim, 0));
  }
  WITH_BOTH_SOLVERS(run, GLIDER "output root = sqrt((x - c)^2 - 1e-6)", "") {
    double found[CDAE_SUMMARY_SIZE];
    cr_assert_eq(cdae_sim_summarize(run.sim, 10, &(int){cdae_model_find(run.model, "root")}, 1, found), CDAE_OK);
    cr_expect(isnan(found[CDAE_MEAN]) && warns_of(run, "`root` is not a finite number"));
  }
}

Test(summary, a_column_that_is_only_rounding_is_not_refined) {
  WITH_BOTH_SOLVERS(run,
                    OSCILLATOR "output none = sin(x)^2 + cos(x)^2 - 1\noutput size = abs(none)\n"
                               "output square = none^2\noutput length = norm([none, 2*none])",
                    "") {
    for (const char *const *name = (const char *[]){"none", "size", "square", "length", NULL}; *name; name++) {
      expect_summary(run, *name, 20, (double[CDAE_SUMMARY_SIZE]){0}, 1e-14);
      cr_expect_null(cdae_sim_warning(run.sim, 0), "%s", cdae_sim_warning(run.sim, 0));
    }
  }
}

Test(summary, a_column_that_cannot_be_followed_is_sampled_and_the_others_stay_exact) {
  WITH_BOTH_SOLVERS(run, OSCILLATOR "output hiss = sin(1e12*t)\noutput coin = sign(sin(x)^2 + cos(x)^2 - 1)", "") {
    int slots[] = {cdae_model_find(run.model, "x"), cdae_model_find(run.model, "hiss"),
                   cdae_model_find(run.model, "coin")};
    double found[3][CDAE_SUMMARY_SIZE];
    cr_assert_eq(cdae_sim_summarize(run.sim, 2 * M_PI, slots, 3, *found), CDAE_OK);
    cr_expect(warns_of(run, "`hiss` changes too quickly to follow"));
    EXPECT_NEAR(found[0][CDAE_MIN], -1, 1e-6);
    EXPECT_NEAR(found[0][CDAE_RMS], M_SQRT1_2, 1e-6);
  }
}

/* The pace says that the end is out of reach, but the summary costs only a few times what the run does. */
Test(summary, a_distant_end_is_no_reason_to_give_up) {
  WITH_BOTH_SOLVERS(run, OSCILLATOR "output size = abs(x)\nstop when t > 1200*pi", "tol=1e-10") {
    double found[CDAE_SUMMARY_SIZE];
    cr_assert_eq(cdae_sim_summarize(run.sim, 1e12, &(int){cdae_model_find(run.model, "size")}, 1, found), CDAE_OK);
    cr_expect_null(cdae_sim_warning(run.sim, 0), "%s", cdae_sim_warning(run.sim, 0));
    EXPECT_NEAR(found[CDAE_MEAN], 2 / M_PI, 1e-4);
  }
}

/* So long a crank rocks to and fro, and jerks where the coupler and the rocker nearly line up. */
Test(summary, a_linkage_near_its_dead_point_has_the_same_extremes_by_both_solvers) {
  double peaks[2];
  for (int rk = 0; rk < 2; rk++) {
    outcome swept = shell("cdae sweep four_bar --vary r=0.45 --solver %s", rk ? "rk" : "ida");
    cr_assert(swept.status == 0 && !strstr(swept.err, "too quickly"), "%s", swept.err);
    EXPECT_NEAR(csv_value(swept.out, "rms(pin.torque[2])", 0), 0, 1e-9); /* a hinge bears none about its axis */
    peaks[rk] = csv_value(swept.out, "max(pin.force[1])", 0) - csv_value(swept.out, "min(pin.force[1])", 0);
  }
  EXPECT_NEAR(peaks[0] / peaks[1], 1, 1e-4);
}

static int cancel_after_one(void *user, double t) {
  (void)user;
  return t > 1;
}

/* A cancel comes within a step, which holds hundreds of the output's periods. */
Test(summary, a_cancel_ends_it_within_a_step_and_the_run_can_go_on) {
  WITH_BOTH_SOLVERS(run, GLIDER "output fast = sin(3000*x)", "") {
    int slots[] = {0, cdae_model_find(run.model, "fast")};
    double found[2][CDAE_SUMMARY_SIZE];
    cdae_sim_monitor(run.sim, cancel_after_one, NULL);
    cr_assert_eq(cdae_sim_summarize(run.sim, 10, slots, 2, *found), CDAE_CANCELLED);
    EXPECT_NEAR(found[0][CDAE_MAX], 1, 0.1);
    cdae_sim_monitor(run.sim, NULL, NULL);
    double resumed = cdae_sim_time(run.sim);
    EXPECT_NEAR(value_of(run, "x"), resumed, 1e-9);
    cr_assert_eq(cdae_sim_summarize(run.sim, 10, slots, 2, *found), CDAE_OK);
    EXPECT_NEAR(found[0][CDAE_MIN], resumed, 1e-9);
    EXPECT_NEAR(found[0][CDAE_MEAN], (resumed + 10) / 2, 1e-9);
  }
}

/* They fill several groups, and many have their peaks in one step. */
Test(summary, each_of_many_outputs_has_its_own_extremes) {
  enum { COUNT = 700 };
  WITH_BOTH_SOLVERS(run, OSCILLATOR "for k in 1:700\noutput y[k] = k*(x*cos(k/700) + x'*sin(k/700))\nend",
                    "tol=1e-10") {
    int slots[COUNT];
    static double found[COUNT][CDAE_SUMMARY_SIZE];
    for (int k = 0; k < COUNT; k++) slots[k] = cdae_model_find(run.model, "y") + k;
    cr_assert_eq(cdae_sim_summarize(run.sim, 2 * M_PI, slots, COUNT, *found), CDAE_OK);
    for (int k = 1; k <= COUNT; k++) {
      double wanted[CDAE_SUMMARY_SIZE] = {cos((double)k / COUNT), -1, 1, 0, M_SQRT1_2};
      for (int j = 0; j < CDAE_SUMMARY_SIZE; j++)
        ASSERT_QUIETLY(fabs(found[k - 1][j] / k - wanted[j]) < 1e-7, "y[%d] has %.12g at %d", k, found[k - 1][j], j);
    }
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
