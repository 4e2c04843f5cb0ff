/* The last value, extremes, mean and RMS of chosen slots over time, from the motion itself and not from rows. */
#ifndef CDAE_STUDY_SUMMARY_H
#define CDAE_STUDY_SUMMARY_H

#include "solve/sim.h"

typedef struct summary summary;

/* Gives all slots at a time. The row need only last until the next call. */
typedef const double *(*row_source)(void *user, double t);

summary *summary_new(pool *pool, const int *slots, int count, double rtol);
void summary_clear(summary *summary);

/* One instant: it counts towards the extremes, and is the last value so far. */
void summary_add_row(summary *summary, const double *row);

/* A stretch over which the motion is smooth. `continues` says that nothing has jumped since the last one ended. */
void summary_add_stretch(summary *summary, double from, double to, bool continues, row_source source, void *user);

/* CDAE_SUMMARY_SIZE numbers for each slot. */
void summary_finish(const summary *summary, double *out);

/* Adds the sim's motion from now to `until`. After a failure, the summary holds the motion up to it. */
void summary_run(summary *summary, cdae_sim *sim, double until);

#endif
