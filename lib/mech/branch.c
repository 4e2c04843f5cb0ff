#include "mech/branch.h"

enum { NO_JOINT = -1 };

/* A spanning forest. Its arrays of bodies begin at GROUND. */
typedef struct {
  const joint *joints;
  bool *is_cut;          /* of each joint */
  int *hangs_by, *depth; /* of each body: the joint to its parent, or NO_JOINT; and 1 at a root */
  int_list order;        /* of the bodies, each after its parent */
} forest;

static int *by_body(pool *pool, const mechanism *mechanism, int value) {
  int *made = NEW(pool, int, mechanism->bodies.count + 1);
  for (int i = 0; i <= mechanism->bodies.count; i++) made[i] = value;
  return made - GROUND;
}

static int *sets_new(pool *pool, int count) {
  int *made = NEW(pool, int, count);
  for (int i = 0; i < count; i++) made[i] = i;
  return made;
}

static int set_of(int *sets, int item) {
  while (sets[item] != item) item = sets[item] = sets[sets[item]];
  return item;
}

/* Returns whether they were apart. */
static bool unite(int *sets, int a, int b) {
  a = set_of(sets, a);
  b = set_of(sets, b);
  sets[a] = b;
  return a != b;
}

static int other_end(const joint *joint, int body) { return joint->a == body ? joint->b : joint->a; }

/* Ball joints are cut where they can be, since each then saves three unknowns and three equations. */
static bool *choose_cuts(pool *pool, const mechanism *mechanism) {
  bool *is_cut = NEW(pool, bool, mechanism->joints.count);
  int *sets = sets_new(pool, mechanism->bodies.count + 1);
  for (int balls = 0; balls < 2; balls++)
    for (int j = 0; j < mechanism->joints.count; j++) {
      const joint *each = &mechanism->joints.items[j];
      if ((each->kind == JOINT_SPHERICAL) == balls) is_cut[j] = !unite(sets, each->a - GROUND, each->b - GROUND);
    }
  return is_cut;
}

static forest forest_of(pool *pool, const mechanism *mechanism) {
  forest made = {mechanism->joints.items, choose_cuts(pool, mechanism), by_body(pool, mechanism, NO_JOINT),
                 .depth = by_body(pool, mechanism, 0)};
  int *first_end = by_body(pool, mechanism, NO_JOINT); /* joint j has the ends 2j and 2j + 1 */
  int *next_end = NEW(pool, int, 2L * mechanism->joints.count);
  for (int end = 0; end < 2 * mechanism->joints.count; end++) {
    if (made.is_cut[end / 2]) continue;
    int body = end % 2 ? made.joints[end / 2].b : made.joints[end / 2].a;
    next_end[end] = first_end[body];
    first_end[body] = end;
  }
  for (int root = GROUND, seen = 0; root < mechanism->bodies.count; root++) {
    if (made.depth[root]) continue;
    made.depth[root] = 1;
    PUSH(pool, made.order, root);
    for (; seen < made.order.count; seen++)
      for (int body = made.order.items[seen], end = first_end[body]; end != NO_JOINT; end = next_end[end]) {
        int child = other_end(&made.joints[end / 2], body);
        if (made.depth[child]) continue;
        made.depth[child] = made.depth[body] + 1;
        made.hangs_by[child] = end / 2;
        PUSH(pool, made.order, child);
      }
  }
  return made;
}

/* Each cut joint closes one loop, and loops that share a joint are one block. */
static int *find_blocks(pool *pool, const forest *forest, int joint_count) {
  int *blocks = sets_new(pool, joint_count);
  for (int j = 0; j < joint_count; j++)
    for (int a = forest->joints[j].a, b = forest->joints[j].b; forest->is_cut[j] && a != b;) {
      int *deeper = forest->depth[a] > forest->depth[b] ? &a : &b;
      unite(blocks, forest->hangs_by[*deeper], j);
      *deeper = other_end(&forest->joints[forest->hangs_by[*deeper]], *deeper);
    }
  return blocks;
}

branch branch_of(pool *pool, const mechanism *mechanism, const joint *moved) {
  forest forest = forest_of(pool, mechanism);
  int *blocks = find_blocks(pool, &forest, mechanism->joints.count);
  int block = set_of(blocks, (int)(moved - forest.joints));
  branch made = {.carriers = by_body(pool, mechanism, UNCARRIED)};
  for (const int *body = forest.order.items; body < END_OF(forest.order); body++) {
    if (forest.hangs_by[*body] == NO_JOINT) continue;
    const joint *each = &forest.joints[forest.hangs_by[*body]];
    int above = made.carriers[*body] = made.carriers[other_end(each, *body)];
    if (set_of(blocks, forest.hangs_by[*body]) != block) continue;
    made.carriers[*body] = made.members.count;
    PUSH(pool, made.members, (branch_member){each, each->b == *body ? 1 : -1, above});
  }
  for (int j = 0; j < mechanism->joints.count; j++)
    if (forest.is_cut[j] && set_of(blocks, j) == block)
      PUSH(pool, made.members, (branch_member){&forest.joints[j], 0, UNCARRIED});
  return made;
}

const joint *joint_of_coordinate(const mechanism *mechanism, int index) {
  for (const joint *each = mechanism->joints.items; each < END_OF(mechanism->joints); each++)
    if (index >= each->first && index < each->first + each->freedoms) return each;
  return NULL;
}
