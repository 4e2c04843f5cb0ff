#include "solve/watch.h"

#include "solve/diagnose.h"

enum { STEPS_BETWEEN_MARKS = 200000, EVENTS_BETWEEN_MARKS = 2000 };
static const double hopeless_events = 2e6, hopeless_steps = 1e10, hopeless_tiny_steps = 1e7, tiny_step = 1e-6,
                    hopeless_stiff_steps = 1e7, many_stiff_steps = 2e4;

void watch_give_up(march *march, const char *what) {
  const double *y = march->active ? march->active->y : march->y;
  if (flow_evaluate(march->flow, march->reached, y)) singular_measure(march->singular, march->reached);
  const singular *singular = march->singular;
  double health =
      smaller(march->worst_health, singular->health - 3 * larger(singular->falling, 0) * march->options->step);
  if (fabs(march->reached - singular->refused_t) * march->scales->rate < 0.01) health = 0;
  diagnose_failure(march->flow, march->reached, y, health, what);
}

void watch_progress(march *march) {
  plant *plant = march->plant;
  double left = march->horizon - march->reached;
  if (march->solver->stiff && march->options->step > 0) {
    if (!plant->warned[WARN_STEP])
      plant_warn(plant, WARN_STEP,
                 "at t = %.6g, the fixed step is too long for the motion, so the results are rough or wrong; try a "
                 "shorter step, or the solver ida if the model is stiff",
                 march->reached);
  } else if (march->solver->stiff) {
    if (left > hopeless_stiff_steps * march->last_step)
      fail(pool_trap(plant->pool), CDAE_ERROR_SOLVER,
           "at t = %.9g, the model is stiff: the solver rk would need %.1g steps of %.2g to finish\nuse the solver ida",
           march->reached, left / march->last_step, march->last_step);
    if (!plant->warned[WARN_STIFF] && left / march->last_step + (double)plant->statistics.steps > many_stiff_steps)
      plant_warn(plant, WARN_STIFF,
                 "at t = %.6g, the model is stiff: stability holds the solver rk to steps of %.2g; the solver ida may "
                 "be much faster",
                 march->reached, march->last_step);
  }
  if (++march->step_mark.count < STEPS_BETWEEN_MARKS) return;
  double gained = march->reached - march->step_mark.t;
  march->step_mark.count = 0;
  march->step_mark.t = march->reached;
  double mean = gained / STEPS_BETWEEN_MARKS;
  bool tiny = mean * march->scales->rate < tiny_step && march->options->step == 0;
  if (gained >= 0 && left > mean * (tiny ? hopeless_tiny_steps : hopeless_steps))
    watch_give_up(march, "the steps have become too short ever to finish");
}

/* By the plant's last C and C'. */
static bool dropped_rows_drift(const march *march) {
  const plant *plant = march->plant;
  const choice *choice = &march->plan->choice;
  double kept_share = 0;
  double dropped_share = 0;
  for (int j = 0; j < plant->m; j++) {
    double *share = choice->kept[j] ? &kept_share : &dropped_share;
    *share = larger(larger(fabs(plant->violation[j]) / march->scales->violation[j],
                           0.1 * fabs(plant->violation_rate[j]) / march->scales->violation_rate[j]),
                    *share);
  }
  return dropped_share > 1e-7 + 1e4 * kept_share;
}

double watch_find_drift(march *march, double good, double bad) {
  for (int count = 0; count < 30; count++) {
    double middle = (good + bad) / 2;
    march_state(march, middle, march->spare);
    plant_load(march->plant, middle, march->spare);
    plant_constraints(march->plant);
    *(dropped_rows_drift(march) ? &bad : &good) = middle;
  }
  return bad;
}

/* The plant holds C and C' from the step's projection; without one, they are found here. */
void watch_constraints(march *march, const stepper *active) {
  plant *plant = march->plant;
  if (!form_projects(march->options->form)) {
    plant_load(plant, active->t, active->y);
    plant_constraints(plant);
  }
  double drift = plant->statistics.drift;
  double rate_drift = plant->statistics.rate_drift;
  for (int j = 0; j < plant->m; j++) {
    drift = larger(fabs(plant->violation[j]), drift);
    rate_drift = larger(fabs(plant->violation_rate[j]), rate_drift);
  }
  plant->statistics.drift = drift;
  plant->statistics.rate_drift = rate_drift;
  march->rank_too_low = march->plan->choice.rank < plant->m && dropped_rows_drift(march);
}

void watch_health(march *march, const stepper *active) {
  plant *plant = march->plant;
  form form = march->options->form;
  if (!form_is_index1(form)) { /* its residual has no pivots */
    plant_load(plant, active->t, active->y);
    plan_accelerate(march->plan);
  }
  singular_measure(march->singular, active->t);
  double next = march->singular->health - march->singular->falling * march->last_step;
  if (!form_projects(form) && next < 0.02 && !plant->warned[WARN_SINGULAR])
    plant_warn(plant, WARN_SINGULAR,
               "at t = %.6g, the mechanism is near a singular position, where the form %s may change branch; the "
               "default form keeps to it",
               active->t, form_names[form]);
}

void watch_events(march *march) {
  double t = march->reached;
  if (++march->event_mark.count < EVENTS_BETWEEN_MARKS) return;
  double gained = t - march->event_mark.t;
  march->event_mark.count = 0;
  march->event_mark.t = t;
  double mean = gained / EVENTS_BETWEEN_MARKS;
  bool hopeless = mean * march->scales->rate < tiny_step && march->horizon - t > hopeless_events * mean;
  if (gained >= 0 && (gained < 1e-10 * t || hopeless))
    watch_give_up(march, "a switch changes again and again with no time between");
}

static void restore_all_rows(void *argument) {
  march *march = argument;
  start_positions(march->starter, NULL);
  start_rates(march->starter, NULL);
}

/* A row that looked redundant has begun to drift: the start was a singular position, or the rows contradict each other.
 */
void watch_raise_rank(march *march) {
  plant *plant = march->plant;
  trap *trap = pool_trap(plant->pool);
  int before = march->plan->choice.rank;
  double t = plant->x[0];
  const bool *kept = march->plan->choice.kept;
  pool *scratch = pool_child(plant->pool);
  plant_constraints(plant);
  bool *drifting = NEW(scratch, bool, plant->m);
  for (int j = 0; j < plant->m; j++)
    drifting[j] = !kept[j] && fabs(plant->violation[j]) / march->scales->violation[j] +
                                      fabs(plant->violation_rate[j]) / march->scales->violation_rate[j] >
                                  1e-8;
  const char *names = plant_constraint_names(plant, scratch, drifting);
  const char *involved =
      plant_constraint_names(plant, scratch, dependent_constraints(scratch, march->scales, NULL, false));
  cdae_status status = trap_run(trap, restore_all_rows, march);
  if (status == CDAE_ERROR_MEMORY) fail_with(trap, &trap->error);
  if (status == CDAE_OK) march_prepare(march);
  if (status || march->plan->choice.rank <= before)
    fail(trap, CDAE_ERROR_SOLVER,
         "at t = %.9g, %s can no longer be met: the constraints %s contradict each other, or the start is a singular "
         "position\nremove one of them, or start a little away",
         t, names, involved);
  plant_warn(plant, WARN_RANK,
             "at t = %.6g, the motion has left a singular position, where it had more than one way to go, and now "
             "needs %s too",
             t, names);
  pool_free(scratch);
}
