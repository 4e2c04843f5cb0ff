/* The method of integrate/collocation.c, for the variational equations of a stiff model. They are linear, and all
 * directions share one Newton matrix. `terms` holds the rises of the last step, and `k` those of an attempt. */
#include "solve/integrate/collocation.h"
#include "solve/sensitivity/tangent_stepper.h"

enum { MOST_SWEEPS = 12 };
static const double most_left = 0.03; /* tolerances that the sweeps may leave */
static const double most_reach = 2.5; /* of the last step's polynomial as a guess, in its own lengths */

/* Where each array lies in `k`, in rows of y. The last has room for the multipliers. */
enum { RISES = 0, SLOPES = NODES, CARRIED = 2 * NODES, POINT, CHANGE };

static void add_rises(long size, const double *rises, const double *weights, double factor, double *out) {
  for (int j = 0; j < NODES; j++) add_scaled(out, factor * weights[j], rises + j * size, size);
}

void tangent_stiff_interpolate(const tangent_stepper *self, double t, double *out) {
  double weights[NODES];
  collocation_weights(NODES * (t - self->start_t) / self->h, false, weights);
  add_rises(self->size, self->terms, weights, 1, COPY(out, self->start, self->size));
}

/* The root mean square, in tolerances. */
static double norm(const tangent_stepper *self, const double *rows) {
  double sum = 0;
  for (long i = 0; i < self->size; i++) sum += pow(rows[i] * self->inverse_tolerance[i], 2);
  return sqrt(sum / (double)self->size);
}

/* One step of Newton's method at a node, into CHANGE. */
static bool find_change(tangent_stepper *self, double t, double h, const double *rows, const double *slope) {
  tangent_flow *tangent = self->tangent;
  int size = tangent->ws->size;
  double *change = self->k + CHANGE * self->size;
  if (!tangent_stepper_slope(self, t, rows, change)) return false;
  add_scaled(change, -1, slope, self->size);
  for (int d = 0; d < tangent->count; d++) {
    newton_solve_for(self->newton, h, tangent_take(tangent, change, size, d, tangent->column), self->state);
    tangent_put(tangent, change, size, d, self->state);
  }
  return true;
}

static void find_slope(tangent_stepper *self, int node, double h, double *out) {
  double weights[NODES];
  collocation_weights(node, true, weights);
  add_rises(self->size, self->k, weights, 1 / h, ZERO(out, self->size));
}

/* Returns the largest change at any node, or NaN. */
static double sweep(tangent_stepper *self, double h) {
  long size = self->size;
  double *slopes = self->k + SLOPES * size;
  double *carried = ZERO(self->k + CARRIED * size, size);
  double *point = self->k + POINT * size;
  double largest = 0;
  for (int i = 0; i < NODES; i++) find_slope(self, i + 1, h, slopes + i * size);
  for (int i = 0; i < NODES; i++) {
    double *rise = self->k + (RISES + i) * size;
    for (long k = 0; k < size; k++) point[k] = self->now[k] + (rise[k] + carried[k]);
    if (!find_change(self, self->t + (i + 1) * h, h, point, slopes + i * size)) return NAN;
    add_scaled(carried, 1, self->k + CHANGE * size, size);
    add_scaled(rise, 1, carried, size);
    if (i == 0) tangent_stepper_weigh(self, point);
    double change = norm(self, carried);
    if (!isfinite(change)) return NAN;
    largest = larger(change, largest);
  }
  return largest;
}

static void guess(tangent_stepper *self, double h) {
  ZERO(self->k, NODES * self->size);
  for (int i = 0; i < NODES && self->has_trend && NODES * h <= most_reach * self->h; i++) {
    tangent_stiff_interpolate(self, self->t + (i + 1) * h, self->k + i * self->size);
    add_scaled(self->k + i * self->size, -1, self->now, self->size);
  }
}

static bool set_up(tangent_stepper *self, double t, double h) {
  flow *flow = self->tangent->flow;
  if (!self->newton) self->newton = newton_new(self->tangent->pool, flow);
  self->motion->interpolate(self->motion, t, self->state);
  flow->log->counts.residuals--; /* it is no work of the solver's */
  return flow_evaluate(flow, t, self->state) && newton_setup(self->newton, h);
}

double tangent_stiff_attempt(tangent_stepper *self, double length) {
  long size = self->size;
  double h = length / NODES;
  self->has_slope = false;
  if (!set_up(self, self->t + length / 2, h)) return INFINITY;
  guess(self, h);
  double last = INFINITY;
  for (int count = 1;; count++) {
    double change = sweep(self, h);
    if (change <= most_left || (change <= 1 && count > 1 && change * change <= most_left * last)) break;
    if (isnan(change) || count == MOST_SWEEPS || (count > NODES && change > last)) return INFINITY;
    last = change;
  }
  add_scaled(COPY(self->trial, self->now, size), 1, self->k + (NODES - 1) * size, size);
  find_slope(self, 0, h, self->k + SLOPES * size);
  if (!find_change(self, self->t, h, self->now, self->k + SLOPES * size)) return INFINITY;
  tangent_stepper_weigh(self, self->trial);
  double error = norm(self, self->k + CHANGE * size);
  if (error <= 1) COPY(self->terms, self->k, NODES * size);
  return error <= DBL_MAX ? error : INFINITY;
}
