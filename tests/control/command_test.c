#include "control/support.h"
#include "support/shell.h"
#include <stdlib.h>
#include <unistd.h>

TestSuite(command, .timeout = 120);

static const char *output_of(const char *line) {
  outcome done = shell("%s", line);
  cr_assert_eq(done.status, 0, "%s: %s", line, done.err);
  return done.out;
}

static const char oscillator[] = "param k = 8\ncoord x\ninput F = 2\nkinetic x'^2\npotential k*x^2/2\n"
                                 "dissipation x'^2\nforce F on x\ndraw ball([x, 0], 0.1)";

Test(command, linearize_prints_the_frequency_and_the_damping_ratio_in_every_format) {
  scratch_write("a<b>.cdae", oscillator);
  const char *text = output_of("cdae linearize 'a<b>.cdae'");
  EXPECT_SAYS(text, "Stable");
  EXPECT_SAYS(text, "-0.5 ± 1.93649i      2  0.31831           0.25  x 1");
  output_of("cdae linearize 'a<b>.cdae' -o m.csv -o m.json -o m.svg -o m.html");
  EXPECT_NEAR(csv_value(output_of("cat m.csv"), "damping_ratio", 0), 0.25, 1e-14);
  EXPECT_NEAR(json_value(output_of("cat m.json"), "hertz"), 1 / M_PI, 1e-14);
  EXPECT_NEAR(json_value(output_of("cat m.json"), "x"), 0.25, 1e-14);
  EXPECT_SAYS(output_of("grep Poles m.svg"), "Poles of a&#60;b&#62;.cdae");
  EXPECT_SAYS(output_of("grep -o 'Mode 1: [^\"]*' m.html"), "0.3183 Hz, damping ratio 0.25");
  cr_expect_eq(shell("grep -q 'a<b>' m.html m.svg").status, 1);
}

Test(command, equilibrium_shows_a_free_parameter) {
  scratch_write("m.cdae", oscillator);
  EXPECT_NEAR(csv_value(output_of("cdae equilibrium m.cdae --track 'x = 0.1' --free k"), "k", 0), 20, 1e-12);
}

Test(command, inverse_has_run_s_summary_and_plots) {
  scratch_write("m.cdae", oscillator); /* F = 6 sin t + 2 cos t */
  const char *out =
      output_of("cdae inverse m.cdae --track 'x = sin(t)' --until 6.283185307179586 --columns F --summary");
  EXPECT_NEAR(csv_value(out, "max", 1), sqrt(40), 1e-6);
  EXPECT_NEAR(csv_value(out, "rms", 1), sqrt(20), 1e-6);
  EXPECT_SAYS(output_of("cdae inverse m.cdae --track 'x = sin(t)' -o m.svg -o m.html && cat m.svg"), ">F<");
}

Test(command, wrong_usage_is_status_2) {
  static const char *const cases[][2] = {{"inverse arm", "--track"},
                                         {"inverse pendulum --track 'x = 0'", "no input"},
                                         {"linearize arm --at top", "`top`"},
                                         {"linearize arm --at start --track 'θ = 1'", "do not go with"},
                                         {"equilibrium arm --track ''", "empty"},
                                         {"equilibrium arm --track 'θ = 1' --free tua", "did you mean `tau`"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    outcome done = shell("cdae %s", cases[i][0]);
    cr_expect_eq(done.status, 2, "%s", cases[i][0]);
    EXPECT_SAYS(done.err, cases[i][1]);
  }
}

static double number_after(const char *out, const char *label) {
  const char *at = strstr(out, label);
  cr_assert_not_null(at, "no `%s` in: %s", label, out);
  return at ? strtod(at + strlen(label), NULL) : NAN;
}

static const char *example_output(const char *line) {
  if (access(CDAE_BUILD "/examples", F_OK) != 0) cr_skip_test("the examples are not built");
  return output_of(line);
}

Test(command, the_balance_example_places_its_poles) {
  const char *out = example_output("'" CDAE_BUILD "/examples/balance'");
  /* The product of the poles, 30, is -(the gain on z) m1 g ell/2 / det M. */
  EXPECT_NEAR(number_after(out, "gains:"), -30 * (1.25 * 0.25 / 3 - 0.125 * 0.125) / 1.225, 1e-6);
  EXPECT_NEAR(number_after(out, "\n   10") / number_after(out, "\n    9"), exp(-1), 0.01); /* the slowest pole */
}

Test(command, the_computed_torque_example_tracks_once_it_knows_the_payload) {
  const char *out = example_output("'" CDAE_BUILD "/examples/computed_torque' | tr -s ' '");
  cr_expect_lt(number_after(out, "Empty, the nacelle strays by at most"), 0.01);
  cr_expect_lt(number_after(out, "a known payload, the nacelle strays by at most"), 0.01);
  /* Unknown, it sags by its weight over bandwidth^2 times the mass at the nacelle, which is 0.5 to 3 kg. */
  double sag = number_after(out, "unknown payload, the nacelle strays by at most");
  cr_expect(sag > 1e3 * 0.3 * 9.81 / (1600 * 3) && sag < 1e3 * 0.3 * 9.81 / (1600 * 0.5), "%g", sag);
}

Test(command, a_table_in_a_track_is_never_overwritten) {
  static const char *const commands[] = {"inverse", "equilibrium", "linearize", "sweep --vary k=1,2"};
  scratch_write("m.cdae", oscillator);
  scratch_write("path.csv", "t,x\n0,1\n20,1\n");
  for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
    outcome done = shell("cdae %s m.cdae --track 'x = table(\"path.csv\", \"x\", t)' -o path.csv", commands[i]);
    cr_expect_eq(done.status, 2, "%s", commands[i]);
    EXPECT_SAYS(done.err, "will not be overwritten");
    cr_assert_str_eq(output_of("cat path.csv"), "t,x\n0,1\n20,1\n");
  }
}

Test(command, a_free_parameter_must_meet_the_requirements) {
  scratch_write("m.cdae", oscillator); /* x = 2/k */
  EXPECT_NEAR(csv_value(output_of("cdae equilibrium m.cdae --add 'require k > 1' --track 'x = 1' --free k"), "k", 0), 2,
              1e-12);
  for (int linear = 0; linear < 2; linear++) {
    outcome done =
        shell("cdae %s m.cdae --add 'require k > 1' --track 'x = 4' --free k", linear ? "linearize" : "equilibrium");
    cr_expect_eq(done.status, 1);
    EXPECT_SAYS(done.err, "the model requires k > 1");
  }
}
