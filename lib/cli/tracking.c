#include "cli/tracking.h"

#include "base/text.h"
#include "cli/session.h"

const flag track_flags[] = {{"--track", "'A = B'", "an equation for the free inputs to meet; may repeat"},
                            {"--free", "NAMES", "what is solved for (default: all inputs)"},
                            {0}};

static void free_model(void *model) { cdae_model_free(model); }
static void free_point(void *point) { cdae_point_free(point); }

const cdae_model *session_tracked(request *request, const cdae_model *model) {
  const char *tracks = flag_joined(request, "--track", "\n");
  if (!tracks && flag_given(request, "--free")) fail(request->trap, CDAE_ERROR_USAGE, "--free needs a --track");
  if (!tracks) return model;
  cdae_error error;
  cdae_model *inverse = cdae_model_inverse(model, tracks, flag_joined(request, "--free", ","), &error);
  if (!inverse) fail_with(request->trap, &error);
  pool_defer(request->pool, free_model, inverse);
  return inverse;
}

static const cdae_point *adopt(request *request, cdae_point *point, const cdae_error *error) {
  if (!point) fail_with(request->trap, error);
  pool_defer(request->pool, free_point, point);
  for (int i = 0; cdae_point_warning(point, i); i++) session_warn(request, cdae_point_warning(point, i));
  return point;
}

const cdae_point *session_equilibrium(request *request, cdae_sim *sim) {
  cdae_error error;
  const char *tracks = flag_joined(request, "--track", "\n");
  return adopt(request, cdae_point_equilibrium(sim, tracks, flag_joined(request, "--free", ","), &error), &error);
}

const cdae_point *session_present(request *request, cdae_sim *sim) {
  cdae_error error;
  const cdae_point *point = adopt(request, cdae_point_present(sim, &error), &error);
  session_print_warnings(request, sim, &(int){0});
  return point;
}
