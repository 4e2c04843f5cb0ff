/* The accelerations and the projection as expressions, factorisation included. As plain expressions they run on either
 * engine, in vector lanes and in exported C, and whatever is constant in them is computed once. */
#ifndef CDAE_SOLVE_FUSE_H
#define CDAE_SOLVE_FUSE_H

#include "solve/plant.h"

typedef struct {
  const bool *kept;      /* constraint rows; the others have z = 0 */
  const bool *augmented; /* rows that add penalty * g g^T to M, which changes no solution and makes M definite */
  bool feeds_back;
} fusion;

/* bias + 2 alpha C' + beta^2 C, for each row. */
node *fuse_feedback(pool *pool, plant *plant, bool feeds_back);

/* The accelerations, the states' rates, z, and each row's pivot, up to its sign.
 * Empty if the factorisation is too large. */
node_list fuse_dynamics(pool *pool, plant *plant, fusion fusion);

/* q and v after one Newton step each towards C = 0 and C' = 0, in the metric of the weights; then C and C' there.
 * Empty if the factorisation is too large. */
node_list fuse_projection(pool *pool, plant *plant, const bool *kept);

/* The triangle of M + the penalties; entries may repeat. */
entry_list fuse_augmented_mass(pool *pool, plant *plant, const bool *augmented);

#endif
