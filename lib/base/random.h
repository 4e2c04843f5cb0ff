/* Pseudo-random numbers, the same in every run. */
#ifndef CDAE_BASE_RANDOM_H
#define CDAE_BASE_RANDOM_H

#include <math.h>
#include <stdint.h>

/* For the solver's trial vectors and small perturbations. Uniform in [-1, 1), from the top 53 bits of Knuth's 64-bit
 * linear congruential generator. Advances the seed. */
static inline double random_signed(uint64_t *seed) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (double)(*seed >> 11) / 0x1p52 - 1;
}

/* The rest are for a user's draws. This is SplitMix64's step: consecutive numbers give unrelated bits. */
static inline uint64_t random_scramble(uint64_t x) {
  x += 0x9E3779B97F4A7C15U;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9U;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBU;
  return x ^ (x >> 31);
}

/* Between 0 and 1, and never either. */
static inline double random_share(uint64_t bits) { return ((double)(bits >> 12) + 0.5) * 0x1p-52; }

/* A standard normal, by Box and Muller's method. */
static inline double random_normal(uint64_t bits) {
  return sqrt(-2 * log(random_share(bits))) * cos(2 * M_PI * random_share(random_scramble(bits)));
}

#endif
