#include "solve/diagnose.h"

#include "base/text.h"

/* A body stands for its coordinates. */
static label state_label(const cdae_model *model, int index) {
  label found = *model_state_label(model, index);
  const char *body = index < 2 * model->n ? model->mechanism->coordinates.items[index % model->n].body_name : NULL;
  if (body) found.name = body;
  return found;
}

static _Noreturn void not_finite(const plant *plant, cdae_status status, const char *what, label label) {
  fail_at(pool_trap(plant->pool), status, label.place,
          "at t = %.9g, %s `%s` is not a finite number\nlook for a division by 0, the root or logarithm of a negative "
          "number, or an overflow%s",
          plant->x[0], what, label.name, plant->callbacks.count ? ", also in a callback" : "");
}

void diagnose_terms(plant *plant, cdae_status status) {
  const cdae_model *model = plant->model;
  const mechanism *mechanism = model->mechanism;
  for (int i = 0; i < mechanism->inputs.count; i++)
    if (plant->held[model->held.replaced + i] != 0 && !isfinite(plant->held[model->held.replacement + i]))
      not_finite(plant, status, "the callback's value for", mechanism->inputs.items[i].label);
  plant_constraints(plant);
  ZERO(plant->slopes, plant->size - plant->n + plant->m);
  plant_dynamics(plant);
  for (int k = 0; k < model->live.mass.count; k++)
    if (!isfinite(plant->mass[k]))
      not_finite(plant, status, "the mass of", state_label(model, model->live.mass.items[k].row));
  for (int j = 0; j < plant->m; j++)
    if (!isfinite(plant->violation[j] + plant->violation_rate[j] + plant->bias[j]))
      not_finite(plant, status, "the constraint", mechanism->constraints.items[j].label);
  for (int k = 0; k < model->live.jacobian.count; k++)
    if (!isfinite(plant->jacobian[k]))
      not_finite(plant, status, "the gradient of",
                 mechanism->constraints.items[model->live.jacobian.items[k].row].label);
  for (int i = 0; i < plant->n; i++)
    if (!isfinite(plant->force[i])) not_finite(plant, status, "the force on", state_label(model, i));
  for (int i = 0; i < model->state_count; i++) {
    bool uses_results = graph_depends(plant->graph, model->state_rates[i], ON(VAR_ACCELERATION) | ON(VAR_MULTIPLIER));
    if (!isfinite(plant->state_rates[i]) && !uses_results)
      not_finite(plant, status, "the rate of", state_label(model, 2 * plant->n + i));
  }
}

/* The entry of the state that changes fastest for its size. */
static int fastest(const flow *flow, const double *y) {
  const plant *plant = flow->plant;
  int found = 0;
  double most = 0;
  for (int i = 0; i < plant->size; i++) {
    double speed =
        fabs(i < plant->n ? y[plant->n + i] : flow->plan->results[i - plant->n]) / flow->plan->scales->typical[i];
    if (speed <= most) continue;
    most = speed;
    found = i;
  }
  return found;
}

/* The size of the angular velocity of the body that coordinate i is a part of the quaternion of. */
static double spin_of(const plant *plant, const double *y, int i) {
  while (plant->model->mechanism->coordinates.items[i - 1].role == ROLE_ATTITUDE) i--;
  const double *rates = y + plant->n + i;
  return 2 * hypot(hypot(rates[0], rates[1]), hypot(rates[2], rates[3]));
}

/* The value of every node of the model, at the plant's state. */
static const double *node_values(pool *pool, const plant *plant) {
  double *values = NEW(pool, double, plant->model->graph->nodes.count);
  graph_evaluate(plant->model->graph, &plant->model->layout, plant->x, values);
  return values;
}

static void blame_wrapping_angle(pool *pool, const plant *plant, const double *values) {
  const cdae_model *model = plant->model;
  walk walk = {.pool = pool, .mask = ON_MOVING};
  for (int j = 0; j < plant->m; j++) {
    walk_from(&walk, plant->graph, &model->live.violation[j], 1);
    for (int k = 0; k < walk.order.count; k++) {
      node n = walk.order.items[k];
      const label *label = &model->mechanism->constraints.items[j].label;
      if (graph_op(plant->graph, n) == OP_ATAN2 && fabs(values[n]) > M_PI - 1e-3)
        fail_at(pool_trap(pool), CDAE_ERROR_SOLVER, label->place,
                "at t = %.9g, an angle in the constraint `%s` jumps between pi and -pi\n"
                "for atan2(y, x) = a, write y*cos(a) - x*sin(a) = 0",
                plant->x[0], label->name);
    }
  }
}

static void blame_direction_at_rest(pool *pool, const scales *scales, const double *values) {
  const plant *plant = scales->plant;
  double fastest_so_far = largest_size(scales->peak + plant->n, plant->n);
  walk walk = {.pool = pool, .mask = ON(VAR_RATE)};
  walk_from(&walk, plant->graph, plant->model->live.force, plant->n);
  for (int k = 0; k < walk.order.count; k++) {
    node_record record = graph_at(plant->graph, walk.order.items[k]);
    if ((record.op == OP_DIV || record.op == OP_INVERSE) && graph_op(plant->graph, record.b) == OP_NORM &&
        graph_depends(plant->graph, record.b, ON(VAR_RATE)) && values[record.b] <= 1e-5 * fastest_so_far)
      fail(pool_trap(pool), CDAE_ERROR_SOLVER,
           "at t = %.9g, a force has the direction of a velocity, v/norm(v), which has no value at rest\n"
           "write v/sqrt(dot(v, v) + 1e-12)",
           plant->x[0]);
  }
}

void diagnose_failure(flow *flow, double t, const double *y, double health, const char *what) {
  plant *plant = flow->plant;
  const scales *scales = flow->plan->scales;
  const options *options = flow->plan->options;
  trap *trap = pool_trap(plant->pool);
  double bad_t = flow->bad_t;
  flow_evaluate(flow, t, y);
  int i = fastest(flow, y);
  const label *label = model_state_label(plant->model, i);
  const char *prime = i >= plant->n && i < 2 * plant->n ? "'" : "";
  pool *scratch = plant_scratch(plant);
  const coordinate *own = i < 2 * plant->n ? &plant->model->mechanism->coordinates.items[i % plant->n] : NULL;
  bool of_attitude = own && own->role == ROLE_ATTITUDE;
  const char *name = of_attitude ? string_format(scratch, "%s.omega", own->body_name)
                                 : string_format(scratch, "%s%s", label->name, prime);
  double value = y[i];
  if (of_attitude) value = spin_of(plant, y, i % plant->n);
  const double *values = node_values(scratch, plant);
  blame_wrapping_angle(scratch, plant, values);
  blame_direction_at_rest(scratch, scales, values);
  if (health < 0.02) {
    fail(trap, CDAE_ERROR_SOLVER,
         "at t = %.9g, the mechanism locks up or turns singular at %s, and `%s` cannot follow\n%s", t,
         model_row_names(plant->model, scratch, dependent_constraints(scratch, scales, flow->plan->choice.kept, false)),
         name,
         form_projects(options->form)
             ? "a drive may ask for more than the links can reach; check the lengths and the range of the motion"
             : "only the forms that project can pass a singular position");
  }
  bool huge = fabs(y[i]) > 1e6 * scales->typical[i];
  if (!huge && bad_t >= t) {
    plant_load(plant, bad_t, flow->bad_y);
    diagnose_terms(plant, CDAE_ERROR_SOLVER);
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
  fail(trap, CDAE_ERROR_SOLVER, "at t = %.9g, %s: `%s` %s %.6g\n%s", t, what, name,
       huge ? "grows without bound, and is" : "changes fastest, and is", value, advice);
}
