#include "solve/dynamics/diagnose.h"

#include "base/text.h"

static const double near_cut = 1e-3;  /* radians from pi, where an angle is blamed for wrapping round */
static const double near_pole = 1e-2; /* the cosine of a pitch that is blamed for gimbal lock */
static const double at_rest = 1e-5;   /* share of the highest speed so far */
static const double runaway = 1e6;    /* times its typical size */

/* A body stands for its coordinates. */
static label state_label(const cdae_model *model, int index) {
  label found = *model_state_label(model, index);
  const char *body =
      index < model->first_state ? model->mechanism->coordinates.items[index % model->n].body_name : NULL;
  if (body) found.name = body;
  return found;
}

static _Noreturn void not_finite(const workspace *ws, cdae_status status, const char *what, label label) {
  fail_at(pool_trap(ws->pool), status, label.place,
          "at t = %.9g, %s `%s` is not a finite number\nlook for a division by 0, the root or logarithm of a negative "
          "number, or an overflow%s",
          ws->x[0], what, label.name, ws->callbacks.count ? ", also in a callback" : "");
}

void diagnose_terms(workspace *ws, cdae_status status) {
  const cdae_model *model = ws->model;
  const mechanism *mechanism = model->mechanism;
  for (int i = 0; i < mechanism->inputs.count; i++)
    if (ws->held[model->held.replaced + i] != 0 && !isfinite(ws->held[model->held.replacement + i]))
      not_finite(ws, status, "the callback's value for", mechanism->inputs.items[i].label);
  workspace_constraints(ws);
  ZERO(ws->slopes, ws->size - ws->n + ws->m);
  workspace_dynamics(ws);
  for (int k = 0; k < model->live.mass.count; k++)
    if (!isfinite(ws->mass[k]))
      not_finite(ws, status, "the mass of", state_label(model, model->live.mass.items[k].row));
  for (int j = 0; j < ws->m; j++)
    if (!isfinite(ws->violation[j] + ws->violation_rate[j] + ws->bias[j]))
      not_finite(ws, status, "the constraint", mechanism->constraints.items[j].label);
  for (int k = 0; k < model->live.jacobian.count; k++)
    if (!isfinite(ws->jacobian[k]))
      not_finite(ws, status, "the gradient of", mechanism->constraints.items[model->live.jacobian.items[k].row].label);
  for (int i = 0; i < ws->n; i++)
    if (!isfinite(ws->force[i])) not_finite(ws, status, "the force on", state_label(model, i));
  for (int i = 0; i < model->state_count; i++) {
    bool uses_results = graph_depends(ws->graph, model->state_rates[i], ON_RESULTS);
    if (!isfinite(ws->state_rates[i]) && !uses_results)
      not_finite(ws, status, "the rate of", state_label(model, ws->first_state + i));
  }
}

/* The entry of the state that changes fastest for its size. */
static int fastest(const flow *flow, const double *y) {
  const workspace *ws = flow->ws;
  int found = 0;
  double most = 0;
  for (int i = 0; i < ws->size; i++) {
    double speed = fabs(i < ws->n ? y[ws->n + i] : flow->dynamics->results[i - ws->n]) / flow->scales->typical[i];
    if (speed <= most) continue;
    most = speed;
    found = i;
  }
  return found;
}

/* The size of the angular velocity of the body that coordinate i is a part of the quaternion of. */
static double spin_of(const workspace *ws, const double *y, int i) {
  const coordinate *all = ws->model->mechanism->coordinates.items;
  while (i > 0 && all[i - 1].role == ROLE_ATTITUDE && all[i - 1].body == all[i].body) i--;
  const double *rates = y + ws->n + i;
  return 2 * hypot(hypot(rates[0], rates[1]), hypot(rates[2], rates[3]));
}

/* The value of every node of the model, at the workspace's state. */
static const double *node_values(pool *pool, const workspace *ws) {
  double *values = NEW(pool, double, ws->model->graph->nodes.count);
  graph_evaluate(ws->model->graph, &ws->model->layout, ws->x, values);
  return values;
}

static void blame_wrapping_angle(pool *pool, const workspace *ws, const double *values) {
  const cdae_model *model = ws->model;
  walk walk = {.pool = pool, .mask = ON_MOVING};
  for (int j = 0; j < ws->m; j++) {
    walk_from(&walk, ws->graph, &model->live.violation[j], 1);
    for (int k = 0; k < walk.order.count; k++) {
      node n = walk.order.items[k];
      const label *label = &model->mechanism->constraints.items[j].label;
      if (graph_op(ws->graph, n) == OP_ATAN2 && fabs(values[n]) > M_PI - near_cut)
        fail_at(pool_trap(pool), CDAE_ERROR_SOLVER, label->place,
                "at t = %.9g, an angle in the constraint `%s` jumps between pi and -pi\n"
                "for atan2(y, x) = a, write y*cos(a) - x*sin(a) = 0",
                ws->x[0], label->name);
    }
  }
}

/* The body whose roll, pitch or yaw this node is, or NULL. */
static const char *body_with_angle(pool *pool, const cdae_model *model, node angle) {
  const mechanism *source = model->source->mechanism;
  for (const body *each = source->bodies.items; each < END_OF(source->bodies); each++) {
    const slot *angles = model->slots.items + model_find(model, string_format(pool, "%s.rpy", each->label.name)).first;
    if (angles[0].value == angle || angles[1].value == angle || angles[2].value == angle) return each->label.name;
  }
  return NULL;
}

/* atan2(y, x) has no derivative where both are 0. Roll and yaw are such angles, at a pitch of 90 degrees. A body
 * that gets past that has both at pi, where they jump. */
static void blame_angle_at_pole(pool *pool, const workspace *ws, const double *values) {
  const cdae_model *model = ws->model;
  walk walk = {.pool = pool, .mask = ON(VAR_COORDINATE)};
  for (int i = 0; i < ws->n + ws->m; i++) {
    walk_from(&walk, ws->graph, i < ws->n ? &model->live.force[i] : &model->live.violation[i - ws->n], 1);
    for (int k = 0; k < walk.order.count; k++) {
      node_record record = graph_at(ws->graph, walk.order.items[k]);
      if (record.op != OP_ATAN2) continue;
      bool at_pole = hypot(values[record.a], values[record.b]) <= near_pole;
      if (!at_pole && fabs(values[walk.order.items[k]]) <= M_PI - near_cut) continue;
      const char *body = body_with_angle(pool, model, walk.order.items[k]);
      if (body)
        fail(pool_trap(pool), CDAE_ERROR_SOLVER,
             "at t = %.9g, `%s.rpy` %s\nwrite the law with the body's axes or its quaternion", ws->x[0], body,
             at_pole ? "reaches a pitch of 90 degrees, where roll and yaw have no derivative (gimbal lock)"
                     : "jumps between pi and -pi, as roll and yaw do beyond a pitch of 90 degrees (gimbal lock)");
    }
  }
}

static void blame_direction_at_rest(pool *pool, const scales *scales, const double *values) {
  const workspace *ws = scales->ws;
  double fastest_so_far = largest_size(scales->peak + ws->n, ws->n);
  walk walk = {.pool = pool, .mask = ON(VAR_RATE)};
  walk_from(&walk, ws->graph, ws->model->live.force, ws->n);
  for (int k = 0; k < walk.order.count; k++) {
    node_record record = graph_at(ws->graph, walk.order.items[k]);
    if ((record.op == OP_DIV || record.op == OP_INVERSE) && graph_op(ws->graph, record.b) == OP_NORM &&
        graph_depends(ws->graph, record.b, ON(VAR_RATE)) && values[record.b] <= at_rest * fastest_so_far)
      fail(pool_trap(pool), CDAE_ERROR_SOLVER,
           "at t = %.9g, a force has the direction of a velocity, v/norm(v), which has no value at rest\n"
           "for dry friction, which sticks, write: friction LIMIT on v",
           ws->x[0]);
  }
}

void diagnose_poles(flow *flow, double t, const double *y) {
  workspace *ws = flow->ws;
  flow_evaluate(flow, t, y);
  pool *scratch = workspace_scratch(ws);
  const double *values = node_values(scratch, ws);
  blame_wrapping_angle(scratch, ws, values);
  blame_angle_at_pole(scratch, ws, values);
  blame_direction_at_rest(scratch, flow->scales, values);
}

void diagnose_failure(flow *flow, double t, const double *y, double sigma, const char *what) {
  workspace *ws = flow->ws;
  const scales *scales = flow->scales;
  const options *options = flow->options;
  trap *trap = pool_trap(ws->pool);
  double bad_t = flow->bad_t;
  diagnose_poles(flow, t, y);
  int i = fastest(flow, y);
  const label *label = model_state_label(ws->model, i);
  const char *prime = i >= ws->n && i < ws->first_state ? "'" : "";
  pool *scratch = workspace_scratch(ws);
  const coordinate *own = i < ws->first_state ? &ws->model->mechanism->coordinates.items[i % ws->n] : NULL;
  bool of_attitude = own && own->role == ROLE_ATTITUDE;
  const char *name = of_attitude ? string_format(scratch, "%s.omega", own->body_name)
                                 : string_format(scratch, "%s%s", label->name, prime);
  double value = y[i];
  if (of_attitude) value = spin_of(ws, y, i % ws->n);
  if (sigma < at_singular) {
    fail(trap, CDAE_ERROR_SOLVER,
         "at t = %.9g, the mechanism locks up or turns singular at %s, and `%s` cannot follow\n%s", t,
         model_loop_names(ws->model, scratch,
                          dependent_constraints(scratch, scales, flow->dynamics->plan.independent, false)),
         name,
         form_projects(options->form)
             ? "a drive may ask for more than the links can reach; check the lengths and the range of the motion"
             : "a drive may ask for more than the links can reach, or this form has drifted too far; try the default "
               "form");
  }
  bool huge = fabs(y[i]) > runaway * scales->typical[i];
  if (!huge && bad_t >= t) {
    workspace_load(ws, bad_t, flow->bad_y);
    diagnose_terms(ws, CDAE_ERROR_SOLVER);
  }
  const char *advice =
      options->step > 0 ? (strstr(what, "too short") ? "try a longer fixed step, or none"
                                                     : "the fixed step may be too long; try a shorter one, or none")
      : huge
          ? "the motion runs away, or meets a pole of its coordinates; check the signs of the energies and the forces"
      : !form_is_index1(options->form)
          ? "this form is hard on a solver at tight tolerances; try the default form, or a looser tolerance"
      : options->solver == SOLVER_RK
          ? "the model may be stiff or singular here; try the solver ida"
          : "look for a force that is infinite or chatters there, or a mass that vanishes; or try a looser tolerance";
  if (!huge && options->step > 0) fail(trap, CDAE_ERROR_SOLVER, "at t = %.9g, %s\n%s", t, what, advice);
  fail(trap, CDAE_ERROR_SOLVER, "at t = %.9g, %s: `%s` %s %.6g\n%s", t, what, name,
       huge ? "grows without bound, and is" : "changes fastest, and is", value, advice);
}
