/* Blocked right-looking LU (Golub and Van Loan, Matrix Computations), and modified Gram-Schmidt with pivots. */
#include "linear/dense.h"

#include "base/wide.h"
#include <math.h>
#include <stddef.h>

/* A panel of columns is factored by itself, and then taken from the rest as one product. That product goes by tiles
 * that fit in the registers, over a band of the panel's rows that fits in the first cache. */
enum { PANEL = 32, TILE_ROWS = 8, TILE_COLUMNS = 4, BAND = 12 * TILE_ROWS };

ALWAYS_INLINE void subtract_multiple(double *from, double factor, const double *column, long count) {
  if (factor == 0) return;
#pragma omp simd
  for (long i = 0; i < count; i++) from[i] -= factor * column[i];
}

/* c -= a b for one tile, where a has been packed with TILE_ROWS entries to a column. */
ALWAYS_INLINE void subtract_tile(double *c, const double *a, const double *b, long depth, long stride) {
  quad sums[TILE_COLUMNS][2];
#pragma GCC unroll 4
  for (long j = 0; j < TILE_COLUMNS; j++)
    sums[j][0] = *(quad *)(c + j * stride), sums[j][1] = *(quad *)(c + j * stride + 4);
  for (long k = 0; k < depth; k++, a += TILE_ROWS) {
#pragma GCC unroll 4
    for (long j = 0; j < TILE_COLUMNS; j++) {
      sums[j][0] -= b[j * stride + k] * *(const quad *)a;
      sums[j][1] -= b[j * stride + k] * *(const quad *)(a + 4);
    }
  }
#pragma GCC unroll 4
  for (long j = 0; j < TILE_COLUMNS; j++)
    *(quad *)(c + j * stride) = sums[j][0], *(quad *)(c + j * stride + 4) = sums[j][1];
}

/* c -= a b, where a has `depth` columns, at most a panel. In all three, columns lie `stride` apart. */
WIDE_VECTORS static void subtract_product(double *c, const double *a, const double *b, long rows, long columns,
                                          long depth, long stride) {
  double packed[BAND * PANEL];
  long tiled_columns = columns - columns % TILE_COLUMNS;
  long tiled_rows = tiled_columns ? rows - rows % TILE_ROWS : 0;
  for (long top = 0; top < tiled_rows; top += BAND) {
    long height = tiled_rows - top < BAND ? tiled_rows - top : BAND;
    for (long k = 0; k < depth; k++)
      for (long i = 0; i < height; i += TILE_ROWS)
        wide_copy(packed + i * depth + k * TILE_ROWS, a + k * stride + top + i, TILE_ROWS);
    for (long j = 0; j < tiled_columns; j += TILE_COLUMNS)
      for (long i = 0; i < height; i += TILE_ROWS)
        subtract_tile(c + j * stride + top + i, packed + i * depth, b + j * stride, depth, stride);
  }
  for (long j = 0; j < columns; j++) {
    long top = j < tiled_columns ? tiled_rows : 0;
    for (long k = 0; k < depth && top < rows; k++)
      subtract_multiple(c + j * stride + top, b[j * stride + k], a + k * stride + top, rows - top);
  }
}

ALWAYS_INLINE void swap(double *a, double *b) {
  double kept = *a;
  *a = *b;
  *b = kept;
}

static void swap_rows(double *b, long count, long size, const int *pivots, long first, long end) {
  for (double *column = b; column < b + count * size; column += size)
    for (long k = first; k < end; k++) swap(&column[k], &column[pivots[k]]);
}

/* Applies the inverse of L's columns from `first` to `end` to the `count` columns of b. */
WIDE_VECTORS static void eliminate(long size, const double *factors, long first, long end, double *b, long count) {
  for (double *column = b; column < b + count * size; column += size)
    for (long k = first; k < end; k++)
      subtract_multiple(column + k + 1, column[k], factors + k * size + k + 1, end - k - 1);
  if (end < size)
    subtract_product(b + end, factors + first * size + end, b + first, size - end, count, end - first, size);
}

/* Likewise with U's. */
WIDE_VECTORS static void eliminate_back(long size, const double *factors, long first, long end, double *b, long count) {
  for (double *column = b; column < b + count * size; column += size)
    for (long k = end - 1; k >= first; k--) {
      column[k] /= factors[k * size + k];
      subtract_multiple(column + first, column[k], factors + k * size + first, k - first);
    }
  if (first > 0) subtract_product(b, factors + first * size, b + first, first, count, end - first, size);
}

WIDE_VECTORS static bool factor_panel(long size, double *a, int *pivots, long first, long end) {
  for (long k = first; k < end; k++) {
    double *column = a + k * size;
    long best = k;
    double largest = fabs(column[k]);
    for (long i = k + 1; i < size; i++)
      if (fabs(column[i]) > largest) best = i, largest = fabs(column[i]);
    if (largest == 0) return false;
    pivots[k] = (int)best;
    for (long j = first; j < end && best != k; j++) swap(&a[j * size + k], &a[j * size + best]);
    double pivot = column[k];
#pragma omp simd
    for (long i = k + 1; i < size; i++) column[i] /= pivot;
    for (double *other = column + size; other < a + end * size; other += size)
      subtract_multiple(other + k + 1, other[k], column + k + 1, size - k - 1);
  }
  return true;
}

static long panel_end(long first, long size) { return first + PANEL < size ? first + PANEL : size; }

bool dense_factor(long size, double *a, int *pivots) {
  for (long first = 0; first < size; first += PANEL) {
    long end = panel_end(first, size);
    if (!factor_panel(size, a, pivots, first, end)) return false;
    swap_rows(a, first, size, pivots, first, end);
    swap_rows(a + end * size, size - end, size, pivots, first, end);
    eliminate(size, a, first, end, a + end * size, size - end);
  }
  return true;
}

void dense_substitute(long size, const double *factors, const int *pivots, double *b, long count) {
  swap_rows(b, count, size, pivots, 0, size);
  long first = 0;
  for (; first < size; first += PANEL) eliminate(size, factors, first, panel_end(first, size), b, count);
  while ((first -= PANEL) >= 0) eliminate_back(size, factors, first, panel_end(first, size), b, count);
}

/* Four sums side by side, whatever vectors the processor has. */
ALWAYS_INLINE double dot(const double *a, const double *b, long count) {
  quad sums = {0};
  long i = 0;
  for (; i + 4 <= count; i += 4) sums += *(const quad *)(a + i) * *(const quad *)(b + i);
  double sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  for (; i < count; i++) sum += a[i] * b[i];
  return sum;
}

/* Removes `direction`, whose square is `square` unless it is NULL, from the columns that `order` lists. Returns the
 * place in that list of the longest, and its square. */
WIDE_VECTORS static int longest_after(double *columns, long length, const int *order, int count,
                                      const double *direction, double *square) {
  const double same_square = 1e-12; /* among columns that only rounding tells apart, the earliest is taken */
  int best = 0;
  double longest = 0;
  for (int k = 0; k < count; k++) {
    double *column = columns + order[k] * length;
    if (direction) subtract_multiple(column, dot(column, direction, length) / *square, direction, length);
    double own = dot(column, column, length);
    if (own > (1 + same_square) * longest) best = k, longest = own;
  }
  *square = longest;
  return best;
}

int dense_pick_columns(double *columns, long length, int count, double tolerance, int most, int *order) {
  for (int k = 0; k < count; k++) order[k] = k;
  const double *direction = NULL;
  double square = 0;
  int rank = 0;
  for (; rank < count && rank < length && rank < most; rank++) {
    int best = rank + longest_after(columns, length, order + rank, count - rank, direction, &square);
    if (!(sqrt(square) > tolerance)) break;
    int picked = order[best];
    for (int k = best; k > rank; k--) order[k] = order[k - 1];
    order[rank] = picked;
    direction = columns + picked * length;
  }
  return rank;
}
