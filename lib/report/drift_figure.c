/* Drift against time, and error against work. */
#include "base/text.h"
#include "report/drift.h"
#include <math.h>

enum { STYLES_OF_A_DASH = 8, MOST_POINTS = 125 };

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

static double tol_of(const drift_run *run) { return cdae_sim_stat(run->sim, "rtol"); }

/* The plots against time show only one tolerance: the one nearest to the default, 1e-8. */
static double shown_tol(const drift_report *report) {
  double best = tol_of(&report->runs.items[0]);
  for (int i = 1; i < report->runs.count; i++)
    if (fabs(log10(tol_of(&report->runs.items[i])) + 8) < fabs(log10(best) + 8)) best = tol_of(&report->runs.items[i]);
  return best;
}

static series *series_for(const drift_report *report, panel *panel, series_kind kind, const drift_run *run) {
  series *made = panel_series(panel, kind, drift_run_name(report->pool, run));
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
    if (tol_of(run) == tol) add_peaks(series_for(report, panel, SERIES_LINE, run), run, measure);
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
  panel *panel = figure_panel(figure, (panel_style){.title = "Error against work, with a point for each tolerance",
                                                    .x_label = "evaluations of the equations",
                                                    .y_label = error_label,
                                                    .log_x = true,
                                                    .log_y = true,
                                                    .height = 220});
  double tol = shown_tol(report);
  for (int i = 0; i < report->runs.count; i++) {
    const drift_run *kind = &report->runs.items[i];
    if (tol_of(kind) != tol) continue;
    series *line = series_for(report, panel, SERIES_MARKED_LINE, kind);
    for (const drift_run *run = next_tighter(report, kind, INFINITY); run;
         run = next_tighter(report, kind, tol_of(run)))
      if (run->ok) series_add(line, cdae_sim_stat(run->sim, "residuals"), run->largest[CDAE_SLOT_ERROR]);
  }
}

figure *drift_figure(const drift_report *report, const char *title) {
  pool *pool = report->pool;
  figure *made = figure_new(pool, title);
  const char *error_label = report->compared ? "largest error" : "largest error of a coordinate";
  int failures = 0;
  bool drifts[CDAE_MEASURE_COUNT] = {false};
  for (int i = 0; i < report->runs.count; i++) {
    failures += !report->runs.items[i].ok;
    for (int measure = 0; measure < CDAE_MEASURE_COUNT; measure++)
      drifts[measure] |= report->runs.items[i].largest[measure] > 0;
  }
  bool has_drift = drifts[CDAE_DRIFT] || drifts[CDAE_RATE_DRIFT];
  panel_style style = {.title = string_format(pool, "%s against time, at tolerance %s", has_drift ? "Drift" : "Error",
                                              drift_tol_text(pool, shown_tol(report))),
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
  if (failures)
    figure_note(made, string_format(pool, "%d of the %d runs failed. A run that failed has no point of error.",
                                    failures, report->runs.count));
  return made;
}
