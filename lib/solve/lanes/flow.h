/* The state of the lanes, their vector field, their projection and their rows. Every change to what a lane keeps goes
 * through a mask, so work done for one lane leaves no trace in another. It is included once for each width. */
#include "solve/integrate/hermite.h"
#include "solve/integrate/sigma.h"
#include "solve/integrate/step_size.h"
#include "solve/lanes/interpret.h"

/* Below this sigma, rounding starts to matter, and only a sim allows for that. */
static const double least_sigma = 0.05;

/* Newton's method has stalled at rounding if it leaves this share of the miss, and moves no entry by more than a
 * negligible share of its size. From a step's error, two passes are usually enough. */
static const double stalled_ratio = 0.2, negligible_move = 1e-10;
enum { MOST_PROJECTIONS = 8 };

struct lanes {
  mask running, is_retry;
  lane t, end, until; /* the step at hand goes from t to end */
  step_size control;
  lane longest, rough_steps, rate, activity, expiry, sigma, falling;

  pool *pool;
  const lane_program *program;
  const cdae_model *model;
  lane_code code;
  long n, m, size, steps;
  double *spare; /* room for one lane's registers, or three of its states */
  lane *x, *registers[LANE_KERNELS], *results[LANE_KERNELS];
  lane *y, *trial, *last_stage, *between, *k, *terms; /* the slope at `trial` is stage DOP853_STAGES of k */
  lane *natural, *typical, *noise, *blur, *peak, *inverse_tolerance; /* as in scales.h */
  lane *rounding, *inverse_best;                                     /* as in dynamics.h and singular.h */
  lane *limit;                                                       /* likewise */
  lane *features;                                                    /* their samples at t */
  lane *low, *high, *arguments;                                      /* of the watched switches */
};

static inline void copy_lanes(lane *restrict to, const lane *restrict from, long count) {
  for (long i = 0; i < count; i++) {
    to[i] = from[i];
    __asm__ volatile(""); /* else it becomes a call of memcpy, which is slower for so few */
  }
}

static inline void copy_where(mask where, lane *restrict to, const lane *restrict from, long count) {
  for (long i = 0; i < count; i++) lane_set(where, &to[i], from[i]);
}

static inline void load(lanes *self, lane t, const lane *y) {
  self->x[0] = t;
  copy_lanes(self->x + 1, y, self->size);
}

static inline lane *evaluate(lanes *self, int kernel) {
  run_kernel(&self->code, kernel, self->x, self->registers[kernel], self->results[kernel]);
  return self->results[kernel];
}

/* Puts the accelerations and the multipliers among the variables, for the expressions that use them. */
static void accelerate(lanes *self) {
  copy_lanes(self->x + 1 + self->size, evaluate(self, LANE_DYNAMICS), self->size - self->n + self->m);
}

/* At the last evaluation of the dynamics. */
static lane measure_sigma(lanes *self, mask remember) {
  const lane *pivots = self->results[LANE_DYNAMICS] + self->size - self->n + self->m;
  return sigma_of_pivots(remember, self->m, pivots, self->inverse_best);
}

/* What is not finite shows in the step's error, lane by lane. */
static __attribute__((noinline)) int slope_of(lanes *self, lane t, const lane *y, lane *slope) {
  load(self, t, y);
  copy_lanes(slope + self->n, evaluate(self, LANE_DYNAMICS), self->size - self->n);
  copy_lanes(slope, y + self->n, self->n);
  return 1;
}

#define RK_CONTEXT lanes *
#define RK_SLOPE slope_of
#include "solve/integrate/dop853_steps.h"
#include "solve/integrate/rk4.h"

/* Moves q and v onto the constraints by Newton's method. Returns the lanes in which that has not settled. */
static mask project(lanes *self, mask pending, lane t, lane *y) {
  if (!self->program->tapes[LANE_PROJECTION]) return NO_LANE;
  lane last = lane_of(INFINITY);
  for (int pass = 0; pass < MOST_PROJECTIONS && lane_any(pending); pass++) {
    load(self, t, y);
    const lane *moved = evaluate(self, LANE_PROJECTION);
    const lane *violations = moved + 2 * self->n;
    mask settled = pending;
    for (long j = 0; j < 2 * self->m; j++) settled &= lane_abs(violations[j]) <= 2 * self->rounding[j];
    if (lane_any(pending & ~settled)) {
      lane miss = {0};
      for (long j = 0; j < 2 * self->m; j++) miss = lane_max(miss, lane_abs(violations[j]) / self->rounding[j]);
      mask stalled = miss > stalled_ratio * last;
      for (long i = 0; i < 2 * self->n && lane_any(stalled); i++)
        stalled &= lane_abs(moved[i] - y[i]) <= negligible_move * (self->typical[i] + self->peak[i]);
      settled |= stalled;
      last = miss;
    }
    copy_where(pending, y, moved, 2 * self->n);
    pending &= ~settled;
  }
  return pending;
}

/* The state at t within the step at hand, in `between`. A lane that is not wanted gets the step's end, which is
 * harmless. Returns the lanes whose state lies inside the step. */
static mask interpolate(lanes *self, mask wanted, lane t) {
  lane h = self->end - self->t;
  lane s = (t - self->t) / h;
  mask at_end = ~wanted | (t == self->end);
  if (!lane_any(~at_end))
    copy_lanes(self->between, self->trial, self->size);
  else if (self->program->options.step == 0)
    dop853_interpolate(self->size, s, self->y, self->terms, self->between);
  else
    hermite(self->size, h, s, self->y, self->k, self->trial, self->k + DOP853_STAGES * self->size, self->between);
  if (lane_any(at_end) && lane_any(~at_end)) copy_where(at_end, self->between, self->trial, self->size);
  return ~at_end & (t > self->t);
}

const lane *lanes_row_at(lanes *self, mask *wanted, lane t) {
  lane_set(~*wanted, &t, self->end);
  *wanted &= ~project(self, interpolate(self, *wanted, t), t, self->between);
  load(self, t, self->between);
  accelerate(self);
  *wanted &= measure_sigma(self, NO_LANE) >= least_sigma;
  self->x[self->model->layout.start[VAR_HELD] + self->model->held.just_after] = t + INSTANT * t;
  lane *row = evaluate(self, LANE_ROW);
  const lane *violations = row + self->program->tapes[LANE_ROW]->result_count - 2 * self->m;
  for (long order = 0; order < 2; order++)
    for (long j = 0; j < self->m; j++) row[order] = lane_max(lane_abs(*violations++), row[order]);
  return row;
}

void lanes_share(const lanes *self, int index, workspace *into, double *typical) {
  for (int i = 0; i < self->model->layout.start[VAR_WORK]; i++) into->x[i] = self->x[i][index];
  for (long i = 0; i < self->size; i++) typical[i] = self->typical[i][index];
}
