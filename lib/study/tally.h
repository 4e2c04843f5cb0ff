/* The last value, extremes, mean and RMS of columns over time, for one run or for lanes.
 *
 * Lobatto's rule of five points integrates each stretch of motion. An output may change faster than the state, so the
 * stretch is halved while Simpson's rule disagrees. Where the samples suggest a new extreme, the row there is read. */
#include "base/lane.h"
#include "model/model.h"

enum { SAMPLES = 5, LAST_SAMPLE = SAMPLES - 1 };
static const double shares[SAMPLES] = {0, 0.17267316464601143, 0.5, 0.82732683535398857, 1};
static const double weights[SAMPLES] = {1.0 / 20, 49.0 / 180, 16.0 / 45, 49.0 / 180, 1.0 / 20};

static const double finest_share = 1e-9; /* of a stretch: a jump is located no better */
static const double same_peak = 1e-6;    /* of a piece: peaks this close share a row, and lose only its square */

/* Of one column. */
typedef struct {
  lane samples[SAMPLES], probes[SAMPLES];
  lane last, min, max, sum, squares;
  lane probed;   /* the disagreement over the last tiny piece */
  lane noise;    /* a disagreement that no halving removes */
  lane peaks[2]; /* the shares of the piece at which a new max and a new min may lie; else 0 */
  int place;     /* in a row */
  bool is_drift; /* that is mostly rounding, so samples of it are enough */
} tally;

/* Gives a row at times in a stretch, and takes out of `wanted` the lanes that have none. It lasts until the next call.
 */
typedef const lane *(*row_source)(void *user, mask *wanted, lane t);

typedef struct summary {
  lane time, until;
  mask alive; /* no row has failed in this stretch */
  int count;
  tally *tallies;
  double allowed_share; /* of a column's size. Simpson's rule errs as h^4 and Lobatto's as h^8, so it is sqrt(rtol). */
  row_source source;
  void *user;
} summary;

/* A row holds every slot, or if `is_packed` only these. */
static summary *tallies_new(pool *pool, const cdae_model *model, const int *slots, int count, bool is_packed,
                            double rtol, row_source source, void *user) {
  summary *made = NEW_LANES(pool, summary, 1);
  *made = (summary){.count = count,
                    .tallies = NEW_LANES(pool, tally, count),
                    .allowed_share = sqrt(rtol),
                    .source = source,
                    .user = user};
  for (int i = 0; i < count; i++) {
    made->tallies[i].place = is_packed ? i : slots[i];
    made->tallies[i].is_drift = model->slots.items[slots[i]].value == NO_NODE;
  }
  return made;
}

static void tallies_clear(summary *self, int index, double until) {
  for (tally *each = self->tallies; each < self->tallies + self->count; each++) {
    LANE_AT(each->last, index) = NAN;
    LANE_AT(each->min, index) = INFINITY;
    LANE_AT(each->max, index) = -INFINITY;
    LANE_AT(each->sum, index) = LANE_AT(each->squares, index) = 0;
    LANE_AT(each->noise, index) = LANE_AT(each->probed, index) = 0;
  }
  LANE_AT(self->time, index) = 0;
  LANE_AT(self->until, index) = until;
}

static const lane *read_row(summary *self, mask where, lane t) {
  mask found = where;
  const lane *row = self->source(self->user, &found, t);
  self->alive &= found | lane_not(where);
  return row;
}

/* In one run, a NaN stays once it has come. Lanes need not keep it: it spoils their sums, and the run is done again. */
static inline void note_extremes(tally *tally, mask where, lane value) {
  lane_set(where, &tally->min, lane_min(value, tally->min));
  lane_set(where, &tally->max, lane_max(value, tally->max));
  if (LANES == 1 && isnan(LANE_AT(value, 0))) tally->min = tally->max = value;
}

static void take_sample(summary *self, mask where, int k, lane t) {
  const lane *row = read_row(self, where, t);
  for (tally *each = self->tallies; each < self->tallies + self->count; each++) {
    lane_set(where, &each->samples[k], row[each->place]);
    note_extremes(each, where, row[each->place]);
  }
}

static inline lane mean_of(const lane *f) {
  lane mean = {0};
  for (int k = 0; k < SAMPLES; k++) mean += weights[k] * f[k];
  return mean;
}

/* The odd part of how far the second and fourth samples lie from the parabola through the others. */
static inline lane odd_misfit(const lane *f) { return lane_abs(f[3] - f[1] - (shares[3] - shares[1]) * (f[4] - f[0])); }

/* The difference of the two rules, which is the even part. A little of the odd part keeps two jumps from cancelling. */
static inline lane disagreement(const lane *f) {
  const double odd_weight = 0.01;
  return lane_abs(mean_of(f) - (f[0] + 4 * f[2] + f[4]) / 6) + odd_weight * odd_misfit(f);
}

/* A corner is no polynomial at any scale, so one that may hold a record is halved down to a tenth of the tolerance.
 * `reach` bounds how far a corner can lie beyond the samples. In a smooth piece it is small beside the curvature. */
static mask columns_are_rough(const summary *self) {
  const double corner_share = 0.1, reach_per_misfit = 20, odd_weight = 0.3, smooth_share = 0.4;
  mask rough = NO_LANE;
  for (const tally *each = self->tallies; each < self->tallies + self->count; each++) {
    if (each->is_drift) continue;
    const lane *f = each->samples;
    lane allowed = self->allowed_share * lane_max(lane_abs(each->min), lane_abs(each->max));
    lane off = disagreement(f);
    lane reach = reach_per_misfit * (off + odd_weight * odd_misfit(f));
    mask is_corner = (off > corner_share * self->allowed_share * allowed + each->noise) &
                     (reach > smooth_share * lane_abs(f[0] - 2 * f[2] + f[4]));
    rough |= off > allowed + each->noise;
    if (!lane_any(is_corner)) continue;
    rough |= is_corner & (lane_min(f[2], lane_min(f[0], f[4])) - reach < each->min);
    rough |= is_corner & (lane_max(f[2], lane_max(f[0], f[4])) + reach > each->max);
  }
  return rough;
}

/* Samples a tiny piece somewhere in the stretch; the golden ratio spreads the places. What disagrees over two such
 * pieces in a row is rounding, since it is most unlikely that both hold a jump. */
static void measure_noise(summary *self, mask where, lane count, lane from, lane to) {
  const double tiny_share = 1e-8, golden = 0.618034, margin = 16;
  lane tiny = lane_min(tiny_share * lane_max(to - from, self->until), to - from);
  from += (golden * count - lane_floor(golden * count)) * (to - from - tiny);
  for (int k = 0; k < SAMPLES; k++) {
    const lane *row = read_row(self, where, from + shares[k] * tiny);
    for (tally *each = self->tallies; each < self->tallies + self->count; each++) each->probes[k] = row[each->place];
  }
  for (tally *each = self->tallies; each < self->tallies + self->count; each++) {
    lane off = disagreement(each->probes);
    lane_set(where, &each->noise, lane_max(margin * lane_min(off, each->probed), each->noise));
    lane_set(where, &each->probed, off);
  }
}

static inline lane quartic(const lane *a, lane s) { return a[0] + s * (a[1] + s * (a[2] + s * (a[3] + s * a[4]))); }

/* Where the quartic is highest, by Newton's method from the best of a few places. A move stays among the neighbours. */
static lane highest_point(const lane *a) {
  enum { PLACES = 8, NEWTON_STEPS = 4 };
  const double longest_move = 0.1;
  lane s = {0};
  lane height = lane_of(-INFINITY);
  for (int k = 0; k < PLACES; k++) {
    lane value = quartic(a, lane_of((k + 0.5) / PLACES));
    lane_set(value > height, &s, lane_of((k + 0.5) / PLACES));
    height = lane_max(value, height);
  }
  for (int pass = 0; pass < NEWTON_STEPS; pass++) {
    lane slope = a[1] + s * (2 * a[2] + s * (3 * a[3] + s * 4 * a[4]));
    lane curve = 2 * a[2] + s * (6 * a[3] + s * 12 * a[4]);
    s += lane_max(lane_min(slope / lane_abs(curve), lane_of(longest_move)), lane_of(-longest_move));
  }
  return s;
}

/* Finds where the quartic through the samples has a peak, and a trough, that beats the record by more than rounding. It
 * lies within the range of its Bezier points f[0], b1, b2, b3 and f[4], which rules most pieces out. */
static void find_peaks(tally *tally, mask where) {
  const double rounding = 1e-14;
  const lane *f = tally->samples;
  lane b1 = -1.5 * f[0] + 3.37825124436212 * f[1] - 4.0 / 3 * f[2] + 0.7050820889712133 * f[3] - 0.25 * f[4];
  lane b3 = -1.5 * f[4] + 3.37825124436212 * f[3] - 4.0 / 3 * f[2] + 0.7050820889712133 * f[1] - 0.25 * f[0];
  lane b2 = (16 * f[2] - f[0] - f[4] - 4 * (b1 + b3)) * (1.0 / 6);
  for (int side = 0; side < 2; side++) {
    double sign = side ? -1 : 1;
    lane record = side ? -tally->min : tally->max;
    lane bound = lane_max(sign * b1, lane_max(sign * b2, sign * b3));
    mask may = where & (bound > record + tally->noise + rounding * lane_abs(record));
    if (!lane_any(may)) continue;
    lane a[SAMPLES] = {f[0], 4 * (b1 - f[0]), 6 * (b2 - 2 * b1 + f[0]), 4 * (b3 - f[0] + 3 * (b1 - b2)),
                       f[4] + f[0] - 4 * (b1 + b3) + 6 * b2};
    for (int k = 0; k < SAMPLES; k++) a[k] *= sign;
    lane s = highest_point(a);
    lane_set(may & (s > 0) & (s < 1) & (quartic(a, s) > record), &tally->peaks[side], s);
  }
}

/* Reads the row at each peak. In one round, every lane visits a peak of its own, whichever column that is in. */
static void visit_peaks(summary *self, lane from, lane width) {
  for (;;) {
    mask found = NO_LANE;
    lane s = {0};
    for (int i = 0; i < 2 * self->count; i++) {
      lane *peak = &self->tallies[i / 2].peaks[i % 2];
      if (!lane_any(*peak > 0)) continue;
      lane_set(lane_not(found), &s, *peak);
      found |= *peak > 0;
      lane_set(lane_abs(*peak - s) < same_peak, peak, lane_of(0));
    }
    if (!lane_any(found)) return;
    const lane *row = read_row(self, found, from + s * width);
    for (tally *each = self->tallies; each < self->tallies + self->count; each++)
      note_extremes(each, found, row[each->place]);
  }
}

static void add_piece(summary *self, mask where, lane from, lane width) {
  for (tally *each = self->tallies; each < self->tallies + self->count; each++) {
    const lane *f = each->samples;
    if (!each->is_drift) find_peaks(each, where);
    lane squares = each->squares;
    for (int k = 0; k < SAMPLES; k++) squares += width * weights[k] * f[k] * f[k];
    lane_set(where, &each->squares, squares);
    lane_set(where, &each->sum, each->sum + width * mean_of(f));
    lane_set(where, &each->samples[0], f[LAST_SAMPLE]);
    lane_set(where, &each->last, f[LAST_SAMPLE]);
  }
  lane_set(where, &self->time, self->time + width);
  visit_peaks(self, from, width);
}

/* Adds a stretch of smooth motion. `jumps` marks the lanes in which it does not continue the last one. Returns those in
 * which a row has failed, or which would need more than `most_pieces`. */
static mask tallies_add(summary *self, mask pending, mask jumps, lane from, lane to, long most_pieces) {
  const double halvings_between_probes = 4;
  lane start = from;
  lane width = to - from;
  lane finest = lane_max(finest_share * width, 4 * INSTANT * to);
  lane probes = {0}; /* that are due, as a fraction */
  self->alive = ALL_LANES;
  jumps = pending & (jumps | (self->time == 0));
  if (lane_any(jumps)) take_sample(self, jumps, 0, from);
  for (long count = 0; count < most_pieces && lane_any(pending); count++) {
    lane end = lane_select(width < to - from, from + width, to);
    for (int k = 1; k < SAMPLES; k++)
      take_sample(self, pending, k, k == LAST_SAMPLE ? end : from + shares[k] * (end - from));
    mask rough = pending & (end - from > finest) & columns_are_rough(self);
    lane_set(rough, &probes, probes + 1 / halvings_between_probes);
    mask is_due = rough & (probes == lane_floor(probes));
    if (lane_any(is_due)) measure_noise(self, is_due, probes, start, to);
    mask smooth = pending & lane_not(rough);
    if (lane_any(smooth)) add_piece(self, smooth, from, end - from);
    width = lane_select(smooth, 2 * width, (end - from) / 2);
    lane_set(smooth, &from, end);
    pending &= self->alive & (from < to);
  }
  return pending | lane_not(self->alive);
}

/* CDAE_SUMMARY_SIZE numbers for each column of one lane. */
static void tallies_finish(const summary *self, int index, double *out) {
  double time = LANE_AT(self->time, index);
  for (const tally *each = self->tallies; each < self->tallies + self->count; each++, out += CDAE_SUMMARY_SIZE) {
    double last = out[CDAE_LAST] = LANE_AT(each->last, index);
    out[CDAE_MIN] = LANE_AT(each->min, index);
    out[CDAE_MAX] = LANE_AT(each->max, index);
    out[CDAE_MEAN] = time > 0 ? LANE_AT(each->sum, index) / time : last;
    out[CDAE_RMS] = time > 0 ? sqrt(LANE_AT(each->squares, index) / time) : fabs(last);
  }
}
