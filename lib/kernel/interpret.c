/* The interpreter of tape.h. */
#include "base/wide.h"
#include "kernel/tape.h"

/* A tape of so many instructions waits for memory, and asks for its streams ahead. */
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

#define AS_LOOP(name, operands, value)                                                                                 \
  case TAPE_##name:                                                                                                    \
    if (run->count & 1) {                                                                                              \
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

/* The last eight may overlap those before, so there is no remainder. */
#define AS_VECTOR_LOOP(name, operands, value)                                                                          \
  case TAPE_##name:                                                                                                    \
    for (long i = 0; i < last; i += SHORTEST_LOOP) {                                                                   \
      for (int k = 0; ahead && k < (operands); k++) fetch_ahead(from[k] + i, ahead);                                   \
      if (ahead) fetch_ahead(to + i, ahead);                                                                           \
      EIGHT_INSTRUCTIONS(operands, value, i)                                                                           \
    }                                                                                                                  \
    EIGHT_INSTRUCTIONS(operands, value, last)                                                                          \
    break;

/* Inlined, gcc would load the indices as vectors, which is slower. */
WIDE_VECTORS static void gather(double *to, const double *source, const int *at, long count, long ahead) {
  const double *end = to + count;
  for (const double *whole = end - count % 4; to < whole; to += 4, at += 4) {
    if (ahead) fetch_ahead(at, 2 * ahead), fetch_ahead(to, ahead);
    *(quad *)to = (quad){source[at[0]], source[at[1]], source[at[2]], source[at[3]]};
  }
  while (to < end) *to++ = source[*at++];
}

/* For at least SHORTEST_LOOP numbers. */
ALWAYS_INLINE void gather_at_steps(double *to, const double *source, long step, long count) {
  if (step == 0) {
    double value = *source;
    for (long i = 0; i < count - 8; i += 8)
      *(quad *)(to + i) = *(quad *)(to + i + 4) = (quad){value, value, value, value};
    *(quad *)(to + count - 8) = *(quad *)(to + count - 4) = (quad){value, value, value, value};
    return;
  }
  const double *end = to + count;
  for (const double *whole = end - count % 4; to < whole; to += 4, source += 4 * step)
    *(quad *)to = (quad){source[0], source[step], source[2 * step], source[3 * step]};
  for (; to < end; source += step) *to++ = *source;
}

/* Returns the operands of the next run. */
// NOLINTNEXTLINE(readability-function-size): the table of operations expands here
WIDE_VECTORS static const int *run_loop(const tape_run *run, const int *at, const double *data, const double *x,
                                        double *r, long ahead) {
  double *to = r + run->target;
  if (run->kind == TAPE_LOAD) {
    if (at[1] == 1)
      wide_copy(to, x + at[0], run->count);
    else
      gather_at_steps(to, x + at[0], at[1], run->count);
    return at + 2;
  }
  _Alignas(sizeof(quad)) double lined_up[4][LONGEST_MIXED_LOOP];
  const double *from[4] = {lined_up[0], lined_up[1], lined_up[2], lined_up[3]};
  for (int k = 0, operands = tape_operands(run->kind); k < operands; k++) {
    bool regular = run->regular >> k & 1;
    if (!regular)
      gather(lined_up[k], r, at, run->count, ahead);
    else if (at[1] == 1)
      from[k] = r + at[0];
    else
      gather_at_steps(lined_up[k], r + at[0], at[1], run->count);
    at += regular ? 2 : run->count;
  }
  long last = run->count - SHORTEST_LOOP;
  switch (run->kind) {
    TAPE_OPERATIONS(AS_VECTOR_LOOP) // NOLINT(bugprone-branch-clone,clang-analyzer-core.uninitialized.Assign)
  default: break;
  }
  return at;
}

// NOLINTNEXTLINE(readability-function-size): and here
static void run_section(const tape_section *section, const int *at, const double *data, const double *x, double *r,
                        long ahead) {
  const tape_run *run = section->runs.items;
  for (int left = section->runs.count; left; left--, run++) {
    if (run->regular) {
      at = run_loop(run, at, data, x, r, ahead);
      continue;
    }
    double *to = r + run->target;
    const double *end = to + run->count;
    switch (run->kind) {
      TAPE_OPERATIONS(AS_LOOP) // NOLINT(bugprone-branch-clone)
    case TAPE_SINCOS:
      for (end += run->count; to < end; to += 2) sincos(r[*at++], to, to + 1);
      break;
    default: gather(to, x, at, run->count, ahead); at += run->count;
    }
  }
}

void tape_prepare(const tape *tape, const double *x, double *registers) {
  if (tape->constants.count) COPY(registers, tape->constants.items, tape->constants.count);
  run_section(&tape->fixed, tape->fixed.operands.items, tape->data, x, registers, 0);
}

void tape_interpret(const tape *tape, const double *x, double *registers, double *out) {
  long ahead = tape->changing.size > VAST ? BYTES_AHEAD : 0;
  run_section(&tape->changing, tape->packed, tape->data, x, registers, ahead);
  gather(out, registers, tape->results, tape->result_count, ahead);
}
