/* Streams chosen columns of rows to the CSV and JSON outputs. */
#ifndef CDAE_CLI_ROWS_H
#define CDAE_CLI_ROWS_H

#include "cli/output.h"
#include "report/json.h"

typedef struct {
  output_list outputs;
  json *writers; /* one for each output */
  int_list slots;
  const char **names;
  double *values;
  long count; /* so far */
} rows;

rows rows_start(request *request, const cdae_model *model, int_list slots, output_list outputs);

/* `row` is indexed by slot. Returns false once an output has failed. */
bool rows_add(rows *rows, const double *row);

/* Ends the JSON's "rows". Then `finish`, unless NULL, may add members to each JSON output. */
void rows_end(rows *rows, void (*finish)(json *json, void *user), void *user);

#endif
