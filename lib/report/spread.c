#include "report/spread.h"

#include "base/text.h"
#include "report/csv.h"
#include <math.h>

enum { COUNT, MEAN, SD, MIN, P1, P5, P25, P50, P75, P95, P99, MAX, MEASURES, MOST_TEXT_ROWS = 40 };
static const char *const measure_names[MEASURES] = {"count", "mean", "sd",  "min", "p1",  "p5",
                                                    "p25",   "p50",  "p75", "p95", "p99", "max"};
static const double percents[MEASURES] = {[MIN] = 0, 1, 5, 25, 50, 75, 95, 99, 100};

static double measure(const cdae_spread *spread, int index, int which) {
  return which < MIN ? cdae_spread_stat(spread, (size_t)index, measure_names[which])
                     : cdae_spread_percentile(spread, (size_t)index, percents[which]);
}

void spread_write_csv(const spread_table *table, FILE *out) {
  csv_write_text(out, "column", ',');
  csv_write_header(out, measure_names, MEASURES);
  for (int i = 0; i < table->count; i++) {
    if (!table->names[i]) continue;
    double values[MEASURES];
    for (int k = 0; k < MEASURES; k++) values[k] = measure(table->spread, i, k);
    csv_write_text(out, table->names[i], ',');
    csv_write_numbers(out, values, MEASURES, '\n');
  }
}

void spread_write_json(const spread_table *table, json *json, const char *key) {
  json_open(json, key, '{');
  for (int i = 0; i < table->count; i++) {
    if (!table->names[i]) continue;
    json_open(json, table->names[i], '{');
    for (int k = 0; k < MEASURES; k++) json_number(json, measure_names[k], measure(table->spread, i, k));
    json_close(json, '}');
  }
  json_close(json, '}');
}

static const int shown[] = {MEAN, SD, MIN, P5, P50, P95, MAX};

void spread_write_page(const spread_table *table, page *page) {
  LIST(const char *) cells = {0};
  PUSH(page->pool, cells, "");
  for (int k = 0; k < COUNT_OF(shown); k++) PUSH(page->pool, cells, measure_names[shown[k]]);
  for (int i = 0; i < table->count; i++) {
    if (!table->names[i]) continue;
    PUSH(page->pool, cells, table->names[i]);
    for (int k = 0; k < COUNT_OF(shown); k++) {
      double value = measure(table->spread, i, shown[k]);
      PUSH(page->pool, cells, isnan(value) ? "" : string_format(page->pool, "%.5g", value));
    }
  }
  page_table(page, cells.items, cells.count / (COUNT_OF(shown) + 1), COUNT_OF(shown) + 1);
}

void spread_write_text(const spread_table *table, FILE *out) {
  for (int k = 0; k < COUNT_OF(shown); k++) fprintf(out, "%11s", measure_names[shown[k]]);
  fputc('\n', out);
  int rows = 0;
  for (int i = 0; i < table->count; i++) {
    if (!table->names[i] || ++rows > MOST_TEXT_ROWS) continue;
    for (int k = 0; k < COUNT_OF(shown); k++) fprintf(out, "%11.4g", measure(table->spread, i, shown[k]));
    fprintf(out, "  %s\n", table->names[i]);
  }
  if (rows > MOST_TEXT_ROWS)
    fprintf(out, "and %d more; --columns chooses, and --summary gives all\n", rows - MOST_TEXT_ROWS);
}

const char *spread_gaps(const spread_table *table, pool *pool, size_t runs) {
  string_list lacking = {0};
  for (int i = 0; i < table->count; i++)
    if (table->names[i] && measure(table->spread, i, COUNT) < (double)runs) PUSH(pool, lacking, table->names[i]);
  text list = {.pool = pool};
  for (int i = 0; i < lacking.count; i++) text_add_listed(&list, lacking.items[i], i, lacking.count);
  return lacking.count ? text_string(&list) : NULL;
}

/* A run's value at any time lies between its min and its max in that interval. So a percentile of the values lies
 * between that of the mins and that of the maxes, and each band encloses the one that single instants would give. */
void spread_plot(const spread_table *table, double_list ends, figure *figure) {
  static const struct {
    const char *name;
    int low, high;
    double strength;
  } layers[] = {
      {"all", MIN, MAX, 0.16}, {"5\u201395%", P5, P95, 0.32}, {"25\u201375%", P25, P75, 0.5}, {"median", P50, P50, 1}};
  for (int i = 0; i < table->count; i++) {
    panel *panel = figure_panel(figure, (panel_style){.x_label = "t", .y_label = table->names[i]});
    for (int layer = 0; layer < COUNT_OF(layers); layer++) {
      series *band = panel_series(panel, SERIES_BAND, layers[layer].name);
      series_color(band, 0);
      series_strength(band, layers[layer].strength);
      for (int k = 0, stream = 2 * i; k < ends.count; k++, stream += 2 * table->count) {
        double low = measure(table->spread, stream, layers[layer].low);
        double high = measure(table->spread, stream + 1, layers[layer].high);
        series_add_band(band, k ? ends.items[k - 1] : 0, low, high);
        series_add_band(band, ends.items[k], low, high);
      }
    }
  }
}
