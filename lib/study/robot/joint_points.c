/* Points of the bodies: where they are, and their Jacobians, in the world's axes. */
#include "expr/build.h"
#include "study/control/asking.h"
#include "study/robot/joint_space.h"

/* The expression with the body unturned and its centre at the origin. */
static triple lever_in(const joint_space *self, const body *body, triple position) {
  graph *graph = self->text->graph;
  rewriter *unmoved = rewriter_new(self->pool, graph, ON(VAR_COORDINATE));
  for (int i = 0; i < BODY_COORDINATES; i++)
    map_set(&unmoved->done, graph_variable(graph, VAR_COORDINATE, body->first + i), i == 3 ? NODE_ONE : NODE_ZERO);
  for (int k = 0; k < 3; k++) position.at[k] = rewrite(unmoved, position.at[k]);
  return position;
}

/* Equal expressions are one node, so a point of a body is known by building it again from its lever. */
static bool find_place(const joint_space *self, triple position, body_place *found) {
  graph *graph = self->text->graph;
  node first = walk_find_variable(graph, position.at[0], ON(VAR_COORDINATE));
  const coordinate *read = first == NO_NODE ? NULL : &self->text->coordinates.items[graph_at(graph, first).b];
  if (!read || !read->body_name) return false;
  const body *body = &self->text->bodies.items[read->body];
  found->body = read->body;
  found->lever = lever_in(self, body, position);
  triple again = triple_add(graph, body->position, matrix3_apply(graph, body->rotation, found->lever));
  for (int k = 0; k < 3; k++)
    if (again.at[k] != position.at[k] || graph_depends(graph, found->lever.at[k], ON_CHANGING)) return false;
  return true;
}

void joint_space_read_points(joint_space *self, scope *scope, const char *points) {
  string_list texts = split_outside_brackets(self->pool, points, ",");
  for (int i = 0; i < texts.count; i++) {
    asked_list entries = read_expressions(scope, "point", texts.items + i, 1, false);
    body_place made = {.text = texts.items[i]};
    triple position = {0};
    for (int k = 0; k < 3 && entries.count == 3; k++) position.at[k] = entries.items[k].value;
    if (!find_place(self, position, &made))
      fail(pool_trap(self->pool), CDAE_ERROR_USAGE,
           "`%s` is not a fixed point of a body\ngive `BODY.pos`, `point(BODY, p)`, or a name for one of them",
           made.text);
    PUSH(self->pool, self->points, made);
  }
}

/* Rodrigues: the part along the axis stays, and the rest turns. */
static matrix3 rotation_about(graph *graph, triple axis, node angle) {
  node cosine = expr_unary(graph, OP_COS, angle);
  node sine = expr_unary(graph, OP_SIN, angle);
  matrix3 made = matrix3_identity();
  for (triple *row = made.rows; row < made.rows + 3; row++) {
    triple along = triple_scale(graph, triple_dot(graph, *row, axis), axis);
    *row = triple_add(graph, triple_add(graph, along, triple_scale(graph, cosine, triple_sub(graph, *row, along))),
                      triple_scale(graph, sine, triple_cross(graph, *row, axis)));
  }
  return made;
}

typedef struct {
  matrix3 rotation;
  triple axis, offset; /* the latter from the parent's origin */
} placed_link;

static placed_link place_link(graph *graph, const tree_link *link, matrix3 parents) {
  placed_link made = {parents, matrix3_apply(graph, parents, link->axis), matrix3_apply(graph, parents, link->offset)};
  node q = graph_variable(graph, VAR_COORDINATE, link->coordinate);
  if (link->kind == LINK_SLIDE)
    made.offset = triple_add(graph, made.offset, triple_scale(graph, q, made.axis));
  else if (link->kind == LINK_TURN)
    made.rotation = matrix3_product(graph, parents, rotation_about(graph, link->axis, q));
  else
    made.rotation = matrix3_product(
        graph, parents, quaternion_matrix(graph, quaternion_of_variables(graph, VAR_COORDINATE, link->coordinate)));
  return made;
}

/* `reach` leads from the link's origin to the point. */
static void fill_columns(const joint_space *self, const tree_link *link, const placed_link *placed, triple reach,
                         node *jacobian) {
  for (int freedom = 0; freedom < link_freedoms(link->kind); freedom++) {
    triple axis = link->kind == LINK_BALL ? matrix3_transpose(placed->rotation).rows[freedom] : placed->axis;
    triple linear = link->kind == LINK_SLIDE ? axis : triple_cross(self->graph, axis, reach);
    node *column = jacobian + self->speed_places[link->coordinate + freedom];
    for (long k = 0; k < 3; k++) {
      column[k * self->nv] = linear.at[k];
      column[(3 + k) * self->nv] = link->kind == LINK_SLIDE ? NODE_ZERO : axis.at[k];
    }
  }
}

node *joint_space_point(joint_space *self, int index) {
  graph *graph = self->graph;
  const body_place *point = &self->points.items[index];
  const tree_body *body = &self->tree->bodies[point->body];
  const tree_link *links = self->tree->links.items;
  int_list path = {0}; /* from the point to the ground */
  for (int link = body->link; link != GROUND; link = links[link].parent) PUSH(self->pool, path, link);
  placed_link *placed = NEW(self->pool, placed_link, path.count + 1);
  placed[path.count].rotation = matrix3_identity();
  for (int k = path.count - 1; k >= 0; k--)
    placed[k] = place_link(graph, &links[path.items[k]], placed[k + 1].rotation);

  node *made = NEW(self->pool, node, joint_space_point_size(self));
  triple lever = triple_add(graph, body->centre, triple_import(&self->substitution->importer, point->lever));
  triple reach = matrix3_apply(graph, placed->rotation, lever);
  for (int k = 0; k < path.count; k++) {
    fill_columns(self, &links[path.items[k]], &placed[k], reach, made + POINT_JACOBIAN);
    reach = triple_add(graph, reach, placed[k].offset);
  }
  COPY(made, reach.at, 3);
  for (long k = 0; k < 3; k++) COPY(made + POINT_ROTATION + 3 * k, placed->rotation.rows[k].at, 3);
  return made;
}
