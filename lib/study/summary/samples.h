/* The tallies of all channels, and how they get their samples over a piece of time: from rows, or by interpolation. */
#include "solve/sim.h"
#include "study/summary/noise.h"
#include "study/summary/tally.h"

/* A measure of the noise costs about ten pieces. After the first number of pieces, a cut calls for a new one. After the
 * second it is forgotten, since the terms may have shrunk. */
enum { FRESH_NOISE = 256, NOISE_LIFE = 2048 };

/* A column such as an energy of 0 may be nothing but the solver's error, which is the tolerance times its terms. It is
 * resolved to this share of that. */
static const double error_share = 0.01;

typedef struct tallies tallies;
struct tallies {
  lane time, until;
  lane ends[HISTORY], known; /* of the last pieces, latest first; and how many of those belong to one smooth run */
  lane noise_age;            /* in pieces */
  lane usual_width;          /* of the last piece, if it could not have been much wider; else infinite */
  lane finest;               /* piece in this stretch */
  lane gap;                  /* the last time at which a column was not finite; NaN if there was none */
  mask alive;                /* no row has failed in this stretch */
  tally *first, *end_of_columns, *end;
  int slot_places; /* as in the channels */
  double rtol;
  double amplification; /* of the noise, near a singular position; a run leaves its lane before that matters */
  bool has_short_steps; /* as IDA and the fixed step have */

  /* Gives a row at times in the stretch, and takes out of `wanted` the lanes that have none. */
  const lane *(*row_at)(void *user, mask *wanted, lane t);
  /* Calls tallies_set_noise for these lanes, at the state of the last row. */
  void (*measure_noise)(tallies *self, mask where);
  /* Told of each piece from t but a stretch's first. It may give up on lanes or channels, or fail a trap. */
  void (*on_piece)(tallies *self, lane t);
  void *user;
};

#define FOR_EACH(each, self, end) for (tally *each = (self)->first; each < (self)->end; each++)

/* The caller sets the functions. */
static tallies *tallies_new(pool *pool, const channels *channels, const options *options, void *user) {
  tallies *made = NEW_LANES(pool, tallies, 1);
  tally *first = NEW_LANES(pool, tally, channels->list.count);
  *made = (tallies){.first = first,
                    .end_of_columns = first + channels->columns,
                    .end = first + channels->list.count,
                    .slot_places = channels->slot_places,
                    .rtol = options->rtol,
                    .amplification = 1,
                    .has_short_steps = options->solver == SOLVER_IDA || options->step > 0,
                    .user = user};
  for (int i = 0; i < channels->list.count; i++) first[i].channel = channels->list.items[i];
  return made;
}

static void tallies_clear(tallies *self, int index, double until) {
  FOR_EACH(each, self, end) {
    LANE_AT(each->samples[0], index) = NAN;
    LANE_AT(each->min, index) = INFINITY;
    LANE_AT(each->max, index) = -INFINITY;
    LANE_AT(each->sum, index) = LANE_AT(each->squares, index) = LANE_AT(each->noise, index) =
        LANE_AT(each->cuts, index) = 0;
    each->is_followed = each->channel.kind != CHANNEL_DRIFT; /* that is mostly rounding */
  }
  LANE_AT(self->time, index) = 0;
  LANE_AT(self->gap, index) = NAN;
  LANE_AT(self->usual_width, index) = INFINITY;
  LANE_AT(self->noise_age, index) = NOISE_LIFE;
  LANE_AT(self->until, index) = until;
}

static void tallies_set_noise(tallies *self, int index, const noise *noise) {
  FOR_EACH(each, self, end) {
    double share = each->channel.kind == CHANNEL_COLUMN ? error_share * self->rtol : 0;
    LANE_AT(each->noise, index) =
        noise_of(noise, each->channel.value, share) * (each->channel.uses_results ? self->amplification : 1);
  }
}

static inline void tallies_amplify_noise(tallies *self, double factor) {
  if (factor == self->amplification) return;
  FOR_EACH(each, self, end) if (each->channel.uses_results) each->noise *= factor / self->amplification;
  self->amplification = factor;
}

static const lane *read_row(tallies *self, mask where, lane t) {
  mask found = where;
  const lane *row = self->row_at(self->user, &found, t);
  self->alive &= found | lane_not(where);
  return row;
}

/* Cuts and peaks seek out the very points at which sin(x)/x or x/abs(x) has no value. One such point is no part of the
 * result, so the row at `beside` stands in for it. A lane needs none of this, since its run is then done again. */
static const lane *read_sample(tallies *self, mask where, lane t, lane beside) {
  const lane *row = read_row(self, where, t);
  if (LANES > 1 || all_finite((const double *)row, self->slot_places)) return row;
  row = read_row(self, where, beside);
  if (!all_finite((const double *)row, self->slot_places)) self->gap = beside;
  return row;
}

/* The row at the share s of a piece. */
static const lane *read_within(tallies *self, mask where, lane from, lane end, lane s) {
  lane t = lane_select(s < 1, from + s * (end - from), end);
  return read_sample(self, where, t, lane_max(t - self->finest, from));
}

static void take_sample(tallies *self, mask where, int k, const lane *row) {
  FOR_EACH(each, self, end) {
    lane_set(where, &each->samples[k], row[each->channel.place]);
    note_extremes(each, where, row[each->channel.place]);
  }
}

/* Starts afresh at t, after a jump or a switch. */
static void begin_at(tallies *self, mask where, lane t, lane to) {
  const lane *row = read_sample(self, where, t, lane_min(t + self->finest, to));
  take_sample(self, where, 0, row);
  for (tally *each = self->end_of_columns; each < self->end; each++) {
    if (each->channel.kind == CHANNEL_FEATURE) lane_set(where, &each->exponent, row[each->channel.place + 1]);
    for (int i = 0; i < LANES && each->channel.kind == CHANNEL_SWITCH; i++) {
      interval range = mode_range(&each->channel, LANE_AT(each->samples[0], i));
      if (!LANE_HOLDS(where, i)) continue;
      LANE_AT(each->low, i) = range.low;
      LANE_AT(each->high, i) = range.high;
    }
  }
  lane_set(where, &self->known, lane_of(0));
}

/* A short step costs less than the rows inside it would. So the inner samples come from Newton's polynomial through the
 * ends of the last pieces, if its last term is within so many tolerances, which is less than a run's own error. A
 * channel that is only rounding gets a straight line. Returns the lanes in which this has served. */
static mask interpolate_samples(tallies *self, mask where, lane from, lane end) {
  const double tolerances = 30;
  lane inverse[HISTORY];
  lane basis[LAST_SAMPLE][HISTORY]; /* Newton's polynomials at each inner sample */
  for (int j = 1; j < HISTORY; j++) inverse[j] = 1 / (end - self->ends[j - 1]);
  for (int k = 1; k < LAST_SAMPLE; k++) {
    lane t = from + shares[k] * (end - from);
    basis[k][1] = t - end;
    for (int j = 2; j < HISTORY; j++) basis[k][j] = basis[k][j - 1] * (t - self->ends[j - 2]);
  }
  where &= self->known >= HISTORY - 1.0;
  FOR_EACH(each, self, end) {
    lane *d = each->present;
    d[0] = each->samples[LAST_SAMPLE];
    for (int j = 1; j < HISTORY; j++) d[j] = (d[j - 1] - each->past[j - 1]) * inverse[j];
  }
  for (tally *each = self->first; each < self->end && lane_any(where); each++) {
    const lane *d = each->present;
    lane excess =
        lane_abs(d[HISTORY - 1] * basis[MIDDLE_SAMPLE][HISTORY - 1]) - tolerances * self->rtol * size_so_far(each);
    if (each->is_followed) where &= excess <= each->noise;
    for (int k = 1; k < LAST_SAMPLE; k++) {
      lane bend = d[2] * basis[k][2];
      for (int j = 3; j < HISTORY; j++) bend += d[j] * basis[k][j];
      each->samples[k] = d[0] + d[1] * basis[k][1] + lane_select(excess <= 0, bend, lane_of(0));
    }
  }
  return where;
}

/* After a restart there are no last pieces. But where three samples are all but in line, their parabola serves: if the
 * bend is a share b of the size, it errs by about b^2 in the mean. Returns the lanes in which it has served. */
static mask interpolate_parabola(tallies *self, mask where) {
  double allowed_share = sqrt(self->rtol);
  for (tally *each = self->first; each < self->end && lane_any(where); each++) {
    const lane *f = each->samples;
    if (each->is_followed) where &= lane_abs(f[0] - 2 * f[2] + f[4]) <= allowed_share * size_so_far(each) + each->noise;
  }
  for (tally *each = self->first; each < self->end && lane_any(where); each++) {
    lane *f = each->samples;
    lane bend = 2 * (f[0] - 2 * f[2] + f[4]);
    for (int k = 1; k < LAST_SAMPLE; k += 2)
      lane_set(where, f + k, f[0] + shares[k] * (f[4] - f[0] + bend * (shares[k] - 1)));
  }
  return where;
}

/* `is_whole` marks the pieces that fill their stretch. Returns the lanes in which inner samples are interpolated. */
static mask sample_piece(tallies *self, mask where, mask is_whole, lane from, lane end) {
  take_sample(self, where, LAST_SAMPLE, read_within(self, where, from, end, lane_of(1)));
  mask interpolated = self->has_short_steps ? interpolate_samples(self, where, from, end) : NO_LANE;
  where &= lane_not(interpolated);
  if (!lane_any(where)) return interpolated;
  take_sample(self, where, MIDDLE_SAMPLE, read_within(self, where, from, end, lane_of(shares[MIDDLE_SAMPLE])));
  if (self->has_short_steps)
    interpolated |= interpolate_parabola(self, where & (self->known < HISTORY - 1.0) & is_whole);
  where &= lane_not(interpolated);
  for (int k = 1; k < LAST_SAMPLE && lane_any(where); k += 2)
    take_sample(self, where, k, read_within(self, where, from, end, lane_of(shares[k])));
  return interpolated;
}
