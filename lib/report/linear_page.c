/* A linear model in pictures: its poles, and its modes in motion. */
#include "base/text.h"
#include "report/figure/figure.h"
#include "report/film.h"
#include "report/linear_tables.h"
#include "study/control/linear.h"

enum { MOST_FILMS = 20 };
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

/* The mode that grows fastest or decays slowest; of equals, the lowest. A free drift counts only if there is no other.
 */
static int least_stable(linear_mode_list modes) {
  static const double tie = 1e-6; /* rates that are equal in theory differ by less */
  int found = 0;
  double most = -INFINITY;
  for (int k = 0; k < modes.count; k++) {
    double rate = modes.items[k].is_neutral ? 0 : modes.items[k].re;
    if (modes.items[k].is_zero || rate - most <= tie * fabs(rate)) continue;
    found = k;
    most = rate;
  }
  return found;
}

static void use_absolute(cdae_sim *sim, void *unused) {
  (void)unused;
  sim_use_absolute(sim);
}

/* The least stable mode comes first, and those with the eigenvalue 0 last. */
static void add_films(const linear_report *report, page *page, cdae_sim *sim) {
  pool *pool = report->pool;
  linear_mode_list modes = linear_modes(report);
  if (modes.count == 0) return;
  if (sim_call(sim, use_absolute, NULL)) fail_with(pool_trap(pool), sim_error(sim));
  int_list order = {0};
  PUSH(pool, order, least_stable(modes));
  for (int zeros = 0; zeros < 2; zeros++)
    for (int k = 0; k < modes.count && order.count < MOST_FILMS; k++)
      if (k != order.items[0] && modes.items[k].is_zero == zeros) PUSH(pool, order, k);
  film *films[MOST_FILMS];
  const char *titles[MOST_FILMS];
  for (int i = 0; i < order.count; i++) {
    linear_mode mode = modes.items[order.items[i]];
    matrix shape = linear_mode_shape(pool, report->linear, mode.index);
    films[i] = film_new(pool, sim);
    film_swing(films[i], report->linear->x, matrix_row(shape, 0), matrix_row(shape, 1), film_seconds);
    titles[i] = mode_title(pool, mode, order.items[i] + 1);
  }
  page_films(page, films, titles, order.count);
  page_paragraph(page, "The least stable mode comes first. Each is shown as a steady swing, at one pace for all. It is "
                       "linear and enlarged, so a rigid link may seem to stretch.");
  if (order.count < modes.count)
    page_paragraph(page, string_format(pool, "%d of the %d modes are animated.", order.count, modes.count));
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
