/* What `cdae equations` and its C API say, against forms worked out by hand. */
#include "base/text.h"
#include "report/typeset.h"
#include "support/shell.h"
#include "support/simulate.h"
#include <cdae/cdae.h>

TestSuite(equations, .timeout = 120);

static void expect_lines(const char *command, const char *const *lines) {
  outcome done = shell("%s", command);
  cr_assert_eq(done.status, 0, "%s", done.err);
  for (; *lines; lines++) {
    const char *at = strstr(done.out, *lines);
    cr_expect(at && at > done.out && at[-1] == '\n' && at[strlen(*lines)] == '\n', "no line %s in\n%s", *lines,
              done.out);
  }
}
#define EXPECT_LINES(command, ...) expect_lines(command, (const char *const[]){__VA_ARGS__, NULL})

Test(equations, the_cart_and_rod_reads_as_its_textbook) {
  EXPECT_LINES("cdae equations cart_rod", "T = (m1 + m2)*z'^2/2 + m1*ell*z'*θ'*cos(θ)/2 + m1*ell^2*θ'^2/6",
               "V = m1*ell*g*cos(θ)/2", "Q[1] = F", "M[1][1] = m1 + m2", "M[1][2] = m1*ell*cos(θ)/2",
               "M[2][2] = m1*ell^2/3", "b[1] = m1*ell*θ'^2*sin(θ)/2 - b*z' + F", "b[2] = m1*ell*g*sin(θ)/2",
               "# Within a formula, b is the model's own");
}

Test(equations, steps_and_linear) {
  EXPECT_LINES("cdae equations cart_rod --steps --linear", "momentum[1] = (m1 + m2)*z' + m1*ell*θ'*cos(θ)/2",
               "momentum_rate[1] = (m1 + m2)*z'' + m1*ell*(θ''*cos(θ) - θ'^2*sin(θ))/2", "gradient[1] = 0",
               "gradient[2] = -m1*ell*sin(θ)*(z'*θ' - g)/2", "mass[1][2] = m1*ell/2", "damping[1][1] = b",
               "stiffness[2][2] = -m1*ell*g/2", "forcing[1][1] = 1");
  EXPECT_LINES("cdae equations cart_rod --linear --set θ=pi", "mass[1][2] = -m1*ell/2", "stiffness[2][2] = m1*ell*g/2");
  EXPECT_LINES("cdae equations two_masses --linear", "stiffness[1][1] = k1 + k2", "stiffness[2][1] = -k2",
               "damping[1][1] = b1 + b2");
}

Test(equations, linear_says_where_it_does_not_hold) {
  scratch_write("m.cdae", "param g = 2\nparam s = pi\nparam free = 0\ncoord a = s\ninput u = 0\nkinetic a'^2/2\n"
                          "potential -g*cos(a)\nforce u on a\n");
  cr_expect_str_eq(shell("cdae equations m.cdae --linear").err, "");
  outcome done = shell("cdae equations m.cdae --linear --set s=pi/2");
  cr_expect(strstr(done.err, "no equilibrium: a force of -2 is left on `a`"), "%s", done.err);
  cr_expect(strstr(done.out, "imbalance[1] = u - g*sin(s)"), "%s", done.out);
  done = shell("cdae equations m.cdae --linear --add 'potential (hypot(a - s, 0) - free)^2'");
  cr_expect(strstr(done.err, "the formulas of its slopes do not hold"), "%s", done.err);
}

Test(equations, each_form_shows_its_rows) {
  EXPECT_LINES("cdae equations pendulum --form index3", "R[1] = (x^2 + y^2 - L^2)/2", "b[2] = rod*y - m*g",
               "G[1][2] = y");
  EXPECT_LINES("cdae equations pendulum --form index2", "R[1] = x*x' + y*y'");
  EXPECT_LINES("cdae equations pendulum --form projected", "R[1] = x*x'' + y*y'' + x'^2 + y'^2",
               "C_rate[1] = x*x' + y*y'");
  EXPECT_LINES("cdae equations pendulum --form ggl", "R[1] = x*x' + y*y'", "R[2] = (x^2 + y^2 - L^2)/2",
               "correction[2] = y*mu[1]");
  scratch_write("m.cdae",
                "param alpha = 1\ncoord x\ncoord y\nkinetic x'^2 + y'^2\nconstraint x = t^2\nconstraint y' = x\n");
  EXPECT_LINES("cdae equations m.cdae --form baumgarte", "R[1] = x'' + 2*alpha_B*(x' - 2*t) + beta_B^2*(x - t^2) - 2",
               "R[2] = y'' - x' + 2*alpha_B*(y' - x)");
}

Test(equations, angles_cost_more_than_a_constraint) {
  outcome done = shell("cdae equations hovering_mass --json | sed -n '/\"operations\"/,$p'");
  EXPECT_NEAR(json_value(done.out, "M"), 0, 0);
  /* Six of link*(p1 - p2), three inputs added, and two weights made and taken away. */
  EXPECT_NEAR(json_value(done.out, "b"), 6 * 2 + 3 + 2 * 2, 0);
  done = shell("cdae equations hovering_mass_angles --json | sed -n '/\"operations\"/,$p'");
  /* Three of m1 + m2, four such as m2*L*cos(θ)*cos(φ), m2*L*sin(θ), m2*L^2 and m2*L^2*sin(θ)^2. */
  EXPECT_NEAR(json_value(done.out, "M"), 3 + 4 * 5 + 3 + 2 + 5, 0);
  cr_expect_gt(json_value(done.out, "b"), 19);
}

static void expect_simplified(const char *expression, unsigned flags, const char *wanted) {
  char source[512];
  format_into(source, sizeof source,
              "param a = 1\nparam k = 2\nparam θ_max2 = 1\ncoord x\ncoord y\ncoord z[1]\nkinetic x'^2\noutput o = %s",
              expression);
  cdae_error error;
  cdae_model *model = cdae_model_parse(source, &error);
  cr_assert(model, "%s", error.message);
  cdae_formulas *formulas = cdae_formulas_new(model, NULL, flags, &error);
  cr_assert(formulas, "%s", error.message);
  cr_expect_str_eq(cdae_formulas_get(formulas, "outputs", 0, 0), wanted, "%s gives %s, not %s", expression,
                   cdae_formulas_get(formulas, "outputs", 0, 0), wanted);
  cdae_formulas_free(formulas);
  cdae_model_free(model);
}

Test(equations, identities) {
  static const char *const pairs[][2] = {{"(x + y)^2 - (x - y)^2", "4*x*y"},
                                         {"0.1*x + y + 0.2*x - 0.3*x", "y"},
                                         {"a*sin(x)^2 + y + cos(x)*a*cos(x)", "y + a"},
                                         {"1 - sin(x)^2", "cos(x)^2"},
                                         {"(1 - sin(x)^2)^2", "cos(x)^4"},
                                         {"(rot(x)*rot(y)*rot(a))[2][1]", "sin(x + y + a)"},
                                         {"cos(x + y)*cos(x) + sin(x + y)*sin(x)", "cos(y)"},
                                         {"sin(y - x) + sin(x - y)", "0"},
                                         {"a*k*x + a*k*y", "a*k*(x + y)"},
                                         {"(a*x + k*x)/(a + k)", "x"},
                                         {"(rotz(90*deg)*[x, y, 0])[1]", "-y"},
                                         {"sin(120*deg)*x", "sqrt(3)*x/2"},
                                         {"norm(a*[cos(x), sin(x)])", "abs(a)"},
                                         {"x/3 + x/4", "7*x/12"},
                                         {"9.81*x + 60*deg", "9.81*x + pi/3"},
                                         {"x/(2*pi)", "x/(2*pi)"},
                                         {"1e-30*x + 1", "1e-30*x + 1"}};
  for (int i = 0; i < COUNT_OF(pairs); i++) expect_simplified(pairs[i][0], 0, pairs[i][1]);
}

Test(equations, switches_come_back_as_they_were_written) {
  static const char *const written[] = {"abs(x - y)",
                                        "min(x, y)",
                                        "max(x, 0)",
                                        "clamp(x, -a, a)",
                                        "mod(x, k)",
                                        "square(t/4)",
                                        "sawtooth(k*t)",
                                        "if(x < a, y, k)",
                                        "if(x > 1, y, 2)",
                                        "if((x > 0) and (y < 1), x, k)",
                                        "if((x > 0) or (y > 0), 1, 2)",
                                        "sign(x')",
                                        "floor(x)"};
  for (int i = 0; i < COUNT_OF(written); i++) expect_simplified(written[i], 0, written[i]);
}

Test(equations, latex) {
  expect_simplified("a*x'^2*sin(y)^2/2", CDAE_LATEX, "\\tfrac{1}{2}\\,a\\,\\dot{x}^{2}\\,\\sin^{2}(y)");
  expect_simplified("(z[1]'' + θ_max2)/(a + k)", CDAE_LATEX,
                    "\\frac{\\ddot{z}_{1} + \\theta_{\\mathrm{max},2}}{a + k}");
}

Test(equations, mistakes_are_named) {
  static const char *const cases[][2] = {{"pendulum --linear", "cdae linearize"},
                                         {"pendulum --format tex", "latex"},
                                         {"pendulum --form baumgart", "did you mean `baumgarte`"},
                                         {"pendulum -o e.svg", "e.svg"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    outcome done = shell("cdae equations %s", cases[i][0]);
    cr_expect(done.status == 2 && strstr(done.err, cases[i][1]) && !*done.out, "%s: %s", cases[i][0], done.err);
  }
}

Test(equations, files_take_their_format_from_their_ending) {
  outcome done = shell(
      "cdae equations arm -o e.txt -o e.tex -o e.py -o arm_terms.m -o e.json -o e.html && grep -q '^T = ' e.txt && "
      "grep -q documentclass e.tex && grep -q '^def equations' e.py && grep -q 'out = arm_terms(' arm_terms.m && "
      "grep -q '\"V\": \"m.ell.g.sin(θ)/2\"' e.json && grep -q 'ddot{.theta}' e.html");
  cr_expect_eq(done.status, 0, "%s", done.err);
}

Test(equations, the_api_knows_its_bounds) {
  simulation run = simulation_of_shipped("hovering_mass_angles", "");
  cdae_error error;
  cr_expect(!cdae_formulas_new(NULL, NULL, 0, &error) && error.status == CDAE_ERROR_USAGE);
  cr_expect(!cdae_formulas_new(run.model, "index4", 0, NULL) && !cdae_formulas_new(run.model, NULL, 16, NULL));
  cdae_formulas *formulas = cdae_formulas_new(run.model, NULL, 0, NULL);
  cr_expect_str_eq(cdae_formulas_get(formulas, "M", 3, 2), "m2*L*sin(θ)");
  cr_expect_str_eq(cdae_formulas_get(formulas, "M", 0, 1), "0");
  cr_expect_str_eq(cdae_formulas_name(formulas, "outputs", 3), "tension");
  cr_expect(!cdae_formulas_get(formulas, "M", 5, 0) && !cdae_formulas_get(formulas, "b", 0, 1) &&
            !cdae_formulas_get(formulas, "b", -1, 0));
  cr_expect(!cdae_formulas_get(formulas, "mass", 0, 0) && !cdae_formulas_get(formulas, NULL, 0, 0) &&
            !cdae_formulas_name(formulas, "b", 0));
  cr_expect(cdae_formulas_operations(formulas, "M") == 33 && cdae_formulas_operations(formulas, "T") == -1);
  cdae_formulas_free(formulas);
  cdae_formulas_free(NULL);
  simulation_end(run);
}

/* In relative angles, its formulas in full would have some 2^40 terms. */
static const char long_arm[] =
    "coord a[40]\nlet p[0] = [0, 0]\nlet R[0] = eye(2)\nfor k in 1:40\n  let R[k] = R[k - 1]*rot(a[k])\n"
    "  let p[k] = p[k - 1] + R[k]*[1, 0]\n  kinetic dot(p[k]', p[k]')/2\nend\n";

Test(equations, large_models_stay_small) {
  scratch_write("arm.cdae", long_arm);
  cr_expect_eq(
      shell("cdae equations arm.cdae -o e.txt && test $(wc -c < e.txt) -lt 2000000 && grep -qx 'M.40..40. = 1' e.txt")
          .status,
      0);
  EXPECT_LINES("cdae equations chain --set N=1000", "G[1000][2000] = P[1000][2] - P[999][2]");
}

Test(equations, a_page_gets_a_bounded_list) {
  trap trap = {0};
  pool *pool = pool_root(&trap);
  cdae_model *model = cdae_model_parse(long_arm, NULL);
  typeset_list lines = typeset_model(pool, model);
  size_t bytes = 0;
  for (int i = 0; i < lines.count; i++) bytes += lines.items[i].latex ? strlen(lines.items[i].latex) : 0;
  cr_expect(lines.count > 20 && lines.count <= 150 && bytes <= 62000, "%d lines, %zu bytes", lines.count, bytes);
  cdae_model_free(model);
  pool_free(pool);
}
