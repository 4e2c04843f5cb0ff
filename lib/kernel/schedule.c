/* Orders instructions so that a model's repetition becomes loops again.
 *
 * Instructions of one kind on one level are independent. Among them, the copies of one statement for link after link
 * have operands at equal distances from each other, so sorting by those distances brings them together; their results
 * then lie side by side, and so do the operands of the statements that follow. */
#include "kernel/job.h"

#include <stdint.h>
#include <stdlib.h>

enum { SHARED_USES = 24, LONGEST_STRIDE = 16, SHORTEST_STRIDED_LOOP = 24 };

typedef struct {
  uint64_t key;
  int index;
} keyed;

/* Jobs are visited level by level, far apart in memory, so what that needs of them is copied together. */
typedef struct {
  int operands[MOST_OPERANDS];
  int job;
} member;

typedef struct {
  pool *pool;
  tape *tape;
  tape_section *section;
  job *jobs;
  const member *members;
  int *targets; /* of each job; ~target where it has many users */
  keyed *group, *spare;
  int stride;
} scheduler;

static int arity(const job *job) { return job->kind == TAPE_LOAD ? 0 : tape_operands((tape_kind)job->kind); }

/* Gives each chosen job its level, and returns the number of levels. A job's depth is the longest way to it from a
 * load, and its height that from it to a result; they lie apart from the jobs, since they are read all over. */
static int find_levels(pool *pool, const job *jobs, const int_list *chosen, int job_count, int *levels) {
  int *next_depth = NEW(pool, int, job_count); /* that a user has at least; 0 outside the section */
  int *heights = NEW(pool, int, job_count);
  int level_count = 1;
  for (int i = 0; i < chosen->count; i++) {
    const job *each = &jobs[chosen->items[i]];
    int depth = 0;
    for (int k = arity(each) - 1; k >= 0; k--)
      if (next_depth[each->operands[k]] > depth) depth = next_depth[each->operands[k]];
    levels[i] = depth;
    next_depth[chosen->items[i]] = depth + 1;
    if (each->kind == TAPE_SINCOS) next_depth[each->partner] = depth + 1;
    if (depth >= level_count) level_count = depth + 1;
  }
  for (int i = chosen->count - 1; i >= 0; i--) {
    const job *each = &jobs[chosen->items[i]];
    int height = heights[chosen->items[i]];
    if (each->kind == TAPE_SINCOS && heights[each->partner] > height) height = heights[each->partner];
    for (int k = arity(each) - 1; k >= 0; k--)
      if (heights[each->operands[k]] <= height) heights[each->operands[k]] = height + 1;
    /* Work before a factorisation goes as early as it can, and work after it as late, so that neither is torn apart by
     * the order in which the factorisation needs and gives its values. */
    if (levels[i] > height) levels[i] = level_count - 1 - height;
  }
  return level_count;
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
static uint64_t key_of(const scheduler *scheduler, tape_kind kind, const int *operands) {
  if (kind == TAPE_LOAD) return (uint64_t)(operands[0] % scheduler->stride + 1) << 32 | (uint32_t)operands[0];
  uint32_t first = INT32_MAX;
  uint32_t shape = 0;
  for (int k = 0; k < tape_operands(kind); k++)
    if ((uint32_t)scheduler->targets[operands[k]] < first) first = (uint32_t)scheduler->targets[operands[k]];
  for (int k = 0; k < tape_operands(kind); k++) {
    int target = scheduler->targets[operands[k]];
    shape = (shape + (uint32_t)target - (target < 0 ? 0 : first)) * 0x9E3779B1U + 1;
  }
  return (uint64_t)(shape | 1) << 32 | first;
}

/* Those that share their shape with too few others go together, by their first operand. */
static void arrange(const scheduler *scheduler, tape_kind kind, keyed *group, int count) {
  for (int i = 0; i < count; i++) group[i].key = key_of(scheduler, kind, scheduler->members[group[i].index].operands);
  sort_keys(group, scheduler->spare, count);
  for (int low = 0, high = 0; low < count; low = high) {
    while (high < count && group[high].key >> 32 == group[low].key >> 32) high++;
    for (int i = low; i < high && high - low < SHORTEST_LOOP; i++) group[i].key &= UINT32_MAX;
  }
  sort_keys(group, scheduler->spare, count);
}

/* How many instructions from `at` on have operand k at equal steps. */
static int regular_length(const int *at, int operands, int count, int k) {
  int step = at[operands + k] - at[k];
  int length = 2;
  while (length < count && at[length * operands + k] == at[k] + step * length) length++;
  return length;
}

/* The loop that starts at `at`, if at least half of its operands are regular; else one plain instruction. */
static tape_run find_loop(tape_run run, const int *at) {
  int operands = tape_operands(run.kind);
  int regular = 0;
  int consecutive = 0;
  bool moves = false;
  for (int k = 0; k < operands && run.count >= SHORTEST_LOOP && run.kind != TAPE_SINCOS; k++) {
    int step = at[operands + k] - at[k];
    int least = step > 1 ? SHORTEST_STRIDED_LOOP : SHORTEST_LOOP;
    if (step < 0 || step > LONGEST_STRIDE || run.count < least || regular_length(at, operands, least, k) < least)
      continue;
    run.regular |= 1U << k;
    regular++;
    consecutive += step == 1;
    moves |= step > 0;
  }
  if (!moves || 2 * regular < operands) return (tape_run){run.kind, 1, run.target, 0};
  int longest = consecutive == operands || run.kind == TAPE_LOAD ? LONGEST_RUN : LONGEST_MIXED_LOOP;
  if (run.count > longest) run.count = longest;
  for (int k = 0; k < operands; k++)
    if (run.regular >> k & 1) run.count = regular_length(at, operands, run.count, k);
  return run;
}

static void add_runs(const scheduler *scheduler, tape_run whole, const int *at) {
  tape_section *section = scheduler->section;
  for (bool in_plain = false; whole.count > 0;) {
    tape_run part =
        section == &scheduler->tape->fixed ? (tape_run){whole.kind, 1, whole.target, 0} : find_loop(whole, at);
    if (in_plain && !part.regular && 2 * LAST(section->runs).count < LONGEST_RUN)
      LAST(section->runs).count++;
    else
      PUSH(scheduler->pool, section->runs, part);
    in_plain = !part.regular;
    at += part.count * tape_operands(whole.kind);
    whole.target += tape_results(part);
    whole.count -= part.count;
  }
}

static int plain(int target) { return target < 0 ? ~target : target; }

static void give_register(const scheduler *scheduler, int job) {
  int target = scheduler->tape->register_count++;
  scheduler->targets[job] = scheduler->targets[job] < 0 ? ~target : target;
}

static void emit_group(const scheduler *scheduler, tape_kind kind, int first, int count) {
  tape_section *section = scheduler->section;
  tape_run run = {kind, count, scheduler->tape->register_count, 0};
  keyed *group = scheduler->group;
  int first_operand = section->operands.count;
  for (int i = 0; i < count; i++) group[i].index = first + i;
  if (count >= SHORTEST_LOOP) arrange(scheduler, kind, group, count);
  RESERVE(scheduler->pool, section->operands, first_operand + (long)tape_operands(kind) * count);
  for (int i = 0; i < count; i++) {
    const member *each = &scheduler->members[group[i].index];
    for (int k = 0; k < tape_operands(kind); k++)
      section->operands.items[section->operands.count++] =
          kind == TAPE_LOAD ? each->operands[0] : plain(scheduler->targets[each->operands[k]]);
    const job *pair = kind == TAPE_SINCOS ? &scheduler->jobs[each->job] : NULL;
    if (pair && pair->cosine_first) give_register(scheduler, pair->partner);
    give_register(scheduler, each->job);
    if (pair && !pair->cosine_first) give_register(scheduler, pair->partner);
  }
  section->size += count;
  add_runs(scheduler, run, section->operands.items + first_operand);
}

/* A counting sort by level and kind; `groups` comes with the levels. Group g then lies from starts[g] to starts[g + 1].
 */
static member *sort_members(pool *pool, const job *jobs, const int_list *chosen, int *groups, int levels, int *starts) {
  member *members = NEW(pool, member, chosen->count);
  for (int i = 0; i < chosen->count; i++) {
    groups[i] = groups[i] * TAPE_KINDS + jobs[chosen->items[i]].kind;
    starts[groups[i] + 2]++;
  }
  for (int group = 2; group < levels * TAPE_KINDS + 2; group++) starts[group] += starts[group - 1];
  for (int i = 0; i < chosen->count; i++) {
    member *each = &members[starts[groups[i] + 1]++];
    COPY(each->operands, jobs[chosen->items[i]].operands, MOST_OPERANDS);
    each->job = chosen->items[i];
  }
  return members;
}

static void schedule_section(scheduler scheduler, pool *parent, const int_list *chosen, int job_count) {
  if (!chosen->count) return;
  pool *scratch = pool_child(parent);
  int *groups = NEW(scratch, int, chosen->count);
  int levels = find_levels(scratch, scheduler.jobs, chosen, job_count, groups);
  int *starts = NEW(scratch, int, (long)levels *TAPE_KINDS + 2);
  scheduler.members = sort_members(scratch, scheduler.jobs, chosen, groups, levels, starts);
  int largest = 0;
  for (int group = 0; group < levels * TAPE_KINDS; group++)
    if (starts[group + 1] - starts[group] > largest) largest = starts[group + 1] - starts[group];
  scheduler.group = NEW(scratch, keyed, largest);
  scheduler.spare = NEW(scratch, keyed, largest);
  for (int group = 0; group < levels * TAPE_KINDS; group++)
    if (starts[group + 1] > starts[group])
      emit_group(&scheduler, (tape_kind)(group % TAPE_KINDS), starts[group], starts[group + 1] - starts[group]);
  pool_free(scratch);
}

void schedule_jobs(pool *owner, pool *scratch, tape *tape, job *jobs, int count, int *targets) {
  int_list chosen[2] = {{0}}; /* fixed, changing */
  for (int i = 0; i < count; i++) {
    int constant = jobs[i].kind == JOB_CONSTANT ? jobs[i].operands[0] : 0;
    targets[i] = jobs[i].uses < SHARED_USES ? constant : ~constant;
    if (jobs[i].kind < TAPE_KINDS) PUSH(scratch, chosen[jobs[i].changing], i);
  }
  scheduler scheduler = {.pool = owner,
                         .tape = tape,
                         .section = &tape->fixed,
                         .jobs = jobs,
                         .targets = targets,
                         .stride = find_stride(jobs, count)};
  schedule_section(scheduler, scratch, &chosen[0], count);
  tape->first_changing = tape->register_count;
  scheduler.section = &tape->changing;
  schedule_section(scheduler, scratch, &chosen[1], count);
  for (int i = 0; i < count; i++) targets[i] = plain(targets[i]);
}
