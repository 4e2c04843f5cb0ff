#include "expr/interval.h"

static const interval everything = {-INFINITY, INFINITY};

static interval between(double a, double b) {
  if (isnan(a) != isnan(b)) return everything;
  return a < b ? (interval){a, b} : (interval){b, a};
}

static bool holds(interval a, double x) { return a.low <= x && x <= a.high; }

/* Whether the interval contains offset + k * period for some whole k. */
static bool holds_any(interval a, double offset, double period) {
  return !(a.high - a.low < period) || floor((a.high - offset) / period) >= ceil((a.low - offset) / period);
}

/* Bounds an operation that is monotonic in each operand, and so has its extremes at the ends of their ranges. */
static interval corners(op op, interval a, interval b, const double *data) {
  interval x = between(op_apply(op, a.low, b.low, data), op_apply(op, a.high, b.high, data));
  if (op_operands(op) == 1) return isnan(x.low) && a.low < 0 && a.high > 0 ? everything : x;
  interval y = between(op_apply(op, a.low, b.high, data), op_apply(op, a.high, b.low, data));
  if (isnan(x.low) || isnan(y.low)) return op == OP_POW && a.high < 0 && b.low == b.high ? x : everything;
  return (interval){fmin(x.low, y.low), fmax(x.high, y.high)};
}

/* Bounds a sine or a cosine by its values at the ends, and by any crest or trough between them. */
static interval wave(op op, interval a) {
  interval out = corners(op, a, a, NULL);
  double crest = op == OP_SIN ? M_PI / 2 : 0;
  if (holds_any(a, crest, 2 * M_PI)) out.high = 1;
  if (holds_any(a, crest + M_PI, 2 * M_PI)) out.low = -1;
  return out;
}

/* Bounds an operation whose only turning point is at a = 0, such as a^2 or cosh(a). */
static interval about_zero(op op, interval a, interval b, bool same_operand, const double *data) {
  interval ends = same_operand ? between(op_apply(op, a.low, a.low, data), op_apply(op, a.high, a.high, data))
                               : corners(op, a, b, data);
  if (!holds(a, 0)) return ends;
  double middle = op_apply(op, 0, same_operand ? 0 : b.low, data);
  return isfinite(middle) ? (interval){fmin(ends.low, middle), fmax(ends.high, middle)} : everything;
}

/* It is 0, or else the distance of a beyond one of the two ends, 0 and b. */
static interval excess(interval a, interval b) {
  return (interval){fmin(0, a.low - fmin(b.high, 0)), fmax(0, a.high - fmax(b.low, 0))};
}

interval interval_apply(op op, interval a, interval b, bool same_operand, const double *data) {
  if (op == OP_GATE && a.low == 0 && a.high == 0) return a;
  if (isnan(a.low) || isnan(b.low)) return (interval){NAN, NAN};
  if (a.low == a.high && b.low == b.high) {
    double value = op_apply(op, a.low, b.low, data);
    return (interval){value, value};
  }
  switch (op) {
  case OP_SIN:
  case OP_COS: return wave(op, a);
  case OP_TAN: return holds_any(a, M_PI / 2, M_PI) ? everything : corners(op, a, b, data);
  case OP_MUL:
    if ((a.low == 0 && a.high == 0) || (b.low == 0 && b.high == 0)) return (interval){0, 0};
    return same_operand ? about_zero(op, a, b, true, data) : corners(op, a, b, data);
  case OP_POW: return a.low < 0 && b.low < b.high ? everything : about_zero(op, a, b, same_operand, data);
  case OP_COSH: return about_zero(op, a, b, same_operand, data);
  case OP_DIV:
  case OP_INVERSE: return holds(b, 0) ? everything : corners(op, a, b, data);
  case OP_ATAN2: return holds(a, 0) && b.low <= 0 ? (interval){-M_PI, M_PI} : corners(op, a, b, data);
  case OP_EXCESS: return excess(a, b);
  case OP_LOOKUP: return everything;
  default: return corners(op, a, b, data);
  }
}
