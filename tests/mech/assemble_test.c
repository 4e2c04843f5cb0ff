/* How a mechanism of bodies starts, and goes on after a value is set. */
#include "base/text.h"
#include "support/scratch_pool.h"
#include "support/simulate.h"

TestSuite(assemble, .timeout = 120);

#define ARM                                                                                                            \
  "body upper(1, 0.1, [0.5, 0, 0])\nbody lower(1, 0.1, [1.5, 0, 0])\n"                                                 \
  "joint hip = revolute(ground, upper, [0, 0, 0], [0, 0, 1])\n"                                                        \
  "joint knee = revolute(upper, lower, [1, 0, 0], [0, 0, 1])\n"

/* The rocker's direction in models/four_bar.cdae, on the branch with the knee up. */
static double rocker_direction(double crank) {
  double x = 0.1 * cos(crank) - 0.4;
  double z = -0.1 * sin(crank);
  double across = hypot(x, z);
  return atan(z / x) - acos((across * across + 0.3 * 0.3 - 0.35 * 0.35) / (2 * across * 0.3));
}

Test(assemble, a_four_bar_keeps_its_branch_at_any_crank_angle) {
  simulation run = simulation_of_shipped("four_bar", "engine=interpret");
  uint64_t seed = 4;
  for (int trial = 0; trial < 12; trial++) {
    double crank = trial ? random_between(&seed, -10, 10) : M_PI;
    set_value(run, "drive.angle", crank);
    cr_expect_eq(value_of(run, "drive.angle"), crank);
    EXPECT_NEAR(value_of(run, "bearing.angle"), rocker_direction(0) - rocker_direction(crank), 1e-11);
  }
  simulation_end(run);
}

Test(assemble, any_attitude_starts_and_reads_back) {
  simulation run = simulation_of("param a[3] = 0\nbody b(1, 1)\nstart b.rpy = a\nstart b.omega = [1, 2, 3]\n"
                                 "let R(x) = rotz(x[3])*roty(x[2])*rotx(x[1])\n"
                                 "output miss = norm(b.R - R(a)) + norm(b.R - R(b.rpy)) + norm(b.omega - [1, 2, 3]) +\n"
                                 "  norm(angular(b.R) - [1, 2, 3])\n",
                                 "engine=interpret");
  uint64_t seed = 5;
  for (int trial = 0; trial < 30; trial++) {
    double angles[3];
    for (int i = 0; i < 3; i++) angles[i] = random_between(&seed, -7, 7);
    if (trial % 3) angles[1] = trial % 3 == 1 ? M_PI / 2 : -M_PI / 2;
    cr_assert_eq(cdae_sim_set(run.sim, "a", angles, 3), CDAE_OK);
    EXPECT_NEAR(value_of(run, "miss"), 0, 1e-11);
  }
  simulation_end(run);
}

Test(assemble, joints_that_are_not_started_stay_as_built) {
  simulation run = simulation_of(ARM "body hand(1, 0.1, [2.5, 0, 0])\njoint wrist = spherical(lower, hand, [2, 0, 0])\n"
                                     "start hip.angle = 4\nstart hip.angle' = 2\n",
                                 "");
  EXPECT_NEAR(value_of(run, "knee.angle"), 0, 1e-12);
  EXPECT_NEAR(value_of(run, "hand.pos[2]"), 2.5 * sin(4), 1e-12);
  EXPECT_NEAR(value_of(run, "hand.omega[3]"), 2, 1e-12);
  simulation_end(run);
}

Test(assemble, joints_share_a_motion_equally_unless_one_has_a_guess) {
  simulation run = simulation_of(ARM "start lower.rpy[3] = 2\nstart lower.omega[3] = 3\nstart hip.angle' ~ 1\n", "");
  EXPECT_NEAR(value_of(run, "hip.angle"), 1, 1e-10);
  EXPECT_NEAR(value_of(run, "knee.angle"), 1, 1e-10);
  EXPECT_NEAR(value_of(run, "knee.angle'"), 2, 1e-10);
  simulation_end(run);
}

POOL_TEST(assemble, a_plain_guess_moves_before_a_body_does) {
  static const char *const loads[] = {"~", "="};
  for (int held = 0; held < 2; held++) {
    simulation run = simulation_of(string_format(pool,
                                                 "body b(1, 1)\ncoord p[3] %s b.pos + [3, 0, -4]\nkinetic dot(p', p')\n"
                                                 "constraint norm(p - b.pos) = 1\n",
                                                 loads[held]),
                                   "");
    EXPECT_NEAR(value_of(run, "b.pos[1]"), held ? 2.4 : 0, 1e-9);
    EXPECT_NEAR(value_of(run, "p[3]"), held ? -4 : -0.8, 1e-9);
    simulation_end(run);
  }
}

Test(assemble, the_started_body_of_a_floating_pair_leads_the_other) {
  simulation run = simulation_of("body a(1, 1)\nbody b(1, 1, [1, 0, 0])\njoint j = prismatic(a, b, axis = [1, 0, 0])\n"
                                 "start a.pos = [0, 0, 2]\nstart a.omega = [0, 0, 3]\n",
                                 "");
  EXPECT_NEAR(value_of(run, "b.pos[3]"), 2, 1e-12);
  EXPECT_NEAR(value_of(run, "b.rpy[2]"), 0, 1e-12);
  EXPECT_NEAR(value_of(run, "b.pos[2]'"), 3, 1e-12);
  simulation_end(run);
}

Test(assemble, a_start_may_follow_a_held_attitude_and_spin) {
  simulation run = simulation_of("body top(1, 1)\nstart top.rpy = [0.5, 0, 0]\nstart top.omega = top.R*[0, 0, 9]\n"
                                 "start top.pos' = cross(top.omega, [1, 0, 0])\n",
                                 "");
  EXPECT_NEAR(value_of(run, "top.omega[2]"), -9 * sin(0.5), 1e-12);
  EXPECT_NEAR(value_of(run, "top.pos[2]'"), 9 * cos(0.5), 1e-12);
  simulation_end(run);
}

Test(assemble, a_lead_screw_is_started_by_its_slide) {
  simulation run = simulation_of("body nut(1, 1, [1, 0, 0])\njoint k = cylindrical(ground, nut, [0, 0, 0], [0, 0, 1])\n"
                                 "constraint k.slide = 0.001*k.angle\nstart k.slide = 0.5\n",
                                 "");
  EXPECT_NEAR(value_of(run, "k.angle"), 500, 1e-8);
  EXPECT_NEAR(value_of(run, "nut.pos[1]"), cos(500), 1e-8);
  simulation_end(run);
}

Test(assemble, a_start_leaves_a_dead_centre) {
  simulation run = simulation_of(ARM "constraint point(lower, [2, 0, 0])[1:2] = [1, 0]\n", "");
  EXPECT_NEAR(fabs(value_of(run, "knee.angle")), 2 * M_PI / 3, 1e-11);
  simulation_end(run);
}

Test(assemble, a_later_set_keeps_the_other_joints_and_the_rates) {
  simulation run = simulation_of(ARM "start [hip.angle, knee.angle]' = [1, 2]\n", "");
  advance_to(run, 0.5);
  double knee = value_of(run, "knee.angle");
  double rate = value_of(run, "knee.angle'");
  set_value(run, "hip.angle", 5);
  EXPECT_NEAR(value_of(run, "knee.angle"), knee, 1e-12);
  EXPECT_NEAR(value_of(run, "knee.angle'"), rate, 1e-12);
  EXPECT_NEAR(value_of(run, "lower.rpy[3]"), remainder(5 + knee, 2 * M_PI), 1e-11);
  set_value(run, "upper.omega[1]", 1);
  cr_expect_eq(cdae_sim_advance(run.sim, 1), CDAE_ERROR_START);
  EXPECT_NEAR(value_of(run, "hip.angle"), 5, 1e-12);
  cr_assert_eq(cdae_sim_reset(run.sim), CDAE_OK);
  EXPECT_NEAR(value_of(run, "hip.angle"), 0, 0);
  simulation_end(run);
}

Test(assemble, a_free_body_that_is_turned_keeps_its_angular_velocity) {
  simulation run = simulation_of("body b(1, 1)\n", "");
  set_value(run, "b.omega[1]", 0.5);
  advance_to(run, 1);
  set_value(run, "b.rpy[3]", 2);
  EXPECT_NEAR(value_of(run, "b.rpy[1]"), 0.5, 1e-6);
  EXPECT_NEAR(value_of(run, "b.rpy[3]"), 2, 1e-12);
  EXPECT_NEAR(value_of(run, "b.omega[1]"), 0.5, 1e-6);
  simulation_end(run);
}

Test(assemble, keep_start_leaves_only_the_models_own_constraints_unmet) {
  simulation run =
      simulation_of(ARM "start hip.angle = 1\nconstraint knee.angle = 0.1\n", "form=baumgarte keep-start=1");
  EXPECT_NEAR(value_of(run, "lower.pos[1]"), 1.5 * cos(1), 1e-12);
  EXPECT_NEAR(value_of(run, "system.drift"), 0.1, 1e-12);
  simulation_end(run);
}

/* A planar four-bar on the body `base`, so three of its rows are redundant. */
#define FOUR_BAR_ON_BASE                                                                                               \
  "body p(1, 0.3, [-0.1, 0.8, -0.5])\nbody q(2, 0.3, [-0.8, 0.4, 0.7])\nbody r(1, 0.3, [-0.5, 0, -0.7])\n"             \
  "joint jp = revolute(base, p, [0, 0, 0.19], [0, 0, 1])\njoint jq = revolute(p, q, [0.1, 0.5, 0.07], [0, 0, 1])\n"    \
  "joint jr = revolute(q, r, [1.2, 0.9, -0.19], [0, 0, 1])\njoint js = revolute(r, base, [1, 0, 0.17], [0, 0, 1])\n"

Test(assemble, a_floating_loop_moves_no_other_mechanism) {
  simulation run =
      simulation_of("body arm(1, 1, [1, 0, 0])\njoint other = revolute(ground, arm, [0, 0, 0], [0, 1, 0])\n"
                    "body base(1, 0.3, [0, -0.8, 0.9])\n" FOUR_BAR_ON_BASE "start js.angle' ~ -0.39",
                    "");
  for (int k = 1; k <= 6; k++) {
    advance_to(run, 0.3 * k);
    set_value(run, "jr.angle", k % 2 ? 0.22 : -0.1);
    EXPECT_NEAR(value_of(run, "other.angle"), 0, 1e-12);
  }
  simulation_end(run);
}

Test(assemble, a_new_rate_in_a_loop_leaves_the_other_joints_theirs) {
  simulation run =
      simulation_of("body base(1, 0.3, [0.2, -0.8, -0.7])\nbody arm(1, 0.3, [-0.7, -0.2, 1])\n"
                    "joint ball = spherical(base, ground, [0.8, -0.4, -0.5])\n"
                    "joint other = revolute(arm, base, [0.4, -0.4, -0.9], [-0.9, 0.6, 0.2])\n" FOUR_BAR_ON_BASE
                    "start jq.angle' = -0.9\nstart base.omega = [0.5, -1, -0.7]",
                    "");
  advance_to(run, 0.2);
  double spin = value_of(run, "base.omega[1]");
  double speed = value_of(run, "arm.pos[1]'");
  set_value(run, "jr.angle'", 0.29);
  EXPECT_NEAR(value_of(run, "base.omega[1]"), spin, 1e-10);
  EXPECT_NEAR(value_of(run, "arm.pos[1]'"), speed, 1e-10);
  simulation_end(run);
}
