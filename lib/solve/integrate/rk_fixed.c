/* The classical Runge-Kutta method on the grid 0, h, 2h, ..., projected after each step. */
#include "solve/integrate/hermite.h"
#include "solve/integrate/step_size.h"
#include "solve/integrate/stepper.h"

#define RK_CONTEXT flow *
#define RK_SLOPE flow_slope
#include "solve/integrate/rk4.h"

typedef struct {
  stepper stepper;
  flow *flow;
  double *start, *trial, *k; /* stage 4 is the slope at the end, once something asks for it */
  double start_t;
  bool has_end_slope;
  double rough; /* steps in a row */
} fixed;

static void restart(stepper *stepper, double t, const double *y) {
  fixed *self = (fixed *)stepper;
  stepper->t = t;
  COPY(stepper->y, y, self->flow->ws->size);
  self->has_end_slope = false;
}

static bool step(stepper *stepper, double limit) {
  fixed *self = (fixed *)stepper;
  flow *flow = self->flow;
  long size = flow->ws->size;
  double t = stepper->t;
  double h = flow->options->step;
  double end = next_on_grid(t, h);
  if (end > limit - on_grid * h) end = limit;
  if (self->has_end_slope)
    COPY(self->k, self->k + 4 * size, size);
  else if (!flow_slope(flow, t, stepper->y, self->k))
    return false;
  self->has_end_slope = false;
  if (!(end > t) || !runge_kutta(flow, size, t, end - t, stepper->y, self->k, self->trial) ||
      !flow_project(flow, end, self->trial))
    return false;
  double *spare = self->start;
  self->start = stepper->y;
  stepper->y = self->trial;
  self->trial = spare;
  self->start_t = t;
  stepper->t = end;
  const scales *scales = flow->scales;
  self->rough = count_rough(self->rough, size, end - t, self->k, scales->peak, scales->typical, scales->activity);
  stepper->stiff = self->rough >= ROUGH_STEPS;
  return true;
}

static void interpolate(stepper *stepper, double t, double *y) {
  fixed *self = (fixed *)stepper;
  int size = self->flow->ws->size;
  double *end_slope = self->k + 4L * size;
  if (!self->has_end_slope) self->has_end_slope = flow_slope(self->flow, stepper->t, stepper->y, end_slope);
  double h = stepper->t - self->start_t;
  hermite(size, h, (t - self->start_t) / h, self->start, self->k, stepper->y,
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
