/* Follows a restart stage by stage, as the derivatives of a run must. */
#ifndef CDAE_SOLVE_FOLLOWER_H
#define CDAE_SOLVE_FOLLOWER_H

/* After the last three, the state still has the old y, and the workspace has the new. */
typedef enum {
  RESTART_SAMPLED,  /* the sampler's `taken` have been sampled, and their noise has not yet moved on */
  RESTART_FIRING,   /* the `when` blocks that are due have their values, and are about to set them */
  RESTART_DECIDED,  /* the switches have their modes, which were `modes_before` */
  RESTART_SWITCHED, /* the momentum has been kept across those modes */
  RESTART_RESHAPED, /* it has been kept across an assembly, from `rates_before` */
  RESTART_IMPACT    /* the contacts' problem holds an impact */
} restart_stage;

typedef struct {
  void (*follow)(void *user, restart_stage stage); /* may be NULL, and may fail the trap */
  void *user;
} restart_follower;

static inline void follower_tell(const restart_follower *follower, restart_stage stage) {
  if (follower->follow) follower->follow(follower->user, stage);
}

#endif
