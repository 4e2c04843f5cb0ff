/* Inputs that are sampled and held. */
#ifndef CDAE_SOLVE_SAMPLER_H
#define CDAE_SOLVE_SAMPLER_H

#include "solve/plant.h"

typedef struct {
  plant *plant;
  kernel *kernel;  /* NULL if no input is sampled */
  double *periods; /* of each input, given by the caller; 0 if it has none */
  double *next, *last, *values;
  double *planned; /* the periods that `next` follows */
  double soonest;
} sampler;

sampler *sampler_new(pool *pool, plant *plant);
void sampler_reset(sampler *sampler);

/* Makes a sample due now; unless `always`, only if the last one was at this instant. */
void sampler_repeat(sampler *sampler, int input, double t, bool always);

/* Takes the samples that are due at the plant's state. */
void sampler_take(sampler *sampler);

#endif
