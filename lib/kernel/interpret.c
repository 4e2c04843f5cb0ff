/* The interpreter of tape.h. */
#include "base/wide.h"
#include "kernel/tape.h"

#define AS_LOOP(name, operands, value)                                                                                 \
  case TAPE_##name:                                                                                                    \
    do {                                                                                                               \
      double a = r[at[0]];                                                                                             \
      double b = r[at[(operands) > 1 ? 1 : 0]];                                                                        \
      double c = r[at[(operands) > 2 ? 2 : 0]];                                                                        \
      double d = r[at[(operands)-1]];                                                                                  \
      (void)b, (void)c, (void)d;                                                                                       \
      *to = (value);                                                                                                   \
      at += (operands);                                                                                                \
    } while (++to < end);                                                                                              \
    break;

#define AS_VECTOR_LOOP(name, operands, value)                                                                          \
  case TAPE_##name:                                                                                                    \
    _Pragma("omp simd") for (int i = 0; i < count; i++) {                                                              \
      double a = from[0][i];                                                                                           \
      double b = from[(operands) > 1 ? 1 : 0][i];                                                                      \
      double c = from[(operands) > 2 ? 2 : 0][i];                                                                      \
      double d = from[(operands)-1][i];                                                                                \
      (void)b, (void)c, (void)d;                                                                                       \
      to[i] = (value);                                                                                                 \
    }                                                                                                                  \
    break;

/* An operand that is not consecutive is first gathered, a part at a time. */
WIDE_VECTORS static void run_loop(tape_run run, const int *at, const double *data, const double *source, double *r) {
  enum { PART = 256 };
  double gathered[4][PART];
  const double *from[4] = {gathered[0], gathered[1], gathered[2], gathered[3]};
  int operands = tape_operands(run.kind);
  for (int done = 0; done < run.count; done += PART, at += operands * PART) {
    int count = run.count - done < PART ? run.count - done : PART;
    double *to = r + run.target + done;
    for (int k = 0; k < operands; k++) {
      double first = source[at[k]];
      if (run.consecutive >> k & 1)
        from[k] = source + at[k];
      else if (run.shared >> k & 1)
        for (int i = 0; i < count; i++) gathered[k][i] = first;
      else
        for (int i = 0; i < count; i++) gathered[k][i] = source[at[i * operands + k]];
    }
    switch (run.kind) {
      TAPE_OPERATIONS(AS_VECTOR_LOOP) // NOLINT(bugprone-branch-clone,clang-analyzer-core.uninitialized.Assign)
    default: COPY(to, from[0], count);
    }
  }
}

static void run_section(const tape_section *section, const double *data, const double *x, double *r) {
  const int *at = section->operands.items;
  for (int i = 0; i < section->runs.count; i++) {
    tape_run run = section->runs.items[i];
    if (run.consecutive) {
      run_loop(run, at, data, run.kind == TAPE_LOAD ? x : r, r);
      at += run.count * tape_operands(run.kind);
      continue;
    }
    double *to = r + run.target;
    const double *end = to + run.count;
    switch (run.kind) {
      TAPE_OPERATIONS(AS_LOOP) // NOLINT(bugprone-branch-clone)
    case TAPE_SINCOS:
      for (end += run.count; to < end; to += 2) sincos(r[*at++], to, to + 1);
      break;
    default:
      while (to < end) *to++ = x[*at++];
    }
  }
}

void tape_prepare(const tape *tape, const double *x, double *registers) {
  if (tape->constants.count) COPY(registers, tape->constants.items, tape->constants.count);
  run_section(&tape->fixed, tape->data, x, registers);
}

void tape_interpret(const tape *tape, const double *x, double *registers, double *out) {
  run_section(&tape->changing, tape->data, x, registers);
  for (int i = 0; i < tape->result_count; i++) out[i] = registers[tape->results[i]];
}
