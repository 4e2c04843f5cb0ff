#include "base/text.h"

enum {
  MOST_LISTED = 8,  /* names in a message; more would hide its point */
  BRIEF_BYTES = 256 /* most texts are shorter, and are formatted only once */
};

void text_bytes(text *text, const char *bytes, long count) {
  RESERVE(text->pool, *text, text->count + count + 1);
  if (count) COPY(text->items + text->count, bytes, count);
  text->count += (int)count;
  text->items[text->count] = '\0';
}

void text_add(text *text, const char *string) { text_bytes(text, string, (long)strlen(string)); }

void text_format_list(text *text, const char *format, va_list arguments) {
  char brief[BRIEF_BYTES];
  va_list again;
  va_copy(again, arguments);
  int length = format_list(brief, sizeof brief, format, again);
  va_end(again);
  if (length < 0) fail(pool_trap(text->pool), CDAE_ERROR_USAGE, "a text could not be formatted");
  if (length < (int)sizeof brief) {
    text_bytes(text, brief, length);
    return;
  }
  RESERVE(text->pool, *text, (long)text->count + length + 1);
  format_list(text->items + text->count, (size_t)length + 1, format, arguments);
  text->count += length;
}

void text_format(text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_format_list(text, format, arguments);
  va_end(arguments);
}

const char *text_string(const text *text) { return text->count ? text->items : ""; }

void text_add_listed(text *text, const char *name, int index, int count) {
  if (index < MOST_LISTED) text_format(text, "%s%s", index == 0 ? "" : index == count - 1 ? " and " : ", ", name);
  if (index == MOST_LISTED) text_format(text, " and %d more", count - index);
}

char *string_copy(pool *pool, const char *bytes, long count) {
  char *made = NEW(pool, char, count + 1);
  if (count) COPY(made, bytes, count);
  return made;
}

char *string_format(pool *pool, const char *format, ...) {
  text made = {.pool = pool};
  va_list arguments;
  va_start(arguments, format);
  text_format_list(&made, format, arguments);
  va_end(arguments);
  return made.items;
}

int string_width(const char *string) {
  int width = 0;
  for (; *string; string++) width += (*string & 0xC0) != 0x80;
  return width;
}
