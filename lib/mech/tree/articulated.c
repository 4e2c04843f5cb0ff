/* The articulated-body recursion. It is Gaussian elimination from the leaves in: each link removes its freedoms from
 * the 6 by 6 inertia of all that it carries, and hands the rest to its parent. */
#include "expr/build.h"
#include "mech/tree/recursions.h"

enum { ANGULAR = 0, LINEAR = 3, SPATIAL = 6 };

/* The wrench that the subtree needs is inertia * (alpha, acceleration) + rest. */
typedef struct {
  node inertia[SPATIAL][SPATIAL], rest[SPATIAL];
} articulated;

/* A freedom's change is `free` - gains . (alpha, acceleration). */
typedef struct {
  node gains[SPATIAL], free;
} response;

static matrix3 block_of(const articulated *body, int row, int column) {
  matrix3 made;
  for (int i = 0; i < 9; i++) made.rows[i / 3].at[i % 3] = body->inertia[row + i / 3][column + i % 3];
  return made;
}

/* Of a block on the diagonal, only the upper triangle is read. */
static void add_block(graph *graph, articulated *body, int row, int column, matrix3 added) {
  for (int i = row; i < row + 3; i++)
    for (int j = i > column ? i : column; j < column + 3; j++)
      body->inertia[i][j] = body->inertia[j][i] =
          expr_add(graph, body->inertia[i][j], added.rows[i - row].at[j - column]);
}

/* lever x each column */
static matrix3 crossed(graph *graph, triple lever, matrix3 a) {
  a = matrix3_transpose(a);
  for (int i = 0; i < 3; i++) a.rows[i] = triple_cross(graph, lever, a.rows[i]);
  return matrix3_transpose(a);
}

static void add_rigid(graph *graph, articulated *body, const rigid_inertia *own) {
  add_block(graph, body, ANGULAR, ANGULAR, own->inertia);
  add_block(graph, body, ANGULAR, LINEAR, crossed(graph, own->moment, matrix3_identity()));
  for (int i = LINEAR; i < SPATIAL; i++) body->inertia[i][i] = own->mass;
}

/* With the blocks [A B; B^T C] and r x = R, the shifted ones are B + R C, and A + R B^T + (R (B + R C)^T)^T. */
static void hand_up(graph *graph, const link_frame *link, const articulated *body, articulated *parent) {
  matrix3 A = frame_matrix_up(graph, link, block_of(body, ANGULAR, ANGULAR), true);
  matrix3 B = frame_matrix_up(graph, link, block_of(body, ANGULAR, LINEAR), false);
  matrix3 C = frame_matrix_up(graph, link, block_of(body, LINEAR, LINEAR), true);
  matrix3 shifted = matrix3_add(graph, B, crossed(graph, link->offset, C));
  A = matrix3_add(graph, A, crossed(graph, link->offset, matrix3_transpose(B)));
  A = matrix3_add(graph, A, matrix3_transpose(crossed(graph, link->offset, matrix3_transpose(shifted))));
  add_block(graph, parent, ANGULAR, ANGULAR, A);
  add_block(graph, parent, ANGULAR, LINEAR, shifted);
  add_block(graph, parent, LINEAR, LINEAR, C);
  const node *rest = body->rest;
  wrench load = frame_wrench_up(graph, link, (wrench){{{rest[3], rest[4], rest[5]}}, {{rest[0], rest[1], rest[2]}}});
  for (int i = 0; i < SPATIAL; i++)
    parent->rest[i] = expr_add(graph, parent->rest[i], i < LINEAR ? load.moment.at[i] : load.force.at[i - LINEAR]);
}

/* With no mass added to the freedom, its own row is left exactly 0, and only its force is handed on. */
static response eliminate(graph *graph, articulated *body, int k, node added, node force) {
  node column[SPATIAL];
  COPY(column, body->inertia[k], SPATIAL);
  node inverse = expr_div(graph, NODE_ONE, expr_add(graph, column[k], added));
  response made = {.free = expr_mul(graph, expr_sub(graph, force, body->rest[k]), inverse)};
  bool exact = added == NODE_ZERO;
  for (int i = 0; i < SPATIAL; i++) {
    made.gains[i] = exact && i == k ? NODE_ONE : expr_mul(graph, column[i], inverse);
    body->rest[i] = exact && i == k ? force : expr_add(graph, body->rest[i], expr_mul(graph, column[i], made.free));
    for (int j = i; j < SPATIAL; j++)
      body->inertia[i][j] = body->inertia[j][i] =
          exact && (i == k || j == k) ? NODE_ZERO
                                      : expr_sub(graph, body->inertia[i][j], expr_mul(graph, made.gains[i], column[j]));
  }
  return made;
}

static int place_of(const link_frame *link, int freedom) {
  return link->kind == LINK_BALL ? freedom : link->axis + (link->kind == LINK_SLIDE ? LINEAR : ANGULAR);
}

/* From the parent's (alpha, acceleration) to the link's own, and the changes of its speeds. */
static void accelerate(graph *graph, const link_frame *link, const response *responses, const node *parents, node *own,
                       node *changes) {
  triple alpha = {{parents[0], parents[1], parents[2]}};
  triple at_joint =
      triple_add(graph, (triple){{parents[3], parents[4], parents[5]}}, triple_cross(graph, alpha, link->offset));
  const triple seen[] = {frame_down(graph, link, alpha), frame_down(graph, link, at_joint)};
  for (int i = 0; i < SPATIAL; i++) own[i] = seen[i / 3].at[i % 3];
  for (int freedom = link_freedoms(link->kind) - 1; freedom >= 0; freedom--) {
    const response *each = &responses[link->coordinate + freedom];
    node terms[SPATIAL];
    for (int i = 0; i < SPATIAL; i++) terms[i] = expr_mul(graph, each->gains[i], own[i]);
    node change = expr_sub(graph, each->free, expr_sum(graph, terms, SPATIAL));
    own[place_of(link, freedom)] = expr_add(graph, own[place_of(link, freedom)], change);
    changes[link->coordinate + freedom] = expr_mul(graph, link->sign, change);
  }
}

node *recursion_solve(pool *pool, graph *graph, const link_frames *frames, const node *added, const node *forces,
                      const wrench *loads) {
  articulated *bodies = NEW(pool, articulated, frames->count);
  response *responses = NEW(pool, response, frames->n);
  node *motions = NEW(pool, node, SPATIAL * (frames->count + 1L)) - (long)SPATIAL * GROUND;
  node *changes = NEW(pool, node, frames->n);
  for (int i = 0; i < frames->count; i++) add_rigid(graph, &bodies[i], &frames->links[i].own);
  for (int i = 0; i < frames->count && loads; i++) {
    COPY(bodies[i].rest + ANGULAR, loads[i].moment.at, 3);
    COPY(bodies[i].rest + LINEAR, loads[i].force.at, 3);
  }
  for (int i = frames->count - 1; i >= 0; i--) {
    const link_frame *link = &frames->links[i];
    for (int freedom = 0, at = link->coordinate; freedom < link_freedoms(link->kind); freedom++, at++)
      responses[at] =
          eliminate(graph, &bodies[i], place_of(link, freedom), added[at], expr_mul(graph, link->sign, forces[at]));
    if (link->parent != GROUND) hand_up(graph, link, &bodies[i], &bodies[link->parent]);
  }
  for (long i = 0; i < frames->count; i++)
    accelerate(graph, &frames->links[i], responses, motions + (long)SPATIAL * frames->links[i].parent,
               motions + SPATIAL * i, changes);
  return changes;
}
