#include "support/shell.h"
#include "support/simulate.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TestSuite(examples, .timeout = 120);

static const char *output_of(const char *name) {
  if (access(CDAE_BUILD "/examples", F_OK) != 0) cr_skip_test("the examples are not built");
  outcome done = shell("'" CDAE_BUILD "/examples/%s'", name);
  cr_assert(done.status == 0 && !*done.err, "%s", done.err);
  return done.out;
}

/* The index-th number after a label, from 0. */
static double number_after(const char *out, const char *label, int index) {
  const char *at = strstr(out, label);
  cr_assert_not_null(at, "no `%s` in: %s", label, out);
  char *end = at ? (char *)at + strlen(label) : "";
  double value = NAN;
  while (index-- >= 0) value = strtod(end + strcspn(end, "-0123456789"), &end);
  return value;
}

/* The same pendulum in its angle, by the leapfrog method. */
Test(examples, the_readme_program_gives_the_pendulums_position) {
  double angle = asin(0.6);
  double rate = 0;
  for (int i = 0; i < 100000; i++) {
    angle += 0.5e-5 * rate;
    rate -= 1e-5 * 9.81 * sin(angle);
    angle += 0.5e-5 * rate;
  }
  EXPECT_NEAR(number_after(output_of("readme"), "x(1) =", 0), sin(angle), 1e-5);
}

Test(examples, the_delta_robot_tracks_and_its_rods_carry_the_nacelle) {
  const char *out = output_of("delta_robot");
  /* At home, the arm's angle solves (0.2 + 0.3 cos a)^2 + (0.45 - 0.3 sin a)^2 = 0.6^2, and three rods share m g. */
  double angle = atan2(0.12, 0.27) - asin((0.36 - 0.04 - 0.09 - 0.2025) / hypot(0.12, 0.27));
  EXPECT_NEAR(number_after(out, "rod force at the start", 0), 0.5 * 9.81 / 3 * 0.6 / (0.45 - 0.3 * sin(angle)), 1e-6);
  /* The payload is unknown to the controller, so it sags by about m g l^2 / (3 kp) = 0.07 mm even at rest. */
  cr_expect_lt(number_after(out, "before the pick", 0), 0.05);
  cr_expect(number_after(out, "after the pick", 0) > 0.05 && number_after(out, "after the pick", 0) < 1);
  cr_expect(number_after(out, "peak torque", 0) > 0.5 * 9.81 * 0.3 / 3 && number_after(out, "peak torque", 0) < 20);
  cr_expect_lt(number_after(out, "constraint drift", 0), 1e-14);
}

Test(examples, the_two_hovering_masses_agree_as_the_tolerance_tightens) {
  const char *out = output_of("hovering_mass");
  cr_expect_lt(number_after(out, "\n1e-8 ", 1), 1e-4);
  cr_expect_lt(number_after(out, "\n1e-12 ", 1), 1e-8);
  cr_expect_lt(number_after(out, "\n1e-12 ", 2), 1e-5);
  cr_expect_gt(number_after(out, "\n1e-6 ", 1), 100 * number_after(out, "\n1e-12 ", 1));
}

Test(examples, stock_ida_reaches_the_closed_form_in_all_seven_forms) {
  const char *out = output_of("own_ida");
  const char *forms[] = {
      "\nindex3 ", "\nindex2 ", "\nindex1 ", "\nbaumgarte ", "\nprojected ", "\nbaumgarte-projected ", "\nggl "};
  for (int i = 0; i < 7; i++) cr_expect_lt(number_after(out, forms[i], 3), i ? 1e-4 : 1e-2, "%s", forms[i]);
  cr_expect_lt(number_after(out, "\nprojected ", 2), 1e-15);
  cr_expect_gt(number_after(out, "\nindex1 ", 2), 100 * number_after(out, "\nbaumgarte ", 2));
}

/* At rest, the knee's torque holds 4 kg halfway between the knee and the tip. Both links are 1 m long. */
Test(examples, the_arm_reaches_its_goal_and_holds_its_load) {
  const char *out = output_of("reach");
  double knee_x = cos(atan2(1.2, -0.5) - acos(1.3 / 2));
  cr_expect_lt(number_after(out, "goal by", 0), 1e-5);
  EXPECT_NEAR(number_after(out, "torques of", 1), 4 * 9.81 * (-0.5 - knee_x) / 2, 2e-3);
}

/* At full force one way and then the other, the centre of mass needs 2 sqrt(3 * 15/60) s; calming the swing adds to
 * that. */
Test(examples, the_best_move_is_bang_bang_and_symmetric) {
  const char *out = output_of("best_move");
  double until = number_after(out, "at rest after", 0);
  cr_expect(until > sqrt(3) && until < 2 * sqrt(3), "%s", out);
  EXPECT_NEAR(number_after(out, "from t", 4), until / 2, 2e-4);
  EXPECT_NEAR(number_after(out, "from t", 5), 60, 0);
}

/* Only an exact derivative converges so fast. */
Test(examples, newtons_method_finds_the_cup_in_a_few_throws) {
  const char *out = output_of("aim");
  cr_expect_lt(fabs(number_after(out, "throw 4,", 1)), 1e-2 * fabs(number_after(out, "throw 3,", 1)));
  cr_expect_null(strstr(out, "throw 6,"), "%s", out);
}
