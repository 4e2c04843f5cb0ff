/* Runs every record at one point. Threads take records as they become free, and each record's numbers have a place of
 * their own, so the result does not depend on the threads. */
#include "study/fit/fit.h"

#include "base/threads.h"
#include "study/summary.h"

/* A trial may lie where the model is stiff, or chatters. It counts as failed after so many times the usual steps. */
enum { STEP_FACTOR = 20, SPARE_STEPS = 2000 };
enum { STEPS_OF_A_ROW = 10, STEPS_OF_A_START = 100 }; /* usual too, since the first run may have stood still */
enum { REPORTED_WARNINGS = 12 };                      /* every record may have its own, at its own times */
static const double largest_entry = 1e100;            /* sums of its squares, weighted, are still finite */

typedef struct {
  struct fit_crew *crew;
  cdae_sim *sim;
  pthread_t id;
  double *row;
  int record, done; /* the record that it runs, and how many of its samples are done */
  long most_steps;
  unsigned version; /* of its options */
  bool derives;
} worker;

typedef struct fit_crew {
  fit_problem *problem;
  worker *workers; /* the first is the caller's thread */
  int count;
  options options;
  unsigned version;
  fit_point *point;
  fit_errand errand;
  atomic_bool cancelled;

  pthread_mutex_t lock; /* of all below */
  pthread_cond_t finished;
  int next, busy;
  int failed; /* the first record that has failed, or their count */
} crew;

static void ask_monitor(crew *crew) {
  const cdae_fit *fit = crew->problem->fit;
  if (fit->monitor && !crew->cancelled && fit->monitor(fit->monitor_user, crew->problem->share)) crew->cancelled = true;
}

static int on_progress(void *user, double t) {
  worker *worker = user;
  if (worker == worker->crew->workers) ask_monitor(worker->crew);
  const fit_problem *problem = worker->crew->problem;
  long steps = sim_inspect(worker->sim).log->counts.steps;
  double pace = problem->records.items[worker->record].pace;
  double usual = pace * t + STEPS_OF_A_ROW * (double)worker->done + STEPS_OF_A_START;
  if ((worker->most_steps && steps > worker->most_steps) ||
      (problem->patience > 0 && pace > 0 && (double)steps > problem->patience * usual))
    fail(sim_trap(worker->sim), CDAE_ERROR_SOLVER, "at t = %.9g, the run has taken far more steps than usual", t);
  return worker->crew->cancelled;
}

static void free_sim(void *sim) { sim_free(sim); }

static void release(void *argument) {
  crew *crew = argument;
  pthread_cond_destroy(&crew->finished);
  pthread_mutex_destroy(&crew->lock);
}

void fit_crew_new(fit_problem *problem) {
  pool *pool = problem->pool;
  int count = problem->fit->threads ? problem->fit->threads : usable_cores();
  if (count > problem->records.count) count = problem->records.count;
  crew *made = problem->crew = NEW(pool, crew, 1);
  *made = (crew){.problem = problem,
                 .workers = NEW(pool, worker, count),
                 .count = count,
                 .options = problem->options,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .finished = PTHREAD_COND_INITIALIZER};
  pool_defer(pool, release, made);
  for (worker *each = made->workers; each < made->workers + count; each++) {
    cdae_error error;
    *each = (worker){.crew = made, .row = NEW(pool, double, problem->system->width)};
    each->sim = sim_new(problem->model, &error);
    if (!each->sim) fail_with(pool_trap(pool), &error);
    pool_defer(pool, free_sim, each->sim);
    sim_set_options(each->sim, &made->options);
    sim_monitor(each->sim, on_progress, each);
  }
}

cdae_sim *fit_sim(const fit_problem *problem) { return problem->crew->workers[0].sim; }

fit_point *fit_point_new(const fit_problem *problem) {
  pool *pool = problem->pool;
  long records = problem->records.count, width = problem->system->width;
  fit_point *made = NEW(pool, fit_point, 1);
  made->x = NEW(pool, double, problem->unknowns.count);
  made->horizons = NEW(pool, int, records);
  made->fitted = NEW(pool, double, problem->samples.count);
  made->triangles = NEW(pool, double, records * problem->matches.count * width * width);
  made->peaks = NEW(pool, double, problem->unknowns.count);
  made->steps = NEW(pool, long, records);
  return made;
}

void fit_start(const fit_problem *problem, cdae_sim *sim, int record, const double *x) {
  const fit_record *own = &problem->records.items[record];
  sim_reset(sim);
  if (problem->shift_slot >= 0) sim_write(sim, (slot_range){problem->shift_slot, 1}, &own->shift);
  for (int i = 0; i < problem->from_slots.count; i++)
    sim_write(sim, (slot_range){problem->from_slots.items[i], 1}, &own->from[i]);
  for (int k = 0; x && k < problem->choices.count; k++)
    sim_write(sim, (slot_range){problem->choices.items[k], 1}, &x[angular_unknown(problem->system, record, k)]);
}

/* After a `stop when`, the last values stand for all later times. Returns whether a residual shows the record lost. */
static bool take_instant(worker *worker, const fit_sample *samples, int count) {
  const fit_problem *problem = worker->crew->problem;
  const fit_errand *errand = &worker->crew->errand;
  fit_point *point = worker->crew->point;
  cdae_sim *sim = worker->sim;
  int choices = problem->choices.count;
  double *fitted = point->fitted + (samples - problem->samples.items);
  sim_advance(sim, samples->t);
  const double *row = sim_row(sim);
  const char *negative_mass = sim_inspect(sim).log->first[WARN_NEGATIVE_MASS];
  if (negative_mass) fail(sim_trap(sim), CDAE_ERROR_MODEL, "%s", negative_mass);
  for (int k = 0; k < count; k++) fitted[k] = row[problem->matches.items[samples[k].match].slot];
  for (int k = 0; k < problem->system->own; k++) {
    double *peak = &point->peaks[angular_unknown(problem->system, worker->record, k)];
    *peak = larger(*peak, fabs(row[problem->choices.items[k]]));
  }
  const double *derivatives = errand->derivatives ? sim_derivatives(sim) : NULL;
  for (int k = 0; k < count; k++) {
    const fit_match *match = &problem->matches.items[samples[k].match];
    bool is_finite = fabs(fitted[k]) < largest_entry;
    if (!is_finite ||
        (derivatives && !(largest_size(derivatives + (long)match->slot * choices, choices) < largest_entry)))
      fail(sim_trap(sim), CDAE_ERROR_SOLVER, "at t = %.9g, `%s` has no finite %s", samples->t, match->link.left,
           is_finite ? "derivative" : "value");
  }
  bool is_lost = false;
  for (int k = 0; k < count; k++) {
    if (!fit_counts(problem, &samples[k])) continue;
    int match = samples[k].match;
    double residual = samples[k].value - fitted[k];
    is_lost |= errand->lost && fabs(residual) > errand->lost[match];
    if (!derivatives) continue;
    COPY(worker->row, derivatives + (long)problem->matches.items[match].slot * choices, choices);
    worker->row[choices] = residual;
    triangle_add(fit_triangle(problem, point, worker->record, match), choices + 1, worker->row);
  }
  return is_lost;
}

static void prepare(worker *worker, bool derives) {
  const crew *crew = worker->crew;
  const int_list *choices = &crew->problem->choices;
  sim_reset(worker->sim);
  if (worker->version != crew->version) sim_set_options(worker->sim, &crew->options);
  worker->version = crew->version;
  if (worker->derives != derives) sim_differentiate(worker->sim, choices->items, derives ? choices->count : 0);
  worker->derives = derives;
}

static void follow_record(cdae_sim *sim, void *argument) {
  worker *worker = argument;
  const fit_errand *errand = &worker->crew->errand;
  const fit_problem *problem = worker->crew->problem;
  fit_point *point = worker->crew->point;
  int record = worker->record, width = problem->system->width;
  int count = errand->like ? errand->like->horizons[record] : problem->records.items[record].count;
  const fit_sample *samples = problem->samples.items + problem->records.items[record].first;
  worker->done = 0;
  worker->most_steps = errand->like ? STEP_FACTOR * errand->like->steps[record] + SPARE_STEPS : 0;
  if (errand->derivatives) ZERO(fit_triangle(problem, point, record, 0), (long)problem->matches.count * width * width);
  ZERO(point->peaks + problem->system->shared + (long)record * problem->system->own, problem->system->own);
  prepare(worker, errand->derivatives);
  fit_start(problem, sim, record, point->x);
  for (bool goes_on = true; worker->done < count && goes_on;) {
    int end = worker->done + 1;
    while (end < count && samples[end].t == samples[worker->done].t) end++;
    bool is_lost = take_instant(worker, samples + worker->done, end - worker->done);
    worker->done = end;
    goes_on = end < point->horizons[record] || (errand->lost && !is_lost);
  }
}

static bool is_fatal(cdae_status status) {
  return status == CDAE_ERROR_MEMORY || status == CDAE_ERROR_USAGE || status == CDAE_ERROR_LIMIT;
}

/* Unless it is a trial, a run that fails beyond its horizon has only found the new one. */
static bool run_record(worker *worker, int record) {
  fit_point *point = worker->crew->point;
  worker->record = record;
  cdae_status status = sim_call(worker->sim, follow_record, worker);
  if (status && (is_fatal(status) || worker->crew->errand.like || worker->done < point->horizons[record])) return false;
  point->horizons[record] = worker->done;
  point->steps[record] = sim_inspect(worker->sim).log->counts.steps;
  return true;
}

/* After a failure no record is begun. Those before it have all been, so the first that fails is always found. */
static void *work(void *argument) {
  worker *worker = argument;
  crew *crew = worker->crew;
  pthread_mutex_lock(&crew->lock);
  while (crew->next < crew->failed && !crew->cancelled) {
    int record = crew->next++;
    pthread_mutex_unlock(&crew->lock);
    bool is_done = run_record(worker, record);
    pthread_mutex_lock(&crew->lock);
    if (is_done || record > crew->failed) continue;
    crew->failed = record;
    crew->problem->failure = *sim_error(worker->sim);
  }
  crew->busy--;
  pthread_cond_signal(&crew->finished);
  pthread_mutex_unlock(&crew->lock);
  return NULL;
}

static void run_on_threads(crew *crew) {
  int started = 1;
  pthread_mutex_lock(&crew->lock);
  while (started < crew->count && thread_start(&crew->workers[started].id, work, &crew->workers[started])) started++;
  crew->busy = crew->problem->threads = started;
  pthread_mutex_unlock(&crew->lock);
  work(crew->workers);
  pthread_mutex_lock(&crew->lock);
  while (crew->busy) {
    thread_wait_briefly(&crew->finished, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
    ask_monitor(crew);
    pthread_mutex_lock(&crew->lock);
  }
  pthread_mutex_unlock(&crew->lock);
  for (int i = 1; i < started; i++) pthread_join(crew->workers[i].id, NULL);
}

static void pass_on_warnings(fit_problem *problem, const cdae_sim *sim, const fit_record *record, int most) {
  sim_status status = sim_inspect(sim);
  for (int i = 0; i < status.log->warnings.count && problem->warnings.count < most; i++)
    fit_warn(problem, "%s", status.log->warnings.items[i]);
  if (status.stopped && problem->warnings.count < most)
    fit_warn(problem, "`stop when` ends the run at t = %g; the later rows of %s are compared with its last values",
             record->origin + sim_time(sim), record->name);
}

static void run_and_report(crew *crew) {
  fit_problem *problem = crew->problem;
  int most = problem->warnings.count + REPORTED_WARNINGS;
  for (int record = 0; record < crew->failed; record++) {
    if (run_record(crew->workers, record)) {
      pass_on_warnings(problem, fit_sim(problem), &problem->records.items[record], most);
    } else {
      crew->failed = record;
      problem->failure = *sim_error(fit_sim(problem));
    }
  }
}

static void take_options(crew *crew) {
  const options *wanted = &crew->problem->options;
  crew->version +=
      crew->options.rtol != wanted->rtol || crew->options.step != wanted->step || crew->options.form != wanted->form;
  crew->options = *wanted;
}

bool fit_run(fit_problem *problem, fit_point *point, fit_errand errand) {
  crew *crew = problem->crew;
  trap *trap = pool_trap(problem->pool);
  take_options(crew);
  crew->point = point;
  crew->errand = errand;
  crew->next = 0;
  crew->failed = problem->records.count;
  problem->runs += problem->records.count;
  ask_monitor(crew);
  if (errand.reports)
    run_and_report(crew);
  else
    run_on_threads(crew);
  if (crew->cancelled) fail(trap, CDAE_CANCELLED, "the fit was cancelled");
  if (crew->failed == problem->records.count) return true;
  cdae_error cause = problem->failure;
  if (is_fatal(cause.status)) fail_with(trap, &cause);
  format_into(problem->failure.message, sizeof cause.message, "%s\nthis is the run for %s", cause.message,
              problem->records.items[crew->failed].name);
  return false;
}

typedef struct {
  const fit_problem *problem;
  int record;
  fit_outline *outline;
  pool *scratch;
} tracing;

static void trace(cdae_sim *sim, void *argument) {
  tracing *tracing = argument;
  const fit_problem *problem = tracing->problem;
  const fit_outline *outline = tracing->outline;
  pool *scratch = tracing->scratch = pool_child(sim_pool(sim));
  int_list slots = {0};
  double_list ends = {0};
  for (int i = 0; i < problem->matches.count; i++) PUSH(scratch, slots, problem->matches.items[i].slot);
  for (int k = 1; k <= outline->count; k++) PUSH(scratch, ends, outline->length * k / outline->count);
  problem->crew->workers->most_steps = 0;
  prepare(problem->crew->workers, false);
  fit_start(problem, sim, tracing->record, problem->present->x);
  summary_envelope(summary_new(scratch, sim, slots.items, slots.count), outline->length, ends, outline->ranges);
  const double *last = sim_row(sim); /* which stands for all times after a `stop when` */
  for (long k = 1; k < ends.count; k++)
    for (long i = 0; i < 2L * slots.count && ends.items[k - 1] >= sim_time(sim); i++)
      outline->ranges[2 * k * slots.count + i] = last[slots.items[i / 2]];
}

fit_outline fit_outline_of(const fit_problem *problem, pool *pool, int record, int count) {
  int last = problem->records.items[record].first + problem->present->horizons[record] - 1;
  fit_outline made = {problem->samples.items[last].t, count, NEW(pool, double, 2L * count * problem->matches.count)};
  tracing tracing = {problem, record, &made, NULL};
  cdae_status status = sim_call(fit_sim(problem), trace, &tracing);
  pool_free(tracing.scratch);
  if (status) fail_with(pool_trap(pool), sim_error(fit_sim(problem)));
  return made;
}
