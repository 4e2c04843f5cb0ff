/* Starts the lanes and steps them, as rk_adaptive.c and rk_fixed.c do for a sim. It is included once for each width. */
#include "model/course.h"
#include "solve/dynamics/tolerance.h"
#include "solve/lanes/flow.h"

/* A run leaves if its steps fall below this share of its length, since a sim would soon give it up. */
static const double shortest_share = 1e-10;

/* A sim warns of stiffness only in a long run. A lane leaves well before that: at half the count, in a run of so many
 * steps. */
static const double many_stiff_steps = 5e3;

enum { STEPS_BETWEEN_CODE_UPDATES = 64 }; /* each may cost a system call */

/* The switches' arguments are sampled at uneven shares, which no period fits. A run leaves if so many pieces of a step
 * cannot rule a crossing out. */
enum { SWITCH_SAMPLES = 5, MOST_SWITCH_PIECES = 64 };
static const double switch_shares[SWITCH_SAMPLES] = {0, 0.2281, 0.5, 0.8090, 1};

lanes *lanes_new(pool *pool, const lane_program *program) {
  const cdae_model *model = program->example->model;
  long size = model->size;
  lanes *made = NEW_LANES(pool, lanes, 1);
  *made = (lanes){.pool = pool, .program = program, .model = model, .n = model->n, .m = model->m, .size = size};
  made->code = lane_code_new(pool, program);
  lane **states[] = {&made->trial, &made->last_stage, &made->between, &made->inverse_tolerance};
  for (int i = 0; i < COUNT_OF(states); i++) *states[i] = NEW_LANES(pool, lane, size);
  made->k = NEW_LANES(pool, lane, DOP853_DENSE_STAGES * size);
  made->terms = NEW_LANES(pool, lane, 7 * size);
  made->low = NEW_LANES(pool, lane, (2L + SWITCH_SAMPLES) * program->watched.count);
  made->high = made->low + program->watched.count;
  made->arguments = made->high + program->watched.count;
  long spare = 3 * size;
  for (int i = 0; i < LANE_KERNELS; i++) {
    if (!program->tapes[i]) continue;
    made->registers[i] = NEW_LANES(pool, lane, program->tapes[i]->register_count);
    made->results[i] = NEW_LANES(pool, lane, program->tapes[i]->result_count);
    spare += program->tapes[i]->register_count;
  }
  made->spare = NEW(pool, double, spare);
  return made;
}

/* Copies a sim's numbers into some lanes of an array, which it makes if need be. */
static void take(lanes *self, mask where, lane **to, const double *from, long count) {
  if (!*to) *to = NEW_LANES(self->pool, lane, count);
  for (long i = 0; i < count; i++) lane_set(where, *to + i, lane_of(from[i]));
}

bool lanes_start(lanes *self, int index, cdae_sim *sim, double until) {
  const lane_program *program = self->program;
  const scales *scales = sim->scales;
  const double *y = sim->state->y;
  if (!lane_program_serves(program, sim, until)) return false;
  scales_track(sim->scales, y);
  if (!flow_slope(sim->flow, 0, y, self->spare)) return false;
  mask where = lane_any(self->running) ? NO_LANE : ALL_LANES; /* so that idle lanes hold harmless numbers */
  where[index] = -1;
  take(self, where, &self->k, self->spare, self->size);
  step_size first = step_size_new(lane_of(rk_first_step(sim->flow, 0, y, self->spare, self->spare + self->size)));
  copy_where(where, (lane *)&self->control, (lane *)&first, sizeof first / sizeof(lane));
  take(self, where, &self->x, sim->ws->x, self->model->layout.start[VAR_KINDS]);
  for (int i = 0; i < LANE_KERNELS; i++) {
    if (!program->tapes[i]) continue;
    tape_prepare(program->tapes[i], sim->ws->x, self->spare);
    take(self, where, &self->registers[i], self->spare, program->tapes[i]->first_changing);
  }
  take(self, where, &self->y, y, self->size);
  take(self, where, &self->natural, scales->natural, self->size);
  take(self, where, &self->typical, scales->typical, self->size);
  take(self, where, &self->noise, scales->noise, self->size);
  take(self, where, &self->blur, scales->blur, self->size);
  take(self, where, &self->peak, scales->peak, self->size);
  for (int i = 0; i < self->n; i++) self->spare[i] = smaller(scales_own_limit(scales, i), scales->limit[i]);
  take(self, where, &self->limit, self->spare, self->n);
  if (program->features.count)
    take(self, where, &self->features, hidden_sample(sim->events->hidden, 0, y),
         program->tapes[LANE_FEATURES]->result_count);
  take(self, where, &self->rounding, sim->dynamics->rounding, 2 * self->m);
  take(self, where, &self->inverse_best, sim->singular->inverse_best, self->m);
  for (int i = 0; i < program->watched.count; i++) {
    lane_set(where, self->low + i, lane_of(sim->events->modes->switches[program->watched.items[i]].low));
    lane_set(where, self->high + i, lane_of(sim->events->modes->switches[program->watched.items[i]].high));
  }
  self->t[index] = self->rough_steps[index] = self->falling[index] = 0;
  self->sigma[index] = 1;
  self->until[index] = until;
  self->longest[index] = rk_longest_step(sim->flow);
  self->expiry[index] = scales->expiry;
  self->rate[index] = scales->rate;
  self->activity[index] = scales->activity;
  self->is_retry[index] = 0;
  self->running[index] = -1;
  return true;
}

mask lanes_running(const lanes *self) { return self->running; }
void lanes_stop(lanes *self, mask where) { self->running &= ~where; }

/* Raises the peaks, and sets the tolerances for a step from y. */
static void track_scales(lanes *self) {
  const options *options = &self->program->options;
  for (long i = self->n; i < 2 * self->n && lane_any(self->running & (self->activity < most_activity)); i++)
    self->activity = raised_activity(self->activity, lane_abs(self->y[i]), self->natural[i]);
  for (long i = 0; i < self->size; i++) {
    lane size = lane_abs(self->y[i]);
    self->peak[i] = lane_max(size, self->peak[i]);
    lane tolerance = tolerance_of(size, self->peak[i], self->natural[i], self->noise[i], self->activity, options->rtol,
                                  options->atol, i < self->n && !(options->atol > 0));
    self->inverse_tolerance[i] = 1 / (tolerance + self->blur[i] * self->typical[i]);
    if (i < self->n) self->running &= size <= self->limit[i];
  }
  self->running &= self->t <= self->expiry;
}

/* Projects the steps that have passed the error test, and finds the slope and sigma at their ends. Returns those in
 * which all is well; the others leave. */
static mask finish_step(lanes *self, mask passed) {
  lane *slope = self->k + DOP853_STAGES * self->size;
  mask sound = passed & ~project(self, passed, self->end, self->trial);
  slope_of(self, self->end, self->trial, slope);
  for (long i = 0; i < self->size; i++) sound &= lane_abs(slope[i]) <= DBL_MAX;
  lane sigma = measure_sigma(self, sound);
  sound &= sigma >= least_sigma;
  lane_set(sound, &self->falling, (self->sigma - sigma) / (self->end - self->t));
  lane_set(sound, &self->sigma, sigma);
  lanes_stop(self, passed & ~sound);
  return sound;
}

static mask attempt_adaptive(lanes *self, lane limit) {
  lane planned = step_size_plan(&self->control, self->t, self->longest, self->rate);
  self->running &= lane_min(limit - self->t, planned) > shortest_share * self->until;
  self->end = lane_select(self->running, step_end(self->t, planned, limit), self->t);
  lane h = self->end - self->t;
  dop853_step(self, self->size, self->t, h, self->y, self->k, self->last_stage, self->trial);
  lane error = dop853_error(self->size, h, self->k, self->inverse_tolerance);
  mask accepted = finish_step(self, self->running & (error <= 1));
  step_size_update(&self->control, accepted, self->is_retry, h, planned, error);
  self->is_retry = ~accepted;
  step_size_watch_stability(&self->control, accepted, self->size, h, self->last_stage, self->trial, self->k,
                            self->inverse_tolerance);
  lanes_stop(self,
             accepted & (2 * self->control.stiffness > (double)STIFF_STEPS) & (self->until > many_stiff_steps * h));
  if (lane_any(accepted))
    dop853_prepare_dense(self, self->size, self->t, h, self->y, self->trial, self->k, self->terms);
  return accepted;
}

static mask attempt_fixed(lanes *self, lane limit) {
  double step = self->program->options.step;
  self->end = lane_select(self->running, next_on_grid(self->t, step), self->t);
  lane h = self->end - self->t;
  runge_kutta(self, self->size, self->t, h, self->y, self->k, self->trial);
  self->rough_steps = count_rough(self->rough_steps, self->size, h, self->k, self->peak, self->typical, self->activity);
  self->running &=
      (self->end < limit) & (step > shortest_share * self->until) & (self->rough_steps < (double)ROUGH_STEPS);
  return finish_step(self, self->running);
}

/* Stops each lane in which a switch may change between the start of the step and `to`. */
static void watch_switches(lanes *self, mask pending, lane to) {
  long count = self->program->watched.count;
  lane from = self->t;
  lane width = to - from;
  for (int piece = 0; piece < MOST_SWITCH_PIECES && lane_any(pending); piece++) {
    lane end = lane_select(width < to - from, from + width, to);
    for (int k = 0; k < SWITCH_SAMPLES; k++) {
      lane t = k == SWITCH_SAMPLES - 1 ? end : from + switch_shares[k] * (end - from);
      if (piece || k) interpolate(self, pending, t);
      load(self, t, piece || k ? self->between : self->y);
      if (self->program->example->flow->switches_use_results) accelerate(self);
      const lane *g = evaluate(self, LANE_SWITCHES);
      for (long i = 0; i < count; i++) {
        self->arguments[SWITCH_SAMPLES * i + k] = g[i];
        self->running &= ~pending | ((g[i] >= self->low[i]) & (g[i] <= self->high[i]));
      }
    }
    mask clear = pending;
    for (long i = 0; i < count; i++)
      clear &= ~may_hide_crossing(self->arguments + SWITCH_SAMPLES * i, switch_shares, self->low[i], self->high[i]);
    width = lane_select(clear, 2 * width, (end - from) / 2);
    lane_set(clear, &from, end);
    pending &= self->running & (from < to);
  }
  lanes_stop(self, pending);
}

/* Stops each lane whose step does not resolve every feature. Only a sim can tell whether it has missed one. */
static void watch_features(lanes *self, mask moved) {
  const feature_list *features = &self->program->features;
  load(self, self->end, self->trial);
  copy_lanes(self->x + 1 + self->size, self->k + DOP853_STAGES * self->size + self->n, self->size - self->n);
  const lane *ends = evaluate(self, LANE_FEATURES);
  for (int i = 0; i < LANES; i++)
    for (long k = 0; moved[i] && k < features->count; k++) {
      const lane *a = self->features + 3 * k;
      const lane *b = ends + 3 * k;
      if (feature_unresolved_range(features->items[k].op, (feature_sample){a[0][i], a[1][i], a[2][i]},
                                   (feature_sample){b[0][i], b[1][i], b[2][i]}, self->end[i] - self->t[i]) > 0)
        self->running[i] = 0;
    }
  copy_where(moved, self->features, ends, 3L * features->count);
}

mask lanes_step(lanes *self, lanes_observer observer, void *user) {
  if (self->steps++ % STEPS_BETWEEN_CODE_UPDATES == 0) lane_code_update(&self->code);
  track_scales(self);
  lane limit = sigma_limit(self->t, self->sigma, self->falling, self->program->example->singular->threshold);
  mask moved = self->program->options.step > 0 ? attempt_fixed(self, limit) : attempt_adaptive(self, limit);
  lane to = lane_select(self->end + INSTANT * self->end < self->until, self->end, self->until);
  if (self->program->features.count && self->program->options.step == 0) watch_features(self, moved);
  if (self->program->watched.count) watch_switches(self, moved & self->running, to);
  if (lane_any(moved & self->running)) observer(user, moved & self->running, self->t, to);
  moved &= self->running;
  copy_where(moved, self->y, self->trial, self->size);
  copy_where(moved, self->k, self->k + DOP853_STAGES * self->size, self->size);
  lane_set(moved, &self->t, self->end);
  mask ended = moved & (to == self->until);
  lanes_stop(self, ended);
  return ended;
}
