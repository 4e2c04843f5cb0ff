/* A sweep in pictures: bands over time, and each result against what was varied. */
#include "base/text.h"
#include "report/sweep.h"
#include <math.h>

enum { RUN_COLOR = 0, FAILURE_COLOR = 1 };
enum { MOST_OWN_PANELS = 48 }; /* beyond that, a page grows too long, and the results of a column share a panel */

static size_t succeeded(const sweep_report *report) { return report->runs - report->failed; }

static const char *runs_text(pool *pool, size_t count) {
  return string_format(pool, "%zu run%s", count, count == 1 ? "" : "s");
}

const char *sweep_title(const sweep_report *report) {
  const char *part = report->runs < report->planned ? string_format(report->pool, "%zu of ", report->runs) : "";
  return string_format(report->pool, "%s: %s%s", report->title, part, runs_text(report->pool, report->planned));
}

static const char *failure_count(const sweep_report *report) {
  return string_format(report->pool, "%zu of %s failed. The bands, the dots and the summary leave them out.",
                       report->failed, runs_text(report->pool, report->runs));
}

/* ---- Over time ---- */

static void add_runs_left(const sweep_report *report, figure *figure) {
  panel *panel =
      figure_panel(figure, (panel_style){.x_label = "t", .y_label = "runs left", .origin = true, .height = 90});
  series *line = panel_series(panel, SERIES_LINE, NULL);
  size_t left = succeeded(report);
  series_add(line, 0, (double)left);
  for (int k = 0; k < report->plan.ends.count && left; k++) {
    series_add(line, report->plan.ends.items[k], (double)left);
    series_add(line, report->plan.ends.items[k], (double)(left -= report->endings[k]));
  }
}

static figure *bands_figure(const sweep_report *report, const char *title) {
  const sweep_plan *plan = &report->plan;
  figure *made = figure_new(report->pool, title);
  if (!succeeded(report) || !report->bands) return made;
  if (report->ended_early) add_runs_left(report, made);
  spread_plot(&(spread_table){report->bands, plan->names, plan->slots.count}, plan->ends, made);
  if (report->after > 0) figure_mark(made, report->after, "min, max and rms are taken from here on");
  return made;
}

static string_list bands_notes(const sweep_report *report) {
  pool *pool = report->pool;
  string_list notes = {0};
  if (!succeeded(report) || !report->bands) return notes;
  PUSH(pool, notes,
       string_format(pool, "Each band encloses all the motion within each interval of %.3g, so a fast motion fills it.",
                     report->plan.ends.items[0]));
  PUSH(pool, notes, "In an interval, 5% of the runs dip below the band \u201c5\u201395%\u201d, and 5% rise above it.");
  PUSH(pool, notes, "Half of them dip below the median, and half rise above it.");
  if (report->ended_early)
    PUSH(pool, notes,
         string_format(
             pool,
             "%zu of the %zu runs end before t = %g, by `stop when` or `duration`, and then drop out of the bands.",
             report->ended_early, succeeded(report), report->until));
  if (report->ended_late)
    PUSH(pool, notes,
         string_format(pool, "%zu of the %zu runs go on beyond t = %g, where the bands end. --until moves that.",
                       report->ended_late, succeeded(report), report->until));
  if (report->after > 0)
    PUSH(pool, notes, string_format(pool, "Each run's min, max and rms begin at the mark, t = %g.", report->after));
  if (report->plan.unplotted)
    PUSH(pool, notes, string_format(pool, "Columns not shown: %d. --columns chooses.", report->plan.unplotted));
  return notes;
}

void sweep_write_svg(const sweep_report *report, FILE *out) {
  pool *pool = report->pool;
  figure *figure = bands_figure(report, sweep_title(report));
  if (sweep_interruption(report)) figure_note(figure, sweep_interruption(report));
  if (report->failed)
    figure_note(figure, string_format(pool, "Left out, because they failed: %zu of the runs.", report->failed));
  if (report->warned)
    figure_note(figure,
                string_format(pool, "%zu of the runs gave warnings, which -o FILE.html shows.", report->warned));
  string_list notes = bands_notes(report);
  for (int i = 0; i < notes.count; i++) figure_note(figure, notes.items[i]);
  figure_write_svg(figure, out);
}

static void write_bands(const sweep_report *report, page *page) {
  string_list notes = bands_notes(report);
  if (!notes.count) return;
  text joined = {.pool = report->pool};
  for (int i = 0; i < notes.count; i++) text_format(&joined, "%s%s", i ? " " : "", notes.items[i]);
  fputs("<section class=\"bands\">\n", page->out);
  page_heading(page, "Over time");
  page_paragraph(page, text_string(&joined));
  page_figure(page, bands_figure(report, NULL));
  fputs("</section>\n", page->out);
}

/* ---- Against what was varied ---- */

static figure *scatter_figure(const sweep_report *report, pool *pool, int varied) {
  static const struct {
    const char *name;
    int color, marker;
  } measures[RESULTS_OF_A_COLUMN] = {{"last", RUN_COLOR, 0}, {"min", 2, 4}, {"max", 4, 2}, {"rms", 3, 1}};
  const scatter *scatter = report->scatters[varied];
  const char *x_label = report->names[1 + varied];
  figure *made = figure_new(pool, NULL);
  if (report->failed || report->ended_early || report->ended_late) {
    panel *panel = figure_panel(made, (panel_style){.x_label = x_label, .y_label = "t at the end", .height = 150});
    series_color(scatter_plot(scatter, RESULT_ENDED, panel, SERIES_DOTS, "succeeded"), RUN_COLOR);
    if (report->failed)
      series_color(scatter_plot(scatter, RESULT_FAILED, panel, SERIES_CROSSES, "failed"), FAILURE_COLOR);
  }
  int count = succeeded(report) ? RESULTS_OF_A_COLUMN * report->scattered.count : 0;
  bool shares = count * fmin(report->ok_field - 1, MOST_VARIED_SHOWN) > MOST_OWN_PANELS;
  panel *panel = NULL;
  for (int i = 0; i < count; i++) {
    int k = i % RESULTS_OF_A_COLUMN;
    const char *name = report->names[report->scattered.items[i / RESULTS_OF_A_COLUMN] + k];
    if (!k || !shares)
      panel = figure_panel(made, (panel_style){.x_label = x_label, .y_label = name, .height = shares ? 150 : 110});
    series *dots = scatter_plot(scatter, FIRST_RESULT + i, panel, SERIES_DOTS, shares ? measures[k].name : NULL);
    series_color(dots, measures[k].color);
    series_marker(dots, measures[k].marker);
  }
  return made;
}

static void write_scatters(const sweep_report *report, page *page) {
  int count = report->ok_field - 1;
  for (int i = 0; i < count && i < MOST_VARIED_SHOWN; i++) {
    pool *scratch = pool_child(report->pool);
    fputs("<section class=\"against\">\n", page->out);
    page_heading(page, string_format(scratch, "Against %s", report->names[1 + i]));
    page_paragraph(page, scatter_is_thinned(report->scatters[i])
                             ? "There are too many runs for a mark each. In each slice of the axis, the marks are the "
                               "runs with the lowest and the highest result, and all others lie between them."
                             : "There is a mark for each run and each of its results.");
    page_figure(page, scatter_figure(report, scratch, i));
    fputs("</section>\n", page->out);
    pool_free(scratch);
  }
  if (count > MOST_VARIED_SHOWN)
    page_paragraph(
        page, string_format(
                  report->pool,
                  "Only the first %d of the %d varied values have plots, in the order of --vary. -o FILE.csv has all.",
                  MOST_VARIED_SHOWN, count));
}

/* ---- Failures ---- */

static void write_failed_rows(const sweep_report *report, page *page) {
  pool *pool = report->pool;
  int width = report->ok_field + 2, rows = report->failed_rows.count / width;
  string_list cells = {0};
  for (int row = -1; row < rows; row++)
    for (int i = 0; i < width; i++) {
      if (i == report->ok_field || (i > MOST_VARIED_SHOWN && i < report->ok_field)) continue;
      const char *heading = i ? report->names[i] : "run";
      PUSH(pool, cells,
           row < 0 ? heading : string_format(pool, i ? "%.6g" : "%.0f", report->failed_rows.items[row * width + i]));
    }
  page_table(page, cells.items, rows + 1, cells.count / (rows + 1));
  int varied = report->ok_field - 1;
  if ((size_t)rows < report->failed || varied > MOST_VARIED_SHOWN)
    page_paragraph(
        page,
        string_format(pool, "The table has %d of these %zu runs%s. -o FILE.csv has all, each with its reason.", rows,
                      report->failed, varied > MOST_VARIED_SHOWN ? ", and only the first of the varied values" : ""));
}

static void write_failures(const sweep_report *report, page *page) {
  fputs("<section class=\"failed\">\n", page->out);
  page_heading(page, "Failed runs");
  for (int i = 0; i < report->failures.count; i++) page_paragraph(page, sweep_failure_text(report, i));
  if (report->failures.unlisted)
    page_paragraph(page, string_format(report->pool, "%zu more failed for other reasons.", report->failures.unlisted));
  write_failed_rows(report, page);
  fputs("</section>\n", page->out);
}

void sweep_write_page(const sweep_report *report, page *page) {
  if (sweep_interruption(report)) page_failure(page, sweep_interruption(report));
  if (report->failed) page_failure(page, failure_count(report));
  string_list warnings = sweep_warnings(report);
  for (int i = 0; i < warnings.count; i++) page_warning(page, warnings.items[i]);
  if (report->failed) write_failures(report, page);
  write_bands(report, page);
  write_scatters(report, page);
  if (!succeeded(report)) return;
  fputs("<section class=\"spread\">\n", page->out);
  page_heading(page, "Summary");
  page_paragraph(page,
                 string_format(report->pool, "Over the %s that succeeded. A plain name is the value at a run's end.",
                               runs_text(report->pool, succeeded(report))));
  spread_write_page(&report->summary, page);
  fputs("</section>\n", page->out);
}
