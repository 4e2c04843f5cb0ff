/* Orders instructions so that a model's repetition becomes loops again.
 *
 * Instructions of one kind on one level are independent. Among them, the copies of one statement for link after link
 * have operands at equal distances from each other, so sorting by those distances brings them together; their results
 * then lie side by side, and so do the operands of the statements that follow. */
#include "kernel/job.h"

#include <stdint.h>
#include <stdlib.h>

enum { SHORTEST_LOOP = 8, SHARED_USES = 24, LONGEST_STRIDE = 16 };

typedef struct {
  uint64_t key;
  int job;
} keyed;

typedef struct {
  pool *pool;
  tape *tape;
  tape_section *section;
  job *jobs;
  keyed *spare;
  int stride;
} scheduler;

static int arity(const job *job) { return job->kind == TAPE_LOAD ? 0 : tape_operands((tape_kind)job->kind); }

static job *maker_of(job *jobs, const job *user, int k) {
  job *operand = &jobs[user->operands[k]];
  return operand->kind == JOB_ABSORBED ? &jobs[operand->partner] : operand;
}

/* Returns the number of levels. */
static int measure_paths(job *jobs, const keyed *members, int count) {
  int deepest = 0;
  for (int i = 0; i < count; i++) {
    job *each = &jobs[members[i].job];
    int depth = 0;
    for (int k = arity(each) - 1; k >= 0; k--) {
      const job *operand = maker_of(jobs, each, k);
      if (operand->target < 0 && operand->depth >= depth) depth = operand->depth + 1;
    }
    each->depth = depth;
    if (depth > deepest) deepest = depth;
  }
  for (int i = count - 1; i >= 0; i--) {
    const job *each = &jobs[members[i].job];
    for (int k = arity(each) - 1, height = each->height; k >= 0; k--) {
      job *operand = maker_of(jobs, each, k);
      if (operand->height <= height) operand->height = height + 1;
    }
  }
  return deepest + 1;
}

/* Work before a factorisation goes as early as it can, and work after it as late, so that neither is torn apart by the
 * order in which the factorisation needs and gives its values. */
static int level_of(const job *job, int levels) {
  return job->depth <= job->height ? job->depth : levels - 1 - job->height;
}

/* The most common distance between two variables in one instruction: 3 for a chain of points in space. */
static int find_stride(const job *jobs, int count) {
  int votes[LONGEST_STRIDE + 1] = {0, 2 * SHORTEST_LOOP};
  int best = 1;
  for (const job *each = jobs; each < jobs + count; each++) {
    if (each->kind != TAPE_SUB) continue;
    const job *a = &jobs[each->operands[0]];
    const job *b = &jobs[each->operands[1]];
    int distance = a->kind == TAPE_LOAD && b->kind == TAPE_LOAD ? abs(a->operands[0] - b->operands[0]) : 0;
    if (distance && distance <= LONGEST_STRIDE && ++votes[distance] > votes[best]) best = distance;
  }
  return best;
}

/* A merge sort with the comparison inlined; qsort would take most of a tape's time. */
static void sort_keys(keyed *items, keyed *spare, int count) {
  for (int width = 1; width < count; width *= 2) {
    for (int low = 0; low + width < count; low += 2 * width) {
      int middle = low + width;
      int high = count - middle < width ? count : middle + width;
      if (items[middle - 1].key <= items[middle].key) continue;
      COPY(spare, items + low, width);
      for (int i = 0, j = middle, to = low; i < width; to++)
        items[to] = j < high && items[j].key < spare[i].key ? items[j++] : spare[i++];
    }
  }
}

/* The shape of its operands in the upper half, and the first of them that is not shared in the lower. */
static uint64_t key_of(const scheduler *scheduler, const job *each) {
  if (each->kind == TAPE_LOAD)
    return (uint64_t)(each->operands[0] % scheduler->stride + 1) << 32 | (uint32_t)each->operands[0];
  int first = INT32_MAX;
  int operands = arity(each);
  for (int k = 0; k < operands; k++) {
    const job *operand = &scheduler->jobs[each->operands[k]];
    if (operand->uses < SHARED_USES && operand->target < first) first = operand->target;
  }
  uint32_t shape = 0;
  for (int k = 0; k < operands; k++) {
    const job *operand = &scheduler->jobs[each->operands[k]];
    shape =
        (shape + (uint32_t)(operand->uses < SHARED_USES ? operand->target - first : ~operand->target)) * 0x9E3779B1U +
        1;
  }
  return (uint64_t)(shape | 1) << 32 | (uint32_t)first;
}

/* Those that share their shape with too few others go together, by their first operand. */
static void arrange(const scheduler *scheduler, keyed *group, int count) {
  for (int i = 0; i < count; i++) group[i].key = key_of(scheduler, &scheduler->jobs[group[i].job]);
  sort_keys(group, scheduler->spare, count);
  for (int low = 0, high = 0; low < count; low = high) {
    while (high < count && group[high].key >> 32 == group[low].key >> 32) high++;
    for (int i = low; i < high && high - low < SHORTEST_LOOP; i++) group[i].key &= UINT32_MAX;
  }
  sort_keys(group, scheduler->spare, count);
}

/* How many instructions from `at` on have operand k in consecutive registers (step 1) or in one (step 0). */
static int regular_length(const int *at, int operands, int count, int k, int step) {
  int length = 1;
  while (length < count && at[length * operands + k] == at[k] + step * length) length++;
  return length;
}

/* The loop that starts at `at`, if at least half of its operands are regular; else one plain instruction. */
static tape_run find_loop(tape_run run, const int *at) {
  int operands = tape_operands(run.kind);
  int window = run.count < 4096 ? run.count : 4096; /* so that a long regular operand is not measured again and again */
  int regular = 0;
  for (int k = 0; k < operands && window >= SHORTEST_LOOP && run.kind != TAPE_SINCOS; k++) {
    int step = at[operands + k] - at[k];
    int length = step == 0 || step == 1 ? regular_length(at, operands, window, k, step) : 0;
    if (length < SHORTEST_LOOP) continue;
    *(step ? &run.consecutive : &run.shared) |= (unsigned short)(1U << k);
    window = length;
    regular++;
  }
  if (run.consecutive && 2 * regular >= operands)
    run.count = window;
  else
    run = (tape_run){run.kind, 1, run.target, 0, 0};
  return run;
}

static void add_runs(const scheduler *scheduler, tape_run whole, const int *at) {
  tape_section *section = scheduler->section;
  for (bool plain = false; whole.count > 0;) {
    tape_run part = find_loop(whole, at);
    if (plain && !part.consecutive)
      LAST(section->runs).count++;
    else
      PUSH(scheduler->pool, section->runs, part);
    plain = !part.consecutive;
    at += part.count * tape_operands(whole.kind);
    whole.target += part.count;
    whole.count -= part.count;
  }
}

static void emit_group(const scheduler *scheduler, keyed *group, int count) {
  tape_section *section = scheduler->section;
  tape_run run = {(tape_kind)scheduler->jobs[group[0].job].kind, count, scheduler->tape->register_count, 0, 0};
  int first_operand = section->operands.count;
  if (count >= SHORTEST_LOOP) arrange(scheduler, group, count);
  RESERVE(scheduler->pool, section->operands, first_operand + (long)tape_operands(run.kind) * count);
  for (int i = 0; i < count; i++) {
    job *each = &scheduler->jobs[group[i].job];
    for (int k = 0; k < tape_operands(run.kind); k++)
      section->operands.items[section->operands.count++] =
          run.kind == TAPE_LOAD ? each->operands[0] : scheduler->jobs[each->operands[k]].target;
    each->target = scheduler->tape->register_count++;
    if (run.kind != TAPE_SINCOS) continue;
    scheduler->jobs[each->partner].target = scheduler->tape->register_count++ - each->cosine_first;
    each->target += each->cosine_first;
  }
  section->size += count;
  add_runs(scheduler, run, section->operands.items + first_operand);
}

void schedule_section(pool *owner, tape *tape, job *jobs, int count, bool changing) {
  pool *scratch = pool_child(owner);
  LIST(keyed) members = {0};
  for (int i = 0; i < count; i++)
    if (jobs[i].kind < TAPE_KINDS && jobs[i].changing == changing) PUSH(scratch, members, (keyed){0, i});
  int levels = measure_paths(jobs, members.items, members.count);
  int *starts = NEW(scratch, int, (long)levels *TAPE_KINDS + 2); /* a counting sort by level and kind */
  for (int i = 0; i < members.count; i++) {
    const job *each = &jobs[members.items[i].job];
    members.items[i].key = (uint64_t)level_of(each, levels) * TAPE_KINDS + each->kind;
    starts[members.items[i].key + 2]++;
  }
  for (int group = 2; group < levels * TAPE_KINDS + 2; group++) starts[group] += starts[group - 1];
  keyed *order = NEW(scratch, keyed, members.count);
  for (int i = 0; i < members.count; i++) order[starts[members.items[i].key + 1]++] = members.items[i];

  scheduler scheduler = {owner, tape,          changing ? &tape->changing : &tape->fixed,
                         jobs,  members.items, members.count ? find_stride(jobs, count) : 1};
  for (int group = 0; group < levels * TAPE_KINDS; group++)
    if (starts[group + 1] > starts[group])
      emit_group(&scheduler, order + starts[group], starts[group + 1] - starts[group]);
  pool_free(scratch);
}
