/* A stretch is sampled five times. A parabola through three samples stands for each argument, and the other two show
 * how far to trust it. The stretch is halved until every argument is surely clear of its bounds, or surely monotonic;
 * then the samples cannot hide two crossings. The same goes for what stands inside a root, a quotient or an exponential
 * there: the distance to a small obstacle looks straight from afar, but its square shows the way through. */
#include "solve/events/crossing.h"

#include "model/features.h"

enum { SAMPLES = 5 };
enum { MOST_HALVINGS = 3000 };            /* in one step; an argument that is only noise would take them without end */
static const double misfit_margin = 20;   /* the parabola is trusted to so many times what it misses the samples by */
static const double flat_share = 1e-3;    /* of its tolerance: an argument that bends by less is a straight line */
static const double finest_share = 1e-12; /* of the step */
static const double reach_margin = 3;     /* over the speeds that were seen, for those between the samples */
static const double shares[SAMPLES] = {0, 0.2281, 0.5, 0.8090, 1}; /* uneven, so that no period fits them */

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

/* What the samples say of one argument over the stretch. */
typedef struct {
  bool flat, monotonic;
  double lowest, highest;
} course;

static course course_of(const crossing *crossing, int i) {
  double g[SAMPLES];
  for (int k = 0; k < SAMPLES; k++) g[k] = crossing->samples[k * crossing->width_of_row + i];
  double bend = 2 * (g[0] - 2 * g[2] + g[4]); /* g = g[0] + slope s + bend s^2 */
  double slope = g[4] - g[0] - bend;
  double misfit = 0;
  for (int k = 1; k < SAMPLES; k += 2)
    misfit = larger(fabs(g[0] + (slope + bend * shares[k]) * shares[k] - g[k]), misfit);
  double doubt = misfit_margin * misfit;
  double end_slope = slope + 2 * bend;
  double turn = slope * end_slope < 0 ? g[0] - slope * slope / (4 * bend) : g[0];
  return (course){!isfinite(misfit + bend) ||
                      misfit + fabs(bend) <= flat_share * crossing->modes->switches[i].tolerance,
                  smaller(slope, end_slope) > doubt || larger(slope, end_slope) < -doubt,
                  smaller(turn, smaller(g[0], g[4])) - doubt, larger(turn, larger(g[0], g[4])) + doubt};
}

/* Whether a function is close to a low polynomial, or at least monotonic, over this course of its argument. */
static bool is_tame(op op, course course) {
  double range = course.highest - course.lowest;
  bool one_sign = course.lowest > 0 || course.highest < 0;
  double nearest = one_sign ? smaller(fabs(course.lowest), fabs(course.highest)) : 0;
  if (!(range <= DBL_MAX)) return true;
  switch (op) {
  case OP_SIN:
  case OP_COS:
  case OP_TAN: return range < sine_scale;
  case OP_EXP:
  case OP_TANH:
  case OP_COSH:
  case OP_SINH:
  case OP_ATAN: return range < exponential_scale + nearest || (course.monotonic && one_sign);
  case OP_ASIN:
  case OP_ACOS: return true;
  default: return course.flat || course.monotonic || range < nearest;
  }
}

static bool is_resolved(const crossing *crossing) {
  const modes *modes = crossing->modes;
  for (int i = 0; i < crossing->width_of_row; i++) {
    if (i < crossing->count && !is_watched(crossing, i)) continue;
    course found = course_of(crossing, i);
    bool resolved = i >= crossing->count
                        ? is_tame(modes->flow->ws->features.items[i - crossing->count], found)
                        : found.flat || found.monotonic ||
                              (found.lowest >= modes->switches[i].low && found.highest <= modes->switches[i].high);
    if (!resolved) return false;
  }
  return true;
}

static double bisect(crossing *crossing, double good, double bad, double from) {
  for (;;) {
    double middle = good + (bad - good) / 2;
    if (middle <= good || middle >= bad || bad - good <= DBL_EPSILON * (bad - from)) return bad;
    *(observe(crossing, middle) ? &bad : &good) = middle;
  }
}

/* Takes samples 1 to 4, and returns the first at which a switch has changed, or 0. */
static int sample(crossing *crossing, double from, double to, double *times) {
  int changed = 0;
  for (int k = 0; k < SAMPLES; k++) {
    times[k] = k == SAMPLES - 1 ? to : from + shares[k] * (to - from);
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
    stepper->interpolate(stepper, from + shares[1] * (stepper->t - from), crossing->y);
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
  int halvings = 0;
  while (from < to) {
    double times[SAMPLES];
    double end = smaller(from + larger(crossing->width, finest), to);
    int changed = sample(crossing, from, end, times);
    if (!is_resolved(crossing) && end - from > finest && halvings++ < MOST_HALVINGS) {
      crossing->width = (end - from) / 2;
      continue;
    }
    if (changed) return bisect(crossing, times[changed - 1], times[changed], start);
    modes_tighten(crossing->modes);
    COPY(crossing->samples, crossing->samples + (SAMPLES - 1L) * crossing->width_of_row, crossing->width_of_row);
    if (end < to || crossing->width < 2 * (end - from) || isinf(crossing->width)) crossing->width = 2 * (end - from);
    from = end;
  }
  return INFINITY;
}
