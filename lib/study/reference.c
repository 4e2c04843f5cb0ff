/* Makes the reference of drift.h. */
#include "study/drift.h"

enum { LOOSEST_DIGITS = 7, TIGHTEST_DIGITS = 13, USUAL_ROWS = 500, MOST_KEPT_NUMBERS = 200000000 };

typedef struct {
  cdae_reference *reference;
  cdae_sim *sim;
  options options; /* the caller's */
  cdae_monitor monitor;
  void *monitor_user;
  double most_steps;
  bool too_slow;
} maker;

typedef struct {
  solver solver;
  int digits;     /* of the tolerance */
  double reached; /* -1 where it is of no use */
} method;

static void use_options(cdae_sim *sim, void *wanted) {
  sim_reset(sim);
  sim->options = *(const options *)wanted;
  sim_option(sim, "form", form_names[sim->options.form]); /* drops what the old options built */
}

/* A kept start stays, and the first step projects it. */
static void tighten(const maker *maker, method method) {
  options tight = options_default();
  tight.solver = method.solver;
  tight.rtol = 1 / pow(10, method.digits);
  tight.keep_start = maker->options.keep_start;
  tight.engine = maker->options.engine;
  sim_call(maker->sim, use_options, &tight);
}

static int watch_work(void *user, double t) {
  maker *maker = user;
  const plant *plant = maker->sim->plant;
  maker->too_slow = (maker->sim->options.solver == SOLVER_RK && plant->warned[WARN_STIFF]) ||
                    (double)plant->statistics.steps > maker->most_steps;
  return maker->too_slow || (maker->monitor && maker->monitor(maker->monitor_user, t));
}

static int keep_row(void *user, const double *row) {
  cdae_reference *reference = user;
  for (int i = 0; i < reference->slots.count; i++)
    reference->rows.items[reference->rows.count++] = row[reference->slots.items[i]];
  return 0;
}

static void run_kept(cdae_sim *sim, void *argument) {
  cdae_reference *reference = argument;
  sim_settle(sim);
  reference->natural_rate = sim->march->scales->rate;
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
    fail_with(&reference->trap, &sim->error);
  reference->failure = status ? sim->error : (cdae_error){0};
  reference->stopped = sim->march->stopped;
  reference->tol = sim->options.rtol;
  reference->t = sim->t;
  reference->steps = sim->plant->statistics.steps;
  method.reached = maker->too_slow ? -1 : sim->t;
  return method;
}

static bool gets_further(method a, method b) { return a.reached > b.reached + 1e-3 * fabs(b.reached); }

/* Tightens for as long as that gets as far. A tenth of the tolerance should cost half as many steps again; where it
 * costs far more, rounding has taken over. */
static method tightest_for_ida(maker *maker) {
  method best = {.reached = -1};
  for (int digits = LOOSEST_DIGITS; digits <= TIGHTEST_DIGITS; digits++) {
    method tried = record(maker, (method){SOLVER_IDA, digits, 0});
    if (maker->too_slow || gets_further(best, tried)) break;
    best = tried;
    maker->most_steps = 20000 + 10 * (double)maker->reference->steps;
  }
  maker->most_steps = INFINITY;
  return best;
}

/* Order 8 comes nearest to rounding. IDA is for stiff models, and for those that it follows further. */
static void make(void *argument) {
  maker *maker = argument;
  cdae_reference *reference = maker->reference;
  method best = record(maker, (method){SOLVER_RK, TIGHTEST_DIGITS, 0});
  bool is_recorded = !reference->failure.status;
  if (!is_recorded) {
    method other = tightest_for_ida(maker);
    if (gets_further(other, best)) best = other;
  }
  bool spaces_anew = best.reached < reference->until && reference->every == 0;
  if (spaces_anew) reference->every = larger(best.reached, reference->until / 1000) / USUAL_ROWS;
  if (spaces_anew || !is_recorded) record(maker, best);

  best.digits--;
  tighten(maker, best);
  cdae_status status = drift_measure(maker->sim, reference, reference->own, NULL, NULL);
  if (status == CDAE_ERROR_MEMORY || (status == CDAE_CANCELLED && !maker->too_slow))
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

  maker maker = {reference, sim, sim->options, sim->monitor, sim->monitor_user, INFINITY, false};
  sim->monitor = watch_work;
  sim->monitor_user = &maker;
  cdae_status status = trap_run(&reference->trap, make, &maker);
  sim->monitor = maker.monitor;
  sim->monitor_user = maker.monitor_user;
  sim_call(sim, use_options, &maker.options);
  if (status) fail_with(&reference->trap, &reference->trap.error);
}
