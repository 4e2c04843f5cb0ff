/* What a cell of a header names. */
#include "base/csv_cell.h"

#include <strings.h>
#include <utf8proc.h>

/* Takes a name's next character, in lower case, and skips blanks and other joiners of words. Returns 0 at the end. */
static int next_letter(csv_cell *rest) {
  while (rest->length > 0) {
    int length = 0;
    int code = text_character(rest->at, &length);
    *rest = (csv_cell){rest->at + length, rest->length - length};
    bool joins_words = code == '-' && rest->length > 0 && !csv_is_digit(*rest->at);
    if (!csv_is_blank(code) && code != '\n' && code != '_' && code != '"' && !joins_words)
      return utf8proc_tolower(text_plain_letter(code));
  }
  return 0;
}

/* Whether a unit begins with `letter`, and goes on in `rest`. (m) and [1/s] are units, but the [1] of p[1] is an index.
 */
static bool starts_unit(int letter, csv_cell rest) {
  if (letter == '/') return rest.length > 0 && *rest.at == ' '; /* as in F / N, but not dx/dt */
  return (letter == '(' || letter == '[' || letter == '{') &&
         !(csv_is_digit(next_letter(&rest)) && next_letter(&rest) != '/');
}

name_match csv_cell_match(csv_cell cell, const char *name) {
  csv_cell wanted = {name, (int)strlen(name)};
  if (!cell.length || !wanted.length) return NAME_DIFFERS;
  if (cell.length == wanted.length && memcmp(cell.at, name, (size_t)cell.length) == 0) return NAME_EXACTLY;
  for (int letter = 0; (letter = next_letter(&wanted));)
    if (letter != next_letter(&cell)) return NAME_DIFFERS;
  int after = next_letter(&cell);
  if (!after) return NAME_LOOSELY;
  return starts_unit(after, cell) ? NAME_WITHOUT_UNIT : NAME_DIFFERS;
}

void csv_cell_key(csv_cell cell, text *key) {
  key->count = 0;
  text_add(key, "");
  for (int letter = 0; (letter = next_letter(&cell)) && letter != '/' && !starts_unit(letter, cell);)
    text_add_character(key, letter);
}

static bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

/* Whether the name, before any unit, has one of these words. A capital after a small letter starts a word, as in
 * ElapsedTime. A word of one letter must match in its case too, since T is a temperature and I a current. */
static bool has_word(csv_cell cell, const char *const *words, int count) {
  const char *end = cell.at + cell.length;
  for (const char *at = cell.at; at < end && *at != '(' && *at != '[';) {
    size_t length = 0;
    while (at + length < end && is_letter(at[length]) && !(length && at[length] < 'a' && at[length - 1] >= 'a'))
      length++;
    for (int i = 0; i < count; i++)
      if (strlen(words[i]) == length && (length == 1 ? *at == *words[i] : strncasecmp(at, words[i], length) == 0))
        return true;
    at += length ? length : 1;
  }
  return false;
}

static bool ends_with(csv_cell cell, const char *ending) {
  int length = (int)strlen(ending);
  return cell.length >= length && memcmp(cell.at + cell.length - length, ending, (size_t)length) == 0;
}

bool csv_cell_names_time(csv_cell cell) {
  static const char *const words[] = {"t",           "time",  "times", "timestamp", "datetime", "elapsed",
                                      "seconds",     "sec",   "secs",  "millis",    "zeit",     "uhrzeit",
                                      "zeitstempel", "temps", "tempo", "tiempo",    "tijd"};
  static const char *const units[] = {"(s)", "[s]", "(ms)", "[ms]"};
  for (int i = 0; i < COUNT_OF(units); i++)
    if (ends_with(cell, units[i])) return true;
  const char *slash = memchr(cell.at, '/', (size_t)cell.length); /* m/sec is no time, but t/s and Date/Time are */
  if (slash && strncasecmp(slash + 1, "sec", strlen("sec")) == 0) cell.length = (int)(slash - cell.at);
  return has_word(cell, words, COUNT_OF(words));
}

bool csv_cell_names_counter(csv_cell cell) {
  static const char *const words[] = {"sample", "samples", "index", "idx",       "id",     "i",      "k",
                                      "n",      "no",      "nr",    "num",       "number", "row",    "line",
                                      "count",  "counter", "frame", "scan",      "record", "step",   "point",
                                      "seq",    "item",    "iter",  "iteration", "obs",    "packet", "reading"};
  return has_word(cell, words, COUNT_OF(words));
}

bool csv_cell_is_unnamed(csv_cell cell) { return !cell.length || strncmp(cell.at, "Unnamed", strlen("Unnamed")) == 0; }

bool csv_cells_name_alike(csv_cell a, csv_cell b) {
  for (int first = 1, second = 1; first == second;) {
    if (!first) return true;
    while (csv_is_digit(first = next_letter(&a)) || first == '.') continue;
    while (csv_is_digit(second = next_letter(&b)) || second == '.') continue;
  }
  return false;
}
