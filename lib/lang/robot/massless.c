/* Joints that move no mass, as the fingers in many files do. Newton's laws say nothing of their motion, and it has no
 * effect on the rest. So each gets an inertia of its own, unless the model gives it work to do. */
#include "base/text.h"
#include "expr/build.h"
#include "lang/robot/robot.h"

static const double stand_in_inertia = 1e-3; /* in kg m^2 or kg: about that of a small geared motor */

typedef struct idle_joint {
  int name, coordinate, first_body, end_body; /* it carries the bodies between those two */
  place place;
  node weight; /* the sum of the masses and moments that it moves; NO_NODE if it follows another joint */
} idle_joint;

static bool is_massless(const urdf_link *link) {
  const symmetric3 *own = &link->inertia;
  return link->mass == 0 && own->xx == 0 && own->yy == 0 && own->zz == 0;
}

static void add_weight(graph *graph, node *sum, node added) {
  *sum = *sum == NO_NODE || added == NO_NODE ? NO_NODE : expr_add(graph, *sum, added);
}

void robot_note_idle_joints(const robot_import *self) {
  reader *reader = self->reader;
  const urdf_link *links = self->links.items;
  int count = self->links.count;
  node *weights = NEW(reader->scratch, node, count); /* NO_NODE where the file gives any */
  int *carried = NEW(reader->scratch, int, count);
  for (int k = count - 1; k > 0; k--) {
    body own = body_at(reader->mechanism, self->bodies[k]);
    add_weight(reader->graph, &weights[k],
               is_massless(&links[k]) ? expr_add(reader->graph, own.mass, matrix3_trace(reader->graph, own.inertia))
                                      : NO_NODE);
    add_weight(reader->graph, &weights[links[k].parent], weights[k]);
    carried[links[k].parent] += ++carried[k];
  }
  for (int k = 1; k < count; k++)
    if (links[k].joint.leader != URDF_NONE) add_weight(reader->graph, &weights[links[k].joint.leader], weights[k]);
  for (int k = 1; k < count; k++) {
    int leader = links[k].joint.leader == URDF_NONE ? k : links[k].joint.leader;
    if (!urdf_has_one_freedom(links[k].joint.type) || weights[leader] == NO_NODE) continue;
    PUSH(reader->pool, reader->idle_joints,
         (idle_joint){self->joint_names[k], reader->mechanism->joints.items[self->joints[k]].first, self->bodies[k],
                      self->bodies[k] + carried[k], links[k].joint.place, leader == k ? weights[k] : NO_NODE});
  }
}

static bool is_from_file(label label) { return urdf_is_text(label.place.source->text); }

static bool reads_any(reader *reader, node_list roots, const bool *coordinates) {
  walk walk = {.pool = reader->scratch, .mask = ON(VAR_COORDINATE) | ON(VAR_RATE)};
  walk_from(&walk, reader->graph, roots.items, roots.count);
  for (const node *n = walk.order.items; n < END_OF(walk.order); n++)
    if (graph_op(reader->graph, *n) == OP_VARIABLE && coordinates[graph_at(reader->graph, *n).b]) return true;
  return false;
}

/* Whether the model joins, loads or constrains one of those bodies, or gives one of those joints a mass or a drive. */
static bool are_put_to_work(reader *reader) {
  const mechanism *mechanism = reader->mechanism;
  bool *idle = NEW(reader->scratch, bool, mechanism->coordinates.count);
  for (const idle_joint *each = reader->idle_joints.items; each < END_OF(reader->idle_joints); each++)
    for (int b = each->first_body; b < each->end_body && !idle[mechanism->bodies.items[b].first]; b++)
      for (int i = 0; i < BODY_COORDINATES; i++) idle[mechanism->bodies.items[b].first + i] = true;
  for (const joint *each = mechanism->joints.items; each < END_OF(mechanism->joints); each++)
    if (!is_from_file(each->label) && ((each->a != GROUND && idle[mechanism->bodies.items[each->a].first]) ||
                                       (each->b != GROUND && idle[mechanism->bodies.items[each->b].first])))
      return true;
  if (reads_any(reader, mechanism->potential, idle) || reads_any(reader, mechanism->dissipation, idle) ||
      reads_any(reader, mechanism->on_positions.targets, idle) ||
      reads_any(reader, mechanism->on_velocities.targets, idle))
    return true;
  for (int i = 0; i < reader->idle_joints.count; i++) idle[reader->idle_joints.items[i].coordinate] = true;
  node_list rows = {0};
  for (const constraint *row = mechanism->constraints.items; row < END_OF(mechanism->constraints); row++)
    if (!row->inner && !is_from_file(row->label)) PUSH(reader->scratch, rows, row->value);
  return reads_any(reader, rows, idle) || reads_any(reader, mechanism->kinetic, idle);
}

void weigh_idle_joints(reader *reader) {
  mechanism *mechanism = reader->mechanism;
  graph *graph = reader->graph;
  if (reader->idle_joints.count == 0 || are_put_to_work(reader)) return;
  int count = 0, listed = 0;
  for (int i = 0; i < reader->idle_joints.count; i++) count += reader->idle_joints.items[i].weight != NO_NODE;
  text list = {.pool = reader->scratch};
  for (const idle_joint *each = reader->idle_joints.items; each < END_OF(reader->idle_joints); each++) {
    if (each->weight == NO_NODE) continue;
    node is_idle = expr_not(graph, expr_less(graph, NODE_ZERO, each->weight));
    node rotor = robot_amount(reader, each->name, "rotor", each->place, expr_scale(graph, stand_in_inertia, is_idle));
    node rate = graph_variable(graph, VAR_RATE, each->coordinate);
    node energy = expr_scale(graph, 0.5, expr_mul(graph, rotor, expr_mul(graph, rate, rate)));
    PUSH(mechanism->pool, mechanism->kinetic, energy);
    text_add_listed(&list, string_format(reader->scratch, "`%s`", name_text(reader, each->name)), listed++, count);
  }
  place first = reader->idle_joints.items->place;
  if (count)
    PUSH(mechanism->pool, mechanism->warnings,
         string_format(mechanism->pool,
                       "%s:%d: these joints move no mass, so until they do, each has an inertia `.rotor` of %g: %s",
                       first.source->name, place_line(first), stand_in_inertia, text_string(&list)));
}
