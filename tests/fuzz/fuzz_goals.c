/* Any bytes as the settings of an optimisation, one "NAME TEXT" a line. It is posed and derived, but not solved. */
#include "fuzz.h"

#include "study/optimize/stage.h"

static const char model_text[] =
    "param m = 1\ncoord p[2] = [1, 0]\ninput u[2] = 0 within -2, 2\nstate s = 0\nrate s = u[1]\n"
    "kinetic m*dot(p', p')\nforce u on p\nconstraint rod: norm(p) = 1\n";

static void free_model(void *model) { cdae_model_free(model); }

static void derive(pool *pool, void *argument) {
  const fuzz_input *input = argument;
  cdae_model *model = cdae_model_parse(model_text, NULL);
  REQUIRE(model);
  pool_defer(pool, free_model, model);
  question asked = {"t", .until = {NAN, NAN}, .options = options_default()};
  for (char *rest = string_copy(pool, input->bytes, (long)input->size), *line = NULL; (line = strsep(&rest, "\n"));) {
    const char *name = strsep(&line, " ");
    if (*name) question_set(pool, &asked, name, line);
  }
  stage_new(pool, problem_pose(pool, model, &asked));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  cdae_error error;
  if (pool_run(derive, &(fuzz_input){(const char *)data, size}, &error)) require_clear_error(&error);
  return 0;
}
