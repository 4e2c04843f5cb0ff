/* The error that one step may make in one entry of y, for one run or for lanes. scales.h describes the arguments. */
#ifndef CDAE_SOLVE_TOLERANCE_H
#define CDAE_SOLVE_TOLERANCE_H

#include "base/lane.h"
#include "base/wide.h"

/* Even in full motion, an entry is held to a quarter of its natural size, which is only a rough measure of it. */
static const double most_activity = 0.25;

static const double least_activity = 1e-3; /* so that oscillations this much smaller than the mechanism stay accurate */

/* A coordinate's tolerance is at most rtol times this many natural sizes, however large the coordinate grows. But it
 * stays above two shares of its peak: a part of rtol, and what rounding allows. */
static const double most_natural_sizes = 20, least_share_of_rtol = 1e-3, least_share_of_peak = 50 * DBL_EPSILON;

/* The activity is the largest share of its natural size that any rate has had. */
ALWAYS_INLINE lane raised_activity(lane activity, lane speed, lane natural) {
  mask rises = (natural > 0) & (speed > activity * natural);
  return lane_select(rises, lane_min(speed / natural, lane_of(most_activity)), activity);
}

/* rtol |y| + atol. Where atol is 0, it is rtol times the larger of the entry's peak and the active share of its natural
 * size, plus its noise. `bounded` is for coordinates: a link that has flown far, or an angle of many turns, must still
 * be accurate on the scale of the mechanism. */
ALWAYS_INLINE lane tolerance_of(lane size, lane peak, lane natural, lane noise, lane activity, double rtol, double atol,
                                bool bounded) {
  lane found = rtol * lane_max(peak, activity * natural) + noise;
  lane tolerance = rtol * size + (atol > 0 ? lane_of(atol) : found);
  double least_share = larger(least_share_of_rtol * rtol, least_share_of_peak);
  lane bound = lane_max(most_natural_sizes * rtol * natural, least_share * peak) + noise;
  return bounded ? lane_min(tolerance, lane_select(natural > 0, bound, tolerance)) : tolerance;
}

#endif
