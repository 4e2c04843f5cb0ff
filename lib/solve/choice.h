/* The numerical decisions that a plan rests on, taken at the plant's present state: which constraint rows are
 * independent, and whether M is definite or can be made so. */
#ifndef CDAE_SOLVE_CHOICE_H
#define CDAE_SOLVE_CHOICE_H

#include "solve/scales.h"

typedef struct {
  bool *kept, *augmented; /* as in fuse.h */
  int rank;
  bool definite; /* so that pivots may be fixed in advance */
} choice;

/* A rank of at most `most`. Rows that `choice` already keeps stay, unless others are much better. */
void choose_rows(pool *scratch, const scales *scales, int most, bool prefer_kept, choice *choice);

/* Also sets the penalties, and `weights` for the projection. Fails by name if a coordinate is undetermined. */
void choose_mass(pool *scratch, const scales *scales, choice *choice, double *weights);

/* Marks the constraints that depend on each other, or those that come nearest to it. `among` may be NULL. */
bool *dependent_constraints(pool *scratch, const scales *scales, const bool *among, bool exactly);

#endif
