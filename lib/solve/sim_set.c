/* What a caller may change in a simulation. Nothing is computed here: sim_settle acts on it. */
#include "solve/sim.h"

static void note_change(cdae_sim *sim, change change) {
  plant *plant = sim->plant;
  sim->row_is_current = false;
  if (!sim->advanced) {
    sim->started = false;
    return;
  }
  if (!sim->has_undo) {
    const int *start = sim->model->layout.start;
    COPY(sim->undo, sim->y, plant->size);
    COPY(sim->undo + start[VAR_PARAMETER], plant->parameters, start[VAR_WORK] - start[VAR_PARAMETER]);
    ZERO(sim->held, sim->model->start_count);
    sim->has_undo = true;
  }
  if (change > sim->changed) sim->changed = change;
}

void sim_option(cdae_sim *sim, const char *name, const char *value) {
  options_set(&sim->trap, &sim->options, name, value);
  if (!sim->march) return;
  note_change(sim, CHANGED_OPTIONS);
  march_drop_solver(sim->march);
  pool_free(sim->option_pool);
  sim->option_pool = NULL;
  sim->row_kernel = NULL;
  sim->dae = NULL;
}

static bool in_group(const cdae_model *model, int slot, cdae_group group) {
  return slot >= model->groups[group].first && slot < model->groups[group].first + model->groups[group].count;
}

static void check_write(cdae_sim *sim, int slot, const double *value) {
  const cdae_model *model = sim->model;
  const char *name = model->slots.items[slot].name;
  bool of_state = sim_start_index(model, slot) >= 0;
  if (!of_state && !in_group(model, slot, CDAE_INPUTS) && !in_group(model, slot, CDAE_PARAMETERS))
    fail(&sim->trap, CDAE_ERROR_USAGE,
         "`%s` is a result, and cannot be set; coordinates, rates, states, inputs and parameters can", name);
  if (value && !isfinite(*value)) fail(&sim->trap, CDAE_ERROR_USAGE, "the value for `%s` is not a finite number", name);
  if (!value && of_state && sim->advanced) fail(&sim->trap, CDAE_ERROR_USAGE, "`%s` needs a value, not NULL", name);
}

/* Ends the callbacks that give any of these inputs. */
static void drop_callbacks(cdae_sim *sim, int first, int count) {
  plant *plant = sim->plant;
  int kept = 0;
  for (int i = 0; i < plant->callbacks.count; i++) {
    callback each = plant->callbacks.items[i];
    if (each.first >= first + count || each.first + each.count <= first)
      plant->callbacks.items[kept++] = each;
    else
      ZERO(plant->held + sim->model->held.replaced + each.first, each.count);
  }
  plant->callbacks.count = kept;
}

static void write_slot(cdae_sim *sim, int slot, const double *value) {
  const cdae_model *model = sim->model;
  plant *plant = sim->plant;
  int index = sim_start_index(model, slot);
  if (in_group(model, slot, CDAE_INPUTS)) {
    index = slot - model->groups[CDAE_INPUTS].first;
    note_change(sim, CHANGED_INPUTS);
    drop_callbacks(sim, index, 1);
    plant->held[model->held.replaced + index] = value != NULL;
    plant->held[model->held.replacement + index] = value ? *value : 0;
    sampler_repeat(sim->march->sampler, index, sim->t, value != NULL);
    return;
  }
  note_change(sim, CHANGED_STATE);
  if (index < 0) {
    index = slot - model->groups[CDAE_PARAMETERS].first;
    plant->settings[model->settings.pinned + index] = value != NULL;
    plant->settings[model->settings.pinned_value + index] = value ? *value : 0;
  } else if (sim->advanced && value) {
    (index < plant->size ? sim->y : sim->wanted)[index] = *value;
    sim->held[index] = true;
  } else {
    sim->chosen[index] = value ? *value : NAN;
  }
}

void sim_write(cdae_sim *sim, slot_range slots, const double *values) {
  for (int i = 0; i < slots.count; i++) check_write(sim, slots.first + i, values ? values + i : NULL);
  sim_equip(sim);
  for (int i = 0; i < slots.count; i++) write_slot(sim, slots.first + i, values ? values + i : NULL);
}

void sim_law(cdae_sim *sim, slot_range slots, cdae_law law, void *user) {
  const cdae_model *model = sim->model;
  if (!in_group(model, slots.first, CDAE_INPUTS))
    fail(&sim->trap, CDAE_ERROR_USAGE, "`%s` is not an input, so it has no law", model->slots.items[slots.first].name);
  sim_equip(sim);
  plant *plant = sim->plant;
  RESERVE(plant->pool, plant->callbacks, plant->callbacks.count + 1);
  sim_write(sim, slots, NULL);
  if (!law) return;
  int first = slots.first - model->groups[CDAE_INPUTS].first;
  PUSH(plant->pool, plant->callbacks, (callback){first, slots.count, law, user});
  for (int i = 0; i < slots.count; i++) plant->held[model->held.replaced + first + i] = 1;
}

void sim_reset(cdae_sim *sim) {
  sim->t = 0;
  sim->started = sim->advanced = sim->row_is_current = sim->has_undo = sim->warned_of_column = false;
  sim->changed = CHANGED_NOTHING;
  sim->failure.status = CDAE_OK;
  if (!sim->march) return;
  plant *plant = sim->plant;
  double *replaced = plant->held + sim->model->held.replaced;
  ZERO(replaced, sim->model->mechanism->inputs.count);
  for (int i = 0; i < plant->callbacks.count; i++) /* a callback is a law, and stays */
    for (int k = 0; k < plant->callbacks.items[i].count; k++) replaced[plant->callbacks.items[i].first + k] = 1;
  sim->march->stopped = false;
  plant_clear_history(plant);
}
