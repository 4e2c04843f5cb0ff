/* Exported code is compiled and run. It must match the library's fixed-step solver, and closed forms where they exist.
 */
#include "export/support.h"

TestSuite(export, .timeout = 120);

static void expect_as_library(const row *found, const char *arguments, double h, int steps) {
  row wanted = read_row(shell("cdae run %s --solver rk --step %.17g --until %.17g --every 1e3 --engine interpret | "
                              "tail -n 1",
                              arguments, h, h * steps));
  cr_assert_gt(found->count, 2);
  cr_assert_eq(wanted.count, found->count + 3); /* the energy and the two drifts */
  for (int i = 0; i < found->count; i++)
    cr_expect(fabs(found->values[i] - wanted.values[i]) <= 1e-10, "%s: column %d is %.17g, not %.17g", arguments, i,
              found->values[i], wanted.values[i]);
}

static row expect_match(const char *text, double h, int steps) {
  export(text);
  row found = drive(h, steps, "", "");
  cr_expect_leq(found.status, STOPPED);
  expect_as_library(&found, strchr(text, '\n') ? "model.cdae" : text, h, steps);
  return found;
}

Test(export, the_delta_robot_matches_also_with_other_parameters_starts_and_inputs) {
  expect_match("delta_robot", 1e-3, 2000);
  row found = drive(1e-3, 500, "sim.param[m_param_L] = 0.7; sim.param[m_param_m] = 2; sim.q[m_q_alpha_2] = 1.2", "");
  expect_as_library(&found, "delta_robot --set L=0.7 --set m=2 --set 'alpha[2]=1.2'", 1e-3, 500);
  /* The first law gives exactly 0 at the start, and the write must still be seen. */
  found = drive(1e-3, 100, "for (int i = 0; i < m_INPUTS; i++) sim.input[i] = 0", "");
  expect_as_library(&found, "delta_robot --set tau=0", 1e-3, 100);
}

Test(export, a_parameter_that_changes_the_pace_still_matches) {
  export("pendulum");
  row found = drive(1e-2, 500, "sim.param[m_param_g] = 20; sim.param[m_param_L] = 0.5; sim.v[m_q_x] = 1", "");
  expect_as_library(&found, "pendulum --set g=20 --set L=0.5 --set \"x'=1\"", 1e-2, 500);
}

Test(export, saturation_samples_states_motions_and_switches_on_time_match) {
  expect_match("coord x = 0.3\ncoord y ~ -1\nstate i = 0\n"
               "input winch = sign(-x') every 0.0137\n"
               "input u = -40*x - 20*i within -2, 1.5\n"
               "input w = winch + u every 0.02\n"
               "motion l = 1\nrate l' = 0.1*winch - l'\nrate i = x\n"
               "let s = clamp(t - 0.2503, 0, 1)\n"
               "kinetic (x'^2 + y'^2)/2\npotential 9.81*y + 300*max(-x - 0.1, 0)^2.5\n"
               "force u + 0.1*w + square(3*t) + 5*step(t - 0.5001)*step(0.5004 - t) on x\n"
               "constraint rope: (x - 0.1*s^2*(3 - 2*s))^2 + y^2 = l^2\noutput pull = abs(rope)\n",
               2e-3, 1500);
}

Test(export, rolling_and_massless_coordinates_match) {
  expect_match(
      "coord p[2] = 0\ncoord θ = 0\ncoord w ~ 0\nstart θ' = 1\nkinetic dot(p', p')/2 + θ'^2/2\npotential -p[1] + w^2\n"
      "constraint p[1]'*sin(θ) = p[2]'*cos(θ)\nconstraint w = sin(θ)\n",
      1e-2, 300);
}

Test(export, the_rarer_functions_match) {
  expect_match(
      "coord x = 0.3\nkinetic x'^2/2\nforce mod(t + 0.0105, 0.3) + ceil(t - 0.5005) on x\n"
      "potential x^2 + asinh(x) + acosh(2 + x^2) + atanh(sin(x)/2) + cbrt(x - 5) + log2(3 + x^2)*log10(3 + x^2)\n",
      2e-3, 500);
}

Test(export, tables_match) {
  scratch_write("data.csv", "x,y\n-1,-2\n0,0.1\n0.3,0.2\n0.7,0.9\n1.2,1\n");
  expect_match("coord x = 1\ncoord y ~ 0\nkinetic x'^2/2 + y'^2/2\nforce -9*table(\"data.csv\", \"y\", x) on x\n"
               "constraint cam: y = spline(\"data.csv\", \"y\", x) + spline(\"data.csv\", \"y\", t)\n",
               2e-3, 1000);
}

/* The outputs come last, and are all that is compared: the library's columns show a body's rates in another way. */
static void expect_outputs_as_library(row found, const char *flags) {
  cr_assert_eq(found.status, OK);
  outcome wanted =
      shell("cdae run model.cdae %s --solver rk --step 0.002 --until 0.5 --columns y --formulation absolute", flags);
  expect_last_y(found, wanted, 1e-10);
}

Test(export, bodies_match_and_a_start_that_needs_assembling_is_reported) {
  export("param L = 1\nparam m = 2\nparam spin = 0\ngravity [0, 0, -9.81]\n"
         "body rod(mass = m, inertia = [0.01, 0.2, 0.2], at = [L/2, 0, 0])\n"
         "joint hinge = revolute(ground, rod, at = [0, 0, 0], axis = [0, 1, 0])\nstart rod.omega[2] = spin\n"
         "output y = [hinge.angle, hinge.force[1], rod.omega[2]]\n");
  expect_outputs_as_library(drive(2e-3, 250, "sim.param[m_param_L] = 1.5", ""), "--set L=1.5");
  expect_outputs_as_library(drive(2e-3, 250, "sim.q[m_q_hinge_angle] = 3.5", ""), "--set hinge.angle=3.5");
  cr_expect_eq(drive(2e-3, 1, "sim.param[m_param_spin] = 1", "").status, NOT_ASSEMBLED);
  cr_expect_eq(drive(2e-3, 1, "sim.param[m_param_m] = -1", "").status, BAD_VALUE);
  cr_assert_eq(shell("cdae export model.cdae --set spin=3 -o out --name m && cc -c out/m.c").status, 0);
  expect_outputs_as_library(drive(2e-3, 250, "sim.param[m_param_m] = 1", ""), "--set spin=3 --set m=1");
}

Test(export, a_stop_ends_the_run_at_its_instant) {
  row found = expect_match("coord y = 5\nkinetic y'^2/2\npotential 10*y\nstop when y < 0.95\n", 0.007, 200);
  cr_expect_eq(found.status, STOPPED);
  EXPECT_NEAR(found.values[0], 0.9, 1e-12);
}

Test(export, random_springs_with_limited_sampled_control_match) {
  uint64_t seed = 7;
  for (int round = 0; round < 3; round++) {
    double r[4];
    char text[512];
    for (int i = 0; i < 4; i++) r[i] = random_between(&seed, 0.2, 1);
    (void)snprintf(text, sizeof text,
                   "coord x = %g\ninput u = -30*x - x' within -%g, 3\ninput d = -x' within -0.4, 0.4 every %g\n"
                   "kinetic x'^2/2\npotential 20*min(x + %g, 0)^2\nforce u + d - x'*abs(x') on x\n",
                   r[0], r[1], r[2] / 50, r[3] / 10);
    expect_match(text, 5e-3, 600);
  }
}

Test(export, inputs_and_parameters_act_from_when_they_are_written) {
  export("param a = 1\nparam m = 2*a\ncoord x\ninput F = 1 within -4, 4\nkinetic m/2*x'^2\nforce F on x\n");
  /* For a second each: 1/2; 4/2 at the limit; 4/8, since m follows a; 1/8 by the law; 1/10 with m set itself. */
  row found = drive(0.1, 50, "",
                    "if (k == 10) sim.input[m_input_F] = 9; if (k == 20) sim.param[m_param_a] = 4;"
                    "if (k == 30) m_release(&sim, m_input_F); if (k == 40) sim.param[m_param_m] = 10;"
                    "if (k == 45) sim.param[m_param_a] = 1");
  cr_expect_eq(found.values[0], 5);
  EXPECT_NEAR(found.values[2], 0.5 + 2 + 0.5 + 0.125 + 0.1, 1e-13);
}

Test(export, a_failed_step_changes_nothing_and_the_run_can_go_on) {
  export("pendulum");
  row found = drive(1e-3, 300, "",
                    "if (k == 100) { m_sim was = sim; sim.q[m_q_x] = 2;"
                    "if (m_step(&sim, H) != m_OFF_CONSTRAINTS || sim.t != was.t) return 20; sim.q[m_q_x] = was.q[0];"
                    "sim.param[m_param_g] = NAN; if (m_step(&sim, H) != m_BAD_VALUE) return 21;"
                    "sim.param[m_param_g] = was.param[m_param_g]; if (m_step(&sim, -1) != m_BAD_VALUE) return 22; }"
                    "if (sim.is_rough) return 23");
  cr_assert_eq(found.status, OK);
  expect_as_library(&found, "pendulum", 1e-3, 300);
}

Test(export, a_step_reports_why_it_cannot_be_trusted) {
  export("param k = 0\nparam dt = 1\ncoord x = 1\ninput u = t every dt\nkinetic x'^2/2\nforce u - k*x on x\n");
  cr_expect_eq(drive(0.1, 1000, "sim.param[m_param_k] = 1e6", "").status, NOT_FINITE);
  cr_expect_eq(drive(0.1, 100, "sim.param[m_param_k] = 700", "if (sim.is_rough) return 20").status, 20);
  cr_expect_eq(drive(0.1, 1, "sim.param[m_param_dt] = 1e-9", "").status, TOO_MANY_EVENTS);
  /* A slider-crank with equal links is singular when the crank stands upright, a quarter turn on. */
  export(
      "coord a = 0\ncoord x ~ 2\nstart a' = 1\nkinetic a'^2/2 + 1e-4*x'^2\nconstraint (x - cos(a))^2 + sin(a)^2 = 1\n");
  row found = drive(1e-3, 3000, "", "");
  cr_expect_eq(found.status, SINGULAR);
  EXPECT_NEAR(found.values[0], M_PI / 2, 0.02);
}

/* The FMUs' tests try its accuracy further. */
Test(export, with_a_tolerance_one_call_goes_any_way) {
  scratch_write("main.c", "#include \"m.h\"\n#include <stdio.h>\nint main(void) {\n  m_sim sim;\n  m_init(&sim);\n"
                          "  int status = m_advance(&sim, 2.5);\n  printf(\"%.17g\", sim.q[0]);\n"
                          "  return status || m_advance(&sim, 1) != m_BAD_VALUE;\n}\n");
  scratch_write("model.cdae", "coord y = 1\nkinetic y'^2/2\npotential 2*y\nconstraint y >= 0 bounce 1\n");
  outcome done = shell("cdae export model.cdae --tol 1e-10 --name m -o . && cc " STRICT " m.c main.c -lm && ./a.out");
  cr_assert_eq(done.status, 0, "%s", done.err);
  EXPECT_NEAR(read_row(done).values[0], 0.75, 1e-10);
}

Test(export, a_motion_from_a_tiny_start_keeps_its_energy) {
  export("coord x = 1e-6\ncoord y\nkinetic (x'^2 + y'^2)/2\npotential 9.81*y\nconstraint y = -x^2/2\n");
  row found = drive(1e-3, 6000, "", "");
  const double *y = found.values + 1;
  cr_expect_gt(y[0], 4);
  EXPECT_NEAR((y[2] * y[2] + y[3] * y[3]) / 2 + 9.81 * y[1], 0, 1e-7);
}

Test(export, what_cannot_be_exported_is_refused_by_name) {
  const char *cases[][2] = {{"force -sign(x') on x", "dry friction"},
                            {"param mu = 0\nforce -mu*sign(y') on y", "force on `y`"},
                            {"coord w[20]\nkinetic dot(w', w')\nfor k in 1:20\npotential max(0, w[k])^2\nend\n"
                             "force step(w[7] - 1) on y",
                             "force on `y`"},
                            {"potential step(x - 1)", "energy jumps"},
                            {"constraint a: x = y\nconstraint b: 2*x = 2*y", "with a fixed step: `a` and `b`"},
                            {"constraint ram: x = min(t, 1)", "impulse: the constraint `ram`"},
                            {"kinetic step(t - 1)*x'^2", "kinetic energy of `x`"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    scratch_write("model.cdae", "coord x\ncoord y\nkinetic x'^2 + y'^2\n");
    outcome done = shell("cdae export model.cdae -o out --add \"%s\"", cases[i][0]);
    cr_expect(done.status == 2 && strstr(done.err, cases[i][1]), "%s: %s", cases[i][0], done.err);
    cr_expect_neq(shell("test -e out").status, 0);
  }
}

Test(export, any_names_become_identifiers_and_two_models_link_together) {
  scratch_write("2 my-arm.cdae", "param int = 1\nparam a[2] = 1\nparam a_1 = 1\nparam é = 1\ncoord θ\ncoord theta\n"
                                 "kinetic θ'^2 + theta'^2\noutput NAME_x = θ\n");
  scratch_write("main.cpp",
                "#include \"model_2_my_arm.h\"\n#include \"rk4.h\"\n"
                "static_assert(model_2_my_arm_q_theta == 0 && model_2_my_arm_q_theta_ == 1, \"\");\n"
                "static_assert(model_2_my_arm_output_NAME_x == 0, \"\");\n"
                "int main() { model_2_my_arm_sim a; rk4_sim b; return model_2_my_arm_init(&a) + rk4_init(&b); }\n");
  outcome done = shell("cdae export 2*.cdae -o a/b && cdae export pendulum --name rk4 -o a/b/ && cc " STRICT
                       " -c a/b/*.c && c++ -Ia/b main.cpp *.o && ./a.out");
  cr_expect_eq(done.status, 0, "%s", done.err);
  cr_expect_eq(shell("cdae export pendulum -o c --name ../x").status, 2);
  cr_expect_eq(shell("cdae export pendulum -o c --name math").status, 2);
  cr_expect_eq(shell("cdae export pendulum").status, 2);
}

Test(export, it_builds_for_a_cortex_m_with_libm_alone_and_no_globals) {
  if (shell("arm-none-eabi-gcc -E -include math.h - </dev/null").status) cr_skip_test("no arm-none-eabi-gcc");
  outcome done =
      shell("cdae export delta_robot -o . && arm-none-eabi-gcc " STRICT " -Os -mcpu=cortex-m7 -mthumb "
            "-mfpu=fpv5-d16 -mfloat-abi=hard -c delta_robot.c && arm-none-eabi-nm -P delta_robot.o >symbols");
  cr_assert_eq(done.status, 0, "%s", done.err);
  /* A C compiler may call memcpy and memset of its own accord, even with no C library. */
  cr_expect_str_eq(
      shell("grep -v ' [tr] ' symbols | grep -Ev '^(sin|cos|sqrt|floor|mem(cpy|move|set)) U' | cut -d' ' -f1,2").out,
      "delta_robot_init T\ndelta_robot_release T\ndelta_robot_step T\n");
}
