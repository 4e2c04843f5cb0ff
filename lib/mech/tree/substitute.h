/* Takes expressions of the bodies' own coordinates into another graph, as expressions of a tree's. */
#ifndef CDAE_MECH_SUBSTITUTE_H
#define CDAE_MECH_SUBSTITUTE_H

#include "mech/bodies.h"
#include "mech/lagrange.h"
#include "mech/tree/kinematics.h"

typedef struct {
  importer importer;
  pool *pool;
  const mechanism *source;
  const tree *tree;
  kinematics *kinematics; /* NULL where loops find the bodies' motion; see reduce.h */
  motion *centres;        /* of each body, once it is asked for */
  bool *known;
  wrench *reactions; /* of each joint */
} substitution;

/* Until substitution_use, it takes only expressions of parameters and signals. */
substitution *substitution_new(pool *pool, const mechanism *source, graph *into);
void substitution_use(substitution *self, const tree *tree, bool is_looped);

void substitution_add_energies(substitution *self, equations *out); /* of the bodies */

/* `applied` is the force on each of the source's coordinates, from all but the tree's joints and gravity. After this,
 * an expression may hold reactions. */
void substitution_find_reactions(substitution *self, const node *applied);

/* The source with the tree's coordinates and rows. What affects the motion is taken by `moving`, and the rest by
 * `shown`. */
mechanism *substitution_mechanism(pool *pool, substitution *moving, substitution *shown);

#endif
