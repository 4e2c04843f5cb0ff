/* The five nodes are coupled, but one matrix of a single node solves for them all, by iterated defect correction (Frank
 * and Ueberhuber, 1977). A sweep takes an implicit Euler step from node to node, for the error of p. Each sweep raises
 * the order by one, and a very stiff mode is right after the first. */
#include "solve/integrate/collocation.h"

#include "solve/integrate/step_size.h"

/* Sizes are in tolerances. The sweeps may leave this share of the error that the step would have in any case. Where
 * restarts keep the steps short, that error is tiny, and up to a million of them add up. So they may leave little. */
enum { MOST_SWEEPS = 12 };
static const double share_left = 0.01, least_left = 1e-6;
static const double most_left = 0.1; /* once they stall, as on rounding */
static const double stalled_rate = 0.9;

/* A matrix that holds a stiffness which has since gone shrinks the changes, but leaves the stiff part as it was. So
 * that part must end below a tolerance, or fall to this share. */
static const double stiff_share_left = 0.01;

/* The next h is safety h error^(-1/6), within bounds. IDA takes over once h would grow less than it can grow it. */
static const double safety = 0.8, least_growth = 0.01, most_growth = 10, settled_growth = 2;
static const double growth_after_failure = 0.25; /* where the sweeps have not converged, as in IDA */
enum { MOST_TRIES = 12 };

static const double spare_length = 1.5; /* of a first step, over the last time between restarts */
static const double most_reach = 30; /* of a trend, over the time in which it was seen; further on it is mostly noise */

/* h p' at node i, 0 to 5, is the sum over j of slope_weights[i][j] times the rise at node j + 1. */
static const double slope_weights[NODES + 1][NODES] = {
    {5, -5, 10.0 / 3, -5.0 / 4, 1.0 / 5},        {-13.0 / 12, 2, -1, 1.0 / 3, -1.0 / 20},
    {-1.0 / 2, -1.0 / 3, 1, -1.0 / 4, 1.0 / 30}, {1.0 / 4, -1, 1.0 / 3, 1.0 / 2, -1.0 / 20},
    {-1.0 / 3, 1, -2, 13.0 / 12, 1.0 / 5},       {5.0 / 4, -10.0 / 3, 5, -5, 137.0 / 60}};

static void add_rises(const collocation *self, const double *weights, double factor, double *restrict out) {
  long size = self->corrector->size;
  const double *rises = self->rises;
  for (long k = 0; k < size; k++) {
    double sum = 0;
    for (int j = 0; j < NODES; j++) sum += weights[j] * rises[j * size + k];
    out[k] = factor * sum;
  }
}

/* Lagrange's weights, and their derivatives by the product rule. */
void collocation_weights(double s, bool derivative, double *weights) {
  for (int j = 1; j <= NODES; j++) {
    double value = 1;
    double slope = 0;
    for (int i = 0; i <= NODES; i++) {
      if (i == j) continue;
      slope = (slope * (s - i) + value) / (j - i);
      value = value * (s - i) / (j - i);
    }
    weights[j - 1] = derivative ? slope : value;
  }
}

void collocation_at(const collocation *self, double t, bool derivative, double *out) {
  double weights[NODES];
  collocation_weights((t - self->start_t) / self->h, derivative, weights);
  add_rises(self, weights, derivative ? 1 / self->h : 1, out);
  for (int k = 0; k < self->corrector->size && !derivative; k++) out[k] += self->start[k];
}

typedef struct {
  double change, stiff_part; /* the largest at any node */
} progress;

/* Each node first takes over the change of the node before, and then one Newton step. NaN where that fails. */
static progress sweep(collocation *self, double end, bool fresh) {
  corrector *corrector = self->corrector;
  long size = corrector->size;
  progress made = {0};
  for (int i = 0; i < NODES; i++) add_rises(self, slope_weights[i + 1], 1 / self->h, self->slopes + i * size);
  double *carried = ZERO(self->carried, size);
  for (int i = 0; i < NODES; i++) {
    double *rise = self->rises + i * size;
    for (long k = 0; k < size; k++) self->point[k] = self->start[k] + (rise[k] + carried[k]);
    double t = end - (NODES - 1 - i) * self->h;
    double stiff_part = corrector_change(corrector, t, 1 / self->h, self->point, self->slopes + i * size,
                                         fresh && i == 0, self->change);
    for (long k = 0; k < size; k++) rise[k] += carried[k] += self->change[k];
    double change = corrector_norm(corrector, carried);
    if (!isfinite(change + stiff_part)) return (progress){NAN, NAN};
    made = (progress){larger(change, made.change), larger(stiff_part, made.stiff_part)};
  }
  return made;
}

/* p does not meet the equations at the start. That defect, passed through Newton's matrix so that a stiff mode does not
 * swell it, is about h^6 y^(6)/6: the error that IDA would estimate for a step of h. The error of p is a third of it.
 */
static double estimate_error(collocation *self) {
  add_rises(self, slope_weights[0], 1 / self->h, self->slopes);
  double stiff_part =
      corrector_change(self->corrector, self->start_t, 1 / self->h, self->start, self->slopes, false, self->change);
  double error = isnan(stiff_part) ? NAN : corrector_norm(self->corrector, self->change);
  if (isnan(error)) return error;
  /* Constraints and very stiff modes are right at the start and at every node, however long the step (Prothero and
   * Robinson). Their error lies between the nodes. */
  double between = self->start_t + self->h / 2;
  collocation_at(self, between, false, self->point);
  collocation_at(self, between, true, self->slopes);
  if (isnan(corrector_change(self->corrector, between, 1 / self->h, self->point, self->slopes, false, self->change)))
    return NAN;
  return larger(corrector_norm(self->corrector, self->change), error);
}

void collocation_follow(collocation *self, stepper *last, double from, double t) {
  int size = self->corrector->flow->ws->size;
  double half = (t - from) / 2;
  double *early = self->slopes;
  double *middle = early + size;
  double *late = middle + size;
  last->interpolate(last, from, early);
  last->interpolate(last, from + half, middle);
  last->interpolate(last, t, late);
  for (int k = 0; k < size; k++) {
    self->bend[k] = (late[k] - 2 * middle[k] + early[k]) / (half * half);
    self->trend[k] = (late[k] - middle[k]) / half + self->bend[k] * half / 2;
  }
  self->reach = most_reach * (t - from);
}

/* The rates and the states follow their trend, or stay: their true slopes may be huge in a stiff model. The coordinates
 * move with the mean of the rates. */
static void guess(collocation *self) {
  dynamics *dynamics = self->corrector->flow->dynamics;
  long size = self->corrector->size;
  bool follows = NODES * self->h <= self->reach;
  self->reach = 0; /* a second try does without */
  ZERO(self->rises, NODES * size);
  double *mean = COPY(self->point, self->start, size);
  for (int i = 0; i < NODES; i++) {
    double *rise = self->rises + i * size;
    double s = (i + 1) * self->h;
    for (int k = dynamics->nq; k < dynamics->ws->size && follows; k++) {
      rise[k] = s * (self->trend[k] + s * self->bend[k] / 2);
      mean[k] = self->start[k] + s * (self->trend[k] / 2 + s * self->bend[k] / 6);
    }
    dynamics_coordinate_rates(dynamics, mean, self->change);
    for (int k = 0; k < dynamics->nq; k++) rise[k] = s * self->change[k];
  }
}

/* A stiff part that no longer falls may be the rounding of the stiff terms. It is, if a new matrix at the last node
 * finds as little to change there. */
static bool is_only_rounding(collocation *self, double end) {
  long size = self->corrector->size;
  add_rises(self, slope_weights[NODES], 1 / self->h, self->slopes);
  for (long k = 0; k < size; k++) self->point[k] = self->start[k] + self->rises[(NODES - 1) * size + k];
  double stiff_part =
      corrector_change(self->corrector, end, 1 / self->h, self->point, self->slopes, true, self->change);
  return DBL_EPSILON * stiff_part <= 1 && corrector_norm(self->corrector, self->change) <= most_left;
}

/* Finds p, and returns its error; NaN if the sweeps do not converge. */
static double attempt(collocation *self, double end) {
  guess(self);
  progress last = sweep(self, end, true);
  double stiff_bound = larger(stiff_share_left * last.stiff_part, 1);
  for (int count = 2; count <= MOST_SWEEPS && !isnan(last.change); count++) {
    progress now = sweep(self, end, false);
    double rate = now.change / last.change;
    /* The changes may grow on the way to the full order: for NODES sweeps, or twice that in a form of higher index. */
    bool is_late = self->corrector->dae ? count >= 2 * NODES : count > NODES || now.change < most_left;
    bool stalls = is_late && !(rate < stalled_rate);
    double left = stalls || !(rate < 1) ? now.change : now.change * rate;
    bool is_small = now.change <= 1 && left <= most_left;
    if (is_small && now.stiff_part > stiff_bound && (stalls || now.stiff_part > stalled_rate * last.stiff_part)) {
      if (!is_only_rounding(self, end)) break;
      stiff_bound = INFINITY;
    }
    last = now;
    if (self->corrector->dae && count < NODES) continue; /* the norm does not show how far z and the rates have got */
    if (is_small && now.stiff_part <= stiff_bound) {
      double error = estimate_error(self);
      if (stalls || count == MOST_SWEEPS || left <= larger(share_left * error, least_left)) return error;
    }
    if (stalls) break;
  }
  return NAN;
}

/* Ends the step at the last node. As after IDA's steps, the dynamics and the workspace are left with its pivots and C.
 */
static bool accept(collocation *self, double end) {
  flow *flow = self->corrector->flow;
  long size = self->corrector->size;
  double *rise = self->rises + (NODES - 1) * size;
  for (long k = 0; k < size; k++) self->point[k] = self->start[k] + rise[k];
  if (flow->ws->m && !self->corrector->dae) {
    if (!flow_evaluate(flow, end, self->point) || !flow_project(flow, end, self->point)) return false;
    for (long k = 0; k < size; k++) rise[k] = self->point[k] - self->start[k];
  }
  COPY(self->stepper.y, self->point, size);
  self->stepper.t = end;
  return true;
}

static bool step(stepper *stepper, double limit) {
  collocation *self = (collocation *)stepper;
  flow *flow = self->corrector->flow;
  double t = self->start_t = stepper->t;
  if (self->steps == 0 && (self->corrector->dae || self->next_h == 0)) {
    if (!corrector_start(self->corrector, t, stepper->y, self->start, self->change)) return false;
    if (self->next_h == 0) self->next_h = rk_first_step(flow, t, self->start, self->change, self->slopes) / NODES;
  } else {
    COPY(self->start, stepper->y, self->corrector->size);
  }
  corrector_weigh(self->corrector);
  double longest = step_size_plan(&(step_size){.next_h = INFINITY}, t, INFINITY, flow->scales->rate) / NODES;
  for (int tries = 0; tries < MOST_TRIES; tries++) {
    double planned = smaller(self->next_h, longest);
    double end = step_end(t, NODES * planned, limit);
    if (!(t + planned > t)) break;
    self->h = (end - t) / NODES;
    double error = attempt(self, end);
    if (!(error > 1) && !(error <= 1 && accept(self, end))) error = NAN;
    double growth = isnan(error) ? growth_after_failure
                                 : larger(smaller(safety * pow(error, -1.0 / (NODES + 1)), most_growth), least_growth);
    self->next_h = growth * self->h;
    if (!(error <= 1)) continue;
    self->is_settled = growth < settled_growth || tries > 0 || end == limit || planned == longest;
    if (tries > 0) self->next_h = smaller(self->next_h, self->h);
    if (end == limit && growth > 1)
      self->next_h = larger(self->next_h, planned); /* a cut step says nothing against it */
    if (self->steps++ == 0) self->first_h = self->next_h;
    collocation_follow(self, stepper, t, end);
    return true;
  }
  self->first_h = 0;
  return false;
}

/* A restart within the first step takes the state from p, which errs most near its start, and wastes the rest. So the
 * first step then shrinks towards the time between restarts. */
static void restart(stepper *stepper, double t, const double *y) {
  collocation *self = (collocation *)stepper;
  if (self->steps == 1 && t > self->start_t && t < stepper->t)
    self->first_h = smaller(self->first_h, larger(spare_length * (t - self->start_t) / NODES, self->h / 2));
  self->next_h = self->first_h = stepper->remembers ? self->first_h : 0;
  stepper->remembers = true;
  self->steps = 0;
  self->reach = 0;
  stepper->t = t;
  COPY(stepper->y, y, self->corrector->flow->ws->size);
}

void collocation_go_on(collocation *self, double t, const double *y, double h) {
  self->stepper.t = t;
  COPY(self->stepper.y, y, self->corrector->size);
  self->next_h = h;
  self->reach = 0;
  self->steps++;
}

static void interpolate(stepper *stepper, double t, double *y) {
  const collocation *self = (const collocation *)stepper;
  collocation_at(self, t, false, self->point);
  COPY(y, self->point, self->corrector->flow->ws->size);
}

static void results(stepper *stepper, double t, double *out) {
  const collocation *self = (const collocation *)stepper;
  collocation_at(self, t, false, self->point);
  collocation_at(self, t, true, self->change);
  dae_results(self->corrector->dae, self->point, self->change, out);
}

collocation *collocation_new(pool *pool, corrector *corrector) {
  long size = corrector->size;
  collocation *made = NEW(pool, collocation, 1);
  *made = (collocation){.stepper = {.y = NEW(pool, double, size),
                                    .restart = restart,
                                    .step = step,
                                    .interpolate = interpolate,
                                    .results = corrector->dae ? results : NULL},
                        .corrector = corrector,
                        .start = NEW(pool, double, size),
                        .rises = NEW(pool, double, NODES *size),
                        .slopes = NEW(pool, double, NODES *size),
                        .trend = NEW(pool, double, size),
                        .bend = NEW(pool, double, size),
                        .point = NEW(pool, double, size),
                        .change = NEW(pool, double, size),
                        .carried = NEW(pool, double, size)};
  return made;
}
