/* Pulling common factors out of sums. */
#ifndef CDAE_EXPR_FACTOR_H
#define CDAE_EXPR_FACTOR_H

#include "expr/print/formula.h"

/* What all terms share, times the primitive sum of what is left. */
formula factor_common(algebra *algebra, formula sum);

/* The shortest of a few arrangements. It leans to a textbook's: one term for each product of variables. */
formula factor_arrange(algebra *algebra, formula sum);

#endif
