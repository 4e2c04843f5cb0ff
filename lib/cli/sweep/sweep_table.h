/* The results of a sweep, on their way to its outputs. */
#ifndef CDAE_CLI_SWEEP_TABLE_H
#define CDAE_CLI_SWEEP_TABLE_H

#include "cli/output.h"
#include "report/sweep.h"

typedef struct {
  request *request;
  output_list outputs;
  json *writers;
  bool has_rows;         /* else the summary alone */
  const output *journal; /* is flushed after each row */
  bool has_header;       /* the journal has it already, */
  size_t journal_rows;   /* and so many rows */
  sweep_report report;
} sweep_table;

/* Asks the sweep for what the outputs need, and returns what their pictures show. It serves alone for an MPI rank that
 * writes no output. */
sweep_plan sweep_plan_for(request *request, cdae_sweep *sweep, const cdae_model *model);
size_t sweep_plan_size(const sweep_plan *plan); /* of each run's envelope */

/* Opens the outputs too. */
sweep_table *sweep_table_new(request *request, cdae_sweep *sweep, const cdae_model *model);

void sweep_table_begin(sweep_table *table);

/* A cdae_sweep_callback. It cancels where an output cannot be written. */
int sweep_table_add(void *user, const double *fields, const double *trace, const char *reason, const char *warning);

void sweep_table_end(sweep_table *table);

/* In its place, after an interruption that leaves the rows in their journal: writes and publishes only the pictures. */
void sweep_table_keep_pictures(sweep_table *table);

/* The lines of the CSV. */
void sweep_table_write_header(const sweep_table *table, FILE *out);
void sweep_table_write_row(const sweep_table *table, FILE *out, const double *fields, const char *reason);

#endif
