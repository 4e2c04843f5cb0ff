/* KLU's factors once more, as strips. A solve with them is rougher than KLU's, and several times as fast. */
#ifndef CDAE_LINEAR_FACTOR_COPY_H
#define CDAE_LINEAR_FACTOR_COPY_H

#include "base/pool.h"
#include <klu.h>

typedef struct factor_copy factor_copy;

/* For a factorisation in one block, with scaled rows. It serves until the pivots change. NULL if there is no memory. */
factor_copy *factor_copy_new(pool *pool, klu_symbolic *symbolic, klu_numeric *numeric, klu_common *common);
void factor_copy_free(factor_copy *copy); /* may be NULL */

void factor_copy_refresh(factor_copy *copy); /* after klu_refactor */
void factor_copy_use_singles(factor_copy *copy, bool single);
void factor_copy_solve(const factor_copy *copy, double *b);

#endif
