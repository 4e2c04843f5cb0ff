/* Repeatable numbers for probes and nudges. A sweep's draws have their own generator. */
#ifndef CDAE_BASE_RANDOM_H
#define CDAE_BASE_RANDOM_H

#include <stdint.h>

/* Uniform in [-1, 1), from a seed that it advances. */
static inline double random_signed(uint64_t *seed) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (double)(*seed >> 11) / 0x1p52 - 1;
}

#endif
