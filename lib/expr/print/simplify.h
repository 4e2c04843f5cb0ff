/* From the graph to short formulas. Each node is kept in two forms: as it was written, with like terms collected; and
 * multiplied out, where all that can cancel does. The second is given up when it grows large or the budget is spent. */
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
