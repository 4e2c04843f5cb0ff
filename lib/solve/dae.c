#include "solve/dae.h"

#include "expr/build.h"
#include "solve/fuse.h"

static node if_kept(const plant *plant, int row, node kept, node dropped) {
  return expr_if(plant->graph, plant_setting(plant, plant->model->settings.kept + row), kept, dropped);
}

node_list dae_balance(pool *pool, plant *plant, form form) {
  const cdae_model *model = plant->model;
  graph *graph = plant->graph;
  const node *a = variables_of(pool, graph, VAR_ACCELERATION, 0, plant->n);
  const node *z = variables_of(pool, graph, VAR_MULTIPLIER, 0, plant->m);
  node_list rows = {0};
  nodes_append(pool, &rows, lagrange_imbalance(pool, graph, &model->live, a, z), plant->n);
  for (int i = 0; i < model->state_count; i++) {
    int motion = i - model->mechanism->states.count;
    node rate =
        motion < 0 ? graph_variable(graph, VAR_STATE_RATE, i) : graph_variable(graph, VAR_MOTION_ACCELERATION, motion);
    PUSH(pool, rows, expr_sub(graph, rate, model->state_rates[i]));
  }
  node *held = form_is_index1(form) ? fuse_feedback(pool, plant, form_feeds_back(form))
                                    : CLONE(pool, node, model->live.violation_rate, plant->m);
  if (form_is_index1(form)) entries_multiply(graph, &model->live.jacobian, false, a, held);
  for (int j = 0; j < plant->m; j++) {
    if (form == FORM_INDEX3 && !model->mechanism->constraints.items[j].nonholonomic) held[j] = model->live.violation[j];
    PUSH(pool, rows, if_kept(plant, j, held[j], z[j]));
  }
  return rows;
}

/* The work variables hold q', then v' (index 1) or nothing, then the second multipliers. */
static node_list residual_rows(pool *pool, plant *plant, form form) {
  const cdae_model *model = plant->model;
  graph *graph = plant->graph;
  int n = plant->n;
  const node *work = variables_of(pool, graph, VAR_WORK, 0, 2 * n + plant->m);
  node *velocities = variables_of(pool, graph, VAR_RATE, 0, n);
  node *second = NEW(pool, node, plant->m);
  for (int j = 0; j < plant->m && form == FORM_GGL; j++)
    if (!model->mechanism->constraints.items[j].nonholonomic) second[j] = work[2 * n + j];
  entries_multiply(graph, &model->live.jacobian, true, second, velocities);

  node_list rows = {0};
  for (int i = 0; i < n; i++) PUSH(pool, rows, expr_sub(graph, work[i], velocities[i]));
  node_list balance = dae_balance(pool, plant, form);
  nodes_append(pool, &rows, balance.items, balance.count);
  for (int i = 0; i < n && form_is_index1(form); i++)
    PUSH(pool, rows, expr_sub(graph, work[n + i], graph_variable(graph, VAR_ACCELERATION, i)));
  for (int j = 0; j < plant->m && form == FORM_GGL; j++)
    PUSH(pool, rows, second[j] == NODE_ZERO ? work[2 * n + j] : if_kept(plant, j, model->live.violation[j], second[j]));
  return rows;
}

static void find_slots(pool *pool, dae *dae) {
  const plant *plant = dae->plant;
  const int *start = plant->model->layout.start;
  int n = plant->n;
  dae->slots = NEW(pool, int, dae->size);
  dae->rate_slots = NEW(pool, int, dae->size);
  for (int i = 0; i < dae->size; i++) {
    int beyond = i - plant->size - plant->m;
    dae->slots[i] = i < plant->size ? start[VAR_COORDINATE] + i
                    : beyond < 0    ? start[VAR_MULTIPLIER] + i - plant->size
                                 : beyond + (dae->form == FORM_GGL ? start[VAR_WORK] + 2 * n : start[VAR_ACCELERATION]);
    bool in_work = i < n || (i < 2 * n && form_is_index1(dae->form));
    dae->rate_slots[i] = in_work ? start[VAR_WORK] + i : i < plant->size ? start[VAR_ACCELERATION] + i - n : -1;
  }
}

dae *dae_new(pool *owner, plant *plant, form form, bool hot) {
  const layout *layout = &plant->model->layout;
  pool *scratch = pool_child(owner);
  node_list rows = residual_rows(scratch, plant, form);
  dae *made = NEW(owner, dae, 1);
  *made = (dae){.plant = plant,
                .form = form,
                .size = rows.count,
                .residual = plant_kernel(plant, owner, rows.items, rows.count, hot)};
  find_slots(owner, made);
  int *unknown_at = NEW(scratch, int, layout->start[VAR_KINDS]);
  for (int i = 0; i < made->size; i++) {
    unknown_at[made->slots[i]] = i;
    if (made->rate_slots[i] >= 0) unknown_at[made->rate_slots[i]] = i;
  }
  entry_list entries = expr_jacobian(scratch, plant->graph, rows.items, rows.count, ON_SOLVED | ON(VAR_WORK), layout);
  made->by_rate = NEW(owner, bool, entries.count);
  for (int k = 0; k < entries.count; k++) {
    int unknown = unknown_at[entries.items[k].column];
    PUSH(owner, made->pattern, (position){entries.items[k].row, unknown});
    made->by_rate[k] = made->rate_slots[unknown] == entries.items[k].column;
  }
  rows.count = 0;
  nodes_append_entries(scratch, &rows, &entries);
  made->jacobian = plant_kernel(plant, owner, rows.items, rows.count, hot);
  pool_free(scratch);
  return made;
}

/* In index 3, the rates are one derivative away from the constraints, and so is the integral of a multiplier. */
bool dae_is_tested(const dae *dae, int index) {
  const plant *plant = dae->plant;
  if (index >= plant->size) return false;
  if (dae->form != FORM_INDEX3 || plant->m == 0 || index < plant->n) return true;
  return index >= 2 * plant->n && !graph_depends(plant->graph, plant->model->state_rates[index - 2 * plant->n],
                                                 ON(VAR_ACCELERATION) | ON(VAR_MULTIPLIER));
}

void dae_start(const dae *dae, const double *state, const double *results, double *y, double *yp) {
  const plant *plant = dae->plant;
  int n = plant->n;
  ZERO(y, dae->size);
  ZERO(yp, dae->size);
  COPY(y, state, plant->size);
  COPY(y + plant->size, results + plant->size - n, plant->m);
  if (form_is_index1(dae->form)) COPY(y + plant->size + plant->m, results, n);
  COPY(yp, state + n, n);
  COPY(yp + n, results, plant->size - n);
}

static void load(const dae *dae, double t, const double *y, const double *yp) {
  plant *plant = dae->plant;
  plant_load(plant, t, y);
  for (int i = 0; i < dae->size; i++) {
    plant->x[dae->slots[i]] = y[i];
    if (dae->rate_slots[i] >= 0) plant->x[dae->rate_slots[i]] = yp[i];
  }
}

bool dae_residual(dae *dae, double t, const double *y, const double *yp, double *residual) {
  load(dae, t, y, yp);
  kernel_run(dae->residual, dae->plant->x, residual);
  return all_finite(residual, dae->size);
}

void dae_jacobian(dae *dae, double t, double cj, const double *y, const double *yp, double *values) {
  load(dae, t, y, yp);
  kernel_run(dae->jacobian, dae->plant->x, values);
  for (int k = 0; k < dae->pattern.count; k++)
    values[k] = !isfinite(values[k]) ? 0 : dae->by_rate[k] ? cj * values[k] : values[k];
}
