/* A pool for a test of the library's inner parts. A failure of its trap fails the test, with the message. */
#ifndef CDAE_TESTS_SCRATCH_POOL_H
#define CDAE_TESTS_SCRATCH_POOL_H

#include "base/pool.h"
#include "support/simulate.h"

#define POOL_TEST(suite, name)                                                                                         \
  static void suite##_##name##_body(pool *pool, void *unused __attribute__((unused)));                                 \
  Test(suite, name) {                                                                                                  \
    cdae_error error = {0};                                                                                            \
    cr_assert_eq(pool_run(suite##_##name##_body, NULL, &error), CDAE_OK, "%s", error.message);                         \
  }                                                                                                                    \
  static void suite##_##name##_body(pool *pool, void *unused __attribute__((unused)))

#endif
