/* Vectors of LANES doubles, and tapes run on them. It is included once for each width. */
#include "solve/dynamics/tolerance.h"
#include "study/sweep/lanes.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

static inline lane spread(double x) { return x - (lane){0}; }
static inline lane pick(mask where, lane yes, lane no) { return (lane)((where & (mask)yes) | (~where & (mask)no)); }
static inline lane size_of(lane x) { return (lane)((mask)x & ~(mask)spread(-0.0)); }
static inline lane most(lane a, lane b) { return pick(a > b, a, b); }
static inline lane least(lane a, lane b) { return pick(a < b, a, b); }
static inline mask is_finite(lane x) { return size_of(x) <= DBL_MAX; }

#if LANES == 8
static inline bool any(mask where) { return _mm512_test_epi64_mask((__m512i)where, (__m512i)where) != 0; }
static inline lane root(lane x) { return _mm512_sqrt_pd(x); }
#define VECTOR_SYMBOL(arguments, name) "_ZGVeN8" arguments "_" #name
#elif LANES == 4
static inline bool any(mask where) { return _mm256_movemask_pd((__m256d)where) != 0; }
static inline lane root(lane x) { return _mm256_sqrt_pd(x); }
#define VECTOR_SYMBOL(arguments, name) "_ZGVdN4" arguments "_" #name
#else
static inline bool any(mask where) { return (where[0] | where[1]) != 0; }
static inline lane root(lane x) { return (lane){sqrt(x[0]), sqrt(x[1])}; }
#define VECTOR_SYMBOL(arguments, name) "_ZGVbN2" arguments "_" #name
#endif

/* glibc's libmvec, which comes with -lm. Elsewhere, each lane calls the plain function. */
#if defined(__x86_64__) && defined(__GLIBC__)
#define HAS_LIBMVEC
lane vector_sin(lane x) __asm__(VECTOR_SYMBOL("v", sin));
lane vector_cos(lane x) __asm__(VECTOR_SYMBOL("v", cos));
lane vector_exp(lane x) __asm__(VECTOR_SYMBOL("v", exp));
lane vector_log(lane x) __asm__(VECTOR_SYMBOL("v", log));
lane vector_pow(lane x, lane y) __asm__(VECTOR_SYMBOL("vv", pow));
#endif

static __attribute__((noinline)) lane apply_to_each(int kind, lane a, lane b, const double *data) {
  for (int i = 0; i < LANES; i++) a[i] = op_apply((op)kind, a[i], b[i], data);
  return a;
}

/* Any operation of op.h. Native code calls this too, and so has the same bits. */
static lane apply(int kind, lane a, lane b, const double *data) {
#ifdef HAS_LIBMVEC
  if (kind == TAPE_SIN) return vector_sin(a);
  if (kind == TAPE_COS) return vector_cos(a);
  if (kind == TAPE_EXP) return vector_exp(a);
  if (kind == TAPE_LOG) return vector_log(a);
  if (kind == TAPE_POW) return vector_pow(a, b);
#endif
  return apply_to_each(kind, a, b, data);
}

static inline lane power(lane x, double exponent) { return apply(TAPE_POW, x, spread(exponent), NULL); }

static lane *lanes_new(pool *pool, long count) {
  char *room = (char *)NEW(pool, lane, count + 1);
  return (lane *)(void *)(room + -(uintptr_t)room % sizeof(lane));
}

#define AS_LANE_LOOP(name, operands, value)                                                                            \
  case TAPE_##name:                                                                                                    \
    for (; to < end; to++, at += (operands)) {                                                                         \
      lane a = r[at[0]];                                                                                               \
      lane b = r[at[(operands) > 1 ? 1 : 0]];                                                                          \
      lane c = r[at[(operands) > 2 ? 2 : 0]];                                                                          \
      lane d = r[at[(operands)-1]];                                                                                    \
      (void)b, (void)c, (void)d;                                                                                       \
      *to = (value);                                                                                                   \
    }                                                                                                                  \
    break;

static void interpret(const tape *tape, const lane *x, lane *r, lane *out) {
  const int *at = tape->changing.operands.items;
  for (int i = 0; i < tape->changing.runs.count; i++) {
    tape_run run = tape->changing.runs.items[i];
    lane *to = r + run.target;
    const lane *end = to + run.count;
    switch (run.kind) {
      LANE_OPERATIONS(AS_LANE_LOOP) // NOLINT(bugprone-branch-clone)
    case TAPE_LOAD:
      while (to < end) *to++ = x[*at++];
      break;
    case TAPE_SINCOS:
      for (end += run.count; to < end; to += 2, at++) {
        to[0] = apply(TAPE_SIN, r[*at], r[*at], NULL);
        to[1] = apply(TAPE_COS, r[*at], r[*at], NULL);
      }
      break;
    default:
      for (int operands = tape_operands(run.kind); to < end; to++, at += operands)
        *to = apply((int)run.kind, r[at[0]], r[at[operands - 1]], tape->data);
    }
  }
  for (int i = 0; i < tape->result_count; i++) out[i] = r[tape->results[i]];
}

typedef void (*lane_function)(const lane *x, const lane *registers, const double *data, lane *out,
                              __typeof__(apply) *apply);

static inline void run_kernel(lane_code *code, int kernel, const lane *x, lane *registers, lane *out) {
  const tape *tape = code->program->tapes[kernel];
  lane_function native = NULL;
  memcpy(&native, &code->functions[kernel], sizeof native);
  code->interpreted += !native;
  if (native)
    native(x, registers, tape->data, out, apply);
  else
    interpret(tape, x, registers, out);
}
