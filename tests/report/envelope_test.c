#include "report/envelope.h"
#include "support/simulate.h"

TestSuite(envelope, .timeout = 60);

/* Rows of (t, noise, noise with gaps). */
static void check_random_rows(pool *pool, void *argument) {
  enum { WIDTH = 3 };
  uint64_t *seed = argument;
  int count = (int)exp(random_between(seed, 0, 8)), most_pairs = 2 * (int)random_between(seed, 1, 12);
  double *given = NEW(pool, double, count *WIDTH);
  envelope envelope = envelope_new(pool, WIDTH, most_pairs);
  for (int i = 0; i < count; i++) {
    double *row = given + i * WIDTH;
    row[0] = i;
    row[1] = random_between(seed, -1, 1);
    row[2] = random_between(seed, 0, 1) < 0.5 ? NAN : random_between(seed, -1, 1);
    envelope_add(&envelope, row);
  }
  double_list kept = envelope_rows(&envelope, pool);
  int rows = kept.count / WIDTH;
  cr_assert_leq(rows, 2 * most_pairs + 2);
  cr_assert_arr_eq(kept.items, given, WIDTH * sizeof(double));
  cr_assert_arr_eq(kept.items + kept.count - WIDTH, given + (count - 1) * WIDTH, WIDTH * sizeof(double));
  if (count <= 2 * most_pairs + 1) {
    cr_assert_eq(rows, count);
    cr_assert_arr_eq(kept.items, given, (size_t)count * WIDTH * sizeof(double));
    return;
  }
  /* The pairs cover all rows with no gap, and each holds the extremes of the rows between its two times. */
  int next = 1;
  for (const double *pair = kept.items + WIDTH; pair < kept.items + kept.count - WIDTH; pair += 2 * WIDTH) {
    cr_assert_eq(pair[0], next);
    for (int column = 1; column < WIDTH; column++) {
      double low = NAN, high = NAN;
      for (int i = next; i <= pair[WIDTH]; i++) {
        low = fmin(low, given[i * WIDTH + column]);
        high = fmax(high, given[i * WIDTH + column]);
      }
      double a = pair[column], b = pair[WIDTH + column];
      cr_assert(isnan(low) ? isnan(a) && isnan(b) : fmin(a, b) == low && fmax(a, b) == high);
    }
    next = (int)pair[WIDTH] + 1;
  }
  cr_assert_eq(next, count);
}

Test(envelope, keeps_the_ends_and_the_extremes_of_every_stretch) {
  uint64_t seed = 7;
  for (int trial = 0; trial < 500; trial++) cr_assert_eq(pool_run(check_random_rows, &seed, NULL), CDAE_OK);
}
