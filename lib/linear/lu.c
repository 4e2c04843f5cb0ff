#include "linear/lu.h"

#include "linear/bsr.h"
#include "linear/dense.h"
#include "linear/factor_copy.h"
#include <klu.h>
#include <math.h>

/* Up to TINY unknowns, a rough solve multiplies by the inverse. Up to SMALL, a dense LU is faster than a sparse one. */
enum { TINY = 16, SMALL = 40 };

struct lu {
  pool *pool;
  int size, count, stored;
  int *index; /* of each entry, in `values` */
  double *values;
  int *pivots;         /* if dense */
  bsr_matrix *inverse; /* if tiny and rough; a product is faster than a substitution, whose steps wait in turn */
  compressed columns;
  klu_common common;
  klu_symbolic *symbolic;
  klu_numeric *numeric;
  double condition; /* KLU's estimate when it last chose pivots */
  bool rough, exhausted;
  factor_copy *copy; /* if rough; where there is no memory for it, KLU's own solve serves */
};

static void release(void *argument) {
  lu *lu = argument;
  klu_free_numeric(&lu->numeric, &lu->common);
  klu_free_symbolic(&lu->symbolic, &lu->common);
}

static lu *new_ordered(pool *pool, int size, const pattern *pattern, bool rough, bool by_columns) {
  lu *made = NEW(pool, lu, 1);
  *made = (lu){.pool = pool, .size = size, .count = pattern->count, .rough = rough};
  /* With more than a fifth of its entries given, the factors fill in anyway. */
  if (size <= SMALL || (double)pattern->count > 0.2 * size * size) {
    made->stored = size * size;
    made->index = NEW(pool, int, pattern->count);
    made->pivots = NEW(pool, int, size);
    if (size == 0 || (rough && size <= TINY)) made->inverse = bsr_new_full(pool, size, size);
    for (int k = 0; k < pattern->count; k++) made->index[k] = pattern->items[k].column * size + pattern->items[k].row;
  } else {
    compressed columns = sparse_compress(pool, size, pattern);
    made->columns = columns;
    made->index = columns.index;
    made->stored = columns.start[size];
    klu_defaults(&made->common);
    made->common.btf = 0;
    made->common.ordering = by_columns; /* COLAMD, or AMD */
    made->common.tol = 0.01;            /* a diagonal pivot must be this share of the largest in its column */
    pool_defer(pool, release, made);
    made->symbolic = klu_analyze(size, made->columns.start, made->columns.rows, &made->common);
    made->exhausted = !made->symbolic;
    lu_check_memory(made);
  }
  made->values = NEW(pool, double, made->stored);
  return made;
}

lu *lu_new(pool *pool, int size, const pattern *pattern, bool rough) {
  return new_ordered(pool, size, pattern, rough, false);
}

lu *lu_new_off_diagonal(pool *pool, int size, const pattern *pattern) {
  return new_ordered(pool, size, pattern, false, true);
}

void lu_check_memory(const lu *lu) {
  if (lu->exhausted) fail(pool_trap(lu->pool), CDAE_ERROR_MEMORY, "out of memory");
}

static void swap(double *a, double *b) {
  double kept = *a;
  *a = *b;
  *b = kept;
}

/* Gauss-Jordan with row pivots, in place. */
static bool invert(long n, double *a, int *pivots) {
  for (long k = 0; k < n; k++) {
    double *column = a + k * n;
    long best = k;
    for (long i = k + 1; i < n; i++)
      if (fabs(column[i]) > fabs(column[best])) best = i;
    if (column[best] == 0) return false;
    pivots[k] = (int)best;
    for (long j = 0; j < n && best != k; j++) swap(&a[j * n + k], &a[j * n + best]);
    double reciprocal = 1 / column[k];
    for (double *other = a; other < a + n * n; other += n) {
      if (other == column || other[k] == 0) continue;
      double factor = other[k] * reciprocal;
      for (long i = 0; i < n; i++) other[i] -= factor * column[i];
      other[k] = factor;
    }
    for (long i = 0; i < n; i++) column[i] *= -reciprocal;
    column[k] = reciprocal;
  }
  for (long k = n - 1; k >= 0; k--)
    for (long i = 0; i < n && pivots[k] != k; i++) swap(&a[k * n + i], &a[pivots[k] * n + i]);
  return true;
}

/* Refactors with the old pivots, which needs no allocation. It chooses new ones only once KLU's estimate of the
 * condition is a thousand times worse than when they were chosen. */
static bool factor_sparse(lu *lu) {
  int *start = lu->columns.start;
  int *rows = lu->columns.rows;
  if (lu->numeric && klu_refactor(start, rows, lu->values, lu->symbolic, lu->numeric, &lu->common) &&
      klu_rcond(lu->symbolic, lu->numeric, &lu->common) && lu->common.rcond > 1e-3 * lu->condition) {
    if (lu->copy) factor_copy_refresh(lu->copy);
    return true;
  }
  klu_free_numeric(&lu->numeric, &lu->common);
  factor_copy_free(lu->copy);
  lu->copy = NULL;
  lu->numeric = klu_factor(start, rows, lu->values, lu->symbolic, &lu->common);
  lu->exhausted = lu->common.status == KLU_OUT_OF_MEMORY;
  if (!lu->numeric || !klu_rcond(lu->symbolic, lu->numeric, &lu->common)) return false;
  lu->condition = lu->common.rcond;
  if (lu->rough) lu->copy = factor_copy_new(lu->pool, lu->symbolic, lu->numeric, &lu->common);
  return true;
}

bool lu_factor(lu *lu, const double *values) {
  ZERO(lu->values, lu->stored);
  for (int k = 0; k < lu->count; k++) {
    if (!isfinite(values[k])) return false;
    lu->values[lu->index[k]] += values[k];
  }
  if (lu->symbolic) return factor_sparse(lu);
  if (lu->inverse) {
    bool inverted = invert(lu->size, lu->values, lu->pivots);
    bsr_fill(lu->inverse, lu->values);
    return inverted;
  }
  return dense_factor(lu->size, lu->values, lu->pivots);
}

void lu_use_singles(lu *lu, bool single) {
  if (lu->copy) factor_copy_use_singles(lu->copy, single);
}

void lu_solve(lu *lu, double *b) {
  if (lu->copy) {
    factor_copy_solve(lu->copy, b);
  } else if (lu->symbolic) {
    klu_solve(lu->symbolic, lu->numeric, lu->size, 1, b, &lu->common);
  } else if (lu->inverse) {
    double x[TINY];
    bsr_multiply(lu->inverse, b, x);
    COPY(b, x, lu->size);
  } else {
    dense_substitute(lu->size, lu->values, lu->pivots, b, 1);
  }
}
