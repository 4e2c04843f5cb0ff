#include "model/sizing.h"

sizing *sizing_new(pool *pool, const workspace *ws) {
  int count = ws->model->graph->nodes.count;
  sizing *made = NEW(pool, sizing, 1);
  *made = (sizing){ws,
                   NEW(pool, double, 1 + ws->size),
                   NEW(pool, double, count),
                   NEW(pool, double, count),
                   NEW(pool, double, count),
                   NEW(pool, double, 1 + ws->size)};
  return made;
}

/* A root sum of squares does not grow through a chain of rotations, as a plain sum would. */
static double both(double a, double b) {
  double size = sqrt(a * a + b * b);
  return size > 1e-150 && size < 1e150 ? size : a + b;
}

static double magnitude(op op, double value, double a, double b, double of_a, double of_b) {
  switch (op) {
  case OP_ADD:
  case OP_SUB: return both(of_a, of_b);
  case OP_NEG: return of_a;
  case OP_MUL: return larger(of_a * fabs(b), fabs(a) * of_b);
  case OP_DIV: return larger(of_a, fabs(value) * of_b) / fabs(b);
  case OP_SQRT:
  case OP_NORM: return value > 0 ? smaller(of_a / value, 1e3 * sqrt(of_a)) : sqrt(of_a);
  case OP_GATE: return a == 0 ? 0 : of_b;
  case OP_INVERSE:
  case OP_POW:
  case OP_EXP: return fabs(value);
  default: return op_is_stepwise(op) ? fabs(value) : larger(fabs(value), 1);
  }
}

/* Where variable n lies among t and y, or -1. */
static int state_slot(const workspace *ws, node_record variable) {
  return variable.op == OP_VARIABLE && variable.a <= VAR_MOTION ? ws->model->layout.start[variable.a] + variable.b : -1;
}

/* Bodies and joints state their own sizes: the analysis would take a 1e-17 in their geometry for a length. Else 0. */
static double stated_size(const sizing *sizing, int slot) {
  const workspace *ws = sizing->ws;
  return slot >= 1 && slot <= ws->n ? sizing->values[ws->model->mechanism->coordinates.items[slot - 1].size] : 0;
}

void sizing_measure(sizing *sizing) {
  const workspace *ws = sizing->ws;
  const graph *graph = ws->model->graph;
  double *values = sizing->values;
  double *magnitudes = sizing->magnitudes;
  graph_evaluate(graph, &ws->model->layout, ws->x, values);
  for (node n = 0; n < graph->nodes.count; n++) {
    node_record record = graph_at(graph, n);
    double size = fabs(values[n]);
    int slot = state_slot(ws, record);
    if (slot >= 0) size = larger(stated_size(sizing, slot), larger(size, sizing->sizes[slot]));
    if (op_operands((op)record.op))
      size = larger(magnitude((op)record.op, values[n], values[record.a], values[record.b], magnitudes[record.a],
                              magnitudes[record.b]),
                    size);
    magnitudes[n] = size <= DBL_MAX ? size : 0;
  }
}

static double operand_span(const sizing *sizing, node n, node_record record, bool second) {
  double span = sizing->spans[n];
  double a = fabs(sizing->values[record.a]);
  double b = fabs(sizing->values[record.b]);
  switch (record.op) {
  case OP_ADD:
  case OP_SUB:
  case OP_NEG: return span;
  case OP_MUL:
    return record.a == record.b ? smaller(span / a, sqrt(span))
                                : span / (second ? sizing->magnitudes[record.a] : sizing->magnitudes[record.b]);
  case OP_DIV: return second ? b : span * b;
  case OP_SQRT:
  case OP_NORM: return larger(sizing->values[n] * span, span * span);
  case OP_GATE: return second && a != 0 ? span : INFINITY;
  case OP_INVERSE: return INFINITY;
  case OP_CBRT:
  case OP_LOG2:
  case OP_LOG10:
  case OP_LOG: return a;
  case OP_POW: return second ? 1 : a;
  case OP_ATAN2: return both(a, b);
  default: return op_is_stepwise((op)record.op) ? INFINITY : smaller(span, 1);
  }
}

/* A span of -1 marks a node that has not been reached. */
static void lower_span(double *span, double offered) {
  if (!(offered > 0)) offered = INFINITY;
  if (*span < 0 || offered < *span) *span = offered;
}

void sizing_spread(sizing *sizing, const node *roots, int count, const node *reached, int reached_count) {
  const workspace *ws = sizing->ws;
  const graph *graph = ws->model->graph;
  double *spans = sizing->spans;
  for (node n = 0; n < graph->nodes.count; n++) spans[n] = -1;
  for (int i = 0; i <= ws->size; i++) sizing->variable_spans[i] = INFINITY;
  for (int i = 0; i < count; i++) lower_span(&spans[roots[i]], sizing->magnitudes[roots[i]]);
  for (int i = 0; i < reached_count; i++) lower_span(&spans[reached[i]], INFINITY);
  for (node n = graph->nodes.count - 1; n >= 0; n--) {
    node_record record = graph_at(graph, n);
    if (spans[n] < 0 || !(record.depends & ON_MOVING)) continue;
    if (state_slot(ws, record) >= 0) sizing->variable_spans[state_slot(ws, record)] = spans[n];
    for (int side = 0; side < op_operands((op)record.op); side++)
      lower_span(&spans[side ? record.b : record.a], operand_span(sizing, n, record, side));
  }
  for (int slot = 1; slot <= ws->n; slot++)
    if (stated_size(sizing, slot) > 0) sizing->variable_spans[slot] = stated_size(sizing, slot);
}
