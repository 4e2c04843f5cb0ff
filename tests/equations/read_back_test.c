/* Printed equations, read back as model text, give the numbers that the solver has. */
#include "base/text.h"
#include "cli/session.h"
#include "support/shell.h"
#include "support/simulate.h"
#include <cdae/cdae.h>
#include <stdlib.h>

TestSuite(read_back, .timeout = 120);

static trap test_trap;
static pool *test_pool(void) { return pool_root(&test_trap); }

static void add_section(text *source, const cdae_formulas *formulas, const char *section) {
  int count = 0;
  for (int row = 0; cdae_formulas_get(formulas, section, row, 0); row++)
    for (int column = 0; cdae_formulas_get(formulas, section, row, column); column++)
      text_format(source, "output printed_%s[%d] = %s\n", section, ++count,
                  cdae_formulas_get(formulas, section, row, column));
}

static void expect_section(pool *pool, simulation run, const char *section, const double *wanted, int count,
                           const char *what) {
  const char *name = string_format(pool, "printed_%s", section);
  cr_assert_eq(cdae_model_size(run.model, name), count, "%s of %s", section, what);
  if (count == 0) return;
  double *found = NEW(pool, double, count);
  cr_assert_eq(cdae_sim_get(run.sim, name, found, (size_t)count), CDAE_OK, "%s", cdae_sim_error(run.sim)->message);
  double scale = 1;
  for (int i = 0; i < count; i++) scale = fmax(scale, fabs(wanted[i]));
  for (int i = 0; i < count; i++)
    if (!(fabs(found[i] - wanted[i]) <= 1e-10 * scale))
      cr_assert_fail("entry %d of %s is %.17g, not %.17g, in\n%s", i, section, found[i], wanted[i], what);
}

/* The solver's C and G are 0 in the row of an open contact, so the printed ones are put in their place. */
static void take_open_rows(pool *pool, simulation run, double *C, double *G, int m, int n) {
  int *traits = NEW(pool, int, cdae_model_count(run.model, CDAE_COLUMNS));
  cr_assert_eq(cdae_sim_check(run.sim, traits, NULL), CDAE_OK);
  for (int j = 0; j < m; j++) {
    int own = traits[cdae_model_first(run.model, CDAE_MULTIPLIERS) + j];
    if (!(own & (CDAE_CONDITIONAL | CDAE_ONE_SIDED | CDAE_FRICTION)) || (own & CDAE_CLOSED)) continue;
    C[j] = value_of(run, string_format(pool, "printed_C[%d]", j + 1));
    for (int i = j * n; i < (j + 1) * n; i++) G[i] = value_of(run, string_format(pool, "printed_G[%d]", i + 1));
  }
}

/* Returns how many named parts it has. */
static int expect_own_numbers(const char *original, double t) {
  pool *pool = test_pool();
  cdae_error error;
  cdae_model *model = cdae_model_parse(original, &error);
  cr_assert(model, "%s", error.message);
  cdae_formulas *formulas = cdae_formulas_new(model, NULL, 0, &error);
  cr_assert(formulas, "%s", error.message);
  text source = {.pool = pool};
  text_format(&source, "%s\n", original);
  for (int i = 0; cdae_formulas_name(formulas, "shifts", i); i++)
    text_format(&source, "param %s = %s\n", cdae_formulas_name(formulas, "shifts", i),
                cdae_formulas_get(formulas, "shifts", i, 0));
  int named = 0;
  for (; cdae_formulas_name(formulas, "let", named); named++)
    text_format(&source, "let %s = %s\n", cdae_formulas_name(formulas, "let", named),
                cdae_formulas_get(formulas, "let", named, 0));
  static const char *const sections[] = {"M", "b", "C", "G", "outputs", "inputs"};
  for (int i = 0; i < COUNT_OF(sections); i++) add_section(&source, formulas, sections[i]);
  text_format(&source, "output printed_energy = [%s + (%s), %s + 2*(%s)]\n", cdae_formulas_get(formulas, "T", 0, 0),
              cdae_formulas_get(formulas, "V", 0, 0), cdae_formulas_get(formulas, "L", 0, 0),
              cdae_formulas_get(formulas, "V", 0, 0));

  simulation run = simulation_of(source.items, "engine=interpret tol=1e-6");
  advance_to(run, t);
  int n = cdae_model_count(model, CDAE_COORDINATES);
  int m = cdae_model_count(model, CDAE_MULTIPLIERS);
  int counts[] = {n * n, n, m, m * n, cdae_model_count(model, CDAE_OUTPUTS), cdae_model_count(model, CDAE_INPUTS)};
  double *wanted[COUNT_OF(sections)];
  for (int i = 0; i < COUNT_OF(sections); i++) wanted[i] = NEW(pool, double, counts[i]);
  cr_assert_eq(cdae_sim_equations(run.sim, wanted[0], wanted[1], wanted[2], wanted[3]), CDAE_OK);
  take_open_rows(pool, run, wanted[2], wanted[3], m, n);
  for (int i = 4; i < COUNT_OF(sections); i++)
    for (int k = 0; k < counts[i]; k++) wanted[i][k] = value_of(run, cdae_formulas_name(formulas, sections[i], k));
  for (int i = 0; i < COUNT_OF(sections); i++)
    expect_section(pool, run, sections[i], wanted[i], counts[i], source.items);
  double energy = value_of(run, "system.energy");
  expect_section(pool, run, "energy", (double[]){energy, energy}, 2, source.items);
  simulation_end(run);
  cdae_formulas_free(formulas);
  cdae_model_free(model);
  pool_free(pool);
  return named;
}

/* The multipliers inside bodies and joints have no names in the language; programs_test.c checks such a model. */
Test(read_back, shipped_models) {
  int checked = 0;
  for (const embedded_file *each = shipped_models; each->name; each++) {
    const char *source = (const char *)each->bytes;
    if (strstr(source, "\nbody ") || strstr(source, "  body ") || strstr(source, "\njoint ")) continue;
    expect_own_numbers(source, strstr(each->name, "squeezer") ? 0.002 : 0.23);
    checked++;
  }
  cr_expect_geq(checked, 16);
}

static const char *pick(uint64_t *seed, const char *const *choices, int count) {
  return choices[(int)random_between(seed, 0, count)];
}

/* Each step puts earlier expressions in place of the signs @ of a pattern, so parts repeat and can cancel. */
static const char *random_expression(pool *pool, uint64_t *seed, bool switching, int steps) {
  static const char *const patterns[] = {
      "(@ + @)", "(@ - @)", "@*@", "@*@", "(@)^2", "(-@)", "sin(@)", "cos(@)", "(@)/3", "0.3*@", "2*pi*@/7",
      "(@ - @ + 1)", "sin(x + y)", "cos(x - y)", "sin(x)*cos(y)", "cos(x)*cos(y)", "sin(x)*sin(y)", "cos(z)^2*@",
      "sin(z)^2*@", "@/(2 + sin(@))", "sqrt(1 + (@)^2)", "norm([@, @, b])^3/9", "atan2(@, 2 + cos(@))", "tanh(@)",
      "exp(sin(@))", "log(2 + cos(@))", "(2 + sin(@))^1.5", "(rot(x)*rot(@)*[a, @])[2]",
      "(rotz(120*deg)*rotx(y)*[@, b, 1])[2]", "tan(sin(@))", "asin(sin(@)/2)", "acos(cos(@)/2)", "atan(@)",
      "sinh(cos(@))", "cosh(sin(@))", "a^sin(@)", "(3 + cos(@))^-2",
      /* The rest switch. */
      "abs(@)", "min(@, @)", "max(@, 0)", "clamp(@, -0.5, a)", "if(@ > 0.123, @, @)", "if(@ < 0.37 and y >= 0.1, 1, @)",
      "if(not (@ <= 0.21) or x > 1, @, 2)", "step(@ - 0.31)", "mod(@ + 0.017, b)", "square(@ + 0.13)",
      "sawtooth(@ + 0.11)", "sign(@ - 0.19)", "floor(@ + 0.41)", "abs(@ - 0.29)*@"};
  enum { SWITCHING = 14, LEAVES = 7, MOST_STEPS = 16 };
  const char *made[LEAVES + MOST_STEPS] = {"x", "y", "z", "a", "b", "t", switching ? "x'" : "y"};
  for (int count = LEAVES; count < LEAVES + steps; count++) {
    text next = {.pool = pool};
    bool first = true;
    for (const char *at = pick(seed, patterns, COUNT_OF(patterns) - (switching ? 0 : SWITCHING)); *at; at++) {
      if (*at == '@')
        text_add(&next, first && count > LEAVES ? made[count - 1] : pick(seed, made, count));
      else
        text_bytes(&next, at, 1);
      first &= *at != '@';
    }
    made[count] = next.items;
  }
  return made[LEAVES + steps - 1];
}

Test(read_back, random_models) {
  const char *more = getenv("CDAE_RANDOM_MODELS");
  int count = more ? (int)strtol(more, NULL, 10) : 100;
  int named = 0;
  for (int i = 1; i <= count; i++) {
    pool *pool = test_pool();
    uint64_t seed = 7919U * (uint64_t)i;
    text source = {.pool = pool};
    text_add(&source, "param a = 0.83\nparam b = 1.7\ncoord x = 0.43\ncoord y = -0.71\ncoord z = 1.19\ncoord s\n"
                      "start x' = 0.57\nstart y' = -0.33\nstart z' = 0.9\nkinetic (x'^2 + y'^2 + z'^2 + s'^2)/2\n");
    text_format(&source, "kinetic a*(%s)'^2/2\n", random_expression(pool, &seed, false, 1 + i % 5));
    text_format(&source, "potential %s\n", random_expression(pool, &seed, false, 1 + i % 7));
    text_format(&source, "constraint s = %s\n", random_expression(pool, &seed, false, 1 + i % 3));
    text_format(&source, "input u = %s within -2, 3\n", random_expression(pool, &seed, true, 3));
    text_format(&source, "force u on s + %s\n", random_expression(pool, &seed, false, 2));
    for (int k = 1; k <= 4; k++)
      text_format(&source, "output o[%d] = %s\n", k, random_expression(pool, &seed, true, 2 * k));
    text_format(&source, "output slope = diff(%s, x)\n", random_expression(pool, &seed, true, 5));
    named += expect_own_numbers(source.items, 0) > 0;
    pool_free(pool);
  }
  cr_expect(named > 0 && named < count, "%d models have named parts", named);
}

Test(read_back, a_long_arm_has_named_parts_that_avoid_its_own_names) {
  const char *arm =
      "param w1 = 0.4\ncoord a[14] = 0.3\nlet ww2 = 1\nlet p[0] = [0, 0]\nlet R[0] = eye(2)\n"
      "for k in 1:14\n  let R[k] = R[k - 1]*rot(a[k])\n  let p[k] = p[k - 1] + R[k]*[w1, 0]\n  start a[k]' = 1/k\n"
      "  kinetic k*dot(p[k]', p[k]')/2\n  potential p[k][2]\nend\n";
  cr_expect_gt(expect_own_numbers(arm, 0), 10);
}

Test(read_back, depth_needs_no_stack) {
  const char *deep = "coord x = 0.7\nlet s[0] = x\nfor k in 1:8000\n  let s[k] = sin(s[k - 1] + 0.1)\nend\n"
                     "kinetic x'^2/2\noutput last = s[8000]\n";
  cr_expect_gt(expect_own_numbers(deep, 0), 400);
}

Test(read_back, drag_is_finite_at_rest) {
  static const char *const laws[] = {"norm(v)^3", "norm(v)", "(1 + a^2)*norm(v)^3 + norm(v + [0, a']) + norm(v)^5"};
  for (int i = 0; i < 2 * COUNT_OF(laws); i++) {
    char source[256];
    format_into(
        source, sizeof source,
        "param l = 2\ncoord a = 1\nlet v = (l*[sin(a), -cos(a)])'\nstart a' = %d\nkinetic a'^2\ndissipation %s\n",
        i % 2, laws[i / 2]);
    expect_own_numbers(source, 0);
  }
  expect_own_numbers("coord p[2]\nkinetic dot(p', p')/2\ndissipation 0.7*norm(p')^3/3\n", 0);
}

Test(read_back, a_models_own_pi_is_not_taken_for_the_number) {
  expect_own_numbers("param pi = 3\ncoord x = 1\nkinetic x'^2/2\npotential pi*sin(90*deg*x)\n", 0.1);
}

Test(read_back, measured_data_and_their_derivatives) {
  scratch_write("data.csv", "x,h,f\n0,1,0\n1,3,2\n2.5,2,-1\n4,1,0\n");
  pool *pool = test_pool();
  const char *path = string_format(pool, "%s", scratch_path("data.csv"));
  const char *source = string_format(
      pool,
      "coord x = 0.4\ncoord y\nstart x' = 2\nkinetic (x'^2 + y'^2)/2\nconstraint y = spline(\"%s\", \"h\", x)\n"
      "potential table(\"%s\", \"f\", x)*y\noutput bend = periodic(\"%s\", \"f\", 9*x + t)''\n",
      path, path, path);
  expect_own_numbers(source, 0.3);
  pool_free(pool);
}
