/* The motion of a tree's bodies in the world's axes, as expressions of its coordinates; and the way back, from forces
 * on the bodies to forces on those coordinates. Only what is asked for is derived. */
#ifndef CDAE_MECH_KINEMATICS_H
#define CDAE_MECH_KINEMATICS_H

#include "mech/tree/balls.h"

/* Of a point that a body or a link carries. */
typedef struct {
  quaternion attitude;
  triple position, velocity, omega, acceleration, alpha;
} motion;

typedef struct {
  triple force, moment;
} wrench;

typedef struct kinematics kinematics;

/* Without accelerations, those of the bodies are what is left when q'' = 0. */
kinematics *kinematics_new(pool *pool, graph *graph, const tree *tree, bool with_accelerations);
motion kinematics_centre(kinematics *self, int body);
motion kinematics_point(kinematics *self, int body, triple beside); /* from its centre, as built; also of GROUND */

/* Derivative `order` of one of a body's BODY_COORDINATES. */
node motion_coordinate(graph *graph, const motion *motion, int part, int order);

/* The wrench about a body's centre that does the same work as these forces on its BODY_COORDINATES. */
wrench wrench_of_forces(graph *graph, const node *forces, quaternion attitude);

/* The same wrench about a point from which its own lies at `lever`, added to `sum`. */
void wrench_gather(graph *graph, wrench *sum, wrench added, triple lever);

/* From a force on each of the mechanism's coordinates to one on each of the tree's speeds, which does the same work. */
void kinematics_project(kinematics *self, const mechanism *mechanism, const node *forces, node *out);

/* The same for a force at a point of each of two bodies, as kinematics_point has them: +force on the second. */
void kinematics_project_pair(kinematics *self, const int *bodies, const triple *besides, triple force, node *out);

#endif
