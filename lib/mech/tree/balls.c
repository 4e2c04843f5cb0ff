#include "mech/tree/balls.h"

#include "expr/build.h"

static quaternion quaternion_of(const node *parts) { return (quaternion){parts[0], {{parts[1], parts[2], parts[3]}}}; }

/* Within a step, q is a little off the unit sphere, and its matrix is then no rotation. That would turn a force along a
 * thin rod into a torque on its spin. One Newton step for 1/|q| leaves only the square of the miss. */
quaternion ball_attitude(graph *graph, int coordinate) {
  quaternion q = quaternion_of_variables(graph, VAR_COORDINATE, coordinate);
  node factor = expr_sub(graph, graph_constant(graph, 1.5), expr_scale(graph, 0.5, quaternion_between(graph, q, q).w));
  return (quaternion){expr_mul(graph, factor, q.w), triple_scale(graph, factor, q.v)};
}

void ball_to_speeds(graph *graph, int coordinate, double factor, node *values) {
  triple made = quaternion_between(graph, ball_attitude(graph, coordinate), quaternion_of(values)).v;
  for (int i = 0; i < 4; i++) values[i] = i < 3 ? expr_scale(graph, factor, made.at[i]) : NODE_ZERO;
}

void ball_to_rates(graph *graph, int coordinate, double factor, node *values) {
  quaternion made = quaternion_product(graph, ball_attitude(graph, coordinate),
                                       (quaternion){NODE_ZERO, {{values[0], values[1], values[2]}}});
  for (int i = 0; i < 4; i++) values[i] = expr_scale(graph, factor, quaternion_part(made, i));
}

static node *forces_on_rates(graph *graph, const tree *tree, node *forces) {
  for (const tree_link *link = tree->links.items; link < END_OF(tree->links); link++)
    if (link->kind == LINK_BALL) ball_to_rates(graph, link->coordinate, 2, forces + link->coordinate);
  return forces;
}

/* Its row is (q.q - 1)/2 = 0. */
static void add_norm_row(pool *pool, graph *graph, int row, int first, equations *out) {
  quaternion q = quaternion_of_variables(graph, VAR_COORDINATE, first);
  quaternion rate = quaternion_of_variables(graph, VAR_RATE, first);
  out->violation[row] = expr_scale(graph, 0.5, expr_sub(graph, quaternion_between(graph, q, q).w, NODE_ONE));
  out->violation_rate[row] = quaternion_between(graph, q, rate).w;
  out->bias[row] = quaternion_between(graph, rate, rate).w;
  for (int i = 0; i < 4; i++) PUSH(pool, out->jacobian, (entry){row, first + i, quaternion_part(q, i)});
}

static void convert_rows(pool *owner, pool *scratch, graph *graph, const tree *tree, const entry_list *rows,
                         equations *out) {
  node *row = NEW(scratch, node, out->n);
  bool *of_ball = NEW(scratch, bool, out->n);
  for (int j = 0; j < out->m; j++)
    for (int i = 0; i < 4 && tree->balls_of_rows[j] != DROPPED; i++) of_ball[tree->balls_of_rows[j] + i] = true;
  for (int j = 0, k = 0; j < out->m; j++) {
    if (tree->balls_of_rows[j] != DROPPED) {
      add_norm_row(owner, graph, j, tree->balls_of_rows[j], out);
      continue;
    }
    int end = k;
    bool reads_ball = false;
    for (; end < rows->count && rows->items[end].row == j; end++) reads_ball |= of_ball[rows->items[end].column];
    for (; k < end && !reads_ball; k++) PUSH(owner, out->jacobian, rows->items[k]);
    if (!reads_ball) continue;
    ZERO(row, out->n);
    for (; k < end; k++) row[rows->items[k].column] = rows->items[k].value;
    forces_on_rates(graph, tree, row);
    for (int i = 0; i < out->n; i++)
      if (row[i] != NODE_ZERO) PUSH(owner, out->jacobian, (entry){j, i, row[i]});
  }
}

/* Adds mu q (q.q'' + |q'|^2) to a ball's equations. That is 0 while its row holds, and makes its block of M definite.
 */
static void stiffen(graph *graph, int row, int first, node mu, node *mass, equations *out) {
  quaternion q = quaternion_of_variables(graph, VAR_COORDINATE, first);
  for (int i = 0; i < 4; i++) {
    node weighted = expr_mul(graph, mu, quaternion_part(q, i));
    node *own = mass + (long)(first + i) * out->n + first;
    for (int j = 0; j <= i; j++) own[j] = expr_add(graph, own[j], expr_mul(graph, weighted, quaternion_part(q, j)));
    out->force[first + i] = expr_sub(graph, out->force[first + i], expr_mul(graph, weighted, out->bias[row]));
  }
}

static void convert_mass(pool *owner, pool *scratch, graph *graph, const tree *tree, const entry_list *lower,
                         equations *out) {
  long n = out->n;
  node *half = NEW(scratch, node, n * n);
  node *mass = NEW(scratch, node, n * n);
  node *diagonal = NEW(scratch, node, n);
  for (const entry *each = lower->items; each < END_OF(*lower); each++) {
    half[each->row * n + each->column] = half[each->column * n + each->row] = each->value;
    if (each->row == each->column) diagonal[each->row] = each->value;
  }
  for (long i = 0; i < n; i++) {
    forces_on_rates(graph, tree, half + i * n);
    for (long j = 0; j < n; j++) mass[j * n + i] = half[i * n + j];
  }
  for (long i = 0; i < n; i++) forces_on_rates(graph, tree, mass + i * n);
  for (int j = 0; j < out->m; j++)
    if (tree->balls_of_rows[j] != DROPPED)
      stiffen(graph, j, tree->balls_of_rows[j], expr_sum(graph, diagonal + tree->balls_of_rows[j], 3), mass, out);
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      if (mass[i * n + j] != NODE_ZERO) PUSH(owner, out->mass, (entry){i, j, mass[i * n + j]});
}

equations equations_in_rates(pool *owner, graph *graph, const tree *tree, const equations *in_speeds) {
  equations made = *in_speeds;
  if (tree->balls == 0) return made;
  pool *scratch = pool_child(owner);
  made.mass = made.jacobian = (entry_list){0};
  made.force = forces_on_rates(graph, tree, CLONE(owner, node, made.force, made.n));
  made.momentum = forces_on_rates(graph, tree, CLONE(owner, node, made.momentum, made.n));
  convert_rows(owner, scratch, graph, tree, &in_speeds->jacobian, &made);
  if (in_speeds->mass.count) convert_mass(owner, scratch, graph, tree, &in_speeds->mass, &made);
  pool_free(scratch);
  return made;
}
