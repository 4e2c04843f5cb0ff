/* Writes CSV. */
#ifndef CDAE_REPORT_CSV_H
#define CDAE_REPORT_CSV_H

#include <stdio.h>

/* `end` follows the last field: a comma or a line end. */
void csv_write_numbers(FILE *out, const double *values, int count, char end);

/* Quotes where needed. A text that a spreadsheet would take for a formula gets an apostrophe in front. */
void csv_write_text(FILE *out, const char *text, char end);

void csv_write_header(FILE *out, const char *const *names, int count);

#endif
