#include "study/verify.h"

/* The tighter run has a hundredth of the tolerance, down to where rounding takes over, and at least a quarter. A
 * quarter of a fixed step gives 1/256 of its error. */
static const double tighter = 100, least_tighter = 4, tightest = 1e-13;

/* A start that is kept off the constraints moves by its form's own law, so that form stays. */
options verify_options(const options *usual) {
  options tight = *usual;
  double rtol = larger(tight.rtol / tighter, smaller(tight.rtol / least_tighter, tightest));
  tight.atol *= rtol / tight.rtol;
  tight.rtol = rtol;
  tight.step /= least_tighter;
  if (!tight.keep_start) tight.form = FORM_BAUMGARTE_PROJECTED;
  return tight;
}

typedef struct {
  cdae_sim *usual, *tight;
  double until, every;
  double *errors;
} comparison;

/* A `stop when` ends the two runs at slightly different times; then their last rows are compared. */
static void follow(cdae_sim *tight, void *argument) {
  const comparison *both = argument;
  sim_advance(tight, sim_inspect(both->usual).stopped ? both->until : sim_time(both->usual));
  sim_row(tight);
}

static int compare_row(void *user, const double *row) {
  comparison *both = user;
  if (sim_call(both->tight, follow, both)) return 1;
  for (int i = 0; i < sim_model(both->usual)->groups[CDAE_COLUMNS].count; i++) {
    double error = fabs(row[i] - sim_row(both->tight)[i]);
    if (error > both->errors[i] || isnan(error)) both->errors[i] = error;
  }
  return 0;
}

static void compare(cdae_sim *usual, void *argument) {
  comparison *both = argument;
  sim_run(usual, both->until, both->every, compare_row, both);
}

void verify_run(pool *pool, const cdae_sim *sim, double until, double every, double *errors) {
  comparison both = {sim_clone(pool, sim), sim_clone(pool, sim), until, every, errors};
  options tight_options = verify_options(sim_options(sim));
  sim_set_options(both.tight, &tight_options);
  ZERO(errors, sim_model(sim)->groups[CDAE_COLUMNS].count);
  if (sim_call(both.usual, compare, &both) == CDAE_OK) return;
  const cdae_error *tight = sim_error(both.tight);
  if (tight->status == CDAE_OK || tight->status == CDAE_CANCELLED) fail_with(pool_trap(pool), sim_error(both.usual));
  fail(pool_trap(pool), tight->status, "the results are not verified, since the tighter run failed: %s",
       tight->message);
}
