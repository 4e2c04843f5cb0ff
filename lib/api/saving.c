/* Saving and restoring a sim's state. */
#include "study/snapshot.h"

typedef struct {
  pool *scratch;
  const char *saved;
  char *buffer;
  size_t capacity, size;
} saving;

static void save(cdae_sim *sim, void *argument) {
  saving *request = argument;
  request->scratch = pool_child(sim_pool(sim));
  const char *text = snapshot_write(sim, request->scratch);
  request->size = strlen(text) + 1;
  if (request->buffer && request->size > request->capacity)
    fail(sim_trap(sim), CDAE_ERROR_USAGE, "the saved state takes %zu bytes, and the buffer has %zu", request->size,
         request->capacity);
  if (request->buffer) COPY(request->buffer, text, request->size);
}

cdae_status cdae_sim_save(cdae_sim *sim, char *buffer, size_t capacity, size_t *size) {
  saving request = {.buffer = buffer, .capacity = capacity};
  cdae_status status = sim_call(sim, save, &request);
  pool_free(request.scratch);
  if (size) *size = request.size;
  return status;
}

static void restore(cdae_sim *sim, void *argument) {
  saving *request = argument;
  if (!request->saved) fail(sim_trap(sim), CDAE_ERROR_USAGE, "the saved state is NULL");
  request->scratch = pool_child(sim_pool(sim));
  snapshot_restore(sim, request->scratch, request->saved);
}

cdae_status cdae_sim_restore(cdae_sim *sim, const char *saved) {
  saving request = {.saved = saved};
  cdae_status status = sim_call(sim, restore, &request);
  pool_free(request.scratch);
  return status;
}
