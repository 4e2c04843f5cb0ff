/* The motion and the reactions of bodies, against closed forms, conservation and models written in plain coordinates.
 */
#include "base/text.h"
#include "support/scratch_pool.h"
#include "support/simulate.h"

TestSuite(bodies, .timeout = 120);

static const char *const solvers[] = {"solver=ida tol=1e-10 engine=interpret", "solver=rk tol=1e-10 engine=interpret"};

static const char *random_vector(pool *pool, uint64_t *seed) {
  double x[3];
  for (int i = 0; i < 3; i++) x[i] = random_between(seed, -1, 1);
  return string_format(pool, "[%.17g, %.17g, %.17g]", x[0], x[1], x[2]);
}

static void add_random_body(text *model, int k, uint64_t *seed) {
  text_format(model, "let m[%d] = %.17g\n", k, random_between(seed, 0.5, 2));
  text_format(model, "let moments[%d] = 0.3 + 0.09*%s\n", k, random_vector(model->pool, seed));
  text_format(model, "let turn[%d] = 3*%s\n", k, random_vector(model->pool, seed));
  text_format(model, "let frame[%d] = rotx(turn[%d][1])*roty(turn[%d][2])*rotz(turn[%d][3])\n", k, k, k, k);
  text_format(model, "body b[%d](m[%d], moments[%d], %s, frame[%d])\n", k, k, k, random_vector(model->pool, seed), k);
}

/* Joint k joins body k to the one before it, in either direction, with a spring on whatever freedom it has. */
static void add_random_joint(text *model, int k, int kind, uint64_t *seed) {
  static const char *const kinds[] = {"revolute", "prismatic", "cylindrical", "universal", "spherical", "fixed"};
  int reversed = random_below(seed, 2);
  text_format(model, "let at[%d] = %s\nlet sense[%d] = %d\n", k, random_vector(model->pool, seed), k, 1 - 2 * reversed);
  text_format(model, "joint j[%d] = %s(b[%d], b[%d], at[%d]", k, kinds[kind], k - 1 + reversed, k - reversed, k);
  for (int axis = 0; axis < (kind < 4) + (kind == 3); axis++)
    text_format(model, ", %s", random_vector(model->pool, seed));
  text_format(model, ")\nlet seat[%d] = point(b[%d], at[%d])\n", k, k - reversed, k);
  if (kind == 0 || kind == 2 || kind == 3) text_format(model, "potential j[%d].angle^2\n", k);
  if (kind == 1 || kind == 2) text_format(model, "potential 20*j[%d].slide^2\n", k);
  if (kind == 3) text_format(model, "kinetic 0.1*j[%d].angle2'^2\n", k);
}

static const char newton_and_euler[] =
    "let sense[4] = 0\n"
    "for k in 1:3\n"
    "  let F(i) = sense[i]*j[i].force\n"
    "  let T(i) = sense[i]*j[i].torque + cross(seat[i] - b[k].pos, F(i))\n"
    "  let inertia = b[k].R*frame[k]*diag(moments[k])*transpose(b[k].R*frame[k])\n"
    "  output newton[k] = norm(m[k]*(b[k].pos'' - [0, 0, -9.81]) - F(k) + if(k < 3, F(k + 1), 0))\n"
    "  output euler[k] = norm((inertia*b[k].omega)' - T(k) + if(k < 3, T(k + 1), 0))\n"
    "end\n"
    "output imbalance = sum(newton) + sum(euler)\n"
    "output speed = norm(b[3].pos') + norm(b[3].omega)\n";

POOL_TEST(bodies, reactions_balance_newton_and_euler_in_random_chains) {
  uint64_t seed = 6;
  for (int trial = 0; trial < 12; trial++) {
    text model = {.pool = pool};
    text_add(&model, "gravity [0, 0, -9.81]\nlet b[0] = ground\n");
    for (int k = 1; k <= 3; k++) {
      add_random_body(&model, k, &seed);
      add_random_joint(&model, k, (trial + (k - 1) * (1 + trial / 6)) % 6, &seed);
    }
    text_add(&model, newton_and_euler);
    simulation run = simulation_of(text_string(&model), solvers[trial / 3 % 2]);
    double energy = value_of(run, "system.energy");
    advance_to(run, 0.7);
    cr_expect_gt(value_of(run, "speed"), 0.01);
    EXPECT_NEAR(value_of(run, "imbalance"), 0, 1e-9);
    EXPECT_NEAR(value_of(run, "system.energy"), energy, 1e-6);
    simulation_end(run);
  }
}

POOL_TEST(bodies, a_universal_joint_is_two_hinges_with_a_massless_link) {
  static const char *const joints[] = {
      "joint u = universal(ground, b, at = [0, 0, 0], axis = [0, 1, 0.2], axis2 = [1, 0.5, 0])\n"
      "let one = u.angle\nlet two = u.angle2\n",
      "body spider(mass = 0, inertia = 0)\n"
      "joint u = revolute(ground, spider, at = [0, 0, 0], axis = [0, 1, 0.2])\n"
      "joint v = revolute(spider, b, at = [0, 0, 0], axis = [1, 0.5, 0])\n"
      "let one = u.angle\nlet two = v.angle\n"};
  double ends[2][3];
  for (int i = 0; i < 2; i++) {
    simulation run =
        simulation_of(string_format(pool,
                                    "body b(1, [0.2, 0.25, 0.3], [0.1, 0, -0.2])\n%sstart [one, two]' = [9, -12]\n"
                                    "output result = [one, two, b.pos[1]]\n",
                                    joints[i]),
                      solvers[i]);
    advance_to(run, 1.5);
    cr_assert_eq(cdae_sim_get(run.sim, "result", ends[i], 3), CDAE_OK);
    simulation_end(run);
  }
  cr_expect(fabs(ends[0][0]) > 2 * M_PI && fabs(ends[0][1]) > 2 * M_PI, "both angles pass a full turn");
  for (int k = 0; k < 3; k++) EXPECT_NEAR(ends[0][k], ends[1][k], 1e-6);
}

Test(bodies, gears_couple_two_hinges) {
  for (int i = 0; i < COUNT_OF(solvers); i++) {
    simulation run = simulation_of("body small(1, 0.1)\nbody large(1, 0.9, at = [1, 0, 0])\n"
                                   "joint a = revolute(ground, small, [0, 0, 0], [0, 0, 1])\n"
                                   "joint b = revolute(ground, large, [1, 0, 0], [0, 0, 1])\n"
                                   "constraint mesh: a.angle = -3*b.angle\nforce 2 on a.angle\n",
                                   solvers[i]);
    cr_assert_eq(cdae_sim_option(run.sim, "tol", "1e-12"), CDAE_OK);
    advance_to(run, 2);
    double acceleration = 2 / (0.1 + 0.9 / 9);
    EXPECT_NEAR(value_of(run, "a.angle"), acceleration * 2, 1e-7);
    EXPECT_NEAR(value_of(run, "large.omega[3]'"), -acceleration / 3, 1e-9);
    EXPECT_NEAR(value_of(run, "b.torque[3]"), -0.9 * acceleration / 3, 1e-9);
    simulation_end(run);
  }
}

Test(bodies, dry_friction_stops_a_wheel_and_holds_it) {
  for (int i = 0; i < COUNT_OF(solvers); i++) {
    simulation run = simulation_of("body wheel(1, 0.5)\njoint axle = revolute(ground, wheel, [0, 0, 0], [1, 2, 3])\n"
                                   "start axle.angle' = 10\nforce 0.5 - 3*sign(axle.angle') on axle.angle\n",
                                   solvers[i]);
    advance_to(run, 3);
    EXPECT_NEAR(value_of(run, "axle.angle"), 10 * 10 / (2 * 2.5 / 0.5), 1e-7);
    EXPECT_NEAR(value_of(run, "axle.angle'"), 0, 1e-8);
    simulation_end(run);
  }
}

POOL_TEST(bodies, the_unit_of_length_does_not_matter) {
  double angles[3];
  for (int i = 0; i < 3; i++) {
    simulation run = simulation_of(string_format(pool,
                                                 "param s = 1e%d\ngravity [0, 0, -9.81*s]\nlet R = rotz(pi)\n"
                                                 "body a(1, 0.1*s^2, R*[s, 0, 0])\nbody b(1, 0.1*s^2, R*[3*s, 0, 0])\n"
                                                 "joint hip = revolute(ground, a, [0, 0, 0], R*[0, 1, 0])\n"
                                                 "joint knee = spherical(a, b, R*[2*s, 0, 0])\nstart hip.angle = 1\n",
                                                 6 * (i - 1)),
                                   solvers[0]);
    advance_to(run, 2);
    angles[i] = value_of(run, "hip.angle");
    simulation_end(run);
  }
  cr_expect_gt(angles[1], 1.5);
  EXPECT_NEAR(angles[0], angles[1], 1e-7);
  EXPECT_NEAR(angles[2], angles[1], 1e-7);
}

POOL_TEST(bodies, the_full_delta_robot_stays_level_and_with_light_rods_moves_as_the_simple_one) {
  simulation simple = simulation_of_shipped("delta_robot", solvers[1]);
  simulation light = simulation_of_shipped("delta_robot_full", solvers[1]);
  simulation full = simulation_of_shipped("delta_robot_full", solvers[0]);
  set_value(light, "rod_mass", 1e-7);
  set_value(light, "reach", 1e-7);
  set_value(light, "arm_centre", 0);
  advance_to(simple, 0.8);
  advance_to(light, 0.8);
  advance_to(full, 0.8);
  for (int i = 1; i <= 3; i++) {
    const char *entry = string_format(pool, "p[%d]", i);
    EXPECT_NEAR(value_of(light, entry), value_of(simple, entry), 1e-6);
    EXPECT_NEAR(value_of(full, string_format(pool, "nacelle.rpy[%d]", i)), 0, 1e-10);
  }
  cr_expect_gt(fabs(value_of(full, "p[3]") - value_of(simple, "p[3]")), 1e-3);
  cr_expect(cdae_sim_warning(light.sim, 0) && strstr(cdae_sim_warning(light.sim, 0), "rounding blurs the spin"));
  cr_expect_null(cdae_sim_warning(full.sim, 0));
  simulation_end(simple);
  simulation_end(light);
  simulation_end(full);
}

Test(bodies, a_top_far_from_the_origin_keeps_its_momentum_about_the_vertical) {
  simulation run =
      simulation_of("gravity [0, 0, -9.81]\nlet foot = [1e4, -2e3, 300]\nlet J = [0.002, 0.002, 0.003]\n"
                    "body top(1, J, foot + [0, 0, 0.05])\njoint tip = spherical(ground, top, foot)\n"
                    "start top.rpy = [0.5, 0, 0]\nstart top.omega = top.R*[0, 0, 100]\n"
                    "output H = top.R*diag(J)*transpose(top.R)*top.omega + cross(top.pos - foot, top.pos')\n",
                    solvers[1]);
  advance_to(run, 0.5);
  EXPECT_NEAR(value_of(run, "H[3]"), 0.3 * cos(0.5), 1e-8);
  cr_expect_null(cdae_sim_warning(run.sim, 0));
  simulation_end(run);
}

Test(bodies, the_gyroscope_precesses_steadily_at_the_rate_of_the_textbook) {
  simulation run = simulation_of_shipped("gyroscope", solvers[1]);
  double rate = 9.81 * 0.05 / (0.06 * 0.06 / 2 * 150); /* exact for a level axle */
  set_value(run, "precession.angle'", rate);
  advance_to(run, 0.3);
  EXPECT_NEAR(value_of(run, "precession.angle"), 0.3 * rate, 1e-8);
  EXPECT_NEAR(value_of(run, "nutation.angle"), 0, 1e-8);
  simulation_end(run);
}

Test(bodies, the_slider_crank_has_its_closed_form_and_takes_the_power_that_it_stores) {
  simulation run = simulation_of_shipped("slider_crank", solvers[0]);
  double energies[3];
  double torque = 0;
  for (int i = 0; i < 3; i++) {
    advance_to(run, 0.4 + 1e-6 * (i - 1));
    energies[i] = value_of(run, "system.energy");
    if (i != 1) continue;
    torque = value_of(run, "torque");
    EXPECT_NEAR(value_of(run, "stroke"), 0.21 - 0.05 * cos(8) - sqrt(0.16 * 0.16 - pow(0.05 * sin(8), 2)), 1e-12);
  }
  EXPECT_NEAR(20 * torque, (energies[2] - energies[0]) / 2e-6, 1e-6);
  cr_expect_null(cdae_sim_warning(run.sim, 0));
  simulation_end(run);
}

Test(bodies, the_stewart_platform_follows_its_path_and_bricards_linkage_keeps_its_energy) {
  simulation platform = simulation_of_shipped("stewart_platform", "engine=interpret");
  advance_to(platform, 2);
  EXPECT_NEAR(value_of(platform, "deck.pos[2]"), 0.1 * sin(4), 0.01);
  simulation_end(platform);
  simulation linkage = simulation_of_shipped("bricard", solvers[1]);
  advance_to(linkage, 1);
  EXPECT_NEAR(value_of(linkage, "P2[1]"), 0.27448082, 2e-5); /* as in cases/bodies/bricard.cdae */
  EXPECT_NEAR(value_of(linkage, "system.energy"), -3 * 9.81, 1e-8);
  simulation_end(linkage);
}
