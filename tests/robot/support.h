/* What the tests of joint space share. */
#ifndef CDAE_TESTS_ROBOT_SUPPORT_H
#define CDAE_TESTS_ROBOT_SUPPORT_H

#include "support/simulate.h"

/* Point masses at the ends of two links, in a vertical plane. */
#define TWO_LINKS                                                                                                      \
  "param m1 = 2\nparam m2 = 1.5\nparam l1 = 1.2\nparam l2 = 0.8\nparam g = 9.81\n"                                     \
  "gravity [0, -g, 0]\n"                                                                                               \
  "body upper(mass = m1, inertia = 0, at = [l1, 0, 0])\n"                                                              \
  "body fore(mass = m2, inertia = 0, at = [l1 + l2, 0, 0])\n"                                                          \
  "joint hip = revolute(ground, upper, at = [0, 0, 0], axis = [0, 0, 1])\n"                                            \
  "joint knee = revolute(upper, fore, at = [l1, 0, 0], axis = [0, 0, 1])\n"                                            \
  "output tip = point(fore, [l1 + 2*l2, 0, 0])\n"

static inline cdae_robot *robot_of(simulation simulation, const char *points) {
  cdae_error error;
  cdae_robot *robot = cdae_robot_new(simulation.sim, points, &error);
  ASSERT_QUIETLY(robot, "%s", error.message);
  return robot;
}

#define ROBOT_DOES(robot, call) ASSERT_QUIETLY((call) == CDAE_OK, "%s", cdae_robot_error(robot)->message)

static inline void expect_all_near(const char *what, const double *found, const double *wanted, int count,
                                   double share) {
  double size = 1;
  for (int i = 0; i < count; i++) size = fmax(size, fabs(wanted[i]));
  for (int i = 0; i < count; i++)
    ASSERT_QUIETLY(fabs(found[i] - wanted[i]) <= share * size, "%s: entry %d is %.17g, not %.17g", what, i, found[i],
                   wanted[i]);
}

#endif
