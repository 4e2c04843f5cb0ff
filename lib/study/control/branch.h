/* Follows one branch of rest points as a parameter or an input changes. */
#ifndef CDAE_STUDY_BRANCH_H
#define CDAE_STUDY_BRANCH_H

#include "study/control/point.h"

typedef struct {
  const char *name;
  const double *values;
  size_t count;
  const char *tracks, *free_names;
  cdae_branch_callback take;
  void *user;
} branch_request;

/* Fails the pool's trap at a fold, after the points before it. */
void branch_follow(pool *pool, const cdae_sim *sim, const branch_request *request);

#endif
