/* Helpers for loops that use vector instructions. */
#ifndef CDAE_BASE_WIDE_H
#define CDAE_BASE_WIDE_H

#include <stdint.h> /* defines __GLIBC__ there */

/* Builds a function twice, with and without AVX2, and the loader picks the one that the processor can run. Nothing is
 * fused or reordered, so both give the same bits. The function must be static, or gcc exports it from the library.
 * It is off with musl, whose loader cannot pick, and under the thread sanitizer, which starts only after the pick.
 * Under the address sanitizer, the second copy would take long to compile and show nothing new. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) &&               \
    !defined(__SANITIZE_ADDRESS__)
#define WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WIDE_VECTORS
#endif

/* A helper of such a function must be inlined, or it is built without AVX2. */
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
