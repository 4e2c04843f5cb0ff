#include "mech/tree/spanning.h"

#include "expr/build.h"

typedef struct {
  pool *pool, *scratch;
  const mechanism *mechanism;
  importer *geometry;
  tree *tree;
  int_list *joints;     /* at the ground, and then at each body */
  bool *reached;        /* likewise */
  int_list deferred;    /* spherical joints at bodies that are reached */
  int explored, taken;  /* of the tree's order, and of `deferred` */
  LIST(triple) origins; /* of the links, as built */
} search;

/* Takes a joint into the tree if it leads to a new body. */
static void follow(search *self, int index) {
  const joint *joint = &self->mechanism->joints.items[index];
  bool to_b = self->reached[joint->a - GROUND];
  int child = to_b ? joint->b : joint->a;
  if (self->reached[child - GROUND]) return;
  self->reached[child - GROUND] = true;
  self->tree->is_cut[index] = false;
  self->tree->bodies[child] = (tree_body){.parent = to_b ? joint->a : joint->b, .joint = index};
  PUSH(self->pool, self->tree->order, child);
}

static void explore(search *self, int body) {
  const int_list *joints = &self->joints[body - GROUND];
  for (const int *index = joints->items; index < END_OF(*joints); index++) {
    if (self->mechanism->joints.items[*index].kind == JOINT_SPHERICAL)
      PUSH(self->scratch, self->deferred, *index);
    else
      follow(self, *index);
  }
}

/* Breadth first, so that the branches are short. A spherical joint comes last: cut, it has the fewest rows, and in the
 * tree it has the most coordinates. */
static void grow(search *self) {
  while (self->explored < self->tree->order.count || self->taken < self->deferred.count) {
    if (self->explored < self->tree->order.count)
      explore(self, self->tree->order.items[self->explored++]);
    else
      follow(self, self->deferred.items[self->taken++]);
  }
}

static bool has_start(const mechanism *mechanism, int index) {
  bool given = mechanism->bodies.items[index].is_base;
  const coordinate *own = mechanism->coordinates.items + mechanism->bodies.items[index].first;
  for (int i = 0; i < BODY_COORDINATES; i++) given |= own[i].position.given || own[i].rate.given;
  for (int i = 0; i < BODY_DERIVED_VALUES; i++)
    given |= mechanism->derived_values.items[BODY_DERIVED_VALUES * index + i].start.given;
  return given;
}

/* The root of a group that floats is a body that has a start, if there is one, since that start is then the tree's. */
static void choose_joints(search *self) {
  const mechanism *mechanism = self->mechanism;
  for (int i = 0; i < mechanism->joints.count; i++) {
    self->tree->is_cut[i] = true;
    PUSH(self->scratch, self->joints[mechanism->joints.items[i].a - GROUND], i);
    PUSH(self->scratch, self->joints[mechanism->joints.items[i].b - GROUND], i);
  }
  self->reached[0] = true;
  explore(self, GROUND);
  grow(self);
  for (int any = 0; any < 2; any++)
    for (int b = 0; b < mechanism->bodies.count; b++) {
      if (self->reached[b - GROUND] || !(any || has_start(mechanism, b))) continue;
      self->reached[b - GROUND] = true;
      self->tree->bodies[b] = (tree_body){.parent = GROUND, .joint = FLOATING};
      PUSH(self->pool, self->tree->order, b);
      grow(self);
    }
}

static int number_kept(int *places, int count) {
  int kept = 0;
  for (int i = 0; i < count; i++) places[i] = places[i] == DROPPED ? DROPPED : kept++;
  return kept;
}

static void number_unknowns(pool *pool, const mechanism *mechanism, tree *tree) {
  for (int b = 0; b < mechanism->bodies.count; b++) {
    if (tree->bodies[b].joint == FLOATING) continue;
    const body *each = &mechanism->bodies.items[b];
    const joint *joint = &mechanism->joints.items[tree->bodies[b].joint];
    bool is_ball = joint->kind == JOINT_SPHERICAL;
    for (int i = 0; i < (is_ball ? 3 : BODY_COORDINATES); i++) tree->coordinate_places[each->first + i] = DROPPED;
    for (int j = 0; j < joint->rows; j++) tree->row_places[joint->row + j] = DROPPED;
    if (!is_ball) tree->row_places[each->row] = DROPPED;
  }
  tree->n = number_kept(tree->coordinate_places, mechanism->coordinates.count);
  tree->m = number_kept(tree->row_places, mechanism->constraints.count);
  tree->balls_of_rows = NEW(pool, int, tree->m);
  for (int j = 0; j < tree->m; j++) tree->balls_of_rows[j] = DROPPED;
  for (const body *each = mechanism->bodies.items; each < END_OF(mechanism->bodies); each++)
    if (tree_has_ball(tree, each))
      tree->balls_of_rows[tree->row_places[each->row]] = tree->coordinate_places[each->first + 3];
}

static triple origin_of(const search *self, int link) {
  return link == GROUND ? (triple){0} : self->origins.items[link];
}

static int add_link(search *self, link_kind kind, int parent, int coordinate, triple origin, triple axis) {
  tree *tree = self->tree;
  triple offset = triple_sub(self->geometry->into, origin, origin_of(self, parent));
  PUSH(self->pool, tree->links, (tree_link){kind, parent, tree->coordinate_places[coordinate], offset, .axis = axis});
  PUSH(self->scratch, self->origins, origin);
  tree->balls += kind == LINK_BALL;
  return tree->links.count - 1;
}

/* The slides are the coordinates of the centre, so they start from the world's origin. */
static int add_floating_links(search *self, const body *body) {
  int link = GROUND;
  for (int i = 0; i < 3; i++)
    link = add_link(self, LINK_SLIDE, link, body->first + i, (triple){0}, matrix3_identity().rows[i]);
  link = add_link(self, LINK_BALL, link, body->first + 3, (triple){0}, (triple){0});
  self->origins.items[link] = triple_import(self->geometry, body->centre);
  return link;
}

/* From B to A, the freedoms come in the other order and act the other way. */
static int add_joint_links(search *self, int index, int link) {
  graph *graph = self->geometry->into;
  const joint *joint = &self->mechanism->joints.items[self->tree->bodies[index].joint];
  triple at = triple_import(self->geometry, joint->at);
  if (joint->kind == JOINT_SPHERICAL)
    return add_link(self, LINK_BALL, link, self->mechanism->bodies.items[index].first + 3, at, (triple){0});
  bool forward = joint->b == index;
  for (int step = 0; step < joint->freedoms; step++) {
    int k = forward ? step : joint->freedoms - 1 - step;
    triple axis = triple_unit(graph, triple_import(self->geometry, joint->axes[k]));
    bool turns = self->mechanism->coordinates.items[joint->first + k].role == ROLE_ANGLE;
    link = add_link(self, turns ? LINK_TURN : LINK_SLIDE, link, joint->first + k, at,
                    forward ? axis : triple_neg(graph, axis));
  }
  return link;
}

static void add_body(search *self, int index) {
  graph *graph = self->geometry->into;
  const body *given = &self->mechanism->bodies.items[index];
  tree_body *body = &self->tree->bodies[index];
  body->link =
      body->joint == FLOATING
          ? add_floating_links(self, given)
          : add_joint_links(self, index, body->parent == GROUND ? GROUND : self->tree->bodies[body->parent].link);
  body->mass = import(self->geometry, given->mass);
  body->centre = triple_sub(graph, triple_import(self->geometry, given->centre), origin_of(self, body->link));
  matrix3 inertia = matrix3_symmetric_part(graph, matrix3_import(self->geometry, given->inertia));
  body->inertia = matrix3_conjugate(graph, matrix3_import(self->geometry, given->axes), inertia);
  if (body->link == GROUND) return;
  tree_link *link = &self->tree->links.items[body->link];
  link->mass = expr_add(graph, link->mass, body->mass);
  link->moment = triple_add(graph, link->moment, triple_scale(graph, body->mass, body->centre));
  link->inertia =
      matrix3_add(graph, link->inertia, inertia_shift(graph, body->inertia, body->mass, (triple){0}, body->centre));
}

tree *tree_span(pool *owner, const mechanism *mechanism, importer *geometry) {
  int count = mechanism->bodies.count;
  pool *scratch = pool_child(owner);
  tree *made = NEW(owner, tree, 1);
  *made = (tree){.bodies = NEW(owner, tree_body, count),
                 .is_cut = NEW(owner, bool, mechanism->joints.count),
                 .coordinate_places = NEW(owner, int, mechanism->coordinates.count),
                 .row_places = NEW(owner, int, mechanism->constraints.count),
                 .gravity = triple_import(geometry, mechanism->gravity)};
  search self = {owner,
                 scratch,
                 mechanism,
                 geometry,
                 made,
                 NEW(scratch, int_list, count + 1),
                 .reached = NEW(scratch, bool, count + 1)};
  choose_joints(&self);
  number_unknowns(owner, mechanism, made);
  for (int k = 0; k < count; k++) add_body(&self, made->order.items[k]);
  int *depths = NEW(scratch, int, made->links.count + 1) - GROUND;
  for (int i = 0; i < made->links.count; i++) made->couplings += depths[i] = depths[made->links.items[i].parent] + 1;
  pool_free(scratch);
  return made;
}
