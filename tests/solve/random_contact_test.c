/* Seeded random mechanisms with contacts. None may enter a wall, be pulled by one, or gain energy. */
#include "base/text.h"
#include "support/both_solvers.h"
#include "support/sanitized.h"
#include "support/scratch_pool.h"

TestSuite(random_contact, .timeout = 120);

typedef struct {
  text text;
  uint64_t seed;
  double bounce, friction;
  int walls;
} maker;

static double between(maker *self, double low, double high) { return random_between(&self->seed, low, high); }

static void wall(maker *self, const char *gap, const char *slip) {
  int k = ++self->walls;
  text_format(&self->text, "constraint c[%d]: %s >= 0 bounce %g\noutput gap[%d] = %s\n", k, gap, self->bounce, k, gap);
  if (slip && self->friction > 0)
    text_format(&self->text, "friction %g*c[%d] on %s static %g*c[%d]\n", self->friction, k, slip,
                self->friction * (self->seed % 3 ? 1 : 1.3), k);
}

#define WORDS(...) string_format(self->text.pool, __VA_ARGS__)

/* A rectangle is thrown into a corner. */
static void rectangle(maker *self) {
  text_format(&self->text, "coord p[2] = [0, 1.6]\ncoord a = %g\n", between(self, -3, 3));
  text_format(&self->text, "start p[1]' = %g\n", between(self, -3, 3));
  text_format(&self->text, "kinetic (dot(p', p') + %g*a'^2)/2\npotential 10*p[2] + 3*p[1]\n", between(self, 0.1, 0.5));
  double width = between(self, 0.2, 1), height = between(self, 0.2, 1);
  for (int k = 0; k < 4; k++) {
    text_format(&self->text, "let q%d = p + rot(a)*[%g, %g]\n", k, k & 1 ? width : -width, k & 2 ? height : -height);
    wall(self, WORDS("q%d[2]", k), WORDS("q%d[1]'", k));
    wall(self, WORDS("q%d[1] + 2", k), WORDS("q%d[2]'", k));
  }
}

/* A die tumbles on a slope. */
static void die(maker *self) {
  text_format(&self->text, "gravity [%g, 0, -10]\nbody b(mass = 1, inertia = [0.04, 0.05, 0.06], at = [0, 0, 0.6])\n",
              between(self, 0, 3));
  for (int k = 1; k <= 3; k++) text_format(&self->text, "start b.omega[%d] = %g\n", k, between(self, -4, 4));
  for (int k = 0; k < 8; k++) {
    text_format(&self->text, "let q%d = point(b, [%g, %g, %g])\n", k, k & 1 ? 0.3 : -0.3, k & 2 ? 0.25 : -0.25,
                k & 4 ? 0.8 : 0.4);
    wall(self, WORDS("q%d[3]", k), WORDS("q%d[1:2]'", k));
  }
}

/* Masses on rods and ropes fall onto a floor. */
static void ropes(maker *self) {
  double floor = between(self, 0.5, 2.5);
  text_add(&self->text, "let p0 = [0, 0]\n");
  for (int k = 1; k <= 3; k++) {
    double mass = pow(10, between(self, -1, 1));
    text_format(&self->text, "coord p%d[2] = [%d, 0]\nkinetic %g*dot(p%d', p%d')/2\npotential %g*10*p%d[2]\n", k, k,
                mass, k, k, mass, k);
    if (random_below(&self->seed, 2))
      text_format(&self->text, "constraint norm(p%d - p%d) = 1\n", k, k - 1);
    else
      wall(self, WORDS("1 - norm(p%d - p%d)", k, k - 1), NULL);
    wall(self, WORDS("p%d[2] + %g", k, floor), WORDS("p%d[1]'", k));
  }
}

/* An arm with end stops and loaded bearings falls onto its tip. */
static void arm(maker *self) {
  text_add(&self->text, "gravity [0, 0, -10]\nlet b0 = ground\n");
  for (int k = 1; k <= 3; k++) {
    text_format(&self->text,
                "body b%d(mass = 1, inertia = [0.05, 0.1, 0.1], at = [%d - 0.5, 0, 0])\n"
                "joint j%d = revolute(b%d, b%d, at = [%d, 0, 0], axis = [0.2, 1, %g])\n",
                k, k, k, k - 1, k, k - 1, between(self, -1, 1));
    text_format(&self->text, "friction %g*norm(j%d.force) on j%d.angle'\n", between(self, 0, 0.05), k, k);
    wall(self, WORDS("j%d.angle + %g", k, between(self, 0.1, 1)), NULL);
    wall(self, WORDS("%g - j%d.angle", between(self, 0.1, 1.5), k), NULL);
  }
  text_add(&self->text, "let tip = point(b3, [3, 0, 0])\n");
  wall(self, WORDS("tip[3] + %g", between(self, 0.3, 1.5)), "tip[1:2]'");
}

/* Sprung masses of very different sizes push each other along a line. */
static void train(maker *self) {
  text_add(&self->text, "let x0 = -0.2\n");
  for (int k = 1; k <= 5; k++) {
    double mass = pow(10, between(self, -2, 2)), rest = between(self, -1, 1);
    text_format(&self->text, "coord x%d = %g\nkinetic %g*x%d'^2/2\npotential %g*(x%d - %g)^2\n", k, 0.3 * (k >> 1),
                mass, k, 10 * mass, k, rest);
    if (k % 2) text_format(&self->text, "friction %g on x%d'\n", mass * self->friction, k);
    wall(self, WORDS("x%d - x%d", k, k - 1), NULL);
  }
}

typedef struct {
  const char *text;
  int gaps, forces, count, energy;
  double last_energy, least_gap;
} judge;

static int judge_row(void *user, const double *row) {
  judge *self = user;
  for (int k = 0; k < self->count; k++) {
    double gap = row[self->gaps + k], force = row[self->forces + k];
    ASSERT_QUIETLY(gap > -1e-7 && force > -1e-6 && (gap < 1e-6 || force == 0), "at %g, wall %d has %g and %g:\n%s",
                   row[0], k + 1, gap, force, self->text);
    self->least_gap = fmin(gap, self->least_gap);
  }
  ASSERT_QUIETLY(row[self->energy] < self->last_energy + 1e-6 * (1 + fabs(self->last_energy)),
                 "at %g, it gains energy:\n%s", row[0], self->text);
  self->last_energy = row[self->energy];
  return 0;
}

POOL_TEST(random_contact, nothing_penetrates_pulls_or_gains_energy) {
  static void (*const makers[])(maker *) = {rectangle, die, ropes, arm, train};
  int count = SANITIZED ? 10 : 50, touched = 0;
  for (int i = 0; i < count; i++) {
    maker self = {{.pool = pool}, (uint64_t)i + 1, 0, 0, 0};
    self.bounce = i % 3 ? between(&self, 0, 0.8) : 0;
    self.friction = i % 4 ? between(&self, 0, 0.8) : 0;
    makers[i % 5](&self);
    const char *text = text_string(&self.text);
    simulation run = simulation_of(text, i % 2 ? "engine=interpret tol=1e-10 solver=rk" : "engine=interpret tol=1e-10");
    judge judge = {text,       cdae_model_find(run.model, "gap"),           cdae_model_find(run.model, "c"),
                   self.walls, cdae_model_find(run.model, "system.energy"), INFINITY,
                   INFINITY};
    cr_expect_eq(cdae_sim_run(run.sim, 3, 0.02, judge_row, &judge), CDAE_OK, "%s\n%s", cdae_sim_error(run.sim)->message,
                 text);
    touched += judge.least_gap < 1e-9;
    simulation_end(run);
  }
  cr_expect_gt(touched, count * 3 / 4);
}
