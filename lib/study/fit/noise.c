/* What the values of a match show before there is a model: their spread, their noise and their spikes. */
#include "study/fit/fit.h"

#include <stdlib.h>

enum { WINDOW = 5 };

/* A spike is further from the median of its window than this many spreads, and this many SDs of the noise (Hampel's
 * identifier). A signal that has few rows to a swing seems so noisy that its peaks pass. */
static const double spike_spreads = 2, spike_sds = 6;

static const double median_of_normal = 0.6745; /* of the size of a standard normal number */

typedef LIST(fit_sample *) sample_list;

static int by_size(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static double median(double *values, int count) {
  qsort(values, (size_t)count, sizeof *values, by_size);
  return values[count / 2];
}

/* The size of the highest divided difference, scaled so that white noise gives its own SD (after Gasser, Sroka and
 * Jennen-Steinmetz). A smooth signal hardly shows in it. NaN if two times are the same. */
static double roughness(fit_sample *const *window) {
  double sum = 0, squares = 0, span = window[WINDOW - 1]->t - window[0]->t;
  for (int i = 0; i < WINDOW; i++) {
    double factor = 1;
    for (int k = 0; k < WINDOW; k++) factor *= k == i ? 1 : span / (window[i]->t - window[k]->t);
    sum += factor * window[i]->value;
    squares += factor * factor;
  }
  return fabs(sum) / sqrt(squares);
}

/* Of the values that are no spikes, about each record's own mean. Constant values have their size for a spread. */
static double spread_of(const sample_list *records, int count) {
  double squares = 0, largest = 0, values = 0;
  for (const sample_list *each = records; each < records + count; each++) {
    double mean = 0, taken = 0;
    for (int k = 0; k < each->count; k++) {
      if (each->items[k]->is_spike) continue;
      double value = each->items[k]->value, before = value - mean; /* Welford's sums */
      mean += before / ++taken;
      squares += before * (value - mean);
      largest = larger(largest, fabs(value));
    }
    values += taken;
  }
  return squares != 0 ? sqrt(squares / values) : largest > 0 ? largest : 1;
}

static void mark_spikes(const sample_list *own, double least) {
  for (int k = 0; k < own->count && own->count >= WINDOW; k++) {
    int first = k < WINDOW / 2 ? 0 : k + WINDOW / 2 >= own->count ? own->count - WINDOW : k - WINDOW / 2;
    double values[WINDOW];
    for (int i = 0; i < WINDOW; i++) values[i] = own->items[first + i]->value;
    own->items[k]->is_spike = fabs(own->items[k]->value - median(values, WINDOW)) > least;
  }
}

void fit_describe_match(fit_problem *problem, int index) {
  fit_match *match = &problem->matches.items[index];
  pool *scratch = pool_child(problem->pool);
  int count = problem->records.count;
  sample_list *records = NEW(scratch, sample_list, count);
  double_list sizes = {0};
  for (int r = 0; r < count; r++) {
    fit_sample *first = problem->samples.items + problem->records.items[r].first;
    for (fit_sample *each = first; each < first + problem->records.items[r].count; each++)
      if (each->match == index) PUSH(scratch, records[r], each);
    for (int k = 0; k + WINDOW <= records[r].count; k++) {
      double size = roughness(records[r].items + k);
      if (isfinite(size)) PUSH(scratch, sizes, size);
    }
    match->count += records[r].count;
  }
  double spread = spread_of(records, count);
  if (!match->count || !isnormal(spread * spread))
    fail(pool_trap(scratch), CDAE_ERROR_USAGE, "the column `%s` has %s", match->link.column,
         match->count ? "values too large or too small to square" : "no value in any record");
  match->noise = sizes.count ? median(sizes.items, sizes.count) / median_of_normal : 0;
  for (int r = 0; r < count; r++) mark_spikes(&records[r], larger(spike_spreads * spread, spike_sds * match->noise));
  match->spread = spread_of(records, count);
  pool_free(scratch);
}
