/* With several jobs, Criterion's runner leaks its records of timeouts. The tests run in processes of their own, which
 * this hook never reaches, so their leaks are still found. */
#include <criterion/hooks.h>
#include <criterion/stats.h>

static int is_runner;

ReportHook(POST_ALL)(struct criterion_global_stats *stats) {
  (void)stats;
  is_runner = 1;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier)
__attribute__((visibility("default"))) int __lsan_is_turned_off(void) { return is_runner; }
