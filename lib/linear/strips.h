/* A sparse matrix that is used many times for each change of its values. Its rows go in blocks of four, and a block of
 * the result is a sum of strips: four entries of one column, times one number.
 *
 * A substitution would wait for each unknown in turn. So a triangle has the inverse of each diagonal block multiplied
 * in beforehand, and gives four unknowns at once, with the added rounding of those small inverses. */
#ifndef CDAE_LINEAR_STRIPS_H
#define CDAE_LINEAR_STRIPS_H

#include "linear/sparse.h"

enum { STRIP_ROWS = 4 };

typedef enum { STRIPS_PLAIN, STRIPS_LOWER, STRIPS_UPPER } strips_shape;
typedef struct strips strips;

strips *strips_new(pool *pool, strips_shape shape, int rows, int columns, const pattern *pattern);
strips *strips_new_full(pool *pool, int rows, int columns); /* plain, with its values column by column */
void strips_fill(strips *strips, const double *values);

/* Whether to read the values in single precision, which is half the memory, until they are next filled. */
void strips_use_singles(strips *strips, bool single);

/* Results have room up to a multiple of STRIP_ROWS. */
void strips_multiply(const strips *plain, const double *x, double *product);
void strips_solve(const strips *triangle, double *x); /* in place; the room after x holds zeros */

#endif
