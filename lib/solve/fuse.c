#include "solve/fuse.h"

#include "expr/build.h"
#include "expr/phases.h"
#include "solve/eliminate.h"
#include "solve/saddle.h"

/* Beyond this many multiplications for each unknown, or in all, a factorisation is left to LAPACK or KLU. */
static const double work_per_unknown = 1500, most_work = 2.5e6;

/* Factors [H G^T; G 0] over the rows in use; another row has a pivot of its own. The plan is NULL if too large. */
static factored factor_saddle(pool *pool, const plant *plant, const entry_list *lower, const bool *used) {
  const entry_list *whole = &plant->model->live.jacobian;
  int size = plant->n + plant->m;
  entry_list rows = {0};
  for (int k = 0; k < whole->count; k++)
    if (used[whole->items[k].row]) PUSH(pool, rows, whole->items[k]);
  pattern pattern = saddle_pattern(pool, plant, lower, &rows);
  const ldl_plan *plan = ldl_analyse(pool, plant->n, size, &pattern, smaller(work_per_unknown * size, most_work));
  if (!plan) return (factored){0};
  node_list values = {0};
  for (int i = 0; i < size; i++) PUSH(pool, values, i < plant->n || used[i - plant->n] ? NODE_ZERO : NODE_ONE);
  nodes_append_entries(pool, &values, lower);
  nodes_append_entries(pool, &values, &rows);
  return eliminate_factor(pool, plant->graph, plan, values.items);
}

node *fuse_feedback(pool *pool, plant *plant, bool feeds_back) {
  graph *graph = plant->graph;
  const equations *live = &plant->model->live;
  node *rows = CLONE(pool, node, live->bias, plant->m);
  node twice_alpha = plant_setting(plant, plant->model->settings.alpha);
  node beta = plant_setting(plant, plant->model->settings.beta);
  twice_alpha = graph_intern(graph, OP_ADD, twice_alpha, twice_alpha); /* kept whole, so that it is computed once */
  for (int j = 0; j < plant->m && feeds_back; j++) {
    rows[j] = expr_add(graph, rows[j], expr_mul(graph, twice_alpha, live->violation_rate[j]));
    rows[j] = expr_add(graph, rows[j], expr_mul(graph, expr_mul(graph, beta, beta), live->violation[j]));
  }
  return rows;
}

entry_list fuse_augmented_mass(pool *pool, plant *plant, const bool *augmented) {
  const equations *live = &plant->model->live;
  const entry *g = live->jacobian.items;
  entry_list lower = {0};
  for (int k = 0; k < live->mass.count; k++) PUSH(pool, lower, live->mass.items[k]);
  for (int k = 0; k < live->jacobian.count; k++) {
    if (!augmented[g[k].row]) continue;
    node weighted = expr_mul(plant->graph, plant_setting(plant, plant->model->settings.penalty + g[k].row), g[k].value);
    for (int other = k; other >= 0 && g[other].row == g[k].row; other--)
      PUSH(pool, lower, (entry){g[k].column, g[other].column, expr_mul(plant->graph, weighted, g[other].value)});
  }
  return lower;
}

/* A joint's coordinate that has no mass and lies in its own row alone is a 2 by 2 pivot with that row: its force gives
 * the multiplier beforehand, and the row gives its acceleration afterwards. For each row, that entry of G, or -1. */
static int *carried_entries(pool *pool, const plant *plant, const bool *kept) {
  const equations *live = &plant->model->live;
  int *uses = NEW(pool, int, plant->n);
  for (int k = 0; k < live->mass.count; k++) uses[live->mass.items[k].row] = uses[live->mass.items[k].column] = 2;
  for (int k = 0; k < live->jacobian.count; k++) uses[live->jacobian.items[k].column]++;
  int *carried = NEW(pool, int, plant->m);
  for (int j = 0; j < plant->m; j++) carried[j] = -1;
  for (int k = 0; k < live->jacobian.count; k++) {
    entry each = live->jacobian.items[k];
    bool of_joint = plant->model->mechanism->coordinates.items[each.column].role >= ROLE_ANGLE;
    if (of_joint && uses[each.column] == 1 && kept[each.row]) carried[each.row] = k;
  }
  return carried;
}

/* Puts the accelerations of the carried coordinates, and the multipliers of their rows, into the solution. */
static void finish_carried(pool *pool, const plant *plant, const int *carried, const node *feedback, const node *known,
                           node *x) {
  const entry_list *jacobian = &plant->model->live.jacobian;
  node *misses = CLONE(pool, node, feedback, plant->m);
  for (int k = 0; k < jacobian->count; k++) {
    entry each = jacobian->items[k];
    if (carried[each.row] >= 0 && carried[each.row] != k)
      misses[each.row] = expr_add(plant->graph, misses[each.row], expr_mul(plant->graph, each.value, x[each.column]));
  }
  for (int j = 0; j < plant->m; j++) {
    if (carried[j] < 0) continue;
    entry own = jacobian->items[carried[j]];
    x[own.column] = expr_neg(plant->graph, expr_div(plant->graph, misses[j], own.value));
    x[plant->n + j] = expr_neg(plant->graph, known[j]);
  }
}

/* [M G^T; G 0] [a; -z] = [force; -feedback] */
node_list fuse_dynamics(pool *pool, plant *plant, fusion fusion) {
  const cdae_model *model = plant->model;
  graph *graph = plant->graph;
  int n = plant->n;
  node_list out = {0};
  const entry *g = model->live.jacobian.items;
  const int *carried = carried_entries(pool, plant, fusion.kept);
  bool *kept = NEW(pool, bool, plant->m);
  bool *augmented = NEW(pool, bool, plant->m);
  for (int j = 0; j < plant->m; j++) {
    kept[j] = fusion.kept[j] && carried[j] < 0;
    augmented[j] = fusion.augmented[j] && carried[j] < 0;
  }
  entry_list lower = fuse_augmented_mass(pool, plant, augmented);
  for (int j = 0; j < plant->m; j++)
    if (carried[j] >= 0) PUSH(pool, lower, (entry){g[carried[j]].column, g[carried[j]].column, NODE_ONE});
  factored matrix = factor_saddle(pool, plant, &lower, kept);
  if (!matrix.plan) return out;

  const node *feedback = fuse_feedback(pool, plant, fusion.feeds_back);
  node *b = NEW(pool, node, n + plant->m);
  node *known = NEW(pool, node, plant->m); /* parts of z */
  COPY(b, share_phases(pool, graph, model->live.force, n), n);
  for (int j = 0; j < plant->m; j++) {
    if (kept[j]) b[n + j] = expr_neg(graph, feedback[j]);
    if (carried[j] >= 0) known[j] = expr_neg(graph, expr_div(graph, b[g[carried[j]].column], g[carried[j]].value));
    if (augmented[j]) known[j] = expr_mul(graph, plant_setting(plant, model->settings.penalty + j), b[n + j]);
  }
  entries_multiply(graph, &model->live.jacobian, true, known, b);
  eliminate_solve(pool, &matrix, b);
  finish_carried(pool, plant, carried, feedback, known, b);

  rewriter *solved = rewriter_new(pool, graph, ON(VAR_ACCELERATION) | ON(VAR_MULTIPLIER));
  for (int i = 0; i < n + plant->m; i++) {
    if (i >= n) b[i] = expr_neg(graph, b[i]);
    if (model->state_count)
      map_set(&solved->done,
              i < n ? graph_variable(graph, VAR_ACCELERATION, i) : graph_variable(graph, VAR_MULTIPLIER, i - n), b[i]);
  }
  nodes_append(pool, &out, b, n);
  nodes_append(pool, &out, rewrite_all(solved, pool, model->state_rates, model->state_count), model->state_count);
  nodes_append(pool, &out, b + n, plant->m);
  for (int j = 0; j < plant->m; j++) {
    node pivot = matrix.factor[matrix.plan->step[n + j]];
    PUSH(pool, out, graph_without_sign(graph, pivot));
  }
  return out;
}

/* Moves the variables of one kind against `misses`, and returns what puts the moved values into an expression. */
static rewriter *correct(pool *pool, const plant *plant, const factored *matrix, const bool *used, const node *misses,
                         variable_kind kind, node_list *out) {
  graph *graph = plant->graph;
  node *b = NEW(pool, node, plant->n + plant->m);
  for (int j = 0; j < plant->m; j++) b[plant->n + j] = used[j] ? misses[j] : NODE_ZERO;
  eliminate_solve(pool, matrix, b);
  rewriter *moved = rewriter_new(pool, graph, ON(kind));
  for (int i = 0; i < plant->n; i++) {
    node variable = graph_variable(graph, kind, i);
    PUSH(pool, *out, expr_sub(graph, variable, b[i]));
    map_set(&moved->done, variable, LAST(*out));
  }
  return moved;
}

/* The rates use the factor from before the positions moved. That errs by the product of the two corrections. */
node_list fuse_projection(pool *pool, plant *plant, const bool *kept) {
  const cdae_model *model = plant->model;
  node_list out = {0};
  entry_list weights = {0};
  for (int i = 0; i < plant->n; i++)
    PUSH(pool, weights, (entry){i, i, plant_setting(plant, model->settings.weight + i)});
  bool *holonomic = NEW(pool, bool, plant->m);
  for (int j = 0; j < plant->m; j++) holonomic[j] = kept[j] && !model->mechanism->constraints.items[j].nonholonomic;
  factored for_rates = factor_saddle(pool, plant, &weights, kept);
  factored for_positions =
      memcmp(holonomic, kept, (size_t)plant->m) == 0 ? for_rates : factor_saddle(pool, plant, &weights, holonomic);
  if (!for_rates.plan || !for_positions.plan) return out;

  rewriter *new_positions =
      correct(pool, plant, &for_positions, holonomic, model->live.violation, VAR_COORDINATE, &out);
  const node *violation_rates = rewrite_all(new_positions, pool, model->live.violation_rate, plant->m);
  correct(pool, plant, &for_rates, kept, violation_rates, VAR_RATE, &out);
  rewriter *both = rewriter_new(pool, plant->graph, ON(VAR_COORDINATE) | ON(VAR_RATE));
  for (int i = 0; i < out.count; i++)
    map_set(&both->done, graph_variable(plant->graph, i < plant->n ? VAR_COORDINATE : VAR_RATE, i % plant->n),
            out.items[i]);
  nodes_append(pool, &out, rewrite_all(both, pool, model->live.violation, plant->m), plant->m);
  nodes_append(pool, &out, rewrite_all(both, pool, model->live.violation_rate, plant->m), plant->m);
  return out;
}
