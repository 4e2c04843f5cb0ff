#include "study/sweep/digest.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static int by_size(const void *left, const void *right) {
  double a = *(const double *)left;
  double b = *(const double *)right;
  return (a > b) - (a < b);
}

/* Where a value lies among the earlier numbers, given the first knot that is not below it. */
static double rank_among(const digest *digest, int above, double value) {
  if (above == 0) return 0;
  knot low = digest->knots[above - 1];
  if (above == digest->knot_count) return low.rank + 1;
  knot high = digest->knots[above];
  return low.rank + 1 + (high.rank - low.rank - 1) * fmin((value - low.value) / (high.value - low.value), 1);
}

typedef struct {
  knot knots[DIGEST_KNOTS + DIGEST_WAITING];
  bool is_old[DIGEST_KNOTS + DIGEST_WAITING];
  int count;
} merged;

static void merge(const digest *digest, merged *all) {
  double sorted[DIGEST_WAITING];
  memcpy(sorted, digest->waiting, sizeof sorted);
  qsort(sorted, (size_t)digest->waiting_count, sizeof *sorted, by_size);
  all->count = digest->knot_count + digest->waiting_count;
  for (int old = 0, fresh = 0; old + fresh < all->count;) {
    int at = old + fresh;
    all->is_old[at] =
        fresh == digest->waiting_count || (old < digest->knot_count && digest->knots[old].value < sorted[fresh]);
    all->knots[at] =
        all->is_old[at] ? digest->knots[old++] : (knot){sorted[fresh], rank_among(digest, old, sorted[fresh])};
    all->knots[at].rank += fresh;
    fresh += !all->is_old[at];
  }
}

/* Chooses the knots to keep. They lie about `step` apart in acos(1 - 2 p), where p is a knot's rank over the count, so
 * they are densest in the tails. An old knot is preferred, since a new one's rank is only an estimate. Returns false if
 * they do not fit. */
static bool thin(digest *digest, const merged *all, double step) {
  int last = all->count - 1;
  double angles[DIGEST_KNOTS + DIGEST_WAITING];
  for (int i = 0; i <= last; i++) angles[i] = acos(1 - 2 * all->knots[i].rank / all->knots[last].rank);
  double kept = 0;
  digest->knot_count = 0;
  for (int i = 0, next_old = 0; i <= last; i++) {
    while (next_old < last && (next_old <= i || !all->is_old[next_old])) next_old++;
    bool needed = angles[next_old] - kept > step && (all->is_old[i] || angles[i] - kept >= step / 2);
    if (i > 0 && i < last && !needed) continue;
    if (digest->knot_count == DIGEST_KNOTS) return false;
    digest->knots[digest->knot_count++] = all->knots[i];
    kept = angles[i];
  }
  return true;
}

void digest_add(digest *digest, double value) {
  double off = value - digest->mean; /* Welford's update */
  digest->mean += off / ++digest->count;
  digest->squares += off * (value - digest->mean);
  if (digest->waiting_count == DIGEST_WAITING) {
    merged all = {0};
    merge(digest, &all);
    double step = 2.2 * M_PI / DIGEST_KNOTS;
    while (!thin(digest, &all, step)) step *= 1.2;
    digest->waiting_count = 0;
  }
  digest->waiting[digest->waiting_count++] = value;
}

double digest_quantile(const digest *digest, double share) {
  if (!(share >= 0 && share <= 1)) return NAN;
  merged all = {0};
  merge(digest, &all);
  double wanted = share * (digest->count - 1);
  for (int i = 1; i < all.count && share < 1; i++) {
    knot low = all.knots[i - 1];
    knot high = all.knots[i];
    if (high.rank > wanted)
      return low.value + (high.value - low.value) * ((wanted - low.rank) / (high.rank - low.rank));
  }
  return all.count > 0 ? all.knots[all.count - 1].value : NAN;
}
