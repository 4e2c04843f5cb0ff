/* `equations` and `export` in joint space. */
#include "robot/support.h"
#include "support/shell.h"
#include <stdlib.h>

TestSuite(robot_commands, .timeout = 60);

Test(robot_commands, the_printed_formulas_are_the_textbooks) {
  scratch_write("arm.cdae", TWO_LINKS);
  outcome done = shell("cdae equations arm.cdae --point tip -o - -o arm.tex -o arm.json -o arm.m -o arm.html");
  cr_assert_eq(done.status, 0, "%s", done.err);
  EXPECT_CONTAINS(done.out, "\nM[1][2] = m2*l2*(l1*cos(knee.angle) + l2)\nM[2][2] = m2*l2^2\n");
  EXPECT_CONTAINS(done.out, "\nbias[2] = m2*l2*(l1*hip.angle'^2*sin(knee.angle) + g*cos(hip.angle + knee.angle))\n");
  EXPECT_CONTAINS(done.out, "\nJ[2][2] = 2*l2*cos(hip.angle + knee.angle)\n");
  cr_expect_eq(
      shell("grep -q 'mathbf{bias}' arm.tex && grep -q '\"speeds\"' arm.json && grep -q 'out.J(6, 2) = 1;' arm.m")
          .status,
      0);
  EXPECT_CONTAINS(shell("cdae equations four_bar --joint-space").err, "closes a loop");
  cr_expect_eq(shell("cdae equations arm.cdae --joint-space --steps").status, 2);

  simulation arm = simulation_of(TWO_LINKS, "");
  cdae_formulas *formulas = cdae_formulas_new(arm.model, NULL, CDAE_JOINT_SPACE, NULL);
  cr_expect_str_eq(cdae_formulas_get(formulas, "M", 1, 1), "m2*l2^2");
  cr_expect_null(cdae_formulas_get(formulas, "b", 0, 0));
  cdae_formulas_free(formulas);
  simulation_end(arm);
}

/* A ball and a hinge, with a parameter, a state and an input in their dynamics. */
static const char swing[] = "param m = 2\ninput lift = 1 + t\nstate rest = 0.25\nrate rest = 1\n"
                            "gravity [0, 0, -9 - lift]\n"
                            "body upper(mass = m, inertia = [1, 2, 2], at = [1, 0, 0])\n"
                            "joint hip = spherical(ground, upper, at = [0, 0, 0])\n"
                            "body fore(mass = 1, inertia = 1, at = [2, 1, 0])\n"
                            "joint knee = revolute(upper, fore, at = [2, 0, 0], axis = [1, 0, 0])\n"
                            "potential (knee.angle - rest)^2\n"
                            "start knee.angle = 0.5\nstart knee.angle' = 2\n"
                            "start upper.rpy = [1, 0.5, -1]\nstart upper.omega = [1, 2, 3]\n";

/* q, v, M, the bias, and the position, rotation and J of `fore.pos`. */
enum {
  V = 5,
  MASS = V + 4,
  BIAS = MASS + 16,
  POSITION = BIAS + 4,
  ROTATION = POSITION + 3,
  J = ROTATION + 9,
  ALL = J + 24
};

static void expect_as_library(outcome done) {
  cr_assert_eq(done.status, 0, "%s", done.err);
  double wanted[ALL], found[ALL];
  simulation start = simulation_of(swing, "engine=interpret");
  cdae_robot *robot = robot_of(start, "fore.pos");
  ROBOT_DOES(robot, cdae_robot_sync(robot, start.sim, wanted, wanted + V));
  ROBOT_DOES(robot, cdae_robot_mass(robot, wanted, wanted + MASS));
  ROBOT_DOES(robot, cdae_robot_bias(robot, wanted, wanted + V, wanted + BIAS));
  ROBOT_DOES(robot, cdae_robot_point(robot, 0, wanted, wanted + POSITION, wanted + ROTATION, wanted + J));
  char *at = (char *)done.out;
  for (int i = 0; i < ALL; i++) found[i] = strtod(at, &at);
  expect_all_near("the printed numbers", found, wanted, ALL, 1e-10);
  cdae_robot_free(robot);
  simulation_end(start);
}

Test(robot_commands, exported_code_agrees_with_the_library) {
  scratch_write("swing.cdae", swing);
  scratch_write("main.c",
                "#include \"m.c\"\n#include <stdio.h>\nint main(void) {\n"
                "  m_sim sim;\n  double all[65], *v = all + m_NQ;\n  if (m_init(&sim)) return 1;\n"
                "  m_joint_state(&sim, all, v);\n"
                "  if (m_mass(&sim, all, all + 9) || m_bias(&sim, all, v, all + 25)) return 2;\n"
                "  if (m_point(&sim, 0, all, all + 29, all + 32, all + 41)) return 3;\n"
                "  for (int i = 0; i < 65; i++) printf(\"%.17g \", all[i]);\n"
                "  return m_point(&sim, m_POINTS, all, 0, 0, 0) != m_BAD_VALUE || m_jq_knee_angle != 4;\n}\n");
  expect_as_library(shell("cdae export swing.cdae --point fore.pos --name m -o . && "
                          "cc -std=c99 -Wall -Wextra -pedantic -Wconversion -Wshadow -Werror main.c -lm && ./a.out"));
}

Test(robot_commands, the_python_function_agrees_with_the_library) {
  const char *python = python_with_numpy();
  scratch_write("swing.cdae", swing);
  scratch_write("main.py",
                "import sys\nimport numpy as np\nfrom swing import equations\n"
                "start = np.loadtxt(sys.stdin, delimiter=',', skiprows=1, max_rows=1)\n"
                "q, v = start[1:6], start[6:]\n"
                "e = equations(0, q, v, states=[0.25])\n"
                "print(*q, *v, *(x for key in 'M bias position rotation J'.split() for x in e[key].flat))\n");
  expect_as_library(shell("cdae equations swing.cdae --point fore.pos -o swing.py && "
                          "cdae run swing.cdae --until 0 --add \"output spin = transpose(upper.R)*upper.omega\" "
                          "--columns \"upper.quat,knee.angle,spin,knee.angle'\" | %s main.py",
                          python));
}
