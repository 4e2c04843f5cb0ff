/* Files as people save them. */
#include "base/pool.h"
#include "support/shell.h"
#include "support/simulate.h"

TestSuite(saved, .timeout = 120);

static void write_model(void) {
  scratch_write("plain.cdae", "# Pendule à ressort\nparam k = 2.5e-1\ncoord é = 1\nkinetic é'^2/2\npotential -k*é # µ\n"
                              "output a = é''\n");
}

static void expect_the_same_motion(const char *conversion) {
  outcome done = shell("{ %s; } <plain.cdae >saved.cdae && ! cmp -s plain.cdae saved.cdae && cdae run saved.cdae "
                       "--until 2 >rows && cdae run - --until 2 <saved.cdae | cmp - rows && cat rows",
                       conversion);
  cr_assert(done.status == 0 && !done.err[0], "%s: %s", conversion, done.err);
  EXPECT_NEAR(csv_value(done.out, "é", -1), 1.5, 1e-6);
  EXPECT_NEAR(csv_value(done.out, "a", -1), 0.25, 1e-12);
}

Test(saved, encodings, .init = write_model) {
  expect_the_same_motion("printf '\\357\\273\\277'; cat");
  expect_the_same_motion("sed 's/$/\\r/' | iconv -f UTF-8 -t UTF-16");
  expect_the_same_motion("printf '\\376\\377'; iconv -f UTF-8 -t UTF-16BE");
  expect_the_same_motion("iconv -f UTF-8 -t UTF-16LE");
  expect_the_same_motion("iconv -f UTF-8 -t UTF-32");
  expect_the_same_motion("iconv -f UTF-8 -t LATIN1");
  expect_the_same_motion("sed \"s/'/’/g\" | iconv -f UTF-8 -t CP1252");
}

Test(saved, line_ends_and_spaces, .init = write_model) {
  expect_the_same_motion("sed 's/$/\\r/'");
  expect_the_same_motion("tr '\\n' '\\r'");
  expect_the_same_motion("head -c -1");
  expect_the_same_motion("sed 's/^/\\t/; s/ /\\t/g; s/$/  \\n/'");
  expect_the_same_motion("sed 's/ /\u00A0/g'");
  expect_the_same_motion("sed 's/$/;/'");
  expect_the_same_motion("cat; printf '\\032'");
}

Test(saved, pasted_from_a_pdf, .init = write_model) {
  expect_the_same_motion("sed \"s/-/−/g; s/'/′/g; s/\\*/·/g\"");
  expect_the_same_motion("sed \"s/''/″/; s/'/’/g; s/-/–/g\"");
}

static outcome output_of(const char *expression) {
  scratch_write("expression", expression);
  return shell("(printf 'param m = 3\\nparam h = 5\\nparam \u00B5 = 7\\nparam θ = 11\\ncoord x = 2\\n"
               "kinetic x\\047^2\\noutput y = '; cat expression) | cdae run - --until 0");
}

Test(saved, typeset_formulas_are_read) {
  static const struct {
    const char *text;
    double value;
  } cases[] = {{"x²", 4},           {"-x³", -8},
               {"x¹⁰", 1024},       {"x⁻²*m", 0.75},
               {"(x + 1)⁺²", 9},    {"2^x²", 16},
               {"10⁻³", 1e-3},      {"1.5 × 10⁻³", 1.5e-3},
               {"1.5·10³", 1500},   {"2×10^−2", 0.02},
               {"2 × m", 6},        {"m × 100", 300},
               {"√(x + 7)/m", 1},   {"1/√4", 0.5},
               {"(√ 𝑥)⁴", 4},       {"𝑚*ℎ*𝜃", 165},
               {"𝑐𝑜𝑠\u2061(𝑡)", 1}, {"\u00B5 + \u03BC + 𝜇", 21},
               {"ﬂoor(2.5)", 2},    {"m\u2062x", 6}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    outcome done = output_of(cases[i].text);
    cr_assert_eq(done.status, 0, "%s: %s", cases[i].text, done.err);
    EXPECT_NEAR(csv_value(done.out, "y", 0), cases[i].value, 1e-12);
  }
}

Test(saved, a_typeset_formula_with_two_readings_says_what_to_write) {
  static const char *const cases[][2] = {{"m × [x, h]", "cross(a, b)"},
                                         {"2 × 10−3", "2e-3"},
                                         {"2×103", "2e-3"},
                                         {"1.5·10−3", "2e-3"},
                                         {"1.5 ⋅ 103", "2e-3"},
                                         {"x¹⁄²", "x^(1/2)"},
                                         {"10−³", "10^-3"},
                                         {"ẋ²", "x'"},
                                         {"x\u0308", "x''"},
                                         {"xᵀ", "transpose"},
                                         {"𝐦", "mean `m`"},
                                         {"ϑ", "mean `θ`"},
                                         {"1\u2009000", "write 1000"},
                                         {"1.000,5", "write 1000.5"},
                                         {"1.0D+01", "with `e`"},
                                         {"（1＋2）", "full-width"},
                                         {"1—2", "minus"},
                                         {"sin x", "sin(x)"},
                                         {"x.^2", "leave out the point"},
                                         {"sqr(x)", "x^2"},
                                         {"x/2×10³", "2e3"},
                                         {"x/2×10^3", "2e3"},
                                         {"√2*m*h", "sqrt(g/l)"},
                                         {"√m/h", "sqrt(g/l)"},
                                         {"√", "sqrt(g/l)"},
                                         {"sin²(x)", "sin(x)^2"},
                                         {"x²′", "(x^2)'"},
                                         {"x²⁻¹", "`^`"},
                                         {"xⁿ", "`^`"},
                                         {"½*m", "1/2"},
                                         {"m²x", "write `*`"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    outcome done = output_of(cases[i][0]);
    cr_expect(done.status == 2 && strstr(done.err, cases[i][1]), "%s: %s", cases[i][0], done.err);
  }
}

Test(saved, a_greek_letter_suggests_only_its_other_form) {
  EXPECT_CONTAINS(shell("cdae run pendulum --add 'param θ = 1; param φ = 2; output o = ϕ'").err, "mean `φ`");
  EXPECT_CONTAINS(shell("cdae run pendulum --add 'param φ = 2; output o = ψ'").err, "declared before");
}

Test(saved, a_caller_may_spell_a_letter_either_way) {
  simulation made = simulation_of("param \u00B5 = 2\nparam 𝑘 = 3\nparam 𝐤 = 4\ncoord x\nkinetic x'^2\n", "");
  cr_expect(value_of(made, "\u00B5") == 2 && value_of(made, "\u03BC") == 2);
  cr_expect(value_of(made, "𝑘") == 3 && value_of(made, "k") == 3 && value_of(made, "𝐤") == 4);
  simulation_end(made);
}

Test(saved, what_is_not_a_model_says_why, .init = write_model) {
  EXPECT_CONTAINS(shell("gzip <plain.cdae | cdae run -").err, "not a text file");
  EXPECT_CONTAINS(shell("cdae run -").err, "no coordinates");
  EXPECT_CONTAINS(shell("cdae run ./").err, "Is a directory");
  EXPECT_CONTAINS(shell("printf '\\033[1mcoord x' | cdae run -").err, "control character");
}
