#include "support/simulate.h"
#include <stdio.h>

TestSuite(joint_diff, .timeout = 60);

#define ARM                                                                                                            \
  "body upper(mass = 2, inertia = 0.1, at = [0.5, 0, 0])\nbody fore(mass = 1, inertia = 0.1, at = [1.5, 0, 0])\n"      \
  "joint hip = revolute(ground, upper, at = [0, 0, 0], axis = [0, 0, 1])\n"
#define KNEE "joint knee = revolute(upper, fore, at = [1, 0, 0], axis = [0, 0, 1])\n"

Test(joint_diff, gives_the_textbook_terms_of_two_links) {
  simulation run = simulation_of(
      ARM KNEE
      "start hip.angle = 0.3\nstart knee.angle = 0.8\nstart hip.angle' = 2\nstart knee.angle' = -0.7\n"
      "let q = [hip.angle, knee.angle]\nlet tip = point(fore, [2, 0, 0])\n"
      "let T = dot(upper.pos', upper.pos') + dot(fore.pos', fore.pos')/2\n"
      "output J = diff(tip[2], q)\noutput M = diff(diff(T, hip.angle'), q')\noutput bend = diff(T, knee.angle)\n"
      "output twice = diff(diff(tip[1], hip.angle), knee.angle)\noutput pull = diff(tip[2]'', knee.angle')",
      "");
  EXPECT_NEAR(value_of(run, "J[1]"), cos(0.3) + cos(1.1), 1e-12);
  EXPECT_NEAR(value_of(run, "J[2]"), cos(1.1), 1e-12);
  EXPECT_NEAR(value_of(run, "M[1]"), 0.5 + 1.25 + cos(0.8), 1e-12);
  EXPECT_NEAR(value_of(run, "M[2]"), 0.25 + 0.5 * cos(0.8), 1e-12);
  EXPECT_NEAR(value_of(run, "bend"), -0.5 * sin(0.8) * 2 * 1.3, 1e-12);
  EXPECT_NEAR(value_of(run, "twice"), -cos(1.1), 1e-12);
  EXPECT_NEAR(value_of(run, "pull"), -2 * 1.3 * sin(1.1), 1e-12);
  simulation_end(run);
}

/* In a chain from the ground, the speed of a point is the sum of its derivatives times the joints' rates. */
Test(joint_diff, adds_up_to_the_speed_for_every_kind_of_joint) {
  uint64_t seed = 3;
  for (int trial = 0; trial < 16; trial++) {
    const char *order[4][2] = {{"ground, a", "a, ground"}, {"a, b", "b, a"}, {"b, c", "c, b"}, {"c, d", "d, c"}};
    double r[6];
    for (int i = 0; i < 6; i++) r[i] = random_between(&seed, -1, 1);
    char text[2048];
    (void)snprintf(
        text, sizeof text,
        "body d(1, 1, at = [3, 1, 1])\nbody a(1, 1, at = [0, 1, 0])\nbody b(1, 1, at = [1, 0, 1])\nbody c(1, 1, at = "
        "[2, 1, 0])\n"
        "joint r = revolute(%s, [0, 0, 1], [1, 2, 3])\njoint u = universal(%s, [1, 0, 0], [0, 1, 1], [2, 1, 0])\n"
        "joint p = prismatic(%s, [1, 1, 0], [1, 0, 2])\njoint y = cylindrical(%s, [2, 2, 1], [3, 1, 1])\n"
        "let q = [r.angle, u.angle, u.angle2, p.slide, y.angle, y.slide]\n"
        "start q = [%g, %g, %g, %g, %g, %g]\nstart q' = [0.3, -1, 2, 0.7, -0.4, 1.1]\n"
        "let tip = point(d, [4, 0, 2])\noutput miss = norm(diff(tip, q)*q' - tip') + norm(diff(d.omega, q')*q' - "
        "d.omega)\n"
        "output speed = norm(tip')",
        order[0][trial & 1], order[1][trial >> 1 & 1], order[2][trial >> 2 & 1], order[3][trial >> 3], r[0], r[1], r[2],
        r[3], r[4], r[5]);
    simulation run = simulation_of(text, "");
    EXPECT_NEAR(value_of(run, "miss"), 0, 1e-11);
    cr_expect_gt(value_of(run, "speed"), 0.1);
    simulation_end(run);
  }
}

static void expect_refusal(const char *text, const char *words) {
  cdae_error error;
  cr_assert_null(cdae_model_parse(text, &error));
  EXPECT_CONTAINS(error.message, words);
}

Test(joint_diff, refuses_a_locked_loop_and_a_tree_that_changes_later) {
  expect_refusal(ARM KNEE "joint pin = spherical(fore, ground, at = [1, 1, 0])\noutput d = diff(fore.pos, hip.angle)",
                 "closed loop");
  expect_refusal(ARM KNEE "output d = diff(knee.angle, hip.angle)\njoint pin = spherical(fore, ground, at = [1, 1, 0])",
                 "closed loop");
  expect_refusal(ARM "output d = diff(fore.pos, hip.angle)\n" KNEE, "a later joint");
  simulation run = simulation_of(
      ARM KNEE "joint pin = spherical(fore, ground, at = [1, 1, 0])\noutput d = diff(sin(hip.angle), hip.angle)", "");
  EXPECT_NEAR(value_of(run, "d"), 1, 1e-12);
  simulation_end(run);
}
