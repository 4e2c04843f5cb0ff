/* Sorts independent instructions of one kind, so that they can run as loops.
 *
 * A model of a chain repeats each formula for link after link. The copies of one instruction are here called a
 * statement, like a statement in the body of a `for`. They are recognised by their shape: the distances between the
 * registers of their operands are the same in every copy. Once they are sorted together, their results lie side by
 * side, so the statements that read those results have regular operands too. An instruction that fits no statement is a
 * stray. */
#ifndef CDAE_KERNEL_ARRANGE_H
#define CDAE_KERNEL_ARRANGE_H

#include "kernel/job.h"
#include <stdint.h>

/* An operand at steps of 2 or more must be copied before a loop can read it, which only pays in a longer loop. */
enum { SHORTEST_STRIDED_LOOP = 24 };

/* The part of a job that sorting needs. The jobs of one level lie far apart in memory, so these copies save misses. */
typedef struct {
  int operands[MOST_OPERANDS];
  int job;
} member;

typedef struct {
  uint64_t key; /* the upper half is its statement's hash, or 0 for a stray; the lower orders it within that */
  int index;    /* among the members */
} keyed;

/* A cell of a hash table that counts the instructions of each shape. */
typedef struct {
  uint32_t shape;
  int count, start, placed;
} tally;

typedef struct {
  const member *members;
  int stride;            /* between the slots of one statement's loads */
  int *targets;          /* each job's register; ~register if it is shared by many users */
  int *statements;       /* of each job: the first register of its statement */
  unsigned char *counts; /* scratch for each job, left at 0 */
  keyed *group, *spare;
  tally *tallies;    /* four for each in the largest group */
  int count, strays; /* in the group; the strays come first */
  tape_kind kind;
} arranger;

/* Sorts the group into statements by shape, with the strays first. */
void arrange_by_distances(arranger *arranger);

/* Lists the operands that the strays fetch several times from scattered registers, in the order of their first use. If
 * they are copied in that order, the strays may form statements after all. */
int_list arrange_find_scattered(pool *pool, const arranger *arranger);

/* Sorts the strays by the statements that their operands come from. This finds loops whose operands advance at
 * different steps, such as a[i] + b[2 i], where the distances are not constant. */
void arrange_by_origins(arranger *arranger);

#endif
