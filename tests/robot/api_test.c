#include "robot/support.h"
#include <stdlib.h>

TestSuite(robot, .timeout = 60);

static const double q[] = {0.7, -1.9}, v[] = {1.3, 0.6}, a[] = {-2, 3.5};

static void expect_textbook(cdae_robot *robot, double m2, double g, const double added_mass[2], const double added[2]) {
  const double m1 = 2, l1 = 1.2, l2 = 0.8;
  double c = m2 * l1 * l2 * cos(q[1]), s = m2 * l1 * l2 * sin(q[1]), weight = m2 * g * l2 * cos(q[0] + q[1]);
  double M[] = {(m1 + m2) * l1 * l1 + m2 * l2 * l2 + 2 * c + added_mass[0], m2 * l2 * l2 + c, m2 * l2 * l2 + c,
                m2 * l2 * l2 + added_mass[1]};
  double bias[] = {-s * v[1] * (2 * v[0] + v[1]) + (m1 + m2) * g * l1 * cos(q[0]) + weight + added[0],
                   s * v[0] * v[0] + weight + added[1]};
  double found[4];
  ROBOT_DOES(robot, cdae_robot_mass(robot, q, found));
  expect_all_near("M", found, M, 4, 1e-14);
  ROBOT_DOES(robot, cdae_robot_bias(robot, q, v, found));
  expect_all_near("bias", found, bias, 2, 1e-14);
  ROBOT_DOES(robot, cdae_robot_inverse(robot, q, v, a, found));
  expect_all_near("forces", found, (double[]){M[0] * a[0] + M[1] * a[1] + bias[0], M[2] * a[0] + M[3] * a[1] + bias[1]},
                  2, 1e-14);
}

Test(robot, two_links_have_the_textbook_dynamics_and_jacobian) {
  simulation arm = simulation_of(TWO_LINKS, "engine=interpret");
  cdae_robot *robot = robot_of(arm, "upper.pos, tip");
  cdae_sim_free(arm.sim);
  cr_expect_str_eq(cdae_robot_name(robot, CDAE_COORDINATES, 1), "knee.angle");
  cr_expect_str_eq(cdae_robot_name(robot, CDAE_RATES, 0), "hip.angle'");
  cr_expect_null(cdae_robot_name(robot, CDAE_RATES, 2));
  expect_textbook(robot, 1.5, 9.81, (double[2]){0}, (double[2]){0});
  double c = cos(q[0] + q[1]), s = sin(q[0] + q[1]);
  double x = 1.2 * cos(q[0]) + 1.6 * c, y = 1.2 * sin(q[0]) + 1.6 * s;
  double position[3], rotation[9], J[12];
  ROBOT_DOES(robot, cdae_robot_point(robot, 1, q, position, rotation, J));
  expect_all_near("position", position, (double[]){x, y, 0}, 3, 1e-15);
  expect_all_near("rotation", rotation, (double[]){c, -s, 0, s, c, 0, 0, 0, 1}, 9, 1e-15);
  expect_all_near("J", J, (double[]){-y, -1.6 * s, x, 1.6 * c, 0, 0, 0, 0, 0, 0, 1, 1}, 12, 1e-15);
  cdae_robot_free(robot);
  cdae_model_free(arm.model);
}

Test(robot, energies_count_and_forces_do_not_with_the_values_of_the_last_sync) {
  simulation arm = simulation_of(TWO_LINKS "kinetic 0.01/2*(50*hip.angle')^2\n"
                                           "input lift = 1\n"
                                           "state rest = 0.25\nrate rest = 1\n"
                                           "potential 7/2*(knee.angle - rest)^2\n"
                                           "dissipation 3/2*hip.angle'^2\n"
                                           "force 100 - knee.angle' on knee.angle\n"
                                           "gravity [0, -g - lift - t, 0]\n",
                                 "");
  cdae_robot *robot = robot_of(arm, NULL);
  set_value(arm, "m2", 4);
  set_value(arm, "lift", 2);
  advance_to(arm, 0.125);
  expect_textbook(robot, 1.5, 10.81, (double[]){25, 0}, (double[]){3 * v[0], 7 * (q[1] - 0.25)});
  ROBOT_DOES(robot, cdae_robot_sync(robot, arm.sim, NULL, NULL));
  expect_textbook(robot, 4, 11.935, (double[]){25, 0}, (double[]){3 * v[0], 7 * (q[1] - value_of(arm, "rest"))});
  cdae_robot_free(robot);
  simulation_end(arm);
}

Test(robot, a_free_body_has_newtons_and_eulers_equations_at_any_length_of_its_quaternion) {
  simulation box = simulation_of("gravity [0, 0, -10]\nbody box(mass = 2, inertia = [3, 4, 5])", "engine=interpret");
  cdae_robot *robot = robot_of(box, NULL);
  cr_expect(cdae_robot_count(robot, CDAE_COORDINATES) == 7 && cdae_robot_count(robot, CDAE_RATES) == 6);
  cr_expect_str_eq(cdae_robot_name(robot, CDAE_RATES, 3), "box.spin[1]");
  double pose[] = {1, 2, 3, 1, -2, 3, 4}, speeds[] = {9, 8, 7, 1, 2, 3}, changes[] = {1, 1, 1, 1, 1, 1}, forces[6];
  ROBOT_DOES(robot, cdae_robot_inverse(robot, pose, speeds, changes, forces));
  expect_all_near("forces", forces, (double[]){2, 2, 22, 3 + 6, 4 - 6, 5 + 2}, 6, 1e-14);
  cr_expect_eq(cdae_robot_bias(robot, (double[7]){0}, speeds, forces), CDAE_ERROR_USAGE);
  EXPECT_CONTAINS(cdae_robot_error(robot)->message, "`box.quat[1]`, has the length 0");
  cdae_robot_free(robot);
  simulation_end(box);
}

/* Unit masses a unit apart, in a straight line: mass k lies k - i from joint i. */
Test(robot, a_chain_too_long_to_write_out_has_its_mass_matrix) {
  enum { N = 110 };
  simulation chain = simulation_of("let link[0] = ground\nfor k in 1:110\n"
                                   "body link[k](mass = 1, inertia = 0, at = [k, 0, 0])\n"
                                   "joint j[k] = revolute(link[k - 1], link[k], at = [k - 1, 0, 0], axis = [0, 0, 1])\n"
                                   "kinetic k*j[k].angle'^2/2\nend\ngravity [0, -1e9, 0]\n",
                                   "");
  cdae_robot *robot = robot_of(chain, NULL);
  double *found = calloc(2L * N * N, sizeof *found), *wanted = found + (long)N * N;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      wanted[i * N + j] = i == j ? i + 1 : 0;
      for (int k = (i > j ? i : j) + 1; k <= N; k++) wanted[i * N + j] += (k - i) * (k - j);
    }
  ROBOT_DOES(robot, cdae_robot_mass(robot, (double[N]){0}, found));
  expect_all_near("M", found, wanted, N * N, 1e-14);
  free(found);
  cdae_robot_free(robot);
  simulation_end(chain);
}

Test(robot, what_is_no_tree_or_no_point_is_refused_by_name) {
  static const struct {
    const char *text, *points, *message;
    cdae_status status;
  } cases[] = {
      {TWO_LINKS "constraint belt: knee.angle = hip.angle", NULL, "has `belt`", CDAE_ERROR_MODEL},
      {TWO_LINKS "joint pin = spherical(ground, fore, at = [2, 0, 0])", NULL, "`pin` closes a loop", CDAE_ERROR_MODEL},
      {TWO_LINKS, "2*tip", "`2*tip` is not a fixed point", CDAE_ERROR_USAGE},
      {TWO_LINKS, "upper.pos + fore.pos", "not a fixed point", CDAE_ERROR_USAGE},
      {TWO_LINKS, "point(fore, [t, 0, 0])", "not a fixed point", CDAE_ERROR_USAGE},
      {TWO_LINKS, "hip.angle", "not a fixed point", CDAE_ERROR_USAGE},
      {TWO_LINKS, "tipp", "tipp", CDAE_ERROR_MODEL}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    simulation each = simulation_of(cases[i].text, "engine=interpret");
    cdae_error error;
    cr_assert_null(cdae_robot_new(each.sim, cases[i].points, &error));
    cr_expect_eq(error.status, cases[i].status, "%s", error.message);
    EXPECT_CONTAINS(error.message, cases[i].message);
    simulation_end(each);
  }
}

Test(robot, wrong_arguments_are_errors) {
  simulation arm = simulation_of(TWO_LINKS, "engine=interpret");
  simulation other = simulation_of(TWO_LINKS, "");
  cdae_robot *robot = robot_of(arm, "tip");
  double out[4];
  cr_expect_null(cdae_robot_new(NULL, NULL, NULL));
  cr_expect_eq(cdae_robot_mass(NULL, q, out), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_robot_mass(robot, q, NULL), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_robot_bias(robot, q, NULL, out), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_robot_point(robot, 1, q, out, NULL, NULL), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_robot_sync(robot, other.sim, NULL, NULL), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_robot_bias(robot, q, (double[]){1e200, 1}, out), CDAE_ERROR_SOLVER);
  cr_expect_eq(cdae_robot_inverse(robot, q, v, (double[]){0, NAN}, out), CDAE_ERROR_USAGE);
  EXPECT_CONTAINS(cdae_robot_error(robot)->message, "a[1] is not a finite number");
  expect_textbook(robot, 1.5, 9.81, (double[2]){0}, (double[2]){0});
  cdae_robot_free(robot);
  simulation_end(arm);
  simulation_end(other);
}
