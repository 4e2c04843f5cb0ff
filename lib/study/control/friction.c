/* Finds the switches of dry friction, and writes the equations with their shares. It follows the rules of a run: a
 * sign is the share everywhere, but a comparison such as x' > 0 has a part of it only where it does the holding. */
#include "study/control/friction.h"

#include "expr/build.h"

/* If n is abs(g) = sign(g) g, that sign; else NO_NODE. */
static node sign_in_size(graph *graph, node n) {
  node_record product = graph_at(graph, n);
  for (int side = 0; side < 2 && product.op == OP_MUL; side++) {
    node sign = side ? product.b : product.a;
    if (graph_op(graph, sign) == OP_SIGN &&
        graph_without_sign(graph, expr_unary(graph, OP_SIGN, side ? product.a : product.b)) == sign)
      return sign;
  }
  return NO_NODE;
}

friction_list friction_switches(pool *pool, workspace *ws) {
  graph *graph = ws->graph;
  walk walk = {.pool = pool, .mask = ON_SWITCH};
  walk_from(&walk, graph, ws->model->written.force, ws->n);
  friction_list made = {0};
  for (int k = 0; k < walk.order.count; k++) {
    node_record record = graph_at(graph, walk.order.items[k]);
    if (record.op == OP_SIGN && (record.depends & ON(VAR_RATE)) && !(record.depends & ON_CHANGING & ~ON_MOVING) &&
        sign_in_size(graph, record.a) == NO_NODE)
      PUSH(pool, made, (friction){walk.order.items[k], 0});
  }
  return made;
}

typedef struct {
  workspace *ws;
  rewriter *made;
  node_map owners; /* from each sign, and each of its comparisons, to its place in the list */
  node_map graded; /* from each node that varies with a share, to its value with shares in the comparisons too */
  walk walk;
} sticker;

static node graded_or_same(const sticker *sticker, node n) {
  node graded = map_get(&sticker->graded, n);
  return graded == NO_NODE ? rewrite(sticker->made, n) : graded;
}

/* A condition between 0 and 1 mixes the two branches of its `if`. */
static void grade_forces(sticker *sticker) {
  graph *graph = sticker->ws->graph;
  walk_from(&sticker->walk, graph, sticker->ws->model->written.force, sticker->ws->n);
  for (int k = 0; k < sticker->walk.order.count; k++) {
    node n = sticker->walk.order.items[k];
    node_record record = graph_at(graph, n);
    bool is_first_graded = map_get(&sticker->graded, record.a) != NO_NODE;
    if (op_is_stepwise((op)record.op) || map_get(&sticker->made->done, n) == NODE_ZERO ||
        (!is_first_graded && map_get(&sticker->graded, record.b) == NO_NODE))
      continue;
    node a = graded_or_same(sticker, record.a);
    node b = graded_or_same(sticker, record.b);
    map_set(&sticker->graded, n,
            expr_binary(graph, record.op == OP_GATE && is_first_graded ? OP_MUL : (op)record.op, a, b));
  }
}

/* A friction holds in the rows of the rates that its slip depends on. A value that such a row computes from it is the
 * same wherever else it is used. `foreign` marks the nodes that hold a comparison of some other friction. */
static void adopt_holding_values(sticker *sticker, int row, const int_list *own, int *last_rows, bool *foreign) {
  graph *graph = sticker->ws->graph;
  for (int k = 0; k < own->count; k++) last_rows[own->items[k]] = row + 1;
  walk_from(&sticker->walk, graph, &sticker->ws->model->written.force[row], 1);
  for (int k = 0; k < sticker->walk.order.count; k++) {
    node n = sticker->walk.order.items[k];
    node_record record = graph_at(graph, n);
    int owner = map_get(&sticker->owners, n);
    if (map_get(&sticker->graded, n) == NO_NODE) continue;
    foreign[n] =
        owner >= 0 ? record.op == OP_POSITIVE && last_rows[owner] != row + 1 : foreign[record.a] || foreign[record.b];
    if (!foreign[n] && !graph_is_condition(graph, n)) map_set(&sticker->made->done, n, map_get(&sticker->graded, n));
  }
}

static void place_share(sticker *sticker, int k, node sign) {
  graph *graph = sticker->ws->graph;
  node share = graph_variable(graph, VAR_WORK, FIRST_SHARE + k);
  map_set(&sticker->owners, sign, k);
  map_set(&sticker->made->done, sign, share);
  map_set(&sticker->graded, sign, share);
  for (int side = -1; side <= 1; side += 2) {
    node comparison = expr_unary(graph, OP_POSITIVE, expr_scale(graph, side, sign));
    map_set(&sticker->owners, comparison, k);
    map_set(&sticker->made->done, comparison, NODE_ZERO);
    map_set(&sticker->graded, comparison,
            expr_scale(graph, 0.5, expr_add(graph, NODE_ONE, expr_scale(graph, side, share))));
  }
}

rewriter *friction_rewriter(pool *pool, workspace *ws, friction_list frictions) {
  graph *graph = ws->graph;
  if (frictions.count <= 0) return rewriter_new(pool, graph, 0);
  sticker sticker = {
      ws, rewriter_new(pool, graph, ON_SWITCH), {.pool = pool}, {.pool = pool}, {.pool = pool, .mask = ON_SWITCH}};
  int_list *own = NEW(pool, int_list, ws->n);
  walk rates = {.pool = pool, .mask = ON(VAR_RATE)};
  for (int k = 0; k < frictions.count; k++) {
    place_share(&sticker, k, frictions.items[k].sign);
    ws->work[FIRST_SHARE + k] = frictions.items[k].share;
    walk_from(&rates, graph, &frictions.items[k].sign, 1);
    for (int i = 0; i < rates.order.count; i++)
      if (graph_is_variable(graph, rates.order.items[i], VAR_RATE))
        PUSH(pool, own[graph_at(graph, rates.order.items[i]).b], k);
  }
  for (node n = 0, count = graph->nodes.count; n < count; n++) { /* the size of a slip is 0, whatever its rounding */
    node sign = graph_depends(graph, n, ON(VAR_RATE)) ? sign_in_size(graph, n) : NO_NODE;
    if (sign != NO_NODE && map_get(&sticker.owners, sign) >= 0) map_set(&sticker.made->done, n, NODE_ZERO);
  }
  grade_forces(&sticker);
  int *last_rows = NEW(pool, int, frictions.count);
  bool *foreign = NEW(pool, bool, ws->model->graph->nodes.count);
  for (int row = 0; row < ws->n; row++) adopt_holding_values(&sticker, row, &own[row], last_rows, foreign);
  return sticker.made;
}
