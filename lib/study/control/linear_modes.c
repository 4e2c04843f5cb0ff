/* The eigenvalues and eigenvectors of a linear model, and poses that show them. */
#include "study/control/linear.h"

#include "base/text.h"
#include "linear/echelon.h"
#include <complex.h>
#include <stdlib.h>

typedef struct {
  double size, re, im;
  int index;
} pole;

/* LAPACKs round differently, so no choice may rest on a difference that rounding can make. These are shares of a size.
 */
static const double same_eigenvalue = 1e-11; /* a repeated eigenvalue with a full set of vectors splits by less */
static const double same_size = 1e-9;        /* s and -s of a saddle, even when much faster modes add their rounding */
static const double same_entry = 1e-6;       /* the entries of a symmetric shape, where small inertias cost digits */
static const double no_entry = 1e-12;        /* of a vector's largest entry: a smaller one is rounding */
static const double no_swing = 1e-9;         /* likewise, after a vector is lifted to the model's coordinates */
/* Vectors that differ by less are one. Those of a repeated 0 are far less accurate than others. */
static const double same_vector = 1e-5, same_null_vector = 1e-2;

/* As shares of the largest eigenvalue: how far rounding may spread a repeated 0, and a free mode of a light body. */
static const double widest_spread = 1e-2, widest_light_spread = 1e-5;
static const double opposite = 0.1; /* two eigenvalues whose sum is below this share of either are s and -s */
/* A pivot of A between `surely_null` and `surely_regular` may be rounding or a soft spring; `likely_regular` decides.
 */
static const double surely_null = 4e-15, likely_regular = 1e-13, surely_regular = 1e-10;

/* An eigenvalue counts as 0 below about the root of rounding, as for a double one, unless that is a notable rate. */
static const double zero_share = 1e-7, largest_zero = 1e-5;
static const double no_damping = 1e-9; /* a smaller damping ratio is rounding */

/* By size, then by real part. Conjugates stay together, the upper one first. */
static int by_size(const void *left, const void *right) {
  const pole *a = left;
  const pole *b = right;
  if (a->size != b->size) return a->size < b->size ? -1 : 1;
  if (a->re != b->re) return a->re < b->re ? -1 : 1;
  return a->index - b->index;
}

/* Sizes that agree to rounding are made equal first, so that the real part decides their order. */
static void sort_poles(pole *poles, int count) {
  qsort(poles, (size_t)count, sizeof *poles, by_size);
  for (int k = 1; k < count; k++)
    if (poles[k].size - poles[k - 1].size <= same_size * poles[k].size) poles[k].size = poles[k - 1].size;
  qsort(poles, (size_t)count, sizeof *poles, by_size);
}

/* A part that is only rounding becomes 0. */
static pole pole_of(const double *value, int index) {
  double size = hypot(value[0], value[1]);
  return (pole){size, fabs(value[0]) <= 64 * DBL_EPSILON * size ? 0 : value[0],
                2 * fabs(value[1]) <= same_eigenvalue * size ? 0 : value[1], index};
}

/* Makes the largest of the first `leading` entries 1, or of all if those are 0. Among equals it is the earliest. */
static void normalise(double *vector, long size, long leading) {
  long largest = 0;
  long overall = 0;
  for (long i = 0; i < size; i++) {
    double length = hypot(vector[2 * i], vector[2 * i + 1]);
    if (i < leading && length > (1 + same_entry) * hypot(vector[2 * largest], vector[2 * largest + 1])) largest = i;
    if (length > (1 + same_entry) * hypot(vector[2 * overall], vector[2 * overall + 1])) overall = i;
  }
  if (hypot(vector[2 * largest], vector[2 * largest + 1]) <
      no_entry * hypot(vector[2 * overall], vector[2 * overall + 1]))
    largest = overall;
  double re = vector[2 * largest];
  double im = vector[2 * largest + 1];
  for (long i = 0; i < size; i++) {
    double a = vector[2 * i];
    double b = vector[2 * i + 1];
    vector[2 * i] = (a * re + b * im) / (re * re + im * im) + 0.0;
    vector[2 * i + 1] = (b * re - a * im) / (re * re + im * im) + 0.0;
  }
}

static void clear(pole *pole) { pole->size = pole->re = pole->im = 0; }

/* The rank of A, with each row scaled to 1. The rows of the accelerations are first multiplied by the mass, since it is
 * the forces that are rounded. */
static int rank_of(const cdae_linear *linear, pool *scratch, double tolerance) {
  int size = linear->A.rows;
  int n = linear->mass.rows;
  matrix rows = matrix_block(scratch, linear->A, 0, size, 0, size);
  if (n > 0) {
    matrix forces = matrix_product(scratch, 1, linear->mass, matrix_block(scratch, rows, n, n, 0, size));
    COPY(matrix_row(rows, n), forces.values, (long)n * size);
  }
  for (int i = 0; i < size; i++) {
    double largest = largest_size(matrix_row(rows, i), size);
    for (int j = 0; j < size && largest > 0; j++) matrix_row(rows, i)[j] /= largest;
  }
  int rank = 0;
  while (rank < size && matrix_pick_row(rows, 0, size, 1, tolerance) >= 0) rank++;
  return rank;
}

/* Sets to 0 the eigenvalues that the ranks of A say are 0.
 * Rounding spreads the zeros of a chain of integrators, such as a hovering craft's, to 1e-4 of the largest pole. A soft
 * spring beside a stiff one looks the same, but leaves A regular. */
static void clear_zeros(pole *poles, cdae_linear *linear, pool *scratch) {
  enum { MOST_STATES = 600 }; /* beyond this, the singular values would take long */
  matrix A = linear->A;
  int small = 0;
  while (small < A.rows && poles[small].size <= widest_spread * poles[A.rows - 1].size) small++;
  if (A.rows > MOST_STATES) return;
  int count = matrix_zero_multiplicity(scratch, A);
  if (count > small && count < A.rows) count = small;
  if (count > 0 && poles[count - 1].im > 0) count--; /* a pair stays whole */
  if (count > 0 && poles[count - 1].size > 0 &&
      rank_of(linear, scratch, surely_null) > rank_of(linear, scratch, surely_regular)) {
    if (rank_of(linear, scratch, likely_regular) == A.rows) return;
    linear->is_blurred = true;
    linear_warn(
        linear,
        string_format(scratch,
                      "stability is undecided: beside a mode of rate %.3g, slow ones of up to %.3g cannot be told from "
                      "rounding, and are given as 0; write the stiffest parts as constraints",
                      poles[A.rows - 1].size, poles[count - 1].size));
  }
  for (int k = 0; k < count; k++) clear(&poles[k]);
}

/* A small inertia, such as a thin rod's about its axis, magnifies the rounding of the forces. So a very slow mode is
 * free if its inertial force, s^2 M v, is no more than the rounding of K v. */
static void clear_light_modes(pole *poles, const cdae_linear *linear, matrix vectors) {
  int n = linear->mass.rows;
  double rounding = 16 * DBL_EPSILON * largest_size(linear->stiffness.values, n * n);
  for (int k = 0; k < vectors.rows && poles[k].size <= widest_light_spread * poles[vectors.rows - 1].size; k++) {
    const double *vector = matrix_row(vectors, poles[k].index);
    double inertia = 0;
    for (int i = 0; i < n; i++) {
      double complex sum = 0;
      for (long j = 0; j < n; j++) sum += matrix_row(linear->mass, i)[j] * (vector[2 * j] + I * vector[2 * j + 1]);
      inertia = larger(inertia, cabs(sum));
    }
    bool is_paired = false; /* rounding splits a double 0 into s and -s, whereas a creep stands alone */
    for (int j = 0; j < vectors.rows; j++)
      is_paired |= hypot(poles[j].re + poles[k].re, poles[j].im + poles[k].im) < opposite * poles[k].size;
    if (is_paired && poles[k].size * poles[k].size * inertia < rounding * largest_size(vector, 2 * n))
      poles[k].size = 0;
  }
  for (int k = 0; k < vectors.rows; k++)
    if (poles[k].size == 0) clear(&poles[k]);
}

/* Rounding may turn a double real eigenvalue s into a pair with the vectors w ± i u. Then w is a real vector of s, and
 * u is another if A u = s u; else s has only one. `vector` is either of the pair, and becomes w, or u for the second.
 */
static void make_real(matrix A, double s, double *vector, bool is_second) {
  double largest = 0;
  double residual = 0;
  for (long i = 0; i < A.rows && is_second; i++) {
    double sum = -s * vector[2 * i + 1];
    for (long j = 0; j < A.rows; j++) sum += matrix_row(A, (int)i)[j] * vector[2 * j + 1];
    residual = larger(residual, fabs(sum));
    largest = larger(largest, fabs(vector[2 * i + 1]));
  }
  bool takes_u = residual < same_entry * fabs(s) * largest;
  for (long i = 0; i < A.rows; i++) {
    if (takes_u) vector[2 * i] = vector[2 * i + 1] / largest;
    vector[2 * i + 1] = 0;
  }
}

/* Any mixture of the vectors of a repeated eigenvalue is one too, so those that keep the coordinates apart are given.
 * An eigenvalue of 0 may have fewer vectors than its count, and they are then repeated. */
static void unmix(cdae_linear *linear, const pole *poles, pool *scratch) {
  long size = linear->states.count;
  int total = linear->eigenvalues.rows;
  bool *done = NEW(scratch, bool, size);
  int *members = NEW(scratch, int, size);
  double complex *vectors = NEW(scratch, double complex, total *size);
  for (int first = 0; first < total; first++) {
    long count = 0;
    for (int k = first; k < total; k++) {
      if (done[k] ||
          hypot(poles[k].re - poles[first].re, poles[k].im - poles[first].im) > same_eigenvalue * poles[first].size)
        continue;
      done[k] = true;
      memcpy(vectors + count * size, matrix_row(linear->eigenvectors, k), (size_t)size * sizeof *vectors);
      members[count++] = k;
    }
    long rank =
        count > 1 ? echelon_basis(vectors, count, size, poles[first].size == 0 ? same_null_vector : same_vector) : 0;
    for (long k = 0; k < count && rank > 0 && (rank == count || poles[first].size == 0); k++) {
      double *vector = matrix_row(linear->eigenvectors, members[k]);
      memcpy(vector, vectors + k * rank / count * size, (size_t)size * sizeof *vectors);
      normalise(vector, size, linear->coordinates.count);
    }
  }
}

bool linear_is_zero(const cdae_linear *linear, int k) {
  const double *last = matrix_row(linear->eigenvalues, linear->eigenvalues.rows - 1);
  const double *own = matrix_row(linear->eigenvalues, k);
  return hypot(own[0], own[1]) <= smaller(zero_share * hypot(last[0], last[1]), largest_zero);
}

bool linear_is_neutral(const cdae_linear *linear, int k) {
  const double *own = matrix_row(linear->eigenvalues, k);
  return linear_is_zero(linear, k) || fabs(own[0]) < no_damping * hypot(own[0], own[1]);
}

static void store_modes(cdae_linear *linear, pool *scratch, pole *poles, matrix vectors) {
  int size = linear->states.count;
  sort_poles(poles, vectors.rows);
  linear->eigenvalues = matrix_new(linear->pool, vectors.rows, 2);
  linear->eigenvectors = matrix_new(linear->pool, vectors.rows, 2 * size);
  for (int k = 0; k < vectors.rows; k++) {
    matrix_row(linear->eigenvalues, k)[0] = poles[k].re;
    matrix_row(linear->eigenvalues, k)[1] = poles[k].im;
    COPY(matrix_row(linear->eigenvectors, k), matrix_row(vectors, poles[k].index), 2 * size);
    normalise(matrix_row(linear->eigenvectors, k), size, linear->coordinates.count);
  }
  unmix(linear, poles, scratch);
}

static void find_growth(cdae_linear *linear) {
  for (int k = 0; k < linear->eigenvalues.rows; k++)
    if (!linear_is_neutral(linear, k)) linear->growth = larger(linear->growth, matrix_row(linear->eigenvalues, k)[0]);
}

void linear_take_modes(cdae_linear *linear, pool *scratch, matrix values, matrix vectors) {
  pole *poles = NEW(scratch, pole, values.rows);
  for (int k = 0; k < values.rows; k++) {
    int from = k; /* the upper of a pair goes first */
    if (matrix_row(values, k)[1] != 0) from += matrix_row(values, k)[1] < 0 ? 1 : -1;
    poles[k] = pole_of(matrix_row(values, from), k);
    for (int j = 1; j < vectors.columns && from != k; j += 2) matrix_row(vectors, k)[j] *= -1;
  }
  store_modes(linear, scratch, poles, vectors);
  linear->is_partial = true;
}

void linear_keep_modes(cdae_linear *linear, int count) {
  int kept = 0;
  for (int modes = 0; kept < linear->eigenvalues.rows && modes < count; modes++)
    kept += matrix_row(linear->eigenvalues, kept)[1] > 0 && !linear_is_zero(linear, kept) ? 2 : 1;
  linear->is_partial |= kept < linear->eigenvalues.rows;
  linear->eigenvalues.rows = linear->eigenvectors.rows = kept;
  find_growth(linear);
  linear->A = linear->B = linear->C = linear->D = (matrix){0};
  linear->mass = linear->damping = linear->stiffness = linear->forcing = (matrix){0};
}

void linear_find_modes(cdae_linear *linear, pool *scratch) {
  int size = linear->A.rows;
  matrix values;
  matrix vectors;
  if (!all_finite(linear->A.values, size * size) || !matrix_eigen(scratch, linear->A, &values, &vectors))
    fail(&linear->trap, CDAE_ERROR_SOLVER, "the eigenvalues of the linear model cannot be found");
  pole *poles = NEW(scratch, pole, size);
  for (int k = 0; k < size; k++) {
    const double *value = matrix_row(values, k);
    poles[k] = pole_of(value, k);
    if (poles[k].im != value[1]) make_real(linear->A, value[0], matrix_row(vectors, k), value[1] < 0);
  }
  sort_poles(poles, size);
  clear_zeros(poles, linear, scratch);
  clear_light_modes(poles, linear, vectors);
  store_modes(linear, scratch, poles, vectors);
  find_growth(linear);
}

matrix linear_mode_shape(pool *pool, const cdae_linear *linear, int k) {
  const cdae_model *model = linear->model;
  const double *vector = matrix_row(linear->eigenvectors, k);
  matrix shape = matrix_new(pool, 2, model->size);
  double *re = matrix_row(shape, 0), *im = matrix_row(shape, 1);
  double largest[2] = {0, 0}; /* among the coordinates, and among all */
  for (int i = 0; i < model->size; i++) {
    re[i] = linear->lift.values ? 0 : vector[2L * i];
    im[i] = linear->lift.values ? 0 : vector[2L * i + 1];
    for (long j = 0; j < linear->lift.columns; j++) {
      re[i] += matrix_row(linear->lift, i)[j] * vector[2 * j];
      im[i] += matrix_row(linear->lift, i)[j] * vector[2 * j + 1];
    }
    for (int among = i >= model->n; among < 2; among++)
      largest[among] = larger(largest[among], hypot(re[i], im[i]) / linear->units[i]);
  }
  double size = largest[largest[0] < no_swing * largest[1]];
  for (int i = 0; i < 2 * model->size && size > 0; i++) shape.values[i] /= size;
  return shape;
}
