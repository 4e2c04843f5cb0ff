/* Watches a run for what must end in a warning, an event or a failure: stiffness, stalling, chatter and drifting rows.
 */
#include "base/text.h"
#include "solve/dynamics/diagnose.h"
#include "solve/sim/internal.h"

/* Progress is judged by the mean step over this many, so that a hard spot which the solver gets past does not count. */
enum { STEPS_BETWEEN_MILESTONES = 200000, RESTARTS_BETWEEN_MILESTONES = 2000 };
enum { STEPS_TO_FIRST_RENEWAL = 64 }; /* about what finding the scales costs */
enum { EVALUATIONS_OF_A_STEP = 32 };  /* at most, or it counts as several: it may be searching a pole for features */

/* A run is given up if it would need so many more steps or restarts, which take hours. Steps that are a tiny share of
 * the model's own time mean that something is wrong, so then it is given up at what would take about a minute. */
static const double hopeless_steps = 1e10, hopeless_tiny_steps = 1e7, hopeless_restarts = 2e6, tiny_step = 1e-6;
static const double no_time = 1e-10; /* as a share of the time so far: restarts that pile up within it never end */

static const double dying_ratio =
    0.999; /* impacts that come so much faster at each milestone will end in lasting contact */

/* Steps of rk on a stiff model: so many are worth a warning, and so many a failure. */
static const double many_stiff_steps = 2e4, hopeless_stiff_steps = 1e7;

/* A failure is put down to a singular position if one lies within so many fixed steps, or if a crossing was refused
 * within this share of the model's own time. */
static const double steps_to_singular = 3, recently = 0.01;
enum { STEPS_OF_A_BREAKAWAY = 10000 }; /* at most: the direction of a slip is stiff until it has gathered speed */
enum { MOST_TRIAL_STEPS = 2000 };      /* so that the message comes at once */

/* A redundant row drifts if it is off by a share of its size that the drift of the others cannot explain. A rate is
 * less accurate than a position, so it counts for less. */
static const double drifting_share = 1e-7, drift_amplification = 1e4, weight_of_rates = 0.1;
enum { DRIFT_HALVINGS = 30 }; /* to find when that began; the drift is small, so its time need not be exact */

static const double turn_margin = 100;       /* on sigma^2, so that a turn is foreseen from ten times as far */
static const double max_amplification = 1e6; /* of rounding, near a singular position; the crossing begins before it */

/* A fixed step that is unstable throws the state about, which can look like a singular position. Steps of free length
 * tell the two apart: they go on at the one, however slowly, and come to an end at the other. */
static bool free_steps_get_past(cdae_sim *sim, double t, const double *y) {
  stepper *trial = rk_adaptive_new(sim_option_pool(sim), sim->flow);
  double end = t + steps_to_singular * sim->options.step;
  trial->restart(trial, t, y);
  for (int count = 0; count < MOST_TRIAL_STEPS && trial->t < end; count++)
    if (!trial->step(trial, end)) return false;
  return true;
}

void watch_give_up(cdae_sim *sim, const char *what) {
  const double *y = sim->active ? sim->active->y : sim->state->y;
  double t = sim->next.t;
  singular *singular = sim->singular;
  if (flow_evaluate(sim->flow, t, y)) singular_measure(singular, t);
  const label *slipping = sim->dynamics->settle ? contacts_loaded_slip(sim->events->contacts) : NULL;
  if (slipping)
    what = string_format(sim_option_pool(sim), "%s; the friction `%s` may be jamming, so that it allows no motion",
                         what, slipping->name);
  double sigma =
      smaller(sim->least_sigma, singular->sigma - steps_to_singular * larger(singular->falling, 0) * sim->options.step);
  if (fabs(t - singular->refused_t) * sim->scales->rate < recently) sigma = 0;
  if (sigma < at_singular && sim->options.step > 0 && free_steps_get_past(sim, t, y)) sigma = 1;
  diagnose_failure(sim->flow, t, y, sigma, what);
}

static void watch_stiffness(cdae_sim *sim) {
  double t = sim->next.t;
  double steps_left = (sim->horizon - t) / sim->last_step;
  if (sim->options.step > 0) {
    if (!sim->log.warned[WARN_STEP])
      log_warn(&sim->log, WARN_STEP,
               "at t = %.6g, the fixed step is too long for the motion, so the results are rough or wrong; try a "
               "shorter step, or the solver ida if the model is stiff",
               t);
  } else if (steps_left > hopeless_stiff_steps) {
    diagnose_poles(sim->flow, t, sim->active->y);
    fail(&sim->trap, CDAE_ERROR_SOLVER,
         "at t = %.9g, the model is stiff: the solver rk would need %.1g steps of %.2g to finish\nuse the solver ida",
         t, steps_left, sim->last_step);
  } else if (!sim->log.warned[WARN_STIFF] && steps_left + (double)sim->log.counts.steps > many_stiff_steps) {
    log_warn(&sim->log, WARN_STIFF,
             "at t = %.6g, the model is stiff: stability holds the solver rk to steps of %.2g; the solver ida may be "
             "much faster",
             t, sim->last_step);
  }
}

/* Counts `more`. Every `count` times, it returns the mean time that each has gained; else NaN. */
static double mean_gain(milestone *last, double t, long more, long count) {
  if ((last->count += more) < count) return NAN;
  double gained = t - last->t;
  *last = (milestone){t, 0};
  return gained >= 0 ? gained / (double)count : NAN;
}

void watch_progress(cdae_sim *sim, long evaluations) {
  bool may_pass = sim->events->contacts && sim->log.counts.steps - sim->restart_steps < STEPS_OF_A_BREAKAWAY;
  if (sim->solver->stiff && (!may_pass || sim->options.step > 0)) watch_stiffness(sim);
  /* One call of a law in Python costs what a whole step does. */
  long work = 1 + evaluations / (sim_has_opaque_law(sim) ? 1 : EVALUATIONS_OF_A_STEP);
  double mean = mean_gain(&sim->steps, sim->next.t, work, STEPS_BETWEEN_MILESTONES);
  bool tiny = mean * sim->scales->rate < tiny_step && sim->options.step == 0;
  if (sim->horizon - sim->next.t > mean * (tiny ? hopeless_tiny_steps : hopeless_steps))
    watch_give_up(sim, "the steps have become too short ever to finish");
}

/* A small coordinate that grows makes its neighbours' forces noisier than their scales say, and the solver then follows
 * that noise in tiny steps. In a wave some coordinate is always growing, so each renewal waits twice as long. */
bool watch_growth(cdae_sim *sim) {
  const scales *scales = sim->scales;
  if (scales_are_outgrown(scales, sim->next.t)) return true;
  if (isnan(mean_gain(&sim->growth, sim->next.t, 1, (long)STEPS_TO_FIRST_RENEWAL << sim->renewals))) return false;
  bool grown = false;
  for (int i = 0; i < sim->model->n; i++)
    grown |= scales->peak[i] > scales_own_limit(scales, i) && scales->natural[i] == 0;
  sim->renewals += grown;
  return grown;
}

void watch_restarts(cdae_sim *sim) {
  double t = sim->next.t;
  double mean = mean_gain(&sim->restarts, t, 1, RESTARTS_BETWEEN_MILESTONES);
  bool hopeless = mean * sim->scales->rate < tiny_step && sim->horizon - t > hopeless_restarts * mean;
  if (isnan(mean)) return;
  const label *actor = events_last_actor(sim->events);
  bool by_contact = actor && !(sim->events->whens && sim->events->whens->last_fired);
  bool dies_out = by_contact && mean < dying_ratio * sim->last_gain && mean > 0;
  sim->last_gain = mean;
  if (dies_out || !(mean * RESTARTS_BETWEEN_MILESTONES < no_time * t || hopeless)) return;
  if (actor)
    fail_at(&sim->trap, CDAE_ERROR_SOLVER, actor->place,
            "at t = %.9g, events pile up without end: this one comes every %.2g", t, mean);
  watch_give_up(sim, "a switch changes again and again with no time between");
}

/* By the workspace's last C and C'. */
static bool redundant_rows_drift(const cdae_sim *sim) {
  const workspace *ws = sim->ws;
  double shares[2] = {0}; /* of the redundant rows, and of the independent ones */
  for (int j = 0; j < ws->m; j++) {
    if (ws->model->mechanism->constraints.items[j].holds == ROW_BY_FORCE && !sim->dynamics->plan.independent[j])
      continue; /* its guard sees to it */
    double *share = &shares[sim->dynamics->plan.independent[j]];
    *share = larger(larger(fabs(ws->violation[j]) / sim->scales->violation[j],
                           weight_of_rates * fabs(ws->violation_rate[j]) / sim->scales->violation_rate[j]),
                    *share);
  }
  return shares[0] > drifting_share + drift_amplification * shares[1];
}

static double when_drift_began(cdae_sim *sim, double good, double bad) {
  for (int count = 0; count < DRIFT_HALVINGS; count++) {
    double middle = (good + bad) / 2;
    sim_visit(sim, middle);
    workspace_constraints(sim->ws);
    *(redundant_rows_drift(sim) ? &bad : &good) = middle;
  }
  return bad;
}

/* Two branches that cross are xy = 0. With a drift they are xy = C, which turns from one to the other at about sigma^2
 * = C, and may do so before the step across begins. */
static bool drift_may_turn(const cdae_sim *sim, double sigma) {
  for (int j = 0; j < sim->ws->m && sigma < far_from_singular; j++)
    if (sigma * sigma < turn_margin * fabs(sim->ws->violation[j]) / sim->scales->violation[j]) return true;
  return false;
}

/* Near a singular position, a projection magnifies rounding by 1/sigma^2, and the tolerances must allow for that. */
static void watch_sigma(cdae_sim *sim) {
  singular *singular = sim->singular;
  form form = sim->options.form;
  if (!form_is_index1(form)) { /* its residual has no pivots */
    workspace_load(sim->ws, sim->active->t, sim->active->y);
    dynamics_accelerate(sim->dynamics);
  }
  singular_measure(singular, sim->active->t);
  double sigma = singular->sigma;
  sim->scales->amplification = sigma < near_singular ? 1 / larger(sigma * sigma, 1 / max_amplification) : 0;
  sim->least_sigma = singular->falling < 0 ? 1 : smaller(sigma, sim->least_sigma);
  if (!form_projects(form) && singular->falling > 0 && !sim->log.warned[WARN_BRANCH] && drift_may_turn(sim, sigma))
    log_warn(&sim->log, WARN_BRANCH,
             "at t = %.6g, the mechanism is near a singular position, where the drift of the form %s may change its "
             "branch; the default form keeps to it",
             sim->active->t, form_names[form]);
}

/* The workspace holds C and C' from the step's projection. Without one, they are found here. */
event watch_constraints(cdae_sim *sim, double from, event end) {
  workspace *ws = sim->ws;
  if (!form_projects(sim->options.form)) {
    workspace_load(ws, sim->active->t, sim->active->y);
    workspace_constraints(ws);
  }
  double drift = sim->log.counts.drift;
  double rate_drift = sim->log.counts.rate_drift;
  for (int j = 0; j < ws->m; j++) {
    drift = larger(fabs(ws->violation[j]), drift);
    rate_drift = larger(fabs(ws->violation_rate[j]), rate_drift);
  }
  sim->log.counts.drift = drift;
  sim->log.counts.rate_drift = rate_drift;
  bool drifts = sim->dynamics->plan.redundant && redundant_rows_drift(sim);
  watch_sigma(sim);
  return drifts ? (event){EVENT_RANK, when_drift_began(sim, from, end.t)} : end;
}
