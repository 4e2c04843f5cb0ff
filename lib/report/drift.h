/* A comparison of forms, tolerances and gains, as a table, CSV, JSON, a figure or a page. */
#ifndef CDAE_REPORT_DRIFT_H
#define CDAE_REPORT_DRIFT_H

#include "report/page.h"

typedef struct {
  const char *form;
  int form_index, gain_index;
  const char *gains; /* as typed; NULL for the model's own */
  cdae_sim *sim;     /* as the run left it */
  bool ok, is_interrupted;
  double largest[CDAE_MEASURE_COUNT];
  double_list times, history[CDAE_MEASURE_COUNT];
} drift_run;

typedef struct {
  pool *pool;
  const char *model_name;
  const char *compared; /* the columns, as typed; NULL for the coordinates */
  double until;
  double step; /* 0 unless it is fixed */
  int planned; /* runs */
  const cdae_reference *reference;
  LIST(drift_run) runs;
  LIST(const char *) warnings;
} drift_report;

void drift_write_table(const drift_report *report, FILE *out);
void drift_write_csv(const drift_report *report, FILE *out);
void drift_write_json(const drift_report *report, FILE *out, bool with_history);
void drift_write_page(const drift_report *report, page *page);

/* drift_figure.c */
figure *drift_figure(const drift_report *report, const char *title);
const char *drift_title(const drift_report *report);
const char *drift_tol_text(pool *pool, double tol);
const char *drift_accuracy_text(const drift_report *report, double tol); /* "tolerance 1e-8", or the fixed step */
const char *drift_interruption(const drift_report *report);              /* NULL if every run was done */
const char *drift_run_name(pool *pool, const drift_run *run);            /* its form and gains */

#endif
