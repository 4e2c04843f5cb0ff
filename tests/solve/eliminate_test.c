#include "expr/build.h"
#include "expr/walk.h"
#include "solve/dynamics/eliminate.h"
#include "support/scratch_pool.h"

TestSuite(eliminate, .timeout = 60);

enum { VARIABLES = 400 };

/* The lower triangle of [M G^T; G 0], in variables that lie between 1 and 2. */
typedef struct {
  graph *graph;
  layout layout;
  int primal, size;
  pattern pattern;
  node_list values;
} system_of_nodes;

static system_of_nodes system_new(pool *pool, int primal, int rows) {
  system_of_nodes made = {.graph = graph_new(pool), .primal = primal, .size = primal + rows};
  for (int kind = VAR_RATE; kind <= VAR_KINDS; kind++) made.layout.start[kind] = VARIABLES;
  return made;
}

static node variable(const system_of_nodes *of, int index) { return graph_variable(of->graph, VAR_COORDINATE, index); }

static void put(pool *pool, system_of_nodes *to, int row, int column, node value) {
  PUSH(pool, to->pattern, (position){row, column});
  PUSH(pool, to->values, value);
}

static factored factor(pool *pool, const system_of_nodes *of) {
  const ldl_plan *plan = ldl_analyse(pool, of->primal, of->size, &of->pattern, INFINITY);
  return eliminate_factor(pool, of->graph, plan, of->values.items);
}

/* From so few that products repeat and cancel. */
static node common_value(const system_of_nodes *of, uint64_t *seed) {
  static const double factors[] = {1, -1, 1, -1, 2, -0.5, 0.3, 0};
  node core = random_below(seed, 5) ? variable(of, random_below(seed, 3)) : NODE_ONE;
  return expr_scale(of->graph, factors[random_below(seed, COUNT_OF(factors))], core);
}

/* Each row has a coordinate to itself, so G has full rank. */
static system_of_nodes random_system(pool *pool, uint64_t *seed) {
  int rows = 1 + random_below(seed, 12);
  int shared = 1 + random_below(seed, 40);
  system_of_nodes made = system_new(pool, rows + shared, rows);
  const node masses[] = {NODE_ONE, graph_constant(made.graph, 3), variable(&made, 0), variable(&made, 3)};
  for (int i = 0; i < made.primal; i++) {
    put(pool, &made, i, i, masses[random_below(seed, COUNT_OF(masses))]);
    if (i && random_below(seed, 5) == 0) put(pool, &made, i, i - 1, graph_constant(made.graph, 0.3));
  }
  for (int j = 0; j < rows; j++) {
    put(pool, &made, made.primal + j, made.primal + j, NODE_ZERO);
    put(pool, &made, made.primal + j, shared + j, variable(&made, j));
    for (int k = random_below(seed, 12); k > 0; k--)
      put(pool, &made, made.primal + j, random_below(seed, shared), common_value(&made, seed));
  }
  return made;
}

POOL_TEST(eliminate, the_solution_gives_the_right_side_back) {
  uint64_t seed = 1;
  for (int round = 0; round < 300; round++) {
    system_of_nodes system = random_system(pool, &seed);
    node *b = NEW(pool, node, system.size);
    for (int i = 0; i < system.size; i++) b[i] = common_value(&system, &seed);
    node *solved = CLONE(pool, node, b, system.size);
    factored matrix = factor(pool, &system);
    eliminate_solve(pool, &matrix, solved);

    double x[VARIABLES];
    for (int i = 0; i < VARIABLES; i++) x[i] = random_between(&seed, 1, 2);
    double *values = NEW(pool, double, system.graph->nodes.count);
    graph_evaluate(system.graph, &system.layout, x, values);
    double *sums = NEW(pool, double, system.size);
    for (int k = 0; k < system.pattern.count; k++) {
      position at = system.pattern.items[k];
      sums[at.row] += values[system.values.items[k]] * values[solved[at.column]];
      if (at.row != at.column) sums[at.column] += values[system.values.items[k]] * values[solved[at.row]];
    }
    for (int i = 0; i < system.size; i++)
      ASSERT_QUIETLY(fabs(sums[i] - values[b[i]]) < 1e-10, "row %d in round %d", i, round);
  }
}

/* A free chain falls as one, with no force in any link. */
POOL_TEST(eliminate, a_force_on_all_equal_masses_cancels) {
  enum { LINKS = 20, SPACE = 3 };
  system_of_nodes chain = system_new(pool, SPACE * (LINKS + 1), LINKS);
  node *b = NEW(pool, node, chain.size);
  for (int i = 0; i < chain.primal; i++) {
    put(pool, &chain, i, i, variable(&chain, 0));
    b[i] = variable(&chain, 1 + i % SPACE);
  }
  for (int i = 0; i < SPACE * LINKS; i++) {
    int row = chain.primal + i / SPACE;
    put(pool, &chain, row, row, NODE_ZERO);
    put(pool, &chain, row, i + SPACE, variable(&chain, 4 + i));
    put(pool, &chain, row, i, expr_neg(chain.graph, variable(&chain, 4 + i)));
  }
  factored matrix = factor(pool, &chain);
  eliminate_solve(pool, &matrix, b);
  for (int j = 0; j < LINKS; j++) cr_expect_eq(b[chain.primal + j], NODE_ZERO, "link %d", j);
}
