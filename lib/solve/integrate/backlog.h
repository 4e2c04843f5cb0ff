/* Sums of long arrays, put off until a result is needed. They then run together, a block at a time, so that each array
 * passes through the processor's cache once. */
#ifndef CDAE_SOLVE_BACKLOG_H
#define CDAE_SOLVE_BACKLOG_H

#include "base/pool.h"

enum { MOST_TERMS = 6 };

/* result = factors[0] * terms[0] + ...; the result may be one of the terms. */
typedef struct {
  int count;
  double factors[MOST_TERMS];
  const double *terms[MOST_TERMS];
  double *result;
} array_sum;

typedef struct backlog backlog;

/* For padded arrays of `size` numbers. */
backlog *backlog_new(pool *pool, long size);
void backlog_add(backlog *backlog, const array_sum *sum);
void backlog_cancel(backlog *backlog, const double *result); /* the last sum, if it has this result */
void backlog_clear(backlog *backlog);

/* Clears the backlog, and returns the sum of (x[i] * weights[i])^2. */
double backlog_squares(backlog *backlog, const double *x, const double *weights);

#endif
