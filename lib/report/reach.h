/* How far columns go between the rows of a run. Rows alone may step over a peak, or show a fast motion as a slow one.
 * The extremes are those of a summary, and memory does not grow with the rows. */
#ifndef CDAE_REPORT_REACH_H
#define CDAE_REPORT_REACH_H

#include "base/pool.h"

typedef struct reach reach;

/* A stretch of time, and the extremes of one column in it. */
typedef struct {
  double from, to, low, high;
} excursion;

typedef LIST(excursion) excursion_list;

/* The first of the slots is t. `until` is when the run is meant to end. */
reach *reach_new(pool *pool, cdae_sim *sim, int_list slots, double until);

/* From the sim's row callback, whose trap it may fail. The row holds the values of the slots. */
void reach_add(reach *reach, const double *row);

void reach_end(reach *reach); /* stops watching the sim */

/* Where a column visibly leaves the range of the rows around it, in the order of time. */
excursion_list reach_excursions(const reach *reach, pool *pool, int column);

#endif
