/* Inputs that are sampled and held. The samples and their times are blocks of the state. */
#ifndef CDAE_SOLVE_SAMPLER_H
#define CDAE_SOLVE_SAMPLER_H

#include "solve/events/follower.h"
#include "solve/state.h"

typedef struct {
  workspace *ws;
  state *state;
  const double *periods; /* of each input; 0 if it has none */
  double *planned;       /* the periods that the due times follow */
  double *values;
  kernel *kernel;                   /* NULL if no input is sampled */
  double soonest;                   /* of the due times, after sampler_take */
  int_list *draws;                  /* that each law uses */
  bool *taken;                      /* of each input: whether it is being sampled */
  const restart_follower *follower; /* set by the caller */
} sampler;

sampler *sampler_new(pool *pool, workspace *ws, state *state, const double *periods);

/* Makes a sample due now; unless `always`, only if the last one was at this instant. */
void sampler_repeat(sampler *sampler, int input, bool always);

/* Takes the samples that are due, at the workspace's state. */
void sampler_take(sampler *sampler);

#endif
