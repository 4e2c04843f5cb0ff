#include "cli/sweep/sweep_parcel.h"

#include "base/clock.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  FILE *out;
  parcel head;
} packer;

static size_t padding(const char *reason, const char *warning) {
  return -(strlen(reason) + strlen(warning) + 2) % sizeof(double);
}

static int pack(void *user, const double *fields, const double *trace, const char *reason, const char *warning) {
  static const char zeros[sizeof(double)] = {0};
  packer *packer = user;
  fwrite(fields, sizeof *fields, packer->head.fields, packer->out);
  fwrite(trace, sizeof *trace, packer->head.trace_size, packer->out);
  fwrite(reason, 1, strlen(reason) + 1, packer->out);
  fwrite(warning, 1, strlen(warning) + 1, packer->out);
  fwrite(zeros, 1, padding(reason, warning), packer->out);
  packer->head.rows++;
  return ferror(packer->out);
}

parcel *parcel_fill(cdae_sweep *sweep, size_t trace_size, batch batch) {
  char *bytes = NULL;
  packer packer = {.head.trace_size = trace_size};
  size_t size = 0;
  packer.out = open_memstream(&bytes, &size);
  if (!packer.out) return NULL;
  fwrite(&packer.head, sizeof packer.head, 1, packer.out);
  double started = clock_seconds();
  if (cdae_sweep_size(sweep, NULL, &packer.head.fields) ||
      cdae_sweep_run(sweep, batch.first, batch.count, pack, &packer))
    packer.head.error = *cdae_sweep_error(sweep);
  packer.head.seconds = clock_seconds() - started;
  packer.head.threads = cdae_sweep_stat(sweep, "threads");
  packer.head.lanes = cdae_sweep_stat(sweep, "lanes");
  packer.head.in_lanes = cdae_sweep_stat(sweep, "in_lanes");
  int failed = ferror(packer.out);
  if (fclose(packer.out) != 0 || failed || !bytes) {
    free(bytes);
    return NULL;
  }
  packer.head.size = size;
  return memcpy(bytes, &packer.head, sizeof packer.head);
}

int parcel_deliver(const parcel *parcel, cdae_sweep_callback row, void *user) {
  const double *fields = (const double *)(parcel + 1);
  for (size_t i = 0; i < parcel->rows; i++) {
    const char *reason = (const char *)(fields + parcel->fields + parcel->trace_size);
    const char *warning = reason + strlen(reason) + 1;
    if (row(user, fields, fields + parcel->fields, reason, warning)) return 1;
    fields = (const double *)(const void *)(warning + strlen(warning) + 1 + padding(reason, warning));
  }
  return 0;
}
