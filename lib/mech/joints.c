/* The rows of each kind of joint, and its reaction. As built, every body's frame is the world's. */
#include "expr/build.h"
#include "mech/bodies.h"

typedef struct {
  mechanism *mechanism;
  graph *graph;
  const joint *joint;
  int *next; /* its next row, and its next coordinate */
  body a, b;
  triple on_a, on_b; /* where the point `at` of each body is now */
  quaternion turn;   /* the rotation of B relative to A */
  triple axis, across[2];
  int seen_from; /* the body in whose frame a point is held */
} joining;

enum { MOST_ROWS = 6 }; /* one for each freedom of a body, but a spherical joint has no angles to read */

/* The radius of the ball that shows a joint, as a share of its distance from the farther body's centre. */
static const double ball_share = 0.05;

static bool slides(joint_kind kind) {
  return kind == JOINT_PRISMATIC || kind == JOINT_CYLINDRICAL || kind == JOINT_PLANAR;
}

static void add_row(const joining *joining, node value) {
  joining->mechanism->constraints.items[joining->next[0]++].value = value;
}

static node next_freedom(const joining *joining) {
  return graph_variable(joining->graph, VAR_COORDINATE, joining->next[1]++);
}

/* Adds the row y cos(angle) - x sin(angle) = 0, which makes `angle` the direction of the vector (x, y). */
static void tie_angle(const joining *joining, node angle, node x, node y) {
  graph *graph = joining->graph;
  node along = expr_mul(graph, y, expr_unary(graph, OP_COS, angle));
  add_row(joining, expr_sub(graph, along, expr_mul(graph, x, expr_unary(graph, OP_SIN, angle))));
}

static void hold_point(const joining *joining) {
  matrix3 inward = matrix3_transpose(body_at(joining->mechanism, joining->seen_from).rotation);
  triple separation = matrix3_apply(joining->graph, inward, triple_sub(joining->graph, joining->on_b, joining->on_a));
  for (int i = 0; i < 3; i++) add_row(joining, separation.at[i]);
}

static void hold_attitude(const joining *joining) {
  for (int i = 0; i < 3; i++) add_row(joining, joining->turn.v.at[i]);
}

/* With d the separation of the two points in A's frame, and b either direction across the axis, adds the rows
 *   d.b = 0, twice;   d.axis = slide.
 * A planar joint has the other way round: d.b is a slide, twice, and d.axis = 0. */
static void allow_slide(const joining *joining) {
  graph *graph = joining->graph;
  triple offset = triple_sub(graph, joining->on_b, joining->a.position);
  triple seen = matrix3_apply(graph, matrix3_transpose(joining->a.rotation), offset);
  triple separation = triple_sub(graph, seen, triple_sub(graph, joining->joint->at, joining->a.centre));
  bool is_planar = joining->joint->kind == JOINT_PLANAR;
  for (int i = 0; i < 2; i++) {
    node across = triple_dot(graph, separation, is_planar ? joining->joint->axes[i] : joining->across[i]);
    add_row(joining, expr_sub(graph, across, is_planar ? next_freedom(joining) : NODE_ZERO));
  }
  node slide = is_planar ? NODE_ZERO : next_freedom(joining);
  add_row(joining, expr_sub(graph, triple_dot(graph, separation, joining->axis), slide));
}

/* A turn about the axis is the quaternion (cos(angle/2), axis sin(angle/2)). So two rows say that its vector part has
 * nothing across the axis, and a third reads the angle. The usual rows, which keep B's axis at right angles to two
 * directions on A, would also be met with B upside down. */
static void allow_turn(const joining *joining) {
  graph *graph = joining->graph;
  for (int i = 0; i < 2; i++) add_row(joining, triple_dot(graph, joining->turn.v, joining->across[i]));
  node half = expr_scale(graph, 0.5, next_freedom(joining));
  tie_angle(joining, half, joining->turn.w, triple_dot(graph, joining->turn.v, joining->axis));
}

/* A universal joint turns about the axis a and then about b. With c and s the cosines and sines of the half angles,
 *   turn = (c1 + a s1)(c2 + b s2) = c1 c2 + a s1 c2 + b c1 s2 + ab s1 s2.
 * The four products are found as the turn's components in the basis 1, a, b, ab. A turn has this form only if
 *   (c1 c2)(s1 s2) = (s1 c2)(c1 s2),
 * which is the first row. The first angle then follows from
 *   cos(angle) = (c1 c2)^2 + (c1 s2)^2 - (s1 c2)^2 - (s1 s2)^2,   sin(angle) = 2 ((c1 c2)(s1 c2) + (c1 s2)(s1 s2)),
 * and the second likewise. These divide by nothing, so no pose is singular. */
static void allow_two_turns(const joining *joining) {
  graph *graph = joining->graph;
  triple a = joining->axis;
  triple b = triple_unit(graph, joining->joint->axes[1]);
  triple normal = triple_cross(graph, a, b);
  triple dual = triple_scale(graph, expr_div(graph, NODE_ONE, triple_dot(graph, normal, normal)), normal);
  node s1_s2 = triple_dot(graph, joining->turn.v, dual);
  node s1_c2 = triple_dot(graph, joining->turn.v, triple_cross(graph, b, dual));
  node c1_s2 = triple_dot(graph, joining->turn.v, triple_cross(graph, dual, a));
  node c1_c2 = expr_add(graph, joining->turn.w, expr_mul(graph, triple_dot(graph, a, b), s1_s2));
  node main = expr_mul(graph, c1_c2, s1_s2);
  add_row(joining, expr_sub(graph, main, expr_mul(graph, s1_c2, c1_s2)));
  const triple cosines[] = {{{c1_c2, c1_s2}}, {{c1_c2, s1_c2}}};
  const triple sines[] = {{{s1_c2, s1_s2}}, {{c1_s2, s1_s2}}};
  for (int i = 0; i < 2; i++) {
    node angle = next_freedom(joining);
    node cosine = triple_dot(graph, cosines[i], cosines[i]);
    cosine = expr_sub(graph, cosine, triple_dot(graph, sines[i], sines[i]));
    tie_angle(joining, angle, cosine, expr_scale(graph, 2, triple_dot(graph, cosines[i], sines[i])));
  }
}

/* The joint's force and torque on B come from the generalized force G^T z of its rows. The part on the centre is the
 * force. With f the part on the quaternion q, the moment about the centre is the vector part of (f q*)/2, because a
 * small rotation d changes q by (d q)/2. If B is the ground, the reaction is minus that on A. */
static void find_reaction(const joining *joining, adjoint *by_position, joint *out) {
  graph *graph = joining->graph;
  bool on_b = joining->joint->b != GROUND;
  const body *body = on_b ? &joining->b : &joining->a;
  node rows[MOST_ROWS];
  node multipliers[MOST_ROWS];
  for (int j = 0; j < out->rows; j++) {
    rows[j] = joining->mechanism->constraints.items[out->row + j].value;
    multipliers[j] = expr_scale(graph, on_b ? 1 : -1, graph_variable(graph, VAR_MULTIPLIER, out->row + j));
  }
  pool *scratch = pool_child(joining->mechanism->pool);
  entry_list gradient = {0};
  adjoint_row(by_position, rows, multipliers, out->rows, 0, scratch, &gradient);
  node pull[BODY_COORDINATES] = {0};
  for (int k = 0; k < gradient.count; k++) {
    int own = gradient.items[k].column - body->first;
    if (own >= 0 && own < BODY_COORDINATES) pull[own] = gradient.items[k].value;
  }
  pool_free(scratch);
  out->force = (triple){{pull[0], pull[1], pull[2]}};
  triple twice = quaternion_beyond(graph, (quaternion){pull[3], {{pull[4], pull[5], pull[6]}}}, body->attitude).v;
  triple moment = triple_scale(graph, graph_constant(graph, 0.5), twice);
  if (out->kind == JOINT_SPHERICAL) return;
  triple lever = triple_sub(graph, body->position, joining->on_b);
  out->torque = triple_add(graph, moment, triple_cross(graph, lever, out->force));
}

static void sketch_line(mechanism *mechanism, triple from, triple to) {
  drawing line = drawing_new(SHAPE_LINE);
  COPY(line.numbers, from.at, 3);
  COPY(line.numbers + DRAWING_SECOND, to.at, 3);
  PUSH(mechanism->pool, mechanism->sketch, line);
}

static void sketch_joint(const joining *joining) {
  graph *graph = joining->graph;
  const joint *joint = joining->joint;
  drawing ball = drawing_new(SHAPE_BALL);
  COPY(ball.numbers, joining->on_b.at, 3);
  for (int side = 0; side < 2; side++) {
    const body *body = side ? &joining->b : &joining->a;
    if ((side ? joint->b : joint->a) == GROUND) continue;
    sketch_line(joining->mechanism, body->position, side ? joining->on_b : joining->on_a);
    node radius = expr_scale(graph, ball_share, triple_length(graph, triple_sub(graph, joint->at, body->centre)));
    ball.numbers[DRAWING_SECOND] = expr_max(graph, ball.numbers[DRAWING_SECOND], radius);
  }
  if (slides(joint->kind)) sketch_line(joining->mechanism, joining->on_a, joining->on_b);
  PUSH(joining->mechanism->pool, joining->mechanism->sketch, ball);
}

static void extend_body(mechanism *mechanism, int index, triple at) {
  if (index == GROUND) return;
  graph *graph = mechanism->graph;
  body *body = &mechanism->bodies.items[index];
  body->extent = expr_max(graph, body->extent, triple_length(graph, triple_sub(graph, at, body->centre)));
}

static joining joining_of(mechanism *mechanism, const joint *joint) {
  joining made = {mechanism, mechanism->graph, joint, .a = body_at(mechanism, joint->a),
                  .b = body_at(mechanism, joint->b)};
  made.on_a = body_point(made.graph, &made.a, joint->at);
  made.on_b = body_point(made.graph, &made.b, joint->at);
  return made;
}

static void write_rows(mechanism *mechanism, joint *joint, int seen_from, adjoint *by_position) {
  graph *graph = mechanism->graph;
  joint_kind kind = joint->kind;
  joining joining = joining_of(mechanism, joint);
  joining.seen_from = seen_from;
  joining.next = (int[]){joint->row, joint->first};
  joining.turn = quaternion_between(graph, joining.a.attitude, joining.b.attitude);
  if (kind != JOINT_SPHERICAL && kind != JOINT_FIXED) {
    joining.axis = triple_unit(graph, joint->axes[kind == JOINT_PLANAR ? 2 : 0]);
    triple_complete(graph, joining.axis, joining.across);
  }
  if (kind == JOINT_REVOLUTE || kind == JOINT_CYLINDRICAL) allow_turn(&joining);
  if (kind == JOINT_PRISMATIC || kind == JOINT_FIXED) hold_attitude(&joining);
  if (kind == JOINT_UNIVERSAL) allow_two_turns(&joining);
  (slides(kind) ? allow_slide : hold_point)(&joining);
  if (kind == JOINT_PLANAR) allow_turn(&joining);
  find_reaction(&joining, by_position, joint);
}

int joint_point_axis(const joint *joint, int row) {
  return slides(joint->kind) ? -1 : row - (joint->row + joint->rows - 3);
}

void joints_write_rows(mechanism *mechanism, const bool *chosen, const int *seen_from) {
  pool *scratch = pool_child(mechanism->pool);
  adjoint *by_position = adjoint_new(scratch, mechanism->graph, ON(VAR_COORDINATE), NULL);
  for (int i = 0; i < mechanism->joints.count; i++)
    if (!chosen || chosen[i])
      write_rows(mechanism, &mechanism->joints.items[i], seen_from ? seen_from[i] : GROUND, by_position);
  pool_free(scratch);
}

static void set_axes(graph *graph, const joint_plan *plan, triple axes[3]) {
  axes[0] = plan->axis;
  axes[1] = plan->kind == JOINT_UNIVERSAL ? plan->axis2 : plan->axis;
  if (plan->kind != JOINT_PLANAR) return;
  axes[2] = triple_unit(graph, plan->axis);
  axes[1] = triple_unit(graph, triple_cross(graph, plan->axis, plan->axis2));
  axes[0] = triple_cross(graph, axes[1], axes[2]);
}

int joint_add(mechanism *mechanism, const joint_plan *plan) {
  static const char *const members[][4] = {[JOINT_REVOLUTE] = {"angle"},
                                           [JOINT_PRISMATIC] = {"slide"},
                                           [JOINT_CYLINDRICAL] = {"angle", "slide"},
                                           [JOINT_UNIVERSAL] = {"angle", "angle2"},
                                           [JOINT_PLANAR] = {"slide", "slide2", "angle"},
                                           [JOINT_FIXED] = {NULL}};
  int index = mechanism->joints.count;
  joint made = {.label = plan->label,
                .kind = plan->kind,
                .a = plan->a,
                .b = plan->b,
                .at = plan->at,
                .first = mechanism->coordinates.count,
                .row = mechanism->constraints.count,
                .rows = plan->kind == JOINT_SPHERICAL ? 3 : MOST_ROWS,
                .force = mechanism_add_found(mechanism, (found_value){FOUND_IS_FORCE, .owner = index})};
  set_axes(mechanism->graph, plan, made.axes);
  if (plan->kind != JOINT_SPHERICAL)
    made.torque = mechanism_add_found(mechanism, (found_value){FOUND_IS_TORQUE, .owner = index});
  for (const char *const *member = members[plan->kind]; *member; member++, made.freedoms++)
    mechanism_add_coordinate(mechanism, &made.label, *member, strstr(*member, "angle") ? ROLE_ANGLE : ROLE_SLIDE,
                             NODE_ZERO);
  for (int j = 0; j < made.rows; j++) mechanism_add_inner_row(mechanism, &made.label);
  extend_body(mechanism, plan->a, plan->at);
  extend_body(mechanism, plan->b, plan->at);
  joining joining = joining_of(mechanism, &made);
  sketch_joint(&joining);
  PUSH(mechanism->pool, mechanism->joints, made);
  return index;
}
