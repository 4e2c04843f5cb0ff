#include "base/csv_cell.h"

#include "base/number.h"
#include "base/text.h"
#include <math.h>

enum { MOST_NUMBER_BYTES = 400 }; /* the largest double has 309 digits when written in full */
enum { MOST_UNIT_BYTES = 40 };    /* past this, a bracket is taken to be a stray */
enum { MINUS = 0x2212, EN_DASH = 0x2013, RIGHT_QUOTE = 0x2019 };

bool csv_is_blank(int code) {
  return code == ' ' || code == '\t' || code == 0x1A || code == 0xA0 || code == 0x2009 || code == 0x200B ||
         code == 0x202F || code == 0xFEFF;
}

static bool is_visible_ascii(char c) { return c > ' ' && c < 0x7F; }

static const char *skip_blanks(const char *at, char separator) {
  if (is_visible_ascii(*at)) return at;
  for (int length = 0; (*at != separator || separator == ' ') && csv_is_blank(text_character(at, &length));)
    at += length;
  return at;
}

static csv_cell trimmed(const char *at, const char *end) {
  if (at < end && is_visible_ascii(*at) && is_visible_ascii(end[-1])) return (csv_cell){at, (int)(end - at)};
  for (int length = 0; at < end && csv_is_blank(text_character(at, &length));) at += length;
  while (at < end) {
    const char *last = end - 1;
    while (((unsigned char)*last & 0xC0) == 0x80) last--;
    int length = 0;
    if (!csv_is_blank(text_character(last, &length))) break;
    end = last;
  }
  return (csv_cell){at, (int)(end - at)};
}

static bool ends_cell(char c, char separator) {
  return c == separator || c == '\n' || !c || (separator == ' ' && c == '\t');
}

/* The quote that closes a cell; NULL if the one at `at` is a stray. */
static const char *closing_quote(const char *at, char separator) {
  while ((at = strchr(at + 1, '"')) && at[1] == '"') at++;
  return at && (ends_cell(at[1], separator) || ends_cell(*skip_blanks(at + 1, separator), separator)) ? at : NULL;
}

/* A row that starts with #, %, ! or // is a comment. But a spreadsheet writes #N/A, #DIV/0! or #### in place of a
 * number, and a % that fills its cell is a name or a unit. */
static bool starts_comment(const char *at, char separator) {
  if (*at == '!' || (at[0] == '/' && at[1] == '/')) return true;
  if (*at == '%') return separator == ' ' || separator == '\t' || at[1] != separator;
  static const char *const errors[] = {"#N/A", "#NV", "#DIV", "#NAME", "#NULL", "#NUM", "#REF", "#VALUE", "#WERT"};
  if (*at != '#') return false;
  for (int i = 0; i < COUNT_OF(errors); i++)
    if (strncmp(at, errors[i], strlen(errors[i])) == 0) return false;
  size_t marks = strspn(at, "#");
  return marks < 3 || !at[marks] || !strchr(",;\t", at[marks]);
}

/* Where blanks separate the cells, a unit belongs to the name before it, as in `Time [s]`, `M (N m)` and `t / s`.
 * Returns the end of the name at `from`, with any such unit. */
static const char *end_with_unit(const char *from) {
  static const char openings[] = "([{", closings[] = ")]}";
  const char *at = from + strcspn(from, " \t\n([{");
  const char *opening = at + strspn(at, " \t");
  if (opening[0] == '/' && opening[1] == ' ') return opening + 2;
  const char *kind = *opening ? strchr(openings, *opening) : NULL;
  if (!kind || (*opening == '(' && opening[1 + strspn(opening + 1, "0123456789.,")] == ')')) return at; /* (2) is -2 */
  for (int i = 1; i < MOST_UNIT_BYTES && opening[i] && opening[i] != '\n'; i++)
    if (opening[i] == closings[kind - openings]) return opening + i + 1;
  return at;
}

static void split_row(csv_rows *rows) {
  char separator = rows->separator;
  const char *at = skip_blanks(rows->start = rows->next, separator);
  rows->is_comment = starts_comment(at, separator);
  if (rows->is_comment) at += strspn(at, "#%!/");
  rows->cells.count = rows->first = rows->used = 0;
  for (;; at++) {
    const char *from = at = skip_blanks(at, separator);
    const char *opening = at + (*at == '='); /* ="0.5" keeps a spreadsheet from changing a cell */
    const char *closing = *opening == '"' ? closing_quote(opening, separator) : NULL;
    if (closing) at = closing;
    if (!closing && separator == ' ' && !csv_is_digit(*at) && !strchr("+-.", *at)) at = end_with_unit(at);
    while (!ends_cell(*at, separator)) at++;
    csv_cell cell = closing ? trimmed(opening + 1, closing) : trimmed(from, at);
    if (cell.length && !rows->used) rows->first = rows->cells.count;
    PUSH(rows->pool, rows->cells, cell);
    if (cell.length) rows->used = rows->cells.count;
    if (*at == '\n' || !*at) break;
  }
  rows->end = at;
  rows->next = at + (*at == '\n');
}

bool csv_next_row(csv_rows *rows) {
  while (*rows->next) {
    split_row(rows);
    if (rows->used) return true;
  }
  return false;
}

void csv_join_cells(csv_rows *row, int column) {
  csv_cell *cell = row->cells.items + column;
  cell->length = (int)(cell[1].at + cell[1].length - cell->at);
  row->cells.count--;
  row->used--;
  memmove(cell + 1, cell + 2, (size_t)(row->cells.count - column - 1) * sizeof *cell);
}

/* Reads a cell with `mark` as its decimal mark; NaN if it is no such number.
 * Thousands may be set apart by the other mark, a space or an apostrophe, but only in threes. */
static double read_with_mark(csv_cell cell, char mark) {
  char plain[MOST_NUMBER_BYTES + 2];
  int used = 0, run = 0, groups = 0;
  bool in_whole_part = true, leading_zero = false;
  for (int i = 0, length = 0; i <= cell.length; i += length) {
    length = 1;
    int code = i < cell.length ? text_character(cell.at + i, &length) : '\0';
    if (code == MINUS || code == EN_DASH) code = '-';
    if (code == 'D' || code == 'd') code = 'e'; /* Fortran's exponent */
    bool sets_apart = code == (mark == '.' ? ',' : '.') || code == '\'' || code == RIGHT_QUOTE || csv_is_blank(code);
    if (sets_apart) {
      if (!in_whole_part || leading_zero || run < 1 || run > 3 || (groups && run != 3)) return NAN;
      groups++;
      run = 0;
      continue;
    }
    if (code >= 0x80) return NAN;
    if (csv_is_digit(code)) {
      leading_zero |= code == '0' && !run && !groups;
      run++;
    } else if (in_whole_part && (used || (code != '-' && code != '+'))) {
      if (groups && (run != 3 || (code && code != mark))) return NAN;
      in_whole_part = false;
    }
    bool is_bare_exponent = (code == '-' || code == '+') && i + length + 3 == cell.length && !in_whole_part &&
                            csv_is_digit(plain[used - 1]) && memchr(plain, '.', (size_t)used);
    if (is_bare_exponent) plain[used++] = 'e'; /* Fortran leaves it out before three digits: 1.0-100 */
    plain[used++] = (char)(code == mark ? '.' : code);
  }
  double value = NAN;
  return number_parse(plain, &value) ? value : NAN;
}

/* The fast path, which nearly every cell takes: a number as C writes it. Its point may be a mark for thousands only in
 * the forms 1.234, 12.345 and 123.456. */
static bool read_plain(csv_cell cell, csv_number *number) {
  int signs = cell.length && *cell.at == '-', length = cell.length - signs;
  const char *digits = cell.at + signs;
  double size = 0;
  if (!length || number_scan(digits, &size) != length || isinf(size)) return false;
  const char *point = memchr(digits, '.', (size_t)length);
  bool may_be_thousands = point && point > digits && point - digits <= 3 && *digits != '0' &&
                          digits + length - point == 4 && csv_is_digit(point[1]) && csv_is_digit(point[2]);
  number->with_point = signs ? -size : size;
  number->with_comma = may_be_thousands ? round(1000 * number->with_point) : point ? NAN : number->with_point;
  return true;
}

csv_number csv_cell_number(csv_cell cell) {
  csv_number plain;
  if (read_plain(cell, &plain)) return plain;
  if (cell.length > 1 && cell.at[0] == '\'') cell = (csv_cell){cell.at + 1, cell.length - 1}; /* kept as text */
  double sign = 1;
  if (cell.length > 2 && cell.at[0] == '(' && csv_is_digit(cell.at[1]) && cell.at[cell.length - 1] == ')') {
    cell = (csv_cell){cell.at + 1, cell.length - 2}; /* as in accounts */
    sign = -1;
  }
  if (!cell.length || cell.length > MOST_NUMBER_BYTES || cell.at[cell.length - 1] == ',') return (csv_number){NAN, NAN};
  double with_point = sign * read_with_mark(cell, '.');
  bool has_mark = memchr(cell.at, '.', (size_t)cell.length) || memchr(cell.at, ',', (size_t)cell.length);
  return (csv_number){with_point, has_mark ? sign * read_with_mark(cell, ',') : with_point};
}

bool csv_cell_is_number(csv_cell cell) {
  csv_number number = csv_cell_number(cell);
  return !isnan(number.with_point) || !isnan(number.with_comma);
}
