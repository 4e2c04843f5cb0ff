/* Writes JSON as it goes, so that a million rows need no memory. bench/plumbing.sh compares it with a library. */
#ifndef CDAE_REPORT_JSON_H
#define CDAE_REPORT_JSON_H

#include <stdbool.h>
#include <stdio.h>

/* Starts as {.out = stream}. Every `key` is NULL inside an array or at the top. */
typedef struct {
  FILE *out;
  int depth;
  bool has_items;
} json;

void json_open(json *json, const char *key, char bracket);
void json_close(json *json, char bracket);
void json_number(json *json, const char *key, double value);                     /* null if it is not finite */
void json_numbers(json *json, const char *key, const double *values, int count); /* an array on one line */
void json_string(json *json, const char *key, const char *value); /* null for NULL; safe inside an HTML script */
void json_bool(json *json, const char *key, bool value);

#endif
