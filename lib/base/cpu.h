/* All that depends on the kind of processor, with the part.cmake beside it. x86-64 and aarch64 have code of their own,
 * and any other gets plain C. */
#ifndef CDAE_BASE_CPU_H
#define CDAE_BASE_CPU_H

#include <stdbool.h>
#include <stdint.h> /* defines __GLIBC__ there */

/* ---- The floating-point mode of this thread ---- */

#if defined(__x86_64__)
enum { FLOAT_RAISED = 0x3F, FLOAT_DEFAULT = 0x1F80, FLOAT_FLUSHING = 0x8040 /* FTZ and DAZ */ }; /* bits of MXCSR */
static inline unsigned float_mode(void) { return __builtin_ia32_stmxcsr(); }
static inline void float_mode_set(unsigned mode) { __builtin_ia32_ldmxcsr(mode); }
#elif defined(__aarch64__)
enum { FLOAT_RAISED = 0, FLOAT_DEFAULT = 0, FLOAT_FLUSHING = 1 << 24 /* FZ */ }; /* bits of FPCR */
static inline unsigned float_mode(void) {
  uint64_t mode = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return (unsigned)mode;
}
static inline void float_mode_set(unsigned mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode) : "memory");
}
#else
enum { FLOAT_RAISED = 0, FLOAT_DEFAULT = 1, FLOAT_FLUSHING = 0 }; /* unknown, so never taken for the default */
static inline unsigned float_mode(void) { return 0; }
static inline void float_mode_set(unsigned mode) { (void)mode; }
#endif

/* Whether the processor rounds to nearest, with no traps and no flushing to zero. */
static inline bool float_mode_is_default(void) { return (float_mode() & ~(unsigned)FLOAT_RAISED) == FLOAT_DEFAULT; }

/* Lets the processor treat subnormal numbers (below about 2e-308) as zero, since some take a hundred cycles over each.
 * They are common in a large model at rest, just ahead of a wave that travels into it. Only the solver's own sums run
 * in this mode; a model's expressions never do. Returns the mode to set afterwards. */
static inline unsigned subnormals_flush(void) {
  unsigned mode = float_mode();
  float_mode_set(mode | FLOAT_FLUSHING);
  return mode;
}

/* ---- Vectors ----
 * cpu_lanes is how many doubles this processor's vectors hold, and cpu_flag makes a compiler use vectors of `lanes`.
 * FOR_LANES picks among name_2, name_4 and name_8, of which only those that the processor may have are built. */

#ifdef __x86_64__
static inline int cpu_lanes(void) {
  if (!__builtin_cpu_supports("avx2")) return 2;
  return __builtin_cpu_supports("avx512f") ? 8 : 4;
}
static inline const char *cpu_flag(int lanes) { return lanes == 8 ? "-mavx512f" : lanes == 4 ? "-mavx2" : "-msse2"; }
#define FOR_LANES(name, lanes) ((lanes) == 8 ? name##_8 : (lanes) == 4 ? name##_4 : name##_2)

/* The compiler's builtins stand in for <immintrin.h>, which is slow to compile. */
#define ANY_OF_4(where) __builtin_ia32_movmskpd256((double __attribute__((vector_size(32))))(where))
#define ANY_OF_8(where)                                                                                                \
  __builtin_ia32_cmpq512_mask((long long __attribute__((vector_size(64))))(where),                                     \
                              (long long __attribute__((vector_size(64)))){0}, 4 /* not equal */, 0xFF)
#else
static inline int cpu_lanes(void) { return 2; }
static inline const char *cpu_flag(int lanes) {
  (void)lanes;
  return "-pipe"; /* changes no code */
}
#define FOR_LANES(name, lanes) name##_2
#endif

/* The C text of the square root of a vector `a`, for generated code. */
#if defined(__x86_64__)
#define VECTOR_SQRT_TEXT(lanes)                                                                                        \
  ((lanes) == 2 ? "({ lane z_; __asm__(\"sqrtpd %1, %0\" : \"=x\"(z_) : \"x\"(a)); z_; })"                             \
                : "({ lane z_; __asm__(\"vsqrtpd %1, %0\" : \"=x\"(z_) : \"x\"(a)); z_; })")
#elif defined(__aarch64__)
#define VECTOR_SQRT_TEXT(lanes) "({ lane z_; __asm__(\"fsqrt %0.2d, %1.2d\" : \"=w\"(z_) : \"w\"(a)); z_; })"
#else
#define VECTOR_SQRT_TEXT(lanes) "({ lane z_ = a; (lane){__builtin_sqrt(z_[0]), __builtin_sqrt(z_[1])}; })"
#endif

/* On x86-64, glibc's -lm brings libmvec, whose functions take vectors. Its symbols name the instruction set. */
#if defined(__x86_64__) && defined(__GLIBC__)
#define LIBMVEC_2 "_ZGVbN2"
#define LIBMVEC_4 "_ZGVdN4"
#define LIBMVEC_8 "_ZGVeN8"
#endif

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

#endif
