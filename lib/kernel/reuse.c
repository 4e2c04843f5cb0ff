/* Keeps a long tape's registers in the processor's cache. They are dealt in blocks, each for one or more runs, and a
 * block whose last reader has run is dealt again, the latest first. */
#include "kernel/tape.h"

/* A block is a line of the cache longer than it needs to be, so that blocks do not fall on the same sets. */
enum { BLOCK = LONGEST_RUN + TAPE_LINE };

typedef struct {
  int first, count; /* registers, before they move */
  int last_reader;  /* the block in whose runs it is last read */
  int place;
  /* Lists of blocks, each plus 1: those whose last reader this is, and later the unused ones. */
  int first_ended, next;
} block;

typedef struct {
  tape *tape;
  LIST(block) blocks; /* and one more, for the results */
  int *block_of;      /* each changing register */
} dealer;

static void note_reads(const dealer *dealer, const int *registers, long count) {
  for (long i = 0; i < count; i++)
    if (registers[i] >= dealer->tape->first_changing)
      dealer->blocks.items[dealer->block_of[registers[i]]].last_reader = dealer->blocks.count - 1;
}

static void find_blocks(pool *scratch, dealer *dealer) {
  const tape *tape = dealer->tape;
  const int *at = tape->changing.operands.items;
  for (int i = 0; i < tape->changing.runs.count; i++) {
    tape_run run = tape->changing.runs.items[i];
    if (i == 0 || LAST(dealer->blocks).count + tape_results(run) > LONGEST_RUN)
      PUSH(scratch, dealer->blocks, (block){.first = run.target, .last_reader = dealer->blocks.count});
    LAST(dealer->blocks).count += tape_results(run);
    for (int k = 0; k < tape_results(run); k++) dealer->block_of[run.target + k] = dealer->blocks.count - 1;
    long operands = (long)run.count * tape_operands(run.kind);
    if (run.kind != TAPE_LOAD) note_reads(dealer, at, operands);
    at += operands;
  }
  PUSH(scratch, dealer->blocks, (block){0});
  note_reads(dealer, tape->results, tape->result_count);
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

static void move_registers(const dealer *dealer, int *registers, long count) {
  for (long i = 0; i < count; i++) {
    if (registers[i] < dealer->tape->first_changing) continue;
    const block *own = &dealer->blocks.items[dealer->block_of[registers[i]]];
    registers[i] += own->place - own->first;
  }
}

/* The start of a loop, up to where a regular operand passes from one block to another. */
static tape_run first_part(const dealer *dealer, tape_run run, const int *at) {
  int operands = tape_operands(run.kind);
  for (int k = 0; k < operands && run.kind != TAPE_LOAD && run.count > 1; k++) {
    int step = at[operands + k] - at[k];
    if (!(run.regular >> k & 1) || step == 0) continue;
    int end = dealer->tape->first_changing;
    if (at[k] >= end) {
      const block *own = &dealer->blocks.items[dealer->block_of[at[k]]];
      end = own->first + own->count;
    }
    int within = (end - at[k] + step - 1) / step;
    if (within < run.count) run.count = within;
  }
  return run;
}

void tape_reuse_registers(pool *owner, tape *tape, int first) {
  pool *scratch = pool_child(owner);
  dealer dealer = {.tape = tape, .block_of = NEW(scratch, int, tape->register_count)};
  find_blocks(scratch, &dealer);
  int register_count = place_blocks(dealer.blocks.items, dealer.blocks.count - 1, first);
  tape_section *code = &tape->changing;
  const tape_run *runs = CLONE(scratch, tape_run, code->runs.items, code->runs.count);
  const tape_run *end = runs + code->runs.count;
  int *at = code->operands.items;
  for (code->runs.count = 0; runs < end; runs++) {
    for (tape_run rest = *runs; rest.count;) {
      tape_run part = first_part(&dealer, rest, at);
      long operands = (long)part.count * tape_operands(part.kind);
      rest.target += tape_results(part);
      rest.count -= part.count;
      if (part.count < SHORTEST_LOOP) part.regular = 0;
      if (part.kind != TAPE_LOAD) move_registers(&dealer, at, operands);
      move_registers(&dealer, &part.target, 1);
      PUSH(owner, code->runs, part);
      at += operands;
    }
  }
  move_registers(&dealer, tape->results, tape->result_count);
  tape->register_count = register_count;
  pool_free(scratch);
}
