/* Expressions with their values in one ordinary state of a mechanism, near its start. What vanishes there is taken to
 * vanish everywhere on the constraints, which shows the cancellations that a pattern of nonzeros hides. */
#ifndef CDAE_STUDY_SPECIMEN_H
#define CDAE_STUDY_SPECIMEN_H

#include "mech/lagrange.h"
#include <stdint.h>

typedef struct specimen {
  pool *pool;
  const mechanism *mechanism;
  graph *graph;        /* its own copy */
  rewriter *constants; /* gives parameters and discrete values as they are declared */
  double time, stir;   /* `stir` is the size of the variables of the kind VAR_WORK */
  double_list values;  /* by node */
  double_list terms;   /* by node: the size of the terms in it, however they cancel */
  int evaluated;       /* the nodes whose values are up to date */
  uint64_t seed;
  struct specimen *start; /* a twin that is never moved onto any rows */
} specimen;

specimen *specimen_new(pool *pool, const mechanism *mechanism, double time, double stir);
double specimen_value(specimen *specimen, node n);

/* The share of its terms that is left in a value; 0 if that is only rounding. */
double specimen_share(specimen *specimen, node n);

/* Moves the coordinates, or the rates, until the rows vanish. False if they do not. */
bool specimen_meet(specimen *specimen, node_list rows, variable_kind kind);
void specimen_return(specimen *specimen); /* its coordinates, to near the start */

/* Rows that are affine in some variables, as expressions for Gaussian elimination. The values choose the pivots. */
typedef struct {
  specimen *specimen;
  int rows, columns, rank;
  node *cells;      /* row by row: the slopes, and then the row itself */
  int *pivot_of;    /* of each row: its column, or -1 */
  int *order;       /* the rows that have pivots */
  bool *is_pivoted; /* of each column */
  bool may_rotate;  /* mixes rows, so that the formulas hold wherever the rank does, and not only near the specimen */
  const bool *is_late; /* optional, of each column: it should rather have no pivot */
} tableau;

tableau tableau_new(specimen *specimen, node_list rows, node_list variables);
static inline node *tableau_row(const tableau *tableau, int row) {
  return tableau->cells + (long)row * (tableau->columns + 1);
}

/* Takes all the pivots that the first `rows` rows have, and clears their columns in the rows that have none yet. */
void tableau_eliminate(tableau *tableau, int rows);

/* Each variable in terms of those without a pivot. The rows' last cells must have all of the variables at 0. */
node *tableau_solve(const tableau *tableau, const node *variables);

#endif
