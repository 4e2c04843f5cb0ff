/* The interpreter of tape.h. */
#include "base/wide.h"
#include "kernel/tape.h"

/* A tape of more than VAST instructions does not fit in the cache, so its loops prefetch BYTES_AHEAD. */
enum { VAST = 300000, BYTES_AHEAD = 768 };

#define INSTRUCTION(operands, value, at, to)                                                                           \
  {                                                                                                                    \
    double a = r[(at)[0]];                                                                                             \
    double b = r[(at)[(operands) > 1 ? 1 : 0]];                                                                        \
    double c = r[(at)[(operands) > 2 ? 2 : 0]];                                                                        \
    double d = r[(at)[(operands)-1]];                                                                                  \
    (void)b, (void)c, (void)d;                                                                                         \
    (to) = (value);                                                                                                    \
  }

#define AS_PLAIN_RUN(name, operands, value)                                                                            \
  case TAPE_##name:                                                                                                    \
    if (count & 1) {                                                                                                   \
      INSTRUCTION(operands, value, at, *to++)                                                                          \
      at += (operands);                                                                                                \
    }                                                                                                                  \
    for (; to < end; to += 2, at += 2L * (operands)) {                                                                 \
      if (ahead) fetch_ahead(at, 2 * ahead);                                                                           \
      double first = 0;                                                                                                \
      INSTRUCTION(operands, value, at, first)                                                                          \
      INSTRUCTION(operands, value, at + (operands), to[1])                                                             \
      to[0] = first;                                                                                                   \
    }                                                                                                                  \
    break;

#define EIGHT_INSTRUCTIONS(operands, value, first)                                                                     \
  _Pragma("omp simd") for (long j = 0; j < SHORTEST_LOOP; j++) {                                                       \
    double a = from[0][(first) + j];                                                                                   \
    double b = from[(operands) > 1 ? 1 : 0][(first) + j];                                                              \
    double c = from[(operands) > 2 ? 2 : 0][(first) + j];                                                              \
    double d = from[(operands)-1][(first) + j];                                                                        \
    (void)b, (void)c, (void)d;                                                                                         \
    to[(first) + j] = (value);                                                                                         \
  }

/* A loop goes eight results at a time. Its last eight may overlap those before, so no remainder needs handling. */
#define AS_LOOP(name, operands, value)                                                                                 \
  case TAPE_LOOPS + TAPE_##name: {                                                                                     \
    const double *from[] = {r + at[0], r + at[(operands) > 1 ? 1 : 0], r + at[(operands) > 2 ? 2 : 0],                 \
                            r + at[(operands)-1]};                                                                     \
    for (long i = 0; i < count - SHORTEST_LOOP; i += SHORTEST_LOOP) {                                                  \
      _Pragma("GCC unroll 4") for (int k = 0; k < (operands); k++) if (ahead) fetch_ahead(from[k] + i, ahead);         \
      if (ahead) fetch_ahead(to + i, ahead);                                                                           \
      EIGHT_INSTRUCTIONS(operands, value, i)                                                                           \
    }                                                                                                                  \
    EIGHT_INSTRUCTIONS(operands, value, count - SHORTEST_LOOP)                                                         \
    at += (operands);                                                                                                  \
    break;                                                                                                             \
  }

/* to[i] = source[at[i]]. It is kept out of line, because gcc would otherwise load the indices as vectors, which is
 * slower. */
WIDE_VECTORS static void gather(double *to, const double *source, const int *at, long count, long ahead) {
  const double *end = to + count;
  for (const double *whole = end - count % 4; to < whole; to += 4, at += 4) {
    if (ahead) fetch_ahead(at, 2 * ahead), fetch_ahead(to, ahead);
    *(quad *)to = (quad){source[at[0]], source[at[1]], source[at[2]], source[at[3]]};
  }
  while (to < end) *to++ = source[*at++];
}

ALWAYS_INLINE void copy_at_steps(double *to, const double *from, long step, long count) {
  const double *end = to + count;
  for (const double *whole = end - count % 4; to < whole; to += 4, from += 4 * step)
    *(quad *)to = (quad){from[0], from[step], from[2 * step], from[3 * step]};
  for (; to < end; from += step) *to++ = *from;
}

/* Copies entries 0, 2, 4 and 6, by two overlapping loads and a shuffle. It never reads entry 7, which may not exist. */
ALWAYS_INLINE void four_of_seven(double *to, const double *from) {
  quad low = *(const quad *)from;
  quad high = *(const quad *)(from + 3);
  *(quad *)to = (quad){low[0], low[2], high[1], high[3]};
}

ALWAYS_INLINE void copy_every_other(double *to, const double *from, long count) {
  for (long i = 0; i < count - 4; i += 4) four_of_seven(to + i, from + 2 * i);
  four_of_seven(to + count - 4, from + 2 * (count - 4));
}

ALWAYS_INLINE void spread(double *to, double value, long count) {
  quad four = {value, value, value, value};
  for (long i = 0; i < count - 8; i += 8) *(quad *)(to + i) = *(quad *)(to + i + 4) = four;
  *(quad *)(to + count - 8) = *(quad *)(to + count - 4) = four;
}

// NOLINTNEXTLINE(readability-function-size): the table of operations expands here
ALWAYS_INLINE void run_section(const tape_section *section, const double *data, const double *x, double *r,
                               long ahead) {
  const int *at = section->operands.items;
  const tape_run *run = section->runs.items;
  for (int left = section->runs.count; left; left--, run++) {
    long count = run->count;
    double *to = r + run->target;
    const double *end = to + count;
    switch ((int)run->kind) {
      TAPE_OPERATIONS(AS_PLAIN_RUN) // NOLINT(bugprone-branch-clone)
      TAPE_OPERATIONS(AS_LOOP)      // NOLINT(bugprone-branch-clone)
    case TAPE_SINCOS:
      for (end += count; to < end; to += 2) sincos(r[*at++], to, to + 1);
      break;
    case TAPE_LOAD:
    case TAPE_GATHER:
      gather(to, run->kind == TAPE_LOAD ? x : r, at, count, ahead);
      at += count;
      break;
    case TAPE_LOAD_AT_STEPS:
      if (at[1] == 1)
        wide_copy(to, x + at[0], count);
      else
        copy_at_steps(to, x + at[0], at[1], count);
      at += 2;
      break;
    case TAPE_AT_STEPS:
      copy_at_steps(to, r + at[0], at[1], count);
      at += 2;
      break;
    case TAPE_EVERY_OTHER: copy_every_other(to, r + *at++, count); break;
    case TAPE_SPREAD: spread(to, r[*at++], count); break;
    default: __builtin_unreachable();
    }
  }
}

WIDE_VECTORS static void run_in_cache(const tape_section *section, const double *data, const double *x, double *r) {
  run_section(section, data, x, r, 0);
}

WIDE_VECTORS static void run_vast(const tape_section *section, const double *data, const double *x, double *r) {
  run_section(section, data, x, r, BYTES_AHEAD);
}

void tape_prepare(const tape *tape, const double *x, double *registers) {
  if (tape->constants.count) COPY(registers, tape->constants.items, tape->constants.count);
  run_in_cache(&tape->fixed, tape->data, x, registers);
}

void tape_interpret(const tape *tape, const double *x, double *registers, double *out) {
  bool is_vast = tape->changing.size > VAST;
  (is_vast ? run_vast : run_in_cache)(&tape->packed, tape->data, x, registers);
  gather(out, registers, tape->results, tape->result_count, is_vast ? BYTES_AHEAD : 0);
}
