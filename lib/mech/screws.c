#include "mech/screws.h"

#include "base/random.h"
#include "expr/build.h"
#include "expr/least_squares.h"
#include "mech/bodies.h"

/* Tikhonov's damping, which makes the columns independent where a freedom is idle. Its square is rounding. */
static const double damping = 1e-8;

static const variable_kind orders[] = {VAR_COORDINATE, VAR_RATE, VAR_ACCELERATION};

typedef struct {
  triple omega, velocity;
} twist;

static triple centre_of(const mechanism *mechanism, const joint *joint) {
  body holder = body_at(mechanism, joint->kind == JOINT_PLANAR ? joint->b : joint->a); /* its turn follows its slides */
  return body_point(mechanism->graph, &holder, joint->at);
}

static void add_screws(pool *pool, joint_motion *self, int member) {
  const mechanism *mechanism = self->mechanism;
  const joint *joint = self->branch.members.items[member].joint;
  triple origin = centre_of(mechanism, joint);
  for (int i = 0; i < 3 && joint->kind == JOINT_SPHERICAL && self->branch.members.items[member].sign; i++)
    PUSH(pool, self->screws, (screw){member, -1, true, matrix3_identity().rows[i], .origin = origin});
  for (int i = 0; i < joint->freedoms; i++) {
    bool second = joint->kind == JOINT_UNIVERSAL && i;
    matrix3 rotation = body_at(mechanism, second ? joint->b : joint->a).rotation;
    triple axis = matrix3_apply(mechanism->graph, rotation, triple_unit(mechanism->graph, joint->axes[i]));
    bool turns = mechanism->coordinates.items[joint->first + i].role == ROLE_ANGLE;
    PUSH(pool, self->screws, (screw){member, joint->first + i, turns, axis, .origin = origin});
  }
}

/* The root mean square of the distances from the joints to their bodies' centres, or 1 if that is 0. */
static node length_of(const joint_motion *self) {
  graph *graph = self->mechanism->graph;
  node sum = NODE_ZERO;
  for (int k = 0; k < 2 * self->branch.members.count; k++) {
    const joint *joint = self->branch.members.items[k / 2].joint;
    int end = k % 2 ? joint->b : joint->a;
    if (end == GROUND) continue;
    triple lever = triple_sub(graph, joint->at, self->mechanism->bodies.items[end].centre);
    sum = expr_add(graph, sum, triple_dot(graph, lever, lever));
  }
  node length = expr_unary(graph, OP_NORM, expr_scale(graph, 0.5 / self->branch.members.count, sum));
  node is_set = expr_mul(graph, length, expr_unary(graph, OP_INVERSE, length));
  return expr_add(graph, length, expr_sub(graph, NODE_ONE, is_set));
}

static node unit_of(const joint_motion *self, const screw *screw) { return screw->turns ? NODE_ONE : self->length; }

/* Of the point `at`. */
static twist twist_of(graph *graph, const screw *screw, node speed, triple at) {
  triple along = triple_scale(graph, speed, screw->axis);
  if (!screw->turns) return (twist){.velocity = along};
  return (twist){along, triple_cross(graph, along, triple_sub(graph, at, screw->origin))};
}

/* A cut ball joint allows any turn, so its loop has only the rows for its centre. */
static int rows_of(const branch_member *member) {
  return member->sign ? 0 : member->joint->kind == JOINT_SPHERICAL ? 3 : 6;
}

/* Writes the rows of the loop that `cut` closes: the twist of its B, less that of its A and its own, is 0. */
static void write_loop(pool *pool, const joint_motion *self, int cut, node *const *columns, long row) {
  graph *graph = self->mechanism->graph;
  const branch_member *members = self->branch.members.items;
  const joint *joint = members[cut].joint;
  int *senses = NEW(pool, int, self->branch.members.count);
  senses[cut] = -1;
  for (int k = self->branch.carriers[joint->b]; k != UNCARRIED; k = members[k].parent) senses[k] += members[k].sign;
  for (int k = self->branch.carriers[joint->a]; k != UNCARRIED; k = members[k].parent) senses[k] -= members[k].sign;
  triple at = centre_of(self->mechanism, joint);
  node per_length = expr_div(graph, NODE_ONE, self->length);
  for (int k = 0; k < self->screws.count; k++) {
    const screw *each = &self->screws.items[k];
    if (!columns[k] || !senses[each->member]) continue;
    twist unit = twist_of(graph, each, graph_constant(graph, senses[each->member]), at);
    if (each->turns) unit.velocity = triple_scale(graph, per_length, unit.velocity);
    COPY(columns[k] + row, unit.velocity.at, 3);
    if (rows_of(&members[cut]) > 3) COPY(columns[k] + row + 3, unit.omega.at, 3);
  }
}

/* With A the columns of the unknown speeds, a that of the moved screw, and d the damping, solves by least squares
 *   [A; d I] x = [a; 0]   and   [A; d I] y = [0; d w].
 * Then -x holds the speeds, and y is the part of the arbitrary vector w that A does not resist. */
static void close_loops(pool *pool, joint_motion *self, int moved, const bool *named) {
  graph *graph = self->mechanism->graph;
  screw *screws = self->screws.items;
  int_list unknown = {0};
  for (int k = self->screws.count - 1; k >= 0; k--) /* from the leaves, which keeps the most zeros */
    if (screws[k].coordinate < 0 || !named[screws[k].coordinate]) PUSH(pool, unknown, k);
  long closing = 0;
  for (int k = 0; k < self->branch.members.count; k++) closing += rows_of(&self->branch.members.items[k]);
  long rows = closing + unknown.count;
  node *matrix = NEW(pool, node, rows * (unknown.count + 2));
  node **columns = NEW(pool, node *, self->screws.count);
  node *side = columns[moved] = matrix + rows * unknown.count;
  uint64_t seed = 1;
  for (int j = 0; j < unknown.count; j++) {
    columns[unknown.items[j]] = matrix + rows * j;
    matrix[rows * j + closing + j] = graph_constant(graph, damping);
    side[rows + closing + j] = graph_constant(graph, damping * (1 + random_signed(&seed) / 2));
  }
  for (int k = 0, row = 0; k < self->branch.members.count; row += rows_of(&self->branch.members.items[k++]))
    if (!self->branch.members.items[k].sign) write_loop(pool, self, k, columns, row);
  const node *x = expr_least_squares(pool, graph, matrix, rows, unknown.count, 2);
  self->misfit = expr_dot(graph, side, side, closing);
  for (int j = 0; j < unknown.count; j++) {
    screw *each = &screws[unknown.items[j]];
    node unit = unit_of(self, each);
    node ratio = each->turns == screws[moved].turns ? NODE_ONE : expr_div(graph, unit, unit_of(self, &screws[moved]));
    each->speed = expr_neg(graph, expr_mul(graph, x[j], ratio));
    each->idle_speed = expr_mul(graph, x[unknown.count + j], unit);
  }
}

static int order_of(node_record variable) { return variable.a == VAR_COORDINATE ? 0 : variable.a == VAR_RATE ? 1 : 2; }

joint_motion joint_motion_of(pool *pool, const mechanism *mechanism, branch branch, node variable, const bool *named) {
  node_record by = graph_at(mechanism->graph, variable);
  joint_motion made = {mechanism, branch, .order = order_of(by)};
  for (int k = 0; k < branch.members.count; k++) add_screws(pool, &made, k);
  for (int k = 0; k < made.screws.count; k++) {
    if (made.screws.items[k].coordinate != by.b) continue;
    made.screws.items[k].speed = NODE_ONE;
    if (!branch_has_loops(&branch)) break;
    made.length = length_of(&made);
    close_loops(pool, &made, k, named);
  }
  return made;
}

/* A coordinate x changes by J(q) for a unit of the joint's. Then x' = J q' and x'' = J q'' + J' q', so derivative j of
 * x changes by (j choose k) times derivative j - k of J, for a unit of the joint's derivative k. */
static void set_change(tangent *made, tangent *in_time, int k, int coordinate, node change) {
  for (int j = k; j < COUNT_OF(orders) && (j == k || in_time); j++) {
    if (j > k) change = tangent_of(in_time, change);
    map_set(&made->done, graph_variable(made->graph, orders[j], coordinate),
            expr_scale(made->graph, k == 1 ? j : 1, change));
  }
}

/* Of what each member carries, at the point `at`. */
static twist *carried_twists(pool *pool, const joint_motion *self, bool idle, triple at) {
  graph *graph = self->mechanism->graph;
  twist *made = NEW(pool, twist, self->branch.members.count);
  const screw *each = self->screws.items;
  for (int k = 0; k < self->branch.members.count && self->branch.members.items[k].sign; k++) {
    branch_member member = self->branch.members.items[k];
    if (member.parent != UNCARRIED) made[k] = made[member.parent];
    for (; each < END_OF(self->screws) && each->member == k; each++) {
      twist own = twist_of(graph, each, expr_scale(graph, member.sign, idle ? each->idle_speed : each->speed), at);
      made[k].omega = triple_add(graph, made[k].omega, own.omega);
      made[k].velocity = triple_add(graph, made[k].velocity, own.velocity);
    }
  }
  return made;
}

/* A twist (w, v) at o moves a centre p by v + w x (p - o), and a quaternion q by (w q)/2. */
tangent *joint_motion_tangent(pool *pool, const joint_motion *motion, bool idle, tangent *in_time) {
  const mechanism *mechanism = motion->mechanism;
  graph *graph = mechanism->graph;
  tangent *made = tangent_new(pool, graph, ON_MOTION);
  for (const screw *each = motion->screws.items; each < END_OF(motion->screws); each++)
    if (each->coordinate >= 0)
      set_change(made, in_time, motion->order, each->coordinate, idle ? each->idle_speed : each->speed);
  triple origin = centre_of(mechanism, motion->branch.members.items[0].joint);
  const twist *twists = carried_twists(pool, motion, idle, origin);
  for (int i = 0; i < mechanism->bodies.count; i++) {
    const body *each = &mechanism->bodies.items[i];
    if (motion->branch.carriers[i] == UNCARRIED) continue;
    twist own = twists[motion->branch.carriers[i]];
    triple swing = triple_cross(graph, own.omega, triple_sub(graph, each->position, origin));
    triple shift = triple_add(graph, own.velocity, swing);
    quaternion half = {NODE_ZERO, triple_scale(graph, graph_constant(graph, 0.5), own.omega)};
    quaternion turn = quaternion_product(graph, half, each->attitude);
    for (int k = 0; k < BODY_COORDINATES; k++)
      set_change(made, in_time, motion->order, each->first + k, k < 3 ? shift.at[k] : quaternion_part(turn, k - 3));
  }
  return made;
}

static node size_of(const joint_motion *self, int coordinate) {
  role role = self->mechanism->coordinates.items[coordinate].role;
  return role == ROLE_CENTRE || role == ROLE_SLIDE ? self->length : NODE_ONE;
}

/* The sum of the squares of the bodies' rates or accelerations, each over its size. */
static node squared_pace(const joint_motion *self, variable_kind kind) {
  graph *graph = self->mechanism->graph;
  node sum = NODE_ZERO;
  for (int i = 0; i < self->mechanism->bodies.count; i++)
    for (int k = 0; k < BODY_COORDINATES && self->branch.carriers[i] != UNCARRIED; k++) {
      int coordinate = self->mechanism->bodies.items[i].first + k;
      node pace = expr_div(graph, graph_variable(graph, kind, coordinate), size_of(self, coordinate));
      sum = expr_add(graph, sum, expr_mul(graph, pace, pace));
    }
  return sum;
}

node joint_motion_reach(pool *pool, const joint_motion *motion, const tangent *along, node f) {
  graph *graph = motion->mechanism->graph;
  node reach = NODE_ZERO;
  node weight = NODE_ONE; /* a change of a higher derivative goes with a power of the pace */
  for (int j = motion->order; j < COUNT_OF(orders); j++) {
    entry_list slopes = expr_jacobian(pool, graph, &f, 1, ON(orders[j]), NULL);
    for (const entry *each = slopes.items; each < END_OF(slopes); each++) {
      if (map_get(&along->done, graph_variable(graph, orders[j], each->column)) <= NODE_ZERO) continue;
      node change = expr_mul(graph, each->value, size_of(motion, each->column));
      reach = expr_add(graph, reach, expr_mul(graph, weight, expr_mul(graph, change, change)));
    }
    weight = j == motion->order ? squared_pace(motion, VAR_RATE)
                                : expr_add(graph, expr_mul(graph, weight, weight), squared_pace(motion, orders[2]));
  }
  return reach;
}
