/* The tolerances of the next step, from the scales and the peaks so far. */
#include "solve/dynamics/tolerance.h"

#include "solve/dynamics/scales.h"

enum { RATES_AT_ONCE = 128 };

/* The largest share of its natural size that a rate has had. */
ALWAYS_INLINE void track_activity(scales *scales, const double *rates) {
  long n = scales->ws->n;
  const double *natural = scales->natural + n;
  double activity = scales->activity;
  for (long from = 0; from < n; from += RATES_AT_ONCE) { /* few grow, so they are first sought in vectors */
    long to = n - from < RATES_AT_ONCE ? n : from + RATES_AT_ONCE;
    long grown = 0;
    for (long i = from; i < to; i++) grown |= (natural[i] > 0) & (fabs(rates[i]) > activity * natural[i]);
    for (long i = from; grown && i < to && activity < most_activity; i++)
      activity = raised_activity(activity, fabs(rates[i]), natural[i]);
  }
  scales->activity = activity;
}

ALWAYS_INLINE void track_range(const scales *scales, const double *y, long from, long to, double atol, bool bounded,
                               bool blurred) {
  double rtol = scales->options->rtol;
  double activity = scales->activity;
  double rounded = DBL_EPSILON * scales->amplification;
  const struct scales at = *scales;
#pragma omp simd
  for (long i = from; i < to; i++) {
    double peak = at.peak[i] = larger(fabs(y[i]), at.peak[i]);
    double tolerance = tolerance_of(fabs(y[i]), peak, at.natural[i], at.noise[i], activity, rtol, atol, bounded);
    if (blurred) tolerance += (rounded + at.blur[i]) * at.typical[i];
    at.inverse_tolerance[i] = 1 / tolerance;
  }
}

WIDE_VECTORS static void track(scales *scales, const double *y) {
  const workspace *ws = scales->ws;
  if (scales->activity < most_activity) track_activity(scales, y + ws->n);
  long beyond = 0;
  for (long i = 0; i < ws->n; i++) beyond |= fabs(y[i]) > scales->limit[i];
  scales->outgrown |= beyond != 0;
  /* The flags are constants: a load under a condition is very slow on some processors where a page is untouched. */
  if (scales->options->atol > 0) {
    track_range(scales, y, 0, ws->size, scales->options->atol, false, true);
  } else if (scales->amplification > 0 || (ws->m && ws->model->source->mechanism->joints.count)) {
    track_range(scales, y, 0, ws->n, 0, true, true);
    track_range(scales, y, ws->n, ws->size, 0, false, true);
  } else {
    track_range(scales, y, 0, ws->n, 0, true, false);
    track_range(scales, y, ws->n, ws->size, 0, false, false);
  }
}

void scales_track(scales *scales, const double *y) { track(scales, y); }

double scales_norm(const scales *scales, const double *error) {
  double sum = 0;
  for (int i = 0; i < scales->ws->size; i++)
    sum += (error[i] * scales->inverse_tolerance[i]) * (error[i] * scales->inverse_tolerance[i]);
  return sqrt(sum / scales->ws->size);
}
