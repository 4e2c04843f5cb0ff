/* Splits the rows under a header, and refuses those whose cells may stand in the wrong columns. */
#include "base/csv_layout.h"

#include "base/csv_time.h"
#include "base/text.h"

enum { SHOWN_BYTES = 60 }; /* of a cell, in a message */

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
  bool starts_as_number = cell.length && strchr("0123456789#*", *cell.at) && strncmp(cell.at, "1/", 2) != 0;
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
}

/* A decimal comma between commas splits a number, and pushes the rest of its row to the right. That shows as a number
 * in a last column with no name; or in a row that is longer than the one above, as a number where that has none. */
static void refuse_spilt_row(const csv *csv, const csv_body *body, const csv_rows *row, int cells_above) {
  const csv_rows *header = &body->header;
  if (row->separator != ',') return;
  csv_cell last = row->cells.items[row->used - 1];
  if (csv_cell_is_unnamed(csv_cell_at(header, row->used - 1)) && csv_cell_is_number(last) &&
      may_hold_decimal_comma(row))
    csv_refuse(csv, last.at,
               "`%s` stands in a column with no name, so a decimal comma may have split a number\nwith decimal commas, "
               "put semicolons or tabs between the columns; or else name this column",
               csv_shown(csv->pool, last));
  bool is_longer =
      row->used > header->used || (row->cells.count > header->cells.count && row->cells.count > cells_above);
  csv_cell named = csv_cell_at(row, header->used - 1);
  if (is_longer && body->row_count && csv_cell_is_number(named) && may_hold_decimal_comma(row) &&
      !csv_cell_is_number(csv_body_cell(csv, body, body->row_count - 1, header->used - 1)))
    csv_refuse(csv, named.at,
               "the row is longer than the one above, so a decimal comma may have split a number\nwith decimal commas, "
               "put semicolons or tabs between the columns");
}

/* Between blanks, a date and its clock time, or a clock time and its PM, may stand under one name. */
static void join_times(csv_rows *row, int width) {
  for (int column = row->used - 2; column >= 0 && row->used > width; column--) {
    const csv_cell *cell = row->cells.items + column;
    if (csv_cell_is_time((csv_cell){cell->at, (int)(cell[1].at + cell[1].length - cell->at)}))
      csv_join_cells(row, column);
  }
}

/* A log that was added to may have a second header, with other columns. */
static void refuse_other_header(const csv *csv, const csv_rows *header, const csv_rows *comment) {
  if (!header->is_comment || comment->used != header->used ||
      !csv_cells_equal(comment->cells.items[comment->first], header->cells.items[header->first]))
    return;
  for (int column = header->first; column < header->used; column++)
    if (!csv_cells_equal(comment->cells.items[column], header->cells.items[column]))
      csv_refuse(csv, comment->start, "a second header names other columns\ngive each table a file of its own");
}

/* Names that are lined up with extra tabs stand to the right of their columns. */
static void refuse_spread_header(const csv *csv, const csv_body *body) {
  const csv_rows *header = &body->header;
  for (int row = 0; row < body->row_count; row++)
    if (width_of(body, row) >= header->used) return;
  for (int column = header->first; column < header->used; column++)
    if (!header->cells.items[column].length)
      csv_refuse(csv, header->cells.items[column].at,
                 "the header has an empty cell, and more cells than any row\nput one separator between two names");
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
  int skipped = 0, cells_above = 0;
  PUSH(csv->pool, body->starts, 0);
  for (csv_rows rows = csv_rows_from(csv->pool, csv, body->header.next); csv_next_row(&rows);) {
    if (rows.is_comment && body->row_count) refuse_other_header(csv, &body->header, &rows);
    if (rows.is_comment || repeats(&rows, &body->header)) continue;
    if (!body->row_count && is_units(&rows) && skipped++ < CSV_MOST_ROWS_OF_UNITS) continue;
    if (!body->row_count && rows.first < body->first_column) body->first_column = rows.first;
    if (rows.separator == ' ') join_times(&rows, body->header.used);
    refuse_long_row(csv, body, &rows);
    refuse_spilt_row(csv, body, &rows, cells_above);
    cells_above = rows.cells.count;
    for (int column = 0; column < rows.cells.count && column < body->header.used; column++) {
      csv_cell cell = rows.cells.items[column];
      PUSH(csv->pool, body->cells, (csv_span){csv_place(csv, cell.at).offset, cell.length});
    }
    PUSH(csv->pool, body->starts, body->cells.count);
    body->row_count++;
    body->ends_in_row = *rows.end == '\0';
  }
}

/* A name such as `Time step` serves only if there is no better one. */
static int find_time_column(const csv *csv, const csv_body *body) {
  int found = -1;
  for (int column = 0; column < body->header.used; column++) {
    csv_cell name = body->header.cells.items[column];
    if (csv_cell_is_time(csv_body_cell(csv, body, 0, column))) return column;
    if (!csv_cell_names_time(name)) continue;
    if (!csv_cell_names_counter(name)) return column;
    if (found < 0) found = column;
  }
  return found;
}

/* Only a name that comes again after other names starts a second table; x1, x2, x3 do not. */
static int find_second_argument(const csv *csv, const csv_body *body) {
  const csv_cell *names = body->header.cells.items;
  int first = body->first_column;
  for (int column = first + 2; column < body->header.used && names[first].length; column++) {
    if (!csv_cells_name_alike(names[first], names[column]) || csv_cells_name_alike(names[first], names[first + 1]))
      continue;
    for (int row = 0; row < body->row_count; row++)
      if (!csv_cells_equal(csv_body_cell(csv, body, row, first), csv_body_cell(csv, body, row, column))) return column;
  }
  return -1;
}

/* Between blanks, the empty corner of a grid of numbers leaves no trace. */
static void restore_corner(const csv *csv, csv_rows *header) {
  if (header->separator != ' ' || !csv_cell_is_number(header->cells.items[0]) || header->used + 1 != csv->data_width)
    return;
  PUSH(csv->pool, header->cells, (csv_cell){0});
  memmove(header->cells.items + 1, header->cells.items, (size_t)header->used++ * sizeof(csv_cell));
  header->cells.items[0] = (csv_cell){header->start, 0};
  header->first = 1;
}

const csv_body *csv_body_under(csv *csv, const char *header) {
  for (int i = 0; i < csv->bodies.count; i++)
    if (csv->bodies.items[i]->header.start == header) return csv->bodies.items[i];
  csv_body *body = NEW(csv->pool, csv_body, 1);
  body->header = csv_rows_from(csv->pool, csv, header);
  csv_next_titles(csv, &body->header);
  restore_corner(csv, &body->header);
  body->first_column = body->header.first;
  split_rows(csv, body);
  for (int row = 0; row < body->row_count; row++) refuse_short_row(csv, body, row);
  if (body->row_count < 2)
    csv_refuse(csv, header, "the header has %s under it; a table needs at least two",
               body->row_count ? "only one row of numbers" : "no rows of numbers");
  refuse_spread_header(csv, body);
  body->time_column = find_time_column(csv, body);
  body->second_argument = find_second_argument(csv, body);
  PUSH(csv->pool, csv->bodies, body);
  return body;
}
