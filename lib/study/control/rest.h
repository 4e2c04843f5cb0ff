/* Searches for a root of the equations of rest, and among the roots for the one nearest a guess. */
#ifndef CDAE_STUDY_REST_H
#define CDAE_STUDY_REST_H

#include "linear/squares.h"
#include "study/control/residuals.h"

/* A spare multiplier is that of a redundant row. Just off the constraints such a row looks independent, and a huge
 * multiplier on it could balance anything; so most of the search keeps it at 0. */
typedef enum { IS_STATE, IS_MULTIPLIER, IS_SPARE_MULTIPLIER, IS_INPUT, IS_FREE_INPUT, IS_PARAMETER } unknown_sort;

/* The first n rows are the forces on the coordinates, and the first n unknowns are the coordinates. */
typedef struct {
  pool *pool;
  workspace *ws;
  residuals *residuals;
  const unknown_sort *roles;
  const double *state_units;
  const bool *is_natural; /* of each coordinate: whether the equations bend within its unit */
  double *guess;          /* of each unknown */
  double *limited;        /* a variable: while it is 0, the laws ignore their limits. NULL if they have none */

  squares *squares;
  double *units, *magnitudes, *step, *pull, *before, *predicted, *kept;
  bool moves_spares;
} rest;

/* rest_descent.c */
void rest_prepare(rest *rest);
void rest_save(const rest *rest, double *unknowns);
void rest_load(rest *rest, const double *unknowns);

/* Finds the units and the rows' sizes at the present unknowns, and returns the largest miss as a share of its row. */
double rest_rescale(rest *rest);

/* Levenberg and Marquardt's method on the unknowns whose role is in the mask. */
void rest_descend(rest *rest, unsigned roles);

/* Descends on all of them, with new scales as long as that helps, and returns the miss. */
double rest_solve(rest *rest);

/* Loads the target; or, if joints would turn far, goes towards it along the constraints, so that angles count turns. */
void rest_walk(rest *rest, const double *target);

/* rest_search.c: from the workspace's variables. False if there is no root; the workspace is then where the miss was
 * least. */
bool rest_search(rest *rest);

static const double rest_tolerance = 1e-12;
enum { ALL_ROLES = ON(IS_PARAMETER + 1) - 1 };

#endif
