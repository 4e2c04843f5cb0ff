/* Pivoted LU of a square matrix with a fixed pattern: by dense.h, or by KLU when it is sparse. */
#ifndef CDAE_LINEAR_LU_H
#define CDAE_LINEAR_LU_H

#include "linear/sparse.h"

typedef struct lu lu;

/* `rough` allows a faster solve with more rounding, for an iteration that corrects itself. */
lu *lu_new(pool *pool, int size, const pattern *pattern, bool rough);

/* For a matrix whose pivots lie mostly off its diagonal: ordered so that no choice of rows adds much fill. */
lu *lu_new_off_diagonal(pool *pool, int size, const pattern *pattern);

/* These two never fail the trap. False means singular, not finite, or out of memory. */
bool lu_factor(lu *lu, const double *values);
void lu_solve(lu *lu, double *b);

/* Whether a rough sparse solve reads its factors in single precision, until the next factorisation. */
void lu_use_singles(lu *lu, bool single);

/* Fails the trap if a factorisation ran out of memory. */
void lu_check_memory(const lu *lu);

#endif
