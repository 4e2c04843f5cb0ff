/* A large model's step waits for memory, so the interpreter reads no index that it can compute. */
#include "kernel/tape.h"

static long packed_length(tape_run run) {
  int regular = __builtin_popcount(run.regular);
  return 2L * regular + (long)run.count * (tape_operands(run.kind) - regular);
}

static void pack_loop(tape_run run, const int *at, int *to) {
  int operands = tape_operands(run.kind);
  for (int k = 0; k < operands; k++) {
    if (run.regular >> k & 1) {
      *to++ = at[k];
      *to++ = at[operands + k] - at[k];
    } else {
      for (long i = 0; i < run.count; i++) *to++ = at[i * operands + k];
    }
  }
}

void tape_pack(pool *pool, tape *tape) {
  const tape_run *first = tape->changing.runs.items;
  int count = tape->changing.runs.count;
  long length = 0;
  for (int i = 0; i < count; i++) length += packed_length(first[i]);
  const int *at = tape->changing.operands.items;
  int *to = tape->packed = NEW(pool, int, length);
  for (int i = 0; i < count; i++) {
    long operands = (long)first[i].count * tape_operands(first[i].kind);
    if (first[i].regular)
      pack_loop(first[i], at, to);
    else
      COPY(to, at, operands);
    at += operands;
    to += packed_length(first[i]);
  }
}
