/* One step of damped least squares, with a sparse Jacobian J of any shape and rank. With each unknown in its unit and
 * each row over its size, the step x minimises
 *   |J x + residuals|^2 + damping^2 (x^T (W + H) x - 2 x^T pull).
 * W is the diagonal of the weights. H is an optional curvature. With W = I and no H, the last term draws x to `pull`.
 */
#ifndef CDAE_LINEAR_SQUARES_H
#define CDAE_LINEAR_SQUARES_H

#include "linear/lu.h"

/* Where the pivots are expected, which decides the scaling and the ordering. */
typedef enum {
  OFF_DIAGONAL, /* for any damping */
  ON_DIAGONAL   /* faster, but the weights must be alike, and the damping above the root of rounding */
} pivoting;

typedef struct {
  pool *pool;
  int rows, columns;
  pattern pattern, curvature; /* of J, and of H's lower triangle */
  double *sizes;              /* of each row; above 0. INFINITY leaves the row out. */
  double *units, *weights;    /* of each unknown; if either is 0, the unknown is fixed */
  pivoting pivoting;
  double a; /* as in squares.c, for the last factorisation */
  double *values;
  double *solution; /* of the last solve: the scaled step, and then each row's multiplier times a */
  lu *lu;
} squares;

/* All sizes, units and weights start as 1. */
squares *squares_new(pool *pool, int rows, int columns, pattern pattern);

/* Orders the matrix. Call it before the first factorisation. */
void squares_analyse(squares *squares);

/* These never fail the trap. An entry that is not finite counts as 0. `residuals` and `pull` may be NULL, for zeros. */
bool squares_factor(squares *squares, const double *entries, const double *curvature, double damping);
void squares_solve(squares *squares, const double *residuals, const double *pull, double *step);

/* The root sum of squares of the scaled residuals. */
double squares_length(const squares *squares, const double *residuals);

#endif
