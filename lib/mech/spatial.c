#include "mech/spatial.h"

#include "expr/build.h"

triple triple_of_variables(graph *graph, variable_kind kind, int first) {
  triple made;
  for (int i = 0; i < 3; i++) made.at[i] = graph_variable(graph, kind, first + i);
  return made;
}

triple triple_import(importer *importer, triple a) {
  for (int i = 0; i < 3; i++) a.at[i] = import(importer, a.at[i]);
  return a;
}

triple triple_add(graph *graph, triple a, triple b) {
  for (int i = 0; i < 3; i++) a.at[i] = expr_add(graph, a.at[i], b.at[i]);
  return a;
}

triple triple_sub(graph *graph, triple a, triple b) {
  for (int i = 0; i < 3; i++) a.at[i] = expr_sub(graph, a.at[i], b.at[i]);
  return a;
}

triple triple_neg(graph *graph, triple a) { return triple_scale(graph, graph_constant(graph, -1), a); }

triple triple_scale(graph *graph, node factor, triple a) {
  for (int i = 0; i < 3; i++) a.at[i] = expr_mul(graph, factor, a.at[i]);
  return a;
}

/* a b + sign c d */
static node two_products(graph *graph, node a, node b, double sign, node c, node d) {
  node first = expr_mul(graph, a, b);
  return expr_add(graph, first, expr_scale(graph, sign, expr_mul(graph, c, d)));
}

triple triple_cross(graph *graph, triple a, triple b) {
  triple made;
  for (int i = 0; i < 3; i++)
    made.at[i] = two_products(graph, a.at[(i + 1) % 3], b.at[(i + 2) % 3], -1, a.at[(i + 2) % 3], b.at[(i + 1) % 3]);
  return made;
}

node triple_dot(graph *graph, triple a, triple b) {
  node first = two_products(graph, a.at[0], b.at[0], 1, a.at[1], b.at[1]);
  return expr_add(graph, first, expr_mul(graph, a.at[2], b.at[2]));
}

node triple_length(graph *graph, triple a) { return expr_unary(graph, OP_NORM, triple_dot(graph, a, a)); }

triple triple_unit(graph *graph, triple a) {
  node length = triple_length(graph, a);
  for (int i = 0; i < 3; i++) a.at[i] = expr_div(graph, a.at[i], length);
  return a;
}

/* A Householder reflection takes -z or +z to the axis, and so takes x to a unit vector across it. Of the two, the one
 * that is farther from the axis is used, so that the mirror's normal is never short. */
void triple_complete(graph *graph, triple axis, triple across[2]) {
  node below = expr_less(graph, axis.at[2], NODE_ZERO);
  triple normal = axis;
  normal.at[2] = expr_add(graph, axis.at[2], expr_sub(graph, NODE_ONE, expr_scale(graph, 2, below)));
  node share = expr_div(graph, expr_scale(graph, 2, axis.at[0]), triple_dot(graph, normal, normal));
  across[0] = triple_sub(graph, (triple){{NODE_ONE}}, triple_scale(graph, share, normal));
  across[1] = triple_cross(graph, axis, across[0]);
}

matrix3 matrix3_identity(void) {
  matrix3 made = {0};
  for (int i = 0; i < 3; i++) made.rows[i].at[i] = NODE_ONE;
  return made;
}

matrix3 matrix3_transpose(matrix3 a) {
  matrix3 made;
  for (int i = 0; i < 9; i++) made.rows[i / 3].at[i % 3] = a.rows[i % 3].at[i / 3];
  return made;
}

triple matrix3_apply(graph *graph, matrix3 a, triple x) {
  triple made;
  for (int i = 0; i < 3; i++) made.at[i] = triple_dot(graph, a.rows[i], x);
  return made;
}

matrix3 matrix3_product(graph *graph, matrix3 a, matrix3 b) {
  for (int i = 0; i < 3; i++) a.rows[i] = matrix3_apply(graph, matrix3_transpose(b), a.rows[i]);
  return a;
}

matrix3 matrix3_import(importer *importer, matrix3 a) {
  for (int i = 0; i < 3; i++) a.rows[i] = triple_import(importer, a.rows[i]);
  return a;
}

matrix3 matrix3_add(graph *graph, matrix3 a, matrix3 b) {
  for (int i = 0; i < 3; i++) a.rows[i] = triple_add(graph, a.rows[i], b.rows[i]);
  return a;
}

matrix3 matrix3_symmetric_part(graph *graph, matrix3 a) {
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < i; j++)
      a.rows[i].at[j] = a.rows[j].at[i] = expr_scale(graph, 0.5, expr_add(graph, a.rows[i].at[j], a.rows[j].at[i]));
  return a;
}

matrix3 matrix3_conjugate(graph *graph, matrix3 by, matrix3 symmetric) {
  matrix3 half = matrix3_product(graph, by, symmetric);
  for (int i = 0; i < 3; i++)
    for (int j = 0; j <= i; j++)
      symmetric.rows[i].at[j] = symmetric.rows[j].at[i] = triple_dot(graph, half.rows[i], by.rows[j]);
  return symmetric;
}

/* With r the lever and g = moment + m r/2, it gains 2 (r.g) I - r g^T - g r^T. */
matrix3 inertia_shift(graph *graph, matrix3 inertia, node mass, triple moment, triple lever) {
  triple mean = triple_add(graph, moment, triple_scale(graph, expr_scale(graph, 0.5, mass), lever));
  const node *r = lever.at, *g = mean.at;
  for (int i = 0; i < 3; i++) {
    int j = (i + 1) % 3, k = (i + 2) % 3;
    inertia.rows[i].at[i] =
        expr_add(graph, inertia.rows[i].at[i], expr_scale(graph, 2, two_products(graph, r[j], g[j], 1, r[k], g[k])));
    inertia.rows[j].at[k] = inertia.rows[k].at[j] =
        expr_sub(graph, inertia.rows[j].at[k], two_products(graph, r[j], g[k], 1, r[k], g[j]));
  }
  return inertia;
}

node matrix3_trace(graph *graph, matrix3 a) {
  return expr_add(graph, expr_add(graph, a.rows[0].at[0], a.rows[1].at[1]), a.rows[2].at[2]);
}

/* The eigenvalues of a symmetric matrix are real. So by Descartes' rule of signs, none is negative exactly if no
 * coefficient of det(a + x I) is. Those are the trace, the trace of the cofactors, and the determinant. */
node matrix3_is_semidefinite(graph *graph, matrix3 a, node shift) {
  for (int i = 0; i < 3; i++) a.rows[i].at[i] = expr_add(graph, a.rows[i].at[i], shift);
  matrix3 cofactors;
  for (int i = 0; i < 3; i++) cofactors.rows[i] = triple_cross(graph, a.rows[(i + 1) % 3], a.rows[(i + 2) % 3]);
  node negative = expr_less(graph, matrix3_trace(graph, a), NODE_ZERO);
  negative = expr_or(graph, negative, expr_less(graph, matrix3_trace(graph, cofactors), NODE_ZERO));
  negative = expr_or(graph, negative, expr_less(graph, triple_dot(graph, a.rows[0], cofactors.rows[0]), NODE_ZERO));
  return expr_not(graph, negative);
}

quaternion quaternion_of_variables(graph *graph, variable_kind kind, int first) {
  node w = graph_variable(graph, kind, first);
  return (quaternion){w, triple_of_variables(graph, kind, first + 1)};
}

quaternion quaternion_product(graph *graph, quaternion a, quaternion b) {
  quaternion made = {.w = expr_mul(graph, a.w, b.w), .v = triple_cross(graph, a.v, b.v)};
  made.w = expr_sub(graph, made.w, triple_dot(graph, a.v, b.v));
  for (int i = 0; i < 3; i++)
    made.v.at[i] = expr_add(graph, made.v.at[i], two_products(graph, a.w, b.v.at[i], 1, b.w, a.v.at[i]));
  return made;
}

static quaternion conjugate(graph *graph, quaternion q) { return (quaternion){q.w, triple_neg(graph, q.v)}; }

quaternion quaternion_between(graph *graph, quaternion a, quaternion b) {
  return quaternion_product(graph, conjugate(graph, a), b);
}

quaternion quaternion_beyond(graph *graph, quaternion a, quaternion b) {
  return quaternion_product(graph, a, conjugate(graph, b));
}

matrix3 quaternion_matrix(graph *graph, quaternion q) {
  const node *v = q.v.at;
  matrix3 made;
  for (int i = 0; i < 3; i++) {
    int j = (i + 1) % 3;
    int k = (i + 2) % 3;
    node squares = two_products(graph, v[j], v[j], 1, v[k], v[k]);
    made.rows[i].at[i] = expr_sub(graph, NODE_ONE, expr_scale(graph, 2, squares));
    made.rows[i].at[j] = expr_scale(graph, 2, two_products(graph, v[i], v[j], -1, q.w, v[k]));
    made.rows[j].at[i] = expr_scale(graph, 2, two_products(graph, v[i], v[j], 1, q.w, v[k]));
  }
  return made;
}

quaternion quaternion_from_rpy(graph *graph, triple rpy) {
  quaternion made = {.w = NODE_ONE};
  for (int i = 0; i < 3; i++) {
    node half = expr_scale(graph, 0.5, rpy.at[i]);
    quaternion turn = {.w = expr_unary(graph, OP_COS, half)};
    turn.v.at[i] = expr_unary(graph, OP_SIN, half);
    made = quaternion_product(graph, turn, made);
  }
  return made;
}

/* For q = (w, x, y, z), take the complex numbers
 *   a + ib = (w - y) + i(z + x),   with the argument (yaw + roll)/2,
 *   c + id = (w + y) + i(z - x),   with the argument (yaw - roll)/2.
 * Their product gives the yaw, and their quotient the roll.
 *
 * At a pitch of 90 degrees, one of the two numbers is only rounding. Whatever its argument, the three angles still give
 * the right attitude, as long as it is not exactly 0. `off_zero`, far below rounding, sees to that. */
triple quaternion_rpy(graph *graph, quaternion q) {
  const node *v = q.v.at;
  node off_zero = graph_constant(graph, 1e-30);
  node a = expr_add(graph, expr_sub(graph, q.w, v[1]), off_zero);
  node b = expr_add(graph, v[2], v[0]);
  node c = expr_add(graph, expr_add(graph, q.w, v[1]), off_zero);
  node d = expr_sub(graph, v[2], v[0]);
  triple heading = {0};
  heading.at[0] = two_products(graph, a, c, -1, b, d);
  heading.at[1] = two_products(graph, b, c, 1, a, d);
  node roll_sine = two_products(graph, b, c, -1, a, d);
  node pitch_sine = expr_scale(graph, 2, two_products(graph, q.w, v[1], -1, v[0], v[2]));
  triple made;
  made.at[0] = expr_binary(graph, OP_ATAN2, roll_sine, two_products(graph, a, c, 1, b, d));
  made.at[1] = expr_binary(graph, OP_ATAN2, pitch_sine, triple_length(graph, heading));
  made.at[2] = expr_binary(graph, OP_ATAN2, heading.at[1], heading.at[0]);
  return made;
}
