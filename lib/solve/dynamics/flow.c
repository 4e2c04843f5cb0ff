#include "solve/dynamics/flow.h"

flow *flow_new(pool *owner, dynamics *dynamics) {
  workspace *ws = dynamics->ws;
  const cdae_model *model = ws->model;
  int count = model->switches.count;
  flow *made = NEW(owner, flow, 1);
  *made = (flow){.pool = owner,
                 .ws = ws,
                 .dynamics = dynamics,
                 .scales = dynamics->scales,
                 .options = dynamics->options,
                 .log = dynamics->log,
                 .control_values = NEW(owner, double, 2 * count),
                 .saved_modes = NEW(owner, double, count),
                 .bad_t = NAN,
                 .bad_y = NEW(owner, double, ws->size)};
  node *roots = NEW(owner, node, 2 * count);
  walk walk = {.pool = owner, .mask = ON(VAR_MODE)};
  made->follows = NEW(owner, bool, count);
  for (int i = 0; i < count; i++) {
    const mode_switch *each = &model->switches.items[i];
    made->has_state_switches |= !each->timed;
    made->switches_use_results |= graph_depends(ws->graph, each->argument, ON(VAR_ACCELERATION) | ON(VAR_MULTIPLIER));
    walk_from(&walk, ws->graph, &each->argument, 1);
    for (int k = 0; k < walk.order.count; k++)
      if (graph_op(ws->graph, walk.order.items[k]) == OP_VARIABLE)
        PUSH(owner, made->uses, (position){i, graph_at(ws->graph, walk.order.items[k]).b});
    if (each->control == NO_NODE) continue;
    roots[i] = each->slope;
    roots[count + i] = each->control;
  }
  if (made->has_state_switches) made->controls = workspace_kernel(ws, owner, roots, 2 * count, false);
  return made;
}

static void find_followers(flow *flow) {
  ZERO(flow->follows, flow->ws->model->switches.count);
  for (int k = 0; k < flow->surfaces.count; k++) flow->follows[flow->surfaces.items[k].index] = true;
  for (int k = 0; k < flow->uses.count; k++)
    flow->follows[flow->uses.items[k].row] |= flow->follows[flow->uses.items[k].column];
  for (int k = 0; k < flow->surfaces.count; k++) flow->follows[flow->surfaces.items[k].index] = false;
  flow->has_followers = false;
  for (int k = 0; k < flow->uses.count; k++) flow->has_followers |= flow->follows[flow->uses.items[k].row];
}

void flow_set_mode(flow *flow, int index, double mode) {
  workspace *ws = flow->ws;
  ws->modes[index] = mode;
  bool changed = flow->has_followers;
  for (int pass = 0; changed && pass < ws->model->switches.count; pass++) {
    workspace_switching(ws);
    changed = false;
    for (int i = 0; i < ws->model->switches.count; i++) {
      if (!flow->follows[i]) continue;
      double own = workspace_mode_at(ws, i, ws->arguments[i]);
      changed |= !same_mode(own, ws->modes[i]);
      ws->modes[i] = own;
    }
  }
}

void flow_adopt_surfaces(flow *flow) {
  long count = flow->surfaces.count;
  find_followers(flow);
  RESERVE(flow->pool, flow->pull, 2 * count);
  RESERVE(flow->pool, flow->response, count * count);
  RESERVE(flow->pool, flow->system, count * count);
  RESERVE(flow->pool, flow->pivots, count);
  RESERVE(flow->pool, flow->changes, (count + 1) * flow->dynamics->result_count);
}

/* As in Baumgarte's method, a little feedback keeps rounding from carrying the argument off its level. */
bool flow_find_pulls(flow *flow, double *pulls) {
  workspace *ws = flow->ws;
  if (!dynamics_accelerate(flow->dynamics)) return false;
  dynamics_publish(flow->dynamics);
  kernel_run(flow->controls, ws->x, flow->control_values);
  double gain = flow->scales->rate;
  for (int k = 0; k < flow->surfaces.count; k++) {
    const surface *each = &flow->surfaces.items[k];
    const mode_switch *switching = &ws->model->switches.items[each->index];
    double off = ws->arguments[each->index] - each->level;
    double feedback = switching->control == switching->slope
                          ? gain * off
                          : gain * (2 * flow->control_values[each->index] + gain * off);
    pulls[k] = flow->control_values[ws->model->switches.count + each->index] + feedback;
  }
  return all_finite(pulls, flow->surfaces.count);
}

bool flow_sense(flow *flow) {
  workspace *ws = flow->ws;
  long count = flow->surfaces.count;
  int results = flow->dynamics->result_count;
  double *base = flow->changes.items + count * results;
  for (long k = 0; k < count; k++) flow_set_mode(flow, flow->surfaces.items[k].index, flow->surfaces.items[k].low);
  workspace_switching(ws);
  bool finite = flow_find_pulls(flow, flow->pull.items);
  COPY(base, flow->dynamics->results, results);
  for (long k = 0; k < count && finite; k++) {
    const surface *each = &flow->surfaces.items[k];
    double *response = flow->response.items + k * count;
    flow_set_mode(flow, each->index, each->high);
    finite = flow_find_pulls(flow, response);
    flow_set_mode(flow, each->index, each->low);
    for (long i = 0; i < count; i++) response[i] -= flow->pull.items[i];
    for (int i = 0; i < results; i++) flow->changes.items[k * results + i] = flow->dynamics->results[i] - base[i];
  }
  return finite;
}

/* Solves pull + response * shares = 0 for the change from the centres. The tiny shift matters only where it is
 * singular. */
static bool slide(flow *flow) {
  if (!flow_sense(flow)) return false;
  long count = flow->surfaces.count;
  int results = flow->dynamics->result_count;
  double *change = flow->pull.items + count;
  COPY(flow->system.items, flow->response.items, count * count);
  for (long i = 0; i < count; i++) {
    change[i] = -flow->pull.items[i];
    for (long k = 0; k < count; k++) change[i] -= flow->response.items[k * count + i] * flow->surfaces.items[k].centre;
    flow->system.items[i * count + i] = flow->system.items[i * count + i] * (count > 1 ? 1 + 1e-10 : 1) - 1e-300;
  }
  if (!dense_solve((int)count, flow->system.items, flow->pivots.items, change)) return false;
  COPY(flow->dynamics->results, flow->changes.items + count * results, results);
  for (long k = 0; k < count; k++) {
    double share = flow->surfaces.items[k].share = flow->surfaces.items[k].centre + change[k];
    for (int i = 0; i < results; i++) flow->dynamics->results[i] += share * flow->changes.items[k * results + i];
  }
  return all_finite(flow->dynamics->results, results);
}

/* A frozen branch may have no value beyond its switch, as max(d, 0)^1.5 has none. There the true branch serves, so that
 * a step can cross and the crossing can be found. */
bool flow_evaluate_slowly(flow *flow, bool failed) {
  workspace *ws = flow->ws;
  int count = ws->model->switches.count;
  if (!failed && slide(flow)) return true;
  COPY(flow->saved_modes, ws->modes, count);
  workspace_classify(ws, false);
  bool finite = count > 0 && (flow->surfaces.count ? slide(flow) : dynamics_accelerate(flow->dynamics));
  COPY(ws->modes, flow->saved_modes, count);
  if (finite || !all_finite(ws->y, ws->size)) return finite;
  flow->bad_t = ws->x[0];
  COPY(flow->bad_y, ws->y, ws->size);
  return false;
}

bool flow_project(flow *flow, double t, double *y) {
  workspace *ws = flow->ws;
  if (!dynamics_projects(flow->dynamics)) return true;
  ws->x[0] = t;
  if (y != ws->y) wide_copy(ws->y, y, ws->size);
  const double *moved = flow->dynamics->project(flow->dynamics);
  if (moved && moved != y) wide_copy(y, moved, ws->first_state);
  return moved != NULL;
}

void flow_mix(flow *flow, kernel *kernel, double *out, double *spare, int count) {
  workspace *ws = flow->ws;
  kernel_run(kernel, ws->x, out);
  if (flow->surfaces.count) COPY(spare, out, count);
  for (int k = 0; k < flow->surfaces.count; k++) {
    const surface *each = &flow->surfaces.items[k];
    flow_set_mode(flow, each->index, each->high);
    kernel_run(kernel, ws->x, spare + count);
    flow_set_mode(flow, each->index, each->low);
    for (int i = 0; i < count; i++) out[i] += each->share * (spare[count + i] - spare[i]);
  }
}
