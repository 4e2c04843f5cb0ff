/* A mechanism in the coordinates of its spanning tree. docs/bodies.md has the method.
 *
 * What the model's text adds, and the rows of the cut joints, are derived in the bodies' own coordinates and then
 * carried to the tree's. The bodies' inertia and weight come from the recursions. */
#ifndef CDAE_MECH_REDUCE_H
#define CDAE_MECH_REDUCE_H

#include "mech/lagrange.h"
#include "mech/tree/frames.h"

/* A large tree is not written out. Loops over its links find these, as variables of the kind VAR_FOUND: */
enum {
  /* for each body, its motion, and the wrench about its centre that moves it and all that it carries; */
  FOUND_POSITION = 0,
  FOUND_ATTITUDE = 3,
  FOUND_VELOCITY = 7,
  FOUND_OMEGA = 10,
  FOUND_ACCELERATION = 13,
  FOUND_ALPHA = 16,
  FOUND_FORCE = 19,
  FOUND_MOMENT = 22,
  FOUND_OF_A_BODY = 25,
  /* then the bodies' energies; and for each coordinate, a mass and a force, from which the solver takes its scales. */
  FOUND_KINETIC = 0,
  FOUND_POTENTIAL = 1,
  FOUND_MASSES = 2
};

typedef struct {
  mechanism *mechanism; /* with no bodies or joints, and no starts */
  tree *tree;
  bool is_looped;
  link_frames frames;  /* unless it is looped */
  equations equations; /* if it is looped, without the bodies' inertia and weight */
  equations in_speeds; /* the same, with no use for the balls' rows; `applied` is all of the force but the bodies' */
  importer *shown; /* takes an expression that only shows the motion to the tree's variables; it lies in `scratch` */
} reduction;

/* NULL where the bodies' own coordinates serve better. */
reduction *reduce_to_tree(pool *pool, struct pool *scratch, const mechanism *source);

#endif
