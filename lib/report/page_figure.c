/* A figure as numbers, which assets/figure.js draws. */
#include "report/figure/figure_parts.h"
#include "report/page.h"

/* Every x, then every y; or for a band, every high end and then every low one. */
static void write_points(page *page, const series *series) {
  pool *scratch = pool_child(page->pool);
  figure_points points = series_points(scratch, series);
  long count = points.count;
  double *columns = NEW(scratch, double, 3 * count);
  for (long i = 0; i < count; i++) {
    columns[i] = points.items[i].x;
    columns[count + i] = points.items[i].high;
    columns[2 * count + i] = points.items[i].low;
  }
  page_block(page, columns, (size_t)count * (series->kind == SERIES_BAND ? 3 : 2) * sizeof(double));
  pool_free(scratch);
}

static void write_series(json *json, const series *series, int block) {
  static const char *const kinds[] = {[SERIES_LINE] = "line",
                                      [SERIES_MARKED_LINE] = "marked line",
                                      [SERIES_DOTS] = "dots",
                                      [SERIES_CROSSES] = "crosses",
                                      [SERIES_BAND] = "band"};
  json_open(json, NULL, '{');
  json_string(json, "name", series->name);
  json_string(json, "kind", kinds[series->kind]);
  json_number(json, "colour", series->color);
  json_number(json, "marker", series->marker);
  json_number(json, "strength", series->strength);
  json_number(json, "points", block);
  json_close(json, '}');
}

static void write_style(json *json, const figure *figure, int index) {
  const panel_style *style = &figure->panels.items[index]->style;
  json_string(json, "title", style->title);
  json_string(json, "xLabel", style->x_label);
  json_string(json, "yLabel", style->y_label);
  json_bool(json, "logX", style->log_x);
  json_bool(json, "logY", style->log_y);
  json_bool(json, "origin", style->origin);
  json_number(json, "height", figure_panel_height(figure, index));
  json_number(json, "entries", figure->panels.items[index]->entries);
  json_bool(json, "sharesX", figure_shares_x(figure, index));
}

void page_figure(page *page, const figure *figure) {
  fputs("<figure>\n", page->out);
  if (figure->title) page_element(page, "h3", figure->title);
  int block = page->blocks; /* the series take the next numbers, in turn */
  for (panel **each = figure->panels.items; each < END_OF(figure->panels); each++)
    for (int i = 0; i < (*each)->series.count; i++) write_points(page, (*each)->series.items[i]);
  json json = page_json_open(page, "figure");
  json_open(&json, "panels", '[');
  for (int index = 0; index < figure->panels.count; index++) {
    const panel *panel = figure->panels.items[index];
    json_open(&json, NULL, '{');
    write_style(&json, figure, index);
    json_open(&json, "series", '[');
    for (int i = 0; i < panel->series.count; i++) write_series(&json, panel->series.items[i], block++);
    json_close(&json, ']');
    json_close(&json, '}');
  }
  json_close(&json, ']');
  json_open(&json, "marks", '[');
  for (const figure_instant *each = figure->marks.items; each < END_OF(figure->marks); each++) {
    json_open(&json, NULL, '{');
    json_number(&json, "x", each->x);
    json_string(&json, "title", each->title);
    json_close(&json, '}');
  }
  json_close(&json, ']');
  page_json_close(page, &json);
  figure_notes notes = figure_all_notes(figure);
  for (int i = 0; i < notes.count; i++) page_element(page, "p class=\"hint\"", notes.items[i]);
  fputs("<noscript>The plots need JavaScript.</noscript>\n</figure>\n", page->out);
}
