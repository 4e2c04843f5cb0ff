/* Reads columns of numbers from a table as spreadsheets, loggers and people save it. What cannot be read for certain is
 * refused with its line. */
#ifndef CDAE_BASE_CSV_H
#define CDAE_BASE_CSV_H

#include "base/place.h"
#include "base/pool.h"

typedef struct csv csv;

/* `text` is UTF-8 with \n line ends, and must last as long as the table. `name` is for messages. */
csv *csv_open(pool *pool, const char *name, const char *text);

/* y against x, the first column, which rises. There are at least two rows. */
typedef struct {
  double_list x, y;
  place last; /* of the last y */
} csv_curve;

/* `asked` is where a missing column is reported. */
csv_curve csv_read_curve(pool *pool, csv *csv, const char *column, place asked);

#endif
