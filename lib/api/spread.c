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

/* Nothing here can fail. The trap only keeps the host's floating-point mode out. */
static void run_in_default_mode(void (*body)(void *), void *argument) {
  trap trap;
  trap.landing = NULL;
  trap_run(&trap, body, argument);
}

typedef struct {
  cdae_spread *spread;
  const double *values;
} addition;

static void add(void *argument) {
  const addition *call = argument;
  for (size_t i = 0; i < call->spread->count; i++)
    if (isfinite(call->values[i])) digest_add(&call->spread->digests[i], call->values[i]);
}

void cdae_spread_add(cdae_spread *spread, const double *values) {
  if (spread && values) run_in_default_mode(add, &(addition){spread, values});
}

typedef struct {
  const digest *digest;
  const char *name;
  double percent, answer;
} question;

static void find_stat(void *argument) {
  question *asked = argument;
  const digest *digest = asked->digest;
  if (strcmp(asked->name, "count") == 0) asked->answer = digest->count;
  if (strcmp(asked->name, "mean") == 0 && digest->count > 0) asked->answer = digest->mean;
  if (strcmp(asked->name, "sd") == 0 && digest->count > 1) asked->answer = sqrt(digest->squares / (digest->count - 1));
}

double cdae_spread_stat(const cdae_spread *spread, size_t index, const char *name) {
  if (!spread || !name || index >= spread->count) return NAN;
  question asked = {.digest = &spread->digests[index], .name = name, .answer = NAN};
  run_in_default_mode(find_stat, &asked);
  return asked.answer;
}

static void find_percentile(void *argument) {
  question *asked = argument;
  asked->answer = digest_quantile(asked->digest, asked->percent / 100);
}

double cdae_spread_percentile(const cdae_spread *spread, size_t index, double percent) {
  if (!spread || index >= spread->count) return NAN;
  question asked = {.digest = &spread->digests[index], .percent = percent};
  run_in_default_mode(find_percentile, &asked);
  return asked.answer;
}
