/* A fit in pictures: for each record and match, the data with the model's curve, and the residuals below them. */
#include "base/text.h"
#include "report/figure/figure.h"
#include "report/fit.h"
#include "study/fit/fit.h"

enum { PANELS_ON_A_PAGE = 120, PANELS_IN_A_PICTURE = 24 };

/* The model's curve has more intervals than it has pixels, and than the record has samples. */
enum { INTERVALS_OF_A_SAMPLE = 2, LEAST_INTERVALS = 750, MOST_INTERVALS = 200000 };

enum { DATA_COLOR = 1, MODEL_COLOR = 0, BAND_COLOR = 2 };

/* The line visits both extremes of each interval, the nearer first, so it loses no peak between two samples. */
static void add_curve(series *line, const fit_outline *outline, double origin, int index, int match_count) {
  double y = outline->ranges[2L * index], width = outline->length / outline->count;
  for (long k = 0; k < outline->count; k++) {
    const double *range = outline->ranges + 2 * (k * match_count + index);
    int first = fabs(range[1] - y) < fabs(range[0] - y);
    series_add(line, origin + width * (double)k, range[first]);
    series_add(line, origin + width * (double)(k + 1), y = range[!first]);
  }
}

static void add_match(const fit_report *report, figure *figure, int record, int index, const fit_outline *outline) {
  const fit_problem *problem = report->fit->solved;
  const fit_match *match = &problem->matches.items[index];
  const double_list *curve = &problem->curves[(long)record * problem->matches.count + index];
  if (!curve->count) return;
  const char *title = string_format(report->pool, "%s = %s, in %s", match->link.left, match->link.column,
                                    fit_record_name(report, record));
  panel *above =
      figure_panel(figure, (panel_style){.title = title, .x_label = "t", .y_label = match->link.column, .height = 190});
  series *measured = panel_series(above, SERIES_DOTS, "measured"), *fitted = panel_series(above, SERIES_LINE, "fit");
  panel *below = figure_panel(figure, (panel_style){.x_label = "t", .y_label = "measured − fit", .height = 100});
  series *band = panel_series(below, SERIES_BAND, isnan(match->link.sd) ? "±2 estimated SD" : "±2 stated SD");
  series *residuals = panel_series(below, SERIES_DOTS, "residual");
  series_color(measured, DATA_COLOR);
  series_color(residuals, DATA_COLOR);
  series_color(fitted, MODEL_COLOR);
  series_color(band, BAND_COLOR);
  for (const double *row = curve->items; row < END_OF(*curve); row += 3) {
    series_add(measured, row[0], row[1]);
    series_add(residuals, row[0], row[1] - row[2]);
  }
  series_add_band(band, curve->items[0], -2 * match->sd, 2 * match->sd);
  series_add_band(band, curve->items[curve->count - 3], -2 * match->sd, 2 * match->sd);
  add_curve(fitted, outline, problem->records.items[record].origin, index, problem->matches.count);
}

static void add_record(const fit_report *report, pool *pool, figure *figure, int record) {
  const fit_problem *problem = report->fit->solved;
  const fit_record *own = &problem->records.items[record];
  double wanted = (double)INTERVALS_OF_A_SAMPLE * own->count / problem->matches.count;
  fit_outline outline =
      fit_outline_of(problem, pool, record, (int)smaller(larger(wanted, LEAST_INTERVALS), MOST_INTERVALS));
  for (int i = 0; i < problem->matches.count; i++) add_match(report, figure, record, i, &outline);
  if (problem->present->horizons[record] < own->count)
    figure_note(figure, string_format(report->pool, "%s is fitted only until t = %.6g.",
                                      fit_record_name(report, record), own->origin + outline.length));
}

/* Sets `note` to what is left out, or to NULL. */
static int shown_records(const fit_report *report, int panels, const char **note) {
  const fit_problem *problem = report->fit->solved;
  int shown = (int)larger(1, floor(panels / (2.0 * problem->matches.count))), all = problem->records.count;
  *note = shown < all
              ? string_format(report->pool, "The first %d of %d records are shown; -o FILE.csv has all.", shown, all)
              : NULL;
  return shown < all ? shown : all;
}

void fit_write_svg(const fit_report *report, FILE *out) {
  const fit_problem *problem = report->fit->solved;
  figure *figure = figure_new(report->pool, string_format(report->pool, "Fit of %s%s", report->title,
                                                          problem->unfinished ? ", NOT CONVERGED" : ""));
  const char *note = NULL;
  for (int record = 0, shown = shown_records(report, PANELS_IN_A_PICTURE, &note); record < shown; record++)
    add_record(report, report->pool, figure, record);
  const char *doubts = problem->warnings.count ? " There are warnings, which -o FILE.html shows." : "";
  figure_note(figure, string_format(report->pool, "%s.%s", fit_headline(report), doubts));
  if (note) figure_note(figure, note);
  figure_write_svg(figure, out);
}

void fit_write_page(const fit_report *report, page *page) {
  const fit_problem *problem = report->fit->solved;
  if (problem->unfinished)
    page_failure(page, string_format(report->pool, "The fit has not converged: %s", problem->unfinished));
  for (int i = 0; i < problem->warnings.count; i++) page_warning(page, problem->warnings.items[i]);
  fputs("<div class=\"split\">\n<section>\n", page->out);
  titled_table_list tables = fit_tables(report);
  for (const titled_table *each = tables.items; each < END_OF(tables); each++) {
    page_heading(page, each->title);
    page_table(page, each->cells.items, each->cells.count / each->columns, each->columns);
  }
  if (fit_omission(report)) page_paragraph(page, fit_omission(report));
  fputs("</section>\n<section>\n", page->out);
  page_heading(page, "Data, fit and residuals");
  const char *note = NULL;
  for (int record = 0, shown = shown_records(report, PANELS_ON_A_PAGE, &note); record < shown; record++) {
    pool *scratch = pool_child(report->pool);
    figure *figure = figure_new(scratch, NULL);
    add_record(report, scratch, figure, record);
    page_figure(page, figure);
    pool_free(scratch);
  }
  if (note) page_paragraph(page, note);
  fputs("</section>\n</div>\n", page->out);
}
