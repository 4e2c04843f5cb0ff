#include "base/place.h"

#include "base/text.h"

enum {
  SHOWN_BYTES = 200,     /* of a long line, so that the message stays readable */
  SHOWN_BEFORE = 100,    /* of those, the most before the caret */
  SHOWN_STEPS = 8,       /* of a chain of uses; the outermost is always among them */
  SHOWN_NAME_BYTES = 80, /* of a use in that chain */
  CAUSE_BYTES = 1536     /* leaves room in cdae_error's message for the line and the caret */
};

static bool continues_character(char c) { return ((unsigned char)c & 0xC0) == 0x80; }

static int characters(const char *from, const char *to) { return string_width(from) - string_width(to); }

int place_line(place place) {
  int line = 1;
  for (int i = 0; place.source && i < place.offset; i++) line += place.source->text[i] == '\n';
  return line;
}

/* Copies the part of the line around `at`, and returns the caret's indent. Control characters become
 * spaces, so that a file cannot send commands to the terminal. */
static int excerpt(char shown[SHOWN_BYTES + 1], const char *line, const char *at) {
  const char *from = at - line > SHOWN_BEFORE ? at - SHOWN_BEFORE : line;
  while (continues_character(*from)) from++;
  size_t length = strcspn(from, "\n");
  if (length > SHOWN_BYTES) length = SHOWN_BYTES;
  while (continues_character(from[length])) length--;
  memcpy(shown, from, length);
  shown[length] = '\0';
  for (size_t i = 0; i < length; i++)
    if ((unsigned char)shown[i] < ' ' || shown[i] == 0x7F) shown[i] = ' ';
  return characters(from, at);
}

static void add_chain(cdae_error *error, const source *inner) {
  for (int step = 1; inner->from.source; inner = inner->from.source, step++) {
    size_t used = strlen(error->message), room = sizeof error->message - used;
    char *end = error->message + used;
    if (step >= SHOWN_STEPS && inner->from.source->from.source) {
      if (step == SHOWN_STEPS) format_into(end, room, "\n...");
    } else if (inner->use) {
      const char *name = inner->use;
      while (strlen(name) > SHOWN_NAME_BYTES && strchr(name, '.')) name = strchr(name, '.') + 1;
      format_into(end, room, "\nin `%s%s`, from the `use` at %s:%d", name > inner->use ? "..." : "", name,
                  inner->from.source->name, place_line(inner->from));
    } else {
      format_into(end, room, "\nincluded at %s:%d", inner->from.source->name, place_line(inner->from));
    }
  }
}

void fail_at_list(trap *trap, cdae_status status, place place, const char *format, va_list arguments) {
  char cause[CAUSE_BYTES];
  format_list(cause, sizeof cause, format, arguments);
  if (!place.source) fail(trap, status, "%s", cause);

  const char *at = place.source->text + place.offset;
  const char *line = at;
  while (line > place.source->text && line[-1] != '\n') line--;
  char shown[SHOWN_BYTES + 1];
  int indent = excerpt(shown, line, at);
  int first = (int)strcspn(cause, "\n");
  cdae_error error = {.status = status, .line = place_line(place), .column = characters(line, at) + 1};
  format_into(error.file, sizeof error.file, "%s", place.source->name);
  format_into(error.message, sizeof error.message, "%.*s\n    %s\n    %*s^%s", first, cause, shown, indent, "",
              cause + first);
  add_chain(&error, place.source);
  fail_with(trap, &error);
}

void fail_at(trap *trap, cdae_status status, place place, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail_at_list(trap, status, place, format, arguments);
}
