#include "solve/dynamics/dae.h"

#include "expr/build.h"
#include "solve/dynamics/fuse.h"

/* A redundant row is dropped by a setting, so one kernel serves for any choice of rows. */
static node if_kept(const workspace *ws, int row, node kept, node dropped) {
  return expr_if(ws->graph, workspace_setting(ws, ws->model->settings.kept + row), kept, dropped);
}

/* Here the multipliers are unknowns, so a limit of friction reads them itself. */
static void put_in_limits(pool *pool, workspace *ws, node_list *rows) {
  const cdae_model *model = ws->model;
  if (model->mechanism->contacts.count == 0) return;
  rewriter *loaded = rewriter_new(pool, ws->graph, ON(VAR_HELD));
  for (int i = 0; i < model->mechanism->contacts.count; i++)
    if (model->contacts[i].is_loaded)
      map_set(&loaded->done, graph_variable(ws->graph, VAR_HELD, model->held.limit + i), model->contacts[i].limit);
  for (int k = 0; k < rows->count; k++) rows->items[k] = rewrite(loaded, rows->items[k]);
}

node_list dae_balance(pool *pool, workspace *ws, form form) {
  const cdae_model *model = ws->model;
  graph *graph = ws->graph;
  const node *a = variables_of(pool, graph, VAR_ACCELERATION, 0, ws->n);
  node *z = variables_of(pool, graph, VAR_MULTIPLIER, 0, ws->m);
  for (int j = 0; j < ws->m; j++) z[j] = expr_sub(graph, z[j], model->slips[j]); /* which the force holds already */
  node_list rows = {0};
  nodes_append(pool, &rows, lagrange_imbalance(pool, graph, &model->live, a, z), ws->n);
  for (int i = 0; i < model->state_count; i++) {
    int motion = i - model->mechanism->states.count;
    node rate =
        motion < 0 ? graph_variable(graph, VAR_STATE_RATE, i) : graph_variable(graph, VAR_MOTION_ACCELERATION, motion);
    PUSH(pool, rows, expr_sub(graph, rate, model->state_rates[i]));
  }
  node *held = form_is_index1(form) ? fuse_feedback(pool, ws, form_feeds_back(form))
                                    : CLONE(pool, node, model->live.violation_rate, ws->m);
  if (form_is_index1(form)) entries_multiply(graph, &model->live.jacobian, false, a, held);
  for (int j = 0; j < ws->m; j++) {
    if (form == FORM_INDEX3 && model_is_holonomic(model, j)) held[j] = model->live.violation[j];
    PUSH(pool, rows, if_kept(ws, j, held[j], z[j]));
  }
  put_in_limits(pool, ws, &rows);
  return rows;
}

/* The rows of F: q' - v (less G^T mu in ggl), then dae_balance, and then v' - a (index 1) or C (ggl). The workspace's
 * work variables hold q', v' and mu. */
static node_list residual_rows(pool *pool, workspace *ws, form form) {
  const cdae_model *model = ws->model;
  graph *graph = ws->graph;
  int n = ws->n;
  const node *work = variables_of(pool, graph, VAR_WORK, 0, 2 * n + ws->m);
  node *velocities = variables_of(pool, graph, VAR_RATE, 0, n);
  node *second = NEW(pool, node, ws->m);
  for (int j = 0; j < ws->m && form == FORM_GGL; j++)
    if (model_is_holonomic(model, j)) second[j] = work[2 * n + j];
  entries_multiply(graph, &model->live.jacobian, true, second, velocities);

  node_list rows = {0};
  for (int i = 0; i < n; i++) PUSH(pool, rows, expr_sub(graph, work[i], velocities[i]));
  node_list balance = dae_balance(pool, ws, form);
  nodes_append(pool, &rows, balance.items, balance.count);
  for (int i = 0; i < n && form_is_index1(form); i++)
    PUSH(pool, rows, expr_sub(graph, work[n + i], graph_variable(graph, VAR_ACCELERATION, i)));
  for (int j = 0; j < ws->m && form == FORM_GGL; j++)
    PUSH(pool, rows, second[j] == NODE_ZERO ? work[2 * n + j] : if_kept(ws, j, model->live.violation[j], second[j]));
  return rows;
}

static void find_slots(pool *pool, dae *dae) {
  const workspace *ws = dae->ws;
  const int *start = ws->model->layout.start;
  int n = ws->n;
  dae->slots = NEW(pool, int, dae->size);
  dae->rate_slots = NEW(pool, int, dae->size);
  for (int i = 0; i < dae->size; i++) {
    int beyond = i - ws->size - ws->m;
    dae->slots[i] = i < ws->size ? start[VAR_COORDINATE] + i
                    : beyond < 0 ? start[VAR_MULTIPLIER] + i - ws->size
                                 : beyond + (dae->form == FORM_GGL ? start[VAR_WORK] + 2 * n : start[VAR_ACCELERATION]);
    bool in_work = i < n || (i < 2 * n && form_is_index1(dae->form));
    dae->rate_slots[i] = in_work ? start[VAR_WORK] + i : i < ws->size ? start[VAR_ACCELERATION] + i - n : -1;
  }
}

/* The error estimate of an unknown of index 2 or 3 does not fall with the step as IDA expects, so it is left out. Those
 * are z and mu; and in index3, the rates and any state that integrates an acceleration or a multiplier. */
bool dae_is_tested(const dae *dae, int index) {
  const workspace *ws = dae->ws;
  if (index >= ws->size) return false;
  if (dae->form != FORM_INDEX3 || ws->m == 0 || index < ws->n) return true;
  return index >= ws->first_state &&
         !graph_depends(ws->graph, ws->model->state_rates[index - ws->first_state], ON_RESULTS);
}

dae *dae_new(pool *owner, workspace *ws, form form, bool hot) {
  const layout *layout = &ws->model->layout;
  pool *scratch = pool_child(owner);
  node_list rows = residual_rows(scratch, ws, form);
  dae *made = NEW(owner, dae, 1);
  *made = (dae){
      .ws = ws, .form = form, .size = rows.count, .residual = workspace_kernel(ws, owner, rows.items, rows.count, hot)};
  find_slots(owner, made);
  int *unknown_at = NEW(scratch, int, layout->start[VAR_KINDS]);
  for (int i = 0; i < made->size; i++) {
    unknown_at[made->slots[i]] = i;
    if (made->rate_slots[i] >= 0) unknown_at[made->rate_slots[i]] = i;
  }
  entry_list entries = expr_jacobian(scratch, ws->graph, rows.items, rows.count, ON_SOLVED | ON(VAR_WORK), layout);
  made->by_rate = NEW(owner, bool, entries.count);
  for (int k = 0; k < entries.count; k++) {
    int unknown = unknown_at[entries.items[k].column];
    PUSH(owner, made->pattern, (position){entries.items[k].row, unknown});
    made->by_rate[k] = made->rate_slots[unknown] == entries.items[k].column;
  }
  rows.count = 0;
  nodes_append_entries(scratch, &rows, &entries);
  made->jacobian = workspace_kernel(ws, owner, rows.items, rows.count, hot);
  pool_free(scratch);
  return made;
}

void dae_start(const dae *dae, const double *state, const double *results, double *y, double *yp) {
  const workspace *ws = dae->ws;
  int n = ws->n;
  ZERO(y, dae->size);
  ZERO(yp, dae->size);
  COPY(y, state, ws->size);
  COPY(y + ws->size, results + ws->size - n, ws->m);
  if (form_is_index1(dae->form)) COPY(y + ws->size + ws->m, results, n);
  COPY(yp, state + n, n);
  COPY(yp + n, results, ws->size - n);
}

void dae_results(const dae *dae, const double *y, const double *yp, double *results) {
  const workspace *ws = dae->ws;
  COPY(results, yp + ws->n, ws->size - ws->n);
  COPY(results + ws->size - ws->n, y + ws->size, ws->m);
}

static void load(const dae *dae, double t, const double *y, const double *yp) {
  workspace *ws = dae->ws;
  workspace_load(ws, t, y);
  for (int i = 0; i < dae->size; i++) {
    ws->x[dae->slots[i]] = y[i];
    if (dae->rate_slots[i] >= 0) ws->x[dae->rate_slots[i]] = yp[i];
  }
}

bool dae_residual(dae *dae, double t, const double *y, const double *yp, double *residual) {
  load(dae, t, y, yp);
  kernel_run(dae->residual, dae->ws->x, residual);
  return all_finite(residual, dae->size);
}

void dae_jacobian(dae *dae, double t, double cj, const double *y, const double *yp, double *values) {
  load(dae, t, y, yp);
  kernel_run(dae->jacobian, dae->ws->x, values);
  for (int k = 0; k < dae->pattern.count; k++)
    values[k] = !isfinite(values[k]) ? 0 : dae->by_rate[k] ? cj * values[k] : values[k];
}
