#include "study/drift.h"

enum { TIME_COLUMN, ENERGY_COLUMN, FIRST_COMPARED };

/* A run that needs so many more steps than the reference is lost, and must not hold up the others. */
enum { SPARE_STEPS = 1000000, STEPS_FOR_EACH_OF_REFERENCE = 200 };

typedef struct {
  cdae_sim *sim;
  const cdae_reference *reference;
  cdae_measure_callback row;
  void *user;
  bool lost;
  long count, steps; /* at the last row */
  double now[CDAE_MEASURE_COUNT], largest[CDAE_MEASURE_COUNT];
} measurement;

/* The reference's row of the same time. A `stop when` ends two runs a little apart; then their ends are compared. */
static const double *matching_row(const measurement *measurement, double t) {
  const cdae_reference *reference = measurement->reference;
  long width = reference->slots.count, rows = reference->rows.count / width;
  if (sim_inspect(measurement->sim).stopped && reference->stopped) return reference->rows.items + (rows - 1) * width;
  if (measurement->count >= rows) return NULL;
  const double *row = reference->rows.items + measurement->count * width;
  return row[TIME_COLUMN] == t ? row : NULL;
}

static int measure_row(void *user, const double *row) {
  measurement *measurement = user;
  const int_list *slots = &measurement->reference->slots;
  double *now = measurement->now;

  long steps = sim_inspect(measurement->sim).log->counts.steps;
  if (!measurement->count || steps > measurement->steps)
    sim_take_drift(measurement->sim, &now[CDAE_DRIFT], &now[CDAE_RATE_DRIFT]);
  measurement->steps = steps;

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

static int watch_work(void *user, double t) {
  measurement *measurement = user;
  const cdae_sim *sim = measurement->sim;
  long most = SPARE_STEPS + STEPS_FOR_EACH_OF_REFERENCE * measurement->reference->steps;
  (void)t;
  return measurement->lost = sim_options(sim)->step == 0 && sim_inspect(sim).log->counts.steps > most;
}

static void run_measured(cdae_sim *sim, void *argument) {
  const cdae_reference *reference = ((measurement *)argument)->reference;
  sim_reset(sim);
  sim_use_absolute(sim);
  sim_run(sim, reference->until, reference->every, measure_row, argument);
}

cdae_status drift_measure(cdae_sim *sim, const cdae_reference *reference, double *largest, cdae_measure_callback row,
                          void *user) {
  measurement made = {sim, reference, row, user, .largest = {NAN, NAN, NAN, NAN}};
  sim_observer observer = {&made, .on_progress = watch_work};
  sim_observe(sim, &observer);
  cdae_status status = sim_call(sim, run_measured, &made);
  sim_unobserve(sim, &observer);
  sim_status end = sim_inspect(sim);
  if (made.lost)
    status = error_set(sim_error(sim), CDAE_ERROR_SOLVER,
                       "at t = %.9g, the run was given up after %ld steps; the whole reference took %ld", sim_time(sim),
                       end.log->counts.steps, reference->steps);
  if (made.count) {
    made.largest[CDAE_DRIFT] = end.drift;
    made.largest[CDAE_RATE_DRIFT] = end.rate_drift;
  }
  if (largest) COPY(largest, made.largest, CDAE_MEASURE_COUNT);
  return status;
}
