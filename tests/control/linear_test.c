#include "control/support.h"

TestSuite(linear, .timeout = 120);

static cdae_point *present_of(simulation run) {
  cdae_error error;
  cdae_point *point = cdae_point_present(run.sim, &error);
  cr_assert_not_null(point, "%s", error.message);
  return point;
}

/* The textbook's accelerations of the arm, from x = (q, w, tau). */
static void arm_accelerations(const double x[6], double dw[2]) {
  double bias[2];
  arm_torques(x, x + 2, (double[2]){0}, 9.81, bias);
  double c = cos(x[1]);
  double det = 3 + 2 * c - (1 + c) * (1 + c);
  dw[0] = ((x[4] - bias[0]) - (1 + c) * (x[5] - bias[1])) / det;
  dw[1] = ((3 + 2 * c) * (x[5] - bias[1]) - (1 + c) * (x[4] - bias[0])) / det;
}

Test(linear, of_a_moving_constrained_arm_is_the_slope_of_its_textbook_equations) {
  simulation run = simulation_of(cartesian_arm, "");
  uint64_t seed = 4;
  for (int trial = 0; trial < 8; trial++) {
    double x[6];
    for (int i = 0; i < 6; i++) x[i] = random_between(&seed, -2.5, 2.5);
    double a[2] = {cos(x[0]), sin(x[0])};
    double e[2] = {cos(x[0] + x[1]), sin(x[0] + x[1])};
    double turn = x[2] + x[3];
    cr_assert(!cdae_sim_set(run.sim, "a", a, 2) &&
              !cdae_sim_set(run.sim, "b", (double[]){a[0] + e[0], a[1] + e[1]}, 2) &&
              !cdae_sim_set(run.sim, "a'", (double[]){-x[2] * a[1], x[2] * a[0]}, 2) &&
              !cdae_sim_set(run.sim, "b'", (double[]){-x[2] * a[1] - turn * e[1], x[2] * a[0] + turn * e[0]}, 2) &&
              !cdae_sim_set(run.sim, "tau", x + 4, 2));
    cdae_linear *linear = linear_of(present_of(run), "shoulder, elbow", 0);
    for (int j = 0; j < 6; j++) {
      double sides[2][2];
      for (int side = 0; side < 2; side++) {
        double moved[6];
        memcpy(moved, x, sizeof x);
        moved[j] += side ? 1e-5 : -1e-5;
        arm_accelerations(moved, sides[side]);
      }
      for (int i = 0; i < 2; i++) {
        double slope = (sides[1][i] - sides[0][i]) / 2e-5;
        EXPECT_NEAR(entry_of(linear, j < 4 ? "A" : "B", 2 + i, j % 4), slope, 1e-6);
        EXPECT_NEAR(entry_of(linear, j < 4 ? "C" : "D", 4 + i, j % 4), slope, 1e-6);
      }
    }
    EXPECT_NEAR(entry_of(linear, "mass", 0, 0), 3 + 2 * cos(x[1]), 1e-12);
    EXPECT_NEAR(entry_of(linear, "forcing", 1, 1), 1, 1e-12);
    cr_expect_str_eq(cdae_linear_text(linear, "states", 3), "elbow'");
    EXPECT_SAYS(cdae_linear_text(linear, "warnings", 0), "no steady motion");
    cdae_linear_free(linear);
  }
  simulation_end(run);
}

static const char hinged_rod[] = "gravity [0, 0, -9.81]\n"
                                 "body rod(mass = 2, inertia = [1e-3, 2/12, 2/12], at = [0.5, 0, 0])\n"
                                 "joint hinge = revolute(ground, rod, at = [0, 0, 0], axis = [0, 1, 0])\n"
                                 "start hinge.angle = 1\ninput tau = 0\nforce tau - 0.1*hinge.angle' on hinge.angle\n";

Test(linear, of_a_hinged_body_is_in_its_joint_angle) {
  simulation run = simulation_of(hinged_rod, "");
  cdae_linear *linear = linear_of(rest_of(run, NULL, NULL), NULL, 0);
  cr_expect_str_eq(cdae_linear_text(linear, "states", 0), "hinge.angle");
  cr_expect_null(cdae_linear_text(linear, "states", 2));
  EXPECT_NEAR(entry_of(linear, "mass", 0, 0), 2.0 / 3, 1e-13);
  EXPECT_NEAR(entry_of(linear, "damping", 0, 0), 0.1, 1e-13);
  EXPECT_NEAR(entry_of(linear, "stiffness", 0, 0), 9.81, 1e-12);
  cdae_linear_free(linear);
  simulation_end(run);
}

/* Routh's rolling disc: the lean obeys lean'' = (4 g/(5 r) - 12/5 spin^2) lean. */
Test(linear, of_a_rolling_disc_has_routh_s_frequency_and_no_second_order_form) {
  simulation run = simulation_of(
      "coord p[2] = 0\ncoord yaw = 0\ncoord lean = 0\ncoord roll = 0\nstart roll' = 5\nstart yaw' = 0\nstart lean' = "
      "0\n"
      "let frame = rotz(yaw)*rotx(lean)\nlet centre = [p[1], p[2], 0] + frame*[0, 0, 0.5]\n"
      "let spin = transpose(frame)*angular(frame*roty(roll))\n"
      "kinetic dot(centre', centre')/2 + 0.25/4*dot(spin, diag([1, 2, 1])*spin)/2\npotential 9.81*centre[3]\n"
      "constraint p' = 0.5*roll'*[cos(yaw), sin(yaw)]",
      "");
  cdae_linear *linear = linear_of(present_of(run), NULL, 0);
  int size = 0;
  cdae_linear_matrix(linear, "A", &size, NULL);
  cr_expect_eq(size, 8);
  EXPECT_NEAR(entry_of(linear, "eigenvalues", 6, 1), sqrt(2.4 * 25 - 0.8 * 9.81 / 0.5), 1e-10);
  cr_expect_null(cdae_linear_matrix(linear, "mass", NULL, NULL));
  cr_expect_null(cdae_linear_text(linear, "warnings", 0));
  cdae_linear_free(linear);
  simulation_end(run);
}

Test(linear, takes_redundant_rows_and_a_massless_coordinate) {
  simulation run = simulation_of("coord p[2] ~ [0.1, -2]\ncoord a\nkinetic 3/2*dot(p', p')\npotential 3*8*p[2]\n"
                                 "input F = 0\nforce F on p[2]\n"
                                 "constraint p = 2*[sin(a), -cos(a)]\nconstraint rod: norm(p) = 2\noutput pull = rod",
                                 "");
  cdae_linear *linear = linear_of(rest_of(run, NULL, NULL), "a", 0);
  EXPECT_NEAR(entry_of(linear, "mass", 0, 0), 12, 1e-12);
  EXPECT_NEAR(entry_of(linear, "stiffness", 0, 0), 48, 1e-11);
  EXPECT_NEAR(entry_of(linear, "D", 0, 0), 0.5, 1e-12); /* two rows share the vertical force */
  EXPECT_SAYS(cdae_linear_text(linear, "warnings", 0), "`pull` holds multipliers");
  cdae_linear_free(linear);
  simulation_end(run);
}

Test(linear, cuts_the_laws_unless_the_loop_is_closed) {
  simulation run = simulation_of("coord x\ninput u = 4*(1 - x) - 6*x' within -1, 1 every 0.1\nmotion s = 0\n"
                                 "rate s' = x - s - s'\nkinetic x'^2\nforce u on x",
                                 "");
  for (int closed = 0; closed < 2; closed++) {
    cdae_linear *linear = linear_of(rest_of(run, NULL, NULL), NULL, closed);
    EXPECT_NEAR(entry_of(linear, "A", 1, 0), -2 * closed, 1e-14);
    EXPECT_NEAR(entry_of(linear, "damping", 0, 0), 6 * closed, 1e-14);
    EXPECT_NEAR(entry_of(linear, "B", 1, 0), 0.5, 1e-14);
    EXPECT_NEAR(entry_of(linear, "A", 3, 2), -1, 1e-14);
    cr_expect_str_eq(cdae_linear_text(linear, "states", 3), "s'");
    cdae_linear_free(linear);
  }
  simulation_end(run);
}

Test(linear, gives_a_chain_of_integrators_exact_zeros_in_any_coordinates) {
  simulation run = simulation_of("coord x\ncoord a\ncoord y\nkinetic x'^2/2 + a'^2/2 + y'^2/2\npotential 2*y^2\n"
                                 "force 9.81*sin(a) on x",
                                 "");
  cdae_linear *linear = linear_of(rest_of(run, NULL, NULL), "x + 0.3*a + 0.7*y, a - 0.9*x + 0.2*y, y + 0.1*x", 0);
  for (int k = 0; k < 4; k++)
    EXPECT_NEAR(hypot(entry_of(linear, "eigenvalues", k, 0), entry_of(linear, "eigenvalues", k, 1)), 0, 0);
  EXPECT_NEAR(entry_of(linear, "eigenvalues", 4, 1), 2, 1e-12);
  cdae_linear_free(linear);
  simulation_end(run);
}

Test(linear, has_eigenvectors_that_a_maps_to_their_multiples) {
  simulation run = simulation_of_shipped("hovering_mass", "");
  cdae_linear *linear = linear_of(rest_of(run, NULL, NULL), NULL, 0);
  EXPECT_NEAR(entry_of(linear, "eigenvalues", 9, 1), -sqrt(9.81 * 620 / (500 * 6)), 1e-12);
  const double *A = cdae_linear_matrix(linear, "A", NULL, NULL);
  const double *vector = cdae_linear_matrix(linear, "eigenvectors", NULL, NULL);
  const double *value = cdae_linear_matrix(linear, "eigenvalues", NULL, NULL);
  for (int k = 0; k < 10; k++, vector += 20, value += 2) {
    double length = 0;
    for (long i = 0; i < 10; i++) {
      double re = value[1] * vector[2 * i + 1] - value[0] * vector[2 * i];
      double im = -value[1] * vector[2 * i] - value[0] * vector[2 * i + 1];
      for (long j = 0; j < 10; j++) re += A[10 * i + j] * vector[2 * j], im += A[10 * i + j] * vector[2 * j + 1];
      EXPECT_NEAR(hypot(re, im), 0, 1e-6);
      length = hypot(length, vector[2 * i]);
    }
    cr_expect_geq(length, 1);
  }
  cdae_linear_free(linear);
  simulation_end(run);
}

Test(linear, warns_of_a_kink_but_not_of_smooth_drag) {
  const char *models[] = {"coord x\nkinetic x'^2\npotential x^2\nforce -x'*abs(x') on x",
                          "coord x\nkinetic x'^2\npotential x^2\nforce -sign(x') on x",
                          "coord x\nkinetic x'^2\npotential x^2 + max(x, 0)^2"};
  for (int i = 0; i < 3; i++) {
    simulation run = simulation_of(models[i], "");
    cdae_linear *linear = linear_of(rest_of(run, NULL, NULL), NULL, 0);
    cr_expect_eq(cdae_linear_text(linear, "warnings", 0) != NULL, i > 0, "%s", models[i]);
    cdae_linear_free(linear);
    simulation_end(run);
  }
}

Test(linear, warns_where_it_changes_along_a_motion_at_constant_rates) {
  simulation run = simulation_of("coord a\nstart a' = 1\ncoord x\nkinetic a'^2 + x'^2\nforce -(2 + sin(a))*x on x", "");
  cdae_linear *linear = linear_of(present_of(run), NULL, 0);
  EXPECT_SAYS(cdae_linear_text(linear, "warnings", 0), "changes along this motion, in the row of `x'`");
  cdae_linear_free(linear);
  simulation_end(run);
}

Test(linear, refuses_coordinates_that_are_not_independent) {
  static const char *const cases[][2] = {{"p1, p2", "`p2[3]` no small change"},
                                         {"p1, p2[1], p1[1] - p2[1]", "`(p1[1] - p2[1])` no small change"},
                                         {"p1", "it takes 5 independent coordinates"},
                                         {"p1', p2[1:2]", "cannot be an independent coordinate"},
                                         {"p3", "`p3` is not declared"}};
  simulation run = simulation_of_shipped("hovering_mass", "");
  cdae_point *point = rest_of(run, NULL, NULL);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    cdae_error error;
    cr_assert_null(cdae_linearize(point, cases[i][0], 0, &error));
    EXPECT_CONTAINS(error.message, cases[i][1]);
  }
  cdae_point_free(point);
  simulation_end(run);
}

Test(linear, refuses_a_motion_without_inertia) {
  simulation run = simulation_of("param m = 0\ncoord x\ncoord y\nkinetic x'^2 + m*y'^2\npotential x^2 + (y - 1)^2", "");
  cdae_point *point = rest_of(run, NULL, NULL);
  cdae_error error;
  EXPECT_NEAR(at_point(run, point, "y"), 1, 1e-14);
  cr_assert_null(cdae_linearize(point, NULL, 0, &error));
  EXPECT_CONTAINS(error.message, "no kinetic energy resists a motion of `y`");
  cdae_point_free(point);
  simulation_end(run);
}

Test(linear, of_a_ball_jointed_pendulum_that_hangs_at_a_pitch_of_90_degrees) {
  simulation run = simulation_of("gravity [0, 0, -9.81]\nbody a(mass=1, inertia=[0.05, 0.1, 0.1], at=[1, 0, 0])\n"
                                 "joint j = spherical(ground, a, at=[0, 0, 0])",
                                 "");
  cdae_linear *linear = linear_of(rest_of(run, "a.pos[3] = -1 + a.pos[1]", NULL), NULL, 0);
  for (int k = 0; k < 6; k++) {
    EXPECT_NEAR(entry_of(linear, "eigenvalues", k, 0), 0, 1e-9);
    EXPECT_NEAR(fabs(entry_of(linear, "eigenvalues", k, 1)), k < 2 ? 0 : sqrt(9.81 / 1.1), 1e-9);
  }
  cdae_linear_free(linear);
  simulation_end(run);
}
