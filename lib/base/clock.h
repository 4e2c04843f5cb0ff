#ifndef CDAE_BASE_CLOCK_H
#define CDAE_BASE_CLOCK_H

#include <time.h>

/* Elapsed time from an arbitrary origin, so only differences mean something. */
static inline double clock_seconds(void) {
  struct timespec now = {0};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
