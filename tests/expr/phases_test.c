#include "expr/build.h"
#include "expr/phases.h"
#include "expr/walk.h"
#include "support/scratch_pool.h"

TestSuite(phases, .timeout = 60);

enum { WAVES = 6 };

/* sin(3t), cos(3t + 2p), sin(3t - 2), cos(3t + 6p), ... where p is a parameter. */
static node *drives(pool *pool, graph *graph, variable_kind kind) {
  node *waves = NEW(pool, node, WAVES);
  node base = expr_scale(graph, 3, graph_variable(graph, kind, 0));
  for (int i = 0; i < WAVES; i++) {
    node phase = expr_scale(graph, i % 2 ? 2 * i : -i, i % 2 ? graph_variable(graph, VAR_PARAMETER, 0) : NODE_ONE);
    waves[i] = expr_unary(graph, i % 2 ? OP_COS : OP_SIN, expr_add(graph, base, phase));
  }
  return waves;
}

static int changing_waves(pool *pool, graph *graph, const node *roots) {
  walk walk = {.pool = pool, .mask = ON_CHANGING};
  walk_from(&walk, graph, roots, WAVES);
  int count = 0;
  for (int i = 0; i < walk.order.count; i++)
    count += graph_op(graph, walk.order.items[i]) == OP_SIN || graph_op(graph, walk.order.items[i]) == OP_COS;
  return count;
}

POOL_TEST(phases, drives_of_one_frequency_share_a_sine_and_a_cosine) {
  graph *graph = graph_new(pool);
  const node *shared = share_phases(pool, graph, drives(pool, graph, VAR_TIME), WAVES);
  cr_expect_eq(changing_waves(pool, graph, shared), 2);
  layout layout = {0};
  for (int kind = VAR_COORDINATE; kind <= VAR_KINDS; kind++) layout.start[kind] = 1 + (kind > VAR_PARAMETER);
  double *values = NEW(pool, double, graph->nodes.count);
  uint64_t seed = 1;
  for (int point = 0; point < 100; point++) {
    double x[] = {random_between(&seed, 0, 10), random_between(&seed, -3, 3)};
    graph_evaluate(graph, &layout, x, values);
    for (int i = 0; i < WAVES; i++) {
      double wanted = i % 2 ? cos(3 * x[0] + 2 * i * x[1]) : sin(3 * x[0] - i);
      ASSERT_QUIETLY(fabs(values[shared[i]] - wanted) < 1e-14, "wave %d at t = %g", i, x[0]);
    }
  }
}

POOL_TEST(phases, waves_of_a_coordinate_stay_as_written) {
  graph *graph = graph_new(pool);
  node *roots = drives(pool, graph, VAR_COORDINATE);
  cr_expect_arr_eq(share_phases(pool, graph, roots, WAVES), roots, WAVES * sizeof *roots);
}

/* sqrt(1 + sin u), 1/(1 + sin u), sin(u)/u and sin(u) (1/u) need every digit of the sine where it is -1 or 0. */
POOL_TEST(phases, waves_whose_last_digits_matter_stay_as_written) {
  graph *graph = graph_new(pool);
  for (int use = 0; use < 4; use++) {
    node *roots = drives(pool, graph, VAR_TIME);
    for (int i = 0; i < WAVES; i++) {
      node angle = graph_at(graph, roots[i]).a;
      node lifted = expr_add(graph, NODE_ONE, roots[i]);
      node uses[] = {expr_unary(graph, OP_SQRT, lifted), expr_div(graph, NODE_ONE, lifted),
                     expr_div(graph, roots[i], angle), expr_mul(graph, roots[i], expr_div(graph, NODE_ONE, angle))};
      roots[i] = uses[use];
    }
    cr_expect_arr_eq(share_phases(pool, graph, roots, WAVES), roots, WAVES * sizeof *roots, "use %d", use);
  }
}
