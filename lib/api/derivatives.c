/* Sensitivities: checks of the arguments, and the trap around each call. */
#include "solve/sim.h"

typedef struct {
  const int *slots;
  size_t count;
} choice;

static void choose(cdae_sim *sim, void *argument) {
  const choice *choice = argument;
  cdae_error error;
  if (model_check_slots(sim_model(sim), choice->slots, choice->count, &error)) fail_with(sim_trap(sim), &error);
  sim_differentiate(sim, choice->slots, (int)choice->count);
}

cdae_status cdae_sim_differentiate(cdae_sim *sim, const int *slots, size_t count) {
  return sim_call(sim, choose, &(choice){slots, count});
}

typedef struct {
  int slot;
  double *values;
  size_t count;
} reading;

static void read_derivatives(cdae_sim *sim, void *argument) {
  const reading *reading = argument;
  int total = sim_model(sim)->slots.count;
  if (reading->slot < 0 || reading->slot > total || reading->count > (size_t)(total - reading->slot))
    fail(sim_trap(sim), CDAE_ERROR_USAGE, "%zu slots from slot %d do not lie among the model's %d", reading->count,
         reading->slot, total);
  if (!reading->values) fail(sim_trap(sim), CDAE_ERROR_USAGE, "the array for the derivatives is NULL");
  const double *all = sim_derivatives(sim);
  size_t choices = (size_t)sim_inspect(sim).choices;
  COPY(reading->values, all + (size_t)reading->slot * choices, reading->count * choices);
}

cdae_status cdae_sim_derivatives(cdae_sim *sim, int slot, double *values, size_t count) {
  return sim_call(sim, read_derivatives, &(reading){slot, values, count});
}

typedef struct {
  const cdae_model *model;
  const char *name;
  int *first, *count;
} lookup;

static void look_up(pool *pool, void *argument) {
  const lookup *lookup = argument;
  if (!lookup->model || !lookup->name || !lookup->first || !lookup->count)
    fail(pool_trap(pool), CDAE_ERROR_USAGE, "the model, the name or a place for the slots is NULL");
  int_list slots = {0};
  sensitivity_find(pool, lookup->model, lookup->name, &slots);
  *lookup->first = slots.items[0];
  *lookup->count = slots.count;
}

cdae_status cdae_model_find_given(const cdae_model *model, const char *name, int *first, int *count,
                                  cdae_error *error) {
  return pool_run(look_up, &(lookup){model, name, first, count}, error);
}
