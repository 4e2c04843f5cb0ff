#include "base/text.h"
#include "cli/progress.h"
#include "cli/rows.h"
#include "cli/session.h"
#include "cli/views.h"
#include "report/optimum.h"
#include "report/stats.h"
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const flag problem_flags[] = {
    {"--minimize", "EXPR", "the cost: of integral(...) terms, and of values at the end, such as t"},
    {"--final", "'A = B'", "an equality or a bound (<=, >=) at the end; may repeat"},
    {"--always", "'A <= B'", "a bound or an equality at all times; may repeat"},
    {"--until", "T|LO:HI", "a fixed or a free end time (default: the model's duration, else 10)"},
    {"--free", "NAMES", "the inputs, parameters and starts to choose (default: all inputs)"},
    {"--bounds", "NAME=LO:HI", "of something free; either side may be left out; may repeat"},
    {"--accuracy", "X", "of the cost, relative to its size; the conditions hold to a tenth of it (default: 1e-6)"},
    {0}};

static const flag check_flags[] = {
    {"--tol", "X", "the tolerance of the run that checks the answer (default: 1e-10)"},
    {"--solver", "S", "of that run: rk or ida (default: rk, unless the model is stiff)"},
    {"--formulation", "F", "of bodies: auto (default), in joint coordinates where that is faster, or absolute"},
    {"--engine", "E", "of that run: auto (default), native or interpret"},
    {0}};

static const flag row_flags[] = {
    {"--every", "DT", "the time between rows (default: T/500, and more where `table` needs them to replay the inputs)"},
    {0}};

typedef struct {
  request *request;
  cdae_problem *problem;
  progress *progress;
  optimum_report *report;
  rows rows;
  views views;
} job;

static void free_problem(void *problem) { cdae_problem_free(problem); }

static void check(const job *job, cdae_status status) {
  if (status) fail_with(job->request->trap, cdae_problem_error(job->problem));
}

static void pose(job *job, const cdae_model *model) {
  request *request = job->request;
  cdae_error error;
  if (!(job->problem = cdae_problem_new(model, &error))) fail_with(request->trap, &error);
  pool_defer(request->pool, free_problem, job->problem);
  if (flag_at(request, "--minimize", 1))
    fail(request->trap, CDAE_ERROR_USAGE, "there is one cost, but --minimize is given twice\nadd the two up");
  const flag *lists[] = {problem_flags, check_flags};
  for (int k = 0; k < COUNT_OF(lists); k++)
    for (const flag *each = lists[k]; each->name; each++)
      for (int i = 0; flag_at(request, each->name, i); i++)
        check(job, cdae_problem_set(job->problem, each->name + 2, flag_at(request, each->name, i)));
}

static int show_progress(void *user) {
  const job *job = user;
  const cdae_problem *problem = job->problem;
  char line[120];
  double cost = cdae_problem_stat(problem, "cost");
  int length = format_into(line, sizeof line, "mesh %.0f, %.0f intervals, iteration %.0f: miss %.1e, ",
                           cdae_problem_stat(problem, "meshes"), cdae_problem_stat(problem, "intervals"),
                           cdae_problem_stat(problem, "iterations"), cdae_problem_stat(problem, "violation"));
  format_into(line + length, sizeof line - (size_t)length, isnan(cost) ? "seeking any motion" : "cost %.7g", cost);
  return progress_say(job->progress, line);
}

static int take_row(void *user, const double *row) {
  job *job = user;
  return !rows_add(&job->rows, row) || progress_interrupted(job->request);
}

static int show_row(void *user, const double *row) {
  views *views = user;
  views_add(views, row);
  return progress_interrupted(views->request);
}

static void write_outcome(json *json, void *user) {
  const job *job = user;
  json_bool(json, "ok", true);
  optimum_write_json(json, job->report);
  stats_write_warnings(json, cdae_problem_sim(job->problem));
  json_open(json, "stats", '{');
  stats_write(json, cdae_problem_sim(job->problem));
  json_close(json, '}');
}

/* The answer's model has more slots than the user's. */
static int_list answer_slots(const cdae_model *model, const cdae_model *answer, int_list slots) {
  for (int i = 0; i < slots.count; i++)
    slots.items[i] = cdae_model_find(answer, cdae_model_name(model, slots.items[i]));
  return slots;
}

static void run_optimize(request *request) {
  /* An idle thread of OpenBLAS burns more time than a small problem takes, and their number changes the last bits. */
  if (!request->host) setenv("OPENBLAS_NUM_THREADS", "1", 1);
  const cdae_model *model = session_model(request);
  job job = {.request = request};
  pose(&job, model);
  double every = session_every(request);
  int_list slots = session_columns(request, model);
  bool glances = isatty(STDOUT_FILENO) && !flag_given(request, "-o");
  output_list outputs =
      outputs_open(request, FORMAT_CSV | FORMAT_JSON | FORMAT_HTML | FORMAT_SVG, glances ? FORMAT_TEXT : FORMAT_CSV);
  job.progress = progress_start(request);
  cdae_problem_monitor(job.problem, show_progress, &job);
  cdae_status status = cdae_problem_solve(job.problem);
  progress_clear(job.progress);
  check(&job, status);

  cdae_sim *sim = cdae_problem_sim(job.problem);
  const cdae_model *answer = cdae_problem_model(job.problem);
  slots = answer_slots(model, answer, slots);
  job.report = optimum_report_new(request->pool, job.problem);
  job.rows = rows_start(request, answer, slots, outputs);
  job.views = views_start_optimum(request, answer, sim, slots, outputs, job.report);
  status = cdae_problem_run(job.problem, every, take_row, &job);
  session_print_warnings(request, sim, &(int){0});
  outputs_check(request, &outputs);
  check(&job, status);
  if (job.views.page || job.views.figure || job.views.summary) optimum_show(job.report, every, show_row, &job.views);
  views_write(&job.views, NULL);
  rows_end(&job.rows, write_outcome, &job);
  outputs_commit(request, &outputs);
  bool is_shown = glances && !flag_given(request, "--json");
  if (is_shown || (!flag_given(request, "--quiet") && !flag_given(request, "--json")))
    optimum_write_text(is_shown ? stdout : stderr, job.report);
}

const command optimize_command = {"optimize",
                                  "find the best motion or design",
                                  64,
                                  true,
                                  {problem_flags, check_flags, row_flags, column_flags, model_flags, output_flags},
                                  run_optimize};
