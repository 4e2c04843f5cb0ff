/* Interval arithmetic: bounds on an operation's value over ranges of its operands. Where the ranges are single points,
 * the bounds are exactly that value. */
#ifndef CDAE_EXPR_INTERVAL_H
#define CDAE_EXPR_INTERVAL_H

#include "expr/op.h"

/* Both ends are NaN if the operation is undefined over the whole range. They are infinite if it is undefined over a
 * part. */
typedef struct {
  double low, high;
} interval;

/* `same_operand` says that a and b are one expression: x*x is never negative, whereas a product of two ranges may
 * be. */
interval interval_apply(op op, interval a, interval b, bool same_operand, const double *data);

#endif
