#include "support/scratch_pool.h"
#include <limits.h>

TestSuite(pools, .timeout = 60);

static void mark_a(void *log) { ((char *)log)[strlen(log)] = 'a'; }
static void mark_b(void *log) { ((char *)log)[strlen(log)] = 'b'; }
static void mark_c(void *log) { ((char *)log)[strlen(log)] = 'c'; }

static void defer_and_fail(pool *pool, void *log) {
  pool_defer(pool, mark_c, log);
  pool_defer(pool_child(pool_child(pool)), mark_a, log);
  pool_defer(pool, mark_b, log);
  fail(pool_trap(pool), CDAE_ERROR_LIMIT, "at %g", 0.5);
}

Test(pools, a_failure_releases_children_first_and_then_the_latest) {
  char log[8] = "";
  cdae_error error;
  cr_expect_eq(pool_run(defer_and_fail, log, &error), CDAE_ERROR_LIMIT);
  cr_expect_str_eq(error.message, "at 0.5");
  cr_expect_str_eq(log, "abc");
}

static void ask_for(pool *pool, void *count) { NEW(pool, double, *(long *)count); }

Test(pools, an_impossible_size_is_an_error) {
  cr_expect_eq(pool_run(ask_for, &(long){-1}, NULL), CDAE_ERROR_MEMORY);
  cr_expect_eq(pool_run(ask_for, &(long){LONG_MAX / 2}, NULL), CDAE_ERROR_MEMORY);
  cr_expect_eq(pool_run(ask_for, &(long){0}, NULL), CDAE_OK);
}

POOL_TEST(pools, arrays_are_zeroed_aligned_and_apart_while_lists_grow) {
  LIST(unsigned char *) arrays = {0};
  for (int size = 0; size < 600; size++) {
    unsigned char *made = NEW(pool, unsigned char, size);
    ASSERT_QUIETLY((uintptr_t)made % 16 == 0, "%d", size);
    for (int i = 0; i < size; i++) made[i] += (unsigned char)size;
    PUSH(pool, arrays, made);
  }
  for (int size = 0; size < arrays.count; size++)
    for (int i = 0; i < size; i++) ASSERT_QUIETLY(arrays.items[size][i] == (unsigned char)size, "%d", size);
}
