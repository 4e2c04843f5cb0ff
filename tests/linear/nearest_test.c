#include "base/random.h"
#include "linear/nearest.h"
#include "support/scratch_pool.h"

TestSuite(nearest, .timeout = 30);

/* Two rows, each x^2 + y^2 - radius^2. */
typedef struct {
  nearest *search;
  double radii[2], residuals[2], jacobian[4];
} circles;

static void evaluate(void *user) {
  circles *of = user;
  const double *u = of->search->u;
  for (long i = 0; i < 2; i++) {
    of->residuals[i] = u[0] * u[0] + u[1] * u[1] - of->radii[i] * of->radii[i];
    of->jacobian[2 * i] = 2 * u[0];
    of->jacobian[2 * i + 1] = 2 * u[1];
  }
}

static void prepare(void *user) { (void)user; }

static bool restore(void *user, double share) {
  circles *of = user;
  (void)share;
  nearest_descend(of->search);
  return fabs(of->residuals[0]) <= NEAREST_TOLERANCE;
}

static double retry(void *user, int attempt, double radius) {
  circles *of = user;
  (void)radius;
  nearest_load(of->search, (double[]){cos(attempt + 1), sin(attempt + 1)});
  nearest_slide(of->search);
  return fabs(of->residuals[0]);
}

static const nearest_method method = {.evaluate = evaluate,
                                      .first_damping = 1e-6,
                                      .least_damping = 1e-6,
                                      .heavy_damping = 30,
                                      .least_gain = 0.3,
                                      .prepare = prepare,
                                      .restore = restore,
                                      .slide_damping = 1e-7,
                                      .least_share = 1e-6,
                                      .most_steps = 100,
                                      .retry = retry,
                                      .allowed_error = NEAREST_TOLERANCE,
                                      .tie = 1e-7};

static nearest *on_circles(pool *pool, double first, double second, const double *from, const double *target) {
  circles *made = NEW(pool, circles, 1);
  pattern dense = {0};
  for (int k = 0; k < 4; k++) PUSH(pool, dense, (position){k / 2, k % 2});
  *made = (circles){.search = nearest_new(pool, &method, made, 2, 2, dense), .radii = {first, second}};
  made->search->residuals = made->residuals;
  made->search->jacobian = made->jacobian;
  made->search->metric[0] = made->search->metric[1] = 1;
  COPY(made->search->target, target, 2);
  nearest_load(made->search, from);
  return made->search;
}

/* From a target more than twice the radius away, whole projected steps overshoot and would never converge. */
POOL_TEST(nearest, slides_to_the_foot_of_the_perpendicular_with_a_redundant_row) {
  uint64_t seed = 1;
  for (int k = 0; k < 100; k++) {
    double angle = 3 * random_signed(&seed);
    double off = angle + 2 * random_signed(&seed);
    double distance = 5 + 4.5 * random_signed(&seed);
    nearest *search = on_circles(pool, 1, 1, (double[]){3 * cos(off), 3 * sin(off)},
                                 (double[]){distance * cos(angle), distance * sin(angle)});
    nearest_descend(search);
    cr_expect_lt(hypot(search->u[0] - cos(off), search->u[1] - sin(off)), 1e-6);
    nearest_slide(search);
    cr_expect_lt(hypot(search->u[0] - cos(angle), search->u[1] - sin(angle)), 1e-10);
  }
}

POOL_TEST(nearest, finds_least_squares_where_the_rows_contradict) {
  nearest *search = on_circles(pool, 1, 3, (double[]){0.3, 0.4}, (double[]){0, 0});
  nearest_descend(search);
  cr_expect_lt(fabs(hypot(search->u[0], search->u[1]) - sqrt((1 + 9) / 2.0)), 1e-4);
}

POOL_TEST(nearest, multistart_leaves_the_farthest_point_and_reports_ties) {
  int rival = 0;
  nearest *search = on_circles(pool, 1, 1, (double[]){-1, 0}, (double[]){0.5, 0});
  nearest_multistart(search, 0, 3, 0, &rival);
  cr_expect_lt(hypot(search->u[0] - 1, search->u[1]), 1e-10);
  cr_expect_eq(rival, -1);
  nearest_multistart(on_circles(pool, 1, 1, (double[]){-1, 0}, (double[]){0, 0}), 0, 3, 0, &rival);
  cr_expect_geq(rival, 0);
}
