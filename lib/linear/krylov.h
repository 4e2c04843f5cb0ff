/* The largest eigenvalues of a real operator, by the block Arnoldi method with thick restarts. A block finds an
 * eigenvalue as often as it is repeated, up to the block's width. */
#ifndef CDAE_LINEAR_KRYLOV_H
#define CDAE_LINEAR_KRYLOV_H

#include "linear/matrix.h"

typedef void krylov_operator(void *user, const double *in, double *out);

/* By falling size, in pairs (re, im) as from matrix_eigen; a conjugate pair stays whole, the upper one first. */
typedef struct {
  matrix values, vectors;
  double *errors; /* |A x - value x| / |value x| */
} ritz_pairs;

/* One cycle. The rows of `block` begin the space, which has `depth` times as many. They are replaced by real vectors
 * that span the best pairs. There are fewer pairs than rows only if the operator has no more; none if LAPACK fails. */
ritz_pairs krylov_cycle(pool *pool, krylov_operator *apply, void *user, matrix block, int depth);

#endif
