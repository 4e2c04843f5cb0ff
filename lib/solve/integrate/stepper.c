#include "solve/integrate/stepper.h"

double stepper_euler_step(flow *flow, double t, const double *y, const double *slope, double *work) {
  const scales *scales = flow->scales;
  int size = flow->ws->size;
  double longest = sqrt(scales->options->rtol) / scales->rate;
  double probe = 1e-2 * longest;
  double *bent = work + size;
  for (int i = 0; i < size; i++) work[i] = y[i] + probe * slope[i];
  if (!flow_slope(flow, t + probe, work, bent)) return 1e-3 * probe;
  for (int i = 0; i < size; i++) bent[i] = (bent[i] - slope[i]) / probe;
  return smaller(sqrt(2 / scales_norm(scales, bent)), 10 * longest);
}

void stepper_hermite(int size, double h, double s, const double *y0, const double *f0, const double *y1,
                     const double *f1, double *y) {
  for (int i = 0; i < size; i++) {
    double rise = y1[i] - y0[i];
    y[i] = y0[i] + s * rise + s * (s - 1) * ((1 - 2 * s) * rise + (s - 1) * h * f0[i] + s * h * f1[i]);
  }
}
