/* What a run leaves on record: counts of its work, warnings and events. */
#ifndef CDAE_SOLVE_LOG_H
#define CDAE_SOLVE_LOG_H

#include "base/place.h"
#include "base/pool.h"

typedef struct {
  long steps, residuals, jacobians, events;
  double drift, rate_drift; /* the largest |C| and |C'| at the end of a step */
} statistics;

typedef enum {
  WARN_START,
  WARN_REDUNDANT,
  WARN_RANK,
  WARN_MASS,
  WARN_NEGATIVE_MASS,
  WARN_SINGULAR,
  WARN_BRANCH,
  WARN_IMPULSE,
  WARN_BOUNCE,
  WARN_SWITCH,
  WARN_STEP,
  WARN_STIFF,
  WARN_COLUMN,
  WARN_TABLE,
  WARN_EACH, /* its sender says each thing once, so all are kept */
  WARN_KINDS
} warning_kind;

/* A periodic motion would repeat a warning without end, so only the first few of each kind are kept. */
enum { WARNINGS_OF_A_KIND = 3 };

/* Starts as {.pool = pool}. */
typedef struct {
  pool *pool, *texts;
  statistics counts;
  LIST(const char *) warnings;
  LIST(cdae_event) events; /* that no observer has yet been told of */
  int warned[WARN_KINDS];
  const char *first[WARN_KINDS]; /* of each kind, or NULL */
} run_log;

void log_warn(run_log *log, warning_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
/* Adds the file and the line. `line` keeps the second for the next time, and starts as 0. */
void log_event(run_log *log, cdae_event event, place place, int *line);
void log_clear(run_log *log);

#endif
