/* --resume. A sweep's first CSV file grows as FILE.part, which stays if the sweep is killed, and becomes FILE when it
 * is whole. */
#ifndef CDAE_CLI_SWEEP_JOURNAL_H
#define CDAE_CLI_SWEEP_JOURNAL_H

#include "cli/sweep/sweep_table.h"

typedef struct {
  output *output; /* NULL if no CSV file takes the rows */
  const char *target, *path;
} journal;

/* Begins the table, and with --resume gives it the rows that are done. */
journal journal_open(sweep_table *table, cdae_sweep *sweep);

/* Commits all of the table's outputs. */
void journal_commit(const journal *journal, sweep_table *table);

#endif
