/* The mean, spread and quantiles of a stream of numbers, in fixed memory. Some of the numbers are kept as knots, each
 * with its rank: interpolated when it comes, and counted exactly from then on. So sorted input, as a grid gives, does
 * no harm, nor do wild outliers, as an unstable run gives. */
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
