/* Small tools for doubles, and for times. */
#ifndef CDAE_BASE_REAL_H
#define CDAE_BASE_REAL_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Unlike fmax and fmin, these are one instruction each. */
static inline double larger(double a, double b) { return a > b ? a : b; }
static inline double smaller(double a, double b) { return a < b ? a : b; }

/* 0 times x is 0 unless x is infinite or NaN. The products' bits are joined by OR, which the compiler can vectorise. */
static inline bool all_finite(const double *values, int count) {
  uint64_t spoilt = 0;
  for (int i = 0; i < count; i++) {
    double zero = values[i] * 0;
    uint64_t bits = 0;
    memcpy(&bits, &zero, sizeof bits);
    spoilt |= bits;
  }
  return spoilt << 1 == 0;
}

/* The largest absolute value, or NaN if any value is not finite. */
static inline double largest_size(const double *values, int count) {
  double most = 0;
  for (int i = 0; i < count; i++) most = larger(fabs(values[i]), most);
  return all_finite(values, count) ? most : NAN;
}

/* Times that differ by less than this share are one instant: 3*0.1 and 0.3 are meant to be the same. */
#define INSTANT (32 * DBL_EPSILON)
#define FIRST_INSTANT 1e-100 /* the time just after 0; its square is still a normal number */
static inline double just_after(double t) { return t + INSTANT * fabs(t) + FIRST_INSTANT; }
static inline bool same_instant(double a, double b) { return a <= b + INSTANT * fabs(b) && b <= a + INSTANT * fabs(a); }

#endif
