#include "linear/ldl.h"

#include "linear/order.h"
#include <math.h>

/* Row k of L is what the elimination tree reaches from the entries of row k of the matrix. */
static bool find_fill(pool *pool, int size, const compressed *by_row, double budget, pattern *fill) {
  int *parent = NEW(pool, int, size);
  int *seen = NEW(pool, int, size);
  int *height = NEW(pool, int, size);
  for (int k = 0; k < size; k++) {
    parent[k] = -1;
    seen[k] = k;
    for (int p = by_row->start[k]; p < by_row->start[k + 1]; p++) {
      for (int j = by_row->rows[p]; seen[j] != k; j = parent[j]) {
        if (parent[j] < 0) parent[j] = k;
        seen[j] = k;
        budget -= ++height[j];
        PUSH(pool, *fill, (position){k, j});
      }
    }
    if (budget < 0) return false;
  }
  return true;
}

static void index_rows(pool *pool, ldl_plan *plan) {
  int size = plan->size;
  plan->row_start = NEW(pool, int, size + 2);
  plan->row_entries = NEW(pool, int, plan->stored - size);
  plan->row_columns = NEW(pool, int, plan->stored - size);
  for (int p = size; p < plan->stored; p++) plan->row_start[plan->rows[p] + 2]++;
  for (int k = 0; k < size; k++) plan->row_start[k + 2] += plan->row_start[k + 1];
  for (int j = 0; j < size; j++) {
    for (int p = plan->start[j]; p < plan->start[j + 1]; p++) {
      int at = plan->row_start[plan->rows[p] + 1]++;
      plan->row_entries[at] = p;
      plan->row_columns[at] = j;
    }
  }
}

static void lay_out(pool *owner, pool *scratch, ldl_plan *plan, const pattern *upper, pattern *fill) {
  int size = plan->size;
  int first_given = fill->count;
  for (int k = 0; k < upper->count; k++)
    if (upper->items[k].row != upper->items[k].column)
      PUSH(scratch, *fill, (position){upper->items[k].column, upper->items[k].row});
  compressed columns = sparse_compress(scratch, size, fill);
  plan->stored = size + columns.start[size];
  plan->start = NEW(owner, int, size + 1);
  plan->rows = NEW(owner, int, plan->stored);
  plan->index = NEW(owner, int, upper->count);
  for (int j = 0; j <= size; j++) plan->start[j] = size + columns.start[j];
  COPY(plan->rows + size, columns.rows, columns.start[size]);
  for (int k = 0; k < upper->count; k++)
    plan->index[k] =
        upper->items[k].row == upper->items[k].column ? upper->items[k].row : size + columns.index[first_given++];
  index_rows(owner, plan);
}

ldl_plan *ldl_analyse(pool *owner, int primal, int size, const pattern *entries, double budget) {
  ldl_plan *plan = NEW(owner, ldl_plan, 1);
  *plan = (ldl_plan){.size = size,
                     .entry_count = entries->count,
                     .order = order_saddle(owner, primal, size, entries),
                     .step = NEW(owner, int, size)};
  for (int k = 0; k < size; k++) plan->step[plan->order[k]] = k;
  pool *scratch = pool_child(owner);
  pattern upper = {0};
  for (int k = 0; k < entries->count; k++) {
    int a = plan->step[entries->items[k].row];
    int b = plan->step[entries->items[k].column];
    PUSH(scratch, upper, a < b ? (position){a, b} : (position){b, a});
  }
  compressed by_row = sparse_compress(scratch, size, &upper);
  pattern fill = {0};
  bool affordable = find_fill(scratch, size, &by_row, budget, &fill);
  if (affordable) lay_out(owner, scratch, plan, &upper, &fill);
  pool_free(scratch);
  return affordable ? plan : NULL;
}

typedef double scalar;
typedef struct {
  const ldl_plan *plan;
  double *factor;
} factored;

#define minus_product(f, a, b, c) ((a) - (b) * (c))
#define over_pivot(f, a, j) ((f)->factor[j] == 0 ? 0 : (a) / (f)->factor[j])
#define is_leaf(f, j) false
#include "linear/ldl_rows.h"

double *ldl_factor(pool *pool, const ldl_plan *plan, const double *values, const double *floors) {
  factored out = {plan, NEW(pool, double, plan->stored)};
  double *y = NEW(pool, double, plan->size);
  for (int k = 0; k < plan->entry_count; k++) out.factor[plan->index[k]] += values[k];
  for (int k = 0; k < plan->size; k++) {
    load_row(&out, k, y);
    reduce_row(&out, k, y);
    if (!(fabs(out.factor[k]) > floors[plan->order[k]])) out.factor[k] = 0;
  }
  return out.factor;
}

void ldl_solve(const ldl_plan *plan, const double *factor, double *b) {
  const factored in = {plan, (double *)factor}; /* a solve only reads it */
  for (int k = 0; k < plan->size; k++) forward_row(&in, k, b);
  for (int j = plan->size - 1; j >= 0; j--) backward_row(&in, j, b);
}
