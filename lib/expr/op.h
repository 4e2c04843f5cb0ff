/* The operations. Constant folding, the interpreter and the generated C all come from this one table, so their results
 * agree in every bit. */
#ifndef CDAE_EXPR_OP_H
#define CDAE_EXPR_OP_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* X(name, operands, its value in C from a, b and the tables' data).
 *   NORM     a square root of a sum of squares: its derivative at 0 is taken as 0
 *   INVERSE  1/a, and 0 at 0
 *   WHOLE    a itself. It and its derivatives count as single terms, so that estimates of size do not look into a
 *            long elimination, where they would grow without bound
 *   GATE     b where the condition a is 1, and 0 where it is 0, even if b is NaN
 *   POSITIVE the condition that a SIGN is +1
 *   EXCESS   how far a is outside the range from 0 to b, if by less than a millionth of b; else 0. It stands for the
 *            rounding in a remainder, of up to 1e8 periods, so its derivative is 0
 *   SEGMENT  how many knots of the table at data[b] are at or below a; LOOKUP is data[a]
 * SIGN, FLOOR and SEGMENT are the switches: every jump and kink in a model goes through one of them. */
// clang-format off
#define OPERATIONS(X) \
  X(ADD, 2, (a + b)) \
  X(SUB, 2, (a - b)) \
  X(MUL, 2, (a * b)) \
  X(DIV, 2, (a / b)) \
  X(NEG, 1, (-a)) \
  X(SQRT, 1, sqrt(a)) \
  X(NORM, 1, sqrt(a)) \
  X(INVERSE, 1, (a == 0 ? 0 : 1 / a)) \
  X(WHOLE, 1, (a)) \
  X(POW, 2, pow(a, b)) \
  X(SIN, 1, sin(a)) \
  X(COS, 1, cos(a)) \
  X(TAN, 1, tan(a)) \
  X(ASIN, 1, asin(a)) \
  X(ACOS, 1, acos(a)) \
  X(ATAN, 1, atan(a)) \
  X(ATAN2, 2, atan2(a + 0.0, b + 0.0)) \
  X(SINH, 1, sinh(a)) \
  X(COSH, 1, cosh(a)) \
  X(TANH, 1, tanh(a)) \
  X(ASINH, 1, asinh(a)) \
  X(ACOSH, 1, acosh(a)) \
  X(ATANH, 1, atanh(a)) \
  X(CBRT, 1, cbrt(a)) \
  X(EXP, 1, exp(a)) \
  X(LOG2, 1, log2(a)) \
  X(LOG10, 1, log10(a)) \
  X(LOG, 1, log(a)) \
  X(GATE, 2, (a == 0 ? 0 : a * b)) \
  X(POSITIVE, 1, (a > 0 ? 1 : a <= 0 ? 0 : a)) \
  X(EXCESS, 2, (a / b < 0 && a / b > -1e-6 ? a : (a - b) / b > 0 && (a - b) / b < 1e-6 ? a - b : 0)) \
  X(SIGN, 1, (a > 0 ? 1 : a < 0 ? -1 : a + 0.0)) \
  X(FLOOR, 1, floor(a)) \
  X(SEGMENT, 2, count_knots(data + (long)b, a)) \
  X(LOOKUP, 1, (a >= 0 ? data[(long)a] : a))

/* A table's data starts with the number of its knots, and then the knots. */
#define COUNT_KNOTS(X) X( \
  static inline double count_knots(const double *table, double x) { \
    long low = 0; \
    long high = (long)table[0]; \
    while (low < high) { \
      long middle = (low + high) / 2; \
      if (table[1 + middle] <= x) low = middle + 1; \
      else high = middle; \
    } \
    return x != x ? x : (double)low; \
  })
#define AS_CODE(...) __VA_ARGS__
COUNT_KNOTS(AS_CODE) // NOLINT(misc-redundant-expression)

#define AS_ENUMERATOR(name, operands, value) OP_##name,
typedef enum { OPERATIONS(AS_ENUMERATOR) OP_CONSTANT, OP_VARIABLE, OP_COUNT } op;
// clang-format on

#define AS_OPERANDS(name, operands, value) operands,
static inline int op_operands(op op) {

  static const unsigned char counts[OP_COUNT] = {OPERATIONS(AS_OPERANDS) 0, 0};
  return counts[op];
}

static inline bool op_is_switch(op op) { return op == OP_SIGN || op == OP_FLOOR || op == OP_SEGMENT; }

/* Whether its derivative is zero wherever it has one. */
static inline bool op_is_stepwise(op op) {
  return op_is_switch(op) || op == OP_POSITIVE || op == OP_EXCESS || op == OP_LOOKUP;
}

static inline double op_apply(op op, double a, double b, const double *data) {
#define AS_CASE(name, operands, value)                                                                                 \
  case OP_##name: return value;
  switch (op) {
    OPERATIONS(AS_CASE) // NOLINT(bugprone-branch-clone)
  default: return NAN;
  }
}

static inline bool op_is_periodic(op op) { return op == OP_SIN || op == OP_COS || op == OP_TAN; }

#endif
