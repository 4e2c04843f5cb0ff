/* Leads the positions or the rates of a mechanism with bodies to their targets, by predictor-corrector continuation.
 * The steps are short and follow the constraints, so the mechanism stays on its branch and its angles count turns.
 *
 * The unknowns are the n coordinates or rates, and then some extras, for what else a start may name: each body's .rpy
 * or .omega, and the turn in each spherical joint. Each extra is tied to the state by a row after the m constraints. */
#ifndef CDAE_SOLVE_CONTINUATION_H
#define CDAE_SOLVE_CONTINUATION_H

#include "linear/nearest.h"
#include "model/workspace.h"

/* The priority of an unknown. Each tier comes as near to its targets as the earlier ones allow. */
typedef enum {
  TIER_FIXED,   /* never moves */
  TIER_HELD,    /* must reach its target */
  TIER_GUESSED, /* given with `~` */
  TIER_JOINT,   /* a joint's coordinate that the start does not name */
  TIER_NAMED,   /* the other values of a floating body that the start names */
  TIER_BODY,    /* of any other floating body */
  TIER_CARRIED, /* of a body that joints tie to the ground; it only follows */
  TIER_FREE     /* only follows, and resists least */
} tier;

typedef struct {
  workspace *ws;
  bool rates;
  int extras, size; /* size = n + extras */
  /* The caller fills the search's targets and units, and these. */
  nearest *search;
  tier *tiers;   /* of each unknown */
  bool *ignored; /* of each row */

  node *values, *rows; /* of the extras */
  kernel *kernel;
  double *terms; /* the kernel's results: the value of each extra in the state, its row, and those rows' entries */
  double *residuals, *jacobian;
  double *offsets; /* of each row: the part of its first residual that is still to be removed */
  tier goal;       /* the tier that is being moved */
} continuation;

static const double longest_turn = 0.25; /* of one step, in radians: too short to jump to another branch */

continuation *continuation_new(pool *pool, workspace *ws, bool rates);

void continuation_read(continuation *path); /* takes the unknowns from the workspace's state */

/* Moves the held values to their targets, from a state that may miss the constraints. Returns whether it meets them. */
bool continuation_move_held(continuation *path);
int continuation_missed_held(
    const continuation *path); /* the one that is farthest from its target; -1 if all are met */
void continuation_move_others(continuation *path);

#endif
