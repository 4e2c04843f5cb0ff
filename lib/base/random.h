/* Pseudo-random numbers for the solver's trial vectors and small perturbations, the same in every run. A sweep's
 * draws have a better generator of their own. */
#ifndef CDAE_BASE_RANDOM_H
#define CDAE_BASE_RANDOM_H

#include <stdint.h>

/* Uniform in [-1, 1), from the top 53 bits of Knuth's 64-bit linear congruential generator. Advances the seed. */
static inline double random_signed(uint64_t *seed) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (double)(*seed >> 11) / 0x1p52 - 1;
}

#endif
