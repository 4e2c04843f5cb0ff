/* A set of strings, each with a number in the order added, and the nearest one to a misspelling. */
#ifndef CDAE_BASE_NAMES_H
#define CDAE_BASE_NAMES_H

#include "base/pool.h"

/* Starts as {.pool = pool}. */
typedef struct {
  pool *pool;
  LIST(const char *) list;
  int_list table; /* open addressing; a number plus 1, or 0 */
} names;

int names_add(names *names, const char *bytes, int length);        /* the old number if it is there */
int names_find(const names *names, const char *bytes, int length); /* -1 if not */

/* Starts as {.wanted = misspelling}; `best` stays NULL unless a candidate is close. */
typedef struct {
  const char *wanted, *best;
  int cost;
} suggestion;

void suggest(suggestion *suggestion, const char *candidate);

/* "; did you mean `x`?", or "". */
const char *suggestion_text(pool *pool, const suggestion *suggestion);

#endif
