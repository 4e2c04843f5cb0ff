#include "report/envelope.h"

#include <math.h>

envelope envelope_new(pool *pool, int width, int most_pairs) {
  most_pairs += most_pairs % 2;
  return (envelope){.width = width,
                    .most_pairs = most_pairs,
                    .stretch = 2,
                    .first = NEW(pool, double, width),
                    .last = NEW(pool, double, width),
                    .rows = NEW(pool, double, 2L * most_pairs * width)};
}

/* The pair for two stretches in a row. `out` may be either. The rows of `late` lie `apart` numbers from each other. */
static void merge(int width, const double *early, const double *late, int apart, double *out) {
  for (int i = 0; i < width; i++) {
    const double values[] = {early[i], early[width + i], late[i], late[apart + i]};
    int low = 0, high = 0;
    for (int k = 1; k < COUNT_OF(values); k++) {
      if (values[k] < values[low] || isnan(values[low])) low = k;
      if (values[k] > values[high] || isnan(values[high])) high = k;
    }
    out[i] = values[low < high ? low : high];
    out[width + i] = values[low < high ? high : low];
  }
}

void envelope_add(envelope *envelope, const double *row) {
  int width = envelope->width, size = 2 * width;
  long index = envelope->taken++ - 1; /* the first row is in no stretch */
  for (int i = 0; i < width; i++) envelope->last[i] = isfinite(row[i]) ? row[i] : NAN;
  if (index < 0) {
    COPY(envelope->first, envelope->last, width);
    return;
  }
  if (index == envelope->stretch * envelope->most_pairs) {
    envelope->stretch *= 2;
    for (int i = 0; i < envelope->most_pairs / 2; i++)
      merge(width, envelope->rows + 2 * i * size, envelope->rows + (2 * i + 1) * size, width,
            envelope->rows + i * size);
  }
  envelope->pairs = (int)(index / envelope->stretch) + 1;
  double *open = envelope->rows + (envelope->pairs - 1) * size;
  long place = index % envelope->stretch;
  if (place == 0) COPY(open, envelope->last, width);
  if (place < 2)
    COPY(open + width, envelope->last, width);
  else
    merge(width, open, envelope->last, 0, open);
}

double_list envelope_rows(const envelope *envelope, pool *pool) {
  int width = envelope->width;
  double_list rows = {0};
  if (envelope->taken == 0) return rows;
  int middle = envelope->stretch == 2 ? (int)envelope->taken - 1 : 2 * envelope->pairs;
  rows.count = (1 + middle + (envelope->stretch > 2)) * width;
  RESERVE(pool, rows, rows.count);
  COPY(rows.items, envelope->first, width);
  COPY(rows.items + width, envelope->rows, middle * width);
  COPY(rows.items + rows.count - width, envelope->last, width);
  return rows;
}
