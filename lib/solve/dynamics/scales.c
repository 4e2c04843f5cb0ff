#include "solve/dynamics/noise.h"
#include "solve/dynamics/tolerance.h"

/* A value tells of no size if it is below this share of the largest coordinate, as what a projection leaves of a 0 is.
 */
static const double left_over_share = 1e-11;
static const double underflowing = 1e-150; /* nor does one whose square is lost, as ahead of a wave */

/* A coordinate that is tiny by chance suggests a huge rate. The model's time is at least this share of the time so far,
 * the root of rounding, or its steps would be lost in the rounding of the clock. */
static const double least_time_share = 1e-8;

static const double fast_state = 1e3;       /* times the model's rate: it holds an explicit method to tiny steps */
static const double balanced_share = 1e-12; /* of its terms: a smaller force is their rounding */
static const double moderate = 1e30;        /* between this and its inverse, no product of a few sizes is subnormal */
enum { LEARNING_PASSES = 3, PROBING_PASSES = 6 };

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
                   .mass = NEW(pool, double, ws->n),
                   .is_guess = NEW(pool, bool, ws->n),
                   .limit = NEW(pool, double, ws->n),
                   .spans = NEW(pool, double, ws->n),
                   .row_spans = NEW(pool, double, ws->m),
                   .kept_sizes = NEW(pool, double, size),
                   .forces = NEW(pool, double, ws->n),
                   .result_sizes = NEW(pool, double, ws->n + ws->m + ws->model->mechanism->inputs.count),
                   .state_rates = NEW(pool, double, ws->model->state_count),
                   .point = NEW(pool, double, size)};
  return made;
}

void scales_forget_peaks(scales *scales, const bool *given) {
  ZERO(scales->peak, scales->ws->size);
  for (int i = 0; i < scales->ws->size; i++)
    if (!given || given[i]) scales->noise[i] = 0;
  scales->activity = least_activity;
}

/* The spans that the constraints and the functions in the forces give to the variables. */
static void spread_from_rows(const scales *scales) {
  const workspace *ws = scales->ws;
  sizing_forget_spans(scales->sizing);
  for (int j = 0; j < ws->m; j++) /* a wall that is far away tells of no size */
    if (ws->active[j] != 0) sizing_offer(scales->sizing, ws->model->live.violation[j], scales->row_spans[j]);
  for (int i = 0; i < ws->n; i++) sizing_offer(scales->sizing, ws->model->live.force[i], INFINITY);
  sizing_pass_down(scales->sizing);
}

/* A row's span is the size of its terms. Later in a motion it grows only with the outermost ones: a link that has flown
 * far is no longer than it was. */
static void find_row_spans(scales *scales, bool goes_on) {
  const node *rows = scales->ws->model->live.violation;
  const double *outer = goes_on && scales->ws->m ? sizing_outer_terms(scales->sizing) : NULL;
  for (int j = 0; j < scales->ws->m; j++) {
    double magnitude = scales->sizing->magnitudes[rows[j]];
    bool limited = outer && scales->row_spans[j] > 0;
    scales->row_spans[j] = limited ? smaller(larger(scales->row_spans[j], outer[rows[j]]), magnitude) : magnitude;
  }
}

/* The slope of x^3 near 0 suggests a size of x that is far too large. So while a size is far beyond its coordinate, the
 * spans are read again halfway there, on a logarithmic scale. */
static void probe_natural_sizes(scales *scales) {
  workspace *ws = scales->ws;
  sizing *sizing = scales->sizing;
  double *q = COPY(scales->typical, ws->y, ws->n);
  int pass = 0;
  for (; pass < PROBING_PASSES; pass++) {
    bool moved = false;
    for (int i = 0; i < ws->n; i++) {
      if (isinf(scales->limit[i]) || ws->y[i] == 0 || scales->natural[i] <= growth * fabs(ws->y[i])) continue;
      ws->y[i] = copysign(sqrt(fabs(ws->y[i])) * sqrt(scales->natural[i]), ws->y[i]);
      moved = true;
    }
    if (!moved) break;
    sizing_measure(sizing);
    spread_from_rows(scales);
    for (int i = 0; i < ws->n; i++) scales->natural[i] = smaller(sizing->variable_spans[1 + i], scales->natural[i]);
  }
  COPY(ws->y, q, ws->n);
  if (pass) sizing_measure(sizing);
}

/* Returns the span of the time. A coordinate that starts near 0 learns its size from its neighbours, which may learn
 * theirs first. The limit of a size that holds everywhere is made infinite. */
static double find_natural_sizes(scales *scales, bool goes_on) {
  const workspace *ws = scales->ws;
  sizing *sizing = scales->sizing;
  for (int pass = 0, learnt = 1; pass < LEARNING_PASSES && learnt; pass++) {
    sizing_measure(sizing);
    find_row_spans(scales, goes_on);
    spread_from_rows(scales);
    bool unknown = false;
    learnt = 0;
    for (int i = 0; i < ws->n; i++) {
      scales->natural[i] = finite_or_zero(sizing->variable_spans[1 + i]);
      scales->limit[i] = sizing->variable_firm[1 + i] ? INFINITY : 0;
      unknown |= scales->natural[i] == 0;
      if (!(growth * larger(sizing->sizes[1 + i], fabs(ws->y[i])) < scales->natural[i])) continue;
      sizing->sizes[1 + i] = scales->natural[i];
      learnt++;
    }
    if (!unknown) break;
  }
  double of_time = sizing->variable_spans[0];
  if (sizing->first_order) probe_natural_sizes(scales);
  return of_time;
}

static bool has_size(const scales *scales, int i) {
  return scales->natural[i] > 0 || scales->ws->y[i] != 0 || scales->peak[i] > 0 || scales->spans[i] <= DBL_MAX;
}

/* Finds the spans of the coordinates in the forces. One that has no size even so takes the distance to a switch, or the
 * distance over which it would gain the speed of one. Returns the rate at which a state at 0 reaches a switch. */
static double find_spans(scales *scales) {
  const workspace *ws = scales->ws;
  const cdae_model *model = ws->model;
  sizing *sizing = scales->sizing;
  const double *spans = sizing->variable_spans + 1;
  sizing_spread(sizing, model->live.force, ws->n, NULL, 0);
  COPY(scales->spans, spans, ws->n);
  bool wanted = ws->size > ws->first_state;
  for (int i = 0; i < ws->n; i++) wanted |= !has_size(scales, i);
  if (!wanted || model->switches.count == 0) return 0;
  sizing_forget_spans(sizing);
  for (const mode_switch *each = model->switches.items; each < END_OF(model->switches); each++)
    if (each->op == OP_SIGN && !each->timed) sizing_offer(sizing, each->argument, fabs(sizing->values[each->argument]));
  sizing_pass_down(sizing);
  for (int i = 0; i < ws->n; i++) {
    double to_speed = ws->y[ws->n + i] == 0 ? spans[ws->n + i] * spans[ws->n + i] / push_on(scales, i) : INFINITY;
    if (!has_size(scales, i)) scales->spans[i] = smaller(to_speed, spans[i]);
  }
  double rate = 0;
  for (int i = ws->first_state; i < ws->size; i++)
    if (ws->y[i] == 0 && scales->peak[i] == 0)
      rate = larger(fabs(ws->state_rates[i - ws->first_state]) / spans[i], rate);
  return rate;
}

/* rate^2 = (energy at hand) / (inertia over the sizes). These are sums, so that no light part sets the pace. At rest in
 * balance, the terms of the forces stand for the energy, or later in a motion the rate stays. Returns 0 if nothing
 * tells. */
static double mechanical_rate(const scales *scales, bool goes_on) {
  const workspace *ws = scales->ws;
  double inertia = 0;
  double acting = 0;
  double balanced = 0;
  for (int i = 0; i < ws->n; i++) {
    double size = scales->natural[i] > 0
                      ? scales->natural[i]
                      : larger(larger(fabs(ws->y[i]), scales->peak[i]), finite_or_zero(scales->spans[i]));
    if (size == 0) continue;
    double speed = ws->y[ws->n + i];
    inertia += scales->mass[i] * size * size;
    acting += scales->mass[i] * speed * speed + fabs(ws->force[i]) * size;
    balanced += scales->sizing->magnitudes[ws->model->live.force[i]] * size;
  }
  if (goes_on && !(acting > balanced_share * balanced)) return scales->rate;
  return finite_or_zero(sqrt((acting > balanced_share * balanced ? acting : balanced) / inertia));
}

/* How far the forces at hand could move a coordinate in the model's own time. Their rounding moves it a share of that.
 * A very weak spring makes that time all but endless, so where no geometry bounds the distance, it is taken only over
 * one unit of time at first, and then over `growth` times the time so far. */
static double reach_of(scales *scales, int i) {
  const workspace *ws = scales->ws;
  double rate = scales->rate;
  double push = push_on(scales, i);
  double known = larger(larger(fabs(ws->y[i]), scales->peak[i]), fabs(ws->y[ws->n + i]) / rate);
  double reach = smaller(push / (rate * rate), scales->spans[i]);
  if (scales->natural[i] > 0) return larger(reach > 0 ? smaller(reach, scales->natural[i]) : scales->natural[i], known);
  double ahead = larger(growth * ws->x[0], 1);
  if (reach <= growth * larger(push * ahead * ahead, known)) return larger(reach, known);
  scales->expiry = ahead;
  return larger(push * ahead * ahead, known);
}

/* Returns the largest size of all, times the root of its mass. */
static double find_coordinate_sizes(scales *scales) {
  const workspace *ws = scales->ws;
  int n = ws->n;
  double rate = scales->rate;
  double heaviest = 0;
  for (int i = 0; i < n; i++) {
    double reach = reach_of(scales, i);
    /* A body is no larger for being far from the origin, nor an angle for its turns. */
    bool stated = ws->model->mechanism->coordinates.items[i].role != ROLE_PLAIN && scales->natural[i] > 0;
    scales->typical[i] = larger(stated ? 0 : reach, scales->natural[i]);
    heaviest = larger(heaviest, sqrt(scales->mass[i]) * reach);
    reach = larger(reach, fabs(scales->point[i])); /* a value that tells of no size is still rounded */
    scales->noise[i] = rounding * reach;
    scales->noise[n + i] = rounding * larger(reach * rate, sqrt(reach * push_on(scales, i)));
  }
  noise_share_by_rows(scales); /* before the guesses, which may be far too large */
  for (int i = 0; i < n; i++) {
    scales->guessed |= scales->is_guess[i] = scales->typical[i] == 0;
    if (scales->is_guess[i]) {
      double alike = finite_or_zero(heaviest / sqrt(scales->mass[i]));
      scales->typical[i] = alike > 0 ? alike : 1;
      scales->noise[i] = rounding * scales->typical[i];
      scales->noise[n + i] = scales->noise[i] * rate;
    }
    scales->natural[n + i] = scales->natural[i] * rate;
    scales->typical[n + i] = larger(scales->typical[i] * rate, fabs(ws->y[n + i]));
  }
  return heaviest;
}

/* The plan rests on the size of each coordinate that a constraint holds. Any other matters only once it is large among
 * all, or a wave that spreads along a row of masses would call for new scales at each one. */
static void set_limits(scales *scales, double heaviest) {
  const workspace *ws = scales->ws;
  const entry_list *jacobian = &ws->model->live.jacobian;
  for (int k = 0; k < jacobian->count; k++) {
    int i = jacobian->items[k].column;
    scales->limit[i] = larger(growth * larger(scales->typical[i], fabs(scales->point[i])), scales->limit[i]);
  }
  for (int i = 0; i < ws->n; i++)
    if (scales->limit[i] == 0 && (heaviest > 0 || !scales->is_guess[i])) /* else the first motion gives a size */
      scales->limit[i] = growth * larger(heaviest / sqrt(scales->mass[i]), scales->typical[i]);
}

double scales_own_limit(const scales *scales, int i) {
  return scales->natural[i] > 0 || scales->is_guess[i] ? scales->limit[i] : growth * scales->typical[i];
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
    scales->natural[i] = is_integral ? integral_share * of_terms : 0;
    if (size == 0) size = of_terms;
    scales->guessed |= size == 0;
    scales->typical[i] = size > 0 ? size : 1;
    scales->noise[i] = rounding * scales->typical[i];
  }
}

/* Whether some state's own rate would change it by far more than matters to that rate, within the model's time. */
static bool has_fast_state(const scales *scales) {
  const workspace *ws = scales->ws;
  const node *rates = ws->model->state_rates;
  if (ws->size == ws->first_state) return false;
  sizing_spread(scales->sizing, rates, ws->model->state_count, NULL, 0);
  for (int i = ws->first_state; i < ws->size; i++)
    if (scales->sizing->magnitudes[rates[i - ws->first_state]] >
        fast_state * scales->rate * scales->sizing->variable_spans[1 + i])
      return true;
  return false;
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
    if (sizes[i] != 0 && !(fabs(sizes[i]) > 1 / moderate && fabs(sizes[i]) < moderate)) return false;
  return true;
}

/* Sets to 0, in the workspace and among the peaks, the coordinates that have moved by rounding alone. */
static void ignore_rounding(scales *scales) {
  workspace *ws = scales->ws;
  int n = ws->n;
  double left_over = larger(ws->m ? left_over_share * largest_size(ws->y, n) : 0, underflowing);
  for (int i = 0; i < n; i++) {
    double reached = larger(fabs(ws->y[i]), scales->peak[i]);
    bool by_rounding = reached <= noise_margin * scales->noise[i] && !scales->is_guess[i];
    if (by_rounding && larger(fabs(ws->y[n + i]), scales->peak[n + i]) <= noise_margin * scales->noise[n + i])
      ws->y[n + i] = scales->peak[n + i] = 0;
    if (by_rounding || reached <= left_over) ws->y[i] = scales->peak[i] = 0;
  }
}

/* A rate that was read on a narrow bump would hold the steps short long after it. So while the rate is far above its
 * lowest, the scales are found again, at intervals that double. */
static void expire_high_rate(scales *scales, bool goes_on) {
  double t = scales->ws->x[0];
  scales->slowest = goes_on ? smaller(scales->rate, scales->slowest) : scales->rate;
  if (scales->rate <= growth * scales->slowest)
    scales->slow_until = NAN;
  else if (isnan(scales->slow_until))
    scales->slow_until = t;
  scales->expiry = smaller(t + (t - scales->slow_until) + growth / scales->rate, scales->expiry);
}

static void find(scales *scales, bool goes_on) {
  workspace *ws = scales->ws;
  sizing *sizing = scales->sizing;
  workspace_constraints(ws);
  workspace_dynamics(ws);
  workspace_mass_diagonal(ws, scales->mass);
  COPY(scales->point, ws->y, ws->size);
  ignore_rounding(scales);
  scales->guessed = scales->outgrown = false;
  scales->expiry = INFINITY;
  scales->amplification = 0;
  sizing->sizes[0] = 0;
  COPY(sizing->sizes + 1, scales->peak, ws->size);
  double of_time = find_natural_sizes(scales, goes_on);
  double of_sines = sizing_fastest_sine(sizing);
  double of_states = find_spans(scales);
  /* A sine drives the mechanism for good. A pulse, or a spike in a table, says nothing of the motion before and after.
   */
  scales->rate = larger(mechanical_rate(scales, goes_on), of_sines);
  scales->rate = smaller(scales->rate, 1 / (least_time_share * ws->x[0]));
  bool is_unit = !(scales->rate > 0) && isinf(of_time) && !(of_states > 0);
  if (!(scales->rate > 0)) scales->rate = of_time <= DBL_MAX ? 1 / of_time : of_states > 0 ? of_states : 1;

  sizing->sizes[0] = 1 / scales->rate;
  for (int i = 0; i < ws->n; i++) /* one that sets out from 0 will soon be this large */
    if (sizing->sizes[1 + i] == 0 && ws->y[i] == 0) sizing->sizes[1 + i] = fabs(ws->y[ws->n + i]) / scales->rate;
  sizing_measure(sizing);
  find_spans(scales);
  double heaviest = find_coordinate_sizes(scales);
  set_limits(scales, heaviest);
  if (ws->size > ws->first_state) {
    COPY(sizing->sizes + 1, scales->typical, ws->first_state);
    sizing_measure(sizing);
    find_state_sizes(scales);
    noise_add_of_rates(scales, 1 / scales->rate);
    noise_add_of_results(scales);
  }
  if (ws->inactive) workspace_all_rows(ws); /* a row has its sizes before it closes */
  find_constraint_sizes(scales);
  if (ws->inactive) workspace_constraints(ws);
  if (form_is_index1(scales->options->form) &&
      (is_unit || scales->options->solver == SOLVER_IDA || has_fast_state(scales)))
    noise_bound_early(scales);
  noise_add_of_inputs(scales);
  noise_raise_least(scales, heaviest);
  expire_high_rate(scales, goes_on);
  scales->ordinary = are_moderate(scales->typical, ws->size) && are_moderate(scales->mass, ws->n) &&
                     are_moderate(scales->violation, ws->m) && are_moderate(&scales->rate, 1);
  COPY(ws->y, scales->point, ws->size);
  scales_track(scales, ws->y);
}

void scales_find(scales *scales) { find(scales, false); }
void scales_update(scales *scales) { find(scales, true); }
