/* Random small mechanisms. Their motion must not depend on the solver, the units, a start moved by rounding, the scale
 * of a constraint, or the time on the clock. */
#include "support/simulate.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

TestSuite(invariance, .timeout = 240);

enum { MOST_POINTS = 3, TRIALS = 40 };
static const double horizon = 2.5; /* a few swings: too short for chaos to magnify the tolerance beyond the margin */
static const double margin = 2e-5;

typedef struct {
  double metre, second, kilogram; /* in the model's units */
  double row_scale, nudge, clock;
} view;

static const view plain = {1, 1, 1, 1, 0, 0};

typedef struct {
  char text[8192];
  int points;
  uint64_t seed;
} mechanism;

__attribute__((format(printf, 2, 3))) static void say(mechanism *self, const char *format, ...) {
  size_t used = strlen(self->text);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(self->text + used, sizeof self->text - used, format, arguments); // NOLINT(clang-analyzer-valist.*)
  va_end(arguments);
}

static double draw(mechanism *self, double low, double high) { return random_between(&self->seed, low, high); }

/* Special starts are where scales go wrong, so a third are exactly 0. */
static double draw_start(mechanism *self, double size) {
  return random_below(&self->seed, 3) ? draw(self, -size, size) : 0;
}

/* Point k hangs from the one before by a rod or a spring, or runs on a wire. X, Y, U, V and T are in SI units. */
static void add_point(mechanism *self, int k, double nudge, double at[2]) {
  int kind = random_below(&self->seed, 4);
  double angle = draw_start(self, 1.2);
  double length = draw(self, 0.5, 1.5);
  double shape = draw(self, 0.2, 0.6);
  at[0] = (kind < 2 ? at[0] : 0) + length * sin(angle);
  at[1] -= length * cos(angle);
  say(self, "coord x%d = %.17g*m\ncoord y%d %s %.17g*m\n", k, at[0] + nudge, k, kind == 1 ? "=" : "~", at[1]);
  say(self, "start x%d' = %.17g*m/s\n", k, draw_start(self, 1));
  say(self, "let X%d = x%d/m\nlet Y%d = y%d/m\nlet U%d = x%d'*s/m\nlet V%d = y%d'*s/m\n", k, k, k, k, k, k, k, k);
  double mass = draw(self, 0.3, 3);
  say(self, "kinetic J*%g*(U%d^2 + V%d^2)/2\npotential J*%g*3*Y%d\n", mass, k, k, mass, k);
  if (kind < 2) say(self, "let D%d = norm([X%d - X%d, Y%d - Y%d]) - %.17g\n", k, k, k - 1, k, k - 1, length);
  if (kind == 0) say(self, "constraint S*m*D%d = 0\n", k);
  if (kind == 1) say(self, "potential J*%g*D%d^2/2\n", 60 * shape, k);
  if (kind == 2)
    say(self, "constraint S*m*(Y%d - %.17g - %g*(X%d^2 - %.17g)) = 0\n", k, at[1], shape, k, at[0] * at[0]);
  if (kind == 3)
    say(self, "constraint S*m*(Y%d - %.17g + %g*(cos(X%d) - %.17g)) = 0\n", k, at[1], shape, k, cos(at[0]));
}

static void add_force(mechanism *self, int k) {
  double size = draw(self, 0.3, 1.5);
  double place = draw(self, -0.6, 0.6);
  switch (random_below(&self->seed, 8)) {
  case 0: say(self, "force -N*%g*U%d on x%d\n", size, k, k); break;
  case 1: say(self, "force -N*%g*sign(U%d) on x%d\n", size, k, k); break;
  case 2: say(self, "force N*%g*sin(%g*T) on x%d\n", size, 3 + place, k); break;
  case 3: say(self, "force N*%g*if(T > %g, 1, 0) on x%d\n", size, 1 + place, k); break;
  case 4: say(self, "potential J*%g*max(X%d - %g, 0)^2\n", 5 * size, k, place); break;
  case 5: say(self, "force -N*%g*U%d*exp(-((X%d - %g)/0.003)^2) on x%d\n", 30 * size, k, k, place, k); break;
  case 6: say(self, "force N*%g*exp(-((T - %g)/0.001)^2) on x%d\n", 200 * size, 1 + place, k); break;
  default: break;
  }
}

static mechanism mechanism_of(int trial, view view) {
  mechanism made = {.seed = 1000 + (uint64_t)trial};
  say(&made, "param m = %.17g\nparam s = %.17g\nparam kg = %.17g\nparam S = %.17g\n", view.metre, view.second,
      view.kilogram, view.row_scale);
  say(&made, "let N = kg*m/s^2\nlet J = N*m\nlet T = (t - %.17g)/s\nlet X0 = 0\nlet Y0 = 0\n", view.clock);
  made.points = 1 + random_below(&made.seed, MOST_POINTS);
  double at[2] = {0};
  for (int k = 1; k <= made.points; k++) {
    add_point(&made, k, view.nudge, at);
    add_force(&made, k);
  }
  return made;
}

/* Saves the start, and restores it at another time. The last line is FNV-1a's sum of the others. */
static void set_clock(simulation run, double clock) {
  static const char zero[] = "\ntime t 0";
  char saved[8192];
  cr_assert_eq(cdae_sim_save(run.sim, saved, sizeof saved, NULL), CDAE_OK, "%s", cdae_sim_error(run.sim)->message);
  strstr(saved, "\ncheck ")[1] = '\0';
  const char *line = strstr(saved, zero);
  mechanism moved = {0};
  say(&moved, "%.*s\ntime t %.17g%s", (int)(line - saved), saved, clock, line + strlen(zero));
  unsigned long long sum = 0xCBF29CE484222325U;
  for (const char *at = moved.text; *at; at++) sum = (sum ^ (unsigned char)*at) * 0x100000001B3U;
  say(&moved, "check %016llx\n", sum);
  cr_assert_eq(cdae_sim_restore(run.sim, moved.text), CDAE_OK, "%s", cdae_sim_error(run.sim)->message);
}

/* Fills the end positions, in metres. */
static int motion_of(int trial, view view, const char *options, double *ends) {
  mechanism made = mechanism_of(trial, view);
  simulation run = simulation_of(made.text, options);
  if (view.clock > 0) set_clock(run, view.clock);
  cr_assert_eq(cdae_sim_advance(run.sim, view.clock + horizon * view.second), CDAE_OK, "%s: %s\n%s", options,
               cdae_sim_error(run.sim)->message, made.text);
  cdae_sim_read(run.sim, cdae_model_first(run.model, CDAE_COORDINATES), ends, 2 * (size_t)made.points);
  for (int i = 0; i < 2 * made.points; i++) ends[i] /= view.metre;
  simulation_end(run);
  return 2 * made.points;
}

/* CDAE_TRIALS asks for a longer search. */
static void expect_the_same_motion(view (*view_of)(uint64_t *seed)) {
  const char *asked = getenv("CDAE_TRIALS");
  uint64_t seed = 7;
  for (int trial = 0; trial < (asked ? strtol(asked, NULL, 10) : TRIALS); trial++) {
    double exact[2 * MOST_POINTS];
    double found[2 * MOST_POINTS];
    int count = motion_of(trial, plain, "solver=rk tol=1e-12 max-step=0.001 engine=interpret", exact);
    view view = view_of(&seed);
    for (int rk = 0; rk < 2; rk++) {
      motion_of(trial, view, rk ? "solver=rk engine=interpret" : "solver=ida engine=interpret", found);
      double worst = 0;
      for (int i = 0; i < count; i++) worst = fmax(worst, fabs(found[i] - exact[i]));
      if (!(worst <= margin))
        cr_expect_fail("trial %d by %s is off by %.2g:\n%s", trial, rk ? "rk" : "ida", worst,
                       mechanism_of(trial, view).text);
    }
  }
}

static double decades(uint64_t *seed, double most) { return pow(10, random_between(seed, -most, most)); }

static view as_it_is(uint64_t *seed) { // NOLINT(readability-non-const-parameter)
  (void)seed;
  return plain;
}

static view in_other_units(uint64_t *seed) {
  view made = plain;
  made.metre = decades(seed, 8);
  made.second = decades(seed, 8);
  made.kilogram = decades(seed, 12);
  return made;
}

static view nudged(uint64_t *seed) { return (view){1, 1, 1, 1, random_between(seed, -1e-12, 1e-12), 0}; }
static view rescaled(uint64_t *seed) { return (view){1, 1, 1, decades(seed, 12), 0, 0}; }
static view later(uint64_t *seed) { return (view){1, 1, 1, 1, 0, pow(10, random_between(seed, 0, 5))}; }

Test(invariance, both_solvers_agree_with_a_tight_run) { expect_the_same_motion(as_it_is); }
Test(invariance, the_units_do_not_matter) { expect_the_same_motion(in_other_units); }
Test(invariance, a_start_moved_by_rounding_does_not_matter) { expect_the_same_motion(nudged); }
Test(invariance, the_scale_of_a_constraint_does_not_matter) { expect_the_same_motion(rescaled); }
Test(invariance, the_clock_does_not_matter) { expect_the_same_motion(later); }
