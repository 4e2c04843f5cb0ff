#include "solve/log.h"

#include "base/text.h"

void log_warn(run_log *log, warning_kind kind, const char *format, ...) {
  if (log->warned[kind] >= WARNINGS_OF_A_KIND) return;
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  format_list(message, sizeof message, format, arguments);
  va_end(arguments);
  for (int i = 0; i < log->warnings.count; i++)
    if (strcmp(log->warnings.items[i], message) == 0) return;
  if (!log->texts) log->texts = pool_child(log->pool);
  bool last = kind != WARN_EACH && ++log->warned[kind] == WARNINGS_OF_A_KIND;
  PUSH(log->pool, log->warnings,
       string_format(log->texts, "%s%s", message, last ? " (any more of this kind are not listed)" : ""));
  if (!log->first[kind]) log->first[kind] = LAST(log->warnings);
}

void log_event(run_log *log, cdae_event event, place place, int *line) {
  if (*line == 0) *line = place_line(place);
  event.file = place.source->name;
  event.line = *line;
  PUSH(log->pool, log->events, event);
}

void log_clear(run_log *log) {
  pool_free(log->texts);
  *log = (run_log){.pool = log->pool, .warnings = log->warnings, .events = log->events};
  log->warnings.count = log->events.count = 0;
}
