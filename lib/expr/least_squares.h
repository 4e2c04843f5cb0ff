/* Linear least squares as expressions, with no pivoting and so no switch: one formula serves for all values. */
#ifndef CDAE_EXPR_LEAST_SQUARES_H
#define CDAE_EXPR_LEAST_SQUARES_H

#include "expr/graph.h"

/* `columns` holds `unknowns` independent columns of A and then `sides` right sides b, each of `rows` entries, and is
 * overwritten. Returns, side by side, each x that makes |A x - b| least. Each b is left as its b - A x. */
node *expr_least_squares(pool *pool, graph *graph, node *columns, long rows, long unknowns, long sides);

node expr_dot(graph *graph, const node *a, const node *b, long count);

#endif
