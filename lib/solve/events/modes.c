#include "solve/events/modes.h"

/* A share must pass 0 or 1 by this much to end a slide, so that the next decision is clear. */
static const double share_margin = 1e-9;

/* An argument is on its level if it lies within so many of its tolerances. One that was held may have crept further. */
static const double near_level = 4, near_level_if_held = 100;
static const double sent_slack = 1e-6; /* in tolerances: enough for rounding */
static const double settled_share = 1e-14;
enum { MOST_SWEEPS = 2000 };

static bool was_held(const modes *modes, int i) {
  return modes->status[i] == SWITCH_HELD || modes->status[i] == SWITCH_RELEASED;
}
static bool is_decided(const modes *modes, int i) { return modes->status[i] >= SWITCH_SENT; }

modes *modes_new(pool *pool, flow *flow) {
  int count = workspace_argument_count(flow->ws);
  modes *made = NEW(pool, modes, 1);
  *made = (modes){.flow = flow,
                  .status = NEW(pool, switch_status, count),
                  .tolerance = NEW(pool, double, count),
                  .low = NEW(pool, double, count),
                  .high = NEW(pool, double, count),
                  .arguments = NEW(pool, double, count),
                  .y = NEW(pool, double, flow->ws->size),
                  .before = NEW(pool, double, count),
                  .excursion = NEW(pool, double, count),
                  .slack = NEW(pool, double, count),
                  .depth = NEW(pool, int, count)};
  return made;
}

void modes_forget(modes *modes) {
  for (int i = 0; i < modes->flow->ws->model->switches.count; i++) {
    modes->status[i] = SWITCH_FREE;
    modes->excursion[i] = INFINITY;
  }
  modes->flow->surfaces.count = 0;
}

void modes_range(const workspace *ws, int i, double mode, double *low, double *high) {
  const mode_switch *each = &ws->model->switches.items[i];
  if (isnan(mode)) {
    *low = *high = NAN;
  } else if (each->op == OP_SIGN) {
    *low = mode < 0 ? -INFINITY : mode > 0 ? DBL_TRUE_MIN : 0;
    *high = mode > 0 ? INFINITY : mode < 0 ? -DBL_TRUE_MIN : 0;
  } else if (each->op == OP_FLOOR) {
    *low = mode;
    *high = larger(nextafter(mode + 1, mode), mode);
  } else {
    const double *table = ws->graph->data.items + each->table;
    *low = mode > 0 ? table[(long)mode] : -INFINITY;
    *high = mode < table[0] ? nextafter(table[(long)mode + 1], -INFINITY) : INFINITY;
  }
}

static surface nearest_surface(const workspace *ws, int i, double argument) {
  if (ws->model->switches.items[i].op == OP_SIGN || isnan(argument)) return (surface){.index = i, .low = -1, .high = 1};
  double mode = workspace_mode_at(ws, i, argument);
  double low = 0;
  double high = 0;
  modes_range(ws, i, mode, &low, &high);
  if (argument - low <= high - argument) return (surface){.index = i, .level = low, .low = mode - 1, .high = mode};
  return (surface){.index = i, .level = nextafter(high, INFINITY), .low = mode, .high = mode + 1};
}

static void find_arguments(const modes *modes) {
  flow *flow = modes->flow;
  if (flow->switches_use_results && flow_evaluate(flow, flow->ws->x[0], flow->ws->y)) {
    flow->dynamics->least_multipliers(flow->dynamics);
    dynamics_publish(flow->dynamics);
  }
  workspace_switching(flow->ws);
}

static void find_tolerances(modes *modes) {
  workspace *ws = modes->flow->ws;
  int count = workspace_argument_count(ws);
  COPY(modes->y, ws->y, ws->size);
  COPY(modes->arguments, ws->arguments, count);
  ZERO(modes->tolerance, count);
  for (int probe = 1; probe <= 2; probe++) { /* two directions with no pattern, so that no sum cancels in both */
    for (int i = 0; i < ws->size; i++)
      ws->y[i] = modes->y[i] + ((i * (probe == 1 ? 37 : 61)) % 97 / 97.0 * 2 - (probe == 1 ? 0.95 : 1.05)) /
                                   modes->flow->scales->inverse_tolerance[i];
    find_arguments(modes);
    for (int i = 0; i < count; i++)
      modes->tolerance[i] = larger(fabs(ws->arguments[i] - modes->arguments[i]), modes->tolerance[i]);
  }
  COPY(ws->y, modes->y, ws->size);
  COPY(ws->arguments, modes->arguments, count);
}

/* Gives each unsettled switch the mode of its argument. */
static void classify(modes *modes) {
  workspace *ws = modes->flow->ws;
  int count = ws->model->switches.count;
  bool changed = true;
  for (int pass = 0; changed && pass <= count; pass++) {
    workspace_classify(ws, true);
    find_arguments(modes);
    changed = false;
    for (int i = 0; i < count; i++) {
      if (ws->model->switches.items[i].timed || is_decided(modes, i)) continue;
      double mode = workspace_mode_at(ws, i, ws->arguments[i]);
      changed |= !same_mode(mode, ws->modes[i]);
      ws->modes[i] = mode;
    }
  }
}

/* A switch that is at its level again without ever having left its level by a tolerance follows noise, and gets slack.
 */
static void find_hovering(modes *modes) {
  const workspace *ws = modes->flow->ws;
  for (int i = 0; i < ws->model->switches.count; i++) {
    bool changed = !same_mode(modes->before[i], ws->modes[i]);
    double off = fabs(ws->arguments[i] - nearest_surface(ws, i, ws->arguments[i]).level);
    bool near = !ws->model->switches.items[i].timed && off <= near_level * modes->tolerance[i];
    modes->slack[i] = near && modes->excursion[i] <= modes->tolerance[i] ? modes->tolerance[i] : 0;
    if (near || changed) modes->excursion[i] = 0;
  }
}

/* Of all switches, or of those that must be decided again. */
static void find_surfaces(modes *modes, bool again) {
  flow *flow = modes->flow;
  workspace *ws = flow->ws;
  flow->surfaces.count = 0;
  for (int i = 0; i < ws->model->switches.count; i++) {
    if (again && modes->depth[i] < 2) continue;
    if (ws->model->switches.items[i].control == NO_NODE || isnan(ws->arguments[i])) continue;
    surface near = nearest_surface(ws, i, ws->arguments[i]);
    double off = ws->arguments[i] - near.level;
    if (!(fabs(off) <= (was_held(modes, i) ? near_level_if_held : near_level) * modes->tolerance[i]) ||
        modes->tolerance[i] == 0)
      continue;
    near.share = off == 0 || was_held(modes, i) ? 0.5 : off > 0;
    PUSH(flow->pool, flow->surfaces, near);
  }
  flow_adopt_surfaces(flow);
}

static double pull_at_shares(const flow *flow, long i) {
  long count = flow->surfaces.count;
  double pull = flow->pull.items[i];
  for (long k = 0; k < count; k++) pull += flow->response.items[k * count + i] * flow->surfaces.items[k].share;
  return pull;
}

/* A switch on positions slides only once its bounces are lower than its tolerance. */
static bool can_slide(const modes *modes, long k) {
  const flow *flow = modes->flow;
  const surface *each = &flow->surfaces.items[k];
  const mode_switch *switching = &flow->ws->model->switches.items[each->index];
  double response = flow->response.items[k * flow->surfaces.count + k];
  double slope = switching->control == switching->slope ? 0 : flow->control_values[each->index];
  return response < 0 && slope * slope <= -response * modes->tolerance[each->index];
}

/* Projected Gauss-Seidel: each share is where its pull is 0, or at the end that the pull points to. */
static void find_shares(modes *modes) {
  flow *flow = modes->flow;
  long count = flow->surfaces.count;
  double change = 1;
  for (int sweep = 0; change > settled_share && sweep < MOST_SWEEPS; sweep++) {
    change = 0;
    for (long k = 0; k < count; k++) {
      if (!can_slide(modes, k)) continue;
      double *share = &flow->surfaces.items[k].share;
      double moved = larger(0, smaller(1, *share - pull_at_shares(flow, k) / flow->response.items[k * count + k]));
      change = larger(change, fabs(moved - *share));
      *share = moved;
    }
  }
}

/* The side to which a switch goes that does not slide: -1, 1, or 0 to follow its argument. */
static double leaving_side(const modes *modes, long k) {
  const flow *flow = modes->flow;
  const surface *each = &flow->surfaces.items[k];
  const mode_switch *switching = &flow->ws->model->switches.items[each->index];
  if (modes->arguments[each->index] != each->level && !was_held(modes, each->index)) return 0;
  if (can_slide(modes, k)) return 2 * each->share - 1;
  double slope = switching->control == switching->slope ? 0 : flow->control_values[each->index];
  /* Exactly on its level, a switch has a mode of its own there, in which it may rest: x > 0 is false at 0. */
  return slope != 0                     ? slope
         : was_held(modes, each->index) ? pull_at_shares(flow, k)
                                        : flow->pull.items[flow->surfaces.count + k];
}

static void decide_surfaces(modes *modes) {
  flow *flow = modes->flow;
  workspace *ws = flow->ws;
  bool sensed = flow_find_pulls(flow, flow->pull.items + flow->surfaces.count) && flow_sense(flow);
  if (sensed) find_shares(modes);
  for (int k = 0; k < flow->surfaces.count && sensed; k++) {
    surface *each = &flow->surfaces.items[k];
    bool slides = can_slide(modes, k) && each->share > 0 && each->share < 1;
    /* One that a sliding twin holds on its surface stays at its limit, whatever rounding does to its argument. */
    double response = flow->response.items[k * flow->surfaces.count + k];
    bool held = was_held(modes, each->index) ||
                (can_slide(modes, k) && fabs(pull_at_shares(flow, k)) <= -share_margin * response);
    modes->status[each->index] = held ? SWITCH_HELD : SWITCH_FREE;
    double side = slides ? -1 : leaving_side(modes, k);
    each->centre = slides ? each->share : NAN;
    if (side != 0) modes->status[each->index] = held ? SWITCH_RELEASED : SWITCH_SENT;
    ws->modes[each->index] = side > 0 ? each->high : each->low;
  }
  int kept = 0;
  for (int k = 0; k < flow->surfaces.count && sensed; k++)
    if (!isnan(flow->surfaces.items[k].centre)) flow->surfaces.items[kept++] = flow->surfaces.items[k];
  flow->surfaces.count = kept;
  flow_adopt_surfaces(flow);
}

/* A switch that was sent to a side may still be a rounding away from it, and gets slack until it arrives. */
static void find_ranges(modes *modes) {
  flow *flow = modes->flow;
  workspace *ws = flow->ws;
  for (int i = 0; i < ws->model->switches.count; i++) {
    modes_range(ws, i, ws->modes[i], &modes->low[i], &modes->high[i]);
    double slack = was_held(modes, i) ? modes->tolerance[i] : larger(modes->slack[i], sent_slack * modes->tolerance[i]);
    bool follows = flow->surfaces.count && flow->follows[i];
    if (follows) modes->low[i] = -(modes->high[i] = INFINITY);
    modes->status[i] = !follows && (is_decided(modes, i) || modes->slack[i] > 0) ? SWITCH_SENT : SWITCH_FREE;
    if (modes->status[i] == SWITCH_FREE) continue;
    modes->low[i] = smaller(modes->low[i], ws->arguments[i]) - slack;
    modes->high[i] = larger(modes->high[i], ws->arguments[i]) + slack;
  }
  for (int k = 0; k < flow->surfaces.count; k++) {
    int i = flow->surfaces.items[k].index;
    modes->status[i] = SWITCH_SLIDING;
    modes->low[i] = -share_margin;
    modes->high[i] = 1 + share_margin;
    modes->tolerance[i] = share_margin;
  }
}

/* A switch on its surface may hold another that is on its own, as a test for saturation holds the saturation. It is
 * then decided again, once the inner one has its side. */
static bool mark_nested(modes *modes) {
  const flow *flow = modes->flow;
  bool any = false;
  ZERO(modes->depth, flow->ws->model->switches.count);
  for (int k = 0; k < flow->surfaces.count; k++) modes->depth[flow->surfaces.items[k].index] = 1;
  for (int k = 0; k < flow->uses.count; k++) {
    position use = flow->uses.items[k];
    if (!modes->depth[use.row] || !modes->depth[use.column]) continue;
    modes->depth[use.row] = 2;
    any = true;
  }
  return any;
}

void modes_settle(modes *modes) {
  flow *flow = modes->flow;
  workspace *ws = flow->ws;
  if (ws->model->switches.count == 0) return;
  flow->surfaces.count = 0;
  for (int i = 0; i < ws->model->switches.count; i++)
    modes->status[i] = modes->status[i] == SWITCH_SLIDING ? SWITCH_HELD : SWITCH_FREE;
  COPY(modes->before, ws->modes, ws->model->switches.count);
  classify(modes);
  if (flow->has_state_switches) {
    find_tolerances(modes);
    find_hovering(modes);
    find_surfaces(modes, false);
  }
  if (flow->surfaces.count && mark_nested(modes)) {
    decide_surfaces(modes);
    for (int k = 0; k < flow->surfaces.count; k++) modes->depth[flow->surfaces.items[k].index] = 2;
    classify(modes);
    find_surfaces(modes, true);
  }
  if (flow->surfaces.count) {
    decide_surfaces(modes);
    classify(modes);
  }
  find_ranges(modes);
}

/* A sliding sign has its argument at 0, so that is the mode that counts here. */
bool modes_stop(modes *modes) {
  flow *flow = modes->flow;
  for (int k = 0; k < flow->surfaces.count; k++) {
    const surface *each = &flow->surfaces.items[k];
    flow_set_mode(flow, each->index, workspace_mode_at(flow->ws, each->index, each->level));
  }
  workspace_switching(flow->ws);
  bool stop = *flow->ws->stop > 0;
  for (int k = 0; k < flow->surfaces.count; k++)
    flow_set_mode(flow, flow->surfaces.items[k].index, flow->surfaces.items[k].low);
  return stop;
}

void modes_observe(modes *modes, double t, const double *y) {
  flow *flow = modes->flow;
  workspace_load(flow->ws, t, y);
  if (flow->surfaces.count && !flow->switches_use_results) flow_evaluate(flow, t, y);
  find_arguments(modes);
  for (int i = 0; i < flow->ws->model->switches.count; i++) {
    double argument = flow->ws->arguments[i];
    modes->excursion[i] = larger(smaller(argument - modes->low[i], modes->high[i] - argument) -
                                     is_decided(modes, i) * modes->tolerance[i],
                                 modes->excursion[i]);
  }
  for (int k = 0; k < flow->surfaces.count; k++)
    flow->ws->arguments[flow->surfaces.items[k].index] = flow->surfaces.items[k].share;
}

void modes_tighten(modes *modes) {
  const workspace *ws = modes->flow->ws;
  for (int i = 0; i < ws->model->switches.count; i++) {
    if (modes->status[i] != SWITCH_SENT) continue;
    double low = 0;
    double high = 0;
    modes_range(ws, i, ws->modes[i], &low, &high);
    if (!(ws->arguments[i] > low + modes->tolerance[i] && ws->arguments[i] < high - modes->tolerance[i])) continue;
    modes->low[i] = low;
    modes->high[i] = high;
    modes->status[i] = SWITCH_FREE;
  }
}
