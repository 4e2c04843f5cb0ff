/* The interpreter of tape.h. */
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

static void run_section(const tape_section *section, const double *data, const double *x, double *r) {
  const int *at = section->operands.items;
  for (int i = 0; i < section->runs.count; i++) {
    tape_run run = section->runs.items[i];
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
