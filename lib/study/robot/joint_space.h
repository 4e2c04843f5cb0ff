/* The dynamics of a tree in its joints' coordinates q and speeds v, as expressions:  M(q) a + bias(q, v) = forces.
 * The C API, the sheet and the export all take them from here. docs/robots.md has the conventions.
 *
 * VAR_COORDINATE is q, VAR_RATE is v and VAR_ACCELERATION is a. A ball has four entries in q and three in the others.
 * The time, the states, the motions, the inputs and the parameters are the model's variables. */
#ifndef CDAE_STUDY_JOINT_SPACE_H
#define CDAE_STUDY_JOINT_SPACE_H

#include "mech/tree/substitute.h"
#include "model/model.h"

/* M is written out for a tree of at most this many speeds. Its formulas grow as the square, to megabytes here. */
enum { MOST_WRITTEN_SPEEDS = 100 };

/* What is found of a point, in a row: its position, its body's rotation, and 6 rows of a Jacobian. */
enum { POINT_ROTATION = 3, POINT_JACOBIAN = 12, JACOBIAN_ROWS = 6 };

typedef struct {
  const char *text;
  int body;
  triple lever; /* from the body's centre, as built */
} body_place;

typedef struct {
  pool *pool;
  graph *graph;
  const cdae_model *model; /* a source */
  int nq, nv;
  const char **coordinate_names, **speed_names;
  int_list quaternions; /* where each begins in q */
  LIST(body_place) points;
  layout layout; /* VAR_WORK has room for the source's coordinates and rates */

  mechanism *text; /* the source's, in a graph that may grow */
  const tree *tree;
  link_frames frames;
  int *speed_places; /* of each entry of q: where its speed lies in v; DROPPED for a ball's fourth */
  substitution *substitution;
  rewriter *definitions, *in_speeds;
  node *own; /* the forces that the model's own energies need */
} joint_space;

/* Fails unless the model is a tree with no constraints. `points` is NULL, or a list of expressions. */
joint_space *joint_space_new(pool *pool, const cdae_model *model, const char *points);

/* An expression of the model, in these variables. */
node joint_space_take(joint_space *self, node written);

/* q and then v, from the source's coordinates and rates in VAR_WORK. */
node *joint_space_state(joint_space *self);

/* joint_dynamics.c. Each gives nv expressions, but for M, which is whole. */
node *joint_space_inverse(joint_space *self);
node *joint_space_bias(joint_space *self);
node *joint_space_mass_product(joint_space *self); /* M a */
node *joint_space_mass(joint_space *self);         /* fails beyond MOST_WRITTEN_SPEEDS */

/* joint_points.c */
void joint_space_read_points(joint_space *self, scope *scope, const char *points);
node *joint_space_point(joint_space *self, int index);
static inline int joint_space_point_size(const joint_space *self) { return POINT_JACOBIAN + JACOBIAN_ROWS * self->nv; }

/* For those two: between an array that is indexed as v, and one that is indexed as the recursions' speeds. */
node *joint_space_spread(const joint_space *self, variable_kind kind);
node *joint_space_gather(const joint_space *self, const node *spread);

#endif
