/* The mean, spread and quantiles of a stream of numbers, in fixed memory. The quantiles come from a merging t-digest,
 * which does not mind sorted input, as a grid gives, nor wild outliers, as an unstable run gives. */
#ifndef CDAE_STUDY_DIGEST_H
#define CDAE_STUDY_DIGEST_H

enum { DIGEST_CLUSTERS = 128, DIGEST_WAITING = 256 };

typedef struct {
  double mean, weight;
} cluster;

/* Starts as zeros. */
typedef struct {
  double count, mean, squares /* about the mean */, min, max;
  int cluster_count, waiting_count;
  cluster clusters[DIGEST_CLUSTERS];
  double waiting[DIGEST_WAITING];
} digest;

void digest_add(digest *digest, double value); /* a finite one */

/* Exact for up to DIGEST_WAITING numbers: linear between the sorted ones, from the least at 0 to the greatest at 1. */
double digest_quantile(const digest *digest, double share);

#endif
