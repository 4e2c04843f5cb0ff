/* What the command says of bodies and joints. */
#include "base/pool.h"
#include "support/shell.h"
#include "support/simulate.h"

TestSuite(body_messages, .timeout = 120);

static void write_rod(void) {
  scratch_write("rod.cdae", "param J = 1\nparam y = 1\nbody rod(mass = 2, inertia = [1, 1, J], at = [0.5, 0, 0])\n"
                            "joint hinge = revolute(ground, rod, at = [0, 0, 0], axis = [0, y, 0])\n");
}

Test(body_messages, each_mistake_is_refused_with_its_cause) {
  static const char *const mistakes[][2] = {
      {"--set J=2.1", "rod.cdae:3:30: error: the inertia of `rod` is impossible"},
      {"--set hinge.angle=1e9 --formulation absolute", "passes the limit of 10000 radians"},
      {"--set y=0", "rod.cdae:4:60: error: the axis of `hinge` is zero"},
      {"--add 'body b(1, [[1, 2, 0], [2, 1, 0], [0, 0, 1]])'", "a principal value is negative"},
      {"--add 'body b(1, [[1, 0.1, 0], [0, 1, 0], [0, 0, 1]])'", "is not symmetric"},
      {"--add 'body b(1, [[0.5, 0.502, 0], [0.502, 0.5, 0], [0, 0, 1]])'", "a principal value is negative"},
      {"--add 'body b(1, [-1e-5, 1, 1])'", "a principal value is negative"},
      {"--add 'body b(0.01, [0.0000083, 0.0000083, 0.0000167])'", "if it is rounded"},
      {"--add 'body b(-1, 1)'", "the mass of `b` is negative"},
      {"--add 'param a = -1' --add 'body b(sqrt(a), 1)'", "the mass of `b` is not a finite number"},
      {"--add 'body b(1, 1, axes = 2*eye(3))'", "not unit vectors"},
      {"--add 'body b(mass = 1)'", "`b` needs `inertia`"},
      {"--add 'body b(1, 1, size = 2)'", "no argument `size`"},
      {"--add 'body b(1, 1, mass = 2)'", "`mass` is given twice"},
      {"--add 'body b(1, 1, [0, 0, 0], eye(3), 5)'", "one too many"},
      {"--add 'body b(1, 1, at = rod.pos)'", "the pose of `rod` may not appear in `at`"},
      {"--add 'body b(1, 0)'", "nothing determines the motion of `b`"},
      {"--add 'joint j = fixed(rod, rod)'", "joins `rod` to itself"},
      {"--add 'joint j = fixed(rod, hinge)'", "must be a body"},
      {"--add 'joint j = hinge(rod, ground)'", "a joint is revolute, prismatic"},
      {"--add 'joint j = universal(ground, rod, [0, 0, 0], [1, 0, 0], [2, 0, 0])'", "are parallel"},
      {"--add 'output s = hinge.slide'", "`hinge` has .angle, .force and .torque"},
      {"--add 'force hinge.torque on rod.omega'", "the reaction of `hinge` may not appear"},
      {"--set 'rod.omega=[1, 0, 0]'", "cannot meet `hinge`: `rod.omega[1]` is held at 1, and stays off by 1"},
      {"--set 'rod.pos[1]=2'", "cannot meet `hinge`: `rod.pos[1]` is held at 2, and stays off by 1.5"}};
  write_rod();
  for (int i = 0; i < COUNT_OF(mistakes); i++) {
    outcome done = shell("cdae run rod.cdae %s", mistakes[i][0]);
    cr_expect(done.status == 2 && strstr(done.err, mistakes[i][1]), "%s: %s", mistakes[i][0], done.err);
  }
}

Test(body_messages, the_columns_are_those_of_the_bodies_and_joints) {
  static const char header[] =
      "t,rod.pos[1],rod.pos[2],rod.pos[3],rod.quat[1],rod.quat[2],rod.quat[3],rod.quat[4],hinge.angle,"
      "rod.pos[1]',rod.pos[2]',rod.pos[3]',rod.omega[1],rod.omega[2],rod.omega[3],hinge.angle',"
      "hinge.force[1],hinge.force[2],hinge.force[3],hinge.torque[1],hinge.torque[2],hinge.torque[3],system.energy,";
  write_rod();
  outcome done = shell("cdae run rod.cdae --until 0");
  cr_expect(strncmp(done.out, header, strlen(header)) == 0, "%s%s", done.out, done.err);
}

Test(body_messages, check_counts_six_for_a_body_and_names_joints) {
  outcome done = shell("cdae check four_bar --json");
  cr_expect_eq(json_value(done.out, "coordinates"), 18);
  cr_expect_eq(json_value(done.out, "constraints"), 20);
  cr_expect_eq(json_value(done.out, "rank"), 17);
  cr_expect(strstr(shell("cdae check four_bar").out, "Redundant: 3 among drive, pin, knee and bearing."));
  done = shell("echo 'body b(1, 1)' | cdae check - --json");
  cr_expect_eq(json_value(done.out, "constraints"), 0);
  cr_expect_eq(json_value(done.out, "index"), 0);
}

Test(body_messages, a_body_may_be_named_chosen_and_passed) {
  simulation run = simulation_of("let end_of(b, k) = point(b, [k, 0, 0])\n"
                                 "for k in 1:2\n  body link[k](1, 1, [k - 0.5, 0, 0])\n"
                                 "  let parent = if(k > 1, link[k - 1], ground)\n"
                                 "  joint pin[k] = revolute(parent, link[k], [k - 1, 0, 0], [0, 0, 1])\n"
                                 "  start pin[k].angle = 90*deg\nend\noutput tip = end_of(link[2], 2)\n",
                                 "");
  EXPECT_NEAR(value_of(run, "tip[1]"), -1, 1e-12);
  EXPECT_NEAR(value_of(run, "tip[2]"), 1, 1e-12);
  simulation_end(run);
}
