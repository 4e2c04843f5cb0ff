/* The part of scales.c that finds how much of each unknown is rounding. No tolerance may be below that. */
#ifndef CDAE_SOLVE_NOISE_H
#define CDAE_SOLVE_NOISE_H

#include "solve/dynamics/scales.h"

static const double rounding = 1e-14;      /* of a value that some tens of operations have gone into */
static const double integral_share = 1e-2; /* of its terms over the model's time: the natural size of a pure integral */

static const double noise_margin = 1e3; /* a value within so many times its expected noise tells of no size */

/* Scales serve until a size has grown by this factor. An inertia is then off by its square, which costs few digits. */
static const double growth = 100;

static inline double finite_or_zero(double x) { return x <= DBL_MAX ? x : 0; }

/* The size of the forces on a coordinate, over its mass. */
static inline double push_on(const scales *scales, int i) {
  return finite_or_zero(scales->sizing->magnitudes[scales->ws->model->live.force[i]] / scales->mass[i]);
}

/* Each changes the noise that the sizes gave. Those that measure the sizing anew leave it so. */
void noise_share_by_rows(const scales *scales);
void noise_add_of_rates(scales *scales, double time);
void noise_add_of_results(scales *scales);
void noise_add_of_inputs(scales *scales);
void noise_bound_early(scales *scales);
void noise_raise_least(scales *scales, double heaviest);

#endif
