/* Sweeps: many runs of one model, with parameters and starts varied. docs/sweeps.md is the manual. */
#ifndef CDAE_SWEEP_H
#define CDAE_SWEEP_H

#include <cdae/cdae.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Sweeps ---- */

/* A sweep belongs to one thread at a time, and its model must outlive it. */
typedef struct cdae_sweep cdae_sweep;

CDAE_API cdae_sweep *cdae_sweep_new(const cdae_model *model, cdae_error *error);
CDAE_API void cdae_sweep_free(cdae_sweep *sweep);
CDAE_API const cdae_error *cdae_sweep_error(const cdae_sweep *sweep); /* of the last call that failed */

/* Varies a parameter or a start by "1,2,5", "LO:HI:COUNT", "20%", "uniform(LO,HI)" or "normal(MEAN,SD)". */
CDAE_API cdae_status cdae_sweep_vary(cdae_sweep *sweep, const char *name, const char *spec);

/* "runs", "seed", "threads", "lanes", "until", or any option of a sim. NULL gives the default back. */
CDAE_API cdae_status cdae_sweep_option(cdae_sweep *sweep, const char *name, const char *value);

/* The slots that each row sums up; all columns by default. */
CDAE_API cdae_status cdae_sweep_columns(cdae_sweep *sweep, const int *slots, size_t count);

/* Also passes on these slots at these rising times: a matrix of time_count by count, with NaN after a run's end. */
CDAE_API cdae_status cdae_sweep_trace(cdae_sweep *sweep, const int *slots, size_t count, const double *times,
                                      size_t time_count);

/* How many runs there are, and how many fields a row has. Either may be NULL. */
CDAE_API cdae_status cdae_sweep_size(cdae_sweep *sweep, size_t *runs, size_t *fields);

/* "sweep.run", what is varied, "sweep.ok", "t", and then x, min(x), max(x) and rms(x) for each column x. NULL after the
 * last. The name lasts until the sweep is changed. */
CDAE_API const char *cdae_sweep_field(cdae_sweep *sweep, size_t index);

/* What is varied in the run after the first `skip`, as in its row, without doing it. */
CDAE_API cdae_status cdae_sweep_values(cdae_sweep *sweep, size_t skip, double *values, size_t count);

/* `reason` says why a run failed, and `warning` is its first warning; each is "" otherwise. */
typedef int (*cdae_sweep_callback)(void *user, const double *fields, const double *trace, const char *reason,
                                   const char *warning);

/* Does the `count` runs after the first `skip`, or as many as are left. The callback gets them in order, on the
 * caller's thread, and cancels by returning anything but 0. A run that fails is a row, and no failure of this call. */
CDAE_API cdae_status cdae_sweep_run(cdae_sweep *sweep, size_t skip, size_t count, cdae_sweep_callback row, void *user);

/* Is called on the caller's thread many times a second while rows are awaited, to cancel. NULL removes it. */
CDAE_API void cdae_sweep_monitor(cdae_sweep *sweep, int (*monitor)(void *user), void *user);

/* Of the last cdae_sweep_run: "runs", "failed", "in_lanes", "lanes" or "threads"; else NaN. */
CDAE_API double cdae_sweep_stat(const cdae_sweep *sweep, const char *name);

/* The mean, spread and estimated percentiles of each of `count` streams of numbers, in fixed memory. */
typedef struct cdae_spread cdae_spread;

CDAE_API cdae_spread *cdae_spread_new(size_t count, cdae_error *error);
CDAE_API void cdae_spread_free(cdae_spread *spread);
CDAE_API void cdae_spread_add(cdae_spread *spread, const double *values); /* one each; passes over any not finite */
CDAE_API double cdae_spread_stat(const cdae_spread *spread, size_t index,
                                 const char *name); /* "count", "mean", "sd"; else NaN */
CDAE_API double cdae_spread_percentile(const cdae_spread *spread, size_t index,
                                       double percent); /* 0 and 100 are the extremes */

#ifdef __cplusplus
}
#endif

#endif
