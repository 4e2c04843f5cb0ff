#include "linear/angular.h"

#include <math.h>

void triangle_add(double *triangle, int width, double *row) {
  for (int k = 0; k < width; k++) {
    double *upper = triangle + (long)k * width;
    double length = row[k] == 0 ? 0 : sqrt(upper[k] * upper[k] + row[k] * row[k]);
    if (length == 0) continue;
    double cosine = upper[k] / length, sine = row[k] / length;
    upper[k] = length;
    for (int j = k + 1; j < width; j++) {
      double above = upper[j];
      upper[j] = cosine * above + sine * row[j];
      row[j] = cosine * row[j] - sine * above;
    }
  }
}

void triangle_merge(double *triangle, int width, const double *other, double weight, double *row) {
  for (long k = 0; k < width; k++) {
    for (int j = 0; j < width; j++) row[j] = weight * other[k * width + j];
    triangle_add(triangle, width, row);
  }
}

double triangle_column_square(const double *triangle, int width, int column) {
  double sum = 0;
  for (long k = 0; k <= column; k++) sum += triangle[k * width + column] * triangle[k * width + column];
  return sum;
}

angular *angular_new(pool *pool, int blocks, int own, int shared) {
  int width = own + shared + 1, count = shared + blocks * own;
  angular *made = NEW(pool, angular, 1);
  *made = (angular){blocks, own, shared, width, count, .triangles = NEW(pool, double, (long)blocks *width *width)};
  made->dampings = NEW(pool, double, count);
  made->targets = NEW(pool, double, count);
  made->fixed = NEW(pool, bool, count);
  made->factors = NEW(pool, double, (long)blocks *width *width);
  made->corner = NEW(pool, double, (long)width *width);
  made->row = NEW(pool, double, width);
  return made;
}

static double *factors_of(const angular *system, int block) {
  return system->factors + (long)block * system->width * system->width;
}

/* Row k of a block's R: the block's own, or else the corner's, which all blocks share. */
static const double *row_of(const angular *system, int block, int k) {
  return (k < system->own ? factors_of(system, block) : system->corner) + (long)k * system->width;
}

/* Starts a triangle with the dampings of these columns. */
static void start_triangle(const angular *system, double *triangle, int block, int first, int end) {
  int width = system->width;
  ZERO(triangle, (long)width * width);
  for (long k = first; k < end; k++) {
    int i = angular_unknown(system, block, (int)k);
    triangle[k * width + k] = system->dampings[i];
    triangle[k * width + width - 1] = system->dampings[i] * system->targets[i];
  }
}

/* Eliminates the block's own unknowns, and passes what is left of its rows to the corner. */
static void factor_block(angular *system, int block) {
  int width = system->width, last = width - 1;
  double *factors = factors_of(system, block), *row = system->row;
  start_triangle(system, factors, block, 0, system->own);
  for (long k = 0; k < last; k++) {
    COPY(row, angular_triangle(system, block) + k * width, width);
    for (int j = 0; j < last; j++) {
      int i = angular_unknown(system, block, j);
      if (!system->fixed[i]) continue;
      row[last] -= row[j] * system->targets[i];
      row[j] = 0;
    }
    triangle_add(factors, width, row);
  }
  for (long k = system->own; k < last; k++) triangle_add(system->corner, width, COPY(row, factors + k * width, width));
}

static void substitute(const angular *system, int block, int first, int end, double *x) {
  int last = system->width - 1;
  for (int k = end - 1; k >= first; k--) {
    const double *row = row_of(system, block, k);
    double sum = row[last];
    for (int j = k + 1; j < last; j++) sum -= row[j] * x[angular_unknown(system, block, j)];
    int i = angular_unknown(system, block, k);
    x[i] = system->fixed[i] ? system->targets[i] : sum / row[k];
  }
}

void angular_solve(angular *system, double *x) {
  start_triangle(system, system->corner, 0, system->own, system->width - 1);
  for (int block = 0; block < system->blocks; block++) factor_block(system, block);
  substitute(system, 0, system->own, system->width - 1, x);
  for (int block = 0; block < system->blocks; block++) substitute(system, block, 0, system->own, x);
}

/* |b|^2 - |b - R x|^2, in a form that does not cancel. */
double angular_gain(const angular *system, const double *x) {
  int last = system->width - 1;
  double gain = 0;
  for (int block = 0; block < system->blocks; block++)
    for (int k = 0; k < last; k++) {
      const double *row = angular_triangle(system, block) + (long)k * system->width;
      double change = 0;
      for (int j = k; j < last; j++) change += row[j] * x[angular_unknown(system, block, j)];
      gain += change * (2 * row[last] - change);
    }
  return gain;
}

void angular_downhill(const angular *system, double *slopes) {
  int last = system->width - 1;
  ZERO(slopes, system->count);
  for (int block = 0; block < system->blocks; block++)
    for (int k = 0; k < last; k++) {
      const double *row = angular_triangle(system, block) + (long)k * system->width;
      for (int j = k; j < last; j++) slopes[angular_unknown(system, block, j)] += row[j] * row[last];
    }
}

static int block_of(const angular *system, int unknown) {
  return unknown < system->shared ? 0 : (unknown - system->shared) / system->own;
}

/* Solves R^T row = e by forward substitution. */
void angular_inverse_row(const angular *system, int unknown, double *row) {
  int block = block_of(system, unknown), last = system->width - 1;
  for (int k = 0; k < last; k++) row[k] = angular_unknown(system, block, k) == unknown;
  for (int k = 0; k < last; k++) {
    const double *upper = row_of(system, block, k);
    row[k] /= upper[k];
    for (int j = k + 1; j < last; j++) row[j] -= row[k] * upper[j];
  }
}

double angular_covariance(const angular *system, int a, const double *row_a, int b, const double *row_b) {
  double sum = 0;
  for (int k = block_of(system, a) == block_of(system, b) ? 0 : system->own; k < system->width - 1; k++)
    sum += row_a[k] * row_b[k];
  return sum;
}
