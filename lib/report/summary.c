#include "report/summary.h"

#include "report/csv.h"
#include "report/json.h"
#include <cdae/cdae.h>

static const char *const headings[1 + CDAE_SUMMARY_SIZE] = {"column", "last", "min", "max", "mean", "rms"};

void summary_write_csv(FILE *out, const char *const *names, int count, const double *summaries) {
  csv_write_header(out, headings, 1 + CDAE_SUMMARY_SIZE);
  for (int i = 0; i < count; i++) {
    csv_write_text(out, names[i], ',');
    csv_write_numbers(out, summaries + i * CDAE_SUMMARY_SIZE, CDAE_SUMMARY_SIZE, '\n');
  }
}

void summary_write_json(FILE *out, const char *const *names, int count, const double *summaries) {
  json json = {.out = out};
  json_open(&json, NULL, '{');
  for (int i = 0; i < count; i++) {
    json_open(&json, names[i], '{');
    for (int k = 0; k < CDAE_SUMMARY_SIZE; k++)
      json_number(&json, headings[1 + k], summaries[i * CDAE_SUMMARY_SIZE + k]);
    json_close(&json, '}');
  }
  json_close(&json, '}');
}
