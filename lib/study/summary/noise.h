/* What rounding leaves uncertain in each expression of a model, by a running error analysis (Wilkinson's). */
#ifndef CDAE_STUDY_NOISE_H
#define CDAE_STUDY_NOISE_H

#include "model/sizing.h"

typedef struct {
  workspace *ws;   /* the caller puts the variables here, */
  double *typical; /* and the typical size of each entry of y here */
  sizing *sizing;
  double *of_variables; /* in the model's layout, up to the multipliers */
  double *of_nodes;
  double *slopes; /* of each row: the sum of the sizes in G */
} noise;

noise *noise_new(pool *pool, const cdae_model *model);

void noise_measure(noise *noise);

/* The factor by which the noise of the accelerations and the multipliers exceeds that measure. `sigma` is 1 far from a
 * singular position, and 0 at one. */
double noise_near_singular(double sigma);

/* It is at least `share` of the terms in the node, but 0 for a node that has been added to the model's. */
double noise_of(const noise *noise, node n, double share);

#endif
