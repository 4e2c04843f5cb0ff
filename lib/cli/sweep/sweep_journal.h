/* --resume. A sweep's first CSV file grows as FILE.part, which stays if the sweep is killed, and becomes FILE when it
 * is whole. FILE.part.origin says what the rows came from. */
#ifndef CDAE_CLI_SWEEP_JOURNAL_H
#define CDAE_CLI_SWEEP_JOURNAL_H

#include "cli/sweep/sweep_table.h"

typedef struct {
  output *output; /* NULL if no CSV file takes the rows */
  const char *target, *path, *origin_path;
} journal;

/* Begins the table, and with --resume gives it the rows that are done. */
journal journal_open(sweep_table *table, cdae_sweep *sweep, const cdae_model *model);

#endif
