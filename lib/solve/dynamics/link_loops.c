#include "solve/dynamics/link_loops.h"

static const double null_pivot = 1e-10; /* of the inertia that it is taken from: a smaller one is rounding */

/* The load that a subtree needs: moment = A alpha + B a + rest.moment, and force = B^T alpha + C a + rest.force. */
typedef struct {
  symmetric3 A, C;
  rows3 B;
  wrench3 rest;
} articulated;

/* A freedom's acceleration is `free` - gains . (alpha, a). */
typedef struct {
  wrench3 gains;
  double free;
} response;

typedef struct {
  versor attitude;
  rows3 rotation;
  vector3 omega, alpha, acceleration; /* at q'' = 0, with gravity as a rise of the ground */
  vector3 axis, offset;
  mass_numbers own;
  wrench3 needed;
  vector3 more_alpha, more_acceleration; /* what q'' adds */
  bool has_children;                     /* that have handed their inertia up */
} link_state;

struct link_loops {
  const tree *tree;
  pose *pose;
  link_state *links;    /* from GROUND on */
  articulated *carried; /* by each link's children */
  response *responses;  /* by coordinate */
  int unresisted;       /* the last coordinate whose pivot was 0, or -1 */
};

link_loops *link_loops_new(pool *pool, pose *pose) {
  const tree *tree = pose->tree;
  link_loops *made = NEW(pool, link_loops, 1);
  *made = (link_loops){tree, pose, NEW(pool, link_state, tree->links.count + 1) - GROUND,
                       NEW(pool, articulated, tree->links.count), .responses = NEW(pool, response, tree->n)};
  return made;
}

ALWAYS_INLINE void move_link(const tree_link *link, const link_numbers *numbers, const double *q, const double *v,
                             const link_state *parent, link_state *own) {
  vector3 axis = rows3_apply(parent->rotation, numbers->axis);
  vector3 offset = rows3_apply(parent->rotation, numbers->offset);
  vector3 rate = link->kind == LINK_BALL ? rows3_apply(parent->rotation, versor_omega(versor_at(v), versor_at(q)))
                                         : v3_scale(*v, axis);
  vector3 omega = parent->omega, alpha = parent->alpha, turning = v3_cross(omega, rate);
  versor attitude = parent->attitude;
  if (link->kind == LINK_SLIDE) offset = v3_add(offset, v3_scale(*q, axis));
  vector3 acceleration = acceleration_at(parent->acceleration, omega, alpha, offset);
  if (link->kind == LINK_SLIDE) {
    acceleration = v3_add(acceleration, v3_scale(2, turning));
  } else {
    attitude = versor_product(attitude, link->kind == LINK_BALL ? versor_at(q) : own->attitude);
    omega = v3_add(omega, rate);
    alpha = v3_add(alpha, turning);
  }
  rows3 rotation = versor_matrix(attitude);
  mass_numbers mass = mass_turned(rotation, &numbers->own);
  own->attitude = attitude, own->rotation = rotation, own->omega = omega, own->alpha = alpha;
  own->acceleration = acceleration, own->axis = axis, own->offset = offset, own->own = mass;
  own->needed = load_needed(&mass, acceleration, omega, alpha);
}

WIDE_VECTORS static void move_links(link_loops *self, const double *y) {
  const tree *tree = self->tree;
  const link_numbers *numbers = self->pose->links;
  self->links[GROUND].acceleration = rows3_apply(self->links[GROUND].rotation, v3_scale(-1, *self->pose->gravity));
  for (int i = 0; i < tree->links.count; i++) { /* first, so that no call spills the registers of the next loop */
    double half = y[tree->links.items[i].coordinate] / 2;
    if (tree->links.items[i].kind == LINK_TURN)
      self->links[i].attitude = (versor){cos(half), v3_scale(sin(half), numbers[i].axis)};
  }
  for (int i = 0; i < tree->links.count; i++) {
    const tree_link *link = &tree->links.items[i];
    move_link(link, &numbers[i], y + link->coordinate, y + tree->n + link->coordinate, &self->links[link->parent],
              &self->links[i]);
  }
}

ALWAYS_INLINE symmetric3 less_outer(symmetric3 s, vector3 a, vector3 b) {
  return (symmetric3){s.xx - a.x * b.x, s.yy - a.y * b.y, s.zz - a.z * b.z,
                      s.yz - a.y * b.z, s.xz - a.x * b.z, s.xy - a.x * b.y};
}

/* A link that resists its freedom itself has a sound pivot, however much more its subtree resists other motions. */
static bool resists(const mass_numbers *own, bool slides, vector3 axis) {
  const symmetric3 *I = &own->inertia;
  return slides ? own->mass > 0 : v3_dot(axis, symmetric3_apply(*I, axis)) > null_pivot * (I->xx + I->yy + I->zz);
}

/* Removes one freedom from the subtree's inertia. */
ALWAYS_INLINE void eliminate(link_loops *self, articulated *body, const mass_numbers *own, int coordinate, bool slides,
                             vector3 axis, double added, double force) {
  wrench3 column = slides ? (wrench3){symmetric3_apply(body->C, axis), rows3_apply(body->B, axis)}
                          : (wrench3){rows3_apply(rows3_transpose(body->B), axis), symmetric3_apply(body->A, axis)};
  const symmetric3 *block = slides ? &body->C : &body->A;
  double pivot = v3_dot(axis, slides ? column.force : column.moment) + added;
  if (!(pivot > null_pivot * (block->xx + block->yy + block->zz)) && added == 0 && !resists(own, slides, axis))
    self->unresisted = coordinate;
  double inverse = 1 / pivot;
  response made = {{v3_scale(inverse, column.force), v3_scale(inverse, column.moment)},
                   inverse * (force - v3_dot(axis, slides ? body->rest.force : body->rest.moment))};
  vector3 gain = made.gains.moment;
  body->A = less_outer(body->A, gain, column.moment);
  body->C = less_outer(body->C, made.gains.force, column.force);
  body->B =
      (rows3){v3_sub(body->B.x, v3_scale(gain.x, column.force)), v3_sub(body->B.y, v3_scale(gain.y, column.force)),
              v3_sub(body->B.z, v3_scale(gain.z, column.force))};
  body->rest = (wrench3){v3_add(body->rest.force, v3_scale(made.free, column.force)),
                         v3_add(body->rest.moment, v3_scale(made.free, column.moment))};
  self->responses[coordinate] = made;
}

/* r x each column */
ALWAYS_INLINE rows3 crossed(vector3 r, rows3 a) {
  return (rows3){v3_sub(v3_scale(r.y, a.z), v3_scale(r.z, a.y)), v3_sub(v3_scale(r.z, a.x), v3_scale(r.x, a.z)),
                 v3_sub(v3_scale(r.x, a.y), v3_scale(r.y, a.x))};
}

ALWAYS_INLINE rows3 rows_added(rows3 a, rows3 b) {
  return (rows3){v3_add(a.x, b.x), v3_add(a.y, b.y), v3_add(a.z, b.z)};
}

ALWAYS_INLINE articulated joined(articulated a, const articulated *b) {
  return (articulated){symmetric3_add(a.A, b->A),
                       symmetric3_add(a.C, b->C),
                       rows_added(a.B, b->B),
                       {v3_add(a.rest.force, b->rest.force), v3_add(a.rest.moment, b->rest.moment)}};
}

/* About the point from which its own lies at r; mech/tree/articulated.c has the formula. */
ALWAYS_INLINE articulated shifted(articulated body, vector3 r) {
  rows3 B = rows_added(body.B, crossed(r, symmetric3_rows(body.C)));
  rows3 old = crossed(r, rows3_transpose(body.B)), now = crossed(r, rows3_transpose(B));
  symmetric3 gained = {old.x.x + now.x.x, old.y.y + now.y.y, old.z.z + now.z.z,
                       old.y.z + now.z.y, old.x.z + now.z.x, old.x.y + now.y.x};
  return (articulated){symmetric3_add(body.A, gained),
                       body.C,
                       B,
                       {body.rest.force, v3_add(body.rest.moment, v3_cross(r, body.rest.force))}};
}

static const vector3 world_axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

static bool resists_every_turn(symmetric3 inertia) {
  rows3 rows = symmetric3_rows(inertia);
  double trace = inertia.xx + inertia.yy + inertia.zz;
  return v3_dot(rows.x, v3_cross(rows.y, rows.z)) > null_pivot * trace * trace * trace;
}

/* A ball's freedoms are turns about the world's axes. A skew rod resists each of them, but not their sum. */
static void eliminate_ball(link_loops *self, articulated *body, const tree_link *link, const double *y,
                           const double *forces) {
  vector3 in_parent =
      v3_scale(0.25, versor_omega(versor_at(forces + link->coordinate), versor_at(y + link->coordinate)));
  vector3 torque = rows3_apply(self->links[link->parent].rotation, in_parent);
  const mass_numbers *own = &self->links[link - self->tree->links.items].own;
  if (!resists_every_turn(own->inertia) && !resists_every_turn(body->A)) self->unresisted = link->coordinate;
  for (int k = 0; k < 3; k++)
    eliminate(self, body, own, link->coordinate + k, false, world_axes[k], 0, v3_dot(torque, world_axes[k]));
}

/* Without `needs`, the links' own loads are left out. */
WIDE_VECTORS static void eliminate_links(link_loops *self, const double *y, const double *added, const double *forces,
                                         bool needs) {
  for (int i = self->tree->links.count - 1; i >= 0; i--) {
    const tree_link *link = &self->tree->links.items[i];
    link_state *own = &self->links[i], *parent = &self->links[link->parent];
    double m = own->own.mass;
    vector3 h = own->own.moment;
    articulated body = {own->own.inertia,
                        {m, m, m, 0, 0, 0},
                        {{0, -h.z, h.y}, {h.z, 0, -h.x}, {-h.y, h.x, 0}},
                        needs ? own->needed : (wrench3){.force.x = 0}};
    if (own->has_children) body = joined(body, &self->carried[i]);
    own->has_children = false;
    int at = link->coordinate;
    if (link->kind == LINK_TURN) {
      eliminate(self, &body, &own->own, at, false, own->axis, added[at], forces[at]);
    } else if (link->kind == LINK_SLIDE) {
      eliminate(self, &body, &own->own, at, true, own->axis, added[at], forces[at]);
    } else {
      self->carried[i] = body; /* so that `body` can stay in registers */
      eliminate_ball(self, &self->carried[i], link, y, forces);
      body = self->carried[i];
    }
    if (link->parent == GROUND) continue;
    body = shifted(body, own->offset);
    self->carried[link->parent] = parent->has_children ? joined(body, &self->carried[link->parent]) : body;
    parent->has_children = true;
  }
}

ALWAYS_INLINE double respond(const response *response, vector3 alpha, vector3 acceleration) {
  return response->free - (v3_dot(response->gains.moment, alpha) + v3_dot(response->gains.force, acceleration));
}

WIDE_VECTORS static void accelerate_links(link_loops *self, const double *y, double *out) {
  for (int i = 0; i < self->tree->links.count; i++) {
    const tree_link *link = &self->tree->links.items[i];
    link_state *own = &self->links[i], *parent = &self->links[link->parent];
    int at = link->coordinate;
    vector3 alpha = parent->more_alpha;
    vector3 acceleration = v3_add(parent->more_acceleration, v3_cross(alpha, own->offset));
    if (link->kind == LINK_BALL) {
      for (int k = 2; k >= 0; k--)
        alpha = v3_add(alpha, v3_scale(respond(&self->responses[at + k], alpha, acceleration), world_axes[k]));
      vector3 in_parent = rows3_apply(rows3_transpose(parent->rotation), v3_sub(alpha, parent->more_alpha));
      versor_store(out + at, versor_rate(in_parent, versor_at(y + at)));
    } else {
      vector3 *changed = link->kind == LINK_TURN ? &alpha : &acceleration;
      out[at] = respond(&self->responses[at], alpha, acceleration);
      *changed = v3_add(*changed, v3_scale(out[at], own->axis));
    }
    own->more_alpha = alpha;
    own->more_acceleration = acceleration;
  }
}

void link_loops_move(link_loops *self, const double *y) {
  pose_update(self->pose);
  move_links(self, y);
}

int link_loops_solve(link_loops *self, const double *y, const double *added, double *x, bool needs) {
  self->unresisted = -1;
  eliminate_links(self, y, added, x, needs);
  accelerate_links(self, y, x);
  return self->unresisted;
}

void link_loops_align(link_loops *self, const double *y) {
  link_state *ground = &self->links[GROUND];
  *ground = (link_state){.attitude.w = 1, .rotation = {world_axes[0], world_axes[1], world_axes[2]}};
  int last = self->tree->links.count - 1;
  while (last >= 0 && self->tree->links.items[last].kind != LINK_TURN) last--;
  if (last < 0) return;
  link_loops_move(self, y);
  vector3 axis = self->links[last].axis, nearest = world_axes[0];
  for (int k = 1; k < 3; k++)
    if (fabs(v3_dot(axis, world_axes[k])) > fabs(v3_dot(axis, nearest))) nearest = world_axes[k];
  nearest = v3_scale(copysign(1, v3_dot(axis, nearest)), nearest);
  versor turn = {1 + v3_dot(axis, nearest), v3_cross(axis, nearest)};
  double length = sqrt(versor_dot(turn, turn));
  ground->attitude = (versor){turn.w / length, v3_scale(1 / length, turn.v)};
  ground->rotation = versor_matrix(ground->attitude);
}
