/* Orders instructions so that a model's repetition becomes loops again. Instructions of one kind on one level are
 * independent, and are sorted into statements. */
#include "kernel/arrange.h"

#include <stdlib.h>

enum { SHARED_USES = 24, LONGEST_STRIDE = 16 };
enum { MANY_STRAYS = 200 }; /* fewer would not repay more sorting */

typedef struct {
  pool *pool, *scratch;
  tape *tape;
  tape_section *section;
  job *jobs;
  arranger arranger;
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

/* At a chain's end, one odd instruction would make an operand irregular for a whole loop. */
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

/* From here on, the copies stand for the jobs. */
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

/* A factorisation gives its unknowns in the order of elimination, which would tear apart all that follows it. */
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
