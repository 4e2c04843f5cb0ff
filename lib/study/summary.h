/* The last value, extremes, mean and RMS of chosen slots over time, from the motion itself and not from rows. */
#ifndef CDAE_STUDY_SUMMARY_H
#define CDAE_STUDY_SUMMARY_H

#include "solve/sim.h"

typedef struct summary summary;

/* It may fail the sim's trap, which must be the pool's. The slots must last as long as the summary. */
summary *summary_new(pool *pool, cdae_sim *sim, const int *slots, int count);

/* Sums up the sim's motion from now to `until`. After a failure, the summary holds the motion up to it. */
void summary_run(summary *summary, double until);

/* In place of summary_run, for the whole life of a summary: the min and the max of each slot in each window of time. A
 * window reaches from the end of the one before, or from now, to its own. One that the run does not enter is left as it
 * was. */
void summary_envelope(summary *summary, double until, double_list ends, double *out);

/* In place of those, for a sim that the caller advances towards `until`. Each taking gives the min and the max of each
 * slot since the last, less what may be rounding. A column that is very costly to follow is only sampled, with a
 * warning. */
void summary_watch(summary *summary, double until);
void summary_take_extremes(summary *summary, double *mins, double *maxes);
void summary_unwatch(summary *summary);

/* CDAE_SUMMARY_SIZE numbers for each slot. */
void summary_finish(const summary *summary, double *out);

#endif
