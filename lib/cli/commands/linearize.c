#include "cli/output.h"
#include "cli/pages.h"
#include "cli/path.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "cli/tracking.h"
#include "report/linear.h"
#include <limits.h>
#include <math.h>

static const flag linear_flags[] = {
    {"--at", "POINT", "equilibrium (default), or start: also for a steady motion"},
    {"--coordinates", "NAMES", "the independent coordinates, or expressions for them (default: the first that serve)"},
    {"--closed-loop", NULL, "keep the inputs' laws, and judge them as sampled; B is then for what is added to them"},
    {"--sample", "DT", "give A and B in discrete time, with the inputs held for this long"},
    {"--modes", "K", "give only the lowest K modes, and no matrices; for a model of any size"},
    {0}};

static void free_linear(void *linear) { cdae_linear_free(linear); }

static bool is_at_start(const request *request) {
  const char *at = flag_value(request, "--at");
  if (!at || strcmp(at, "equilibrium") == 0) return false;
  if (strcmp(at, "start") != 0)
    fail(request->trap, CDAE_ERROR_USAGE, "--at must be `equilibrium` or `start`, not `%s`", at);
  if (flag_given(request, "--track") || flag_given(request, "--free"))
    fail(request->trap, CDAE_ERROR_USAGE,
         "--track and --free choose an equilibrium, so they do not go with --at start");
  return true;
}

/* 0 for all. */
static int mode_count(const request *request) {
  double count = flag_number(request, "--modes", 0, 1, true);
  if (count != floor(count) || count > INT_MAX / 4)
    fail(request->trap, CDAE_ERROR_USAGE, "--modes takes a whole number, not `%s`", flag_value(request, "--modes"));
  if (count > 0 && (flag_given(request, "--sample") || flag_given(request, "--coordinates")))
    fail(request->trap, CDAE_ERROR_USAGE,
         "--modes gives no matrices, so it does not go with --sample or --coordinates");
  return (int)count;
}

static void write_output(request *request, const linear_report *report, const output *output) {
  if (output->format == FORMAT_TEXT) linear_write_text(report, output->stream);
  if (output->format == FORMAT_CSV) linear_write_csv(report, output->stream);
  if (output->format == FORMAT_JSON) linear_write_json(report, output->stream);
  if (output->format == FORMAT_SVG) linear_write_svg(report, output->stream);
  if (output->format != FORMAT_HTML) return;
  page page = pages_open(request, output->stream, report->title, report->subtitle);
  linear_write_page(report, &page, session_sim(request, report->model));
  pages_close(request, &page);
}

static void linearize(request *request) {
  bool at_start = is_at_start(request);
  bool closed_loop = flag_given(request, "--closed-loop");
  int modes = mode_count(request);
  double period = flag_number(request, "--sample", 0, 0, false);
  const cdae_model *model = session_model(request);
  if (!modes) linear_refuse_if_large(model, request->trap);
  output_list outputs = outputs_open(request, FORMAT_CSV | FORMAT_JSON | FORMAT_HTML | FORMAT_SVG, FORMAT_TEXT);
  cdae_sim *sim = session_sim(request, model);
  const cdae_point *point = at_start ? session_present(request, sim) : session_equilibrium(request, sim);
  cdae_error error;
  progress *progress = progress_announce(request, "finding the modes ...");
  cdae_linear *linear = modes ? cdae_linearize_modes(point, modes, closed_loop, &error)
                              : cdae_linearize(point, flag_value(request, "--coordinates"), closed_loop, &error);
  progress_clear(progress);
  if (!linear) fail_with(request->trap, &error);
  pool_defer(request->pool, free_linear, linear);
  if (period > 0 && cdae_linear_sample(linear, period, &error)) fail_with(request->trap, &error);
  for (int i = 0; cdae_linear_text(linear, "warnings", i); i++)
    session_warn(request, cdae_linear_text(linear, "warnings", i));
  const char *loop = cdae_model_count(model, CDAE_INPUTS) == 0 ? ""
                     : closed_loop                             ? ", with the inputs' laws"
                                                               : ", with the inputs' laws cut";
  linear_report report = {.pool = request->pool,
                          .model = model,
                          .point = point,
                          .linear = linear,
                          .title = path_name(request->model),
                          .subtitle = string_format(request->pool, "Linear model about the %s%s",
                                                    at_start ? "start" : "equilibrium", loop)};
  for (int i = 0; i < outputs.count; i++) write_output(request, &report, outputs.items[i]);
  outputs_commit(request, &outputs);
}

const command linearize_command = {"linearize", "give the state space, the frequencies and the modes",  61,
                                   true,        {linear_flags, track_flags, model_flags, output_flags}, linearize};
