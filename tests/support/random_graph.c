#include "support/random_graph.h"

#include "expr/build.h"
#include "expr/walk.h"
#include "support/simulate.h"

static bool is_safe(op op, double a, double b) {
  const double margin = 0.1;
  switch (op) {
  case OP_DIV: return fabs(b) > margin;
  case OP_SQRT:
  case OP_NORM:
  case OP_LOG:
  case OP_LOG2:
  case OP_LOG10:
  case OP_POW: return a > margin;
  case OP_TAN: return fabs(cos(a)) > margin;
  case OP_ACOSH: return a > 1 + margin;
  case OP_EXCESS: return fabs(b) > margin && fabs(a) > margin && fabs(a - b) > margin;
  case OP_ATANH:
  case OP_ASIN:
  case OP_ACOS: return fabs(a) < 1 - margin;
  case OP_INVERSE:
  case OP_CBRT:
  case OP_ATAN2:
  case OP_POSITIVE:
  case OP_SIGN: return fabs(a) > margin;
  case OP_GATE: return fabs(a - b) > margin;
  case OP_FLOOR: return fabs(a - round(a)) > margin;
  default: return true;
  }
}

static bool try_step(random_graph *made, int step, uint64_t *seed) {
  static const double constants[] = {-2, -1, -0.5, 0, 0.5, 1, 2, 3, 0.3, 1.7};
  op kind = (op)random_below(seed, random_below(seed, 2) ? OP_SEGMENT : OP_SQRT); /* half are plain arithmetic */
  node operands[3];
  double values[3];
  for (int k = 0; k < 3; k++) {
    int earlier = random_below(seed, step);
    bool constant = random_below(seed, 6) == 0;
    values[k] = constant ? constants[random_below(seed, COUNT_OF(constants))] : made->values[earlier];
    operands[k] = constant ? graph_constant(made->graph, values[k]) : made->nodes[earlier];
  }
  if (!is_safe(kind, values[0], values[1])) return false;
  if (kind == OP_GATE) {
    node condition = expr_less(made->graph, operands[0], operands[1]);
    made->nodes[step] = expr_if(made->graph, condition, operands[2], operands[1]);
    made->values[step] = values[values[0] < values[1] ? 2 : 1];
  } else {
    made->nodes[step] = expr_binary(made->graph, kind, operands[0], operands[1]);
    made->values[step] = op_apply(kind, values[0], values[1], (double[1]){0});
  }
  return fabs(made->values[step]) < 5;
}

random_graph random_graph_new(pool *pool, uint64_t *seed) {
  static const int counts[VAR_KINDS] = {
      [VAR_TIME] = 1, [VAR_COORDINATE] = 3, [VAR_RATE] = 3, [VAR_ACCELERATION] = 3, [VAR_PARAMETER] = 1};
  random_graph made = {.graph = graph_new(pool)};
  int step = 0;
  for (int i = 0; i < RANDOM_SLOTS; i++) made.x[i] = random_between(seed, -2, 2);
  for (int kind = 0; kind < VAR_KINDS; kind++) {
    made.layout.start[kind + 1] = made.layout.start[kind] + counts[kind];
    for (int i = 0; i < counts[kind] && kind != VAR_ACCELERATION; i++, step++) {
      made.slots[step] = made.layout.start[kind] + i;
      made.nodes[step] = graph_variable(made.graph, (variable_kind)kind, i);
      made.values[step] = made.x[made.slots[step]];
    }
  }
  while (step < RANDOM_STEPS) step += try_step(&made, step, seed);
  return made;
}

double *random_graph_evaluate(pool *pool, const random_graph *made) {
  double *values = NEW(pool, double, made->graph->nodes.count);
  graph_evaluate(made->graph, &made->layout, made->x, values);
  return values;
}
