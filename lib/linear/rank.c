/* Finds independent rows by QR with column pivoting. That is too slow for a large matrix, so there a sparse
 * factorisation first accepts the rows that are clearly independent. QR then sees only the other rows, less their parts
 * in the span of the accepted ones. */
#include "linear/rank.h"

#include "base/random.h"
#include "linear/dense.h"
#include "linear/ldl.h"
#include "linear/lu.h"
#include <math.h>

/* Up to `dense_work` operations, QR takes the whole matrix. Beyond `most_work`, some seconds, it is refused. In the
 * sparse factorisation, a row is in doubt if its pivot is below `suspect_pivot` times its squared length. */
static const double dense_work = 1e5, most_work = 2e10, suspect_pivot = 1e-4;

void rank_normalise(pool *owner, sparse_matrix *matrix, const double *lengths, double noise) {
  pool *scratch = pool_child(owner);
  double *squares = NEW(scratch, double, matrix->rows);
  for (int k = 0; k < matrix->pattern.count; k++)
    squares[matrix->pattern.items[k].row] += matrix->values[k] * matrix->values[k];
  for (int k = 0; k < matrix->pattern.count; k++) {
    int row = matrix->pattern.items[k].row;
    matrix->values[k] =
        sqrt(squares[row]) > noise ? matrix->values[k] * (lengths ? lengths[row] : 1) / sqrt(squares[row]) : 0;
  }
  pool_free(scratch);
}

/* The rows in doubt, each as a dense column. */
typedef struct {
  int_list rows;
  double_list columns;
} doubts;

static double *add_doubt(pool *pool, doubts *doubts, int row, int length) {
  if ((double)length * doubts->rows.count * fmin(length, doubts->rows.count) > most_work)
    fail(pool_trap(pool), CDAE_ERROR_LIMIT, "too many constraints are densely coupled to find their rank (over %d)",
         doubts->rows.count);
  PUSH(pool, doubts->rows, row);
  RESERVE(pool, doubts->columns, (long)doubts->rows.count * length + 1);
  return ZERO(doubts->columns.items + (long)(doubts->rows.count - 1) * length, length);
}

/* Builds the matrix [I, A^T; A, corner I], either whole or as its lower triangle. Returns its values. */
static double *saddle(pool *pool, const sparse_matrix *matrix, double corner, bool whole, pattern *out) {
  double_list values = {0};
  for (int i = 0; i < matrix->columns + matrix->rows; i++) {
    PUSH(pool, *out, (position){i, i});
    PUSH(pool, values, i < matrix->columns ? 1 : corner);
  }
  for (int k = 0; k < matrix->pattern.count; k++) {
    position below = {matrix->columns + matrix->pattern.items[k].row, matrix->pattern.items[k].column};
    for (int side = 0; side <= whole; side++) {
      PUSH(pool, *out, side ? (position){below.column, below.row} : below);
      PUSH(pool, values, matrix->values[k]);
    }
  }
  return values.items;
}

static void add_row(const sparse_matrix *matrix, int row, double *dense) {
  for (int k = 0; k < matrix->pattern.count; k++)
    if (matrix->pattern.items[k].row == row) dense[matrix->pattern.items[k].column] += matrix->values[k];
}

static bool screen(pool *pool, const sparse_matrix *matrix, double tolerance, bool *kept, doubts *doubts) {
  int n = matrix->columns;
  int size = n + matrix->rows;
  pattern entries = {0};
  const double *values = saddle(pool, matrix, 0, false, &entries);
  const ldl_plan *plan = ldl_analyse(pool, n, size, &entries, 0.1 * most_work);
  if (!plan) return false;
  double *work = NEW(pool, double, size);
  for (int k = 0; k < matrix->pattern.count; k++)
    work[n + matrix->pattern.items[k].row] += suspect_pivot * matrix->values[k] * matrix->values[k];
  const double *factor = ldl_factor(pool, plan, values, work);
  for (int row = 0; row < matrix->rows; row++) {
    kept[row] = factor[plan->step[n + row]] != 0;
    if (kept[row]) continue;
    ZERO(work, size);
    add_row(matrix, row, work);
    for (int pass = 0; pass < 2; pass++) { /* takes away the part in the kept rows' span; twice, for the rounding */
      ZERO(work + n, matrix->rows);
      ldl_solve(plan, factor, work);
    }
    double square = 0;
    for (int i = 0; i < n; i++) square += work[i] * work[i];
    if (sqrt(square) > tolerance) COPY(add_doubt(pool, doubts, row, n), work, n);
  }
  return true;
}

static int decide(pool *pool, const doubts *doubts, int length, double tolerance, int most, bool *kept) {
  if (doubts->rows.count == 0) return 0;
  int *order = NEW(pool, int, doubts->rows.count);
  int rank = dense_pick_columns(doubts->columns.items, length, doubts->rows.count, tolerance, most, order);
  for (int k = 0; k < rank; k++) kept[doubts->rows.items[order[k]]] = true;
  return rank;
}

int rank_select(pool *owner, const sparse_matrix *matrix, double tolerance, int most, bool *kept) {
  pool *scratch = pool_child(owner);
  int n = matrix->columns;
  doubts doubts = {0};
  ZERO(kept, matrix->rows);
  bool small = (double)n * matrix->rows * matrix->rows <= dense_work;
  if (small || !screen(scratch, matrix, tolerance, kept, &doubts))
    for (int row = 0; row < matrix->rows; row++) add_row(matrix, row, add_doubt(scratch, &doubts, row, n));
  int rank = 0;
  for (int row = 0; row < matrix->rows; row++) rank += kept[row];
  rank += decide(scratch, &doubts, n, tolerance, most - rank, kept);
  pool_free(scratch);
  return rank;
}

/* Projects random vectors. The second pass removes the rounding that making them orthonormal has magnified. */
matrix rank_null_space(pool *owner, const sparse_matrix *rows) {
  int n = rows->columns;
  matrix basis = matrix_new(owner, n - rows->rows, n);
  pool *scratch = pool_child(owner);
  pattern entries = {0};
  const double *values = saddle(scratch, rows, 0, true, &entries);
  lu *solver = lu_new(scratch, n + rows->rows, &entries, false);
  bool found = lu_factor(solver, values);
  lu_check_memory(solver);
  double *work = NEW(scratch, double, n + rows->rows);
  uint64_t random = 1;
  for (int k = 0; k < basis.rows && found; k++) {
    for (int i = 0; i < n; i++) matrix_row(basis, k)[i] = random_signed(&random);
    for (int pass = 0; pass < 2 && found; pass++) {
      COPY(work, matrix_row(basis, k), n);
      ZERO(work + n, rows->rows);
      lu_solve(solver, work);
      COPY(matrix_row(basis, k), work, n);
      found = matrix_orthonormalise_row(basis, k, 0);
    }
  }
  pool_free(scratch);
  return found ? basis : (matrix){0};
}

/* Inverse iteration with A A^T + resolution^2 I, which converges to the combinations of rows that are nearest to zero.
 * It starts from irregular weights, so that a symmetric mechanism does not hide one. */
void rank_involved(pool *owner, const sparse_matrix *matrix, double resolution, double share, bool *involved) {
  pool *scratch = pool_child(owner);
  int n = matrix->columns;
  pattern entries = {0};
  const double *values = saddle(scratch, matrix, -resolution * resolution, true, &entries);
  lu *solver = lu_new(scratch, n + matrix->rows, &entries, false);
  double *work = NEW(scratch, double, n + matrix->rows);
  double *weights = work + n;
  for (int row = 0; row < matrix->rows; row++) weights[row] = 1.5 + sin(1.0 + (double)row * row);
  bool factored = lu_factor(solver, values);
  lu_check_memory(solver);
  for (int pass = 0; pass < 3 && factored; pass++) {
    ZERO(work, n);
    lu_solve(solver, work);
    double largest = 0;
    for (int row = 0; row < matrix->rows; row++) largest = fmax(largest, fabs(weights[row]));
    for (int row = 0; row < matrix->rows; row++) weights[row] /= largest;
  }
  for (int row = 0; row < matrix->rows; row++) involved[row] = fabs(weights[row]) > share;
  pool_free(scratch);
}
