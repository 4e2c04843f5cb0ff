#include "solve/sensitivity/wraps.h"

#include "expr/build.h"
#include "expr/walk.h"

static const double felt_share = 1e-9; /* of the largest force or rate: a whole turn changes a sine by rounding only */

struct wraps {
  pool *pool;
  workspace *ws;
  node_list equations, angles;
  kernel *kernel;
  double *last, *now;
};

wraps *wraps_new(pool *pool, workspace *ws) {
  wraps *made = NEW(pool, wraps, 1);
  *made = (wraps){.pool = pool, .ws = ws};
  nodes_append(pool, &made->equations, ws->model->live.force, ws->n);
  nodes_append(pool, &made->equations, ws->model->state_rates, ws->model->state_count);
  walk walk = {.pool = pool_child(pool), .mask = ON_ANYTHING};
  walk_from(&walk, ws->graph, made->equations.items, made->equations.count);
  for (const node *n = walk.order.items; n < END_OF(walk.order); n++)
    if (graph_op(ws->graph, *n) == OP_ATAN2) PUSH(pool, made->angles, *n);
  pool_free(walk.pool);
  if (made->angles.count == 0) return NULL;
  made->kernel = workspace_kernel(ws, pool, made->angles.items, made->angles.count, false);
  made->last = NEW(pool, double, made->angles.count);
  made->now = NEW(pool, double, made->angles.count);
  return made;
}

/* Whether a whole turn of this angle changes an equation, at the workspace's state. */
static bool is_felt(const wraps *self, node angle) {
  graph *graph = self->ws->graph;
  pool *scratch = pool_child(self->pool);
  int count = self->equations.count;
  rewriter *turned = rewriter_new(scratch, graph, ON_ANYTHING);
  map_set(&turned->done, angle, expr_add(graph, angle, graph_constant(graph, 2 * M_PI)));
  node_list both = {0};
  nodes_append(scratch, &both, self->equations.items, count);
  nodes_append(scratch, &both, rewrite_all(turned, scratch, self->equations.items, count), count);
  double *values = NEW(scratch, double, both.count);
  kernel_run(workspace_kernel(self->ws, scratch, both.items, both.count, false), self->ws->x, values);
  double change = 0;
  for (int i = 0; i < count; i++) change = larger(fabs(values[count + i] - values[i]), change);
  bool felt = change > felt_share * largest_size(values, count);
  pool_free(scratch);
  return felt;
}

void wraps_follow(wraps *self, double t, const double *y, bool continues) {
  workspace_load(self->ws, t, y);
  kernel_run(self->kernel, self->ws->x, self->now);
  for (int k = 0; continues && k < self->angles.count; k++)
    if (fabs(self->now[k] - self->last[k]) > M_PI && is_felt(self, self->angles.items[k]))
      fail(pool_trap(self->pool), CDAE_ERROR_SOLVER,
           "at t = %.9g, an angle from atan2 or `.rpy` jumps between pi and -pi, and derivatives cannot pass that\n"
           "to wrap an angle a, write mod(a + pi, 2*pi) - pi",
           t);
  COPY(self->last, self->now, self->angles.count);
}
