#include "base/trap.h"
#include "study/sweep/digest.h"
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct cdae_spread {
  size_t count;
  digest digests[];
};

cdae_spread *cdae_spread_new(size_t count, cdae_error *error) {
  cdae_spread *made = count < SIZE_MAX / 2 / sizeof(digest) ? calloc(1, sizeof *made + count * sizeof(digest)) : NULL;
  if (made)
    made->count = count;
  else
    error_set(error, CDAE_ERROR_MEMORY, "out of memory");
  return made;
}

void cdae_spread_free(cdae_spread *spread) { free(spread); }

void cdae_spread_add(cdae_spread *spread, const double *values) {
  for (size_t i = 0; spread && values && i < spread->count; i++)
    if (isfinite(values[i])) digest_add(&spread->digests[i], values[i]);
}

double cdae_spread_stat(const cdae_spread *spread, size_t index, const char *name) {
  if (!spread || !name || index >= spread->count) return NAN;
  const digest *digest = &spread->digests[index];
  if (strcmp(name, "count") == 0) return digest->count;
  if (strcmp(name, "mean") == 0 && digest->count > 0) return digest->mean;
  if (strcmp(name, "sd") == 0 && digest->count > 1) return sqrt(digest->squares / (digest->count - 1));
  return NAN;
}

double cdae_spread_percentile(const cdae_spread *spread, size_t index, double percent) {
  return spread && index < spread->count ? digest_quantile(&spread->digests[index], percent / 100) : NAN;
}
