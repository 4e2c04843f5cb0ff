/* Derivatives by a joint's angle or slide. The bodies have coordinates of their own, so to the graph no position
 * depends on an angle. But each freedom of a joint is a screw, and a body's twist is the sum of the screws that carry
 * it, times their speeds. Round a closed loop that sum is 0 (Davies' method), which gives the speeds not named. */
#ifndef CDAE_MECH_SCREWS_H
#define CDAE_MECH_SCREWS_H

#include "expr/derive.h"
#include "mech/branch.h"

enum { ON_MOTION = ON(VAR_COORDINATE) | ON(VAR_RATE) | ON(VAR_ACCELERATION) };

typedef struct {
  int member;     /* of the branch */
  int coordinate; /* negative for a ball joint's turns */
  bool turns;
  triple axis, origin;
  node speed;
  node idle_speed; /* in a motion that is left free when all the named variables are held; near 0 if there is none */
} screw;

typedef struct {
  const mechanism *mechanism;
  branch branch;
  LIST(screw) screws;
  int order;   /* 0 by an angle or a slide, 1 by its rate, and 2 by its acceleration */
  node length; /* the size of the loops; a slide of this counts as much as a radian */
  node misfit; /* the square of how far the loops fail to close, for a radian of the variable */
} joint_motion;

/* For a unit of `variable`, with the coordinates that are `named` held. */
joint_motion joint_motion_of(pool *pool, const mechanism *mechanism, branch branch, node variable, const bool *named);

/* The derivative along the speeds, or along the idle ones. */
tangent *joint_motion_tangent(pool *pool, const joint_motion *motion, bool idle, tangent *in_time);

/* The square of how much f would change if each variable that `along` moves did so by a radian or a length. */
node joint_motion_reach(pool *pool, const joint_motion *motion, const tangent *along, node f);

#endif
