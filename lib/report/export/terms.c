/* The size of the terms in an expression, however they cancel. Its rounding is a share of that. */
#include "expr/build.h"
#include "report/export/parts.h"

/* What does not move is a constant of the step, and adds no rounding of its own. */
static node size_of(graph *graph, const node *sizes, node at) {
  return graph_depends(graph, at, ON_MOVING) ? sizes[at] : expr_abs(graph, at);
}

static node size_of_product(graph *graph, const node *sizes, node_record own) {
  node by_a = expr_mul(graph, size_of(graph, sizes, own.a), expr_abs(graph, own.b));
  node by_b = expr_mul(graph, expr_abs(graph, own.a), size_of(graph, sizes, own.b));
  return !graph_depends(graph, own.b, ON_MOVING)   ? by_a
         : !graph_depends(graph, own.a, ON_MOVING) ? by_b
                                                   : expr_add(graph, by_a, by_b);
}

/* From those of the operands. Any other function has a pure number as its value. */
static node find_size(graph *graph, const node *sizes, node at) {
  node_record own = graph_at(graph, at);
  if (own.op == OP_VARIABLE || own.op == OP_INVERSE) return expr_abs(graph, at);
  node a = size_of(graph, sizes, own.a);
  switch (own.op) {
  case OP_ADD:
  case OP_SUB: return expr_add(graph, a, size_of(graph, sizes, own.b));
  case OP_MUL:
  case OP_GATE: return size_of_product(graph, sizes, own);
  case OP_DIV: return expr_div(graph, size_of_product(graph, sizes, own), expr_mul(graph, own.b, own.b));
  case OP_NEG:
  case OP_WHOLE: return a;
  case OP_SQRT:
  case OP_NORM: return expr_unary(graph, OP_SQRT, a);
  case OP_POW: return expr_binary(graph, OP_POW, a, own.b);
  default: return expr_add(graph, expr_abs(graph, at), NODE_ONE);
  }
}

node_list export_term_sizes(pool *pool, const workspace *ws) {
  const cdae_model *model = ws->model;
  graph *graph = ws->graph;
  node unknown = graph_constant(graph, DBL_MAX);
  bool has_bodies = model->mechanism->bodies.count > 0; /* they state their sizes */
  node_list roots = {0};
  nodes_append(pool, &roots, model->live.force, model->n);
  nodes_append(pool, &roots, model->state_rates, model->state_count);
  nodes_append(pool, &roots, model->live.violation, model->m);
  nodes_append(pool, &roots, model->live.violation_rate, model->m);
  for (int i = 0; i < roots.count; i++) {
    bool of_state = i >= model->n && i < model->n + model->state_count;
    if ((has_bodies && !of_state) || graph_depends(graph, roots.items[i], ON_RESULTS)) roots.items[i] = unknown;
  }
  node *sizes = NEW(pool, node, graph->nodes.count);
  walk walk = {.pool = pool, .mask = ON_MOVING};
  walk_from(&walk, graph, roots.items, roots.count);
  for (const node *at = walk.order.items; at < END_OF(walk.order); at++) sizes[*at] = find_size(graph, sizes, *at);
  for (node *each = roots.items; each < END_OF(roots); each++) *each = size_of(graph, sizes, *each);
  return roots;
}
