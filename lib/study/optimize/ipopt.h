/* A sparse nonlinear program, and Ipopt to solve it. Ipopt is loaded at the first call, so a program that only
 * simulates neither needs it nor pays for it. */
#ifndef CDAE_STUDY_IPOPT_H
#define CDAE_STUDY_IPOPT_H

#include "linear/sparse.h"

typedef struct {
  double value, low, high;
  double unit; /* its size; Ipopt sees the value in those */
  double dual; /* a row's multiplier; for an unknown, that of its upper bound less that of its lower */
} nlp_entry;

typedef struct {
  LIST(nlp_entry) unknowns, rows;
  double cost_unit;
  pattern jacobian, hessian; /* the second is a lower triangle; entries at one position add up */
  double tolerance;
  double barrier; /* to start with, from the duals; 0 for a cold start */
  bool is_nearly_convex;
  int most_iterations;

  /* None of these may fail a trap. Each gets zeros to add to. */
  void *user;
  void (*values)(void *user, const double *x, double *cost, double *rows);
  void (*slopes)(void *user, const double *x, double *gradient, double *jacobian);
  void (*bends)(void *user, const double *x, double cost_weight, const double *duals, double *hessian);
  bool (*goes_on)(void *user, double cost, double violation); /* once in each iteration */
} nlp;

typedef enum { NLP_SOLVED, NLP_INFEASIBLE, NLP_UNBOUNDED, NLP_NOT_FINITE, NLP_STALLED, NLP_CANCELLED } nlp_outcome;

/* Replaces the values and the duals by those of the last iterate. */
nlp_outcome ipopt_solve(pool *pool, nlp *program);

#endif
