/* The projection, as expressions. */
#include "expr/build.h"
#include "solve/dynamics/fuse_terms.h"

/* A ball's quaternion is made a unit before it moves; and its rate loses the part along the new quaternion. */
static void correct_ball(graph *graph, int first, const node *positions, node *changes, node *values) {
  ball_to_rates(graph, first, 0.5, changes + first);
  node outward = NODE_ZERO;
  for (int i = first; i < first + 4; i++) {
    if (!positions) values[i] = quaternion_part(ball_attitude(graph, first), i - first);
    if (positions) outward = expr_add(graph, outward, expr_mul(graph, positions[i], values[i]));
  }
  for (int i = first; i < first + 4 && positions; i++)
    values[i] = expr_sub(graph, values[i], expr_mul(graph, outward, positions[i]));
}

/* One Newton step on the variables of one kind, to remove `misses`. Appends their new values to `out`, and returns a
 * rewriter that puts those into an expression. */
static rewriter *correct(pool *pool, const workspace *ws, terms terms, const factored *matrix, const bool *used,
                         const node *misses, variable_kind kind, node_list *out) {
  graph *graph = ws->graph;
  node *b = NEW(pool, node, ws->n + ws->m);
  node *values = variables_of(pool, graph, kind, 0, ws->n);
  for (int j = 0; j < ws->m; j++)
    b[ws->n + j] = used[j] && ball_of(terms, j) == DROPPED ? row_gated(ws, terms, j, misses[j]) : NODE_ZERO;
  eliminate_solve(pool, matrix, b);
  for (int j = 0; j < ws->m; j++)
    if (ball_of(terms, j) != DROPPED)
      correct_ball(graph, ball_of(terms, j), kind == VAR_RATE ? out->items : NULL, b, values);
  rewriter *moved = rewriter_new(pool, graph, ON(kind));
  for (int i = 0; i < ws->n; i++) {
    PUSH(pool, *out, expr_sub(graph, values[i], b[i]));
    map_set(&moved->done, graph_variable(graph, kind, i), LAST(*out));
  }
  return moved;
}

/* The rates use the factor from before the positions moved. That errs by the product of the two corrections. */
node_list fuse_projection(pool *pool, workspace *ws, const plan *plan) {
  const cdae_model *model = ws->model;
  node_list out = {0};
  entry_list weights = {0};
  terms terms = terms_of(pool, ws, plan);
  bool *kept = NEW(pool, bool, ws->m);
  for (int j = 0; j < ws->m; j++) kept[j] = plan_has_row(plan, j);
  for (int i = 0; i < ws->n; i++) PUSH(pool, weights, (entry){i, i, workspace_setting(ws, model->settings.weight + i)});
  bool *holonomic = NEW(pool, bool, ws->m);
  for (int j = 0; j < ws->m; j++) holonomic[j] = kept[j] && model_is_holonomic(model, j);
  factored for_rates = factor_saddle(pool, ws, terms, &weights, kept);
  factored for_positions =
      memcmp(holonomic, kept, (size_t)ws->m) == 0 ? for_rates : factor_saddle(pool, ws, terms, &weights, holonomic);
  if (!for_rates.plan || !for_positions.plan) return out;

  rewriter *new_positions =
      correct(pool, ws, terms, &for_positions, holonomic, model->live.violation, VAR_COORDINATE, &out);
  const node *violation_rates = rewrite_all(new_positions, pool, model->live.violation_rate, ws->m);
  correct(pool, ws, terms, &for_rates, kept, violation_rates, VAR_RATE, &out);
  rewriter *both = rewriter_new(pool, ws->graph, ON(VAR_COORDINATE) | ON(VAR_RATE));
  for (int i = 0; i < out.count; i++)
    map_set(&both->done, graph_variable(ws->graph, i < ws->n ? VAR_COORDINATE : VAR_RATE, i % ws->n), out.items[i]);
  nodes_append(pool, &out, rewrite_all(both, pool, model->live.violation, ws->m), ws->m);
  nodes_append(pool, &out, rewrite_all(both, pool, model->live.violation_rate, ws->m), ws->m);
  return out;
}
