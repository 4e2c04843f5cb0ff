/* Lets the processor treat subnormal numbers (below about 2e-308) as zero, since some take a hundred cycles over each.
 * They are common in a large model at rest, just ahead of a wave that travels into it. Only the solver's own sums run
 * in this mode; a model's expressions never do. */
#ifndef CDAE_BASE_SUBNORMAL_H
#define CDAE_BASE_SUBNORMAL_H

#ifdef __x86_64__
#include <xmmintrin.h>

/* Returns the mode to restore. */
static inline unsigned subnormals_flush(void) {
  enum { RESULTS_AND_OPERANDS = 0x8040 }; /* the flush-to-zero and denormals-are-zero bits of MXCSR */
  unsigned mode = _mm_getcsr();
  _mm_setcsr(mode | RESULTS_AND_OPERANDS);
  return mode;
}

static inline void subnormals_restore(unsigned mode) { _mm_setcsr(mode); }
#else
static inline unsigned subnormals_flush(void) { return 0; }
static inline void subnormals_restore(unsigned mode) { (void)mode; }
#endif

#endif
