/* An order of elimination for a saddle-point matrix [H G^T; G 0]. */
#ifndef CDAE_LINEAR_ORDER_H
#define CDAE_LINEAR_ORDER_H

#include "linear/sparse.h"

/* The first `primal` of `size` unknowns are H's. Each of the others comes after all of those that it touches, so no
 * pivot is zero where H is definite and G has full rank. The pattern holds the lower triangle. */
int *order_saddle(pool *pool, int primal, int size, const pattern *pattern);

#endif
