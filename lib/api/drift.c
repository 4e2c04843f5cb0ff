/* References, and runs measured against them. */
#include "study/drift.h"

cdae_reference *cdae_reference_new(cdae_sim *sim, double until, double every, const int *slots, size_t count,
                                   cdae_error *error) {
  if (!sim)
    error_set(error, CDAE_ERROR_USAGE, "the sim is NULL");
  else if (!(isfinite(until) && until >= 0 && isfinite(every) && every >= 0))
    error_set(error, CDAE_ERROR_USAGE, "the end time and the time between rows must be finite numbers of at least 0");
  else if (model_check_slots(sim_model(sim), slots, count, error) == CDAE_OK)
    return reference_new(sim, until, every, slots, (int)count, error);
  return NULL;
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
  if (!reference || reference->model != sim_model(sim)->source)
    return error_set(sim_error(sim), CDAE_ERROR_USAGE, "the reference is NULL, or of another model");
  return drift_measure(sim, reference, largest, row, user);
}
