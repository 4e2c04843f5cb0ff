/* `diff`: partial derivatives by a variable, or by a joint's angle or slide. */
#include "lang/reader.h"
#include "mech/branch.h"

enum { ON_MOTION = ON(VAR_COORDINATE) | ON(VAR_RATE) | ON(VAR_ACCELERATION) };

/* What a joint carried when it was differentiated by. A later joint must not change that. */
struct joint_diff {
  int joint, known_bodies, carried;
  place place;
};

/* Refuses diff(f, a) if f holds a parameter b that is defined by a. Such a b follows a only until b itself is set, so
 * neither the partial nor the total derivative would be right in every run. */
static void refuse_followers(reader *reader, const entry_list *gradient, node by, place place) {
  graph *graph = reader->graph;
  const parameter *parameters = reader->mechanism->parameters.items;
  walk walk = {.pool = reader->scratch, .mask = ON(VAR_PARAMETER), .definitions = &reader->scope->parameter_values};
  for (int k = 0; k < gradient->count; k++) {
    const parameter *used = &parameters[gradient->items[k].column];
    walk_from(&walk, graph, &used->value, 1);
    reader_spend(reader, walk.order.count);
    for (int i = 0; i < walk.order.count; i++)
      if (walk.order.items[i] == by)
        reader_refuse(
            reader, place,
            "this holds the parameter `%s`, which follows `%s`\nto differentiate through it, declare it with `let`",
            used->label.name, parameters[graph_at(graph, by).b].label.name);
  }
}

static node partial(reader *reader, node root, value by, int index) {
  node_record variable = graph_at(reader->graph, value_at(by, index));
  if (variable.op != OP_VARIABLE)
    reader_refuse(reader, by.place,
                  "diff differentiates by a coordinate, a rate, `t`, a parameter, a state or an input");
  adjoint **sweep = &reader->by_kind[variable.a];
  if (!*sweep) *sweep = adjoint_new(reader->pool, reader->graph, ON(variable.a), NULL);
  entry_list gradient = {0};
  adjoint_row(*sweep, &root, NULL, 1, 0, reader->scratch, &gradient);
  reader_spend(reader, gradient.count);
  if (variable.a == VAR_PARAMETER) refuse_followers(reader, &gradient, value_at(by, index), by.place);
  for (int k = 0; k < gradient.count; k++)
    if (gradient.items[k].column == variable.b) return gradient.items[k].value;
  return NODE_ZERO;
}

/* Whether f holds a body, or an angle or a slide other than `own`. If not, the mechanism does not matter. */
static bool holds_other_parts(reader *reader, value f, int own) {
  walk walk = {.pool = reader->scratch, .mask = ON_MOTION};
  walk_from(&walk, reader->graph, f.items ? f.items : &f.scalar, value_count(f));
  reader_spend(reader, walk.order.count);
  for (int k = 0; k < walk.order.count; k++) {
    node_record each = graph_at(reader->graph, walk.order.items[k]);
    if (each.op == OP_VARIABLE && each.b != own && reader->mechanism->coordinates.items[each.b].role != ROLE_PLAIN)
      return true;
  }
  return false;
}

/* How many of the first bodies a joint carries; negative if they lie on the side of its A. */
static int count_carried(reader *reader, const joint *joint, branch branch, int bodies, place place) {
  reader_spend(reader, reader->mechanism->joints.count + bodies);
  if (branch.sign == 0)
    reader_refuse(reader, place,
                  "diff cannot move the joint `%s` alone, since it lies in a closed loop\n"
                  "for a motion ratio, divide the two rates",
                  joint->label.name);
  int count = 0;
  for (int i = 0; i < bodies; i++) count += branch.moves[i];
  return branch.sign * count;
}

/* NULL where the plain partial derivative serves. */
static tangent *along_joint(reader *reader, pool *pool, value f, node by, place place) {
  const mechanism *mechanism = reader->mechanism;
  node_record variable = graph_at(reader->graph, by);
  if (variable.op != OP_VARIABLE || !graph_depends(reader->graph, by, ON_MOTION)) return NULL;
  const joint *joint = joint_of_coordinate(mechanism, variable.b);
  if (!joint || !holds_other_parts(reader, f, variable.b)) return NULL;
  branch branch = branch_of(pool, mechanism, joint);
  int carried = count_carried(reader, joint, branch, mechanism->bodies.count, place);
  PUSH(reader->pool, reader->joint_diffs,
       (struct joint_diff){(int)(joint - mechanism->joints.items), mechanism->bodies.count, carried, place});
  return tangent_along_joint(pool, mechanism, joint, branch, by, reader->in_time);
}

value value_diff(reader *reader, value f, value by) {
  value made = by.rank == 0  ? value_like(reader, f)
               : f.rank == 0 ? value_like(reader, by)
                             : value_new(reader, 2, f.rows, by.rows);
  for (int k = 0; k < value_count(by); k++) {
    pool *own = pool_child(reader->scratch);
    tangent *along = along_joint(reader, own, f, value_at(by, k), by.place);
    for (int i = 0; i < value_count(f); i++)
      value_set(&made, i * value_count(by) + k,
                along ? tangent_of(along, value_at(f, i)) : partial(reader, value_at(f, i), by, k));
    pool_free(own);
  }
  return made;
}

void refuse_outdated_diffs(reader *reader) {
  for (int k = 0; k < reader->joint_diffs.count; k++) {
    struct joint_diff each = reader->joint_diffs.items[k];
    const joint *joint = &reader->mechanism->joints.items[each.joint];
    pool *own = pool_child(reader->pool);
    if (count_carried(reader, joint, branch_of(own, reader->mechanism, joint), each.known_bodies, each.place) !=
        each.carried)
      reader_refuse(reader, each.place,
                    "a later joint changes which bodies `%s` carries\ndeclare the joints before this diff",
                    joint->label.name);
    pool_free(own);
  }
}
