#include "solve/dynamics/noise.h"

/* A coordinate far ahead of a wave is tiny, and then grows as a high power of the time, which no step can follow to a
 * relative tolerance. So its noise is at least this share of the largest size, weighted by the masses. That is far
 * below what matters to an electron beside a ton. */
static const double least_noise = 1e-36;

/* The noise of a motion that starts from rest is first found for this share of the model's time; see noise_bound_early.
 */
static const double first_look = 1e-12;

static const double negligible_noise = 1e-6; /* beside what a constraint hands on, unless the form lets that drift */

static const double trial_share = 0.1; /* of the tolerance: how far Newton's method leaves a trial state off its rows */
enum { MOST_PASSES = 8 }; /* each takes the noise one state further along a chain, such as a filter of high order */

/* A projection moves each coordinate of a row by its share of the row's miss, g_i/m_i over the sum of g^2/m. So the
 * rounding of one coordinate becomes noise in the others. That matters for one that has next to none of its own, such
 * as a point at the node of a wave. The row's entries of G lie from `first` to `end`. */
static void share_noise(const scales *scales, int first, int end, double *noise) {
  const entry *g = scales->ws->model->live.jacobian.items;
  const double *values = scales->ws->jacobian;
  bool drifts = form_is_index1(scales->options->form) && !form_projects(scales->options->form);
  double miss = 0;
  double mobility = 0;
  for (int k = first; k < end; k++) {
    miss += fabs(values[k]) * noise[g[k].column];
    mobility += values[k] * values[k] / scales->mass[g[k].column];
  }
  for (int k = first; k < end; k++) {
    double shared = finite_or_zero(fabs(values[k]) / scales->mass[g[k].column] * miss / mobility);
    if (noise[g[k].column] < (drifts ? 1 : negligible_noise) * shared) noise[g[k].column] = shared;
  }
}

/* A constraint that drives the motion gives the rates no more exactly than the terms of its C', which may all but
 * cancel, as on the flat tail of a tanh of t. Each rate takes that rounding in proportion to its coordinate's size. */
static void add_noise_of_drive(const scales *scales, int first, int end) {
  const workspace *ws = scales->ws;
  const entry *g = ws->model->live.jacobian.items;
  node row = ws->model->live.violation_rate[g[first].row];
  if (!graph_depends(ws->graph, row, ON(VAR_TIME))) return;
  double span = 0;
  for (int k = first; k < end; k++) span += fabs(ws->jacobian[k]) * scales->typical[g[k].column];
  for (int k = first; k < end; k++) {
    double *noise = &scales->noise[ws->n + g[k].column];
    *noise = larger(finite_or_zero(rounding * scales->sizing->magnitudes[row] * scales->typical[g[k].column] / span),
                    *noise);
  }
}

void noise_share_by_rows(const scales *scales) {
  const entry_list *g = &scales->ws->model->live.jacobian;
  for (int first = 0, end = 0; first < g->count; first = end) {
    while (end < g->count && g->items[end].row == g->items[first].row) end++;
    add_noise_of_drive(scales, first, end);
    share_noise(scales, first, end, scales->noise);
    share_noise(scales, first, end, scales->noise + scales->ws->n);
  }
}

/* Whether state i has been hardly larger than `noise`, and its rate is 0 but for rounding. */
static bool is_rounding(const scales *scales, int i, double noise) {
  const workspace *ws = scales->ws;
  int k = i - ws->first_state;
  return noise > 0 && larger(fabs(scales->point[i]), scales->peak[i]) <= noise_margin * noise &&
         fabs(scales->state_rates[k]) <=
             noise_margin * rounding * scales->sizing->magnitudes[ws->model->state_rates[k]];
}

/* A state gathers the rounding of its rate over `time`, or over its own time if that is shorter, as a move by that much
 * shows. One that is nothing else takes this as its noise. Returns whether the size of any has grown much. */
static bool gather_rounding(scales *scales, double time) {
  workspace *ws = scales->ws;
  sizing *sizing = scales->sizing;
  const node *rates = ws->model->state_rates;
  int first = ws->first_state;
  bool any = false;
  for (int i = first; i < ws->size; i++) {
    double gathered = rounding * sizing->magnitudes[rates[i - first]] * time;
    scales->state_rates[i - first] = sizing->values[rates[i - first]];
    if (!is_rounding(scales, i, gathered)) continue;
    ws->y[i] += gathered;
    any = true;
  }
  if (!any) return false;
  graph_evaluate(ws->model->graph, &ws->model->layout, ws->x, sizing->values);
  COPY(ws->y + first, scales->point + first, ws->size - first);
  bool grown = false;
  for (int i = first; i < ws->size; i++) {
    double rounded = rounding * sizing->magnitudes[rates[i - first]];
    double change = fabs(sizing->values[rates[i - first]] - scales->state_rates[i - first]);
    double noise = finite_or_zero(rounded * time * smaller(rounded / change, 1));
    if (!is_rounding(scales, i, noise)) continue;
    grown |= noise > growth * rounding * sizing->sizes[1 + i];
    sizing->sizes[1 + i] = larger(noise / rounding, sizing->sizes[1 + i]);
    scales->noise[i] = larger(noise, scales->noise[i]);
  }
  sizing_measure(sizing);
  return grown;
}

void noise_add_of_rates(scales *scales, double time) {
  for (int pass = 0; pass < MOST_PASSES; pass++)
    if (!gather_rounding(scales, time)) return;
}

static bool solves_inputs(const workspace *ws) { return ws->model->study && ws->callbacks.count; }

/* An input that a study solves from the forces, as inverse dynamics does, is rounded as they are, so its size
 * is the least change that moves one of them by its terms. This spoils the sizing's values. */
static double size_of_given(const scales *scales, int input) {
  const workspace *ws = scales->ws;
  const sizing *sizing = scales->sizing;
  double *given = ws->held + ws->model->held.replacement + input;
  double value = *given;
  double change = larger(fabs(value), 1);
  *given += change;
  graph_evaluate(ws->model->graph, &ws->model->layout, ws->x, sizing->values);
  *given = value;
  double least = INFINITY;
  for (int i = 0; i < ws->n; i++) {
    node force = ws->model->live.force[i];
    double slope = fabs(sizing->values[force] - scales->forces[i]) / change;
    double inertia = scales->mass[i] * scales->typical[i] * scales->rate * scales->rate;
    if (slope > 0) least = smaller(least, larger(sizing->magnitudes[force], inertia) / slope);
  }
  return finite_or_zero(least);
}

/* It is also solved at the solver's trial states, which miss the tracks by a share of the tolerance. A state that is
 * nothing but those errors gathers them as it would rounding. */
void noise_add_of_inputs(scales *scales) {
  const workspace *ws = scales->ws;
  if (ws->size == ws->first_state || !solves_inputs(ws)) return;
  double *sizes = scales->result_sizes + ws->n + ws->m;
  double excess = larger(trial_share * scales->options->rtol / rounding, 1);
  sizing_measure(scales->sizing);
  ZERO(scales->result_sizes, ws->n + ws->m);
  for (int i = 0; i < ws->n; i++) scales->forces[i] = scales->sizing->values[ws->model->live.force[i]];
  for (const callback *each = ws->callbacks.items; each < END_OF(ws->callbacks); each++)
    for (int i = each->first; i < each->first + each->count; i++) sizes[i] = excess * size_of_given(scales, i);
  scales->sizing->result_sizes = scales->result_sizes;
  sizing_measure(scales->sizing);
  double *kept = scales->kept_sizes;
  COPY(kept, scales->sizing->sizes + 1, ws->size);
  noise_add_of_rates(scales, 1 / scales->rate);
  COPY(scales->sizing->sizes + 1, kept, ws->size);
  scales->sizing->result_sizes = NULL;
  sizing_measure(scales->sizing);
}

/* A multiplier is rounded as the terms of its row of C'' are, over that row's mobility G M^-1 G^T. An acceleration is
 * rounded as its forces are. A state that integrates one of them gathers that noise. */
void noise_add_of_results(scales *scales) {
  const workspace *ws = scales->ws;
  const entry_list *g = &ws->model->live.jacobian;
  sizing *sizing = scales->sizing;
  bool any = false;
  for (int i = 0; i < ws->model->state_count; i++)
    any |= graph_depends(ws->graph, ws->model->state_rates[i], ON_RESULTS);
  if (!any) return;
  double *sizes = scales->result_sizes;
  for (int i = 0; i < ws->n; i++) sizes[i] = push_on(scales, i);
  for (int first = 0, end = 0; first < g->count; first = end) {
    int row = g->items[first].row;
    double terms = sizing->magnitudes[ws->model->live.bias[row]];
    double mobility = 0;
    for (; end < g->count && g->items[end].row == row; end++) {
      terms += fabs(ws->jacobian[end]) * sizes[g->items[end].column];
      mobility += ws->jacobian[end] * ws->jacobian[end] / scales->mass[g->items[end].column];
    }
    sizes[ws->n + row] = finite_or_zero(terms / mobility);
  }
  sizing->result_sizes = sizes;
  sizing_measure(sizing);
  sizing->result_sizes = NULL;
  for (int i = ws->first_state; i < ws->size; i++) {
    node rate = ws->model->state_rates[i - ws->first_state];
    if (graph_depends(ws->graph, rate, ON_RESULTS))
      scales->noise[i] = larger(DBL_EPSILON * sizing->magnitudes[rate] / scales->rate, scales->noise[i]);
  }
}

/* Whether the noise of entry i rests on what the forces will do, and not on any size that it has had. */
static bool noise_is_foreseen(const scales *scales, int i) {
  const workspace *ws = scales->ws;
  double known = larger(fabs(scales->point[i]), scales->peak[i]);
  if (i >= ws->n) return scales->noise[i] > growth * rounding * known;
  known = larger(fabs(ws->y[ws->n + i]) / scales->rate, known);
  return scales->natural[i] == 0 && !scales->is_guess[i] && scales->noise[i] > growth * rounding * known;
}

/* Such noise is that of the model's whole time, and would swamp a run that is far shorter. So it is taken only over
 * `growth` times the time so far. An explicit method is all but exact over so short a time, unless the model's time is
 * a mere guess, or a state is far faster. A form of higher index cannot take such short steps. */
void noise_bound_early(scales *scales) {
  const workspace *ws = scales->ws;
  int n = ws->n;
  double ahead = larger(growth * ws->x[0], first_look / scales->rate);
  bool any = false;
  for (int i = 0; i < ws->size; i = i == n - 1 ? ws->first_state : i + 1) any |= noise_is_foreseen(scales, i);
  if (!any || ahead * scales->rate >= 1) return;
  scales->sizing->sizes[0] = ahead;
  COPY(scales->sizing->sizes + 1, scales->peak, ws->size);
  sizing_measure(scales->sizing);
  for (int i = 0; i < ws->size; i = i == n - 1 ? ws->first_state : i + 1) {
    double slope =
        i < n ? push_on(scales, i) * ahead : scales->sizing->magnitudes[ws->model->state_rates[i - ws->first_state]];
    double noise = rounding * larger(slope * ahead, larger(fabs(scales->point[i]), scales->peak[i]));
    if (!noise_is_foreseen(scales, i) || slope == 0 || growth * noise > scales->noise[i]) continue;
    scales->noise[i] = noise;
    if (i < n)
      scales->noise[n + i] = smaller(rounding * slope, scales->noise[n + i]);
    else
      scales->natural[i] = smaller(integral_share * slope * ahead, scales->natural[i]);
    scales->expiry = smaller(ahead, scales->expiry);
  }
  noise_share_by_rows(scales);
  if (ws->size == ws->first_state) return;
  for (int i = 0; i < ws->first_state; i++) /* a speed that a joint holds at 0 has no peak, but is rounded */
    scales->sizing->sizes[1 + i] = larger(scales->noise[i] / rounding, scales->peak[i]);
  sizing_measure(scales->sizing);
  noise_add_of_rates(scales, ahead);
}

void noise_raise_least(scales *scales, double heaviest) {
  for (int i = 0, n = scales->ws->n; i < n; i++) {
    double least = least_noise * finite_or_zero(heaviest / sqrt(scales->mass[i]));
    scales->noise[i] = larger(least, scales->noise[i]);
    scales->noise[n + i] = larger(least * scales->rate, scales->noise[n + i]);
  }
}
