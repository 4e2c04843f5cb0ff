/* Each kind of joint against a closed form, and random robots against the same in `body` and `joint`. */
#include "support.h"

#include "base/text.h"
#include "support/scratch_pool.h"

TestSuite(motion, .timeout = 120);

static const char *const ways[] = {"solver=ida tol=1e-10", "solver=rk tol=1e-10",
                                   "solver=rk tol=1e-10 formulation=absolute"};
#define IN_EACH_WAY(name, text)                                                                                        \
  for (int way_ = 0; way_ < COUNT_OF(ways); way_++)                                                                    \
    for (simulation name = simulation_of(text, ways[way_]); name.sim; simulation_end(name), name.sim = NULL)

#define ALONE(type, more) ROBOT(FRAME("a") BALL("b") JOINT("j", type, "a", "b", more))

Test(motion, damping_and_a_bounded_effort) {
  IN_EACH_WAY(run, ALONE("continuous", "<limit effort='3' lower='0' upper='0.1'/><dynamics damping='1.5'/>")) {
    set_value(run, "j.effort", 100);
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "j.angle'"), 2 * (1 - exp(-3)), 1e-8);
  }
}

Test(motion, a_slider_falls_against_friction_onto_its_limit) {
  IN_EACH_WAY(run,
              ALONE("prismatic", "<axis xyz='0 0 2'/><limit lower='-3' upper='-1'/><dynamics friction='11.62'/>")) {
    advance_to(run, 0.5);
    EXPECT_NEAR(value_of(run, "j.slide"), -1.5, 1e-8);
    EXPECT_NEAR(value_of(run, "j.grip"), 11.62, 1e-8);
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "j.slide"), -3, 1e-10);
    EXPECT_NEAR(value_of(run, "j.lower") + value_of(run, "j.grip"), 19.62, 1e-8);
  }
}

Test(motion, joint_space_leaves_limits_and_friction_out) {
  simulation run = simulation_of(
      ALONE("prismatic", "<axis xyz='0 0 1'/><limit lower='0' upper='1'/><dynamics friction='3' damping='5'/>"), "");
  cdae_error error;
  cdae_robot *robot = cdae_robot_new(run.sim, "b.origin", &error);
  cr_assert_not_null(robot, "%s", error.message);
  double q = 7, v = 2, a = 4, force = 0;
  cr_expect_eq(cdae_robot_inverse(robot, &q, &v, &a, &force), CDAE_OK);
  EXPECT_NEAR(force, 2 * (4 + 9.81) + 5 * 2, 1e-13);
  cdae_robot_free(robot);
  simulation_end(run);
}

Test(motion, limits_can_be_left_out) {
  IN_EACH_WAY(run, using(ALONE("prismatic", "<limit lower='1' upper='2'/>"), ", limits = 0", "gravity [-2, 0, 0]")) {
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "r.j.slide"), -1, 1e-8);
  }
}

/* The plane is tilted by 0.5 about x. The centre, 1 m from the joint, moves as a thrown point does. */
Test(motion, a_planar_joint) {
  const char *model = using(ROBOT(FRAME("a") BALL_AT("b", "1 0 0")
                                      JOINT("j", "planar", "a", "b", "<origin rpy='0.5 0 0'/><axis xyz='0 0 1'/>")),
                            "",
                            "gravity [0, 0, -10]\nstart r.j.angle' = 2\nstart r.j.slide' = 0\nstart r.j.slide2' = 0\n"
                            "output J = diff(r.b.pos, [r.j.slide, r.j.slide2, r.j.angle])");
  IN_EACH_WAY(run, model) {
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "r.j.angle"), 2, 1e-7);
    EXPECT_NEAR(value_of(run, "r.j.slide"), 1 - cos(2), 1e-7);
    EXPECT_NEAR(value_of(run, "r.j.slide2"), 2 - 5 * sin(0.5) - sin(2), 1e-7);
    EXPECT_NEAR(value_of(run, "r.j.force[3]"), 20 * cos(0.5) * cos(0.5), 1e-7);
    EXPECT_NEAR(value_of(run, "J[3][2]"), sin(0.5), 1e-7);
    EXPECT_NEAR(value_of(run, "J[1][3]"), -sin(2), 1e-7);
  }
}

/* The same puck, with the joint written from the puck to the ground: the ground's point is seen to go round. */
Test(motion, a_planar_joint_backwards) {
  IN_EACH_WAY(run, "body b(2, 0.5)\njoint j = planar(b, ground, [1, 0, 0], [0, 0, 3], [2, 0, 1])\n"
                   "start b.omega = [0, 0, 1]\nstart b.pos' = [0, 0, 0]") {
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "j.angle"), -1, 1e-7);
    EXPECT_NEAR(value_of(run, "j.slide"), cos(1) - 1, 1e-7);
    EXPECT_NEAR(value_of(run, "j.slide2"), -sin(1), 1e-7);
  }
}

Test(motion, a_floating_joint_leaves_its_link_where_it_is_built) {
  IN_EACH_WAY(run, ROBOT(FRAME("a") BALL("b") BALL("c") JOINT("j", "floating", "a", "b", "<origin xyz='1 0 3'/>")
                             JOINT("k", "prismatic", "b", "c", "<limit lower='1' upper='2'/>"))) {
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "b.origin[1]"), 1, 1e-8);
    EXPECT_NEAR(value_of(run, "c.origin[1]"), 2, 1e-8);
    EXPECT_NEAR(value_of(run, "c.origin[3]"), 3 - 9.81 / 2, 1e-7);
  }
}

/* l = 3 k + 1 and k = 2 j + 0.5, so the inertia at j is 0.5 (1 + 4 + 36). The limit of l puts j at 1. */
Test(motion, a_chain_of_mimics) {
  IN_EACH_WAY(run, ROBOT(FRAME("a") BALL("b") BALL("c") BALL("d")
                             JOINT("l", "revolute", "a", "d",
                                   "<mimic joint='k' multiplier='3' offset='1'/><limit lower='8.5' upper='99'/>")
                                 JOINT("k", "continuous", "a", "c", "<mimic joint='j' multiplier='2' offset='0.5'/>")
                                     JOINT("j", "continuous", "a", "b", ""))) {
    set_value(run, "j.effort", 41);
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "j.angle"), 2, 1e-7);
    EXPECT_NEAR(value_of(run, "l.angle"), 14.5, 1e-7);
  }
}

Test(motion, masses_and_inertias_are_parameters) {
  IN_EACH_WAY(run, ROBOT(FRAME("a") BALL("b") FRAME("tool") JOINT("j", "continuous", "a", "b", "")
                             JOINT("f", "fixed", "b", "tool", "<origin xyz='0 2 0' rpy='0 0 1.57079632679'/>"))) {
    set_value(run, "tool.mass", 3);
    set_value(run, "tool.iyy", 4);
    set_value(run, "b.ixx", 1);
    EXPECT_NEAR(value_of(run, "j.angle''"), -3 * 9.81 * 2 / 17, 1e-12);
    EXPECT_NEAR(value_of(run, "tool.frame[1][1]"), 0, 0);
  }
}

#define FINGER                                                                                                         \
  ROBOT(FRAME("a") BALL_AT("b", "0 1 0") FRAME("c") JOINT("j", "continuous", "a", "b", "")                             \
            JOINT("k", "continuous", "b", "c", "<origin xyz='0 1 0'/>"))

Test(motion, a_joint_that_moves_no_mass_changes_nothing) {
  IN_EACH_WAY(run, FINGER) {
    EXPECT_NEAR(value_of(run, "j.angle''"), -19.62 / 2.5, 1e-12);
    EXPECT_NEAR(value_of(run, "k.angle''"), 0, 1e-12);
    cr_expect(warns_of(run, "move no mass"));
    set_value(run, "c.ixx", 1);
    EXPECT_NEAR(value_of(run, "k.angle''"), 19.62 / 2.5, 1e-12);
  }
}

/* A crank and a second one, joined by the massless link into a parallelogram. */
Test(motion, a_loop_closes_through_a_massless_link) {
  IN_EACH_WAY(run,
              using(FINGER, "",
                    "gravity [0, 0, -10]\nbody d(1, 0.5, [0, 1, 1])\n"
                    "joint p = revolute(ground, d, [0, 0, 1], [1, 0, 0])\njoint s = spherical(r.c, d, [0, 1, 1])")) {
    EXPECT_NEAR(value_of(run, "r.j.angle''"), -30 / 4.0, 1e-10);
    cr_expect(!warns_of(run, "move no mass"));
  }
}

static void add_numbers(text *urdf, text *model, uint64_t *seed, const char *attribute, const char *name, int k) {
  double x = random_between(seed, -2, 2), y = random_between(seed, -2, 2), z = random_between(seed, -2, 2);
  text_format(urdf, " %s='%.17g %.17g %.17g'", attribute, x, y, z);
  text_format(model, "let %s[%d] = [%.17g, %.17g, %.17g]\n", name, k, x, y, z);
}

static void add_random_link(text *urdf, text *model, uint64_t *seed, int k) {
  static const char *const types[] = {"revolute", "prismatic", "fixed"}, *const members[] = {"angle", "slide"};
  int parent = random_below(seed, k), type = k == 1 ? 0 : random_below(seed, 3);
  text_format(urdf, "<joint name='j%d' type='%s'><parent link='l%d'/><child link='l%d'/><origin", k, types[type],
              parent, k);
  add_numbers(urdf, model, seed, "xyz", "offset", k);
  add_numbers(urdf, model, seed, "rpy", "turn", k);
  text_add(urdf, "/><axis");
  add_numbers(urdf, model, seed, "xyz", "along", k);
  text_format(urdf, "/></joint><link name='l%d'><inertial><origin", k);
  add_numbers(urdf, model, seed, "xyz", "centre", k);
  add_numbers(urdf, model, seed, "rpy", "tilt", k);
  text_format(urdf,
              "/><mass value='%d'/><inertia ixx='3' iyy='4' izz='5' ixy='0.1' ixz='0.2' iyz='-0.3'/></inertial></link>",
              k);
  text_format(model, "for k in %d:%d\nconst p = %d\n", k, k, parent);
  text_format(
      model,
      "let o[k] = o[p] + F[p]*offset[k]\nlet F[k] = F[p]*rpy(turn[k])\n"
      "body b[k](k, [[3, 0.1, 0.2], [0.1, 4, -0.3], [0.2, -0.3, 5]], o[k] + F[k]*centre[k], F[k]*rpy(tilt[k]))\n"
      "joint j[k] = %s(b[p], b[k], o[k]%s)\nend\n",
      types[type], type < 2 ? ", F[k]*along[k]" : "");
  for (int order = 0; order < 2 && type < 2; order++) {
    double start = random_between(seed, -1, 1);
    text_format(model, "start j[%d].%s%.*s = %.17g\n", k, members[type], order, "'", start);
    text_format(model, "start r.j%d.%s%.*s = %.17g\n", k, members[type], order, "'", start);
  }
  text_format(model,
              "output miss[%d] = norm(b[%d].pos'' - r.l%d.pos'') + norm(j[%d].torque - r.j%d.torque) + "
              "norm(point(b[%d], o[%d]) - r.l%d.origin) + norm((b[%d].R*F[%d] - r.l%d.frame)*[1, 2, 3])\n",
              k, k, k, k, k, k, k, k, k, k, k);
}

POOL_TEST(motion, random_robots_move_as_their_bodies_and_joints_do) {
  enum { LINKS = 6 };
  uint64_t seed = 7;
  for (int trial = 0; trial < 8; trial++) {
    text urdf = {.pool = pool}, model = {.pool = pool};
    text_add(&urdf, "<robot><link name='l0'/>");
    text_add(&model, "gravity [1, 2, -9]\nlet rpy(a) = rotz(a[3])*roty(a[2])*rotx(a[1])\n"
                     "let b[0] = ground\nlet o[0] = [1, 2, 3]\nlet F[0] = rotx(1)*rotz(2)\n");
    for (int k = 1; k <= LINKS; k++) add_random_link(&urdf, &model, &seed, k);
    text_add(&urdf, "</robot>");
    text_add(&model, "output all = sum(miss)");
    simulation run = simulation_of(using(urdf.items, ", at = [1, 2, 3], axes = rotx(1)*rotz(2)", model.items), "");
    EXPECT_NEAR(value_of(run, "all"), 0, 1e-9);
    simulation_end(run);
  }
}
