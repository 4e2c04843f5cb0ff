/* Dense matrices, row by row. */
#ifndef CDAE_LINEAR_MATRIX_H
#define CDAE_LINEAR_MATRIX_H

#include "base/pool.h"

typedef struct {
  int rows, columns;
  double *values;
} matrix;

static inline double *matrix_row(matrix a, int row) { return a.values + (long)row * a.columns; }

matrix matrix_new(pool *pool, int rows, int columns); /* of zeros */
matrix matrix_block(pool *pool, matrix a, int first_row, int rows, int first_column, int columns);
matrix matrix_transpose(pool *pool, matrix a);
matrix matrix_product(pool *pool, double factor, matrix a, matrix b);

/* exp(factor * a) - I, to full precision even where that is small. */
matrix matrix_expm1(pool *pool, double factor, matrix a);

/* Replaces b by the solution of a x = b. False if the square matrix a is singular. */
bool matrix_solve(pool *pool, matrix a, matrix b);

/* Picks, among `count` rows from `first`, the earliest whose length is at least `share` of the longest and above
 * `tolerance`, and removes its direction from all rows. Returns it, or -1. */
int matrix_pick_row(matrix a, int first, int count, double share, double tolerance);

/* Takes the directions of the rows above, which are orthonormal, out of a row, and scales it to length 1. False if no
 * more than `least` of its length is left. */
bool matrix_orthonormalise_row(matrix a, int row, double least);

/* Row k of `values` is an eigenvalue as (re, im), and row k of `vectors` its vector, in such pairs. False if the
 * iteration does not converge. */
bool matrix_eigen(pool *pool, matrix a, matrix *values, matrix *vectors);

/* How often 0 is an eigenvalue, to rounding. */
int matrix_zero_multiplicity(pool *pool, matrix a);

#endif
