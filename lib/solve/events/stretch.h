/* What five samples over a stretch of time say of an argument, for crossing.c and for exported C. */
#ifndef CDAE_SOLVE_STRETCH_H
#define CDAE_SOLVE_STRETCH_H

#include "model/feature_range.h"

enum { SAMPLES = 5 };
enum { MOST_STRETCH_HALVINGS = 3000 }; /* in one step; an argument that is only noise would take them without end */
static const double sample_shares[SAMPLES] = {0, 0.2281, 0.5, 0.8090, 1}; /* uneven, so that no period fits them */

typedef struct {
  bool flat, monotonic;
  double lowest, highest;
} course;

/* The samples lie `stride` apart. The parabola through three stands for the argument; two show how far to trust it. */
static inline course course_of(const double *samples, long stride, double tolerance) {
  const double misfit_margin = 20; /* the parabola is trusted to so many times what it misses the samples by */
  const double flat_share = 1e-3;  /* of its tolerance: an argument that bends by less is a straight line */
  double g[SAMPLES];
  for (int k = 0; k < SAMPLES; k++) g[k] = samples[k * stride];
  double bend = 2 * (g[0] - 2 * g[2] + g[4]); /* g = g[0] + slope s + bend s^2 */
  double slope = g[4] - g[0] - bend;
  double misfit = 0;
  for (int k = 1; k < SAMPLES; k += 2)
    misfit = larger(fabs(g[0] + (slope + bend * sample_shares[k]) * sample_shares[k] - g[k]), misfit);
  double doubt = misfit_margin * misfit;
  double end_slope = slope + 2 * bend;
  double turn = slope * end_slope < 0 ? g[0] - slope * slope / (4 * bend) : g[0];
  return (course){!isfinite(misfit + bend) || misfit + fabs(bend) <= flat_share * tolerance,
                  smaller(slope, end_slope) > doubt || larger(slope, end_slope) < -doubt,
                  smaller(turn, smaller(g[0], g[4])) - doubt, larger(turn, larger(g[0], g[4])) + doubt};
}

/* Whether a function is close to a low polynomial, or at least monotonic, over this course of its argument. */
static inline bool is_tame(op kind, course found) {
  double range = found.highest - found.lowest;
  bool one_sign = found.lowest > 0 || found.highest < 0;
  double nearest = one_sign ? smaller(fabs(found.lowest), fabs(found.highest)) : 0;
  if (!(range <= DBL_MAX)) return true;
  switch (kind) {
  case OP_SIN:
  case OP_COS:
  case OP_TAN: return range < sine_scale;
  case OP_EXP:
  case OP_TANH:
  case OP_COSH:
  case OP_SINH:
  case OP_ATAN: return range < exponential_scale + nearest || (found.monotonic && one_sign);
  case OP_ASIN:
  case OP_ACOS: return true;
  default: return found.flat || found.monotonic || range < nearest;
  }
}

#endif
