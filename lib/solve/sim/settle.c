/* Brings a stale state up to date, by doing its stages again: finds the start, or acts on what has been set. */
#include "base/clock.h"
#include "base/limits.h"
#include "solve/dynamics/diagnose.h"
#include "solve/events/draws.h"
#include "solve/sim/internal.h"

/* A saved state may miss a constraint by twice its recorded drift, and by this share of the constraint's size, which is
 * what a start may miss it by. */
static const double saved_miss = 1e-9;
static const double saved_miss_of_tree = 1e-12; /* of its largest coordinate: the rounding along a long chain */

void sim_evaluate(cdae_sim *sim) {
  sim_equip(sim);
  if (sim->state->stale == STAGE_START) given_begin(sim->given, sim->state);
  if (sim->state->stale == STAGE_ASSEMBLY) given_evaluate(sim->given);
}

double sim_duration(cdae_sim *sim) {
  sim_evaluate(sim);
  double duration = *sim->given->duration;
  if (!(duration >= 0 && duration <= DBL_MAX))
    fail(&sim->trap, CDAE_ERROR_MODEL, "`duration` must be a finite number of at least 0, not %g", duration);
  return duration;
}

double sim_given_start(const cdae_sim *sim, int index) {
  double chosen = state_get(sim->state, BLOCK_STARTS, index);
  return isnan(chosen) ? sim->given->starts[index] : chosen;
}

bool sim_start_is_held(const cdae_sim *sim, int index) {
  return !isnan(state_get(sim->state, BLOCK_STARTS, index)) || model_start(sim->model->source, index).held;
}

/* Leaves the result in the state. */
static void assemble_state(cdae_sim *sim, const assembly *assembly, bool by_event) {
  if (sim->tree_start)
    tree_start_assemble(sim->tree_start, assembly);
  else
    assemble(sim->assembler, assembly);
  sim_follow_assembly(sim, assembly, by_event); /* while the state is still the one that it began from */
  COPY(sim->state->y, sim->ws->y, sim->model->size);
}

pool *sim_renew_rest_pool(cdae_sim *sim) {
  pool_free(sim->rest_pool);
  sim->rest_pool = NULL;
  return sim->rest_pool = pool_child(sim->pool);
}

/* The rest point takes the place of every start value, and holds none. */
static void begin_at_rest(cdae_sim *sim) {
  const cdae_model *model = sim->model->source;
  sim->options.find_rest(sim, sim_renew_rest_pool(sim), sim->spare);
  sim_renew_rest_pool(sim);
  ZERO(sim->held, model->start_count);
  COPY(sim->source_state->y, sim->spare, model->size);
  if (sim->tree_start) pose_from_source(sim->model, sim->spare, sim->state->y);
  workspace_load(sim->ws, 0, sim->tree_start ? sim->state->y : sim->spare);
}

static void assemble_start(cdae_sim *sim) {
  const cdae_model *model = sim->model->source;
  log_clear(&sim->log);
  for (int i = 0; i < model->mechanism->warnings.count; i++)
    log_warn(&sim->log, WARN_EACH, "%s", model->mechanism->warnings.items[i]);
  ZERO(sim->earlier_drift, 2);
  for (int i = 0; i < model->start_count; i++) {
    const label *label = model_state_label(model, i);
    sim->spare[i] = sim_given_start(sim, i);
    sim->held[i] = sim_start_is_held(sim, i);
    if (!isfinite(sim->spare[i]))
      fail_at(&sim->trap, CDAE_ERROR_MODEL, label->place, "the start of `%s%s` is not a finite number", label->name,
              i >= model->n && i < model->first_state ? "'" : "");
  }
  if (sim->options.find_rest) begin_at_rest(sim);
  sim->ws->x[0] = 0;
  sim_rewind(sim);
  draws_seed(sim->state, sim->options.seed, sim->streams);
  if (sim->events->contacts) {
    if (sim->tree_start) pose_from_source(sim->model, sim->spare, sim->state->y);
    workspace_load(sim->ws, 0, sim->tree_start ? sim->state->y : sim->spare);
    events_begin(sim->events);
  }
  for (const sim_observer *each = &sim->observers; each; each = each->next)
    if (each->on_start) each->on_start(each->user);
  bool is_first = !sim->options.find_rest;
  assemble_state(sim,
                 &(assembly){is_first ? sim->given->as_built : sim->source_state->y, sim->spare, sim->held, is_first,
                             sim->options.keep_start},
                 false);
  sim->events->loose = sim->options.keep_start;
}

static void assemble_present(cdae_sim *sim, bool requests, bool by_event) {
  state *state = sim->state;
  const cdae_model *source = sim->model->source;
  const double *present = COPY(sim->source_state->y, workspace_source_y(sim->ws, state->y), source->size);
  for (int i = 0; i < source->start_count; i++) {
    double request = requests ? state_get(state, BLOCK_REQUESTS, i) : NAN;
    sim->held[i] = !isnan(request);
    sim->spare[i] = sim->held[i] ? request : i < source->size ? present[i] : 0;
  }
  workspace_load(sim->ws, state->t, sim->tree_start ? state->y : sim->spare);
  assemble_state(sim, &(assembly){present, sim->spare, sim->held, false, false}, by_event);
}

void sim_assemble(void *sim, bool requests) { assemble_present(sim, requests, true); }

static bool any_request(const cdae_sim *sim, int first, int end) {
  for (int i = first; i < end; i++)
    if (!isnan(state_get(sim->state, BLOCK_REQUESTS, i))) return true;
  return false;
}

static bool has_changed(const cdae_sim *sim, block block) {
  return memcmp(sim->state->blocks[block], sim->undo->blocks[block],
                (size_t)sim->state->counts[block] * sizeof(double)) != 0;
}

/* A parameter acts as a switch does: where it closes a constraint, the momentum is kept. That has no meaning if the
 * caller also moves the mechanism by hand. */
static void act_on_sets(cdae_sim *sim) {
  const cdae_model *model = sim->model->source;
  const state *state = sim->state;
  bool requests = any_request(sim, 0, model->start_count);
  bool new_parameters = has_changed(sim, BLOCK_PARAMETERS) || has_changed(sim, BLOCK_DISCRETES);
  const double *kept = COPY(sim->requests, state->blocks[BLOCK_REQUESTS], 2L * model->start_count); /* from a `when` */
  bool moved = any_request(sim, 0, model->n) || any_request(sim, model->size, model->start_count);
  if (!requests || (new_parameters && !moved && model->m)) {
    COPY(sim->events->rates_before, state->blocks[BLOCK_RATES], state->counts[BLOCK_RATES]);
    if (sim->events->contacts) contacts_release(sim->events->contacts, false);
    assemble_present(sim, false, false);
    sim_restart(sim, EVENT_PARAMETER);
  }
  if (!requests) return;
  COPY(state->blocks[BLOCK_REQUESTS], kept, 2L * model->start_count);
  if (sim->events->contacts) contacts_release(sim->events->contacts, true);
  assemble_present(sim, true, false);
  scales_forget_peaks(sim->scales, sim->tree_start ? NULL : sim->held); /* the new motion may be far smaller */
  sim_restart(sim, EVENT_STATE);
}

static void check_accelerations(cdae_sim *sim) {
  state *state = sim->state;
  state_clear(state, BLOCK_REQUESTS);
  if (!flow_evaluate(sim->flow, state->t, state->y))
    diagnose_failure(sim->flow, state->t, state->y, 1, "the accelerations are not finite");
  if (sim->model->m) singular_measure(sim->singular, state->t);
}

static void redo_stages(void *argument) {
  cdae_sim *sim = argument;
  state *state = sim->state;
  sim_evaluate(sim);
  if (state->stale == STAGE_RESTART) {
    sim_restart(sim, EVENT_INPUT);
    return;
  }
  if (state->stale == STAGE_PLAN) sim->events->loose = true; /* the old options may have let the state drift */
  if (state->stale == STAGE_ASSEMBLY)
    act_on_sets(sim);
  else
    sim_restart(sim, EVENT_STATE);
  check_accelerations(sim);
}

/* The plan may have changed before the failure, so the old state needs one again. */
static _Noreturn void roll_back(cdae_sim *sim, const state *old, unsigned blocks, stage stale) {
  cdae_error failure = sim->trap.error;
  state_copy(sim->state, old, blocks);
  sim->state->stale = stale > STAGE_PLAN ? stale : STAGE_PLAN;
  sim->active = NULL;
  sim->log.events.count = 0;
  if (sim->sensitivity) sim->sensitivity->is_known = false;
  given_evaluate(sim->given);
  fail_with(&sim->trap, &failure);
}

static void plan_start(void *sim) { sim_restart(sim, EVENT_STATE); }

/* After a plan that ended with this status. A tree sums the inertias beyond each joint, which loses a thin rod's about
 * its length, and a ball's blur is that of all the bodies beyond it. The absolute formulation has neither fault, and
 * can tell a singular position, or name a body whose motion is not determined. */
static bool needs_absolute(const cdae_sim *sim, cdae_status status) {
  if (!sim->tree_start || sim->model->source->m > LIMIT_ABSOLUTE_ROWS) return false;
  if (status) return status == CDAE_ERROR_START;
  return sim->log.warned[WARN_MASS] ||
         (!model_is_looped(sim->model) &&
          plan_is_doubtful(workspace_scratch(sim->ws), sim->scales, &sim->dynamics->plan));
}

static void find_start(cdae_sim *sim) {
  double started = clock_seconds();
  double earlier_seconds = sim->setup_seconds;
  cdae_status status = CDAE_OK;
  for (;; sim_leave_tree(sim)) {
    sim_evaluate(sim);
    assemble_start(sim);
    status = trap_run(&sim->trap, plan_start, sim);
    if (!needs_absolute(sim, status)) break;
  }
  if (status) fail_with(&sim->trap, &sim->trap.error);
  check_accelerations(sim);
  workspace_constraints(sim->ws);
  sim->log.counts.drift = largest_size(sim->ws->violation, sim->model->m);
  sim->log.counts.rate_drift = largest_size(sim->ws->violation_rate, sim->model->m);
  sim->solve_seconds = 0;
  sim->setup_seconds = earlier_seconds + clock_seconds() - started;
}

void sim_settle(cdae_sim *sim) {
  if (sim->state && sim->state->stale == STAGE_NONE) return;
  options_check(&sim->trap, &sim->options);
  sim_equip(sim);
  sim_check_derivatives(sim);
  sim->row_is_current = false;
  stage kept = sim->undo->stale;
  sim->undo->stale = STAGE_NONE;
  if (sim->state->stale == STAGE_START)
    find_start(sim);
  else if (trap_run(&sim->trap, redo_stages, sim))
    roll_back(sim, sim->undo, blocks_of_stages(STAGE_NONE, kept), STAGE_PLAN);
  sim->state->stale = STAGE_NONE;
  sim->failure.status = CDAE_OK;
}

void sim_pose(cdae_sim *sim, const double *variables) {
  if (sim->advanced) sim_reset(sim);
  sim_use_absolute(sim);
  sim->state->stale = STAGE_START;
  COPY(sim->ws->x, variables, sim->model->layout.start[VAR_WORK]);
  workspace_settings_changed(sim->ws);
  workspace_classify(sim->ws, false);
  assemble_nearest(sim->assembler, true, false);
}

const state *sim_state(cdae_sim *sim) {
  sim_settle(sim);
  if (sim->tree_start)
    state_convert(sim->source_state, sim->state, ALL_BLOCKS, workspace_source_y(sim->ws, sim->state->y));
  return sim->source_state;
}

typedef struct {
  cdae_sim *sim;
  const state *saved;
  double drift;
  pool *scratch;
} restoring;

static void refuse_unless_in_tree(cdae_sim *sim, const double *saved) {
  const double *found = workspace_source_y(sim->ws, sim->state->y);
  int n = sim->model->source->n;
  double largest = largest_size(saved, n);
  for (int i = 0; i < n; i++)
    if (!(fabs(found[i] - saved[i]) <= saved_miss_of_tree * largest))
      fail(&sim->trap, CDAE_ERROR_USAGE, "the saved state is off the joints");
}

/* The solver starts afresh, so what follows does not depend on what the sim did before. */
static void put_back(void *argument) {
  const restoring *restoring = argument;
  cdae_sim *sim = restoring->sim;
  state *state = sim->state;
  sim_rewind(sim);
  state_convert(state, restoring->saved, blocks_saved(), restoring->saved->y);
  state_clear(state, BLOCK_REQUESTS);
  sim_mark_laws(sim);
  given_evaluate(sim->given);
  /* A parameter that followed its definition goes on doing so, unless that now gives another value. */
  for (int i = 0; i < state->counts[BLOCK_PARAMETERS]; i++) {
    double saved = state_get(restoring->saved, BLOCK_PARAMETERS, i);
    if (isnan(saved) || saved == state_get(state, BLOCK_PARAMETERS, i)) continue;
    state_set(state, BLOCK_SET_PARAMETERS, i, saved);
    given_evaluate(sim->given);
  }
  options_check(&sim->trap, &sim->options);
  if (sim->tree_start) refuse_unless_in_tree(sim, restoring->saved->y);
  state->stale = STAGE_PLAN;
  if (sim->sensitivity) sim->sensitivity->is_known = false;
  sim_recall_past(sim, restoring->scratch);
  redo_stages(sim);
  workspace_load(sim->ws, state->t, state->y);
  workspace_constraints(sim->ws);
  for (int j = 0; j < sim->model->m; j++)
    if (!(fabs(sim->ws->violation[j]) <= 2 * restoring->drift + saved_miss * sim->scales->violation[j]))
      fail(&sim->trap, CDAE_ERROR_USAGE, "the saved state is of another model: it misses the constraint `%s` by %.3g",
           sim->model->mechanism->constraints.items[j].label.name, sim->ws->violation[j]);
}

/* After a failure, sets that wait and a start that is not yet found stay as they were. */
static void restore(void *argument) {
  const restoring *restoring = argument;
  cdae_sim *sim = restoring->sim;
  state *before = state_new(restoring->scratch, sim->model, NULL);
  state_copy(before, sim->state, ALL_BLOCKS);
  before->stale = sim->state->stale;
  sim->row_is_current = false;
  if (trap_run(&sim->trap, put_back, argument)) roll_back(sim, before, ALL_BLOCKS, before->stale);
  sim->state->stale = sim->undo->stale = STAGE_NONE;
  sim->failure.status = CDAE_OK;
  sim->advanced = true;
  if (sim->choices.count) sim_invalidate(sim, STAGE_ASSEMBLY); /* where the derivatives begin */
}

/* A state that has drifted off the joints, or is of another model, is for the absolute formulation to judge. */
void sim_restore(cdae_sim *sim, pool *scratch, const state *saved, double drift) {
  restoring restoring = {sim, saved, drift, scratch};
  sim->may_reformulate |= sim->left_tree;
  sim->left_tree = false;
  sim_equip(sim);
  if (sim->tree_start) {
    cdae_status status = trap_run(&sim->trap, restore, &restoring);
    if (status != CDAE_ERROR_USAGE && !needs_absolute(sim, status)) {
      if (status) fail_with(&sim->trap, &sim->trap.error);
      return;
    }
    sim_leave_tree(sim);
  }
  restore(&restoring);
}
