#include "cli/rows.h"
#include "cli/session.h"
#include "cli/verify.h"
#include "report/stats.h"
#include "report/summary.h"
#include <math.h>

static const flag run_flags[] = {
    {"--summary", NULL, "in place of rows: each column's last, min, max, mean and rms over time"},
    {"--verify", NULL, "estimate the error of the results by a tighter second run"},
    {"--stats", "FILE", "write the solver's statistics as JSON"},
    {0}};

typedef struct {
  request *request;
  cdae_sim *sim;
  rows rows;
  verification verification;
  cdae_status status;
  int warnings; /* printed */
} run;

static int take_row(void *user, const double *row) {
  run *run = user;
  session_print_warnings(run->request, run->sim, &run->warnings);
  return !rows_add(&run->rows, row);
}

static void write_outcome(json *json, void *user) {
  const run *run = user;
  json_bool(json, "ok", run->status == CDAE_OK);
  if (run->status) json_string(json, "reason", cdae_sim_error(run->sim)->message);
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
  output_commit(run->request, output);
}

/* Returns whether the run got far enough to have one. */
static bool write_summary(run *run, double until) {
  const rows *rows = &run->rows;
  double *summaries = NEW(run->request->pool, double, rows->slots.count *CDAE_SUMMARY_SIZE);
  summaries[CDAE_LAST] = NAN;
  run->status = cdae_sim_summarize(run->sim, until, rows->slots.items, (size_t)rows->slots.count, summaries);
  if (isnan(summaries[CDAE_LAST])) return false;
  for (int i = 0; i < rows->outputs.count; i++) {
    const output *output = rows->outputs.items[i];
    (output->format == FORMAT_JSON ? summary_write_json : summary_write_csv)(output->stream, rows->names,
                                                                             rows->slots.count, summaries);
  }
  return true;
}

static void run_model(request *request) {
  double every = session_every(request);
  const cdae_model *model = session_model(request);
  run run = {.request = request, .sim = session_sim(request, model), .verification.model = model};
  session_options(request, run.sim, accuracy_flags);
  session_options(request, run.sim, solver_flags);
  double until = session_until(request, run.sim);
  int_list slots = session_columns(request, model);
  output_list outputs = outputs_open(request, FORMAT_CSV | FORMAT_JSON, FORMAT_CSV);
  output *stats =
      flag_given(request, "--stats") ? output_open(request, flag_value(request, "--stats"), FORMAT_JSON) : NULL;
  run.rows = rows_start(request, model, slots, outputs);

  bool has_summary = flag_given(request, "--summary") && write_summary(&run, until);
  if (!flag_given(request, "--summary")) run.status = cdae_sim_run(run.sim, until, every, take_row, &run);
  session_print_warnings(request, run.sim, &run.warnings);
  if (run.status == CDAE_OK && flag_given(request, "--verify"))
    run.status = verify_and_tell(request, run.sim, until, every, &run.verification);
  rows_end(&run.rows, write_outcome, &run);
  if (run.rows.count || has_summary) outputs_commit(request, &outputs);
  if ((run.rows.count || has_summary) && stats) write_stats(&run, stats);
  session_check(request, run.sim, run.status);
}

const command run_command = {
    "run",
    "simulate a model, and write its motion",
    10,
    true,
    {time_flags, accuracy_flags, solver_flags, column_flags, run_flags, model_flags, output_flags},
    run_model};
