#include "base/csv_cell.h"

#include "base/number.h"
#include "base/text.h"
#include <math.h>
#include <utf8proc.h>

enum { MOST_NUMBER_BYTES = 400 }; /* the largest double has 309 digits when written in full */
enum { MINUS = 0x2212, EN_DASH = 0x2013, RIGHT_QUOTE = 0x2019 };

/* Spaces and tabs, and also no-break, thin and zero-width spaces, a stray byte order mark, and the end-of-file mark of
 * DOS. */
static bool is_blank(int code) {
  return code == ' ' || code == '\t' || code == 0x1A || code == 0xA0 || code == 0x2009 || code == 0x200B ||
         code == 0x202F || code == 0xFEFF;
}

static bool is_visible_ascii(char c) { return c > ' ' && c < 0x7F; }

static const char *skip_blanks(const char *at, char separator) {
  if (is_visible_ascii(*at)) return at;
  for (int length = 0; (*at != separator || separator == ' ') && is_blank(text_character(at, &length));) at += length;
  return at;
}

static csv_cell trimmed(const char *at, const char *end) {
  if (at < end && is_visible_ascii(*at) && is_visible_ascii(end[-1])) return (csv_cell){at, (int)(end - at)};
  for (int length = 0; at < end && is_blank(text_character(at, &length));) at += length;
  while (at < end) {
    const char *last = end - 1;
    while (((unsigned char)*last & 0xC0) == 0x80) last--;
    int length = 0;
    if (!is_blank(text_character(last, &length))) break;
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

/* A row that starts with # is a comment, unless that is #N/A, #DIV/0! or ####, which a spreadsheet writes in place of a
 * number. */
static bool starts_comment(const char *at) {
  static const char *const errors[] = {"#N/A", "#NV", "#DIV", "#NAME", "#NULL", "#NUM", "#REF", "#VALUE", "#WERT"};
  if (*at != '#') return false;
  for (int i = 0; i < COUNT_OF(errors); i++)
    if (strncmp(at, errors[i], strlen(errors[i])) == 0) return false;
  size_t marks = strspn(at, "#");
  return marks < 3 || !at[marks] || !strchr(",;\t", at[marks]);
}

static void split_row(csv_rows *rows) {
  char separator = rows->separator;
  const char *at = skip_blanks(rows->start = rows->next, separator);
  rows->is_comment = starts_comment(at);
  if (rows->is_comment) at += strspn(at, "#");
  rows->cells.count = rows->first = rows->used = 0;
  for (;; at++) {
    const char *from = at = skip_blanks(at, separator);
    const char *opening = at + (*at == '='); /* ="0.5" keeps a spreadsheet from changing a cell */
    const char *closing = *opening == '"' ? closing_quote(opening, separator) : NULL;
    if (closing) at = closing;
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

static bool is_digit(int code) { return code >= '0' && code <= '9'; }

/* Reads a cell with `mark` as its decimal mark; NaN if it is no such number.
 * Thousands may be set apart by the other mark, a space or an apostrophe, but only in threes. */
static double read_with_mark(csv_cell cell, char mark) {
  char plain[MOST_NUMBER_BYTES + 1];
  int used = 0, run = 0, groups = 0;
  bool in_whole_part = true, leading_zero = false;
  for (int i = 0, length = 0; i <= cell.length; i += length) {
    length = 1;
    int code = i < cell.length ? text_character(cell.at + i, &length) : '\0';
    if (code == MINUS || code == EN_DASH) code = '-';
    bool sets_apart = code == (mark == '.' ? ',' : '.') || code == '\'' || code == RIGHT_QUOTE || is_blank(code);
    if (sets_apart) {
      if (!in_whole_part || leading_zero || run < 1 || run > 3 || (groups && run != 3)) return NAN;
      groups++;
      run = 0;
      continue;
    }
    if (code >= 0x80) return NAN;
    if (is_digit(code)) {
      leading_zero |= code == '0' && !run && !groups;
      run++;
    } else if (in_whole_part && (used || (code != '-' && code != '+'))) {
      if (groups && (run != 3 || (code && code != mark))) return NAN;
      in_whole_part = false;
    }
    plain[used++] = (char)(code == mark ? '.' : code);
  }
  double value = NAN;
  return number_parse(plain, &value) ? value : NAN;
}

/* The fast path, which nearly every cell takes: a number whose point, if any, cannot be a mark for thousands. */
static bool read_plain(csv_cell cell, csv_number *number) {
  if (!cell.length || (cell.length > 4 && cell.at[cell.length - 4] == '.')) return false;
  int signs = *cell.at == '-';
  double size = 0;
  if (cell.length == signs || number_scan(cell.at + signs, &size) != cell.length - signs || isinf(size)) return false;
  number->with_point = signs ? -size : size;
  number->with_comma = memchr(cell.at, '.', (size_t)cell.length) ? NAN : number->with_point;
  return true;
}

csv_number csv_cell_number(csv_cell cell) {
  csv_number plain;
  if (read_plain(cell, &plain)) return plain;
  if (cell.length > 1 && cell.at[0] == '\'') cell = (csv_cell){cell.at + 1, cell.length - 1}; /* kept as text */
  double sign = 1;
  if (cell.length > 2 && cell.at[0] == '(' && is_digit(cell.at[1]) && cell.at[cell.length - 1] == ')') {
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

/* Takes a name's next character, in lower case, and skips blanks and other joiners of words. Returns 0 at the end. */
static int next_letter(csv_cell *rest) {
  while (rest->length > 0) {
    int length = 0;
    int code = text_character(rest->at, &length);
    *rest = (csv_cell){rest->at + length, rest->length - length};
    bool joins_words = code == '-' && rest->length > 0 && !is_digit(*rest->at);
    if (!is_blank(code) && code != '\n' && code != '_' && code != '"' && !joins_words) return utf8proc_tolower(code);
  }
  return 0;
}

name_match csv_cell_match(csv_cell cell, const char *name) {
  csv_cell wanted = {name, (int)strlen(name)};
  if (!cell.length || !wanted.length) return NAME_DIFFERS;
  if (cell.length == wanted.length && memcmp(cell.at, name, (size_t)cell.length) == 0) return NAME_EXACTLY;
  for (int letter = 0; (letter = next_letter(&wanted));)
    if (letter != next_letter(&cell)) return NAME_DIFFERS;
  int after = next_letter(&cell);
  if (!after) return NAME_LOOSELY;
  int first = next_letter(&cell); /* p[1] is an entry, and no unit */
  bool is_unit = (after == '(' || after == '[') && !(is_digit(first) && next_letter(&cell) != '/');
  return is_unit ? NAME_WITHOUT_UNIT : NAME_DIFFERS;
}
