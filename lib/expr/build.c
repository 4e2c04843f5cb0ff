#include "expr/build.h"

#include <stdint.h>

/* An expression seen as factor * core, where the factor is a number. A constant's core is NODE_ONE. */
typedef struct {
  double factor;
  node core;
} term;

enum {
  LARGEST_UNROLLED_POWER = 16, /* up to this whole exponent, a few products are faster than pow() */
  MOST_FACTORS_SEEN = 8,       /* that replace_factor looks at, so that making a quotient takes constant time */
  MOST_SQUARES_SEEN = 16       /* terms that is_sum_of_squares looks at, so that making a root takes constant time */
};

/* Powers of two beyond this and its inverse stay where they are, since gathering them might overflow. */
static const double largest_moved_factor = 1e30;

static term split(const graph *graph, node n) {
  node_record record = graph_at(graph, n);
  if (record.op == OP_CONSTANT) return (term){graph_value(graph, n), NODE_ONE};
  term whole = record.op == OP_NEG ? (term){-1, record.a} : (term){1, n};
  record = graph_at(graph, whole.core);
  if (record.op == OP_MUL && graph_is_constant(graph, record.a))
    return (term){whole.factor * graph_value(graph, record.a), record.b};
  return whole;
}

static term split_sign(const graph *graph, node n) {
  return graph_op(graph, n) == OP_NEG ? (term){-1, graph_at(graph, n).a} : (term){1, n};
}

static bool is_power_of_two(double x) {
  uint64_t bits = 0;
  memcpy(&bits, &x, sizeof bits);
  return bits << 12 == 0 && fabs(x) > 1 / largest_moved_factor && fabs(x) < largest_moved_factor;
}

/* Splits off the factor only if it is a power of two, and otherwise only the sign. Moving those out of a product
 * changes no bit of its value, and lets the 1/2 of m v^2/2 cancel the 2 of its derivative. */
static term split_exactly(graph *graph, node n) {
  term whole = split(graph, n);
  return is_power_of_two(whole.factor) ? whole : split_sign(graph, n);
}

node expr_scale(graph *graph, double factor, node a) {
  if (factor == 1) return a;
  term scaled = split(graph, a);
  factor *= scaled.factor;
  if (scaled.core == NODE_ONE || factor == 0) return graph_constant(graph, factor);
  node size =
      fabs(factor) == 1 ? scaled.core : graph_intern(graph, OP_MUL, graph_constant(graph, fabs(factor)), scaled.core);
  return factor < 0 ? graph_intern(graph, OP_NEG, size, size) : size; /* so that cx and -cx share their product */
}

node expr_neg(graph *graph, node a) { return expr_scale(graph, -1, a); }

static node commuted(graph *graph, op op, node a, node b) {
  return a < b ? graph_intern(graph, op, a, b) : graph_intern(graph, op, b, a);
}

/* a + sign * b */
static node combine(graph *graph, node a, double sign, node b) {
  if (b == NODE_ZERO) return a;
  if (a == NODE_ZERO) return expr_scale(graph, sign, b);
  term x = split(graph, a);
  term y = split(graph, b);
  if (x.core == y.core) return expr_scale(graph, x.factor + sign * y.factor, x.core);
  double common = 1;
  if (fabs(x.factor) == fabs(y.factor) && x.core != NODE_ONE && y.core != NODE_ONE) {
    common = fabs(x.factor);
  } else {
    x = split_sign(graph, a);
    y = split_sign(graph, b);
  }
  bool minus_x = x.factor < 0;
  bool minus_y = sign * y.factor < 0;
  if (minus_x == minus_y) return expr_scale(graph, minus_x ? -common : common, commuted(graph, OP_ADD, x.core, y.core));
  return expr_scale(graph, common, graph_intern(graph, OP_SUB, minus_x ? y.core : x.core, minus_x ? x.core : y.core));
}

node expr_add(graph *graph, node a, node b) { return combine(graph, a, 1, b); }
node expr_sub(graph *graph, node a, node b) { return combine(graph, a, -1, b); }

node expr_mul(graph *graph, node a, node b) {
  if (graph_is_constant(graph, a)) return expr_scale(graph, graph_value(graph, a), b);
  if (graph_is_constant(graph, b)) return expr_scale(graph, graph_value(graph, b), a);
  term x = split_exactly(graph, a);
  term y = split_exactly(graph, b);
  bool squared_norm = x.core == y.core && graph_op(graph, x.core) == OP_NORM;
  node product = squared_norm ? graph_at(graph, x.core).a : commuted(graph, OP_MUL, x.core, y.core);
  return expr_scale(graph, x.factor * y.factor, product);
}

/* The product n with its factor `old` replaced, or NO_NODE if it has none among its last few. */
static node replace_factor(graph *graph, node n, node old, node made) {
  node rest = made;
  for (int seen = 0; seen < MOST_FACTORS_SEEN && n != old; seen++) {
    node_record record = graph_at(graph, n);
    if (record.op != OP_MUL) return NO_NODE;
    bool in_a = record.a == old || (record.b != old && graph_op(graph, record.b) != OP_MUL);
    rest = expr_mul(graph, rest, in_a ? record.b : record.a);
    n = in_a ? record.a : record.b;
  }
  return n == old ? rest : NO_NODE;
}

/* v/abs(v) and abs(v)/v are how textbooks write sign(v). As quotients they would be 0/0 where friction
 * sticks. Returns the quotient with a sign in their place, or NO_NODE. */
static node cancel_to_sign(graph *graph, node a, node b) {
  node sized = graph_op(graph, b) == OP_MUL ? b : a;
  node_record size = graph_at(graph, sized);
  if (size.op != OP_MUL || graph_op(graph, size.b) != OP_SIGN) return NO_NODE;
  node v = size.a;
  if (graph_without_sign(graph, expr_unary(graph, OP_SIGN, v)) != size.b) return NO_NODE;
  if (sized == a) return v == b ? size.b : NO_NODE;
  node quotient = replace_factor(graph, a, v, size.b);
  if (quotient != NO_NODE || graph_op(graph, v) != OP_SUB) return quotient;
  return replace_factor(graph, a, expr_sub(graph, graph_at(graph, v).b, graph_at(graph, v).a), expr_neg(graph, size.b));
}

/* sqrt(v^2) as abs(v), and any other node as it is. */
static node root_as_abs(graph *graph, node n) {
  node_record square = graph_at(graph, graph_op(graph, n) == OP_NORM ? graph_at(graph, n).a : NODE_ZERO);
  return square.op == OP_MUL && square.a == square.b ? expr_abs(graph, square.a) : n;
}

node expr_div(graph *graph, node a, node b) {
  if (graph_is_constant(graph, a) && graph_is_constant(graph, b))
    return graph_constant(graph, graph_value(graph, a) / graph_value(graph, b));
  if (a == NODE_ZERO) return a;
  term x = split_exactly(graph, a);
  term y = split_exactly(graph, b);
  term size = split_sign(graph, root_as_abs(graph, y.core));
  node cancelled = cancel_to_sign(graph, x.core, size.core);
  if (cancelled != NO_NODE) return expr_scale(graph, size.factor * x.factor / y.factor, cancelled);
  node quotient = y.core == NODE_ONE ? x.core : graph_intern(graph, OP_DIV, x.core, y.core);
  return expr_scale(graph, x.factor / y.factor, quotient);
}

static node power(graph *graph, node base, node exponent) {
  double p = graph_is_constant(graph, exponent) ? graph_value(graph, exponent) : NAN;
  if (p == 0.5) return expr_unary(graph, OP_SQRT, base);
  if (!(fabs(p) <= LARGEST_UNROLLED_POWER) || p != floor(p)) return graph_intern(graph, OP_POW, base, exponent);
  node product = NODE_ONE;
  for (int bits = (int)fabs(p); bits; bits >>= 1) {
    if (bits & 1) product = expr_mul(graph, product, base);
    if (bits > 1) base = expr_mul(graph, base, base);
  }
  return p < 0 ? expr_div(graph, NODE_ONE, product) : product;
}

/* Makes sign(a) from a standard form of its argument. The signs of x, -x and 2x all change at one place, as do those of
 * a - b and b - a. They must be one switch, or the solver could not let them slide together. */
static node sign(graph *graph, node a) {
  term x = split(graph, a);
  if (isnan(x.factor)) return graph_constant(graph, NAN);
  node_record core = graph_at(graph, x.core);
  if (core.op == OP_SUB && core.a > core.b) x = (term){-x.factor, graph_intern(graph, OP_SUB, core.b, core.a)};
  node unit = core.op == OP_SIGN ? x.core : graph_intern(graph, OP_SIGN, x.core, x.core);
  return x.factor < 0 ? expr_neg(graph, unit) : unit;
}

/* Whether n is like x^2 + y^2 + z^2, so that its root is a length. A long sum counts as none. */
static bool is_sum_of_squares(const graph *graph, node n) {
  node pending[8] = {n};
  for (int count = 1, looked = 0; count > 0; looked++) {
    term each = split(graph, pending[--count]);
    node_record record = graph_at(graph, each.core);
    if (each.factor < 0 || looked > MOST_SQUARES_SEEN) return false;
    if (record.op == OP_MUL && record.a == record.b) continue;
    if (record.op != OP_ADD || count + 2 > COUNT_OF(pending)) return false;
    pending[count++] = record.a;
    pending[count++] = record.b;
  }
  return true;
}

node expr_unary(graph *graph, op op, node a) {
  node_record operand = graph_at(graph, a);
  if (operand.op == OP_CONSTANT)
    return graph_constant(graph, op_apply(op, graph_value(graph, a), 0, graph->data.items));
  if (op == OP_NEG) return expr_neg(graph, a);
  if (op == OP_SIGN) return sign(graph, a);
  if (op == OP_SQRT && is_sum_of_squares(graph, a)) op = OP_NORM;
  if (operand.op == OP_NEG && op == OP_COS) a = operand.a;
  if (operand.op == OP_NEG && op == OP_SIN) return expr_neg(graph, graph_intern(graph, op, operand.a, operand.a));
  return graph_intern(graph, op, a, a);
}

static node gate(graph *graph, node condition, node a) {
  if (condition == NODE_ZERO || a == NODE_ZERO) return NODE_ZERO;
  if (condition == NODE_ONE) return a;
  if (a == NODE_ONE) return condition;
  if (graph_op(graph, a) == OP_GATE && graph_at(graph, a).a == condition) return a;
  return graph_intern(graph, OP_GATE, condition, a);
}

node expr_binary(graph *graph, op op, node a, node b) {
  if (op_operands(op) == 1) return expr_unary(graph, op, a);
  if (graph_is_constant(graph, a) && graph_is_constant(graph, b))
    return graph_constant(graph, op_apply(op, graph_value(graph, a), graph_value(graph, b), graph->data.items));
  switch (op) {
  case OP_ADD: return expr_add(graph, a, b);
  case OP_SUB: return expr_sub(graph, a, b);
  case OP_MUL: return expr_mul(graph, a, b);
  case OP_DIV: return expr_div(graph, a, b);
  case OP_POW: return power(graph, a, b);
  case OP_GATE: return gate(graph, a, b);
  default: return graph_intern(graph, op, a, b);
  }
}

node expr_sum(graph *graph, node *terms, int count) {
  for (long stride = 1; stride < count; stride *= 2)
    for (long i = 0; i + stride < count; i += 2 * stride) terms[i] = expr_add(graph, terms[i], terms[i + stride]);
  return count ? terms[0] : NODE_ZERO;
}

node expr_less(graph *graph, node a, node b) {
  return expr_unary(graph, OP_POSITIVE, expr_unary(graph, OP_SIGN, expr_sub(graph, b, a)));
}

node expr_not(graph *graph, node condition) {
  node_record record = graph_at(graph, condition);
  return record.op == OP_SUB && record.a == NODE_ONE ? record.b : expr_sub(graph, NODE_ONE, condition);
}

node expr_or(graph *graph, node a, node b) { return a == b ? a : expr_if(graph, a, NODE_ONE, b); }

node expr_if(graph *graph, node condition, node then, node otherwise) {
  node taken = gate(graph, condition, then);
  return expr_add(graph, taken, gate(graph, expr_not(graph, condition), otherwise));
}

/* The sign of a sign is that sign, but not while it slides and has a value between. So abs keeps both. */
node expr_abs(graph *graph, node a) {
  term x = split(graph, a);
  if (graph_op(graph, x.core) != OP_SIGN) return expr_mul(graph, expr_unary(graph, OP_SIGN, a), a);
  return expr_scale(graph, fabs(x.factor), expr_mul(graph, graph_intern(graph, OP_SIGN, x.core, x.core), x.core));
}

node expr_min(graph *graph, node a, node b) { return expr_if(graph, expr_less(graph, b, a), b, a); }
node expr_max(graph *graph, node a, node b) { return expr_if(graph, expr_less(graph, a, b), b, a); }
