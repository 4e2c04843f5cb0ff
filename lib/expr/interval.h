/* Bounds on an operation over ranges of its operands. On single points it gives the operation's own bits. */
#ifndef CDAE_EXPR_INTERVAL_H
#define CDAE_EXPR_INTERVAL_H

#include "expr/op.h"

/* Both ends are NaN where there is no value at all, and infinite where only part of the range has one. */
typedef struct {
  double low, high;
} interval;

interval interval_apply(op op, interval a, interval b, bool same_operand, const double *data);

#endif
