/* Whether a matrix K is positive definite on the null space of some rows G. By Sylvester's law of inertia, it is if
 * L D L^T of [K, G^T; G, 0] has one negative pivot for each row, and no more. Only K's symmetric part counts. */
#ifndef CDAE_LINEAR_INERTIA_H
#define CDAE_LINEAR_INERTIA_H

#include "linear/ldl.h"

typedef struct {
  pool *pool;
  int n, rows;
  pattern entries; /* K in the first n rows, and G below it */
  ldl_plan *plan;
} inertia;

/* NULL if a factorisation would take too long. */
inertia *inertia_new(pool *pool, int n, int rows, pattern entries);

/* For K with `shifts` added to its diagonal. A direction in which K is 0, to rounding, passes. The columns should have
 * like units. */
bool inertia_is_positive(const inertia *inertia, const double *values, const double *shifts);

#endif
