/* A sparse matrix that is used many times for each change of its values. Its rows go in blocks of four, and a block of
 * the result is a sum of strips: four entries of one column, times one number.
 *
 * A substitution would wait for each unknown in turn. So a triangle has the inverse of each diagonal block multiplied
 * in beforehand, and gives four unknowns at once, with the added rounding of those small inverses. */
#ifndef CDAE_LINEAR_BSR_H
#define CDAE_LINEAR_BSR_H

#include "linear/sparse.h"

enum { BSR_ROWS = 4 };

typedef enum { BSR_PLAIN, BSR_LOWER, BSR_UPPER } bsr_shape;
typedef struct bsr_matrix bsr_matrix;

bsr_matrix *bsr_new(pool *pool, bsr_shape shape, int rows, int columns, const pattern *pattern);
bsr_matrix *bsr_new_full(pool *pool, int rows, int columns); /* plain, with its values column by column */
void bsr_fill(bsr_matrix *strips, const double *values);

/* Whether to read the values in single precision, which is half the memory, until they are next filled. */
void bsr_use_singles(bsr_matrix *strips, bool single);

/* Results have room up to a multiple of BSR_ROWS. */
void bsr_multiply(const bsr_matrix *plain, const double *x, double *product);
void bsr_solve(const bsr_matrix *triangle, double *x); /* in place; the room after x holds zeros */

#endif
