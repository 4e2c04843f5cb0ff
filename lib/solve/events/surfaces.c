/* Decides what the switches at their levels do next: slide, rest, or leave to one side. */
#include "solve/events/modes.h"

static const double settled_share = 1e-14;               /* a change of a share that ends the sweeps */
enum { MOST_SWEEPS = 2000, SWEEPS_BETWEEN_SOLVES = 20 }; /* loose couplings have settled by the second */
static const double solve_damping = 1e-10;               /* of the diagonal, for frictions on one freedom */
static const double rounding_margin = 100; /* a pull is the result of a linear solve, which magnifies rounding */

static const mode_switch *switch_of(const flow *flow, int k) {
  return &flow->ws->model->switches.items[flow->surfaces.items[k].index];
}
static switch_state *state_of(const modes *modes, int k) {
  return &modes->switches[modes->flow->surfaces.items[k].index];
}
static double own_response(const flow *flow, int k) { return flow->response.items[flow->coupling->start[k]]; }

/* The argument's rate, for a switch on positions; else 0, since the pull is that rate. */
static double slope_of(const flow *flow, int k) {
  return switch_of(flow, k)->control == switch_of(flow, k)->slope ? 0
                                                                  : flow->control_values[flow->surfaces.items[k].index];
}

/* A pull below this would not move the argument by more than its rounding in the model's own time. */
static double negligible_pull(const modes *modes, int k) {
  double rate = modes->flow->scales->rate;
  bool direct = switch_of(modes->flow, k)->control == switch_of(modes->flow, k)->slope;
  return rounding_margin * state_of(modes, k)->rounding * (direct ? rate : rate * rate);
}

/* Each side must push the argument back. A switch on positions slides only once its bounces are within its tolerance.
 */
static bool can_slide(const modes *modes, int k) {
  double response = own_response(modes->flow, k);
  double slope = slope_of(modes->flow, k);
  return response < -negligible_pull(modes, k) && slope * slope <= -response * state_of(modes, k)->tolerance;
}

static void move_share(flow *flow, int k, double moved, double *pulls) {
  const coupling *coupling = flow->coupling;
  double *share = &flow->surfaces.items[k].share;
  for (int at = coupling->start[k]; at < coupling->start[k + 1]; at++)
    pulls[coupling->pattern.items[at].row] += flow->response.items[at] * (moved - *share);
  *share = moved;
}

static bool is_between(const modes *modes, int k) {
  return can_slide(modes, k) && modes->flow->surfaces.items[k].share > 0 && modes->flow->surfaces.items[k].share < 1;
}

/* Moves the shares that lie between their ends towards where all their pulls are 0. Returns whether one has met an end
 * on the way. `room` is for the response and the shares. */
static bool solve_between(const modes *modes, double *pulls, double *room) {
  flow *flow = modes->flow;
  const coupling *coupling = flow->coupling;
  int count = flow->surfaces.count;
  double *steps = room + coupling->pattern.count;
  for (int at = 0; at < coupling->pattern.count; at++) {
    position each = coupling->pattern.items[at];
    bool is_own = each.row == each.column;
    room[at] = is_between(modes, each.row) && is_between(modes, each.column)
                   ? flow->response.items[at] * (1 + is_own * solve_damping)
                   : is_own;
  }
  for (int k = 0; k < count; k++) steps[k] = is_between(modes, k) ? -pulls[k] : 0;
  flow->factored = false;
  if (!lu_factor(coupling->lu, room)) return false;
  lu_solve(coupling->lu, steps);
  if (!all_finite(steps, count)) return false;
  double way = 1;
  int first = -1;
  for (int k = 0; k < count; k++) {
    double own = steps[k] == 0 ? INFINITY : ((steps[k] > 0) - flow->surfaces.items[k].share) / steps[k];
    if (own < way) way = own, first = k;
  }
  for (int k = 0; k < count; k++)
    move_share(flow, k, k == first ? steps[k] > 0 : flow->surfaces.items[k].share + way * steps[k], pulls);
  return first >= 0;
}

/* The shares and their pulls are complementary: each pull is 0, or its share is at the end that the pull points to.
 * Projected Gauss-Seidel solves that. Along a chain it is slow, so a direct solve follows every few sweeps (Morales,
 * Nocedal and Smelyanskiy's subspace minimisation). */
static void find_shares(const modes *modes, double *pulls) {
  flow *flow = modes->flow;
  const coupling *coupling = flow->coupling;
  COPY(pulls, flow->pull.items, flow->surfaces.count);
  for (int at = 0; at < coupling->pattern.count; at++)
    pulls[coupling->pattern.items[at].row] +=
        flow->response.items[at] * flow->surfaces.items[coupling->pattern.items[at].column].share;
  double change = 1;
  for (int sweep = 0; change > settled_share && sweep < MOST_SWEEPS; sweep++) {
    change = 0;
    for (int k = 0; k < flow->surfaces.count; k++) {
      if (!can_slide(modes, k)) continue;
      double share = flow->surfaces.items[k].share;
      double moved = larger(0, smaller(1, share - pulls[k] / own_response(flow, k)));
      move_share(flow, k, moved, pulls);
      change = larger(change, fabs(moved - share));
    }
    if (change <= settled_share || (sweep + 1) % SWEEPS_BETWEEN_SOLVES) continue;
    double *room = NEW(workspace_scratch(flow->ws), double, coupling->pattern.count + flow->surfaces.count);
    while (solve_between(modes, pulls, room)) continue;
  }
}

/* A sign whose argument is 0 but for rounding, and stays so whatever its mode, has the mode 0. That is so for friction
 * in a joint that a constraint holds still. Rounding must not choose its side. */
static bool rests(const modes *modes, int k, double pull) {
  const switch_state *state = state_of(modes, k);
  double negligible = negligible_pull(modes, k);
  return switch_of(modes->flow, k)->op == OP_SIGN && fabs(state->argument) <= near_level * state->rounding &&
         fabs(own_response(modes->flow, k)) <= negligible && fabs(pull) <= negligible &&
         fabs(slope_of(modes->flow, k)) * modes->flow->scales->rate <= negligible;
}

/* The side to which a switch goes that does not slide: negative, positive, or 0 to follow its argument. One that has
 * only just crossed goes where it is heading now, since a caller may have turned the motion round. */
static double leaving_side(const modes *modes, int k, double pull, double pull_as_it_is) {
  const surface *each = &modes->flow->surfaces.items[k];
  const switch_state *state = state_of(modes, k);
  if (state->argument != each->level && !switch_was_held(state) && state->slack == 0 && !state->may_turn) return 0;
  if (can_slide(modes, k)) return 2 * each->share - 1;
  /* Exactly at its level, a switch has a mode of its own, in which it may stay: x > 0 is false at 0. */
  double slope = slope_of(modes->flow, k);
  return slope != 0 ? slope : switch_was_held(state) ? pull : pull_as_it_is;
}

/* Friction that falls with the speed, as Stribeck's does, makes a breakaway unstable. The speed then grows as
 * exp(growth t) from far below its tolerance, where no error test sees it, and a long implicit step would damp it. So
 * steps stay at a share of 1/growth, for as many e-folds as lift rounding to 1. */
static const double step_in_folds = 0.5, watched_folds = 36;

double modes_longest_step(const modes *modes, double t) {
  return modes->growth > 0 && (t - modes->released_at) * modes->growth < watched_folds ? step_in_folds / modes->growth
                                                                                       : INFINITY;
}

static bool breaks_away(const modes *modes, int k) {
  return state_of(modes, k)->status == SWITCH_RELEASED && isnan(modes->flow->surfaces.items[k].centre) &&
         switch_of(modes->flow, k)->control == switch_of(modes->flow, k)->slope && own_response(modes->flow, k) < 0;
}

/* Moves each released argument a tolerance along its way. Its growth is the change in its pull, over that move. */
static void find_growth(modes *modes, int count) {
  flow *flow = modes->flow;
  workspace *ws = flow->ws;
  double *before = flow->pull.items, *times = before + count, *after = times + count;
  bool any = false;
  for (int k = 0; k < count; k++) {
    double side = ws->modes[flow->surfaces.items[k].index] == flow->surfaces.items[k].high ? 1 : -1;
    times[k] = breaks_away(modes, k) ? side * state_of(modes, k)->tolerance / own_response(flow, k) : 0;
    any |= times[k] != 0;
  }
  if (!any || !flow_find_pulls(flow, before)) return;
  COPY(modes->y, ws->y, ws->size);
  flow_push(flow, times);
  bool finite = flow_find_pulls(flow, after);
  COPY(ws->y, modes->y, ws->size);
  for (int k = 0; k < count && finite; k++) {
    double growth = times[k] != 0 ? (after[k] - before[k]) / (times[k] * own_response(flow, k)) : 0;
    if (!(growth * modes_longest_step(modes, ws->x[0]) > step_in_folds)) continue;
    modes->growth = growth;
    modes->released_at = ws->x[0];
  }
}

void modes_decide_surfaces(modes *modes) {
  flow *flow = modes->flow;
  int count = flow->surfaces.count;
  double *pulls = flow->pull.items + count;
  double *as_they_are = pulls + count;
  if (!flow_find_pulls(flow, as_they_are) || !flow_sense(flow)) count = 0;
  if (count) find_shares(modes, pulls);
  for (int k = 0; k < count; k++) {
    surface *each = &flow->surfaces.items[k];
    switch_state *state = state_of(modes, k);
    bool slides = can_slide(modes, k) && each->share > 0 && each->share < 1;
    /* One that another friction holds at its level stays at its limit, whatever rounding does to its argument. */
    bool held =
        switch_was_held(state) || (can_slide(modes, k) && fabs(pulls[k]) <= -share_margin * own_response(flow, k));
    state->status = held ? SWITCH_HELD : SWITCH_FREE;
    double side = slides ? -1 : leaving_side(modes, k, pulls[k], as_they_are[k]);
    each->centre = slides ? each->share : NAN;
    flow->ws->modes[each->index] = side > 0 ? each->high : each->low;
    if (rests(modes, k, pulls[k])) {
      flow->ws->modes[each->index] = 0;
      state->slack = larger(rounding_margin * state->rounding, state->slack);
      state->status = SWITCH_SENT;
    } else if (side != 0) {
      state->status = held ? SWITCH_RELEASED : SWITCH_SENT;
    }
  }
  find_growth(modes, count);
  flow->surfaces.count = 0;
  for (int k = 0; k < count; k++)
    if (!isnan(flow->surfaces.items[k].centre)) flow->surfaces.items[flow->surfaces.count++] = flow->surfaces.items[k];
  flow_adopt_surfaces(flow);
}
