/* Any bytes as a URDF file. What is accepted must be a tree of finite numbers, and must give a model or a clear error.
 */
#include "fuzz.h"

#include "urdf/urdf.h"
#include <math.h>

static void describe(pool *pool, void *argument) {
  const fuzz_input *input = argument;
  source text = {.name = "fuzz", .text = text_decode(pool, "fuzz", input->bytes, (long)input->size), .folder = ""};
  urdf_slips slips;
  urdf_robot robot = urdf_read(pool, &text, &slips);
  REQUIRE(robot.count > 0 && robot.items[0].parent == URDF_NONE);
  for (int k = 1; k < robot.count; k++) {
    const urdf_link *link = &robot.items[k];
    REQUIRE(link->parent >= 0 && link->parent < k && link->mass >= 0 && isfinite(link->frame.origin.x));
    REQUIRE(link->joint.lower <= link->joint.upper && link->joint.effort > 0);
    REQUIRE(link->joint.leader == URDF_NONE || robot.items[link->joint.leader].joint.leader == URDF_NONE);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  cdae_error error;
  fuzz_input input = {size ? (const char *)data : "", size};
  if (pool_run(describe, &input, &error)) {
    require_clear_error(&error);
    return 0;
  }
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_text(builder, "fuzz", input.bytes, size);
  cdae_model *model = cdae_builder_build(builder, &error);
  cdae_builder_free(builder);
  if (!model) require_clear_error(&error);
  for (int slot = 0; slot < cdae_model_count(model, CDAE_SLOTS); slot++)
    REQUIRE(cdae_model_find(model, cdae_model_name(model, slot)) == slot);
  cdae_model_free(model);
  return 0;
}
