/* The positions or the rates of a mechanism with bodies, as a problem of least squares on the constraints.
 * Whatever a start may name is an unknown of its own here, tied to the state by a further row: each body's .rpy or
 * .omega, and the turn in each spherical joint, which has no coordinates. */
#ifndef CDAE_SOLVE_STANCE_H
#define CDAE_SOLVE_STANCE_H

#include "linear/lu.h"
#include "model/workspace.h"

typedef struct {
  pool *pool;
  workspace *ws;
  bool rates;
  int extras;     /* unknowns after the n of the state, three for each body first; also rows after the m constraints */
  int size, rows; /* in all */
  kernel *kernel;
  double *terms; /* the value that each extra has in the state; its row; and the entries of those rows */
  pattern pattern;
  lu *lu;
  double *jacobian, *entries;

  double *u, *misses; /* of all unknowns, and of all rows */
  /* The caller fills these. An unknown with a weight of 0 does not move. */
  double *units, *weights;
  bool *ignored; /* rows */
  double *x;     /* the right side, and then the solution: unknowns in their units, and then multipliers */
  double *row_scales;
} stance;

stance *stance_new(pool *pool, workspace *ws, bool rates);

void stance_read(stance *stance);     /* takes u from the workspace's state */
void stance_evaluate(stance *stance); /* puts u into the workspace, and finds the misses and their Jacobian */

/* The longest distance from a body's centre to one of its joints, or 0. */
double stance_lever(const stance *stance);

/* Scales each row to length 1, and factors [weights J^T; J 0]. */
bool stance_factor(stance *stance);
void stance_scale_rows(stance *stance);
void stance_solve(stance *stance);

#endif
