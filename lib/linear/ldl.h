/* L D L^T of a saddle-point matrix, with pivots fixed in advance. The plan holds no numbers, so it can also be carried
 * out on expressions. */
#ifndef CDAE_LINEAR_LDL_H
#define CDAE_LINEAR_LDL_H

#include "linear/sparse.h"

/* Rows and columns are numbered in the order of elimination. A factor is an array: D, and then L column by column. */
typedef struct {
  int size, stored, entry_count;
  int *order;                                 /* the unknown that each step eliminates */
  int *step;                                  /* its inverse */
  int *index;                                 /* where each entry of the pattern lies in a factor */
  int *start, *rows;                          /* column j of L lies from start[j] to start[j + 1] */
  int *row_start, *row_entries, *row_columns; /* the same entries by row, with rising columns */
} ldl_plan;

/* For the lower triangle of a matrix as order.h describes it. NULL if a factorisation would take more than `budget`
 * multiplications. */
ldl_plan *ldl_analyse(pool *pool, int primal, int size, const pattern *pattern, double budget);

/* An unknown whose pivot is no larger than its entry of `floors` is left out, and its pivot becomes 0. */
double *ldl_factor(pool *pool, const ldl_plan *plan, const double *values, const double *floors);
void ldl_solve(const ldl_plan *plan, const double *factor, double *b);

#endif
