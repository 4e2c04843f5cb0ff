#include "solve/integrate/stepper.h"

/* y'' is measured over a small share of the step that the model's own time suggests. The result is at most a few such
 * steps, since y'' may be 0 by chance. Where the probe finds no slope, the step is far shorter than the probe. */
static const double probe_share = 1e-2, most_usual_steps = 10, blind_share = 1e-3;

double stepper_euler_step(flow *flow, double t, const double *y, const double *slope, double *work) {
  const scales *scales = flow->scales;
  int size = flow->ws->size;
  double usual = sqrt(scales->options->rtol) / scales->rate;
  double probe = probe_share * usual;
  double *bent = work + size;
  for (int i = 0; i < size; i++) work[i] = y[i] + probe * slope[i];
  if (!flow_slope(flow, t + probe, work, bent)) return blind_share * probe;
  for (int i = 0; i < size; i++) bent[i] = (bent[i] - slope[i]) / probe;
  return smaller(sqrt(2 / scales_norm(scales, bent)), most_usual_steps * usual);
}
