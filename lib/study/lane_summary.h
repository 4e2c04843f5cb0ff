/* summary.c's rule in lanes: Lobatto's five points on each piece of a step, halved while Simpson's rule disagrees, and
 * a true row wherever a record may lie. The same samples watch the switches. */
#include "study/lane_flow.h"

static const double shares[SAMPLES] = {0, 0.17267316464601143, 0.5, 0.82732683535398857, 1};
static const double weights[SAMPLES] = {1.0 / 20, 49.0 / 180, 16.0 / 45, 49.0 / 180, 1.0 / 20};
static const double finest_share = 1e-9;
enum { MOST_PIECES = 4000 }; /* of one step */

/* The drifts are rounding, or the error of interpolation: samples of them are enough. */
static bool is_drift(const crowd *crowd, int column) {
  return (unsigned)(crowd->program->slots.items[column] - crowd->drift_slot) < 2;
}

static void note_extremes(crowd *crowd, mask where) {
  for (int i = 0; i < crowd->columns; i++) {
    tally *each = &crowd->tallies[i];
    each->min = pick(where & (crowd->row[i] < each->min), crowd->row[i], each->min);
    each->max = pick(where & (crowd->row[i] > each->max), crowd->row[i], each->max);
  }
}

/* Takes the present row as sample k. */
static void note_sample(crowd *crowd, mask where, int k) {
  note_extremes(crowd, where);
  for (int i = 0; i < crowd->columns; i++)
    crowd->tallies[i].samples[k] = pick(where, crowd->row[i], crowd->tallies[i].samples[k]);
  for (long i = 0; i < crowd->program->watched.count; i++) {
    lane argument = crowd->arguments[i];
    crowd->watched[SAMPLES * i + k] = pick(where, argument, crowd->watched[SAMPLES * i + k]);
    crowd->troubled |= where & ~((argument >= crowd->low[i]) & (argument <= crowd->high[i]));
  }
}

static lane disagreement(const lane *f) {
  lane even = (weights[0] - 1.0 / 6) * (f[0] + f[4]) + weights[1] * (f[1] + f[3]) + (weights[2] - 4.0 / 6) * f[2];
  lane odd = f[3] - f[1] - (shares[3] - shares[1]) * (f[4] - f[0]);
  return size_of(even) + 0.01 * size_of(odd);
}

static mask columns_are_rough(const crowd *crowd) {
  double allowed = sqrt(crowd->options->rtol);
  mask rough = {0};
  for (int i = 0; i < crowd->columns; i++) {
    const tally *each = &crowd->tallies[i];
    if (is_drift(crowd, i)) continue;
    rough |= disagreement(each->samples) > allowed * most(size_of(each->min), size_of(each->max)) + each->noise;
  }
  return rough;
}

/* As in crossing.c: the samples cannot hide a crossing if the argument is surely monotonic, or surely clear. */
static mask switches_are_doubtful(const crowd *crowd) {
  mask doubtful = {0};
  for (long i = 0; i < crowd->program->watched.count; i++) {
    const lane *g = crowd->watched + SAMPLES * i;
    lane bend = 2 * (g[0] - 2 * g[2] + g[4]);
    lane slope = g[4] - g[0] - bend;
    lane end_slope = slope + 2 * bend;
    lane margin = {0};
    for (int k = 1; k < SAMPLES; k += 2)
      margin = most(20 * size_of(g[0] + (slope + bend * shares[k]) * shares[k] - g[k]), margin);
    lane turn = pick(slope * end_slope < 0, g[0] - slope * slope / (4 * bend), g[0]);
    mask monotonic = (least(slope, end_slope) > margin) | (most(slope, end_slope) < -margin);
    mask clear = (least(turn, least(g[0], g[4])) - margin >= crowd->low[i]) &
                 (most(turn, most(g[0], g[4])) + margin <= crowd->high[i]);
    doubtful |= ~(monotonic | clear);
  }
  return doubtful;
}

/* What disagrees over two tiny pieces in a row is rounding: it is most unlikely that both hold a jump. */
static void measure_noise(crowd *crowd, mask where, double share, lane to) {
  lane tiny = least(1e-8 * crowd->until, to - crowd->t);
  for (int k = 0; k < SAMPLES; k++) {
    crowd->troubled |= row_at(crowd, where, crowd->t + share * (to - crowd->t - tiny) + shares[k] * tiny);
    for (long i = 0; i < crowd->columns; i++) crowd->probes[SAMPLES * i + k] = crowd->row[i];
  }
  for (long i = 0; i < crowd->columns; i++) {
    tally *each = &crowd->tallies[i];
    lane off = disagreement(crowd->probes + SAMPLES * i);
    each->noise = pick(where, most(16 * least(off, each->probed), each->noise), each->noise);
    each->probed = pick(where, off, each->probed);
  }
}

/* Where the quartic through the samples has a peak or a trough that may beat the record; else NaN. */
static lane record_share(const tally *tally, mask where) {
  const lane *f = tally->samples;
  lane bend = 2 * (f[0] - 2 * f[2] + f[4]);
  lane reach = size_of(bend) + tally->noise;
  where &= (size_of(f[4] - f[0]) < 1.4 * size_of(bend)) & (size_of(bend) > tally->noise) &
           (((bend < 0) & (f[2] + reach >= tally->max)) | ((bend > 0) & (f[2] - reach <= tally->min)));
  if (!any(where)) return spread(NAN);
  lane s = 0.5 - (f[4] - f[0]) / (2 * bend);
  lane c[SAMPLES] = {f[0], f[1], f[2], f[3], f[4]};
  for (int order = 1; order < SAMPLES; order++)
    for (int k = LAST_SAMPLE; k >= order; k--) c[k] = (c[k] - c[k - 1]) * (1 / (shares[k] - shares[k - order]));
  lane value = {0};
  for (int pass = 0; pass < 4; pass++) { /* Newton's method on the slope */
    lane slope = {0};
    lane curve = {0};
    value = c[LAST_SAMPLE];
    for (int k = LAST_SAMPLE - 1; k >= 0; k--) {
      curve = curve * (s - shares[k]) + 2 * slope;
      slope = slope * (s - shares[k]) + value;
      value = value * (s - shares[k]) + c[k];
    }
    s -= slope / curve;
  }
  return pick(where & (s > 0) & (s < 1) & ((value > tally->max) | (value < tally->min)), s, spread(NAN));
}

/* In each round, every lane visits a peak of its own, whichever column that is in. */
static void visit_peaks(crowd *crowd, mask where, lane from, lane width) {
  for (int i = 0; i < crowd->columns; i++)
    crowd->tallies[i].peak_at = is_drift(crowd, i) ? spread(NAN) : record_share(&crowd->tallies[i], where);
  for (;;) {
    mask found = {0};
    lane s = {0};
    for (int i = 0; i < crowd->columns; i++) {
      lane *peak_at = &crowd->tallies[i].peak_at;
      mask takes = (*peak_at > 0) & (~found | (size_of(*peak_at - s) < 1e-6));
      s = pick(takes & ~found, *peak_at, s);
      *peak_at = pick(takes, spread(NAN), *peak_at);
      found |= takes;
    }
    if (!any(found)) return;
    crowd->troubled |= row_at(crowd, found, from + s * width);
    note_extremes(crowd, found);
  }
}

static void accept_piece(crowd *crowd, mask where, lane from, lane width) {
  visit_peaks(crowd, where, from, width);
  for (int i = 0; i < crowd->columns; i++) {
    tally *each = &crowd->tallies[i];
    lane mean = {0};
    for (int k = 0; k < SAMPLES; k++) mean += weights[k] * each->samples[k] * each->samples[k];
    each->squares = pick(where, each->squares + width * mean, each->squares);
    each->samples[0] = pick(where, each->samples[LAST_SAMPLE], each->samples[0]);
  }
  for (long i = 0; i < crowd->program->watched.count; i++)
    copy_where(where, crowd->watched + SAMPLES * i, crowd->watched + SAMPLES * i + LAST_SAMPLE, 1);
}

/* Adds the step at hand, up to `to`. */
static void sum_up_step(crowd *crowd, mask pending, lane to) {
  lane from = crowd->t;
  lane width = to - from;
  lane finest = most(finest_share * width, 4 * INSTANT * to);
  mask halvings = {0}; /* a count */
  for (int count = 0; count < MOST_PIECES && any(pending); count++) {
    lane end = pick(width < to - from, from + width, to);
    for (int k = 1; k < SAMPLES; k++) {
      crowd->troubled |= row_at(crowd, pending, k == LAST_SAMPLE ? end : from + shares[k] * (end - from));
      note_sample(crowd, pending, k);
    }
    mask is_finest = end - from <= finest;
    mask rough = pending & ~is_finest & columns_are_rough(crowd);
    mask doubtful = pending & switches_are_doubtful(crowd);
    crowd->troubled |= doubtful & (end - from < 1e6 * finest);
    halvings -= rough;
    mask stubborn = rough & ((halvings & 3) == 0);
    if (any(stubborn)) measure_noise(crowd, stubborn, fmod(0.618034 * (count + 1), 1), to);
    mask accepted = pending & ~rough & ~doubtful;
    if (any(accepted)) accept_piece(crowd, accepted, from, end - from);
    width = pick(accepted, 2 * width, (end - from) / 2);
    from = pick(accepted, end, from);
    pending &= (from < to) & ~crowd->troubled;
  }
  crowd->troubled |= pending;
}

/* It changes nothing else, so rows are the same with a trace and without. */
static void trace_step(crowd *crowd, mask where, lane to) {
  const cdae_sweep *sweep = crowd->worker->sweep;
  for (;;) {
    mask due = {0};
    lane t = {0};
    for (int i = 0; i < LANES; i++) {
      if (!where[i] || crowd->traced[i] == sweep->times.count) continue;
      t[i] = sweep->times.items[crowd->traced[i]];
      due[i] = t[i] <= just_after(to[i]) ? -1 : 0;
    }
    if (!any(due)) return;
    row_at(crowd, due, least(t, to));
    for (int i = 0; i < LANES; i++) {
      if (!due[i]) continue;
      double *out = crowd->rows[i]->trace + (long)crowd->traced[i]++ * sweep->traced.count;
      for (int k = 0; k < sweep->traced.count; k++) out[k] = crowd->row[crowd->columns + k][i];
    }
  }
}
