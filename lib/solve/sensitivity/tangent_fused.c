/* The part of tangent_flow.h that differentiates the fused kernels. */
#include "expr/build.h"
#include "expr/phases.h"
#include "solve/dynamics/fuse.h"
#include "solve/sensitivity/tangent_flow.h"

enum { MOST_KEPT = 8 }; /* as many as the dynamics keep */

typedef struct fused_tangent {
  struct fused_tangent *next;
  pool *pool;
  node *roots;
  engine_choice engine;
  differential *differential;
} fused_tangent;

/* The fused results x, written so that their derivative passes by the factorisation: with K x = b, it is that of
 * K^-1 (b - K x) at a constant K^-1 and x. That has about a third of the terms. */
static const node *bypass_factor(tangent_flow *self, pool *pool, const node *fused) {
  workspace *ws = self->ws;
  graph *graph = ws->graph;
  const dynamics *dynamics = self->flow->dynamics;
  int n = ws->n, m = ws->m, states = ws->model->state_count;
  node *x = NEW(pool, node, n + m);
  for (int i = 0; i < n + m; i++) x[i] = differential_freeze(graph, fused[i < n ? i : states + i]);
  equations shared = ws->model->live;
  shared.force = share_phases(pool, graph, shared.force, n);
  const node *imbalance = lagrange_imbalance(pool, graph, &shared, x, x + n);
  node *misses = fuse_feedback(pool, ws, options_feed_back(dynamics->options));
  entries_multiply(graph, &shared.jacobian, false, x, misses);
  const node *loads = variables_of(pool, graph, VAR_WORK, 0, n + m);
  const node *response = fuse_response(pool, ws, &dynamics->plan, loads, loads + n);
  rewriter *loaded = rewriter_new(pool, graph, ON(VAR_WORK));
  walk walk = {.pool = pool, .mask = ON(VAR_WORK)};
  walk_from(&walk, graph, response, n + m);
  for (const node *each = walk.order.items; each < END_OF(walk.order); each++)
    for (int side = 0; side < op_operands(graph_op(graph, *each)); side++) {
      node operand = side ? graph_at(graph, *each).b : graph_at(graph, *each).a;
      if (!graph_depends(graph, operand, ON(VAR_WORK)))
        map_set(&loaded->done, operand, differential_freeze(graph, operand));
    }
  for (int i = 0; i < n + m; i++)
    map_set(&loaded->done, loads[i], i < n ? expr_neg(graph, imbalance[i]) : misses[i - n]);
  node *made = NEW(pool, node, dynamics->result_count);
  rewriter *solved = rewriter_new(pool, graph, ON_RESULTS);
  for (int i = 0; i < n + m; i++) {
    node change = rewrite(loaded, response[i]);
    node *own = &made[i < n ? i : states + i];
    *own = expr_add(graph, x[i], expr_sub(graph, change, differential_freeze(graph, change)));
    map_set(&solved->done,
            i < n ? graph_variable(graph, VAR_ACCELERATION, i) : graph_variable(graph, VAR_MULTIPLIER, i - n), *own);
  }
  for (int i = 0; i < states; i++) made[n + i] = rewrite(solved, ws->model->state_rates[i]);
  return made;
}

static differential *differentiate_fused(tangent_flow *self, pool *own, const node *roots) {
  workspace *ws = self->ws;
  pool *scratch = pool_child(own);
  if (!ws->model->reduction && !self->contacts) roots = bypass_factor(self, scratch, roots);
  differential *made =
      differential_new(own, &ws->engine, ws->graph, self->changes, roots, self->flow->dynamics->result_count, true);
  pool_free(scratch);
  return made;
}

void tangent_flow_adopt_plan(tangent_flow *self) {
  const dynamics *dynamics = self->flow->dynamics;
  const node *roots = dynamics->acceleration_nodes;
  self->fused = NULL;
  if (!dynamics->acceleration_kernel) return;
  fused_tangent **link = &self->kept;
  bool serves = false;
  for (int count = 1; *link; link = &(*link)->next, count++) {
    serves = (*link)->engine == dynamics->options->engine &&
             memcmp((*link)->roots, roots, (size_t)dynamics->result_count * sizeof *roots) == 0;
    if (serves || count == MOST_KEPT) break;
  }
  fused_tangent *old = *link;
  fused_tangent *found = old;
  if (!serves) {
    pool *own = pool_child(self->pool);
    found = NEW(own, fused_tangent, 1);
    *found = (fused_tangent){NULL, own, CLONE(own, node, roots, dynamics->result_count), dynamics->options->engine,
                             differentiate_fused(self, own, roots)};
  }
  if (old) *link = old->next;
  if (old && !serves) pool_free(old->pool);
  found->next = self->kept;
  self->kept = found;
  self->fused = found->differential;
}
