#include "study/verify.h"

static void release(void *sim) { sim_free(sim); }

static void take_values(cdae_sim *twin, void *argument) {
  const cdae_sim *original = argument;
  const cdae_model *model = twin->model;
  if (!original->plant) return;
  sim_equip(twin);
  COPY(twin->plant->settings + model->settings.pinned, original->plant->settings + model->settings.pinned,
       model->mechanism->parameters.count);
  COPY(twin->plant->settings + model->settings.pinned_value, original->plant->settings + model->settings.pinned_value,
       model->mechanism->parameters.count);
  COPY(twin->plant->held, original->plant->held, model->held.count);
  COPY(twin->chosen, original->chosen, twin->model->start_count);
  for (int i = 0; i < original->plant->callbacks.count; i++)
    PUSH(twin->plant->pool, twin->plant->callbacks, original->plant->callbacks.items[i]);
}

static cdae_sim *twin_of(pool *pool, const cdae_sim *original) {
  cdae_error error;
  cdae_sim *twin = sim_new(original->model, &error);
  if (!twin) fail_with(pool_trap(pool), &error);
  pool_defer(pool, release, twin);
  twin->options = original->options;
  twin->monitor = original->monitor;
  twin->monitor_user = original->monitor_user;
  if (sim_call(twin, take_values, (void *)original)) fail_with(pool_trap(pool), &twin->error);
  return twin;
}

/* A start that is kept off the constraints moves by its form's own law, so that form stays. */
static void tighten(options *options) {
  double rtol = larger(options->rtol / 100, smaller(options->rtol / 4, 1e-13));
  options->atol *= rtol / options->rtol;
  options->rtol = rtol;
  options->step /= 4;
  if (!options->keep_start) options->form = FORM_BAUMGARTE_PROJECTED;
}

typedef struct {
  cdae_sim *usual, *tight;
  double until, every;
  double *errors;
} comparison;

/* A `stop when` ends the two runs at slightly different times; then their last rows are compared. */
static void follow(cdae_sim *tight, void *argument) {
  const comparison *both = argument;
  sim_advance(tight, both->usual->march->stopped ? both->until : both->usual->t);
  sim_row(tight);
}

static int compare_row(void *user, const double *row) {
  comparison *both = user;
  if (sim_call(both->tight, follow, both)) return 1;
  for (int i = 0; i < both->usual->model->groups[CDAE_COLUMNS].count; i++) {
    double error = fabs(row[i] - both->tight->row[i]);
    if (error > both->errors[i] || isnan(error)) both->errors[i] = error;
  }
  return 0;
}

static void compare(cdae_sim *usual, void *argument) {
  comparison *both = argument;
  sim_run(usual, both->until, both->every, compare_row, both);
}

void verify_run(pool *pool, const cdae_sim *sim, double until, double every, double *errors) {
  comparison both = {twin_of(pool, sim), twin_of(pool, sim), until, every, errors};
  tighten(&both.tight->options);
  ZERO(errors, sim->model->groups[CDAE_COLUMNS].count);
  if (sim_call(both.usual, compare, &both) == CDAE_OK) return;
  const cdae_error *tight = &both.tight->error;
  if (tight->status == CDAE_OK || tight->status == CDAE_CANCELLED) fail_with(pool_trap(pool), &both.usual->error);
  fail(pool_trap(pool), tight->status, "the results are not verified, since the tighter run failed: %s",
       tight->message);
}
