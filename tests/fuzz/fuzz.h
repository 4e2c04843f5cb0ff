/* What the fuzz targets share. */
#ifndef CDAE_TESTS_FUZZ_H
#define CDAE_TESTS_FUZZ_H

#include "base/text.h"
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
  const char *bytes;
  size_t size;
} fuzz_input;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds, const char *what) {
  if (holds) return;
  (void)fprintf(stderr, "does not hold: %s\n", what);
  abort();
}
#define REQUIRE(condition) require(condition, #condition)

static inline void require_clear_error(const cdae_error *error) {
  REQUIRE(error->status > CDAE_OK && error->status <= CDAE_CANCELLED && error->status != CDAE_ERROR_MEMORY);
  REQUIRE(error->message[0] && memchr(error->message, '\0', sizeof error->message));
  REQUIRE(error->line >= 0 && (error->line > 0) == (error->column > 0));
}

#endif
