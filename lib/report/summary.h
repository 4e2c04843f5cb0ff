/* Writes what cdae_sim_summarize gives. */
#ifndef CDAE_REPORT_SUMMARY_H
#define CDAE_REPORT_SUMMARY_H

#include <stdio.h>

void summary_write_csv(FILE *out, const char *const *names, int count, const double *summaries);  /* a row a column */
void summary_write_json(FILE *out, const char *const *names, int count, const double *summaries); /* keyed by column */

#endif
