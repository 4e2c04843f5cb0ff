/* Derivatives by a joint's angle or slide. The bodies have coordinates of their own, so to the graph no position
 * depends on an angle. In a tree it does: with the other joints held, a joint carries all the bodies beyond it as one.
 */
#ifndef CDAE_MECH_BRANCH_H
#define CDAE_MECH_BRANCH_H

#include "expr/derive.h"
#include "mech/mechanism.h"

typedef struct {
  int sign;    /* 1 if the joint carries its B, -1 if its A, and 0 if it lies in a closed loop */
  bool *moves; /* of each body */
} branch;

/* The side that stays is the one with the ground, or else with the body that was declared first. */
branch branch_of(pool *pool, const mechanism *mechanism, const joint *joint);

/* The joint that a coordinate belongs to, or NULL. */
const joint *joint_of_coordinate(const mechanism *mechanism, int index);

/* The partial derivative by `variable`: an angle or a slide of the joint, its rate, or its acceleration. */
tangent *tangent_along_joint(pool *pool, const mechanism *mechanism, const joint *joint, branch branch, node variable,
                             tangent *in_time);

#endif
