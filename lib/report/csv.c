#include "report/csv.h"

#include "base/number.h"
#include <string.h>

void csv_write_numbers(FILE *out, const double *values, int count, char end) {
  char line[4096];
  size_t used = 0;
  for (int i = 0; i < count; i++) {
    used += (size_t)number_print(line + used, values[i]);
    line[used++] = ',';
    if (i == count - 1) line[used - 1] = end;
    if (i < count - 1 && used + NUMBER_BYTES < sizeof line) continue;
    fwrite_unlocked(line, 1, used, out);
    used = 0;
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
