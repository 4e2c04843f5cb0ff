/* Splits the rows under a header, and refuses those whose cells may stand in the wrong columns. */
#include "base/csv_layout.h"

#include "base/csv_time.h"
#include "base/text.h"

enum {
  MOST_ROWS_OF_UNITS = 2, /* between the header and the numbers */
  SHOWN_BYTES = 60        /* of a cell, in a message */
};

place csv_place(const csv *csv, const char *at) { return (place){&csv->source, (int)(at - csv->source.text)}; }

const char *csv_shown(pool *pool, csv_cell cell) {
  char *made = NEW(pool, char, SHOWN_BYTES);
  format_into(made, SHOWN_BYTES, "%.*s", cell.length, cell.at);
  for (char *at = made; *at; at++)
    if ((unsigned char)*at < ' ') *at = ' ';
  return made;
}

void csv_refuse(const csv *csv, const char *at, const char *format, ...) {
  text cause = {.pool = csv->pool};
  va_list arguments;
  va_start(arguments, format);
  text_format_list(&cause, format, arguments);
  va_end(arguments);
  place place = csv_place(csv, at);
  fail_at(pool_trap(csv->pool), CDAE_ERROR_MODEL, place, "in line %d, %s", place_line(place), text_string(&cause));
}

static int width_of(const csv_body *body, int row) { return body->starts.items[row + 1] - body->starts.items[row]; }

csv_cell csv_body_cell(const csv *csv, const csv_body *body, int row, int column) {
  int width = width_of(body, row);
  csv_span span = body->cells.items[body->starts.items[row] + (column < width ? column : width - 1)];
  const char *at = csv->source.text + span.offset;
  return column < width ? (csv_cell){at, span.length} : (csv_cell){at + span.length, 0};
}

/* A unit is no number, does not start like one, and is not a word for a missing one. */
static bool may_be_unit(csv_cell cell) {
  static const char *const missing[] = {"nan", "na", "n/a", "null", "none", "inf", "-inf"};
  for (int i = 0; i < COUNT_OF(missing); i++)
    if (csv_cell_match(cell, missing[i]) >= NAME_LOOSELY) return false;
  bool starts_as_number = cell.length && strchr("0123456789#", *cell.at) && strncmp(cell.at, "1/", 2) != 0;
  return !starts_as_number && !csv_cell_is_number(cell);
}

static bool is_units(const csv_rows *row) {
  for (int column = row->first; column < row->used; column++)
    if (!may_be_unit(row->cells.items[column])) return false;
  return true;
}

static bool repeats(const csv_rows *row, const csv_rows *header) {
  return row->end - row->start == header->end - header->start &&
         memcmp(row->start, header->start, (size_t)(row->end - row->start)) == 0;
}

static bool is_integer(csv_cell cell) {
  int signs = cell.length && (*cell.at == '-' || *cell.at == '+');
  return cell.length > signs && (int)strspn(cell.at + signs, "0123456789") == cell.length - signs;
}

/* Whether two neighbouring cells could be the halves of one number with a decimal comma. */
static bool may_hold_decimal_comma(const csv_rows *row) {
  for (int column = row->first; column + 1 < row->used; column++) {
    csv_cell whole = row->cells.items[column], fraction = row->cells.items[column + 1];
    if (is_integer(whole) && fraction.at == whole.at + whole.length + 1 && *fraction.at >= '0' && *fraction.at <= '9' &&
        !memchr(fraction.at, '.', (size_t)fraction.length))
      return true;
  }
  return false;
}

static void refuse_long_row(const csv *csv, const csv_body *body, const csv_rows *row) {
  const csv_rows *header = &body->header;
  bool by_blanks = row->separator == ' ';
  if (by_blanks ? row->used != header->used : row->used > header->cells.count)
    csv_refuse(csv, row->start, "there are %d cells, but the header has %d\n%s", row->used,
               by_blanks ? header->used : header->cells.count,
               row->separator == ',' ? "with decimal commas, put semicolons or tabs between the columns"
                                     : "give every column a name, and every row a cell in each");
  if (row->first < body->first_column)
    csv_refuse(csv, row->cells.items[row->first].at, "there is a cell to the left of the first column");
  csv_cell last = row->cells.items[row->used - 1];
  if (row->separator == ',' && row->used > header->used && csv_cell_is_number(last) && may_hold_decimal_comma(row))
    csv_refuse(csv, last.at,
               "`%s` stands in a column with no name, so a decimal comma may have split a number\nwith decimal commas, "
               "put semicolons or tabs between the columns; or else name this column",
               csv_shown(csv->pool, last));
}

/* Rows may leave out their last cells, where a column holds notes or ends early. But a row has lost a cell if it lacks
 * a number that the two nearest rows both have. The last row was cut off if it lacks any such cell, and its line end
 * too. */
static void refuse_short_row(const csv *csv, const csv_body *body, int row) {
  int width = width_of(body, row), last = body->row_count - 1;
  if (width >= body->header.used || last == 0) return;
  if (width == 1) return; /* it lacks one of the two columns, and reading them gives a better message */
  int middle = row == 0 ? 1 : row == last ? last - 1 : row;
  bool cut_off = row == last && body->ends_in_row;
  for (int other = middle ? middle - 1 : 0; other <= middle + 1 && other <= last; other++) {
    bool has_more = false;
    for (int column = width; column < width_of(body, other) && !has_more; column++) {
      csv_cell cell = csv_body_cell(csv, body, other, column);
      has_more = cut_off ? cell.length > 0 : csv_cell_is_number(cell);
    }
    if (other != row && !has_more) return;
  }
  csv_refuse(csv, csv_body_cell(csv, body, row, width).at,
             "the row has only %d of the %d cells, so it %s\ncomplete the row, with a separator for each empty cell, "
             "or remove it",
             width, body->header.used, row == last ? "may have been cut off" : "may have lost one");
}

static void split_rows(csv *csv, csv_body *body) {
  int skipped = 0;
  for (csv_rows rows = csv_rows_from(csv->pool, csv, body->header.next); csv_next_row(&rows);) {
    if (rows.is_comment || repeats(&rows, &body->header)) continue;
    if (!body->row_count && is_units(&rows) && skipped++ < MOST_ROWS_OF_UNITS) continue;
    if (!body->row_count && rows.first < body->first_column) body->first_column = rows.first;
    refuse_long_row(csv, body, &rows);
    PUSH(csv->pool, body->starts, body->cells.count);
    for (int column = 0; column < rows.cells.count && column < body->header.used; column++) {
      csv_cell cell = rows.cells.items[column];
      PUSH(csv->pool, body->cells, (csv_span){csv_place(csv, cell.at).offset, cell.length});
    }
    body->row_count++;
    body->ends_in_row = *rows.end == '\0';
  }
  PUSH(csv->pool, body->starts, body->cells.count);
}

const csv_body *csv_body_under(csv *csv, const char *header) {
  for (int i = 0; i < csv->bodies.count; i++)
    if (csv->bodies.items[i]->header.start == header) return csv->bodies.items[i];
  csv_body *body = NEW(csv->pool, csv_body, 1);
  body->header = csv_rows_from(csv->pool, csv, header);
  csv_next_row(&body->header);
  body->first_column = body->header.first;
  split_rows(csv, body);
  for (int row = 0; row < body->row_count; row++) refuse_short_row(csv, body, row);
  if (body->row_count < 2)
    csv_refuse(csv, header, "the header has %s under it; a table needs at least two",
               body->row_count ? "only one row of numbers" : "no rows of numbers");
  body->time_column = -1;
  for (int column = body->header.used - 1; column >= 0; column--)
    if (csv_cell_names_time(body->header.cells.items[column]) || csv_cell_is_time(csv_body_cell(csv, body, 0, column)))
      body->time_column = column;
  PUSH(csv->pool, csv->bodies, body);
  return body;
}
