/* What the functions `table`, `spline` and `periodic` share. `function` is one of those three. */
#ifndef CDAE_LANG_TABLES_H
#define CDAE_LANG_TABLES_H

#include "base/csv.h"
#include "lang/reader.h"

/* table_builtins.c */
csv *table_open(reader *reader, const char *path, place place);
/* Fits n points, and adds them to the mechanism. `made` comes with its names. */
void table_store(reader *reader, const builtin *function, measured_column *made, const double *x, const double *y,
                 int n, place place);
node table_at(reader *reader, const measured_column *curve, node x);

/* table_forms.c: the calls that are not of one column of a file. */
value table_written(reader *reader, const builtin *function, const value *arguments, int count);
value table_of_map_file(reader *reader, const builtin *function, const value *arguments, int count);

#endif
