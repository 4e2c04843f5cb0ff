/* What the files of a figure share. */
#ifndef CDAE_REPORT_FIGURE_PARTS_H
#define CDAE_REPORT_FIGURE_PARTS_H

#include "report/figure/figure.h"

/* low = high, but in a band. In a gap, x is NaN. */
typedef struct {
  double x, low, high;
} figure_point;

typedef LIST(figure_point) figure_points;

typedef struct {
  double least, most; /* least > most while it is empty */
} figure_range;

struct series {
  panel *panel;
  series_kind kind;
  const char *name;
  int color, marker;
  double strength;
  bool is_sheer; /* a band that hides nothing */
  figure_points points;
};

struct panel {
  pool *pool;
  panel_style style;
  figure_range x, y;
  int entries;    /* of the array that it shows, drawn or not; else 0 */
  long below_log; /* points that a log axis cannot show */
  LIST(series *) series;
};

typedef struct {
  double x;
  const char *title;
} figure_instant;

typedef LIST(const char *) figure_notes;

struct figure {
  pool *pool;
  const char *title;
  LIST(panel *) panels;
  figure_notes notes;
  LIST(figure_instant) marks;
};

/* The points to draw, in the order in which they came. A long line is thinned, and keeps every peak. */
figure_points series_points(pool *pool, const series *series);

enum { MOST_TICKS = 16, TICK_BYTES = 32 };

/* A tick reads `label`, with `power` raised after it. */
typedef struct {
  double value;
  char label[TICK_BYTES], power[8];
} figure_tick;

typedef struct {
  bool log;
  double from, to; /* logarithms on a log axis */
  double offset;   /* the labels show value - offset */
  int count;
  figure_tick ticks[MOST_TICKS];
} figure_axis;

/* `margin` is the part of the range to leave free at each end, and `wanted` about how many ticks. */
figure_axis figure_axis_fit(figure_range range, bool log, double margin, int wanted);
double figure_axis_place(const figure_axis *axis, double value); /* 0 to 1 */

bool figure_shares_x(const figure *figure, int index); /* whether that panel does, with the next */
int figure_panel_height(const figure *figure, int index);

/* The caller's, and then those that say which points are not drawn. */
figure_notes figure_all_notes(const figure *figure);

#endif
