#include "solve/switch/modes.h"

/* A share must pass 0 or 1 by this much to end a slide, so that the next decision is clear. */
static const double share_margin = 1e-9;

modes *modes_new(pool *pool, flow *flow) {
  int count = plant_argument_count(flow->plant);
  modes *made = NEW(pool, modes, 1);
  *made = (modes){flow,
                  NEW(pool, double, count),
                  NEW(pool, double, count),
                  NEW(pool, double, count),
                  NEW(pool, bool, count),
                  NEW(pool, bool, count),
                  NEW(pool, double, count),
                  NEW(pool, double, flow->plant->size),
                  NEW(pool, double, count),
                  NEW(pool, double, count),
                  NEW(pool, bool, count),
                  NEW(pool, bool, count)};
  return made;
}

void modes_forget(modes *modes) {
  for (int i = 0; i < modes->flow->plant->model->switches.count; i++) {
    modes->slid[i] = modes->hovers[i] = false;
    modes->excursion[i] = INFINITY;
  }
  modes->flow->surfaces.count = 0;
}

void modes_range(const plant *plant, int i, double mode, double *low, double *high) {
  const mode_switch *each = &plant->model->switches.items[i];
  if (isnan(mode)) {
    *low = *high = NAN;
  } else if (each->op == OP_SIGN) {
    *low = mode < 0 ? -INFINITY : mode > 0 ? DBL_TRUE_MIN : 0;
    *high = mode > 0 ? INFINITY : mode < 0 ? -DBL_TRUE_MIN : 0;
  } else if (each->op == OP_FLOOR) {
    *low = mode;
    *high = larger(nextafter(mode + 1, mode), mode);
  } else {
    const double *table = plant->graph->data.items + each->table;
    *low = mode > 0 ? table[(long)mode] : -INFINITY;
    *high = mode < table[0] ? nextafter(table[(long)mode + 1], -INFINITY) : INFINITY;
  }
}

static surface nearest_surface(const plant *plant, int i, double argument) {
  if (plant->model->switches.items[i].op == OP_SIGN || isnan(argument))
    return (surface){.index = i, .low = -1, .high = 1};
  double mode = plant_mode_at(plant, i, argument);
  double low = 0;
  double high = 0;
  modes_range(plant, i, mode, &low, &high);
  if (argument - low <= high - argument) return (surface){.index = i, .level = low, .low = mode - 1, .high = mode};
  return (surface){.index = i, .level = nextafter(high, INFINITY), .low = mode, .high = mode + 1};
}

static void find_arguments(const modes *modes) {
  flow *flow = modes->flow;
  if (flow->switches_use_results && flow_evaluate(flow, flow->plant->x[0], flow->plant->y)) {
    plan_least_multipliers(flow->plan, flow->plan->z);
    plan_publish(flow->plan);
  }
  plant_switching(flow->plant);
}

static void find_tolerances(modes *modes) {
  plant *plant = modes->flow->plant;
  int count = plant_argument_count(plant);
  COPY(modes->y, plant->y, plant->size);
  COPY(modes->arguments, plant->arguments, count);
  ZERO(modes->tolerance, count);
  for (int probe = 1; probe <= 2; probe++) { /* two directions with no pattern, so that no sum cancels in both */
    for (int i = 0; i < plant->size; i++)
      plant->y[i] = modes->y[i] + ((i * (probe == 1 ? 37 : 61)) % 97 / 97.0 * 2 - (probe == 1 ? 0.95 : 1.05)) /
                                      modes->flow->plan->scales->inverse_tolerance[i];
    find_arguments(modes);
    for (int i = 0; i < count; i++)
      modes->tolerance[i] = larger(fabs(plant->arguments[i] - modes->arguments[i]), modes->tolerance[i]);
  }
  COPY(plant->y, modes->y, plant->size);
  COPY(plant->arguments, modes->arguments, count);
}

/* Gives each unsettled switch the mode of its argument. */
static void classify(modes *modes) {
  plant *plant = modes->flow->plant;
  int count = plant->model->switches.count;
  bool changed = true;
  for (int pass = 0; changed && pass <= count; pass++) {
    plant_classify(plant, true);
    find_arguments(modes);
    changed = false;
    for (int i = 0; i < count; i++) {
      if (plant->model->switches.items[i].timed || modes->settled[i]) continue;
      double mode = plant_mode_at(plant, i, plant->arguments[i]);
      changed |= !same_mode(mode, plant->modes[i]);
      plant->modes[i] = mode;
    }
  }
}

/* A switch that is at its level again without ever having left its level by a tolerance follows noise, and gets slack.
 */
static void find_hovering(modes *modes) {
  const plant *plant = modes->flow->plant;
  for (int i = 0; i < plant->model->switches.count; i++) {
    bool changed = !same_mode(modes->before[i], plant->modes[i]);
    double off = fabs(plant->arguments[i] - nearest_surface(plant, i, plant->arguments[i]).level);
    bool near = !plant->model->switches.items[i].timed && off <= 4 * modes->tolerance[i];
    modes->hovers[i] = near && modes->excursion[i] <= modes->tolerance[i];
    if (near || changed) modes->excursion[i] = 0;
  }
}

/* Of all switches, or of those that are still `undecided`. */
static void find_surfaces(modes *modes, bool again) {
  flow *flow = modes->flow;
  plant *plant = flow->plant;
  flow->surfaces.count = 0;
  for (int i = 0; i < plant->model->switches.count; i++) {
    if (again && !modes->undecided[i]) continue;
    if (plant->model->switches.items[i].control == NO_NODE || isnan(plant->arguments[i])) continue;
    surface near = nearest_surface(plant, i, plant->arguments[i]);
    double off = plant->arguments[i] - near.level;
    if (!(fabs(off) <= (modes->slid[i] ? 100 : 4) * modes->tolerance[i]) || modes->tolerance[i] == 0) continue;
    near.share = off == 0 || modes->slid[i] ? 0.5 : off > 0;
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
  const mode_switch *switching = &flow->plant->model->switches.items[each->index];
  double response = flow->response.items[k * flow->surfaces.count + k];
  double slope = switching->control == switching->slope ? 0 : flow->control_values[each->index];
  return response < 0 && slope * slope <= -response * modes->tolerance[each->index];
}

/* Projected Gauss-Seidel: each share is where its pull is 0, or at the end that the pull points to. */
static void find_shares(modes *modes) {
  flow *flow = modes->flow;
  long count = flow->surfaces.count;
  double change = 1;
  for (int sweep = 0; change > 1e-14 && sweep < 2000; sweep++) {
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
  const mode_switch *switching = &flow->plant->model->switches.items[each->index];
  if (modes->arguments[each->index] != each->level && !modes->slid[each->index]) return 0;
  if (can_slide(modes, k)) return 2 * each->share - 1;
  double slope = switching->control == switching->slope ? 0 : flow->control_values[each->index];
  /* Exactly on its level, a switch has a mode of its own there, in which it may rest: x > 0 is false at 0. */
  return slope != 0                 ? slope
         : modes->slid[each->index] ? pull_at_shares(flow, k)
                                    : flow->pull.items[flow->surfaces.count + k];
}

static void decide_surfaces(modes *modes) {
  flow *flow = modes->flow;
  plant *plant = flow->plant;
  bool sensed = flow_find_pulls(flow, flow->pull.items + flow->surfaces.count) && flow_sense(flow);
  if (sensed) find_shares(modes);
  for (int k = 0; k < flow->surfaces.count && sensed; k++) {
    surface *each = &flow->surfaces.items[k];
    bool slides = can_slide(modes, k) && each->share > 0 && each->share < 1;
    /* One that a sliding twin holds on its surface stays at its limit, whatever rounding does to its argument. */
    double response = flow->response.items[k * flow->surfaces.count + k];
    modes->slid[each->index] |= can_slide(modes, k) && fabs(pull_at_shares(flow, k)) <= -share_margin * response;
    double side = slides ? -1 : leaving_side(modes, k);
    each->centre = slides ? each->share : NAN;
    modes->settled[each->index] = side != 0;
    plant->modes[each->index] = side > 0 ? each->high : each->low;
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
  plant *plant = flow->plant;
  for (int i = 0; i < plant->model->switches.count; i++) {
    modes_range(plant, i, plant->modes[i], &modes->low[i], &modes->high[i]);
    if (flow->surfaces.count && flow->follows[i]) {
      modes->low[i] = -INFINITY;
      modes->high[i] = INFINITY;
      modes->settled[i] = false;
    }
    if (!modes->settled[i] && !modes->hovers[i]) continue;
    modes->settled[i] = !(flow->surfaces.count && flow->follows[i]);
    double slack = modes->slid[i] || modes->hovers[i] ? modes->tolerance[i] : 1e-6 * modes->tolerance[i];
    modes->low[i] = smaller(modes->low[i], plant->arguments[i]) - slack;
    modes->high[i] = larger(modes->high[i], plant->arguments[i]) + slack;
  }
  ZERO(modes->slid, plant->model->switches.count);
  for (int k = 0; k < flow->surfaces.count; k++) {
    int i = flow->surfaces.items[k].index;
    modes->slid[i] = true;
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
  ZERO(modes->undecided, flow->plant->model->switches.count);
  for (int k = 0; k < flow->surfaces.count; k++) modes->settled[flow->surfaces.items[k].index] = true;
  for (int k = 0; k < flow->uses.count; k++) {
    position use = flow->uses.items[k];
    any |= modes->undecided[use.row] |= modes->settled[use.row] && modes->settled[use.column];
  }
  ZERO(modes->settled, flow->plant->model->switches.count);
  return any;
}

void modes_settle(modes *modes) {
  flow *flow = modes->flow;
  plant *plant = flow->plant;
  if (plant->model->switches.count == 0) return;
  flow->surfaces.count = 0;
  ZERO(modes->settled, plant->model->switches.count);
  COPY(modes->before, plant->modes, plant->model->switches.count);
  classify(modes);
  if (flow->has_state_switches) {
    find_tolerances(modes);
    find_hovering(modes);
    find_surfaces(modes, false);
  }
  if (flow->surfaces.count && mark_nested(modes)) {
    decide_surfaces(modes);
    for (int k = 0; k < flow->surfaces.count; k++) modes->undecided[flow->surfaces.items[k].index] = true;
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
    flow_set_mode(flow, each->index, plant_mode_at(flow->plant, each->index, each->level));
  }
  plant_switching(flow->plant);
  bool stop = *flow->plant->stop > 0;
  for (int k = 0; k < flow->surfaces.count; k++)
    flow_set_mode(flow, flow->surfaces.items[k].index, flow->surfaces.items[k].low);
  return stop;
}

void modes_observe(modes *modes, double t, const double *y) {
  flow *flow = modes->flow;
  plant_load(flow->plant, t, y);
  if (flow->surfaces.count && !flow->switches_use_results) flow_evaluate(flow, t, y);
  find_arguments(modes);
  for (int i = 0; i < flow->plant->model->switches.count; i++) {
    double argument = flow->plant->arguments[i];
    modes->excursion[i] =
        larger(smaller(argument - modes->low[i], modes->high[i] - argument) - modes->settled[i] * modes->tolerance[i],
               modes->excursion[i]);
  }
  for (int k = 0; k < flow->surfaces.count; k++)
    flow->plant->arguments[flow->surfaces.items[k].index] = flow->surfaces.items[k].share;
}

void modes_tighten(modes *modes) {
  const plant *plant = modes->flow->plant;
  for (int i = 0; i < plant->model->switches.count; i++) {
    if (!modes->settled[i] || modes->slid[i]) continue;
    double low = 0;
    double high = 0;
    modes_range(plant, i, plant->modes[i], &low, &high);
    if (!(plant->arguments[i] > low + modes->tolerance[i] && plant->arguments[i] < high - modes->tolerance[i]))
      continue;
    modes->low[i] = low;
    modes->high[i] = high;
    modes->settled[i] = false;
  }
}
