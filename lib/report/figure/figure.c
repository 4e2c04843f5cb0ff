/* Builds a figure, and thins its series. */
#include "base/text.h"
#include "report/figure/figure_parts.h"
#include <math.h>
#include <stdlib.h>

/* Half of the stretches are still more than one for each pixel, and a cell is smaller than a marker. */
enum { MOST_STRETCHES = 1536, CELLS_ACROSS = 192, CELLS_UP = 64, MOST_SCATTERED = 2 * CELLS_ACROSS * CELLS_UP };

static const char *copy_of(pool *pool, const char *text) {
  return text ? string_copy(pool, text, (long)strlen(text)) : NULL;
}

figure *figure_new(pool *pool, const char *title) {
  figure *made = NEW(pool, figure, 1);
  *made = (figure){.pool = pool, .title = copy_of(pool, title)};
  return made;
}

panel *figure_panel(figure *figure, panel_style style) {
  pool *pool = figure->pool;
  style.title = copy_of(pool, style.title);
  style.x_label = copy_of(pool, style.x_label);
  style.y_label = copy_of(pool, style.y_label);
  panel *made = NEW(pool, panel, 1);
  *made = (panel){.pool = pool, .style = style, .x = {INFINITY, -INFINITY}, .y = {INFINITY, -INFINITY}};
  if (style.origin && !style.log_x) made->x = (figure_range){0, 0};
  if (style.origin && !style.log_y) made->y = (figure_range){0, 0};
  PUSH(pool, figure->panels, made);
  return made;
}

void figure_note(figure *figure, const char *note) { PUSH(figure->pool, figure->notes, copy_of(figure->pool, note)); }

series *panel_series(panel *panel, series_kind kind, const char *name) {
  series *made = NEW(panel->pool, series, 1);
  *made = (series){
      .panel = panel, .kind = kind, .name = copy_of(panel->pool, name), .color = panel->series.count, .stride = 1};
  PUSH(panel->pool, panel->series, made);
  return made;
}

void series_color(series *series, int color) { series->color = abs(color); }

static bool is_scattered(const series *series) {
  return series->kind == SERIES_POINTS || series->kind == SERIES_CROSSES;
}

static void stretch_take(figure_stretch *stretch, const figure_point *point) {
  figure_point *kept = stretch->kept;
  if (point->order < 0) return;
  if (isnan(point->x)) {
    if (kept[KEPT_GAP].order < 0) kept[KEPT_GAP] = *point;
    return;
  }
  bool first = kept[KEPT_LEFT].order < 0;
  if (first || point->x < kept[KEPT_LEFT].x) kept[KEPT_LEFT] = *point;
  if (first || point->x >= kept[KEPT_RIGHT].x) kept[KEPT_RIGHT] = *point;
  if (first || point->low < kept[KEPT_LOW].low) kept[KEPT_LOW] = *point;
  if (first || point->high > kept[KEPT_HIGH].high) kept[KEPT_HIGH] = *point;
}

static void join_stretches(series *series) {
  figure_stretch *stretches = series->stretches.items;
  series->stretches.count /= 2;
  series->stride *= 2;
  for (int i = 0; i < series->stretches.count; i++) {
    stretches[i] = stretches[2 * i];
    for (int k = 0; k < KEPT_COUNT; k++) stretch_take(&stretches[i], &stretches[2 * i + 1].kept[k]);
  }
}

static void add_to_line(series *series, const figure_point *point) {
  if (point->order == series->stride * series->stretches.count) {
    if (series->stretches.count == MOST_STRETCHES) join_stretches(series);
    figure_stretch empty = {0};
    for (int k = 0; k < KEPT_COUNT; k++) empty.kept[k].order = -1;
    PUSH(series->panel->pool, series->stretches, empty);
  }
  stretch_take(&LAST(series->stretches), point);
}

static int cell_of(const figure_axis *axis, double value, int cells) {
  return (int)fmin(fmax(figure_axis_place(axis, value) * cells, 0), cells - 1);
}

/* Keeps one point in each cell of a grid, so that outliers stay and only crowds are thinned. */
static void thin_scatter(series *series) {
  const panel *panel = series->panel;
  figure_axis x = figure_axis_fit(panel->x, panel->style.log_x, 0, 2);
  figure_axis y = figure_axis_fit(panel->y, panel->style.log_y, 0, 2);
  bool taken[CELLS_UP][CELLS_ACROSS] = {{false}};
  int count = 0;
  for (int i = 0; i < series->scatter.count; i++) {
    figure_point point = series->scatter.items[i];
    bool *cell = &taken[cell_of(&y, point.low, CELLS_UP)][cell_of(&x, point.x, CELLS_ACROSS)];
    if (!*cell) series->scatter.items[count++] = point;
    *cell = true;
  }
  series->scatter.count = count;
}

static bool can_show(double value, bool log) { return isfinite(value) && (!log || value > 0); }

static void widen(figure_range *range, double least, double most) {
  if (least < range->least) range->least = least;
  if (most > range->most) range->most = most;
}

void series_add_band(series *series, double x, double low, double high) {
  panel *panel = series->panel;
  figure_point point = {NAN, low < high ? low : high, low < high ? high : low, series->added++};
  if (can_show(x, panel->style.log_x) && can_show(low, panel->style.log_y) && can_show(high, panel->style.log_y)) {
    point.x = x;
    widen(&panel->x, x, x);
    widen(&panel->y, point.low, point.high);
  }
  if (!is_scattered(series)) {
    add_to_line(series, &point);
  } else if (!isnan(point.x)) {
    if (series->scatter.count == MOST_SCATTERED) thin_scatter(series);
    PUSH(panel->pool, series->scatter, point);
  }
}

void series_add(series *series, double x, double y) { series_add_band(series, x, y, y); }

static int by_order(const void *left, const void *right) {
  long a = ((const figure_point *)left)->order, b = ((const figure_point *)right)->order;
  return (a > b) - (a < b);
}

figure_points series_points(pool *pool, const series *series) {
  if (is_scattered(series)) return series->scatter;
  figure_points points = {0};
  long last = -1;
  for (int i = 0; i < series->stretches.count; i++) {
    figure_stretch stretch = series->stretches.items[i];
    qsort(stretch.kept, KEPT_COUNT, sizeof *stretch.kept, by_order);
    for (int k = 0; k < KEPT_COUNT; k++) {
      if (stretch.kept[k].order <= last) continue;
      PUSH(pool, points, stretch.kept[k]);
      last = stretch.kept[k].order;
    }
  }
  return points;
}
