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
  int width;  /* of the names and values: the slots, and then any others */
  long count; /* so far */
} rows;

rows rows_start(request *request, const cdae_model *model, int_list slots, output_list outputs);

/* Adds columns that are no slots, and returns the place for their names. The caller fills their values for each row. */
const char **rows_widen(pool *pool, rows *rows, int count);

/* `row` is indexed by slot. Returns false once an output has failed. */
bool rows_add(rows *rows, const double *row);

/* Ends the JSON's "rows". Then `finish`, unless NULL, may add members to each JSON output. */
void rows_end(rows *rows, void (*finish)(json *json, void *user), void *user);

#endif
