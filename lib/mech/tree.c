#include "mech/tree.h"

#include "expr/build.h"
#include "mech/bodies.h"

static int root_of(int *parent, int vertex) {
  while (parent[vertex] != vertex) vertex = parent[vertex] = parent[parent[vertex]];
  return vertex;
}

/* Union-find over the other joints. The ground is vertex 0, and a set's root is its lowest vertex. */
branch branch_of(pool *pool, const mechanism *mechanism, const joint *cut) {
  int *parent = NEW(pool, int, mechanism->bodies.count + 1);
  for (int i = 0; i <= mechanism->bodies.count; i++) parent[i] = i;
  for (const joint *each = mechanism->joints.items; each < END_OF(mechanism->joints); each++) {
    int a = root_of(parent, each->a + 1);
    int b = root_of(parent, each->b + 1);
    if (each != cut) parent[a > b ? a : b] = a > b ? b : a;
  }
  int a = root_of(parent, cut->a + 1);
  int b = root_of(parent, cut->b + 1);
  branch made = {(b > a) - (b < a), NEW(pool, bool, mechanism->bodies.count)};
  for (int i = 0; i < mechanism->bodies.count; i++) made.moves[i] = root_of(parent, i + 1) == (a > b ? a : b);
  return made;
}

const joint *joint_of_coordinate(const mechanism *mechanism, int index) {
  for (const joint *each = mechanism->joints.items; each < END_OF(mechanism->joints); each++)
    if (index >= each->first && index < each->first + each->freedoms) return each;
  return NULL;
}

static const variable_kind orders[] = {VAR_COORDINATE, VAR_RATE, VAR_ACCELERATION};

/* A coordinate x changes by J(q) for a unit of the joint's. Then x' = J q' and x'' = J q'' + J' q', so derivative j of
 * x changes by (j choose k) times derivative j - k of J, for a unit of the joint's derivative k. */
static void set_change(tangent *made, tangent *in_time, int k, int coordinate, node change) {
  for (int j = k; j < COUNT_OF(orders); j++) {
    if (j > k) change = tangent_of(in_time, change);
    map_set(&made->done, graph_variable(made->graph, orders[j], coordinate),
            expr_scale(made->graph, k == 1 ? j : 1, change));
  }
}

/* A turn about the unit axis w through o moves a centre p by w x (p - o), and a quaternion q by (w q)/2. */
tangent *tangent_along_joint(pool *pool, const mechanism *mechanism, const joint *joint, branch branch, node variable,
                             tangent *in_time) {
  graph *graph = mechanism->graph;
  node_record by = graph_at(graph, variable);
  int order = by.a == VAR_COORDINATE ? 0 : by.a == VAR_RATE ? 1 : 2;
  tangent *made = tangent_new(pool, graph, ON(VAR_COORDINATE) | ON(VAR_RATE) | ON(VAR_ACCELERATION));
  map_set(&made->done, variable, NODE_ONE);
  bool second = joint->kind == JOINT_UNIVERSAL && by.b > joint->first;
  bool turns = mechanism->coordinates.items[by.b].role == ROLE_ANGLE;
  body holder = body_at(mechanism, second ? joint->b : joint->a);
  triple axis = matrix3_apply(graph, holder.rotation, triple_unit(graph, joint->axes[second]));
  axis = triple_scale(graph, graph_constant(graph, branch.sign), axis);
  triple origin = body_point(graph, &holder, joint->at);
  quaternion half = {NODE_ZERO, triple_scale(graph, graph_constant(graph, 0.5), axis)};
  for (int i = 0; i < mechanism->bodies.count; i++) {
    const body *each = &mechanism->bodies.items[i];
    if (!branch.moves[i]) continue;
    triple shift = turns ? triple_cross(graph, axis, triple_sub(graph, each->position, origin)) : axis;
    quaternion turn = turns ? quaternion_product(graph, half, each->attitude) : (quaternion){0};
    const node changes[BODY_COORDINATES] = {shift.at[0],  shift.at[1],  shift.at[2], turn.w,
                                            turn.v.at[0], turn.v.at[1], turn.v.at[2]};
    for (int k = 0; k < BODY_COORDINATES; k++) set_change(made, in_time, order, each->first + k, changes[k]);
  }
  return made;
}
