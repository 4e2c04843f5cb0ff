#include "expr/derive.h"
#include "kernel/kernel.h"
#include "support/random_graph.h"
#include "support/scratch_pool.h"
#include "support/shell.h"
#include <stdlib.h>

TestSuite(engines, .timeout = 180);

static bool same_bits(double a, double b) { return isnan(a) ? isnan(b) : a == b && signbit(a) == signbit(b); }

/* The later points are anywhere, so NaN and infinity occur, and the parameter changes at each. */
static void compare_with_graph(pool *pool, engine_choice choice, uint64_t *seed) {
  random_graph made = random_graph_new(pool, seed);
  node_list roots = {0};
  for (int i = 0; i < RANDOM_STEPS; i++)
    if (i % 3 == 0) PUSH(pool, roots, made.nodes[i]);
  entry_list slopes = expr_jacobian(pool, made.graph, made.nodes, RANDOM_STEPS, ON_SWITCH - 1, &made.layout);
  for (int i = 0; i < slopes.count; i++) PUSH(pool, roots, slopes.items[i].value);
  engine *shared = CLONE(pool, engine, (&(engine){.pool = pool, .choice = choice, .version = 1}), 1);
  kernel *kernel = kernel_new(pool, shared, tape_build(pool, made.graph, &made.layout, roots.items, roots.count), true);
  ASSERT_QUIETLY((kernel->native != NULL) == (choice == ENGINE_NATIVE), "the wrong engine runs");
  double *out = NEW(pool, double, roots.count);
  for (int point = 0; point < 20; point++, shared->version++) {
    const double *wanted = random_graph_evaluate(pool, &made);
    for (int call = 0; call < 2; call++) { /* the first call after a change is always interpreted */
      ZERO(out, roots.count);
      kernel_run(kernel, made.x, out);
      for (int i = 0; i < roots.count; i++)
        ASSERT_QUIETLY(same_bits(out[i], wanted[roots.items[i]]), "%a, not %a", out[i], wanted[roots.items[i]]);
    }
    for (int i = 0; i < RANDOM_SLOTS; i++) made.x[i] = random_below(seed, 8) ? random_between(seed, -3, 3) : 0;
  }
}

POOL_TEST(engines, the_interpreter_gives_the_bits_of_the_graph) {
  uint64_t seed = 1;
  for (int i = 0; i < 200; i++) compare_with_graph(pool, ENGINE_INTERPRET, &seed);
}

POOL_TEST(engines, native_code_gives_the_bits_of_the_graph) {
  uint64_t seed = 2;
  setenv("CDAE_CACHE", scratch_path("cache"), 1);
  for (int i = 0; i < 8; i++) compare_with_graph(pool, ENGINE_NATIVE, &seed);
}
