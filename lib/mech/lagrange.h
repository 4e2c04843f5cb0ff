/* Lagrange's equations of a mechanism, with a = q'':
 *   M a = force + G^T z        G a + bias = 0 */
#ifndef CDAE_MECH_LAGRANGE_H
#define CDAE_MECH_LAGRANGE_H

#include "expr/derive.h"
#include "mech/mechanism.h"

typedef struct {
  int n, m;                             /* coordinates, constraint rows */
  node kinetic, potential, dissipation; /* T, V and D; lagrange_rewrite leaves D out, as only a sheet reads it */
  node *momentum;                       /* dL/dq' */
  node *applied;                        /* Q */
  node *force;                          /* dL/dq - (the rate of the momentum at a = 0) - dD/dq' + Q */
  entry_list mass;                      /* M: its lower triangle, row by row */
  node *violation;                      /* C; 0 for a nonholonomic row */
  node *violation_rate;                 /* C'; C itself for a nonholonomic row */
  node *bias;                           /* C'' at a = 0, so that C'' = G a + bias; C' for a nonholonomic row */
  entry_list jacobian;                  /* G, row by row */
} equations;

/* In the result, the inputs, the rates of states and the accelerations of motions are still variables. model/live.c
 * replaces them by their definitions. */
equations lagrange_derive(pool *pool, const mechanism *mechanism);

/* The entries of `force` for the coordinates that have no momentum and are not in T. The others mean nothing. */
node *lagrange_massless_forces(pool *pool, const mechanism *mechanism);

/* The same equations with their variables replaced. */
equations lagrange_rewrite(pool *pool, const equations *equations, rewriter *rewriter);

/* M a - force - G^T z: n expressions. */
node *lagrange_imbalance(pool *pool, graph *graph, const equations *equations, const node *a, const node *z);

/* sums += matrix * x, or its transpose's. */
void entries_multiply(graph *graph, const entry_list *matrix, bool transposed, const node *x, node *sums);

entry_list entries_rewrite(pool *pool, const entry_list *entries, rewriter *rewriter);
node *variables_of(pool *pool, graph *graph, variable_kind kind, int first, int count);

#endif
