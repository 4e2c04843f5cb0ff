/* An instruction on its way onto a tape. */
#ifndef CDAE_KERNEL_JOB_H
#define CDAE_KERNEL_JOB_H

#include "kernel/tape.h"

enum { JOB_ABSORBED = TAPE_KINDS, JOB_CONSTANT, MOST_OPERANDS = 4 };

/* One for each node under the roots, after those of its operands. */
typedef struct {
  int operands[MOST_OPERANDS]; /* jobs; for a load, a slot; for a constant, its register */
  int uses;
  int partner; /* of a SINCOS: the job that it has absorbed */

  unsigned char kind; /* a tape_kind, JOB_ABSORBED into another instruction, or JOB_CONSTANT */
  bool changing;
  bool has_other_uses; /* than in sums */
  bool cosine_first;   /* of a SINCOS: this job is the cosine, and its partner the sine */
} job;

/* Fills the sections of the tape, and gives each job its register in `targets`. */
void schedule_jobs(pool *owner, pool *scratch, tape *tape, job *jobs, int count, int *targets);

#endif
