/* A run at a glance, for a terminal: a line for each column, with its course, its range and its last value. */
#ifndef CDAE_REPORT_SPARKLINES_H
#define CDAE_REPORT_SPARKLINES_H

#include "report/record.h"
#include <stdio.h>

typedef struct {
  int width; /* in characters */
  bool colour, unicode;
} terminal;

void sparklines_write(pool *pool, FILE *out, const record *record, terminal terminal);

#endif
