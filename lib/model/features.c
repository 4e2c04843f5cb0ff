#include "model/features.h"

#include "expr/build.h"
#include "expr/derive.h"

static const double overflowing_power = 20; /* a lower one of a base below 1/DBL_EPSILON is finite */

/* Functions that share a scale count as one of them. OP_COUNT for one that hides nothing. */
static op family_of(op op) {
  switch (op) {
  case OP_DIV:
  case OP_INVERSE:
  case OP_LOG:
  case OP_SQRT:
  case OP_NORM: return OP_DIV;
  case OP_EXP:
  case OP_TANH:
  case OP_COSH:
  case OP_SINH:
  case OP_ATAN: return OP_EXP;
  case OP_SIN:
  case OP_COS:
  case OP_TAN: return OP_SIN;
  default: return op == OP_POW ? OP_POW : OP_COUNT;
  }
}

/* What the function at node n is watched by, or NO_NODE. One over a root is covered by the root. */
static node argument_of(const graph *graph, node n, bool with_sines) {
  node_record record = graph_at(graph, n);
  op family = family_of((op)record.op);
  if (family == OP_COUNT || (family == OP_SIN && !with_sines)) return NO_NODE;
  bool by_exponent = record.op == OP_POW && !graph_depends(graph, record.a, ON_VARYING);
  node argument = record.op == OP_DIV || by_exponent ? record.b : record.a;
  bool of_root = family == OP_DIV && (graph_op(graph, argument) == OP_SQRT || graph_op(graph, argument) == OP_NORM);
  return graph_depends(graph, argument, ON_VARYING) && !of_root ? argument : NO_NODE;
}

static feature feature_at(graph *graph, tangent *in_time, node n, node argument) {
  node_record record = graph_at(graph, n);
  feature made = {family_of((op)record.op), argument, NO_NODE, record.op == OP_POW ? record.b : NODE_ZERO, false};
  made.is_true_pole = record.op == OP_DIV ? !graph_depends(graph, record.a, ON_VARYING)
                                          : record.op == OP_POW && graph_is_constant(graph, record.b) &&
                                                graph_value(graph, record.b) < 0;
  if (record.op == OP_POW && argument != record.a) /* c^x is exp(x log c) */
    made = (feature){OP_EXP, expr_mul(graph, argument, expr_unary(graph, OP_LOG, record.a)), NO_NODE, NODE_ZERO, false};
  made.rate = tangent_of(in_time, made.argument);
  if (graph_depends(graph, made.rate, ON(VAR_UNDEFINED))) made.rate = NO_NODE;
  return made;
}

feature_list features_under(pool *owner, graph *graph, const node *roots, int count) {
  feature_list found = {0};
  node first = 0;
  while (first < graph->nodes.count && argument_of(graph, first, false) == NO_NODE) first++;
  if (first == graph->nodes.count) return found; /* most models have none, and this is quicker than a walk */
  pool *scratch = pool_child(owner);
  tangent *in_time = tangent_in_time(scratch, graph, true);
  walk walk = {.pool = scratch, .mask = ON_VARYING};
  node_map families = {.pool = scratch}; /* of each argument: a bit for each that is listed */
  node_list arguments = {0};
  for (int sines = 0; sines < 2; sines++) {
    walk_from(&walk, graph, sines ? arguments.items : roots, sines ? arguments.count : count);
    for (int i = 0; i < walk.order.count; i++) {
      node argument = argument_of(graph, walk.order.items[i], sines);
      if (argument == NO_NODE) continue;
      feature each = feature_at(graph, in_time, walk.order.items[i], argument);
      if (sines && each.op == OP_POW &&
          !(graph_is_constant(graph, each.exponent) && graph_value(graph, each.exponent) < overflowing_power))
        each.op = OP_DIV; /* the argument that holds it may be infinite at both ends of a step, and show nothing */
      int listed = map_get(&families, argument) == NO_NODE ? 0 : map_get(&families, argument);
      int bit = each.is_true_pole && each.op == OP_DIV ? 1 << OP_INVERSE : 1 << each.op;
      bool is_new = !(listed & bit) || (each.op == OP_POW && !sines);
      if (is_new) PUSH(owner, found, each);
      map_set(&families, argument, listed | bit | 1 << each.op);
      if (!sines) PUSH(scratch, arguments, argument);
    }
  }
  pool_free(scratch);
  return found;
}

node_list feature_roots(pool *pool, feature_list features) {
  node_list roots = {0};
  for (const feature *each = features.items; each < END_OF(features); each++) {
    PUSH(pool, roots, each->argument);
    PUSH(pool, roots, each->rate == NO_NODE ? NODE_ZERO : each->rate);
    PUSH(pool, roots, each->exponent);
  }
  return roots;
}

bool features_lack_rates(feature_list features) {
  for (int k = 0; k < features.count; k++)
    if (features.items[k].rate == NO_NODE) return true;
  return false;
}

op_list bends_under(pool *owner, pool *scratch, graph *graph, node_list arguments, node_list *insides) {
  op_list found = {0};
  walk walk = {.pool = scratch, .mask = ON_VARYING};
  walk_from(&walk, graph, arguments.items, arguments.count);
  for (int i = 0; i < walk.order.count; i++) {
    node_record record = graph_at(graph, walk.order.items[i]);
    node inner = record.op == OP_DIV ? record.b : record.a;
    bool bends = record.op == OP_DIV || (record.op >= OP_SQRT && record.op <= OP_LOG && record.op != OP_ATAN2);
    if (!bends || !graph_depends(graph, inner, ON_VARYING)) continue;
    PUSH(scratch, *insides, inner);
    PUSH(owner, found, (op)record.op);
  }
  return found;
}
