/* Any bytes as a model. A small model that is accepted also finds its start and takes a few steps. */
#include "fuzz.h"

enum { MOST_SLOTS = 100, MOST_LOOKS = 3 };

static int cancel_soon(void *looks, double t) {
  (void)t;
  return ++*(int *)looks > MOST_LOOKS;
}

static void simulate(const cdae_model *model, bool explicit) {
  double slots[MOST_SLOTS];
  int looks = 0;
  cdae_sim *sim = cdae_sim_new(model, NULL);
  REQUIRE(cdae_sim_option(sim, "engine", "interpret") == CDAE_OK && cdae_sim_option(sim, "tol", "1e-3") == CDAE_OK);
  REQUIRE(cdae_sim_option(sim, "solver", explicit ? "rk" : "ida") == CDAE_OK);
  cdae_sim_monitor(sim, cancel_soon, &looks);
  if (cdae_sim_advance(sim, 0.01) || cdae_sim_read(sim, 0, slots, (size_t)cdae_model_count(model, CDAE_SLOTS)))
    require_clear_error(cdae_sim_error(sim));
  cdae_sim_free(sim);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  cdae_error error;
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_text(builder, "fuzz", size ? (const char *)data : "", size);
  cdae_model *model = cdae_builder_build(builder, &error);
  cdae_builder_free(builder);
  if (!model) {
    require_clear_error(&error);
    return 0;
  }
  int slots = cdae_model_count(model, CDAE_SLOTS);
  for (int slot = 0; slot < slots; slot++) REQUIRE(cdae_model_find(model, cdae_model_name(model, slot)) == slot);
  if (slots <= MOST_SLOTS) simulate(model, size % 2);
  cdae_model_free(model);
  return 0;
}
