/* Builds a figure, and thins its series. */
#include "report/figure/figure_parts.h"
#include <math.h>

enum { MOST_STRETCHES = 1536 }; /* of a line; half as many are still more than one for each pixel */

figure *figure_new(pool *pool, const char *title) {
  figure *made = NEW(pool, figure, 1);
  *made = (figure){.pool = pool, .title = title};
  return made;
}

panel *figure_panel(figure *figure, panel_style style) {
  pool *pool = figure->pool;
  panel *made = NEW(pool, panel, 1);
  *made = (panel){.pool = pool, .style = style, .x = {INFINITY, -INFINITY}, .y = {INFINITY, -INFINITY}};
  if (style.origin && !style.log_x) made->x = (figure_range){0, 0};
  if (style.origin && !style.log_y) made->y = (figure_range){0, 0};
  PUSH(pool, figure->panels, made);
  return made;
}

void figure_note(figure *figure, const char *note) { PUSH(figure->pool, figure->notes, note); }

void figure_mark(figure *figure, double x, const char *title) {
  PUSH(figure->pool, figure->marks, (figure_instant){x, title});
}

series *panel_series(panel *panel, series_kind kind, const char *name) {
  series *made = NEW(panel->pool, series, 1);
  *made = (series){.panel = panel, .kind = kind, .name = name, .color = panel->series.count, .strength = 0.25};
  PUSH(panel->pool, panel->series, made);
  return made;
}

void series_color(series *series, int color) { series->color = color; }
void series_marker(series *series, int marker) { series->marker = marker; }
void series_strength(series *series, double strength) { series->strength = strength; }

static bool can_show(double value, bool log) { return isfinite(value) && (!log || value > 0); }

void series_add_band(series *series, double x, double low, double high) {
  panel *panel = series->panel;
  figure_point point = {NAN, low < high ? low : high, low < high ? high : low};
  if (can_show(x, panel->style.log_x) && can_show(low, panel->style.log_y) && can_show(high, panel->style.log_y)) {
    point.x = x;
    panel->x = (figure_range){fmin(panel->x.least, x), fmax(panel->x.most, x)};
    panel->y = (figure_range){fmin(panel->y.least, point.low), fmax(panel->y.most, point.high)};
  }
  PUSH(panel->pool, series->points, point);
}

void series_add(series *series, double x, double y) { series_add_band(series, x, y, y); }

/* Of some consecutive points, keeps the outermost on each side, and the first gap. */
static void keep_outline(pool *pool, const figure_point *first, const figure_point *end, figure_points *kept) {
  const figure_point *left = NULL, *right = NULL, *low = NULL, *high = NULL, *gap = NULL;
  for (const figure_point *each = first; each < end; each++) {
    if (isnan(each->x)) {
      if (!gap) gap = each;
      continue;
    }
    if (!left || each->x < left->x) left = each;
    if (!right || each->x >= right->x) right = each;
    if (!low || each->low < low->low) low = each;
    if (!high || each->high > high->high) high = each;
  }
  for (const figure_point *each = first; each < end; each++)
    if (each == left || each == right || each == low || each == high || each == gap) PUSH(pool, *kept, *each);
}

figure_points series_points(pool *pool, const series *series) {
  if (series->kind == SERIES_CROSSES) return series->points;
  const figure_point *all = series->points.items;
  int count = series->points.count, stride = 1;
  while (count > stride * MOST_STRETCHES) stride *= 2;
  figure_points kept = {0};
  for (int i = 0; i < count; i += stride)
    keep_outline(pool, all + i, all + (i + stride < count ? i + stride : count), &kept);
  return kept;
}
