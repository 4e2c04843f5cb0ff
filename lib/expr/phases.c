#include "expr/phases.h"

#include "expr/build.h"
#include "expr/walk.h"

/* The formula needs both sin u and cos u, so it saves a call only from the third wave on. */
enum { FEWEST_WAVES = 3 };

/* The argument of a wave, as base + phase. */
typedef struct {
  node base, phase;
} angle;

static bool is_drive(const graph *graph, node n) {
  return (graph_op(graph, n) == OP_SIN || graph_op(graph, n) == OP_COS) &&
         !graph_depends(graph, n, ON_ANYTHING & ~(ON(VAR_TIME) | ON_FIXED));
}

static angle angle_of(graph *graph, node wave) {
  node argument = graph_at(graph, wave).a;
  node_record sum = graph_at(graph, argument);
  if (sum.op == OP_ADD && !graph_depends(graph, sum.a, ON_CHANGING)) return (angle){sum.b, sum.a};
  if ((sum.op == OP_ADD || sum.op == OP_SUB) && !graph_depends(graph, sum.b, ON_CHANGING))
    return (angle){sum.a, sum.op == OP_ADD ? sum.b : expr_neg(graph, sum.b)};
  return (angle){argument, NODE_ZERO};
}

static node expanded(graph *graph, op wave, angle angle) {
  node along = expr_mul(graph, expr_unary(graph, wave, angle.base), expr_unary(graph, OP_COS, angle.phase));
  node other = expr_unary(graph, wave == OP_SIN ? OP_COS : OP_SIN, angle.base);
  node across = expr_mul(graph, other, expr_unary(graph, OP_SIN, angle.phase));
  return wave == OP_SIN ? expr_add(graph, along, across) : expr_sub(graph, along, across);
}

/* Lists the waves that may safely be rewritten. The new form's rounding error is a share of the wave's amplitude, even
 * where the wave itself is near 0. That is harmless in a sum with constant gains. It is not under a root, or in a
 * quotient such as sin(u + c)/(u + c); a node in such a place is marked as fragile. */
static node_list safe_drives(pool *pool, const graph *graph, const node_list *order) {
  bool *fragile = NEW(pool, bool, graph->nodes.count);
  node_list drives = {0};
  for (int i = order->count - 1; i >= 0; i--) {
    node n = order->items[i];
    node_record record = graph_at(graph, n);
    if (!fragile[n] && is_drive(graph, n)) PUSH(pool, drives, n);
    if (!op_operands((op)record.op)) continue;
    bool is_sum = record.op == OP_ADD || record.op == OP_SUB || record.op == OP_NEG;
    bool scales_a = (record.op == OP_MUL || record.op == OP_DIV) && !graph_depends(graph, record.b, ON_CHANGING);
    bool scales_b = record.op == OP_MUL && !graph_depends(graph, record.a, ON_CHANGING);
    fragile[record.a] |= fragile[n] || !(is_sum || scales_a);
    fragile[record.b] |= fragile[n] || !(is_sum || scales_b);
  }
  return drives;
}

node *share_phases(pool *pool, graph *graph, const node *roots, int count) {
  walk walk = {.pool = pool, .mask = ON(VAR_TIME)};
  walk_from(&walk, graph, roots, count);
  node_list waves = safe_drives(pool, graph, &walk.order);
  int *users = NEW(pool, int, graph->nodes.count); /* of each base */
  for (int i = 0; i < waves.count; i++) users[angle_of(graph, waves.items[i]).base]++;
  rewriter *shared = rewriter_new(pool, graph, ON(VAR_TIME));
  for (int i = 0; i < waves.count; i++) {
    angle angle = angle_of(graph, waves.items[i]);
    if (users[angle.base] >= FEWEST_WAVES)
      map_set(&shared->done, waves.items[i], expanded(graph, graph_op(graph, waves.items[i]), angle));
  }
  return shared->done.values.count ? rewrite_all(shared, pool, roots, count) : CLONE(pool, node, roots, count);
}
