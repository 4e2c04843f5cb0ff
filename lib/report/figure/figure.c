/* Builds a figure, and thins its series. */
#include "base/text.h"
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
  } else {
    panel->below_log += isfinite(x) && isfinite(low) && isfinite(high);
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

static bool is_thinned(const series *series) {
  return series->kind != SERIES_CROSSES && series->points.count > 2 * MOST_STRETCHES;
}

figure_points series_points(pool *pool, const series *series) {
  if (!is_thinned(series)) return series->points;
  const figure_point *all = series->points.items;
  int count = series->points.count, stride = 1;
  while (count > stride * MOST_STRETCHES) stride *= 2;
  figure_points kept = {0};
  for (int i = 0; i < count; i += stride)
    keep_outline(pool, all + i, all + (i + stride < count ? i + stride : count), &kept);
  return kept;
}

bool figure_shares_x(const figure *figure, int index) {
  if (index < 0 || index + 1 >= figure->panels.count) return false;
  const panel_style *a = &figure->panels.items[index]->style, *b = &figure->panels.items[index + 1]->style;
  return a->x_label && b->x_label && strcmp(a->x_label, b->x_label) == 0 && a->log_x == b->log_x;
}

int figure_panel_height(const figure *figure, int index) {
  int count = figure->panels.count, own = figure->panels.items[index]->style.height;
  return own > 0 ? own : count == 1 ? 340 : count == 2 ? 230 : count <= 4 ? 150 : 110;
}

figure_notes figure_all_notes(const figure *figure) {
  figure_notes notes = {0};
  for (int i = 0; i < figure->notes.count; i++) PUSH(figure->pool, notes, figure->notes.items[i]);
  long below_log = 0;
  bool thinned = false;
  for (panel **each = figure->panels.items; each < END_OF(figure->panels); each++) {
    below_log += (*each)->below_log;
    for (int i = 0; i < (*each)->series.count; i++) thinned |= is_thinned((*each)->series.items[i]);
  }
  if (below_log)
    PUSH(figure->pool, notes,
         string_format(figure->pool, "A log axis cannot show 0 or less, so %ld point%s left out.", below_log,
                       below_log == 1 ? " is" : "s are"));
  if (thinned)
    PUSH(figure->pool, notes, "A long series keeps only the outermost points of each stretch, and so every peak.");
  return notes;
}
