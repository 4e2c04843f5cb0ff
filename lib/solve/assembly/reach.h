/* Moves a stance along its constraints, in short steps, so that it stays on its branch and its angles count turns. */
#ifndef CDAE_SOLVE_REACH_H
#define CDAE_SOLVE_REACH_H

#include "solve/assembly/stance.h"
#include <stdint.h>

/* Each tier comes as near to its targets as the earlier ones allow. The last two only follow. */
typedef enum { TIER_FIXED, TIER_HELD, TIER_GUESSED, TIER_JOINT, TIER_NAMED, TIER_BODY, TIER_CARRIED, TIER_FREE } tier;

typedef struct {
  stance *stance;
  /* The caller fills these, for each unknown. */
  double *targets;
  tier *tiers;
  bool *turns; /* whether it is an angle, or a part of a quaternion */

  double *offsets; /* of each row: what is still to be removed of the miss that it began with */
  double *pulls;   /* of each row: its multiplier in the last step */
  double *step, *before;
  uint64_t random;
} reach;

reach *reach_new(pool *pool, stance *stance);

/* From the stance's present values, which may miss the constraints. Returns whether it has met them. */
bool reach_held(reach *reach);
void reach_rest(reach *reach);

/* How far an unknown is from its target, as a share of the size of the whole stance; and the worst of the held. */
double reach_miss(const reach *reach, int unknown);
int reach_worst_held(const reach *reach); /* or -1 */

#endif
