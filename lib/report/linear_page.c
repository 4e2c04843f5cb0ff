/* A linear model in pictures: its poles, and its modes in motion. */
#include "base/text.h"
#include "report/figure/figure.h"
#include "report/film.h"
#include "report/linear_tables.h"
#include "study/control/linear.h"

enum { MOST_FILMS = 20, FRAMES = 48 };
static const double film_seconds = 2;

static figure *pole_figure(const linear_report *report, const char *title) {
  figure *made = figure_new(report->pool, title);
  panel *plane = figure_panel(
      made, (panel_style){.x_label = "real part", .y_label = "imaginary part", .origin = true, .height = 360});
  series *poles = panel_series(plane, SERIES_CROSSES, NULL);
  linear_mode_list modes = linear_modes(report);
  for (int k = 0; k < modes.count; k++) {
    linear_mode mode = modes.items[k];
    double re = mode.is_neutral ? 0 : mode.re;
    series_add(poles, re, mode.is_zero ? 0 : mode.im);
    if (!mode.is_zero && mode.im > 0) series_add(poles, re, -mode.im);
  }
  return made;
}

void linear_write_svg(const linear_report *report, FILE *out) {
  figure *poles = pole_figure(report, string_format(report->pool, "Poles of %s", report->title));
  figure_note(poles, string_format(report->pool, "%s. %s", report->subtitle, linear_verdict(report)));
  figure_write_svg(poles, out);
}

static const char *mode_title(pool *pool, linear_mode mode, int number) {
  if (mode.is_zero) return string_format(pool, "Mode %d: free", number);
  if (mode.im == 0)
    return string_format(pool, "Mode %d: %s at a rate of %.4g", number, mode.re > 0 ? "grows" : "decays",
                         mode.frequency);
  return string_format(pool, "Mode %d: %.4g Hz, damping ratio %.3g", number, mode.hertz,
                       mode.is_neutral ? 0 : mode.damping_ratio);
}

/* Modes with the eigenvalue 0 come last, so that the page opens on a vibration or a decay and not on a free drift. */
static void add_films(const linear_report *report, page *page, cdae_sim *sim) {
  linear_mode_list modes = linear_modes(report);
  film *films[MOST_FILMS];
  const char *titles[MOST_FILMS];
  int zeros = 0;
  while (zeros < modes.count && modes.items[zeros].is_zero) zeros++;
  int count = 0;
  for (; count < modes.count && count < MOST_FILMS; count++) {
    int k = (zeros + count) % modes.count;
    films[count] = film_new(report->pool, sim);
    titles[count] = mode_title(report->pool, modes.items[k], k + 1);
    for (int frame = 0; frame <= FRAMES; frame++) {
      linear_pose(report->linear, sim, modes.items[k].index, 2 * M_PI * frame / FRAMES);
      film_take(films[count], film_seconds * frame / FRAMES);
    }
  }
  if (count == 0) return;
  page_films(page, films, titles, count);
  page_paragraph(page, "Each mode is shown as a steady swing, enlarged, and at one pace for all.");
}

void linear_write_page(const linear_report *report, page *page, cdae_sim *sim) {
  page_paragraph(page, linear_verdict(report));
  for (int i = 0; i < report->point->warnings.count; i++) page_warning(page, report->point->warnings.items[i]);
  for (int i = 0; i < report->linear->warnings.count; i++) page_warning(page, report->linear->warnings.items[i]);
  add_films(report, page, sim);
  titled_table_list tables = linear_tables(report);
  for (int i = 0; i < tables.count; i++) {
    const titled_table *table = &tables.items[i];
    if (table->cells.count == table->columns) continue;
    page_heading(page, table->title);
    if (table->cells.count)
      page_table(page, table->cells.items, table->cells.count / table->columns, table->columns);
    else
      page_paragraph(page, "This is too large to show; the JSON output has it.");
    if (i > 0) continue;
    page_heading(page, "Poles");
    page_figure(page, pole_figure(report, NULL));
  }
}
