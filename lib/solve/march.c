#include "solve/march.h"

#include "solve/diagnose.h"
#include "solve/jump.h"

enum { STEPS_BETWEEN_MONITORS = 16, STEPS_BETWEEN_MARKS = 50000, EVENTS_BETWEEN_MARKS = 2000 };
static const double hopeless_steps = 1e10, hopeless_stiff_steps = 1e7, many_stiff_steps = 2e4;

/* Baumgarte's gains over the model's natural rate; docs/drift.md has the measurements. */
static const double baumgarte_gain = 3;

march *march_new(pool *pool, const cdae_model *model, const options *options) {
  march *made = NEW(pool, march, 1);
  plant *plant = made->plant = plant_new(pool, model);
  made->options = options;
  made->scales = scales_new(pool, plant, options);
  made->starter = starter_new(pool, plant, made->scales->sizing);
  made->plan = plan_new(pool, made->scales, options);
  made->flow = flow_new(pool, made->plan);
  made->modes = modes_new(pool, made->flow);
  made->sampler = sampler_new(pool, plant);
  made->timing = timing_new(pool, plant);
  made->crossing = crossing_new(pool, made->modes);
  made->singular = singular_new(pool, made->flow);
  made->y = NEW(pool, double, plant->size);
  made->spare = NEW(pool, double, plant->size);
  made->modes_before = NEW(pool, double, model->switches.count);
  return made;
}

void march_drop_solver(march *march) {
  pool_free(march->solver_pool);
  march->solver_pool = NULL;
  march->solver = march->active = NULL;
}

void march_rewind(march *march) {
  scales_forget_peaks(march->scales);
  sampler_reset(march->sampler);
  ZERO(march->modes->slid, march->plant->model->switches.count);
  march->flow->surfaces.count = 0;
  march->flow->bad_t = NAN;
  march->last_step = march->horizon = march->step_mark.t = march->event_mark.t = 0;
  march->step_mark.count = march->event_mark.count = 0;
}

static void forget_health(march *march) {
  singular_forget(march->singular);
  march->reselect_below = 0.3;
}

void march_prepare(march *march) {
  plant *plant = march->plant;
  const options *options = march->options;
  scales_find(march->scales);
  double gain = form_feeds_back(options->form) ? baumgarte_gain * march->scales->rate : 0;
  if (options->step > 0) gain = smaller(gain, 0.5 / options->step);
  bool given = options->has_gains && form_feeds_back(options->form);
  plant->settings[plant->model->settings.alpha] = given ? options->alpha : gain;
  plant->settings[plant->model->settings.beta] = given ? options->beta : gain;
  plan_choose(march->plan, plant->m, false);
  forget_health(march);
  march->worst_health = 1;
  march->rank_too_low = false;
  timing_restart(march->timing, plant->x[0], true);
  if (march->auditor) march->auditor(march->auditor_user, plant->x[0], plant->x[0]);
  if (march->plan->choice.rank == plant->m || plant->warned[WARN_REDUNDANT]) return;
  pool *scratch = plant_scratch(plant);
  int spare = plant->m - march->plan->choice.rank;
  plant_warn(plant, WARN_REDUNDANT,
             "%d of the %d constraints %s redundant, so rigid parts leave the multipliers %s arbitrary; those with the "
             "least sum of squares are given",
             spare, plant->m, spare == 1 ? "is" : "are",
             plant_constraint_names(plant, scratch, dependent_constraints(scratch, march->scales, NULL, true)));
}

void march_restart(march *march, bool carries_momentum) {
  plant *plant = march->plant;
  int count = plant->model->switches.count;
  double t = plant->x[0];
  march->active = NULL;
  march->must_restart = false;
  march->restarted = march->reached = march->observed = t;
  COPY(march->y, plant->y, plant->size);
  for (int pass = 0; pass < 8; pass++) {
    if (count) COPY(march->modes_before, plant->modes, count);
    sampler_take(march->sampler);
    modes_settle(march->modes);
    if (!carries_momentum || !jump_across(march->flow, march->modes_before)) break;
    COPY(march->y, plant->y, plant->size);
    forget_health(march);
  }
  if (march->scales->guessed) scales_find(march->scales);
  if (plant->model->stop != NODE_ZERO) plant_switching(plant);
  march->stopped = plant->model->stop != NODE_ZERO && *plant->stop > 0;
  timing_restart(march->timing, t, false);
}

void march_state(march *march, double t, double *y) {
  stepper *active = march->active;
  if (!active || same_instant(t, active->t)) {
    COPY(y, active ? active->y : march->y, march->plant->size);
    return;
  }
  active->interpolate(active, t, y);
  if (active->projected) flow_project(march->flow, t, y);
}

bool march_results(march *march, double t, const double *y) {
  bool given = march->active && march->active->results;
  bool finite = given || flow_evaluate(march->flow, t, y);
  if (given) {
    march->active->results(march->active, t, march->plan->results);
    plant_load(march->plant, t, y);
  }
  if (finite) plan_least_multipliers(march->plan, march->plan->z);
  plan_publish(march->plan);
  return finite;
}

/* What a form of higher index, or a projection, would do to a violation in the limit of a short first step. */
static void tighten(march *march) {
  form form = march->options->form;
  bool was_loose = march->loose;
  march->loose = false;
  if (form_is_index1(form) && !(was_loose && form_projects(form))) return;
  if (form != FORM_INDEX2) start_positions(march->starter, NULL);
  start_rates(march->starter, NULL);
  if (was_loose) march_prepare(march);
  march_restart(march, false);
}

static void launch(march *march) {
  plant *plant = march->plant;
  const options *options = march->options;
  plant_load(plant, march->reached, march->y);
  tighten(march);
  if (march->flow->surfaces.count && plant->m && !form_is_index1(options->form))
    fail(pool_trap(plant->pool), CDAE_ERROR_SOLVER,
         "at t = %.9g, a switch starts to slide, which the form %s cannot follow\nuse a form of index 1, such as the "
         "default",
         march->reached, form_names[options->form]);
  if (!march->solver) {
    march_drop_solver(march);
    pool *own = march->solver_pool = pool_child(plant->pool);
    march->solver = options->solver == SOLVER_IDA ? ida_new(own, march->flow)
                    : options->step > 0           ? rk_fixed_new(own, march->flow)
                                                  : rk_adaptive_new(own, march->flow);
  }
  scales_track(march->scales, march->y);
  march->solver->restart(march->solver, march->reached, march->y);
}

static _Noreturn void give_up(march *march, const char *what) {
  const double *y = march->active ? march->active->y : march->y;
  if (flow_evaluate(march->flow, march->reached, y)) singular_measure(march->singular, march->reached);
  diagnose_failure(march->flow, march->reached, y, smaller(march->worst_health, march->singular->health), what);
}

static void watch_progress(march *march) {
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
  if (gained >= 0 && left > gained / STEPS_BETWEEN_MARKS * hopeless_steps)
    give_up(march, "the steps have become too short ever to finish");
}

/* The plant holds C and C' from the step's projection; without one, they are found here. */
static void watch_constraints(march *march, const stepper *active) {
  plant *plant = march->plant;
  const choice *choice = &march->plan->choice;
  if (!form_projects(march->options->form)) {
    plant_load(plant, active->t, active->y);
    plant_constraints(plant);
  }
  double drift = plant->statistics.drift;
  double rate_drift = plant->statistics.rate_drift;
  for (int j = 0; j < plant->m; j++) {
    drift = larger(fabs(plant->gap[j]), drift);
    rate_drift = larger(fabs(plant->slip[j]), rate_drift);
  }
  plant->statistics.drift = drift;
  plant->statistics.rate_drift = rate_drift;
  if (choice->rank == plant->m) return;
  double kept_share = 0;
  double dropped_share = 0;
  for (int j = 0; j < plant->m; j++) {
    double *share = choice->kept[j] ? &kept_share : &dropped_share;
    *share =
        larger(larger(fabs(plant->gap[j]) / march->scales->gap[j], 0.1 * fabs(plant->slip[j]) / march->scales->slip[j]),
               *share);
  }
  march->rank_too_low = dropped_share > 1e-7 + 1e4 * kept_share;
}

static bool passes_singular_positions(const march *march) {
  return march->plant->m > 0 && form_projects(march->options->form);
}

/* Between two instants a rounding apart, no integrator can step, and none is needed. */
static void skip_to(march *march, double limit) {
  plant *plant = march->plant;
  march_state(march, march->reached, plant->y);
  plant_load(plant, limit, plant->y);
  march_restart(march, true);
}

static void take_step(march *march) {
  plant *plant = march->plant;
  bool launching = !march->active;
  if (launching) launch(march);
  double from = march->reached;
  bool is_change = false;
  double limit = timing_limit(march->timing, from + larger(20 * march->last_step, 1 / march->scales->rate), &is_change);
  if (march->sampler->soonest <= just_after(limit)) {
    limit = smaller(march->sampler->soonest, limit);
    is_change = true;
  }
  if (limit <= from * (1 + 8 * INSTANT) + 1e-80) {
    skip_to(march, larger(limit, from));
    return;
  }
  stepper *active = march->solver;
  singular *singular = march->singular;
  if (passes_singular_positions(march) && singular_cross(singular, from, active->y)) {
    active = &singular->bridge;
  } else {
    double sooner = passes_singular_positions(march) && !launching ? singular_limit(singular) : INFINITY;
    if (!active->step(active, sooner > from * (1 + 1e-12) ? smaller(sooner, limit) : limit))
      give_up(march, march->options->step > 0 ? "a step has no finite result" : "the solver can make no step");
  }
  plant->statistics.steps++;
  march->active = active;
  march->last_step = active->t - from;
  march->reached = smaller(active->t, limit);
  march->must_restart = (is_change && active->t >= limit) || active != march->solver;
  if (plant->m && active == march->solver) {
    watch_constraints(march, active);
    if (form_is_index1(march->options->form)) singular_measure(singular, active->t);
    march->worst_health = singular->falling < 0 ? 1 : smaller(singular->health, march->worst_health);
    march->must_restart |=
        march->rank_too_low || (march->plan->choice.rank < plant->m && singular->health < march->reselect_below);
  } else if (active != march->solver) {
    singular->falling = march->reached < active->t ? 0 : -1;
    singular->t = NAN;
  }
  if ((march->flow->has_state_switches || plant->callbacks.count) && plant->model->switches.count &&
      march->reached > from) {
    double crossed = crossing_find(march->crossing, active, from, march->reached);
    march->must_restart |= crossed <= march->reached;
    march->reached = smaller(crossed, march->reached);
  }
  scales_track(march->scales, active->y);
  watch_progress(march);
}

static void restore_all_rows(void *argument) {
  march *march = argument;
  start_positions(march->starter, NULL);
  start_rates(march->starter, NULL);
}

/* A row that looked redundant has begun to drift: the start was a singular position, or the rows contradict each other.
 */
static void raise_rank(march *march) {
  plant *plant = march->plant;
  trap *trap = pool_trap(plant->pool);
  int before = march->plan->choice.rank;
  double t = plant->x[0];
  const bool *kept = march->plan->choice.kept;
  pool *scratch = pool_child(plant->pool);
  plant_constraints(plant);
  bool *drifting = NEW(scratch, bool, plant->m);
  for (int j = 0; j < plant->m; j++)
    drifting[j] =
        !kept[j] && fabs(plant->gap[j]) / march->scales->gap[j] + fabs(plant->slip[j]) / march->scales->slip[j] > 1e-8;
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
             "at t = %.6g, %s is no longer redundant: the motion has left a singular position, where it had more than "
             "one way to go",
             t, names);
  pool_free(scratch);
}

static void cross_event(march *march) {
  plant *plant = march->plant;
  double t = march->reached;
  march_state(march, t, march->y);
  march->active = NULL;
  plant_load(plant, t, march->y);
  if (march->rank_too_low) {
    march->rank_too_low = false;
    raise_rank(march);
  } else if (march->plan->choice.rank < plant->m && march->singular->health < march->reselect_below) {
    march->reselect_below = 0.3 * march->singular->health;
    if (plan_choose(march->plan, march->plan->choice.rank, true)) forget_health(march);
  } else {
    plant->statistics.events++;
  }
  march_restart(march, true);
  if (++march->event_mark.count < EVENTS_BETWEEN_MARKS) return;
  double gained = t - march->event_mark.t;
  march->event_mark.count = 0;
  march->event_mark.t = t;
  if (gained >= 0 && gained < 1e-10 * t) give_up(march, "a switch changes again and again with no time between");
}

static void tell_observer(march *march, double t) {
  if (march->auditor && t > march->observed) march->auditor(march->auditor_user, march->observed, t);
  if (march->observer && t > march->observed) march->observer(march->observer_user, march->observed, t);
  march->observed = larger(t, march->observed);
}

bool march_to(march *march, double t) {
  march->horizon = larger(t, march->horizon);
  while (!march->stopped) {
    bool due = march->reached <= t + INSTANT * t;
    if (!due || (!march->must_restart && same_instant(march->reached, t))) break;
    tell_observer(march, march->reached);
    if (march->must_restart) {
      cross_event(march);
      continue;
    }
    if (march->monitor && march->plant->statistics.steps % STEPS_BETWEEN_MONITORS == 0 &&
        march->monitor(march->monitor_user, march->reached))
      return false;
    if (march->singular->health > 0.5) march->reselect_below = 0.3;
    take_step(march);
  }
  tell_observer(march, smaller(t, march->reached));
  return true;
}
