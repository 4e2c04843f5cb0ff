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
  made->on_surface = NEW(owner, bool, count);
  made->follows = NEW(owner, bool, count);
  made->value_twins = NEW(owner, int, count);
  for (int i = 0; i < count; i++) {
    const mode_switch *each = &model->switches.items[i];
    if (each->of_value) made->value_twins[each->master] = i;
    made->has_state_switches |= !each->timed && !each->is_guard;
    made->switches_use_results |= graph_depends(ws->graph, each->argument, ON_RESULTS);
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

/* A frozen branch may have no value beyond its switch, as max(d, 0)^1.5 has none. There the true branch serves, so that
 * a step can cross and the crossing can be found. */
bool flow_evaluate_slowly(flow *flow, bool failed) {
  workspace *ws = flow->ws;
  int count = ws->model->switches.count;
  if (!failed && flow_slide(flow)) return true;
  COPY(flow->saved_modes, ws->modes, count);
  workspace_classify(ws, false);
  bool finite = count > 0 && (flow->surfaces.count ? flow_slide(flow) : dynamics_accelerate(flow->dynamics));
  COPY(ws->modes, flow->saved_modes, count);
  if (finite || !all_finite(ws->y, ws->size)) return finite;
  flow->bad_t = ws->x[0];
  COPY(flow->bad_y, ws->y, ws->size);
  return false;
}

bool flow_project(flow *flow, double t, double *y) {
  workspace *ws = flow->ws;
  if (dynamics_projects(flow->dynamics)) {
    ws->x[0] = t;
    if (y != ws->y) wide_copy(ws->y, y, ws->size);
    const double *moved = flow->dynamics->project(flow->dynamics);
    if (!moved) return false;
    if (moved != y) wide_copy(y, moved, ws->first_state);
  }
  if (!flow->surfaces.count) return true;
  if (!flow_evaluate(flow, t, y)) return false;
  flow_hold(flow, 0);
  COPY(y, ws->y, ws->size);
  return true;
}
