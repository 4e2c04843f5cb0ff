#include "model/sizing.h"

/* The far tail of an exponential or of a high power tells nothing of its size, and its square would underflow. So it
 * counts as at least this share of the function's core, which no coefficient in SI units makes large again. */
static const double least_tail = 1e-30;

/* A product of two zeros, such as a slack spring's stretch and direction, is not 0 for long, so it is as large as its
 * factors' terms. A factor is 0 below this share of them: the root of rounding, which none that is meant comes near. */
static const double vanishing = 1e-8;

/* Near 0 the slope of a root or a quotient is infinite. It counts as magnifying its terms at most so much. */
static const double steepest = 1e3;
static const double safe_square = 1e150; /* between this and its inverse, a square neither overflows nor underflows */

/* A table may be all but level where a run starts, so its sizes come from all of its rows. Each coefficient of its
 * polynomials counts as the largest of its kind. The span of its argument is its height over its steepest slope, and at
 * most its range. */
static void measure_tables(pool *pool, sizing *sizing) {
  const cdae_model *model = sizing->ws->model;
  const graph *graph = model->graph;
  double *found =
      NEW(pool, double, graph->data.count); /* at the place where the knots, or a kind of coefficient, start */
  for (int k = 0; k < model->mechanism->measured.count; k++) {
    const measured_column *each = &model->mechanism->measured.items[k];
    const double *knots = graph->data.items + each->knots; /* their count comes first */
    for (int power = 0, at = each->terms; power < each->term_count; power++, at += each->pieces)
      found[at] = largest_size(graph->data.items + at, each->pieces);
    double span = smaller(found[each->terms] / found[each->terms + each->pieces], knots[(long)knots[0]] - knots[1]);
    found[each->knots] = found[each->knots] > 0 ? smaller(span, found[each->knots]) : span;
  }
  for (const mode_switch *each = model->switches.items; each < END_OF(model->switches); each++)
    if (each->op == OP_SEGMENT) PUSH(pool, sizing->table_spans, (node_size){each->argument, found[each->table]});
  for (node n = 0; n < graph->nodes.count; n++) {
    if (graph_op(graph, n) != OP_LOOKUP || graph_op(graph, graph_at(graph, n).a) != OP_ADD) continue;
    node_record place = graph_at(graph, graph_at(graph, n).a);
    double size = found[(long)graph_value(graph, graph_is_constant(graph, place.a) ? place.a : place.b)];
    if (size > 0) PUSH(pool, sizing->coefficients, (node_size){n, size});
  }
}

sizing *sizing_new(pool *pool, const workspace *ws) {
  int count = ws->model->graph->nodes.count;
  sizing *made = NEW(pool, sizing, 1);
  *made = (sizing){.ws = ws,
                   .sizes = NEW(pool, double, 1 + ws->size),
                   .values = NEW(pool, double, count),
                   .magnitudes = NEW(pool, double, count),
                   .spans = NEW(pool, double, count),
                   .firm = NEW(pool, bool, count),
                   .variable_spans = NEW(pool, double, 1 + ws->size),
                   .variable_firm = NEW(pool, bool, 1 + ws->size)};
  if (ws->model->mechanism->measured.count) measure_tables(pool, made);
  return made;
}

/* A root sum of squares does not grow through a chain of rotations, as a plain sum would. */
static double both(double a, double b) {
  double size = sqrt(a * a + b * b);
  return size > 1 / safe_square && size < safe_square ? size : a + b;
}

static double magnitude(op op, double value, double a, double b, double of_a, double of_b) {
  switch (op) {
  case OP_ADD:
  case OP_SUB: return both(of_a, of_b);
  case OP_NEG: return of_a;
  case OP_MUL:
    return fabs(a) < vanishing * of_a && fabs(b) < vanishing * of_b ? of_a * of_b
                                                                    : larger(of_a * fabs(b), fabs(a) * of_b);
  case OP_DIV: return smaller(larger(of_a, fabs(value) * of_b) / fabs(b), steepest * larger(fabs(value), of_a / of_b));
  case OP_SQRT:
  case OP_NORM: return value > 0 ? smaller(of_a / value, steepest * sqrt(of_a)) : sqrt(of_a);
  case OP_GATE: return a == 0 ? 0 : of_b;
  case OP_WHOLE:
  case OP_INVERSE: return fabs(value);
  case OP_POW: return b > 1 ? least_tail * pow(smaller(of_a, 1), b) : fabs(value);
  case OP_EXP: return least_tail;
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
  for (node n = 0, coefficient = 0; n < graph->nodes.count; n++) {
    node_record record = graph_at(graph, n);
    double size = fabs(values[n]);
    if (coefficient < sizing->coefficients.count && sizing->coefficients.items[coefficient].node == n)
      size = sizing->coefficients.items[coefficient++].size;
    if (graph_is_variable(graph, n, VAR_MODE)) size = larger(size, 1); /* a sign at 0 will not stay there */
    if (sizing->result_sizes && record.op == OP_VARIABLE &&
        (record.a == VAR_ACCELERATION || record.a == VAR_MULTIPLIER))
      size = larger(size, sizing->result_sizes[(record.a == VAR_MULTIPLIER ? ws->n : 0) + record.b]);
    int input = graph_is_variable(graph, n, VAR_HELD) ? record.b - ws->model->held.replacement : -1;
    if (sizing->result_sizes && input >= 0 && input < ws->model->mechanism->inputs.count)
      size = larger(size, sizing->result_sizes[ws->n + ws->m + input]);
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
  case OP_SUB: /* a table's argument, less the start of its piece, has the table's own span */
    return graph_op(sizing->ws->model->graph, record.b) == OP_LOOKUP ? INFINITY : span;
  case OP_ADD:
  case OP_NEG: return span;
  case OP_MUL:
    return record.a == record.b ? smaller(span / a, sqrt(span))
                                : span / (second ? sizing->magnitudes[record.a] : sizing->magnitudes[record.b]);
  case OP_DIV: return second ? b : span * b;
  case OP_SQRT:
  case OP_NORM: return larger(sizing->values[n] * span, span * span);
  case OP_GATE: return second && a != 0 ? span : INFINITY;
  case OP_WHOLE:
  case OP_INVERSE: return INFINITY;
  case OP_CBRT:
  case OP_LOG2:
  case OP_LOG10:
  case OP_LOG: return a;
  /* On a flat tail, nothing matters until the argument has gone the way to the core. */
  case OP_EXP: return larger(smaller(span / sizing->magnitudes[n], 1), -sizing->values[record.a]);
  case OP_ATAN:
  case OP_TANH: return larger(smaller(span, 1), a);
  case OP_POW: return second ? 1 : a;
  case OP_ATAN2: return both(a, b);
  default: return op_is_stepwise((op)record.op) ? INFINITY : smaller(span, 1);
  }
}

/* A span of -1 marks a node that has not been reached. */
static void lower_span(sizing *sizing, node n, double offered, bool firm) {
  if (!(offered > 0)) offered = INFINITY;
  if (sizing->spans[n] >= 0 && offered >= sizing->spans[n]) return;
  sizing->spans[n] = offered;
  sizing->firm[n] = firm;
}

void sizing_offer(sizing *sizing, node root, double span) { lower_span(sizing, root, span, false); }

void sizing_forget_spans(sizing *sizing) {
  for (node n = 0; n < sizing->ws->model->graph->nodes.count; n++) sizing->spans[n] = -1;
  for (int k = 0; k < sizing->table_spans.count; k++)
    lower_span(sizing, sizing->table_spans.items[k].node, sizing->table_spans.items[k].size, true);
}

/* Whether the span that node n gives an operand holds far from the present point too. */
static bool hands_on_firmly(const sizing *sizing, node n, node_record record, double span) {
  const graph *graph = sizing->ws->model->graph;
  bool is_sine = op_is_periodic((op)record.op);
  bool is_linear = record.op <= OP_NEG &&
                   !(graph_depends(graph, record.b, ON_MOVING) &&
                     (record.op == OP_DIV || (record.op == OP_MUL && graph_depends(graph, record.a, ON_MOVING))));
  return is_sine ? span == 1 : is_linear && sizing->firm[n];
}

void sizing_pass_down(sizing *sizing) {
  const workspace *ws = sizing->ws;
  const graph *graph = ws->model->graph;
  sizing->first_order = false;
  for (int i = 0; i <= ws->size; i++) sizing->variable_spans[i] = INFINITY;
  ZERO(sizing->variable_firm, 1 + ws->size);
  for (node n = graph->nodes.count - 1; n >= 0; n--) {
    node_record record = graph_at(graph, n);
    if (sizing->spans[n] < 0 || !(record.depends & ON_MOVING)) continue;
    int slot = state_slot(ws, record);
    if (slot >= 0) {
      sizing->variable_spans[slot] = sizing->spans[n];
      sizing->variable_firm[slot] = sizing->firm[n];
    }
    if (record.op == OP_MUL && record.a != record.b && sizing->spans[n] <= DBL_MAX)
      sizing->first_order |=
          graph_depends(graph, record.a, ON(VAR_COORDINATE)) && graph_depends(graph, record.b, ON(VAR_COORDINATE));
    for (int side = 0; side < op_operands((op)record.op); side++) {
      node operand = side ? record.b : record.a;
      double span = operand_span(sizing, n, record, side);
      lower_span(sizing, operand, span, span <= DBL_MAX && hands_on_firmly(sizing, n, record, span));
    }
  }
  for (int slot = 1; slot <= ws->n; slot++)
    if (stated_size(sizing, slot) > 0) {
      sizing->variable_spans[slot] = stated_size(sizing, slot);
      sizing->variable_firm[slot] = true;
    }
}

void sizing_spread(sizing *sizing, const node *roots, int count, const node *reached, int reached_count) {
  sizing_forget_spans(sizing);
  for (int i = 0; i < count; i++) sizing_offer(sizing, roots[i], sizing->magnitudes[roots[i]]);
  for (int i = 0; i < reached_count; i++) sizing_offer(sizing, reached[i], INFINITY);
  sizing_pass_down(sizing);
}

double sizing_fastest_sine(sizing *sizing) {
  const graph *graph = sizing->ws->model->graph;
  const double *values = sizing->values;
  double *slopes = sizing->spans; /* by t, through sums and products; a reached node's replaces its span */
  double fastest = 0;
  for (node n = 0; n < graph->nodes.count; n++) {
    node_record record = graph_at(graph, n);
    if (slopes[n] < 0 || !(record.depends & ON(VAR_TIME))) continue;
    double of_a =
        record.op != OP_VARIABLE && graph_depends(graph, record.a, ON(VAR_TIME)) ? larger(slopes[record.a], 0) : 0;
    double of_b =
        record.op != OP_VARIABLE && graph_depends(graph, record.b, ON(VAR_TIME)) ? larger(slopes[record.b], 0) : 0;
    if (op_is_periodic((op)record.op)) fastest = larger(of_a, fastest);
    slopes[n] = record.op == OP_VARIABLE ? 1
                : record.op == OP_MUL    ? of_a * fabs(values[record.b]) + fabs(values[record.a]) * of_b
                : record.op == OP_DIV    ? of_a / fabs(values[record.b])
                : record.op == OP_ADD || record.op == OP_SUB || record.op == OP_NEG ? larger(of_a, of_b)
                                                                                    : 0;
  }
  return fastest <= DBL_MAX ? fastest : 0;
}

const double *sizing_outer_terms(sizing *sizing) {
  const graph *graph = sizing->ws->model->graph;
  double *terms = sizing->spans;
  for (node n = 0; n < graph->nodes.count; n++) {
    node_record record = graph_at(graph, n);
    double size = fabs(sizing->values[n]);
    bool scales_a = (record.op == OP_MUL || record.op == OP_DIV) && !graph_depends(graph, record.b, ON_MOVING);
    bool scales_b = record.op == OP_MUL && !graph_depends(graph, record.a, ON_MOVING);
    terms[n] = record.op == OP_ADD || record.op == OP_SUB ? both(terms[record.a], terms[record.b])
               : record.op == OP_NEG                      ? terms[record.a]
               : scales_a ? fabs(op_apply((op)record.op, terms[record.a], sizing->values[record.b], NULL))
               : scales_b ? fabs(sizing->values[record.a]) * terms[record.b]
                          : size;
  }
  return terms;
}
