#include "solve/sensitivity/tangent_stepper.h"

#include "solve/dynamics/tolerance.h"
#include "solve/integrate/hermite.h"

ALWAYS_INLINE bool stage_slope(tangent_stepper *self, double t, const double *rows, double *out) {
  if (self->next_stage < 0) return tangent_stepper_slope(self, t, rows, out);
  const differential *fused = self->tangent->fused;
  long positions = self->tangent->ws->n * fused->width;
  wide_copy(out, rows + positions, positions);
  return differential_apply(fused, self->stages.items + (long)self->next_stage++ * fused->kernel->tape->result_count,
                            out + positions);
}

#define RK_CONTEXT tangent_stepper *
#define RK_SLOPE stage_slope
#include "solve/integrate/dop853_steps.h"

/* Beside `ida`, collocation takes over after so many attempts within one of its steps. It first keeps on for a few
 * steps, and for twice as many each time. */
enum { MOST_EXPLICIT_ATTEMPTS = 5, LEAST_PATIENCE = 4, MOST_PATIENCE = 1024 };
enum { MOST_ATTEMPTS = 100000 };    /* within one step of the solver's */
enum { STEPS_BETWEEN_CHECKS = 16 }; /* of the constraints; drift is slow */

static const double stretch = 1.1; /* of a step, to spare another before the limit; the plan has that much margin */
static const double shortest_share = 4 * DBL_EPSILON, shortest_step = 1e-200; /* as in rk_adaptive.c */

static const double roundings = 100; /* of the state: what its changes suffer, being one derivative further on */

/* The changes cross a singular position if they land within this share of the constraints. If they do not, they have
 * been growing as 1/sigma, and miss by about their size. */
static const double bridge_miss = 1e-2;

tangent_stepper *tangent_stepper_new(pool *pool, tangent_flow *tangent) {
  const workspace *ws = tangent->ws;
  long size = ws->size * tangent->width;
  tangent_stepper made = {.tangent = tangent,
                          .size = size,
                          .state = NEW(pool, double, ws->size),
                          .present = NEW(pool, double, ws->size),
                          .now = changes_room(pool, size),
                          .start = changes_room(pool, size),
                          .trial = changes_room(pool, size),
                          .k = changes_room(pool, DOP853_DENSE_STAGES * size + ws->m * tangent->width),
                          .terms = changes_room(pool, 7 * size),
                          .peaks = changes_room(pool, size),
                          .inverse_tolerance = changes_room(pool, size),
                          .ends = NEW(pool, double, 2 * tangent->flow->dynamics->result_count * tangent->width)};
  return CLONE(pool, tangent_stepper, &made, 1);
}

void tangent_stepper_forget(tangent_stepper *self) {
  ZERO(self->peaks, self->size);
  COPY(self->tangent->gauges, self->tangent->least_gauges, self->tangent->width);
  self->control = step_size_new(0);
  self->amplification = self->last_amplification = 0;
  self->stiff_steps = 0;
  self->patience = LEAST_PATIENCE;
}

/* The ends of the motion's step need no interpolant. */
static void find_state(tangent_stepper *self, double t) {
  if (t == self->t || t == self->motion->t)
    COPY(self->state, t == self->t ? self->present : self->motion->y, self->tangent->ws->size);
  else
    self->motion->interpolate(self->motion, t, self->state);
}

/* Loads the state at t, on the constraints. */
static void load_projected(tangent_stepper *self, double t) {
  find_state(self, t);
  flow_project(self->tangent->flow, t, self->state);
  workspace_load(self->tangent->ws, t, self->state);
}

/* Near a singular position, the field is smooth only on the constraints. */
bool tangent_stepper_slope(tangent_stepper *self, double t, const double *rows, double *out) {
  tangent_flow *tangent = self->tangent;
  if (rows != tangent->y) COPY(tangent->y, rows, self->size);
  if (self->amplification > 0) {
    load_projected(self, t);
    tangent_project(tangent, 0, NULL);
  } else {
    find_state(self, t);
  }
  return tangent_slope(tangent, t, self->state, out);
}

static double size_of_entry(const scales *scales, long i) { return larger(scales->typical[i], scales->peak[i]); }

WIDE_VECTORS static void raise_peaks(tangent_stepper *self, const double *restrict rows) {
  const tangent_flow *tangent = self->tangent;
  double *restrict gauges = tangent->gauges;
  for (long i = 0, width = tangent->width; i < tangent->ws->size; i++) {
    double inverse_size = 1 / size_of_entry(tangent->flow->scales, i);
    double *restrict peaks = self->peaks + i * width;
#pragma omp simd
    for (long d = 0; d < width; d++) {
      peaks[d] = larger(fabs(rows[i * width + d]), peaks[d]);
      gauges[d] = larger(peaks[d] * inverse_size, gauges[d]);
    }
  }
}

/* As tolerance_of: each entry is held to its own peak, or to a share of what the gauge makes of its size. */
WIDE_VECTORS static void weigh(tangent_stepper *self, const double *restrict rows) {
  const tangent_flow *tangent = self->tangent;
  const scales *scales = tangent->flow->scales;
  long width = tangent->width;
  double rtol = tangent->flow->options->rtol * sqrt((double)tangent->count / (double)width); /* the rest are zeros */
  for (long i = 0; i < tangent->ws->size; i++) {
    double natural = most_activity * size_of_entry(scales, i);
    double blurred = roundings * (DBL_EPSILON * self->amplification + scales->blur[i]) * scales->typical[i];
    const double *restrict peaks = self->peaks + i * width;
    const double *restrict gauges = tangent->gauges;
    double *restrict inverse = self->inverse_tolerance + i * width;
#pragma omp simd
    for (long d = 0; d < width; d++)
      inverse[d] = 1 / (rtol * (fabs(rows[i * width + d]) + larger(peaks[d], natural * gauges[d])) +
                        blurred * larger(gauges[d], tangent->unit_gauges[d]));
  }
}

void tangent_stepper_weigh(tangent_stepper *self, const double *rows) { weigh(self, rows); }

/* At the workspace's state. Returns as tangent_project does. */
static double keep_on_constraints(tangent_stepper *self, double allowed, int *direction) {
  tangent_flow *tangent = self->tangent;
  COPY(tangent->y, self->now, self->size);
  double removed = tangent_project(tangent, allowed, direction);
  tangent_hold(tangent);
  COPY(self->now, tangent->y, self->size);
  self->has_slope &= removed == 0 && !tangent->flow->surfaces.count;
  self->unchecked = 0;
  return removed;
}

double tangent_stepper_restart(tangent_stepper *self, double t, const double *y, int *direction) {
  COPY(self->now, self->tangent->y, self->size);
  raise_peaks(self, self->now);
  workspace_load(self->tangent->ws, t, y);
  kernel *kernel = self->tangent->fused ? self->tangent->fused->kernel : NULL;
  if (kernel) RESERVE(self->tangent->pool, self->stages, (long)DOP853_STAGES * kernel->tape->result_count);
  self->tangent->flow->record = (stage_record){kernel, .values = self->stages.items};
  COPY(self->present, y, self->tangent->ws->size);
  self->t = self->start_t = t;
  self->method = BY_DOP853;
  self->attempts = 0;
  self->next_stage = -1;
  self->has_slope = self->has_trend = false;
  return keep_on_constraints(self, self->tangent->flow->options->rtol, direction);
}

/* On the very step that the motion took, its own stages serve: the method is then DOP853 on both together. */
WIDE_VECTORS static double attempt_dop853(tangent_stepper *self, double end) {
  const stage_record *record = &self->tangent->flow->record;
  double h = end - self->t;
  if (!self->has_slope && !tangent_stepper_slope(self, self->t, self->now, self->k)) return INFINITY;
  self->has_slope = true;
  bool is_same =
      record->count == DOP853_STAGES - 1 && record->t == self->t && record->h == h && self->amplification == 0;
  self->next_stage = is_same ? 0 : -1;
  bool finite = dop853_step(self, self->size, self->t, h, self->now, self->k, self->tangent->y, self->trial);
  self->next_stage = -1;
  if (!finite) return INFINITY;
  weigh(self, self->trial);
  double error = dop853_error(self->size, h, self->k, self->inverse_tolerance);
  if (!(error <= 1)) return error <= DBL_MAX ? error : INFINITY;
  return tangent_stepper_slope(self, end, self->trial, self->k + DOP853_STAGES * self->size) ? error : INFINITY;
}

static void accept(tangent_stepper *self, tangent_method method, double end) {
  double *spare = self->start;
  self->start = self->now;
  self->now = self->trial;
  self->trial = spare;
  find_state(self, end);
  COPY(self->present, self->state, self->tangent->ws->size);
  self->method = method;
  self->start_t = self->t;
  self->h = end - self->t;
  self->t = end;
  self->has_slope = method == BY_DOP853;
  self->has_trend = method == BY_COLLOCATION;
  self->has_dense = false;
  self->unchecked++;
  raise_peaks(self, self->now);
}

static _Noreturn void give_up(const tangent_stepper *self) {
  const tangent_flow *tangent = self->tangent;
  int worst = 0;
  for (int d = 0; d < tangent->count; d++)
    if (tangent->gauges[d] / tangent->least_gauges[d] > tangent->gauges[worst] / tangent->least_gauges[worst])
      worst = d;
  fail(pool_trap(tangent->pool), CDAE_ERROR_SOLVER,
       "at t = %.9g, the sensitivities can go no further; those by `%s` have grown most\nlook for a root or a power "
       "whose slope is infinite there, or for a motion that is chaotic for too long",
       self->t, tangent->names[worst]);
}

static void step(tangent_stepper *self, known_motion motion) {
  const options *options = self->tangent->flow->options;
  self->has_slope &= !self->tangent->contacts; /* a friction has a new heading in each step */
  if (self->has_slope) wide_copy(self->k, self->k + DOP853_STAGES * self->size, self->size);
  if (self->unchecked >= STEPS_BETWEEN_CHECKS || self->amplification > 0) {
    load_projected(self, self->t);
    keep_on_constraints(self, self->amplification > 0 ? 0 : options->rtol, NULL);
  }
  for (bool is_retry = false;; is_retry = true) {
    if (++self->attempts > MOST_EXPLICIT_ATTEMPTS && options->solver == SOLVER_IDA && !self->stiff_steps) {
      self->stiff_steps = self->patience;
      self->patience = self->patience < MOST_PATIENCE ? 2 * self->patience : MOST_PATIENCE;
      self->control.next_h = 0;
    }
    double left = motion.limit - self->t;
    double planned = self->control.next_h > 0 ? self->control.next_h : left;
    double end = left <= stretch * planned ? motion.limit : self->t + left / ceil(left / planned);
    if ((is_retry && !(planned > shortest_share * self->t && planned > shortest_step)) ||
        self->attempts > MOST_ATTEMPTS || !(end > self->t))
      give_up(self);
    bool is_stiff = self->stiff_steps > 0;
    double error = is_stiff ? tangent_stiff_attempt(self, end - self->t) : attempt_dop853(self, end);
    step_size_update(&self->control, error <= 1, is_retry, end - self->t, planned, error);
    if (error > 1) continue;
    accept(self, is_stiff ? BY_COLLOCATION : BY_DOP853, end);
    self->stiff_steps -= is_stiff && end == motion.limit;
    if (end == motion.limit) self->attempts = 0;
    return;
  }
}

/* The slope at a point of the bridge, with the state and the rows on the constraints. */
static double bridge_stage(tangent_stepper *self, double t, double *rows, double *slope, int *direction) {
  tangent_flow *tangent = self->tangent;
  load_projected(self, t);
  COPY(tangent->y, rows, self->size);
  double missed = tangent_project(tangent, 0, direction);
  COPY(rows, tangent->y, self->size);
  if (!tangent_evaluate(tangent)) give_up(self);
  long positions = tangent->ws->n * tangent->width;
  COPY(slope, rows + positions, positions);
  COPY(slope + positions, tangent->results, self->size - positions);
  return missed;
}

/* As singular.c: one step of the 3/8 rule, which has no stage at the singular position. */
static void cross(tangent_stepper *self) {
  static const double a[5][4] = {{0}, {1.0 / 3}, {-1.0 / 3, 1}, {1, -1, 1}, {0.125, 0.375, 0.375, 0.125}};
  tangent_flow *tangent = self->tangent;
  long results = tangent->flow->dynamics->result_count * tangent->width;
  double h = self->motion->t - self->t;
  for (int stage = 0; stage < 5; stage++) {
    double *rows = stage ? COPY(self->trial, self->now, self->size) : self->now;
    for (int k = 0; k < stage; k++) add_scaled(rows, h * a[stage][k], self->k + k * self->size, self->size);
    int direction = 0;
    double missed =
        bridge_stage(self, self->t + h * smaller(stage / 3.0, 1), rows, self->k + stage * self->size, &direction);
    if (stage == 0 || stage == 4) COPY(self->ends + (stage ? results : 0), tangent->results, results);
    if (stage == 4 && missed > bridge_miss)
      fail(pool_trap(tangent->pool), CDAE_ERROR_SOLVER,
           "at t = %.9g, the motion has no derivative by `%s`: after any change of that, the mechanism no longer "
           "passes through its singular position",
           self->t + h / 2, tangent->names[direction]);
  }
  accept(self, BY_BRIDGE, self->motion->t);
}

WIDE_VECTORS static void interpolate(tangent_stepper *self, double t, double *out) {
  long size = self->size;
  double s = (t - self->start_t) / self->h;
  if (self->method == BY_COLLOCATION) {
    tangent_stiff_interpolate(self, t, out);
  } else if (self->method == BY_BRIDGE) {
    hermite(size, self->h, s, self->start, self->k, self->now, self->k + 4 * size, out);
  } else {
    if (!self->has_dense &&
        !dop853_prepare_dense(self, size, self->start_t, self->h, self->start, self->now, self->k, self->terms))
      give_up(self);
    self->has_dense = true;
    dop853_interpolate(size, s, self->start, self->terms, out);
  }
}

/* A feature that the motion does not feel, such as a pulse of no height, still acts on the derivatives. */
static known_motion within_piece(const tangent_stepper *self, known_motion motion) {
  for (const double *end = motion.pieces.items; end < END_OF(motion.pieces); end++) {
    if (*end <= self->t || same_instant(*end, self->t)) continue;
    if (*end < motion.limit && !same_instant(*end, motion.limit)) motion.limit = *end;
    break;
  }
  return motion;
}

void tangent_stepper_reach(tangent_stepper *self, known_motion motion, double t, double *out) {
  self->motion = motion.stepper;
  while (self->motion && self->t < smaller(t, motion.limit) && !same_instant(self->t, t)) {
    double at_end = self->tangent->flow->scales->amplification;
    self->amplification = larger(at_end, self->last_amplification);
    if (motion.is_bridge)
      cross(self);
    else
      step(self, within_piece(self, motion));
    if (self->t >= motion.limit) self->last_amplification = at_end;
  }
  if (!out) return;
  if (t >= self->t || same_instant(self->t, t) || self->t == self->start_t)
    COPY(out, self->now, self->size);
  else
    interpolate(self, t, out);
  if (!self->motion || self->amplification == 0 || motion.is_bridge) return;
  load_projected(self, t);
  COPY(self->tangent->y, out, self->size);
  tangent_project(self->tangent, 0, NULL);
  COPY(out, self->tangent->y, self->size);
}

void tangent_stepper_results(const tangent_stepper *self, double t, double *out) {
  long count = self->tangent->flow->dynamics->result_count * self->tangent->width;
  double s = (t - self->start_t) / self->h;
  for (long i = 0; i < count; i++) out[i] = (1 - s) * self->ends[i] + s * self->ends[count + i];
}
