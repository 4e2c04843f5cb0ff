/* Fills the templates in assets/. */
#include "base/embedded.h"
#include "report/export/parts.h"

extern const embedded_file export_assets[];

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static size_t line_length(const char *line) {
  size_t length = strcspn(line, "\n");
  return length + (line[length] == '\n');
}

/* In one pass, so that nothing in a value is taken for a mark. */
static void fill_line(text *out, const char *line, size_t length, const template_values *values) {
  const filling *last = values->fillings + values->count;
  for (const char *end = line + length; line < end;) {
    const filling *found = values->fillings;
    while (found < last && !starts_with(line, found->mark)) found++;
    if (found < last)
      text_add(out, found->value);
    else
      text_bytes(out, line, 1);
    line += found < last ? strlen(found->mark) : 1;
  }
}

/* The header that a line such as `@rk4.h@` names, or NULL. */
static const embedded_file *header_of(pool *pool, const char *line, size_t length) {
  if (length < strlen("@.h@\n") || *line != '@' || !starts_with(line + length - strlen(".h@\n"), ".h@\n")) return NULL;
  return embedded_find(export_assets, string_copy(pool, line + 1, (long)(length - strlen("@@\n"))));
}

/* Without its includes, and its hints to one compiler. */
static void add_header(text *out, const embedded_file *header) {
  for (const char *line = (const char *)header->bytes; *line; line += line_length(line))
    if (!starts_with(line, "#include") && !starts_with(line, "#pragma")) text_bytes(out, line, (long)line_length(line));
  text_add(out, "\n");
}

void export_fill(text *out, const char *name, const template_values *values) {
  unsigned dropped = 0; /* a bit for each `@if` that is open */
  for (const char *line = (const char *)embedded_find(export_assets, name)->bytes; *line; line += line_length(line)) {
    size_t length = line_length(line);
    const embedded_file *header = header_of(out->pool, line, length);
    if (starts_with(line, "@if events@"))
      dropped = dropped << 1 | !values->has_events;
    else if (starts_with(line, "@if "))
      dropped = dropped << 1 | (starts_with(line, "@if adaptive@") != values->is_adaptive);
    else if (starts_with(line, "@else@"))
      dropped ^= 1;
    else if (starts_with(line, "@end@"))
      dropped >>= 1;
    else if (!dropped && header)
      add_header(out, header);
    else if (!dropped)
      fill_line(out, line, length, values);
  }
}
