#include "solve/assembly/stance.h"

#include "expr/build.h"
#include "mech/bodies.h"

/* Keeps rounding out of the multipliers of redundant rows. */
static const double damping = 1e-14;

static node_list measures_of(pool *pool, const mechanism *mechanism, graph *graph, bool rates) {
  node_list measures = {0};
  for (int i = 0; i < mechanism->bodies.count; i++)
    nodes_append(pool, &measures, rates ? mechanism->bodies.items[i].omega.at : mechanism->bodies.items[i].rpy.at, 3);
  for (int i = 0; i < mechanism->joints.count; i++) {
    const joint *each = &mechanism->joints.items[i];
    if (each->kind != JOINT_SPHERICAL) continue;
    body a = body_at(mechanism, each->a);
    body b = body_at(mechanism, each->b);
    quaternion turn = rates ? (quaternion){NODE_ZERO, triple_sub(graph, b.omega, a.omega)}
                            : quaternion_between(graph, a.attitude, b.attitude);
    if (!rates) PUSH(pool, measures, turn.w);
    nodes_append(pool, &measures, turn.v.at, 3);
  }
  return measures;
}

/* The rows of .rpy compare quaternions, so that they neither wrap round nor lock. */
static node *extra_rows(pool *pool, const mechanism *mechanism, graph *graph, const node_list *measures, bool rates) {
  node *rows = variables_of(pool, graph, VAR_WORK, 0, measures->count);
  for (int k = 0; k < measures->count; k++) rows[k] = expr_sub(graph, measures->items[k], rows[k]);
  for (int i = 0; i < mechanism->bodies.count && !rates; i++) {
    quaternion named = quaternion_from_rpy(graph, triple_of_variables(graph, VAR_WORK, 3 * i));
    quaternion error = quaternion_between(graph, named, mechanism->bodies.items[i].attitude);
    COPY(rows + 3L * i, error.v.at, 3);
  }
  return rows;
}

stance *stance_new(pool *owner, workspace *ws, bool rates) {
  const cdae_model *model = ws->model;
  pool *scratch = pool_child(owner);
  node_list roots = measures_of(scratch, model->mechanism, ws->graph, rates);
  int extras = roots.count;
  const node *rows = extra_rows(scratch, model->mechanism, ws->graph, &roots, rates);
  layout columns = {.start[VAR_WORK] = ws->n};
  entry_list slopes = expr_jacobian(scratch, ws->graph, rows, extras,
                                    (rates ? ON(VAR_RATE) : ON(VAR_COORDINATE)) | ON(VAR_WORK), &columns);
  nodes_append(scratch, &roots, rows, extras);
  nodes_append_entries(scratch, &roots, &slopes);
  stance *made = NEW(owner, stance, 1);
  *made = (stance){
      .pool = owner, .ws = ws, .rates = rates, .extras = extras, .size = ws->n + extras, .rows = ws->m + extras};
  made->kernel = workspace_kernel(ws, owner, roots.items, roots.count, false);
  made->terms = NEW(owner, double, roots.count);
  for (int k = 0; k < model->live.jacobian.count; k++)
    PUSH(owner, made->pattern, (position){model->live.jacobian.items[k].row, model->live.jacobian.items[k].column});
  for (int k = 0; k < slopes.count; k++)
    PUSH(owner, made->pattern, (position){ws->m + slopes.items[k].row, slopes.items[k].column});
  made->jacobian = NEW(owner, double, made->pattern.count);
  made->entries = NEW(owner, double, made->size + made->rows + 2L * made->pattern.count);
  made->u = NEW(owner, double, made->size);
  made->units = NEW(owner, double, made->size);
  made->weights = NEW(owner, double, made->size);
  made->misses = NEW(owner, double, made->rows);
  made->row_scales = NEW(owner, double, made->rows);
  made->ignored = NEW(owner, bool, made->rows);
  made->x = NEW(owner, double, made->size + made->rows);
  pool_free(scratch);
  return made;
}

void stance_read(stance *stance) {
  workspace *ws = stance->ws;
  kernel_run(stance->kernel, ws->x, stance->terms);
  COPY(stance->u, ws->y + (stance->rates ? ws->n : 0), ws->n);
  COPY(stance->u + ws->n, stance->terms, stance->extras);
}

void stance_evaluate(stance *stance) {
  workspace *ws = stance->ws;
  int given = ws->model->live.jacobian.count;
  COPY(ws->y + (stance->rates ? ws->n : 0), stance->u, ws->n);
  COPY(ws->work, stance->u + ws->n, stance->extras);
  workspace_classify(ws, false);
  workspace_constraints(ws);
  kernel_run(stance->kernel, ws->x, stance->terms);
  COPY(stance->misses, stance->rates ? ws->violation_rate : ws->violation, ws->m);
  COPY(stance->misses + ws->m, stance->terms + stance->extras, stance->extras);
  COPY(stance->jacobian, ws->jacobian, given);
  COPY(stance->jacobian + given, stance->terms + 2L * stance->extras, stance->pattern.count - given);
  for (int j = 0; j < stance->rows; j++)
    if (stance->ignored[j]) stance->misses[j] = 0;
}

/* A row on positions changes with a quaternion by twice the lever. */
double stance_lever(const stance *stance) {
  const cdae_model *model = stance->ws->model;
  const entry_list *jacobian = &model->live.jacobian;
  double longest = 0;
  for (int k = 0, end = 0; k < jacobian->count; k = end) {
    int row = jacobian->items[k].row;
    bool on_positions = false;
    double lever = 0;
    for (end = k; end < jacobian->count && jacobian->items[end].row == row; end++) {
      role role = model->mechanism->coordinates.items[jacobian->items[end].column].role;
      on_positions |= role == ROLE_CENTRE;
      if (role == ROLE_ATTITUDE) lever = larger(fabs(stance->jacobian[end]) / 2, lever);
    }
    if (on_positions && model->mechanism->constraints.items[row].inner) longest = larger(lever, longest);
  }
  return longest;
}

void stance_scale_rows(stance *stance) {
  double *scales = stance->row_scales;
  ZERO(scales, stance->rows);
  for (int k = 0; k < stance->pattern.count; k++) {
    position each = stance->pattern.items[k];
    scales[each.row] = larger(fabs(stance->jacobian[k]) * stance->units[each.column], scales[each.row]);
  }
  for (int j = 0; j < stance->rows; j++) scales[j] = stance->ignored[j] ? 0 : scales[j] > 0 ? 1 / scales[j] : 1;
}

static lu *new_solver(const stance *stance) {
  pattern whole = {0};
  for (int i = 0; i < stance->size + stance->rows; i++) PUSH(stance->pool, whole, (position){i, i});
  for (int k = 0; k < stance->pattern.count; k++) {
    position each = stance->pattern.items[k];
    PUSH(stance->pool, whole, (position){stance->size + each.row, each.column});
    PUSH(stance->pool, whole, (position){each.column, stance->size + each.row});
  }
  return lu_new_off_diagonal(stance->pool, stance->size + stance->rows, &whole);
}

bool stance_factor(stance *stance) {
  if (!stance->lu) stance->lu = new_solver(stance);
  stance_scale_rows(stance);
  double *entry = stance->entries;
  for (int i = 0; i < stance->size; i++) *entry++ = stance->weights[i] > 0 ? stance->weights[i] : 1;
  for (int j = 0; j < stance->rows; j++) *entry++ = -damping;
  for (int k = 0; k < stance->pattern.count; k++, entry += 2) {
    position each = stance->pattern.items[k];
    bool counts = stance->weights[each.column] > 0 && !stance->ignored[each.row];
    entry[0] = entry[1] = counts ? stance->jacobian[k] * stance->units[each.column] * stance->row_scales[each.row] : 0;
  }
  bool factored = lu_factor(stance->lu, stance->entries);
  lu_check_memory(stance->lu);
  return factored;
}

void stance_solve(stance *stance) { lu_solve(stance->lu, stance->x); }
