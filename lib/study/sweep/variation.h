/* What a sweep varies, and the values of each run. */
#ifndef CDAE_STUDY_VARIATION_H
#define CDAE_STUDY_VARIATION_H

#include "solve/sim.h"
#include <stdint.h>

typedef enum { VARY_LIST, VARY_RANGE, VARY_SHARE, VARY_UNIFORM, VARY_NORMAL } variation_kind;

typedef struct {
  variation_kind kind;
  slot_range slots;
  double a, b;    /* the two ends; the mean and the deviation; or the share */
  long count;     /* of a grid's points; 0 for a random draw */
  double *values; /* a list's; or, for a share, the model's own for each slot */
  uint64_t *keys; /* from each slot's name, so that its draws do not depend on what else is varied */
} variation;

typedef LIST(variation) variation_list;

/* `nominal` is a sim on which nothing has been set. */
variation variation_parse(pool *pool, cdae_sim *nominal, const char *name, const char *spec);

/* The values of a list or a range. Refuses a random SPEC. */
double_list variation_points(pool *pool, const char *name, const char *spec);

/* One value for each slot of each variation. Runs count from 0, and go round the grid, whose last axis is fastest. */
void variations_draw(const variation_list *variations, uint64_t seed, long run, double *values);

#endif
