/* Makes the reference of drift.h. */
#include "study/drift.h"

enum { LOOSEST_DIGITS = 7, TIGHTEST_DIGITS = 13, MOST_KEPT_NUMBERS = 200000000 };

static const double same_reach = 1e-3;  /* as a share of the time: two runs that fail so close together fail alike */
static const double least_reach = 1e-3; /* of the end time, which the rows of a reference that fails early still span */

/* A tenth of the tolerance should cost half as many steps again. Where it costs so much more, rounding has taken over.
 */
static const double step_growth = 10, spare_steps = 20000;

typedef struct {
  cdae_reference *reference;
  cdae_sim *sim;
  const int *slots;
  int count;
  options options; /* the caller's */
  double most_steps;
  bool too_slow;
} maker;

typedef struct {
  solver solver;
  int digits;     /* of the tolerance */
  double reached; /* -1 where it is of no use */
} method;

/* A kept start stays, and the first step projects it. */
static void tighten(const maker *maker, method method) {
  options tight = options_default();
  tight.solver = method.solver;
  tight.rtol = 1 / pow(10, method.digits);
  tight.keep_start = maker->options.keep_start;
  tight.find_rest = maker->options.find_rest;
  tight.engine = maker->options.engine;
  sim_reset(maker->sim);
  sim_set_options(maker->sim, &tight);
}

static int watch_work(void *user, double t) {
  maker *maker = user;
  const run_log *log = sim_inspect(maker->sim).log;
  (void)t;
  return maker->too_slow = (sim_options(maker->sim)->solver == SOLVER_RK && log->warned[WARN_STIFF]) ||
                           (double)log->counts.steps > maker->most_steps;
}

static int keep_row(void *user, const double *row) {
  cdae_reference *reference = user;
  for (int i = 0; i < reference->slots.count; i++)
    reference->rows.items[reference->rows.count++] = row[reference->slots.items[i]];
  return 0;
}

static void run_kept(cdae_sim *sim, void *argument) {
  cdae_reference *reference = argument;
  sim_use_absolute(sim);
  sim_settle(sim);
  reference->natural_rate = sim_inspect(sim).natural_rate;
  sim_run(sim, reference->until, reference->every, keep_row, reference);
}

/* Returns the method with the time that it reached. */
static method record(maker *maker, method method) {
  cdae_reference *reference = maker->reference;
  cdae_sim *sim = maker->sim;
  double rows = 3 + (reference->every > 0 ? reference->until / reference->every : USUAL_ROWS);
  if (rows * reference->slots.count > MOST_KEPT_NUMBERS)
    fail(&reference->trap, CDAE_ERROR_LIMIT,
         "a reference with a row every %g until %g passes the limit of %d numbers\ntake fewer rows or columns",
         reference->every, reference->until, MOST_KEPT_NUMBERS);
  RESERVE(reference->pool, reference->rows, (long)rows * reference->slots.count);
  reference->rows.count = 0;
  maker->too_slow = false;
  tighten(maker, method);
  cdae_status status = sim_call(sim, run_kept, reference);
  if (status && !maker->too_slow && (status != CDAE_ERROR_SOLVER || !reference->rows.count))
    fail_with(&reference->trap, sim_error(sim));
  reference->failure = status ? *sim_error(sim) : (cdae_error){0};
  reference->stopped = sim_inspect(sim).stopped;
  reference->tol = sim_options(sim)->rtol;
  reference->t = sim_time(sim);
  reference->steps = sim_inspect(sim).log->counts.steps;
  method.reached = maker->too_slow ? -1 : sim_time(sim);
  return method;
}

static bool gets_further(method a, method b) { return a.reached > b.reached + same_reach * fabs(b.reached); }

/* Tightens for as long as that gets as far. */
static method tightest_for_ida(maker *maker) {
  method best = {.reached = -1};
  for (int digits = LOOSEST_DIGITS; digits <= TIGHTEST_DIGITS; digits++) {
    method tried = record(maker, (method){SOLVER_IDA, digits, 0});
    if (maker->too_slow || gets_further(best, tried)) break;
    best = tried;
    maker->most_steps = spare_steps + step_growth * (double)maker->reference->steps;
  }
  maker->most_steps = INFINITY;
  return best;
}

static void list_slots(cdae_reference *reference, const int *slots, int count) {
  slot_range coordinates = reference->model->groups[CDAE_COORDINATES];
  PUSH(reference->pool, reference->slots, 0);
  PUSH(reference->pool, reference->slots, model_find(reference->model, "system.energy").first);
  for (int i = 0; i < (count ? count : coordinates.count); i++)
    PUSH(reference->pool, reference->slots, count ? slots[i] : coordinates.first + i);
}

/* Order 8 comes nearest to rounding. IDA is for stiff models, and for those that it follows further. */
static void make(void *argument) {
  maker *maker = argument;
  cdae_reference *reference = maker->reference;
  list_slots(reference, maker->slots, maker->count);
  method best = record(maker, (method){SOLVER_RK, TIGHTEST_DIGITS, 0});
  bool is_recorded = !reference->failure.status;
  if (!is_recorded) {
    method other = tightest_for_ida(maker);
    if (gets_further(other, best)) best = other;
  }
  bool spaces_anew = best.reached < reference->until && reference->every == 0;
  if (spaces_anew) reference->every = larger(best.reached, reference->until * least_reach) / USUAL_ROWS;
  if (spaces_anew || !is_recorded) record(maker, best);

  best.digits--;
  tighten(maker, best);
  cdae_status status = drift_measure(maker->sim, reference, reference->own, NULL, NULL);
  if (status == CDAE_ERROR_MEMORY || (status == CDAE_CANCELLED && !maker->too_slow))
    fail_with(&reference->trap, sim_error(maker->sim));
  if (status && !reference->failure.status) reference->own[CDAE_SLOT_ERROR] = reference->own[CDAE_ENERGY_ERROR] = NAN;
}

cdae_reference *reference_new(cdae_sim *sim, double until, double every, const int *slots, int count,
                              cdae_error *error) {
  cdae_reference *made = handle_new(sizeof *made, error);
  if (!made) return NULL;
  made->model = sim_model(sim)->source;
  made->until = until;
  made->every = every;
  maker maker = {made, sim, slots, count, *sim_options(sim), INFINITY, false};
  sim_observer observer = {&maker, .on_progress = watch_work};
  sim_observe(sim, &observer);
  made = handle_fill(made, make, &maker, error);
  sim_unobserve(sim, &observer);
  sim_reset(sim);
  sim_set_options(sim, &maker.options);
  return made;
}
