/* The three recursions of Featherstone's Rigid Body Dynamics Algorithms, as expressions. All work on speeds; see
 * frames.h. They use the acceleration of each link's origin, so no linear velocity appears. */
#ifndef CDAE_MECH_RECURSIONS_H
#define CDAE_MECH_RECURSIONS_H

#include "mech/tree/frames.h"

/* Newton and Euler: the forces that give the speeds these rates of change, against gravity. */
node *recursion_inverse(pool *pool, graph *graph, const link_frames *frames, const node *speeds, const node *changes);

/* Its first half: the wrench that each link alone needs, in its own frame. */
wrench *recursion_loads(pool *pool, graph *graph, const link_frames *frames, const node *speeds, const node *changes);

/* Composite bodies: M, row by row and whole. */
node *recursion_mass(pool *pool, graph *graph, const link_frames *frames);

/* Articulated bodies: (M + diag(added))^-1 forces. With `loads`, the forces that those need are taken off first. */
node *recursion_solve(pool *pool, graph *graph, const link_frames *frames, const node *added, const node *forces,
                      const wrench *loads);

#endif
