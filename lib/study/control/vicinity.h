/* What residuals do around a point where their formulas cannot be trusted: on a switch, or on a root or a division
 * at 0. The slope of abs(x)^2, or of norm(p)^2/2 - 0*norm(p), exists at 0, but its formula does not give it there. */
#ifndef CDAE_STUDY_VICINITY_H
#define CDAE_STUDY_VICINITY_H

#include "study/control/residuals.h"

typedef struct vicinity {
  pool *pool;
  residuals *residuals;
  const graph *graph;
  const double *units; /* of the state */
  double *magnitudes;  /* of the roots */
  node_list order;     /* the changing nodes under the roots, each after its operands */
  double *centre;      /* of each node: its value at the point */
  double *pinned;      /* of each node: the value that a switch is to keep, or NaN */
  double *direction;   /* of each variable: how far it moves in a step of 1 */
  double *nearby;      /* of each node: its value at the last probe for singularities */
  bool *is_affected;   /* of each node: it is singular at the point, or is computed from one that is */
  bool *is_rough;      /* of each root: it jumps at the point, or has no bound there */
} vicinity;

/* Evaluates the residuals at the workspace's variables. Each root that has a limit there becomes that limit, and its
 * magnitude may change with it. Returns, for each row, whether it has a jump or a kink at the point. */
bool *vicinity_evaluate(pool *pool, residuals *residuals, const double *units, double *magnitudes);

/* A quick test for a search, which cannot afford vicinity_evaluate at each step: whether a length or an angle of the
 * coordinates has nearly vanished. The watch is NULL if there is none. */
typedef struct tip_watch tip_watch;
tip_watch *tip_watch_new(pool *pool, const residuals *residuals);
bool tip_watch_is_near(const tip_watch *watch);

/* The rest is for vicinity_evaluate. */
#define VICINITY_RADIUS (1.0 / 32) /* of the first circle, in units */
void vicinity_choose_direction(vicinity *vicinity, int seed);
double vicinity_step_of(const vicinity *vicinity, node variable);

/* The value of each node, a step away. `values` begins as a copy of `centre`. */
void vicinity_probe(const vicinity *vicinity, double step, double *values);

void vicinity_remove_singularities(vicinity *vicinity); /* vicinity_circles.c */

#endif
