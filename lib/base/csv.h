/* Reads columns of numbers from a table as spreadsheets, loggers and people save it. What cannot be read for certain is
 * refused with its line. */
#ifndef CDAE_BASE_CSV_H
#define CDAE_BASE_CSV_H

#include "base/place.h"
#include "base/pool.h"

typedef struct csv csv;

/* `text` is UTF-8 with \n line ends, and must last as long as the table. `name` is for messages. */
csv *csv_open(pool *pool, const char *name, const char *text);

/* y against x. x never falls, and has at least two values. Two points with the same x are a jump; no three have one. */
typedef struct {
  double_list x, y;
  place last;          /* of the last y */
  const char *warning; /* follows the file's name, where the first column may not be the argument; else NULL */
} csv_curve;

/* Reads y from the column `name`, and x from the column `against`, or if that is NULL, from the first that holds no row
 * numbers. Dates and clock times in x become seconds from the earliest. `asked` is where a missing column is reported.
 */
csv_curve csv_read_curve(pool *pool, csv *csv, const char *name, const char *against, place asked);

/* Likewise, but a row whose y is empty is left out. So there may be any number of points, even none. */
csv_curve csv_read_measured(pool *pool, csv *csv, const char *name, const char *against, place asked);

/* x and y rise, and each has at least two values. `values` has a row for each x. */
typedef struct {
  double_list x, y;
  double *values;
} csv_map;

/* A grid, with x down its first column and y along its first row. */
csv_map csv_read_grid(pool *pool, csv *csv);

/* A row for each point, in any order. An argument whose name is NULL is the first column that has no other use. */
csv_map csv_read_listed_map(pool *pool, csv *csv, const char *name, const char *const arguments[2], place asked);

#endif
