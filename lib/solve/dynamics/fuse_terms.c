#include "solve/dynamics/fuse_terms.h"

#include "expr/build.h"
#include "solve/dynamics/saddle.h"

/* Beyond this many multiplications for each unknown, or in all, a factorisation is left to linear/lu.h. */
static const double work_per_unknown = 1500, most_work = 2.5e6;

node row_gated(const workspace *ws, terms terms, int row, node value) {
  return terms.gated[row]
             ? expr_binary(ws->graph, OP_GATE, workspace_setting(ws, ws->model->settings.kept + row), value)
             : value;
}

terms terms_of(pool *pool, const workspace *ws, const plan *plan) {
  const reduction *reduction = ws->model->reduction;
  equations *own = CLONE(pool, equations, reduction ? &ws->model->in_speeds : &ws->model->live, 1);
  terms made = {own, reduction ? reduction->tree->balls_of_rows : NULL, plan->gated};
  if (!memchr(plan->gated, true, (size_t)ws->m)) return made;
  UNSHARE(pool, own->jacobian);
  for (entry *each = own->jacobian.items; each < END_OF(own->jacobian); each++)
    each->value = row_gated(ws, made, each->row, each->value);
  return made;
}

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
    diagonal[ws->n + j] = used[j] ? expr_not(ws->graph, row_gated(ws, terms, j, NODE_ONE)) : NODE_ONE;
    if (ball_of(terms, j) != DROPPED) diagonal[ball_of(terms, j) + 3] = diagonal[ws->n + j] = NODE_ONE;
  }
  node_list values = {0};
  nodes_append(pool, &values, diagonal, size);
  nodes_append_entries(pool, &values, lower);
  nodes_append_entries(pool, &values, &rows);
  return eliminate_factor(pool, ws->graph, plan, values.items);
}
