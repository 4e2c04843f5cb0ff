#include "solve/dynamics/fuse_terms.h"

#include "solve/dynamics/saddle.h"

/* Beyond this many multiplications for each unknown, or in all, a factorisation is left to linear/lu.h. */
static const double work_per_unknown = 1500, most_work = 2.5e6;

factored factor_saddle(pool *pool, const workspace *ws, terms terms, const entry_list *lower, const bool *used) {
  const entry_list *whole = &terms.equations->jacobian;
  int size = ws->n + ws->m;
  entry_list rows = {0};
  for (int k = 0; k < whole->count; k++)
    if (used[whole->items[k].row]) PUSH(pool, rows, whole->items[k]);
  pattern pattern = saddle_pattern(pool, ws, lower, &rows);
  const ldl_plan *plan = ldl_analyse(pool, ws->n, size, &pattern, smaller(work_per_unknown * size, most_work));
  if (!plan) return (factored){0};
  node *diagonal = NEW(pool, node, size);
  for (int j = 0; j < ws->m; j++) {
    if (!used[j]) diagonal[ws->n + j] = NODE_ONE;
    if (ball_of(terms, j) != DROPPED) diagonal[ball_of(terms, j) + 3] = diagonal[ws->n + j] = NODE_ONE;
  }
  node_list values = {0};
  nodes_append(pool, &values, diagonal, size);
  nodes_append_entries(pool, &values, lower);
  nodes_append_entries(pool, &values, &rows);
  return eliminate_factor(pool, ws->graph, plan, values.items);
}
