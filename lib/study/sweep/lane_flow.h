/* The state of a worker's lanes, their vector field, their projection and their rows. Every change to what a lane keeps
 * goes through a mask, so work done for one lane leaves no trace in another. */
#include "solve/integrate/dop853.h"
#include "study/sweep/lane_numbers.h"

enum { SAMPLES = 5, LAST_SAMPLE = SAMPLES - 1, MOST_PROJECTIONS = 8 };

/* Of one column. */
typedef struct {
  lane samples[SAMPLES];
  lane min, max, squares, noise, probed;
  lane peaks[2]; /* the shares of the piece at which a new max and a new min may lie; else NaN */
} tally;

struct crowd {
  mask active;
  mask troubled; /* these go to the scalar sim */
  lane t, next_h, until;
  lane end; /* of the step at hand */
  lane last_error, most_growth, strain /* steps that stability has limited, or rough ones */;
  lane activity, sigma, falling;

  sweep_worker *worker;
  const lane_program *program;
  const options *options;
  lane_code code;
  long n, m, size;
  int columns, drift_slot;
  lane *x, *just_after, *registers[LANE_KERNELS];
  double *prepared; /* one lane's registers */
  lane *results, *pivots, *projected, *row, *arguments;
  lane *y, *trial, *last, *between, *k, *terms;
  lane *natural, *typical, *noise, *rounding, *peak, *inverse_tolerance; /* as in scales.h */
  lane *violation_noise, *inverse_best;                                  /* as in plan.h and singular.h */
  lane *low, *high, *watched; /* of the watched switches; SAMPLES arguments each */
  tally *tallies;
  lane *probes; /* SAMPLES for each column */
  sweep_row *rows[LANES];
  int traced[LANES]; /* times so far */
};

static inline void copy_lanes(lane *restrict to, const lane *restrict from, long count) {
  for (long i = 0; i < count; i++) {
    to[i] = from[i];
    __asm__ volatile(""); /* else it becomes a call of memcpy, which is slower for so few */
  }
}

static inline void copy_where(mask where, lane *restrict to, const lane *restrict from, long count) {
  for (long i = 0; i < count; i++) to[i] = pick(where, from[i], to[i]);
}

static inline void evaluate(crowd *crowd, int kernel, lane *out) {
  run_kernel(&crowd->code, kernel, crowd->x, crowd->registers[kernel], out);
}

static inline void load(crowd *crowd, lane t, const lane *y) {
  crowd->x[0] = t;
  copy_lanes(crowd->x + 1, y, crowd->size);
}

/* What is not finite shows in the step's error, lane by lane. */
static __attribute__((noinline)) int slope_of(crowd *crowd, lane t, const lane *y, lane *slope) {
  load(crowd, t, y);
  evaluate(crowd, LANE_DYNAMICS, crowd->results);
  copy_lanes(slope, y + crowd->n, crowd->n);
  copy_lanes(slope + crowd->n, crowd->results, crowd->size - crowd->n);
  return 1;
}

#define RK_REAL lane
#define RK_CONTEXT crowd *
#define RK_SLOPE slope_of
#include "solve/integrate/rk_steps.h"

/* As plan_project does. Returns the lanes in which Newton's method has not settled. */
static mask project(crowd *crowd, mask pending, lane t, lane *y) {
  if (!crowd->program->tapes[LANE_PROJECTION]) return (mask){0};
  const lane *violations = crowd->projected + 2 * crowd->n;
  lane last = spread(INFINITY);
  for (int pass = 0; pass < MOST_PROJECTIONS && any(pending); pass++) {
    load(crowd, t, y);
    evaluate(crowd, LANE_PROJECTION, crowd->projected);
    mask settled = pending;
    for (long j = 0; j < 2 * crowd->m; j++) settled &= size_of(violations[j]) <= crowd->violation_noise[j];
    if (any(pending & ~settled)) {
      lane excess = {0};
      for (long j = 0; j < 2 * crowd->m; j++) excess = most(excess, size_of(violations[j]) / crowd->violation_noise[j]);
      mask stalled = excess > 0.2 * last;
      for (long i = 0; i < 2 * crowd->n && any(stalled); i++)
        stalled &= size_of(crowd->projected[i] - y[i]) <= 1e-10 * (crowd->typical[i] + crowd->peak[i]);
      settled |= stalled;
      last = excess;
    }
    copy_where(pending, y, crowd->projected, 2 * crowd->n);
    pending &= ~settled;
  }
  return pending;
}

/* The square of singular.h's sigma, from the pivots of the last evaluation. */
static lane sigma_squared(const crowd *crowd) {
  lane lowest = spread(1);
  for (long j = 0; j < crowd->m; j++) lowest = least(size_of(crowd->pivots[j]) * crowd->inverse_best[j], lowest);
  return lowest;
}

/* After an evaluation of the dynamics at the same state. */
static void finish_row(crowd *crowd) {
  const int_list *slots = &crowd->program->slots;
  copy_lanes(crowd->x + 1 + crowd->size, crowd->results, crowd->size - crowd->n + crowd->m);
  *crowd->just_after = crowd->x[0] + INSTANT * crowd->x[0];
  evaluate(crowd, LANE_ROW, crowd->row);
  lane drifts[2] = {0};
  for (long j = 0; j < crowd->m; j++) {
    drifts[0] = most(size_of(crowd->row[slots->count + j]), drifts[0]);
    drifts[1] = most(size_of(crowd->row[slots->count + crowd->m + j]), drifts[1]);
  }
  for (int i = 0; i < slots->count; i++)
    if ((unsigned)(slots->items[i] - crowd->drift_slot) < 2)
      crowd->row[i] = drifts[slots->items[i] - crowd->drift_slot];
}

static void interpolate(const crowd *crowd, lane t, lane *y) {
  lane h = crowd->end - crowd->t;
  lane s = (t - crowd->t) / h;
  if (crowd->options->step == 0) {
    dop853_interpolate(crowd->size, s, crowd->y, crowd->terms, y);
    return;
  }
  for (long i = 0; i < crowd->size; i++) { /* stepper_hermite */
    lane rise = crowd->trial[i] - crowd->y[i];
    lane ends = (s - 1) * h * crowd->k[i] + s * h * crowd->k[DOP853_STAGES * crowd->size + i];
    y[i] = crowd->y[i] + s * rise + s * (s - 1) * ((1 - 2 * s) * rise + ends);
  }
}

/* Fills the row at times within the step at hand. Returns the lanes that cannot go on. */
static mask row_at(crowd *crowd, mask wanted, lane t) {
  static const double poorest_sigma = 0.05;
  t = pick(wanted, t, crowd->t);
  interpolate(crowd, t, crowd->between);
  mask at_end = t == crowd->end;
  if (any(at_end)) copy_where(at_end, crowd->between, crowd->trial, crowd->size);
  mask failed = project(crowd, wanted & ~at_end, t, crowd->between);
  load(crowd, t, crowd->between);
  evaluate(crowd, LANE_DYNAMICS, crowd->results);
  finish_row(crowd);
  lane zero = {0};
  for (int i = 0; i < crowd->columns; i++) zero += 0 * crowd->row[i];
  return wanted & (failed | (zero != 0) | (sigma_squared(crowd) < poorest_sigma * poorest_sigma));
}
