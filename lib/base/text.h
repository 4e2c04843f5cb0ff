/* Growing strings, and files read as people save them. */
#ifndef CDAE_BASE_TEXT_H
#define CDAE_BASE_TEXT_H

#include "base/pool.h"
#include <stdio.h>

typedef LIST(const char *) string_list;

/* A string that grows, and always ends in a zero byte. Starts as {.pool = pool}. */
typedef struct {
  pool *pool;
  char *items;
  int count, capacity;
} text;

void text_bytes(text *text, const char *bytes, long count);
void text_add(text *text, const char *string);
void text_add_character(text *text, int code);
void text_format(text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_format_list(text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
const char *text_string(const text *text); /* "" while nothing has been added */

/* Adds the index-th of `count` names to a list that reads "a, b and c"; a long one ends in "and 5 more". */
void text_add_listed(text *text, const char *name, int index, int count);

char *string_copy(pool *pool, const char *bytes, long count);
char *string_format(pool *pool, const char *format, ...) PRINTF_LIKE(2, 3);
int string_width(const char *string); /* in characters */

/* These return UTF-8 with \n line ends, from UTF-8, UTF-16, UTF-32 or Windows-1252 with any line ends. They refuse a
 * binary file, and one of more than `limit` bytes. `name` is for messages. */
char *text_decode(pool *pool, const char *name, const char *bytes, long count);
char *text_read_stream(pool *pool, const char *name, FILE *stream, long limit);
char *text_read_file(pool *pool, const char *path, long limit);

/* Returns the code point of the UTF-8 character at `at`, and sets its length in bytes. An invalid byte gives U+FFFD. */
int text_character(const char *at, int *length);

/* The usual code of a letter that has two: the Greek mu and omega for the micro and ohm signs, and a plain letter for
 * the italic one of a typeset formula. Any other code is returned as it is. */
int text_plain_letter(int code);

#endif
