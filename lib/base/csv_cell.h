/* The rows and cells of a table's text, and what a cell can mean. */
#ifndef CDAE_BASE_CSV_CELL_H
#define CDAE_BASE_CSV_CELL_H

#include "base/text.h"
#include <stdbool.h>

/* A cell's text, without its quotes and the blanks around it. */
typedef struct {
  const char *at;
  int length;
} csv_cell;

/* Starts as {.pool, .next = the text, .separator}. A space as the separator means any run of blanks. */
typedef struct {
  pool *pool;
  const char *next;
  char separator;
  const char *start, *end; /* of the present row */
  bool is_comment;
  int first, used; /* the first cell that is not empty, and one past the last */
  LIST(csv_cell) cells;
} csv_rows;

/* Spaces and tabs, and also no-break, thin and zero-width spaces, a stray byte order mark, and the end-of-file mark of
 * DOS. */
bool csv_is_blank(int code);

static inline bool csv_is_digit(int code) { return code >= '0' && code <= '9'; }

/* Goes to the next row that is not empty; false at the end. */
bool csv_next_row(csv_rows *rows);

static inline bool csv_cells_equal(csv_cell a, csv_cell b) {
  return a.length == b.length && memcmp(a.at, b.at, (size_t)a.length) == 0;
}

/* Makes one cell of this one and the next. */
void csv_join_cells(csv_rows *row, int column);

/* A cell past the end of its row is empty. */
static inline csv_cell csv_cell_at(const csv_rows *rows, int column) {
  return column < rows->cells.count ? rows->cells.items[column] : (csv_cell){rows->end, 0};
}

/* A cell's value with a decimal point, and with a decimal comma; NaN where it has none. 1.234 has two. */
typedef struct {
  double with_point, with_comma;
} csv_number;
csv_number csv_cell_number(csv_cell cell);
bool csv_cell_is_number(csv_cell cell);

/* How well a cell matches a column's name, from worst to best. `Height (m)` matches height without its unit, and
 * `HEIGHT` matches it loosely. */
typedef enum { NAME_DIFFERS, NAME_WITHOUT_UNIT, NAME_LOOSELY, NAME_EXACTLY } name_match;
name_match csv_cell_match(csv_cell cell, const char *name);

/* Sets `key` to a text that is the same for any two names that match. */
void csv_cell_key(csv_cell cell, text *key);

/* Whether a name is a usual one for the time, or for a count of the rows. */
bool csv_cell_names_time(csv_cell cell);
bool csv_cell_names_counter(csv_cell cell);

bool csv_cell_is_unnamed(csv_cell cell); /* empty, or as pandas fills it in */

/* Whether two names differ only in their numbering, as time1 and time2 do. */
bool csv_cells_name_alike(csv_cell a, csv_cell b);

#endif
