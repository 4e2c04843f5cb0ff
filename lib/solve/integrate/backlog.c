#include "solve/integrate/backlog.h"

#include "base/subnormal.h"
#include "base/wide.h"

/* A block, in quads, is so short that the processor fetches the next ones while it works on this one. */
enum { BLOCK = PADDING / 4, MOST_SUMS = 24 };
enum { VAST = 7500, BYTES_AHEAD = 1536 }; /* beyond so many quads, it pays to ask for them as well */

struct backlog {
  long quads;
  int count;
  array_sum sums[MOST_SUMS];
};

backlog *backlog_new(pool *pool, long size) {
  backlog *made = NEW(pool, backlog, 1);
  made->quads = (size + 3) / 4;
  return made;
}

ALWAYS_INLINE void add_terms(const array_sum *sum, int count, long from, bool vast) {
  double factors[MOST_TERMS];
  const quad *terms[MOST_TERMS];
  quad *result = (quad *)sum->result + from;
  for (int k = 0; k < count; k++) {
    factors[k] = sum->factors[k];
    terms[k] = (const quad *)sum->terms[k] + from;
  }
#pragma GCC unroll 4
  for (long i = 0; i < BLOCK; i++) {
    if (vast && i % 2 == 0) {
      fetch_ahead(result + i, BYTES_AHEAD);
      for (int k = 0; k < count; k++) fetch_ahead(terms[k] + i, BYTES_AHEAD);
    }
    quad total = {0};
    for (int k = 0; k < count; k++) total += factors[k] * terms[k][i];
    result[i] = total;
  }
}

ALWAYS_INLINE void run_sum(const array_sum *sum, long from, bool vast) {
  switch (sum->count) {
  case 0: add_terms(sum, 0, from, vast); break;
  case 1: add_terms(sum, 1, from, vast); break;
  case 2: add_terms(sum, 2, from, vast); break;
  case 3: add_terms(sum, 3, from, vast); break;
  case 4: add_terms(sum, 4, from, vast); break;
  case 5: add_terms(sum, 5, from, vast); break;
  default: add_terms(sum, MOST_TERMS, from, vast);
  }
}

ALWAYS_INLINE double run_blocks(backlog *backlog, const quad *x, const quad *weights, bool vast) {
  unsigned mode = subnormals_flush();
  quad even = {0};
  quad odd = {0};
  for (long from = 0; from < backlog->quads; from += BLOCK) {
    for (int k = 0; k < backlog->count; k++) run_sum(&backlog->sums[k], from, vast);
    for (long i = from; x && i < from + BLOCK; i += 2) {
      if (vast) fetch_ahead(x + i, BYTES_AHEAD), fetch_ahead(weights + i, BYTES_AHEAD);
      even += (x[i] * weights[i]) * (x[i] * weights[i]);
      odd += (x[i + 1] * weights[i + 1]) * (x[i + 1] * weights[i + 1]);
    }
  }
  backlog->count = 0;
  subnormals_restore(mode);
  even += odd;
  return (even[0] + even[2]) + (even[1] + even[3]);
}

WIDE_VECTORS static double pass(backlog *backlog, const quad *x, const quad *weights) {
  return backlog->quads > VAST ? run_blocks(backlog, x, weights, true) : run_blocks(backlog, x, weights, false);
}

void backlog_clear(backlog *backlog) {
  if (backlog->count) pass(backlog, NULL, NULL);
}

void backlog_cancel(backlog *backlog, const double *result) {
  if (backlog->count && backlog->sums[backlog->count - 1].result == result) backlog->count--;
}

void backlog_add(backlog *backlog, const array_sum *sum) {
  if (backlog->count == MOST_SUMS) backlog_clear(backlog);
  backlog->sums[backlog->count++] = *sum;
}

double backlog_squares(backlog *backlog, const double *x, const double *weights) {
  return pass(backlog, (const quad *)x, (const quad *)weights);
}
