/* Passes singular positions, where G loses rank for an instant and an integrator stalls or takes another branch.
 *
 * sigma.h measures the distance s from one. While s falls towards 0,
 * steps shorten so as to arrive at a small s. From there one step of the 3/8 rule, of length 2s/|s'|, lands as far
 * beyond: it has no stage in the middle, where the equations have no solution. Near such a position, drift would decide
 * the branch, so that step starts and ends on the constraints in every form. */
#ifndef CDAE_SOLVE_SINGULAR_H
#define CDAE_SOLVE_SINGULAR_H

#include "solve/integrate/stepper.h"

/* Values of sigma: where a singular position is long past, and where rounding starts to matter. */
static const double far_from_singular = 0.5, near_singular = 0.1;

typedef struct {
  stepper bridge; /* the step across, for interpolation */
  flow *flow;
  double *inverse_best;     /* of each pivot */
  double t, sigma, falling; /* when last measured; -s' */
  double threshold;
  int refusals;
  double refused_t; /* when a crossing last proved unsound */
  double start_t, *start, *k, *ends, *trial, *work;
} singular;

singular *singular_new(pool *pool, flow *flow);
void singular_forget(singular *singular); /* when the plan has changed */

/* Both read the pivots of the dynamics' last evaluation. The second notes that it was at about t. */
double singular_sigma(singular *singular, bool remember);
void singular_measure(singular *singular, double t);

/* Where the next step should end at the latest. */
double singular_limit(const singular *singular);

/* Crosses from the state y, if one is due and the crossing proves sound. */
bool singular_cross(singular *singular, double t, const double *y);

#endif
