/* First guesses, and the choice of the end conditions that say something new. */
#ifndef CDAE_STUDY_GUESS_H
#define CDAE_STUDY_GUESS_H

#include "study/optimize/units.h"

typedef struct {
  bool runs;  /* it is the model's motion under its laws, and not just its start */
  bool bends; /* smoothly, so that it ends on the nearest state that meets the equalities there */
  double until;
  int fineness;  /* times the usual number of intervals */
  double detour; /* a share of the move, by which it swerves on the way; a symmetric guess may be a saddle */
} guess_plan;

/* NULL if the model's run fails. */
course *guess_course(pool *pool, stage_set *stage, guess_plan plan);

/* Pushes the inputs and the free parameters a little. Ipopt stops wherever the slope is 0, and a model at rest is often
 * at a saddle or a maximum of the cost. */
void guess_break_symmetry(course *course, const units *units);

/* Marks as dropped the equalities that follow from the constraints and from each other, where the course
 * ends. With them, the multipliers would have no bound. */
void guess_drop_repeats(stage_set *stage, const course *course, const units *units);

/* Marks the constraint rows that keep the equalities at the end from being met, and returns whether there are any. */
bool guess_blocking_rows(pool *pool, const course *course, const units *units, bool *rows);

#endif
