/* What is said of a sweep beside its rows: which runs failed, warned or ended early, and its pictures. Its memory does
 * not grow with the runs. */
#ifndef CDAE_REPORT_SWEEP_H
#define CDAE_REPORT_SWEEP_H

#include "base/text.h"
#include "report/notices.h"
#include "report/scatter.h"
#include "report/spread.h"

enum { MOST_LISTED_FAILURES = 10, MOST_VARIED_SHOWN = 6 };

/* What the pictures over time show. There are no slots if no output is a picture. */
typedef struct {
  int_list slots;
  const char **names;
  int unplotted;    /* columns */
  double_list ends; /* of the intervals */
} sweep_plan;

/* The caller fills the first group, and then calls sweep_report_start. */
typedef struct {
  pool *pool;
  const char *title;
  const char *const *names; /* of the fields: the run, what is varied, ok, t, and then the results */
  int field_count, ok_field;
  size_t planned;
  double until, after; /* `until` is NaN if it is not known */
  sweep_plan plan;
  spread_table summary; /* its spread is NULL unless an output needs it */
  cdae_spread *bands;   /* of the envelope of the plan, or NULL */
  bool has_page;

  size_t runs, failed, warned;
  size_t ended_early, ended_late; /* of those that succeeded, as against `until` */
  notices failures, warnings;
  double *failed_ranges;   /* for each kind of failure, the least and the greatest of each varied value */
  double_list failed_rows; /* the fields up to t, of the first runs that failed */
  size_t *endings;         /* for each interval, how many runs end before it does */
  int_list scattered;      /* the first field of each column that is plotted against what is varied */
  scatter *scatters[MOST_VARIED_SHOWN];
  double *results; /* room for theirs: t if the run succeeded, t if it failed, and the fields of those columns */
} sweep_report;

enum { RESULT_ENDED, RESULT_FAILED, FIRST_RESULT, RESULTS_OF_A_COLUMN = 4 };

void sweep_report_start(sweep_report *report);

/* `envelope` may be NULL if there are no bands. `warnings` has a line for each. */
void sweep_report_add(sweep_report *report, const double *fields, const double *envelope, const char *reason,
                      const char *warnings);

const char *sweep_interruption(const sweep_report *report);           /* NULL if every run was done */
const char *sweep_failure_text(const sweep_report *report, int kind); /* how many, their values, and why */
string_list sweep_warnings(const sweep_report *report);
void sweep_write_json(const sweep_report *report, json *json); /* members of an open object */

/* sweep_page.c */
const char *sweep_title(const sweep_report *report);
void sweep_write_svg(const sweep_report *report, FILE *out);
void sweep_write_page(const sweep_report *report, page *page);

#endif
