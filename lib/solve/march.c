#include "solve/march.h"

#include "base/clock.h"
#include "solve/switch/jump.h"
#include "solve/watch.h"

enum { STEPS_BETWEEN_MONITORS = 16, LARGE_STATE = 2000, STEPS_BETWEEN_TOLERANCES = 8 };

/* Baumgarte's gains over the model's natural rate; docs/drift.md has the measurements. */
static const double baumgarte_gain = 3, gain_beside_projection = 1;

static const double near_singular_health = 0.1; /* below it, the tolerances must follow the rounding */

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
  crossing_forget(march->crossing);
  modes_forget(march->modes);
  march->flow->bad_t = march->singular->refused_t = NAN;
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
  double multiple = form_projects(options->form) ? gain_beside_projection : baumgarte_gain;
  double gain = options_feed_back(options) ? multiple * march->scales->rate : 0;
  if (options->step > 0) gain = smaller(gain, 0.5 / options->step);
  bool given = options->has_gains && form_feeds_back(options->form);
  plant->settings[plant->model->settings.alpha] = given ? options->alpha : gain;
  plant->settings[plant->model->settings.beta] = given ? options->beta : gain;
  plan_choose(march->plan, plant->m, false);
  forget_health(march);
  if (march->solver) march->solver->remembers = false;
  march->worst_health = 1;
  march->rank_too_low = false;
  timing_restart(march->timing, plant->x[0], true);
  if (march->auditor) march->auditor(march->auditor_user, plant->x[0], plant->x[0]);
  if (march->plan->choice.rank == plant->m || plant->warned[WARN_REDUNDANT]) return;
  pool *scratch = plant_scratch(plant);
  int spare = plant->m - march->plan->choice.rank;
  bool has_joints = plant->model->mechanism->joints.count > 0;
  plant_warn(plant, WARN_REDUNDANT,
             "%d of the %d constraints %s redundant, so rigid parts leave the %s %s arbitrary; %s", spare,
             plant->m - plant->model->hidden, spare == 1 ? "is" : "are", has_joints ? "reactions of" : "multipliers",
             plant_constraint_names(plant, scratch, dependent_constraints(scratch, march->scales, NULL, true)),
             has_joints ? "one valid choice is given" : "those with the least sum of squares are given");
}

void march_restart(march *march, bool carries_momentum) {
  plant *plant = march->plant;
  int count = plant->model->switches.count;
  double t = plant->x[0];
  bool slid = march->flow->surfaces.count > 0;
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
  jump_refuse_corners(march->flow);
  if (march->scales->guessed) slid ? scales_find_after_slide(march->scales, march->y) : scales_find(march->scales);
  march->stopped = plant->model->stop != NODE_ZERO && modes_stop(march->modes);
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
  march->plant->statistics.residuals -= !given; /* reading a row is no work of the solver's */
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

static void track(march *march, const double *y) {
  scales_track(march->scales, y);
  march->tracked.t = march->reached;
  march->tracked.count = march->plant->statistics.steps;
}

/* IDA's steps on a large model are short and wait for memory, so a few may share their tolerances. Those follow the
 * peaks, which only grow, so old ones are tighter, or at most twice as loose. */
static bool tolerances_still_serve(const march *march) {
  const options *options = march->options;
  if (march->plant->size < LARGE_STATE || options->solver != SOLVER_IDA || options->atol > 0) return false;
  /* Peaks change over the model's own time, or, where they grow from rest, over the time since the restart. */
  double brief = 0.02 * smaller(march->reached - march->restarted, 1 / march->scales->rate);
  bool near_singular = march->worst_health < near_singular_health;
  return march->plant->statistics.steps - march->tracked.count < STEPS_BETWEEN_TOLERANCES &&
         march->reached - march->tracked.t <= brief && !near_singular;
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
    double started = clock_seconds();
    march_drop_solver(march);
    pool *own = march->solver_pool = pool_child(plant->pool);
    march->solver = options->solver == SOLVER_IDA ? ida_new(own, march->flow)
                    : options->step > 0           ? rk_fixed_new(own, march->flow)
                                                  : rk_adaptive_new(own, march->flow);
    march->building_seconds += clock_seconds() - started;
  }
  track(march, march->y);
  march->solver->restart(march->solver, march->reached, march->y);
}

static bool passes_singular_positions(const march *march) { return plan_projects(march->plan); }

/* Between two instants a rounding apart, no integrator can step, and none is needed. */
static void skip_to(march *march, double limit) {
  plant *plant = march->plant;
  march_state(march, march->reached, plant->y);
  plant_load(plant, limit, plant->y);
  march_restart(march, true);
}

static void take_step(march *march) {
  plant *plant = march->plant;
  if (!march->active) launch(march);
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
    double sooner = passes_singular_positions(march) ? singular_limit(singular) : INFINITY;
    if (march->options->max_step > 0) sooner = smaller(sooner, from + march->options->max_step);
    if (!active->step(active, sooner > from * (1 + 1e-12) ? smaller(sooner, limit) : limit))
      watch_give_up(march, march->options->step > 0 ? "a step has no finite result" : "the solver can make no step");
  }
  plant->statistics.steps++;
  march->active = active;
  march->last_step = active->t - from;
  march->reached = smaller(active->t, limit);
  march->must_restart = (is_change && active->t >= limit) || active != march->solver;
  if (plant->m && active == march->solver) {
    watch_constraints(march, active);
    watch_health(march, active);
    if (march->rank_too_low) march->reached = watch_find_drift(march, from, march->reached);
    march->scales->amplification =
        singular->health < near_singular_health ? 1 / larger(singular->health * singular->health, 1e-6) : 0;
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
    march->rank_too_low &= crossed >= march->reached;
    march->reached = smaller(crossed, march->reached);
  }
  if (!tolerances_still_serve(march)) track(march, active->y);
  watch_progress(march);
}

static void cross_event(march *march) {
  plant *plant = march->plant;
  double t = march->reached;
  march_state(march, t, march->y);
  march->active = NULL;
  plant_load(plant, t, march->y);
  if (march->rank_too_low) {
    march->rank_too_low = false;
    watch_raise_rank(march);
  } else if (march->plan->choice.rank < plant->m && march->singular->health < march->reselect_below) {
    march->reselect_below = 0.3 * march->singular->health;
    if (plan_choose(march->plan, march->plan->choice.rank, true)) forget_health(march);
  } else {
    plant->statistics.events++;
  }
  march_restart(march, true);
  watch_events(march);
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
