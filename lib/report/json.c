#include "report/json.h"

#include "base/number.h"
#include <math.h>

static void write_string(FILE *out, const char *value) {
  fputc('"', out);
  for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
    if (*at == '"' || *at == '\\')
      fprintf(out, "\\%c", *at);
    else if (*at == '\n')
      fputs("\\n", out);
    else if (*at < ' ' || *at == '<' || *at == 0x7F)
      fprintf(out, "\\u%04x", *at);
    else
      fputc(*at, out);
  }
  fputc('"', out);
}

static void write_number(FILE *out, double value) {
  char digits[NUMBER_BYTES];
  if (isfinite(value))
    fwrite_unlocked(digits, 1, (size_t)number_print(digits, value), out);
  else
    fputs("null", out);
}

static void begin_item(json *json, const char *key) {
  if (json->depth) fprintf(json->out, "%s\n%*s", json->has_items ? "," : "", 2 * json->depth, "");
  json->has_items = true;
  if (!key) return;
  write_string(json->out, key);
  fputs(": ", json->out);
}

void json_open(json *json, const char *key, char bracket) {
  begin_item(json, key);
  fputc(bracket, json->out);
  json->depth++;
  json->has_items = false;
}

void json_close(json *json, char bracket) {
  json->depth--;
  if (json->has_items) fprintf(json->out, "\n%*s", 2 * json->depth, "");
  fprintf(json->out, "%c%s", bracket, json->depth ? "" : "\n");
  json->has_items = true;
}

void json_number(json *json, const char *key, double value) {
  begin_item(json, key);
  write_number(json->out, value);
}

void json_numbers(json *json, const char *key, const double *values, int count) {
  begin_item(json, key);
  fputc('[', json->out);
  for (int i = 0; i < count; i++) {
    if (i) fwrite_unlocked(", ", 1, 2, json->out);
    write_number(json->out, values[i]);
  }
  fputc(']', json->out);
}

void json_string(json *json, const char *key, const char *value) {
  begin_item(json, key);
  if (value)
    write_string(json->out, value);
  else
    fputs("null", json->out);
}

void json_bool(json *json, const char *key, bool value) {
  begin_item(json, key);
  fputs(value ? "true" : "false", json->out);
}
