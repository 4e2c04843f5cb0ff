/* Pulling common factors out of sums. */
#ifndef CDAE_EXPR_FACTOR_H
#define CDAE_EXPR_FACTOR_H

#include "expr/print/formula.h"

/* Tries a few ways to factor a sum, and returns the shortest. It prefers a textbook's way, with one term for each
 * product of variables, as in (m1 + m2) x'^2. */
formula factor_arrange(algebra *algebra, formula sum);

#endif
