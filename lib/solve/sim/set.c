/* What a caller may change in a simulation. Each change only marks the state as stale; settle.c acts on it. */
#include "solve/events/draws.h"
#include "solve/sim/internal.h"

/* Call it before a change. Until the first advance, any change means a new start. After that, it keeps for an undo the
 * blocks that this stage may alter. */
void sim_invalidate(cdae_sim *sim, stage stage) {
  sim->row_is_current = false;
  if (!sim->advanced) stage = STAGE_START;
  if (stage > sim->state->stale) sim->state->stale = stage;
  stage = model_has_events(sim->model) ? STAGE_ASSEMBLY : sim->state->stale; /* an event may move the mechanism */
  if (!sim->advanced || sim->undo->stale >= stage) return;
  state_copy(sim->undo, sim->state, blocks_of_stages(sim->undo->stale, stage));
  sim->undo->stale = stage;
}

const options *sim_options(const cdae_sim *sim) { return &sim->options; }

void sim_set_options(cdae_sim *sim, const options *options) {
  if (sim->state && options->seed != sim->options.seed) draws_seed(sim->state, options->seed, sim->streams);
  sim->options = *options;
  sim->may_reformulate = true;
  if (sim->state) sim_invalidate(sim, STAGE_PLAN);
  sim_drop_option_pool(sim);
}

void sim_option(cdae_sim *sim, const char *name, const char *value) {
  options changed = sim->options;
  options_set(&sim->trap, &changed, name, value);
  sim_set_options(sim, &changed);
}

typedef struct {
  block block; /* BLOCK_COUNT if the slot is a result */
  int index;
} target;

static target target_of(const cdae_sim *sim, int slot) {
  const cdae_model *model = sim->model->source;
  int input = slot - model->groups[CDAE_INPUTS].first;
  int parameter = slot - model->groups[CDAE_PARAMETERS].first;
  if (input >= 0 && input < model->groups[CDAE_INPUTS].count) return (target){BLOCK_HELD_INPUTS, input};
  if (parameter >= 0 && parameter < model->groups[CDAE_PARAMETERS].count)
    return (target){BLOCK_SET_PARAMETERS, parameter};
  int start = model_start_index(model, slot);
  if (start >= model->first_discrete && sim->advanced) return (target){BLOCK_DISCRETES, start - model->first_discrete};
  return (target){start < 0 ? BLOCK_COUNT : sim->advanced ? BLOCK_REQUESTS : BLOCK_STARTS, start};
}

static void check_write(cdae_sim *sim, int slot, const double *value) {
  const char *name = sim->model->slots.items[slot].name;
  block block = target_of(sim, slot).block;
  if (block == BLOCK_COUNT)
    fail(&sim->trap, CDAE_ERROR_USAGE,
         "`%s` is a result, and cannot be set; coordinates, rates, states, discrete values, inputs and parameters can",
         name);
  if (value && !isfinite(*value)) fail(&sim->trap, CDAE_ERROR_USAGE, "the value for `%s` is not a finite number", name);
  if (!value && (block == BLOCK_REQUESTS || block == BLOCK_DISCRETES))
    fail(&sim->trap, CDAE_ERROR_USAGE, "`%s` needs a value, not NULL", name);
}

static callback *callback_of(const cdae_sim *sim, int input) {
  for (int i = 0; sim->state && i < sim->ws->callbacks.count; i++) {
    callback *each = &sim->ws->callbacks.items[i];
    if (input >= each->first && input < each->first + each->count) return each;
  }
  return NULL;
}

cdae_law sim_law_of(const cdae_sim *sim, int input) {
  const callback *found = callback_of(sim, input);
  return found ? found->law : NULL;
}

/* Ends the callback that gives this input, for all of its inputs. */
static void drop_callback(cdae_sim *sim, int input) {
  callback *found = callback_of(sim, input);
  if (!found) return;
  for (int k = 0; k < found->count; k++) state_set(sim->state, BLOCK_HELD_INPUTS, found->first + k, NAN);
  COPY(found, found + 1, sim->ws->callbacks.items + --sim->ws->callbacks.count - found);
}

/* Whether a running motion has this input or parameter set to this value already, and so needs no restart. To set a
 * sampled input is to take a sample, and a callback may have changed unseen. */
static bool is_set_already(const cdae_sim *sim, target target, double value) {
  if (!sim->active || !sim->advanced || sim->failure.status || sim->ws->callbacks.count) return false;
  bool is_held = target.block == BLOCK_HELD_INPUTS && !(sim->events->sampler->periods[target.index] > 0);
  if (!is_held && target.block != BLOCK_SET_PARAMETERS && target.block != BLOCK_DISCRETES) return false;
  if (!is_held && sim->choices.count) return false; /* the derivatives begin anew */
  double old = state_get(sim->state, target.block, target.index);
  return old == value && signbit(old) == signbit(value);
}

void sim_write(cdae_sim *sim, slot_range slots, const double *values) {
  for (int i = 0; i < slots.count; i++) check_write(sim, slots.first + i, values ? values + i : NULL);
  sim_equip(sim);
  for (int i = 0; i < slots.count; i++) {
    target target = target_of(sim, slots.first + i);
    if (values && is_set_already(sim, target, values[i])) continue;
    /* Where the links change in mid-run, the bodies keep their momentum, and the joints' rates do not stay. */
    if (sim->advanced && target.block == BLOCK_SET_PARAMETERS && sim->model->reduction &&
        sim->model->shapes_tree[target.index])
      sim_leave_tree(sim);
    bool assembles = target.block == BLOCK_DISCRETES && (sim->model->reshapes[target.index] || sim->choices.count);
    sim_invalidate(sim, assembles ? STAGE_ASSEMBLY : block_kinds[target.block].stage);
    if (target.block == BLOCK_HELD_INPUTS) {
      drop_callback(sim, target.index);
      sampler_repeat(sim->events->sampler, target.index, values != NULL);
    }
    state_set(sim->state, target.block, target.index, values ? values[i] : NAN);
  }
}

void sim_mark_laws(cdae_sim *sim) {
  for (int i = 0; i < sim->ws->callbacks.count; i++) {
    const callback *each = &sim->ws->callbacks.items[i];
    for (int k = 0; k < each->count; k++) state_set(sim->state, BLOCK_HELD_INPUTS, each->first + k, 0);
  }
}

void sim_law(cdae_sim *sim, slot_range slots, cdae_law law, void *user, bool is_opaque) {
  target target = target_of(sim, slots.first);
  if (target.block != BLOCK_HELD_INPUTS)
    fail(&sim->trap, CDAE_ERROR_USAGE, "`%s` is not an input, so it has no law",
         sim->model->slots.items[slots.first].name);
  sim_equip(sim);
  workspace *ws = sim->ws;
  RESERVE(ws->pool, ws->callbacks, ws->callbacks.count + 1);
  sim_write(sim, slots, NULL);
  if (!law) return;
  PUSH(ws->pool, ws->callbacks, (callback){target.index, slots.count, law, user, is_opaque});
  sim_mark_laws(sim);
}

/* Starts and parameters that a caller has set stay, and so do callbacks. */
void sim_reset(cdae_sim *sim) {
  sim->may_reformulate |= sim->left_tree;
  sim->advanced = sim->left_tree = false;
  sim->failure.status = CDAE_OK;
  log_clear(&sim->log);
  ZERO(sim->earlier_drift, 2);
  if (!sim->state) return;
  sim_invalidate(sim, STAGE_START);
  sim->undo->stale = STAGE_NONE;
  sim->state->t = 0;
  state_clear(sim->state, BLOCK_HELD_INPUTS);
  sim_mark_laws(sim);
}
