/* Which rows of a matrix are independent. */
#ifndef CDAE_LINEAR_RANK_H
#define CDAE_LINEAR_RANK_H

#include "linear/matrix.h"
#include "linear/sparse.h"

typedef struct {
  int rows, columns;
  pattern pattern;
  double *values;
} sparse_matrix;

/* Scales each row to its entry of `lengths` (NULL: 1); a row shorter than `noise` becomes 0. */
void rank_normalise(pool *pool, sparse_matrix *matrix, const double *lengths, double noise);

/* Marks independent rows, longer ones first, and returns how many: at most `most`, and none that adds less than
 * `tolerance` to those before it. Rows should be about 1 long. */
int rank_select(pool *pool, const sparse_matrix *matrix, double tolerance, int most, bool *kept);

/* Orthonormal rows that span the null space of independent rows; without values if they are not independent. */
matrix rank_null_space(pool *pool, const sparse_matrix *rows);

/* Marks the rows that take part, by more than `share` of the largest, in the combinations that come nearest to zero.
 * Combinations shorter than `resolution` count alike. */
void rank_involved(pool *pool, const sparse_matrix *matrix, double resolution, double share, bool *involved);

#endif
