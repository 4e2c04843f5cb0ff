/* A sparse matrix in block sparse rows (BSR), for one that is applied many times for each change of its values. Rows go
 * in groups of four, called block rows. Each stored block is 4 by 1, so multiplying it by an entry of x is
 * one vector instruction.
 *
 * In a triangular solve, each unknown would have to wait for the one before. So each block row is multiplied beforehand
 * by the inverse of its 4 by 4 diagonal part, and then gives four unknowns at once. Those small inverses add some
 * rounding. */
#ifndef CDAE_LINEAR_BSR_H
#define CDAE_LINEAR_BSR_H

#include "linear/sparse.h"

enum { BSR_ROWS = 4 };

typedef enum { BSR_PLAIN, BSR_LOWER, BSR_UPPER } bsr_shape;
typedef struct bsr_matrix bsr_matrix;

bsr_matrix *bsr_new(pool *pool, bsr_shape shape, int rows, int columns, const pattern *pattern);
bsr_matrix *bsr_new_full(pool *pool, int rows, int columns); /* plain, with its values column by column */
void bsr_fill(bsr_matrix *matrix, const double *values);

/* Chooses whether to read the values in single precision, which halves the memory traffic. bsr_fill goes back to
 * double. */
void bsr_use_singles(bsr_matrix *matrix, bool single);

/* Results have room up to a multiple of BSR_ROWS. */
void bsr_multiply(const bsr_matrix *plain, const double *x, double *product);
void bsr_solve(const bsr_matrix *triangle, double *x); /* in place; the room after x holds zeros */

#endif
