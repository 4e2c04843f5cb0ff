/* Exact derivatives of expressions. Differentiating a node adds only a few new nodes, so a derivative is at most a few
 * times as large as its expression. */
#ifndef CDAE_EXPR_DERIVE_H
#define CDAE_EXPR_DERIVE_H

#include "expr/walk.h"

/* Forward mode: the derivative along given changes of the variables. It remembers its work from call to call. */
typedef struct {
  graph *graph;
  node_map done; /* nodes to their derivatives; a variable that is not set here has derivative 0 */
  walk walk;
  bool in_time, with_accelerations;
} tangent;

/* Along the changes that the caller sets in `done`, for variables of the kinds in `mask`. */
tangent *tangent_new(pool *pool, graph *graph, unsigned mask);

/* The total time derivative; without accelerations, the part of it that is left when q'' = 0. */
tangent *tangent_in_time(pool *pool, graph *graph, bool with_accelerations);

node tangent_of(tangent *tangent, node root);

/* The derivative of one operation by its first operand, or by its second. */
node expr_partial(graph *graph, node n, bool second);

/* A sparse matrix of expressions. */
typedef struct {
  int row, column;
  node value;
} entry;
typedef LIST(entry) entry_list;

/* Reverse mode: one sweep from the roots gives the derivatives by all variables of the kinds in `mask`. The column of a
 * variable is start[kind] + index. */
typedef struct adjoint adjoint;
adjoint *adjoint_new(pool *pool, graph *graph, unsigned mask, const layout *columns); /* NULL: all kinds start at 0 */

/* Appends, as `row`, the nonzero entries of the sum of weights[i] * gradient(roots[i]), by rising column.
 * The weights are not differentiated; NULL makes them 1. `out` grows in `pool`. */
void adjoint_row(adjoint *adjoint, const node *roots, const node *weights, int count, int row, pool *pool,
                 entry_list *out);

/* The same sum as a dense array, for one kind of variable. */
node *expr_gradient(pool *pool, graph *graph, const node *roots, const node *weights, int count, variable_kind kind,
                    int size);

/* The Jacobian of `rows`, row by row. */
entry_list expr_jacobian(pool *pool, graph *graph, const node *rows, int count, unsigned mask, const layout *columns);

#endif
