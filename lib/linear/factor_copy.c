#include "linear/factor_copy.h"

#include "linear/bsr.h"

typedef struct {
  int *start, *rows; /* column by column, as KLU gives it */
  double *values;
  bsr_matrix *bsr;
} triangle;

/* Entry (i, j) of L U is entry (rows[i], columns[j]) of the matrix, once `fill` has put KLU's row scales into L. */
struct factor_copy {
  pool *pool;
  klu_symbolic *symbolic;
  klu_numeric *numeric;
  klu_common *common;
  int size;
  triangle lower, upper;
  int *rows, *columns;
  double *scales, *x;
};

static void extract(const factor_copy *copy) {
  klu_extract(copy->numeric, copy->symbolic, copy->lower.start, copy->lower.rows, copy->lower.values, copy->upper.start,
              copy->upper.rows, copy->upper.values, NULL, NULL, NULL, copy->rows, copy->columns, copy->scales, NULL,
              copy->common);
}

static void fill(const factor_copy *copy) {
  const triangle *lower = &copy->lower;
  for (int k = 0; k < lower->start[copy->size]; k++) lower->values[k] *= copy->scales[lower->rows[k]];
  bsr_fill(lower->bsr, lower->values);
  bsr_fill(copy->upper.bsr, copy->upper.values);
}

static triangle triangle_new(pool *pool, int size, int count) {
  return (triangle){NEW(pool, int, size + 1), NEW(pool, int, count), NEW(pool, double, count), NULL};
}

static bsr_matrix *bsr_of(pool *owner, const triangle *triangle, bsr_shape shape, int size) {
  pool *scratch = pool_child(owner);
  pattern entries = {0};
  RESERVE(scratch, entries, triangle->start[size]);
  for (int j = 0; j < size; j++)
    for (int k = triangle->start[j]; k < triangle->start[j + 1]; k++)
      PUSH(scratch, entries, (position){triangle->rows[k], j});
  bsr_matrix *made = bsr_new(owner, shape, size, size, &entries);
  pool_free(scratch);
  return made;
}

typedef struct {
  pool *parent;
  factor_copy copy, *made;
} order;

static void make(void *argument) {
  order *order = argument;
  factor_copy *copy = &order->copy;
  pool *own = copy->pool = pool_child(order->parent);
  copy->lower = triangle_new(own, copy->size, copy->numeric->lnz);
  copy->upper = triangle_new(own, copy->size, copy->numeric->unz);
  copy->rows = NEW(own, int, copy->size);
  copy->columns = NEW(own, int, copy->size);
  copy->scales = NEW(own, double, copy->size);
  copy->x = NEW(own, double, copy->size + BSR_ROWS);
  extract(copy);
  copy->lower.bsr = bsr_of(own, &copy->lower, BSR_LOWER, copy->size);
  copy->upper.bsr = bsr_of(own, &copy->upper, BSR_UPPER, copy->size);
  fill(copy);
  order->made = CLONE(own, factor_copy, copy, 1);
}

/* This runs inside a callback of IDA, which a failure must not unwind through. So it catches its own. */
factor_copy *factor_copy_new(pool *pool, klu_symbolic *symbolic, klu_numeric *numeric, klu_common *common) {
  order order = {.parent = pool,
                 .copy = {.symbolic = symbolic, .numeric = numeric, .common = common, .size = numeric->n}};
  if (!trap_try(pool_trap(pool), make, &order)) pool_free(order.copy.pool);
  return order.made;
}

void factor_copy_free(factor_copy *copy) {
  if (copy) pool_free(copy->pool);
}

void factor_copy_refresh(factor_copy *copy) {
  extract(copy);
  fill(copy);
}

void factor_copy_use_singles(factor_copy *copy, bool single) {
  bsr_use_singles(copy->lower.bsr, single);
  bsr_use_singles(copy->upper.bsr, single);
}

void factor_copy_solve(const factor_copy *copy, double *b) {
  double *x = copy->x;
#pragma GCC unroll 4
  for (long i = 0; i < copy->size; i++) x[i] = b[copy->rows[i]];
  ZERO(x + copy->size, BSR_ROWS);
  bsr_solve(copy->lower.bsr, x);
  bsr_solve(copy->upper.bsr, x);
#pragma GCC unroll 4
  for (long j = 0; j < copy->size; j++) b[copy->columns[j]] = x[j];
}
