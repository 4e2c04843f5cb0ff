/* Ranges and bounds in words, as a fit and an optimisation take them. */
#ifndef CDAE_STUDY_BOUNDS_H
#define CDAE_STUDY_BOUNDS_H

#include "base/pool.h"

/* "LO:HI", whose ends are constant expressions. One that is left out keeps its value. False if the text is no range. */
bool range_read(pool *pool, const char *text, double range[2]);

typedef struct {
  const char *name;
  double low, high;
} named_bounds;
typedef LIST(named_bounds) bounds_list;

/* "NAME=LO:HI", or several with commas between. An end that is left out is infinite. */
bounds_list bounds_read(pool *pool, const char *text);

#endif
