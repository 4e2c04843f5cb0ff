/* The Python and MATLAB functions run and give the solver's accelerations, and the LaTeX compiles. */
#include "base/text.h"
#include "cli/session.h"
#include "support/shell.h"
#include "support/simulate.h"
#include <stdlib.h>

TestSuite(programs, .timeout = 120);

/* Names that mean something else in the equations, in Python, in MATLAB or in TeX; and every kind of function. */
static const char awkward[] =
    "param M = 2\nparam b = 0.3\nparam L = 1.5*M\nparam lambda = 0.7\nparam λ = 0.2\nparam np = 3\nparam out = 1.1\n"
    "param sin = 0.4\nparam end_ = 0.6\nparam zeros = 2\nparam T = 1.2\nparam _k__2 = 0.9\nparam größe = 0.8\nparam "
    "质量 = 1\n"
    "param z1 = 0.1\nparam z_1 = 0.2\nparam Α = 1\nparam inputs = 2\nparam alpha = 0.5\nparam function = 1\n"
    "coord z[2] = [0.3, -0.4]\ncoord θ = 0.5\ncoord theta ~ 0.2\nstart θ' = 0.8\n"
    "state i = 0.2\nmotion s = 1\ninput given = lambda*square(t + 0.1) - θ' within -0.5, 0.5\nrate i = given - i\n"
    "input pick = i' + sawtooth(t + 0.3)\nrate s' = pick - s\n"
    "kinetic M*dot(z', z')/2 + L*θ'^2/2 + T*(theta' + s')^2/2 + größe*质量*z[1]'*θ'*cos(θ)/4\n"
    "potential λ*abs(z[1]) + np*max(0, θ)^2 + out*sin*z[2]^4/3 + zeros*spline(\"data.csv\", \"h\", θ + z[1])\n"
    "dissipation b*norm(z')^3/3 + 1e-7*θ'^2\n"
    "force if(θ > 0 and not (z[1] < 0 or t > 9), end_*_k__2, log(-θ))*given + mod(z[2], z1 + z_1) on z[2]\n"
    "force Α*inputs*alpha*function*clamp(atan2(z[1], z[2]), -1, 3) + table(\"data.csv\", \"h\", i) + 2^θ + floor(θ) on "
    "θ\n"
    "force asinh(θ) + acosh(2 + θ^2) + atanh(sin(θ)/2) + cbrt(-3 - i^2) + log2(3 + θ^2)*log10(3 + z[1]^2) on z[1]\n"
    "force hypot(z[1], 2) + ceil(θ) + round(z[2] - 3) on z[2]\n"
    "constraint G: theta = sin(θ)*z[1] + sqrt(3)/2*tanh(s) + periodic(\"data.csv\", \"h\", 9 + t)\n";

typedef struct {
  const char *name; /* for the command */
  const char *source;
} example;

typedef LIST(example) example_list;

static trap test_trap;

/* The four-bar has bodies, redundant rows and named parts. */
static example_list examples(pool *pool) {
  static const char *const shipped[] = {"cart_rod", "crane", "delta_robot", "hovering_mass_angles", "four_bar"};
  example_list all = {0};
  scratch_write("data.csv", "x,h\n0,1\n1,3\n2.5,2\n4,1\n");
  scratch_write("awkward.cdae", awkward);
  PUSH(pool, all, (example){"awkward.cdae", awkward});
  for (int i = 0; i < COUNT_OF(shipped); i++) {
    const embedded_file *file = embedded_find(shipped_models, string_format(pool, "%s.cdae", shipped[i]));
    PUSH(pool, all, (example){shipped[i], (const char *)file->bytes});
  }
  return all;
}

static const char *numbers_of(pool *pool, cdae_sim *sim, int first, int count) {
  text list = {.pool = pool};
  for (int i = 0; i < count; i++) {
    double value = 0;
    cr_assert_eq(cdae_sim_read(sim, first + i, &value, 1), CDAE_OK, "%s", cdae_sim_error(sim)->message);
    text_format(&list, "%s%.17g", i ? ", " : "", value);
  }
  return string_format(pool, "[%s]", text_string(&list));
}

/* "t, q, v, states, a" from a short run, as both languages write them. */
static const char *state_of(pool *pool, example example) {
  cdae_error error;
  cdae_builder *builder = cdae_builder_new();
  if (example.source == awkward)
    cdae_builder_file(builder, scratch_path(example.name));
  else
    cdae_builder_text(builder, example.name, example.source, strlen(example.source));
  cdae_model *plain = cdae_builder_build(builder, &error);
  cr_assert(plain, "%s", error.message);
  int n = cdae_model_count(plain, CDAE_COORDINATES);
  for (int i = 0; i < 2 * n; i++)
    cdae_builder_add(builder, "output probe[%d] = %s%s", i + 1, cdae_model_name(plain, 1 + i % n), i < n ? "'" : "''");
  simulation run = {cdae_builder_build(builder, &error), NULL};
  cr_assert(run.model, "%s", error.message);
  run.sim = cdae_sim_new(run.model, NULL);
  double duration = 0;
  cdae_sim_option(run.sim, "engine", "interpret");
  cr_assert_eq(cdae_sim_duration(run.sim, &duration), CDAE_OK);
  advance_to(run, duration / 97);
  int probe = cdae_model_find(run.model, "probe");
  const char *states =
      numbers_of(pool, run.sim, cdae_model_first(run.model, CDAE_STATES), cdae_model_count(run.model, CDAE_STATES));
  const char *state =
      string_format(pool, "%.17g, %s, %s, %s, %s", cdae_sim_time(run.sim), numbers_of(pool, run.sim, 1, n),
                    numbers_of(pool, run.sim, probe, n), states, numbers_of(pool, run.sim, probe + n, n));
  simulation_end(run);
  cdae_model_free(plain);
  cdae_builder_free(builder);
  return state;
}

/* Writes model0, model1 and on, and a script that prints how far each one's accelerations are from the solver's. */
static int write_scripts(pool *pool, const char *ending, const char *head, const char *before, const char *between) {
  example_list all = examples(pool);
  text script = {.pool = pool};
  text_add(&script, head);
  for (int i = 0; i < all.count; i++) {
    outcome done = shell("cdae equations %s --form index1 --steps -o model%d.%s", all.items[i].name, i, ending);
    cr_assert_eq(done.status, 0, "%s", done.err);
    text_format(&script, "check('%s', %smodel%d%s, %s)\n", all.items[i].name, before, i, between,
                state_of(pool, all.items[i]));
  }
  scratch_write(string_format(pool, "script.%s", ending), script.items);
  return all.count;
}

static void expect_small_misses(outcome done, int count) {
  cr_assert_eq(done.status, 0, "%s%s", done.out, done.err);
  for (const char *at = done.out; (at = strstr(at, " misses by ")); at++, count--)
    cr_expect(strtod(at + strlen(" misses by "), NULL) < 1e-7, "%s", done.out);
  cr_expect_eq(count, 0, "%s", done.out);
}

Test(programs, python_gives_the_accelerations) {
  const char *python = python_with_numpy();
  pool *pool = pool_root(&test_trap);
  int count = write_scripts(pool, "py",
                            "import numpy as np\n"
                            "def check(name, module, t, q, v, x, a):\n"
                            "    e = module.equations(t, q, v, states=x)\n"
                            "    m = len(e['C'])\n"
                            "    K = np.block([[e['M'], -e['G'].T], [e['G'], np.zeros((m, m))]])\n"
                            "    y = np.linalg.lstsq(K, np.concatenate([e['b'], -e['R']]), rcond=1e-12)[0]\n"
                            "    e = module.equations(t, q, v, y[len(q):], e['inputs'], x, a)\n"
                            "    miss = np.concatenate([y[:len(q)] - a, e['M'] @ a - e['b'], e['R']])\n"
                            "    print(name, 'misses by', np.abs(miss).max()/(1 + np.abs(a).max()))\n",
                            "__import__('", "')");
  expect_small_misses(shell("%s -B script.py", python), count);
  pool_free(pool);
}

Test(programs, python_takes_parameters_and_refuses_mistakes) {
  const char *python = python_with_numpy();
  scratch_write("m.cdae",
                "param lambda = 2\nparam M = 3*lambda\ncoord z\ninput F = 5\nkinetic M*z'^2/2\nforce F on z\n");
  cr_assert_eq(shell("cdae equations m.cdae --format python > m.py").status, 0);
  const char *call = "-B -c \"from m import equations as f; print(";
  cr_expect_str_eq(
      shell("%s %sf(0, [0], [0], parameters={'lambda_': 4})['M'], f(0, 0, 0)['b'], f(0, 0, 0, inputs=[7])['b'])\"",
            python, call)
          .out,
      "[[12.]] [5.] [7.]\n");
  cr_expect(strstr(shell("%s %sf(0, [0], [0], parameters={'mass': 4}))\"", python, call).err, "no parameter mass"));
  cr_expect(strstr(shell("%s %sf(0, [0, 1], [0]))\"", python, call).err, "coordinates must have 1"));
}

Test(programs, octave_gives_the_accelerations) {
  if (shell("command -v octave-cli").status) cr_skip_test("no Octave");
  pool *pool = pool_root(&test_trap);
  int count = write_scripts(pool, "m",
                            "1;\nfunction check(name, f, t, q, v, x, a)\n"
                            "  warning('on', 'Octave:language-extension'); e = f(t, q, v, [], [], x); warning('off', "
                            "'Octave:language-extension');\n"
                            "  n = numel(q); K = [e.M, -e.G'; e.G, zeros(numel(e.C))];\n"
                            "  y = pinv(K, 1e-12*norm(K))*[e.b; -e.R];\n"
                            "  e = f(t, q, v, y(n + 1:end), [], x, a, struct());\n"
                            "  miss = [y(1:n) - a'; e.M*a' - e.b; e.R];\n"
                            "  printf('%s misses by %g\\n', name, norm(miss, Inf)/(1 + norm(a, Inf)));\n"
                            "end\n",
                            "@", "");
  expect_small_misses(shell("octave-cli --norc --no-history script.m"), count);
  pool_free(pool);
}

/* At the times k/10, each of these is on a jump, where rounding or the sign of 0 could choose the side. */
static void expect_the_run_s_side_of_jumps(const char *ending, const char *command) {
  scratch_write("m.cdae", "coord x = 0\ncoord y = 1\nkinetic x'^2 + y'^2\n"
                          "output s = [mod(t, 0.1), floor(t/0.1), t > 0.3, square(5*t), atan2(-x, -1), mod(y, 0.1),\n"
                          "            mod(0.3*y, 0.1)]");
  outcome done = shell("cdae equations m.cdae -o m.%s && %s", ending, command);
  cr_assert_eq(done.status, 0, "%s", done.err);
  char *printed = strdup(done.out);
  const char *rows = shell("cdae run m.cdae --until 1 --every 0.1").out;
  char *at = printed;
  for (int row = 0; row <= 10; row++)
    for (char name[] = "s[1]"; name[2] <= '7'; name[2]++) {
      double value = strtod(at, &at);
      cr_expect(fabs(value - csv_value(rows, name, row)) < 1e-13, "%s in row %d is %.17g", name, row, value);
    }
  free(printed);
}

Test(programs, python_takes_the_run_s_side_of_a_jump) {
  char command[256];
  format_into(command, sizeof command,
              "%s -B -c \"import m; [print(*m.equations(k/10, [0, 1], [0, 0])['outputs']) for k in range(11)]\"",
              python_with_numpy());
  expect_the_run_s_side_of_jumps("py", command);
}

Test(programs, octave_takes_the_run_s_side_of_a_jump) {
  if (shell("command -v octave-cli").status) cr_skip_test("no Octave");
  expect_the_run_s_side_of_jumps("m", "octave-cli --norc --no-history --eval "
                                      "\"for k = 0:10, e = m(k/10, [0 1], [0 0]); printf('%.17g ', e.outputs); end\"");
}

/* One document holds them all, since TeX is slow to start. */
Test(programs, latex_compiles) {
  if (shell("command -v pdflatex").status) cr_skip_test("no pdfLaTeX");
  pool *pool = pool_root(&test_trap);
  example_list all = examples(pool);
  cr_assert_eq(shell("cdae equations cart_rod --linear --format latex | sed '$d' > all.tex").status, 0);
  for (int i = 0; i < all.count; i++) {
    outcome done = shell("cdae equations %s --form %s -o one.tex && sed '1,/begin{document}/d;$d' one.tex >> all.tex",
                         all.items[i].name, i % 2 ? "ggl" : "baumgarte --steps");
    cr_assert_eq(done.status, 0, "%s", done.err);
  }
  cr_assert_eq(shell("cdae equations '" CDAE_SOURCE "/tests/equations/eventful.cdae' --format latex | "
                     "sed '1,/begin{document}/d;$d' >> all.tex")
                   .status,
               0);
  outcome done =
      shell("tail -n 1 one.tex >> all.tex && pdflatex -draftmode -halt-on-error -interaction=nonstopmode all.tex");
  cr_expect_eq(done.status, 0, "%s", done.out);
  pool_free(pool);
}
