/* All that happens at one instant. Each pass takes the samples that are due and decides the modes of the switches. It
 * then does the first of these that is called for, and any of them calls for another pass:
 *   1. the impulse of a switch that changes M or a constraint;
 *   2. the `when` blocks that the motion has brought to this instant, which so see the values from before an impact;
 *   3. an impact, and else the modes of the contacts;
 *   4. the `when` blocks that have become due since;
 *   5. the constraints whose `while` has changed. */
#include "base/text.h"
#include "solve/events/impulse.h"
#include "solve/events/planning.h"

enum { SPARE_IMPULSES = 8 }; /* beyond two for each switch: a longer chain of impulses is a cycle */
/* Beyond a few for each `when` and each contact. A ball that is clamped between two walls bounces so often in no time.
 */
enum { SPARE_PASSES = 2000, PASSES_OF_EACH = 4 };

typedef struct {
  events *events;
  int pass, impulses;
  bool is_decided; /* the contacts, since anything else last changed */
  bool changed;
} instant;

static void plan_rows_again(instant *self) {
  dynamics *dynamics = self->events->flow->dynamics;
  dynamics->choose(dynamics, dynamics->ws->m, false);
  self->is_decided = false;
  self->changed = true;
}

static bool keep_momentum(instant *self) {
  events *events = self->events;
  flow *flow = events->flow;
  if (!impulse_may_be_due(flow, events->modes_before)) return false;
  if (events->contacts) { /* they cannot pull, so they answer the impulse afterwards */
    contacts_release(events->contacts, false);
    plan_rows_again(self);
  }
  bool struck = impulse_apply(events_scratch(events), flow, events->modes_before);
  follower_tell(&events->follower, RESTART_SWITCHED);
  if (!struck) return false;
  if (self->impulses++ == 2 * flow->ws->model->switches.count + SPARE_IMPULSES)
    impulse_refuse_cycle(flow, events->modes_before);
  return self->changed = true;
}

typedef struct {
  events *events;
  fired fired;
} resetting;

/* As for a caller's sets: where a discrete value moves a constraint, only the constraints' impulses change the rates.
 */
static void follow_resets(void *argument) {
  const resetting *resetting = argument;
  events *events = resetting->events;
  fired fired = resetting->fired;
  workspace *ws = events->flow->ws;
  if (fired.reshapes) events->host.evaluate(events->host.user);
  workspace_classify(ws, false);
  if (events->contacts) contacts_follow_conditions(events->contacts, true);
  if (events->contacts) contacts_release(events->contacts, fired.positions || fired.rates);
  for (int requests = !fired.reshapes || fired.positions; requests <= (fired.positions || fired.rates); requests++) {
    COPY(events->rates_before, events->state->blocks[BLOCK_RATES], events->state->counts[BLOCK_RATES]);
    events->host.assemble(events->host.user, requests);
    workspace_classify(ws, false);
    events_plan(events, true);
    if (!requests) impulse_keep_momentum(events_scratch(events), events->flow, events->rates_before);
    if (!requests) follower_tell(&events->follower, RESTART_RESHAPED);
    COPY(events->state->y, ws->y, ws->size);
  }
}

static bool fire(instant *self, bool before_contact) {
  events *events = self->events;
  trap *trap = pool_trap(events->pool);
  if (!events->whens || !whens_find_due(events->whens, before_contact)) return false;
  if (events->state->stale >= STAGE_ASSEMBLY)
    state_clear(events->state, BLOCK_REQUESTS); /* the caller's, which are met */
  resetting resetting = {events, whens_fire(events->whens, &events->follower)};
  self->is_decided = false;
  if (!resetting.fired.reshapes && !resetting.fired.positions && !resetting.fired.rates) return true;
  cdae_status status = trap_run(trap, follow_resets, &resetting);
  state_clear(events->state, BLOCK_REQUESTS);
  cdae_error failure = trap->error;
  if (status == CDAE_ERROR_START || status == CDAE_ERROR_MODEL) {
    const char *cause = strstr(failure.message, "error: ");
    cause = cause ? cause + strlen("error: ") : failure.message;
    fail_at(trap, CDAE_ERROR_SOLVER, events->whens->last_fired->place,
            "at t = %.9g, the motion cannot go on from what this `when` sets: %.*s", events->state->t,
            (int)strcspn(cause, "\n"), cause);
  }
  if (status) fail_with(trap, &failure);
  return self->changed = true;
}

static bool settle_contacts(instant *self) {
  events *events = self->events;
  if (events->whens) whens_let_go(events->whens, !contacts_are_disturbed(events->contacts));
  if (contacts_strike(events->contacts)) {
    follower_tell(&events->follower, RESTART_IMPACT);
    return true;
  }
  self->changed |= contacts_decide(events->contacts);
  return self->is_decided = true;
}

/* Returns whether it has done anything. */
static bool act(instant *self, bool is_natural) {
  events *events = self->events;
  contacts *contacts = events->contacts;
  bool is_due = contacts && !self->is_decided && contacts_are_due(contacts);
  workspace *ws = events->flow->ws;
  bool is_touch = is_due && is_natural && self->pass == 0;
  if (is_touch && ws->model->stop != NODE_ZERO) modes_run_at_level(events->modes, false, ws->switching, ws->arguments);
  events->stopped |= is_touch && ws->model->stop != NODE_ZERO && *ws->stop > 0;
  if (is_touch && fire(self, true)) return true;
  if (is_due) return settle_contacts(self);
  if (fire(self, false)) return true;
  if (!contacts || !contacts_follow_conditions(contacts, false)) return false;
  plan_rows_again(self);
  return true;
}

static _Noreturn void refuse_pile(const events *events) {
  const label *actor = events_last_actor(events);
  fail_at(pool_trap(events->pool), CDAE_ERROR_SOLVER,
          actor ? actor->place : events->flow->ws->model->mechanism->contacts.items->label.place,
          "at t = %.9g, events set each other off without end, and this is one of them\n"
          "%s",
          events->state->t,
          events->whens ? "give a condition some hysteresis, or test it on a clock (`when every`)"
                        : "a `while` may undo its own condition, or a part with no play may bounce between two walls");
}

static bool modes_have_changed(const events *events) {
  const workspace *ws = events->flow->ws;
  for (int i = 0; i < ws->model->first_guard; i++)
    if (!same_mode(events->modes_before[i], ws->modes[i])) return true;
  return false;
}

bool events_update(events *events, bool keeps_momentum) {
  workspace *ws = events->flow->ws;
  const mechanism *mechanism = ws->model->mechanism;
  int count = ws->model->switches.count;
  int most = SPARE_PASSES + PASSES_OF_EACH * (count + mechanism->whens.count + mechanism->contacts.count);
  instant self = {.events = events};
  bool has_events = events->whens || events->contacts;
  bool may_have_turned = events->may_have_turned;
  events->may_have_turned = false;
  if (events->whens) events->whens->last_fired = NULL;
  for (int rounds = 0;; self.pass++) {
    if (count) COPY(events->modes_before, ws->modes, count);
    sampler_take(events->sampler);
    modes_settle(events->modes, has_events && (self.pass > 0 || may_have_turned));
    COPY(events->state->y, ws->y, ws->size);
    follower_tell(&events->follower, RESTART_DECIDED);
    if ((keeps_momentum || self.pass > 0) && keep_momentum(&self)) continue;
    /* A switch that follows the contacts may change their forces in turn. If it goes on doing so, the guards take over.
     */
    if (self.is_decided && modes_have_changed(events) && rounds++ < PASSES_OF_EACH) self.is_decided = false;
    if (!has_events || !act(&self, keeps_momentum)) break;
    if (self.pass == most) refuse_pile(events);
  }
  if (events->whens) whens_let_go(events->whens, false);
  if (events->contacts) contacts_finish(events->contacts);
  if (events->contacts) modes_watch_guards(events->modes);
  return self.changed;
}
