/* A sweep: what it varies, the layout of its rows, and the workers that fill them. A row depends on the settings and on
 * its own number alone, never on the worker that fills it or on the runs beside it. */
#ifndef CDAE_STUDY_SWEEP_H
#define CDAE_STUDY_SWEEP_H

#include "solve/lanes.h"
#include "study/summary.h"
#include "study/summary/channels.h"
#include "study/sweep/variation.h"
#include <cdae/cdae.h>
#include <stdatomic.h>

enum { SWEEP_TEXT_BYTES = 1024, SWEEP_WARNING_BYTES = 8192, SWEEP_MOST_BATCH = 64 };
enum { FIELD_LAST, FIELD_MIN, FIELD_MAX, FIELD_RMS, FIELDS_OF_A_COLUMN };

typedef struct {
  long run; /* from 0 */
  bool in_lane;
  bool lacks_envelope; /* its lane could follow the run, but not that */
  double *fields, *trace;
  char reason[SWEEP_TEXT_BYTES], warning[SWEEP_WARNING_BYTES];
} sweep_row;

/* Made for the first run that is done alone, and again if the formulation changes. */
typedef struct {
  summary *summary;
  pool *pool;
  const cdae_model *model;
} kept_summary;

/* One thread's share. */
typedef struct {
  cdae_sweep *sweep;
  cdae_sim *sim;
  kept_summary of_columns, of_envelope;
  struct lane_rows *lane_rows; /* once it has used lanes */
  double *totals;              /* of the summary */
  bool is_caller;              /* whether it works on the thread that may call the monitor */
  double monitored;
  long batch; /* runs that take a few milliseconds */
} sweep_worker;

struct cdae_sweep {
  cdae_sim *nominal; /* nothing is set on it; it holds the solver's options, the trap and the last error */
  pool *pool;
  variation_list variations;
  long draws;   /* for each point of the grid; 0 for the default */
  double until; /* NaN for each run's own duration */
  double after; /* when each run's summary begins */

  int wanted_threads, wanted_lanes; /* 0 for the default */
  bool has_columns, tells_all_warnings;
  bool is_envelope; /* the trace holds the extremes between its times, in place of the values at them */
  int_list wanted_columns, traced;
  double_list times;
  int (*monitor)(void *user);
  void *monitor_user;

  pool *prepared; /* for all below; NULL after a change */
  long runs;
  int_list columns;
  int ok_field; /* t follows, and then the columns */
  LIST(const char *) fields;
  lane_program *lanes;          /* NULL where runs go one by one */
  const cdae_model *lane_model; /* their formulation */
  const channels *channels;     /* of the lanes: the columns, and then the traced slots */
  const channels *enveloped;    /* of the lanes' envelope, or NULL */
  int width;                    /* how many lanes there are, or 1 */
  LIST(sweep_worker *) workers;

  atomic_bool cancelled;
  struct {
    long runs, failed, in_lanes;
    int threads, lanes;
  } last;
};

static inline long sweep_trace_size(const cdae_sweep *sweep) {
  return (sweep->is_envelope ? 2L : 1L) * sweep->times.count * sweep->traced.count;
}

/* sweep.c. Each may fail the nominal sim's trap. */
void sweep_changed(cdae_sweep *sweep);
void sweep_vary(cdae_sweep *sweep, const char *name, const char *spec);
void sweep_option(cdae_sweep *sweep, const char *name, const char *value);
void sweep_prepare(cdae_sweep *sweep);

/* sweep_threads.c */
void sweep_run(cdae_sweep *sweep, long first, long end, cdae_sweep_callback callback, void *user);

/* sweep_worker.c */
sweep_worker *sweep_worker_new(cdae_sweep *sweep);

/* Fills rows whose `run` is set. A failure is of the whole sweep, and is then the error of the worker's sim. */
cdae_status sweep_worker_fill(sweep_worker *worker, sweep_row *const *rows, int count);

/* Blanks the row, and brings the worker's sim to the row's start. Returns the end time, or NaN if there is no start. */
double sweep_worker_start(sweep_worker *worker, sweep_row *row);

/* Puts the worker's totals into the row of a run that ended at t. */
void sweep_worker_store(const sweep_worker *worker, sweep_row *row, bool ok, double t);

bool sweep_worker_cancelled(sweep_worker *worker);

/* lane_rows.h, for each width. It sets `in_lane` on the rows that it fills, and may fail the trap of the worker's sim.
 */
typedef void lane_filler(sweep_worker *worker, sweep_row *const *rows, int count);
lane_filler sweep_fill_lanes_2, sweep_fill_lanes_4, sweep_fill_lanes_8;

#endif
