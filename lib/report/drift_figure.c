/* Drift against time, and error against work. */
#include "base/text.h"
#include "report/drift.h"
#include <math.h>

enum { STYLES_OF_A_DASH = 8, DASHES = 4, MOST_POINTS = 125 };

const char *drift_title(const drift_report *report) {
  return string_format(report->pool, "Drift of %s, until t = %g", report->model_name, report->until);
}

const char *drift_run_name(pool *pool, const drift_run *run) {
  return run->gains ? string_format(pool, "%s (%s)", run->form, run->gains) : run->form;
}

const char *drift_tol_text(pool *pool, double tol) {
  int power = (int)floor(log10(tol) + 1e-9);
  return string_format(pool, "%.3ge%d", tol / pow(10, power), power);
}

const char *drift_accuracy_text(const drift_report *report, double tol) {
  if (report->step > 0) return string_format(report->pool, "a step of %g", report->step);
  return string_format(report->pool, "tolerance %s", drift_tol_text(report->pool, tol));
}

const char *drift_interruption(const drift_report *report) {
  if (!LAST(report->runs).is_interrupted) return NULL;
  return string_format(report->pool, "The comparison was interrupted in run %d of %d.", report->runs.count,
                       report->planned);
}

static double tol_of(const drift_run *run) { return cdae_sim_stat(run->sim, "rtol"); }

/* The plots against time show only one tolerance: the one nearest to the default, 1e-8. */
static double shown_tol(const drift_report *report) {
  double best = tol_of(&report->runs.items[0]);
  for (int i = 1; i < report->runs.count; i++)
    if (fabs(log10(tol_of(&report->runs.items[i])) + 8) < fabs(log10(best) + 8)) best = tol_of(&report->runs.items[i]);
  return best;
}

static series *series_for(const drift_report *report, panel *panel, series_kind kind, const drift_run *run,
                          bool is_whole) {
  const char *name = drift_run_name(report->pool, run);
  if (!is_whole) name = string_format(report->pool, "%s, %s", name, run->is_interrupted ? "stopped" : "failed");
  series *made = panel_series(panel, kind, name);
  series_marker(made, run->gain_index);
  series_color(made, run->form_index + STYLES_OF_A_DASH * run->gain_index);
  return made;
}

/* Plots the largest value of every few rows. Otherwise each pass of C through 0 would be a spike downwards on the log
 * axis. */
static void add_peaks(series *line, const drift_run *run, int measure) {
  int stride = 1 + (run->times.count - 2) / MOST_POINTS;
  double peak = 0;
  for (int i = 0; i < run->times.count; i++) {
    peak = fmax(peak, run->history[measure].items[i]);
    if (i % stride && i < run->times.count - 1) continue;
    if (peak > 0 && i == stride && !(run->history[measure].items[0] > 0)) series_add(line, 0, peak);
    if (peak > 0) series_add(line, run->times.items[i], peak);
    peak = 0;
  }
}

static void add_history(const drift_report *report, figure *figure, int measure, panel_style style) {
  double tol = shown_tol(report);
  panel *panel = figure_panel(figure, style);
  for (int i = 0; i < report->runs.count; i++) {
    const drift_run *run = &report->runs.items[i];
    if (tol_of(run) == tol) add_peaks(series_for(report, panel, SERIES_LINE, run, run->ok), run, measure);
  }
}

/* The run of the same form and gains with the next tolerance below; NULL after the tightest. */
static const drift_run *next_tighter(const drift_report *report, const drift_run *kind, double tol) {
  const drift_run *next = NULL;
  for (int i = 0; i < report->runs.count; i++) {
    const drift_run *run = &report->runs.items[i];
    if (run->form_index == kind->form_index && run->gain_index == kind->gain_index && tol_of(run) < tol &&
        (!next || tol_of(run) > tol_of(next)))
      next = run;
  }
  return next;
}

static void add_work(const drift_report *report, figure *figure, const char *error_label) {
  const char *points = report->step > 0 ? string_format(report->pool, "at %s", drift_accuracy_text(report, NAN))
                                        : "with a point for each tolerance";
  panel *panel =
      figure_panel(figure, (panel_style){.title = string_format(report->pool, "Error against work, %s", points),
                                         .x_label = "residuals",
                                         .y_label = error_label,
                                         .log_x = true,
                                         .log_y = true,
                                         .height = 220});
  double tol = shown_tol(report);
  for (int i = 0; i < report->runs.count; i++) {
    const drift_run *kind = &report->runs.items[i];
    if (tol_of(kind) != tol) continue;
    series *line = NULL;
    for (const drift_run *run = next_tighter(report, kind, INFINITY); run;
         run = next_tighter(report, kind, tol_of(run))) {
      if (!run->ok) continue;
      if (!line) line = series_for(report, panel, SERIES_MARKED_LINE, kind, true);
      series_add(line, cdae_sim_stat(run->sim, "residuals"), run->largest[CDAE_SLOT_ERROR]);
    }
  }
}

/* A page has more colours than a file of its own, and shows the warnings itself. */
static void add_notes(const drift_report *report, figure *figure, bool is_alone) {
  pool *pool = report->pool;
  int failures = 0;
  bool repeats = false;
  for (const drift_run *run = report->runs.items; run < END_OF(report->runs); run++) {
    failures += !run->ok && !run->is_interrupted;
    repeats |= run->gain_index >= DASHES;
  }
  if (drift_interruption(report)) figure_note(figure, drift_interruption(report));
  if (failures)
    figure_note(figure, string_format(pool, "%d of the %d runs failed. A run that failed has no point of error.",
                                      failures, report->runs.count));
  if (is_alone && report->warnings.count) figure_note(figure, "There are warnings, which -o FILE.html shows.");
  if (is_alone && repeats)
    figure_note(figure, "With so many gains, the dashes and then the marks repeat. Four pairs at a time stay apart.");
}

figure *drift_figure(const drift_report *report, const char *title) {
  pool *pool = report->pool;
  figure *made = figure_new(pool, title);
  const char *error_label = report->compared ? "largest error" : "largest error of a coordinate";
  bool drifts[CDAE_MEASURE_COUNT] = {false};
  for (int i = 0; i < report->runs.count; i++) {
    for (int measure = 0; measure < CDAE_MEASURE_COUNT; measure++)
      drifts[measure] |= report->runs.items[i].largest[measure] > 0;
  }
  bool has_drift = drifts[CDAE_DRIFT] || drifts[CDAE_RATE_DRIFT];
  panel_style style = {.title = string_format(pool, "%s against time, at %s", has_drift ? "Drift" : "Error",
                                              drift_accuracy_text(report, shown_tol(report))),
                       .x_label = "t",
                       .log_y = true,
                       .height = 190};
  const char *const labels[] = {"largest |C|", "largest |C\u2032|", error_label};
  for (int measure = 0; measure < COUNT_OF(labels); measure++) {
    if (measure == CDAE_SLOT_ERROR ? has_drift : !drifts[measure]) continue;
    style.y_label = labels[measure];
    add_history(report, made, measure, style);
    style.title = NULL;
  }
  add_work(report, made, error_label);
  add_notes(report, made, title != NULL);
  return made;
}
