#include "model/workspace.h"

void nodes_append(pool *pool, node_list *list, const node *nodes, int count) {
  for (int i = 0; i < count; i++) PUSH(pool, *list, nodes[i]);
}

void nodes_append_entries(pool *pool, node_list *list, const entry_list *entries) {
  for (int k = 0; k < entries->count; k++) PUSH(pool, *list, entries->items[k].value);
}

pool *workspace_scratch(workspace *ws) {
  pool_free(ws->scratch);
  ws->scratch = NULL;
  return ws->scratch = pool_child(ws->pool);
}

kernel *workspace_kernel(workspace *ws, pool *pool, const node *roots, int count, bool hot) {
  return kernel_new(pool, &ws->engine, tape_build(pool, ws->graph, &ws->model->layout, roots, count), hot);
}

node_list model_dynamic_terms(pool *pool, const cdae_model *model) {
  node_list terms = {0};
  nodes_append(pool, &terms, model->live.force, model->n);
  nodes_append(pool, &terms, model->live.bias, model->m);
  nodes_append(pool, &terms, model->state_rates, model->state_count);
  nodes_append_entries(pool, &terms, &model->live.mass);
  return terms;
}

/* Appends the switches' arguments, the features' arguments, the stop condition and the leans. */
static void list_switching(workspace *ws, pool *scratch, node_list *roots) {
  const cdae_model *model = ws->model;
  node_list watched = {0};
  for (int i = 0; i < model->switches.count; i++) {
    PUSH(scratch, *roots, model->switches.items[i].argument);
    if (!model->switches.items[i].timed) PUSH(scratch, watched, LAST(*roots));
  }
  ws->features = bends_under(ws->pool, scratch, ws->graph, watched, roots);
  PUSH(scratch, *roots, model->stop);
  for (int i = 0; i < model->switches.count; i++) {
    const mode_switch *each = &model->switches.items[i];
    PUSH(scratch, *roots,
         each->structural && each->op == OP_SIGN && each->control != NO_NODE && each->control != each->slope
             ? each->slope
             : NODE_ZERO);
  }
}

void workspace_add_terms(workspace *ws) {
  const cdae_model *model = ws->model;
  pool *scratch = pool_child(ws->pool);
  const equations *live = &model->live;
  node_list roots = {0};
  nodes_append(scratch, &roots, live->violation, ws->m);
  nodes_append(scratch, &roots, live->violation_rate, ws->m);
  nodes_append_entries(scratch, &roots, &live->jacobian);
  ws->constraints = workspace_kernel(ws, ws->pool, roots.items, roots.count, false);
  ws->violation = NEW(ws->pool, double, roots.count);
  ws->violation_rate = ws->violation + ws->m;
  ws->jacobian = ws->violation_rate + ws->m;

  roots.count = 0;
  nodes_append_entries(scratch, &roots, &live->mass);
  nodes_append(scratch, &roots, live->force, ws->n);
  nodes_append(scratch, &roots, live->bias, ws->m);
  nodes_append(scratch, &roots, live->momentum, ws->n);
  nodes_append(scratch, &roots, (node[]){live->kinetic, live->potential}, 2);
  nodes_append(scratch, &roots, model->state_rates, model->state_count);
  if (model->mechanism->contacts.count) nodes_append(scratch, &roots, model->slips, ws->m);
  ws->dynamics = workspace_kernel(ws, ws->pool, roots.items, roots.count, false);
  ws->mass = NEW(ws->pool, double, roots.count);
  ws->force = ws->mass + live->mass.count;
  ws->bias = ws->force + ws->n;
  ws->momentum = ws->bias + ws->m;
  ws->energies = ws->momentum + ws->n;
  ws->state_rates = ws->energies + 2;
  ws->slips = ws->state_rates + model->state_count;
  ws->active = NEW(ws->pool, double, ws->m);
  for (int j = 0; j < ws->m; j++) ws->active[j] = 1;
  ws->enabled = NEW(ws->pool, double, model->mechanism->contacts.count);
  workspace_open_contacts(ws);
  if (model->reduction) {
    ws->pose = pose_new(ws->pool, model, &ws->engine, ws->x);
    ws->source_y = NEW(ws->pool, double, model->source->size);
  }
  pool_free(scratch);
}

void workspace_close(workspace *ws, int contact, bool closed) {
  int row = ws->model->mechanism->contacts.items[contact].row;
  for (int j = row; j < row + ws->model->mechanism->contacts.items[contact].rows; j++) {
    ws->inactive += (ws->active[j] != 0) - closed;
    ws->active[j] = closed;
  }
}

void workspace_open_contacts(workspace *ws) {
  const mechanism *mechanism = ws->model->mechanism;
  for (int i = 0; i < mechanism->contacts.count; i++)
    workspace_close(ws, i, mechanism->contacts.items[i].kind == CONTACT_WHILE && ws->enabled[i] != 0);
}

void workspace_mask_rows(const workspace *ws, double *violations) {
  for (int j = 0; ws->inactive && j < ws->m; j++)
    if (ws->active[j] == 0) violations[j] = violations[ws->m + j] = 0;
}

void workspace_constraints(workspace *ws) {
  const entry_list *jacobian = &ws->model->live.jacobian;
  workspace_all_rows(ws);
  workspace_mask_rows(ws, ws->violation);
  for (int k = 0; ws->inactive && k < jacobian->count; k++)
    if (ws->active[jacobian->items[k].row] == 0) ws->jacobian[k] = 0;
}

void workspace_dynamics(workspace *ws) {
  if (model_is_looped(ws->model)) pose_find_terms(ws->pose);
  kernel_run(ws->dynamics, ws->x, ws->mass);
}

const double *workspace_source_y(workspace *ws, const double *y) {
  if (!ws->pose) return y;
  pose_to_source(ws->pose, y, ws->source_y);
  return ws->source_y;
}

workspace *workspace_new(pool *owner, const cdae_model *model) {
  const int *start = model->layout.start;
  workspace *made = NEW(owner, workspace, 1);
  double *x = NEW(owner, double, start[VAR_KINDS]);
  *made = (workspace){.pool = owner,
                      .model = model,
                      .graph = graph_copy(owner, model->graph),
                      .engine = {.pool = owner, .version = 1},
                      .n = model->n,
                      .m = model->m,
                      .first_state = model->first_state,
                      .size = model->size,
                      .x = x,
                      .y = x + start[VAR_COORDINATE],
                      .slopes = x + start[VAR_ACCELERATION],
                      .z = x + start[VAR_MULTIPLIER],
                      .parameters = x + start[VAR_PARAMETER],
                      .settings = x + start[VAR_SETTING],
                      .modes = x + start[VAR_MODE],
                      .held = x + start[VAR_HELD],
                      .discretes = x + start[VAR_DISCRETE],
                      .draws = x + start[VAR_DRAW],
                      .work = x + start[VAR_WORK]};
  pool *scratch = pool_child(owner);
  node_list roots = {0};
  list_switching(made, scratch, &roots);
  made->switching = workspace_kernel(made, owner, roots.items, roots.count, false);
  made->arguments = NEW(owner, double, roots.count);
  made->stop = made->arguments + workspace_argument_count(made);
  made->leans = made->stop + 1;
  pool_free(scratch);
  return made;
}

void workspace_call_laws(workspace *ws, const double *due) {
  /* Below this, as in the far tail of a pulse, a tolerance on the motion would underflow. */
  const double least_law = 1e-150;
  const cdae_model *model = ws->model;
  const double *y = NULL;
  for (int i = 0; i < ws->callbacks.count; i++) {
    const callback *each = &ws->callbacks.items[i];
    bool sampled = model->mechanism->inputs.items[each->first].period != NO_NODE;
    if (due ? !sampled || due[each->first] > just_after(ws->x[0]) : sampled) continue;
    if (!y) y = workspace_source_y(ws, ws->y);
    double *values = ws->held + model->held.replacement + each->first;
    each->law(each->user, ws->x[0], y, y + model->source->n, y + model->source->first_state, values);
    for (int k = 0; each->is_opaque && k < each->count; k++)
      if (fabs(values[k]) < least_law) values[k] = 0;
  }
}

void workspace_mass_diagonal(const workspace *ws, double *diagonal) {
  const entry_list *mass = &ws->model->live.mass;
  ZERO(diagonal, ws->n);
  for (int k = 0; k < mass->count; k++)
    if (mass->items[k].row == mass->items[k].column) diagonal[mass->items[k].row] = fabs(ws->mass[k]);
}

double workspace_mode_at(const workspace *ws, int i, double argument) {
  const mode_switch *each = &ws->model->switches.items[i];
  return op_apply(each->op, argument, each->table, ws->graph->data.items);
}

static bool classify_once(workspace *ws, bool timed) {
  double t = ws->x[0];
  bool changed = false;
  ws->x[0] = timed ? just_after(t) : t;
  workspace_switching(ws);
  ws->x[0] = t;
  for (int i = 0; i < ws->model->switches.count; i++) {
    const mode_switch *each = &ws->model->switches.items[i];
    if (each->timed != timed || each->is_guard) continue;
    double mode = workspace_mode_at(ws, i, ws->arguments[i] == 0 ? ws->leans[i] : ws->arguments[i]);
    changed |= !same_mode(mode, ws->modes[i]);
    ws->modes[i] = mode;
  }
  return changed;
}

/* An argument holds only earlier modes, so each pass settles at least one more. */
void workspace_classify(workspace *ws, bool only_timed) {
  bool changed = true;
  for (int pass = 0; changed && pass < ws->model->switches.count; pass++) {
    changed = classify_once(ws, true);
    if (!only_timed) changed |= classify_once(ws, false);
  }
}
