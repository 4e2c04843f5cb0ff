/* Hands Ipopt a smaller program with the same solution. Its sparse factorisation takes most of the time, and costs far
 * more for each row than a small dense one does.
 *
 * The unknowns of a group are found from its equations by Newton's method, at each point that Ipopt tries, and the
 * implicit function theorem gives their exact derivatives. That turns collocation into multiple shooting with an
 * implicit Runge-Kutta method. Bounds that are far from acting may be left out too, until the solution breaks one. */
#ifndef CDAE_STUDY_CONDENSE_H
#define CDAE_STUDY_CONDENSE_H

#include "study/optimize/ipopt.h"

/* The unknowns are consecutive and have no bounds. No row or second derivative reads those of two groups. */
typedef struct {
  int first;
  int_list rows; /* as many equations as unknowns */
} nlp_group;
typedef LIST(nlp_group) group_list;

/* As ipopt_solve, but a failure leaves the program as it was. There may be no groups. */
nlp_outcome condensed_solve(pool *pool, nlp *program, group_list groups);

#endif
