/* DOP853, projected after each step. */
#include "solve/integrate/step_size.h"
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
  stage_record *record = &stages.flow->record;
  long nq = stages.flow->dynamics->nq;
  if (record->kernel) {
    double *values = record->values + (long)record->count++ * record->kernel->tape->result_count;
    kernel_run(record->kernel, ws->x, values);
    wide_copy(slope + nq, values, ws->size - nq);
  } else {
    kernel_run(stages.direct, ws->x, slope + nq);
  }
  dynamics_coordinate_rates(stages.flow->dynamics, y, slope);
  return true;
}

#define RK_CONTEXT stages
#define RK_SLOPE stage_slope
#include "solve/integrate/dop853_steps.h"

/* The first step is this many of Euler's, as in Hairer's code, and at most a share of the model's own time. */
static const double euler_steps = 100, first_share = 0.1;

/* The most that h times a gain may be. Feedback is as stiff as its gain, and near the limit of stability the dense
 * output is far worse than the step. */
static const double longest_by_gain = 4;

/* A shorter step is lost in the rounding of t or, at t = 0, comes near to underflow. */
static const double shortest_share = 4 * DBL_EPSILON, shortest_step = 1e-200;

static const double least_first_share = 1e-12; /* of t: the guess is far too short if its probe has met a pulse */

enum { UNWEIGHTED_STAGES = 4 }; /* after the first; a NaN in any other reaches the error */

typedef struct {
  stepper stepper;
  flow *flow;
  double *start, *trial, *last, *k, *terms;
  double start_t, h;
  step_size control; /* its next_h is 0 before the first step */
  bool has_slope, has_dense;
  bool has_met_nan; /* in a stage; a model that does so once will at each switch */
} adaptive;

static void restart(stepper *stepper, double t, const double *y) {
  adaptive *self = (adaptive *)stepper;
  if (!stepper->remembers) self->control = (step_size){0};
  stepper->remembers = true;
  stepper->t = t;
  stepper->stiff = false;
  COPY(stepper->y, y, self->flow->ws->size);
  self->has_slope = false;
}

WIDE_VECTORS static void watch_stability(adaptive *self) {
  step_size_watch_stability(&self->control, true, self->flow->ws->size, self->h, self->last, self->stepper.y, self->k,
                            self->flow->scales->inverse_tolerance);
  self->stepper.stiff = self->control.stiffness > STIFF_STEPS;
}

/* In tolerances; the new state is in `trial`. */
WIDE_VECTORS static double error_of_step(adaptive *self, kernel *direct, double h) {
  flow *flow = self->flow;
  workspace *ws = flow->ws;
  long size = ws->size;
  flow->record.count = 0, flow->record.t = self->stepper.t, flow->record.h = h;
  if (direct) flow->log->counts.residuals += DOP853_STAGES - 1;
  if (!dop853_step((stages){flow, direct}, size, self->stepper.t, h, self->stepper.y, self->k, ws->y, self->trial) ||
      !all_finite(self->k + size, UNWEIGHTED_STAGES * ws->size))
    return INFINITY;
  wide_copy(self->last, ws->y, size);
  return dop853_error(size, h, self->k, flow->scales->inverse_tolerance);
}

/* A stage that is not finite needs the flow's own care, so the step is then taken again that way. */
static double attempt(adaptive *self, double h, double end) {
  flow *flow = self->flow;
  long size = flow->ws->size;
  kernel *direct =
      flow->surfaces.count || flow->dynamics->settle || self->has_met_nan ? NULL : flow->dynamics->acceleration_kernel;
  double error = error_of_step(self, direct, h);
  if (direct && !(error <= DBL_MAX)) {
    self->has_met_nan = true;
    error = error_of_step(self, NULL, h);
  }
  if (!(error <= 1)) return error <= DBL_MAX ? error : INFINITY;
  bool sound = flow_project(flow, end, self->trial) && slope_of(flow, end, self->trial, self->k + DOP853_STAGES * size);
  return sound ? error : INFINITY;
}

double rk_first_step(flow *flow, double t, const double *y, const double *slope, double *work) {
  double guess = smaller(euler_steps * stepper_euler_step(flow, t, y, slope, work), first_share / flow->scales->rate);
  return larger(guess, least_first_share * t);
}

double rk_longest_step(const flow *flow) {
  const workspace *ws = flow->ws;
  double gain = ws->m > ws->inactive
                    ? larger(ws->settings[ws->model->settings.alpha], ws->settings[ws->model->settings.beta])
                    : 0;
  return longest_by_gain / gain;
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
  if (self->control.next_h == 0)
    self->control = step_size_new(rk_first_step(flow, t, stepper->y, self->k, self->terms));
  double longest = rk_longest_step(flow);
  for (bool is_retry = false;; is_retry = true) {
    double planned = step_size_plan(&self->control, t, longest, flow->scales->rate);
    double end = step_end(t, planned, limit);
    double h = end - t;
    if (!(planned > shortest_share * t && planned > shortest_step)) {
      self->control = (step_size){0}; /* so that the run can go on once the cause is mended */
      return false;
    }
    double error = attempt(self, h, end);
    step_size_update(&self->control, error <= 1, is_retry, h, planned, error);
    if (error > 1) continue;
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

WIDE_VECTORS static void top_speeds(stepper *stepper, double *speeds) {
  const adaptive *self = (adaptive *)stepper;
  long size = self->flow->ws->size, count = self->flow->dynamics->nq;
  ZERO(speeds, count);
  for (const double *slope = self->k; slope <= self->k + DOP853_STAGES * size; slope += size)
    for (long i = 0; i < count; i++) speeds[i] = larger(fabs(slope[i]), speeds[i]);
}

stepper *rk_adaptive_new(pool *pool, flow *flow) {
  long size = flow->ws->size;
  adaptive *made = NEW(pool, adaptive, 1);
  *made = (adaptive){.stepper = {.y = NEW(pool, double, size),
                                 .projected = true,
                                 .restart = restart,
                                 .step = step,
                                 .interpolate = interpolate,
                                 .top_speeds = top_speeds},
                     .flow = flow,
                     .start = NEW(pool, double, size),
                     .trial = NEW(pool, double, size),
                     .last = NEW(pool, double, size),
                     .k = NEW(pool, double, DOP853_DENSE_STAGES *size + 2L * flow->ws->m),
                     .terms = NEW(pool, double, 7 * size)};
  return &made->stepper;
}
