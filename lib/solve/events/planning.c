#include "solve/events/planning.h"

#include "solve/dynamics/diagnose.h"
#include "solve/dynamics/drift.h"
#include "solve/events/draws.h"
#include "solve/events/impulse.h"

/* Baumgarte's gains, over the model's natural rate. docs/drift.md has the measurements behind them. */
static const double baumgarte_gain = 3, gain_beside_projection = 1;
static const double gain_per_fixed_step = 0.5; /* at most, so that the feedback stays well inside RK4's stable region */

static const double drifted_share = 1e-8; /* of its size: a redundant row that is further off is named as drifting */

pool *events_scratch(events *events) {
  pool_free(events->scratch);
  events->scratch = NULL;
  return events->scratch = pool_child(events->pool);
}

static void set_gains(const flow *flow) {
  const options *options = flow->options;
  workspace *ws = flow->ws;
  /* A projection holds the constraints anyway, so a rate that is high for a while must not shorten the steps. */
  double gain = !options_feed_back(options)    ? 0
                : form_projects(options->form) ? gain_beside_projection * flow->scales->slowest
                                               : baumgarte_gain * flow->scales->rate;
  if (options->step > 0) gain = smaller(gain, gain_per_fixed_step / options->step);
  bool given = options->has_gains && form_feeds_back(options->form);
  ws->settings[ws->model->settings.alpha] = given ? options->alpha : gain;
  ws->settings[ws->model->settings.beta] = given ? options->beta : gain;
}

bool *events_dependent_rows(events *events, pool *scratch) {
  const scales *scales = events->tree_start ? tree_start_absolute_scales(events->tree_start) : events->flow->scales;
  return dependent_constraints(scratch, scales, NULL, true);
}

void events_plan(events *events, bool goes_on) {
  flow *flow = events->flow;
  const cdae_model *model = flow->ws->model->source;
  (goes_on ? scales_update : scales_find)(flow->scales);
  set_gains(flow);
  flow->dynamics->choose(flow->dynamics, flow->ws->m, false);
  timing_restart(events->timing, events->state->t, true);
  int spare = flow->dynamics->plan.spare;
  if (spare <= events->host.on_plan(events->host.user) || flow->log->warned[WARN_REDUNDANT]) return;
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
  pool *scratch = events_scratch(events);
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
  if (status == CDAE_OK) events_plan(events, false);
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

bool events_project_and_plan(events *events, event_kind cause) {
  flow *flow = events->flow;
  workspace *ws = flow->ws;
  if (cause == EVENT_POOR_ROWS) return flow->dynamics->choose(flow->dynamics, flow->dynamics->plan.rank, true);
  if (cause == EVENT_GROWTH || cause == EVENT_SWITCH_AND_GROWTH) events_plan(events, true);
  if (cause == EVENT_RANK && flow->dynamics->share) { /* a contact has been standing in for the row that drifts */
    contacts_release(events->contacts, false);
    events_plan(events, true);
    drift_remove(flow->dynamics, true, events->work);
  } else if (cause == EVENT_RANK) {
    raise_rank(events);
  }
  if (cause == EVENT_VIOLATION) {
    bool drifts = flow->options->form == FORM_INDEX2; /* in C, which stays as it is */
    if (!drifts || events->loose || !drift_remove(flow->dynamics, false, events->work))
      assemble_nearest(events->assembler, !drifts, true);
    if (events->loose) events_plan(events, false);
    events->loose = false;
  }
  if (cause == EVENT_STATE || cause == EVENT_PARAMETER) {
    draws_load(events->state, ws);
    workspace_classify(ws, false); /* the plan needs modes and samples, before it can decide them properly */
    sampler_take(events->sampler);
    if (events->contacts) contacts_adopt(events->contacts);
    diagnose_terms(ws, CDAE_ERROR_START);
    events_plan(events, false);
  }
  if (cause == EVENT_PARAMETER) impulse_keep_momentum(events_scratch(events), flow, events->rates_before);
  return false;
}
