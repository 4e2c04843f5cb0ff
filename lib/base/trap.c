#include "base/trap.h"

#include "base/cpu.h"
#include <fenv.h>
#include <locale.h>
#include <stdio.h>

static cdae_status run_guarded(trap *trap, void (*body)(void *), void *argument) {
  jmp_buf landing;
  jmp_buf *const outer = trap->landing;
  trap->landing = &landing;
  if (setjmp(landing)) {
    trap->landing = outer;
    return trap->error.status;
  }
  body(argument);
  trap->landing = outer;
  return CDAE_OK;
}

/* The mode is nearly always the default, and checking costs far less than saving and restoring the environment. */
cdae_status trap_run(trap *trap, void (*body)(void *), void *argument) {
  if (trap->landing || float_mode_is_default()) return run_guarded(trap, body, argument);
  fenv_t hosts;
  fegetenv(&hosts);
  fesetenv(FE_DFL_ENV);
  cdae_status status = run_guarded(trap, body, argument);
  fesetenv(&hosts);
  return status;
}

bool trap_try(trap *trap, void (*body)(void *), void *argument) {
  cdae_error last = trap->error;
  cdae_status status = trap_run(trap, body, argument);
  trap->error = last;
  return status == CDAE_OK;
}

/* Removes the last character if it has several bytes, since the cut may have split it. */
static void drop_partial_character(char *text, size_t length) {
  size_t lead = length;
  while (lead > 0 && ((unsigned char)text[lead - 1] & 0xC0) == 0x80) lead--;
  if (lead > 0 && (unsigned char)text[lead - 1] >= 0xC0) text[lead - 1] = '\0';
}

int format_list(char *buffer, size_t size, const char *format, va_list arguments) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  locale_t previous = plain ? uselocale(plain) : (locale_t)0;
  int length = vsnprintf(buffer, size, format, arguments); // NOLINT(clang-analyzer-valist.Uninitialized)
  if (plain) {
    uselocale(previous);
    freelocale(plain);
  }
  if (size > 0 && length >= 0 && (size_t)length >= size) drop_partial_character(buffer, size - 1);
  return length;
}

int format_into(char *buffer, size_t size, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = format_list(buffer, size, format, arguments);
  va_end(arguments);
  return length;
}

/* Formats into a copy first, since an argument may be the very message that is being replaced. */
static PRINTF_LIKE(3, 0) void fill(cdae_error *error, cdae_status status, const char *format, va_list arguments) {
  cdae_error made = {.status = status};
  format_list(made.message, sizeof made.message, format, arguments);
  *error = made;
}

cdae_status error_set(cdae_error *error, cdae_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (error) fill(error, status, format, arguments);
  va_end(arguments);
  return status;
}

void fail(trap *trap, cdae_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fill(&trap->error, status, format, arguments);
  va_end(arguments);
  longjmp(*trap->landing, 1);
}

void fail_with(trap *trap, const cdae_error *error) {
  if (error != &trap->error) trap->error = *error;
  longjmp(*trap->landing, 1);
}
