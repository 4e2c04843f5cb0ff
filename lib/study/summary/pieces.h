/* The last value, extremes, mean and RMS of columns over time, for one run or for lanes.
 *
 * Lobatto's rule integrates each stretch of motion. A column may change faster than the state, so the stretch is cut
 * into pieces: at each of the columns' own switches, and in halves until every channel is resolved. Where the samples
 * suggest a new extreme, the value there is found. docs/mathematics.md has more. */
#include "study/summary/samples.h"

/* As shares of a stretch. A jump that no switch makes is located no better than the first. Pieces would shrink without
 * end towards a pole, even a harmless one as in sin(x)/x, but a true peak of that kind shows long before the second. */
static const double finest_share = 1e-9, finest_pole_share = 1e-6;

/* The first switch to change in a piece, as straight lines between the samples place it. */
typedef struct {
  lane share, place, level, side; /* side is 1 if the argument rises through the level, else -1 */
  lane times[2], misses[2]; /* of a bracket; a miss is side (argument - level), and is above 0 once it has changed */
} crossing;

static mask find_crossing(tallies *self, mask where, lane from, lane end, crossing *first) {
  first->share = lane_of(INFINITY);
  for (tally *each = self->end_of_columns; each < self->end && each->channel.kind == CHANNEL_SWITCH; each++) {
    const lane *g = each->samples;
    for (int k = 1; k < SAMPLES && each->is_followed; k++) {
      mask changed = where & ((g[k] > each->high + each->noise) | (g[k] < each->low - each->noise));
      if (!lane_any(changed)) continue;
      lane side = lane_select(g[k] > each->high, lane_of(1), lane_of(-1));
      lane level = lane_select(side > 0, each->high, each->low);
      lane misses[2] = {lane_min(side * (g[k - 1] - level), lane_of(0)), side * (g[k] - level)};
      crossing found = {shares[k - 1] + (shares[k] - shares[k - 1]) * misses[0] / (misses[0] - misses[1]),
                        lane_of(each->channel.place),
                        level,
                        side,
                        {from + shares[k - 1] * (end - from), lane_min(from + shares[k] * (end - from), end)},
                        {misses[0], misses[1]}};
      changed &= found.share < first->share;
      for (size_t i = 0; i < sizeof found / sizeof(lane); i++)
        lane_set(changed, (lane *)first + i, ((lane *)&found)[i]);
      lane_set(changed, &each->cuts, each->cuts + 1);
    }
  }
  return first->share < INFINITY;
}

/* Narrows the bracket to `resolution` by regula falsi, with the Illinois rule. If that is slow, it bisects. */
static void locate(tallies *self, mask where, crossing *at, lane resolution) {
  enum { SECANT_STEPS = 12, MOST_STEPS = SECANT_STEPS + DBL_MANT_DIG };
  lane *t = at->times;
  lane *miss = at->misses;
  mask moved[2] = {0}; /* which end the last step moved */
  for (int count = 0; count < MOST_STEPS && lane_any(where &= t[1] - t[0] > resolution); count++) {
    lane next = t[0] + (t[1] - t[0]) * (count < SECANT_STEPS ? miss[0] / (miss[0] - miss[1]) : lane_of(0.5));
    next = lane_min(lane_max(next, t[0] + resolution / 2), t[1] - resolution / 2);
    const lane *row = read_row(self, where, next);
    lane found;
    for (int i = 0; i < LANES; i++) LANE_AT(found, i) = LANE_AT(row[(int)LANE_AT(at->place, i)], i);
    found = at->side * (found - at->level);
    for (int end = 0; end < 2; end++) {
      mask moves = where & (end ? found > 0 : lane_not(found > 0));
      lane_set(moves & moved[end], &miss[!end], miss[!end] / 2);
      lane_set(moves, &miss[end], found);
      lane_set(moves, &t[end], next);
      moved[end] = moves;
    }
  }
}

/* Columns are known to be smooth in the lanes that are `interpolated`. Marks in `is_tight` the lanes in which a piece
 * of twice the width would be rough. */
static mask is_rough(tallies *self, mask interpolated, mask may_near_pole, mask *is_tight) {
  mask rough = NO_LANE;
  for (tally *each = lane_any(lane_not(interpolated)) ? self->first : self->end_of_columns; each < self->end; each++) {
    if (!each->is_followed) continue;
    mask found = NO_LANE;
    mask nearly = NO_LANE;
    if (each->channel.kind == CHANNEL_COLUMN)
      found = lane_not(interpolated) & column_is_rough(each, self->rtol, &nearly);
    else if (each->channel.kind == CHANNEL_SWITCH)
      found = may_hide_crossing(each->samples, shares, each->low - each->noise, each->high + each->noise);
    else if (each->channel.kind == CHANNEL_SINE)
      found = sine_is_unresolved(each, &nearly);
    else
      found = feature_is_unresolved(each) & (feature_is_algebraic(each->channel.op) ? may_near_pole : ALL_LANES);
    if (lane_any(found | nearly)) lane_set(found | nearly, &each->cuts, each->cuts + 1);
    *is_tight |= nearly;
    rough |= found;
  }
  return rough;
}

enum { MOST_VISITS = 6 }; /* peaks in a piece that each get a row. More share the four rows of a finer interpolant. */

/* Reads the row at each peak. In one round, every lane visits a peak of its own, whichever column that is in. */
static void visit_peaks(tallies *self, lane from, lane end) {
  const double same_peak = 1e-6; /* of a piece: peaks this close share a row, and lose only its square */
  for (int round = 0; round < MOST_VISITS; round++) {
    mask found = NO_LANE;
    lane s = {0};
    FOR_EACH(each, self, end_of_columns) {
      for (lane *peak = each->peaks; peak < each->peaks + 2; peak++) {
        if (!lane_any(*peak > 0)) continue;
        lane_set(lane_not(found), &s, *peak);
        found |= *peak > 0;
        lane_set(lane_abs(*peak - s) < same_peak, peak, lane_of(0));
      }
    }
    if (!lane_any(found)) return;
    take_sample(self, found, SAMPLES, read_within(self, found, from, end, s));
  }
}

/* A row for each of many peaks would cost the square of the number of columns. */
static void interpolate_peaks(tallies *self, mask where, lane from, lane end) {
  for (int k = SAMPLES; k < FINE_SAMPLES; k++)
    take_sample(self, where, k, read_within(self, where, from, end, lane_of(shares[k])));
  FOR_EACH(each, self, end_of_columns) {
    for (lane *peak = each->peaks; peak < each->peaks + 2; peak++) {
      if (lane_any(where & (*peak > 0))) note_extremes(each, where & (*peak > 0), fine_value(each, *peak));
      lane_set(where, peak, lane_of(0));
    }
  }
}

static void add_piece(tallies *self, mask where, lane from, lane end) {
  lane width = end - from;
  lane peaks = {0};
  FOR_EACH(each, self, end_of_columns) {
    const lane *f = each->samples;
    lane squares[SAMPLES];
    for (int k = 0; k < SAMPLES; k++) squares[k] = f[k] * f[k];
    lane_set(where, &each->squares, each->squares + width * mean_of(squares));
    lane_set(where, &each->sum, each->sum + width * mean_of(f));
    if (each->is_followed) peaks += find_peaks(each, where);
  }
  mask many = peaks > (double)MOST_VISITS;
  if (lane_any(many)) interpolate_peaks(self, many, from, end);
  if (lane_any(lane_not(many) & (peaks > 0))) visit_peaks(self, from, end);
  lane_set(where, &self->time, self->time + width);
  FOR_EACH(each, self, end) lane_set(where, &each->samples[0], each->samples[LAST_SAMPLE]);
  if (!self->has_short_steps) return;
  FOR_EACH(each, self, end) for (int j = 0; j < HISTORY - 1; j++) lane_set(where, &each->past[j], each->present[j]);
  for (int j = HISTORY - 1; j >= 0; j--) lane_set(where, &self->ends[j], j ? self->ends[j - 1] : end);
  lane_set(where, &self->known, self->known + 1);
}

/* Rounding is measured only once a piece must be cut, since that may be the cause. It is measured at `t`, away from
 * whatever else may be the cause. */
static void note_cut(tallies *self, mask where, lane t) {
  mask needs_noise = where & (self->noise_age >= (double)FRESH_NOISE);
  if (lane_any(needs_noise)) {
    read_row(self, needs_noise, t);
    self->measure_noise(self, needs_noise);
  }
  lane_set(needs_noise, &self->noise_age, lane_of(0));
  lane_set(where, &self->known, lane_of(0));
}

static void age_noise(tallies *self, mask where) {
  lane_set(where, &self->noise_age, self->noise_age + 1);
  where &= self->noise_age == (double)NOISE_LIFE;
  if (lane_any(where)) FOR_EACH(each, self, end) lane_set(where, &each->noise, lane_of(0));
}

/* Adds a stretch of smooth motion. `jumps` marks the lanes in which it does not continue the last one. Returns those in
 * which a row has failed, or which would need more than `most_pieces`. */
static mask tallies_add(tallies *self, mask pending, mask jumps, lane from, lane to, long most_pieces) {
  const double golden = 0.618034, longer_by = 1.3, least_first_share = 0.125;
  lane length = to - from;
  lane width = lane_min(length, lane_max(longer_by * self->usual_width, least_first_share * length));
  lane resolution = 4 * INSTANT * to;
  lane limit = to;  /* pieces end here, just before a switch, */
  lane resume = to; /* and go on from here, just after it */
  self->alive = ALL_LANES;
  self->finest = lane_max(finest_share * length, resolution);
  jumps = pending & (jumps | (self->time == 0));
  if (lane_any(jumps)) begin_at(self, jumps, from, to);
  for (long count = 0; count < most_pieces && lane_any(pending); count++) {
    if (count) self->on_piece(self, from);
    lane parts = -lane_floor((from - limit) / width + 0.01); /* equal ones, so that no sliver is left */
    lane end = lane_select(parts > 1, from + (limit - from) / parts, limit);
    mask interpolated = sample_piece(self, pending, end - from == length, from, end);
    crossing first = {0};
    mask switches = self->end > self->end_of_columns ? find_crossing(self, pending, from, end, &first) : NO_LANE;
    mask may_be_cut = pending & lane_not(switches) & (end - from > self->finest);
    mask rough = NO_LANE;
    mask is_tight = NO_LANE;
    if (lane_any(may_be_cut)) rough = is_rough(self, interpolated, end - from > finest_pole_share * length, &is_tight);
    rough &= may_be_cut;
    is_tight &= may_be_cut & lane_not(interpolated);
    mask smooth = pending & lane_not(switches | rough);
    if (lane_any(smooth)) add_piece(self, smooth, from, end);
    age_noise(self, pending);
    if (lane_any(switches | rough)) note_cut(self, switches | rough, to - golden * length);
    if (lane_any(switches)) locate(self, switches, &first, resolution);
    lane_set(switches, &limit, first.times[0]);
    lane_set(switches, &resume, first.times[1]);
    lane_set(smooth & lane_not(is_tight), &width, 2 * width);
    lane_set(smooth, &self->usual_width, lane_select(is_tight, end - from, lane_of(INFINITY)));
    lane_set(rough, &width, (end - from) / 2);
    lane_set(smooth, &from, end);
    jumps = pending & (from >= limit) & (limit < to);
    if (lane_any(jumps)) begin_at(self, jumps, resume, to);
    lane_set(jumps, &from, resume);
    lane_set(jumps, &limit, to);
    pending &= self->alive & (from < to);
  }
  return pending | lane_not(self->alive);
}

/* CDAE_SUMMARY_SIZE numbers for each column of one lane. */
static void tallies_finish(const tallies *self, int index, double *out) {
  double time = LANE_AT(self->time, index);
  FOR_EACH(each, self, end_of_columns) {
    double last = out[CDAE_LAST] = LANE_AT(each->samples[0], index);
    out[CDAE_MIN] = LANE_AT(each->min, index);
    out[CDAE_MAX] = LANE_AT(each->max, index);
    out[CDAE_MEAN] = time > 0 ? LANE_AT(each->sum, index) / time : last;
    out[CDAE_RMS] = time > 0 ? sqrt(LANE_AT(each->squares, index) / time) : fabs(last);
    out += CDAE_SUMMARY_SIZE;
  }
}
