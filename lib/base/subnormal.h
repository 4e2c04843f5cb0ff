/* A wave that enters a large model at rest has a front of numbers below 1e-308, and some processors take a hundred
 * cycles over each. The solver's own sums may count them as zero; a model's expressions never do. */
#ifndef CDAE_BASE_SUBNORMAL_H
#define CDAE_BASE_SUBNORMAL_H

#ifdef __x86_64__
#include <xmmintrin.h>

/* Returns the mode to restore. */
static inline unsigned subnormals_flush(void) {
  enum { RESULTS_AND_OPERANDS = 0x8040 };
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
