#include "linear/bsr.h"

#include "base/wide.h"

enum { BYTES_AHEAD = 2048 }; /* for singles, which serve a matrix that is too large for the cache */

/* Blocks are numbered in the order of solving. A triangle's block has its own four columns first, and then the others
 * in the order in which they become known. */
struct bsr_matrix {
  bsr_shape shape;
  int rows, blocks, entry_count;
  int *start;   /* of each block, in bsr_matrix */
  int *columns; /* of each strip but a block's own */
  int *index;   /* of each entry, in `values` */
  double *values;
  float *singles; /* the values, rounded */
  bool is_single;
};

/* From a place among `count` to its turn in solving, and back. */
static int turn_of(bsr_shape shape, int place, int count) { return shape == BSR_UPPER ? count - 1 - place : place; }

bsr_matrix *bsr_new(pool *owner, bsr_shape shape, int rows, int columns, const pattern *entries) {
  int blocks = (rows + BSR_ROWS - 1) / BSR_ROWS;
  int own = shape == BSR_PLAIN ? 0 : BSR_ROWS;
  pool *scratch = pool_child(owner);
  pattern places = {0}; /* (order within the block, block) */
  RESERVE(scratch, places, entries->count + (long)own * blocks);
  for (int k = 0; k < entries->count; k++) {
    position each = entries->items[k];
    bool is_own = own && each.row / BSR_ROWS == each.column / BSR_ROWS;
    PUSH(scratch, places,
         (position){is_own ? each.column % BSR_ROWS : own + turn_of(shape, each.column, columns),
                    turn_of(shape, each.row / BSR_ROWS, blocks)});
  }
  for (int k = 0; k < own * blocks; k++) PUSH(scratch, places, (position){k % BSR_ROWS, k / BSR_ROWS});
  compressed sorted = sparse_compress(scratch, own + (columns > blocks ? columns : blocks), &places);

  int count = sorted.start[blocks];
  bsr_matrix *made = NEW(owner, bsr_matrix, 1);
  *made = (bsr_matrix){.shape = shape,
                       .rows = rows,
                       .blocks = blocks,
                       .entry_count = entries->count,
                       .start = CLONE(owner, int, sorted.start, blocks + 1),
                       .columns = NEW(owner, int, count - own * blocks),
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

/* Replaces the block's own strips by their inverse, and multiplies the others by minus that. */
ALWAYS_INLINE void divide_block(quad *own, const quad *end, bool upper) {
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

WIDE_VECTORS static void fill(bsr_matrix *strips, const double *values) {
  quad *all = (quad *)strips->values;
  const int *start = strips->start;
  strips->is_single = false;
  ZERO(all, start[strips->blocks]);
  for (int k = 0; k < strips->entry_count; k++) strips->values[strips->index[k]] += values[k];
  if (strips->shape == BSR_PLAIN) return;
  for (int row = strips->rows; row % BSR_ROWS; row++)
    all[start[turn_of(strips->shape, row / BSR_ROWS, strips->blocks)] + row % BSR_ROWS][row % BSR_ROWS] = 1;
  for (int block = 0; block < strips->blocks; block++) {
    if (strips->shape == BSR_UPPER)
      divide_block(all + start[block], all + start[block + 1], true);
    else
      divide_block(all + start[block], all + start[block + 1], false);
  }
}

WIDE_VECTORS static void round_values(bsr_matrix *strips) {
  const double *restrict values = strips->values;
  float *restrict singles = strips->singles;
  for (long k = 0, count = (long)strips->start[strips->blocks] * BSR_ROWS; k < count; k++)
    singles[k] = (float)values[k];
}

/* A macro, since a quad may not pass between functions that are built for different processors. */
#define STRIP(k)                                                                                                       \
  (single ? (quad){matrix->singles[4 * (k)], matrix->singles[4 * (k) + 1], matrix->singles[4 * (k) + 2],               \
                   matrix->singles[4 * (k) + 3]}                                                                       \
          : ((const quad *)matrix->values)[k])

/* In pairs, so that fewer additions wait for each other. */
ALWAYS_INLINE void add_strips(quad *sum, const bsr_matrix *matrix, bool single, long k, long end, const int **column,
                              const double *x) {
  if ((end - k) & 1) {
    *sum += STRIP(k) * x[*(*column)++];
    k++;
  }
  for (; k < end; k += 2, *column += 2) {
    if (single) fetch_ahead(matrix->singles + BSR_ROWS * k, BYTES_AHEAD);
    *sum += STRIP(k) * x[(*column)[0]] + STRIP(k + 1) * x[(*column)[1]];
  }
}

ALWAYS_INLINE void multiply_blocks(const bsr_matrix *matrix, bool single, const double *x, double *product) {
  const int *column = matrix->columns;
  for (long block = 0; block < matrix->blocks; block++) {
    quad sum = {0};
    add_strips(&sum, matrix, single, matrix->start[block], matrix->start[block + 1], &column, x);
    ((quad *)product)[block] = sum;
  }
}

ALWAYS_INLINE void solve_blocks(const bsr_matrix *matrix, bool single, double *x) {
  const int *column = matrix->columns;
  long step = matrix->shape == BSR_UPPER ? -BSR_ROWS : BSR_ROWS;
  long row = (long)BSR_ROWS * turn_of(matrix->shape, 0, matrix->blocks);
  for (long block = 0; block < matrix->blocks; block++, row += step) {
    long own = matrix->start[block];
    if (single) fetch_ahead(matrix->singles + BSR_ROWS * own, BYTES_AHEAD);
    quad sum = (STRIP(own) * x[row] + STRIP(own + 1) * x[row + 1]) +
               (STRIP(own + 2) * x[row + 2] + STRIP(own + 3) * x[row + 3]);
    add_strips(&sum, matrix, single, own + BSR_ROWS, matrix->start[block + 1], &column, x);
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

void bsr_use_singles(bsr_matrix *strips, bool single) {
  if (single) round_values(strips);
  strips->is_single = single;
}

void bsr_fill(bsr_matrix *strips, const double *values) { fill(strips, values); }
void bsr_multiply(const bsr_matrix *plain, const double *x, double *product) { multiply(plain, x, product); }
void bsr_solve(const bsr_matrix *triangle, double *x) { solve(triangle, x); }
