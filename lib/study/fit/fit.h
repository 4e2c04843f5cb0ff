/* Fitting parameters and starts to measured records.
 *
 *   request.c   what the caller asks for, checked as it comes
 *   records.c   the measured values, on the model's clock
 *   noise.c     what those values show by themselves
 *   problem.c   the model that is run, and the unknowns
 *   trial.c     runs of all records at one point, on threads
 *   measures.c  residuals, weights and scales at a point
 *   descent.c   Levenberg and Marquardt's method, within the bounds
 *   horizon.c   one attempt: descents over more and more of the rows
 *   search.c    the attempts, the last descents, and the check of the tolerance
 *   verdict.c   errors, correlations and warnings
 *   fitted.c    the model's text with the result */
#ifndef CDAE_STUDY_FIT_H
#define CDAE_STUDY_FIT_H

#include "linear/angular.h"
#include "solve/sim.h"
#include "study/control/asking.h"

/* ---- The request ---- */

/* LEFT = COLUMN +- SD. The SD is NaN unless one is stated. */
typedef struct {
  const char *left, *column;
  double sd;
} fit_link;
typedef LIST(fit_link) fit_link_list;

typedef enum { LINK_MATCH, LINK_DRIVE, LINK_FROM, LINK_KINDS } fit_link_kind;

/* The text of a file, or else a caller's rows. */
typedef struct {
  const char *name, *text;
  const char *warning; /* or NULL */
  string_list columns;
  const double *rows;
  int row_count;
} fit_data;

typedef struct {
  int slot;
  double low, high;
} fit_bound;

typedef struct fit_problem fit_problem;

struct cdae_fit {
  trap trap;
  pool *pool;
  const cdae_model *model;
  LIST(fit_data) data;
  fit_link_list links[LINK_KINDS];
  int_list free; /* slots */
  LIST(fit_bound) bounds;
  options options;
  int threads;         /* 0: all cores */
  const char *against; /* the time's column, or NULL */
  double split;        /* the length of a record's pieces, or 0 */
  cdae_monitor monitor;
  void *monitor_user;
  pool *solving;       /* of the last solve */
  fit_problem *solved; /* NULL unless there are results */
};

const char *fit_seek_file(pool *pool, const char *path); /* as find_file, but NULL if there is none */
void fit_add_file(cdae_fit *fit, const char *path);
void fit_add_rows(cdae_fit *fit, const char *name, const char *const *columns, int column_count, const double *rows,
                  int row_count);
void fit_add_link(cdae_fit *fit, fit_link_kind kind, const char *text);
void fit_add_free(cdae_fit *fit, const char *names);
void fit_add_bounds(cdae_fit *fit, const char *bounds);
void fit_option(cdae_fit *fit, const char *name, const char *value);
void fit_solve(cdae_fit *fit);

/* ---- The problem ---- */

typedef struct {
  double t, value;
  int match;
  bool is_spike; /* far from its neighbours, so that it does not count while the horizon grows */
} fit_sample;

typedef struct {
  const char *name;
  double origin;    /* the file's time at the model's t = 0 */
  int first, count; /* of its samples, which lie in the order of their times */
  double *from;     /* its value for each LINK_FROM */
  double shift;     /* where its t = 0 lies in the tables of the drives */
  double pace;      /* steps a unit of time in its first run; 0 before that */
} fit_record;

typedef struct {
  fit_link link;
  int slot, count;
  double spread; /* of its values about each record's mean; above 0 */
  double noise;  /* as their differences suggest it */
  /* Of the result. `sd` is as stated, else as estimated. */
  double rms, sd;
} fit_match;

typedef enum { FOUND_WELL, FOUND_ON_BOUND, FOUND_IDLE, FOUND_CONFOUNDED } fit_finding;

typedef struct {
  const char *name;
  int slot;
  int record; /* of a start; else -1 */
  double guess, low, high;
  double value, error; /* of the result */
  fit_finding finding;
} fit_unknown;

/* What the runs of all records gave, for one choice of the unknowns. */
typedef struct {
  double *x;
  int *horizons;     /* how many of each record's samples count */
  double *fitted;    /* the model's value at each sample */
  double *triangles; /* of the rows [derivatives, measured - fitted], by record and match; see linear/angular.h */
  double *peaks;     /* of each start's slot, by unknown */
  long *steps;       /* of each record's run */
} fit_point;

struct fit_problem {
  cdae_fit *fit;
  pool *pool;
  const cdae_model *model; /* the caller's, or one with the matches as outputs and the drives as tables */
  LIST(fit_record) records;
  LIST(fit_sample) samples;
  LIST(fit_match) matches;
  named_curve_list drives; /* each runs through all records */
  int_list from_slots;
  int shift_slot; /* -1 without drives */

  /* The unknowns lie as the system's do, and `choices` are the slots of its columns. */
  LIST(fit_unknown) unknowns;
  names unknown_names;
  int_list choices;
  angular *system;

  /* The search. */
  struct fit_crew *crew;
  options options; /* of the runs */
  fit_point *present, *spare[2];
  double *weights; /* of each match: 1 over an SD */
  double *units;   /* of each unknown: a change that is large for it */
  double *centres; /* of the prior, while the horizon grows; else NULL */
  double *leashes; /* of each match: a residual by which a trial has lost its record */
  double boldness; /* from 0 to 1: how freely a parameter that is guessed as 0 moves */
  double patience; /* a run fails at so many times its record's pace; 0 for never */
  double *step, *slopes;
  double share;       /* of the work that is done */
  cdae_error failure; /* of the last run that failed */

  /* The result. */
  const char *unfinished; /* why it has not converged, or NULL */
  double shortfall;       /* in standard errors, if the last descent ended at an edge of the cost; else 0 */
  long runs;
  int attempts, threads;
  double chi_square;
  double *inverse_rows; /* of each unknown; see angular_inverse_row */
  double_list *curves;  /* by record and match, as cdae_fit_curve gives them */
  string_list warnings;
};

/* records.c */
void fit_read_records(fit_problem *problem);

/* noise.c: finds the spikes, and the match's count, spread and noise. */
void fit_describe_match(fit_problem *problem, int match);

/* problem.c */
fit_problem *fit_problem_new(pool *pool, cdae_fit *fit);
void fit_warn(fit_problem *problem, const char *format, ...) PRINTF_LIKE(2, 3); /* says each thing once */

/* trial.c. A run with `lost` goes on past its horizon, up to where a residual passes that size for its match, and makes
 * this the new horizon. */
typedef struct {
  bool derivatives;
  const double *lost;
  const fit_point *like; /* a run goes no further than it did here, nor takes far more steps; or NULL */
  bool reports;          /* the solver's warnings are passed on */
} fit_errand;

void fit_crew_new(fit_problem *problem);
cdae_sim *fit_sim(const fit_problem *problem); /* that of the caller's thread */
void fit_start(const fit_problem *problem, cdae_sim *sim, int record, const double *x); /* x may be NULL */
fit_point *fit_point_new(const fit_problem *problem);
bool fit_run(fit_problem *problem, fit_point *point, fit_errand errand); /* false if a run fails; see `failure` */

/* The matches of the result over a record, as far as it was fitted. */
typedef struct {
  double length;
  int count;      /* of equal intervals */
  double *ranges; /* by interval and match: the min and the max */
} fit_outline;

fit_outline fit_outline_of(const fit_problem *problem, pool *pool, int record, int count);

static inline double *fit_triangle(const fit_problem *problem, const fit_point *point, int record, int match) {
  long width = problem->system->width;
  return point->triangles + ((long)record * problem->matches.count + match) * width * width;
}

static inline bool fit_counts(const fit_problem *problem, const fit_sample *sample) {
  return !sample->is_spike || !problem->centres;
}

/* measures.c: of a point, within its horizons. */
typedef struct {
  int count;
  double squares, rms, largest;
  double pattern; /* the correlation of each residual with the next */
} fit_misfit;

int fit_rows(const fit_problem *problem, const fit_point *point); /* the samples that count */
fit_misfit fit_misfit_of(const fit_problem *problem, const fit_point *point, int match);
bool fit_has_pattern(fit_misfit misfit);
double fit_influence(const fit_problem *problem, int unknown); /* the rms of its derivatives, in spreads */
bool fit_is_felt(const fit_problem *problem, int unknown);
double fit_amplification(const fit_problem *problem); /* the most that one unit changes the weighted residuals */
void fit_choose_units(fit_problem *problem);
void fit_weigh_by_residuals(fit_problem *problem); /* by the stated SDs, else by the estimated ones */

/* descent.c */
void fit_linearize(fit_problem *problem, const fit_point *point); /* fills the system's triangles */
double fit_least_damping(const fit_problem *problem);
const char *fit_descend(fit_problem *problem, int most_iterations); /* returns why it has not converged, or NULL */

/* horizon.c */
typedef struct {
  double grain;   /* as a share of its spread, no match counts as more exact */
  double trust;   /* in the noise that the differences suggest, since a fast signal looks like noise too */
  double caution; /* the boldness is the share of the rows that count, to this power */
} fit_approach;

#define FIT_ASTRAY_SHARE 0.2 /* of the spread: a fit that misses by more, and by far more than the noise, is astray */
#define FIT_TIGHTEST 1e-13   /* tolerance, where rounding takes over */
#define FIT_ROUGH_WORK 0.6   /* the share of the progress that the attempts stand for */

/* Goes from the centres, and leaves its result in the present point. That may cover only a part of a chaotic record.
 * False if a run fails, or if it goes astray and is not patient. */
bool fit_grow(fit_problem *problem, const fit_approach *approach, bool is_patient);
bool fit_is_astray(const fit_problem *problem);
void fit_set_tolerance(fit_problem *problem, double tol);

static inline double fit_covered(const fit_problem *problem) {
  return (double)fit_rows(problem, problem->present) / problem->samples.count;
}

/* search.c */
void fit_search(fit_problem *problem);

/* verdict.c */
void fit_judge(fit_problem *problem);
double fit_correlation(const fit_problem *problem, int a, int b);

/* fitted.c */
const char *fit_model_text(const fit_problem *problem, const char *folder);

#endif
