#include "report/notices.h"

#include "base/text.h"
#include <ctype.h>

/* The length of a measured number at `at`, or 0. One in a name, an index or a place in the model is none. */
static size_t number_length(const char *text, const char *at) {
  static const char of_place[] = "line ";
  const size_t before = sizeof of_place - 1;
  if (!isdigit((unsigned char)at[*at == '-']) || (at > text && !strchr(" (=", at[-1]))) return 0;
  if ((size_t)(at - text) >= before && strncmp(at - before, of_place, before) == 0) return 0;
  return strspn(at, "0123456789.e+-");
}

static bool differ_only_in_numbers(const char *one, const char *other) {
  for (const char *a = one, *b = other;; a++, b++) {
    a += number_length(one, a);
    b += number_length(other, b);
    if (*a != *b || !*a) return *a == *b;
  }
}

const notice *notices_add(notices *notices, const char *text, size_t run) {
  for (int i = 0; i < notices->count; i++) {
    notice *kind = &notices->items[i];
    if (!differ_only_in_numbers(kind->text, text)) continue;
    kind->count += kind->last != run;
    kind->last = run;
    return kind;
  }
  if (notices->count == MOST_NOTICES) {
    notices->unlisted++;
    return NULL;
  }
  PUSH(notices->pool, *notices, (notice){string_format(notices->pool, "%s", text), run, run, 1});
  return &LAST(*notices);
}

const char *notices_rest(const notices *notices) {
  return string_format(notices->pool, "%zu more warnings, of other kinds, are not listed", notices->unlisted);
}
