/* Dimensional analysis on the model's graph, in numbers. Both results change with the user's units as they should.
 *   A node's magnitude is the size of the terms in it, however they cancel.
 *   A node's span is a change in it that matters: one that changes a root by a given amount, or that matters to a
 *   function above it (a radian for the argument of a sine, or for that of a table the distance over which it changes).
 */
#ifndef CDAE_MODEL_SIZING_H
#define CDAE_MODEL_SIZING_H

#include "model/workspace.h"

typedef struct {
  node node;
  double size;
} node_size;

typedef struct {
  const workspace *ws;
  double *sizes; /* of t and y, given by the caller; a variable is at least as large as its value */
  const double
      *result_sizes; /* likewise of the accelerations, the multipliers and the inputs that are given, or NULL */
  double *values, *magnitudes, *spans; /* by node */
  bool *firm;                          /* by node: a function gave its span, so that holds wherever the motion goes */
  double *variable_spans;              /* of t and y; INFINITY where nothing depends on one */
  bool *variable_firm;
  bool first_order; /* a span was read from the slope of a product, which may be tiny by chance */
  LIST(node_size) coefficients, table_spans; /* of the tables' polynomials, by rising node; and of their arguments */
} sizing;

sizing *sizing_new(pool *pool, const workspace *ws);
void sizing_measure(sizing *sizing); /* at the workspace's present values */

/* The rest come after sizing_measure. To find spans: forget the old ones, offer some to roots, and pass them down. An
 * offer of INFINITY only lets the functions under that root give theirs. */
void sizing_forget_spans(sizing *sizing);
void sizing_offer(sizing *sizing, node root, double span);
void sizing_pass_down(sizing *sizing);

/* All three, with each root's magnitude as its span. Only the functions under `reached` count. */
void sizing_spread(sizing *sizing, const node *roots, int count, const node *reached, int reached_count);

/* For each node, the size of the terms of its outermost sum. Unlike its magnitude, that does not grow as a whole
 * mechanism moves away from the origin. It lasts until spans are next found. */
const double *sizing_outer_terms(sizing *sizing);

/* After sizing_pass_down, whose spans of the nodes it spoils: the highest frequency of a sine of t that was reached. */
double sizing_fastest_sine(sizing *sizing);

#endif
