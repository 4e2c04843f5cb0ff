/* Any number of rows in bounded memory, with every peak. Rows are kept as they are while they fit. After that, each
 * stretch of rows becomes two, at its first and last time, which hold each column's two extremes in their order. */
#ifndef CDAE_REPORT_ENVELOPE_H
#define CDAE_REPORT_ENVELOPE_H

#include "base/pool.h"

typedef struct {
  int width;             /* of a row, whose first number is its time */
  int most_pairs, pairs; /* of rows, one pair for each stretch */
  long stretch, taken;   /* rows in a stretch, and in all */
  double *first, *last;  /* these two rows stay exact */
  double *rows;          /* the pairs */
} envelope;

envelope envelope_new(pool *pool, int width, int most_pairs);
void envelope_add(envelope *envelope, const double *row);

/* The rows to plot, one after another, at most 2 * most_pairs + 2. A value that is not finite becomes NaN. */
double_list envelope_rows(const envelope *envelope, pool *pool);

#endif
