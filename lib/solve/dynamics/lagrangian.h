/* The dynamics of equations that are written out, with q' = v:
 *     M v' = force + G^T z        G v' + bias + 2 alpha C' + beta^2 C = 0
 * Where the pivots can be fixed in advance, the solution and the projection are one kernel each (fuse.h). Otherwise a
 * pivoted factorisation serves. This header is for its own files. */
#ifndef CDAE_SOLVE_LAGRANGIAN_H
#define CDAE_SOLVE_LAGRANGIAN_H

#include "solve/dynamics/dynamics.h"
#include "solve/dynamics/saddle.h"

typedef struct {
  dynamics dynamics;
  pool *pool;
  struct fused *fused;              /* the kernels of this plan, and then of earlier ones */
  saddle *with_mass, *with_weights; /* the pivoted solvers, once they are needed */
  double *spare;                    /* room for a state, C and C' within one call; shared, so it stays in the cache */
  double *before, *work, *probe;
  bool rates_use_z; /* whether a state's rate holds a multiplier */
} lagrangian;

/* pivoted.c */
void pivoted_prepare(lagrangian *self); /* may fail the trap */
bool pivoted_solve(dynamics *dynamics, double *x);
bool pivoted_accelerate(dynamics *dynamics);
void pivoted_least_multipliers(dynamics *dynamics);
bool pivoted_project(lagrangian *self); /* one Newton step on the workspace's q, and one on its v */

#endif
