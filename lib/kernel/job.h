/* A job is an instruction while its tape is being built, before it has a place in the order or a register. */
#ifndef CDAE_KERNEL_JOB_H
#define CDAE_KERNEL_JOB_H

#include "kernel/tape.h"

enum { JOB_ABSORBED = TAPE_KINDS, JOB_CONSTANT, MOST_OPERANDS = 4 };

/* There is one job for each node that the roots need. It comes after the jobs of its operands. */
typedef struct {
  int operands[MOST_OPERANDS]; /* jobs; for a load, a slot; for a constant, its register */
  int uses;
  int partner; /* of a SINCOS: the job that it has absorbed */

  unsigned char kind; /* a tape_kind, JOB_ABSORBED into another instruction, or JOB_CONSTANT */
  bool changing;
  bool has_other_uses; /* whether anything but a sum uses it */
  bool cosine_first;   /* of a SINCOS: this job is the cosine, and its partner the sine */
} job;

/* Fills the sections of the tape, and gives each job its register in `targets`. */
void schedule_jobs(pool *owner, pool *scratch, tape *tape, job *jobs, int count, int *targets);

#endif
