/* Makes expressions, and simplifies them as far as their operands alone show: x + 0, 1*x, x - x, and constants. */
#ifndef CDAE_EXPR_BUILD_H
#define CDAE_EXPR_BUILD_H

#include "expr/graph.h"

node expr_add(graph *graph, node a, node b);
node expr_sub(graph *graph, node a, node b);
node expr_mul(graph *graph, node a, node b);
node expr_div(graph *graph, node a, node b);
node expr_neg(graph *graph, node a);
node expr_scale(graph *graph, double factor, node a);
node expr_unary(graph *graph, op op, node a);
node expr_binary(graph *graph, op op, node a, node b); /* any operation; one with one operand ignores b */

/* Adds the terms in pairs, and then those sums in pairs, so that the depth and the rounding grow only with the
 * logarithm of the count. Overwrites `terms`. */
node expr_sum(graph *graph, node *terms, int count);

/* Conditions are 1 or 0. */
node expr_less(graph *graph, node a, node b);
node expr_not(graph *graph, node condition);
node expr_or(graph *graph, node a, node b);
node expr_if(graph *graph, node condition, node then, node otherwise);
node expr_abs(graph *graph, node a);
node expr_min(graph *graph, node a, node b);
node expr_max(graph *graph, node a, node b);

#endif
