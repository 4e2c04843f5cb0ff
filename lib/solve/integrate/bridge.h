/* The step across a singular position (singular.h), for one run and for exported C. s is sigma. RK_CONTEXT, RK_SLOPE
 * and the stages k are as in rk4.h. */
#include "base/real.h"

/* A crossing starts at s = rtol^(1/4), within these bounds: it errs by about s^5, and rounding grows as 1/s^2. */
static const double least_threshold = 4e-3, most_threshold = 0.02;

/* A crossing that proves unsound is tried again from this share of the sigma, since a near miss may turn by then. */
static const double retry_share = 0.2;
enum { MOST_REFUSALS = 3 };

static const double bridge_probe_share = 1e-3; /* of the way to the crossing, over which s' is measured */

/* A crossing is sound if it ends within so many tolerances of the constraints, plus rounding magnified by 1/s, and if
 * s in its middle is below a share of s at its start. */
static const double allowed_tolerances = 30, allowed_rounding = 1e-13, middle_share = 0.2;

/* The sigma at which a crossing starts. */
static inline double bridge_threshold(double rtol, int refusals) {
  double first = larger(smaller(sqrt(sqrt(rtol)), most_threshold), least_threshold);
  return refusals ? first * pow(retry_share, refusals) : first;
}

static inline bool three_eighths(RK_CONTEXT context, long size, double t, double h, const double *y, double *k,
                                 double *out) {
  static const double a[4][4] = {{1.0 / 3}, {-1.0 / 3, 1}, {1, -1, 1}, {0.125, 0.375, 0.375, 0.125}};
  for (int stage = 0; stage < 4; stage++) {
    for (long i = 0; i < size; i++) {
      out[i] = y[i];
      for (int j = 0; j <= stage; j++) out[i] += h * a[stage][j] * k[j * size + i];
    }
    if (stage < 3 && !RK_SLOPE(context, t + h * (stage + 1) / 3, out, k + (stage + 1) * size)) return false;
  }
  return true;
}
