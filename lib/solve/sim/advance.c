/* The loop: steps until the next event, and restarts there. */
#include "base/clock.h"
#include "solve/sim/internal.h"

enum { STEPS_BETWEEN_MONITORS = 16 };

/* IDA's steps on a large model are short and wait for memory, so a few of them share their tolerances, for at most this
 * share of the time in which the peaks change. Peaks only grow, so the old tolerances are not looser. */
enum { LARGE_STATE = 2000, STEPS_BETWEEN_TOLERANCES = 8 };
static const double brief_share = 0.02;

/* Switches on time are sought this many steps ahead, so that one search serves many steps. */
static const double steps_ahead = 20;

/* No integrator can step between instants that are so close, in units of INSTANT and of FIRST_INSTANT. */
static const double shortest_step = 8, shortest_first_step = 1e20;
static const double shortest_cut = 1e-12; /* as a share of the time: a limit that is nearer would stall the solver */

/* With redundant rows, a sigma that has fallen to this share may only mean that other rows would serve better. */
static const double reselect_share = 0.3;

static void forget_sigma(cdae_sim *sim) {
  singular_forget(sim->singular);
  sim->reselect_below = reselect_share;
}

void sim_rewind(cdae_sim *sim) {
  scales_forget_peaks(sim->scales, NULL);
  events_rewind(sim->events);
  dynamics_rewind(sim->dynamics);
  sim->flow->bad_t = sim->singular->refused_t = NAN;
  sim->last_step = sim->horizon = 0;
  sim->knows_end = false;
  sim->last_gain = INFINITY;
  sim->steps = sim->restarts = sim->growth = (milestone){0};
  sim->renewals = 0;
}

int sim_on_plan(void *argument) {
  cdae_sim *sim = argument;
  int expected_redundant = 0;
  forget_sigma(sim);
  sim->least_sigma = 1;
  if (sim->solver) sim->solver->remembers = false;
  for (const sim_observer *each = &sim->observers; each; each = each->next) {
    if (each->on_plan) each->on_plan(each->user, sim->state->t);
    expected_redundant += each->expected_redundant;
  }
  workspace_load(sim->ws, sim->state->t, sim->ws->y); /* a study's laws may depend on the plan */
  return expected_redundant;
}

void sim_restart(cdae_sim *sim, event_kind cause) {
  sim->active = NULL;
  sim->restarted = sim->observed = sim->state->t;
  sim->restart_steps = sim->log.counts.steps;
  sim->next = (event){EVENT_NONE, sim->state->t};
  if (cause == EVENT_FEATURE) sim->solver->remembers = false; /* its last step was too long */
  if (cause == EVENT_POOR_ROWS) sim->reselect_below = reselect_share * sim->singular->sigma;
  if (sim_has_derivatives(sim) ? sensitivity_restart(sim->sensitivity, cause)
                               : events_restart(sim->events, cause, (restart_follower){0}))
    forget_sigma(sim);
}

void sim_state_at(cdae_sim *sim, double t, double *y) {
  stepper *active = sim->active;
  if (!active || same_instant(t, active->t)) {
    COPY(y, active ? active->y : sim->state->y, sim->model->size);
    return;
  }
  active->interpolate(active, t, y);
  if (active->projected) flow_project(sim->flow, t, y);
}

void sim_results_at(cdae_sim *sim, double t, const double *y) {
  /* A form's own multipliers are not in its error test, so they might pull where the guards have seen a push. */
  bool given = sim->active && sim->active->results && (sim->active != sim->solver || !sim->events->contacts);
  bool finite = given || flow_evaluate(sim->flow, t, y);
  sim->log.counts.residuals -= !given; /* reading a row is no work of the solver's */
  if (given) {
    sim->active->results(sim->active, t, sim->dynamics->results);
    workspace_load(sim->ws, t, y);
  }
  if (finite) dynamics_least_multipliers(sim->dynamics);
  dynamics_publish(sim->dynamics);
  if (model_is_looped(sim->model)) pose_find_bodies(sim->ws->pose);
}

static void track(cdae_sim *sim, const double *y) {
  scales_track(sim->scales, y);
  sim->tracked = (milestone){sim->next.t, sim->log.counts.steps};
}

static bool tolerances_still_serve(const cdae_sim *sim) {
  if (sim->model->size < LARGE_STATE || sim->options.solver != SOLVER_IDA || sim->options.atol > 0) return false;
  /* Peaks change over the model's own time or, where they grow from rest, over the time since the restart. */
  double brief = brief_share * smaller(sim->next.t - sim->restarted, 1 / sim->scales->rate);
  return sim->log.counts.steps - sim->tracked.count < STEPS_BETWEEN_TOLERANCES &&
         sim->next.t - sim->tracked.t <= brief && sim->least_sigma >= near_singular;
}

/* Hands the state of the last restart to the solver. */
static void launch(cdae_sim *sim) {
  const options *options = &sim->options;
  sim->state->t = sim->next.t;
  if (events_must_project(sim->events)) sim_restart(sim, EVENT_VIOLATION);
  if (sim->flow->surfaces.count && sim->model->m && !form_is_index1(options->form))
    fail(&sim->trap, CDAE_ERROR_SOLVER,
         "at t = %.9g, a switch starts to slide, which the form %s cannot follow\nuse a form of index 1, such as the "
         "default",
         sim->next.t, form_names[options->form]);
  const label *slipping = sim->dynamics->settle ? contacts_loaded_slip(sim->events->contacts) : NULL;
  if (slipping && (options->form == FORM_INDEX3 || (sim->dynamics->plan.redundant && !form_is_index1(options->form))))
    fail_at(&sim->trap, CDAE_ERROR_SOLVER, slipping->place,
            "at t = %.9g, `%s` slips under a limit that reads %smultipliers, which the form %s cannot "
            "follow\nuse a "
            "form of index 1, such as the default",
            sim->next.t, slipping->name, sim->dynamics->plan.redundant ? "redundant " : "", form_names[options->form]);
  if (!sim->solver) {
    double started = clock_seconds();
    pool *own = sim_option_pool(sim);
    sim->solver = options->solver == SOLVER_IDA ? ida_new(own, sim->flow)
                  : options->step > 0           ? rk_fixed_new(own, sim->flow)
                                                : rk_adaptive_new(own, sim->flow);
    double seconds = clock_seconds() - started;
    sim->setup_seconds += seconds;
    sim->solve_seconds -= seconds;
  }
  track(sim, sim->state->y);
  sim->solver->restart(sim->solver, sim->next.t, sim->state->y);
}

bool sim_has_opaque_law(const cdae_sim *sim) {
  for (const callback *each = sim->ws->callbacks.items; each < END_OF(sim->ws->callbacks); each++)
    if (each->is_opaque && !(sim->events->sampler->periods[each->first] > 0)) return sim->options.step == 0;
  return false;
}

/* The solver cannot see a pulse coming in such a law, so no step is longer than the usual time between rows. Nor does
 * one pass the time that was asked for, after which the law may have no value. */
static double opaque_limit(const cdae_sim *sim, double from) {
  const double stretch = 1.01; /* of a step, so that rounding leaves no sliver before the goal */
  double longest = larger(sim->horizon, sim->knows_end ? 0 : *sim->given->duration) / USUAL_ROWS;
  return sim->goal - from <= stretch * longest ? sim->goal : from + longest;
}

void sim_expect_end(cdae_sim *sim, double until) {
  sim->horizon = until;
  sim->knows_end = true;
}

/* One step of the solver, or across a singular position. It ends at `limit` or before. NULL if none can be made. */
static stepper *integrate(cdae_sim *sim, double from, double limit) {
  bool constrained = sim->model->m > sim->ws->inactive;
  if (constrained && singular_cross(sim->singular, from, sim->solver->y)) return &sim->singular->bridge;
  double sooner = constrained ? singular_limit(sim->singular) : INFINITY;
  if (sim->options.step == 0) sooner = smaller(sooner, from + modes_longest_step(sim->events->modes, from));
  if (sim->options.max_step > 0) sooner = smaller(sooner, from + sim->options.max_step);
  if (sim_has_opaque_law(sim)) sooner = smaller(sooner, opaque_limit(sim, from));
  if (sim_has_derivatives(sim)) sooner = smaller(sooner, sim_derivatives_limit(sim, from));
  if (sim->solver->step(sim->solver, sooner > from * (1 + shortest_cut) ? smaller(sooner, limit) : limit))
    return sim->solver;
  return NULL;
}

/* Steps that shrink to nothing at a jump of an opaque law have located it, so the run restarts just after it. */
static event why_no_step(cdae_sim *sim, double from) {
  if (events_end_here(sim->events, from, sim->solver->y)) return (event){EVENT_DEAD_END, from};
  if (sim_has_opaque_law(sim) && from > sim->restarted) return (event){EVENT_INSTANT, from * (1 + shortest_cut)};
  watch_give_up(sim, sim->options.step > 0 ? "a step has no finite result" : "the solver can make no step");
}

/* Returns how far the motion is then known, and what must be done there. */
static event take_step(cdae_sim *sim) {
  double from = sim->next.t;
  event limit = events_ahead(sim->events, from + larger(steps_ahead * sim->last_step, 1 / sim->scales->rate));
  if (limit.t <= from * (1 + shortest_step * INSTANT) + shortest_first_step * FIRST_INSTANT)
    return (event){EVENT_INSTANT, larger(limit.t, from)};
  if (sim->events->contacts) contacts_before_step(sim->events->contacts, from, sim->solver->y);
  stepper *active = integrate(sim, from, limit.t);
  if (!active) return why_no_step(sim, from);
  sim->active = active;
  sim->log.counts.steps++;
  sim->last_step = active->t - from;
  event end = active->t < limit.t ? (event){EVENT_NONE, active->t} : limit;
  if (active != sim->solver) {
    sim->singular->falling = end.t < active->t ? 0 : -1;
    sim->singular->t = NAN;
    end.kind = EVENT_SINGULAR;
  } else if (sim->model->m > sim->ws->inactive) {
    end = watch_constraints(sim, from, end);
  }
  end = events_within(sim->events, active, from, end);
  if (end.kind != EVENT_RANK && sim->dynamics->plan.redundant && sim->singular->sigma < sim->reselect_below)
    end.kind = EVENT_POOR_ROWS;
  return end;
}

static void tell_observers(cdae_sim *sim, double t) {
  if (t <= sim->observed) return;
  if (sim->tables) tables_check_stretch(sim, sim->observed, t);
  for (const sim_observer *each = sim->observers.next; each; each = each->next)
    if (each->on_stretch) each->on_stretch(each->user, sim->observed, t, sim->observed > sim->restarted);
  sim->observed = t;
}

void sim_poll(cdae_sim *sim, double t) {
  for (const sim_observer *each = &sim->observers; each; each = each->next)
    if (each->on_progress && each->on_progress(each->user, t))
      fail(&sim->trap, CDAE_CANCELLED, "cancelled at t = %.9g", t);
}

static void tell_events(cdae_sim *sim) {
  int count = sim->log.events.count;
  bool cancels = false;
  sim->log.events.count = 0;
  sim->listener.next = sim->observers.next;
  for (int i = 0; i < count; i++)
    for (const sim_observer *each = &sim->listener; each; each = each->next)
      cancels |= each->on_event && each->on_event(each->user, &sim->log.events.items[i]);
  if (cancels) fail(&sim->trap, CDAE_CANCELLED, "cancelled at t = %.9g", sim->state->t);
}

/* The present moves to the next event, and the simulation restarts there. */
static void act_on_event(cdae_sim *sim) {
  event event = sim->next;
  sim_follow(sim, event.kind == EVENT_INSTANT ? sim->observed : event.t, true);
  sim_state_at(sim, event.kind == EVENT_INSTANT ? sim->observed : event.t, sim->state->y);
  sim->state->t = event.t;
  sim->log.counts.events +=
      event.kind == EVENT_SWITCH || event.kind == EVENT_SWITCH_AND_GROWTH || event.kind == EVENT_SINGULAR;
  sim_restart(sim, event.kind);
  watch_restarts(sim);
  if (sim->log.events.count) tell_events(sim);
}

typedef struct {
  cdae_sim *sim;
  double t;
} journey;

static void travel(void *argument) {
  journey *journey = argument;
  cdae_sim *sim = journey->sim;
  double t = journey->t;
  sim->goal = t;
  sim->horizon = larger(t, sim->horizon);
  while (!sim->events->stopped) {
    if (sim->next.t > t + INSTANT * t || (sim->next.kind == EVENT_NONE && same_instant(sim->next.t, t))) break;
    tell_observers(sim, sim->next.t);
    if (sim->next.kind != EVENT_NONE) {
      act_on_event(sim);
      continue;
    }
    if (sim->log.counts.steps % STEPS_BETWEEN_MONITORS == 0) sim_poll(sim, sim->next.t);
    if (sim->singular->sigma > far_from_singular) sim->reselect_below = reselect_share;
    if (sim->sensitivity) sim_follow(sim, sim->next.t, false);
    if (!sim->active) launch(sim);
    long evaluations = sim->log.counts.residuals;
    sim->next = take_step(sim);
    if (sim->next.kind == EVENT_INSTANT || sim->next.kind == EVENT_DEAD_END) {
      act_on_event(sim);
      continue;
    }
    bool whole = sim->next.t == sim->active->t; /* else the step's end is void, and tells of no size */
    if (whole && !tolerances_still_serve(sim)) track(sim, sim->active->y);
    if ((sim->next.kind == EVENT_NONE || sim->next.kind == EVENT_SWITCH) && watch_growth(sim))
      sim->next.kind = sim->next.kind == EVENT_NONE ? EVENT_GROWTH : EVENT_SWITCH_AND_GROWTH;
    watch_progress(sim, sim->log.counts.residuals - evaluations);
  }
  tell_observers(sim, smaller(t, sim->next.t));
}

static void follow_to_present(void *sim) { sim_follow(sim, sim_time(sim), true); }

void sim_advance(cdae_sim *sim, double t) {
  double from = sim_time(sim);
  if (!isfinite(t)) fail(&sim->trap, CDAE_ERROR_USAGE, "the time to advance to is not a finite number");
  if (t < from && !same_instant(t, from))
    fail(&sim->trap, CDAE_ERROR_USAGE, "cannot advance to %.17g, which is before the present time, %.17g", t, from);
  sim_settle(sim);
  if (sim->failure.status && t > from) fail_with(&sim->trap, &sim->failure);
  sim->advanced = true;
  if (sim->log.events.count) tell_events(sim);
  if (t <= from || sim->events->stopped) return;
  double started = clock_seconds();
  journey journey = {sim, t};
  sim->is_travelling = true;
  cdae_status status = trap_run(&sim->trap, travel, &journey);
  sim->is_travelling = false;
  state *state = sim->state;
  double reached = status == CDAE_CANCELLED ? sim->observed : sim->next.t; /* an observer may cancel within a step */
  state->t = !status && !sim->events->stopped ? t : larger(smaller(reached, t), from);
  sim->row_is_current = false;
  sim_state_at(sim, state->t, state->y);
  if (sim->sensitivity && !status)
    status = trap_run(&sim->trap, follow_to_present, sim);
  else if (sim->sensitivity)
    trap_try(&sim->trap, follow_to_present, sim);
  sim->solve_seconds += clock_seconds() - started;
  if (status == CDAE_CANCELLED) fail_with(&sim->trap, &sim->trap.error); /* the run may go on later */
  if (status) sim->failure = sim->trap.error;
  if (status == CDAE_ERROR_START) sim->failure.status = CDAE_ERROR_SOLVER; /* found at a restart on the way */
  if (status) fail_with(&sim->trap, &sim->failure);
}
