#ifndef CDAE_BASE_WIDE_H
#define CDAE_BASE_WIDE_H

/* Marks a function whose loops gain from AVX2; the loader picks the build that the CPU can run. Nothing is fused or
 * reordered, so both give the same bits. The thread sanitizer is not yet running when the loader picks.
 * The function must be static: gcc exports any other from the library. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WIDE_VECTORS
#endif

/* A helper of such a function must be inlined to get its instructions. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Four neighbours in an array of doubles. */
typedef double quad __attribute__((vector_size(4 * sizeof(double)), aligned(sizeof(double)), may_alias));

/* An array with this many zeros after its end lets a loop run over them, and have no remainder. */
enum { PADDING = 64 };

/* Asks for what lies `bytes` ahead in a stream, which may be past its end. That pays only where a model is too large
 * for the cache. */
ALWAYS_INLINE void fetch_ahead(const void *at, long bytes) {
  __builtin_prefetch((const void *)((unsigned long)at + (unsigned long)bytes)); // NOLINT(performance-no-int-to-ptr)
}

/* For the copies of every step: memcpy costs a call when they are short, and on some processors is slow at a few
 * kilobytes. The arrays must not overlap. */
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
