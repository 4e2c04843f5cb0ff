/* What a saved state keeps of the motion so far. A state that is saved at an event lies on a wall or on the level of a
 * switch. The peaks tell what is rounding there, and with the count of impacts they decide where bounces end. */
#include "solve/sim/internal.h"

typedef struct {
  block block;
  int index; /* -1 where the source has no such entry, as for the turn of a ball in a tree */
} peak_place;

/* Of each entry of y. The formulations share the names of the coordinates that they have in common. */
static const peak_place *places_of_peaks(const cdae_sim *sim, pool *scratch) {
  const cdae_model *model = sim->model;
  names known = {.pool = scratch};
  for (int i = 0; i < model->source->n; i++) {
    const char *name = model_state_label(model->source, i)->name;
    names_add(&known, name, (int)strlen(name));
  }
  peak_place *places = NEW(scratch, peak_place, model->size);
  for (int i = 0; i < model->n; i++) {
    const char *name = model_state_label(model, i)->name;
    places[i] = (peak_place){BLOCK_PEAKS, names_find(&known, name, (int)strlen(name))};
    places[model->n + i] = (peak_place){BLOCK_RATE_PEAKS, places[i].index};
  }
  for (int i = 0; i < model->state_count; i++)
    places[model->first_state + i] = (peak_place){BLOCK_PEAKS, model->source->n + i};
  return places;
}

void sim_note_past(cdae_sim *sim, pool *scratch) {
  sim_settle(sim);
  if (!model_has_events(sim->model)) return;
  state *state = sim->state;
  const peak_place *places = places_of_peaks(sim, scratch);
  state_clear(state, BLOCK_PEAKS);
  state_clear(state, BLOCK_RATE_PEAKS);
  for (int i = 0; i < sim->model->size; i++)
    if (places[i].index >= 0 && sim->scales->peak[i] > 0)
      state_set(state, places[i].block, places[i].index, sim->scales->peak[i]);
  for (int i = 0; i < state->counts[BLOCK_BOUNCES]; i++) {
    double count = *contacts_bounces(sim->events->contacts, i);
    state_set(state, BLOCK_BOUNCES, i, count > 0 ? count : NAN);
  }
}

/* An entry with no value gives NaN, which fmax passes over. */
void sim_recall_past(cdae_sim *sim, pool *scratch) {
  if (!model_has_events(sim->model)) return;
  const state *state = sim->state;
  const peak_place *places = places_of_peaks(sim, scratch);
  for (int i = 0; i < sim->model->size; i++)
    if (places[i].index >= 0) sim->scales->peak[i] = fmax(state_get(state, places[i].block, places[i].index), 0);
  for (int i = 0; i < state->counts[BLOCK_BOUNCES]; i++)
    *contacts_bounces(sim->events->contacts, i) = fmax(state_get(state, BLOCK_BOUNCES, i), 0);
  sim->events->may_have_turned = true;
}
