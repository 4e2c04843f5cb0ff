#include "report/csv.h"

#include "base/number.h"
#include <string.h>

void csv_write_numbers(FILE *out, const double *values, int count, char end) {
  char line[NUMBERS_AT_ONCE * NUMBER_BYTES];
  for (int first = 0; first < count; first += NUMBERS_AT_ONCE) {
    bool more = count - first > NUMBERS_AT_ONCE;
    int length = number_print_list(line, values + first, more ? NUMBERS_AT_ONCE : count - first);
    line[length] = more ? ',' : end;
    fwrite_unlocked(line, 1, (size_t)length + 1, out);
  }
}

void csv_write_text(FILE *out, const char *text, char end) {
  bool quoted = text[strcspn(text, ",\"\r\n")] != '\0';
  if (quoted) fputc('"', out);
  if (*text && strchr("=+-@\t\r", *text)) fputc('\'', out);
  for (; *text; text++) {
    if (*text == '"') fputc('"', out);
    fputc(*text, out);
  }
  if (quoted) fputc('"', out);
  fputc(end, out);
}

void csv_write_header(FILE *out, const char *const *names, int count) {
  for (int i = 0; i < count; i++) csv_write_text(out, names[i], i < count - 1 ? ',' : '\n');
}
