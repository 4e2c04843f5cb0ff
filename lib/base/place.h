/* A place in a source text, and errors that point at one. */
#ifndef CDAE_BASE_PLACE_H
#define CDAE_BASE_PLACE_H

#include "base/trap.h"

typedef struct {
  const char *name;   /* a path, or where else the text came from */
  const char *text;   /* valid UTF-8 with \n line ends */
  const char *folder; /* that its data files are relative to: empty, or ending in a slash */
} source;

typedef struct {
  const source *source; /* NULL where there is no place */
  int offset;
} place;

int place_line(place place);

/* The message becomes: the cause, the line, a caret, and then whatever follows the first \n of the format (a fix). */
_Noreturn void fail_at(trap *trap, cdae_status status, place place, const char *format, ...) PRINTF_LIKE(4, 5);
_Noreturn void fail_at_list(trap *trap, cdae_status status, place place, const char *format, va_list arguments)
    PRINTF_LIKE(4, 0);

#endif
