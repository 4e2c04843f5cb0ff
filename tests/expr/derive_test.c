#include "expr/build.h"
#include "expr/derive.h"
#include "support/random_graph.h"
#include "support/scratch_pool.h"

TestSuite(derive, .timeout = 120);

enum { GRAPHS = 600 };

/* How many comparisons, by the operation at the root, had a slope that 0 would not have matched. */
typedef struct {
  int telling[OP_COUNT];
} tally;

/* Central differences of fourth order, along `direction`. */
static void differences(pool *pool, const random_graph *made, const node *roots, const double *direction,
                        double *slopes) {
  static const double h = 1e-5;
  static const double weights[] = {1, -8, 0, 8, -1};
  ZERO(slopes, RANDOM_STEPS);
  for (int k = 0; k < COUNT_OF(weights); k++) {
    random_graph moved = *made;
    for (int i = 0; i < RANDOM_SLOTS; i++) moved.x[i] += (k - 2) * h * direction[i];
    const double *values = random_graph_evaluate(pool, &moved);
    for (int i = 0; i < RANDOM_STEPS; i++) slopes[i] += weights[k] * values[roots[i]] / (12 * h);
  }
}

static void compare(pool *pool, const random_graph *made, const node *roots, const node *derivatives,
                    const double *direction, tally *tally) {
  double slopes[RANDOM_STEPS];
  differences(pool, made, roots, direction, slopes);
  const double *values = random_graph_evaluate(pool, made);
  for (int i = 0; i < RANDOM_STEPS; i++) {
    op op = graph_op(made->graph, made->nodes[i]);
    ASSERT_QUIETLY(fabs(values[derivatives[i]] - slopes[i]) <= 1e-7 * (1 + fabs(slopes[i])),
                   "operation %d has the derivative %.12g, and the slope %.12g", op, values[derivatives[i]], slopes[i]);
    tally->telling[op] += fabs(slopes[i]) > 0.01;
  }
}

static void over_random_graphs(pool *owner, uint64_t seed, void (*check)(pool *, random_graph *, tally *)) {
  tally tally = {0};
  for (int i = 0; i < GRAPHS; i++) {
    pool *pool = pool_child(owner);
    random_graph made = random_graph_new(pool, &seed);
    check(pool, &made, &tally);
    pool_free(pool);
  }
  for (int op = 0; op < OP_GATE; op++) cr_expect_geq(tally.telling[op], 10, "operation %d was hardly tried", op);
}

static void check_forward(pool *pool, random_graph *made, tally *tally) {
  double direction[RANDOM_SLOTS] = {0};
  node derivatives[RANDOM_STEPS];
  tangent *along = tangent_new(pool, made->graph, ON_ANYTHING);
  for (int k = 0; k < RANDOM_VARIABLES; k++) {
    direction[made->slots[k]] = cos(k);
    map_set(&along->done, made->nodes[k], graph_constant(made->graph, cos(k)));
  }
  for (int i = 0; i < RANDOM_STEPS; i++) derivatives[i] = tangent_of(along, made->nodes[i]);
  compare(pool, made, made->nodes, derivatives, direction, tally);
}

static void check_in_time(pool *pool, random_graph *made, tally *tally) {
  for (int accelerating = 0; accelerating < 2; accelerating++) {
    double direction[RANDOM_SLOTS] = {1};
    node derivatives[RANDOM_STEPS];
    COPY(direction + 1, made->x + made->layout.start[VAR_RATE], accelerating ? 6 : 3);
    tangent *in_time = tangent_in_time(pool, made->graph, accelerating);
    for (int i = 0; i < RANDOM_STEPS; i++) derivatives[i] = tangent_of(in_time, made->nodes[i]);
    compare(pool, made, made->nodes, derivatives, direction, tally);
  }
}

/* Also checks the sparsity: an entry that is left out counts as 0. */
static void check_jacobian_of(pool *pool, random_graph *made, const node *roots, tally *tally) {
  entry_list entries = expr_jacobian(pool, made->graph, roots, RANDOM_STEPS, ON_SWITCH - 1, &made->layout);
  for (int k = 0; k < RANDOM_VARIABLES; k++) {
    double direction[RANDOM_SLOTS] = {0};
    node column[RANDOM_STEPS] = {NODE_ZERO};
    direction[made->slots[k]] = 1;
    for (int at = 0; at < entries.count; at++)
      if (entries.items[at].column == made->slots[k]) column[entries.items[at].row] = entries.items[at].value;
    compare(pool, made, roots, column, direction, tally);
  }
}

static void check_jacobian(pool *pool, random_graph *made, tally *tally) {
  check_jacobian_of(pool, made, made->nodes, tally);
}

/* Reverse over reverse, as for a mass matrix. */
static void check_second_derivatives(pool *pool, random_graph *made, tally *tally) {
  node first[RANDOM_STEPS];
  for (int i = 0; i < RANDOM_STEPS; i++) {
    node *gradient = expr_gradient(pool, made->graph, &made->nodes[i], NULL, 1, VAR_RATE, 3);
    first[i] = expr_sum(made->graph, gradient, 3);
  }
  check_jacobian_of(pool, made, first, tally);
}

static void check_weighted_gradient(pool *pool, random_graph *made, tally *tally) {
  node roots[RANDOM_STEPS];
  node derivatives[RANDOM_STEPS];
  double direction[RANDOM_SLOTS] = {[2] = 1};
  for (int i = 0; i < RANDOM_STEPS; i++) {
    int other = (i + 17) % RANDOM_STEPS;
    node pair[] = {made->nodes[i], made->nodes[other]};
    node weights[] = {made->nodes[other], NODE_ONE}; /* the first varies, but must count as a constant */
    roots[i] = expr_add(made->graph, expr_scale(made->graph, made->values[other], pair[0]), pair[1]);
    derivatives[i] = expr_gradient(pool, made->graph, pair, weights, 2, VAR_COORDINATE, 3)[1];
  }
  compare(pool, made, roots, derivatives, direction, tally);
}

POOL_TEST(derive, forward_mode_matches_differences) { over_random_graphs(pool, 1, check_forward); }
POOL_TEST(derive, time_derivatives_match_differences) { over_random_graphs(pool, 2, check_in_time); }
POOL_TEST(derive, jacobians_match_differences) { over_random_graphs(pool, 3, check_jacobian); }
POOL_TEST(derive, second_derivatives_match_differences) { over_random_graphs(pool, 4, check_second_derivatives); }
POOL_TEST(derive, weighted_gradients_match_differences) { over_random_graphs(pool, 5, check_weighted_gradient); }

POOL_TEST(derive, simplifying_keeps_the_value) {
  uint64_t seed = 6;
  for (int round = 0; round < GRAPHS; round++) {
    random_graph made = random_graph_new(pool, &seed);
    const double *values = random_graph_evaluate(pool, &made);
    for (int i = 0; i < RANDOM_STEPS; i++)
      ASSERT_QUIETLY(fabs(values[made.nodes[i]] - made.values[i]) < 1e-11, "graph %d, step %d", round, i);
  }
}

static node reverse(pool *pool, graph *graph, node root) {
  return expr_gradient(pool, graph, &root, NULL, 1, VAR_COORDINATE, 3)[0];
}

static node forward(pool *pool, graph *graph, node root) {
  tangent *along = tangent_new(pool, graph, ON(VAR_COORDINATE));
  map_set(&along->done, graph_variable(graph, VAR_COORDINATE, 0), NODE_ONE);
  return tangent_of(along, root);
}

/* Expects f, f' and f'' at x, in every order of the two modes. */
static void expect_derivatives(pool *pool, random_graph *made, node f, double x, const double wanted[3]) {
  made->x[made->layout.start[VAR_COORDINATE]] = x;
  for (int modes = 0; modes < 4; modes++) {
    node first = (modes % 2 ? forward : reverse)(pool, made->graph, f);
    node second = (modes / 2 ? forward : reverse)(pool, made->graph, first);
    const double *values = random_graph_evaluate(pool, made);
    EXPECT_NEAR(values[f], wanted[0], 1e-13);
    EXPECT_NEAR(values[first], wanted[1], 1e-13);
    EXPECT_NEAR(values[second], wanted[2], 1e-13);
  }
}

POOL_TEST(derive, a_nan_in_a_branch_not_taken_has_no_effect) {
  random_graph made = random_graph_new(pool, &(uint64_t){7});
  graph *graph = made.graph;
  node x = graph_variable(graph, VAR_COORDINATE, 0);
  node cube = expr_mul(graph, x, expr_mul(graph, x, x)); /* both branches use it */
  node root = expr_unary(graph, OP_SQRT, cube);
  node inner = expr_if(graph, expr_less(graph, NODE_ONE, root), root, expr_unary(graph, OP_LOG, cube));
  node f = expr_if(graph, expr_less(graph, NODE_ZERO, x), inner, cube);
  expect_derivatives(pool, &made, f, -2, (double[]){-8, 12, -12});
  expect_derivatives(pool, &made, f, 0, (double[]){0, 0, 0});
  expect_derivatives(pool, &made, f, 4, (double[]){8, 3, 0.375});
  expect_derivatives(pool, &made, f, 0.5, (double[]){3 * log(0.5), 6, -12});
}

POOL_TEST(derive, a_norm_has_derivatives_at_zero) {
  random_graph made = random_graph_new(pool, &(uint64_t){8});
  node x = graph_variable(made.graph, VAR_COORDINATE, 0);
  node drag = expr_mul(made.graph, x, expr_unary(made.graph, OP_SQRT, expr_mul(made.graph, x, x)));
  expect_derivatives(pool, &made, drag, 0, (double[]){0, 0, 0});
  expect_derivatives(pool, &made, drag, -3, (double[]){-9, 6, -2});
}

POOL_TEST(derive, depth_needs_no_stack) {
  enum { DEPTH = 100000 };
  random_graph made = random_graph_new(pool, &(uint64_t){9});
  node f = graph_variable(made.graph, VAR_COORDINATE, 0);
  for (int i = 0; i < DEPTH; i++) f = expr_unary(made.graph, OP_SIN, f);
  node slopes[] = {forward(pool, made.graph, f), reverse(pool, made.graph, f)};
  made.x[made.layout.start[VAR_COORDINATE]] = 0;
  const double *values = random_graph_evaluate(pool, &made);
  cr_expect(values[slopes[0]] == 1 && values[slopes[1]] == 1);
}
