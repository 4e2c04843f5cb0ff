/* Every restart goes through events_restart, in this order:
 *   1. Projection: move onto the constraints, if the cause has left the state off them.
 *   2. Plan: find the scales, the gains and the independent rows, if the cause has outdated them.
 *   3. Update: take samples, decide modes, fire `when` blocks and apply impulses, until nothing changes.
 * planning.c does the first two, and update.c the third. */
#include "solve/events/restart.h"

#include "base/real.h"
#include "solve/events/impulse.h"
#include "solve/events/planning.h"

events *events_new(pool *pool, state *state, flow *flow, assembler *assembler, events_host host) {
  events *made = NEW(pool, events, 1);
  contacts *contacts = contacts_new(pool, flow, state->blocks[BLOCK_CLOSED]);
  *made = (events){.pool = pool,
                   .state = state,
                   .flow = flow,
                   .assembler = assembler,
                   .modes = modes_new(pool, flow, contacts),
                   .sampler = sampler_new(pool, flow->ws, state, host.periods),
                   .timing = timing_new(pool, flow->ws, flow->log),
                   .hidden = hidden_new(pool, flow),
                   .host = host,
                   .contacts = contacts,
                   .rates_before = NEW(pool, double, state->counts[BLOCK_RATES]),
                   .work = NEW(pool, double, flow->dynamics->nv + flow->ws->m),
                   .modes_before = NEW(pool, double, state->counts[BLOCK_MODES])};
  made->sampler->follower = &made->follower;
  made->crossing = crossing_new(pool, made->modes);
  made->whens = whens_new(pool, made->modes, state, host.periods + state->counts[BLOCK_DUE]);
  return made;
}

void events_rewind(events *events) {
  state_clear(events->state, BLOCK_DUE);
  ZERO(events->sampler->planned, events->state->counts[BLOCK_DUE]);
  events->fence = INFINITY;
  events->may_have_turned = false;
  if (events->hidden) hidden_forget(events->hidden);
  crossing_forget(events->crossing);
  modes_forget(events->modes);
  if (events->whens) whens_rewind(events->whens);
  if (events->contacts) contacts_rewind(events->contacts);
}

void events_begin(events *events) {
  workspace *ws = events->flow->ws;
  ZERO(ws->slopes, events->flow->dynamics->result_count);
  state_clear(events->state, BLOCK_SAMPLES);
  workspace_classify(ws, false);
  contacts_begin(events->contacts);
}

const label *events_last_actor(const events *events) {
  if (events->whens && events->whens->last_fired) return events->whens->last_fired;
  return events->contacts ? contacts_last_changed(events->contacts) : NULL;
}

event events_ahead(events *events, double wanted) {
  bool is_change = false;
  double limit = timing_limit(events->timing, wanted, &is_change);
  if (events->fence < limit) {
    limit = events->fence;
    is_change = false;
  }
  double sample = smaller(events->sampler->soonest, events->whens ? events->whens->soonest : INFINITY);
  return sample <= just_after(limit) ? (event){EVENT_SWITCH, smaller(sample, limit)}
                                     : (event){is_change ? EVENT_SWITCH : EVENT_NONE, limit};
}

/* Friction that sticks, or a constraint, may bear a narrow pulse so that the motion shows nothing of it. A switch that
 * depends on that load must be sought piece by piece. */
static double find_crossing(events *events, stepper *stepper, double from, double to, double_list pieces) {
  bool by_load = events->flow->surfaces.count || events->flow->switches_use_results ||
                 (events->contacts && contacts_bear_loads(events->contacts));
  double crossed = INFINITY;
  for (int k = 0; from < to && isinf(crossed); k++) {
    double end = by_load && k < pieces.count ? pieces.items[k] : to;
    crossed = crossing_find(events->crossing, stepper, from, end);
    from = end;
  }
  return crossed;
}

event events_within(events *events, stepper *stepper, double from, event end) {
  const flow *flow = events->flow;
  double_list pieces = {0};
  if (end.t >= events->fence) events->fence = INFINITY;
  if (events->hidden && flow->options->step == 0 && end.kind != EVENT_SINGULAR && end.t > from) {
    interval missed = hidden_find(events->hidden, stepper, from, end.t);
    if (missed.low < end.t) end = (event){EVENT_FEATURE, missed.low};
    events->fence = smaller(missed.high, events->fence);
    pieces = hidden_pieces(events->hidden);
  }
  bool watched = flow->has_state_switches || (flow->ws->callbacks.count && flow->ws->model->switches.count) ||
                 (events->contacts && !crossing_is_far(events->crossing, stepper, from));
  double crossed = watched ? find_crossing(events, stepper, from, end.t, pieces) : INFINITY;
  return crossed < end.t || (crossed == end.t && end.kind == EVENT_NONE) ? (event){EVENT_SWITCH, crossed} : end;
}

/* A tank that drains by a root has no motion beyond empty, so no step can cross that level. */
bool events_end_here(events *events, double t, const double *y) {
  workspace *ws = events->flow->ws;
  workspace_load(ws, t, y);
  return ws->model->stop != NODE_ZERO && events->flow->has_state_switches && modes_stop_just_ahead(events->modes);
}

/* A form of higher index, or a projection, would remove a violation within its first step, however short that is. */
bool events_must_project(events *events) {
  form form = events->flow->options->form;
  events->loose &= form_projects(form) || !form_is_index1(form);
  return events->loose || !form_is_index1(form);
}

bool events_restart(events *events, event_kind cause, restart_follower follower) {
  flow *flow = events->flow;
  state *state = events->state;
  events->follower = follower;
  flow->record.kernel = NULL; /* it was for the old plan */
  workspace_load(flow->ws, state->t, state->y);
  events->stopped = cause == EVENT_DEAD_END;
  bool changed = events_project_and_plan(events, cause);
  changed |= events_update(events, cause < EVENT_INPUT);
  impulse_refuse_corners(flow);
  if (flow->scales->guessed) scales_update(flow->scales);
  events->stopped |= (flow->ws->model->stop != NODE_ZERO && modes_stop(events->modes));
  timing_restart(events->timing, state->t, false);
  if (events->hidden) hidden_restart(events->hidden);
  if (events->fence <= just_after(state->t)) events->fence = INFINITY;
  return changed;
}
