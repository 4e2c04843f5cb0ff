/* Helpers for loops that use vector instructions. */
#ifndef CDAE_BASE_WIDE_H
#define CDAE_BASE_WIDE_H

#include "base/cpu.h"

/* A helper of a WIDE_VECTORS function must be inlined, or it is built for narrow vectors alone. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Four consecutive doubles of an array, as one vector. */
typedef double quad __attribute__((vector_size(4 * sizeof(double)), aligned(sizeof(double)), may_alias));

/* The zeros after the end of a padded array. A loop may run on into them, so it needs no code for a remainder. */
enum { PADDING = 16 };

/* Prefetches the memory `bytes` past `at`, which may safely lie beyond the array's end. It helps only where a model is
 * too large for the cache. */
ALWAYS_INLINE void fetch_ahead(const void *at, long bytes) {
  __builtin_prefetch((const void *)((unsigned long)at + (unsigned long)bytes)); // NOLINT(performance-no-int-to-ptr)
}

/* Copies doubles between arrays that do not overlap. Every step uses this in place of memcpy, whose call outweighs a
 * short copy, and which on some processors is slow at a few kilobytes. */
ALWAYS_INLINE void wide_copy(double *to, const double *from, long count) {
  if (count < 4) {
    for (long i = 0; i < 3; i++)
      if (i < count) to[i] = from[i];
    return;
  }
  for (long i = 0; i < count - 4; i += 4) *(quad *)(to + i) = *(const quad *)(from + i);
  *(quad *)(to + count - 4) = *(const quad *)(from + count - 4);
}

#endif
