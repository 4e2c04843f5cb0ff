/* The ways of IDA that only a large model takes. */
#include "solve/dynamics/newton.h"
#include "solve/integrate/vector.h"
#include "solve/sim/internal.h"
#include "support/scratch_pool.h"
#include <float.h>
#include <stdio.h>

TestSuite(large, .timeout = 180);

/* Beads on slanted wires, joined by springs, in one normal mode: x[k] = sin(k a) cos(2 sin(a/2) t). */
#define BEADS                                                                                                          \
  "const N = 1499\nparam m = %s\ncoord x[N]\ncoord y[N]\nlet X[0] = 0\nfor k in 1:N\n  let X[k] = x[k]\n"              \
  "  start x[k] = sin(k*499*pi/1500)\n  kinetic m*(x[k]'^2 + y[k]'^2)/2\n  potential m*(X[k] - X[k - 1])^2\n"          \
  "  constraint y[k] = x[k]\nend\npotential m*x[N]^2\n"

static simulation beads(const char *mass, const char *more, const char *options) {
  char text[1024];
  (void)snprintf(text, sizeof text, BEADS "%s", mass, more);
  return simulation_of(text, options);
}

/* Returns the number of steps and matrices. */
static double expect_normal_mode(const char *mass, const char *options) {
  simulation run = beads(mass, "", options);
  const double a = 499 * M_PI / 1500;
  const double rate = 2 * sin(a / 2);
  for (int i = 1; i <= 3; i++) {
    advance_to(run, 0.7 * i);
    EXPECT_NEAR(value_of(run, "x[1]"), sin(a) * cos(rate * 0.7 * i), 1e-6);
    EXPECT_NEAR(value_of(run, "y[1499]'"), -sin(1499 * a) * rate * sin(rate * 0.7 * i), 1e-6);
  }
  double work = cdae_sim_stat(run.sim, "steps") + cdae_sim_stat(run.sim, "jacobians");
  simulation_end(run);
  return work;
}

Test(large, beads_keep_their_normal_mode) { expect_normal_mode("1", "engine=interpret"); }
Test(large, and_in_a_form_of_higher_index) { expect_normal_mode("1", "engine=interpret form=ggl"); }

Test(large, and_in_units_beyond_single_precision) {
  static const char *const masses[] = {"1e-304", "1e-60", "1e60"};
  double usual = expect_normal_mode("1", "engine=interpret");
  for (int i = 0; i < COUNT_OF(masses); i++) EXPECT_NEAR(expect_normal_mode(masses[i], "engine=interpret"), usual, 5);
}

/* How far a Newton step moves once its matrix has served for long. */
static double change_with_use(pool *pool, const char *more) {
  simulation run = beads("1", more, "engine=interpret");
  advance_to(run, 0);
  flow *flow = run.sim->flow;
  int size = flow->ws->size;
  newton *newton = newton_new(pool, flow);
  double *slope = NEW(pool, double, size);
  cr_assert(flow_slope(flow, 0, run.sim->state->y, slope) && newton_setup(newton, 0.01));
  for (int i = size / 2; i < size; i++) slope[i] -= sin(i);
  double *steps[2] = {NEW(pool, double, size), NEW(pool, double, size)};
  for (int use = 0; use < 20; use++) newton_solve(newton, 0.01, slope, steps[use > 0]);
  for (int i = 0; i < size; i++) steps[1][i] -= steps[0][i];
  simulation_end(run);
  return largest_size(steps[1], size) / largest_size(steps[0], size);
}

POOL_TEST(large, single_precision_serves_only_where_it_keeps_every_mode) {
  double change = change_with_use(pool, "");
  cr_expect(change > 0 && change < 1e-5, "%g", change);
  cr_expect_eq(change_with_use(pool, "coord a\ncoord b\nkinetic (a' + b')^2 + 1e-8*(a' - b')^2"), 0);
  cr_expect_eq(change_with_use(pool, "coord a\nkinetic 1e-50*a'^2"), 0);
}

/* The pulse gives a - b the speed sqrt(pi). Its mass is lost in single precision, and it rests until then. */
Test(large, a_light_mode_at_rest_answers_a_pulse) {
  simulation run = beads("1",
                         "coord c\nstart c' = 1\ncoord a = 0.5\ncoord b = -0.5\n"
                         "kinetic c'^2/2 + (a' + b')^2/2 + 1e-8*(a' - b')^2/2\n"
                         "force 1e-7*exp(-((c - 3.5)/0.1)^2) on a - b",
                         "engine=interpret");
  advance_to(run, 5);
  EXPECT_NEAR(value_of(run, "a") - value_of(run, "b"), 1 + 1.5 * sqrt(M_PI), 1e-4);
  simulation_end(run);
}

Test(large, a_run_leaves_subnormal_numbers_to_the_caller) {
  volatile double least_normal = DBL_MIN;
  expect_normal_mode("1", "engine=interpret");
  cr_expect_gt(least_normal / 4, 0);
}

/* x = sin(t^5) sets out from rest, so its peak outgrows the tolerances that several steps share. */
Test(large, shared_tolerances_follow_a_motion_that_grows) {
  const char *rows = "coord x[N]\nkinetic dot(x', x')/2\npotential -(20*t^3*cos(t^5) - 25*t^8*sin(t^5))*sum(x)";
  double steps[2];
  for (int large = 0; large < 2; large++) {
    char text[256];
    (void)snprintf(text, sizeof text, "const N = %d\n%s", large ? 1200 : 2, rows);
    simulation run = simulation_of(text, "engine=interpret");
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "x[2]"), sin(32), 2e-5);
    steps[large] = cdae_sim_stat(run.sim, "steps");
    simulation_end(run);
  }
  EXPECT_NEAR(steps[1] / steps[0], 1, 0.1);
}

enum { VECTORS = 7 };

/* Does one random sum on the vectors, and on plain arrays. */
static void add_randomly(N_Vector *vectors, double **arrays, int size, uint64_t *seed) {
  int count = random_below(seed, VECTORS);
  int result = random_below(seed, VECTORS);
  int chosen[VECTORS] = {0};
  double factors[VECTORS] = {0};
  N_Vector terms[VECTORS] = {0};
  for (int k = 0; k < count; k++) {
    /* SUNDIALS lets only the first term of a long sum be its result. */
    chosen[k] = k && count > 2 ? (result + 1 + random_below(seed, VECTORS - 1)) % VECTORS : random_below(seed, VECTORS);
    factors[k] = random_between(seed, -1, 1);
    terms[k] = vectors[chosen[k]];
  }
  if (count == 0) N_VConst(random_below(seed, 2) ? factors[0] = 0.5 : 0, vectors[result]);
  if (count == 1) N_VScale(factors[0], terms[0], vectors[result]);
  if (count == 2) N_VLinearSum(factors[0], terms[0], factors[1], terms[1], vectors[result]);
  if (count > 2) N_VLinearCombination(count, factors, terms, vectors[result]);
  for (int i = 0; i < size; i++) {
    double sum = count ? 0 : factors[0];
    for (int k = 0; k < count; k++) sum += factors[k] * arrays[chosen[k]][i];
    arrays[result][i] = sum;
  }
}

POOL_TEST(large, sums_of_vectors_hold_at_every_length) {
  uint64_t seed = 1;
  for (int size = 1; size < 50000; size = 2 * size + 7) {
    N_Vector vectors[VECTORS] = {vector_new(pool, size, NULL)};
    double *arrays[VECTORS];
    for (int k = 0; k < VECTORS; k++) {
      if (k) vectors[k] = N_VClone(vectors[0]);
      arrays[k] = NEW(pool, double, size);
    }
    for (int sums = 0; sums < 40; sums += 3) {
      for (int k = 0; k < 3; k++) add_randomly(vectors, arrays, size, &seed);
      double *fresh = vector_data(vectors[sums % VECTORS]);
      for (int i = 0; i < size; i++) fresh[i] = arrays[sums % VECTORS][i] = random_between(&seed, -1, 1);
      for (int k = 0; k < sums; k++) add_randomly(vectors, arrays, size, &seed);
      double squares = 0;
      for (int i = 0; i < size; i++) squares += pow(arrays[0][i] * arrays[1][i], 2);
      if (sums % 2) EXPECT_NEAR(N_VWrmsNorm(vectors[0], vectors[1]), sqrt(squares / size), 1e-12);
      for (int i = 0; i < VECTORS * size; i++)
        ASSERT_QUIETLY(fabs(vector_data(vectors[i / size])[i % size] - arrays[i / size][i % size]) < 1e-12,
                       "entry %d at size %d", i, size);
    }
  }
}
