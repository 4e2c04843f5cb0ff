/* Narrow features of smooth equations. An integrator sees the equations only at the points that it tries, so it can
 * step over a bump or a wall and never know. Polynomials of low degree and sines cannot hide one: they are large
 * somewhere only if they are not small elsewhere. It takes an exponential, a quotient, a root or a high power.
 *
 * A feature is such a function with its argument. Each function changes on a known scale of its argument: by a factor
 * of e for each unit in exp(a), and by a factor of 2 as a doubles in 1/a. A stretch of time resolves the feature if the
 * argument stays within that scale. Then the function is nowhere much larger than at the stretch's ends. */
#ifndef CDAE_MODEL_FEATURES_H
#define CDAE_MODEL_FEATURES_H

#include "expr/graph.h"

static const double sine_scale = 1.5;      /* radians: a quarter of a turn, over which a cubic follows a sine */
static const double exponential_scale = 2; /* the width of the core of exp(-a^2), tanh(a) and atan(a) */

typedef struct {
  op op;
  node argument, rate; /* the argument, and its time derivative or NO_NODE if that would hold a jerk */
  node exponent;       /* of a power; else 0 */
  bool is_true_pole;   /* nothing that varies stands over it, so it cannot cancel, as that of sin(x)/x does */
} feature;

typedef LIST(feature) feature_list;

/* The features under these live expressions, and the sines in their arguments, which must be resolved too. */
feature_list features_under(pool *pool, graph *graph, const node *roots, int count);

/* The numbers of a feature at one time, in the order of its nodes. */
typedef struct {
  double argument, rate, exponent;
} feature_sample;

/* The expressions for the samples of all. A rate that is missing is 0 there. */
node_list feature_roots(pool *pool, feature_list features);

bool features_lack_rates(feature_list features);

/* For a stretch of length h. Returns 0 if it resolves the feature, and else the range that the argument may cover. */
double feature_unresolved_range(op op, feature_sample from, feature_sample to, double h);

/* Whether the function has a pole or a kink where its argument is 0, which no stretch resolves. */
static inline bool feature_is_algebraic(op op) { return op == OP_DIV || op == OP_POW; }

#endif
