/* Exported events and contacts, against closed forms and against the library at a tight tolerance. Mechanisms that do
 * not touch each other share a model, since compiling is most of the cost. */
#include "base/text.h"
#include "export/support.h"
#include "support/sanitized.h"

TestSuite(export_events, .timeout = 120);

static void expect_as_library(row found, const char *flags, double tolerance) {
  cr_assert_eq(found.status, OK, "status %d at t = %g", found.status, found.values[0]);
  row wanted = read_row(
      shell("cdae run model.cdae %s --solver rk --tol 1e-12 --until %.17g --every 1e3 --engine interpret | tail -n 1",
            flags, found.values[0]));
  cr_assert_eq(wanted.count, found.count + 3); /* the energy and the two drifts */
  for (int i = 0; i < found.count; i++)
    cr_expect(fabs(found.values[i] - wanted.values[i]) <= tolerance * (1 + fabs(wanted.values[i])),
              "column %d is %.17g, not %.17g", i, found.values[i], wanted.values[i]);
}

/* y bounces to rest by t = 3 s with g = 2; x slides 4 m to a stop; z just grazes a ceiling; a is a ratchet. */
Test(export_events, bounces_end_friction_sticks_and_a_graze_is_found) {
  export("coord y = 1\ncoord x = 0\ncoord z = 0\ncoord a = 0\nstart x' = 4\nstart z' = 2.0000001\n"
         "kinetic (x'^2 + y'^2 + z'^2 + a'^2)/2\npotential 2*y + 2*z\nforce cos(t) on a\n"
         "discrete hits = 0\ndiscrete sunk = 0\nconstraint floor: y >= 0 bounce 0.5\nfriction 2 on x'\n"
         "constraint z <= 1\nconstraint pawl: a' >= 0\nforce -1e-30*abs(x')*x' on x\n"
         "when y <= 0 and t < 2.6\nset hits = hits + 1\nend\nwhen y < 0\nset sunk = 1\nend\n");
  row found = drive(0.007, 600, "", "if (sim.q[0] < -1e-12 || sim.multiplier[0] < 0 || sim.q[2] > 1) return 20");
  cr_assert_eq(found.status, OK);
  const double touch = (2.0000001 - sqrt(2.0000001 * 2.0000001 - 4)) / 2, fall = 4.2 - touch;
  const double wanted[] = {4.2, 0, 4, 1 - fall * fall, 2, 0, 0, -2 * fall, 0, 3, 0, 2, 0, 0, -cos(4.2)};
  for (int i = 0; i < COUNT_OF(wanted); i++)
    cr_expect(fabs(found.values[i] - wanted[i]) < 1e-8, "column %d is %.17g", i, found.values[i]);
  cr_expect_leq(fabs(found.values[6]), 1e-20);
}

Test(export_events, clocks_cascades_sets_and_whiles_match_also_when_written) {
  export("param gain = 2\ncoord x = 1\ncoord y ~ 0\ncoord u = 2\ncoord w ~ 0\ncoord a\ncoord b\nstart a' = 8\nstate s "
         "= 0\n"
         "discrete one = gain\ndiscrete other = 1\ndiscrete n = 0\ndiscrete dt = 0.1\ndiscrete L = 1\ndiscrete m = 3\n"
         "kinetic (x'^2 + y'^2 + u'^2 + w'^2 + a'^2 + m*b'^2)/2\npotential 5*(y + w)\nforce one on a\n"
         "constraint x^2 + y^2 = L^2\nconstraint (u - x)^2 + (w - y)^2 = 1\n"
         "constraint dog: a' = b' while t >= 0.3 and n < 5\nrate s = dog\ninput held = t every dt\n"
         "when every dt\nset one = other\nset other = one\nend\nwhen one > 1.5\nset n = n + 1\nend\n"
         "when n > 2\nset dt = 0.07\nset s = 2*s\nset m = 1\nend\nwhen y < -0.3\nset L = 0.9\nset u' = 1\nend\n"
         "when t > 0.9\nset x = 0.3\nend\n");
  expect_as_library(drive(1e-3, 1111, "", ""), "", 1e-7);
  expect_as_library(drive(1e-3, 777, "sim.param[m_param_gain] = 3; sim.discrete[m_discrete_m] = 7", ""),
                    "--set gain=3 --set m=7", 1e-7);
  expect_as_library(drive(1e-3, 200, "", "if (k == 150) sim.discrete[m_discrete_L] = 1.05"),
                    "--add 'when t >= 0.15' --add 'set L = 1.05' --add end", 1e-7);
}

/* Both feet and both frictions are redundant at each impact, and at rest. */
Test(export_events, a_rocking_block_and_a_loaded_slip_match) {
  export(
      "coord tilt = 0.05\ncoord c[2] = [-0.5, 0] + rot(tilt)*[0.5, 1]\ncoord p[2] = [0, 0.1]\nstart p' = [9, 0]\n"
      "kinetic (dot(c', c') + 1.25/3*tilt'^2 + dot(p', p'))/2\npotential 9.81*(c[2] + p[2])\nforce t/4 on c[1]\n"
      "for k in 1:2\nlet corner = c + rot(tilt)*[k - 1.5, -1]\nconstraint foot[k]: corner[2] >= 0\n"
      "friction grip[k]: foot[k] on corner[1]'\nend\n"
      "constraint slope: -p[2] <= 0.1*p[1] bounce 0.6\nfriction rub: 0.3*abs(slope) on p[1]' static 0.4*abs(slope)\n");
  expect_as_library(drive(2e-3, 100, "", ""), "", 1e-8);
  expect_as_library(drive(2e-3, 1200, "", ""), "", 1e-5);
}

/* A limit and a friction on one joint are redundant whenever the joint rests on the limit. */
Test(export_events, random_arms_with_limits_and_friction_match, .disabled = SANITIZED) {
  export("param F = 1\nparam lo = 1\nparam f = 1\ncoord a[2] = 0\nlet elbow = [cos(a[1]), sin(a[1])]\n"
         "let hand = elbow + [cos(a[1] + a[2]), sin(a[1] + a[2])]\n"
         "kinetic dot(elbow', elbow') + dot(hand', hand')/2\npotential 9.81*(2*elbow[2] + hand[2])\n"
         "force F*sin(2*t) on a[1]\nconstraint lower: a >= -lo\nconstraint upper: a <= 0.4\n"
         "for k in 1:2\nfriction grip[k]: f on a[k]' static 1.3*f\nend\n");
  uint64_t seed = 3;
  for (int round = 0; round < 4; round++) {
    char before[200], flags[200];
    double F = random_between(&seed, 10, 60), lo = random_between(&seed, 0.2, 1), f = random_between(&seed, 0.2, 4);
    format_into(before, sizeof before, "sim.param[0] = %g; sim.param[1] = %g; sim.param[2] = %g", F, lo, f);
    format_into(flags, sizeof flags, "--set F=%g --set lo=%g --set f=%g", F, lo, f);
    expect_as_library(drive(1e-3, 3000, before, "if (sim.q[0] < -sim.param[1] - 1e-12) return 20"), flags, 1e-5);
  }
}

Test(export_events, a_robot_from_urdf_matches, .disabled = SANITIZED) {
  scratch_write("r.urdf",
                "<robot name='r'><link name='base'/><link name='arm'><inertial><origin xyz='0.5 0 0'/>"
                "<mass value='2'/><inertia ixx='0.01' iyy='0.2' izz='0.2' ixy='0' ixz='0' iyz='0'/></inertial></link>"
                "<joint name='j' type='revolute'><parent link='base'/><child link='arm'/><axis xyz='0 1 0'/>"
                "<limit lower='-0.3' upper='0.5' effort='9' velocity='9'/><dynamics friction='2'/></joint></robot>\n");
  scratch_write("model.cdae", "use r = urdf(\"r.urdf\")\nforce -20*sin(3*t) on r.j.angle\n"
                              "when t > 1.2\nset r.j.angle' = 1\nend\noutput y = [r.j.angle, r.j.upper, r.j.grip]\n");
  export("model.cdae");
  row found = drive(1e-3, 2000, "", "");
  cr_assert_eq(found.status, OK);
  outcome wanted = shell("cdae run model.cdae --solver rk --tol 1e-11 --until 2 --columns y --engine interpret");
  expect_last_y(found, wanted, 1e-6);
}

Test(export_events, what_cannot_go_on_has_its_status) {
  export("param case = 0\ncoord y = 1\ncoord a = 1.2\ncoord x = 0\ncoord z = sin(a)\nstart x' = -6\ndiscrete n = 0\n"
         "kinetic (y'^2 + x'^2 + z'^2 + a'^2/3)/2\npotential 10*(y + z)\nlet is = [case < 1.5, case < 2.5, case < 3.5, "
         "case < 4.5, case < 5.5, case < 6.5]\nlet late = t > 0.02 and case > 0.5\n"
         "when y < 0 and case < 0.5\nset y' = -0.5*y'\nend\n"
         "when late and is[1]\nset n = 1\nend\nwhen late and is[1]\nset n = 2\nend\n"
         "constraint y = 5 while late and is[2] and not is[1]\n"
         "constraint [y', 2*y'] = 0 while late and is[3] and not is[2]\n"
         "constraint y >= 2 while late and is[4] and not is[3]\n"
         "constraint tip: z >= sin(a) while case > 0.5\n"
         "friction if(late and not is[4], if(is[5], 3*tip, -1), 0) on x' + sin(a)*a'\n");
  static const int statuses[] = {TOO_MANY_EVENTS, BAD_SET, OFF_CONSTRAINTS, REDUNDANT,
                                 OFF_CONSTRAINTS, JAMMED,  BAD_VALUE};
  for (int i = 0; i < COUNT_OF(statuses); i++) {
    char before[40];
    format_into(before, sizeof before, "sim.param[0] = %d", i);
    row found = drive(0.003, 1000, before, "");
    cr_expect_eq(found.status, statuses[i], "case %d has the status %d", i, found.status);
    EXPECT_NEAR(found.values[0], i ? 0.02 : 3 * sqrt(0.2), 0.003);
  }
}

Test(export_events, what_cannot_be_exported_is_refused_by_name) {
  const char *cases[][2] = {
      {"friction rub: 1 on [x', y']", "friction `rub`, which acts on a vector"},
      {"input w = noise() every 1", "cannot export noise()"},
      {"body b(mass = 1, inertia = 1)\nwhen t > 1\nset b.omega[1] = 1\nend", "`set` of `b.omega[1]`"},
      {"body b(mass = 1, inertia = 1)\nconstraint b.pos[1] = x\nwhen t > 1\nset b.pos[2] = 1\nend",
       "`set` of `b.pos[2]`"},
      {"discrete mu = 0\nforce -mu*sign(x') on x", "write it as `friction`"},
      {"coord z\nconstraint z = x while t < 1", "motion of `z`"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    scratch_write("model.cdae", "coord x\ncoord y\nkinetic x'^2 + y'^2\n");
    outcome done = shell("echo \"%s\" >>model.cdae && cdae export model.cdae -o out", cases[i][0]);
    cr_expect(done.status == 2 && strstr(done.err, cases[i][1]), "%s: %s", cases[i][0], done.err);
  }
}

Test(export_events, contacts_need_libm_alone_and_no_globals, .disabled = SANITIZED) {
  if (shell("arm-none-eabi-gcc -E -include math.h - </dev/null").status) cr_skip_test("no arm-none-eabi-gcc");
  outcome done = shell("cdae export rocking_block --name m -o . && arm-none-eabi-gcc " STRICT " -Os -mcpu=cortex-m7 "
                       "-mthumb -mfpu=fpv5-d16 -mfloat-abi=hard -c m.c && arm-none-eabi-nm -P m.o >symbols");
  cr_assert_eq(done.status, 0, "%s", done.err);
  cr_expect_str_eq(
      shell("grep -v ' [tr] ' symbols | grep -Ev '^(sin|cos|sqrt|floor|ceil|mem(cpy|move|set)) U' | cut -d' ' -f1,2")
          .out,
      "m_init T\nm_release T\nm_step T\n");
}
