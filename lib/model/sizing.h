/* Dimensional analysis on the model's graph, in numbers. Both results change with the user's units as they should.
 *   A node's magnitude is the size of the terms in it, however they cancel.
 *   A node's span is the change in it that changes a seeded root by its magnitude, or that matters to a function
 *   above it (one radian, for the argument of a sine). */
#ifndef CDAE_MODEL_SIZING_H
#define CDAE_MODEL_SIZING_H

#include "model/workspace.h"

typedef struct {
  const workspace *ws;
  double *sizes; /* of t and y, given by the caller; a variable is at least as large as its value */
  double *values, *magnitudes, *spans; /* by node */
  double *variable_spans;              /* of t and y; INFINITY where nothing depends on one */
} sizing;

sizing *sizing_new(pool *pool, const workspace *ws);
void sizing_measure(sizing *sizing); /* at the workspace's present values */

/* After sizing_measure. The spans of functions count under `reached` too, but those are no roots. */
void sizing_spread(sizing *sizing, const node *roots, int count, const node *reached, int reached_count);

#endif
