#include "expr/walk.h"

#include "base/limits.h"
#include "expr/build.h"

static void extend(pool *pool, int_list *list, int count, int filler) {
  RESERVE(pool, *list, count);
  while (list->count < count) list->items[list->count++] = filler;
}

void map_set(node_map *map, node n, int value) {
  if (n >= map->values.count) extend(map->pool, &map->values, n + 64, NO_NODE);
  map->values.items[n] = value;
}

static inline __attribute__((always_inline)) void consider(const walk *walk, graph *graph, node n) {
  if (!graph_depends(graph, n, walk->mask) && walk->mask != ON_ANYTHING) return;
  if (graph->marks.items[n] == graph->epoch + 1 || (walk->skip && map_get(walk->skip, n) != NO_NODE)) return;
  PUSH(graph->pool, graph->stack, n);
}

/* The walk has met a node that it has not finished, so some definitions form a circle. The unfinished nodes on the
 * stack lie along that circle; this returns a variable among them. */
static node variable_on_circle(const graph *graph) {
  for (int i = graph->stack.count - 1; i >= 0; i--) {
    node open = ~graph->stack.items[i];
    if (open >= 0 && graph_op(graph, open) == OP_VARIABLE) return open;
  }
  return NO_NODE;
}

/* A depth-first search with a stack of its own. A node's mark is `epoch` once it is entered, and `epoch` + 1 once its
 * operands are done; raising the epoch clears all marks at once. An entry ~n on the stack means that n is to be
 * finished. */
node walk_from(walk *walk, graph *graph, const node *roots, int count) {
  extend(graph->pool, &graph->marks, graph->nodes.count, 0);
  int *marks = graph->marks.items;
  graph->epoch += 2;
  graph->stack.count = walk->order.count = 0;
  for (int i = count - 1; i >= 0; i--) consider(walk, graph, roots[i]);
  while (graph->stack.count) {
    node n = graph->stack.items[--graph->stack.count];
    if (n < 0) {
      marks[~n] = graph->epoch + 1;
      PUSH(walk->pool, walk->order, ~n);
      continue;
    }
    if (marks[n] == graph->epoch + 1) continue;
    if (marks[n] == graph->epoch) return variable_on_circle(graph);
    marks[n] = graph->epoch;
    PUSH(graph->pool, graph->stack, ~n);
    node_record record = graph_at(graph, n);
    if (op_operands((op)record.op)) {
      if (record.b != record.a) consider(walk, graph, record.b);
      consider(walk, graph, record.a);
    } else if (walk->definitions && map_get(walk->definitions, n) != NO_NODE) {
      consider(walk, graph, map_get(walk->definitions, n));
    }
  }
  graph->visits += walk->order.count + 1;
  if (graph->visits > LIMIT_GRAPH_VISITS)
    fail(pool_trap(graph->pool), CDAE_ERROR_LIMIT, "the derivation passes the limit of %d operations visited",
         LIMIT_GRAPH_VISITS);
  return NO_NODE;
}

node walk_find_variable(graph *graph, node root, unsigned mask) {
  if (!graph_depends(graph, root, mask)) return NO_NODE;
  while (graph_op(graph, root) != OP_VARIABLE) {
    node_record record = graph_at(graph, root);
    root = graph_depends(graph, record.a, mask) ? record.a : record.b;
  }
  return root;
}

rewriter *rewriter_new(pool *pool, graph *graph, unsigned mask) {
  rewriter *made = NEW(pool, rewriter, 1);
  *made = (rewriter){.graph = graph, .definitions.pool = pool, .done.pool = pool, .circular = NO_NODE};
  made->walk = (walk){.pool = pool, .mask = mask, .skip = &made->done, .definitions = &made->definitions};
  return made;
}

static node result(const rewriter *rewriter, node n) {
  node done = map_get(&rewriter->done, n);
  return done == NO_NODE ? n : done;
}

static node rebuild(rewriter *rewriter, node n) {
  node_record record = graph_at(rewriter->graph, n);
  if (!op_operands((op)record.op)) {
    node definition = map_get(&rewriter->definitions, n);
    return definition == NO_NODE ? n : result(rewriter, definition);
  }
  node a = result(rewriter, record.a);
  node b = result(rewriter, record.b);
  if (a != record.a || b != record.b) n = expr_binary(rewriter->graph, (op)record.op, a, b);
  if (!rewriter->on_switch || !op_is_switch((op)record.op)) return n;
  node core = graph_without_sign(rewriter->graph, n);
  bool negated = core != n;
  if (!op_is_switch(graph_op(rewriter->graph, core))) return n;
  core = rewriter->on_switch(rewriter->context, core);
  return negated ? expr_neg(rewriter->graph, core) : core;
}

node rewrite(rewriter *rewriter, node root) {
  if (!graph_depends(rewriter->graph, root, rewriter->walk.mask)) return root;
  node circular = walk_from(&rewriter->walk, rewriter->graph, &root, 1);
  if (circular != NO_NODE) {
    rewriter->circular = circular;
    return root;
  }
  for (int i = 0; i < rewriter->walk.order.count; i++) {
    node n = rewriter->walk.order.items[i];
    map_set(&rewriter->done, n, rebuild(rewriter, n));
  }
  return result(rewriter, root);
}

node *rewrite_all(rewriter *rewriter, pool *pool, const node *roots, int count) {
  node *made = NEW(pool, node, count);
  for (int i = 0; i < count; i++) made[i] = rewrite(rewriter, roots[i]);
  return made;
}

void graph_evaluate(const graph *graph, const layout *layout, const double *x, double *values) {
  for (node n = 0; n < graph->nodes.count; n++) {
    node_record record = graph_at(graph, n);
    if (record.op == OP_CONSTANT)
      values[n] = graph_value(graph, n);
    else if (record.op != OP_VARIABLE)
      values[n] = op_apply((op)record.op, values[record.a], values[record.b], graph->data.items);
    else
      values[n] =
          record.b < layout_count(layout, (variable_kind)record.a) ? x[layout->start[record.a] + record.b] : NAN;
  }
}
