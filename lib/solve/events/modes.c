#include "solve/events/modes.h"

static const double near_level_if_held = 100; /* in tolerances; it may have crept further than a free one */
static const double sent_slack = 1e-6;        /* in tolerances: enough for rounding */

modes *modes_new(pool *pool, flow *flow, contacts *contacts) {
  int count = workspace_argument_count(flow->ws);
  modes *made = NEW(pool, modes, 1);
  *made = (modes){
      flow,    NEW(pool, switch_state, count), NEW(pool, double, flow->ws->size), NEW(pool, double, count), 0, 0,
      contacts};
  return made;
}

void modes_forget(modes *modes) {
  for (int i = 0; i < workspace_argument_count(modes->flow->ws); i++)
    modes->switches[i] = (switch_state){.argument = NAN, .excursion = INFINITY};
  modes->flow->surfaces.count = 0;
  modes->growth = 0;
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
    dynamics_least_multipliers(flow->dynamics);
    dynamics_publish(flow->dynamics);
  }
  workspace_switching(flow->ws);
}

/* Moves each entry of the state by a share of its tolerance, or of its noise, and finds the arguments there. The shares
 * lie between -1 and 1, and the two patterns have no order, so that no sum cancels in both. */
static void probe(const modes *modes, int pattern, bool by_noise) {
  workspace *ws = modes->flow->ws;
  const scales *scales = modes->flow->scales;
  for (int i = 0; i < ws->size; i++) {
    double share = (i * (pattern ? 61 : 37)) % 97 / 97.0 * 2 - (pattern ? 1.05 : 0.95);
    ws->y[i] = modes->y[i] + share * (by_noise ? scales->noise[i] : 1 / scales->inverse_tolerance[i]);
  }
  find_arguments(modes);
}

/* An argument that has not moved since the last restart keeps its tolerance, whatever a caller has set meanwhile. */
static void find_tolerances(modes *modes) {
  workspace *ws = modes->flow->ws;
  int count = workspace_argument_count(ws);
  switch_state *switches = modes->switches;
  COPY(modes->y, ws->y, ws->size);
  for (int i = 0; i < count; i++) {
    if (switches[i].argument != ws->arguments[i] || switch_was_held(&switches[i])) switches[i].tolerance = 0;
    switches[i].argument = ws->arguments[i];
    switches[i].rounding = 0;
  }
  for (int pass = 0; pass < 4; pass++) {
    probe(modes, pass % 2, pass >= 2);
    for (int i = 0; i < count; i++) {
      double *size = pass >= 2 ? &switches[i].rounding : &switches[i].tolerance;
      *size = larger(fabs(ws->arguments[i] - switches[i].argument), *size);
    }
  }
  COPY(ws->y, modes->y, ws->size);
  for (int i = 0; i < count; i++) ws->arguments[i] = switches[i].argument;
}

/* Gives each switch that is not yet decided the mode of its argument. */
static void classify(modes *modes) {
  workspace *ws = modes->flow->ws;
  int count = ws->model->switches.count;
  bool changed = true;
  for (int pass = 0; changed && pass <= count; pass++) {
    workspace_classify(ws, true);
    find_arguments(modes);
    changed = false;
    for (int i = 0; i < count; i++) {
      const mode_switch *each = &ws->model->switches.items[i];
      if (each->timed || each->is_guard || switch_is_decided(&modes->switches[i])) continue;
      double mode = each->is_twin ? flow_twin_mode(modes->flow, i) : workspace_mode_at(ws, i, ws->arguments[i]);
      changed |= !same_mode(mode, ws->modes[i]);
      ws->modes[i] = mode;
    }
  }
}

/* A switch hovers if it is at its level again, and has not been a tolerance away since it was last there. It may be
 * following noise, so it gets slack. */
static void find_hovering(modes *modes, bool again) {
  const workspace *ws = modes->flow->ws;
  for (int i = 0; i < ws->model->switches.count; i++) {
    switch_state *state = &modes->switches[i];
    double off = fabs(state->argument - nearest_surface(ws, i, state->argument).level);
    bool near = !ws->model->switches.items[i].timed && off <= near_level * state->tolerance;
    state->slack = near && (again ? state->slack > 0 : state->excursion <= state->tolerance) ? state->tolerance : 0;
    state->may_turn = near && again;
    if (near || !same_mode(modes->before[i], ws->modes[i])) state->excursion = 0;
  }
}

/* Makes a surface of each switch that is at its level, and at least as deep as this. */
static void find_surfaces(modes *modes, int depth) {
  flow *flow = modes->flow;
  workspace *ws = flow->ws;
  flow->surfaces.count = 0;
  for (int i = 0; i < ws->model->switches.count; i++) {
    const switch_state *state = &modes->switches[i];
    if (state->depth < depth || ws->model->switches.items[i].control == NO_NODE || isnan(ws->arguments[i])) continue;
    surface near = nearest_surface(ws, i, ws->arguments[i]);
    double off = ws->arguments[i] - near.level;
    double reach = (switch_was_held(state) ? near_level_if_held : near_level) * state->tolerance;
    if (!(fabs(off) <= reach) || reach == 0) continue;
    near.share = off == 0 || switch_was_held(state) ? 0.5 : off > 0;
    PUSH(flow->pool, flow->surfaces, near);
  }
  flow_adopt_surfaces(flow);
}

/* A switch at its level may hold another that is at its own, as a test for saturation holds the saturation. It is then
 * decided again, once the inner one has its side. Returns whether there is such a switch. */
static bool mark_nested(modes *modes) {
  const flow *flow = modes->flow;
  bool any = false;
  for (int i = 0; i < flow->ws->model->switches.count; i++) modes->switches[i].depth = flow->on_surface[i];
  for (const position *use = flow->uses.items; use < END_OF(flow->uses); use++) {
    if (!flow->on_surface[use->row] || !flow->on_surface[use->column]) continue;
    modes->switches[use->row].depth = 2;
    any = true;
  }
  return any;
}

/* A switch that was sent to a side may still be a rounding away from it, and gets slack until it arrives. One that only
 * follows another is not watched at all, and one that slides is watched by its share. */
static void find_ranges(modes *modes) {
  flow *flow = modes->flow;
  workspace *ws = flow->ws;
  for (int i = 0; i < ws->model->switches.count; i++) {
    switch_state *state = &modes->switches[i];
    double slack = switch_was_held(state) ? state->tolerance : larger(state->slack, sent_slack * state->tolerance);
    modes_range(ws, i, ws->modes[i], &state->low, &state->high);
    state->status = switch_is_decided(state) || state->slack > 0 ? SWITCH_SENT : SWITCH_FREE;
    if (flow->on_surface[i]) {
      *state =
          (switch_state){SWITCH_SLIDING, .tolerance = share_margin, .low = -share_margin, .high = 1 + share_margin};
    } else if (flow->follows[i] || ws->model->switches.items[i].is_twin) {
      state->status = SWITCH_FREE;
      state->low = -(state->high = INFINITY);
    } else if (state->status == SWITCH_SENT) {
      state->low = smaller(state->low, ws->arguments[i]) - slack;
      state->high = larger(state->high, ws->arguments[i]) + slack;
    }
  }
}

void modes_settle(modes *modes, bool again) {
  flow *flow = modes->flow;
  workspace *ws = flow->ws;
  int count = ws->model->switches.count;
  if (ws->model->first_guard == 0) return;
  COPY(modes->before, ws->modes, count);
  flow->surfaces.count = 0;
  flow_adopt_surfaces(flow);
  for (switch_state *each = modes->switches; each < modes->switches + count; each++)
    each->status = each->status == SWITCH_SLIDING ? SWITCH_HELD : SWITCH_FREE;
  classify(modes);
  if (flow->has_state_switches) {
    find_tolerances(modes);
    find_hovering(modes, again);
    find_surfaces(modes, 0);
  }
  if (flow->surfaces.count && mark_nested(modes)) {
    modes_decide_surfaces(modes);
    for (int k = 0; k < flow->surfaces.count; k++) modes->switches[flow->surfaces.items[k].index].depth = 2;
    classify(modes);
    find_surfaces(modes, 2);
  }
  if (flow->surfaces.count) {
    modes_decide_surfaces(modes);
    if (flow->surfaces.count && flow_slide(flow)) flow_hold(flow, 0);
    classify(modes);
  }
  find_ranges(modes);
}

bool modes_hovered(const modes *modes) {
  const workspace *ws = modes->flow->ws;
  for (int i = 0; i < ws->model->switches.count; i++)
    if (modes->switches[i].slack > 0 && !same_mode(modes->before[i], ws->modes[i])) return true;
  return false;
}

void modes_run_at_level(modes *modes, bool exactly, kernel *kernel, double *out) {
  workspace *ws = modes->flow->ws;
  double *saved = COPY(modes->flow->saved_modes, ws->modes, ws->model->first_guard);
  workspace_switching(ws);
  for (int i = 0; i < ws->model->first_guard; i++) {
    const mode_switch *each = &ws->model->switches.items[i];
    double reach = exactly ? 0 : near_level * modes->switches[i].tolerance;
    if (each->op == OP_SIGN && (exactly || !each->timed) && fabs(ws->arguments[i]) <= reach) ws->modes[i] = 0;
  }
  kernel_run(kernel, ws->x, out);
  COPY(ws->modes, saved, ws->model->first_guard);
}

void modes_watch_guards(modes *modes) {
  const cdae_model *model = modes->flow->ws->model;
  for (int i = 0; i < model->mechanism->contacts.count; i++)
    if (model->contacts[i].guard >= 0)
      modes->switches[model->contacts[i].guard] = (switch_state){.tolerance = contacts_tolerance(modes->contacts, i),
                                                                 .rounding = contacts_rounding(modes->contacts, i),
                                                                 .high = INFINITY};
}

/* A sliding switch has its argument at its level, so that is the mode that counts here. */
bool modes_stop(modes *modes) {
  flow_set_sides(modes->flow, ALL_AT_LEVEL);
  workspace_switching(modes->flow->ws);
  bool stop = *modes->flow->ws->stop > 0;
  flow_set_sides(modes->flow, ALL_LOW);
  return stop;
}

bool modes_stop_just_ahead(modes *modes) {
  workspace *ws = modes->flow->ws;
  bool stop = false;
  find_arguments(modes);
  find_tolerances(modes);
  for (int i = 0; i < ws->model->switches.count && !stop; i++) {
    const switch_state *state = &modes->switches[i];
    if (ws->model->switches.items[i].op != OP_SIGN || !(fabs(state->argument) <= near_level * state->tolerance))
      continue;
    ws->modes[i] = -ws->modes[i];
    stop = modes_stop(modes);
    ws->modes[i] = -ws->modes[i];
  }
  return stop;
}

void modes_observe(modes *modes, double t, const double *y) {
  flow *flow = modes->flow;
  workspace *ws = flow->ws;
  workspace_load(ws, t, y);
  if (modes->contacts) contacts_weigh(modes->contacts);
  if (flow->surfaces.count && !flow->switches_use_results) flow_evaluate(flow, t, y);
  find_arguments(modes);
  if (modes->contacts) contacts_guard(modes->contacts, ws->arguments);
  for (int i = 0; i < ws->model->first_guard; i++) {
    switch_state *state = &modes->switches[i];
    double inside = smaller(ws->arguments[i] - state->low, state->high - ws->arguments[i]);
    state->excursion = larger(inside - switch_is_decided(state) * state->tolerance, state->excursion);
  }
  for (int k = 0; k < flow->surfaces.count; k++)
    ws->arguments[flow->surfaces.items[k].index] = flow->surfaces.items[k].share;
}

bool modes_tighten(modes *modes) {
  const workspace *ws = modes->flow->ws;
  for (int i = 0; i < ws->model->first_guard; i++) {
    switch_state *state = &modes->switches[i];
    if (state->status != SWITCH_SENT) continue;
    double low = 0;
    double high = 0;
    modes_range(ws, i, ws->modes[i], &low, &high);
    if (!(ws->arguments[i] > low + state->tolerance && ws->arguments[i] < high - state->tolerance)) continue;
    state->low = low;
    state->high = high;
    state->status = SWITCH_FREE;
  }
  return modes->contacts && contacts_tighten(modes->contacts);
}
