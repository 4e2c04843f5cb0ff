#include "cli/verify.h"

cdae_status verify_and_tell(request *request, cdae_sim *sim, double until, double every, verification *out) {
  const cdae_model *model = out->model;
  double *errors = NEW(request->pool, double, cdae_model_count(model, CDAE_COLUMNS));
  cdae_status status = cdae_sim_verify(sim, until, every, errors);
  if (status) return status;
  out->errors = errors;
  static const struct {
    cdae_group group;
    const char *name;
  } groups[] = {{CDAE_COORDINATES, "coordinate"},
                {CDAE_RATES, "rate"},
                {CDAE_STATES, "state"},
                {CDAE_MULTIPLIERS, "multiplier"},
                {CDAE_OUTPUTS, "output"}};
  for (int i = 0; i < COUNT_OF(groups) && !flag_given(request, "--quiet"); i++) {
    int first = cdae_model_first(model, groups[i].group);
    int end = first + cdae_model_count(model, groups[i].group);
    int worst = first;
    for (int slot = first; slot < end; slot++)
      if (errors[slot] > errors[worst]) worst = slot;
    if (first < end)
      fprintf(stderr, "verify: the largest error of any %s is about %.2g, in `%s`\n", groups[i].name, errors[worst],
              cdae_model_name(model, worst));
  }
  return CDAE_OK;
}

void verification_write(json *json, const verification *verification) {
  if (!verification->errors) return;
  json_open(json, "error", '{');
  for (int slot = 0; slot < cdae_model_count(verification->model, CDAE_COLUMNS); slot++)
    json_number(json, cdae_model_name(verification->model, slot), verification->errors[slot]);
  json_close(json, '}');
}
