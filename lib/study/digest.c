#include "study/digest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int by_size(const void *left, const void *right) {
  double a = *(const double *)left;
  double b = *(const double *)right;
  return (a > b) - (a < b);
}

/* The clusters and the waiting numbers in one rising list. Returns its length. */
static int merge(const digest *digest, cluster *all) {
  double sorted[DIGEST_WAITING];
  memcpy(sorted, digest->waiting, sizeof sorted);
  qsort(sorted, (size_t)digest->waiting_count, sizeof *sorted, by_size);
  int count = 0;
  int old = 0;
  for (int i = 0; i < digest->waiting_count; i++) {
    while (old < digest->cluster_count && digest->clusters[old].mean < sorted[i])
      all[count++] = digest->clusters[old++];
    all[count++] = (cluster){sorted[i], 1};
  }
  while (old < digest->cluster_count) all[count++] = digest->clusters[old++];
  return count;
}

/* A cluster spans at most `step` of the angle acos(1 - 2 share), so those in the tails are small. Any two neighbours
 * span more than that, which bounds their number. */
static void compress(digest *digest) {
  const double step = 2 * M_PI / (DIGEST_CLUSTERS - 2);
  cluster all[DIGEST_CLUSTERS + DIGEST_WAITING];
  int count = merge(digest, all);
  double total = digest->count - 1; /* the newest number has no place yet */
  double before = 0;
  double limit = 0;
  digest->cluster_count = digest->waiting_count = 0;
  for (int i = 0; i < count; before += all[i++].weight) {
    if (before + all[i].weight > limit && digest->cluster_count < DIGEST_CLUSTERS) {
      limit = total * (1 - cos(fmin(acos(1 - 2 * before / total) + step, M_PI))) / 2;
      digest->clusters[digest->cluster_count++] = all[i];
      continue;
    }
    cluster *last = &digest->clusters[digest->cluster_count - 1];
    last->weight += all[i].weight;
    last->mean += (all[i].mean - last->mean) * (all[i].weight / last->weight);
  }
}

void digest_add(digest *digest, double value) {
  if (digest->count == 0 || value < digest->min) digest->min = value;
  if (digest->count == 0 || value > digest->max) digest->max = value;
  double off = value - digest->mean; /* Welford's update */
  digest->mean += off / ++digest->count;
  digest->squares += off * (value - digest->mean);
  if (digest->waiting_count == DIGEST_WAITING) compress(digest);
  digest->waiting[digest->waiting_count++] = value;
}

double digest_quantile(const digest *digest, double share) {
  if (digest->count == 0 || !(share >= 0 && share <= 1)) return NAN;
  if (share == 0 || share == 1) return share == 0 ? digest->min : digest->max;
  cluster all[DIGEST_CLUSTERS + DIGEST_WAITING];
  int count = merge(digest, all);
  double wanted = share * (digest->count - 1);
  double rank = 0;
  double value = digest->min;
  double before = 0;
  for (int i = 0; i <= count; i++) {
    double next_rank = i < count ? before + (all[i].weight - 1) / 2 : digest->count - 1;
    double next_value = i < count ? all[i].mean : digest->max;
    if (next_rank > wanted) return value + (next_value - value) * ((wanted - rank) / (next_rank - rank));
    rank = next_rank;
    value = next_value;
    if (i < count) before += all[i].weight;
  }
  return digest->max;
}
