#include "solve/step/vector.h"

#include "base/wide.h"
#include <math.h>

enum { STOCK = 32 }; /* IDA takes 17 */

typedef struct vector_stock {
  struct _generic_N_Vector_Ops operations;
  struct _generic_N_Vector vectors[STOCK];
  vector_content contents[STOCK];
  int used;
} vector_stock;

static long size_of(N_Vector v) { return ((vector_content *)v->content)->size; }

static N_Vector take(N_Vector like) {
  vector_stock *stock = ((vector_content *)like->content)->stock;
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
  _Pragma("omp simd") for (long i = 0; i < size; i++) out[i] = (formula)

WIDE_VECTORS static void linear_sum(double a, N_Vector x, double b, N_Vector y, N_Vector z) {
  const double *u = vector_data(x);
  const double *v = vector_data(y);
  ENTRYWISE(a * u[i] + b * v[i]);
}

WIDE_VECTORS static void scale(double a, N_Vector x, N_Vector z) {
  const double *u = vector_data(x);
  ENTRYWISE(a * u[i]);
}

static void fill(double c, N_Vector z) { ENTRYWISE(c); }
static void product(N_Vector x, N_Vector y, N_Vector z) { ENTRYWISE(vector_data(x)[i] * vector_data(y)[i]); }
static void absolute(N_Vector x, N_Vector z) { ENTRYWISE(fabs(vector_data(x)[i])); }
static void reciprocal(N_Vector x, N_Vector z) { ENTRYWISE(1 / vector_data(x)[i]); }
static void add_constant(N_Vector x, double c, N_Vector z) { ENTRYWISE(vector_data(x)[i] + c); }

static double minimum(N_Vector x) {
  double least = INFINITY;
  for (long i = 0; i < size_of(x); i++) least = fmin(least, vector_data(x)[i]);
  return least;
}

/* Four sums, so that the additions need not wait for each other. */
WIDE_VECTORS static double norm(N_Vector x, N_Vector weights) {
  const double *u = vector_data(x);
  const double *w = vector_data(weights);
  long size = size_of(x);
  double sums[4] = {0};
  long i = 0;
  for (; i + 4 <= size; i += 4)
    for (int k = 0; k < 4; k++) sums[k] += (u[i + k] * w[i + k]) * (u[i + k] * w[i + k]);
  for (; i < size; i++) sums[0] += (u[i] * w[i]) * (u[i] * w[i]);
  return sqrt(((sums[0] + sums[2]) + (sums[1] + sums[3])) / (double)size);
}

static double masked_norm(N_Vector x, N_Vector weights, N_Vector mask) {
  double sum = 0;
  for (long i = 0; i < size_of(x); i++) {
    double term = vector_data(x)[i] * vector_data(weights)[i] * vector_data(mask)[i];
    sum += term * term;
  }
  return sqrt(sum / (double)size_of(x));
}

static inline __attribute__((always_inline)) void combine_few(int count, const double *c, N_Vector *x, N_Vector z) {
  const double *u[6];
  double weights[6];
  for (int k = 0; k < 6; k++) {
    u[k] = vector_data(x[k < count ? k : 0]);
    weights[k] = c[k < count ? k : 0];
  }
  ENTRYWISE((weights[0] * u[0][i] + weights[1] * u[1][i]) + (weights[2] * u[2][i] + weights[3] * u[3][i]) +
            (count > 5 ? weights[4] * u[4][i] + weights[5] * u[5][i] : weights[4] * u[4][i]));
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
  for (int k = 0; k < count; k++) {
    N_Vector z = results[k];
    const double *u = vector_data(x[k]);
    const double *v = vector_data(y[k]);
    ENTRYWISE(a * u[i] + b * v[i]);
  }
  return 0;
}

N_Vector vector_new(pool *pool, long size, SUNContext context) {
  vector_stock *stock = NEW(pool, vector_stock, 1);
  stock->operations = (struct _generic_N_Vector_Ops){.nvgetvectorid = identify,
                                                     .nvclone = take,
                                                     .nvdestroy = leave_to_pool,
                                                     .nvgetarraypointer = vector_data,
                                                     .nvlinearsum = linear_sum,
                                                     .nvconst = fill,
                                                     .nvprod = product,
                                                     .nvscale = scale,
                                                     .nvabs = absolute,
                                                     .nvinv = reciprocal,
                                                     .nvaddconst = add_constant,
                                                     .nvwrmsnorm = norm,
                                                     .nvwrmsnormmask = masked_norm,
                                                     .nvmin = minimum,
                                                     .nvlinearcombination = combination,
                                                     .nvscalevectorarray = scale_each,
                                                     .nvlinearsumvectorarray = linear_sum_each};
  for (int k = 0; k < STOCK; k++) {
    stock->contents[k] = (vector_content){NEW(pool, double, size), size, stock};
    stock->vectors[k] = (struct _generic_N_Vector){&stock->contents[k], &stock->operations, context};
  }
  stock->used = 1;
  return stock->vectors;
}
