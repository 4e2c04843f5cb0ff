/* A number type for code that is written once and runs on one double or on a vector of them.
 *
 * A `lane` holds LANES doubles, and a file that wants more than one defines LANES before its first include. Arithmetic
 * and comparisons use C's operators. A comparison gives a `mask`, and masks are joined by & and |. Negate one by
 * lane_not, since neither ! nor ~ serves both widths. */
#ifndef CDAE_BASE_LANE_H
#define CDAE_BASE_LANE_H

#include "base/real.h"

#ifndef LANES
#define LANES 1
#endif

#if LANES == 1
typedef double lane;
typedef int mask;
#define lane_of(x) ((double)(x))
#define lane_select(where, yes, no) ((where) ? (yes) : (no))
#define lane_any(where) (where)
#define lane_abs fabs
#define lane_sqrt sqrt
#else
typedef double lane __attribute__((vector_size(8 * LANES)));
typedef int64_t mask __attribute__((vector_size(8 * LANES)));
static inline lane lane_of(double x) { return x - (lane){0}; }
static inline lane lane_select(mask where, lane yes, lane no) {
  return (lane)((where & (mask)yes) | (~where & (mask)no));
}
static inline lane lane_abs(lane x) { return (lane)((mask)x & ~(mask)lane_of(-0.0)); }
static inline lane lane_sqrt(lane x) {
  for (int i = 0; i < LANES; i++) x[i] = sqrt(x[i]);
  return x;
}
#endif

static inline mask lane_not(mask where) { return where == 0; }
static inline lane lane_max(lane a, lane b) { return lane_select(a > b, a, b); }
static inline lane lane_min(lane a, lane b) { return lane_select(a < b, a, b); }

#endif
