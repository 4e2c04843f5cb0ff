/* Turns the graph's expressions into short formulas. Each node is kept in two forms. One is as it was written, with
 * like terms collected. The other is multiplied out, so that everything that can cancel does; it is given up when it
 * grows too large, or when the budget of work is spent. */
#ifndef CDAE_EXPR_SIMPLIFY_H
#define CDAE_EXPR_SIMPLIFY_H

#include "expr/print/formula.h"

typedef struct simplifier {
  graph *graph;
  algebra *algebra;
  node_map written, expanded; /* by node */
  node_map arranged;          /* from an expanded formula to its shortest form */
  walk walk;
  long budget; /* of the algebra's work */

  /* What a LOOKUP node stands for. The formula of a SEGMENT is that of its argument. */
  formula (*look_up)(struct simplifier *simplifier, node lookup);
  void *context;
} simplifier;

simplifier *simplifier_new(pool *pool, graph *graph, algebra *algebra, long budget);
formula simplify(simplifier *simplifier, node root);

#endif
