#include "report/figure/figure_parts.h"

#include "report/page.h"
#include "support/simulate.h"
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

static trap landing;
static pool *memory;
static char *written;

static void set_up(void) { memory = pool_root(&landing); }

static void tear_down(void) {
  pool_free(memory);
  free(written);
}

TestSuite(figure, .init = set_up, .fini = tear_down, .timeout = 60);

/* As SVG, or as a page where there is a command line. */
static const char *text_of(const figure *figure, char *const *words, int word_count) {
  size_t size = 0;
  free(written);
  FILE *out = open_memstream(&written, &size);
  cr_assert(out);
  if (words) {
    page page = page_open(memory, out, figure->title, NULL, (string_list){0});
    page_figure(&page, figure);
    page_close(&page, word_count, words);
  } else {
    figure_write_svg(figure, out);
  }
  cr_assert_eq(fclose(out), 0);
  return written;
}

static series *lone_series(series_kind kind, panel_style style) {
  return panel_series(figure_panel(figure_new(memory, NULL), style), kind, NULL);
}

static bool holds(figure_points points, double x, double y) {
  for (int i = 0; i < points.count; i++)
    if (points.items[i].x == x && points.items[i].low == y) return true;
  return false;
}

Test(figure, a_million_points_are_thinned_and_keep_every_peak) {
  enum { COUNT = 1000003, APART = 4001 };
  uint64_t seed = 1;
  series *line = lone_series(SERIES_LINE, (panel_style){0});
  for (int i = 0; i < COUNT; i++)
    series_add(line, i, i % APART ? random_between(&seed, -1, 1) : i % 2 ? 2 + i : -2 - i);
  figure_points points = series_points(memory, line);
  cr_expect_lt(points.count, 8000);
  for (int i = 0; i < COUNT; i += APART) cr_expect(holds(points, i, i % 2 ? 2 + i : -2 - i), "peak %d", i);
  for (int i = 1; i < points.count; i++) cr_assert_lt(points.items[i - 1].x, points.items[i].x);
  cr_expect_eq(LAST(points).x, COUNT - 1);
}

Test(figure, what_an_axis_cannot_show_leaves_a_gap) {
  figure *plot = figure_new(memory, NULL);
  series *line = panel_series(figure_panel(plot, (panel_style){.log_y = true}), SERIES_LINE, NULL);
  const double values[] = {1, 2, NAN, 3, 4, 0, 5, 6, INFINITY, -1, 7};
  for (int i = 0; i < COUNT_OF(values); i++) series_add(line, i, values[i]);
  const char *path = strstr(strstr(text_of(plot, NULL, 0), "class=\"c0\""), " d=\"") + 4;
  int pieces = 0;
  for (; *path != '"'; path++) pieces += *path == 'M';
  cr_expect_eq(pieces, 4);
  cr_expect(!strstr(written, "nan") && !strstr(written, "inf"));
}

/* What a reader would take a tick to say. */
static double read_tick(const figure_tick *tick) {
  static const char minus[] = "\u2212";
  bool negative = strncmp(tick->label, minus, strlen(minus)) == 0,
       small = strncmp(tick->power, minus, strlen(minus)) == 0;
  double value = strtod(tick->label + (negative ? strlen(minus) : 0), NULL) * (negative ? -1 : 1);
  double power = strtod(tick->power + (small ? strlen(minus) : 0), NULL) * (small ? -1 : 1);
  return *tick->power && !strstr(tick->label, "\u00d7") ? pow(value, power) : value * pow(10, power);
}

Test(figure, any_range_fits_its_axis_and_ticks_say_where_they_are) {
  uint64_t seed = 3;
  for (int trial = 0; trial < 4000; trial++) {
    bool log = trial % 4 == 0;
    double size = pow(10, random_between(&seed, -30, 30)), least = size * random_between(&seed, log ? 0.1 : -1, 1);
    double most = least + (trial % 50 ? size * pow(10, random_between(&seed, -11, log ? 20 : 1)) : 0);
    figure_axis axis = figure_axis_fit((figure_range){least, most}, log, 0.05, 5 + trial % 6);
    cr_assert(figure_axis_place(&axis, least) > 0 && figure_axis_place(&axis, most) < 1, "%g to %g", least, most);
    cr_assert_geq(axis.count, 2, "%.17g to %.17g", least, most);
    for (int i = 0; i < axis.count; i++)
      EXPECT_NEAR(figure_axis_place(&axis, axis.offset + read_tick(&axis.ticks[i])),
                  figure_axis_place(&axis, axis.ticks[i].value), 1e-3);
  }
}

Test(figure, empty_and_extreme_panels_are_drawn) {
  figure *plot = figure_new(memory, NULL);
  figure_panel(plot, (panel_style){.log_x = true});
  for (int log = 0; log < 2; log++) {
    series *line = panel_series(figure_panel(plot, (panel_style){.log_y = log}), SERIES_MARKED_LINE, "wide");
    series_add(line, 0, log ? DBL_TRUE_MIN : -DBL_MAX);
    series_add(line, DBL_TRUE_MIN, DBL_MAX);
  }
  text_of(plot, NULL, 0);
  cr_expect(!strstr(written, "nan") && !strstr(written, "inf"), "%s", written);
}

Test(figure, text_stays_text) {
  char typed[] = "</svg><script>'a' & \"b\"\x01\xff";
  figure *plot = figure_new(memory, typed);
  panel *panel = figure_panel(plot, (panel_style){.title = typed, .x_label = typed, .y_label = typed});
  series_add(panel_series(panel, SERIES_LINE, typed), 0, 1);
  figure_note(plot, typed);
  for (int page = 0; page < 2; page++) {
    text_of(plot, page ? (char *[]){"cdae", "run", typed} : NULL, 3);
    cr_expect(!strstr(written, "<script>'") && !strstr(written, "\"b\"") &&
              !strpbrk(written, page ? "\x01" : "\x01\xff"));
    cr_expect(strstr(written, "&#60;/svg&#62;&#60;script&#62;&#39;a&#39; &#38; &#34;b&#34;\ufffd\ufffd"));
  }
  cr_expect(strstr(written, ">cdae run &#39;&#60;/svg&#62;&#60;script&#62;&#39;\\&#39;&#39;a"));
}

Test(figure, a_table_has_a_panel_for_each_array) {
  const char *const names[] = {"t", "p[1]", "p[2]", "p[1]'", "p[2]'", "tension"};
  figure *plot = figure_new(memory, NULL);
  figure_table_add(figure_table_new(plot, names, COUNT_OF(names), FIGURE_FEW_ENTRIES), (double[]){9, 1, 2, 3, 4, 5});
  cr_assert_eq(plot->panels.count, 3);
  cr_expect_str_eq(plot->panels.items[1]->style.y_label, "p'");
  cr_expect(holds(series_points(memory, plot->panels.items[1]->series.items[1]), 9, 4));
}

Test(figure, columns_that_are_left_out_are_counted) {
  const char *names[101] = {"t"};
  for (int i = 1; i < COUNT_OF(names); i++) names[i] = "P[1]";
  figure *plot = figure_new(memory, NULL);
  figure_table_new(plot, names, COUNT_OF(names), FIGURE_FEW_ENTRIES);
  cr_expect(strstr(text_of(plot, NULL, 0), "16 of 100 columns"));
}

static int count_of(const char *text, const char *part) {
  int count = 0;
  for (; (text = strstr(text, part)); text++) count++;
  return count;
}

Test(figure, each_of_many_panels_has_its_x_axis) {
  figure *plot = figure_new(memory, NULL);
  for (int count = 1; count <= 22; count++) {
    series *line = panel_series(figure_panel(plot, (panel_style){.x_label = "time"}), SERIES_LINE, NULL);
    for (int k = 0; k < 2; k++) series_add(line, k, 9.81 + 1e-9 * k);
    cr_expect_eq(count_of(text_of(plot, NULL, 0), ">time<"), count <= 4 ? 1 : count);
    cr_expect_eq(count_of(written, ">difference from 9.81"), count);
  }
}

Test(figure, points_that_are_not_drawn_are_told_of) {
  figure *plot = figure_new(memory, "dots");
  series *dots = panel_series(figure_panel(plot, (panel_style){.log_y = true}), SERIES_DOTS, NULL);
  series_add(dots, 0, NAN);
  cr_expect_eq(figure_all_notes(plot).count, 0);
  for (int i = -2; i < 10000; i++) series_add(dots, i, i);
  for (int page = 0; page < 2; page++) {
    text_of(plot, page ? (char *[]){"cdae"} : NULL, 1);
    cr_expect(strstr(written, "so 3 points are left out") && strstr(written, "only the outermost points"));
  }
}
