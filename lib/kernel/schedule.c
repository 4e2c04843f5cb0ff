/* Orders a tape's instructions so that what the model repeats becomes loops again. Each instruction gets a level above
 * those of its operands, so the instructions of one level are independent. Those of one level and one kind are then
 * sorted into statements (arrange.h), and cut into runs. */
#include "kernel/arrange.h"

#include <stdlib.h>

enum {
  SHARED_USES = 24,    /* a value with this many users, such as g, is taken to be the same in every pass of a loop */
  LONGEST_STRIDE = 16, /* of a regular operand; at longer steps it reads no faster than a list of registers */
  MANY_STRAYS = 200    /* with fewer, sorting them again would not pay */
};

typedef struct {
  pool *pool, *scratch;
  tape *tape;
  tape_section *section;
  job *jobs;
  arranger arranger;
} scheduler;

static int arity(const job *job) { return job->kind == TAPE_LOAD ? 0 : tape_operands((tape_kind)job->kind); }

/* Gives each chosen job its level, and returns the number of levels. A job's depth is the longest path to it from a
 * load, and its height is the longest path from it to a result. Both are kept in compact arrays of their own, since
 * they are read in no order. */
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
    /* A job that is nearer to the loads goes as early as it can, and one that is nearer to the results as late. A
     * factorisation in the middle takes and gives its values one by one, and would otherwise spread the regular work
     * before and after it over many levels. */
    if (levels[i] > height) levels[i] = level_count - 1 - height;
  }
  return level_count;
}

/* Guesses how many variables one link of the model has, from the most common distance between two variables that are
 * subtracted. It is 3 for a chain of points in space. Loads are then grouped at that stride. */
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

/* The next part of a run: a loop, or one plain instruction. The first link of a chain is often unlike the others, and
 * would make an operand irregular for the whole loop. So it is split off if the loop after it is more regular. */
static tape_run find_part(tape_run run, const int *at) {
  int operands = tape_operands(run.kind);
  tape_run loop = find_loop(run, at);
  int regular = __builtin_popcount(loop.regular);
  if (regular == 0 || regular == operands) return loop;
  tape_run later = find_loop((tape_run){run.kind, run.count - 1, run.target + 1, 0}, at + operands);
  return __builtin_popcount(later.regular) > regular ? (tape_run){run.kind, 1, run.target, 0} : loop;
}

static void add_runs(const scheduler *scheduler, tape_run whole, const int *at) {
  tape_section *section = scheduler->section;
  for (bool in_plain = false; whole.count > 0;) {
    tape_run part =
        section == &scheduler->tape->fixed ? (tape_run){whole.kind, 1, whole.target, 0} : find_part(whole, at);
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

static void give_register(const scheduler *scheduler, int job, int statement) {
  int target = scheduler->tape->register_count++;
  scheduler->arranger.targets[job] = scheduler->arranger.targets[job] < 0 ? ~target : target;
  scheduler->arranger.statements[job] = statement;
}

/* Copies the jobs' results into consecutive registers. Later instructions read the copies. */
static void emit_copies(const scheduler *scheduler, const int_list *jobs) {
  tape_section *section = scheduler->section;
  tape_run run = {TAPE_COPY, jobs->count, scheduler->tape->register_count, 0};
  for (int i = 0; i < jobs->count; i++) {
    PUSH(scheduler->pool, section->operands, scheduler->arranger.targets[jobs->items[i]]);
    give_register(scheduler, jobs->items[i], run.target);
  }
  section->size += run.count;
  add_runs(scheduler, run, section->operands.items + section->operands.count - run.count);
}

/* Sorts a group into statements. Many strays are usually the work after a factorisation, which leaves its unknowns in
 * the order of elimination. Copying those back into the order of use makes that work regular again. */
static void arrange(scheduler *scheduler) {
  arranger *arranger = &scheduler->arranger;
  arrange_by_distances(arranger);
  if (arranger->strays < MANY_STRAYS || arranger->kind == TAPE_LOAD) return;
  int_list scattered = arrange_find_scattered(scheduler->scratch, arranger);
  if (scattered.count >= SHORTEST_STRIDED_LOOP) {
    emit_copies(scheduler, &scattered);
    arrange_by_distances(arranger);
  }
  arrange_by_origins(arranger);
}

static void emit_group(scheduler *scheduler, tape_kind kind, int first, int count) {
  tape_section *section = scheduler->section;
  arranger *arranger = &scheduler->arranger;
  keyed *group = arranger->group;
  arranger->kind = kind;
  arranger->count = count;
  for (int i = 0; i < count; i++) group[i] = (keyed){0, first + i};
  if (count >= SHORTEST_LOOP) arrange(scheduler);
  tape_run run = {kind, count, scheduler->tape->register_count, 0};
  int first_operand = section->operands.count;
  RESERVE(scheduler->pool, section->operands, first_operand + (long)tape_operands(kind) * count);
  for (int i = 0, statement = 0; i < count; i++) {
    const member *each = &arranger->members[group[i].index];
    for (int k = 0; k < tape_operands(kind); k++)
      section->operands.items[section->operands.count++] =
          kind == TAPE_LOAD ? each->operands[0] : plain(arranger->targets[each->operands[k]]);
    if (i == 0 || group[i].key >> 32 != group[i - 1].key >> 32) statement = scheduler->tape->register_count;
    const job *pair = kind == TAPE_SINCOS ? &scheduler->jobs[each->job] : NULL;
    if (pair && pair->cosine_first) give_register(scheduler, pair->partner, statement);
    give_register(scheduler, each->job, statement);
    if (pair && !pair->cosine_first) give_register(scheduler, pair->partner, statement);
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
  pool *scratch = scheduler.scratch = pool_child(parent);
  int *groups = NEW(scratch, int, chosen->count);
  int levels = find_levels(scratch, scheduler.jobs, chosen, job_count, groups);
  int *starts = NEW(scratch, int, (long)levels *TAPE_KINDS + 2);
  scheduler.arranger.members = sort_members(scratch, scheduler.jobs, chosen, groups, levels, starts);
  int largest = 0;
  for (int group = 0; group < levels * TAPE_KINDS; group++)
    if (starts[group + 1] - starts[group] > largest) largest = starts[group + 1] - starts[group];
  scheduler.arranger.group = NEW(scratch, keyed, largest);
  scheduler.arranger.spare = NEW(scratch, keyed, largest);
  scheduler.arranger.tallies = NEW(scratch, tally, 4L * largest + 2);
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
                         .arranger = {.stride = find_stride(jobs, count),
                                      .targets = targets,
                                      .statements = NEW(scratch, int, count),
                                      .counts = NEW(scratch, unsigned char, count)}};
  schedule_section(scheduler, scratch, &chosen[0], count);
  tape->first_changing = tape->register_count;
  scheduler.section = &tape->changing;
  schedule_section(scheduler, scratch, &chosen[1], count);
  for (int i = 0; i < count; i++) targets[i] = plain(targets[i]);
}
