/* The messages of many runs, counted by kind. Two are of one kind if they differ only in their numbers, as most do. */
#ifndef CDAE_REPORT_NOTICES_H
#define CDAE_REPORT_NOTICES_H

#include "base/pool.h"

enum { MOST_NOTICES = 40 }; /* more than anyone reads; it bounds the memory, and the work for each message */

typedef struct {
  const char *text;          /* as its first run gave it */
  size_t first, last, count; /* of the runs that gave it */
} notice;

/* Starts as {.pool = pool}. */
typedef struct {
  pool *pool;
  notice *items;
  int count, capacity;
  size_t unlisted; /* messages whose kind found no room */
} notices;

/* Takes the runs in order. Returns the message's kind, or NULL if that is unlisted. A new kind is the last item. */
const notice *notices_add(notices *notices, const char *text, size_t run);

const char *notices_rest(const notices *notices); /* a last warning, which counts the unlisted ones */

#endif
