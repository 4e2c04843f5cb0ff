#include "cli/rows.h"
#include "cli/session.h"
#include "report/stats.h"

static const flag run_flags[] = {{"--stats", "FILE", "write the solver's statistics as JSON"}, {0}};

typedef struct {
  request *request;
  cdae_sim *sim;
  rows rows;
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
  json_close(json, '}');
}

static void write_stats(const run *run, output *output) {
  json json = {.out = output->stream};
  json_open(&json, NULL, '{');
  stats_write(&json, run->sim);
  json_close(&json, '}');
  output_commit(run->request, output);
}

static void run_model(request *request) {
  double every = session_every(request);
  const cdae_model *model = session_model(request);
  run run = {.request = request, .sim = session_sim(request, model)};
  session_options(request, run.sim, accuracy_flags);
  session_options(request, run.sim, solver_flags);
  double until = session_until(request, run.sim);
  int_list slots = session_columns(request, model);
  output_list outputs = outputs_open(request, FORMAT_CSV | FORMAT_JSON, FORMAT_CSV);
  output *stats =
      flag_given(request, "--stats") ? output_open(request, flag_value(request, "--stats"), FORMAT_JSON) : NULL;
  run.rows = rows_start(request, model, slots, outputs);

  run.status = cdae_sim_run(run.sim, until, every, take_row, &run);
  session_print_warnings(request, run.sim, &run.warnings);
  rows_end(&run.rows, write_outcome, &run);
  if (run.rows.count) outputs_commit(request, &outputs);
  if (run.rows.count && stats) write_stats(&run, stats);
  session_check(request, run.sim, run.status);
}

const command run_command = {
    "run",
    "simulate a model, and write its motion",
    10,
    true,
    {time_flags, accuracy_flags, solver_flags, column_flags, run_flags, model_flags, output_flags},
    run_model};
