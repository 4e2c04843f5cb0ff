#include "lang/robot/robot.h"

#include "base/text.h"
#include "expr/build.h"

triple robot_constants(graph *graph, vector3 x) {
  return (triple){{graph_constant(graph, x.x), graph_constant(graph, x.y), graph_constant(graph, x.z)}};
}

static matrix3 constant_matrix(graph *graph, rows3 a) {
  return (matrix3){{robot_constants(graph, a.x), robot_constants(graph, a.y), robot_constants(graph, a.z)}};
}

world_frame robot_frame_as_built(const robot_import *self, int link, urdf_frame local) {
  graph *graph = self->reader->graph;
  urdf_frame in_root = urdf_compose(self->links.items[link].frame, local);
  return (world_frame){
      triple_add(graph, self->at, matrix3_apply(graph, self->axes, robot_constants(graph, in_root.origin))),
      matrix3_product(graph, self->axes, constant_matrix(graph, in_root.axes))};
}

world_frame robot_frame_now(const robot_import *self, int link, urdf_frame local) {
  graph *graph = self->reader->graph;
  world_frame built = robot_frame_as_built(self, link, local);
  body body = body_at(self->reader->mechanism, self->bodies[link]);
  return (world_frame){body_point(graph, &body, built.origin), matrix3_product(graph, body.rotation, built.axes)};
}

node robot_parameter(reader *reader, int owner, const char *member, place place, node given) {
  mechanism *mechanism = reader->mechanism;
  node made = graph_variable(reader->graph, VAR_PARAMETER, mechanism->parameters.count);
  value scalar = value_scalar(reader, made);
  int name = declare_member(reader, owner, member, SAY_PARAM, place, scalar);
  parameter entry = {entry_label(reader, name, scalar, 0, place), given};
  map_set(&reader->scope->parameter_values, made, given);
  PUSH(mechanism->pool, mechanism->parameters, entry);
  return made;
}

node robot_amount(reader *reader, int owner, const char *member, place place, node given) {
  node made = robot_parameter(reader, owner, member, place, given);
  mechanism_require(reader->mechanism, expr_not(reader->graph, expr_less(reader->graph, made, NODE_ZERO)), place,
                    string_format(reader->scratch, "the %s of `%s` is negative", member, name_text(reader, owner)));
  return made;
}

void robot_warn(const robot_import *self, const bool *marked, bool of_joints, const char *what) {
  reader *reader = self->reader;
  text list = {.pool = reader->scratch};
  int count = 0, first = 0;
  for (int k = self->links.count - 1; k >= 0; k--)
    if (marked[k]) count++, first = k;
  if (count == 0) return;
  for (int k = 0, listed = 0; k < self->links.count; k++) {
    const char *name = name_text(reader, (of_joints ? self->joint_names : self->link_names)[k]);
    if (marked[k]) text_add_listed(&list, string_format(reader->scratch, "`%s`", name), listed++, count);
  }
  const urdf_link *link = &self->links.items[first];
  PUSH(reader->mechanism->pool, reader->mechanism->warnings,
       string_format(reader->mechanism->pool, "%s:%d: %s: %s", self->source->name,
                     place_line(of_joints ? link->joint.place : link->inertia_place), what, text_string(&list)));
}

/* Real files have impossible inertias, which get a warning. Any that is set in their place must not be negative. */
static matrix3 declare_inertia(const robot_import *self, int link) {
  reader *reader = self->reader;
  graph *graph = reader->graph;
  const urdf_link *own = &self->links.items[link];
  const symmetric3 *given = &own->inertia;
  const double numbers[] = {given->xx, given->xy, given->xz, given->yy, given->yz, given->zz};
  static const char *const members[] = {"ixx", "ixy", "ixz", "iyy", "iyz", "izz"};
  matrix3 made;
  node change = NODE_ZERO;
  for (int i = 0, k = 0; i < 3; i++)
    for (int j = i; j < 3; j++, k++) {
      node number = graph_constant(graph, numbers[k]);
      made.rows[i].at[j] = made.rows[j].at[i] =
          robot_parameter(reader, self->link_names[link], members[k], own->inertia_place, number);
      node off = expr_sub(graph, made.rows[i].at[j], number);
      change = expr_add(graph, change, expr_mul(graph, off, off));
    }
  node is_kept = expr_not(graph, expr_less(graph, NODE_ZERO, change));
  mechanism_require(
      reader->mechanism, expr_or(graph, is_kept, inertia_is_not_negative(graph, made)), own->inertia_place,
      string_format(reader->scratch, "the inertia that is set for `%s` is impossible: a principal value is negative",
                    name_text(reader, self->link_names[link])));
  return made;
}

static void declare_readout(const robot_import *self, int link, const char *member, value v) {
  reader *reader = self->reader;
  place place = self->links.items[link].place;
  int name = declare_member(reader, self->link_names[link], member, SAY_BODY, place, v);
  for (int i = 0; i < value_count(v); i++)
    PUSH(reader->mechanism->pool, reader->mechanism->readouts,
         (output){entry_label(reader, name, v, i, place), value_at(v, i)});
}

static void add_link(robot_import *self, int link) {
  reader *reader = self->reader;
  const urdf_link *own = &self->links.items[link];
  int name = self->link_names[link];
  reader->place = own->place;
  world_frame inertial = robot_frame_as_built(self, link, own->inertial);
  body_plan plan = {.label = part_label(reader, name, own->place),
                    .mass = robot_amount(reader, name, "mass", own->place, graph_constant(reader->graph, own->mass)),
                    .axes = inertial.axes,
                    .centre = inertial.origin,
                    .is_base = link ? own->joint.type == URDF_FLOATING : self->floats};
  plan.inertia = declare_inertia(self, link);
  self->bodies[link] = declare_planned_body(reader, name, &plan);
  world_frame now = robot_frame_now(self, link, urdf_identity());
  declare_readout(self, link, "origin", value_vector(reader, now.origin.at, 3));
  declare_readout(self, link, "frame", value_of_matrix3(reader, now.axes));
}

static void warn_of_inertias(const robot_import *self) {
  pool *scratch = pool_child(self->reader->scratch);
  graph *numbers = graph_new(scratch);
  bool *odd = NEW(scratch, bool, self->links.count);
  for (int k = 0; k < self->links.count; k++)
    odd[k] = inertia_is_of_a_solid(numbers, constant_matrix(numbers, symmetric3_rows(self->links.items[k].inertia))) !=
             NODE_ONE;
  robot_warn(self, odd, false, "these links have inertias that no solid has, which are used as they are");
  pool_free(scratch);
}

void robot_declare(robot_import *self) {
  reader *reader = self->reader;
  int first_sketch = reader->mechanism->sketch.count;
  urdf_slips slips;
  self->links = urdf_read(reader->scratch, self->source, &slips);
  for (const urdf_slip *each = slips.items; each < END_OF(slips); each++)
    PUSH(reader->mechanism->pool, reader->mechanism->warnings,
         string_format(reader->mechanism->pool, "%s:%d: %s", self->source->name, place_line(each->place),
                       each->message));
  self->bodies = NEW(reader->scratch, int, self->links.count);
  self->joints = NEW(reader->scratch, int, self->links.count);
  robot_choose_names(self);
  warn_of_inertias(self);
  for (int k = 0; k < self->links.count; k++) {
    add_link(self, k);
    robot_add_joint(self, k);
  }
  robot_finish_joints(self);
  robot_note_idle_joints(self);
  robot_add_drawings(self, first_sketch);
}
