/* How near a singular position is, for one run, for lanes and for exported C. Sigma is about the smallest singular
 * value of G over its best so far, so it is 1 far from a singular position and 0 at one. */
#include "base/lane.h"

/* Each pivot of G M^-1 G^T goes as the square of a singular value. `inverse_best` holds 1 over the largest that each
 * has been. It starts infinite, and learns from the lanes in `remember`. */
static inline lane sigma_of_pivots(mask remember, long count, const lane *pivots, lane *inverse_best) {
  lane least = lane_of(1);
  for (long j = 0; j < count; j++) {
    lane share = lane_abs(pivots[j]) * inverse_best[j];
    mask is_best = remember & (share > 1);
    if (lane_any(is_best)) inverse_best[j] = lane_select(is_best, 1 / lane_abs(pivots[j]), inverse_best[j]);
    least = lane_min(share, least);
  }
  return lane_sqrt(least);
}

/* The latest end of a step from t, so that sigma, which is falling at this rate, arrives at `aim` and is not carried
 * through 0. It heads for 70% of the aim, so as to get there in a few steps. Far off, the fall may yet steepen, so a
 * step goes only half of the way, or less. */
static inline lane sigma_limit(lane t, lane sigma, lane falling, double aim) {
  const double far = 0.4, far_share = 0.4, near = 0.08, near_share = 0.5, past_aim = 0.7;
  lane share = lane_select(sigma > far, lane_of(far_share), lane_select(sigma > near, lane_of(near_share), lane_of(1)));
  return lane_select(falling > 0, t + share * (sigma - past_aim * aim) / falling, lane_of(HUGE_VAL));
}
