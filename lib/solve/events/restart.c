/* Every restart goes through events_restart, in this order:
 *   1. Active rows: count those that the state enforces.
 *   2. Projection: move onto the constraints, if the cause has left the state off them.
 *   3. Plan: find the scales, the gains and the independent rows, if the cause has outdated them.
 *   4. Discrete update: take the samples that are due, and decide the mode of every switch.
 *   5. Impulse: if a new mode changes M or a constraint, plan again and keep the momentum.
 * An impulse changes the rates, which may change a mode, so 4 and 5 repeat until nothing changes. */
#include "solve/events/restart.h"

#include "solve/dynamics/diagnose.h"
#include "solve/dynamics/drift.h"
#include "solve/events/impulse.h"

/* Baumgarte's gains, over the model's natural rate. docs/drift.md has the measurements behind them. */
static const double baumgarte_gain = 3, gain_beside_projection = 1;
static const double gain_per_fixed_step = 0.5; /* at most, so that the feedback stays well inside RK4's stable region */

static const double drifted_share = 1e-8; /* of its size: a redundant row that is further off is named as drifting */
enum { SPARE_PASSES = 8 };                /* beyond two for each switch: a longer chain of impulses is a cycle */

events *events_new(pool *pool, state *state, flow *flow, assembler *assembler, const double *periods,
                   plan_listener on_plan, void *user) {
  events *made = NEW(pool, events, 1);
  *made = (events){.pool = pool,
                   .state = state,
                   .flow = flow,
                   .assembler = assembler,
                   .modes = modes_new(pool, flow),
                   .sampler = sampler_new(pool, flow->ws, state, periods),
                   .timing = timing_new(pool, flow->ws, flow->log),
                   .hidden = hidden_new(pool, flow),
                   .on_plan = on_plan,
                   .user = user,
                   .rates_before = NEW(pool, double, state->counts[BLOCK_RATES]),
                   .work = NEW(pool, double, flow->dynamics->nv + flow->ws->m),
                   .modes_before = NEW(pool, double, state->counts[BLOCK_MODES])};
  made->crossing = crossing_new(pool, made->modes);
  return made;
}

void events_rewind(events *events) {
  state_clear(events->state, BLOCK_DUE);
  events->fence = INFINITY;
  if (events->hidden) hidden_forget(events->hidden);
  crossing_forget(events->crossing);
  modes_forget(events->modes);
}

event events_ahead(events *events, double wanted) {
  bool is_change = false;
  double limit = timing_limit(events->timing, wanted, &is_change);
  if (events->fence < limit) {
    limit = events->fence;
    is_change = false;
  }
  double sample = events->sampler->soonest;
  return sample <= just_after(limit) ? (event){EVENT_SWITCH, smaller(sample, limit)}
                                     : (event){is_change ? EVENT_SWITCH : EVENT_NONE, limit};
}

/* Friction that sticks, or a constraint, may bear a narrow pulse so that the motion shows nothing of it. A switch that
 * depends on that load must be sought piece by piece. */
static double find_crossing(events *events, stepper *stepper, double from, double to, double_list pieces) {
  bool by_load = events->flow->surfaces.count || events->flow->switches_use_results;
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
  bool watched = flow->has_state_switches || (flow->ws->callbacks.count && flow->ws->model->switches.count);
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

static pool *fresh_scratch(events *events) {
  pool_free(events->scratch);
  events->scratch = NULL;
  return events->scratch = pool_child(events->pool);
}

static void set_gains(const flow *flow) {
  const options *options = flow->options;
  workspace *ws = flow->ws;
  double multiple = form_projects(options->form) ? gain_beside_projection : baumgarte_gain;
  double gain = options_feed_back(options) ? multiple * flow->scales->rate : 0;
  if (options->step > 0) gain = smaller(gain, gain_per_fixed_step / options->step);
  bool given = options->has_gains && form_feeds_back(options->form);
  ws->settings[ws->model->settings.alpha] = given ? options->alpha : gain;
  ws->settings[ws->model->settings.beta] = given ? options->beta : gain;
}

bool *events_dependent_rows(events *events, pool *scratch) {
  const scales *scales = events->tree_start ? tree_start_absolute_scales(events->tree_start) : events->flow->scales;
  return dependent_constraints(scratch, scales, NULL, true);
}

/* `goes_on`: the motion is the one that the last scales were found for. */
static void make_plan(events *events, bool goes_on) {
  flow *flow = events->flow;
  const cdae_model *model = flow->ws->model->source;
  (goes_on ? scales_update : scales_find)(flow->scales);
  set_gains(flow);
  flow->dynamics->choose(flow->dynamics, flow->ws->m, false);
  timing_restart(events->timing, events->state->t, true);
  int spare = flow->dynamics->plan.redundant;
  if (spare <= events->on_plan(events->user) || flow->log->warned[WARN_REDUNDANT]) return;
  pool *scratch = workspace_scratch(flow->ws);
  bool has_joints = model->mechanism->joints.count > 0;
  log_warn(flow->log, WARN_REDUNDANT,
           "%d of the %d constraints %s redundant, so rigid parts leave the %s %s arbitrary; %s", spare,
           model->m - model->hidden, spare == 1 ? "is" : "are", has_joints ? "reactions of" : "multipliers",
           model_row_names(model, scratch, events_dependent_rows(events, scratch)),
           has_joints ? "one valid choice is given" : "those with the least sum of squares are given");
}

static void project_onto_all_rows(void *events) {
  assemble_nearest(((const struct events *)events)->assembler, true, true);
}

/* A row that looked redundant has begun to drift: the start was a singular position, or the rows contradict each other.
 */
static void raise_rank(events *events) {
  flow *flow = events->flow;
  workspace *ws = flow->ws;
  const plan *plan = &flow->dynamics->plan;
  trap *trap = pool_trap(ws->pool);
  int before = plan->rank;
  pool *scratch = fresh_scratch(events);
  workspace_constraints(ws);
  bool *drifting = NEW(scratch, bool, ws->m);
  for (int j = 0; j < ws->m; j++) {
    double share = fabs(ws->violation[j]) / flow->scales->violation[j] +
                   fabs(ws->violation_rate[j]) / flow->scales->violation_rate[j];
    drifting[j] = !plan->independent[j] && share > drifted_share;
  }
  const char *names = model_row_names(ws->model, scratch, drifting);
  const char *involved = model_row_names(ws->model, scratch, dependent_constraints(scratch, flow->scales, NULL, false));
  cdae_status status = trap_run(trap, project_onto_all_rows, events);
  if (status == CDAE_ERROR_MEMORY) fail_with(trap, &trap->error);
  if (status == CDAE_OK) make_plan(events, false);
  if (status || plan->rank <= before)
    fail(trap, CDAE_ERROR_SOLVER,
         "at t = %.9g, %s can no longer be met: the constraints %s contradict each other, or the start is a singular "
         "position\nremove one of them, or start a little away",
         events->state->t, names, involved);
  log_warn(flow->log, WARN_RANK,
           "at t = %.6g, the motion has left a singular position, where it had more than one way to go, and now needs "
           "%s too",
           events->state->t, names);
}

/* Stages 1 to 3. Returns whether it has changed the independent rows of the same plan. */
static bool project_and_plan(events *events, event_kind cause) {
  flow *flow = events->flow;
  workspace *ws = flow->ws;
  if (cause == EVENT_POOR_ROWS) return flow->dynamics->choose(flow->dynamics, flow->dynamics->plan.rank, true);
  if (cause == EVENT_GROWTH || cause == EVENT_SWITCH_AND_GROWTH) make_plan(events, true);
  if (cause == EVENT_RANK) raise_rank(events);
  if (cause == EVENT_VIOLATION) {
    bool drifts = flow->options->form == FORM_INDEX2; /* in C, which stays as it is */
    if (!drifts || events->loose || !drift_remove(flow->dynamics, false, events->work))
      assemble_nearest(events->assembler, !drifts, true);
    if (events->loose) make_plan(events, false);
    events->loose = false;
  }
  if (cause == EVENT_STATE || cause == EVENT_PARAMETER) {
    ws->inactive = 0;
    for (int j = 0; j < ws->m; j++) ws->inactive += state_get(events->state, BLOCK_ACTIVE_ROWS, j) == 0;
    workspace_classify(ws, false); /* the plan needs modes and samples, before it can decide them properly */
    sampler_take(events->sampler);
    diagnose_terms(ws, CDAE_ERROR_START);
    make_plan(events, false);
  }
  if (cause == EVENT_PARAMETER) impulse_keep_momentum(fresh_scratch(events), flow, events->rates_before);
  return false;
}

/* Stages 4 and 5. Returns whether there was an impulse. */
static bool update_and_strike(events *events, bool keeps_momentum) {
  flow *flow = events->flow;
  workspace *ws = flow->ws;
  int count = ws->model->switches.count;
  for (int pass = 0;; pass++) {
    if (count) COPY(events->modes_before, ws->modes, count);
    sampler_take(events->sampler);
    modes_settle(events->modes);
    COPY(events->state->y, ws->y, ws->size);
    if (!keeps_momentum || !impulse_may_be_due(flow, events->modes_before) ||
        !impulse_apply(fresh_scratch(events), flow, events->modes_before))
      return pass > 0;
    if (pass == 2 * count + SPARE_PASSES) impulse_refuse_cycle(flow, events->modes_before);
  }
}

bool events_restart(events *events, event_kind cause) {
  flow *flow = events->flow;
  state *state = events->state;
  workspace_load(flow->ws, state->t, state->y);
  bool changed = project_and_plan(events, cause);
  changed |= update_and_strike(events, cause < EVENT_INPUT);
  impulse_refuse_corners(flow);
  if (flow->scales->guessed) scales_update(flow->scales);
  events->stopped = cause == EVENT_DEAD_END || (flow->ws->model->stop != NODE_ZERO && modes_stop(events->modes));
  timing_restart(events->timing, state->t, false);
  if (events->hidden) hidden_restart(events->hidden);
  if (events->fence <= just_after(state->t)) events->fence = INFINITY;
  return changed;
}
