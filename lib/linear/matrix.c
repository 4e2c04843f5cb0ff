#include "linear/matrix.h"

#include "linear/dense.h"
#include <lapacke.h>
#include <math.h>

matrix matrix_new(pool *pool, int rows, int columns) {
  return (matrix){rows, columns, NEW(pool, double, (long)rows *columns)};
}

matrix matrix_block(pool *pool, matrix a, int first_row, int rows, int first_column, int columns) {
  matrix made = matrix_new(pool, rows, columns);
  for (int i = 0; i < rows; i++) COPY(matrix_row(made, i), matrix_row(a, first_row + i) + first_column, columns);
  return made;
}

matrix matrix_transpose(pool *pool, matrix a) {
  matrix made = matrix_new(pool, a.columns, a.rows);
  for (int i = 0; i < a.rows; i++)
    for (int j = 0; j < a.columns; j++) matrix_row(made, j)[i] = matrix_row(a, i)[j];
  return made;
}

static void add_multiple(double *sum, double factor, const double *row, int count) {
  for (int j = 0; j < count && factor != 0; j++) sum[j] += factor * row[j];
}

matrix matrix_product(pool *pool, double factor, matrix a, matrix b) {
  matrix made = matrix_new(pool, a.rows, b.columns);
  for (int i = 0; i < a.rows; i++)
    for (int k = 0; k < a.columns; k++)
      add_multiple(matrix_row(made, i), factor * matrix_row(a, i)[k], matrix_row(b, k), b.columns);
  return made;
}

/* Scaling and squaring: Taylor's series for a matrix with a norm below 1/8, where 10 terms reach rounding, and then
 * exp(2X) - I = 2E + E^2 with E = exp(X) - I. Since I is never added, needless halvings cost no digits. */
matrix matrix_expm1(pool *owner, double factor, matrix a) {
  enum { TERMS = 10 };
  long count = (long)a.rows * a.rows;
  double norm = 0;
  for (int i = 0; i < a.rows; i++) {
    double sum = 0;
    for (int j = 0; j < a.rows; j++) sum += fabs(factor * matrix_row(a, i)[j]);
    norm = fmax(norm, sum);
  }
  int halvings = 0;
  if (isfinite(norm) && 8 * norm > 1) frexp(8 * norm, &halvings);
  matrix made = matrix_new(owner, a.rows, a.rows);
  for (int step = TERMS; step > -halvings; step--) {
    pool *scratch = pool_child(owner);
    double share = step > 0 ? ldexp(factor, -halvings) / step : 1;
    matrix left = step > 0 ? a : made;
    matrix product = matrix_product(scratch, share, left, made);
    for (long k = 0; k < count; k++) made.values[k] = (step > 0 ? share : 2) * left.values[k] + product.values[k];
    pool_free(scratch);
  }
  return made;
}

/* Rows and columns are scaled by powers of 2 first, so that the pivots do not depend on the user's units. */
bool matrix_solve(pool *owner, matrix a, matrix b) {
  int n = a.rows;
  if (n == 0) return true;
  pool *scratch = pool_child(owner);
  matrix left = matrix_transpose(scratch, a);
  matrix right = matrix_transpose(scratch, b);
  double *rows = NEW(scratch, double, n);
  double *columns = NEW(scratch, double, n);
  double unused[3];
  bool solved =
      LAPACKE_dgeequb_work(LAPACK_COL_MAJOR, n, n, left.values, n, rows, columns, unused, unused + 1, unused + 2) == 0;
  for (int i = 0; i < n && solved; i++) {
    for (int j = 0; j < n; j++) matrix_row(left, j)[i] *= rows[i] * columns[j];
    for (int k = 0; k < b.columns; k++) matrix_row(right, k)[i] *= rows[i];
  }
  int *pivots = NEW(scratch, int, n);
  solved = solved && dense_factor(n, left.values, pivots);
  if (solved) dense_substitute(n, left.values, pivots, right.values, b.columns);
  for (int i = 0; i < n && solved; i++)
    for (int k = 0; k < b.columns; k++) matrix_row(b, i)[k] = matrix_row(right, k)[i] * columns[i];
  pool_free(scratch);
  return solved;
}

static double dot(const double *a, const double *b, int count) {
  double sum = 0;
  for (int j = 0; j < count; j++) sum += a[j] * b[j];
  return sum;
}

static double row_square(matrix a, int row) { return dot(matrix_row(a, row), matrix_row(a, row), a.columns); }

int matrix_pick_row(matrix a, int first, int count, double share, double tolerance) {
  double longest = 0;
  for (int i = first; i < first + count; i++) longest = fmax(longest, row_square(a, i));
  if (!(longest > tolerance * tolerance)) return -1;
  int picked = first;
  while (!(row_square(a, picked) >= fmax(share * share * longest, tolerance * tolerance))) picked++;
  double *direction = matrix_row(a, picked);
  double square = row_square(a, picked);
  for (int i = 0; i < a.rows; i++)
    if (i != picked)
      add_multiple(matrix_row(a, i), -dot(matrix_row(a, i), direction, a.columns) / square, direction, a.columns);
  ZERO(direction, a.columns);
  return picked;
}

/* Gram and Schmidt's method, twice. */
bool matrix_orthonormalise_row(matrix a, int row, double least) {
  double *own = matrix_row(a, row);
  double before = sqrt(row_square(a, row));
  for (int pass = 0; pass < 2; pass++)
    for (int i = 0; i < row; i++)
      add_multiple(own, -dot(own, matrix_row(a, i), a.columns), matrix_row(a, i), a.columns);
  double length = sqrt(row_square(a, row));
  if (!(length > least * before)) return false;
  for (int j = 0; j < a.columns; j++) own[j] /= length;
  return true;
}

/* LAPACK keeps the vectors of a conjugate pair as their real part and their imaginary part. */
static void unpack_vector(matrix packed, int k, double imaginary, double *out) {
  const double *real = matrix_row(packed, imaginary < 0 ? k - 1 : k);
  for (long j = 0; j < packed.columns; j++) {
    out[2 * j] = real[j];
    out[2 * j + 1] = imaginary == 0 ? 0 : copysign(1, imaginary) * real[packed.columns + j];
  }
}

bool matrix_eigen(pool *owner, matrix a, matrix *values, matrix *vectors) {
  int n = a.rows;
  *values = matrix_new(owner, n, 2);
  *vectors = matrix_new(owner, n, 2 * n);
  if (n == 0) return true;
  pool *scratch = pool_child(owner);
  matrix packed = matrix_new(scratch, n, n);
  double *real = NEW(scratch, double, n);
  double *imaginary = NEW(scratch, double, n);
  int room = 130 * n; /* 4n would do; more lets LAPACK work in blocks */
  bool found = LAPACKE_dgeev_work(LAPACK_COL_MAJOR, 'N', 'V', n, matrix_transpose(scratch, a).values, n, real,
                                  imaginary, NULL, 1, packed.values, n, NEW(scratch, double, room), room) == 0;
  for (int k = 0; k < n && found; k++) {
    matrix_row(*values, k)[0] = real[k];
    matrix_row(*values, k)[1] = imaginary[k];
    unpack_vector(packed, k, imaginary[k], matrix_row(*vectors, k));
  }
  pool_free(scratch);
  return found;
}

/* Kublanovskaya's staircase algorithm: remove the null space, look for one again in what is left, and count the
 * dimensions removed. Counting small eigenvalues would not do. Rounding errors of size e move an eigenvalue that is
 * repeated k times by e^(1/k), but a singular value only by e. Those below 1e-12 of the largest count as 0. */
int matrix_zero_multiplicity(pool *owner, matrix a) {
  if (a.rows == 0) return 0;
  pool *scratch = pool_child(owner);
  matrix left = matrix_block(scratch, a, 0, a.rows, 0, a.rows);
  double *singular = NEW(scratch, double, a.rows);
  int room = 70 * a.rows;
  double *work = NEW(scratch, double, room);
  int ends[2];
  LAPACKE_dgebal_work(LAPACK_COL_MAJOR, 'S', a.rows, left.values, a.rows, ends, ends + 1, work);
  double largest = 0;
  for (int n = a.rows; n > 0; n = left.rows) {
    matrix basis = matrix_block(scratch, left, 0, n, 0, n); /* its rows become the right singular vectors */
    if (LAPACKE_dgesvd_work(LAPACK_COL_MAJOR, 'O', 'N', n, n, basis.values, n, singular, NULL, 1, NULL, 1, work, room))
      break;
    largest = fmax(largest, singular[0]);
    while (basis.rows > 0 && singular[basis.rows - 1] <= 1e-12 * largest) basis.rows--;
    if (basis.rows == n) break;
    left = matrix_product(scratch, 1, basis, matrix_product(scratch, 1, left, matrix_transpose(scratch, basis)));
  }
  int count = a.rows - left.rows;
  pool_free(scratch);
  return count;
}
