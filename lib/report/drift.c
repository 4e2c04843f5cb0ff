#include "report/drift.h"

#include "base/text.h"
#include "report/csv.h"
#include "report/stats.h"
#include <math.h>

enum { TOL, ALPHA, BETA, STEPS, RESIDUALS, JACOBIANS, SECONDS, FIRST_MEASURE };
enum { COLUMN_COUNT = FIRST_MEASURE + CDAE_MEASURE_COUNT, FORM_WIDTH = 19 };

static const struct {
  const char *name, *heading;
  int width;
} columns[COLUMN_COUNT] = {{"tol", "tol", 6},          {"alpha", "alpha", 6},         {"beta", "beta", 6},
                           {"steps", "steps", 7},      {"residuals", "residuals", 9}, {"jacobians", "jacobians", 9},
                           {"solve_seconds", "ms", 6}, {"drift", "drift", 8},         {"rate_drift", "drift'", 8},
                           {"error", "error", 8},      {"energy_error", "energy", 8}};

/* A run that failed gets NaN as its error. The error up to the failure would make it look better than runs that
 * finished. */
static double value_in(const drift_run *run, int column) {
  if (column < FIRST_MEASURE) return cdae_sim_stat(run->sim, column == TOL ? "rtol" : columns[column].name);
  return run->ok || column < FIRST_MEASURE + CDAE_SLOT_ERROR ? run->largest[column - FIRST_MEASURE] : NAN;
}

static const char *reason_of(const drift_run *run) { return run->ok ? NULL : cdae_sim_error(run->sim)->message; }

static const char *first_line(pool *pool, const char *text) {
  return string_copy(pool, text, (long)strcspn(text, "\n"));
}

static const char *heading_of(const drift_report *report, int column) {
  return column == TOL && report->step > 0 ? "step" : columns[column].heading;
}

static const char *outcome_of(const drift_run *run) { return run->is_interrupted ? "stopped" : "failed"; }

/* The work and the drift of a run that ended early would look better than those of runs that finished. */
static const char *cell_text(const drift_report *report, const drift_run *run, int column) {
  pool *pool = report->pool;
  if (!run->ok && column >= STEPS) return outcome_of(run);
  double value = value_in(run, column);
  bool has_no_gains = !run->gains && value_in(run, ALPHA) == 0;
  if (!isfinite(value) || ((column == ALPHA || column == BETA) && has_no_gains)) return "-";
  if (column == TOL) return report->step > 0 ? string_format(pool, "%g", report->step) : drift_tol_text(pool, value);
  if (column == SECONDS) return string_format(pool, value < 1 ? "%.1f" : "%.0f", 1e3 * value);
  if (column >= FIRST_MEASURE) return value == 0 ? "0" : string_format(pool, "%.1e", value);
  return string_format(pool, column >= STEPS || value >= 100 ? "%.0f" : "%.3g", value);
}

static const char *legend_text(const drift_report *report) {
  return string_format(report->pool,
                       "drift, drift': the largest |C| and |C'| at any step. error, energy: the largest error of %s,\n"
                       "and of the energy, at any row, against a reference that is good to about %.1e and %.1e.",
                       report->compared ? report->compared : "a coordinate",
                       cdae_reference_stat(report->reference, "error"),
                       cdae_reference_stat(report->reference, "energy_error"));
}

static const char *failure_text(const drift_report *report, const drift_run *run) {
  pool *pool = report->pool;
  return string_format(pool, "%s at %s %s: %s", drift_run_name(pool, run),
                       drift_accuracy_text(report, value_in(run, TOL)), outcome_of(run),
                       first_line(pool, reason_of(run)));
}

void drift_write_table(const drift_report *report, FILE *out) {
  fprintf(out, "%s\n\n%-*s", drift_title(report), FORM_WIDTH, "form");
  for (int column = 0; column < COLUMN_COUNT; column++)
    fprintf(out, " %*s", columns[column].width, heading_of(report, column));
  for (const drift_run *run = report->runs.items; run < END_OF(report->runs); run++) {
    fprintf(out, "\n%-*s", FORM_WIDTH, run->form);
    for (int column = 0; column < (run->ok ? COLUMN_COUNT : STEPS + 1); column++)
      fprintf(out, " %*s", columns[column].width, cell_text(report, run, column));
  }
  fprintf(out, "\n\n%s\n", legend_text(report));
  for (const drift_run *run = report->runs.items; run < END_OF(report->runs); run++)
    if (!run->ok) fprintf(out, "%s\n", failure_text(report, run));
  if (drift_interruption(report)) fprintf(out, "%s\n", drift_interruption(report));
}

void drift_write_csv(const drift_report *report, FILE *out) {
  fputs("form,", out);
  for (int column = 0; column < COLUMN_COUNT; column++) csv_write_text(out, columns[column].name, ',');
  fputs("ok,t,reason\n", out);
  for (int i = 0; i < report->runs.count; i++) {
    const drift_run *run = &report->runs.items[i];
    double values[COLUMN_COUNT + 2] = {[COLUMN_COUNT] = run->ok, cdae_sim_time(run->sim)};
    for (int column = 0; column < COLUMN_COUNT; column++) values[column] = value_in(run, column);
    csv_write_text(out, run->form, ',');
    csv_write_numbers(out, values, COUNT_OF(values), ',');
    csv_write_text(out, run->ok ? "" : first_line(report->pool, reason_of(run)), '\n');
  }
}

static void write_run(json *json, const drift_run *run, bool with_history) {
  json_open(json, NULL, '{');
  stats_write(json, run->sim);
  json_number(json, "tol", value_in(run, TOL));
  json_bool(json, "ok", run->ok);
  json_string(json, "reason", reason_of(run));
  json_number(json, "t", cdae_sim_time(run->sim));
  for (int column = FIRST_MEASURE + CDAE_SLOT_ERROR; column < COLUMN_COUNT; column++)
    json_number(json, columns[column].name, value_in(run, column));
  if (with_history) {
    json_open(json, "history", '{');
    json_numbers(json, "t", run->times.items, run->times.count);
    for (int i = 0; i < CDAE_MEASURE_COUNT; i++)
      json_numbers(json, columns[FIRST_MEASURE + i].name, run->history[i].items, run->history[i].count);
    json_close(json, '}');
  }
  json_close(json, '}');
}

void drift_write_json(const drift_report *report, FILE *out, bool with_history) {
  static const char *const of_reference[] = {"tol", "t", "error", "energy_error"};
  json json = {.out = out};
  json_open(&json, NULL, '{');
  json_number(&json, "until", report->until);
  json_number(&json, "step", report->step > 0 ? report->step : NAN);
  json_bool(&json, "interrupted", drift_interruption(report) != NULL);
  json_number(&json, "planned", report->planned);
  json_number(&json, "natural_rate", cdae_reference_stat(report->reference, "natural_rate"));
  json_open(&json, "reference", '{');
  for (int i = 0; i < COUNT_OF(of_reference); i++)
    json_number(&json, of_reference[i], cdae_reference_stat(report->reference, of_reference[i]));
  json_close(&json, '}');
  json_open(&json, "warnings", '[');
  for (int i = 0; i < report->warnings.count; i++) json_string(&json, NULL, report->warnings.items[i]);
  json_close(&json, ']');
  json_open(&json, "runs", '[');
  for (int i = 0; i < report->runs.count; i++) write_run(&json, &report->runs.items[i], with_history);
  json_close(&json, ']');
  json_close(&json, '}');
}

void drift_write_page(const drift_report *report, page *page) {
  pool *pool = report->pool;
  if (drift_interruption(report)) page_failure(page, drift_interruption(report));
  for (const drift_run *run = report->runs.items; run < END_OF(report->runs); run++)
    if (!run->ok && !run->is_interrupted) page_failure(page, failure_text(report, run));
  for (int i = 0; i < report->warnings.count; i++) page_warning(page, report->warnings.items[i]);
  page_figure(page, drift_figure(report, NULL));
  LIST(const char *) cells = {0};
  PUSH(pool, cells, "form");
  for (int column = 0; column < COLUMN_COUNT; column++) PUSH(pool, cells, heading_of(report, column));
  for (const drift_run *run = report->runs.items; run < END_OF(report->runs); run++) {
    PUSH(pool, cells, run->form);
    for (int column = 0; column < COLUMN_COUNT; column++) PUSH(pool, cells, cell_text(report, run, column));
  }
  page_table(page, cells.items, report->runs.count + 1, COLUMN_COUNT + 1);
  page_paragraph(page, legend_text(report));
}
