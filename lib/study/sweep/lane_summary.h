/* summary.c's rule in lanes: Lobatto's five points on each piece of a step, halved while Simpson's rule disagrees, and
 * a true row wherever a record may lie. The same samples watch the switches. */
#include "study/sweep/lane_flow.h"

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

static mask may_hide_a_corner(const tally *tally, lane allowed) {
  const lane *f = tally->samples;
  lane off = disagreement(f);
  lane reach = 20 * (off + 0.3 * size_of(f[3] - f[1] - (shares[3] - shares[1]) * (f[4] - f[0])));
  return (off > allowed + tally->noise) & (reach > 0.4 * size_of(f[0] - 2 * f[2] + f[4])) &
         ((least(f[2], least(f[0], f[4])) - reach < tally->min) | (most(f[2], most(f[0], f[4])) + reach > tally->max));
}

static mask columns_are_rough(const crowd *crowd) {
  double allowed = sqrt(crowd->options->rtol);
  mask rough = {0};
  for (int i = 0; i < crowd->columns; i++) {
    const tally *each = &crowd->tallies[i];
    if (is_drift(crowd, i)) continue;
    lane own = allowed * most(size_of(each->min), size_of(each->max));
    rough |= (disagreement(each->samples) > own + each->noise) | may_hide_a_corner(each, 0.1 * allowed * own);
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

/* The highest point of a[0] + a[1] s + ... + a[4] s^4, by Newton's method from the best of a few places. */
static lane climb(const lane *a, lane *height) {
  lane s = {0};
  *height = spread(-INFINITY);
  for (int k = 0; k < 8; k++) {
    double at = (k + 0.5) / 8;
    lane value = a[0] + at * (a[1] + at * (a[2] + at * (a[3] + at * a[4])));
    s = pick(value > *height, spread(at), s);
    *height = most(value, *height);
  }
  for (int pass = 0; pass < 4; pass++) {
    lane slope = a[1] + s * (2 * a[2] + s * (3 * a[3] + s * 4 * a[4]));
    lane curve = 2 * a[2] + s * (6 * a[3] + s * 12 * a[4]);
    s += most(least(slope / size_of(curve), spread(0.1)), spread(-0.1));
  }
  *height = a[0] + s * (a[1] + s * (a[2] + s * (a[3] + s * a[4])));
  return s;
}

/* Finds where the quartic through the samples has a peak, and a trough, that may beat the record. It lies within the
 * range of its Bezier points f[0], b1, b2, b3 and f[4], which rules most pieces out. */
static void find_peaks(tally *tally, mask where) {
  const lane *f = tally->samples;
  lane b1 = -1.5 * f[0] + 3.37825124436212 * f[1] - 4.0 / 3 * f[2] + 0.7050820889712133 * f[3] - 0.25 * f[4];
  lane b3 = -1.5 * f[4] + 3.37825124436212 * f[3] - 4.0 / 3 * f[2] + 0.7050820889712133 * f[1] - 0.25 * f[0];
  lane b2 = (16 * f[2] - f[0] - f[4] - 4 * (b1 + b3)) * (1.0 / 6);
  for (int side = 0; side < 2; side++) {
    double sign = side ? -1 : 1;
    lane record = side ? -tally->min : tally->max;
    mask may = where & (most(sign * b1, most(sign * b2, sign * b3)) > record + tally->noise + 1e-14 * size_of(record));
    tally->peaks[side] = spread(NAN);
    if (!any(may)) continue;
    lane a[SAMPLES] = {f[0], 4 * (b1 - f[0]), 6 * (b2 - 2 * b1 + f[0]), 4 * (b3 - f[0] + 3 * (b1 - b2)),
                       f[4] + f[0] - 4 * (b1 + b3) + 6 * b2};
    for (int k = 0; k < SAMPLES; k++) a[k] *= sign;
    lane height = {0};
    lane s = climb(a, &height);
    tally->peaks[side] = pick(may & (s > 0) & (s < 1) & (height > record), s, spread(NAN));
  }
}

/* In each round, every lane visits a peak of its own, whichever column that is in. */
static void visit_peaks(crowd *crowd, mask where, lane from, lane width) {
  for (int i = 0; i < crowd->columns; i++) find_peaks(&crowd->tallies[i], is_drift(crowd, i) ? (mask){0} : where);
  for (;;) {
    mask found = {0};
    lane s = {0};
    for (int i = 0; i < 2 * crowd->columns; i++) {
      lane *peak = &crowd->tallies[i / 2].peaks[i % 2];
      mask takes = (*peak > 0) & (~found | (size_of(*peak - s) < 1e-6));
      s = pick(takes & ~found, *peak, s);
      *peak = pick(takes, spread(NAN), *peak);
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
