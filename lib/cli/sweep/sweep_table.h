/* The results of a sweep, on their way to its outputs. */
#ifndef CDAE_CLI_SWEEP_TABLE_H
#define CDAE_CLI_SWEEP_TABLE_H

#include "cli/output.h"
#include "report/spread.h"

typedef struct {
  request *request;
  output_list outputs;
  json *writers;
  bool has_rows;         /* else the summary alone */
  const output *journal; /* is flushed after each row */
  bool replaying;        /* the journal has these rows already */

  int field_count, ok_field;
  const char **names, **summed_names;
  cdae_spread *spread, *bands; /* each NULL unless an output needs it */
  const char **band_names;
  int band_count, unplotted;
  double_list times;

  size_t runs, failed, warned;
  const char *first_failure;
} sweep_table;

/* Opens the outputs, and asks the sweep for the trace that bands need. */
sweep_table *sweep_table_new(request *request, cdae_sweep *sweep, const cdae_model *model);

/* Only asks for the trace, for an MPI rank that writes no output. The table starts as {.request = request}. */
void sweep_table_trace(sweep_table *table, cdae_sweep *sweep, const cdae_model *model);

void sweep_table_begin(sweep_table *table);

/* A cdae_sweep_callback. It cancels where an output cannot be written. */
int sweep_table_add(void *user, const double *fields, const double *trace, const char *reason, const char *warning);

void sweep_table_end(sweep_table *table);

/* The lines of the CSV. */
void sweep_table_write_header(const sweep_table *table, FILE *out);
void sweep_table_write_row(const sweep_table *table, FILE *out, const double *fields, const char *reason);

#endif
