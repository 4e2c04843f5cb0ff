/* The accelerations, as expressions. */
#include "expr/build.h"
#include "expr/phases.h"
#include "mech/tree/recursions.h"
#include "solve/dynamics/fuse_terms.h"
#include "solve/dynamics/saddle.h"

/* Only the forces on the rates have their twins; see model/twins.c. */
static node *forces_of(pool *pool, const workspace *ws, terms terms) {
  node *forces = CLONE(pool, node, ws->model->live.force, ws->n);
  for (int j = 0; j < ws->m; j++) {
    int first = ball_of(terms, j);
    if (first == DROPPED) continue;
    if (graph_depends(ws->graph, forces[first], ON(VAR_MODE)))
      ball_to_speeds(ws->graph, first, 0.5, forces + first);
    else
      COPY(forces + first, terms.equations->force + first, 4);
  }
  return forces;
}

/* From the changes of the speeds to a, with z = 0 and a pivot of 1 for each ball's row: q'' = (q change)/2 - q |q'|^2.
 */
static void finish_balls(const workspace *ws, terms terms, node *x) {
  for (int j = 0; j < ws->m; j++) {
    int first = ball_of(terms, j);
    if (first == DROPPED) continue;
    ball_to_rates(ws->graph, first, 0.5, x + first);
    for (int i = first; i < first + 4; i++)
      x[i] = expr_sub(ws->graph, x[i],
                      expr_mul(ws->graph, ws->model->live.bias[j], graph_variable(ws->graph, VAR_COORDINATE, i)));
    x[ws->n + ws->m + j] = NODE_ONE;
  }
}

node *fuse_feedback(pool *pool, workspace *ws, bool feeds_back) {
  graph *graph = ws->graph;
  const equations *live = &ws->model->live;
  node *rows = CLONE(pool, node, live->bias, ws->m);
  node twice_alpha = workspace_setting(ws, ws->model->settings.alpha);
  node beta = workspace_setting(ws, ws->model->settings.beta);
  twice_alpha = graph_intern(graph, OP_ADD, twice_alpha, twice_alpha); /* kept whole, so that it is computed once */
  for (int j = 0; j < ws->m && feeds_back; j++) {
    rows[j] = expr_add(graph, rows[j], expr_mul(graph, twice_alpha, live->violation_rate[j]));
    rows[j] = expr_add(graph, rows[j], expr_mul(graph, expr_mul(graph, beta, beta), live->violation[j]));
  }
  return rows;
}

/* A row carries a joint's coordinate if that has no mass and appears in no other row. The pair needs no place in the
 * factorisation: the force on the coordinate gives the row's multiplier beforehand, and the row gives the coordinate's
 * acceleration afterwards. Returns, for each row, the index of that entry of G, or -1. */
static int *carried_entries(pool *pool, const workspace *ws, const equations *live, const plan *plan) {
  int *uses = NEW(pool, int, ws->n);
  for (int k = 0; k < live->mass.count; k++) uses[live->mass.items[k].row] = uses[live->mass.items[k].column] = 2;
  for (int k = 0; k < live->jacobian.count; k++) {
    int row = live->jacobian.items[k].row;
    bool lasts = ws->model->mechanism->constraints.items[row].holds == ROW_ALWAYS;
    uses[live->jacobian.items[k].column] += lasts ? 1 : 2 * plan->gated[row];
  }
  int *carried = NEW(pool, int, ws->m);
  for (int j = 0; j < ws->m; j++) carried[j] = -1;
  for (int k = 0; k < live->jacobian.count; k++) {
    entry each = live->jacobian.items[k];
    bool of_joint = ws->model->mechanism->coordinates.items[each.column].role >= ROLE_ANGLE;
    if (of_joint && uses[each.column] == 1 && plan->independent[each.row]) carried[each.row] = k;
  }
  return carried;
}

/* Puts the accelerations of the carried coordinates, and the multipliers of their rows, into the solution. */
static void finish_carried(pool *pool, const workspace *ws, const entry_list *jacobian, const int *carried,
                           const node *feedback, const node *known, node *x) {
  node *misses = CLONE(pool, node, feedback, ws->m);
  for (int k = 0; k < jacobian->count; k++) {
    entry each = jacobian->items[k];
    if (carried[each.row] >= 0 && carried[each.row] != k)
      misses[each.row] = expr_add(ws->graph, misses[each.row], expr_mul(ws->graph, each.value, x[each.column]));
  }
  for (int j = 0; j < ws->m; j++) {
    if (carried[j] < 0) continue;
    entry own = jacobian->items[carried[j]];
    x[own.column] = expr_neg(ws->graph, expr_div(ws->graph, misses[j], own.value));
    x[ws->n + j] = expr_neg(ws->graph, known[j]);
  }
}

/* Where the kept rows cease to hold something that has no mass, it is a pivot of the augmented M that vanishes, and
 * none of a row. So each such pivot becomes a factor of one row's, and other rows are chosen, or the singular position
 * is crossed, in time. */
static void add_pivots_of_penalties(pool *pool, const workspace *ws, const plan *plan, const entry_list *jacobian,
                                    const bool *augmented, const factored *matrix, node *pivots) {
  bool *counted = NEW(pool, bool, ws->n);
  for (const entry *each = jacobian->items; each < END_OF(*jacobian); each++) {
    if (!augmented[each->row] || counted[each->column] || !(plan->redundant || plan->light[each->column])) continue;
    counted[each->column] = true;
    pivots[each->row] = expr_mul(ws->graph, pivots[each->row], matrix->factor[matrix->plan->step[each->column]]);
  }
}

/* Solves [M G^T; G 0] [a; -z] = [forces; -feedback] by a sparse factor. Returns a, z and the pivots, or NULL. */
static node *by_factor(pool *pool, workspace *ws, terms terms, const plan *plan, const node *forces,
                       const node *feedback) {
  const cdae_model *model = ws->model;
  graph *graph = ws->graph;
  int n = ws->n;
  const entry_list *jacobian = &terms.equations->jacobian;
  const entry *g = jacobian->items;
  const int *carried = carried_entries(pool, ws, terms.equations, plan);
  bool *kept = NEW(pool, bool, ws->m);
  bool *augmented = NEW(pool, bool, ws->m);
  for (int j = 0; j < ws->m; j++) {
    kept[j] = plan_has_row(plan, j) && carried[j] < 0 && ball_of(terms, j) == DROPPED;
    augmented[j] = plan->augmented[j] && kept[j];
  }
  entry_list lower = terms.equations->mass;
  UNSHARE(pool, lower);
  penalty_terms penalties = saddle_penalties(pool, jacobian, model->settings.penalty, augmented);
  for (int k = 0; k < penalties.count; k++) {
    penalty_term each = penalties.items[k];
    node weighted = expr_mul(graph, workspace_setting(ws, each.penalty), g[each.a].value);
    PUSH(pool, lower, (entry){each.at.row, each.at.column, expr_mul(graph, weighted, g[each.b].value)});
  }
  for (int j = 0; j < ws->m; j++)
    if (carried[j] >= 0) PUSH(pool, lower, (entry){g[carried[j]].column, g[carried[j]].column, NODE_ONE});
  factored matrix = factor_saddle(pool, ws, terms, &lower, kept);
  if (!matrix.plan) return NULL;

  node *b = NEW(pool, node, n + 2 * ws->m);
  node *known = NEW(pool, node, ws->m); /* parts of z */
  COPY(b, forces, n);
  for (int j = 0; j < ws->m; j++) {
    if (kept[j]) b[n + j] = expr_neg(graph, row_gated(ws, terms, j, feedback[j]));
    if (carried[j] >= 0) known[j] = expr_neg(graph, expr_div(graph, b[g[carried[j]].column], g[carried[j]].value));
    if (augmented[j]) known[j] = expr_mul(graph, workspace_setting(ws, model->settings.penalty + j), b[n + j]);
  }
  entries_multiply(graph, jacobian, true, known, b);
  eliminate_solve(pool, &matrix, b);
  finish_carried(pool, ws, jacobian, carried, feedback, known, b);

  for (int j = 0; j < ws->m; j++) {
    b[n + j] = expr_neg(graph, b[n + j]);
    b[n + ws->m + j] = graph_without_sign(graph, matrix.factor[matrix.plan->step[n + j]]);
  }
  add_pivots_of_penalties(pool, ws, plan, jacobian, augmented, &matrix, b + n + ws->m);
  return b;
}

/* Whether the links' loads as written are the live ones, and the forces have no twins. */
static bool has_plain_loads(const workspace *ws, const node *forces) {
  bool plain = true;
  for (int i = 0; i < 3; i++)
    plain &= !graph_depends(ws->graph, ws->model->reduction->frames.gravity.at[i], ON_CHANGING);
  bool has_twins = false;
  for (int i = 0; i < ws->model->switches.count; i++) has_twins |= ws->model->switches.items[i].is_twin;
  for (int i = 0; i < ws->n && has_twins; i++) plain &= !graph_depends(ws->graph, forces[i], ON(VAR_MODE));
  return plain;
}

/* The same by the articulated-body recursion, where the only rows are those of balls; else NULL. */
static node *by_recursion(pool *pool, workspace *ws, terms terms, const plan *plan) {
  const reduction *reduction = ws->model->reduction;
  if (!reduction || !reduction->tree->added_mass) return NULL;
  for (int j = 0; j < ws->m; j++)
    if (plan_has_row(plan, j) && ball_of(terms, j) == DROPPED) return NULL;
  const node *added = reduction->tree->added_mass;
  const link_frames *frames = &reduction->frames;
  const node *forces = forces_of(pool, ws, terms);
  const wrench *loads = NULL;
  if (has_plain_loads(ws, forces)) { /* they then go to the root with the inertias, and need no pass of their own */
    node *speeds = variables_of(pool, ws->graph, VAR_RATE, 0, ws->n);
    balls_to_speeds(ws->graph, frames, 2, speeds);
    loads = recursion_loads(pool, ws->graph, frames, speeds, NEW(pool, node, ws->n));
    forces = terms.equations->applied;
  }
  node *a =
      COPY(NEW(pool, node, ws->n + 2 * ws->m), recursion_solve(pool, ws->graph, frames, added, forces, loads), ws->n);
  for (int i = 0; i < ws->n; i++)
    if (ws->model->mechanism->coordinates.items[i].role == ROLE_PLAIN) a[i] = expr_div(ws->graph, forces[i], added[i]);
  for (int j = 0; j < ws->m; j++) a[ws->n + ws->m + j] = NODE_ONE;
  return a;
}

static int operations(pool *pool, graph *graph, const node *roots, int count) {
  walk walk = {.pool = pool, .mask = ON_CHANGING};
  walk_from(&walk, graph, roots, count);
  return walk.order.count;
}

node_list fuse_dynamics(pool *pool, workspace *ws, const plan *plan, bool feeds_back) {
  const cdae_model *model = ws->model;
  graph *graph = ws->graph;
  int n = ws->n;
  node_list out = {0};
  terms terms = terms_of(pool, ws, plan);
  const node *feedback = fuse_feedback(pool, ws, feeds_back);
  node *x = by_factor(pool, ws, terms, plan, share_phases(pool, graph, forces_of(pool, ws, terms), n), feedback);
  node *other = by_recursion(pool, ws, terms, plan);
  if (other && (!x || operations(pool, graph, other, n) < operations(pool, graph, x, n))) x = other;
  if (!x) return out;
  finish_balls(ws, terms, x);
  for (int j = 0; j < ws->m; j++) x[n + j] = expr_add(graph, x[n + j], model->slips[j]);
  rewriter *solved = rewriter_new(pool, graph, ON_RESULTS);
  for (int i = 0; i < n + ws->m && model->state_count; i++)
    map_set(&solved->done,
            i < n ? graph_variable(graph, VAR_ACCELERATION, i) : graph_variable(graph, VAR_MULTIPLIER, i - n), x[i]);
  nodes_append(pool, &out, x, n);
  nodes_append(pool, &out, rewrite_all(solved, pool, model->state_rates, model->state_count), model->state_count);
  nodes_append(pool, &out, x + n, 2 * ws->m);
  return out;
}

node *fuse_response(pool *pool, workspace *ws, const plan *plan, const node *forces, const node *feedback) {
  return by_factor(pool, ws, terms_of(pool, ws, plan), plan, forces, feedback);
}
