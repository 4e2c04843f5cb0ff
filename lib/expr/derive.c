#include "expr/derive.h"

#include "base/limits.h"
#include "expr/build.h"
#include <stdlib.h>

static node square(graph *graph, node a) { return expr_mul(graph, a, a); }

/* An angle found from its cosine has a cone's tip at 0, as a length has. So its slope there is taken as 0 too, and a
 * spring on that angle gives no force at rest. */
static node secant_from_sine(graph *graph, node sine) {
  return expr_unary(graph, OP_INVERSE, expr_unary(graph, OP_NORM, expr_sub(graph, NODE_ONE, square(graph, sine))));
}

/* The chain rule for one operand of n: change * dn/da, or with `second`, change * dn/db. Forward and reverse mode both
 * use it. */
static node chain(graph *graph, node n, bool second, node change) {
  if (change == NODE_ZERO) return NODE_ZERO;
  node a = graph_at(graph, n).a;
  node b = graph_at(graph, n).b;
  switch (graph_op(graph, n)) {
  case OP_ADD: return change;
  case OP_SUB: return second ? expr_neg(graph, change) : change;
  case OP_NEG: return expr_neg(graph, change);
  case OP_MUL: return expr_mul(graph, change, second ? a : b);
  case OP_DIV:
    return second ? expr_neg(graph, expr_mul(graph, expr_div(graph, change, b), n)) : expr_div(graph, change, b);
  case OP_SQRT: return expr_scale(graph, 0.5, expr_div(graph, change, n));
  case OP_NORM: return expr_scale(graph, 0.5, expr_mul(graph, change, expr_unary(graph, OP_INVERSE, n)));
  case OP_INVERSE: return expr_neg(graph, expr_mul(graph, change, square(graph, n)));
  case OP_WHOLE: return expr_unary(graph, OP_WHOLE, change);
  case OP_POW:
    if (second) return expr_mul(graph, change, expr_mul(graph, n, expr_unary(graph, OP_LOG, a)));
    return expr_mul(graph, change, expr_mul(graph, b, expr_binary(graph, OP_POW, a, expr_sub(graph, b, NODE_ONE))));
  case OP_SIN: return expr_mul(graph, change, expr_unary(graph, OP_COS, a));
  case OP_COS: return expr_neg(graph, expr_mul(graph, change, expr_unary(graph, OP_SIN, a)));
  case OP_TAN: return expr_mul(graph, change, expr_add(graph, NODE_ONE, square(graph, n)));
  case OP_ASIN: return expr_mul(graph, change, secant_from_sine(graph, a));
  case OP_ACOS: return expr_neg(graph, expr_mul(graph, change, secant_from_sine(graph, a)));
  case OP_ATAN: return expr_div(graph, change, expr_add(graph, NODE_ONE, square(graph, a)));
  case OP_ATAN2: {
    node across = expr_mul(graph, change, second ? expr_neg(graph, a) : b);
    node first_square = square(graph, a);
    return expr_div(graph, across, expr_add(graph, first_square, square(graph, b)));
  }
  case OP_SINH: return expr_mul(graph, change, expr_unary(graph, OP_COSH, a));
  case OP_COSH: return expr_mul(graph, change, expr_unary(graph, OP_SINH, a));
  case OP_TANH: return expr_mul(graph, change, expr_sub(graph, NODE_ONE, square(graph, n)));
  case OP_ASINH:
    return expr_div(graph, change, expr_unary(graph, OP_SQRT, expr_add(graph, square(graph, a), NODE_ONE)));
  case OP_ACOSH:
    return expr_div(graph, change, expr_unary(graph, OP_SQRT, expr_sub(graph, square(graph, a), NODE_ONE)));
  case OP_ATANH: return expr_div(graph, change, expr_sub(graph, NODE_ONE, square(graph, a)));
  case OP_CBRT: return expr_div(graph, change, expr_scale(graph, 3, square(graph, n)));
  case OP_LOG2: return expr_scale(graph, M_LOG2E, expr_div(graph, change, a));
  case OP_LOG10: return expr_scale(graph, M_LOG10E, expr_div(graph, change, a));
  case OP_EXP: return expr_mul(graph, change, n);
  case OP_LOG: return expr_div(graph, change, a);
  case OP_GATE: return second ? expr_binary(graph, OP_GATE, a, change) : NODE_ZERO;
  default: return NODE_ZERO;
  }
}

node expr_partial(graph *graph, node n, bool second) { return chain(graph, n, second, NODE_ONE); }

tangent *tangent_new(pool *pool, graph *graph, unsigned mask) {
  tangent *made = NEW(pool, tangent, 1);
  *made = (tangent){.graph = graph, .done.pool = pool, .walk = {.pool = pool, .mask = mask, .skip = &made->done}};
  return made;
}

tangent *tangent_in_time(pool *pool, graph *graph, bool with_accelerations) {
  tangent *made = tangent_new(pool, graph, ON_CHANGING & ~(ON(VAR_MODE) | ON_HELD));
  made->in_time = true;
  made->with_accelerations = with_accelerations;
  return made;
}

static node rate_of_variable(const tangent *tangent, int kind, int index) {
  graph *graph = tangent->graph;
  switch (kind) {
  case VAR_TIME: return NODE_ONE;
  case VAR_COORDINATE: return graph_variable(graph, VAR_RATE, index);
  case VAR_RATE: return tangent->with_accelerations ? graph_variable(graph, VAR_ACCELERATION, index) : NODE_ZERO;
  case VAR_STATE: return graph_variable(graph, VAR_STATE_RATE, index);
  case VAR_MOTION:
    return index % 2 ? graph_variable(graph, VAR_MOTION_ACCELERATION, index)
                     : graph_variable(graph, VAR_MOTION, index + 1);
  case VAR_UNDEFINED: return graph_variable(graph, VAR_UNDEFINED, index);
  default: return graph_variable(graph, VAR_UNDEFINED, kind);
  }
}

static node known_change(const tangent *tangent, node n) {
  node change = map_get(&tangent->done, n);
  return change == NO_NODE ? NODE_ZERO : change;
}

node tangent_of(tangent *tangent, node root) {
  graph *graph = tangent->graph;
  walk_from(&tangent->walk, graph, &root, 1);
  for (int i = 0; i < tangent->walk.order.count; i++) {
    node n = tangent->walk.order.items[i];
    node_record record = graph_at(graph, n);
    node change = NODE_ZERO;
    if (record.op == OP_VARIABLE && tangent->in_time) change = rate_of_variable(tangent, record.a, record.b);
    if (op_operands((op)record.op) > 0) change = chain(graph, n, false, known_change(tangent, record.a));
    if (op_operands((op)record.op) > 1)
      change = expr_add(graph, change, chain(graph, n, true, known_change(tangent, record.b)));
    map_set(&tangent->done, n, change);
  }
  return known_change(tangent, root);
}

struct adjoint {
  graph *graph;
  layout columns;
  walk walk;
  node_map sums;
  node_map guards; /* the condition under which a node has any effect on the roots */
};

adjoint *adjoint_new(pool *pool, graph *graph, unsigned mask, const layout *columns) {
  adjoint *made = NEW(pool, adjoint, 1);
  *made = (adjoint){.graph = graph, .walk = {.pool = pool, .mask = mask}, .sums.pool = pool, .guards.pool = pool};
  if (columns) made->columns = *columns;
  return made;
}

static node guard_of(const adjoint *adjoint, node n) {
  node guard = map_get(&adjoint->guards, n);
  return guard == NO_NODE ? NODE_ONE : guard;
}

/* The condition under which an operand of n has any effect on the roots through n. */
static node guard_below(const adjoint *adjoint, node n, bool second) {
  node_record record = graph_at(adjoint->graph, n);
  if (op_is_stepwise((op)record.op) || (record.op == OP_GATE && !second)) return NODE_ZERO;
  node guard = guard_of(adjoint, n);
  return record.op == OP_GATE ? expr_binary(adjoint->graph, OP_GATE, guard, record.a) : guard;
}

/* Finds the condition under which each node affects the roots. A branch that is not taken may be NaN, as sqrt(x) is in
 * if(x > 0, sqrt(x), 0), and 0 * NaN would spoil the whole gradient. So pass_down gates each derivative by that
 * condition where it leaves the branch. */
static void find_guards(adjoint *adjoint, const node *roots, int count) {
  graph *graph = adjoint->graph;
  const node_list *order = &adjoint->walk.order;
  for (int i = 0; i < order->count; i++)
    map_set(&adjoint->guards, order->items[i], graph_op(graph, order->items[i]) == OP_VARIABLE ? NODE_ONE : NODE_ZERO);
  for (int i = 0; i < count; i++) map_set(&adjoint->guards, roots[i], NODE_ONE);
  for (int i = order->count - 1; i >= 0; i--) {
    node n = order->items[i];
    for (int side = 0; side < op_operands(graph_op(graph, n)); side++) {
      node operand = side ? graph_at(graph, n).b : graph_at(graph, n).a;
      if (!graph_depends(graph, operand, adjoint->walk.mask)) continue;
      node known = guard_of(adjoint, operand);
      node added = guard_below(adjoint, n, side);
      bool always = known == NODE_ONE || added == NODE_ONE;
      map_set(&adjoint->guards, operand, always ? NODE_ONE : expr_or(graph, known, added));
    }
  }
}

static void accumulate(adjoint *adjoint, node n, node change) {
  map_set(&adjoint->sums, n, expr_add(adjoint->graph, map_get(&adjoint->sums, n), change));
}

static void pass_down(adjoint *adjoint, node n, bool guarded) {
  graph *graph = adjoint->graph;
  node_record record = graph_at(graph, n);
  node sum = map_get(&adjoint->sums, n);
  int sides = op_operands((op)record.op);
  if (record.op == OP_MUL && record.a == record.b) {
    sum = expr_scale(graph, 2, sum);
    sides = 1;
  }
  for (int side = 0; side < sides; side++) {
    node operand = side ? record.b : record.a;
    if (!graph_depends(graph, operand, adjoint->walk.mask)) continue;
    node change = chain(graph, n, side, sum);
    node guard = guarded ? guard_below(adjoint, n, side) : NODE_ONE;
    if (guarded && guard != guard_of(adjoint, operand)) change = expr_binary(graph, OP_GATE, guard, change);
    accumulate(adjoint, operand, change);
  }
}

static int by_column(const void *a, const void *b) { return ((const entry *)a)->column - ((const entry *)b)->column; }

void adjoint_row(adjoint *adjoint, const node *roots, const node *weights, int count, int row, pool *pool,
                 entry_list *out) {
  graph *graph = adjoint->graph;
  const node_list *order = &adjoint->walk.order;
  walk_from(&adjoint->walk, graph, roots, count);
  bool guarded = false;
  for (int i = 0; i < order->count; i++) {
    map_set(&adjoint->sums, order->items[i], NODE_ZERO);
    guarded |= graph_op(graph, order->items[i]) == OP_GATE;
  }
  if (guarded) find_guards(adjoint, roots, count);
  for (int i = 0; i < count; i++)
    if (graph_depends(graph, roots[i], adjoint->walk.mask))
      accumulate(adjoint, roots[i], weights ? weights[i] : NODE_ONE);

  int first = out->count;
  for (int i = order->count - 1; i >= 0; i--) {
    node n = order->items[i];
    node_record record = graph_at(graph, n);
    node sum = map_get(&adjoint->sums, n);
    if (sum == NODE_ZERO) continue;
    if (record.op == OP_VARIABLE)
      PUSH(pool, *out, (entry){row, adjoint->columns.start[record.a] + record.b, sum});
    else
      pass_down(adjoint, n, guarded);
  }
  if (out->count > LIMIT_MATRIX_ENTRIES)
    fail(pool_trap(pool), CDAE_ERROR_LIMIT,
         "so many unknowns are coupled that a matrix of derivatives passes the limit of %d entries",
         LIMIT_MATRIX_ENTRIES);
  if (out->count - first > 1) qsort(out->items + first, (size_t)(out->count - first), sizeof(entry), by_column);
}

node *expr_gradient(pool *owner, graph *graph, const node *roots, const node *weights, int count, variable_kind kind,
                    int size) {
  pool *scratch = pool_child(owner);
  entry_list entries = {0};
  adjoint_row(adjoint_new(scratch, graph, ON(kind), NULL), roots, weights, count, 0, scratch, &entries);
  node *dense = NEW(owner, node, size);
  for (int i = 0; i < entries.count; i++) dense[entries.items[i].column] = entries.items[i].value;
  pool_free(scratch);
  return dense;
}

entry_list expr_jacobian(pool *owner, graph *graph, const node *rows, int count, unsigned mask, const layout *columns) {
  pool *scratch = pool_child(owner);
  adjoint *sweep = adjoint_new(scratch, graph, mask, columns);
  entry_list entries = {0};
  for (int row = 0; row < count; row++) adjoint_row(sweep, &rows[row], NULL, 1, row, owner, &entries);
  pool_free(scratch);
  return entries;
}
