/* The recursions on rigid bodies: inverse dynamics, and the mass matrix. */
#include "expr/build.h"
#include "mech/tree/recursions.h"

typedef struct {
  triple omega, alpha, acceleration;
  matrix3 field; /* alpha x + omega x omega x: times a lever, it gives that point's acceleration beyond the origin's */
} link_motion;

static matrix3 field_of(graph *graph, triple omega, triple alpha) {
  const node *w = omega.at;
  matrix3 made;
  for (int i = 0; i < 3; i++) {
    int j = (i + 1) % 3, k = (i + 2) % 3;
    made.rows[i].at[i] = expr_neg(graph, expr_add(graph, expr_mul(graph, w[j], w[j]), expr_mul(graph, w[k], w[k])));
    made.rows[j].at[k] = expr_sub(graph, expr_mul(graph, w[j], w[k]), alpha.at[i]);
    made.rows[k].at[j] = expr_add(graph, expr_mul(graph, w[j], w[k]), alpha.at[i]);
  }
  return made;
}

static link_motion motion_of(graph *graph, const link_frame *link, const link_motion *parent, triple speed,
                             triple change) {
  triple at_joint = triple_add(graph, parent->acceleration, matrix3_apply(graph, parent->field, link->offset));
  link_motion made = {frame_down(graph, link, parent->omega), frame_down(graph, link, parent->alpha),
                      .acceleration = frame_down(graph, link, at_joint)};
  triple turning = triple_cross(graph, made.omega, speed);
  change = triple_add(graph, change, turning);
  if (link->kind == LINK_SLIDE) {
    made.acceleration = triple_add(graph, made.acceleration, triple_add(graph, change, turning));
  } else {
    made.omega = triple_add(graph, made.omega, speed);
    made.alpha = triple_add(graph, made.alpha, change);
  }
  made.field = field_of(graph, made.omega, made.alpha);
  return made;
}

/* I alpha + omega x I omega, in the entries of the field, which saves a third of the products. */
static triple euler_moment(graph *graph, matrix3 inertia, const link_motion *motion) {
  const triple *I = inertia.rows;
  const triple *field = motion->field.rows;
  const node *w = motion->omega.at;
  triple made;
  for (int i = 0; i < 3; i++) {
    int j = (i + 1) % 3, k = (i + 2) % 3;
    node squares = expr_sub(graph, expr_mul(graph, w[j], w[j]), expr_mul(graph, w[k], w[k]));
    node terms[] = {expr_mul(graph, I[i].at[i], motion->alpha.at[i]),
                    expr_mul(graph, expr_sub(graph, I[k].at[k], I[j].at[j]), expr_mul(graph, w[j], w[k])),
                    expr_mul(graph, I[j].at[k], squares), expr_mul(graph, I[i].at[k], field[j].at[i]),
                    expr_neg(graph, expr_mul(graph, I[i].at[j], field[k].at[i]))};
    made.at[i] = expr_sum(graph, terms, COUNT_OF(terms));
  }
  return made;
}

static wrench inertial_wrench(graph *graph, const rigid_inertia *own, const link_motion *motion) {
  return (wrench){triple_add(graph, triple_scale(graph, own->mass, motion->acceleration),
                             matrix3_apply(graph, motion->field, own->moment)),
                  triple_add(graph, euler_moment(graph, own->inertia, motion),
                             triple_cross(graph, own->moment, motion->acceleration))};
}

wrench *recursion_loads(pool *pool, graph *graph, const link_frames *frames, const node *speeds, const node *changes) {
  link_motion *motions = NEW(pool, link_motion, frames->count + 1) - GROUND;
  wrench *loads = NEW(pool, wrench, frames->count);
  motions[GROUND].acceleration = triple_neg(graph, frames->gravity);
  for (int i = 0; i < frames->count; i++) {
    const link_frame *link = &frames->links[i];
    motions[i] = motion_of(graph, link, &motions[link->parent], frame_vector(graph, link, speeds),
                           frame_vector(graph, link, changes));
    loads[i] = inertial_wrench(graph, &link->own, &motions[i]);
  }
  return loads;
}

node *recursion_inverse(pool *pool, graph *graph, const link_frames *frames, const node *speeds, const node *changes) {
  wrench *loads = recursion_loads(pool, graph, frames, speeds, changes);
  node *forces = NEW(pool, node, frames->n);
  for (int i = frames->count - 1; i >= 0; i--) {
    const link_frame *link = &frames->links[i];
    frame_forces(graph, link, loads[i], forces);
    if (link->parent != GROUND)
      wrench_gather(graph, &loads[link->parent], frame_wrench_up(graph, link, loads[i]), (triple){0});
  }
  return forces;
}

/* The wrench that gives one speed of a link a unit change, with all beyond it rigid. */
static wrench unit_wrench(graph *graph, const link_frame *link, const rigid_inertia *whole, int freedom) {
  triple unit =
      triple_scale(graph, link->sign, matrix3_identity().rows[link->kind == LINK_BALL ? freedom : link->axis]);
  if (link->kind == LINK_SLIDE)
    return (wrench){triple_scale(graph, whole->mass, unit), triple_cross(graph, whole->moment, unit)};
  return (wrench){triple_cross(graph, unit, whole->moment), matrix3_apply(graph, whole->inertia, unit)};
}

node *recursion_mass(pool *pool, graph *graph, const link_frames *frames) {
  long n = frames->n;
  node *mass = NEW(pool, node, n * n);
  rigid_inertia *wholes = NEW(pool, rigid_inertia, frames->count);
  for (int i = 0; i < frames->count; i++) wholes[i] = frames->links[i].own;
  for (int i = frames->count - 1; i >= 0; i--) {
    const link_frame *link = &frames->links[i];
    if (link->parent != GROUND) frame_gather_inertia(graph, link, wholes[i], &wholes[link->parent]);
    for (int freedom = 0; freedom < link_freedoms(link->kind); freedom++) {
      long row = link->coordinate + freedom;
      wrench load = unit_wrench(graph, link, &wholes[i], freedom);
      for (const link_frame *up = link;; up = &frames->links[up->parent]) {
        frame_forces(graph, up, load, mass + row * n);
        if (up->parent == GROUND) break;
        load = frame_wrench_up(graph, up, load);
      }
      for (long column = 0; column < n; column++)
        if (mass[row * n + column] != NODE_ZERO) mass[column * n + row] = mass[row * n + column];
    }
  }
  return mass;
}
