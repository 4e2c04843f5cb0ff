/* The mean, spread and quantiles of a stream of numbers, in fixed memory. New numbers wait in a buffer. When it is
 * full, some are kept as knots, each with its rank among all numbers so far, and quantiles are interpolated between the
 * knots. A knot's rank is estimated once, when it is made; every later number below it adds exactly 1. So the estimates
 * stay good for sorted input, as from a grid, and with wild outliers, as from an unstable run. */
#ifndef CDAE_STUDY_DIGEST_H
#define CDAE_STUDY_DIGEST_H

enum { DIGEST_KNOTS = 128, DIGEST_WAITING = 256 };

typedef struct {
  double value, rank; /* from 0 */
} knot;

/* Starts as zeros. */
typedef struct {
  double count, mean, squares /* about the mean */;
  int knot_count, waiting_count;
  knot knots[DIGEST_KNOTS];
  double waiting[DIGEST_WAITING];
} digest;

void digest_add(digest *digest, double value); /* a finite one */

/* Exact for up to DIGEST_WAITING numbers: linear between the sorted ones, from the least at 0 to the greatest at 1. */
double digest_quantile(const digest *digest, double share);

#endif
