/* A place in a source text, and errors that point at one. */
#ifndef CDAE_BASE_PLACE_H
#define CDAE_BASE_PLACE_H

#include "base/trap.h"

typedef struct {
  const struct source *source; /* NULL where there is no place */
  int offset;                  /* in bytes */
} place;

/* Each use of a part has its own copy of the part's source, so a place also tells how the reader came there. */
typedef struct source {
  const char *name;   /* a path, or where else the text came from */
  const char *text;   /* valid UTF-8 with \n line ends */
  const char *folder; /* where the paths of its data files start: empty, or ending in a slash */
  place from;         /* the `use` or the `include` that led here, if one did */
  const char *use;    /* the name that this `use` declares; NULL for an `include` */
  bool is_standard;   /* it belongs to the standard library */
} source;

int place_line(place place); /* counted from 1 */

/* Fails with a message that shows the source's line and a caret under the place. The format is the cause, and then,
 * after a \n, any advice on how to fix it. The cause stands above the line, and the advice below.
 * Last come the uses and includes that led to the place. */
_Noreturn void fail_at(trap *trap, cdae_status status, place place, const char *format, ...) PRINTF_LIKE(4, 5);
_Noreturn void fail_at_list(trap *trap, cdae_status status, place place, const char *format, va_list arguments)
    PRINTF_LIKE(4, 0);

#endif
