#include "base/csv.h"

#include "base/csv_cell.h"
#include "base/names.h"
#include "base/text.h"
#include <math.h>
#include <strings.h>

enum {
  SAMPLED_ROWS = 1000,        /* searched for the separator and the header; more than any logger's preamble */
  MOST_ROWS_UNDER_HEADER = 2, /* of units and the like, before the numbers */
  SHOWN_BYTES = 60,           /* of a cell, in a message */
  CLEAR_LEAD = 2              /* a less trusted separator wins only if it gives this many times the rows of numbers */
};
enum { SEEN_POINT = 1, SEEN_COMMA = 2, MARKS_UNKNOWN = -1 };

struct csv {
  source source;
  const char *body; /* after a line that names the separator */
  char separator;
  int marks; /* the decimal marks of the cells that have only one reading */
};

static csv_rows rows_from(pool *pool, const csv *csv, const char *at) {
  return (csv_rows){.pool = pool, .next = at, .separator = csv->separator};
}

static bool is_data(const csv_rows *rows) {
  return !rows->is_comment && rows->cells.count >= 2 && csv_cell_is_number(rows->cells.items[rows->first]);
}

/* Picks the separator that gives the most rows of numbers. They are tried in order of trust, since 0,5;1,5 also splits
 * into numbers at its commas, and 1 000,5 at its space. */
static void find_separator(pool *pool, csv *csv) {
  static const char separators[] = {'\t', ';', '|', ',', ' '};
  int scores[COUNT_OF(separators)] = {0};
  int best = 0;
  for (int i = 0; i < COUNT_OF(separators); i++) {
    csv->separator = separators[i];
    csv_rows rows = rows_from(pool, csv, csv->body);
    for (int count = 0; count < SAMPLED_ROWS && csv_next_row(&rows); count++)
      scores[i] += is_data(&rows) && rows.used - rows.first > 1;
    if (scores[i] > CLEAR_LEAD * scores[best]) best = i;
  }
  csv->separator = separators[best];
  const char *first_seen = strpbrk(csv->body, ",;\t");
  if (!scores[best] && first_seen) csv->separator = *first_seen;
}

csv *csv_open(pool *pool, const char *name, const char *text) {
  csv *made = NEW(pool, csv, 1);
  *made = (csv){.source = {name, text, ""}, .body = text, .marks = MARKS_UNKNOWN};
  if (strncasecmp(text, "sep=", 4) == 0 && text[4] && strchr(",;\t| :", text[4]) && text[5] == '\n') {
    made->separator = text[4];
    made->body += 6;
  } else {
    find_separator(pool, made);
  }
  return made;
}

typedef struct {
  pool *pool;
  csv *csv;
  const char *wanted;
  place asked;
  csv_rows header, rows;
  int x_column, y_column;
} reading;

static place place_of(const reading *reading, const char *at) {
  return (place){&reading->csv->source, (int)(at - reading->csv->source.text)};
}

/* A cell's text for a message: on one line, and cut short. */
static const char *shown(const reading *reading, csv_cell cell) {
  char *made = NEW(reading->pool, char, SHOWN_BYTES);
  format_into(made, SHOWN_BYTES, "%.*s", cell.length, cell.at);
  for (char *at = made; *at; at++)
    if ((unsigned char)*at < ' ') *at = ' ';
  return made;
}

static const char *column_name(const reading *reading, int column) {
  csv_cell name = csv_cell_at(&reading->header, column);
  return name.length ? string_format(reading->pool, "`%s`", shown(reading, name)) : "the first column";
}

static _Noreturn void refuse(const reading *reading, const char *at, const char *format, ...) PRINTF_LIKE(3, 4);
static void refuse(const reading *reading, const char *at, const char *format, ...) {
  text cause = {.pool = reading->pool};
  va_list arguments;
  va_start(arguments, format);
  text_format_list(&cause, format, arguments);
  va_end(arguments);
  place place = place_of(reading, at);
  fail_at(pool_trap(reading->pool), CDAE_ERROR_MODEL, place, "in line %d, %s", place_line(place), text_string(&cause));
}

/* How well a row names the wanted column. Sets the first and the last cell that name it so well. */
static name_match match_in_row(const csv_rows *row, const char *wanted, int *first, int *last) {
  name_match best = NAME_DIFFERS;
  for (int column = row->first; column < row->used; column++) {
    name_match match = csv_cell_match(row->cells.items[column], wanted);
    if (match > best) *first = column;
    if (match >= best) *last = column;
    if (match > best) best = match;
  }
  return best;
}

static _Noreturn void refuse_column(reading *reading) {
  const csv *csv = reading->csv;
  csv_rows rows = rows_from(reading->pool, csv, csv->body);
  const char *header = NULL;
  for (int count = 0, widest = 1; count < SAMPLED_ROWS && csv_next_row(&rows) && !is_data(&rows); count++) {
    if (header && rows.used - rows.first <= widest) continue;
    header = rows.start;
    widest = rows.used - rows.first;
  }
  trap *trap = pool_trap(reading->pool);
  if (!header)
    fail_at(trap, CDAE_ERROR_MODEL, reading->asked, "%s %s, so it has no column `%s`\n%s", csv->source.name,
            rows.used ? "has no header" : "is empty", reading->wanted,
            "its first row should name the columns, as in: time,height");
  rows.next = header;
  csv_next_row(&rows);
  suggestion near = {.wanted = reading->wanted};
  text all = {.pool = reading->pool};
  for (int column = rows.first; column < rows.used; column++) {
    const char *name = shown(reading, rows.cells.items[column]);
    suggest(&near, name);
    text_add_listed(&all, string_format(reading->pool, "`%s`", name), column - rows.first, rows.used - rows.first);
  }
  fail_at(trap, CDAE_ERROR_MODEL, reading->asked, "%s has no column `%s`%s\nits columns are %s", csv->source.name,
          reading->wanted, suggestion_text(reading->pool, &near), text_string(&all));
}

/* Finds the row above the numbers that names the wanted column. A title may name it too, so a row of several cells is
 * preferred, then one that is no comment, and then the lowest. */
static void find_header(reading *reading) {
  csv_rows rows = rows_from(reading->pool, reading->csv, reading->csv->body);
  const char *header = NULL;
  int best_score = 0, first = 0, last = 0;
  for (int count = 0; count < SAMPLED_ROWS && csv_next_row(&rows); count++) {
    bool only_names = csv_cell_is_number((csv_cell){reading->wanted, (int)strlen(reading->wanted)});
    if (is_data(&rows) && header) break;
    name_match match =
        is_data(&rows) && only_names ? NAME_DIFFERS : match_in_row(&rows, reading->wanted, &first, &last);
    int score = 1 + (rows.used > 1) * 2 + !rows.is_comment;
    if (match == NAME_DIFFERS || score < best_score) continue;
    header = rows.start;
    best_score = score;
  }
  if (!header) refuse_column(reading);
  reading->header = rows_from(reading->pool, reading->csv, header);
  csv_next_row(&reading->header);
  match_in_row(&reading->header, reading->wanted, &first, &last);
  if (first != last)
    refuse(reading, reading->header.cells.items[last].at, "columns %d and %d are both named `%s`\nrename one of them",
           first + 1, last + 1, reading->wanted);
  reading->y_column = first;
}

static int marks_in_use(reading *reading) {
  csv *csv = reading->csv;
  if (csv->marks != MARKS_UNKNOWN) return csv->marks;
  csv->marks = 0;
  if (csv->separator == ',' && !strchr(csv->body, '"')) return csv->marks; /* no cell can hold a comma */
  for (csv_rows rows = rows_from(reading->pool, csv, reading->header.next); csv_next_row(&rows);)
    for (int column = rows.first; column < rows.used && !rows.is_comment; column++) {
      csv_number number = csv_cell_number(rows.cells.items[column]);
      if (isnan(number.with_point) != isnan(number.with_comma))
        csv->marks |= isnan(number.with_comma) ? SEEN_POINT : SEEN_COMMA;
    }
  return csv->marks;
}

/* 1.234 and 1,234 have two readings. The file's other numbers decide, or else the custom of its separator. */
static double choose_reading(reading *reading, csv_cell cell, csv_number number) {
  char separator = reading->csv->separator;
  bool has_point = fabs(number.with_point) < fabs(number.with_comma);
  int marks = marks_in_use(reading);
  if (marks == SEEN_POINT || (!marks && has_point && separator != ';')) return number.with_point;
  if (marks == SEEN_COMMA || (!marks && !has_point && separator == ';')) return number.with_comma;
  refuse(reading, cell.at,
         "`%s` may be %.15g or %.15g, and the other numbers do not say which\nsave the file with one kind of decimal "
         "mark and no mark for thousands, and give one number a fourth decimal",
         shown(reading, cell), number.with_point, number.with_comma);
}

static double number_in(reading *reading, int column) {
  csv_cell cell = csv_cell_at(&reading->rows, column);
  if (!cell.length)
    refuse(reading, cell.at, "the cell of %s is empty\nfill it in, or remove the row", column_name(reading, column));
  csv_number number = csv_cell_number(cell);
  if (isnan(number.with_point) && isnan(number.with_comma))
    refuse(reading, cell.at, "%s is `%s`, which is not a finite number\n%s", column_name(reading, column),
           shown(reading, cell), "write a plain number, such as -1.5e-3, or remove the row");
  if (isnan(number.with_point)) return number.with_comma;
  if (isnan(number.with_comma) || number.with_comma == number.with_point) return number.with_point;
  return choose_reading(reading, cell, number);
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

static bool repeats_header(const reading *reading) {
  const csv_rows *row = &reading->rows, *header = &reading->header;
  return row->end - row->start == header->end - header->start &&
         memcmp(row->start, header->start, (size_t)(row->end - row->start)) == 0;
}

/* Refuses a row whose cells do not line up with the header, since its numbers may stand in the wrong columns. */
static void check_width(const reading *reading) {
  const csv_rows *row = &reading->rows, *header = &reading->header;
  bool by_blanks = row->separator == ' ';
  if (by_blanks ? row->used != header->used : row->used > header->cells.count)
    refuse(reading, row->start, "there are %d cells, but the header has %d\n%s", row->used,
           by_blanks ? header->used : header->cells.count,
           row->separator == ',' ? "with decimal commas, put semicolons or tabs between the columns"
                                 : "give every column a name, and every row a cell in each");
  if (row->first < reading->x_column)
    refuse(reading, row->cells.items[row->first].at, "there is a cell to the left of the first column");
}

/* Data frames save their row numbers as a first column with no name. */
static void refuse_row_numbers(const reading *reading, const double_list *x) {
  if (reading->x_column == reading->header.first || reading->header.used - reading->header.first < 2) return;
  for (int i = 0; i < x->count; i++)
    if (x->items[i] != i + (x->items[0] == 1)) return;
  refuse(reading, reading->header.start,
         "the first column has no name, and only counts the rows\nremove it, or name it if it is the argument");
}

csv_curve csv_read_curve(pool *pool, csv *csv, const char *column, place asked) {
  reading reading = {.pool = pool, .csv = csv, .wanted = column, .asked = asked};
  find_header(&reading);
  reading.rows = rows_from(pool, csv, reading.header.next);
  csv_rows *rows = &reading.rows;
  csv_curve curve = {0};
  for (int skipped = 0; csv_next_row(rows);) {
    if (rows->is_comment || repeats_header(&reading)) continue;
    if (!curve.x.count && is_units(rows) && skipped++ < MOST_ROWS_UNDER_HEADER) continue;
    if (!curve.x.count) reading.x_column = rows->first < reading.header.first ? rows->first : reading.header.first;
    check_width(&reading);
    double x = number_in(&reading, reading.x_column), y = number_in(&reading, reading.y_column);
    if (curve.x.count && x <= LAST(curve.x))
      refuse(&reading, rows->cells.items[reading.x_column].at,
             "%s does not rise: %.15g follows %.15g\nthe first column is the argument: sort the rows by it, with each "
             "value once",
             column_name(&reading, reading.x_column), x, LAST(curve.x));
    PUSH(pool, curve.x, x);
    PUSH(pool, curve.y, y);
    curve.last = place_of(&reading, rows->cells.items[reading.y_column].at);
  }
  if (curve.x.count < 2)
    refuse(&reading, reading.header.start, "the header has %s under it; a table needs at least two",
           curve.x.count ? "only one row of numbers" : "no rows of numbers");
  refuse_row_numbers(&reading, &curve.x);
  return curve;
}
