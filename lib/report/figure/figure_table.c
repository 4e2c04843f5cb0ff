/* Plots the columns of a table against its first. */
#include "base/text.h"
#include "report/figure/figure_parts.h"
#include <math.h>

enum { MOST_PANELS = 24 };

typedef struct {
  int column;
  series *series, *shade;
} plotted_column;

struct figure_table {
  LIST(plotted_column) columns;
};

/* "p[2][3]'" belongs to "p'". */
static const char *array_of(pool *pool, const char *name) {
  const char *open = strchr(name, '['), *close = strrchr(name, ']');
  return open && close > open ? string_format(pool, "%.*s%s", (int)(open - name), name, close + 1) : name;
}

figure_table *figure_table_new(figure *figure, const char *const *names, int count, int most_entries) {
  pool *pool = figure->pool;
  figure_table *table = NEW(pool, figure_table, 1);
  for (int column = 1; column < count; column++) {
    const char *array = array_of(pool, names[column]);
    int at = 0;
    while (at < figure->panels.count && strcmp(figure->panels.items[at]->style.y_label, array) != 0) at++;
    if (at == MOST_PANELS) continue;
    if (at == figure->panels.count) figure_panel(figure, (panel_style){.x_label = names[0], .y_label = array});
    panel *panel = figure->panels.items[at];
    if (panel->entries++ >= most_entries) continue;
    series *series = panel_series(panel, SERIES_LINE, array == names[column] ? NULL : names[column]);
    PUSH(pool, table->columns, (plotted_column){column, series, NULL});
  }
  if (table->columns.count < count - 1)
    figure_note(figure, string_format(pool, "%d of %d columns are shown; --columns chooses others.",
                                      table->columns.count, count - 1));
  return table;
}

void figure_table_add(figure_table *table, const double *row) {
  for (int i = 0; i < table->columns.count; i++)
    series_add(table->columns.items[i].series, row[0], row[table->columns.items[i].column]);
}

void figure_table_shade(figure_table *table, int column, double from, double to, double low, double high) {
  for (plotted_column *each = table->columns.items; each < END_OF(table->columns); each++) {
    if (each->column != column) continue;
    if (!each->shade) {
      each->shade = panel_series(each->series->panel, SERIES_BAND, NULL);
      each->shade->color = each->series->color;
      each->shade->is_sheer = true;
    }
    if (each->shade->points.count && LAST(each->shade->points).x < from) series_add(each->shade, NAN, NAN);
    series_add_band(each->shade, from, low, high);
    series_add_band(each->shade, to, low, high);
  }
}
