/* DOP853, projected after each step. */
#include "base/wide.h"
#include "solve/integrate/dop853.h"
#include "solve/integrate/stepper.h"

WIDE_VECTORS static bool slope_of(flow *flow, double t, const double *y, double *slope) {
  return flow_slope(flow, t, y, slope);
}

typedef struct {
  flow *flow;
  kernel *direct; /* the dynamics, where no switch slides; else NULL */
} stages;

/* Inside a step nothing reads the dynamics' results, so a direct kernel writes straight to the stage. The multipliers
 * and pivots spill into later stages, which are still to come. Whether it is all finite is left to the caller. */
ALWAYS_INLINE bool stage_slope(stages stages, double t, const double *y, double *slope) {
  if (!stages.direct) return slope_of(stages.flow, t, y, slope);
  workspace *ws = stages.flow->ws;
  workspace_load(ws, t, y);
  kernel_run(stages.direct, ws->x, slope + stages.flow->dynamics->nq);
  dynamics_coordinate_rates(stages.flow->dynamics, y, slope);
  return true;
}

#define RK_REAL double
#define RK_CONTEXT stages
#define RK_SLOPE stage_slope
#include "solve/integrate/rk_steps.h"

static const double stability_bound = 6.1; /* of |h lambda| on the real axis */
enum { STIFF_STEPS = 100 };
enum { UNWEIGHTED_STAGES = 4 }; /* after the first; a NaN in any other reaches the error */

typedef struct {
  stepper stepper;
  flow *flow;
  double *start, *trial, *last, *k, *terms;
  double start_t, h, next_h, last_error;
  bool has_slope, has_dense;
  bool has_met_nan; /* in a stage; a model that does so once will at each switch */
  int limited;      /* steps that stability has limited, less those that it has not */
} adaptive;

static void restart(stepper *stepper, double t, const double *y) {
  adaptive *self = (adaptive *)stepper;
  if (!stepper->remembers) self->next_h = self->limited = 0;
  stepper->remembers = true;
  stepper->t = t;
  stepper->stiff = false;
  COPY(stepper->y, y, self->flow->ws->size);
  self->has_slope = false;
}

/* Two slopes at the same time estimate the largest eigenvalue. */
WIDE_VECTORS static void watch_stability(adaptive *self) {
  long size = self->flow->ws->size;
  const double *weights = self->flow->scales->inverse_tolerance;
  double apart = 0;
  double turned = 0;
  for (long i = 0; i < size; i++) {
    double dy = (self->stepper.y[i] - self->last[i]) * weights[i];
    double df = (self->k[DOP853_STAGES * size + i] - self->k[(DOP853_STAGES - 1) * size + i]) * weights[i];
    apart += dy * dy;
    turned += df * df;
  }
  bool limited = self->h * self->h * turned > 0.5 * stability_bound * stability_bound * apart;
  if (limited ? self->limited < 2 * STIFF_STEPS : self->limited > 0) self->limited += limited ? 2 : -1;
  self->stepper.stiff = self->limited > STIFF_STEPS;
}

/* In tolerances; the new state is in `trial`. */
WIDE_VECTORS static double error_of_step(adaptive *self, kernel *direct, double h) {
  flow *flow = self->flow;
  workspace *ws = flow->ws;
  long size = ws->size;
  if (direct) flow->log->counts.residuals += DOP853_STAGES - 1;
  if (!dop853_step((stages){flow, direct}, size, self->stepper.t, h, self->stepper.y, self->k, ws->y, self->trial) ||
      !all_finite(self->k + size, UNWEIGHTED_STAGES * ws->size))
    return INFINITY;
  wide_copy(self->last, ws->y, size);
  double five = 0;
  double three = 0;
  dop853_errors(size, self->k, flow->scales->inverse_tolerance, &five, &three);
  return five == 0 ? 0 : h * five / sqrt((double)size * (five + 0.01 * three));
}

/* A stage that is not finite needs the flow's own care, so the step is then taken again that way. */
static double attempt(adaptive *self, double h, double end) {
  flow *flow = self->flow;
  long size = flow->ws->size;
  kernel *direct = flow->surfaces.count || self->has_met_nan ? NULL : flow->dynamics->acceleration_kernel;
  double error = error_of_step(self, direct, h);
  if (direct && !(error <= DBL_MAX)) {
    self->has_met_nan = true;
    error = error_of_step(self, NULL, h);
  }
  if (!(error <= 1)) return error <= DBL_MAX ? error : INFINITY;
  bool sound = flow_project(flow, end, self->trial) && slope_of(flow, end, self->trial, self->k + DOP853_STAGES * size);
  return sound ? error : INFINITY;
}

/* Feedback is as stiff as its gain, and near the limit of stability the dense output is far worse than the step.
 * And where the motion is a polynomial, steps must not outgrow the resolution of the switches in them. */
static double longest_step(const flow *flow, double t) {
  const workspace *ws = flow->ws;
  double gain = ws->m ? larger(ws->settings[ws->model->settings.alpha], ws->settings[ws->model->settings.beta]) / 4 : 0;
  double rate = flow->scales->rate;
  return smaller(1 / larger(gain, flow->surfaces.count ? rate / 2 : 0), 4 * larger(t, 1 / rate));
}

static bool step(stepper *stepper, double limit) {
  adaptive *self = (adaptive *)stepper;
  flow *flow = self->flow;
  long size = flow->ws->size;
  double t = stepper->t;
  if (self->has_slope)
    wide_copy(self->k, self->k + DOP853_STAGES * size, size);
  else if (!slope_of(flow, t, stepper->y, self->k))
    return false;
  self->has_slope = false;
  if (self->next_h == 0) self->last_error = 1;
  if (self->next_h == 0)
    self->next_h =
        smaller(100 * stepper_euler_step(flow, t, stepper->y, self->k, self->terms), 0.1 / flow->scales->rate);
  for (double most_growth = 6;; most_growth = 1) {
    double planned = smaller(self->next_h, longest_step(flow, t));
    double end = t + 1.01 * planned < limit ? t + planned : limit;
    double h = end - t;
    if (!(planned > 4 * DBL_EPSILON * t && planned > 1e-200)) return false;
    double error = attempt(self, h, end);
    /* A little memory of the last error keeps the steps from swinging about a limit of stability. */
    bool is_far_off = !(error <= 1 && error > 1e-4);
    double growth = is_far_off ? 0.9 * pow(error, -0.125) : 0.9 * pow(self->last_error, 0.03) * pow(error, -0.07);
    self->next_h = h * larger(smaller(growth, most_growth), 0.25);
    if (error > 1) continue;
    self->last_error = larger(error, 1e-4);
    if (h < 0.5 * planned && self->next_h > h)
      self->next_h = larger(self->next_h, planned); /* the limit cut it short */
    double *spare = self->start;
    self->start = stepper->y;
    stepper->y = self->trial;
    self->trial = spare;
    self->start_t = t;
    self->h = h;
    stepper->t = end;
    self->has_slope = true;
    self->has_dense = false;
    watch_stability(self);
    return true;
  }
}

static void interpolate(stepper *stepper, double t, double *y) {
  adaptive *self = (adaptive *)stepper;
  long size = self->flow->ws->size;
  if (!self->has_dense && !dop853_prepare_dense((stages){self->flow, NULL}, size, self->start_t, self->h, self->start,
                                                stepper->y, self->k, self->terms))
    ZERO(self->terms + 3 * size, 4 * size); /* leaves the cubic */
  self->has_dense = true;
  dop853_interpolate(size, (t - self->start_t) / self->h, self->start, self->terms, y);
}

stepper *rk_adaptive_new(pool *pool, flow *flow) {
  long size = flow->ws->size;
  adaptive *made = NEW(pool, adaptive, 1);
  *made = (adaptive){.stepper = {.y = NEW(pool, double, size),
                                 .projected = true,
                                 .restart = restart,
                                 .step = step,
                                 .interpolate = interpolate},
                     .flow = flow,
                     .start = NEW(pool, double, size),
                     .trial = NEW(pool, double, size),
                     .last = NEW(pool, double, size),
                     .k = NEW(pool, double, DOP853_DENSE_STAGES *size + 2L * flow->ws->m),
                     .terms = NEW(pool, double, 7 * size)};
  return &made->stepper;
}
