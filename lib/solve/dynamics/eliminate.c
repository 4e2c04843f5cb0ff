/* A leaf is a column that no other changes, such as a point mass's. Its entries are the model's own, and many leaves
 * have one pivot. So their terms are gathered by pivot: g g^T / m is then a dot product, often one that the constraint
 * has already, and forces that move all masses alike cancel. */
#include "solve/dynamics/eliminate.h"

#include "expr/build.h"
#include <stdlib.h>

/* times * weight * a * b, to be added to a target. */
typedef struct {
  int target;
  node weight, a, b;
  int times;
  bool is_whole; /* b keeps its sign, which the elimination gives by turns */
} product;

typedef LIST(product) product_list;

static bool is_leaf(const ldl_plan *plan, int column) { return plan->row_start[column] == plan->row_start[column + 1]; }

static void add_product(pool *pool, const graph *graph, product_list *list, product made) {
  if (made.a == NODE_ZERO || made.b == NODE_ZERO) return;
  node a = graph_without_sign(graph, made.a);
  node b = made.is_whole ? made.b : graph_without_sign(graph, made.b);
  int times = (a == made.a) == (b == made.b) ? made.times : -made.times;
  PUSH(pool, *list, (product){made.target, made.weight, a, b, times, made.is_whole});
}

static int compare_products(const void *left, const void *right) {
  const product *x = left;
  const product *y = right;
  if (x->target != y->target) return x->target - y->target;
  if (x->weight != y->weight) return x->weight - y->weight;
  return x->a != y->a ? x->a - y->a : x->b - y->b;
}

static node multiply(graph *graph, node a, const product *with) {
  if (!with->is_whole || graph_op(graph, with->b) != OP_NEG || graph_is_constant(graph, a))
    return expr_mul(graph, a, with->b);
  return graph_intern(graph, OP_MUL, a, with->b);
}

/* Of products with one weight. A lone one is (weight * a) * b, whose first part others share. */
static node sum_products(graph *graph, const product *first, const product *end) {
  if (end - first == 1)
    return expr_scale(graph, first->times, multiply(graph, expr_mul(graph, first->weight, first->a), first));
  node sum = NODE_ZERO;
  for (const product *each = first, *next = first; each < end; each = next) {
    int times = 0;
    for (; next < end && compare_products(each, next) == 0; next++) times += next->times;
    if (times) sum = expr_add(graph, sum, expr_scale(graph, times, multiply(graph, each->a, each)));
  }
  return expr_mul(graph, first->weight, sum);
}

/* Sorted, the products follow the model's order and not the elimination's, so that all links get one formula. */
static void add_to_targets(graph *graph, product_list *list, node *targets) {
  if (list->count > 1) qsort(list->items, (size_t)list->count, sizeof *list->items, compare_products);
  for (int low = 0, high = 0; low < list->count; low = high) {
    const product *first = &list->items[low];
    while (high < list->count && list->items[high].target == first->target && list->items[high].weight == first->weight)
      high++;
    targets[first->target] = expr_add(graph, targets[first->target], sum_products(graph, first, list->items + high));
  }
  list->count = 0;
}

/* Row k, from the matrix's entries in y. */
static void factor_row(pool *pool, const factored *out, int k, node *y, product_list *products) {
  const ldl_plan *plan = out->plan;
  graph *graph = out->graph;
  node *factor = out->factor;
  for (int at = plan->row_start[k]; at < plan->row_start[k + 1]; at++) {
    int j = plan->row_columns[at];
    for (int p = plan->start[j]; p <= plan->row_entries[at] && is_leaf(plan, j); p++)
      add_product(pool, graph, products, (product){plan->rows[p], out->reciprocals[j], y[j], factor[p], -1, false});
  }
  add_to_targets(graph, products, y);
  for (int at = plan->row_start[k]; at < plan->row_start[k + 1]; at++) {
    int j = plan->row_columns[at];
    int own = plan->row_entries[at];
    if (is_leaf(plan, j)) continue;
    factor[own] = expr_mul(graph, y[j], out->reciprocals[j]);
    for (int p = plan->start[j]; p <= own; p++)
      y[plan->rows[p]] = expr_sub(graph, y[plan->rows[p]], expr_mul(graph, factor[p], y[j]));
  }
  factor[k] = y[k];
  out->reciprocals[k] = expr_div(graph, NODE_ONE, y[k]);
}

factored eliminate_factor(pool *pool, graph *graph, const ldl_plan *plan, const node *values) {
  factored out = {graph, plan, NEW(pool, node, plan->stored), NEW(pool, node, plan->size)};
  node *y = NEW(pool, node, plan->size);
  product_list products = {0};
  for (int k = 0; k < plan->entry_count; k++)
    out.factor[plan->index[k]] = expr_add(graph, out.factor[plan->index[k]], values[k]);
  for (int k = 0; k < plan->size; k++) {
    y[k] = out.factor[k];
    for (int at = plan->row_start[k]; at < plan->row_start[k + 1]; at++)
      y[plan->row_columns[at]] = out.factor[plan->row_entries[at]];
    factor_row(pool, &out, k, y, &products);
  }
  return out;
}

static void solve_forwards(pool *pool, const factored *factored, node *b) {
  const ldl_plan *plan = factored->plan;
  graph *graph = factored->graph;
  const int *order = plan->order;
  product_list products = {0};
  for (int k = 0; k < plan->size; k++) {
    for (int at = plan->row_start[k]; at < plan->row_start[k + 1]; at++) {
      int j = plan->row_columns[at];
      node entry = factored->factor[plan->row_entries[at]];
      if (is_leaf(plan, j))
        add_product(pool, graph, &products,
                    (product){order[k], factored->reciprocals[j], b[order[j]], entry, -1, false});
    }
    add_to_targets(graph, &products, b);
    for (int at = plan->row_start[k]; at < plan->row_start[k + 1]; at++) {
      int j = plan->row_columns[at];
      if (is_leaf(plan, j)) continue;
      b[order[k]] = expr_sub(graph, b[order[k]], expr_mul(graph, factored->factor[plan->row_entries[at]], b[order[j]]));
    }
  }
}

static void solve_backwards(pool *pool, const factored *factored, node *b) {
  const ldl_plan *plan = factored->plan;
  graph *graph = factored->graph;
  const int *order = plan->order;
  product_list products = {0};
  for (int j = plan->size - 1; j >= 0; j--) {
    node *x = &b[order[j]];
    *x = expr_mul(graph, *x, factored->reciprocals[j]);
    for (int p = plan->start[j + 1] - 1; p >= plan->start[j]; p--) {
      node known = b[order[plan->rows[p]]];
      if (is_leaf(plan, j))
        add_product(
            pool, graph, &products,
            (product){order[j], factored->reciprocals[j], factored->factor[p], expr_neg(graph, known), 1, true});
      else
        *x = expr_sub(graph, *x, expr_mul(graph, factored->factor[p], known));
    }
    add_to_targets(graph, &products, b);
  }
}

void eliminate_solve(pool *pool, const factored *factored, node *b) {
  solve_forwards(pool, factored, b);
  solve_backwards(pool, factored, b);
}
