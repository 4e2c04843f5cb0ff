/* The row operations of L D L^T, written once for numbers and for expressions. Before including this, a file defines:
 *   scalar                         the type of an entry
 *   factored                       a struct with the `plan` and the `factor`
 *   minus_product(f, a, b, c)      a - b c
 *   over_pivot(f, a, j)            a over pivot j
 *   is_leaf(f, j)                  whether the file deals with column j itself
 * Nothing is called through a pointer, so the loops on numbers are as fast as if they were written out. */
#ifndef CDAE_LINEAR_LDL_ROWS_H
#define CDAE_LINEAR_LDL_ROWS_H

/* Copies row k of the matrix, which lies where the factor will, into the dense vector y. */
static void load_row(const factored *f, int k, scalar *y) {
  const ldl_plan *plan = f->plan;
  y[k] = f->factor[k];
  for (int at = plan->row_start[k]; at < plan->row_start[k + 1]; at++)
    y[plan->row_columns[at]] = f->factor[plan->row_entries[at]];
}

/* Solves L D l = y for row k of L, and leaves its pivot. */
static void reduce_row(const factored *f, int k, scalar *y) {
  const ldl_plan *plan = f->plan;
  for (int at = plan->row_start[k]; at < plan->row_start[k + 1]; at++) {
    int j = plan->row_columns[at];
    if (is_leaf(f, j)) continue;
    scalar known = y[j];
    f->factor[plan->row_entries[at]] = over_pivot(f, known, j);
    for (int p = plan->start[j]; p <= plan->row_entries[at]; p++)
      y[plan->rows[p]] = minus_product(f, y[plan->rows[p]], f->factor[p], known);
  }
  f->factor[k] = y[k];
}

/* Row k of the solve with L. */
static void forward_row(const factored *f, int k, scalar *b) {
  const ldl_plan *plan = f->plan;
  scalar x = b[plan->order[k]];
  for (int at = plan->row_start[k]; at < plan->row_start[k + 1]; at++)
    if (!is_leaf(f, plan->row_columns[at]))
      x = minus_product(f, x, f->factor[plan->row_entries[at]], b[plan->order[plan->row_columns[at]]]);
  b[plan->order[k]] = x;
}

/* Row j of the solve with D L^T. */
static void backward_row(const factored *f, int j, scalar *b) {
  const ldl_plan *plan = f->plan;
  scalar x = over_pivot(f, b[plan->order[j]], j);
  for (int p = plan->start[j + 1] - 1; p >= plan->start[j] && !is_leaf(f, j); p--)
    x = minus_product(f, x, f->factor[p], b[plan->order[plan->rows[p]]]);
  b[plan->order[j]] = x;
}

#endif
