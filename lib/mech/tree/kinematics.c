#include "mech/tree/kinematics.h"

#include "expr/build.h"

typedef struct {
  bool known;
  motion origin;
  matrix3 rotation;
  triple axis, offset; /* the latter from the parent's origin */
} frame;

struct kinematics {
  pool *pool;
  graph *graph;
  const tree *tree;
  bool with_accelerations;
  frame *frames; /* from GROUND on */
  wrench *loads; /* likewise */
  int_list path;
};

kinematics *kinematics_new(pool *pool, graph *graph, const tree *tree, bool with_accelerations) {
  kinematics *made = NEW(pool, kinematics, 1);
  *made = (kinematics){pool,
                       graph,
                       tree,
                       with_accelerations,
                       NEW(pool, frame, tree->links.count + 1) - GROUND,
                       .loads = NEW(pool, wrench, tree->links.count + 1) - GROUND};
  made->frames[GROUND] = (frame){.known = true, .origin.attitude.w = NODE_ONE, .rotation = matrix3_identity()};
  return made;
}

/* Of the point at `lever` from the given one, on the same body. */
static motion carried(graph *graph, motion at, triple lever) {
  triple swing = triple_cross(graph, at.omega, lever);
  triple gained = triple_add(graph, triple_cross(graph, at.alpha, lever), triple_cross(graph, at.omega, swing));
  at.position = triple_add(graph, at.position, lever);
  at.velocity = triple_add(graph, at.velocity, swing);
  at.acceleration = triple_add(graph, at.acceleration, gained);
  return at;
}

/* What the link's own rates or accelerations add. */
static triple own_part(const kinematics *self, const tree_link *link, const frame *made, variable_kind kind) {
  graph *graph = self->graph;
  if (kind == VAR_ACCELERATION && !self->with_accelerations) return (triple){0};
  if (link->kind != LINK_BALL) return triple_scale(graph, graph_variable(graph, kind, link->coordinate), made->axis);
  node *speeds = variables_of(self->pool, graph, kind, link->coordinate, 4);
  ball_to_speeds(graph, link->coordinate, 2, speeds);
  return matrix3_apply(graph, made->rotation, (triple){{speeds[0], speeds[1], speeds[2]}});
}

static quaternion turn_of(graph *graph, const tree_link *link) {
  if (link->kind == LINK_BALL) return ball_attitude(graph, link->coordinate);
  node half = expr_scale(graph, 0.5, graph_variable(graph, VAR_COORDINATE, link->coordinate));
  return (quaternion){expr_unary(graph, OP_COS, half),
                      triple_scale(graph, expr_unary(graph, OP_SIN, half), link->axis)};
}

static void derive_frame(kinematics *self, int index) {
  graph *graph = self->graph;
  const tree_link *link = &self->tree->links.items[index];
  const frame *parent = &self->frames[link->parent];
  node q = graph_variable(graph, VAR_COORDINATE, link->coordinate);
  frame made = {true, .rotation = parent->rotation, .axis = matrix3_apply(graph, parent->rotation, link->axis),
                .offset = matrix3_apply(graph, parent->rotation, link->offset)};
  if (link->kind == LINK_SLIDE) made.offset = triple_add(graph, made.offset, triple_scale(graph, q, made.axis));
  motion *own = &made.origin;
  *own = carried(graph, parent->origin, made.offset);
  if (link->kind != LINK_SLIDE) {
    own->attitude = quaternion_product(graph, own->attitude, turn_of(graph, link));
    made.rotation = quaternion_matrix(graph, own->attitude);
  }
  triple rate = own_part(self, link, &made, VAR_RATE);
  triple turning = triple_cross(graph, own->omega, rate);
  triple change = triple_add(graph, turning, own_part(self, link, &made, VAR_ACCELERATION));
  if (link->kind == LINK_SLIDE) {
    own->velocity = triple_add(graph, own->velocity, rate);
    own->acceleration = triple_add(graph, own->acceleration, triple_add(graph, change, turning));
  } else {
    own->omega = triple_add(graph, own->omega, rate);
    own->alpha = triple_add(graph, own->alpha, change);
  }
  self->frames[index] = made;
}

static const frame *frame_of(kinematics *self, int link) {
  for (int up = link; !self->frames[up].known; up = self->tree->links.items[up].parent)
    PUSH(self->pool, self->path, up);
  while (self->path.count) derive_frame(self, self->path.items[--self->path.count]);
  return &self->frames[link];
}

static int link_of(const kinematics *self, int body) { return body == GROUND ? GROUND : self->tree->bodies[body].link; }

/* From the origin of the body's link, in the world's axes. */
static triple lever_of(kinematics *self, int body, triple beside) {
  if (body != GROUND) beside = triple_add(self->graph, beside, self->tree->bodies[body].centre);
  return matrix3_apply(self->graph, frame_of(self, link_of(self, body))->rotation, beside);
}

motion kinematics_point(kinematics *self, int body, triple beside) {
  return carried(self->graph, frame_of(self, link_of(self, body))->origin, lever_of(self, body, beside));
}

motion kinematics_centre(kinematics *self, int body) { return kinematics_point(self, body, (triple){0}); }

/* q' = omega q/2 */
static quaternion turned(graph *graph, triple omega, quaternion q) {
  return quaternion_product(graph, (quaternion){NODE_ZERO, triple_scale(graph, graph_constant(graph, 0.5), omega)}, q);
}

node motion_coordinate(graph *graph, const motion *motion, int part, int order) {
  if (part < 3) return (order == 0 ? motion->position : order == 1 ? motion->velocity : motion->acceleration).at[part];
  quaternion q = motion->attitude;
  for (int k = 0; k < order; k++) q = turned(graph, motion->omega, q);
  node value = quaternion_part(q, part - 3);
  return order < 2 ? value
                   : expr_add(graph, value, quaternion_part(turned(graph, motion->alpha, motion->attitude), part - 3));
}

/* A small rotation d changes q by (d q)/2, so a force f on q is the moment (f q*)/2. */
wrench wrench_of_forces(graph *graph, const node *forces, quaternion attitude) {
  triple twice = quaternion_beyond(graph, (quaternion){forces[3], {{forces[4], forces[5], forces[6]}}}, attitude).v;
  return (wrench){{{forces[0], forces[1], forces[2]}}, triple_scale(graph, graph_constant(graph, 0.5), twice)};
}

void wrench_gather(graph *graph, wrench *sum, wrench added, triple lever) {
  sum->force = triple_add(graph, sum->force, added.force);
  sum->moment =
      triple_add(graph, sum->moment, triple_add(graph, added.moment, triple_cross(graph, lever, added.force)));
}

static bool are_zero(const node *nodes, int count) {
  for (int i = 0; i < count; i++)
    if (nodes[i] != NODE_ZERO) return false;
  return true;
}

static void unload_link(kinematics *self, int index, node *out) {
  graph *graph = self->graph;
  const tree_link *link = &self->tree->links.items[index];
  wrench load = self->loads[index];
  if (are_zero(load.force.at, 3) && are_zero(load.moment.at, 3)) return;
  const frame *frame = frame_of(self, index);
  wrench_gather(graph, &self->loads[link->parent], load, frame->offset);
  out += link->coordinate;
  if (link->kind != LINK_BALL) {
    *out = expr_add(graph, *out, triple_dot(graph, frame->axis, link->kind == LINK_TURN ? load.moment : load.force));
    return;
  }
  triple torque = matrix3_apply(graph, matrix3_transpose(frame->rotation), load.moment);
  COPY(out, torque.at, 3);
}

void kinematics_project(kinematics *self, const mechanism *mechanism, const node *forces, node *out) {
  const tree *tree = self->tree;
  graph *graph = self->graph;
  ZERO(out, tree->n);
  ZERO(self->loads + GROUND, tree->links.count + 1);
  for (int i = 0; i < mechanism->coordinates.count; i++)
    if (!mechanism->coordinates.items[i].body_name) out[tree->coordinate_places[i]] = forces[i];
  for (int b = 0; b < mechanism->bodies.count; b++) {
    const node *own = forces + mechanism->bodies.items[b].first;
    if (are_zero(own, BODY_COORDINATES)) continue;
    const frame *frame = frame_of(self, tree->bodies[b].link);
    wrench_gather(graph, &self->loads[tree->bodies[b].link], wrench_of_forces(graph, own, frame->origin.attitude),
                  lever_of(self, b, (triple){0}));
  }
  for (int i = tree->links.count - 1; i >= 0; i--) unload_link(self, i, out);
}

void kinematics_project_pair(kinematics *self, const int *bodies, const triple *besides, triple force, node *out) {
  ZERO(out, self->tree->n);
  ZERO(self->loads + GROUND, self->tree->links.count + 1);
  for (int side = 0; side < 2; side++)
    wrench_gather(self->graph, &self->loads[link_of(self, bodies[side])],
                  (wrench){.force = side ? force : triple_neg(self->graph, force)},
                  lever_of(self, bodies[side], besides[side]));
  for (int i = self->tree->links.count - 1; i >= 0; i--) unload_link(self, i, out);
}
