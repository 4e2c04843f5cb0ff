#include "cli/running.h"

#include "base/text.h"
#include "cli/derivatives.h"
#include "cli/progress.h"
#include "cli/rows.h"
#include "cli/session.h"
#include "cli/verify.h"
#include "cli/views.h"
#include "report/events.h"
#include "report/stats.h"
#include "report/summary.h"
#include <math.h>
#include <unistd.h>

const flag run_flags[] = {{"--summary", NULL, "in place of rows: each column's last, min, max, mean and rms over time"},
                          {"--after", "T", "begin the summary at this time, once the motion has settled"},
                          {"--verify", NULL, "estimate the error of the results by a tighter second run"},
                          {"--stats", "FILE", "write the solver's statistics as JSON"},
                          {0}};

typedef struct {
  request *request;
  cdae_sim *sim;
  rows rows;
  derivatives derivatives;
  cdae_error failure; /* of those, in a row */
  views views;
  progress *progress;
  double after, until;
  bool rows_on_screen; /* which a progress bar would break up */
  verification verification;
  cdae_status status;
  int warnings; /* printed */
  event_list events;
} run;

static int take_row(void *user, const double *row) {
  run *run = user;
  if (derivatives_fill(&run->derivatives, &run->rows)) {
    run->failure = *cdae_sim_error(run->sim);
    return 1;
  }
  if (run->rows_on_screen || cdae_sim_warning(run->sim, run->warnings)) progress_clear(run->progress);
  session_print_warnings(run->request, run->sim, &run->warnings);
  views_add(&run->views, row);
  return !rows_add(&run->rows, row) || progress_show(run->progress, row[0] / run->until);
}

static void write_outcome(json *json, void *user) {
  const run *run = user;
  json_bool(json, "ok", run->status == CDAE_OK);
  if (run->status) json_string(json, "reason", cdae_sim_error(run->sim)->message);
  events_write(json, &run->events);
  json_open(json, "stats", '{');
  stats_write(json, run->sim);
  verification_write(json, &run->verification);
  json_close(json, '}');
}

static void write_stats(const run *run, output *output) {
  json json = {.out = output->stream};
  json_open(&json, NULL, '{');
  stats_write(&json, run->sim);
  verification_write(&json, &run->verification);
  json_close(&json, '}');
}

static double summary_start(request *request, double until) {
  double after = flag_number(request, "--after", 0, 0, true);
  if (flag_given(request, "--after") && !flag_given(request, "--summary"))
    fail(request->trap, CDAE_ERROR_USAGE, "--after says when a summary begins, so it needs --summary");
  if (after > 0 && after >= until)
    fail(request->trap, CDAE_ERROR_USAGE,
         "--after %.9g leaves nothing to sum up, since the run ends at %.9g\ngive a later --until", after, until);
  return after;
}

/* Runs the model and writes its summary. Returns false if the run failed before there was anything to write. */
static bool write_summary(run *run) {
  const rows *rows = &run->rows;
  double *summaries = NEW(run->request->pool, double, rows->slots.count *CDAE_SUMMARY_SIZE);
  summaries[CDAE_LAST] = NAN;
  if (run->after > 0 && (run->status = cdae_sim_advance(run->sim, run->after))) return false;
  if (cdae_sim_time(run->sim) < run->after) {
    progress_clear(run->progress);
    fail(run->request->trap, CDAE_ERROR_SOLVER, "the run stops at t = %.9g, before its summary begins at %.9g",
         cdae_sim_time(run->sim), run->after);
  }
  run->status = cdae_sim_summarize(run->sim, run->until, rows->slots.items, (size_t)rows->slots.count, summaries);
  progress_clear(run->progress);
  if (isnan(summaries[CDAE_LAST])) return false;
  for (int i = 0; i < rows->outputs.count; i++) {
    const output *output = rows->outputs.items[i];
    (output->format == FORMAT_JSON ? summary_write_json : summary_write_csv)(output->stream, rows->names,
                                                                             rows->slots.count, summaries);
  }
  return true;
}

static output_list open_outputs(request *request) {
  bool summarizes = flag_given(request, "--summary");
  bool glances =
      isatty(STDOUT_FILENO) && !flag_given(request, "-o") && !summarizes && !flag_given(request, "--sensitivity");
  output_list outputs =
      outputs_open(request, FORMAT_CSV | FORMAT_JSON | FORMAT_HTML | FORMAT_SVG, glances ? FORMAT_TEXT : FORMAT_CSV);
  for (int i = 0; i < outputs.count; i++)
    if (summarizes && (outputs.items[i]->format & (FORMAT_HTML | FORMAT_SVG)))
      fail(request->trap, CDAE_ERROR_USAGE, "--summary gives no rows to draw in %s\nwrite it to .csv or .json",
           outputs.items[i]->name);
  return outputs;
}

/* The time between rows; 0 for the library's default. A run that writes only pictures gets more rows, which makes them
 * smoother, but no more than a page can hold. */
static double default_every(const cdae_model *model, const output_list *outputs, double until) {
  for (int i = 0; i < outputs->count; i++)
    if (outputs->items[i]->format & (FORMAT_CSV | FORMAT_JSON)) return 0;
  int rows = 4000;
  while (rows > 500 && (long)rows * cdae_model_count(model, CDAE_COLUMNS) > 400000) rows /= 2;
  return until / rows;
}

void run_and_report(request *request, const cdae_model *model) {
  double every = session_every(request);
  run run = {.request = request, .sim = session_sim(request, model), .verification.model = model};
  session_options(request, run.sim, accuracy_flags);
  session_options(request, run.sim, solver_flags);
  run.until = session_until(request, run.sim);
  run.after = summary_start(request, run.until);
  int_list slots = session_columns(request, model);
  output_list outputs = open_outputs(request);
  output *stats = output_for_stats(request);
  if (every == 0) every = default_every(model, &outputs, run.until);
  run.rows = rows_start(request, model, slots, outputs);
  run.derivatives = derivatives_start(request, model, run.sim, &run.rows);
  run.views = views_start(request, model, run.sim, run.until, slots, outputs, &run.events);
  for (int i = 0; i < outputs.count; i++)
    run.rows_on_screen |= outputs.items[i]->format != FORMAT_TEXT && isatty(fileno(outputs.items[i]->stream));
  for (int i = 0; i < outputs.count; i++)
    if (outputs.items[i]->format & (FORMAT_JSON | FORMAT_HTML | FORMAT_SVG))
      events_collect(&run.events, request->pool, run.sim);
  run.progress = progress_start(request);
  progress_watch(run.progress, run.sim, run.until);

  bool has_summary = flag_given(request, "--summary") && write_summary(&run);
  if (!flag_given(request, "--summary")) run.status = cdae_sim_run(run.sim, run.until, every, take_row, &run);
  progress_clear(run.progress);
  session_print_warnings(request, run.sim, &run.warnings);
  cdae_sim_events(run.sim, NULL, NULL);
  if (run.events.left_out)
    session_warn(request, string_format(request->pool, "%ld more events are not listed", run.events.left_out));
  if (run.failure.status) fail_with(request->trap, &run.failure);
  if (run.rows.count) views_write(&run.views, run.status ? cdae_sim_error(run.sim)->message : NULL);
  if (run.status == CDAE_OK && flag_given(request, "--verify"))
    run.status = verify_and_tell(request, run.sim, run.until, every, &run.verification);
  progress_clear(run.progress);
  rows_end(&run.rows, write_outcome, &run);
  if (run.rows.count || has_summary) {
    outputs_check(request, &outputs);
    if (stats) write_stats(&run, stats);
    outputs_conclude(request, &outputs, stats, run.status != CDAE_OK);
  }
  session_check(request, run.sim, run.status);
}
