/* Lobatto's rule of five points integrates each stretch, which is halved while Simpson's rule disagrees with it: an
 * output may change faster than the state. Where the samples suggest a new extreme, the row there is evaluated. */
#include "study/summary.h"

enum { SAMPLES = 5, LAST_SAMPLE = SAMPLES - 1 };
static const double shares[SAMPLES] = {0, 0.17267316464601143, 0.5, 0.82732683535398857, 1};
static const double weights[SAMPLES] = {1.0 / 20, 49.0 / 180, 16.0 / 45, 49.0 / 180, 1.0 / 20};
static const double finest_share = 1e-9;

typedef struct {
  double samples[SAMPLES], probes[SAMPLES];
  double last, min, max, sum, squares;
  double probed; /* the disagreement over the last tiny piece */
  double noise;  /* a disagreement that no halving removes */
} tally;

struct summary {
  int count, *slots;
  tally *tallies;
  double time, allowed_share;
  double until; /* where it is known; else 0 */
};

summary *summary_new(pool *pool, const int *slots, int count, double rtol) {
  summary *made = NEW(pool, summary, 1);
  *made = (summary){.count = count,
                    .slots = CLONE(pool, int, slots, count),
                    .tallies = NEW(pool, tally, count),
                    .allowed_share = sqrt(rtol)};
  summary_clear(made);
  return made;
}

void summary_clear(summary *summary) {
  for (int i = 0; i < summary->count; i++)
    summary->tallies[i] = (tally){.last = NAN, .min = INFINITY, .max = -INFINITY};
  summary->time = 0;
}

/* A NaN stays, once it has come. */
static void note_extremes(tally *tally, double value) {
  if (value < tally->min || isnan(value)) tally->min = value;
  if (value > tally->max || isnan(value)) tally->max = value;
}

void summary_add_row(summary *summary, const double *row) {
  for (int i = 0; i < summary->count; i++)
    note_extremes(&summary->tallies[i], summary->tallies[i].last = row[summary->slots[i]]);
}

static void take_sample(summary *summary, int k, const double *row) {
  for (int i = 0; i < summary->count; i++)
    note_extremes(&summary->tallies[i], summary->tallies[i].samples[k] = row[summary->slots[i]]);
}

static double mean_of(const double *samples) {
  double mean = 0;
  for (int k = 0; k < SAMPLES; k++) mean += weights[k] * samples[k];
  return mean;
}

/* How far the second and fourth samples lie from the parabola through the others: in their sum, which is what Simpson's
 * rule misses, and a little in their difference, so that two jumps cannot cancel. */
static double disagreement(const double *f) {
  double even = fabs(mean_of(f) - (f[0] + 4 * f[2] + f[4]) / 6);
  double odd = fabs(f[3] - f[1] - (shares[3] - shares[1]) * (f[4] - f[0]));
  return even + 0.01 * odd;
}

/* A corner is not a polynomial at any scale, so one that may hold a record is halved down to the tolerance. */
static bool may_hide_a_corner(const tally *tally, double allowed) {
  const double *f = tally->samples;
  double odd = fabs(f[3] - f[1] - (shares[3] - shares[1]) * (f[4] - f[0]));
  double off = disagreement(f);
  double reach = 20 * (off + 0.3 * odd);
  if (!(off > allowed + tally->noise && reach > 0.4 * fabs(f[0] - 2 * f[2] + f[4]))) return false;
  return smaller(f[2], smaller(f[0], f[4])) - reach < tally->min ||
         larger(f[2], larger(f[0], f[4])) + reach > tally->max;
}

static bool is_resolved(const summary *summary) {
  for (int i = 0; i < summary->count; i++) {
    const tally *each = &summary->tallies[i];
    double allowed = summary->allowed_share * larger(fabs(each->min), fabs(each->max));
    if (disagreement(each->samples) > allowed + each->noise ||
        may_hide_a_corner(each, 0.1 * summary->allowed_share * allowed))
      return false;
  }
  return true;
}

/* What disagrees over two tiny pieces in a row is rounding: it is most unlikely that both hold a jump. */
static void measure_noise(summary *summary, double from, double width, row_source source, void *user) {
  for (int k = 0; k < SAMPLES; k++) {
    const double *row = source(user, from + shares[k] * width);
    for (int i = 0; i < summary->count; i++) summary->tallies[i].probes[k] = row[summary->slots[i]];
  }
  for (int i = 0; i < summary->count; i++) {
    tally *each = &summary->tallies[i];
    double off = disagreement(each->probes);
    each->noise = larger(16 * smaller(off, each->probed), each->noise);
    each->probed = off;
  }
}

/* The highest point of a[0] + a[1] s + ... + a[4] s^4, by Newton's method from the best of a few places. */
static double climb(const double *a, double *height) {
  double s = 0;
  *height = -INFINITY;
  for (int k = 0; k < 8; k++) {
    double at = (k + 0.5) / 8;
    double value = a[0] + at * (a[1] + at * (a[2] + at * (a[3] + at * a[4])));
    s = value > *height ? at : s;
    *height = larger(value, *height);
  }
  for (int pass = 0; pass < 4; pass++) {
    double slope = a[1] + s * (2 * a[2] + s * (3 * a[3] + s * 4 * a[4]));
    double curve = 2 * a[2] + s * (6 * a[3] + s * 12 * a[4]);
    s += larger(smaller(slope / fabs(curve), 0.1), -0.1);
  }
  *height = a[0] + s * (a[1] + s * (a[2] + s * (a[3] + s * a[4])));
  return s;
}

/* Where the quartic through the samples has a peak (sign 1) or a trough (-1) that may beat the record; else NaN. It
 * lies within the range of its Bezier points f[0], b1, b2, b3 and f[4], which rules most pieces out. */
static double record_share(const tally *tally, double sign) {
  const double *f = tally->samples;
  double b1 = -1.5 * f[0] + 3.37825124436212 * f[1] - 4.0 / 3 * f[2] + 0.7050820889712133 * f[3] - 0.25 * f[4];
  double b3 = -1.5 * f[4] + 3.37825124436212 * f[3] - 4.0 / 3 * f[2] + 0.7050820889712133 * f[1] - 0.25 * f[0];
  double b2 = (16 * f[2] - f[0] - f[4] - 4 * (b1 + b3)) * (1.0 / 6);
  double record = sign < 0 ? -tally->min : tally->max;
  if (!(larger(sign * b1, larger(sign * b2, sign * b3)) > record + tally->noise + 1e-14 * fabs(record))) return NAN;
  double a[SAMPLES] = {f[0], 4 * (b1 - f[0]), 6 * (b2 - 2 * b1 + f[0]), 4 * (b3 - f[0] + 3 * (b1 - b2)),
                       f[4] + f[0] - 4 * (b1 + b3) + 6 * b2};
  for (int k = 0; k < SAMPLES; k++) a[k] *= sign;
  double height = 0;
  double s = climb(a, &height);
  return s > 0 && s < 1 && height > record ? s : NAN;
}

static void accept(summary *summary, double from, double width, row_source source, void *user) {
  for (int i = 0; i < summary->count; i++) {
    tally *each = &summary->tallies[i];
    for (int sign = -1; sign <= 1; sign += 2) {
      double s = record_share(each, sign);
      if (!isnan(s)) note_extremes(each, source(user, from + s * width)[summary->slots[i]]);
    }
    each->sum += width * mean_of(each->samples);
    for (int k = 0; k < SAMPLES; k++) each->squares += width * weights[k] * each->samples[k] * each->samples[k];
    each->last = each->samples[0] = each->samples[LAST_SAMPLE];
  }
  summary->time += width;
}

void summary_add_stretch(summary *summary, double from, double to, bool continues, row_source source, void *user) {
  double finest = larger(finest_share * (to - from), 4 * INSTANT * to);
  double start = from;
  double tiny = smaller(1e-8 * larger(to - from, summary->until), to - from);
  double halvings = 0;
  if (!continues || summary->time == 0) take_sample(summary, 0, source(user, from));
  for (double width = to - from; from < to;) {
    double end = width < to - from ? from + width : to;
    for (int k = 1; k < SAMPLES; k++)
      take_sample(summary, k, source(user, k == LAST_SAMPLE ? end : from + shares[k] * (end - from)));
    if (end - from > finest && !is_resolved(summary)) {
      if (fmod(++halvings, 4) == 0)
        measure_noise(summary, start + fmod(0.1545085 * halvings, 1) * (to - start - tiny), tiny, source, user);
      width = (end - from) / 2;
      continue;
    }
    accept(summary, from, end - from, source, user);
    width *= 2;
    from = end;
  }
}

void summary_finish(const summary *summary, double *out) {
  for (int i = 0; i < summary->count; i++, out += CDAE_SUMMARY_SIZE) {
    const tally *each = &summary->tallies[i];
    out[CDAE_LAST] = each->last;
    out[CDAE_MIN] = each->min;
    out[CDAE_MAX] = each->max;
    out[CDAE_MEAN] = summary->time > 0 ? each->sum / summary->time : each->last;
    out[CDAE_RMS] = summary->time > 0 ? sqrt(each->squares / summary->time) : fabs(each->last);
  }
}

typedef struct {
  summary *summary;
  cdae_sim *sim;
} watcher;

static const double *row_of_sim(void *sim, double t) { return sim_row_at(sim, t); }

static void observe(void *user, double from, double to, bool continues) {
  const watcher *watcher = user;
  summary_add_stretch(watcher->summary, from, to, continues, row_of_sim, watcher->sim);
}

static void advance(void *argument) {
  const watcher *watcher = argument;
  sim_advance(watcher->sim, watcher->summary->until);
}

void summary_run(summary *summary, cdae_sim *sim, double until) {
  for (int i = 0; i < summary->count; i++) /* a drift is mostly rounding */
    if (sim_model(sim)->slots.items[summary->slots[i]].value == NO_NODE) summary->tallies[i].noise = INFINITY;
  summary->until = until;
  summary_add_row(summary, sim_row(sim));
  watcher watcher = {summary, sim};
  sim_observer observer = {&watcher, .on_stretch = observe};
  sim_observe(sim, &observer);
  cdae_status status = trap_run(sim_trap(sim), advance, &watcher);
  sim_unobserve(sim, &observer);
  if (status) fail_with(sim_trap(sim), &sim_trap(sim)->error);
  summary_add_row(summary, sim_row(sim));
}
