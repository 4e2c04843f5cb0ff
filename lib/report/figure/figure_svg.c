/* Draws a figure. Styles are attributes, which every SVG reader knows. */
#include "base/text.h"
#include "report/figure/figure_parts.h"
#include <math.h>
#include <stdlib.h>

enum { FIGURE_COLORS = 8, FEW_PANELS = 4 /* of more, each has the labels of its x axis */ };
enum { WIDTH = 720, LEFT = 88, RIGHT = WIDTH - 22, LINE_HEIGHT = 17, MOST_IN_LEGEND = 32, MOST_NAME_BYTES = 64 };

/* After Okabe and Ito, for readers who confuse red and green. */
static const char *const figure_colors[FIGURE_COLORS] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                         "#e69f00", "#56b4e9", "#333333", "#8c6d31"};

typedef struct {
  pool *pool;
  FILE *out;   /* NULL while only the height is measured */
  double top;  /* of what comes next */
  double foot; /* of the panel that is being drawn */
  figure_axis x, y;
} canvas;

static PRINTF_LIKE(2, 3) void put(const canvas *canvas, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (canvas->out) (void)vfprintf(canvas->out, format, arguments); // NOLINT(clang-analyzer-valist.Uninitialized)
  va_end(arguments);
}

static void put_text(const canvas *canvas, double x, double y, const char *attributes, const char *text) {
  if (!canvas->out) return;
  put(canvas, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
  figure_escape(canvas->out, text);
  put(canvas, "</text>\n");
}

static double x_of(const canvas *canvas, double x) { return LEFT + (RIGHT - LEFT) * figure_axis_place(&canvas->x, x); }

static double y_of(const canvas *canvas, double y) {
  return canvas->foot - (canvas->foot - canvas->top) * figure_axis_place(&canvas->y, y);
}

static void open_series(const canvas *canvas, const series *series) {
  static const char *const dashes[] = {"none", "6 3", "1.5 2.5", "8 3 1.5 3"};
  int color = series->color % FIGURE_COLORS;
  const char *dash = dashes[series->kind == SERIES_CROSSES ? 0 : series->color / FIGURE_COLORS % COUNT_OF(dashes)];
  put(canvas, "<g class=\"c%d\" color=\"%s\"><g stroke=\"currentColor\" fill=\"none\" stroke-dasharray=\"%s\">", color,
      figure_colors[color], dash);
}

static void put_marker(const canvas *canvas, const series *series, double x, double y) {
  static const char *const shapes[] = {
      "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0", "m-3-3h6v6h-6z",  "m0-4.5l4 7h-8z",
      "m0-4.5l4 4.5l-4 4.5l-4-4.5z",       "m0 4.5l4-7h-8z", "m-1-4h2v3h3v2h-3v3h-2v-3h-3v-2h3z"};
  if (series->kind == SERIES_CROSSES) put(canvas, "<path d=\"M%.1f %.1fl8 8m0-8l-8 8\"/>", x - 4, y - 4);
  if (series->kind == SERIES_MARKED_LINE || series->kind == SERIES_DOTS)
    put(canvas, "<path transform=\"translate(%.1f %.1f)%s\" d=\"%s\" fill=\"currentColor\" stroke=\"none\"/>", x, y,
        series->points.count > 200 ? "scale(.6)" : "", shapes[series->marker % COUNT_OF(shapes)]);
}

/* Its colour, mixed with the paper's white. */
static const char *band_style(const canvas *canvas, const series *series) {
  if (series->is_sheer) return "fill=\"currentColor\" opacity=\"0.3\"";
  long color = strtol(figure_colors[series->color % FIGURE_COLORS] + 1, NULL, 16), mixed = 0;
  for (int shift = 0; shift < 24; shift += 8)
    mixed |= (255 - lround(series->strength * (double)(255 - (color >> shift & 255)))) << shift;
  return string_format(canvas->pool, "fill=\"#%06lx\" stroke=\"%s\"", mixed,
                       series->strength == 1 ? "currentColor" : "none");
}

/* Draws consecutive points as one line. A single point becomes a line of length 0, which its round caps make a dot. */
static void put_piece(const canvas *canvas, const figure_point *points, int count, bool band) {
  for (int i = 0; i < count; i++)
    put(canvas, "%c%.1f %.1f", i ? ' ' : 'M', x_of(canvas, points[i].x), y_of(canvas, points[i].high));
  for (int i = count - 1; band && i >= 0; i--)
    put(canvas, " %.1f %.1f", x_of(canvas, points[i].x), y_of(canvas, points[i].low));
  if (count == 1) put(canvas, "h0");
}

static void draw_series(const canvas *canvas, const series *series) {
  pool *scratch = pool_child(canvas->pool);
  figure_points points = series_points(scratch, series);
  open_series(canvas, series);
  if (series->name) {
    put(canvas, "<title>");
    figure_escape(canvas->out, series->name);
    put(canvas, "</title>");
  }
  if (series->kind != SERIES_CROSSES && series->kind != SERIES_DOTS) {
    put(canvas, "<path %s d=\"", series->kind == SERIES_BAND ? band_style(canvas, series) : "");
    for (int first = 0, i = 0; i <= points.count; i++) {
      if (i < points.count && !isnan(points.items[i].x)) continue;
      if (i > first) put_piece(canvas, points.items + first, i - first, series->kind == SERIES_BAND);
      first = i + 1;
    }
    put(canvas, "\"/>");
  }
  for (int i = 0; i < points.count; i++)
    if (!isnan(points.items[i].x))
      put_marker(canvas, series, x_of(canvas, points.items[i].x), y_of(canvas, points.items[i].high));
  put(canvas, "</g></g>\n");
  pool_free(scratch);
}

static bool same_text(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

static bool same_legend(const panel *a, const panel *b) {
  bool same = a->series.count == b->series.count;
  for (int i = 0; same && i < a->series.count; i++)
    same = same_text(a->series.items[i]->name, b->series.items[i]->name) &&
           a->series.items[i]->color == b->series.items[i]->color;
  return same;
}

static void draw_key(const canvas *canvas, const series *series, double x, double y) {
  open_series(canvas, series);
  if (series->kind == SERIES_BAND)
    put(canvas, "<path %s d=\"M%.1f %.1fh18v10h-18z\"/>", band_style(canvas, series), x, y - 5);
  if (series->kind == SERIES_LINE || series->kind == SERIES_MARKED_LINE)
    put(canvas, "<path stroke-width=\"2\" d=\"M%.1f %.1fh18\"/>", x, y);
  put_marker(canvas, series, x + 9, y);
  put(canvas, "</g></g>");
}

/* Above the panel, where it hides no data. */
static void draw_legend(canvas *canvas, const panel *panel) {
  double x = LEFT;
  int named = 0;
  for (int i = 0; i < panel->series.count; i++) named += panel->series.items[i]->name != NULL;
  for (int i = 0, shown = 0; i < panel->series.count && shown <= MOST_IN_LEGEND; i++) {
    const series *series = panel->series.items[i];
    if (!series->name) continue;
    char name[MOST_NAME_BYTES];
    if (shown < MOST_IN_LEGEND) format_into(name, sizeof name, "%s", series->name);
    if (shown == MOST_IN_LEGEND) format_into(name, sizeof name, "and %d more", named - shown);
    double width = 23 + 6.2 * (double)strlen(name);
    if (!shown || x + width > RIGHT) {
      x = LEFT;
      canvas->top += LINE_HEIGHT;
    }
    if (shown++ < MOST_IN_LEGEND) draw_key(canvas, series, x, canvas->top - 10);
    put_text(canvas, x + 23, canvas->top - 6, "", name);
    x += width + 12;
  }
}

static void put_tick(const canvas *canvas, double x, double y, const char *anchor, const figure_tick *tick) {
  put(canvas, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" font-size=\"11\">%s", x, y, anchor, tick->label);
  if (*tick->power) put(canvas, "<tspan dy=\"-5\" font-size=\"8.5\">%s</tspan>", tick->power);
  put(canvas, "</text>\n");
}

static void put_offset(const canvas *canvas, const figure_axis *axis, double x, double y, const char *anchor) {
  if (axis->offset != 0)
    put(canvas, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" font-size=\"11\">difference from %.15g</text>\n", x, y,
        anchor, axis->offset);
}

static void draw_axes(const canvas *canvas, const panel_style *style, bool x_labelled) {
  double top = canvas->top, foot = canvas->foot;
  put(canvas, "<g stroke=\"currentColor\" fill=\"none\" stroke-width=\"0.8\"><path stroke-opacity=\"0.13\" d=\"");
  for (int i = 0; i < canvas->x.count; i++)
    put(canvas, "M%.1f %.1fV%.1f", x_of(canvas, canvas->x.ticks[i].value), top, foot);
  for (int i = 0; i < canvas->y.count; i++)
    put(canvas, "M%d %.1fH%d", LEFT, y_of(canvas, canvas->y.ticks[i].value), RIGHT);
  put(canvas, "\"/><path stroke-opacity=\"0.7\" d=\"M%d %.1fH%dV%.1fH%dz", LEFT, top, RIGHT, foot, LEFT);
  if (style->origin && !style->log_x) put(canvas, "M%.1f %.1fV%.1f", x_of(canvas, 0), top, foot);
  if (style->origin && !style->log_y) put(canvas, "M%d %.1fH%d", LEFT, y_of(canvas, 0), RIGHT);
  put(canvas, "\"/></g>\n");
  for (int i = 0; i < canvas->y.count; i++)
    put_tick(canvas, LEFT - 6, y_of(canvas, canvas->y.ticks[i].value) + 4, "end", &canvas->y.ticks[i]);
  put_offset(canvas, &canvas->y, LEFT, top - 4, "start");
  if (style->y_label)
    put_text(canvas, -(top + foot) / 2, 20, "transform=\"rotate(-90)\" text-anchor=\"middle\"", style->y_label);
  if (!x_labelled) return;
  for (int i = 0; i < canvas->x.count; i++)
    put_tick(canvas, x_of(canvas, canvas->x.ticks[i].value), foot + 17, "middle", &canvas->x.ticks[i]);
  put_offset(canvas, &canvas->x, RIGHT, foot + 34, "end");
  if (style->x_label) put_text(canvas, (LEFT + RIGHT) / 2.0, foot + 34, "text-anchor=\"middle\"", style->x_label);
}

/* A short stroke with a title for each. While they are few, a line goes on through the panel. */
static void draw_marks(const canvas *canvas, const figure *figure) {
  enum { MOST_LINES = 40 };
  for (const figure_instant *each = figure->marks.items; canvas->out && each < END_OF(figure->marks); each++) {
    double x = x_of(canvas, each->x);
    if (!(x >= LEFT && x <= RIGHT)) continue;
    put(canvas, "<g class=\"mark\" stroke=\"currentColor\"><title>");
    figure_escape(canvas->out, each->title);
    put(canvas, "</title><path stroke-opacity=\"0.7\" d=\"M%.1f %.1fv6\"/>", x, canvas->top);
    if (figure->marks.count <= MOST_LINES)
      put(canvas, "<path stroke-opacity=\"0.2\" d=\"M%.1f %.1fV%.1f\"/>", x, canvas->top, canvas->foot);
    put(canvas, "</g>\n");
  }
}

static figure_axis shared_x_axis(const figure *figure, int index) {
  while (figure_shares_x(figure, index - 1)) index--;
  figure_range range = {INFINITY, -INFINITY};
  bool marked = false, log = figure->panels.items[index]->style.log_x;
  do {
    const panel *panel = figure->panels.items[index];
    range = (figure_range){fmin(range.least, panel->x.least), fmax(range.most, panel->x.most)};
    for (int i = 0; i < panel->series.count; i++)
      marked |= panel->series.items[i]->kind != SERIES_LINE && panel->series.items[i]->kind != SERIES_BAND;
  } while (figure_shares_x(figure, index++));
  return figure_axis_fit(range, log, marked ? 0.04 : 0, 10);
}

static void draw_panel(canvas *canvas, const figure *figure, int index) {
  const panel *panel = figure->panels.items[index];
  int height = figure_panel_height(figure, index);
  if (panel->style.title) {
    canvas->top += LINE_HEIGHT + 3;
    put_text(canvas, LEFT, canvas->top - 7, "font-weight=\"bold\" font-size=\"13\"", panel->style.title);
  }
  if (!index || !same_legend(panel, figure->panels.items[index - 1])) draw_legend(canvas, panel);
  canvas->x = shared_x_axis(figure, index);
  canvas->y = figure_axis_fit(panel->y, panel->style.log_y, 0.05, height < 140 ? 5 : height < 200 ? 6 : 9);
  if (canvas->y.offset != 0) canvas->top += 12;
  canvas->foot = canvas->top + height;
  bool x_labelled = !figure_shares_x(figure, index) || figure->panels.count > FEW_PANELS;
  for (int i = 0; canvas->out && i < panel->series.count; i++) draw_series(canvas, panel->series.items[i]);
  draw_axes(canvas, &panel->style, x_labelled); /* last, since a band would hide the grid */
  draw_marks(canvas, figure);
  canvas->top = canvas->foot + (x_labelled ? 46 : 12);
}

/* SVG does not wrap text, so a long note is broken at its blanks. */
static void draw_note(canvas *canvas, const char *note) {
  enum { MOST_LINE_BYTES = 110 };
  while (*note) {
    size_t length = strcspn(note, " ");
    for (size_t next = 0; note[length] && (next = length + 1 + strcspn(note + length + 1, " ")) <= MOST_LINE_BYTES;)
      length = next;
    canvas->top += LINE_HEIGHT;
    put_text(canvas, LEFT, canvas->top - 8, "font-size=\"11\" fill-opacity=\"0.75\"",
             string_copy(canvas->pool, note, (long)length));
    note += length + (note[length] != 0);
  }
}

/* Returns the height. */
static double draw_all(const figure *figure, FILE *out) {
  canvas canvas = {.pool = figure->pool, .out = out, .top = 12};
  if (figure->title) {
    put_text(&canvas, LEFT, 26, "font-weight=\"bold\" font-size=\"15\"", figure->title);
    canvas.top += 26;
  }
  for (int i = 0; i < figure->panels.count; i++) draw_panel(&canvas, figure, i);
  figure_notes notes = figure_all_notes(figure);
  for (int i = 0; i < notes.count; i++) draw_note(&canvas, notes.items[i]);
  return canvas.top;
}

void figure_write_svg(const figure *figure, FILE *out) {
  int height = (int)ceil(draw_all(figure, NULL));
  fprintf(out,
          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" "
          "width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" role=\"img\" color=\"#1c1c1c\" "
          "fill=\"currentColor\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\" stroke-width=\"1.3\" "
          "stroke-linejoin=\"round\" stroke-linecap=\"round\" aria-label=\"",
          WIDTH, height, WIDTH, height);
  figure_escape(out, figure->title ? figure->title : "A plot");
  fprintf(out, "\">\n<rect width=\"%d\" height=\"%d\" fill=\"#fff\"/>\n", WIDTH, height);
  draw_all(figure, out);
  fputs("</svg>\n", out);
}
