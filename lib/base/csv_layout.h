/* Where things stand in a table's text: its separator, its header and its rows of data. Each is found once, however
 * many columns are read. */
#ifndef CDAE_BASE_CSV_LAYOUT_H
#define CDAE_BASE_CSV_LAYOUT_H

#include "base/csv.h"
#include "base/csv_cell.h"
#include "base/names.h"

/* A cell as a place in the text, in half the memory of a csv_cell. */
typedef struct {
  int offset, length;
} csv_span;

/* A header, and the rows of data under it. */
typedef struct {
  csv_rows header;
  int first_column;    /* may lie to the left of the header's first name */
  int time_column;     /* the first that is named as a time, or holds dates, or -1 */
  int second_argument; /* the first column that is named like the first, but has other values, or -1 */
  int row_count;
  int_list starts; /* each row's first cell in `cells`, and then the end of the last */
  LIST(csv_span) cells;
  bool ends_in_row; /* no line end follows the last row */
} csv_body;

enum {
  CSV_SAMPLED_ROWS = 1000,   /* searched for the separator and the header; more than any logger's preamble */
  CSV_MOST_ROWS_OF_UNITS = 2 /* between the header and the numbers */
};

/* What speaks for a row as the header, from least to most: it is no comment; it has as many cells as the data; it has
 * several. */
enum { CSV_NO_COMMENT = 1, CSV_FITS_DATA = 2, CSV_SEVERAL_CELLS = 4 };

/* A cell that may be a column's name. */
typedef struct {
  csv_cell cell;
  const char *row; /* where that starts */
  int column;
  int rank;        /* of its row, as a header */
  int width;       /* of its row */
  int rows_above;  /* that are no comments */
  bool after_time; /* its row starts with a name for the time */
  int data_above;  /* rows of data */
  int next;        /* the next title with the same key, or -1 */
} csv_title;

struct csv {
  pool *pool;
  source source;
  const char *start; /* after a line that names the separator */
  char separator;
  int data_width;        /* of most rows of data; 0 if none is known as such */
  bool has_plain_titles; /* something that is no comment stands above the data */
  LIST(csv_title) titles;
  names keys;           /* of the titles, by csv_cell_key */
  int_list first_title; /* for each key */
  LIST(csv_body *) bodies;
};

static inline csv_rows csv_rows_from(pool *pool, const csv *csv, const char *at) {
  return (csv_rows){.pool = pool, .next = at, .separator = csv->separator};
}

/* csv_header.c: finds the header that names both columns, and returns where it starts. Sets their numbers; *x is -1 if
 * `against` is NULL. */
const char *csv_find_header(pool *scratch, const csv *csv, const char *column, const char *against, place asked, int *x,
                            int *y);

/* csv_open.c */
bool csv_is_data(const csv_rows *row); /* it starts with a number or a time */

/* Like csv_next_row, for a row that may be a header, and so may be set out in another way than the data. */
bool csv_next_titles(const csv *csv, csv_rows *rows);

/* csv_body.c */
const csv_body *csv_body_under(csv *csv, const char *header);
csv_cell csv_body_cell(const csv *csv, const csv_body *body, int row, int column); /* empty past the row's end */
place csv_place(const csv *csv, const char *at);
const char *csv_shown(pool *pool, csv_cell cell); /* for a message: on one line, and cut short */
_Noreturn void csv_refuse(const csv *csv, const char *at, const char *format, ...) PRINTF_LIKE(3, 4);

#endif
