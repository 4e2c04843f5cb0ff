#include "study/control/residuals.h"

#include "expr/build.h"

static unsigned kind_at(const layout *layout, int place) {
  unsigned kind = 0;
  while (layout->start[kind + 1] <= place) kind++;
  return kind;
}

residuals *residuals_new(pool *owner, workspace *ws, node_list rows, int_list unknowns, bool hot) {
  const layout *layout = &ws->model->layout;
  pool *scratch = pool_child(owner);
  int *columns = NEW(scratch, int, layout->start[VAR_KINDS]); /* plus 1 */
  unsigned mask = 0;
  for (int j = 0; j < unknowns.count; j++) {
    columns[unknowns.items[j]] = j + 1;
    mask |= ON(kind_at(layout, unknowns.items[j]));
  }
  residuals *made = NEW(owner, residuals, 1);
  *made = (residuals){.ws = ws, .count = rows.count, .unknowns = unknowns};
  nodes_append(owner, &made->roots, rows.items, rows.count);
  entry_list jacobian = expr_jacobian(scratch, ws->graph, rows.items, rows.count, mask, layout);
  for (int k = 0; k < jacobian.count; k++) {
    entry each = jacobian.items[k];
    if (!columns[each.column]) continue;
    PUSH(owner, made->pattern, (position){each.row, columns[each.column] - 1});
    PUSH(owner, made->roots, each.value);
  }
  pool_free(scratch);
  made->kernel = workspace_kernel(ws, owner, made->roots.items, made->roots.count, hot);
  made->misses = NEW(owner, double, made->roots.count);
  made->entries = made->misses + rows.count;
  return made;
}

/* A sizing reads its model's graph and its workspace's variables. So it gets copies of both that point to the graph
 * with our rows in it, and to x. */
void residuals_measure(const residuals *residuals, pool *owner, double *x, const double *sizes, double *magnitudes) {
  pool *scratch = pool_child(owner);
  cdae_model grown = *residuals->ws->model;
  workspace moved = *residuals->ws;
  grown.graph = moved.graph;
  moved.model = &grown;
  moved.x = x;
  sizing *sizing = sizing_new(scratch, &moved);
  COPY(sizing->sizes + 1, sizes, moved.size);
  sizing_measure(sizing);
  for (int k = 0; k < residuals->roots.count; k++) magnitudes[k] = sizing->magnitudes[residuals->roots.items[k]];
  pool_free(scratch);
}

void places_append(pool *pool, int_list *places, const cdae_model *model, variable_kind kind, int first, int count) {
  for (int i = 0; i < count; i++) PUSH(pool, *places, model->layout.start[kind] + first + i);
}

node *written_imbalance(pool *pool, workspace *ws, int rows) {
  node *z = variables_of(pool, ws->graph, VAR_MULTIPLIER, 0, ws->m);
  for (int j = rows; j < ws->m; j++) z[j] = NODE_ZERO;
  return lagrange_imbalance(pool, ws->graph, &ws->model->written,
                            variables_of(pool, ws->graph, VAR_ACCELERATION, 0, ws->n), z);
}

node *written_constraint_accelerations(pool *pool, workspace *ws) {
  const equations *written = &ws->model->written;
  node *rows = CLONE(pool, node, written->bias, ws->m);
  entries_multiply(ws->graph, &written->jacobian, false, variables_of(pool, ws->graph, VAR_ACCELERATION, 0, ws->n),
                   rows);
  return rows;
}

node written_state_rate(const cdae_model *model, int i) {
  const mechanism *mechanism = model->mechanism;
  int motion = i - mechanism->states.count;
  return motion < 0 ? mechanism->states.items[i].rate : mechanism->motions.items[motion].rate;
}

node written_within_limits(workspace *ws, int index, node value) {
  const input *each = &ws->model->mechanism->inputs.items[index];
  return each->low == NO_NODE ? value : expr_min(ws->graph, expr_max(ws->graph, value, each->low), each->high);
}
