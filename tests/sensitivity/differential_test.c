#include "expr/build.h"
#include "expr/derive.h"
#include "kernel/differential.h"
#include "support/random_graph.h"
#include "support/scratch_pool.h"

TestSuite(differential, .timeout = 60);

/* Beside the reverse mode, for every count of vectors in a row. */
POOL_TEST(differential, its_rows_are_the_gradients_times_the_changes) {
  uint64_t seed = 1;
  for (int directions = 1; directions <= 40; directions++) {
    random_graph made = random_graph_new(pool, &seed);
    engine engine = {.pool = pool, .version = 1};
    changes *changes = changes_new(pool, &made.layout, directions);
    for (int i = 0; i < RANDOM_VARIABLES; i++) {
      changes->varies[made.slots[i]] = i != directions % RANDOM_VARIABLES;
      for (int d = 0; d < directions && changes->varies[made.slots[i]]; d++)
        changes->rows[made.slots[i] * changes->width + d] = random_between(&seed, -1, 1);
    }
    enum { ROOTS = 10 };
    const node *roots = made.nodes + RANDOM_STEPS - ROOTS;
    double *rows = changes_room(pool, ROOTS * changes->width);
    cr_assert(
        differential_run(differential_new(pool, &engine, made.graph, changes, roots, ROOTS, false), made.x, rows));
    entry_list jacobian = expr_jacobian(pool, made.graph, roots, ROOTS, ON_MOVING | ON(VAR_PARAMETER), &made.layout);
    const double *values = random_graph_evaluate(pool, &made);
    for (int d = 0; d < directions; d++) {
      double sums[ROOTS] = {0}, size = 1;
      for (const entry *each = jacobian.items; each < END_OF(jacobian); each++) {
        sums[each->row] += values[each->value] * changes->rows[each->column * changes->width + d];
        size += fabs(values[each->value]);
      }
      for (int i = 0; i < ROOTS; i++)
        ASSERT_QUIETLY(fabs(rows[i * changes->width + d] - sums[i]) <= 1e-12 * size, "%d directions", directions);
    }
  }
}

POOL_TEST(differential, a_zero_hides_what_is_not_finite_and_a_frozen_part_is_a_constant) {
  graph *graph = graph_new(pool);
  layout layout = {0};
  for (int kind = VAR_COORDINATE + 1; kind <= VAR_KINDS; kind++) layout.start[kind] = 2;
  node x = graph_variable(graph, VAR_COORDINATE, 0), y = graph_variable(graph, VAR_COORDINATE, 1);
  node roots[] = {expr_add(graph, expr_unary(graph, OP_SQRT, x), y),
                  expr_if(graph, expr_less(graph, y, NODE_ZERO), expr_unary(graph, OP_LOG, expr_neg(graph, y)), y),
                  expr_mul(graph, differential_freeze(graph, expr_mul(graph, y, y)), y)};
  engine engine = {.pool = pool, .version = 1};
  changes *changes = changes_new(pool, &layout, 1);
  changes_allow(changes, VAR_COORDINATE, 0, 2);
  *changes_of(changes, VAR_COORDINATE, 1) = 1;
  differential *made = differential_new(pool, &engine, graph, changes, roots, 3, false);
  double *rows = changes_room(pool, 3 * changes->width);
  cr_assert(differential_run(made, (double[]){0, 3}, rows));
  cr_expect(rows[0] == 1 && rows[changes->width] == 1 && rows[2 * changes->width] == 9 && made->values[2] == 27);
  *changes_of(changes, VAR_COORDINATE, 0) = 1;
  cr_expect_not(differential_run(made, (double[]){0, 3}, rows));
}
