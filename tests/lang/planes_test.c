/* The standard parts on planes that move, and with axes that are not unit vectors at right angles. */
#include "support/simulate.h"

TestSuite(planes, .timeout = 60);

#define BALL "include \"cdae/contact.cdae\"\ngravity [0, 0, -10]\nbody b(1, 0.4, at = [0, 0, 1])\n"
#define SKEW "axes = [[2, 0, 0], [1, 3, 0], [1, 1, 4]]"

static void expect_at(const char *model, double t, const char *name, double expected) {
  simulation run = simulation_of(model, "");
  advance_to(run, t);
  EXPECT_NEAR(value_of(run, name), expected, 1e-5);
  simulation_end(run);
}

/* The angular momentum about the contact stays 0, so it ends with 2/7 of the belt's speed. */
Test(planes, a_belt_drags_a_ball) {
  expect_at(BALL "use c = ball_on_plane(b, 1, 0.3, at = [7*t, 0, 0])", 2, "b.pos[1]'", 2);
}

/* Its velocity turns at 2/7 of the table's rate. */
Test(planes, a_ball_circles_on_a_turntable) {
  expect_at(BALL
            "use c = ball_on_plane(b, 1, 1, axes = rotz(3.5*t))\nstart b.pos' = [1, 0, 0]\nstart b.omega = [0, 1, 0]",
            1, "b.pos[2]'", sin(1));
}

/* A disc gets I/(I + m r^2) of the floor's acceleration. */
Test(planes, a_floor_drags_a_wheel) {
  expect_at("include \"cdae/wheel.cdae\"\nbody b(1, [0.25, 0.5, 0.25], at = [0, 0, 1])\n"
            "use c = rolling_wheel(b, 1, at = [3*t^2/2, 0, 0])",
            2, "b.pos[1]", 2);
}

Test(planes, axes_give_only_directions) {
  expect_at(BALL "use c = ball_on_plane(b, 0.5, 0.3, " SKEW ")", 1, "b.pos[3]", 0.5);
  expect_at(BALL "use c = box_on_plane(b, [1, 1, 1], 0.3, " SKEW ")", 1, "b.pos[3]", 0.5);
  expect_at("include \"cdae/bushing.cdae\"\nbody b(1, 1)\nuse c = bushing(ground, b, [0, 0, 0], 1, 1, " SKEW ")\n"
            "start b.pos' = [1, 0, 0]",
            1, "b.pos[1]", sin(1));
}

/* Its edges would turn with the plane, and so its corners would never slip. */
Test(planes, a_box_on_a_turntable_needs_its_edges) {
  cdae_error error;
  cr_assert_null(cdae_model_parse(BALL "use c = box_on_plane(b, [2, 2, 2], 1, axes = rotz(t^2/2))", &error));
  cr_expect_not_null(strstr(error.message, "give `edges` yourself"), "%s", error.message);
  expect_at(BALL "use c = box_on_plane(b, [2, 2, 2], 0.5, axes = rotz(t^2/2), edges = eye(3))", 1, "b.omega[3]", 1);
}
