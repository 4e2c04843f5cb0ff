/* Large models at rest, in all their coordinates, with no dense matrix. */
#ifndef CDAE_STUDY_LINEAR_SPARSE_H
#define CDAE_STUDY_LINEAR_SPARSE_H

#include "linear/rank.h"
#include "study/control/linear.h"

bool linearizer_is_at_rest(const linearizer *linearizer); /* and has no sampled law */

/* Chooses the independent constraints, and returns their rows: on the coordinates, or else on the rates. */
int_list linearizer_constraints(linearizer *linearizer);

/* 1 if no mode grows, 0 if one does, and -1 if the energy does not decide it. */
int linearizer_judge_by_energy(linearizer *linearizer);

/* linear_lowest.c: fills the names, and the eigenvalues and eigenvectors of at least `count` modes. False if they do
 * not converge. */
bool linearizer_find_lowest(linearizer *linearizer, int count);

#endif
