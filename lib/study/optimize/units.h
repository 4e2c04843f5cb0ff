/* The sizes of a problem's unknowns, terms and cost, from a motion. They scale the program for Ipopt, and the
 * tolerances are shares of them, so neither depends on the user's units. */
#ifndef CDAE_STUDY_UNITS_H
#define CDAE_STUDY_UNITS_H

#include "study/optimize/course.h"

typedef struct {
  double *variables;  /* of w */
  double *conditions; /* of each one's excess */
  double cost;
} units;

/* It also sets the sizes of the stage's terms. */
void units_measure(stage_set *stage, const course *course, units *out);

#endif
