#include "mech/tree/frames.h"

#include "expr/build.h"

/* The one entry of x that is not 0, or -1. */
static int sole_entry(triple x) {
  for (int k = 0; k < 3; k++)
    if (x.at[(k + 1) % 3] == NODE_ZERO && x.at[(k + 2) % 3] == NODE_ZERO) return k;
  return -1;
}

/* Returns the link's axes, as columns in the world as built. They are the parent's if those serve, or else the world's.
 */
static matrix3 choose_axes(graph *graph, const tree_link *link, matrix3 parents, link_frame *made) {
  made->sign = NODE_ONE;
  if (link->kind == LINK_BALL) return matrix3_identity();
  const matrix3 choices[] = {parents, matrix3_identity()};
  for (int i = 0; i < COUNT_OF(choices); i++) {
    triple seen = matrix3_apply(graph, matrix3_transpose(choices[i]), link->axis);
    if ((made->axis = sole_entry(seen)) < 0) continue;
    made->sign = seen.at[made->axis];
    return choices[i];
  }
  matrix3 rows = {.rows[2] = link->axis};
  triple_complete(graph, link->axis, rows.rows);
  made->axis = 2;
  return matrix3_transpose(rows);
}

static link_frame frame_of(graph *graph, const tree_link *link, matrix3 parents, matrix3 *axes) {
  link_frame made = {link->kind, link->parent, link->coordinate, .cosine = NODE_ONE};
  *axes = choose_axes(graph, link, parents, &made);
  matrix3 inward = matrix3_transpose(*axes);
  made.twist = memcmp(axes, &parents, sizeof parents) ? matrix3_product(graph, matrix3_transpose(parents), *axes)
                                                      : matrix3_identity();
  made.offset = matrix3_apply(graph, matrix3_transpose(parents), link->offset);
  made.own = (rigid_inertia){link->mass, matrix3_apply(graph, inward, link->moment),
                             matrix3_conjugate(graph, inward, link->inertia)};
  node q = graph_variable(graph, VAR_COORDINATE, link->coordinate);
  if (link->kind == LINK_BALL) {
    made.twist = matrix3_product(graph, made.twist, quaternion_matrix(graph, ball_attitude(graph, link->coordinate)));
  } else if (link->kind == LINK_SLIDE) {
    triple along = triple_scale(graph, expr_mul(graph, made.sign, q), matrix3_identity().rows[made.axis]);
    made.offset = triple_add(graph, made.offset, matrix3_apply(graph, made.twist, along));
  } else { /* by the half angle, whose sine and cosine the quaternions need too */
    node sine = expr_unary(graph, OP_SIN, expr_scale(graph, 0.5, q));
    node twice = graph_intern(graph, OP_ADD, sine, sine); /* kept whole, or the 2 would go into every product */
    made.cosine = expr_sub(graph, NODE_ONE, expr_mul(graph, twice, sine));
    made.sine =
        expr_mul(graph, made.sign, expr_mul(graph, twice, expr_unary(graph, OP_COS, expr_scale(graph, 0.5, q))));
  }
  return made;
}

/* The part of a link's inertia that is symmetric about its axis does not feel its turn, so it may as well belong to the
 * parent (Gautier and Khalil's base parameters). The link is left with no mass and two more zeros. */
static void regroup(graph *graph, link_frame *link, link_frame *parent) {
  int i = (link->axis + 1) % 3;
  int j = (link->axis + 2) % 3;
  rigid_inertia *own = &link->own;
  rigid_inertia even = {.mass = own->mass};
  even.moment.at[link->axis] = own->moment.at[link->axis];
  even.inertia.rows[i].at[i] = even.inertia.rows[j].at[j] = own->inertia.rows[j].at[j];
  own->inertia.rows[i].at[i] = expr_sub(graph, own->inertia.rows[i].at[i], own->inertia.rows[j].at[j]);
  own->mass = own->moment.at[link->axis] = own->inertia.rows[j].at[j] = NODE_ZERO;
  link_frame unturned = *link;
  unturned.cosine = NODE_ONE;
  unturned.sine = NODE_ZERO;
  if (parent) frame_gather_inertia(graph, &unturned, even, &parent->own);
}

link_frames frames_of(pool *owner, graph *graph, const tree *tree) {
  link_frames made = {NEW(owner, link_frame, tree->links.count), tree->links.count, tree->n, tree->gravity};
  pool *scratch = pool_child(owner);
  matrix3 *axes = NEW(scratch, matrix3, made.count + 1) - GROUND;
  axes[GROUND] = matrix3_identity();
  for (int i = 0; i < made.count; i++)
    made.links[i] = frame_of(graph, &tree->links.items[i], axes[tree->links.items[i].parent], &axes[i]);
  for (link_frame *each = made.links + made.count; each-- > made.links;)
    if (each->kind == LINK_TURN) regroup(graph, each, each->parent == GROUND ? NULL : &made.links[each->parent]);
  pool_free(scratch);
  return made;
}

static triple rotate(graph *graph, const link_frame *link, node sine, triple x) {
  node *a = &x.at[(link->axis + 1) % 3];
  node *b = &x.at[(link->axis + 2) % 3];
  node first = expr_sub(graph, expr_mul(graph, link->cosine, *a), expr_mul(graph, sine, *b));
  *b = expr_add(graph, expr_mul(graph, sine, *a), expr_mul(graph, link->cosine, *b));
  *a = first;
  return x;
}

triple frame_down(graph *graph, const link_frame *link, triple x) {
  return rotate(graph, link, expr_neg(graph, link->sine), matrix3_apply(graph, matrix3_transpose(link->twist), x));
}

triple frame_up(graph *graph, const link_frame *link, triple x) {
  return matrix3_apply(graph, link->twist, rotate(graph, link, link->sine, x));
}

/* R a R^T. The block across the axis keeps its trace and its skew part, and the rest of it turns by twice the angle. */
static matrix3 rotate_matrix(graph *graph, const link_frame *link, matrix3 a) {
  int k = link->axis, i = (k + 1) % 3, j = (k + 2) % 3;
  node squared = expr_mul(graph, link->sine, link->sine);
  node mixed = expr_mul(graph, link->sine, link->cosine);
  node difference = expr_sub(graph, a.rows[i].at[i], a.rows[j].at[j]);
  node sum = a.rows[i].at[j] == a.rows[j].at[i] && !graph_is_constant(graph, a.rows[i].at[j])
                 ? graph_intern(graph, OP_ADD, a.rows[i].at[j], a.rows[i].at[j])
                 : expr_add(graph, a.rows[i].at[j], a.rows[j].at[i]);
  node along = expr_add(graph, expr_mul(graph, squared, difference), expr_mul(graph, mixed, sum));
  node across = expr_sub(graph, expr_mul(graph, mixed, difference), expr_mul(graph, squared, sum));
  triple column = rotate(graph, link, link->sine, matrix3_transpose(a).rows[k]);
  a.rows[k] = rotate(graph, link, link->sine, a.rows[k]);
  for (int row = 0; row < 3; row++) a.rows[row].at[k] = column.at[row];
  a.rows[i].at[i] = expr_sub(graph, a.rows[i].at[i], along);
  a.rows[j].at[j] = expr_add(graph, a.rows[j].at[j], along);
  a.rows[i].at[j] = expr_add(graph, a.rows[i].at[j], across);
  a.rows[j].at[i] = expr_add(graph, a.rows[j].at[i], across);
  return a;
}

matrix3 frame_matrix_up(graph *graph, const link_frame *link, matrix3 a, bool symmetric) {
  a = rotate_matrix(graph, link, a);
  return symmetric ? matrix3_conjugate(graph, link->twist, a)
                   : matrix3_product(graph, matrix3_product(graph, link->twist, a), matrix3_transpose(link->twist));
}

wrench frame_wrench_up(graph *graph, const link_frame *link, wrench load) {
  wrench made = {0};
  wrench_gather(graph, &made, (wrench){frame_up(graph, link, load.force), frame_up(graph, link, load.moment)},
                link->offset);
  return made;
}

void frame_gather_inertia(graph *graph, const link_frame *link, rigid_inertia added, rigid_inertia *parents) {
  triple moment = frame_up(graph, link, added.moment);
  matrix3 inertia =
      inertia_shift(graph, frame_matrix_up(graph, link, added.inertia, true), added.mass, moment, link->offset);
  parents->mass = expr_add(graph, parents->mass, added.mass);
  parents->moment =
      triple_add(graph, triple_add(graph, parents->moment, triple_scale(graph, added.mass, link->offset)), moment);
  parents->inertia = matrix3_add(graph, parents->inertia, inertia);
}

triple frame_vector(graph *graph, const link_frame *link, const node *speeds) {
  speeds += link->coordinate;
  if (link->kind == LINK_BALL) return (triple){{speeds[0], speeds[1], speeds[2]}};
  triple made = {0};
  made.at[link->axis] = expr_mul(graph, link->sign, *speeds);
  return made;
}

void frame_forces(graph *graph, const link_frame *link, wrench load, node *forces) {
  if (link->kind == LINK_BALL)
    COPY(forces + link->coordinate, load.moment.at, 3);
  else
    forces[link->coordinate] =
        expr_mul(graph, link->sign, (link->kind == LINK_TURN ? load.moment : load.force).at[link->axis]);
}

void balls_to_speeds(graph *graph, const link_frames *frames, double factor, node *values) {
  for (const link_frame *link = frames->links; link < frames->links + frames->count; link++)
    if (link->kind == LINK_BALL) ball_to_speeds(graph, link->coordinate, factor, values + link->coordinate);
}

void balls_to_rates(graph *graph, const link_frames *frames, double factor, node *values) {
  for (const link_frame *link = frames->links; link < frames->links + frames->count; link++)
    if (link->kind == LINK_BALL) ball_to_rates(graph, link->coordinate, factor, values + link->coordinate);
}
