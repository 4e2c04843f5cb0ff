#include "report/fit.h"
#include "cli/output.h"
#include "cli/pages.h"
#include "cli/path.h"
#include "cli/progress.h"
#include "cli/session.h"

static const flag request_flags[] = {
    {"--data", "FILE", "one record, as a table whose empty cells were not measured; may repeat"},
    {"--match", "'EXPR = COLUMN +- SD'", "what to compare; with no SD, it is estimated; may repeat"},
    {"--drive", "'INPUT = COLUMN'", "an input follows the record; may repeat"},
    {"--from", "'X = COLUMN'", "each record starts at its own first value; may repeat"},
    {"--free", "NAMES", "the parameters to find, which the records share, and each record's own start(X)"},
    {"--bounds", "NAME=LO:HI", "limits of what is free; either end may be empty; may repeat"},
    {0}};

static cdae_status (*const requests[])(cdae_fit *, const char *) = {cdae_fit_data, cdae_fit_match, cdae_fit_drive,
                                                                    cdae_fit_from, cdae_fit_vary,  cdae_fit_bounds};

static const flag option_flags[] = {
    {"--against", "COLUMN", "the column of the time (default: the first)"},
    {"--split", "T", "cut each record into pieces of this length, each with its own start; for long chaotic ones"},
    {"--threads", "N", "the threads that run records (default: all cores)"},
    {0}};

static void free_fit(void *fit) { cdae_fit_free(fit); }

static void check(request *request, const cdae_fit *fit, cdae_status status) {
  if (status) fail_with(request->trap, cdae_fit_error(fit));
}

static void set_options(request *request, cdae_fit *fit, const flag *flags) {
  for (; flags->name; flags++) {
    const char *value = flag_value(request, flags->name);
    if (value) check(request, fit, cdae_fit_option(fit, flags->name + 2, flags->value ? value : "1"));
  }
}

static cdae_fit *fit_of(request *request) {
  cdae_error error;
  cdae_fit *fit = cdae_fit_new(session_model(request), &error);
  if (!fit) fail_with(request->trap, &error);
  pool_defer(request->pool, free_fit, fit);
  const char *each = NULL;
  for (int kind = 0; kind < COUNT_OF(requests); kind++)
    for (int i = 0; (each = flag_at(request, request_flags[kind].name, i)); i++)
      check(request, fit, requests[kind](fit, each));
  for (int i = 0; (each = fit_file(fit, i)); i++)
    PUSH(request->pool, request->data_files, (data_file){.path = each, .in_other_case = true});
  set_options(request, fit, option_flags);
  set_options(request, fit, accuracy_flags);
  set_options(request, fit, solver_flags);
  return fit;
}

static void write_output(request *request, cdae_fit *fit, const output *output) {
  fit_report report = {request->pool, fit, path_name(request->model)};
  if (output->format == FORMAT_TEXT) fit_write_text(&report, output->stream);
  if (output->format == FORMAT_JSON) fit_write_json(&report, output->stream);
  if (output->format == FORMAT_CSV) fit_write_csv(&report, output->stream);
  if (output->format == FORMAT_SVG) fit_write_svg(&report, output->stream);
  if (output->format == FORMAT_MODEL) {
    const char *text = cdae_fit_model_text(fit, path_folder(request->pool, output->name));
    if (!text) fail_with(request->trap, cdae_fit_error(fit));
    fputs(text, output->stream);
  }
  if (output->format != FORMAT_HTML) return;
  page page = pages_open(request, output->stream, report.title, fit_headline(&report));
  fit_write_page(&report, &page);
  pages_close(request, &page);
}

static int show_progress(void *progress, double share) { return progress_show(progress, share); }

static void run_fit(request *request) {
  cdae_fit *fit = fit_of(request);
  output_list outputs =
      outputs_open(request, FORMAT_CSV | FORMAT_JSON | FORMAT_HTML | FORMAT_SVG | FORMAT_MODEL, FORMAT_TEXT);
  progress *progress = progress_start(request);
  cdae_fit_monitor(fit, show_progress, progress);
  cdae_status status = cdae_fit_solve(fit);
  cdae_error error = *cdae_fit_error(fit);
  cdae_fit_monitor(fit, NULL, NULL);
  progress_clear(progress);
  if (!cdae_fit_name(fit, 0)) fail_with(request->trap, &error);
  for (int i = 0; cdae_fit_warning(fit, i); i++) session_warn(request, cdae_fit_warning(fit, i));
  for (int i = 0; i < outputs.count; i++) write_output(request, fit, outputs.items[i]);
  outputs_conclude(request, &outputs, NULL, status != CDAE_OK);
  if (status) fail_with(request->trap, &error);
}

const command fit_command = {"fit",
                             "find parameters and starts from measured records",
                             72,
                             true,
                             {request_flags, option_flags, accuracy_flags, solver_flags, model_flags, output_flags},
                             run_fit};
