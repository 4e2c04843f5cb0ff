/* Finds ahead of the solver when a switch on time alone will next change. Interval arithmetic proves each stretch
 * before that free of changes, so no pulse is too short. */
#ifndef CDAE_SOLVE_TIMING_H
#define CDAE_SOLVE_TIMING_H

#include "model/workspace.h"
#include "solve/log.h"

typedef struct timing timing;

timing *timing_new(pool *pool, workspace *ws, run_log *log);

/* At a restart. What is known of a switch is kept, unless `forget`, or unless the restart may have changed it. */
void timing_restart(timing *timing, double t, bool forget);

/* A time up to which nothing changes: the next change, or else some time beyond `wanted`. */
double timing_limit(timing *timing, double wanted, bool *is_change);

#endif
