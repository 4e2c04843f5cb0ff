/* L D L^T with expressions as its entries: carries out a plan of ldl.h, and gives formulas for the solution. */
#ifndef CDAE_SOLVE_ELIMINATE_H
#define CDAE_SOLVE_ELIMINATE_H

#include "expr/graph.h"
#include "linear/ldl.h"

typedef struct {
  graph *graph;
  const ldl_plan *plan;
  node *factor; /* as in ldl.h, but a column that no other changes is not divided by its pivot */
  node *reciprocals;
} factored;

factored eliminate_factor(pool *pool, graph *graph, const ldl_plan *plan, const node *values);
void eliminate_solve(pool *pool, const factored *factored, node *b);

#endif
