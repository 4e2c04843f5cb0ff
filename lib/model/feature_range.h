/* Whether a stretch of time resolves a feature (features.h), for the library and for exported C. */
#ifndef CDAE_MODEL_FEATURE_RANGE_H
#define CDAE_MODEL_FEATURE_RANGE_H

#include "base/real.h"
#include "expr/op.h"

static const double sine_scale = 1.5;        /* radians: a quarter of a turn, over which a cubic follows a sine */
static const double exponential_scale = 2;   /* the width of the core of exp(-a^2), tanh(a) and atan(a) */
static const double hidden_power_factor = 2; /* by which a power may exceed its larger end */

/* The numbers of a feature at one time, in the order of its nodes. */
typedef struct {
  double argument, rate, exponent;
} feature_sample;

/* For a stretch of length h. Returns 0 if it resolves the feature, and else the range that the argument may cover. The
 * cubic through the two samples lies within its four Bezier points. */
static inline double feature_unresolved_range(op kind, feature_sample from, feature_sample to, double h) {
  double inner[2] = {from.argument + h / 3 * from.rate, to.argument - h / 3 * to.rate};
  double lowest = smaller(smaller(from.argument, to.argument), smaller(inner[0], inner[1]));
  double highest = larger(larger(from.argument, to.argument), larger(inner[0], inner[1]));
  double range = highest - lowest;
  double nearest = larger(larger(lowest, -highest), 0); /* to 0 */
  if (!isfinite(inner[0] + inner[1])) return 0;         /* a branch that is not taken */
  bool resolved = range <= nearest;
  if (kind == OP_SIN) resolved = range < sine_scale;
  if (kind == OP_EXP) resolved = range < exponential_scale + nearest;
  if (kind == OP_POW && to.exponent > 0) { /* it grows with |a|, so only a turn of |a| can hide anything */
    double ends = larger(fabs(from.argument), fabs(to.argument));
    resolved = (larger(-lowest, highest) - ends) * to.exponent <= (hidden_power_factor - 1) * ends;
  }
  return resolved ? 0 : range;
}

/* Whether the function has a pole or a kink where its argument is 0, which no stretch resolves. */
static inline bool feature_is_algebraic(op kind) { return kind == OP_DIV || kind == OP_POW; }

#endif
