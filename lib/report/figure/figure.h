/* A figure of stacked panels, written as SVG or put into a page by page_figure. Its pool owns it, and the texts that it
 * is given must last as long. Series are fed point by point.
 *
 *   figure *plot = figure_new(pool, "A pendulum");
 *   panel *top = figure_panel(plot, (panel_style){.x_label = "t", .y_label = "drift", .log_y = true});
 *   series *line = panel_series(top, SERIES_LINE, "index1");
 *   series_add(line, t, drift);
 *   figure_write_svg(plot, stdout); */
#ifndef CDAE_REPORT_FIGURE_H
#define CDAE_REPORT_FIGURE_H

#include "base/pool.h"
#include <stdio.h>

typedef struct figure figure;
typedef struct panel panel;
typedef struct series series;

/* Every member may be left out. Neighbours with the same x_label share their x axis. */
typedef struct {
  const char *title, *x_label, *y_label;
  bool log_x, log_y;
  bool origin; /* shows x = 0 and y = 0 as lines, as for poles */
  int height;  /* in pixels; the figure is 720 wide */
} panel_style;

typedef enum { SERIES_LINE, SERIES_MARKED_LINE, SERIES_DOTS, SERIES_CROSSES, SERIES_BAND } series_kind;

figure *figure_new(pool *pool, const char *title); /* the title may be NULL */
panel *figure_panel(figure *figure, panel_style style);
void figure_note(figure *figure, const char *note);            /* a line of small print at the foot */
void figure_mark(figure *figure, double x, const char *title); /* an instant, in every panel; by rising x */

/* A NULL name keeps a series out of the legend. Series take the colours in turn, unless they are given one. */
series *panel_series(panel *panel, series_kind kind, const char *name);
void series_color(series *series, int color); /* from 0; after each eight, they repeat with other dashes */

/* The shape of dots and of a marked line's points, from 0: a disc (the default), a square, a triangle, a diamond, a
 * triangle on its tip and a plus. After these, they repeat. */
void series_marker(series *series, int marker);

/* How much of its colour a band has, from 0 (the paper's) to 1; 0.25 by default. A band hides those before it, so it
 * looks as in the legend, on light paper and on dark. Name the bands, and add the widest and weakest first. One of
 * full strength has an outline, so it shows where it has no thickness. */
void series_strength(series *series, double strength);

/* A value that is not finite, or not positive on a log axis, leaves a gap. */
void series_add(series *series, double x, double y);
void series_add_band(series *series, double x, double low, double high);

/* Fills an empty figure with the rows of a table, against its first column: a panel for each array or lone column.
 * An array keeps its first `most_entries`, and a note counts the columns that are left out. */
enum { FIGURE_FEW_ENTRIES = 16 }; /* can be told apart with no help from a script */
typedef struct figure_table figure_table;
figure_table *figure_table_new(figure *figure, const char *const *names, int count, int most_entries);
void figure_table_add(figure_table *table, const double *row); /* `count` values, in the order of the names */

/* Shades what a column covers between two values of x, and lets the lines show through. Give them by rising x. */
void figure_table_shade(figure_table *table, int column, double from, double to, double low, double high);

void figure_write_svg(const figure *figure, FILE *out);

/* These two serve every page and figure. The text goes inside an element or a quoted attribute. */
void figure_escape(FILE *out, const char *text);
void figure_command(FILE *out, char *const *words, int word_count); /* quoted, so that it can be pasted into a shell */

#endif
