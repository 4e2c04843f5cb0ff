/* Keeps any number of rows in bounded memory, and loses no peak. Rows are kept as they are while they fit. After that,
 * they are grouped into stretches, and each stretch is reduced to two rows. Those hold each column's minimum and
 * maximum, in the order in which they came. */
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
