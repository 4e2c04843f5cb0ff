/* Recognises abs, if, min, max, mod and the periodic waves, which the graph holds only as signs, gates and floors, so
 * that they print as they were written. A condition used as a number is if(condition, 1, 0). Each `branch_find`
 * function returns NO_FORMULA if it recognises nothing. */
#ifndef CDAE_EXPR_BRANCH_H
#define CDAE_EXPR_BRANCH_H

#include "expr/print/formula.h"

formula branch_positive(algebra *algebra, formula x); /* 1 where x > 0, else 0 */
formula branch_choose(algebra *algebra, formula truth, formula then, formula otherwise);

formula branch_find_in_product(algebra *algebra, formula sign, formula x);       /* abs */
formula branch_find_in_sum(algebra *algebra, formula a, double sign, formula b); /* not, if, min, max, mod, waves */

#endif
