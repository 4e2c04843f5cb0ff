#include "linear/krylov.h"

#include "base/real.h"
#include <stdlib.h>

static const double nothing_new = 1e-13; /* of a vector's length: what is left of it beyond the space is rounding */

typedef struct {
  double size;
  int index;
} ranked;

static int by_falling_size(const void *left, const void *right) {
  const ranked *a = left;
  const ranked *b = right;
  return a->size != b->size ? (a->size < b->size) - (a->size > b->size) : a->index - b->index;
}

/* The combination of the rows by a complex vector: its real part, and then its imaginary part. */
static matrix combine(pool *pool, matrix rows, const double *weights) {
  return matrix_product(pool, 1, matrix_transpose(pool, (matrix){rows.rows, 2, (double *)weights}), rows);
}

static double error_of(matrix vector, matrix image, const double *value) {
  double miss = 0;
  double length = 0;
  for (int j = 0; j < vector.columns; j++) {
    double re = matrix_row(vector, 0)[j];
    double im = matrix_row(vector, 1)[j];
    miss += pow(matrix_row(image, 0)[j] - value[0] * re + value[1] * im, 2) +
            pow(matrix_row(image, 1)[j] - value[0] * im - value[1] * re, 2);
    length += re * re + im * im;
  }
  return sqrt(miss / length) / hypot(value[0], value[1]);
}

ritz_pairs krylov_cycle(pool *owner, krylov_operator *apply, void *user, matrix block, int depth) {
  pool *scratch = pool_child(owner);
  int size = block.columns;
  int most = block.rows * depth;
  matrix basis = matrix_new(scratch, most, size);
  matrix images = matrix_new(scratch, most, size);
  int count = 0;
  for (int next = 0; count < most && next < block.rows + count; next++) {
    COPY(matrix_row(basis, count), next < block.rows ? matrix_row(block, next) : matrix_row(images, next - block.rows),
         size);
    if (!matrix_orthonormalise_row(basis, count, nothing_new)) continue;
    apply(user, matrix_row(basis, count), matrix_row(images, count));
    count++;
  }
  basis.rows = images.rows = count;
  matrix projected = matrix_product(scratch, 1, basis, matrix_transpose(scratch, images));
  matrix values;
  matrix vectors;
  if (!all_finite(projected.values, count * count) || !matrix_eigen(scratch, projected, &values, &vectors)) count = 0;
  ranked *order = NEW(scratch, ranked, count);
  for (int k = 0; k < count; k++) order[k] = (ranked){hypot(matrix_row(values, k)[0], matrix_row(values, k)[1]), k};
  qsort(order, (size_t)count, sizeof *order, by_falling_size);
  int kept = count < block.rows ? count : block.rows;
  if (kept > 0 && matrix_row(values, order[kept - 1].index)[1] > 0) kept--;
  ritz_pairs made = {matrix_new(owner, kept, 2), matrix_new(owner, kept, 2 * size), NEW(owner, double, kept)};
  for (int k = 0; k < kept; k++) {
    pool *own = pool_child(scratch);
    const double *value = COPY(matrix_row(made.values, k), matrix_row(values, order[k].index), 2);
    matrix vector = combine(own, basis, matrix_row(vectors, order[k].index));
    made.errors[k] = error_of(vector, combine(own, images, matrix_row(vectors, order[k].index)), value);
    COPY(matrix_row(made.vectors, k), matrix_transpose(own, vector).values, 2L * size);
    COPY(matrix_row(block, k), matrix_row(vector, value[1] < 0), size);
    pool_free(own);
  }
  pool_free(scratch);
  return made;
}
