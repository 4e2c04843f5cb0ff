#include "study/control/residuals.h"

#include "expr/build.h"

static unsigned kind_at(const layout *layout, int place) {
  unsigned kind = 0;
  while (layout->start[kind + 1] <= place) kind++;
  return kind;
}

residuals *residuals_new(pool *owner, plant *plant, node_list rows, int_list unknowns, bool hot) {
  const layout *layout = &plant->model->layout;
  pool *scratch = pool_child(owner);
  int *columns = NEW(scratch, int, layout->start[VAR_KINDS]); /* plus 1 */
  unsigned mask = 0;
  for (int j = 0; j < unknowns.count; j++) {
    columns[unknowns.items[j]] = j + 1;
    mask |= ON(kind_at(layout, unknowns.items[j]));
  }
  residuals *made = NEW(owner, residuals, 1);
  *made = (residuals){.plant = plant, .count = rows.count, .unknowns = unknowns};
  nodes_append(owner, &made->roots, rows.items, rows.count);
  entry_list jacobian = expr_jacobian(scratch, plant->graph, rows.items, rows.count, mask, layout);
  for (int k = 0; k < jacobian.count; k++) {
    entry each = jacobian.items[k];
    if (!columns[each.column]) continue;
    PUSH(owner, made->pattern, (position){each.row, columns[each.column] - 1});
    PUSH(owner, made->roots, each.value);
  }
  pool_free(scratch);
  made->kernel = plant_kernel(plant, owner, made->roots.items, made->roots.count, hot);
  made->misses = NEW(owner, double, made->roots.count);
  made->entries = made->misses + rows.count;
  return made;
}

/* A sizing reads the model's graph and the plant's variables, so it is shown stand-ins that have ours. */
void residuals_measure(const residuals *residuals, pool *owner, double *x, const double *sizes, double *magnitudes) {
  pool *scratch = pool_child(owner);
  cdae_model grown = *residuals->plant->model;
  plant moved = *residuals->plant;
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

node *written_imbalance(pool *pool, plant *plant, int rows) {
  node *z = variables_of(pool, plant->graph, VAR_MULTIPLIER, 0, plant->m);
  for (int j = rows; j < plant->m; j++) z[j] = NODE_ZERO;
  return lagrange_imbalance(pool, plant->graph, &plant->model->written,
                            variables_of(pool, plant->graph, VAR_ACCELERATION, 0, plant->n), z);
}

node *written_constraint_accelerations(pool *pool, plant *plant) {
  const equations *written = &plant->model->written;
  node *rows = CLONE(pool, node, written->bias, plant->m);
  entries_multiply(plant->graph, &written->jacobian, false,
                   variables_of(pool, plant->graph, VAR_ACCELERATION, 0, plant->n), rows);
  return rows;
}

node written_state_rate(const cdae_model *model, int i) {
  const mechanism *mechanism = model->mechanism;
  int motion = i - mechanism->states.count;
  return motion < 0 ? mechanism->states.items[i].rate : mechanism->motions.items[motion].rate;
}

node written_within_limits(plant *plant, int index, node value) {
  const input *each = &plant->model->mechanism->inputs.items[index];
  return each->low == NO_NODE ? value : expr_min(plant->graph, expr_max(plant->graph, value, each->low), each->high);
}
