#include "solve/integrate/singular.h"

#include "solve/dynamics/drift.h"
#include "solve/integrate/hermite.h"
#include "solve/integrate/sigma.h"

#define RK_CONTEXT flow *
#define RK_SLOPE flow_slope
#include "solve/integrate/bridge.h"

void singular_forget(singular *self) {
  for (int j = 0; j < self->flow->ws->m; j++) self->inverse_best[j] = INFINITY;
  self->sigma = 1;
  self->falling = 0;
  self->t = NAN;
  self->refusals = 0;
  self->threshold = bridge_threshold(self->flow->options->rtol, 0);
}

double singular_sigma(singular *self, bool remember) {
  return sigma_of_pivots(remember, self->flow->ws->m, self->flow->dynamics->pivots, self->inverse_best);
}

void singular_measure(singular *self, double t) {
  double sigma = singular_sigma(self, true);
  if (t > self->t) self->falling = (self->sigma - sigma) / (t - self->t);
  if (sigma > far_from_singular) self->refusals = 0;
  self->sigma = sigma;
  self->t = t;
}

static double aim(const singular *self) {
  return self->refusals ? bridge_threshold(self->flow->options->rtol, self->refusals) : self->threshold;
}

double singular_limit(const singular *self) {
  return self->sigma <= aim(self) ? INFINITY : sigma_limit(self->t, self->sigma, self->falling, aim(self));
}

static double sigma_at(singular *self, double t, const double *y, double *slope) {
  return flow_slope(self->flow, t, y, slope) ? singular_sigma(self, true) : 0;
}

/* The length of the step across, or 0 if s is not falling. Leaves the first stage. */
static double find_length(singular *self, double t, const double *y) {
  const workspace *ws = self->flow->ws;
  double sigma = sigma_at(self, t, y, self->k);
  COPY(self->ends, self->flow->dynamics->results, self->flow->dynamics->result_count);
  double speed = self->flow->scales->rate;
  for (int i = 0; i < ws->n; i++) speed = larger(fabs(self->k[i]) / self->flow->scales->typical[i], speed);
  double probe = bridge_probe_share * sigma / larger(speed, self->falling);
  for (int i = 0; i < ws->size; i++) self->trial[i] = y[i] + probe * self->k[i];
  double fall = sigma - sigma_at(self, t + probe, self->trial, self->k + ws->size);
  return fall > 0 ? 2 * sigma * probe / fall : 0;
}

static void interpolate(stepper *bridge, double t, double *y) {
  const singular *self = (const singular *)bridge;
  int size = self->flow->ws->size;
  double h = bridge->t - self->start_t;
  hermite(size, h, (t - self->start_t) / h, self->start, self->k, bridge->y, self->k + size, y);
}

static void results(stepper *bridge, double t, double *out) {
  const singular *self = (const singular *)bridge;
  int count = self->flow->dynamics->result_count;
  double s = (t - self->start_t) / (bridge->t - self->start_t);
  for (int i = 0; i < count; i++) out[i] = (1 - s) * self->ends[i] + s * self->ends[count + i];
}

/* Puts y on the constraints, in any form. */
static bool project(const singular *self, double t, double *y) {
  flow *flow = self->flow;
  if (dynamics_projects(flow->dynamics)) return flow_project(flow, t, y);
  workspace_load(flow->ws, t, y);
  if (!drift_remove(flow->dynamics, true, self->work)) return false;
  COPY(y, flow->ws->y, flow->ws->size);
  return true;
}

/* A true crossing lands on the constraints, and is singular in the middle. A near miss or a lock-up is neither. */
static bool try_crossing(singular *self, double t, const double *y, double h) {
  flow *flow = self->flow;
  const workspace *ws = flow->ws;
  stepper *bridge = &self->bridge;
  int count = flow->dynamics->result_count;
  if (!three_eighths(flow, ws->size, t, h, y, self->k, self->trial)) return false;
  COPY(bridge->y, self->trial, ws->size);
  if (!project(self, t + h, bridge->y)) return false;
  for (int i = 0; i < ws->n; i++) {
    double allowed = allowed_tolerances / flow->scales->inverse_tolerance[i] +
                     allowed_rounding * flow->scales->typical[i] / self->sigma;
    if (!(fabs(bridge->y[i] - self->trial[i]) <= allowed)) return false;
  }
  if (!flow_slope(flow, t + h, bridge->y, self->k + ws->size)) return false;
  COPY(self->ends + count, flow->dynamics->results, count);
  self->start_t = t;
  bridge->t = t + h;
  interpolate(bridge, t + h / 2, self->trial);
  return sigma_at(self, t + h / 2, self->trial, self->k + 2L * ws->size) < middle_share * self->sigma;
}

bool singular_cross(singular *self, double t, const double *y) {
  if (self->sigma > aim(self) || self->falling < 0) return false;
  workspace *ws = self->flow->ws;
  COPY(self->start, y, ws->size);
  if (!dynamics_projects(self->flow->dynamics) && !project(self, t, self->start)) return false;
  double h = find_length(self, t, self->start);
  if (h == 0) return false;
  if (!try_crossing(self, t, self->start, h)) {
    self->refused_t = t;
    if (++self->refusals > MOST_REFUSALS) singular_forget(self);
    return false;
  }
  if (self->flow->log->warned[WARN_SINGULAR] >= WARNINGS_OF_A_KIND) return true;
  pool *scratch = workspace_scratch(ws);
  const bool *involved =
      dependent_constraints(scratch, self->flow->scales, self->flow->dynamics->plan.independent, false);
  log_warn(self->flow->log, WARN_SINGULAR,
           "at t = %.6g, the mechanism passes a singular position of %s, and keeps to its branch; within %.2g of "
           "that time, accelerations and multipliers are interpolated",
           t + h / 2, model_loop_names(ws->model, scratch, involved), h / 2);
  return true;
}

singular *singular_new(pool *pool, flow *flow) {
  const workspace *ws = flow->ws;
  singular *made = NEW(pool, singular, 1);
  *made = (singular){.bridge = {.y = NEW(pool, double, ws->size), .interpolate = interpolate, .results = results},
                     .flow = flow,
                     .inverse_best = NEW(pool, double, ws->m),
                     .start = NEW(pool, double, ws->size),
                     .k = NEW(pool, double, 4L * ws->size),
                     .ends = NEW(pool, double, 2L * (flow->dynamics->result_count)),
                     .trial = NEW(pool, double, ws->size),
                     .work = NEW(pool, double, flow->dynamics->nv + ws->m)};
  return made;
}
