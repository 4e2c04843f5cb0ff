/* Moves the coordinates or the rates of the workspace's state onto the constraints, from any distance and at any rank.
 */
#ifndef CDAE_SOLVE_RESTORE_H
#define CDAE_SOLVE_RESTORE_H

#include "model/sizing.h"
#include "solve/dynamics/saddle.h"

typedef struct {
  pool *pool;
  workspace *ws;
  sizing *sizing;
  saddle *saddle;
  bool rates;           /* whether it works on v and C', or on q and C */
  const bool *held;     /* n of them, or NULL */
  double *unknowns;     /* q or v, in the workspace */
  const double *misses; /* C or C', in the workspace */
  double *units;        /* of each unknown: distance is the sum of squares of change / unit */
  double *reference;    /* of each unknown: a size below which it counts as this large */
  double *before, *predicted;
  double first_ratio; /* by how much the first full Newton step cut the miss */
} restorer;

restorer *restorer_new(pool *pool, workspace *ws, sizing *sizing);

/* Chooses the level and what is held, with units of 1 and the present values as the reference. */
void restorer_aim(restorer *restorer, bool rates, const bool *held);

void restorer_evaluate(restorer *restorer);

/* Sets a saddle's factors and diagonal for the present G, with rows of length 1 and no damping. */
void restorer_scale(const restorer *restorer, saddle *saddle);

/* Levenberg and Marquardt's method, with short steps where the constraints bend, so that it keeps to a branch. */
void restorer_descend(restorer *restorer);

/* The largest miss of a row, as a share of the size of that row's terms; each row's in `shares`, unless it is NULL. */
double restorer_miss(restorer *restorer, double *shares);

#endif
