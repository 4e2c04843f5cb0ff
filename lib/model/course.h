/* What five samples over a piece of time say of a switch's argument, for one run or for lanes. */
#ifndef CDAE_MODEL_COURSE_H
#define CDAE_MODEL_COURSE_H

#include "base/lane.h"

/* Where the argument may leave its bounds and come back between the samples g. These lie at `shares` of the piece, of
 * which the first, third and fifth are 0, 1/2 and 1. The parabola through those three stands for the argument, within a
 * margin that the other two give. Nothing can hide if it is surely monotonic, or surely within the bounds. */
static inline mask may_hide_crossing(const lane *g, const double *shares, lane low, lane high) {
  const double margin_per_misfit = 20;
  lane bend = 2 * (g[0] - 2 * g[2] + g[4]); /* g = g[0] + slope s + bend s^2 */
  lane slope = g[4] - g[0] - bend;
  lane end_slope = slope + 2 * bend;
  lane margin = {0};
  for (int k = 1; k < 5; k += 2)
    margin = lane_max(margin_per_misfit * lane_abs(g[0] + (slope + bend * shares[k]) * shares[k] - g[k]), margin);
  lane turn = lane_select(slope * end_slope < 0, g[0] - slope * slope / (4 * bend), g[0]);
  mask leaves = lane_min(turn, lane_min(g[0], g[4])) - margin < low;
  leaves |= lane_max(turn, lane_max(g[0], g[4])) + margin > high;
  leaves &= lane_min(slope, end_slope) <= margin;
  return leaves & (lane_max(slope, end_slope) >= -margin);
}

#endif
