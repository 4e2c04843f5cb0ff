/* The result of a fit, for the terminal, for other programs and in pictures. */
#ifndef CDAE_REPORT_FIT_H
#define CDAE_REPORT_FIT_H

#include "report/columns.h"
#include "report/page.h"

typedef struct {
  pool *pool;
  const cdae_fit *fit; /* which has results */
  const char *title;
} fit_report;

const char *fit_file(const cdae_fit *fit, int index); /* the path that a record was read from; NULL after the last */

titled_table_list fit_tables(const fit_report *report);
const char *fit_omission(const fit_report *report); /* what those tables leave out, or NULL */
const char *fit_headline(const fit_report *report);
const char *fit_record_name(const fit_report *report, int record); /* without an absolute path's folders */

void fit_write_text(const fit_report *report, FILE *out);
void fit_write_json(const fit_report *report, FILE *out);
void fit_write_csv(const fit_report *report, FILE *out);

/* fit_page.c */
void fit_write_svg(const fit_report *report, FILE *out);
void fit_write_page(const fit_report *report, page *page);

#endif
