/* The predefined functions that apply entry by entry. */
#include "expr/build.h"
#include "lang/reader.h"

enum { ABS = OP_COUNT, HYPOT, CEIL, ROUND, MIN, MAX, CLAMP, MOD, IF, STEP, SQUARE, SAWTOOTH };

/* a - b floor(a/b) */
static node remainder_of(graph *graph, node a, node b) {
  return expr_sub(graph, a, expr_mul(graph, b, expr_unary(graph, OP_FLOOR, expr_div(graph, a, b))));
}

/* The remainder, kept between 0 and b. Rounding may put it a little outside, and so may a floor of time, which is read
 * just after t: 0.3 - 0.1*3 is -6e-17. Only so small an excess is taken off, because a step that overruns a switch
 * keeps the old floor, and needs the formula to go on smoothly. */
static node modulo(graph *graph, node a, node b) {
  node rest = remainder_of(graph, a, b);
  return expr_sub(graph, rest, expr_binary(graph, OP_EXCESS, rest, b));
}

/* A sine or a cosine that rounding has put a little beyond 1 or -1 is brought back. The range of each excess is so wide
 * that only its lower end matters. */
static node within_one(graph *graph, node a) {
  node range = graph_constant(graph, 4);
  node above = expr_binary(graph, OP_EXCESS, expr_sub(graph, NODE_ONE, a), range);
  node below = expr_binary(graph, OP_EXCESS, expr_add(graph, NODE_ONE, a), range);
  return expr_add(graph, a, expr_sub(graph, above, below));
}

static node apply(graph *graph, int variant, node a, node b, node c) {
  switch (variant) {
  case ABS: return expr_abs(graph, a);
  case OP_ASIN:
  case OP_ACOS: return expr_unary(graph, (op)variant, within_one(graph, a));
  case HYPOT: {
    node first = expr_mul(graph, a, a);
    return expr_unary(graph, OP_NORM, expr_add(graph, first, expr_mul(graph, b, b)));
  }
  case CEIL: return expr_neg(graph, expr_unary(graph, OP_FLOOR, expr_neg(graph, a)));
  case ROUND: { /* halves go away from 0, as in C and MATLAB */
    node sign = expr_unary(graph, OP_SIGN, a);
    node size = expr_mul(graph, sign, a);
    return expr_mul(graph, sign, expr_unary(graph, OP_FLOOR, expr_add(graph, size, graph_constant(graph, 0.5))));
  }
  case MIN: return expr_min(graph, a, b);
  case MAX: return expr_max(graph, a, b);
  case CLAMP: return expr_min(graph, expr_max(graph, a, b), c);
  case MOD: return modulo(graph, a, b);
  case IF: return expr_if(graph, a, b, c);
  case STEP: return expr_not(graph, expr_less(graph, a, NODE_ZERO));
  case SQUARE: {
    node halves = expr_unary(graph, OP_FLOOR, expr_scale(graph, 2, a));
    return expr_sub(graph, NODE_ONE, expr_scale(graph, 2, remainder_of(graph, halves, graph_constant(graph, 2))));
  }
  case SAWTOOTH: return expr_sub(graph, expr_scale(graph, 2, modulo(graph, a, NODE_ONE)), NODE_ONE);
  default: return expr_binary(graph, (op)variant, a, b);
  }
}

static value entrywise(reader *reader, const builtin *self, const value *arguments, int count) {
  value made = value_common_shape(reader, arguments, count, self->name);
  value first = self->variant == IF ? as_condition(reader, arguments[0]) : arguments[0];
  for (int i = 0; i < value_count(made); i++)
    value_set(&made, i,
              apply(reader->graph, self->variant, value_at(first, i), value_at(arguments[count > 1], i),
                    value_at(arguments[count - 1], i)));
  made.is_condition = self->variant == STEP;
  return made;
}

/* min or max. Given one array, it finds the least or greatest entry. Given several arguments, it goes entry by
 * entry. */
static value extreme(reader *reader, const builtin *self, const value *arguments, int count) {
  value made = count == 1 ? value_scalar(reader, value_at(arguments[0], 0)) : arguments[0];
  for (int i = 1; i < (count == 1 ? value_count(arguments[0]) : count); i++) {
    value next = count == 1 ? value_scalar(reader, value_at(arguments[0], i)) : arguments[i];
    made = entrywise(reader, self, (value[]){made, next}, 2);
  }
  return made;
}

#define ENTRYWISE(name, count, variant)                                                                                \
  { name, count, count, entrywise, variant, false }
const builtin scalar_builtins[] = {ENTRYWISE("sin", 1, OP_SIN),
                                   ENTRYWISE("cos", 1, OP_COS),
                                   ENTRYWISE("tan", 1, OP_TAN),
                                   ENTRYWISE("asin", 1, OP_ASIN),
                                   ENTRYWISE("acos", 1, OP_ACOS),
                                   ENTRYWISE("atan", 1, OP_ATAN),
                                   ENTRYWISE("atan2", 2, OP_ATAN2),
                                   ENTRYWISE("sinh", 1, OP_SINH),
                                   ENTRYWISE("cosh", 1, OP_COSH),
                                   ENTRYWISE("tanh", 1, OP_TANH),
                                   ENTRYWISE("asinh", 1, OP_ASINH),
                                   ENTRYWISE("acosh", 1, OP_ACOSH),
                                   ENTRYWISE("atanh", 1, OP_ATANH),
                                   ENTRYWISE("exp", 1, OP_EXP),
                                   ENTRYWISE("log", 1, OP_LOG),
                                   ENTRYWISE("log2", 1, OP_LOG2),
                                   ENTRYWISE("log10", 1, OP_LOG10),
                                   ENTRYWISE("sqrt", 1, OP_SQRT),
                                   ENTRYWISE("cbrt", 1, OP_CBRT),
                                   ENTRYWISE("pow", 2, OP_POW),
                                   ENTRYWISE("hypot", 2, HYPOT),
                                   ENTRYWISE("abs", 1, ABS),
                                   ENTRYWISE("sign", 1, OP_SIGN),
                                   ENTRYWISE("clamp", 3, CLAMP),
                                   ENTRYWISE("floor", 1, OP_FLOOR),
                                   ENTRYWISE("ceil", 1, CEIL),
                                   ENTRYWISE("round", 1, ROUND),
                                   ENTRYWISE("mod", 2, MOD),
                                   ENTRYWISE("if", 3, IF),
                                   ENTRYWISE("step", 1, STEP),
                                   ENTRYWISE("square", 1, SQUARE),
                                   ENTRYWISE("sawtooth", 1, SAWTOOTH),
                                   {"min", 1, 1000, extreme, MIN, false},
                                   {"max", 1, 1000, extreme, MAX, false},
                                   {0}};
