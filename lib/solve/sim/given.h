/* The numbers that a model gives for a run. They follow from the parameters and the discrete values alone. */
#ifndef CDAE_SOLVE_GIVEN_H
#define CDAE_SOLVE_GIVEN_H

#include "model/workspace.h"
#include "solve/state.h"

typedef struct {
  workspace *ws;
  kernel *parameters, *kernel;
  /* `kernel` fills these, which lie in a row. */
  double *starts; /* as for model_start */
  double *duration;
  double *periods;      /* of each input, and then of each `when`; 0 where there is none */
  double *lows, *highs; /* of each input, where its limits are constant; else 0 */
  double *as_built;     /* q and v, if there are bodies */
  double *requirements; /* 1 for each that holds */
} given;

given *given_new(pool *pool, workspace *ws);

/* Evaluates the workspace's parameters, and then all of these. Fails by name where one makes no sense. */
void given_evaluate(given *given);
/* The same, but it first gives the discrete values their starts: those in the state, or else the model's. */
void given_begin(given *given, const state *state);

#endif
