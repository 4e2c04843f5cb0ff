/* A robot's joints, with their efforts, damping, friction, limits and mimics. */
#include "expr/build.h"
#include "lang/robot/robot.h"
#include "mech/lagrange.h"

/* follower = multiplier * leader + offset, of coordinates; the leader is -1 if its joint is fixed. */
typedef struct mimic {
  int follower, leader;
  double multiplier, offset;
} mimic;

static const joint *joint_of(const robot_import *self, int link) {
  return &self->reader->mechanism->joints.items[self->joints[link]];
}

/* A scalar, or the three of a planar joint. */
static value freedoms_of(const robot_import *self, int link, variable_kind kind, int first) {
  reader *reader = self->reader;
  int count = joint_of(self, link)->freedoms;
  const node *items = variables_of(reader->scratch, reader->graph, kind, first, count);
  return count == 1 ? value_scalar(reader, *items) : value_vector(reader, items, count);
}

/* Rows of the joint's own, under one name, which stands for their multipliers. Returns the first. */
static int add_own_rows(const robot_import *self, int link, const char *member, value rows, row_kind kind) {
  reader *reader = self->reader;
  mechanism *mechanism = reader->mechanism;
  place place = self->links.items[link].joint.place;
  int first = mechanism->constraints.count;
  value multipliers = value_like(reader, rows);
  for (int i = 0; i < value_count(rows); i++)
    value_set(&multipliers, i, graph_variable(reader->graph, VAR_MULTIPLIER, first + i));
  int name = declare_member(reader, self->joint_names[link], member, SAY_CONSTRAINT, place, multipliers);
  for (int i = 0; i < value_count(rows); i++)
    PUSH(mechanism->pool, mechanism->constraints,
         (constraint){entry_label(reader, name, rows, i, place), value_at(rows, i), .kind = kind});
  return first;
}

static void add_effort(const robot_import *self, int link) {
  reader *reader = self->reader;
  mechanism *mechanism = reader->mechanism;
  graph *graph = reader->graph;
  const urdf_joint *own = &self->links.items[link].joint;
  value effort = freedoms_of(self, link, VAR_INPUT, mechanism->inputs.count);
  int name = declare_member(reader, self->joint_names[link], "effort", SAY_INPUT, own->place, effort);
  bool is_bounded = isfinite(own->effort);
  for (int i = 0; i < value_count(effort); i++) {
    PUSH(mechanism->pool, mechanism->inputs,
         (input){entry_label(reader, name, effort, i, own->place), NODE_ZERO,
                 is_bounded ? graph_constant(graph, -own->effort) : NO_NODE,
                 is_bounded ? graph_constant(graph, own->effort) : NO_NODE, NO_NODE});
    PUSH(mechanism->pool, mechanism->on_positions.forces, value_at(effort, i));
    PUSH(mechanism->pool, mechanism->on_positions.targets,
         graph_variable(graph, VAR_COORDINATE, joint_of(self, link)->first + i));
  }
}

/* The two slides of a planar joint slip as one, and its angle by itself. */
static void add_losses(const robot_import *self, int link) {
  reader *reader = self->reader;
  mechanism *mechanism = reader->mechanism;
  graph *graph = reader->graph;
  const urdf_joint *own = &self->links.items[link].joint;
  int name = self->joint_names[link];
  value rates = freedoms_of(self, link, VAR_RATE, joint_of(self, link)->first);
  node damping = robot_amount(reader, name, "damping", own->place, graph_constant(graph, own->damping));
  for (int i = 0; i < value_count(rates); i++)
    PUSH(mechanism->pool, mechanism->dissipation,
         expr_scale(graph, 0.5, expr_mul(graph, damping, expr_mul(graph, value_at(rates, i), value_at(rates, i)))));
  if (own->friction == 0) return;
  node limit = robot_amount(reader, name, "friction", own->place, graph_constant(graph, own->friction));
  int row = add_own_rows(self, link, "grip", rates, ROW_NONHOLONOMIC);
  for (int rows = rates.rank ? 2 : 1; row < mechanism->constraints.count; row += rows, rows = 1)
    add_contact(mechanism, (contact){mechanism->constraints.items[row].label, CONTACT_FRICTION, row, rows, 1, NODE_ONE,
                                     .limit = limit, .static_limit = limit});
}

static node position_of(const robot_import *self, int link) {
  if (self->links.items[link].joint.type == URDF_FIXED) return NODE_ZERO;
  return graph_variable(self->reader->graph, VAR_COORDINATE, joint_of(self, link)->first);
}

static void add_limit(const robot_import *self, int link, const char *member, int side, double bound) {
  if (!self->has_limits || !isfinite(bound)) return;
  reader *reader = self->reader;
  node gap = expr_sub(reader->graph, position_of(self, link), graph_constant(reader->graph, bound));
  int row = add_own_rows(self, link, member, value_scalar(reader, gap), ROW_HOLONOMIC);
  add_contact(reader->mechanism, (contact){reader->mechanism->constraints.items[row].label, CONTACT_ONE_SIDED, row, 1,
                                           side, .condition = NODE_ONE});
}

/* The first direction of a plane is the link's x axis, laid into it; or its y axis, if x is nearest to the normal. So
 * a plane across z has x and y, and one across x has y and z. */
static vector3 in_plane(vector3 normal) {
  bool takes_y = fabs(normal.x) > fmax(fabs(normal.y), fabs(normal.z));
  vector3 chosen = {!takes_y, takes_y, 0};
  return v3_sub(chosen, v3_scale(v3_dot(chosen, normal), normal));
}

void robot_add_joint(robot_import *self, int link) {
  static const joint_kind kinds[] = {[URDF_FIXED] = JOINT_FIXED,
                                     [URDF_REVOLUTE] = JOINT_REVOLUTE,
                                     [URDF_CONTINUOUS] = JOINT_REVOLUTE,
                                     [URDF_PRISMATIC] = JOINT_PRISMATIC,
                                     [URDF_PLANAR] = JOINT_PLANAR};
  reader *reader = self->reader;
  graph *graph = reader->graph;
  const urdf_link *own = &self->links.items[link];
  self->joints[link] = URDF_NONE;
  if (reader->mechanism->bodies.items[self->bodies[link]].is_base) return;
  world_frame frame = robot_frame_as_built(self, link, urdf_identity());
  joint_plan plan = {part_label(reader, self->joint_names[link], link ? own->joint.place : own->place),
                     kinds[own->joint.type],
                     link ? self->bodies[own->parent] : GROUND,
                     self->bodies[link],
                     frame.origin,
                     .axis = matrix3_apply(graph, frame.axes, robot_constants(graph, own->joint.axis))};
  if (plan.kind == JOINT_PLANAR)
    plan.axis2 = matrix3_apply(graph, frame.axes, robot_constants(graph, in_plane(own->joint.axis)));
  self->joints[link] = declare_planned_joint(reader, self->joint_names[link], &plan);
  if (plan.kind == JOINT_FIXED) return;
  add_effort(self, link);
  add_losses(self, link);
  add_limit(self, link, "lower", 1, own->joint.lower);
  add_limit(self, link, "upper", -1, own->joint.upper);
}

static void add_mimic(const robot_import *self, int link) {
  reader *reader = self->reader;
  graph *graph = reader->graph;
  const urdf_joint *own = &self->links.items[link].joint;
  node led = expr_add(graph, expr_scale(graph, own->multiplier, position_of(self, own->leader)),
                      graph_constant(graph, own->offset));
  add_own_rows(self, link, "mimic", value_scalar(reader, expr_sub(graph, position_of(self, link), led)), ROW_HOLONOMIC);
  bool is_led = self->links.items[own->leader].joint.type != URDF_FIXED;
  PUSH(reader->pool, reader->mimics,
       (mimic){joint_of(self, link)->first, is_led ? joint_of(self, own->leader)->first : URDF_NONE, own->multiplier,
               own->offset});
}

/* The value nearest to 0 within a joint's limits, and within those of the joints that mimic it where that can be. */
static double *find_starts(const robot_import *self) {
  const urdf_link *links = self->links.items;
  double *starts = NEW(self->reader->scratch, double, self->links.count);
  for (int k = 1; k < self->links.count; k++) {
    const urdf_joint *own = &links[k].joint;
    if (own->leader == URDF_NONE || own->multiplier == 0) continue;
    double led = own->multiplier * starts[own->leader] + own->offset;
    starts[own->leader] += (fmin(fmax(led, own->lower), own->upper) - led) / own->multiplier;
  }
  for (int k = 1; k < self->links.count; k++)
    starts[k] = fmin(fmax(starts[k], links[k].joint.lower), links[k].joint.upper);
  return starts;
}

void robot_finish_joints(const robot_import *self) {
  reader *reader = self->reader;
  const double *starts = find_starts(self);
  bool *blank = NEW(reader->scratch, bool, self->links.count);
  for (int k = 1; k < self->links.count; k++) {
    const urdf_joint *own = &self->links.items[k].joint;
    int name = self->joint_names[k];
    blank[k] = own->has_blank_bounds;
    if (!symbol_find(reader, name) || symbol_find(reader, name)->place.source != self->source)
      symbol_declare(reader, name, SAY_JOINT, own->place, value_group(reader, name));
    if (!urdf_has_one_freedom(own->type)) continue;
    if (own->leader != URDF_NONE)
      add_mimic(self, k);
    else if (self->has_limits && starts[k] != 0)
      set_start(reader, value_scalar(reader, position_of(self, k)),
                value_scalar(reader, graph_constant(reader->graph, starts[k])), true);
  }
  robot_warn(self, blank, true, "these joints have a range or an effort of 0 or less, which is taken as no bound");
}

/* Each guess meets its constraint, so the start needs no search, and an offset does not drag the leader along. */
void start_mimics(reader *reader) {
  graph *graph = reader->graph;
  coordinate *coordinates = reader->mechanism->coordinates.items;
  for (const mimic *each = reader->mimics.items; each < END_OF(reader->mimics); each++) {
    coordinate *own = &coordinates[each->follower];
    coordinate leader = each->leader == URDF_NONE ? (coordinate){0} : coordinates[each->leader];
    node position = expr_add(graph, expr_scale(graph, each->multiplier, leader.position.value),
                             graph_constant(graph, each->offset));
    if (!own->position.given && position != NODE_ZERO) own->position = (start_value){position, false, true};
    if (!own->rate.given && leader.rate.given)
      own->rate = (start_value){expr_scale(graph, each->multiplier, leader.rate.value), false, true};
  }
}
