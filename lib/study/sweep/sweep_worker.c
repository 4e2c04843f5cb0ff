/* The runs of a sweep, one by one. */
#include "study/sweep/sweep.h"

#include "base/clock.h"
#include "base/text.h"

static const double seconds_between_monitors = 0.02;

static void free_sim(void *sim) { sim_free(sim); }

bool sweep_worker_cancelled(sweep_worker *worker) {
  cdae_sweep *sweep = worker->sweep;
  if (worker->is_caller && sweep->monitor && clock_seconds() > worker->monitored + seconds_between_monitors) {
    worker->monitored = clock_seconds();
    if (sweep->monitor(sweep->monitor_user)) sweep->cancelled = true;
  }
  return sweep->cancelled;
}

static int monitor(void *user, double t) {
  (void)t;
  return sweep_worker_cancelled(user);
}

sweep_worker *sweep_worker_new(cdae_sweep *sweep) {
  pool *pool = sweep->prepared;
  cdae_error error;
  cdae_sim *sim = sim_new(sim_model(sweep->nominal), &error);
  if (!sim) fail_with(pool_trap(pool), &error);
  pool_defer(pool, free_sim, sim);
  sim_set_options(sim, sim_options(sweep->nominal));
  sweep_worker *made = NEW(pool, sweep_worker, 1);
  *made = (sweep_worker){.sweep = sweep,
                         .sim = sim,
                         .totals = NEW(pool, double, (long)CDAE_SUMMARY_SIZE * sweep->columns.count),
                         .batch = 1};
  sim_monitor(sim, monitor, made);
  return made;
}

typedef struct {
  sweep_worker *worker;
  sweep_row *row;
  double until;
  bool has_summary;
} job;

/* Fails a run with a negative mass, of which a single run only warns. A wide distribution easily draws such a mass, and
 * among many rows it would spoil the statistics unnoticed. */
static void refuse_negative_mass(cdae_sim *sim) {
  const char *warning = sim_inspect(sim).log->first[WARN_NEGATIVE_MASS];
  if (warning) fail(sim_trap(sim), CDAE_ERROR_MODEL, "%s", warning);
}

static void blank_trace(const cdae_sweep *sweep, sweep_row *row) {
  for (long i = 0; i < sweep_trace_size(sweep); i++) row->trace[i] = NAN;
}

static void rewind_to_row(cdae_sim *sim, const cdae_sweep *sweep, const sweep_row *row) {
  const double *values = row->fields + 1;
  sim_reset(sim);
  sim_choose_streams(sim, row->run + 1);
  for (int i = 0; i < sweep->variations.count; values += sweep->variations.items[i++].slots.count)
    sim_write(sim, sweep->variations.items[i].slots, values);
}

static void start(cdae_sim *sim, void *argument) {
  job *job = argument;
  const cdae_sweep *sweep = job->worker->sweep;
  sweep_row *row = job->row;
  for (int i = 0; i < sweep->fields.count; i++) row->fields[i] = NAN;
  blank_trace(sweep, row);
  row->in_lane = row->lacks_envelope = false;
  row->reason[0] = row->warning[0] = '\0';
  row->fields[0] = (double)(row->run + 1);
  row->fields[sweep->ok_field] = row->fields[sweep->ok_field + 1] = 0;
  variations_draw(&sweep->variations, sim_options(sweep->nominal)->seed, row->run, row->fields + 1);
  rewind_to_row(sim, sweep, row);
  job->until = isnan(sweep->until) ? sim_duration(sim) : sweep->until;
  if (sweep->after > 0 && sweep->after >= job->until)
    fail(sim_trap(sim), CDAE_ERROR_USAGE, "the run ends at t = %.9g, and its summary begins at %.9g", job->until,
         sweep->after);
  sim_settle(sim);
  refuse_negative_mass(sim);
}

double sweep_worker_start(sweep_worker *worker, sweep_row *row) {
  job job = {worker, row, .until = NAN};
  return sim_call(worker->sim, start, &job) ? NAN : job.until;
}

static const char *next_line(const char *at) {
  at += strcspn(at, "\r\n");
  return at + (*at != '\0');
}

static bool is_caret(const char *line) {
  line += strspn(line, " \t");
  return *line == '^' && strchr("\n", line[strspn(line, "^~")]);
}

/* A row is one line, so a quoted line of the model and its caret are left out. */
static void copy_as_line(char *line, const char *message) {
  *line = '\0';
  for (const char *at = message; *at && strlen(line) + 8 < SWEEP_TEXT_BYTES; at = next_line(at)) {
    size_t used = strlen(line);
    if (is_caret(at) || (used && is_caret(next_line(at)))) continue;
    format_into(line + used, SWEEP_TEXT_BYTES - used, "%s%.*s", used ? "; " : "", (int)strcspn(at, "\r\n"), at);
  }
}

static void copy_warnings(const cdae_sweep *sweep, sweep_row *row, const run_log *log) {
  for (int i = 0; i < log->warnings.count && (i == 0 || sweep->tells_all_warnings); i++) {
    size_t used = strlen(row->warning);
    if (used + 2UL * SWEEP_TEXT_BYTES > SWEEP_WARNING_BYTES) {
      format_into(row->warning + used, SWEEP_WARNING_BYTES - used, "\n%d more are not listed", log->warnings.count - i);
      return;
    }
    if (used) row->warning[used++] = '\n';
    copy_as_line(row->warning + used, log->warnings.items[i]);
  }
}

static summary *summary_of(cdae_sim *sim, kept_summary *kept, const int_list *slots) {
  if (kept->model != sim_model(sim)) {
    pool *own = pool_child(sim_pool(sim));
    summary *made = summary_new(own, sim, slots->items, slots->count);
    pool_free(kept->pool);
    *kept = (kept_summary){made, own, sim_model(sim)};
  }
  return kept->summary;
}

static void sum_up(cdae_sim *sim, void *argument) {
  job *job = argument;
  sweep_worker *worker = job->worker;
  double after = worker->sweep->after;
  if (after > 0) sim_advance(sim, after);
  if (sim_time(sim) < after)
    fail(sim_trap(sim), CDAE_ERROR_SOLVER, "the run stops at t = %.9g, before its summary begins at %.9g",
         sim_time(sim), after);
  summary *summary = summary_of(sim, &worker->of_columns, &worker->sweep->columns);
  job->has_summary = true;
  summary_run(summary, job->until);
  refuse_negative_mass(sim);
}

/* Fills the trace by doing the run again. Stopping at its times in the first run could change the last bits of the
 * row. */
static void follow(cdae_sim *sim, void *argument) {
  const job *job = argument;
  const cdae_sweep *sweep = job->worker->sweep;
  double end = job->row->fields[sweep->ok_field + 1];
  double *out = job->row->trace;
  blank_trace(sweep, job->row);
  rewind_to_row(sim, sweep, job->row);
  if (sweep->is_envelope) {
    sim_settle(sim);
    summary_envelope(summary_of(sim, &job->worker->of_envelope, &sweep->traced), end, sweep->times, out);
    return;
  }
  for (int k = 0; k < sweep->times.count && sweep->times.items[k] <= just_after(end); k++) {
    sim_advance(sim, smaller(sweep->times.items[k], end));
    const double *slots = sim_row(sim);
    for (int i = 0; i < sweep->traced.count; i++) *out++ = slots[sweep->traced.items[i]];
  }
}

void sweep_worker_store(const sweep_worker *worker, sweep_row *row, bool ok, double t) {
  double *out = row->fields + worker->sweep->ok_field;
  *out++ = ok;
  *out++ = t;
  for (int i = 0; i < worker->sweep->columns.count; i++, out += FIELDS_OF_A_COLUMN) {
    const double *totals = worker->totals + (long)CDAE_SUMMARY_SIZE * i;
    out[FIELD_LAST] = totals[CDAE_LAST];
    out[FIELD_MIN] = totals[CDAE_MIN];
    out[FIELD_MAX] = totals[CDAE_MAX];
    out[FIELD_RMS] = totals[CDAE_RMS];
  }
}

static bool ends_the_sweep(cdae_status status) { return status == CDAE_ERROR_MEMORY || status == CDAE_CANCELLED; }

static cdae_status fill_trace(sweep_worker *worker, sweep_row *row) {
  cdae_status status = sim_call(worker->sim, follow, &(job){worker, .row = row});
  return ends_the_sweep(status) ? status : CDAE_OK;
}

static cdae_status fill_one(sweep_worker *worker, sweep_row *row) {
  cdae_sim *sim = worker->sim;
  job job = {worker, row, .until = sweep_worker_start(worker, row)};
  cdae_status status = isnan(job.until) ? sim_error(sim)->status : sim_call(sim, sum_up, &job);
  if (ends_the_sweep(status)) return status;
  if (status) copy_as_line(row->reason, sim_error(sim)->message);
  if (isnan(job.until)) return CDAE_OK;
  copy_warnings(worker->sweep, row, sim_inspect(sim).log);
  for (int i = 0; i < CDAE_SUMMARY_SIZE * worker->sweep->columns.count; i++) worker->totals[i] = NAN;
  if (job.has_summary) summary_finish(worker->of_columns.summary, worker->totals);
  sweep_worker_store(worker, row, status == CDAE_OK, sim_time(sim));
  return worker->sweep->times.count ? fill_trace(worker, row) : CDAE_OK;
}

typedef struct {
  sweep_worker *worker;
  sweep_row *const *rows;
  int count;
} batch;

static void fill_in_lanes(cdae_sim *sim, void *argument) {
  const batch *batch = argument;
  sweep_worker *worker = batch->worker;
  lane_filler *fill = FOR_LANES(sweep_fill_lanes, worker->sweep->width);
  fill(worker, batch->rows, batch->count);
  if (worker->sweep->cancelled) fail(sim_trap(sim), CDAE_CANCELLED, "cancelled");
}

cdae_status sweep_worker_fill(sweep_worker *worker, sweep_row *const *rows, int count) {
  cdae_status status = CDAE_OK;
  if (worker->sweep->lanes) status = sim_call(worker->sim, fill_in_lanes, &(batch){worker, rows, count});
  for (int i = 0; i < count && !status; i++) {
    if (!worker->sweep->lanes || !rows[i]->in_lane)
      status = fill_one(worker, rows[i]);
    else if (rows[i]->lacks_envelope)
      status = fill_trace(worker, rows[i]);
  }
  return status;
}
