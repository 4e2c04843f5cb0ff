#include "base/names.h"

#include "base/text.h"
#include <utf8proc.h>

/* The table's size is a power of two, and it grows when half full, which keeps the probes short. */
enum { FIRST_TABLE_SIZE = 64, TABLE_GROWTH = 4 };

/* Takes a character, in its plain spelling. A byte that is not UTF-8 stands for itself, as a negative number. */
static int take_letter(const char **at) {
  if ((unsigned char)**at < 0x80) return *(*at)++;
  int length = 0, code = text_character(*at, &length);
  *at += length;
  return length == 1 ? -(unsigned char)(*at)[-1] : text_plain_letter(code);
}

static bool is_same(const char *held, const char *at, const char *end) {
  while (*held && at < end)
    if (take_letter(&held) != take_letter(&at)) return false;
  return !*held && at == end;
}

/* Returns the cell that holds this string, or else the free cell where it belongs, by linear probing. */
static int *cell_for(const names *names, const char *bytes, int length) {
  unsigned hash = 2166136261U; /* FNV-1a */
  for (const char *at = bytes; at < bytes + length;) hash = (hash ^ (unsigned)take_letter(&at)) * 16777619U;
  for (hash ^= hash >> 15;; hash++) { /* the shift brings the better-mixed high bits into the index */
    int *cell = &names->table.items[hash & (unsigned)(names->table.count - 1)];
    if (*cell == 0 || is_same(names->list.items[*cell - 1], bytes, bytes + length)) return cell;
  }
}

int names_find(const names *names, const char *bytes, int length) {
  return names->table.count ? *cell_for(names, bytes, length) - 1 : -1;
}

int names_add(names *names, const char *bytes, int length) {
  if (2 * names->list.count >= names->table.count) {
    int size = names->table.count ? TABLE_GROWTH * names->table.count : FIRST_TABLE_SIZE;
    RESERVE(names->pool, names->table, size);
    names->table.count = size;
    ZERO(names->table.items, size);
    for (int i = 0; i < names->list.count; i++)
      *cell_for(names, names->list.items[i], (int)strlen(names->list.items[i])) = i + 1;
  }
  int *cell = cell_for(names, bytes, length);
  if (*cell == 0) {
    PUSH(names->pool, names->list, string_copy(names->pool, bytes, length));
    *cell = names->list.count;
  }
  return *cell - 1;
}

enum {
  LONGEST = 48,        /* longer names get no suggestion, so that the table of costs fits on the stack */
  EDIT = 3,            /* the cost of a letter added, dropped or changed, or of two swapped */
  OTHER_CASE = 1,      /* the cost of a letter in the other case or style, which is the likelier slip */
  LETTERS_PER_EDIT = 5 /* a suggestion may be one edit away, and one more for each so many letters */
};

/* A letter without its case and its style, so that ϕ is like φ, and ℓ like l. */
static int bare(int letter) {
  if (letter < 0x80) return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter;
  utf8proc_int32_t plain = letter;
  bool is_one = utf8proc_decompose_char(letter, &plain, 1, UTF8PROC_COMPAT | UTF8PROC_DECOMPOSE, NULL) == 1;
  return utf8proc_tolower(is_one ? plain : letter);
}

/* Returns how many there are, or LONGEST + 1 for more. */
static int letters_of(const char *name, int letters[LONGEST + 1]) {
  int count = 0;
  while (*name && count <= LONGEST) letters[count++] = take_letter(&name);
  return count;
}

static int least(int a, int b) { return a < b ? a : b; }

/* The restricted Damerau-Levenshtein distance. cost[i][j] turns the first i letters of a into the first j of b. */
static int distance(const int *a, int rows, const int *b, int columns) {
  int cost[LONGEST + 1][LONGEST + 1];
  for (int i = 0; i <= rows; i++) {
    for (int j = 0; j <= columns; j++) {
      if (i == 0 || j == 0) {
        cost[i][j] = EDIT * (i + j);
        continue;
      }
      int change = a[i - 1] == b[j - 1] ? 0 : bare(a[i - 1]) == bare(b[j - 1]) ? OTHER_CASE : EDIT;
      cost[i][j] = least(cost[i - 1][j - 1] + change, EDIT + least(cost[i - 1][j], cost[i][j - 1]));
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + EDIT);
    }
  }
  return cost[rows][columns];
}

void suggest(suggestion *suggestion, const char *candidate) {
  int a[LONGEST + 1] = {0}, b[LONGEST + 1] = {0};
  int wanted = letters_of(suggestion->wanted, a), offered = letters_of(candidate, b);
  if (wanted > LONGEST || offered > LONGEST) return;
  int cost = distance(a, wanted, b, offered);
  /* Any two single letters are one edit apart, so for them only the other case counts as close. */
  int allowed = wanted == 1 && offered == 1 ? OTHER_CASE : EDIT * (1 + wanted / LETTERS_PER_EDIT);
  if (cost > 0 && cost <= allowed && (!suggestion->best || cost < suggestion->cost)) {
    suggestion->best = candidate;
    suggestion->cost = cost;
  }
}

const char *suggestion_text(pool *pool, const suggestion *suggestion) {
  return suggestion->best ? string_format(pool, "; did you mean `%s`?", suggestion->best) : "";
}
