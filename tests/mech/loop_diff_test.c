/* `diff` by a joint that lies in a closed loop. */
#include "support/both_solvers.h"
#include <stdio.h>

TestSuite(loop_diff, .timeout = 120);

static const char *const formulations[] = {"formulation=auto", "formulation=absolute"};

/* A shipped model, or with NULL none, and more statements; `set` may be NULL. */
static cdae_model *model_with(const char *shipped, const char *more, const char *set, cdae_error *error) {
  char path[4096];
  cdae_builder *builder = cdae_builder_new();
  (void)snprintf(path, sizeof path, "%s/models/%s.cdae", CDAE_SOURCE, shipped ? shipped : "");
  if (shipped) cdae_builder_file(builder, path);
  cdae_builder_text(builder, "more", more, strlen(more));
  if (set) cdae_builder_set(builder, "%s", set);
  cdae_model *made = cdae_builder_build(builder, error);
  cdae_builder_free(builder);
  return made;
}

static simulation run_with(const char *shipped, const char *more, const char *set, int absolute) {
  cdae_error error;
  simulation made = {.model = model_with(shipped, more, set, &error)};
  cr_assert_not_null(made.model, "%s", error.message);
  made.sim = cdae_sim_new(made.model, NULL);
  cdae_sim_option(made.sim, "formulation", absolute ? "absolute" : "auto");
  cdae_sim_option(made.sim, "engine", "interpret");
  cdae_sim_option(made.sim, "solver", "rk");
  cdae_sim_option(made.sim, "tol", "1e-10");
  return made;
}

/* The statements give the outputs `gap`, which must stay 0, and `size`, which must not. */
static void expect_no_gap(const char *shipped, const char *more, const char *set, double until) {
  for (int absolute = 0; absolute < 2; absolute++) {
    simulation run = run_with(shipped, more, set, absolute);
    double largest = 0;
    for (int k = 0; k <= 20; k++) {
      advance_to(run, until * k / 20);
      EXPECT_NEAR(value_of(run, "gap"), 0, 1e-7 * (1 + value_of(run, "size")));
      largest = fmax(largest, value_of(run, "size"));
    }
    cr_expect_gt(largest, 0.01);
    simulation_end(run);
  }
}

static void expect_refusal(const char *shipped, const char *more, const char *set, const char *words) {
  cdae_error error;
  cr_assert_null(model_with(shipped, more, set, &error), "%s", more);
  EXPECT_CONTAINS(error.message, words);
}

/* The shipped model is driven by a constraint in t, and is built at a dead centre. */
Test(loop_diff, gives_the_slider_cranks_closed_form_over_whole_turns) {
  const char *text = "let a = shaft.angle\nlet x(a) = r*cos(a) + sqrt(l^2 - (r*sin(a))^2)\n"
                     "let ratio = diff(piston.pos[1], a)\noutput size = abs(ratio)\n"
                     "output gap = norm([ratio - diff(x(a), a), diff(bore.slide', a') - ratio,\n"
                     "  diff(ratio, a) - diff(diff(x(a), a), a), (ratio - diff(x(a), a))'/speed])";
  expect_no_gap("slider_crank", text, NULL, 0.7);
  expect_no_gap("slider_crank", text, "l = 0.07", 0.7);
}

Test(loop_diff, is_not_a_number_at_a_dead_centre_only) {
  simulation run = run_with("slider_crank", "output back = diff(shaft.angle, bore.slide)", NULL, 0);
  cr_expect(isnan(value_of(run, "back")));
  advance_to(run, M_PI / 40);
  EXPECT_NEAR(value_of(run, "back"), -1 / 0.05, 1e-7);
  simulation_end(run);
}

Test(loop_diff, agrees_with_the_rates_of_redundant_loops) {
  const char *text = "let f = [bearing.angle, knee.angle, tracer[1], tracer[3]]\noutput size = norm(f')\n"
                     "output gap = norm(diff(f, drive.angle)*drive.angle' - f') +\n"
                     "  norm(diff(link[3].omega', drive.angle'')*drive.angle' - link[3].omega)";
  expect_no_gap("four_bar", text, NULL, 2);
  expect_no_gap("four_bar", text, "r = 0.2", 2);
  expect_no_gap("bricard", "output size = norm(P2')\noutput gap = norm(diff(P2, hinge[1].angle)*hinge[1].angle' - P2')",
                NULL, 3);
}

Test(loop_diff, gives_the_jacobians_of_parallel_robots) {
  expect_no_gap("delta_robot_full",
                "let q = [shoulder[1].angle, shoulder[2].angle, shoulder[3].angle]\noutput size = norm(p')\n"
                "output gap = norm(diff(p, q)*q' - p') + norm(diff(rod[2][1].pos', q')*q' - rod[2][1].pos')\n"
                "output bend = diff(p', q)\nstart rod[1][1].omega ~ [3, 1, 2]",
                NULL, 0.3);
  expect_no_gap("stewart_platform",
                "output size = norm(deck.omega)\noutput gap = norm(diff(deck.pos, stroke)*stroke' - deck.pos') +\n"
                "  norm(diff(deck.omega, stroke')*stroke' - deck.omega)",
                NULL, 0.3);
}

/* A spatial loop with one freedom. The joint declared last is the one that is cut. */
Test(loop_diff, agrees_with_the_rates_whichever_kind_of_joint_is_cut) {
  const char *const joints[] = {"r = revolute(base, a, [0, 0, 1], [1, 2, 3])",
                                "u = universal(b, a, [1, 0, 0], [0, 1, 1], [2, 1, 0])",
                                "p = prismatic(b, c, [1, 1, 0], [1, 0, 2])",
                                "y = cylindrical(d, c, [2, 2, 1], [3, 1, 1])",
                                "f = fixed(d, e)",
                                "z = revolute(e, base, [0, 2, -1], [1, -1, 0])"};
  for (int k = 0; k < 12; k++) {
    char text[2048];
    (void)snprintf(text, sizeof text,
                   "%s\nbody d(1, 1, [3, 1, 1])\nbody a(1, 1, [0, 1, 0])\nbody b(1, 1, [1, 0, 1])\n"
                   "body c(1, 1, [2, 1, 0])\nbody e(1, 1, [1, 2, 0])\n"
                   "joint %s\njoint %s\njoint %s\njoint %s\njoint %s\njoint %s\nstart p.slide' = 0.3\n"
                   "let seen = transpose(base.R)*(point(c, [1, 2, 3]) - base.pos)\n"
                   "let g = [r.angle, u.angle, u.angle2, y.angle, y.slide, z.angle, seen[1], seen[2]]\n"
                   "output size = norm(g')\noutput gap = norm(diff(g, p.slide)*p.slide' - g')",
                   k < 6 ? "let base = ground" : "body base(5, 5)", joints[k % 6], joints[(k + 1) % 6],
                   joints[(k + 2) % 6], joints[(k + 3) % 6], joints[(k + 4) % 6], joints[(k + 5) % 6]);
    expect_no_gap(NULL, text, NULL, 0.1);
  }
}

/* As built, most terms of these linkages are 0, which is where estimates of size go wrong. */
Test(loop_diff, conserves_the_energy_that_it_is_part_of) {
  const char *const cases[][2] = {
      {"bricard", "potential diff(P2[1], hinge[1].angle)^2\nkinetic (diff(P2[2], hinge[1].angle)*hinge[1].angle')^2"},
      {"delta_robot_full", "let q = [shoulder[1].angle, shoulder[2].angle, shoulder[3].angle]\nforce -tau on q\n"
                           "potential diff(p[3], q)[1]^2"}};
  for (int k = 0; k < 4; k++) {
    simulation run = run_with(cases[k / 2][0], cases[k / 2][1], NULL, k % 2);
    double energy = value_of(run, "system.energy");
    advance_to(run, 0.2);
    EXPECT_NEAR(value_of(run, "system.energy"), energy, 1e-7);
    simulation_end(run);
  }
}

#define PARALLELOGRAM                                                                                                  \
  "param tilt = 0\nparam s = 1\nbody a(1, 0.1*s^2, s*[0, 0, 0.5])\nbody b(2, 0.1*s^2, s*[1, 0, 1])\n"                  \
  "body c(1, 0.1*s^2, s*[2, 0, 0.5])\n"                                                                                \
  "joint ja = revolute(ground, a, [0, 0, 0], [0, 1, 0])\njoint jb = revolute(b, a, s*[0, 0, 1], [0, 1, 0])\n"          \
  "joint jc = revolute(b, c, s*[2, 0, 1], [tilt, 1, 0])\njoint jd = revolute(c, ground, s*[2, 0, 0], [0, 1, 0])\n"

Test(loop_diff, compensates_gravity_in_a_law) {
  for (int absolute = 0; absolute < 2; absolute++) {
    char options[64];
    for (int rk = 0; rk < 2; rk++) {
      (void)snprintf(options, sizeof options, "%s solver=%s", formulations[absolute], rk ? "rk" : "ida");
      simulation run = simulation_of(PARALLELOGRAM "gravity [0, 0, -9]\nstart ja.angle' = 0.5\n"
                                                   "input tau = diff(9*(a.pos + 2*b.pos + c.pos)[3], ja.angle)\n"
                                                   "force tau on ja.angle",
                                     options);
      advance_to(run, 2);
      EXPECT_NEAR(value_of(run, "ja.angle"), 1, 1e-6);
      EXPECT_NEAR(value_of(run, "tau"), -27 * sin(1), 1e-4);
      simulation_end(run);
    }
  }
}

Test(loop_diff, holds_in_any_units_and_holds_the_joints_outside_the_loop) {
  const char *text =
      PARALLELOGRAM "body d(1, 0.1*s^2, s*[1, 0, 2])\njoint top = revolute(b, d, s*[1, 0, 1], [1, 0, 0])\n"
                    "start ja.angle' = 1\nstart top.angle' = 0.3\noutput size = 1\n"
                    "output gap = norm(diff(d.pos, ja.angle)/s - [cos(ja.angle), 0, -sin(ja.angle)])";
  expect_no_gap(NULL, text, "s = 1e-7", 1);
  expect_no_gap(NULL, text, "s = 1e6", 1);
}

Test(loop_diff, is_not_a_number_once_a_parameter_locks_the_loop) {
  simulation run = simulation_of(PARALLELOGRAM "output ratio = diff(jd.angle, ja.angle)", "");
  EXPECT_NEAR(value_of(run, "ratio"), -1, 1e-12);
  set_value(run, "tilt", 0.1);
  cr_expect(isnan(value_of(run, "ratio")));
  simulation_end(run);
}

Test(loop_diff, names_what_leaves_it_unsettled) {
  const char *ratio = PARALLELOGRAM "output ratio = diff(b.pos, ja.angle)\n";
  expect_refusal(NULL, ratio, "tilt = 0.01", "cannot move `ja.angle`, since its closed loop locks it");
  expect_refusal(NULL, PARALLELOGRAM "output jacobian = diff(b.pos, [ja.angle, jd.angle])", NULL, "ties them together");
  expect_refusal(NULL, PARALLELOGRAM "output jacobian = diff(b.pos, ja.angle)\njoint brace = fixed(a, c)", NULL,
                 "a later joint");
  expect_refusal("delta_robot_full",
                 "constraint shoulder[3].angle = shoulder[2].angle\n"
                 "output jacobian = diff(p, [shoulder[1].angle, shoulder[2].angle])",
                 NULL, "no `constraint`");
  expect_refusal("delta_robot_full", "output jacobian = diff(p, shoulder[1].angle)", NULL, "shoulder[2]");
  expect_refusal("delta_robot_full",
                 "output jacobian = diff(rod[1][2].omega, [shoulder[1].angle, shoulder[2].angle, shoulder[3].angle]')",
                 NULL, "do not fix the motion");
}
