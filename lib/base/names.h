/* A set of strings, numbered in the order added; and suggestions for a misspelt name. */
#ifndef CDAE_BASE_NAMES_H
#define CDAE_BASE_NAMES_H

#include "base/pool.h"

/* Starts as {.pool = pool}. Strings that differ only in how a letter is spelt (see text_plain_letter) count as one, and
 * the first spelling is kept. */
typedef struct {
  pool *pool;
  LIST(const char *) list;
  int_list table; /* a hash table: each cell holds a string's number plus 1, or 0 if it is free */
} names;

int names_add(names *names, const char *bytes, int length);        /* returns its number, old or new */
int names_find(const names *names, const char *bytes, int length); /* -1 if it is not there */

/* Starts as {.wanted = misspelling}. Offer each known name to `suggest`: `best` is then the closest, or NULL if none is
 * close enough. */
typedef struct {
  const char *wanted, *best;
  int cost;
} suggestion;

void suggest(suggestion *suggestion, const char *candidate);

/* "; did you mean `x`?", or "". */
const char *suggestion_text(pool *pool, const suggestion *suggestion);

#endif
