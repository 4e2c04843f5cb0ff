/* A stretch is sampled five times. A parabola through three samples stands for each argument, and the other two show
 * how far to trust it. The stretch is halved until every argument is surely clear of its bounds, or surely monotonic;
 * then the samples cannot hide two crossings. The same goes for what stands inside a root, a quotient or an exponential
 * there: the distance to a small obstacle looks straight from afar, but its square shows the way through. */
#include "solve/events/crossing.h"

#include "solve/events/stretch.h"

enum { STEPS_TO_HALVE = 4 };
enum { MOST_PIECES = 100000 };            /* in one step; the solver then restarts, so that a caller can cancel */
static const double finest_share = 1e-12; /* of the step */
static const double reach_margin = 3;     /* over the speeds that were seen, for those between the samples */

struct crossing {
  modes *modes;
  stepper *stepper;
  int count, width_of_row; /* switches; those and the features */
  double *samples;         /* SAMPLES rows of arguments */
  double *y, *reach;
  double width; /* to try next; it only doubles, since a stretch of many periods may look smooth by chance */
};

crossing *crossing_new(pool *pool, modes *modes) {
  const workspace *ws = modes->flow->ws;
  int count = ws->model->switches.count;
  crossing *made = NEW(pool, crossing, 1);
  *made = (crossing){modes,
                     NULL,
                     count,
                     workspace_argument_count(ws),
                     NEW(pool, double, (long)SAMPLES *workspace_argument_count(ws)),
                     NEW(pool, double, ws->size),
                     NEW(pool, double, ws->first_state),
                     INFINITY};
  return made;
}

void crossing_forget(crossing *crossing) { crossing->width = INFINITY; }

/* A switch on time alone is found ahead, unless a callback may feed it. */
static bool is_watched(const crossing *crossing, int i) {
  const workspace *ws = crossing->modes->flow->ws;
  const mode_switch *each = &ws->model->switches.items[i];
  if (each->is_twin) return false;
  return !each->timed || (ws->callbacks.count && graph_depends(ws->graph, each->argument, ON(VAR_HELD)));
}

/* Returns whether a switch has changed at t. */
static bool observe(crossing *crossing, double t) {
  const modes *modes = crossing->modes;
  const double *arguments = modes->flow->ws->arguments;
  if (t != crossing->stepper->t) crossing->stepper->interpolate(crossing->stepper, t, crossing->y);
  modes_observe(crossing->modes, t, t == crossing->stepper->t ? crossing->stepper->y : crossing->y);
  for (int i = 0; i < crossing->count; i++) {
    bool stays = isnan(modes->switches[i].low)
                     ? isnan(arguments[i])
                     : arguments[i] >= modes->switches[i].low && arguments[i] <= modes->switches[i].high;
    if (!stays && is_watched(crossing, i)) return true;
  }
  return false;
}

static course course_at(const crossing *crossing, int i) {
  return course_of(crossing->samples + i, crossing->width_of_row, crossing->modes->switches[i].tolerance);
}

static bool is_resolved(const crossing *crossing) {
  const modes *modes = crossing->modes;
  for (int i = 0; i < crossing->width_of_row; i++) {
    if (i < crossing->count && !is_watched(crossing, i)) continue;
    course found = course_at(crossing, i);
    bool resolved = i >= crossing->count
                        ? is_tame(modes->flow->ws->features.items[i - crossing->count], found)
                        : found.flat || found.monotonic ||
                              (found.lowest >= modes->switches[i].low && found.highest <= modes->switches[i].high);
    if (!resolved) return false;
  }
  return true;
}

/* A sine is never noise, so it is followed however many halvings that takes. */
static bool hides_waves(const crossing *crossing) {
  for (int i = crossing->count; i < crossing->width_of_row; i++) {
    op op = crossing->modes->flow->ws->features.items[i - crossing->count];
    if (op_is_periodic(op) && !is_tame(op, course_at(crossing, i))) return true;
  }
  return false;
}

/* Where the first switch that has changed at `bad` would do so, were its argument straight: a share of the way from
 * `good`. The weights scale the two distances from its bound. NaN if that does not tell. */
static double false_position(const crossing *crossing, const double *good, const double *bad, const double *weights) {
  double least = NAN;
  for (int i = 0; i < crossing->count; i++) {
    const switch_state *own = &crossing->modes->switches[i];
    if (!(bad[i] < own->low || bad[i] > own->high) || !is_watched(crossing, i)) continue;
    double bound = bad[i] < own->low ? own->low : own->high;
    double before = weights[0] * fabs(good[i] - bound);
    least = smaller(least, before / (before + weights[1] * fabs(bad[i] - bound)));
  }
  return least;
}

/* Whether all that has changed are guards of contacts, by no more than their rounding. */
static bool is_just_across(const crossing *crossing, const double *arguments) {
  for (int i = 0; i < crossing->count; i++) {
    const switch_state *own = &crossing->modes->switches[i];
    double beyond = i < crossing->modes->flow->ws->model->first_guard ? 0 : own->rounding;
    if (!(arguments[i] >= own->low - beyond && arguments[i] <= own->high) && is_watched(crossing, i)) return false;
  }
  return true;
}

/* Narrows the time between samples k - 1 and k to rounding, by the Illinois method. Where a few of its steps do not
 * halve that time, one of bisection follows. */
static double locate(crossing *crossing, const double *times, int k, double from) {
  double ends[2] = {times[k - 1], times[k]}, weights[2] = {1, 1};
  double *arguments[2] = {crossing->samples + (k - 1L) * crossing->width_of_row,
                          crossing->samples + (long)k * crossing->width_of_row};
  double width = ends[1] - ends[0];
  for (int count = 1, last = -1;; count++) {
    double good = ends[0], bad = ends[1], middle = good + (bad - good) / 2;
    double finest = DBL_EPSILON * (bad - from);
    if (middle <= good || middle >= bad || bad - good <= finest) return bad;
    double share = false_position(crossing, arguments[0], arguments[1], weights);
    bool is_slow = count % STEPS_TO_HALVE == 0 && bad - good > width / 2;
    if (count % STEPS_TO_HALVE == 0) width = bad - good;
    double margin =
        smaller(larger(finest, DBL_EPSILON * good), middle - good); /* so that it comes down on both sides */
    double t =
        is_slow || isnan(share) ? middle : larger(good + margin, smaller(good + share * (bad - good), bad - margin));
    if (!(t > good && t < bad)) t = middle;
    int side = observe(crossing, t);
    ends[side] = t;
    COPY(arguments[side], crossing->modes->flow->ws->arguments, crossing->count);
    if (side && crossing->modes->contacts && is_just_across(crossing, arguments[1])) return t;
    weights[side] = 1;
    if (side == last) weights[!side] /= 2;
    last = side;
  }
}

/* Takes samples 1 to 4, and returns the first at which a switch has changed, or 0. */
static int sample(crossing *crossing, double from, double to, double *times) {
  int changed = 0;
  for (int k = 0; k < SAMPLES; k++) {
    times[k] = k == SAMPLES - 1 ? to : from + sample_shares[k] * (to - from);
    if (k == 0) continue;
    if (observe(crossing, times[k]) && !changed) changed = k;
    COPY(crossing->samples + (long)k * crossing->width_of_row, crossing->modes->flow->ws->arguments,
         crossing->width_of_row);
  }
  return changed;
}

/* Sets how far each coordinate may have been from its end, in the step that began at `from`. */
static void find_reach(crossing *crossing, stepper *stepper, double from) {
  dynamics *dynamics = crossing->modes->flow->dynamics;
  double *reach = crossing->reach, *rates = reach + dynamics->nq;
  if (stepper->top_speeds) {
    stepper->top_speeds(stepper, reach);
  } else {
    dynamics_coordinate_rates(dynamics, stepper->y, reach);
    stepper->interpolate(stepper, from + sample_shares[1] * (stepper->t - from), crossing->y);
    dynamics_coordinate_rates(dynamics, crossing->y, rates);
    for (int i = 0; i < dynamics->nq; i++)
      reach[i] = fabs(reach[i]) + fabs(rates[i]) + fabs(stepper->y[i] - crossing->y[i]) / (stepper->t - from);
  }
  for (int i = 0; i < dynamics->nq; i++) reach[i] *= reach_margin * (stepper->t - from);
}

bool crossing_is_far(crossing *crossing, stepper *stepper, double from) {
  contacts *contacts = crossing->modes->contacts;
  if (!contacts_may_be_clear(contacts) || !(stepper->t > from)) return false;
  find_reach(crossing, stepper, from);
  return contacts_are_clear(contacts, stepper->t, stepper->y, crossing->reach);
}

double crossing_find(crossing *crossing, stepper *stepper, double from, double to) {
  double start = from;
  double finest = larger(finest_share * (to - from), INSTANT / 4 * to);
  crossing->stepper = stepper;
  observe(crossing, from);
  COPY(crossing->samples, crossing->modes->flow->ws->arguments, crossing->width_of_row);
  int halvings = 0, pieces = 0;
  while (from < to) {
    double times[SAMPLES];
    double end = smaller(from + larger(crossing->width, finest), to);
    int changed = sample(crossing, from, end, times);
    if (!is_resolved(crossing) && end - from > finest &&
        (hides_waves(crossing) || halvings++ < MOST_STRETCH_HALVINGS)) {
      crossing->width = (end - from) / 2;
      continue;
    }
    if (changed) return locate(crossing, times, changed, start);
    if (modes_tighten(crossing->modes)) observe(crossing, end); /* or the shift would pass for a jump */
    COPY(crossing->samples, crossing->modes->flow->ws->arguments, crossing->width_of_row);
    if (end < to || crossing->width < 2 * (end - from) || isinf(crossing->width)) crossing->width = 2 * (end - from);
    from = end;
    if (++pieces == MOST_PIECES && from < to) return from;
  }
  return INFINITY;
}
