/* A number type for code that is written once and runs on one double or on a vector of them.
 *
 * A `lane` holds LANES doubles, and a file that wants more than one defines LANES before its first include. Arithmetic
 * and comparisons use C's operators. A comparison gives a `mask`, and masks are joined by & and |. Negate one by
 * lane_not, since neither ! nor ~ serves both widths. */
#ifndef CDAE_BASE_LANE_H
#define CDAE_BASE_LANE_H

#include "base/cpu.h"
#include "base/pool.h"
#include "base/real.h"

#ifndef LANES
#define LANES 1
#endif

#if LANES == 1
typedef double lane;
typedef int mask;
#define lane_select(where, yes, no) ((where) ? (yes) : (no))
#define lane_abs fabs
#define LANE_HOLDS(where, i) (where)
#else
typedef double lane __attribute__((vector_size(8 * LANES)));
typedef int64_t mask __attribute__((vector_size(8 * LANES)));
#define lane_select(where, yes, no) ((lane)(((where) & (mask)(yes)) | (~(where) & (mask)(no))))
#define lane_abs(x) ((lane)((mask)(x)&INT64_MAX))
#define LANE_HOLDS(where, i) ((where)[i])
#endif

#define LANE_AT(x, i) (((double *)&(x))[i])
#define NO_LANE ((mask){0})
#define ALL_LANES lane_not(NO_LANE)

/* The name of a function that exists once for each width, such as name_4. */
#define PER_WIDTH(name) LANE_NAME(name, LANES)
#define LANE_NAME(name, width) LANE_PASTE(name, width)
#define LANE_PASTE(name, width) name##_##width

static inline lane lane_of(double x) { return x - (lane){0}; }
static inline mask lane_not(mask where) { return where == 0; }
static inline void lane_set(mask where, lane *x, lane value) { *x = lane_select(where, value, *x); }

/* Defines a function of lanes by a loop over them, which the compiler makes one instruction where there is one. */
#define LANE_LOOP(signature, value)                                                                                    \
  static inline lane signature {                                                                                       \
    _Pragma("omp simd") for (int i = 0; i < LANES; i++) LANE_AT(x, i) = value;                                         \
    return x;                                                                                                          \
  }
LANE_LOOP(lane_max(lane x, lane y), larger(LANE_AT(x, i), LANE_AT(y, i)))
LANE_LOOP(lane_min(lane x, lane y), smaller(LANE_AT(x, i), LANE_AT(y, i)))
LANE_LOOP(lane_sqrt(lane x), sqrt(LANE_AT(x, i)))
LANE_LOOP(lane_floor(lane x), floor(LANE_AT(x, i)))

#if LANES > 1 && defined(LIBMVEC_2)
#define LIBMVEC(name) __asm__(PER_WIDTH(LIBMVEC) name)
lane lane_pow(lane x, lane y) LIBMVEC("vv_pow");
#else
LANE_LOOP(lane_pow(lane x, lane y), pow(LANE_AT(x, i), LANE_AT(y, i)))
#endif

static inline bool lane_any(mask where) {
#if LANES > 2
  return PER_WIDTH(ANY_OF)(where);
#elif LANES == 2
  return where[0] | where[1];
#else
  return where;
#endif
}

/* Zeroed room for numbers or structs that hold lanes, which need a stricter alignment than a pool gives. */
#define NEW_LANES(pool, type, count) ((type *)lane_align(NEW(pool, char, (long)sizeof(type) * (count) + 8L * LANES)))
static inline void *lane_align(char *room) { return room + -(uintptr_t)room % sizeof(lane); }

#endif
