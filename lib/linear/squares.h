/* Damped least squares with a sparse matrix J of any shape and rank. In scaled unknowns x and rows, a step minimises
 *   |J x + misses|^2 + damping^2 |x - pull|^2. */
#ifndef CDAE_LINEAR_SQUARES_H
#define CDAE_LINEAR_SQUARES_H

#include "linear/lu.h"

typedef struct {
  int rows, columns;
  pattern pattern;
  double *sizes; /* of each row; above 0 */
  double *units; /* of each unknown; one of 0 keeps that unknown fixed */
  double damping;
  double *values, *work;
  lu *lu;
} squares;

/* All sizes and units start as 1. */
squares *squares_new(pool *pool, int rows, int columns, pattern pattern);

/* These never fail the trap. An entry that is not finite counts as 0. `pull` may be NULL. */
bool squares_factor(squares *squares, const double *entries, double damping);
void squares_solve(squares *squares, const double *misses, const double *pull, double *step);

/* The root sum of squares of the scaled misses. */
double squares_length(const squares *squares, const double *misses);

#endif
