#include "report/scatter.h"

#include "base/real.h"

/* The runs span at least half of the slices, which leaves a slice about as wide as two dots. */
enum { MOST_KEPT = 256, SLICES = 80 };

typedef struct {
  double x, y;
} dot;

typedef struct {
  dot low, high;
  bool is_used;
} slice;

struct scatter {
  int result_count;
  size_t runs;
  double *kept;       /* x and the results, of the first runs */
  double least, most; /* x */
  double width;       /* of a slice: a power of 2, so that the slices join in pairs as it grows */
  slice *slices;      /* a ring of SLICES for each result */
};

scatter *scatter_new(pool *pool, int result_count) {
  scatter *made = NEW(pool, scatter, 1);
  *made = (scatter){result_count,      .kept = NEW(pool, double, (1L + result_count) * MOST_KEPT),
                    .least = INFINITY, .most = -INFINITY,
                    .width = DBL_MIN,  .slices = NEW(pool, slice, (long)result_count * SLICES)};
  return made;
}

static slice *ring_of(const scatter *scatter, int result) { return scatter->slices + (long)result * SLICES; }

static int place_of(const scatter *scatter, double x) {
  return ((int)fmod(floor(x / scatter->width), SLICES) + SLICES) % SLICES;
}

static void take(slice *slice, dot dot) {
  if (!slice->is_used || dot.y < slice->low.y) slice->low = dot;
  if (!slice->is_used || dot.y > slice->high.y) slice->high = dot;
  slice->is_used = true;
}

static void widen(scatter *scatter, double x) {
  double before = scatter->width;
  scatter->least = smaller(x, scatter->least);
  scatter->most = larger(x, scatter->most);
  while (!(floor(scatter->most / scatter->width) - floor(scatter->least / scatter->width) < SLICES))
    scatter->width *= 2;
  for (int result = 0; result < scatter->result_count && scatter->width > before; result++) {
    slice old[SLICES], *ring = ring_of(scatter, result);
    COPY(old, ring, SLICES);
    ZERO(ring, SLICES);
    for (const slice *each = old; each < old + SLICES; each++) {
      if (!each->is_used) continue;
      take(&ring[place_of(scatter, each->low.x)], each->low);
      take(&ring[place_of(scatter, each->high.x)], each->high);
    }
  }
}

void scatter_add(scatter *scatter, double x, const double *results) {
  if (!isfinite(x)) return;
  if (scatter->runs < MOST_KEPT) {
    double *row = scatter->kept + (1L + scatter->result_count) * (long)scatter->runs;
    row[0] = x;
    COPY(row + 1, results, scatter->result_count);
  }
  scatter->runs++;
  widen(scatter, x);
  int place = place_of(scatter, x);
  for (int i = 0; i < scatter->result_count; i++)
    if (isfinite(results[i])) take(&ring_of(scatter, i)[place], (dot){x, results[i]});
}

bool scatter_is_thinned(const scatter *scatter) { return scatter->runs > MOST_KEPT; }

series *scatter_plot(const scatter *scatter, int result, panel *panel, series_kind kind, const char *name) {
  bool is_thinned = scatter_is_thinned(scatter);
  series *made = panel_series(panel, is_thinned && kind == SERIES_DOTS ? SERIES_MARKED_LINE : kind, name);
  const double *row = scatter->kept;
  for (size_t run = 0; run < scatter->runs && !is_thinned; run++, row += 1 + scatter->result_count)
    series_add(made, row[0], row[1 + result]);
  const slice *ring = ring_of(scatter, result);
  for (const slice *each = ring; each < ring + SLICES && is_thinned; each++) {
    if (!each->is_used) continue;
    series_add(made, each->low.x, each->low.y);
    if (each->high.y > each->low.y) series_add(made, each->high.x, each->high.y);
    series_add(made, NAN, NAN);
  }
  return made;
}
