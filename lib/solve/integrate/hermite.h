/* Hermite interpolation, for one run, for lanes and for exported C. */
#include "base/lane.h"

/* The cubic through two states and their slopes, at the share s of a step of length h. */
static inline void hermite(long size, lane h, lane s, const lane *y0, const lane *f0, const lane *y1, const lane *f1,
                           lane *y) {
  for (long i = 0; i < size; i++) {
    lane rise = y1[i] - y0[i];
    y[i] = y0[i] + s * rise + s * (s - 1) * ((1 - 2 * s) * rise + (s - 1) * h * f0[i] + s * h * f1[i]);
  }
}
