#include "solve/integrate/vector.h"

#include "base/wide.h"
#include <math.h>

enum { STOCK = 32 };      /* IDA takes 17, and we take the rest */
enum { PAIR = 8 };        /* numbers in two quads */
enum { SHORT_PAIRS = 2 }; /* up to here, a loop would cost more than its work */

typedef struct vector_stock {
  struct _generic_N_Vector_Ops operations;
  struct _generic_N_Vector vectors[STOCK];
  vector_content contents[STOCK];
  int used;
  double per_entry; /* 1/size, so that no norm waits for a division */
} vector_stock;

static long size_of(N_Vector v) { return ((vector_content *)v->content)->size; }
static vector_stock *stock_of(N_Vector v) { return ((vector_content *)v->content)->stock; }

static N_Vector take(N_Vector like) {
  vector_stock *stock = stock_of(like);
  return stock->used < STOCK ? &stock->vectors[stock->used++] : NULL;
}

static void leave_to_pool(N_Vector v) { (void)v; }

static N_Vector_ID identify(N_Vector v) {
  (void)v;
  return SUNDIALS_NVEC_CUSTOM;
}

/* Operands may be the same vector as the result, but never overlap it otherwise. */
#define ENTRYWISE(formula)                                                                                             \
  double *out = vector_data(z);                                                                                        \
  long size = size_of(z);                                                                                              \
  for (long i = 0; i < size; i++) out[i] = (formula)

/* The operations of every step run on into the padding, so their loops need no remainder, and a short vector no loop.
 */
#define FOR_PAIRS(size, ...)                                                                                           \
  if ((size) <= (long)SHORT_PAIRS * PAIR) {                                                                            \
    _Pragma("GCC unroll 2") for (long i = 0; i < 2L * SHORT_PAIRS; i += 2) { __VA_ARGS__ }                             \
  } else {                                                                                                             \
    for (long i = 0, end = ((size) + 3) / 4; i < end; i += 2) {                                                        \
      __VA_ARGS__                                                                                                      \
    }                                                                                                                  \
  }

#define QUADWISE(size, formula)                                                                                        \
  quad *out = quads_of(z);                                                                                             \
  FOR_PAIRS(size, _Pragma("GCC unroll 2") for (long q = i; q < i + 2; q++) out[q] = (formula);)

static quad *quads_of(N_Vector v) { return (quad *)vector_data(v); }

ALWAYS_INLINE void add_scaled(long size, double a, N_Vector x, double b, N_Vector y, N_Vector z) {
  const quad *u = quads_of(x);
  const quad *v = quads_of(y);
  QUADWISE(size, a * u[q] + b * v[q])
}

WIDE_VECTORS static void linear_sum(double a, N_Vector x, double b, N_Vector y, N_Vector z) {
  if (size_of(z)) add_scaled(size_of(z), a, x, b, y, z); /* a sink has no entries */
}

WIDE_VECTORS static void scale(double a, N_Vector x, N_Vector z) {
  const quad *u = quads_of(x);
  QUADWISE(size_of(z), a * u[q])
}

static void fill(double c, N_Vector z) { ENTRYWISE(c); }

WIDE_VECTORS static void clear_or_fill(double c, N_Vector z) {
  QUADWISE(size_of(z), (quad){0})
  if (c != 0) fill(c, z);
}

static void product(N_Vector x, N_Vector y, N_Vector z) { ENTRYWISE(vector_data(x)[i] * vector_data(y)[i]); }
static void absolute(N_Vector x, N_Vector z) { ENTRYWISE(fabs(vector_data(x)[i])); }
static void reciprocal(N_Vector x, N_Vector z) { ENTRYWISE(1 / vector_data(x)[i]); }
static void add_constant(N_Vector x, double c, N_Vector z) { ENTRYWISE(vector_data(x)[i] + c); }

static double minimum(N_Vector x) {
  double least = INFINITY;
  for (long i = 0; i < size_of(x); i++) least = fmin(least, vector_data(x)[i]);
  return least;
}

/* Eight sums, so that the additions need not wait for each other. */
WIDE_VECTORS static double norm(N_Vector x, N_Vector weights) {
  if (((vector_content *)x->content)->unmeasured) return 0;
  const quad *u = quads_of(x);
  const quad *w = quads_of(weights);
  quad even = {0};
  quad odd = {0};
  FOR_PAIRS(size_of(x), even += (u[i] * w[i]) * (u[i] * w[i]); odd += (u[i + 1] * w[i + 1]) * (u[i + 1] * w[i + 1]);)
  even += odd;
  return sqrt(((even[0] + even[2]) + (even[1] + even[3])) * stock_of(x)->per_entry);
}

ALWAYS_INLINE void combine_few(int count, const double *c, N_Vector *x, N_Vector z) {
  const quad *u[6];
  double weights[6];
#pragma GCC unroll 6
  for (int k = 0; k < 6; k++) {
    u[k] = quads_of(x[k < count ? k : 0]);
    weights[k] = c[k < count ? k : 0];
  }
  QUADWISE(size_of(z), (weights[0] * u[0][q] + weights[1] * u[1][q]) + (weights[2] * u[2][q] + weights[3] * u[3][q]) +
                           (count > 5 ? weights[4] * u[4][q] + weights[5] * u[5][q] : weights[4] * u[4][q]))
}

/* At its highest order, where it spends most steps, IDA combines 5 or 6 vectors. */
WIDE_VECTORS static int combination(int count, double *c, N_Vector *x,
                                    N_Vector z) { // NOLINT(readability-non-const-parameter)
  if (count == 6)
    combine_few(6, c, x, z);
  else if (count == 5)
    combine_few(5, c, x, z);
  else
    for (int k = 0; k < count; k++) k ? linear_sum(1, z, c[k], x[k], z) : scale(c[0], x[0], z);
  return 0;
}

static int scale_each(int count, double *c, N_Vector *x, N_Vector *z) { // NOLINT(readability-non-const-parameter)
  for (int k = 0; k < count; k++) scale(c[k], x[k], z[k]);
  return 0;
}

WIDE_VECTORS static int linear_sum_each(int count, double a, N_Vector *x, double b, N_Vector *y, N_Vector *results) {
  long size = size_of(results[0]);
  if (a == 1 && b == 1)
    for (int k = 0; k < count; k++) add_scaled(size, 1, x[k], 1, y[k], results[k]);
  else
    for (int k = 0; k < count; k++) add_scaled(size, a, x[k], b, y[k], results[k]);
  return 0;
}

N_Vector vector_new(pool *pool, long size, SUNContext context) {
  vector_stock *stock = NEW(pool, vector_stock, 1);
  stock->operations = (struct _generic_N_Vector_Ops){.nvgetvectorid = identify,
                                                     .nvclone = take,
                                                     .nvdestroy = leave_to_pool,
                                                     .nvgetarraypointer = vector_data,
                                                     .nvlinearsum = linear_sum,
                                                     .nvconst = clear_or_fill,
                                                     .nvprod = product,
                                                     .nvscale = scale,
                                                     .nvabs = absolute,
                                                     .nvinv = reciprocal,
                                                     .nvaddconst = add_constant,
                                                     .nvwrmsnorm = norm,
                                                     .nvmin = minimum,
                                                     .nvlinearcombination = combination,
                                                     .nvscalevectorarray = scale_each,
                                                     .nvlinearsumvectorarray = linear_sum_each};
  for (int k = 0; k < STOCK; k++) {
    stock->contents[k] = (vector_content){NEW(pool, double, size + PADDING), size, stock, false};
    stock->vectors[k] = (struct _generic_N_Vector){&stock->contents[k], &stock->operations, context};
  }
  stock->used = 1;
  stock->per_entry = 1 / (double)size;
  return stock->vectors;
}

N_Vector vector_new_sink(N_Vector like) {
  N_Vector made = take(like);
  ((vector_content *)made->content)->size = 0;
  return made;
}

void vector_borrow(N_Vector v, double *data) { ((vector_content *)v->content)->data = data; }
