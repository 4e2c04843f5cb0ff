#include "solve/dynamics/scales.h"

#include "solve/dynamics/tolerance.h"

static const double rounding = 1e-14, least_activity = 1e-3;
enum { RATES_AT_ONCE = 128 };

scales *scales_new(pool *pool, workspace *ws, const options *options) {
  int size = ws->size;
  scales *made = NEW(pool, scales, 1);
  *made = (scales){.ws = ws,
                   .options = options,
                   .sizing = sizing_new(pool, ws),
                   .typical = NEW(pool, double, size),
                   .violation = NEW(pool, double, ws->m),
                   .violation_rate = NEW(pool, double, ws->m),
                   .natural = NEW(pool, double, size),
                   .noise = NEW(pool, double, size),
                   .blur = NEW(pool, double, size),
                   .peak = NEW(pool, double, size),
                   .inverse_tolerance = NEW(pool, double, size + PADDING),
                   .mass = NEW(pool, double, ws->n)};
  return made;
}

void scales_forget_peaks(scales *scales) {
  ZERO(scales->peak, scales->ws->size);
  scales->activity = least_activity;
}

static double finite_or_zero(double x) { return x <= DBL_MAX ? x : 0; }

/* A coordinate that starts at 0 learns its size from its neighbours, which may learn theirs first. */
static void find_natural_sizes(scales *scales) {
  const workspace *ws = scales->ws;
  const equations *live = &ws->model->live;
  sizing *sizing = scales->sizing;
  sizing->sizes[0] = 0;
  COPY(sizing->sizes + 1, scales->peak, ws->size);
  double *q = COPY(scales->typical, ws->y, ws->n);
  /* What a projection leaves of a 0, or sin(k pi) at a wave's node, tells of no size. */
  double left_over = 1e-11 * largest_size(q, ws->n);
  for (int i = 0; i < ws->n && ws->m; i++)
    if (larger(fabs(q[i]), scales->peak[i]) <= left_over) ws->y[i] = sizing->sizes[1 + i] = 0;
  for (int pass = 0, learnt = 1; pass < 3 && learnt; pass++) {
    sizing_measure(sizing);
    sizing_spread(sizing, live->violation, ws->m, live->force, ws->n);
    bool unknown = false;
    learnt = 0;
    for (int i = 0; i < ws->n; i++) {
      scales->natural[i] = finite_or_zero(sizing->variable_spans[1 + i]);
      unknown |= scales->natural[i] == 0;
      if (sizing->sizes[1 + i] > 0 || ws->y[i] != 0 || scales->natural[i] == 0) continue;
      sizing->sizes[1 + i] = scales->natural[i];
      learnt++;
    }
    if (!unknown) break;
  }
  COPY(ws->y, q, ws->n);
}

/* rate^2 = (energy at hand) / (inertia over the natural sizes). Sums, so that no light part sets the pace. */
static double find_rate(const scales *scales, double of_time) {
  const workspace *ws = scales->ws;
  const sizing *sizing = scales->sizing;
  double inertia = 0;
  double acting = 0;
  double balanced = 0;
  for (int i = 0; i < ws->n; i++) {
    double size = scales->natural[i] > 0 ? scales->natural[i]
                                         : larger(fabs(ws->y[i]), finite_or_zero(sizing->variable_spans[1 + i]));
    if (size == 0) continue;
    double speed = ws->y[ws->n + i];
    inertia += scales->mass[i] * size * size;
    acting += scales->mass[i] * speed * speed + fabs(ws->force[i]) * size;
    balanced += sizing->magnitudes[ws->model->live.force[i]] * size;
  }
  double rate = larger(finite_or_zero(sqrt((acting > 1e-12 * balanced ? acting : balanced) / inertia)), 1 / of_time);
  return rate > 0 ? rate : 1;
}

/* A constraint hands the rounding of one coordinate on to the others, as a projection by the masses would. That counts
 * where one has next to none of its own, as at a wave's node. */
static void share_noise(const scales *scales, int first, int end, double *noise) {
  const entry *g = scales->ws->model->live.jacobian.items;
  const double *values = scales->ws->jacobian;
  double miss = 0;
  double mobility = 0;
  for (int k = first; k < end; k++) {
    miss += fabs(values[k]) * noise[g[k].column];
    mobility += values[k] * values[k] / scales->mass[g[k].column];
  }
  for (int k = first; k < end; k++) {
    double shared = finite_or_zero(fabs(values[k]) / scales->mass[g[k].column] * miss / mobility);
    if (noise[g[k].column] < 1e-6 * shared) noise[g[k].column] = shared;
  }
}

static void share_noise_by_rows(const scales *scales) {
  const entry_list *g = &scales->ws->model->live.jacobian;
  for (int first = 0, end = 0; first < g->count; first = end) {
    while (end < g->count && g->items[end].row == g->items[first].row) end++;
    share_noise(scales, first, end, scales->noise);
    share_noise(scales, first, end, scales->noise + scales->ws->n);
  }
}

/* How far the forces at hand could move a coordinate; their rounding moves it 1e-16 as far. */
static void find_reach(scales *scales) {
  const workspace *ws = scales->ws;
  int n = ws->n;
  double rate = scales->rate;
  double heaviest = 0;
  for (int i = 0; i < n; i++) {
    double push = finite_or_zero(scales->sizing->magnitudes[ws->model->live.force[i]] / scales->mass[i]);
    double reach = smaller(push / (rate * rate), scales->sizing->variable_spans[1 + i]);
    if (scales->natural[i] > 0) reach = reach > 0 ? smaller(reach, scales->natural[i]) : scales->natural[i];
    reach = larger(reach, larger(larger(fabs(ws->y[i]), scales->peak[i]), fabs(ws->y[n + i]) / rate));
    /* A body is no larger for being far from the origin, nor an angle for its turns. */
    bool stated = ws->model->mechanism->coordinates.items[i].role != ROLE_PLAIN && scales->natural[i] > 0;
    scales->typical[i] = larger(stated ? 0 : reach, scales->natural[i]);
    scales->noise[i] = rounding * reach;
    scales->noise[n + i] = rounding * larger(reach * rate, sqrt(reach * push));
    heaviest = larger(heaviest, sqrt(scales->mass[i]) * reach);
  }
  share_noise_by_rows(scales); /* before the guesses, which may be far too large */
  for (int i = 0; i < n; i++) {
    if (scales->typical[i] == 0) {
      double alike = finite_or_zero(heaviest / sqrt(scales->mass[i]));
      scales->guessed = true;
      scales->typical[i] = alike > 0 ? alike : 1;
      scales->noise[i] = rounding * scales->typical[i];
      scales->noise[n + i] = scales->noise[i] * rate;
    }
    scales->natural[n + i] = scales->natural[i] * rate;
    scales->typical[n + i] = larger(scales->typical[i] * rate, fabs(ws->y[n + i]));
  }
}

static void find_state_sizes(scales *scales) {
  const workspace *ws = scales->ws;
  for (int i = ws->first_state; i < ws->size; i++) {
    double size = larger(fabs(ws->y[i]), scales->peak[i]);
    node rate = ws->model->state_rates[i - ws->first_state];
    double of_terms = scales->sizing->magnitudes[rate] / scales->rate;
    /* A pure integral is known no better than the terms of its rate, however they cancel. */
    bool is_integral =
        i - ws->first_state < ws->model->mechanism->states.count && !graph_depends(ws->graph, rate, ON(VAR_STATE));
    scales->natural[i] = is_integral ? 1e-2 * of_terms : 0;
    if (size == 0) size = of_terms;
    scales->guessed |= size == 0;
    scales->typical[i] = size > 0 ? size : 1;
    scales->noise[i] = rounding * scales->typical[i];
  }
}

static void find_constraint_sizes(scales *scales) {
  const workspace *ws = scales->ws;
  const equations *live = &ws->model->live;
  for (int j = 0; j < ws->m; j++) {
    scales->violation[j] = scales->sizing->magnitudes[live->violation[j]];
    scales->violation_rate[j] = scales->sizing->magnitudes[live->violation_rate[j]];
  }
  for (int k = 0; k < live->jacobian.count; k++) {
    entry each = live->jacobian.items[k];
    scales->violation[each.row] =
        larger(fabs(ws->jacobian[k]) * scales->typical[each.column], scales->violation[each.row]);
  }
  for (int j = 0; j < ws->m; j++) {
    if (!(scales->violation[j] > 0)) scales->violation[j] = 1;
    scales->violation_rate[j] = larger(scales->violation_rate[j], scales->violation[j] * scales->rate);
  }
}

static bool are_moderate(const double *sizes, int count) {
  for (int i = 0; i < count; i++)
    if (sizes[i] != 0 && !(fabs(sizes[i]) > 1e-30 && fabs(sizes[i]) < 1e30)) return false;
  return true;
}

void scales_find(scales *scales) {
  workspace *ws = scales->ws;
  const node *force = ws->model->live.force;
  sizing *sizing = scales->sizing;
  workspace_constraints(ws);
  workspace_dynamics(ws);
  workspace_mass_diagonal(ws, scales->mass);
  scales->guessed = false;
  scales->amplification = 0;
  find_natural_sizes(scales);
  double of_time = sizing->variable_spans[0];
  sizing_spread(sizing, force, ws->n, NULL, 0);
  scales->rate = find_rate(scales, of_time);

  sizing->sizes[0] = 1 / scales->rate;
  for (int i = 0; i < ws->n; i++) /* one that sets out from 0 will soon be this large */
    if (sizing->sizes[1 + i] == 0 && ws->y[i] == 0) sizing->sizes[1 + i] = fabs(ws->y[ws->n + i]) / scales->rate;
  sizing_measure(sizing);
  sizing_spread(sizing, force, ws->n, NULL, 0);
  find_reach(scales);
  if (ws->size > ws->first_state) {
    COPY(sizing->sizes + 1, scales->typical, ws->first_state);
    sizing_measure(sizing);
    find_state_sizes(scales);
  }
  find_constraint_sizes(scales);
  scales->ordinary = are_moderate(scales->typical, ws->size) && are_moderate(scales->mass, ws->n) &&
                     are_moderate(scales->violation, ws->m) && are_moderate(&scales->rate, 1);
  scales_track(scales, ws->y);
}

/* What friction has held at 0 has moved by the rounding of its forces, which tells of no size. */
void scales_find_after_slide(scales *scales, const double *y) {
  workspace *ws = scales->ws;
  int n = ws->n;
  for (int i = 0; i < n; i++) {
    bool held = true;
    for (int k = i; k < 2 * n; k += n) held &= larger(fabs(y[k]), scales->peak[k]) <= 1e3 * scales->noise[k];
    for (int k = i; k < 2 * n && held; k += n) ws->y[k] = scales->peak[k] = 0;
  }
  scales_find(scales);
  COPY(ws->y, y, 2 * n);
}

/* The largest share of its natural size that a rate has had. */
ALWAYS_INLINE void track_activity(scales *scales, const double *rates) {
  long n = scales->ws->n;
  const double *natural = scales->natural + n;
  double activity = scales->activity;
  for (long from = 0; from < n; from += RATES_AT_ONCE) { /* few grow, so they are first sought in vectors */
    long to = n - from < RATES_AT_ONCE ? n : from + RATES_AT_ONCE;
    long grown = 0;
    for (long i = from; i < to; i++) grown |= (natural[i] > 0) & (fabs(rates[i]) > activity * natural[i]);
    for (long i = from; grown && i < to && activity < most_activity; i++)
      activity = raised_activity(activity, fabs(rates[i]), natural[i]);
  }
  scales->activity = activity;
}

ALWAYS_INLINE void track_range(const scales *scales, const double *y, long from, long to, double atol, bool bounded,
                               bool blurred) {
  double rtol = scales->options->rtol;
  double activity = scales->activity;
  double rounded = DBL_EPSILON * scales->amplification;
  const struct scales at = *scales;
#pragma omp simd
  for (long i = from; i < to; i++) {
    double peak = at.peak[i] = larger(fabs(y[i]), at.peak[i]);
    double tolerance = tolerance_of(fabs(y[i]), peak, at.natural[i], at.noise[i], activity, rtol, atol, bounded);
    if (blurred) tolerance += (rounded + at.blur[i]) * at.typical[i];
    at.inverse_tolerance[i] = 1 / tolerance;
  }
}

WIDE_VECTORS static void track(scales *scales, const double *y) {
  const workspace *ws = scales->ws;
  if (scales->activity < most_activity) track_activity(scales, y + ws->n);
  /* The flags are constants: a load under a condition is very slow on some processors where a page is untouched. */
  if (scales->options->atol > 0) {
    track_range(scales, y, 0, ws->size, scales->options->atol, false, true);
  } else if (scales->amplification > 0 || ws->model->mechanism->joints.count > 0) {
    track_range(scales, y, 0, ws->n, 0, true, true);
    track_range(scales, y, ws->n, ws->size, 0, false, true);
  } else {
    track_range(scales, y, 0, ws->n, 0, true, false);
    track_range(scales, y, ws->n, ws->size, 0, false, false);
  }
}

void scales_track(scales *scales, const double *y) { track(scales, y); }

double scales_norm(const scales *scales, const double *error) {
  double sum = 0;
  for (int i = 0; i < scales->ws->size; i++)
    sum += (error[i] * scales->inverse_tolerance[i]) * (error[i] * scales->inverse_tolerance[i]);
  return sqrt(sum / scales->ws->size);
}
