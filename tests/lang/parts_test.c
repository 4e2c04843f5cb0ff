#include "base/limits.h"
#include "base/text.h"
#include "support/scratch_pool.h"
#include "support/shell.h"
#include "support/simulate.h"

TestSuite(parts, .timeout = 60);

#define MOVING "coord q\nkinetic q'^2\n"

static double result_of(const char *text) {
  simulation s = simulation_of(text, "");
  double y = value_of(s, "y");
  simulation_end(s);
  return y;
}

static cdae_error error_of(const char *text) {
  cdae_error error;
  cr_assert_null(cdae_model_parse(text, &error), "accepted: %.200s", text);
  return error;
}

static void expect_refusal(const char *text, int line, const char *part) {
  cdae_error error = error_of(text);
  cr_expect(error.line == line && strstr(error.message, part), "wanted `%s` on line %d, not on %d: %s", part, line,
            error.line, error.message);
}

Test(parts, arguments_go_in_order_or_by_name) {
  cr_expect_eq(result_of(MOVING "part p(a, b = 10*a, c = 300)\nlet s = a + b + c\nend\n"
                                "use u = p(1)\nuse v = p(c = 0, a = 2)\noutput y = 1000*u.s + v.s"),
               311022);
  cr_expect_eq(result_of(MOVING "part p(a)\nlet s = max(a, 1)\nend\nuse u = p(a = 4)\noutput y = max(u.a, u.s)"), 4);
  cr_expect_eq(result_of(MOVING "part p\nlet s = 3\nend\npart r(other)\nlet s = 2*other.s\nend\n"
                                "use p = p()\nuse r = r(p)\noutput y = r.s"),
               6);
}

Test(parts, scope_is_lexical) {
  cr_expect_eq(result_of(MOVING "const a = 1\nconst b = 2\nconst c = 3\npart p(a)\nconst b = 10*b\nlet s = a + b + c\n"
                                "end\nuse u = p(100)\noutput y = u.s + 1000*b"),
               2123);
  /* Neither the caller's names nor a later `pi` reach into the part. */
  EXPECT_NEAR(result_of(MOVING "const a = 1\npart p()\nlet s = a*pi\nend\nconst pi = 3\n"
                               "part r(a)\nuse u = p()\nend\nuse v = r(5)\noutput y = v.u.s"),
              M_PI, 1e-15);
  cr_expect_eq(result_of(MOVING "part outer(a)\npart inner(b)\nlet s = a*b\nend\nuse i = inner(3)\nend\n"
                                "use u = outer(2)\nuse v = outer(5)\noutput y = 100*u.i.s + v.i.s"),
               615);
}

Test(parts, loops_and_functions) {
  cr_expect_eq(result_of(MOVING "part p(n)\nlet twice = 2*n\nlet f(x) = x + twice\nlet g() = n\nlet s[0] = 0\n"
                                "for k in 1:n\nlet square = k^2\nlet s[k] = s[k - 1] + square\nend\nend\n"
                                "for k in 1:3\nuse w[k] = p(k + 1)\nend\nlet h(x) = w[1].f(x)\n"
                                "output y = w[3].s[4] + 100*w[2].f(h(1)) + 10000*w[1].g()"),
               21130);
}

Test(parts, an_error_names_the_line_and_each_use) {
  cdae_error error = error_of("part p(a)\nlet s = a + [1, 2]\nend\npart r(a)\nuse in = p(a)\nend\n"
                              "use good = r(1)\nfor k in 2:2\nuse w[k] = r([1, 2, 3])\nend");
  cr_expect_eq(error.line, 2);
  EXPECT_CONTAINS(error.message, "\nin `w[2].in`, from the `use` at <text>:5\nin `w[2]`, from the `use` at <text>:9");
  scratch_write("late.cdae", "part p(m)\nbody b(mass = m, inertia = 1)\nend\n");
  outcome done =
      shell("printf 'include \"late.cdae\"\\nparam m = 1\\nuse u = p(m)' >m.cdae; cdae run m.cdae --set m=-1");
  EXPECT_CONTAINS(done.err, "late.cdae:2:");
  EXPECT_CONTAINS(done.err, "in `u`, from the `use` at m.cdae:3");
}

Test(parts, mistakes) {
  expect_refusal("part p()\nuse u = p()\nend", 2, "`p` uses itself");
  expect_refusal("part p()\nuse u = r()\nend\npart r()\nuse u = p()\nend\nuse v = r()", 2, "uses itself by way of");
  expect_refusal("part p()\nlet s = g\nend\nparam g = 1\nuse u = p()", 2, "declare it before the part");
  expect_refusal("part p(a)\nparam a = 1\nend\nuse u = p(2)", 2, "param a = a");
  expect_refusal("part p(t)\nend\nuse u = p(2)", 1, "reserved");
  expect_refusal("part p()\nlet t = 1\nend\nuse u = p()", 2, "reserved");
  expect_refusal("part p(mass)\nlet s = mas\nend\nuse u = p(2)", 2, "did you mean `mass`");
  expect_refusal("part p(a)\nend\nuse u = p()", 3, "`u` needs `a`");
  expect_refusal("part p()\nend\nuse u = p(1)", 3, "takes no arguments");
  expect_refusal("part p(a)\nend\nuse u = p(1, a = 1)", 3, "given twice");
  expect_refusal("part p()\nend\nuse u = p()\nuse u = p()", 4, "already declared");
  expect_refusal("part p()\nend\npart p()\nend", 3, "already declared");
  expect_refusal("part p()\nend\nuse u = p() + 1", 3, "nothing may follow");
  expect_refusal("part p()\nend\nuse u = p", 3, "use left = leg(hip)");
  expect_refusal("part p()\nend\nlet u = p()", 3, "is a part");
  expect_refusal("part wheel()\nend\nuse u = whel()", 3, "did you mean `wheel`");
  expect_refusal("use u = spring(0, 1, 2)", 1, "include \"cdae/spring.cdae\"");
  expect_refusal("part p()\nlet f(x) = x\nlet s = 1\nend\nuse u = p()\nlet a = u.f", 6, "needs its arguments");
  expect_refusal("part p()\nlet s = 1\nend\nuse u = p()\nlet a = u.s(2)", 5, "not a function");
  expect_refusal("part p()\nlet s = 1\nend\nuse u = p()\nlet a = u.z", 5, "`u` has .s");
  expect_refusal("part p()\nlet s = 1\nend\nuse u[3] = p()\nlet a = u.s", 5, "as in u[3].s");
  expect_refusal("part p()\nlet s = 1\nend\nuse u[3] = p()\nlet a = s", 5, "as in u[3].s");
  expect_refusal("part p()\ncoord x", 1, "this `part` has no `end`");
  expect_refusal("for k in 1:2\npart p()\nend\nend", 2, "cannot be defined inside `for`");
  expect_refusal("include \"cdae/none.cdae\"", 1, "spring.cdae");
  expect_refusal("include \".\"", 1, "not a plain file");
  expect_refusal("include leg", 1, "in quotes");
}

/* Part k uses part k - 1 `copies` times. */
static const char *tower(pool *pool, int height, int copies, const char *name) {
  text made = {.pool = pool};
  text_add(&made, MOVING "part p0()\nend\n");
  for (int k = 1; k < height; k++)
    text_format(&made, "part p%d()\nfor i in 1:%d\nuse %s[i] = p%d()\nend\nend\n", k, copies, name, k - 1);
  text_format(&made, "use top = p%d()", height - 1);
  return text_string(&made);
}

POOL_TEST(parts, limits) {
  simulation_end(simulation_of(tower(pool, LIMIT_USE_DEPTH, 1, "u"), ""));
  cdae_error error = error_of(tower(pool, LIMIT_USE_DEPTH + 1, 1, "u"));
  cr_expect_eq(error.status, CDAE_ERROR_LIMIT);
  EXPECT_CONTAINS(error.message, "\n...\nin `top`");
  EXPECT_CONTAINS(error_of(tower(pool, 5, 100, "u")).message, "uses of parts pass the limit");
  EXPECT_CONTAINS(error_of(tower(pool, 50, 1, "a_name_that_is_rather_long")).message, "longer than the limit");
}

Test(parts, a_file_is_read_once_by_whatever_path) {
  shell("mkdir -p sub/deep && ln -s sub/a.cdae link.cdae");
  scratch_write("sub/a.cdae", "include \"../m.cdae\"\ninclude \"deep\\B.cdae\"\nparam a = b + 1\n");
  scratch_write("sub/deep/b.cdae", "\xEF\xBB\xBFparam b = 2\r\ninclude \"../a.cdae\"\r\n");
  scratch_write("m.cdae", MOVING "part p()\ninclude \"sub/a.cdae\"\nlet s = a\nend\nfor k in 1:2\n"
                                 "include \"link.cdae\"\nuse u[k] = p()\nend\noutput y = u[2].s + a");
  outcome done = shell("cd sub/deep && cdae run ../../m.cdae --until 0");
  cr_assert_eq(done.status, 0, "%s", done.err);
  cr_expect_eq(csv_value(done.out, "y", 0), 6);
  scratch_write("sub/deep/b.cdae", "\nparam b = = 2");
  EXPECT_CONTAINS(shell("cdae run m.cdae").err, "included at sub/a.cdae:2\nincluded at m.cdae:4");
}

Test(parts, a_path_starts_at_the_file_that_names_it) {
  shell("mkdir sub");
  scratch_write("d.csv", "x,y\n0,1\n1,1\n");
  scratch_write("sub/d.csv", "x,y\n0,20\n1,20\n");
  scratch_write("sub/p.cdae", "part p(file)\nlet s = table(file, \"y\", t) + table(\"d.csv\", \"y\", t)\nend\n");
  scratch_write("m.cdae", MOVING "include \"sub/p.cdae\"\nuse u = p(\"d.csv\")\noutput y = u.s");
  cr_expect_eq(csv_value(shell("cdae run m.cdae --until 0").out, "y", 0), 21);
}

static const char settable[] = "param outer = 1\npart p(k, a)\nconst N = 2\nparam k = k\ncoord x[N]\n"
                               "kinetic dot(x', x')\nfor i in 1:N\noutput f[i] = k*i\noutput g[i] = a\nend\nend\n"
                               "use w[1] = p(outer, outer)\nuse w[2] = p(5, outer)\n";

Test(parts, names_are_set_from_outside) {
  scratch_write("m.cdae", settable);
  outcome done = shell("cdae run m.cdae --until 0 --set 'w[2].N=3' --set outer=2 --set 'w[2].k=7' --set 'w[2].x[3]=4'");
  cr_assert_eq(done.status, 0, "%s", done.err);
  cr_expect_eq(csv_value(done.out, "w[1].f[2]", 0), 4);
  cr_expect_eq(csv_value(done.out, "w[2].f[3]", 0), 21);
  cr_expect_eq(csv_value(done.out, "w[2].x[3]", 0), 4);
  EXPECT_CONTAINS(shell("cdae run m.cdae --set 'w[1 + 1].a=3'").err, "`w[2].a` is an argument");
}

Test(parts, a_family_within_a_use_is_one_array) {
  simulation s = simulation_of(settable, "");
  cr_expect_eq(cdae_model_size(s.model, "w[2].f"), 2);
  cr_expect_str_eq(cdae_model_name(s.model, cdae_model_find(s.model, "w[2].f") + 1), "w[2].f[2]");
  set_value(s, "w[2].k", 3);
  EXPECT_NEAR(value_of(s, "w[2].f[2]"), 6, 0);
  simulation_end(s);
}

Test(parts, uses_out_of_order_keep_their_own_values) {
  simulation s = simulation_of("part p(k)\nparam k = k\ninput u = 0\nstate s = k\nrate s = u\nmotion m[2] = k\n"
                               "rate m' = 0\noutput y = k + u + s + m[2]\nend\n"
                               "use a[2] = p(1)\nuse b = p(2)\nuse a[1] = p(3)",
                               "");
  set_value(s, "a[1].k", 10);
  set_value(s, "a[1].u", 100);
  advance_to(s, 1);
  EXPECT_NEAR(value_of(s, "a[1].y"), 230, 1e-6);
  EXPECT_NEAR(value_of(s, "a[2].y"), 3, 1e-6);
  EXPECT_NEAR(value_of(s, "b.y"), 6, 1e-6);
  cr_expect_eq(cdae_model_size(s.model, "a[1].m'"), 2);
  simulation_end(s);
}

Test(parts, events_and_contacts_belong_to_each_use) {
  simulation s =
      simulation_of("part ball(height)\ncoord y = height\nkinetic y'^2/2\npotential 2*y\n"
                    "constraint floor: y >= 0 bounce 1\ndiscrete tops = 0\ndiscrete drawn = 0\n"
                    "when y' < 0 and t > 0.1\nlet more = tops + 1\nset tops = more\nset drawn = noise()\nend\nend\n"
                    "use b[2] = ball(4)\nuse b[1] = ball(1)",
                    "");
  advance_to(s, 5.5);
  cr_expect_eq(value_of(s, "b[1].tops"), 3); /* at 0.1, and at each top */
  cr_expect_eq(value_of(s, "b[2].tops"), 2);
  cr_expect_neq(value_of(s, "b[1].drawn"), value_of(s, "b[2].drawn"));
  EXPECT_NEAR(value_of(s, "b[2].y"), 4 - 1.5 * 1.5, 1e-6);
  set_value(s, "b[1].tops", 7);
  cr_expect_eq(value_of(s, "b[1].tops"), 7);
  simulation_end(s);
}
