#include "linear/inertia.h"

#include "base/real.h"

static const double most_work = 2e9; /* multiplications: some seconds */
/* The pivots are fixed, so each gets a margin. That of a coordinate is a share of its row of K, or of the typical row
 * if it has none. That of a row of G is a share of its Schur complement, and keeps a redundant row's negative. */
static const double margin = 1e-11, bare_margin = 1e-8, row_margin = 1e-15;

inertia *inertia_new(pool *pool, int n, int rows, pattern entries) {
  pattern lower = {0};
  for (const position *at = entries.items; at < END_OF(entries); at++)
    PUSH(pool, lower, at->row >= at->column ? *at : (position){at->column, at->row});
  for (int i = 0; i < n + rows; i++) PUSH(pool, lower, (position){i, i});
  inertia made = {pool, n, rows, entries, ldl_analyse(pool, n, n + rows, &lower, most_work)};
  return made.plan ? CLONE(pool, inertia, &made, 1) : NULL;
}

bool inertia_is_positive(const inertia *inertia, const double *values, const double *shifts) {
  pool *scratch = pool_child(inertia->pool);
  const position *at = inertia->entries.items;
  int n = inertia->n;
  int size = n + inertia->rows;
  int count = inertia->entries.count;
  double *lower = NEW(scratch, double, count + size);
  double *diagonal = lower + count;
  double *sums = NEW(scratch, double, n);
  for (int k = 0; k < count; k++) {
    lower[k] = !isfinite(values[k]) ? 0 : at[k].row < n && at[k].row != at[k].column ? values[k] / 2 : values[k];
    if (at[k].row < n) sums[at[k].row] += fabs(lower[k]);
  }
  double typical = 0;
  for (int i = 0; i < n; i++) typical += sums[i] / n;
  if (typical == 0) typical = 1;
  for (int i = 0; i < n; i++)
    diagonal[i] = (shifts ? shifts[i] : 0) + (sums[i] > margin * typical ? margin * sums[i] : bare_margin * typical);
  for (int k = 0; k < count; k++)
    if (at[k].row >= n)
      diagonal[at[k].row] -= row_margin * lower[k] * lower[k] / (sums[at[k].column] + diagonal[at[k].column]);
  for (int i = n; i < size; i++)
    if (diagonal[i] == 0) diagonal[i] = -1;
  const double *pivots = ldl_factor(scratch, inertia->plan, lower, NEW(scratch, double, size));
  int negative = 0;
  for (int i = 0; i < size; i++) negative += pivots[i] < 0;
  pool_free(scratch);
  return negative <= inertia->rows;
}
