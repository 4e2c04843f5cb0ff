/* Inverse dynamics as an ordinary model. The tracks become constraints, so they fix the motion. The free inputs get a
 * law that gives exactly the force which that motion takes, so the tracks' own multipliers stay 0, and every other
 * column, state and switch is that of the real machine. */
#ifndef CDAE_STUDY_INVERSE_H
#define CDAE_STUDY_INVERSE_H

#include "solve/sim.h"

/* A derived model's `study`. */
typedef struct {
  int_list inputs;  /* the free ones */
  node_list limits; /* their lows, and then their highs, as the original model has them */
  int track_rows;   /* the last of the constraints */
  int firm_rows;    /* all but those of one-sided constraints and frictions */
} inversion;

cdae_model *inverse_build(pool *scratch, const cdae_model *model, const char *tracks, const char *free_names);

void inverse_attach(cdae_sim *sim); /* inverse_law.c */

#endif
