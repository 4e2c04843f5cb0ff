/* A tree's links as numbers, by loops: where they are and how they move, in the world's axes. This takes a state
 * between the tree's coordinates and its source's, and finds the bodies' values for a tree that is not written out. */
#ifndef CDAE_MODEL_POSE_H
#define CDAE_MODEL_POSE_H

#include "base/vector3.h"
#include "kernel/kernel.h"
#include "model/model.h"

typedef struct {
  double mass;
  vector3 moment;
  symmetric3 inertia;
} mass_numbers;

/* As tree_link and tree_body. */
typedef struct {
  vector3 offset, axis;
  mass_numbers own;
} link_numbers;

typedef struct {
  vector3 centre;
  mass_numbers own;
} body_numbers;

/* Of a point that a link or a body carries. */
typedef struct {
  versor attitude;
  vector3 position, velocity, omega, acceleration, alpha;
} point_motion;

typedef struct {
  vector3 force, moment;
} wrench3;

typedef struct {
  const cdae_model *model;
  const tree *tree;
  double *x;      /* the workspace's variables */
  kernel *kernel; /* fills the gravity, the links, the bodies and the added masses, which lie in a row */
  long version;
  vector3 *gravity;
  link_numbers *links;
  body_numbers *bodies;
  double *added_masses;
  point_motion *origins; /* of the links, from GROUND on */
  wrench3 *loads;        /* room for one of each link or body, from GROUND on */
  mass_numbers *wholes;  /* likewise */
} pose;

pose *pose_new(pool *pool, const cdae_model *model, engine *engine, double *x);
void pose_update(pose *self); /* after the parameters may have changed; the others call it */

/* Between y and the source's. The second only copies or divides attitudes, so it needs no lengths. */
void pose_to_source(pose *self, const double *y, double *out);
void pose_from_source(const cdae_model *model, const double *source_y, double *out);
void pose_take_motion(const cdae_model *model, const double *source_y, double *out); /* likewise, for q and v alone */

/* These fill a looped tree's VAR_FOUND at the workspace's variables: the bodies' values and energies, or the terms. */
void pose_find_bodies(pose *self);
void pose_find_terms(pose *self);

/* The acceleration of the point at `lever` from one that has these. */
ALWAYS_INLINE vector3 acceleration_at(vector3 acceleration, vector3 omega, vector3 alpha, vector3 lever) {
  return v3_add(acceleration, v3_add(v3_cross(alpha, lever), v3_cross(omega, v3_cross(omega, lever))));
}

ALWAYS_INLINE mass_numbers mass_turned(rows3 rotation, const mass_numbers *own) {
  return (mass_numbers){own->mass, rows3_apply(rotation, own->moment), symmetric3_turn(rotation, own->inertia)};
}

/* Newton's and Euler's equations, about a point of the body. */
ALWAYS_INLINE wrench3 load_needed(const mass_numbers *own, vector3 acceleration, vector3 omega, vector3 alpha) {
  vector3 euler = v3_add(symmetric3_apply(own->inertia, alpha), v3_cross(omega, symmetric3_apply(own->inertia, omega)));
  return (wrench3){acceleration_at(v3_scale(own->mass, acceleration), omega, alpha, own->moment),
                   v3_add(euler, v3_cross(own->moment, acceleration))};
}

/* `sum`, with a load whose point lies at `lever` from its own. */
ALWAYS_INLINE wrench3 load_gathered(wrench3 sum, wrench3 added, vector3 lever) {
  return (wrench3){v3_add(sum.force, added.force),
                   v3_add(sum.moment, v3_add(added.moment, v3_cross(lever, added.force)))};
}

#endif
