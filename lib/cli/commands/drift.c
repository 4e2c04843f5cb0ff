#include "report/drift.h"

#include "base/text.h"
#include "cli/output.h"
#include "cli/pages.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "report/notices.h"
#include <math.h>
#include <unistd.h>

static const flag drift_flags[] = {
    {"--tol", "X,Y", "the tolerances (default: 1e-8)"},
    {"--forms", "F,G", "some of index3, index2, index1, baumgarte, projected, baumgarte-projected and ggl"},
    {"--form", "F", "the same as --forms"},
    {"--baumgarte", "ALPHA,BETA", "gains to try; may repeat (default: from the model)"},
    {"--columns", "A,B", "measure the error of these columns (default: the coordinates)"},
    {"--summary", NULL, "leave the histories out of the JSON"},
    {"--stats", "FILE", "write that shorter JSON to a file"},
    {"--verify", NULL, "changes nothing: every run is compared with a reference"},
    {0}};

static const struct {
  const char *name;
  bool has_gains;
} forms[] = {{"index3", false},   {"index2", false},    {"index1", false},
             {"baumgarte", true}, {"projected", false}, {"baumgarte-projected", true},
             {"ggl", false}};

typedef struct {
  request *request;
  const cdae_model *model;
  word_list forms, tolerances, gains;
  drift_report report;
  progress *progress;
  cdae_status status; /* CDAE_CANCELLED after Ctrl-C */
} comparison;

/* Adds the values of a flag that may repeat, each once. Setting them on `trial` refuses a wrong one before any work. */
static void gather(request *request, cdae_sim *trial, const char *flag, const char *option, word_list *list) {
  const char *given = NULL;
  for (int i = 0; (given = flag_at(request, flag, i)); i++) {
    word_list parts = strcmp(option, "baumgarte") == 0 ? (word_list){&given, 1, 1} : split_list(request->pool, given);
    if (!parts.count) fail(request->trap, CDAE_ERROR_USAGE, "%s needs at least one value", flag);
    for (int k = 0; k < parts.count; k++) {
      session_check(request, trial, cdae_sim_option(trial, option, parts.items[k]));
      int at = 0;
      while (at < list->count && strcmp(list->items[at], parts.items[k]) != 0) at++;
      if (at == list->count) PUSH(request->pool, *list, parts.items[k]);
    }
  }
  cdae_sim_option(trial, option, NULL);
}

static bool is_wanted(const comparison *comparison, const char *form) {
  for (int i = 0; i < comparison->forms.count; i++)
    if (strcmp(comparison->forms.items[i], form) == 0) return true;
  return comparison->forms.count == 0;
}

static void warn(comparison *comparison, const char *warning) {
  PUSH(comparison->report.pool, comparison->report.warnings, warning);
  progress_clear(comparison->progress);
  session_warn(comparison->request, warning);
}

/* For the progress bar, making the reference counts as one more run. */
static int show_progress(void *user, double t) {
  const comparison *comparison = user;
  const drift_report *report = &comparison->report;
  return progress_show(comparison->progress, (report->runs.count + t / report->until) / (report->planned + 1));
}

static void free_reference(void *reference) { cdae_reference_free(reference); }

static void make_reference(comparison *comparison, cdae_sim *sim) {
  request *request = comparison->request;
  drift_report *report = &comparison->report;
  int_list slots = session_columns(request, comparison->model); /* the first is t */
  cdae_error error;
  cdae_sim_monitor(sim, show_progress, comparison);
  cdae_reference *reference = cdae_reference_new(sim, report->until, session_every(request), slots.items + 1,
                                                 report->compared ? (size_t)slots.count - 1 : 0, &error);
  if (!reference) fail_with(request->trap, &error);
  pool_defer(request->pool, free_reference, reference);
  report->reference = reference;
  if (cdae_reference_failure(reference))
    warn(comparison, string_format(request->pool,
                                   "errors are measured only until t = %.6g, where the reference "
                                   "failed: %s",
                                   cdae_reference_stat(reference, "t"), cdae_reference_failure(reference)));
}

static int keep_measures(void *user, double t, const double *measures) {
  drift_report *report = user;
  drift_run *run = &LAST(report->runs);
  PUSH(report->pool, run->times, t);
  for (int i = 0; i < CDAE_MEASURE_COUNT; i++) PUSH(report->pool, run->history[i], measures[i]);
  return 0;
}

static void add_run(comparison *comparison, int form, const char *tol, int gain) {
  request *request = comparison->request;
  drift_report *report = &comparison->report;
  cdae_sim *sim = session_sim(request, comparison->model);
  const char *gains = forms[form].has_gains && comparison->gains.count ? comparison->gains.items[gain] : NULL;
  session_check(request, sim, cdae_sim_option(sim, "form", forms[form].name));
  session_check(request, sim, cdae_sim_option(sim, "tol", tol));
  session_check(request, sim, cdae_sim_option(sim, "baumgarte", gains));
  session_options(request, sim, solver_flags);
  cdae_sim_monitor(sim, show_progress, comparison);
  PUSH(report->pool, report->runs,
       (drift_run){.form = forms[form].name, .form_index = form, .gain_index = gain, .gains = gains, .sim = sim});
  drift_run *run = &LAST(report->runs);
  cdae_status status = cdae_sim_measure(sim, report->reference, run->largest, keep_measures, report);
  if (status == CDAE_ERROR_MEMORY) session_check(request, sim, status);
  run->is_interrupted = status == CDAE_CANCELLED;
  if (run->is_interrupted) comparison->status = status;
  run->ok = status == CDAE_OK;
}

static int runs_per_tolerance(const comparison *comparison, int form) {
  if (!is_wanted(comparison, forms[form].name)) return 0;
  return forms[form].has_gains && comparison->gains.count ? comparison->gains.count : 1;
}

static void run_all(comparison *all, cdae_sim *for_reference) {
  for (int form = 0; form < COUNT_OF(forms); form++)
    all->report.planned += all->tolerances.count * runs_per_tolerance(all, form);
  all->progress = progress_start(all->request);
  make_reference(all, for_reference);
  for (int form = 0; form < COUNT_OF(forms); form++)
    for (int tol = 0; tol < all->tolerances.count; tol++)
      for (int gain = 0; gain < runs_per_tolerance(all, form) && !all->status; gain++)
        add_run(all, form, all->tolerances.items[tol], gain);
  progress_clear(all->progress);
}

/* A warning that only some of the runs gave says which. */
static void tell_run_warnings(comparison *comparison) {
  const drift_report *report = &comparison->report;
  pool *pool = report->pool;
  notices kinds = {.pool = pool};
  for (int i = 0; i < report->runs.count; i++)
    for (int k = 0; cdae_sim_warning(report->runs.items[i].sim, k); k++)
      notices_add(&kinds, cdae_sim_warning(report->runs.items[i].sim, k), (size_t)i);
  for (const notice *each = kinds.items; each < END_OF(kinds); each++) {
    const drift_run *run = &report->runs.items[each->first];
    const char *others = each->count > 1 ? string_format(pool, ", and %zu more of the runs", each->count - 1) : "";
    warn(comparison,
         each->count == (size_t)report->runs.count
             ? each->text
             : string_format(pool, "%s at %s%s: %s", drift_run_name(pool, run),
                             drift_accuracy_text(report, cdae_sim_stat(run->sim, "rtol")), others, each->text));
  }
  if (kinds.unlisted) warn(comparison, notices_rest(&kinds));
}

static void tell_warnings(comparison *comparison) {
  const drift_report *report = &comparison->report;
  double own_error = cdae_reference_stat(report->reference, "error");
  int blurred = 0;
  for (const drift_run *run = report->runs.items; run < END_OF(report->runs); run++) {
    bool matters = !(own_error < cdae_sim_stat(run->sim, "rtol") / 100);
    blurred += run->ok && matters && !(run->largest[CDAE_SLOT_ERROR] > 10 * own_error);
  }
  tell_run_warnings(comparison);
  if (blurred)
    warn(comparison,
         string_format(report->pool,
                       "the reference is good only to about %.1e, so the error of %d of the runs is uncertain; "
                       "take %s, or a shorter time if the motion is chaotic",
                       own_error, blurred, report->step > 0 ? "a longer step" : "looser tolerances"));
  if (report->step > 0 && comparison->tolerances.count > 1)
    warn(comparison, "the step is fixed, so the runs of a form take the same steps, whatever --tol gives them");
}

static void write_page(const request *request, const drift_report *report, FILE *out) {
  page page = pages_open(request, out, drift_title(report), NULL);
  drift_write_page(report, &page);
  pages_close(request, &page);
}

static void write_report(const request *request, const drift_report *report, const output *output) {
  FILE *out = output->stream;
  switch (output->format) {
  case FORMAT_CSV: drift_write_csv(report, out); break;
  case FORMAT_JSON: drift_write_json(report, out, !flag_given(request, "--summary")); break;
  case FORMAT_SVG: figure_write_svg(drift_figure(report, drift_title(report)), out); break;
  case FORMAT_HTML: write_page(request, report, out); break;
  default: drift_write_table(report, out);
  }
}

static void compare_forms(request *request) {
  comparison all = {.request = request, .model = session_model(request)};
  all.report =
      (drift_report){.pool = request->pool, .model_name = request->title, .compared = flag_value(request, "--columns")};
  cdae_sim *sim = session_sim(request, all.model);
  gather(request, sim, "--forms", "form", &all.forms);
  gather(request, sim, "--form", "form", &all.forms);
  gather(request, sim, "--tol", "tol", &all.tolerances);
  gather(request, sim, "--baumgarte", "baumgarte", &all.gains);
  if (all.tolerances.count > 1 && flag_given(request, "--rtol"))
    fail(request->trap, CDAE_ERROR_USAGE, "--rtol would replace every tolerance of --tol; give one of the two");
  if (!all.tolerances.count) PUSH(request->pool, all.tolerances, NULL);
  session_options(request, sim, solver_flags);
  double start = 0;
  session_check(request, sim, cdae_sim_get(sim, "t", &start, 1)); /* refuses options that no form could take */
  all.report.until = session_until(request, sim);
  all.report.step = flag_number(request, "--step", 0, 0, true);
  output_list outputs = outputs_open(request, FORMAT_TEXT | FORMAT_CSV | FORMAT_JSON | FORMAT_HTML | FORMAT_SVG,
                                     isatty(STDOUT_FILENO) ? FORMAT_TEXT : FORMAT_CSV);
  output *stats = output_for_stats(request);

  run_all(&all, sim);
  tell_warnings(&all);

  for (int i = 0; i < outputs.count; i++) write_report(request, &all.report, outputs.items[i]);
  outputs_check(request, &outputs);
  if (stats) drift_write_json(&all.report, stats->stream, false);
  outputs_conclude(request, &outputs, stats, all.status != CDAE_OK);
  if (all.status)
    fail(request->trap, all.status, "cancelled in run %d of %d", all.report.runs.count, all.report.planned);
}

const command drift_command = {
    "drift", "compare the forms, tolerances and gains by their drift, error and work", 40,
    true,    {drift_flags, time_flags, solver_flags, model_flags, output_flags},       compare_forms};
