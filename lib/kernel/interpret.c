/* The interpreter of tape.h. */
#include "base/wide.h"
#include "kernel/tape.h"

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
  case TAPE_##name: {                                                                                                  \
    const double *from[operands];                                                                                      \
    for (int k = 0; k < (operands); k++)                                                                               \
      from[k] = run->consecutive >> k & 1 ? r + at[k] : line_up(run, k, at, operands, r, lined_up[k]);                 \
    for (long i = 0; i < last; i += SHORTEST_LOOP) EIGHT_INSTRUCTIONS(operands, value, i)                              \
    EIGHT_INSTRUCTIONS(operands, value, last)                                                                          \
    break;                                                                                                             \
  }

/* to[i] = source[at[i * step]] */
ALWAYS_INLINE void gather(double *to, const double *source, const int *at, long step, long count) {
  const double *end = to + count;
  for (const double *whole = end - count % 4; to < whole; to += 4, at += 4 * step)
    *(quad *)to = (quad){source[at[0]], source[at[step]], source[at[2 * step]], source[at[3 * step]]};
  for (; to < end; to++, at += step) *to = source[*at];
}

/* Copies operand k of a loop's instructions side by side. */
ALWAYS_INLINE const double *line_up(const tape_run *run, int k, const int *at, long operands, const double *r,
                                    double *line) {
  if (run->shared >> k & 1) {
    double value = r[at[k]];
    for (quad *to = (quad *)line, *end = (quad *)(line + run->count); to < end; to += 2)
      to[0] = to[1] = (quad){value, value, value, value};
  } else {
    gather(line, r, at + k, operands, run->count);
  }
  return line;
}

// NOLINTNEXTLINE(readability-function-size): the table of operations expands here
WIDE_VECTORS static void run_loop(const tape_run *run, const int *at, const double *data, double *r) {
  _Alignas(sizeof(quad)) double lined_up[4][LONGEST_MIXED_LOOP];
  double *to = r + run->target;
  long last = run->count - SHORTEST_LOOP;
  switch (run->kind) {
    TAPE_OPERATIONS(AS_VECTOR_LOOP) // NOLINT(bugprone-branch-clone,clang-analyzer-core.uninitialized.Assign)
  default: break;
  }
}

WIDE_VECTORS static void fetch(double *to, const double *source, const int *at, long count) {
  gather(to, source, at, 1, count);
}

// NOLINTNEXTLINE(readability-function-size): and here
static void run_section(const tape_section *section, const double *data, const double *x, double *r) {
  const int *at = section->operands.items;
  const tape_run *run = section->runs.items;
  for (int left = section->runs.count; left; left--, run++) {
    if (run->consecutive && run->kind != TAPE_LOAD) {
      run_loop(run, at, data, r);
      at += (long)run->count * tape_operands(run->kind);
      continue;
    }
    double *to = r + run->target;
    const double *end = to + run->count;
    switch (run->kind) {
      TAPE_OPERATIONS(AS_LOOP) // NOLINT(bugprone-branch-clone)
    case TAPE_SINCOS:
      for (end += run->count; to < end; to += 2) sincos(r[*at++], to, to + 1);
      break;
    default:
      if (run->consecutive)
        COPY(to, x + *at, run->count);
      else
        fetch(to, x, at, run->count);
      at += run->count;
    }
  }
}

void tape_prepare(const tape *tape, const double *x, double *registers) {
  if (tape->constants.count) COPY(registers, tape->constants.items, tape->constants.count);
  run_section(&tape->fixed, tape->data, x, registers);
}

void tape_interpret(const tape *tape, const double *x, double *registers, double *out) {
  run_section(&tape->changing, tape->data, x, registers);
  fetch(out, registers, tape->results, tape->result_count);
}
