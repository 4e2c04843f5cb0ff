/* Factorisations of dense matrices, which lie column by column. Each sum runs in one fixed order, so the bits are the
 * same on every processor. LAPACK's are not: with OpenBLAS they change even with the number of its threads. */
#ifndef CDAE_LINEAR_DENSE_H
#define CDAE_LINEAR_DENSE_H

#include <stdbool.h>

/* Replaces the square matrix a by its LU factors, with row pivots. False if it is singular. */
bool dense_factor(long size, double *a, int *pivots);

/* Replaces each of the `count` columns of b by the solution of a x = b. */
void dense_substitute(long size, const double *factors, const int *pivots, double *b, long count);

/* The rank that QR with column pivots reveals: takes the longest column, removes its direction from the others, and so
 * on, while one is longer than `tolerance` and at most `most` times. Returns how many it took, and lists them first in
 * `order`, which has room for all `count`. The columns are lost. */
int dense_pick_columns(double *columns, long length, int count, double tolerance, int most, int *order);

#endif
