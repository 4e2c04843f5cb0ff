/* Visiting and rewriting expressions, with no recursion. */
#ifndef CDAE_EXPR_WALK_H
#define CDAE_EXPR_WALK_H

#include "expr/graph.h"

/* From nodes to numbers, NO_NODE where none is set. Starts as {.pool = pool}. */
typedef struct {
  pool *pool;
  int_list values;
} node_map;

static inline int map_get(const node_map *map, node n) {
  return (unsigned)n < (unsigned)map->values.count ? map->values.items[n] : NO_NODE;
}
void map_set(node_map *map, node n, int value);

/* Starts as {.pool = pool, .mask = ...}, and may serve many walks. */
typedef struct {
  pool *pool;
  unsigned mask;               /* only nodes that depend on one of these are visited */
  const node_map *skip;        /* optional: nodes that it has a value for are not */
  const node_map *definitions; /* optional: a variable's definition counts as its operand */
  node_list order;             /* the result: every node after its operands */
} walk;

/* Returns NO_NODE, or a variable whose definition leads back to itself. */
node walk_from(walk *walk, graph *graph, const node *roots, int count);

/* The first variable under `root` of a kind in `mask`, or NO_NODE. */
node walk_find_variable(graph *graph, node root, unsigned mask);

/* Replaces variables, and remembers its work from call to call. */
typedef struct rewriter {
  graph *graph;
  node_map definitions; /* variables to expressions that are rewritten in turn */
  node_map done;        /* nodes to their results; set a variable here to replace it as given */
  walk walk;
  node (*on_switch)(void *context, node rebuilt); /* optional: what a switch becomes */
  void *context;
  node circular; /* a variable that is defined by itself, or NO_NODE */
} rewriter;

/* `mask` covers all that is to be replaced. */
rewriter *rewriter_new(pool *pool, graph *graph, unsigned mask);
node rewrite(rewriter *rewriter, node root);
node *rewrite_all(rewriter *rewriter, pool *pool, const node *roots, int count);

/* The value of every node of the graph, in `values`, from the variables in `x`. One outside the layout is NaN. */
void graph_evaluate(const graph *graph, const layout *layout, const double *x, double *values);

#endif
