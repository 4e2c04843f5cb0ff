#include "linear/bsr.h"
#include "linear/ldl.h"
#include "linear/lu.h"
#include "linear/rank.h"
#include "support/scratch_pool.h"

TestSuite(linear, .timeout = 120);

typedef struct {
  pattern pattern;
  double_list values;
} entries;

static void put(pool *pool, entries *to, int row, int column, double value) {
  PUSH(pool, to->pattern, (position){row, column});
  PUSH(pool, to->values, value);
}

/* The right side whose solution is x[i] = i + 1. */
static double *right_side(pool *pool, const entries *of, int size, bool symmetric) {
  double *b = NEW(pool, double, size);
  for (int k = 0; k < of->pattern.count; k++) {
    position at = of->pattern.items[k];
    b[at.row] += of->values.items[k] * (at.column + 1);
    if (symmetric && at.row != at.column) b[at.column] += of->values.items[k] * (at.row + 1);
  }
  return b;
}

static void assert_solution(const double *x, int size) {
  for (int i = 0; i < size; i++) ASSERT_QUIETLY(fabs(x[i] - (i + 1)) < 1e-9, "x[%d] of %d is %.17g", i, size, x[i]);
}

/* The large entries lie beside the diagonal in one round and on it in the next, so old pivots must be given up. */
POOL_TEST(linear, lu_solves_at_every_size_as_the_pivots_move) {
  static const int sizes[] = {1, 2, 7, 16, 17, 40, 41, 300};
  uint64_t seed = 1;
  for (int choice = 0; choice < 2 * COUNT_OF(sizes); choice++) {
    int size = sizes[choice / 2];
    entries a = {0};
    for (int k = 0; k < 4 * size; k++)
      put(pool, &a, k / 4, k % 4 < 2 ? (k / 4 + k % 4) % size : random_below(&seed, size), 0);
    lu *solver = lu_new(pool, size, &a.pattern, choice % 2);
    for (int round = 1; round <= 4; round++) {
      for (int k = 0; k < a.values.count; k++)
        a.values.items[k] = k % 4 == round % 2 ? 5 : k % 4 < 2 ? 1e-13 : random_between(&seed, -1, 1);
      double *x = right_side(pool, &a, size, false);
      cr_assert(lu_factor(solver, a.values.items));
      lu_solve(solver, x);
      assert_solution(x, size);
    }
    double kept = a.values.items[0];
    a.values.items[0] = NAN;
    cr_expect_not(lu_factor(solver, a.values.items));
    a.values.items[0] = kept;
    ZERO(a.values.items, 4);
    cr_expect_not(lu_factor(solver, a.values.items), "a row of zeros passed at size %d", size);
  }
}

/* Rows of very different sizes, and values that change under the same pivots. */
POOL_TEST(linear, a_rough_sparse_solve_follows_new_values) {
  uint64_t seed = 5;
  for (int size = 41; size < 50; size++) {
    entries a = {0};
    for (int k = 0; k < 3 * size; k++) put(pool, &a, k / 3, k % 3 ? random_below(&seed, size) : (k / 3 + 5) % size, 0);
    lu *solver = lu_new(pool, size, &a.pattern, true);
    for (int round = 0; round < 3; round++) {
      for (int k = 0; k < a.values.count; k++)
        a.values.items[k] = pow(10, k / 3 % 13 - 6) * ((k % 3 ? 0 : 4) + random_between(&seed, -1, 1));
      double *x = right_side(pool, &a, size, false);
      cr_assert(lu_factor(solver, a.values.items));
      lu_solve(solver, x);
      assert_solution(x, size);
      lu_use_singles(solver, true); /* which the next factorisation undoes */
    }
  }
}

POOL_TEST(linear, bsr_multiply_and_solve_at_every_remainder_of_a_block) {
  uint64_t seed = 6;
  for (int choice = 2; choice < 80; choice++) {
    int size = choice / 2;
    bool upper = choice % 2;
    entries a = {0};
    for (int k = 0; k < 3 * size; k++) {
      int other = k % 3 ? random_below(&seed, k / 3 + 1) : k / 3;
      put(pool, &a, upper ? other : k / 3, upper ? k / 3 : other, (k % 3 ? 0 : 5) + random_between(&seed, -1, 1));
    }
    bsr_matrix *plain = bsr_new(pool, BSR_PLAIN, size, size, &a.pattern);
    bsr_matrix *triangle = bsr_new(pool, upper ? BSR_UPPER : BSR_LOWER, size, size, &a.pattern);
    bsr_fill(plain, a.values.items);
    bsr_fill(triangle, a.values.items);
    double *x = NEW(pool, double, size);
    double *b = NEW(pool, double, size + BSR_ROWS);
    for (int i = 0; i < size; i++) x[i] = i + 1;
    bsr_multiply(plain, x, b);
    const double *wanted = right_side(pool, &a, size, false);
    for (int i = 0; i < size; i++) ASSERT_QUIETLY(fabs(b[i] - wanted[i]) < 1e-12, "row %d of %d", i, size);
    bsr_solve(triangle, b);
    assert_solution(b, size);

    bsr_use_singles(plain, true);
    bsr_use_singles(triangle, true);
    bsr_multiply(plain, x, b);
    double rounding = 0;
    for (int i = 0; i < size; i++) rounding = fmax(fabs(b[i] - wanted[i]), rounding);
    cr_assert(rounding > 1e-12 && rounding < 1e-6 * size);
    bsr_solve(triangle, b);
    for (int i = 0; i < size; i++) ASSERT_QUIETLY(fabs(b[i] - x[i]) < 1e-6 * size, "row %d of %d", i, size);
  }
}

static entries random_saddle(pool *pool, int n, int m, uint64_t *seed) {
  entries a = {0};
  for (int i = 0; i < n; i++) {
    put(pool, &a, i, i, 10);
    if (i) put(pool, &a, i, random_below(seed, i), random_between(seed, -1, 1));
  }
  for (int j = 0; j < m; j++) {
    put(pool, &a, n + j, j, 3);
    put(pool, &a, n + j, random_below(seed, n), random_between(seed, -1, 1));
  }
  return a;
}

POOL_TEST(linear, ldl_solves_saddle_point_systems) {
  uint64_t seed = 2;
  for (int n = 1; n < 120; n += 3) {
    int size = n + random_below(&seed, n + 1);
    entries a = random_saddle(pool, n, size - n, &seed);
    const ldl_plan *plan = ldl_analyse(pool, n, size, &a.pattern, 1e9);
    double *x = right_side(pool, &a, size, true);
    ldl_solve(plan, ldl_factor(pool, plan, a.values.items, NEW(pool, double, size)), x);
    assert_solution(x, size);
    if (n > 10) cr_expect_null(ldl_analyse(pool, n, size, &a.pattern, 1));
  }
}

POOL_TEST(linear, a_chain_fills_in_proportion_to_its_length) {
  enum { LINKS = 2000 };
  entries a = {0};
  for (int i = 0; i < LINKS; i++) {
    put(pool, &a, i, i, 1);
    for (int end = i ? i - 1 : 0; end <= i; end++) put(pool, &a, LINKS + i, end, 1);
  }
  cr_expect_lt(ldl_analyse(pool, LINKS, 2 * LINKS, &a.pattern, 1e9)->stored, 6 * LINKS);
}

/* Row j is e[j] - e[j + 1]. One more row, e[0] - e[3] + lean*e[n - 1], closes a loop with the first three. */
static sparse_matrix loop_of_rows(pool *pool, int n, double lean) {
  entries a = {0};
  for (int j = 0; j < n; j++) {
    put(pool, &a, j, j < n - 1 ? j : 0, 1);
    put(pool, &a, j, j < n - 1 ? j + 1 : 3, -1);
  }
  put(pool, &a, n - 1, n - 1, lean);
  for (int k = 0; k < a.values.count; k++) a.values.items[k] *= pow(10, a.pattern.items[k].row % 9 - 4);
  sparse_matrix made = {n, n, a.pattern, a.values.items};
  rank_normalise(pool, &made, NULL, 0);
  return made;
}

POOL_TEST(linear, the_rank_and_the_rows_involved_are_found_at_any_size_and_scale) {
  for (int n = 6; n <= 600; n *= 10) {
    bool *marks = NEW(pool, bool, n);
    sparse_matrix independent = loop_of_rows(pool, n, 1e-3);
    sparse_matrix dependent = loop_of_rows(pool, n, 1e-12);
    cr_expect_eq(rank_select(pool, &independent, 1e-8, n, marks), n);
    cr_expect_eq(rank_select(pool, &dependent, 1e-8, n, marks), n - 1);
    cr_expect_eq(marks[0] + marks[1] + marks[2] + marks[n - 1], 3);
    rank_involved(pool, &dependent, 1e-6, 1e-3, marks);
    for (int j = 0; j < n; j++) ASSERT_QUIETLY(marks[j] == (j < 3 || j == n - 1), "row %d of %d", j, n);
  }
}

POOL_TEST(linear, connected_parts_share_a_label) {
  pattern links = {(position[]){{0, 3}, {4, 1}, {3, 5}, {2, 9}}, 4, 4};
  const int *part = sparse_components(pool, 6, &links);
  cr_expect(part[0] == part[3] && part[0] == part[5] && part[1] == part[4]);
  cr_expect(part[0] != part[1] && part[2] != part[0] && part[2] != part[1]);
}
