/* Linear least squares whose rows come in blocks. Each block has unknowns of its own, and all share some more. This is
 * the block angular form, and it is solved by Givens rotations.
 * Its cost is linear in the rows and in the blocks, and it never squares the condition number.
 *
 * The unknowns lie in a row: the shared ones, and then each block's own. A block's columns are its own unknowns, the
 * shared ones, and the right side. Its rows are kept as the triangle R of their QR factors, in a square of that width.
 */
#ifndef CDAE_LINEAR_ANGULAR_H
#define CDAE_LINEAR_ANGULAR_H

#include "base/pool.h"

/* Rotates one more row into a triangle. The row is lost. */
void triangle_add(double *triangle, int width, double *row);

/* Adds the rows of another triangle, times a weight. `row` is room for one. */
void triangle_merge(double *triangle, int width, const double *other, double weight, double *row);

double triangle_column_square(const double *triangle, int width, int column); /* the square of its length */

typedef struct {
  int blocks, own, shared;
  int width, count;  /* of a block's columns; of all unknowns */
  double *triangles; /* of the blocks, which the caller fills */

  /* Each unknown x adds the row damping * (x - target). If it is fixed, it is its target. */
  double *dampings, *targets;
  bool *fixed;

  double *factors, *corner, *row;
} angular;

angular *angular_new(pool *pool, int blocks, int own, int shared);

static inline double *angular_triangle(const angular *system, int block) {
  return system->triangles + (long)block * system->width * system->width;
}

/* The unknown in a column of a block. */
static inline int angular_unknown(const angular *system, int block, int column) {
  return column < system->own ? system->shared + block * system->own + column : column - system->own;
}

/* Every damping must be above 0. */
void angular_solve(angular *system, double *x);

/* By how much x lowers the blocks' sum of squares, without the dampings; and minus half its gradient at x = 0. */
double angular_gain(const angular *system, const double *x);
void angular_downhill(const angular *system, double *slopes);

/* After a solve: a row of R^-1, in the columns of the unknown's block. The product of two such rows is an entry of the
 * covariance (R^T R)^-1. */
void angular_inverse_row(const angular *system, int unknown, double *row);
double angular_covariance(const angular *system, int a, const double *row_a, int b, const double *row_b);

#endif
