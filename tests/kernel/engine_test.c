#include "expr/build.h"
#include "expr/derive.h"
#include "kernel/kernel.h"
#include "support/random_graph.h"
#include "support/scratch_pool.h"
#include "support/shell.h"
#include <stdlib.h>

TestSuite(engines, .timeout = 180);

typedef struct {
  graph *graph;
  layout layout;
  node_list roots;
} problem;

static problem random_problem(pool *pool, uint64_t *seed) {
  random_graph made = random_graph_new(pool, seed);
  problem out = {.graph = made.graph, .layout = made.layout};
  for (int i = 0; i < RANDOM_STEPS; i += 3) PUSH(pool, out.roots, made.nodes[i]);
  entry_list slopes = expr_jacobian(pool, made.graph, made.nodes, RANDOM_STEPS, ON_SWITCH - 1, &made.layout);
  for (int i = 0; i < slopes.count; i++) PUSH(pool, out.roots, slopes.items[i].value);
  return out;
}

/* One random formula for link after link of a chain, which the interpreter runs as loops. */
static problem repeated_problem(pool *pool, int links, uint64_t *seed) {
  problem out = {.graph = graph_new(pool)};
  for (int kind = VAR_RATE; kind <= VAR_KINDS; kind++) out.layout.start[kind] = 3 * links + 3 + (kind > VAR_PARAMETER);
  const uint64_t formula = *seed;
  for (int link = 0; link < links; link++) {
    node nodes[20] = {graph_variable(out.graph, VAR_PARAMETER, 0)};
    *seed = formula;
    for (int i = 1; i <= 6; i++) nodes[i] = graph_variable(out.graph, VAR_COORDINATE, 3 * link + i - 1);
    for (int i = 7; i < COUNT_OF(nodes); i++) {
      op kind = (op)random_below(seed, random_below(seed, 4) ? OP_SQRT : OP_GATE);
      node first = nodes[random_below(seed, i)];
      nodes[i] = expr_binary(out.graph, kind, first, nodes[random_below(seed, i)]);
      if (i > 15) PUSH(pool, out.roots, nodes[i]);
    }
  }
  return out;
}

static kernel *kernel_of(pool *pool, const problem *problem, engine_choice choice) {
  engine *own = NEW(pool, engine, 1);
  *own = (engine){.pool = pool, .choice = choice};
  tape *tape = tape_build(pool, problem->graph, &problem->layout, problem->roots.items, problem->roots.count);
  return kernel_new(pool, own, tape, true);
}

/* The first call after a change of parameters is always interpreted, so the second is the one that counts. */
static const double *results(pool *pool, kernel *kernel, const double *x) {
  double *out = NEW(pool, double, kernel->tape->result_count);
  kernel->engine->version++;
  kernel_run(kernel, x, NEW(pool, double, kernel->tape->result_count));
  kernel_run(kernel, x, out);
  return out;
}

static const double *random_point(pool *pool, const problem *problem, bool with_zeros, uint64_t *seed) {
  double *x = NEW(pool, double, problem->layout.start[VAR_KINDS]);
  for (int i = 0; i < problem->layout.start[VAR_KINDS]; i++)
    x[i] = with_zeros && random_below(seed, 8) == 0 ? 0 : random_between(seed, -3, 3);
  return x;
}

/* To the bit, but for the sign of a zero: a tape computes -(a - b) as b - a. */
static void assert_values(pool *pool, const problem *problem, const double *x, const double *found) {
  double *values = NEW(pool, double, problem->graph->nodes.count);
  graph_evaluate(problem->graph, &problem->layout, x, values);
  for (int i = 0; i < problem->roots.count; i++) {
    double wanted = values[problem->roots.items[i]];
    ASSERT_QUIETLY(isnan(wanted) ? isnan(found[i]) : found[i] == wanted, "%a, not %a", found[i], wanted);
  }
}

static int compare_with_graph(pool *owner, problem problem, uint64_t *seed) {
  pool *pool = pool_child(owner);
  kernel *interpreted = kernel_of(pool, &problem, ENGINE_INTERPRET);
  for (int point = 0; point < 5; point++) {
    const double *x = random_point(pool, &problem, false, seed);
    assert_values(pool, &problem, x, results(pool, interpreted, x));
  }
  int longest_run = 0;
  for (int i = 0; i < interpreted->tape->changing.runs.count; i++)
    longest_run = (int)fmax(longest_run, interpreted->tape->changing.runs.items[i].count);
  pool_free(pool);
  return longest_run;
}

static void compare_engines(pool *pool, problem problem, uint64_t *seed) {
  kernel *interpreted = kernel_of(pool, &problem, ENGINE_INTERPRET);
  kernel *native = kernel_of(pool, &problem, ENGINE_NATIVE);
  cr_assert(native->native && !interpreted->native);
  for (int point = 0; point < 30; point++) {
    const double *x = random_point(pool, &problem, true, seed);
    const double *a = results(pool, interpreted, x);
    const double *b = results(pool, native, x);
    for (int i = 0; i < problem.roots.count; i++)
      ASSERT_QUIETLY(isnan(a[i]) ? isnan(b[i]) : a[i] == b[i] && !signbit(a[i]) == !signbit(b[i]), "%a, %a", a[i],
                     b[i]);
  }
}

POOL_TEST(engines, a_tape_gives_the_values_of_its_graph) {
  uint64_t seed = 1;
  for (int i = 0; i < 200; i++) compare_with_graph(pool, random_problem(pool, &seed), &seed);
}

POOL_TEST(engines, repetition_runs_as_loops_with_the_same_values) {
  uint64_t seed = 2;
  for (int links = 3; links < 700; links += 29)
    cr_expect_geq(compare_with_graph(pool, repeated_problem(pool, links, &seed), &seed), links / 2);
}

/* Sums by halves leave runs of every length, and operands that pass from the results of one run to the next's. */
POOL_TEST(engines, a_long_tape_reuses_registers_and_keeps_its_values) {
  uint64_t seed = 4;
  int shrunk = 0;
  for (int links = 2500; links < 5000; links += 217) {
    problem long_one = repeated_problem(pool, links, &seed);
    node *sums = CLONE(pool, node, long_one.roots.items, long_one.roots.count);
    for (int count = long_one.roots.count; count > 1; count /= 2)
      for (int i = 0; i < count / 2; i++) {
        node wave = expr_unary(long_one.graph, i % 2 ? OP_SIN : OP_COS, sums[count - 1 - i / 2]);
        sums[i] = expr_add(long_one.graph, sums[2 * i], expr_mul(long_one.graph, wave, sums[2 * i + 1]));
        if (i % 97 == 0) PUSH(pool, long_one.roots, sums[i]);
      }
    compare_with_graph(pool, long_one, &seed);
    const tape *tape = kernel_of(pool, &long_one, ENGINE_INTERPRET)->tape;
    cr_assert_gt(tape->changing.size, MOST_NATIVE_INSTRUCTIONS);
    shrunk += tape->register_count < tape->changing.size;
  }
  cr_expect_gt(shrunk, 0);
}

/* The first has run before it gets a partner, and each must keep what it has worked out from the parameter. */
POOL_TEST(engines, two_long_kernels_take_turns_in_the_same_registers) {
  uint64_t seed = 5;
  for (int round = 0; round < 6; round++) {
    problem problems[] = {repeated_problem(pool, 4000, &seed), repeated_problem(pool, 4000, &seed)};
    const double *x = random_point(pool, problems, false, &seed);
    kernel *kernels[2] = {kernel_of(pool, problems, ENGINE_INTERPRET)};
    results(pool, kernels[0], x);
    const double *alone = kernels[0]->registers;
    const node_list *roots = &problems[1].roots;
    tape *second = tape_build(pool, problems[1].graph, &problems[1].layout, roots->items, roots->count);
    kernels[1] = kernel_new_beside(pool, kernels[0]->engine, second, kernels[0]);
    cr_assert_neq(kernels[0]->registers, alone);
    for (int turn = 0; turn < 4; turn++) {
      double *out = NEW(pool, double, problems[turn % 2].roots.count);
      kernel_run(kernels[turn % 2], x, out);
      assert_values(pool, &problems[turn % 2], x, out);
    }
  }
}

/* Sums of every few results, which the interpreter gathers at equal steps. */
POOL_TEST(engines, operands_at_any_step_keep_their_values) {
  uint64_t seed = 6;
  for (int step = 1; step <= 18; step++) {
    problem strided = repeated_problem(pool, step % 2 ? 3000 : 600, &seed);
    for (int k = 0, count = strided.roots.count / 4; k + step < count; k += step) {
      node sum = expr_add(strided.graph, strided.roots.items[4 * k], strided.roots.items[4 * (k + step) + 1]);
      PUSH(pool, strided.roots, sum);
    }
    compare_with_graph(pool, strided, &seed);
  }
}

/* Like the multipliers of a chain: found in a scattered order, by unlike formulas, and then each used by six products.
 */
static problem scattered_problem(pool *pool, int links, uint64_t *seed) {
  problem out = {.graph = graph_new(pool)};
  for (int kind = VAR_RATE; kind <= VAR_KINDS; kind++) out.layout.start[kind] = 3 * links;
  node *points = NEW(pool, node, 3 * links);
  node *found = NEW(pool, node, links);
  for (int i = 0; i < 3 * links; i++) points[i] = graph_variable(out.graph, VAR_COORDINATE, i);
  for (int k = 0; k < links; k++)
    found[k] = expr_binary(out.graph, k % 2 ? OP_DIV : OP_ATAN2, points[random_below(seed, links)], points[links + k]);
  for (int i = 0; i < 3 * links; i++) {
    if (i % links == 0) continue;
    node before = expr_mul(out.graph, points[i], found[i % links - 1]);
    PUSH(pool, out.roots, expr_sub(out.graph, before, expr_mul(out.graph, points[i], found[i % links])));
  }
  for (int k = 0; k < links; k += 7) PUSH(pool, out.roots, found[k]);
  return out;
}

static int instructions_in(const tape *tape, tape_kind kind, bool only_loops) {
  int count = 0;
  for (int i = 0; i < tape->changing.runs.count; i++) {
    tape_run run = tape->changing.runs.items[i];
    if (run.kind == kind && (!only_loops || run.regular == (1U << tape_operands(kind)) - 1)) count += run.count;
  }
  return count;
}

POOL_TEST(engines, scattered_operands_are_lined_up_for_loops) {
  uint64_t seed = 7;
  setenv("CDAE_CACHE", scratch_path("cache"), 1);
  for (int links = 90; links < 9000; links *= 3) {
    problem scattered = scattered_problem(pool, links, &seed);
    compare_with_graph(pool, scattered, &seed);
    if (links < 100) compare_engines(pool, scattered, &seed);
    const tape *tape = kernel_of(pool, &scattered, ENGINE_INTERPRET)->tape;
    cr_expect_leq(instructions_in(tape, TAPE_COPY, false), links);
    cr_expect_gt(instructions_in(tape, TAPE_SUB_PRODUCTS, true), 2.7 * links, "at %d links", links);
  }
}

POOL_TEST(engines, auto_orders_no_native_code_for_a_tape_of_loops) {
  uint64_t seed = 8;
  setenv("CDAE_CACHE", scratch_path("cache"), 1);
  problem loops = {.graph = graph_new(pool)};
  for (int kind = VAR_RATE; kind <= VAR_KINDS; kind++) loops.layout.start[kind] = 200;
  for (int i = 0; i < 200; i++)
    PUSH(pool, loops.roots, expr_scale(loops.graph, 3, graph_variable(loops.graph, VAR_COORDINATE, i)));
  problem plain = random_problem(pool, &seed);
  cr_expect_null(kernel_of(pool, &loops, ENGINE_AUTO)->entry);
  cr_expect_not_null(kernel_of(pool, &plain, ENGINE_AUTO)->entry);
}

POOL_TEST(engines, native_code_gives_the_bits_of_the_interpreter) {
  uint64_t seed = 3;
  setenv("CDAE_CACHE", scratch_path("cache"), 1);
  for (int i = 0; i < 8; i++)
    compare_engines(pool, i % 4 ? random_problem(pool, &seed) : repeated_problem(pool, 20, &seed), &seed);
}
