/* What five samples over a piece of time say of one channel, for one run or for lanes. */
#include "base/lane.h"
#include "expr/interval.h"
#include "model/course.h"
#include "model/features.h"
#include "study/summary/channels.h"

/* Lobatto's rule of five points, and four more points between those. */
enum { SAMPLES = 5, MIDDLE_SAMPLE = 2, LAST_SAMPLE = SAMPLES - 1, FINE_SAMPLES = 9 };
static const double shares[FINE_SAMPLES] = {0,    0.17267316464601143, 0.5, 0.82732683535398857, 1, 0.055, 0.33, 0.67,
                                            0.945};
static const double weights[SAMPLES] = {1.0 / 20, 49.0 / 180, 16.0 / 45, 49.0 / 180, 1.0 / 20};

enum { HISTORY = 7 }; /* ends of pieces that are interpolated; more would only follow the solver's errors */

typedef struct {
  lane samples[FINE_SAMPLES];
  lane min, max, sum, squares;
  lane noise;                           /* what rounding leaves uncertain; 0 while that is not known */
  lane peaks[2];                        /* the shares of the piece at which a new max and a new min may lie; else 0 */
  lane low, high;                       /* a switch keeps its mode between these */
  lane exponent;                        /* of a feature */
  lane past[HISTORY], present[HISTORY]; /* divided differences, up to the start of the piece and up to its end */
  lane cuts;                            /* how many pieces it has lately kept short */
  channel channel;
  bool is_followed; /* else it is only sampled, and no piece is cut for it */
} tally;

static inline lane size_so_far(const tally *tally) { return lane_max(lane_abs(tally->min), lane_abs(tally->max)); }

/* In one run, a NaN stays once it has come. Lanes need not keep it: it spoils their sums, and the run is done again. */
static inline void note_extremes(tally *tally, mask where, lane value) {
  lane_set(where, &tally->min, lane_min(value, tally->min));
  lane_set(where, &tally->max, lane_max(value, tally->max));
  if (LANES == 1 && isnan(LANE_AT(value, 0))) tally->min = tally->max = value;
}

static inline lane mean_of(const lane *f) {
  lane mean = {0};
  for (int k = 0; k < SAMPLES; k++) mean += weights[k] * f[k];
  return mean;
}

/* Whether Lobatto's rule may err by more than some tolerances and the noise. Simpson's rule errs as h^4 and Lobatto's
 * as h^8, so their difference may be the geometric mean of that error and the column's size. The difference is the even
 * part of how far the second and fourth samples lie from the parabola through the others. A little of the odd part
 * keeps two jumps from cancelling. `is_tight` marks the lanes in which twice the width would be too much.
 *
 * A corner, as in norm(v), is no polynomial at any scale. So one that may hold a record is halved down to a tenth of
 * the tolerance. `reach` bounds how far it can lie beyond the samples, and in a smooth piece is small beside the bend.
 */
static inline mask column_is_rough(const tally *tally, double rtol, mask *is_tight) {
  const double tolerances = 10; /* in the worst pieces; that is less than a run's own error */
  const double odd_share = 0.01, corner_share = 0.1, reach_per_misfit = 20, odd_reach = 0.3, smooth_share = 0.4;
  const lane *f = tally->samples;
  lane size = size_so_far(tally);
  lane odd = lane_abs(f[3] - f[1] - (shares[3] - shares[1]) * (f[4] - f[0]));
  lane off = lane_abs(mean_of(f) - (f[0] + 4 * f[2] + f[4]) * (1.0 / 6)) + odd_share * odd;
  lane allowed = lane_sqrt(tolerances * rtol * size + tally->noise) * lane_sqrt(size);
  mask rough = (off > allowed + tally->noise) & (off < INFINITY); /* no cut helps where the sums overflow */
  *is_tight = 16 * (off - tally->noise) > allowed;
  if (!tally->channel.may_have_corner) return rough;
  lane reach = reach_per_misfit * (off + odd_reach * odd);
  mask is_corner = off > corner_share * rtol * size + tally->noise;
  is_corner &= reach > smooth_share * lane_abs(f[0] - 2 * f[2] + f[4]);
  if (!lane_any(is_corner)) return rough;
  rough |= is_corner & (lane_min(f[2], lane_min(f[0], f[4])) - reach < tally->min);
  return rough | (is_corner & (lane_max(f[2], lane_max(f[0], f[4])) + reach > tally->max));
}

/* The quartic through the samples lies within the range of its Bezier points f[0], b[0], b[1], b[2] and f[4]. */
static inline void bezier_points(const lane *f, lane *b) {
  b[0] = -1.5 * f[0] + 3.37825124436212 * f[1] - 4.0 / 3 * f[2] + 0.7050820889712133 * f[3] - 0.25 * f[4];
  b[2] = -1.5 * f[4] + 3.37825124436212 * f[3] - 4.0 / 3 * f[2] + 0.7050820889712133 * f[1] - 0.25 * f[0];
  b[1] = (16 * f[2] - f[0] - f[4] - 4 * (b[0] + b[2])) * (1.0 / 6);
}

/* Five samples follow a sine over half a turn, and show that a power of it needs more. */
static inline mask sine_is_unresolved(const tally *tally, mask *is_tight) {
  const double half_turn = 3;
  const lane *f = tally->samples;
  lane turn = lane_abs(f[2] - f[0]) + lane_abs(f[4] - f[2]) - tally->noise;
  *is_tight = 2 * turn > half_turn;
  return turn > half_turn;
}

/* The argument's rates at the ends are those of the quartic. */
static mask feature_is_unresolved(const tally *tally) {
  const lane *f = tally->samples;
  lane b[3];
  lane range;
  bezier_points(f, b);
  for (int i = 0; i < LANES; i++) {
    feature_sample from = {LANE_AT(f[0], i), 4 * (LANE_AT(b[0], i) - LANE_AT(f[0], i)), LANE_AT(tally->exponent, i)};
    feature_sample to = {LANE_AT(f[4], i), 4 * (LANE_AT(f[4], i) - LANE_AT(b[2], i)), from.exponent};
    LANE_AT(range, i) = feature_unresolved_range(tally->channel.op, from, to, 1);
  }
  return range > tally->noise;
}

/* The arguments at which a switch has the same mode as at g. */
static interval mode_range(const channel *channel, double g) {
  const double *knots = channel->knots;
  if (isnan(g) || (channel->op == OP_SIGN && g == 0)) return (interval){g, g};
  if (channel->op == OP_SIGN)
    return g > 0 ? (interval){smaller(DBL_MIN, g), INFINITY} : (interval){-INFINITY, larger(-DBL_MIN, g)};
  if (!knots) return (interval){floor(g), larger(nextafter(floor(g) + 1, -INFINITY), g)};
  long below = (long)count_knots(knots, g);
  return (interval){below ? knots[below] : -INFINITY,
                    below < (long)knots[0] ? nextafter(knots[below + 1], -INFINITY) : INFINITY};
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

/* Finds where the quartic has a peak, and a trough, that beats the record by more than rounding. The Bezier points rule
 * most pieces out, and a column that is all noise has none. Returns how many there are. */
static inline lane find_peaks(tally *tally, mask where) {
  const double rounding = 1e-14;
  const lane *f = tally->samples;
  lane count = {0};
  lane b[3];
  where &= size_so_far(tally) > tally->noise;
  if (!lane_any(where)) return count;
  bezier_points(f, b);
  for (int side = 0; side < 2; side++) {
    double sign = side ? -1 : 1;
    lane record = side ? -tally->min : tally->max;
    lane bound = lane_max(sign * b[0], lane_max(sign * b[1], sign * b[2]));
    mask may = where & (bound > record + rounding * lane_abs(record));
    if (!lane_any(may)) continue;
    lane a[SAMPLES] = {f[0], 4 * (b[0] - f[0]), 6 * (b[1] - 2 * b[0] + f[0]), 4 * (b[2] - f[0] + 3 * (b[0] - b[1])),
                       f[4] + f[0] - 4 * (b[0] + b[2]) + 6 * b[1]};
    for (int k = 0; k < SAMPLES; k++) a[k] *= sign;
    lane s = highest_point(a);
    may &= (s > 0) & (s < 1) & (quartic(a, s) > record);
    lane_set(may, &tally->peaks[side], s);
    lane_set(may, &count, count + 1);
  }
  return count;
}

/* The polynomial through all nine samples, at the share s of the piece, by Neville's scheme. */
static lane fine_value(const tally *tally, lane s) {
  lane p[FINE_SAMPLES];
  memcpy(p, tally->samples, sizeof p);
  for (int degree = 1; degree < FINE_SAMPLES; degree++)
    for (int k = 0; k + degree < FINE_SAMPLES; k++)
      p[k] += (p[k + 1] - p[k]) * ((s - shares[k]) / (shares[k + degree] - shares[k]));
  return p[0];
}
