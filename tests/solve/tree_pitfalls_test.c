/* Mechanisms that are easy in the bodies' own coordinates, and hold a trap in a tree's. */
#include "support/both_solvers.h"
#include <stdio.h>

TestSuite(tree_pitfalls, .timeout = 60);

Test(tree_pitfalls, a_planar_loop_on_a_turntable_meets_no_singular_position) {
  WITH_BOTH_SOLVERS(run,
                    "body f(1, 1, [1, 0, 0])\nbody a(1, 0.1, [0, 0, 0.5])\nbody b(1, 0.1, [1, 0, 1.5])\n"
                    "body c(1, 0.1, [2, 0, 1])\njoint turn = revolute(ground, f, [0, 0, 0], [0, 0, 1])\n"
                    "joint ja = revolute(f, a, [0, 0, 0], [0, 1, 0])\njoint jb = revolute(a, b, [0, 0, 1], [0, 1, 0])\n"
                    "joint jc = revolute(b, c, [2, 0, 2], [0, 1, 0])\n"
                    "joint jd = revolute(f, c, [2.2, 0, 0], [0, 1, 0])\nstart turn.angle' = 3",
                    "tol=1e-10") {
    advance_to(run, 4);
    cr_expect(!warns_of(run, "singular"));
    EXPECT_NEAR(value_of(run, "system.energy"), 7.3 * 3 * 3 / 2, 2e-7);
  }
}

Test(tree_pitfalls, a_cut_joint_that_the_tree_meets_by_itself_does_no_harm) {
  WITH_BOTH_SOLVERS(run,
                    "gravity [0, 0, -1]\nbody a(1, 1, [0.3, 0.7, 0.1])\nbody b(1, 1, [0.2, 0.8, 0.9])\n"
                    "joint first = fixed(ground, a, [0.878, 0.761, 0.852])\n"
                    "joint rail = prismatic(a, b, [1, 0, 0], [0, 0, 1])\n"
                    "joint second = fixed(ground, a, [-0.047, -0.533, -0.336])",
                    "") {
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "rail.slide"), -0.5, 1e-7);
  }
}

/* The first link is pushed, and friction makes it drag the second along. The others are left behind. */
Test(tree_pitfalls, friction_that_sticks_in_a_long_chain_acts_on_both_sides) {
  WITH_BOTH_SOLVERS(run,
                    "let b[0] = ground\nfor k in 1:40\nbody b[k](1, 1)\n"
                    "joint j[k] = prismatic(b[k - 1], b[k], axis = [1, 0, 0])\nend\n"
                    "force 2 on j[1].slide\nforce -5*sign(j[2].slide') on j[2].slide",
                    "") {
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "b[2].pos[1]"), 0.5, 1e-7);
    EXPECT_NEAR(value_of(run, "b[3].pos[1]"), 0, 1e-7);
  }
}

Test(tree_pitfalls, a_new_length_at_a_sampling_instant_takes_no_second_sample) {
  WITH_BOTH_SOLVERS(run,
                    "param l = 1\nbody a(1, 1, [l, 0, 0])\njoint j = revolute(ground, a, [0, 0, 0], [0, 0, 1])\n"
                    "input u = a.pos[1] every 0.5\nforce u on a.pos[3]",
                    "") {
    advance_to(run, 0.5);
    set_value(run, "l", 2);
    EXPECT_NEAR(value_of(run, "a.pos[1]"), 2, 1e-9);
    EXPECT_NEAR(value_of(run, "u"), 1, 1e-9);
  }
}

/* The rounding in a saved state makes the solver project it, also onto the rows that the tree meets by itself. */
Test(tree_pitfalls, a_restored_state_keeps_its_rates_in_a_redundant_loop) {
  const char *text =
      "param s = 1\ngravity 6*[-0.548, 0.447, -0.249]\nbody a(0, 0, [0.707, 0.765, -0.116], rotx(2.33)*rotz(1))\n"
      "body b(1.10, 0.3 + 0.09*[0.595, 0.465, -0.827], s*[0.492, -0.052, 0.582])\n"
      "joint hinge = revolute(ground, a, s*[0.435, -0.693, 0.108], [0, -1, 0])\n"
      "joint rail = prismatic(b, a, [0.530, -0.401, 0.142], [0, -1, 0])\n"
      "joint weld = fixed(a, b, [0.429, 0.046, 0.823])\n"
      "kinetic (a.omega[2] + t)^2/5\nstart b.omega ~ [0.332, 0.522, -0.894]";
  simulation absolute = simulation_of(text, "formulation=absolute solver=rk engine=interpret tol=1e-10");
  simulation tree = simulation_of(text, "solver=rk engine=interpret tol=1e-10");
  char saved[8192];
  advance_to(absolute, 0.1);
  cr_assert_eq(cdae_sim_save(absolute.sim, saved, sizeof saved, NULL), CDAE_OK);
  cr_assert_eq(cdae_sim_restore(tree.sim, saved), CDAE_OK);
  advance_to(tree, 0.1 + 1e-9);
  EXPECT_NEAR(value_of(tree, "hinge.angle'"), value_of(absolute, "hinge.angle'"), 1e-7);
  simulation_end(absolute);
  simulation_end(tree);
}

/* The same planar chain, upright and in a skew plane, is one motion, and takes as many steps. */
Test(tree_pitfalls, a_long_chain_in_a_skew_plane_keeps_its_digits) {
  double ends[2], steps[2];
  for (int skew = 0; skew < 2; skew++) {
    char text[600];
    (void)snprintf(text, sizeof text,
                   "const N = 1000\nlet Q = rotz(0.6*%d)*rotx(0.4*%d)\ngravity Q*[0, 0, -10]\nlet link[0] = ground\n"
                   "for k in 1:N\nbody link[k](1/N, 1/N^3/12, at = Q*[0, 0, (0.5 - k)/N])\n"
                   "joint j[k] = revolute(link[k - 1], link[k], at = Q*[0, 0, (1 - k)/N], axis = Q*[0, 1, 0])\nend\n"
                   "start j[1].angle = 0.5",
                   skew, skew);
    simulation run = simulation_of(text, "solver=rk tol=1e-11");
    advance_to(run, 3e-4);
    ends[skew] = value_of(run, "j[2].angle");
    steps[skew] = cdae_sim_stat(run.sim, "steps");
    simulation_end(run);
  }
  EXPECT_NEAR(ends[1], ends[0], 1e-12);
  cr_expect_leq(steps[1], 1.5 * steps[0]);
}

#define PARALLELOGRAM                                                                                                  \
  "gravity [0, 0, -9.81]\nbody a(1, 0.1, [0, 0, 0.5])\nbody b(1, 0.1, [0.5, 0, 1])\nbody c(1, 0.1, [1, 0, 0.5])\n"     \
  "joint ja = revolute(ground, a, [0, 0, 0], [0, 1, 0])\njoint jb = revolute(a, b, [0, 0, 1], [0, 1, 0])\n"            \
  "joint jc = revolute(b, c, [1, 0, 1], [0, 1, 0])\njoint jd = revolute(ground, c, [1, 0, 0], [0, 1, 0])\n"

/* Its inertia about the crank is 1.7. Finding the branch costs a little energy. */
Test(tree_pitfalls, a_parallelogram_may_start_flat) {
  WITH_BOTH_SOLVERS(run, PARALLELOGRAM "start ja.angle = pi/2\nstart ja.angle' = 1", "") {
    cr_expect_lt(fabs(value_of(run, "jc.force[1]")), 100);
    advance_to(run, 0.5);
    EXPECT_NEAR(value_of(run, "system.energy"), 1.7 / 2, 1e-3);
  }
}

/* An arm of two equal links, with its tip held level with its shoulder, starts folded. */
Test(tree_pitfalls, a_constraint_may_start_at_its_dead_centre) {
  WITH_BOTH_SOLVERS(run,
                    "gravity [0, 0, -9.81]\nbody a(1, 0.1, [0.5, 0, 0])\nbody b(1, 0.1, [1.5, 0, 0])\n"
                    "joint ja = revolute(ground, a, [0, 0, 0], [0, 1, 0])\n"
                    "joint jb = revolute(a, b, [1, 0, 0], [0, 1, 0])\nconstraint point(b, [2, 0, 0])[3] = 0\n"
                    "start ja.angle = pi/2\nstart ja.angle' = 1",
                    "") {
    double energy = value_of(run, "system.energy");
    advance_to(run, 0.5);
    cr_expect_leq(value_of(run, "system.energy"), energy + 1e-6);
  }
}

Test(tree_pitfalls, a_singular_position_is_of_all_the_joints_of_its_loop) {
  WITH_BOTH_SOLVERS(run, PARALLELOGRAM "start ja.angle' = 2", "") {
    advance_to(run, 1.2);
    cr_expect(warns_of(run, "singular position of `ja`, `jb`, `jc` and `jd`"));
  }
}

/* Each rod of a hanging chain carries the weight of those below. */
Test(tree_pitfalls, a_long_chain_of_balls_may_have_thin_rods) {
  WITH_BOTH_SOLVERS(run,
                    "gravity [0, 0, -1]\nlet b[0] = ground\nfor k in 1:35\n"
                    "body b[k](1, [0.1, 0.1, 1e-13], [0, 0, 0.5 - k])\n"
                    "joint j[k] = spherical(b[k - 1], b[k], [0, 0, 1 - k])\nend",
                    "") {
    EXPECT_NEAR(value_of(run, "j[1].force[3]"), 35, 1e-9);
  }
}

Test(tree_pitfalls, a_long_chain_of_skew_rods_that_spin_freely_is_refused) {
  simulation run = simulation_of("let b[0] = ground\nlet along = [2, 3, 6]/7\nfor k in 1:35\n"
                                 "body b[k](1, 0, (k - 0.5)*along)\n"
                                 "joint j[k] = spherical(b[k - 1], b[k], (k - 1)*along)\nend",
                                 "");
  cr_expect_eq(cdae_sim_advance(run.sim, 0), CDAE_ERROR_START);
  EXPECT_CONTAINS(cdae_sim_error(run.sim)->message, "nothing determines the motion of `b[1]`");
  simulation_end(run);
}

#define SKEW_ROD                                                                                                       \
  "param thin = 1e-12\ngravity [0, 0, -1]\nbody rod(1, [thin, 0.1, 0.1], [0.3, 0, 0.4], roty(-atan2(0.4, 0.3)))\n"     \
  "joint ball = spherical(ground, rod, [0, 0, 0])\n"

Test(tree_pitfalls, a_skew_rod_needs_only_a_little_inertia_about_its_length) {
  const char *const formulations[] = {"", "formulation=absolute"};
  for (int i = 0; i < 2; i++) {
    simulation run = simulation_of(SKEW_ROD, formulations[i]);
    EXPECT_NEAR(value_of(run, "rod.omega[2]'"), 0.3 / (0.1 + 0.25), 1e-9);
    set_value(run, "thin", 0);
    cr_expect_eq(cdae_sim_advance(run.sim, 0), CDAE_ERROR_START);
    EXPECT_CONTAINS(cdae_sim_error(run.sim)->message, "nothing determines the motion of `rod`");
    simulation_end(run);
  }
}

Test(tree_pitfalls, a_thin_rod_keeps_its_energy) {
  WITH_BOTH_SOLVERS(run, SKEW_ROD "start rod.omega = [-1.6, 0, 1.2]", "") {
    advance_to(run, 3);
    EXPECT_NEAR(value_of(run, "system.energy"), 0.35 * 2 * 2 / 2 + 0.4, 5e-5);
  }
}

Test(tree_pitfalls, a_massless_leaf_is_named) {
  simulation run = simulation_of("body leaf(0, 0)\njoint j = revolute(ground, leaf, [0, 0, 0], [0, 0, 1])", "");
  cr_expect_eq(cdae_sim_advance(run.sim, 1), CDAE_ERROR_START);
  EXPECT_CONTAINS(cdae_sim_error(run.sim)->message, "nothing determines the motion of `leaf`");
  simulation_end(run);
}

/* The two joints of the massless body lock each other, so all turns as one. Which rows hold it changes on the way. */
Test(tree_pitfalls, redundant_rows_go_on_holding_a_massless_body) {
  const char *options[] = {"solver=rk formulation=absolute", "solver=rk"};
  for (int i = 0; i < 2; i++) {
    simulation run = simulation_of("body a(1, 1, [0.3, 0.2, 0.1])\nbody b(0, 0, [1, 0.5, 0])\n"
                                   "joint turn = revolute(ground, a, [0, 0, 0], [1, 0, 0])\n"
                                   "joint hinge = revolute(b, a, [0.2, 0.1, -0.9], [0.1, 0.5, 0.6])\n"
                                   "joint rail = prismatic(a, b, [-0.6, -0.4, 0.3], [0, 0, 1])\n"
                                   "start turn.angle = -0.3\nstart turn.angle' = 1",
                                   options[i]);
    advance_to(run, 7);
    EXPECT_NEAR(value_of(run, "turn.angle"), 6.7, 1e-6);
    simulation_end(run);
  }
}
