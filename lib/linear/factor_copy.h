/* A copy of KLU's factors L and U in block sparse rows (bsr.h). Solving with it is several times as fast as with KLU,
 * and has somewhat more rounding. */
#ifndef CDAE_LINEAR_FACTOR_COPY_H
#define CDAE_LINEAR_FACTOR_COPY_H

#include "base/pool.h"
#include <klu.h>

typedef struct factor_copy factor_copy;

/* KLU must have factored with scaled rows, and without its block triangular form. The copy is valid until the pivots
 * change. NULL if there is no memory. */
factor_copy *factor_copy_new(pool *pool, klu_symbolic *symbolic, klu_numeric *numeric, klu_common *common);
void factor_copy_free(factor_copy *copy); /* may be NULL */

void factor_copy_refresh(factor_copy *copy); /* after klu_refactor */
void factor_copy_use_singles(factor_copy *copy, bool single);
void factor_copy_solve(const factor_copy *copy, double *b);

#endif
