/* Any bytes as a command line, one word a line. Its flags go on to the library's options, --set and --columns. */
#include "fuzz.h"

#include "cli/request.h"
#include <math.h>

static const flag option_flags[] = {{"--tol", "X", ""},       {"--rtol", "X", ""},        {"--atol", "X", ""},
                                    {"--form", "F", ""},      {"--baumgarte", "A,B", ""}, {"--solver", "S", ""},
                                    {"--step", "H", ""},      {"--engine", "E", ""},      {"--until", "T", ""},
                                    {"--columns", "A,B", ""}, {"--keep-start", NULL, ""}, {0}};
static const command fuzzed = {.name = "run", .takes_model = true, .flags = {option_flags, model_flags, output_flags}};
static const char model_text[] = "const N = 2\nparam m = 1\nparam k[2] = [1, m]\ncoord p[2]\ninput u = 0\n"
                                 "kinetic m*dot(p', p')\nforce u*k on p\n";

static void use_flags(const request *request, const cdae_model *model) {
  cdae_sim *sim = cdae_sim_new(model, NULL);
  for (int i = 0; i < request->flags.count; i++) {
    given_flag given = request->flags.items[i];
    if (cdae_sim_option(sim, given.flag->name + 2, given.value)) require_clear_error(cdae_sim_error(sim));
    if (cdae_sim_option(sim, given.value, request->model)) require_clear_error(cdae_sim_error(sim));
    if (cdae_sim_set(sim, given.value, &(double){1}, 1)) require_clear_error(cdae_sim_error(sim));
  }
  REQUIRE(cdae_sim_stat(sim, "rtol") > 0 && cdae_sim_stat(sim, "rtol") < 1);
  REQUIRE(cdae_sim_setting(sim, "form") && cdae_sim_setting(sim, "solver"));
  cdae_sim_free(sim);
}

/* Each value is also tried as each request of a fit. */
static void ask_a_fit(const request *request, const cdae_model *model) {
  static cdae_status (*const asks[])(cdae_fit *, const char *) = {cdae_fit_match, cdae_fit_drive, cdae_fit_from,
                                                                  cdae_fit_vary, cdae_fit_bounds};
  cdae_fit *fit = cdae_fit_new(model, NULL);
  for (int i = 0; i < request->flags.count; i++)
    for (int k = 0; k < COUNT_OF(asks); k++)
      if (asks[k](fit, request->flags.items[i].value)) require_clear_error(cdae_fit_error(fit));
  cdae_fit_free(fit);
}

static void parse(pool *pool, void *argument) {
  const fuzz_input *input = argument;
  LIST(char *) words = {0};
  char *rest = string_copy(pool, input->bytes, (long)input->size);
  for (int i = 0; i < 2; i++) PUSH(pool, words, string_copy(pool, "run", 3));
  while (rest) PUSH(pool, words, strsep(&rest, "\n"));
  request request = request_parse(pool, &fuzzed, words.count, words.items);
  double until = flag_number(&request, "--until", 1, 0, true);
  REQUIRE(isfinite(until) && until >= 0);
  REQUIRE(!flag_given(&request, "--columns") || split_list(pool, flag_value(&request, "--columns")).count > 0);

  cdae_error error;
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_text(builder, "model", model_text, strlen(model_text));
  for (int i = 0; flag_at(&request, "--set", i); i++) cdae_builder_set(builder, "%s", flag_at(&request, "--set", i));
  cdae_model *model = cdae_builder_build(builder, &error);
  cdae_builder_free(builder);
  if (!model) fail_with(request.trap, &error);
  use_flags(&request, model);
  ask_a_fit(&request, model);
  cdae_model_free(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  cdae_error error;
  if (pool_run(parse, &(fuzz_input){(const char *)data, size}, &error)) require_clear_error(&error);
  return 0;
}
