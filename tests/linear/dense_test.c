#include "linear/dense.h"
#include "support/scratch_pool.h"

TestSuite(dense, .timeout = 120);

static double *random_entries(pool *pool, uint64_t *seed, long count) {
  double *made = NEW(pool, double, count);
  for (long i = 0; i < count; i++) made[i] = random_between(seed, -1, 1);
  return made;
}

/* Gaussian elimination as the textbook has it, one operation at a time. */
static void factor_plainly(long n, double *a) {
  for (long k = 0; k < n; k++) {
    long best = k;
    for (long i = k; i < n; i++)
      if (fabs(a[k * n + i]) > fabs(a[k * n + best])) best = i;
    for (long j = 0; j < n; j++) {
      double kept = a[j * n + k];
      a[j * n + k] = a[j * n + best];
      a[j * n + best] = kept;
    }
    for (long i = k + 1; i < n; i++) a[k * n + i] /= a[k * n + k];
    for (long j = k + 1; j < n; j++)
      for (long i = k + 1; i < n; i++) a[j * n + i] -= a[j * n + k] * a[k * n + i];
  }
}

/* The sizes lie on both sides of a tile, a panel and a band. */
static const int sizes[] = {1, 2, 5, 31, 32, 33, 43, 64, 77, 139};

POOL_TEST(dense, blocks_and_vectors_change_no_bit_of_the_factors) {
  uint64_t seed = 1;
  for (int trial = 0; trial < COUNT_OF(sizes); trial++) {
    long n = sizes[trial];
    double *a = random_entries(pool, &seed, n * n);
    double *wanted = CLONE(pool, double, a, n *n);
    factor_plainly(n, wanted);
    cr_assert(dense_factor(n, a, NEW(pool, int, n)));
    for (long e = 0; e < n * n; e++) ASSERT_QUIETLY(a[e] == wanted[e], "entry %ld at size %ld", e, n);
  }
}

POOL_TEST(dense, solves_for_any_number_of_right_sides) {
  uint64_t seed = 2;
  for (int trial = 0; trial < 3 * COUNT_OF(sizes); trial++) {
    long n = sizes[trial / 3];
    long count = 1 + trial % 3 * 3;
    double *a = random_entries(pool, &seed, n * n);
    const double *x = random_entries(pool, &seed, n * count);
    double *b = NEW(pool, double, n *count);
    for (long e = 0; e < n * count; e++)
      for (long k = 0; k < n; k++) b[e] += a[k * n + e % n] * x[e / n * n + k];
    int *pivots = NEW(pool, int, n);
    cr_assert(dense_factor(n, a, pivots));
    dense_substitute(n, a, pivots, b, count);
    for (long e = 0; e < n * count; e++) ASSERT_QUIETLY(fabs(b[e] - x[e]) < 1e-9, "entry %ld at size %ld", e, n);
  }
}

/* A product of a tall and a wide matrix has the rank of their inner size. */
POOL_TEST(dense, picks_as_many_columns_as_the_rank) {
  enum { LENGTH = 23, COUNT = 30 };
  uint64_t seed = 3;
  int order[COUNT];
  for (long rank = 0; rank <= LENGTH; rank++) {
    const double *tall = random_entries(pool, &seed, LENGTH * rank);
    const double *wide = random_entries(pool, &seed, rank * COUNT);
    double *columns = NEW(pool, double, (long)LENGTH *COUNT);
    for (long e = 0; e < (long)LENGTH * COUNT; e++)
      for (long k = 0; k < rank; k++) columns[e] += tall[k * LENGTH + e % LENGTH] * wide[e / LENGTH * rank + k];
    cr_expect_eq(dense_pick_columns(columns, LENGTH, COUNT, 1e-10, COUNT, order), rank);
  }
}

Test(dense, picks_the_longest_column_and_the_earliest_of_equals) {
  double columns[] = {0, 1, 0, /**/ 2, 0, 0, /**/ 0, 1 + 1e-15, 0, /**/ 1.9, 0, 0.1};
  int order[4];
  cr_assert_eq(dense_pick_columns(columns, 3, 4, 1e-10, 4, order), 3);
  cr_expect(order[0] == 1 && order[1] == 0 && order[2] == 3);
}
