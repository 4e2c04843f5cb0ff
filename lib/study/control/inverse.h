/* Inverse dynamics as an ordinary model. The tracks become constraints, so they fix the motion. The free inputs get a
 * law that gives exactly the force which that motion takes, so the tracks' own multipliers stay 0, and every other
 * column, state and switch is that of the real machine. */
#ifndef CDAE_STUDY_INVERSE_H
#define CDAE_STUDY_INVERSE_H

#include "solve/sim.h"

/* A derived model's `study`. */
typedef struct {
  int_list inputs;    /* the free ones */
  node_list limits;   /* their lows, and then their highs, as the original model has them */
  int track_rows;     /* the last of the constraints, but for the hidden rows */
  int firm_rows;      /* all but those of one-sided constraints and frictions, and the hidden rows */
  double track_scale; /* of the tracks' rows */

  /* What inverse_reduce_index finds. */
  int hidden_rows;        /* that the tracks imply; they apply no force either */
  node_list state_misses; /* for each state that has a formula: its rate, less the formula's */
  node *tracks;           /* their rows as they were written */
  int *orders;            /* of each track: how many derivatives the inputs need */
  const bool *is_open;    /* of each coordinate: the rows do not give it; NULL if nothing was found */
} inversion;

enum { MOST_REDUCED_COORDINATES = 200 }; /* the elimination is dense, and its formulas grow faster than the model */

cdae_model *inverse_build(pool *scratch, const cdae_model *model, const char *tracks, const char *free_names);

/* Entry i of (states, motions). */
static inline state_variable *state_or_motion(const mechanism *mechanism, int i) {
  int motion = i - mechanism->states.count;
  return motion < 0 ? &mechanism->states.items[i] : &mechanism->motions.items[motion];
}

/* Adds what the tracks imply, and holds those starts of `was` that they leave open. */
void inverse_reduce_index(const mechanism *was, mechanism *mechanism, inversion *made);

void inverse_attach(cdae_sim *sim); /* inverse_law.c */
void inverse_watch(cdae_sim *sim);

#endif
