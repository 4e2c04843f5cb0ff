/* Sorts independent instructions of one kind into statements: the copies of one formula, for link after link. Those
 * have operands at equal distances from each other. Once together, their results lie side by side, and so do the
 * operands of the statements that follow. */
#ifndef CDAE_KERNEL_ARRANGE_H
#define CDAE_KERNEL_ARRANGE_H

#include "kernel/job.h"
#include <stdint.h>

enum { SHORTEST_STRIDED_LOOP = 24 };

/* Jobs are visited level by level, far apart in memory, so what that needs of them is copied together. */
typedef struct {
  int operands[MOST_OPERANDS];
  int job;
} member;

typedef struct {
  uint64_t key; /* its upper half is alike within a statement, and 0 for a stray, which falls into none */
  int index;    /* among the members */
} keyed;

typedef struct {
  uint32_t shape;
  int count, start, placed;
} tally;

typedef struct {
  const member *members;
  int stride;            /* between the slots of one statement's loads */
  int *targets;          /* of each job; ~target where it has many users */
  int *statements;       /* of each job: the first register of its statement */
  unsigned char *counts; /* a 0 for each job */
  keyed *group, *spare;
  tally *tallies;    /* four for each in the largest group */
  int count, strays; /* in the group; the strays come first */
  tape_kind kind;
} arranger;

void arrange_by_distances(arranger *arranger);

/* The operands that the strays fetch again and again from all over, in the order of their first use. Copies in that
 * order would make statements of them. */
int_list arrange_find_scattered(pool *pool, const arranger *arranger);

/* Finds among the strays the statements whose operands move at unlike steps. */
void arrange_by_origins(arranger *arranger);

#endif
