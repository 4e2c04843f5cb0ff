/* Large and far rest points, branches, starts at rest and steady motions, against closed forms. */
#include "control/support.h"
#include "support/sanitized.h"
#include "support/shell.h"
#include <stdio.h>

TestSuite(statics, .timeout = 120);

static const char chain[] = "const N = %d\nparam l = 1.2/N\ncoord P[N - 1][2]\nfor k in 1:N - 1\n"
                            "start P[k] ~ [k/N, -%g*sin(pi*k/N)]\nkinetic dot(P[k]', P[k]')/2\npotential 9.81*P[k][2]\n"
                            "end\nfor k in 1:N\n"
                            "constraint norm(if(k < N, P[k], [1, 0]) - if(k > 1, P[k - 1], [0, 0])) = l\nend\n"
                            "output sag = -P[N/2][2]";

/* The discrete catenary: link k from the middle has the slope (k - 1/2)/tension. */
static double sag_of(int links) {
  double low = 0;
  double high = 1e3 * links;
  double sag = 0;
  for (int step = 0; step < 80; step++) {
    double tension = (low + high) / 2;
    double span = sag = 0;
    for (int k = 1; k <= links / 2; k++) {
      span += 2.4 / links * tension / hypot(tension, k - 0.5);
      sag += 1.2 / links * (k - 0.5) / hypot(tension, k - 0.5);
    }
    *(span < 1 ? &low : &high) = tension;
  }
  return sag;
}

Test(statics, a_chain_hangs_as_a_catenary_from_any_smooth_guess) {
  uint64_t seed = 24;
  for (int trial = 0; trial < 4; trial++) {
    int links = 12 + 2 * random_below(&seed, 14);
    char text[1000];
    snprintf(text, sizeof text, chain, links, trial ? random_between(&seed, 0.1, 0.5) : 0);
    simulation run = simulation_of(text, "");
    cdae_point *point = rest_of(run, NULL, NULL);
    EXPECT_NEAR(at_point(run, point, "sag"), sag_of(links), 1e-9);
    cdae_point_free(point);
    simulation_end(run);
  }
}

static const char snap[] = "param load = 0\nparam twice = 2*load\ncoord x ~ -2\nkinetic x'^2/2\n"
                           "potential x^4/4 - 1.5*x^2\ninput push = 0\nforce twice/2 + push on x";

Test(statics, a_branch_stops_at_its_fold_with_the_rows_so_far) {
  scratch_write("m.cdae", snap);
  static const char *const asked[] = {"load=0:3:5", "push=0:3:5", "load=-40:40:2"};
  for (int k = 0; k < 3; k++) {
    outcome done = shell("cdae equilibrium m.cdae --along %s", asked[k]);
    cr_expect_eq(done.status, 1);
    EXPECT_SAYS(done.err, k == 1 ? "fold at push = 2:" : "fold at load = 2:");
    double x = csv_value(done.out, "x", -1);
    EXPECT_NEAR(x * x * x - 3 * x, k < 2 ? 1.5 : -40, 1e-12);
  }
}

Test(statics, a_track_goes_round_the_fold_and_is_unstable_between_the_wells) {
  scratch_write("m.cdae", snap);
  outcome done = shell("cdae equilibrium m.cdae --add 'param at = 0' --track 'x = at' --along at=1.5:-1.5:5 "
                       "-o b.csv -o b.svg -o b.html -o b.json && grep -q system.stable b.svg && cat b.csv");
  cr_assert_eq(done.status, 0, "%s", done.err);
  cr_expect(strncmp(done.out, "at,", 3) == 0);
  for (int k = 0; k < 5; k++) {
    double x = 1.5 - 0.75 * k;
    EXPECT_NEAR(csv_value(done.out, "push", k), x * x * x - 3 * x, 1e-12);
    EXPECT_NEAR(csv_value(done.out, "system.stable", k), fabs(x) > 1, 0);
  }
}

Test(statics, a_branch_crosses_a_stop_and_remembers_friction) {
  scratch_write("stop.cdae", "param F = 0\ncoord x\nkinetic x'^2\npotential x^2/2\nforce F on x\nconstraint x <= 1");
  EXPECT_NEAR(csv_value(shell("cdae equilibrium stop.cdae --along F=0:2.3:2").out, "x", 1), 1, 1e-12);
  scratch_write("dry.cdae", "param F = 0\ncoord x\nkinetic x'^2\npotential x^2/2\nforce F - sign(x') on x");
  outcome done = shell("cdae equilibrium dry.cdae --along F=0,3,2,0");
  for (int k = 0; k < 4; k++) EXPECT_NEAR(csv_value(done.out, "x", k), ((double[]){0, 2, 2, 1})[k], 1e-9);
  cr_expect_eq(shell("cdae equilibrium dry.cdae --along x=0:1:3").status, 2);
}

/* Euler's load of a column of N rigid links with springs at its hinges, clamped at its foot. */
Test(statics, a_large_column_loses_its_stability_at_the_buckling_load) {
  scratch_write("m.cdae", "const N = 30\nparam P = 0\ncoord a[N]\nkinetic dot(a', a')/2\nfor k in 1:N\n"
                          "potential (a[k] - if(k > 1, a[k - 1], 0))^2/2 + P*cos(a[k])\nend");
  double critical = 4 * pow(sin(M_PI / 122), 2);
  outcome done = shell("cdae equilibrium m.cdae --along P=%.17g,%.17g", 0.999 * critical, 1.001 * critical);
  EXPECT_NEAR(csv_value(done.out, "system.stable", 0), 1, 0);
  EXPECT_NEAR(csv_value(done.out, "system.stable", 1), 0, 0);
}

static const char sprung_arm[] = "param k = 20\ngravity [0, 0, -10]\nbody arm(1, 0.1, at = [0, 0, -1])\n"
                                 "joint pin = revolute(ground, arm, at = [0, 0, 0], axis = [0, 1, 0])\n"
                                 "start pin.angle' = 3\npotential k*(pin.angle - 1)^2/2";

Test(statics, each_run_starts_from_its_own_rest_point) {
  scratch_write("m.cdae", sprung_arm);
  for (int rk = 0; rk < 2; rk++) {
    outcome done = shell("cdae sweep m.cdae --at equilibrium --vary k=5,50 --until 1 --solver %s", rk ? "rk" : "ida");
    for (int run = 0; run < 2; run++) {
      double angle = csv_value(done.out, "pin.angle", run);
      EXPECT_NEAR(10 * sin(angle) + (run ? 50 : 5) * (angle - 1), 0, 1e-7);
    }
  }
}

Test(statics, the_reference_of_drift_starts_at_rest_too) {
  outcome done = shell("cdae drift pendulum --at equilibrium --until 0.5 --form ggl");
  EXPECT_NEAR(csv_value(done.out, "error", 0), 0, 1e-7);
}

Test(statics, derivatives_follow_the_rest_point) {
  scratch_write("m.cdae", sprung_arm);
  outcome done = shell("cdae run m.cdae --at equilibrium --sensitivity k --columns pin.angle --until 1 --every 1");
  cr_assert_eq(done.status, 0, "%s", done.err);
  double angle = csv_value(done.out, "pin.angle", 1);
  EXPECT_NEAR(csv_value(done.out, "d(pin.angle)/d(k)", 1), (1 - angle) / (20 + 10 * cos(angle)), 1e-8);
}

Test(statics, a_governor_of_bodies_turns_steadily) {
  simulation run = simulation_of("gravity [0, 0, -9.81]\nbody hub(1, 0.01)\nbody bob(2, 1e-3, at = [0, 0, -0.5])\n"
                                 "joint shaft = revolute(ground, hub, at = [0, 0, 0], axis = [0, 0, 1])\n"
                                 "joint tilt = revolute(hub, bob, at = [0, 0, 0], axis = [0, 1, 0])\n"
                                 "start tilt.angle ~ 1\ninput tau = 0\nforce tau - 0.1*shaft.angle' on shaft.angle",
                                 "");
  cdae_point *point = rest_of(run, "shaft.angle' = 10", NULL);
  EXPECT_NEAR(cos(at_point(run, point, "tilt.angle")), 9.81 / 50, 1e-10);
  EXPECT_NEAR(at_point(run, point, "tau"), 1, 1e-10);
  cdae_linear *linear = linear_of(point, NULL, 0);
  cr_expect_null(cdae_linear_text(linear, "warnings", 0));
  cdae_linear_free(linear);
  simulation_end(run);
}

Test(statics, a_shaft_twists_and_a_coupling_slips) {
  simulation run = simulation_of("coord a\ncoord b\ncoord c\nkinetic (a'^2 + b'^2 + c'^2)/2\npotential 50*(a - b)^2\n"
                                 "dissipation 3*(b' - c')^2/2 + c'^2/2\ninput tau = 0\nforce tau on a",
                                 "");
  cdae_point *point = rest_of(run, "a' = 8", NULL);
  EXPECT_NEAR(at_point(run, point, "c'"), 6, 1e-10);
  EXPECT_NEAR(at_point(run, point, "a") - at_point(run, point, "b"), 0.06, 1e-10);
  cdae_point_free(point);
  simulation_end(run);
}

Test(statics, an_unbalanced_wheel_has_no_steady_motion) {
  scratch_write("m.cdae", "coord a ~ 1\nkinetic a'^2\npotential -cos(a)\ninput tau = 0\nforce tau on a");
  outcome done = shell("cdae equilibrium m.cdae --track \"a' = 3\"");
  cr_expect_eq(done.status, 1);
  EXPECT_SAYS(done.err, "no steady motion");
}

/* Seen from the ground, 0.01 w^2 -+ 2 w - 100 = 0. */
Test(statics, a_rotor_whirls_alike_about_every_axis) {
  static const char *const axes[] = {"eye(3)", "rotz(pi/2)", "roty(pi/2)", "rotz(0.4)*roty(0.7)"};
  for (int k = 0; k < 8; k++) {
    char text[1000];
    snprintf(text, sizeof text,
             "let frame = %s\nlet axis = frame*[1, 0, 0]\nbody disc(1, [0.02, 0.01, 0.01], axes = frame)\n"
             "joint pivot = spherical(ground, disc, at = [0, 0, 0])\nlet lean = cross(disc.R*axis, axis)\n"
             "potential 50*dot(lean, lean)\n%s",
             axes[k % 4], k < 4 ? "start disc.omega = 100*axis" : "");
    simulation run = simulation_of(text, "");
    cdae_point *point = k < 4 ? cdae_point_present(run.sim, NULL) : rest_of(run, "disc.omega = 100*axis", NULL);
    cdae_linear *linear = linear_of(point, NULL, 0);
    EXPECT_NEAR(entry_of(linear, "eigenvalues", 2, 1), 100 * (sqrt(2) - 1), 1e-6);
    EXPECT_NEAR(entry_of(linear, "eigenvalues", 4, 1), 100 * (sqrt(2) + 1), 1e-6);
    cdae_linear_free(linear);
    simulation_end(run);
  }
}

Test(statics, a_sampled_oscillator_turns_by_its_phase) {
  simulation run = simulation_of("coord x\nkinetic x'^2/2\npotential 2*x^2\ninput F = 0\nforce F on x", "");
  cdae_linear *linear = linear_of(rest_of(run, NULL, NULL), NULL, 0);
  cr_assert_eq(cdae_linear_sample(linear, 0.3, NULL), CDAE_OK);
  EXPECT_NEAR(entry_of(linear, "A", 0, 0), cos(0.6), 1e-14);
  EXPECT_NEAR(entry_of(linear, "A", 1, 0), -2 * sin(0.6), 1e-14);
  EXPECT_NEAR(entry_of(linear, "B", 0, 0), (1 - cos(0.6)) / 4, 1e-14);
  cr_expect_eq(cdae_linear_sample(linear, 0.3, NULL), CDAE_ERROR_USAGE);
  cdae_linear_free(linear);
  simulation_end(run);
}

/* Two like rows of masses, each tied to a copy by a constraint, so each mode is there twice. Free ends add a drift. */
Test(statics, the_lowest_modes_of_a_string_are_its_harmonics) {
  simulation run = simulation_of("const N = 60\ncoord x[N][2]\ncoord y[N][2]\nfor k in 1:N\nconstraint x[k] = y[k]\n"
                                 "kinetic (dot(x[k]', x[k]') + dot(y[k]', y[k]'))/4\nend\nfor k in 2:N\n"
                                 "let d = x[k] - x[k - 1]\npotential dot(d, d)/2\ndissipation 0.1*dot(d', d')/2\nend",
                                 "");
  cdae_point *point = rest_of(run, NULL, NULL);
  cdae_error error;
  cdae_linear *lowest = cdae_linearize_modes(point, 8, 0, &error);
  cr_assert_not_null(lowest, "%s", error.message);
  int count = 0;
  cdae_linear_matrix(lowest, "eigenvalues", &count, NULL);
  cr_assert_eq(count, 12);
  for (int k = 0; k < count; k++) {
    int harmonic = k / 4;
    double rate = 2 * sin(M_PI * harmonic / 120);
    EXPECT_NEAR(hypot(entry_of(lowest, "eigenvalues", k, 0), entry_of(lowest, "eigenvalues", k, 1)), rate, 1e-9);
    EXPECT_NEAR(entry_of(lowest, "eigenvalues", k, 0), -0.05 * rate * rate, 1e-9);
  }
  cdae_linear_free(lowest);
  cdae_point_free(point);
  simulation_end(run);
}

/* A row of parallelograms swings as one pendulum: N + 1 rods of 1/3 and N couplers of 1 in inertia. */
Test(statics, a_long_linkage_reduces_to_its_one_freedom) {
  scratch_write("m.cdae", "const N = 12\ngravity [0, 0, -10]\nfor k in 1:N + 1\n"
                          "body rod[k](1, 1/12, at = [k, 0, -0.5])\n"
                          "joint top[k] = revolute(ground, rod[k], at = [k, 0, 0], axis = [0, 1, 0])\nend\n"
                          "for k in 1:N\nbody bar[k](1, 1/12, at = [k + 0.5, 0, -1])\n"
                          "joint a[k] = revolute(rod[k], bar[k], at = [k, 0, -1], axis = [0, 1, 0])\n"
                          "joint b[k] = revolute(rod[k + 1], bar[k], at = [k + 1, 0, -1], axis = [0, 1, 0])\nend");
  outcome done = shell("cdae linearize m.cdae -o m.csv && cat m.csv");
  EXPECT_NEAR(csv_value(done.out, "frequency", 0), sqrt(10 * (6.5 + 12) / (13.0 / 3 + 12)), 1e-10);
}

/* With stiff bushings the upright is the coupler of a plane four-bar, whose two arms keep their lengths. */
Test(statics, the_camber_curve_is_that_of_the_four_bar, .disabled = SANITIZED) {
  outcome done =
      shell("cdae equilibrium double_wishbone --set radial=1e11 --set axial=1e11 --track 'travel = bump' "
            "--add 'output low = point(upright, lower_ball)' --add 'output high = point(upright, upper_ball)' "
            "--along bump=-0.06:0.06:3");
  cr_assert_eq(done.status, 0, "%s", done.err);
  for (int k = 0; k < 3; k++) {
    double low[] = {csv_value(done.out, "low[2]", k), csv_value(done.out, "low[3]", k)};
    double high[] = {csv_value(done.out, "high[2]", k), csv_value(done.out, "high[3]", k)};
    EXPECT_NEAR(hypot(low[0] - 0.32, low[1] - 0.16), hypot(0.4, 0.01), 1e-6);
    EXPECT_NEAR(hypot(high[0] - 0.42, high[1] - 0.41), hypot(0.24, 0.04), 1e-6);
    double lean = atan2(high[0] - low[0], high[1] - low[1]) - atan2(-0.06, 0.3);
    EXPECT_NEAR(csv_value(done.out, "camber", k), lean * 180 / M_PI, 0.05); /* the toe adds a little */
  }
}
