/* Rewrites the changing section in the form that the interpreter runs. A large model spends its time waiting for
 * memory, so a loop stores only the first register of each operand. Every loop then reads consecutive registers: an
 * operand that is not consecutive is first copied to spare ones, by a run of its own. */
#include "kernel/job.h"

typedef struct {
  pool *pool;
  tape_section *packed;
  int first_spare, spare_count; /* registers */
} packer;

static void add_run(const packer *packer, int kind, int count, int target, const int *operands, long length) {
  tape_section *packed = packer->packed;
  PUSH(packer->pool, packed->runs, (tape_run){(tape_kind)kind, count, target, 0});
  COPY(packed->operands.items + packed->operands.count, operands, length);
  packed->operands.count += (int)length;
}

/* Adds the run that copies operand k of a loop into consecutive registers from `target`. */
static void line_up(const packer *packer, tape_run run, const int *at, int k, int target) {
  int operands = tape_operands(run.kind);
  int step = at[operands + k] - at[k];
  if (run.regular >> k & 1) {
    int kind = step == 0 ? TAPE_SPREAD : step == 2 ? TAPE_EVERY_OTHER : TAPE_AT_STEPS;
    add_run(packer, kind, run.count, target, (int[]){at[k], step}, kind == TAPE_AT_STEPS ? 2 : 1);
    return;
  }
  int registers[LONGEST_MIXED_LOOP];
  for (long i = 0; i < run.count; i++) registers[i] = at[i * operands + k];
  add_run(packer, TAPE_GATHER, run.count, target, registers, run.count);
}

static void pack_loop(packer *packer, tape_run run, const int *at) {
  int operands = tape_operands(run.kind);
  if (run.kind == TAPE_LOAD) {
    add_run(packer, TAPE_LOAD_AT_STEPS, run.count, run.target, (int[]){at[0], at[1] - at[0]}, 2);
    return;
  }
  int firsts[MOST_OPERANDS];
  int used = 0;
  for (int k = 0; k < operands; k++) {
    firsts[k] = at[k];
    if (run.regular >> k & 1 && at[operands + k] == at[k] + 1) continue;
    firsts[k] = packer->first_spare + used;
    line_up(packer, run, at, k, firsts[k]);
    used += tape_whole_lines(run.count);
  }
  if (used > packer->spare_count) packer->spare_count = used;
  add_run(packer, TAPE_LOOPS + (int)run.kind, run.count, run.target, firsts, operands);
}

/* An upper bound on the numbers that a run needs when packed. Each operand of a loop has its first register, and its
 * copy has at most a start and a step, or else a list of registers. */
static long most_packed_length(tape_run run) {
  int regular = __builtin_popcount(run.regular);
  return 3L * regular + (run.count + (regular > 0)) * (long)(tape_operands(run.kind) - regular);
}

void tape_pack(pool *pool, tape *tape) {
  const tape_run *runs = tape->changing.runs.items;
  int count = tape->changing.runs.count;
  long length = 0;
  for (int i = 0; i < count; i++) length += most_packed_length(runs[i]);
  tape->packed = (tape_section){0};
  RESERVE(pool, tape->packed.operands, length);
  packer packer = {pool, &tape->packed, tape_whole_lines(tape->register_count), 0};
  const int *at = tape->changing.operands.items;
  for (int i = 0; i < count; i++) {
    long operands = (long)runs[i].count * tape_operands(runs[i].kind);
    if (runs[i].regular)
      pack_loop(&packer, runs[i], at);
    else
      add_run(&packer, (int)runs[i].kind, runs[i].count, runs[i].target, at, operands);
    tape->packed.size += runs[i].regular ? 0 : runs[i].count;
    at += operands;
  }
  tape->register_count = packer.first_spare + packer.spare_count;
}
