/* Runs tapes on lanes. It is included once for each width. */
#include "solve/lanes/program.h"

#ifdef LIBMVEC
lane lane_sin(lane x) LIBMVEC("v_sin");
lane lane_cos(lane x) LIBMVEC("v_cos");
lane lane_exp(lane x) LIBMVEC("v_exp");
lane lane_log(lane x) LIBMVEC("v_log");
#endif

static __attribute__((noinline)) lane apply_to_each(int kind, lane a, lane b, const double *data) {
  for (int i = 0; i < LANES; i++) a[i] = op_apply((op)kind, a[i], b[i], data);
  return a;
}

/* Any operation of op.h. Native code calls this too, and so has the same bits. */
static lane apply(int kind, lane a, lane b, const double *data) {
#ifdef LIBMVEC
  if (kind == TAPE_SIN) return lane_sin(a);
  if (kind == TAPE_COS) return lane_cos(a);
  if (kind == TAPE_EXP) return lane_exp(a);
  if (kind == TAPE_LOG) return lane_log(a);
  if (kind == TAPE_POW) return lane_pow(a, b);
#endif
  return apply_to_each(kind, a, b, data);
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
