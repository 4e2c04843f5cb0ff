#include "base/clock.h"
#include "base/text.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "cli/sweep/sweep_journal.h"
#include "cli/sweep/sweep_verify.h"
#include "cli/sweep/sweeping.h"
#include "cli/tracking.h"
#include <stdint.h>
#include <unistd.h>

static const flag vary_flags[] = {
    {"--vary", "NAME=SPEC",
     "vary a parameter or a start by 1,2,5 or LO:HI:COUNT or 20% or uniform(LO,HI) or normal(MEAN,SD); may repeat"},
    {"--resume", NULL, "finish a sweep that was killed, from its -o FILE.csv"},
    {"--summary", NULL, "in place of rows, the mean, spread and percentiles of each column over the runs"},
    {"--stats", "FILE", "write counts and times as JSON"},
    {"--verify", NULL, "estimate the error by doing up to 16 of the runs again, more tightly"},
    {"--every", "DT", "the length of the intervals of -o bands.html or .svg (default: T/200)"},
    {0}};

static const flag option_flags[] = {
    {"--runs", "N", "random draws for each point of the grid (default: 100)"},

    {"--threads", "N", "the threads that do runs (default: all cores)"},
    {"--lanes", "N", "runs side by side in vectors, for rk: 1, 2, 4 or 8 (default: the most that the CPU has)"},
    {"--after", "T", "take each run's min, max and rms from this time on (default: 0)"},
    {"--until", "T", "the end time (default: each run's duration, else 10)"},
    {0}};

static void free_sweep(void *sweep) { cdae_sweep_free(sweep); }

static void check(request *request, const cdae_sweep *sweep, cdae_status status) {
  if (status) fail_with(request->trap, cdae_sweep_error(sweep));
}

static void set_options(request *request, cdae_sweep *sweep, const flag *flags) {
  for (; flags->name; flags++) {
    const char *value = flag_value(request, flags->name);
    if (value) check(request, sweep, cdae_sweep_option(sweep, flags->name + 2, flags->value ? value : "1"));
  }
}

static void set_variations(request *request, cdae_sweep *sweep) {
  if (!flag_given(request, "--vary") && !flag_given(request, "--runs"))
    fail(request->trap, CDAE_ERROR_USAGE, "a sweep needs something to vary, such as --vary m=20%% or --vary m=1,2,5");
  const char *each = NULL;
  for (int i = 0; (each = flag_at(request, "--vary", i)); i++) {
    const char *equals = strchr(each, '=');
    if (!equals) fail(request->trap, CDAE_ERROR_USAGE, "--vary takes NAME=SPEC, such as m=20%%, not `%s`", each);
    check(request, sweep, cdae_sweep_vary(sweep, string_copy(request->pool, each, equals - each), equals + 1));
  }
}

static cdae_sweep *sweep_of(request *request, const cdae_model *model, const crew *crew) {
  cdae_error error;
  cdae_sweep *sweep = cdae_sweep_new(model, &error);
  if (!sweep) fail_with(request->trap, &error);
  pool_defer(request->pool, free_sweep, sweep);
  check(request, sweep, cdae_sweep_option(sweep, "threads", crew->usual_threads));
  set_options(request, sweep, option_flags);
  set_options(request, sweep, accuracy_flags);
  set_options(request, sweep, solver_flags);
  set_variations(request, sweep);
  int_list columns = session_columns(request, model);
  check(request, sweep, cdae_sweep_columns(sweep, columns.items, (size_t)columns.count));
  return sweep;
}

static const cdae_model *model_of(request *request) { return session_tracked(request, session_model(request)); }

cdae_sweep *sweeping_prepare(request *request, crew *crew) {
  const cdae_model *model = model_of(request);
  cdae_sweep *sweep = sweep_of(request, model, crew);
  sweep_plan plan = sweep_plan_for(request, sweep, model);
  crew->trace_size = sweep_plan_size(&plan);
  return sweep;
}

typedef struct {
  sweep_table *table;
  progress *progress;
  bool shares_terminal; /* with the rows */
  size_t runs, resumed;
  double seconds, row_seconds;
  const double *errors; /* by field, with --verify */
} collector;

/* Also called between rows, so that the bar appears and Ctrl-C works during one long run. */
static int show_progress(void *user) {
  const collector *collector = user;
  size_t wanted = collector->runs - collector->resumed;
  return progress_show(collector->progress,
                       wanted ? (double)(collector->table->report.runs - collector->resumed) / (double)wanted : 1);
}

static int take_row(void *user, const double *fields, const double *trace, const char *reason, const char *warning) {
  collector *collector = user;
  double started = clock_seconds();
  if (*warning || collector->shares_terminal) progress_clear(collector->progress);
  bool unwritable = sweep_table_add(collector->table, fields, trace, reason, warning);
  collector->row_seconds += clock_seconds() - started;
  return show_progress(collector) || unwritable;
}

static void write_stats(output *output, const collector *collector, const crew *crew) {
  json json = {.out = output->stream};
  json_open(&json, NULL, '{');
  json_string(&json, "version", cdae_version());
  json_number(&json, "runs", (double)collector->table->report.runs);
  json_number(&json, "failed", (double)collector->table->report.failed);
  json_number(&json, "resumed", (double)collector->resumed);
  json_number(&json, "warned", (double)collector->table->report.warned);
  json_number(&json, "in_lanes", crew->in_lanes);
  json_number(&json, "lanes", crew->lanes);
  json_number(&json, "threads", crew->threads);
  json_number(&json, "ranks", crew->ranks);
  json_number(&json, "seconds", collector->seconds);
  json_number(&json, "collector_seconds", collector->row_seconds + crew->receiving_seconds);
  if (collector->errors) {
    json_open(&json, "error", '{');
    for (int i = collector->table->report.ok_field + 1; i < collector->table->report.field_count; i++)
      json_number(&json, collector->table->report.names[i], collector->errors[i]);
    json_close(&json, '}');
  }
  json_close(&json, '}');
}

typedef struct {
  collector *collector;
  cdae_sweep *sweep;
  const cdae_model *model;
  const crew *crew;
} verification;

static void verify(void *argument) {
  const verification *job = argument;
  sweep_table *table = job->collector->table;
  job->collector->errors = sweep_verify(table, job->sweep, sweep_of(table->request, job->model, job->crew));
}

void sweeping_perform(request *request, crew *crew) {
  const cdae_model *model = model_of(request);
  cdae_sweep *sweep = sweep_of(request, model, crew);
  sweep_table *table = sweep_table_new(request, sweep, model);
  crew->trace_size = sweep_plan_size(&table->report.plan);
  output *stats = output_for_stats(request);
  journal journal = journal_open(table, sweep, model);
  collector collector = {.table = table,
                         .progress = progress_start(request),
                         .shares_terminal = isatty(STDOUT_FILENO),
                         .resumed = table->report.runs};
  check(request, sweep, cdae_sweep_size(sweep, &collector.runs, NULL));
  cdae_sweep_monitor(sweep, show_progress, &collector);
  double started = clock_seconds();
  cdae_error error;
  cdae_status status = crew->run(crew, sweep, collector.resumed, take_row, &collector, &error);
  collector.seconds = clock_seconds() - started;
  progress_clear(collector.progress);
  outputs_check(request, &table->outputs);
  if (status == CDAE_CANCELLED && journal.output && table->report.runs) sweep_table_keep_pictures(table);
  if (status && journal.output && table->report.runs)
    fail(request->trap, status, "%s\n%s holds the first %zu rows, and --resume goes on from there", error.message,
         journal.path, table->report.runs > table->journal_rows ? table->report.runs : table->journal_rows);
  if (status && (status != CDAE_CANCELLED || table->report.runs == 0)) fail_with(request->trap, &error);
  sweep_table_end(table);
  outputs_check(request, &table->outputs);
  if (!status && flag_given(request, "--verify")) {
    status = trap_run(request->trap, verify, &(verification){&collector, sweep, model, crew});
    error = request->trap->error;
  }
  if (stats && !status) write_stats(stats, &collector, crew);
  outputs_conclude(request, &table->outputs, status ? NULL : stats, status || table->report.failed);
  if (status) fail_with(request->trap, &error);
  if (table->report.failed)
    fail(request->trap, CDAE_ERROR_SOLVER, "%zu of %zu runs failed\nrun %zu: %s", table->report.failed,
         table->report.runs, table->report.failures.items[0].first, table->report.failures.items[0].text);
}

static cdae_status run_here(crew *crew, cdae_sweep *sweep, size_t skip, cdae_sweep_callback row, void *user,
                            cdae_error *error) {
  cdae_status status = cdae_sweep_run(sweep, skip, SIZE_MAX, row, user);
  *error = *cdae_sweep_error(sweep);
  crew->threads = cdae_sweep_stat(sweep, "threads");
  crew->lanes = cdae_sweep_stat(sweep, "lanes");
  crew->in_lanes = cdae_sweep_stat(sweep, "in_lanes");
  return status;
}

static void run_sweep(request *request) { sweeping_perform(request, &(crew){.run = run_here, .ranks = 1}); }

const command sweep_command = {
    "sweep",
    "run a model many times, with parameters and starts varied",
    70,
    true,
    {vary_flags, option_flags, track_flags, accuracy_flags, solver_flags, column_flags, model_flags, output_flags},
    run_sweep};
