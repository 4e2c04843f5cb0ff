/* Linear models at points where the plain formulas mislead: tips, kinks, spinning bodies and sampled laws. */
#include "control/support.h"
#include "support/shell.h"
#include <stdio.h>

static simulation studied; /* a model must outlive its linear model */

static void end_study(void) {
  if (studied.model) simulation_end(studied);
  studied = (simulation){0};
}

TestSuite(verdict, .timeout = 120, .fini = end_study);

static cdae_linear *linear_at(const char *head, const char *tail, bool at_start) {
  char text[2000];
  (void)snprintf(text, sizeof text, "%s%s", head, tail);
  end_study();
  studied = simulation_of(text, "");
  return linear_of(at_start ? cdae_point_present(studied.sim, NULL) : rest_of(studied, NULL, NULL), NULL, 1);
}

static double last_eigenvalue(const cdae_linear *linear, int from_end, int part) {
  int count = 0;
  cdae_linear_matrix(linear, "eigenvalues", &count, NULL);
  return entry_of(linear, "eigenvalues", count - 1 - from_end, part);
}

/* Each has a stiffness of 4 times its inertia in every direction. */
static void expect_modes_of_two(const char *head, const char *const *tails, size_t count) {
  for (size_t i = 0; i < count; i++) {
    cdae_linear *linear = linear_at(head, tails[i], false);
    for (int k = 0; cdae_linear_text(linear, "states", k); k++)
      cr_expect(hypot(entry_of(linear, "eigenvalues", k, 0), fabs(entry_of(linear, "eigenvalues", k, 1)) - 2) < 1e-9,
                "%s: %.12g", tails[i], entry_of(linear, "eigenvalues", k, 1));
    cr_expect_null(cdae_linear_text(linear, "warnings", 0), "%s", tails[i]);
    cdae_linear_free(linear);
  }
}

static const char particle[] = "param free = 0\ncoord p[3] = [0, 0, 0]\nkinetic dot(p', p')/2\n";
static const char slider[] = "coord x = 0\nkinetic x'^2/2\n";

Test(verdict, a_smooth_energy_of_a_length_of_zero_has_its_modes) {
  static const char *const tails[] = {"potential 2*(norm(p) - free)^2 + p[3]",
                                      "potential 2*(norm(p - [0.1, 0.7, 1000]) - free)^2",
                                      "potential 4*(1 - cos(norm(p)))",
                                      "potential 2*dot(p, p) + norm(p)^3\nforce -p'*norm(p') on p",
                                      "force if(norm(p) > 0, -4*(norm(p) - free)*p/norm(p), [0, 0, 0]) on p",
                                      "potential 4e-8*log(cosh(norm(p)/1e-4))"};
  expect_modes_of_two(particle, tails, sizeof tails / sizeof *tails);
}

Test(verdict, a_spring_on_an_angle_from_a_cosine_has_its_modes) {
  static const char *const tails[] = {"potential acos(cosine(b.R))^2\nstart b.rpy = [0.3, 0.2, 0.5]",
                                      "potential acos(cosine(rotz(0.7)*rotx(0.4)*b.R))^2",
                                      "potential acos(max(-1, min(1, cosine(rotz(0.7)*rotx(0.4)*b.R))))^2"};
  expect_modes_of_two("body b(mass = 1, inertia = 0.5)\njoint j = spherical(ground, b, at = [0, 0, 0])\n"
                      "let cosine(R) = (R[1][1] + R[2][2] + R[3][3] - 1)/2\n",
                      tails, sizeof tails / sizeof *tails);
}

Test(verdict, a_switch_with_one_slope_on_both_sides_is_no_kink) {
  static const char *const tails[] = {"potential 2*abs(x)^2", "force -4*(max(x, 0) + min(x, 0)) on x",
                                      "force -4*sin(mod(x, 2*pi)) on x"};
  expect_modes_of_two(slider, tails, sizeof tails / sizeof *tails);
}

Test(verdict, a_kink_is_found_in_a_table_a_cone_and_within_rounding_of_a_stop) {
  scratch_write("d.csv", "speed,force\n-1,-1\n0,0\n1,4\n");
  static const char *const kinks[] = {"force -table(\"d.csv\", \"force\", x - 0.3) on x",
                                      "potential (x - 0.1 - 0.2)^2 + max(x - 0.3, 0)^2",
                                      "coord y = 0\nkinetic y'^2\npotential x^2 + y^2 + hypot(x, y)"};
  scratch_write("m.cdae", slider);
  for (size_t i = 0; i < sizeof kinks / sizeof *kinks; i++) {
    char text[300];
    (void)snprintf(text, sizeof text, "%s%s\n", slider, kinks[i]);
    scratch_write("k.cdae", text);
    outcome done = shell("cdae linearize k.cdae");
    EXPECT_SAYS(done.err, "kink");
    EXPECT_SAYS(done.out, "on one side");
  }
  outcome smooth = shell("cdae linearize m.cdae --add 'force -spline(\"d.csv\", \"force\", x) on x'");
  cr_expect(smooth.status == 0 && !*smooth.err, "%s", smooth.err);
}

/* Routh: w^2 = 12/5 (v/r)^2 - 4/5 g/r. */
Test(verdict, a_rolling_body_wobbles_at_routh_s_frequency_on_any_heading) {
  uint64_t seed = 17;
  for (int trial = 0; trial < 6; trial++) {
    double heading = random_between(&seed, -3, 3);
    double spin = random_between(&seed, 3.4, 20);
    char start[200];
    (void)snprintf(start, sizeof start,
                   "start disc.rpy = [0, 0, %.17g]\nstart disc.omega = %.17g*rotz(%.17g)*[0, 1, 0]", heading, spin,
                   heading);
    cdae_linear *linear =
        linear_at("gravity [0, 0, -9.81]\nbody disc(mass = 2, inertia = [0.045, 0.09, 0.045], at = [0, 0, 0.3])\n"
                  "let n = disc.R*[0, 1, 0]\nlet up = [0, 0, 1] - n[3]*n\nlet arm = -0.3*up/norm(up)\n"
                  "constraint disc.pos[3] + arm[3] = 0\nconstraint disc.pos' + cross(disc.omega, arm) = 0\n",
                  start, true);
    EXPECT_NEAR(last_eigenvalue(linear, 1, 1), sqrt(2.4 * spin * spin - 0.8 * 9.81 / 0.3), 1e-8);
    EXPECT_NEAR(hypot(last_eigenvalue(linear, 2, 0), last_eigenvalue(linear, 2, 1)), 0, 1e-6);
    cdae_linear_free(linear);
  }
}

/* Euler: about the middle axis a disturbance grows at w sqrt((B - A)(C - B)/(A C)). The pair 2i is the turning frame.
 */
Test(verdict, a_free_body_is_unstable_about_its_middle_axis) {
  static const char *const bodies[] = {"[3, 2, 4])\nstart b.omega = [2, 0, 0]", "[2, 3, 4])\nstart b.omega = [0, 2, 0]",
                                       "[2, 4, 3])\nstart b.omega = [0, 0, 2]"};
  for (int i = 0; i < 3; i++) {
    cdae_linear *linear = linear_at("body b(mass = 1, inertia = ", bodies[i], true);
    EXPECT_NEAR(last_eigenvalue(linear, 2, 0), 2 * sqrt(1.0 / 8), 1e-10);
    cr_expect_null(cdae_linear_text(linear, "warnings", 0));
    cdae_linear_free(linear);
  }
}

/* A sleeping top whirls at the roots of A w^2 - C spin w + m g l = 0. */
Test(verdict, a_sleeping_top_is_steady) {
  cdae_linear *linear =
      linear_at("gravity [0, -9.81, 0]\nbody b(mass = 1, inertia = [0.01, 0.015, 0.01], at = [0, 0.1, 0])\n",
                "joint j = spherical(ground, b, at = [0, 0, 0])\nstart b.omega = [0, 50, 0]", true);
  EXPECT_NEAR(last_eigenvalue(linear, 1, 1), (0.75 + sqrt(0.75 * 0.75 - 4 * 0.02 * 0.981)) / 0.04, 1e-9);
  cr_expect_null(cdae_linear_text(linear, "warnings", 0));
  cdae_linear_free(linear);
}

Test(verdict, is_withheld_where_the_model_changes) {
  scratch_write("m.cdae", slider);
  EXPECT_SAYS(shell("cdae linearize m.cdae --add 'potential (1 + cos(2*t)/2)*x^2/2'").out,
              "Undecided: the linear model changes with time");
  EXPECT_SAYS(shell("cdae linearize m.cdae --add 'potential (x - 1)^2' --at start").out,
              "Undecided: this point is no steady");
}

/* With F = -k x - c x' held for T, the map has the determinant 1 - c T + k T^2/2, so the loop is stable below 2 c/k. */
Test(verdict, of_a_sampled_loop_turns_at_its_critical_period) {
  static const char *const says[] = {"Stable as sampled", "As sampled, no mode grows", "Unstable as sampled"};
  scratch_write("m.cdae", "param T = 1\ncoord x\nkinetic x'^2/2\ninput F = -400*x - 4*x' every T\nforce F on x\n");
  for (int i = 0; i < 3; i++)
    EXPECT_SAYS(shell("cdae linearize m.cdae --closed-loop --set T=%g", 0.019 + 0.001 * i).out, says[i]);
  cdae_linear *linear = linear_at(slider, "input F = -400*x - 4*x' every 0.05\nforce F on x", false);
  EXPECT_NEAR(hypot(entry_of(linear, "sampled_eigenvalues", 0, 0), entry_of(linear, "sampled_eigenvalues", 0, 1)),
              sqrt(1.3), 1e-13);
  EXPECT_SAYS(cdae_linear_text(linear, "warnings", 0), "with `F` sampled, the loop is unstable");
  cdae_linear_free(linear);
  EXPECT_SAYS(shell("cdae linearize m.cdae --closed-loop --add 'input G = -x every pi\nforce G on x'").out,
              "Undecided");
}

/* The independent method is a run through one common period, from each unit start. */
Test(verdict, of_a_loop_with_several_rates_has_the_map_of_a_run) {
  static const char laws[] =
      "input v = -10*x every 0.03\ninput w = v - x'\ninput F = 20*w every 0.02\nforce F - 900*x on x";
  char text[300];
  (void)snprintf(text, sizeof text, "%s%s", slider, laws);
  double map[2][2];
  for (int j = 0; j < 2; j++) {
    simulation run = simulation_of(text, "tol=1e-12 solver=rk");
    set_value(run, j ? "x'" : "x", 1);
    advance_to(run, 0.06);
    map[0][j] = value_of(run, "x");
    map[1][j] = value_of(run, "x'");
    simulation_end(run);
  }
  cdae_linear *linear = linear_at(slider, laws, false);
  double re = entry_of(linear, "sampled_eigenvalues", 0, 0);
  double im = entry_of(linear, "sampled_eigenvalues", 0, 1);
  EXPECT_NEAR(entry_of(linear, "sampled_period", 0, 0), 0.06, 1e-15);
  EXPECT_NEAR(2 * re, map[0][0] + map[1][1], 1e-9);
  EXPECT_NEAR(re * re + im * im, map[0][0] * map[1][1] - map[0][1] * map[1][0], 1e-9);
  cdae_linear_free(linear);
}

Test(verdict, a_model_beyond_the_limit_is_refused_before_its_equilibrium_is_sought) {
  scratch_write("m.cdae", "coord x[4001]\nkinetic dot(x', x')\npotential x[1]\n"); /* it has none */
  outcome done = shell("cdae linearize m.cdae");
  EXPECT_SAYS(done.err, "pass the limit of 4000");
  scratch_write("m.cdae", "coord x\ninput u[4001] = 0\nkinetic x'^2\n");
  EXPECT_SAYS(shell("cdae linearize m.cdae").err, "4001 inputs pass the limit");
  scratch_write("m.cdae", "coord x[3000]\nkinetic dot(x', x')\nfor i in 1:20000\noutput y[i] = x[1]\nend\n");
  EXPECT_SAYS(shell("cdae linearize m.cdae").err, "C and D pass the limit");
}
