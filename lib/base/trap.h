/* Errors. `fail` unwinds to the nearest `trap_run`; pools own all memory, so nothing leaks on the way.
 * Never fail inside a callback of another library: it would skip that library's frames. */
#ifndef CDAE_BASE_TRAP_H
#define CDAE_BASE_TRAP_H

#include <cdae/cdae.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

typedef struct trap {
  jmp_buf *landing;
  cdae_error error;
} trap;

/* Runs body(argument). Returns CDAE_OK, or the status that it failed with. Calls may nest.
 * The body runs in the default floating-point mode, and the caller gets its own back. */
cdae_status trap_run(trap *trap, void (*body)(void *), void *argument);

/* Runs optional work. Returns whether it succeeded, and leaves the trap's error as it was. */
bool trap_try(trap *trap, void (*body)(void *), void *argument);

_Noreturn void fail(trap *trap, cdae_status status, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void fail_with(trap *trap, const cdae_error *error);

/* Fills an error that has no place in a file, and returns its status. `error` may be NULL. */
cdae_status error_set(cdae_error *error, cdae_status status, const char *format, ...) PRINTF_LIKE(3, 4);

/* vsnprintf and snprintf, but with a decimal point whatever the locale. A text that does not fit is cut between
 * characters, so it stays valid UTF-8. */
int format_list(char *buffer, size_t size, const char *format, va_list arguments) PRINTF_LIKE(3, 0);
int format_into(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);

#endif
