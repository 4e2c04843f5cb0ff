#ifndef CDAE_BASE_WIDE_H
#define CDAE_BASE_WIDE_H

/* Marks a function whose loops gain from AVX2; the loader picks the build that the CPU can run. Nothing is fused or
 * reordered, so both give the same bits. The thread sanitizer is not yet running when the loader picks. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WIDE_VECTORS
#endif

#endif
