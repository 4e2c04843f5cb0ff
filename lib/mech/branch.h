/* The part of a mechanism that moves with a joint. In a tree that is the joint alone, which carries all the bodies
 * beyond it as one. In a closed loop it is all the joints that share a loop with it: a block of the graph of bodies. */
#ifndef CDAE_MECH_BRANCH_H
#define CDAE_MECH_BRANCH_H

#include "mech/mechanism.h"

enum { UNCARRIED = -1 };

typedef struct {
  const joint *joint;
  int sign;   /* 1 if it carries its B, -1 if its A, and 0 if it closes a loop */
  int parent; /* the member that carries this one, or UNCARRIED */
} branch_member;

typedef struct {
  LIST(branch_member) members; /* each after its parent, and those that close loops last */
  int *carriers;               /* by body, from GROUND on: the nearest member that carries it, or UNCARRIED */
} branch;

/* The side that stays is the one with the ground, or else with the body that was declared first. */
branch branch_of(pool *pool, const mechanism *mechanism, const joint *moved);

static inline bool branch_has_loops(const branch *branch) { return branch->members.count > 1; }

/* The joint that a coordinate belongs to, or NULL. */
const joint *joint_of_coordinate(const mechanism *mechanism, int index);

#endif
