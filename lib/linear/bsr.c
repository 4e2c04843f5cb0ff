#include "linear/bsr.h"

#include "base/wide.h"

enum { BYTES_AHEAD = 2048 }; /* prefetched in single precision, which is for matrices too large for the cache */

/* Block rows are numbered in the order in which they are solved. In a triangle, each has the four blocks of its
 * diagonal part first, and then the others in the order in which their unknowns are found. */
struct bsr_matrix {
  bsr_shape shape;
  int rows, block_rows, entry_count;
  int *start;   /* the first block of each block row */
  int *columns; /* of each block outside the diagonal parts */
  int *index;   /* of each entry, in `values` */
  double *values;
  float *singles; /* the values, rounded */
  bool is_single;
};

/* Maps an index among `count` to its turn in solving, and back: an upper triangle is solved from its last row up. */
static int turn_of(bsr_shape shape, int place, int count) { return shape == BSR_UPPER ? count - 1 - place : place; }

bsr_matrix *bsr_new(pool *owner, bsr_shape shape, int rows, int columns, const pattern *entries) {
  int block_rows = (rows + BSR_ROWS - 1) / BSR_ROWS;
  int own = shape == BSR_PLAIN ? 0 : BSR_ROWS;
  pool *scratch = pool_child(owner);
  pattern places = {0}; /* (order within the block row, block row) */
  RESERVE(scratch, places, entries->count + (long)own * block_rows);
  for (int k = 0; k < entries->count; k++) {
    position each = entries->items[k];
    bool is_own = own && each.row / BSR_ROWS == each.column / BSR_ROWS;
    PUSH(scratch, places,
         (position){is_own ? each.column % BSR_ROWS : own + turn_of(shape, each.column, columns),
                    turn_of(shape, each.row / BSR_ROWS, block_rows)});
  }
  for (int k = 0; k < own * block_rows; k++) PUSH(scratch, places, (position){k % BSR_ROWS, k / BSR_ROWS});
  compressed sorted = sparse_compress(scratch, own + (columns > block_rows ? columns : block_rows), &places);

  int count = sorted.start[block_rows];
  bsr_matrix *made = NEW(owner, bsr_matrix, 1);
  *made = (bsr_matrix){.shape = shape,
                       .rows = rows,
                       .block_rows = block_rows,
                       .entry_count = entries->count,
                       .start = CLONE(owner, int, sorted.start, block_rows + 1),
                       .columns = NEW(owner, int, count - own * block_rows),
                       .index = NEW(owner, int, entries->count),
                       .values = NEW(owner, double, (long)count *BSR_ROWS),
                       .singles = NEW(owner, float, (long)count *BSR_ROWS)};
  for (int k = 0, *column = made->columns; k < count; k++)
    if (sorted.rows[k] >= own) *column++ = turn_of(shape, sorted.rows[k] - own, columns);
  for (int k = 0; k < entries->count; k++)
    made->index[k] = sorted.index[k] * BSR_ROWS + entries->items[k].row % BSR_ROWS;
  pool_free(scratch);
  return made;
}

bsr_matrix *bsr_new_full(pool *owner, int rows, int columns) {
  pool *scratch = pool_child(owner);
  pattern all = {0};
  for (int k = 0; k < rows * columns; k++) PUSH(scratch, all, (position){k % rows, k / rows});
  bsr_matrix *made = bsr_new(owner, BSR_PLAIN, rows, columns, &all);
  pool_free(scratch);
  return made;
}

/* A block row reads D x + R y = b, where D is its diagonal part and y is known. Then
 *   x = D^-1 b - D^-1 R y,
 * so this replaces D by D^-1 and R by -D^-1 R, and solving becomes a plain sum of products. */
ALWAYS_INLINE void divide_block_row(quad *own, const quad *end, bool upper) {
  static const quad units[BSR_ROWS] = {{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}};
  quad inverse[BSR_ROWS];
#pragma GCC unroll 4
  for (int turn = 0; turn < BSR_ROWS; turn++) {
    int j = upper ? turn : BSR_ROWS - 1 - turn;
    quad column = units[j];
    for (int k = upper ? 0 : j + 1; k < (upper ? j : BSR_ROWS); k++) column -= inverse[k] * own[j][k];
    inverse[j] = column * (1 / own[j][j]);
  }
  for (int j = 0; j < BSR_ROWS; j++) own[j] = inverse[j];
  for (quad *each = own + BSR_ROWS; each < end; each++)
    *each =
        -((inverse[0] * (*each)[0] + inverse[1] * (*each)[1]) + (inverse[2] * (*each)[2] + inverse[3] * (*each)[3]));
}

WIDE_VECTORS static void fill(bsr_matrix *matrix, const double *values) {
  quad *all = (quad *)matrix->values;
  const int *start = matrix->start;
  matrix->is_single = false;
  ZERO(all, start[matrix->block_rows]);
  for (int k = 0; k < matrix->entry_count; k++) matrix->values[matrix->index[k]] += values[k];
  if (matrix->shape == BSR_PLAIN) return;
  for (int row = matrix->rows; row % BSR_ROWS; row++)
    all[start[turn_of(matrix->shape, row / BSR_ROWS, matrix->block_rows)] + row % BSR_ROWS][row % BSR_ROWS] = 1;
  for (int block_row = 0; block_row < matrix->block_rows; block_row++) {
    if (matrix->shape == BSR_UPPER)
      divide_block_row(all + start[block_row], all + start[block_row + 1], true);
    else
      divide_block_row(all + start[block_row], all + start[block_row + 1], false);
  }
}

WIDE_VECTORS static void round_values(bsr_matrix *matrix) {
  const double *restrict values = matrix->values;
  float *restrict singles = matrix->singles;
  for (long k = 0, count = (long)matrix->start[matrix->block_rows] * BSR_ROWS; k < count; k++)
    singles[k] = (float)values[k];
}

/* Block k, as a vector of four doubles. It is a macro, since a vector cannot be passed between functions that are built
 * for different processors. */
#define BLOCK(k)                                                                                                       \
  (single ? (quad){matrix->singles[4 * (k)], matrix->singles[4 * (k) + 1], matrix->singles[4 * (k) + 2],               \
                   matrix->singles[4 * (k) + 3]}                                                                       \
          : ((const quad *)matrix->values)[k])

/* Adds blocks k to `end`, each times its entry of x. They go in pairs, so that fewer additions wait for each other. */
ALWAYS_INLINE void add_blocks(quad *sum, const bsr_matrix *matrix, bool single, long k, long end, const int **column,
                              const double *x) {
  if ((end - k) & 1) {
    *sum += BLOCK(k) * x[*(*column)++];
    k++;
  }
  for (; k < end; k += 2, *column += 2) {
    if (single) fetch_ahead(matrix->singles + BSR_ROWS * k, BYTES_AHEAD);
    *sum += BLOCK(k) * x[(*column)[0]] + BLOCK(k + 1) * x[(*column)[1]];
  }
}

ALWAYS_INLINE void multiply_blocks(const bsr_matrix *matrix, bool single, const double *x, double *product) {
  const int *column = matrix->columns;
  for (long block_row = 0; block_row < matrix->block_rows; block_row++) {
    quad sum = {0};
    add_blocks(&sum, matrix, single, matrix->start[block_row], matrix->start[block_row + 1], &column, x);
    ((quad *)product)[block_row] = sum;
  }
}

ALWAYS_INLINE void solve_blocks(const bsr_matrix *matrix, bool single, double *x) {
  const int *column = matrix->columns;
  long step = matrix->shape == BSR_UPPER ? -BSR_ROWS : BSR_ROWS;
  long row = (long)BSR_ROWS * turn_of(matrix->shape, 0, matrix->block_rows);
  for (long block_row = 0; block_row < matrix->block_rows; block_row++, row += step) {
    long own = matrix->start[block_row];
    if (single) fetch_ahead(matrix->singles + BSR_ROWS * own, BYTES_AHEAD);
    quad sum = (BLOCK(own) * x[row] + BLOCK(own + 1) * x[row + 1]) +
               (BLOCK(own + 2) * x[row + 2] + BLOCK(own + 3) * x[row + 3]);
    add_blocks(&sum, matrix, single, own + BSR_ROWS, matrix->start[block_row + 1], &column, x);
    *(quad *)(x + row) = sum;
  }
}

WIDE_VECTORS static void multiply(const bsr_matrix *plain, const double *x, double *product) {
  const bsr_matrix matrix = *plain;
  if (matrix.is_single)
    multiply_blocks(&matrix, true, x, product);
  else
    multiply_blocks(&matrix, false, x, product);
}

WIDE_VECTORS static void solve(const bsr_matrix *triangle, double *x) {
  const bsr_matrix matrix = *triangle;
  if (matrix.is_single)
    solve_blocks(&matrix, true, x);
  else
    solve_blocks(&matrix, false, x);
}

void bsr_use_singles(bsr_matrix *matrix, bool single) {
  if (single) round_values(matrix);
  matrix->is_single = single;
}

void bsr_fill(bsr_matrix *matrix, const double *values) { fill(matrix, values); }
void bsr_multiply(const bsr_matrix *plain, const double *x, double *product) { multiply(plain, x, product); }
void bsr_solve(const bsr_matrix *triangle, double *x) { solve(triangle, x); }
