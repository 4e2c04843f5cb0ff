/* Chooses the formulation, makes the parts that work in it, and carries the state from one to another. */
#include "base/clock.h"
#include "solve/sim/internal.h"

/* The other forms are there to be compared, and `keep-start` to watch them, so they get the rows that users know. */
static const cdae_model *choose_formulation(cdae_sim *sim) {
  const options *options = &sim->options;
  const cdae_model *in_tree = model_in_tree(sim->model);
  bool serves = in_tree && !options->absolute && !sim->left_tree && options->form == FORM_BAUMGARTE_PROJECTED &&
                !options->keep_start && (!sim->choices.count || sensitivity_serves_tree(in_tree)) &&
                (options->solver == SOLVER_RK || !in_tree->reduction->is_looped || in_tree->has_local_forces);
  return serves ? in_tree : model_absolute(sim->model, &sim->trap);
}

static void evaluate_given(void *sim) { given_evaluate(((cdae_sim *)sim)->given); }

static void make_parts(cdae_sim *sim, const cdae_model *model) {
  const cdae_model *source = model->source;
  pool *own = sim->parts = pool_child(sim->pool);
  workspace *ws = sim->ws = workspace_new(own, model);
  sim->model = model;
  sim->sensitivity_pool = NULL;
  sim->sensitivity = NULL;
  workspace_add_terms(ws);
  sim->state = state_new(own, model, ws);
  sim->undo = state_new(own, model, NULL);
  sim->undo->stale = STAGE_NONE;
  sim->given = given_new(own, ws);
  sim->scales = scales_new(own, ws, &sim->options);
  sim->dynamics = (model_is_looped(model) ? looped_new : lagrangian_new)(own, sim->scales, &sim->log);
  sim->flow = flow_new(own, sim->dynamics);
  sim->assembler = assembler_new(own, ws, sim->scales->sizing, &sim->log);
  sim->tree_start = model->reduction ? tree_start_new(own, ws, &sim->options, &sim->log) : NULL;
  sim->events = events_new(own, sim->state, sim->flow, sim->assembler,
                           (events_host){sim, sim_on_plan, evaluate_given, sim_assemble, sim->given->periods});
  sim->events->tree_start = sim->tree_start;
  sim->singular = singular_new(own, sim->flow);
  sim->tables = table_watch_new(own, ws, model->mechanism, model->table_reads, false);
  sim->spare = NEW(own, double, source->start_count);
  sim->held = NEW(own, bool, source->start_count);
  sim->requests = NEW(own, double, 2L * source->start_count);
  sim->source_state = model->reduction ? state_new(own, source, NULL) : sim->state;
  if (!sim->row) sim->row = NEW(sim->pool, double, 3L * (source->slots.count + 2 * source->m));
  if (model->attach) model->attach(sim);
}

typedef struct {
  cdae_sim *sim;
  const cdae_sim *old;
  const cdae_model *model;
} change;

static void change_parts(void *argument) {
  const change *change = argument;
  cdae_sim *sim = change->sim;
  const cdae_sim *old = change->old;
  make_parts(sim, change->model);
  if (!old->state) return;
  sim_rewind(sim);
  state_convert(sim->state, old->state, ALL_BLOCKS, workspace_source_y(old->ws, old->state->y));
  state_convert(sim->undo, old->undo, ALL_BLOCKS, workspace_source_y(old->ws, old->undo->y));
  sim->state->stale = old->state->stale > STAGE_PLAN ? old->state->stale : STAGE_PLAN;
  sim->undo->stale = old->undo->stale;
  for (int i = 0; i < old->ws->callbacks.count; i++) PUSH(sim->parts, sim->ws->callbacks, old->ws->callbacks.items[i]);
  COPY(sim->events->sampler->planned, old->events->sampler->planned, sim->state->counts[BLOCK_DUE]);
  COPY(sim->given->starts, old->given->starts, old->given->kernel->tape->result_count);
}

void sim_equip(cdae_sim *sim) {
  if (sim->state && !sim->may_reformulate) return;
  double started = clock_seconds();
  const cdae_model *wanted = choose_formulation(sim);
  if (sim->is_travelling && wanted != sim->model)
    fail(&sim->trap, CDAE_ERROR_USAGE,
         "a law or a monitor must not change its sim; do that between two advances, or in a row callback");
  if (!sim->state || wanted != sim->model) {
    cdae_sim old = *sim;
    sim->parts = NULL;
    if (trap_run(&sim->trap, change_parts, &(change){sim, &old, wanted})) {
      cdae_error failure = sim->trap.error;
      pool_free(sim->parts);
      *sim = old;
      fail_with(&sim->trap, &failure);
    }
    sim_drop_option_pool(sim);
    pool_free(old.parts);
    sim->row_is_current = false;
  }
  sim->may_reformulate = false;
  sim->setup_seconds += clock_seconds() - started;
}

void sim_leave_tree(cdae_sim *sim) {
  sim->may_reformulate = sim->left_tree = true;
  sim_equip(sim);
}

void sim_use_absolute(cdae_sim *sim) {
  sim->may_reformulate |= !sim->options.absolute;
  sim->options.absolute = true;
  sim_equip(sim);
}
