/* The lengths of the explicit methods' steps, for one run and for lanes. */
#ifndef CDAE_SOLVE_STEP_SIZE_H
#define CDAE_SOLVE_STEP_SIZE_H

#include "base/lane.h"
#include "base/wide.h"
#include "solve/integrate/dop853.h"

/* A fixed step ends at the next multiple of h. A time within this share of a step from one counts as on it. */
static const double on_grid = 1e-6;
static inline lane next_on_grid(lane t, double h) { return (lane_floor(t / h + on_grid) + 1) * h; }

/* The adaptive method. Errors are in tolerances. */
typedef struct {
  lane next_h, last_error;
  lane stiffness; /* rises by 2 with each step that stability has limited, and falls by 1 with each other */
} step_size;

enum { STIFF_STEPS = 100 }; /* a stiffness that no passing spell reaches */

static inline step_size step_size_new(lane first) { return (step_size){.next_h = first, .last_error = lane_of(1)}; }

/* A polynomial motion has no error, so its steps would grow until they hid a switch. So a step is at most a few times
 * the time so far, or the model's own time, 1/rate. */
static inline lane step_size_plan(const step_size *self, lane t, lane longest, lane rate) {
  const double most_times = 4;
  return lane_min(self->next_h, lane_min(longest, most_times * lane_max(t, 1 / rate)));
}

/* A step stretches by 1% to reach the limit, and so leaves no sliver. */
static inline lane step_end(lane t, lane planned, lane limit) {
  const double stretch = 1.01;
  return lane_select(t + stretch * planned < limit, t + planned, limit);
}

/* After an attempt of length h. This is Gustafsson's PI control: a little memory of the last error keeps the steps from
 * swinging about a limit of stability. After a failure or a tiny error, the plain rule error^(-1/8) is quicker. */
static inline void step_size_update(step_size *self, mask accepted, mask is_retry, lane h, lane planned, lane error) {
  const double safety = 0.9, least_growth = 0.25, most_growth = 6; /* and none just after a failure */
  const double tiny_error = 1e-4, of_last_error = 0.03, of_error = -0.07, plain_exponent = -1.0 / 8;
  const double extreme = 1e30; /* the growth is at its bounds long before; this keeps 0 and NaN from pow */
  error = lane_max(lane_min(error, lane_of(extreme)), lane_of(1 / extreme));
  mask is_near = accepted & (error > tiny_error);
  lane growth = lane_of(safety);
  if (lane_any(is_near)) lane_set(is_near, &growth, safety * lane_pow(self->last_error, lane_of(of_last_error)));
  growth *= lane_pow(error, lane_select(is_near, lane_of(of_error), lane_of(plain_exponent)));
  growth = lane_min(growth, lane_select(is_retry, lane_of(1), lane_of(most_growth)));
  self->next_h = h * lane_max(growth, lane_of(least_growth));
  mask was_cut_short = accepted & (h < 0.5 * planned) & (self->next_h > h); /* so the plan still holds */
  lane_set(was_cut_short, &self->next_h, lane_max(self->next_h, planned));
  lane_set(accepted, &self->last_error, lane_max(error, lane_of(tiny_error)));
}

/* Hairer's test for stiffness. The last stage and the new state `end` lie at the same time, so the difference of their
 * slopes over that of their states estimates the largest eigenvalue. Stability limits the step if (h lambda)^2 is over
 * half of its bound. */
ALWAYS_INLINE void step_size_watch_stability(step_size *self, mask accepted, long size, lane h, const lane *last_stage,
                                             const lane *end, const lane *k, const lane *inverse_tolerance) {
  const double bound = 6.1; /* of |h lambda| on the real axis */
  lane states = {0};
  lane slopes = {0};
  for (long i = 0; i < size; i++) {
    lane dy = (end[i] - last_stage[i]) * inverse_tolerance[i];
    lane df = (k[DOP853_STAGES * size + i] - k[(DOP853_STAGES - 1) * size + i]) * inverse_tolerance[i];
    states += dy * dy;
    slopes += df * df;
  }
  lane count = self->stiffness + lane_select(h * h * slopes > 0.5 * bound * bound * states, lane_of(2), lane_of(-1));
  lane_set(accepted & (count >= 0) & (count <= 2 * STIFF_STEPS + 1), &self->stiffness, count);
}

#endif
