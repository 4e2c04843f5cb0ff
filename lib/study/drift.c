#include "study/drift.h"

enum { TIME_COLUMN, ENERGY_COLUMN, FIRST_COMPARED };
enum { USUAL_ROWS = 500, MOST_KEPT_NUMBERS = 200000000 };

typedef struct {
  cdae_sim *sim;
  const cdae_reference *reference;
  cdae_measure_callback row;
  void *user;
  long count, steps; /* at the last row */
  double now[CDAE_MEASURE_COUNT], largest[CDAE_MEASURE_COUNT];
} measurement;

/* The reference's row of the same time. A `stop when` ends two runs a little apart; then their ends are compared. */
static const double *matching_row(const measurement *measurement, double t) {
  const cdae_reference *reference = measurement->reference;
  long width = reference->slots.count, rows = reference->rows.count / width;
  if (measurement->sim->march->stopped && reference->stopped) return reference->rows.items + (rows - 1) * width;
  if (measurement->count >= rows) return NULL;
  const double *row = reference->rows.items + measurement->count * width;
  return row[TIME_COLUMN] == t ? row : NULL;
}

static int measure_row(void *user, const double *row) {
  measurement *measurement = user;
  const int_list *slots = &measurement->reference->slots;
  double *now = measurement->now;

  /* The solver's own maxima start again at each row, so no step is missed and none is evaluated twice. */
  statistics *statistics = &measurement->sim->plant->statistics;
  if (!measurement->count || statistics->steps > measurement->steps) {
    now[CDAE_DRIFT] = statistics->drift;
    now[CDAE_RATE_DRIFT] = statistics->rate_drift;
    statistics->drift = statistics->rate_drift = 0;
  }
  measurement->steps = statistics->steps;

  const double *exact = matching_row(measurement, row[0]);
  now[CDAE_SLOT_ERROR] = now[CDAE_ENERGY_ERROR] = NAN;
  for (int i = ENERGY_COLUMN; exact && i < slots->count; i++) {
    double *error = &now[i == ENERGY_COLUMN ? CDAE_ENERGY_ERROR : CDAE_SLOT_ERROR];
    *error = fmax(*error, fabs(row[slots->items[i]] - exact[i]));
  }
  for (int i = 0; i < CDAE_MEASURE_COUNT; i++) measurement->largest[i] = fmax(measurement->largest[i], now[i]);
  measurement->count++;
  return measurement->row ? measurement->row(measurement->user, row[0], now) : 0;
}

static void run_measured(cdae_sim *sim, void *argument) {
  const cdae_reference *reference = ((measurement *)argument)->reference;
  sim_reset(sim);
  sim_run(sim, reference->until, reference->every, measure_row, argument);
}

cdae_status drift_measure(cdae_sim *sim, const cdae_reference *reference, double *largest, cdae_measure_callback row,
                          void *user) {
  measurement made = {.sim = sim, .reference = reference, .row = row, .user = user, .largest = {NAN, NAN, NAN, NAN}};
  cdae_status status = sim_call(sim, run_measured, &made);
  if (made.count) {
    statistics *statistics = &sim->plant->statistics;
    statistics->drift = made.largest[CDAE_DRIFT] = fmax(made.largest[CDAE_DRIFT], statistics->drift);
    statistics->rate_drift = made.largest[CDAE_RATE_DRIFT] =
        fmax(made.largest[CDAE_RATE_DRIFT], statistics->rate_drift);
  }
  if (largest) COPY(largest, made.largest, CDAE_MEASURE_COUNT);
  return status;
}

typedef struct {
  cdae_reference *reference;
  cdae_sim *sim;
  options options; /* the caller's */
  cdae_monitor monitor;
  void *monitor_user;
  bool too_stiff;
} maker;

static void use_options(cdae_sim *sim, void *wanted) {
  sim_reset(sim);
  sim->options = *(const options *)wanted;
  sim_option(sim, "form", form_names[sim->options.form]); /* drops what the old options built */
}

/* A kept start stays, and the first step projects it. */
static void tighten(const maker *maker, solver solver, double tol) {
  options tight = options_default();
  tight.solver = solver;
  tight.rtol = tol;
  tight.keep_start = maker->options.keep_start;
  tight.engine = maker->options.engine;
  sim_call(maker->sim, use_options, &tight);
}

static int watch_stiffness(void *user, double t) {
  maker *maker = user;
  maker->too_stiff = maker->sim->options.solver == SOLVER_RK && maker->sim->plant->warned[WARN_STIFF];
  return maker->too_stiff || (maker->monitor && maker->monitor(maker->monitor_user, t));
}

static int keep_row(void *user, const double *row) {
  cdae_reference *reference = user;
  for (int i = 0; i < reference->slots.count; i++)
    reference->rows.items[reference->rows.count++] = row[reference->slots.items[i]];
  return 0;
}

static void run_kept(cdae_sim *sim, void *argument) {
  cdae_reference *reference = argument;
  sim_run(sim, reference->until, reference->every, keep_row, reference);
}

static void record(maker *maker, solver solver, double tol) {
  cdae_reference *reference = maker->reference;
  cdae_sim *sim = maker->sim;
  double rows = 3 + (reference->every > 0 ? reference->until / reference->every : USUAL_ROWS);
  if (rows * reference->slots.count > MOST_KEPT_NUMBERS)
    fail(&reference->trap, CDAE_ERROR_LIMIT,
         "a reference with a row every %g until %g passes the limit of %d numbers\ntake fewer rows or columns",
         reference->every, reference->until, MOST_KEPT_NUMBERS);
  RESERVE(reference->pool, reference->rows, (long)rows * reference->slots.count);
  reference->rows.count = 0;
  maker->too_stiff = false;
  tighten(maker, solver, tol);
  cdae_status status = sim_call(sim, run_kept, reference);
  if (status && !maker->too_stiff && (status != CDAE_ERROR_SOLVER || !reference->rows.count))
    fail_with(&reference->trap, &sim->error);
  reference->failure = status ? sim->error : (cdae_error){0};
  reference->stopped = sim->march->stopped;
  reference->tol = tol;
  reference->t = sim->t;
}

/* Order 8 comes nearest to rounding; IDA is for stiff models. Where all fail, the one that got furthest serves. */
static void make(void *argument) {
  static const struct {
    solver solver;
    double tol;
  } attempts[] = {{SOLVER_RK, 1e-13}, {SOLVER_IDA, 1e-13}, {SOLVER_IDA, 1e-11}, {SOLVER_IDA, 1e-9}};
  maker *maker = argument;
  cdae_reference *reference = maker->reference;
  int best = 0;
  double furthest = -1;
  for (int i = 0; i < COUNT_OF(attempts) && (!i || reference->failure.status); i++) {
    record(maker, attempts[i].solver, attempts[i].tol);
    if (maker->too_stiff || (reference->failure.status && reference->t <= 1.001 * furthest)) continue;
    best = i;
    furthest = reference->t;
  }
  bool ends_early = reference->stopped || reference->failure.status;
  if (ends_early && reference->every == 0) reference->every = larger(furthest, reference->until / 1000) / USUAL_ROWS;
  if (ends_early) record(maker, attempts[best].solver, attempts[best].tol);

  tighten(maker, attempts[best].solver, 10 * attempts[best].tol);
  cdae_status status = drift_measure(maker->sim, reference, reference->own, NULL, NULL);
  if (status == CDAE_ERROR_MEMORY || (status == CDAE_CANCELLED && !maker->too_stiff))
    fail_with(&reference->trap, &maker->sim->error);
  if (status && !reference->failure.status) reference->own[CDAE_SLOT_ERROR] = reference->own[CDAE_ENERGY_ERROR] = NAN;
}

void reference_make(cdae_reference *reference, cdae_sim *sim, const int *slots, int count) {
  const cdae_model *model = reference->model = sim->model;
  slot_range coordinates = model->groups[CDAE_COORDINATES];
  PUSH(reference->pool, reference->slots, 0);
  PUSH(reference->pool, reference->slots, model_find(model, "system.energy").first);
  for (int i = 0; i < (count ? count : coordinates.count); i++)
    PUSH(reference->pool, reference->slots, count ? slots[i] : coordinates.first + i);

  maker maker = {reference, sim, sim->options, sim->monitor, sim->monitor_user, false};
  sim->monitor = watch_stiffness;
  sim->monitor_user = &maker;
  cdae_status status = trap_run(&reference->trap, make, &maker);
  sim->monitor = maker.monitor;
  sim->monitor_user = maker.monitor_user;
  sim_call(sim, use_options, &maker.options);
  if (status) fail_with(&reference->trap, &reference->trap.error);
}
