/* The classical Runge-Kutta method on the grid 0, h, 2h, ..., projected after each step. */
#include "solve/integrate/stepper.h"

#define RK_REAL double
#define RK_CONTEXT flow *
#define RK_SLOPE flow_slope
#include "solve/integrate/rk_steps.h"

enum { ROUGH_STEPS = 8 };

typedef struct {
  stepper stepper;
  flow *flow;
  double *start, *trial, *k; /* stage 4 is the slope at the end, once something asks for it */
  double start_t;
  bool has_end_slope;
  int rough; /* steps in a row */
} fixed;

static void restart(stepper *stepper, double t, const double *y) {
  fixed *self = (fixed *)stepper;
  stepper->t = t;
  COPY(stepper->y, y, self->flow->ws->size);
  self->has_end_slope = false;
}

/* h (k1 - k2 - k3 + k4)/6 is the distance to a method of order 2: about (h rate)^3 / 24 of the motion. */
static void watch_roughness(fixed *self, double h) {
  const scales *scales = self->flow->scales;
  long size = self->flow->ws->size;
  const double *k = self->k;
  bool rough = false;
  for (long i = 0; i < size; i++)
    rough |= h * fabs(k[i] - k[size + i] - k[2 * size + i] + k[3 * size + i]) >
             0.06 * larger(scales->peak[i], scales->activity * scales->typical[i]);
  self->rough = rough ? self->rough + 1 : 0;
  self->stepper.stiff = self->rough >= ROUGH_STEPS;
}

static bool step(stepper *stepper, double limit) {
  fixed *self = (fixed *)stepper;
  flow *flow = self->flow;
  long size = flow->ws->size;
  double t = stepper->t;
  double h = flow->options->step;
  double end = (floor(t / h + 1e-6) + 1) * h;
  if (end > limit - 1e-6 * h) end = limit;
  if (self->has_end_slope)
    COPY(self->k, self->k + 4 * size, size);
  else if (!flow_slope(flow, t, stepper->y, self->k))
    return false;
  self->has_end_slope = false;
  if (!(end > t) || !rk4_step(flow, size, t, end - t, stepper->y, self->k, self->trial) ||
      !flow_project(flow, end, self->trial))
    return false;
  double *spare = self->start;
  self->start = stepper->y;
  stepper->y = self->trial;
  self->trial = spare;
  self->start_t = t;
  stepper->t = end;
  watch_roughness(self, end - t);
  return true;
}

static void interpolate(stepper *stepper, double t, double *y) {
  fixed *self = (fixed *)stepper;
  int size = self->flow->ws->size;
  double *end_slope = self->k + 4L * size;
  if (!self->has_end_slope) self->has_end_slope = flow_slope(self->flow, stepper->t, stepper->y, end_slope);
  double h = stepper->t - self->start_t;
  stepper_hermite(size, h, (t - self->start_t) / h, self->start, self->k, stepper->y,
                  self->has_end_slope ? end_slope : end_slope - size, y);
}

stepper *rk_fixed_new(pool *pool, flow *flow) {
  long size = flow->ws->size;
  fixed *made = NEW(pool, fixed, 1);
  *made = (fixed){.stepper = {.y = NEW(pool, double, size),
                              .projected = true,
                              .restart = restart,
                              .step = step,
                              .interpolate = interpolate},
                  .flow = flow,
                  .start = NEW(pool, double, size),
                  .trial = NEW(pool, double, size),
                  .k = NEW(pool, double, 5 * size)};
  return &made->stepper;
}
