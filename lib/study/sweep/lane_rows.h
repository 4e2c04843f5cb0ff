/* Fills rows of a sweep in lanes: keeps the lanes supplied with runs, and sums up what they do. It is included once for
 * each width. */
#include "study/summary/windows.h"
#include "study/sweep/sweep.h"

enum { PATIENCE = 24 };      /* steps that an idle lane waits for others, since lanes that start together waste least */
enum { MOST_PIECES = 4000 }; /* of a step. A run that needs more leaves, since the other lanes wait for it. */
enum { STEPS_BETWEEN_MONITORS = 64 };

typedef struct lane_rows {
  sweep_worker *worker;
  lanes *lanes;
  tallies *tallies;
  tallies *enveloped; /* or NULL */
  windows windows;
  noise *noise;
  long pieces;
  sweep_row *rows[LANES];
  int traced[LANES]; /* how many times so far */
} lane_rows;

static const lane *row_at(void *self, mask *wanted, lane t) {
  return lanes_row_at(((lane_rows *)self)->lanes, wanted, t);
}

static void measure_noise(tallies *tallies, mask where) {
  lane_rows *self = tallies->user;
  for (int i = 0; i < LANES; i++) {
    if (!where[i]) continue;
    lanes_share(self->lanes, i, self->noise->ws, self->noise->typical);
    noise_measure(self->noise);
    tallies_set_noise(tallies, i, self->noise);
  }
}

static void on_piece(tallies *tallies, lane t) {
  (void)t;
  lane_rows *self = tallies->user;
  if (++self->pieces % STEPS_BETWEEN_MONITORS == 0 && sweep_worker_cancelled(self->worker)) tallies->alive = NO_LANE;
}

static tallies *tallies_of(lane_rows *self, const channels *channels) {
  const cdae_sim *sim = self->worker->sim;
  tallies *made = tallies_new(sim_pool(sim), channels, sim_options(sim), self);
  made->row_at = row_at;
  made->measure_noise = measure_noise;
  made->on_piece = on_piece;
  return made;
}

static lane_rows *lane_rows_new(sweep_worker *worker) {
  const cdae_sweep *sweep = worker->sweep;
  pool *pool = sim_pool(worker->sim);
  lane_rows *made = NEW(pool, lane_rows, 1);
  made->worker = worker;
  made->lanes = lanes_new(pool, sweep->lanes);
  made->tallies = tallies_of(made, sweep->channels);
  made->enveloped = sweep->enveloped ? tallies_of(made, sweep->enveloped) : NULL;
  made->windows = (windows){sweep->times, .stride = 2 * sweep->traced.count};
  made->noise = noise_new(pool, sweep->lane_model);
  return made;
}

/* Returns how many of the rows it has taken. One whose start fails, or does not suit a lane, stays unfilled. */
static int start_runs(lane_rows *self, sweep_row *const *rows, int count) {
  int taken = 0;
  for (int i = 0; i < LANES; i++) {
    while (!lanes_running(self->lanes)[i] && taken < count) {
      double until = sweep_worker_start(self->worker, self->rows[i] = rows[taken++]);
      if (isnan(until) || !lanes_start(self->lanes, i, self->worker->sim, until)) continue;
      tallies_clear(self->tallies, i, until);
      self->traced[i] = self->windows.present[i] = 0;
      self->windows.out[i] = self->rows[i]->trace;
      if (self->enveloped) tallies_clear(self->enveloped, i, until);
    }
  }
  return taken;
}

/* Fills the trace up to `to`. It changes nothing else, so rows are the same with a trace and without. */
static void trace(lane_rows *self, mask where, lane to) {
  const cdae_sweep *sweep = self->worker->sweep;
  for (;;) {
    mask due = NO_LANE;
    lane t = {0};
    for (int i = 0; i < LANES; i++) {
      if (!where[i] || self->traced[i] == sweep->times.count) continue;
      t[i] = sweep->times.items[self->traced[i]];
      due[i] = t[i] <= just_after(to[i]) ? -1 : 0;
    }
    if (!lane_any(due)) return;
    const lane *row = lanes_row_at(self->lanes, (mask[]){due}, lane_min(t, to));
    for (int i = 0; i < LANES; i++) {
      if (!due[i]) continue;
      double *out = self->rows[i]->trace + (long)self->traced[i]++ * sweep->traced.count;
      for (int k = 0; k < sweep->traced.count; k++) out[k] = row[sweep->channels->places[sweep->columns.count + k]][i];
    }
  }
}

/* No run leaves its lane for the envelope's sake, since its row would then have other last digits. */
static void envelop(lane_rows *self, mask where, lane from, lane to) {
  for (int i = 0; i < LANES; i++)
    if (where[i] && self->rows[i]->lacks_envelope) where[i] = 0;
  mask failed = windows_add(&self->windows, self->enveloped, where, NO_LANE, from, to, MOST_PIECES);
  for (int i = 0; i < LANES; i++)
    if (failed[i]) self->rows[i]->lacks_envelope = true;
}

static void store_envelope(const lane_rows *self, int index) {
  sweep_row *row = self->rows[index];
  windows_store(&self->windows, self->enveloped, index);
  row->lacks_envelope |= !all_finite(row->trace, self->windows.stride * (self->windows.present[index] + 1));
  FOR_EACH(each, self->enveloped, end_of_columns) row->lacks_envelope |= !isfinite(each->sum[index]);
}

static void observe(void *user, mask moved, lane from, lane to) {
  lane_rows *self = user;
  lane after = lane_of(self->worker->sweep->after);
  mask counts = self->worker->sweep->after > 0 ? moved & (to > after) : moved;
  lanes_stop(self->lanes, tallies_add(self->tallies, counts, NO_LANE, lane_max(from, after), to, MOST_PIECES));
  if (self->enveloped)
    envelop(self, moved, from, to);
  else if (self->worker->sweep->times.count)
    trace(self, moved, to);
}

/* A column that is not finite needs a warning, which only a sim gives. */
static void store_row(const lane_rows *self, int index) {
  sweep_worker *worker = self->worker;
  tallies_finish(self->tallies, index, worker->totals);
  self->rows[index]->in_lane = all_finite(worker->totals, CDAE_SUMMARY_SIZE * worker->sweep->columns.count);
  sweep_worker_store(worker, self->rows[index], true, self->tallies->until[index]);
  if (self->enveloped) store_envelope(self, index);
}

void PER_WIDTH(sweep_fill_lanes)(sweep_worker *worker, sweep_row *const *rows, int count) {
  if (!worker->lane_rows) worker->lane_rows = lane_rows_new(worker);
  lane_rows *self = worker->lane_rows;
  lanes_stop(self->lanes, ALL_LANES); /* those of a batch that was cancelled */
  int waited = 0;
  for (long taken = 0, steps = 0; taken < count || lane_any(lanes_running(self->lanes)); steps++) {
    if (steps % STEPS_BETWEEN_MONITORS == 0 && sweep_worker_cancelled(worker)) return;
    mask running = lanes_running(self->lanes);
    waited = lane_any(~running) ? waited + 1 : 0;
    if (!lane_any(running) || waited > PATIENCE) taken += start_runs(self, rows + taken, (int)(count - taken));
    if (!lane_any(lanes_running(self->lanes))) continue;
    mask ended = lanes_step(self->lanes, observe, self);
    for (int i = 0; i < LANES && lane_any(ended); i++)
      if (ended[i]) store_row(self, i);
  }
}
