/* References, and runs measured against them. */
#include "study/drift.h"

typedef struct {
  cdae_reference *reference;
  cdae_sim *sim;
  const int *slots;
  size_t count;
} order;

static void make_reference(void *argument) {
  const order *order = argument;
  cdae_reference *reference = order->reference;
  trap *trap = &reference->trap;
  if (!order->sim) fail(trap, CDAE_ERROR_USAGE, "the sim is NULL");
  if (!(isfinite(reference->until) && reference->until >= 0 && isfinite(reference->every) && reference->every >= 0))
    fail(trap, CDAE_ERROR_USAGE, "the end time and the time between rows must be finite numbers of at least 0");
  int total = sim_model(order->sim)->slots.count;
  if (order->count && (!order->slots || order->count > (size_t)total))
    fail(trap, CDAE_ERROR_USAGE, "the array of slots is NULL, or its count is wrong");
  for (size_t i = 0; i < order->count; i++)
    if (order->slots[i] < 0 || order->slots[i] >= total)
      fail(trap, CDAE_ERROR_USAGE, "the model has no slot %d", order->slots[i]);
  reference_make(reference, order->sim, order->slots, (int)order->count);
}

cdae_reference *cdae_reference_new(cdae_sim *sim, double until, double every, const int *slots, size_t count,
                                   cdae_error *error) {
  cdae_reference *made = handle_new(sizeof *made, error);
  if (!made) return NULL;
  made->until = until;
  made->every = every;
  return handle_fill(made, make_reference, &(order){made, sim, slots, count}, error);
}

void cdae_reference_free(cdae_reference *reference) { handle_free(reference); }

double cdae_reference_stat(const cdae_reference *reference, const char *name) {
  if (!reference || !name) return NAN;
  if (strcmp(name, "tol") == 0) return reference->tol;
  if (strcmp(name, "t") == 0) return reference->t;
  if (strcmp(name, "natural_rate") == 0) return reference->natural_rate;
  if (strcmp(name, "error") == 0) return reference->own[CDAE_SLOT_ERROR];
  return strcmp(name, "energy_error") == 0 ? reference->own[CDAE_ENERGY_ERROR] : NAN;
}

const char *cdae_reference_failure(const cdae_reference *reference) {
  return reference && reference->failure.status ? reference->failure.message : NULL;
}

cdae_status cdae_sim_measure(cdae_sim *sim, const cdae_reference *reference, double *largest, cdae_measure_callback row,
                             void *user) {
  if (!sim) return CDAE_ERROR_USAGE;
  if (!reference || reference->model != sim_model(sim))
    return error_set(sim_error(sim), CDAE_ERROR_USAGE, "the reference is NULL, or of another model");
  return drift_measure(sim, reference, largest, row, user);
}
