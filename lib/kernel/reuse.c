/* Reuses the registers of a long tape, so that they stay in the processor's cache. Registers are handed out in blocks,
 * each of which holds the results of one or more runs. A block is free once its last reader has run. The block that was
 * freed last is used first, since it is the likeliest to be in the cache still. */
#include "kernel/tape.h"

/* A block is one cache line longer than it needs to be. At a size of a power of two, all blocks would compete for the
 * same sets of the cache. */
enum { BLOCK = LONGEST_RUN + TAPE_LINE };

typedef struct {
  int first, count; /* registers, before they move */
  int last_reader;  /* the block in whose runs it is last read */
  int place;        /* its first register after the move */
  /* Linked lists of blocks, by index plus 1. `first_ended` starts the list of those whose last reader is this block.
   * `next` links such a list, and later the list of free blocks. */
  int first_ended, next;
} block;

typedef struct {
  tape *tape;
  LIST(block) blocks; /* and one more, for the results */
  int *block_of;      /* of each changing register */
} allocator;

static void note_reads(const allocator *allocator, const int *registers, long count) {
  for (long i = 0; i < count; i++)
    if (registers[i] >= allocator->tape->first_changing)
      allocator->blocks.items[allocator->block_of[registers[i]]].last_reader = allocator->blocks.count - 1;
}

static void find_blocks(pool *scratch, allocator *allocator) {
  const tape *tape = allocator->tape;
  const int *at = tape->changing.operands.items;
  for (int i = 0; i < tape->changing.runs.count; i++) {
    tape_run run = tape->changing.runs.items[i];
    if (i == 0 || LAST(allocator->blocks).count + tape_results(run) > LONGEST_RUN)
      PUSH(scratch, allocator->blocks, (block){.first = run.target, .last_reader = allocator->blocks.count});
    LAST(allocator->blocks).count += tape_results(run);
    for (int k = 0; k < tape_results(run); k++) allocator->block_of[run.target + k] = allocator->blocks.count - 1;
    long operands = (long)run.count * tape_operands(run.kind);
    if (run.kind != TAPE_LOAD) note_reads(allocator, at, operands);
    at += operands;
  }
  PUSH(scratch, allocator->blocks, (block){0});
  note_reads(allocator, tape->results, tape->result_count);
}

/* Returns the number of registers. */
static int place_blocks(block *blocks, int count, int first) {
  int end = tape_whole_lines(first);
  for (int i = 0, unused = 0; i < count; i++) {
    blocks[i].place = unused ? blocks[unused - 1].place : end;
    if (unused)
      unused = blocks[unused - 1].next;
    else
      end += BLOCK;
    blocks[i].next = blocks[blocks[i].last_reader].first_ended;
    blocks[blocks[i].last_reader].first_ended = i + 1;
    for (int ended = blocks[i].first_ended, next = 0; ended; ended = next) {
      next = blocks[ended - 1].next;
      blocks[ended - 1].next = unused;
      unused = ended;
    }
  }
  return end;
}

static void move_registers(const allocator *allocator, int *registers, long count) {
  for (long i = 0; i < count; i++) {
    if (registers[i] < allocator->tape->first_changing) continue;
    const block *own = &allocator->blocks.items[allocator->block_of[registers[i]]];
    registers[i] += own->place - own->first;
  }
}

/* Cuts a loop short where a regular operand passes into another block, since the two will no longer be neighbours. */
static tape_run first_part(const allocator *allocator, tape_run run, const int *at) {
  int operands = tape_operands(run.kind);
  for (int k = 0; k < operands && run.kind != TAPE_LOAD && run.count > 1; k++) {
    int step = at[operands + k] - at[k];
    if (!(run.regular >> k & 1) || step == 0) continue;
    int end = allocator->tape->first_changing;
    if (at[k] >= end) {
      const block *own = &allocator->blocks.items[allocator->block_of[at[k]]];
      end = own->first + own->count;
    }
    int within = (end - at[k] + step - 1) / step;
    if (within < run.count) run.count = within;
  }
  return run;
}

void tape_reuse_registers(pool *owner, tape *tape, int first) {
  pool *scratch = pool_child(owner);
  allocator allocator = {.tape = tape, .block_of = NEW(scratch, int, tape->register_count)};
  find_blocks(scratch, &allocator);
  int register_count = place_blocks(allocator.blocks.items, allocator.blocks.count - 1, first);
  tape_section *code = &tape->changing;
  const tape_run *runs = CLONE(scratch, tape_run, code->runs.items, code->runs.count);
  const tape_run *end = runs + code->runs.count;
  int *at = code->operands.items;
  for (code->runs.count = 0; runs < end; runs++) {
    for (tape_run rest = *runs; rest.count;) {
      tape_run part = first_part(&allocator, rest, at);
      long operands = (long)part.count * tape_operands(part.kind);
      rest.target += tape_results(part);
      rest.count -= part.count;
      if (part.count < SHORTEST_LOOP) part.regular = 0;
      if (part.kind != TAPE_LOAD) move_registers(&allocator, at, operands);
      move_registers(&allocator, &part.target, 1);
      PUSH(owner, code->runs, part);
      at += operands;
    }
  }
  move_registers(&allocator, tape->results, tape->result_count);
  tape->register_count = register_count;
  pool_free(scratch);
}
