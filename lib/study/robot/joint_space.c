/* The coordinates and speeds of a tree, and the way to them from the model's own. */
#include "study/robot/joint_space.h"

#include "base/text.h"
#include "expr/build.h"

/* The forces of one-sided constraints and of friction count as applied ones. */
static void refuse_constraints(trap *trap, const mechanism *source) {
  for (int j = 0; j < source->constraints.count; j++) {
    const constraint *row = &source->constraints.items[j];
    if (!row->inner && row->holds != ROW_BY_FORCE)
      fail_at(trap, CDAE_ERROR_MODEL, row->label.place,
              "joint-space dynamics need a model with no constraint, and this one has `%s`\n"
              "`cdae inverse` and cdae_sim_actuator give the forces for any model",
              row->label.name);
  }
}

static void refuse_loops(const joint_space *self) {
  for (int i = 0; i < self->text->joints.count; i++) {
    const label *label = &self->text->joints.items[i].label;
    if (self->tree->is_cut[i])
      fail_at(pool_trap(self->pool), CDAE_ERROR_MODEL, label->place,
              "joint-space dynamics need a tree, and the joint `%s` closes a loop\n"
              "`cdae inverse` and cdae_sim_actuator give the forces for any model",
              label->name);
  }
}

/* A ball goes by the name of its joint, or of its body if that floats. */
static void name_ball(joint_space *self, int body, int first) {
  int joint = self->tree->bodies[body].joint;
  const char *owner =
      (joint == FLOATING ? self->text->bodies.items[body].label : self->text->joints.items[joint].label).name;
  PUSH(self->pool, self->quaternions, first);
  for (int k = 0; k < 4; k++) {
    self->coordinate_names[first + k] = string_format(self->pool, "%s.quat[%d]", owner, k + 1);
    self->speed_places[first + k] = k < 3 ? self->nv : DROPPED;
    if (k < 3) self->speed_names[self->nv++] = string_format(self->pool, "%s.spin[%d]", owner, k + 1);
  }
}

static void number_speeds(joint_space *self) {
  self->nq = self->tree->n;
  self->coordinate_names = NEW(self->pool, const char *, self->nq);
  self->speed_names = NEW(self->pool, const char *, self->nq);
  self->speed_places = NEW(self->pool, int, self->nq);
  for (int i = 0; i < self->text->coordinates.count; i++) {
    const coordinate *each = &self->text->coordinates.items[i];
    int place = self->tree->coordinate_places[i];
    if (place == DROPPED) continue;
    if (each->role == ROLE_ATTITUDE) {
      name_ball(self, each->body, place);
      i += 3;
      continue;
    }
    self->coordinate_names[place] = each->label.name;
    self->speed_places[place] = self->nv;
    self->speed_names[self->nv++] = string_format(self->pool, "%s'", each->label.name);
  }
}

static void lay_out(joint_space *self) {
  const mechanism *text = self->text;
  int counts[VAR_KINDS] = {[VAR_TIME] = 1,
                           [VAR_COORDINATE] = self->nq,
                           [VAR_RATE] = self->nv,
                           [VAR_STATE] = text->states.count,
                           [VAR_MOTION] = text->motions.count,
                           [VAR_ACCELERATION] = self->nv,
                           [VAR_INPUT] = text->inputs.count,
                           [VAR_PARAMETER] = text->parameters.count,
                           [VAR_DISCRETE] = text->discretes.count,
                           [VAR_WORK] = self->model->first_state};
  for (int kind = 0; kind < VAR_KINDS; kind++) self->layout.start[kind + 1] = self->layout.start[kind] + counts[kind];
}

node *joint_space_spread(const joint_space *self, variable_kind kind) {
  node *made = NEW(self->pool, node, self->nq);
  for (int i = 0; i < self->nq; i++)
    if (self->speed_places[i] != DROPPED) made[i] = graph_variable(self->graph, kind, self->speed_places[i]);
  return made;
}

node *joint_space_gather(const joint_space *self, const node *spread) {
  node *made = NEW(self->pool, node, self->nv);
  for (int i = 0; i < self->nq; i++)
    if (self->speed_places[i] != DROPPED) made[self->speed_places[i]] = spread[i];
  return made;
}

/* The sines of whole angles make shorter formulas than those of the halves, which only quaternions would share. */
static void use_whole_angles(joint_space *self) {
  graph *graph = self->graph;
  for (link_frame *link = self->frames.links; link < self->frames.links + self->frames.count; link++) {
    if (link->kind != LINK_TURN) continue;
    node angle = graph_variable(graph, VAR_COORDINATE, link->coordinate);
    link->cosine = expr_unary(graph, OP_COS, angle);
    link->sine = expr_mul(graph, link->sign, expr_unary(graph, OP_SIN, angle));
  }
}

/* A ball has q' = q v/2 and q'' = q a/2 - q |v|^2/4. */
static rewriter *rates_as_speeds(const joint_space *self) {
  graph *graph = self->graph;
  const node *speeds = joint_space_spread(self, VAR_RATE);
  node *rates = CLONE(self->pool, node, speeds, self->nq);
  node *accelerations = joint_space_spread(self, VAR_ACCELERATION);
  balls_to_rates(graph, &self->frames, 0.5, rates);
  balls_to_rates(graph, &self->frames, 0.5, accelerations);
  for (int k = 0; k < self->quaternions.count; k++) {
    int first = self->quaternions.items[k];
    triple spin = {{speeds[first], speeds[first + 1], speeds[first + 2]}};
    node inward = expr_scale(graph, 0.25, triple_dot(graph, spin, spin));
    for (int i = first; i < first + 4; i++)
      accelerations[i] =
          expr_sub(graph, accelerations[i], expr_mul(graph, inward, graph_variable(graph, VAR_COORDINATE, i)));
  }
  rewriter *made = rewriter_new(self->pool, graph, ON(VAR_RATE) | ON(VAR_ACCELERATION));
  for (int i = 0; i < self->nq; i++) {
    map_set(&made->done, graph_variable(graph, VAR_RATE, i), rates[i]);
    map_set(&made->done, graph_variable(graph, VAR_ACCELERATION, i), accelerations[i]);
  }
  return made;
}

static rewriter *signal_rates(const joint_space *self) {
  const mechanism *text = self->text;
  rewriter *made = rewriter_new(self->pool, text->graph, ON(VAR_STATE_RATE) | ON(VAR_MOTION_ACCELERATION));
  for (int i = 0; i < text->states.count; i++)
    map_set(&made->definitions, graph_variable(text->graph, VAR_STATE_RATE, i), text->states.items[i].rate);
  for (int i = 1; i < text->motions.count; i += 2)
    map_set(&made->definitions, graph_variable(text->graph, VAR_MOTION_ACCELERATION, i), text->motions.items[i].rate);
  return made;
}

static node in_tree(const joint_space *self, node written) {
  node defined = rewrite(self->definitions, written);
  if (graph_depends(self->text->graph, defined, ON(VAR_MULTIPLIER) | ON(VAR_FOUND)))
    fail(pool_trap(self->pool), CDAE_ERROR_MODEL,
         "joint-space dynamics cannot use the rate of a state that depends on a reaction or an acceleration");
  return import(&self->substitution->importer, defined);
}

node joint_space_take(joint_space *self, node written) { return rewrite(self->in_speeds, in_tree(self, written)); }

/* Lagrange's equations of the model's `kinetic`, `potential` and `dissipation` statements alone. */
static node *own_forces(const joint_space *self) {
  mechanism energies = *self->text;
  energies.on_positions = energies.on_velocities = (loads){0};
  energies.constraints.count = 0;
  if (energies.is_written_out) { /* then each list ends with a term for each body */
    energies.kinetic.count -= energies.bodies.count;
    energies.potential.count -= energies.bodies.count;
  }
  equations own = lagrange_derive(self->pool, &energies);
  node *needed = lagrange_imbalance(self->pool, energies.graph, &own,
                                    variables_of(self->pool, energies.graph, VAR_ACCELERATION, 0, own.n), NULL);
  for (int i = 0; i < own.n; i++) needed[i] = in_tree(self, needed[i]);
  node *made = NEW(self->pool, node, self->nq);
  kinematics_project(self->substitution->kinematics, self->text, needed, made);
  return rewrite_all(self->in_speeds, self->pool, joint_space_gather(self, made), self->nv);
}

joint_space *joint_space_new(pool *pool, const cdae_model *model, const char *points) {
  model = model->source;
  refuse_constraints(pool_trap(pool), model->mechanism);
  scope *scope = scope_copy(pool, model->scope, graph_copy(pool, model->graph));
  joint_space *self = NEW(pool, joint_space, 1);
  *self = (joint_space){pool, graph_new(pool), model, .text = scope->mechanism};
  self->definitions = signal_rates(self);
  for (int i = 0; i < 3; i++) self->text->gravity.at[i] = rewrite(self->definitions, self->text->gravity.at[i]);
  joint_space_read_points(self, scope, points);
  self->graph->data = self->text->graph->data;
  self->substitution = substitution_new(pool, self->text, self->graph);
  self->tree = tree_span(pool, self->text, &self->substitution->importer);
  refuse_loops(self);
  substitution_use(self->substitution, self->tree, false);
  number_speeds(self);
  lay_out(self);
  self->frames = frames_of(pool, self->graph, self->tree);
  use_whole_angles(self);
  self->in_speeds = rates_as_speeds(self);
  self->own = own_forces(self);
  return self;
}

static quaternion attitude_of(const joint_space *self, int body) {
  if (body == GROUND) return (quaternion){.w = NODE_ONE};
  return quaternion_of_variables(self->graph, VAR_WORK, self->text->bodies.items[body].first + 3);
}

/* A body's angular velocity in the world's axes. */
static triple omega_of(const joint_space *self, int body) {
  if (body == GROUND) return (triple){0};
  graph *graph = self->graph;
  quaternion rate = quaternion_of_variables(graph, VAR_WORK, self->model->n + self->text->bodies.items[body].first + 3);
  return triple_scale(graph, graph_constant(graph, 2), quaternion_beyond(graph, rate, attitude_of(self, body)).v);
}

node *joint_space_state(joint_space *self) {
  graph *graph = self->graph;
  node *q = NEW(self->pool, node, self->nq + self->nv);
  node *speeds = NEW(self->pool, node, self->nq);
  for (int i = 0; i < self->model->n; i++) {
    int place = self->tree->coordinate_places[i];
    if (place == DROPPED) continue;
    q[place] = graph_variable(graph, VAR_WORK, i);
    speeds[place] = graph_variable(graph, VAR_WORK, self->model->n + i);
  }
  for (int b = 0; b < self->text->bodies.count; b++) {
    int place = self->tree->coordinate_places[self->text->bodies.items[b].first + 3];
    if (place == DROPPED) continue;
    int parent = self->tree->bodies[b].parent;
    quaternion turn = quaternion_between(graph, attitude_of(self, parent), attitude_of(self, b));
    triple spin = matrix3_apply(graph, matrix3_transpose(quaternion_matrix(graph, attitude_of(self, b))),
                                triple_sub(graph, omega_of(self, b), omega_of(self, parent)));
    for (int k = 0; k < 4; k++) q[place + k] = quaternion_part(turn, k);
    COPY(speeds + place, spin.at, 3);
  }
  COPY(q + self->nq, joint_space_gather(self, speeds), self->nv);
  return q;
}
