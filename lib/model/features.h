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
#include "model/feature_range.h"

typedef struct {
  op op;
  node argument, rate; /* the argument, and its time derivative or NO_NODE if that would hold a jerk */
  node exponent;       /* of a power; else 0 */
  bool is_true_pole;   /* nothing that varies stands over it, so it cannot cancel, as that of sin(x)/x does */
} feature;

typedef LIST(feature) feature_list;

/* The features under these live expressions, and the sines in their arguments, which must be resolved too. */
feature_list features_under(pool *pool, graph *graph, const node *roots, int count);

/* The expressions for the samples of all. A rate that is missing is 0 there. */
node_list feature_roots(pool *pool, feature_list features);

bool features_lack_rates(feature_list features);

/* The functions under the arguments of switches that can bend them sharply. Appends what stands inside each. */
typedef LIST(op) op_list;
op_list bends_under(pool *owner, pool *scratch, graph *graph, node_list arguments, node_list *insides);

#endif
