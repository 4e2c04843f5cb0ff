/* Finds a local optimum: guesses, solves, checks and refines until the answer holds, or says why there is none. */
#ifndef CDAE_STUDY_SOLVE_H
#define CDAE_STUDY_SOLVE_H

#include "study/optimize/refine.h"

struct cdae_problem {
  trap trap;
  pool *pool;
  const cdae_model *model;
  question question;
  int (*monitor)(void *user);
  void *user;
  cdae_error error;

  /* Of the last solve; they follow it as it goes. */
  pool *work;
  const problem *posed;
  double cost, until, violation, seconds, ipopt_seconds;
  int meshes, intervals, iterations;
  const course *course; /* these are NULL unless it has succeeded */
  const check *check;
  units units;
};

void optimize(cdae_problem *self);

/* Runs the answer from its start. With `every` 0, the rows lie so that `table` gives the inputs back from them, and
 * at least at the ends of `intervals` equal ones. */
enum { OPTIMUM_INTERVALS = 500 };
void optimum_run(const cdae_problem *self, double every, int intervals, cdae_row_callback row, void *user);

/* Fails with the conditions that an elastic course misses, and the bounds that hold it back. */
_Noreturn void refuse_conflict(pool *pool, const course *course, const units *units, int missed, double miss);

#endif
