/* The general steps are those of ldl_rows.h. This file adds a cheaper form for leaves: columns that no earlier column
 * changes, such as those of a point mass. A leaf's entries are the model's own, and many leaves have the same pivot. So
 * their terms are gathered by pivot. Then g g^T / m becomes a dot product, often one that the constraint has already,
 * and forces that move all masses alike cancel. */
#include "solve/dynamics/eliminate.h"

#include "expr/build.h"
#include <stdlib.h>

/* times * weight * a * b, to be added to a target. */
typedef struct {
  int target;
  node weight, a, b;
  int times;
  bool keeps_sign; /* b keeps its sign. Along a chain that sign alternates, and moving it would give two formulas for a
                      link. */
} product;

typedef LIST(product) product_list;

typedef node scalar;
#define minus_product(f, a, b, c) expr_sub((f)->graph, a, expr_mul((f)->graph, b, c))
#define over_pivot(f, a, j) expr_mul((f)->graph, a, (f)->reciprocals[j])
#define is_leaf(f, j) ((f)->plan->row_start[j] == (f)->plan->row_start[(j) + 1])
#include "linear/ldl_rows.h"

/* Moves the signs of a and b into `times`, so that products which differ only in sign can cancel. */
static void add_product(pool *pool, const graph *graph, product_list *list, product made) {
  if (made.a == NODE_ZERO || made.b == NODE_ZERO) return;
  node a = graph_without_sign(graph, made.a);
  node b = made.keeps_sign ? made.b : graph_without_sign(graph, made.b);
  int times = (a == made.a) == (b == made.b) ? made.times : -made.times;
  PUSH(pool, *list, (product){made.target, made.weight, a, b, times, made.keeps_sign});
}

static int compare_products(const void *left, const void *right) {
  const product *x = left;
  const product *y = right;
  if (x->target != y->target) return x->target - y->target;
  if (x->weight != y->weight) return x->weight - y->weight;
  return x->a != y->a ? x->a - y->a : x->b - y->b;
}

static node multiply(graph *graph, node a, const product *with) {
  if (!with->keeps_sign || graph_op(graph, with->b) != OP_NEG || graph_is_constant(graph, a))
    return expr_mul(graph, a, with->b);
  return graph_intern(graph, OP_MUL, a, with->b);
}

/* Sums products that have the same weight. A lone one becomes (weight * a) * b, since other targets share weight * a.
 */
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

/* Adds each product to its target, and empties the list. The products are sorted into the model's order first, so that
 * all links of a chain get the same formula, which a kernel can run as a loop. */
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

factored eliminate_factor(pool *pool, graph *graph, const ldl_plan *plan, const node *values) {
  factored out = {graph, plan, NEW(pool, node, plan->stored), NEW(pool, node, plan->size)};
  node *y = NEW(pool, node, plan->size);
  product_list products = {0};
  for (int k = 0; k < plan->entry_count; k++)
    out.factor[plan->index[k]] = expr_add(graph, out.factor[plan->index[k]], values[k]);
  for (int k = 0; k < plan->size; k++) {
    load_row(&out, k, y);
    for (int at = plan->row_start[k]; at < plan->row_start[k + 1]; at++) {
      int j = plan->row_columns[at];
      for (int p = plan->start[j]; p <= plan->row_entries[at] && is_leaf(&out, j); p++)
        add_product(pool, graph, &products,
                    (product){plan->rows[p], out.reciprocals[j], y[j], out.factor[p], -1, false});
    }
    add_to_targets(graph, &products, y);
    reduce_row(&out, k, y);
    out.reciprocals[k] = expr_div(graph, NODE_ONE, y[k]);
  }
  return out;
}

void eliminate_solve(pool *pool, const factored *f, node *b) {
  const ldl_plan *plan = f->plan;
  const int *order = plan->order;
  product_list products = {0};
  for (int k = 0; k < plan->size; k++) {
    for (int at = plan->row_start[k]; at < plan->row_start[k + 1]; at++) {
      int j = plan->row_columns[at];
      node entry = f->factor[plan->row_entries[at]];
      if (is_leaf(f, j))
        add_product(pool, f->graph, &products, (product){order[k], f->reciprocals[j], b[order[j]], entry, -1, false});
    }
    add_to_targets(f->graph, &products, b);
    forward_row(f, k, b);
  }
  for (int j = plan->size - 1; j >= 0; j--) {
    backward_row(f, j, b);
    for (int p = plan->start[j + 1] - 1; p >= plan->start[j] && is_leaf(f, j); p--) {
      node known = expr_neg(f->graph, b[order[plan->rows[p]]]);
      add_product(pool, f->graph, &products, (product){order[j], f->reciprocals[j], f->factor[p], known, 1, true});
    }
    add_to_targets(f->graph, &products, b);
  }
}
