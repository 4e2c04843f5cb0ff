/* A stretch is sampled five times. A parabola through three samples stands for each argument, and the other two show
 * how far to trust it. The stretch is halved until every argument is surely clear of its bounds, or surely monotonic;
 * then the samples cannot hide two crossings. */
#include "solve/crossing.h"

enum { SAMPLES = 5, MOST_HALVINGS = 3000 };
static const double shares[SAMPLES] = {0, 0.2281, 0.5, 0.8090, 1}; /* uneven, so that no period fits them */

struct crossing {
  modes *modes;
  stepper *stepper;
  int count;
  double *samples; /* SAMPLES rows of arguments */
  double *y;
  double width; /* to try next; it only doubles, since a stretch of many periods may look smooth by chance */
};

crossing *crossing_new(pool *pool, modes *modes) {
  const plant *plant = modes->flow->plant;
  int count = plant->model->switches.count;
  crossing *made = NEW(pool, crossing, 1);
  *made =
      (crossing){modes, NULL, count, NEW(pool, double, (long)SAMPLES *count), NEW(pool, double, plant->size), INFINITY};
  return made;
}

void crossing_forget(crossing *crossing) { crossing->width = INFINITY; }

/* A switch on time alone is found ahead, unless a callback may feed it. */
static bool is_watched(const crossing *crossing, int i) {
  const plant *plant = crossing->modes->flow->plant;
  const mode_switch *each = &plant->model->switches.items[i];
  return !each->timed || (plant->callbacks.count && graph_depends(plant->graph, each->argument, ON(VAR_HELD)));
}

/* Returns whether a switch has changed at t. */
static bool observe(crossing *crossing, double t) {
  const modes *modes = crossing->modes;
  const double *arguments = modes->flow->plant->arguments;
  if (t != crossing->stepper->t) crossing->stepper->interpolate(crossing->stepper, t, crossing->y);
  modes_observe(crossing->modes, t, t == crossing->stepper->t ? crossing->stepper->y : crossing->y);
  for (int i = 0; i < crossing->count; i++) {
    bool stays =
        isnan(modes->low[i]) ? isnan(arguments[i]) : arguments[i] >= modes->low[i] && arguments[i] <= modes->high[i];
    if (!stays && is_watched(crossing, i)) return true;
  }
  return false;
}

static bool is_resolved(const crossing *crossing, int i) {
  const modes *modes = crossing->modes;
  double g[SAMPLES];
  for (int k = 0; k < SAMPLES; k++) g[k] = crossing->samples[k * crossing->count + i];
  double bend = 2 * (g[0] - 2 * g[2] + g[4]); /* g = g[0] + slope s + bend s^2 */
  double slope = g[4] - g[0] - bend;
  double misfit = 0;
  for (int k = 1; k < SAMPLES; k += 2)
    misfit = larger(fabs(g[0] + (slope + bend * shares[k]) * shares[k] - g[k]), misfit);
  if (!isfinite(misfit + bend) || misfit + fabs(bend) <= 1e-3 * modes->tolerance[i]) return true;
  double end_slope = slope + 2 * bend;
  if (smaller(slope, end_slope) > 20 * misfit || larger(slope, end_slope) < -20 * misfit) return true;
  double turn = slope * end_slope < 0 ? g[0] - slope * slope / (4 * bend) : g[0];
  double lowest = smaller(turn, smaller(g[0], g[4]));
  double highest = larger(turn, larger(g[0], g[4]));
  return lowest - 20 * misfit >= modes->low[i] && highest + 20 * misfit <= modes->high[i];
}

static double bisect(crossing *crossing, double good, double bad, double resolution) {
  for (;;) {
    double middle = good + (bad - good) / 2;
    if (middle <= good || middle >= bad || bad - good <= resolution) return bad;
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
    COPY(crossing->samples + (long)k * crossing->count, crossing->modes->flow->plant->arguments, crossing->count);
  }
  return changed;
}

double crossing_find(crossing *crossing, stepper *stepper, double from, double to) {
  double resolution = DBL_EPSILON * (to - from);
  double finest = larger(1e-12 * (to - from), 8 * DBL_EPSILON * to);
  crossing->stepper = stepper;
  observe(crossing, from);
  COPY(crossing->samples, crossing->modes->flow->plant->arguments, crossing->count);
  int halvings = 0;
  while (from < to) {
    double times[SAMPLES];
    double end = smaller(from + larger(crossing->width, finest), to);
    int changed = sample(crossing, from, end, times);
    bool resolved = true;
    for (int i = 0; i < crossing->count && resolved; i++)
      resolved = !is_watched(crossing, i) || is_resolved(crossing, i);
    if (!resolved && end - from > finest && halvings++ < MOST_HALVINGS) {
      crossing->width = (end - from) / 2;
      continue;
    }
    if (changed) return bisect(crossing, times[changed - 1], times[changed], resolution);
    modes_tighten(crossing->modes);
    COPY(crossing->samples, crossing->samples + (SAMPLES - 1L) * crossing->count, crossing->count);
    if (end < to || crossing->width < 2 * (end - from) || isinf(crossing->width)) crossing->width = 2 * (end - from);
    from = end;
  }
  return INFINITY;
}
