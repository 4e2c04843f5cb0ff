/* One of the two columns of a curve, while it is read. */
#ifndef CDAE_BASE_CSV_COLUMN_H
#define CDAE_BASE_CSV_COLUMN_H

#include "base/csv_layout.h"

typedef struct {
  pool *pool;
  const csv *csv;
  const csv_body *body;
  int index;
  double *values;
  int marks;      /* the decimal marks of the cells that have only one reading */
  bool ambiguous; /* some cells have two readings, and are still NaN in `values` */
  bool has_gaps;  /* a cell may be empty, and is then infinite in `values` */
} csv_column;

static inline csv_cell csv_column_cell(const csv_column *column, int row) {
  return csv_body_cell(column->csv, column->body, row, column->index);
}

/* csv.c */
void csv_read_numbers(csv_column *columns, int count); /* fills their `values`; they settle each other's decimal mark */
_Noreturn void csv_refuse_cell(const csv_column *column, int row, const char *is_not, const char *advice);

/* csv_cut.c: fails if the file seems to stop in the middle of this column's last number. */
void csv_refuse_cut_number(const csv_column *column);

/* csv_seconds.c: fills `values` with seconds from the earliest row. False if the column starts with no date or time. */
bool csv_read_seconds(csv_column *column);

#endif
