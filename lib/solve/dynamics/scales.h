/* The natural size of each unknown and each constraint, and the model's natural rate. docs/mathematics.md explains. */
#ifndef CDAE_SOLVE_SCALES_H
#define CDAE_SOLVE_SCALES_H

#include "model/sizing.h"
#include "solve/options.h"

typedef struct scales {
  workspace *ws;
  const options *options;
  sizing *sizing;
  double rate;                        /* 1 over a time in which the mechanism changes */
  double *typical;                    /* of each entry of y; never 0 */
  double *violation, *violation_rate; /* of each constraint row; never 0 */
  double *natural;                    /* of each entry of y, as the geometry gives it; else 0 */
  double *noise;                      /* below this, an entry of y is rounding */
  double *blur;              /* of each entry of y: the share of its typical size that rounded forces leave uncertain */
  double *peak;              /* so far */
  double activity;           /* the largest share of its natural size that a rate has reached */
  double amplification;      /* of the rounding in a projection, near a singular position; else 0 */
  double *inverse_tolerance; /* of each entry of y, in the next step; padded */
  double *mass;
  double *limit;              /* of each coordinate: the peak at which these scales no longer serve */
  double expiry;              /* the time at which they no longer serve */
  double slowest, slow_until; /* the lowest rate of this motion, and when the rate left that far behind; else NaN */
  bool outgrown;              /* a peak has passed its limit */
  double *spans;     /* of each coordinate: a change in it that matters to a force or a switch; else INFINITY */
  double *row_spans; /* of each row: the change in C from which the natural sizes follow */
  double *forces, *kept_sizes; /* room for noise_add_of_inputs */
  double *result_sizes;        /* room for the sizing's */
  double *state_rates;         /* room for the workspace's */
  double *point;               /* room for a state */
  bool *is_guess;              /* of each coordinate: nothing gave a hint of its size, or of its noise */
  bool guessed;                /* some entry gave no hint of its size */
  bool ordinary;               /* the units are so moderate that no subnormal number can matter */
} scales;

scales *scales_new(pool *pool, workspace *ws, const options *options);

/* Finds all but the peaks, at the workspace's present state. scales_update is for a later point of the same motion. */
void scales_find(scales *scales);
void scales_update(scales *scales);

/* For a new motion. The entries that are `given`, or with NULL all, count as exact however small they are. */
void scales_forget_peaks(scales *scales, const bool *given);

/* Scales that are read at one point can be far too small: a bead starts next to a hilltop, or a road is level at first.
 * So they are found again whenever the motion has outgrown them. */
static inline bool scales_are_outgrown(const scales *scales, double t) {
  return scales->outgrown || t > scales->expiry;
}

/* The peak at which a coordinate has outgrown its own size, although it may still be small among all. */
double scales_own_limit(const scales *scales, int i);

/* Raises the peaks, and sets the tolerances for a step from y. */
void scales_track(scales *scales, const double *y);

/* The root mean square of `error`, in tolerances. */
double scales_norm(const scales *scales, const double *error);

#endif
