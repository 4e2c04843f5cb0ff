/* Past a limit, the refusal is quick and clear; below the limits, large models work. */
#include "support/sanitized.h"
#include "support/shell.h"
#include "support/simulate.h"

#if SANITIZED
#define CAP "" /* the sanitizer reserves terabytes */
#else
#define CAP "export OPENBLAS_NUM_THREADS=1; ulimit -v 2000000; ulimit -t 10; "
#endif

TestSuite(limits, .timeout = 300);

/* `script` prints what follows a unit mass in the model. */
static outcome run_capped(const char *script) {
  return shell("repeat() { yes -- \"$2\" | head -n $1 | tr -d '\\n'; }; "
               "{ echo \"coord x = 1; kinetic x'^2/2\"; %s; } >m.cdae; " CAP
               "cdae run m.cdae --until 0.01 --every 1 --engine interpret",
               script);
}

static void expect_limit(const char *script, const char *part) {
  outcome done = run_capped(script);
  cr_expect(done.status == 2 && strstr(done.err, "limit") && strstr(done.err, part), "%s gave %d: %s", script,
            done.status, done.err);
}

Test(limits, sizes) {
  expect_limit("echo 'for k in 1:1e12; end'", "loop");
  expect_limit("echo 'for i in 1:10; for k in 1:999999; end; end'", "passes");
  expect_limit("echo 'coord y[1e9]'", "entries");
  expect_limit("echo 'coord y[100000][100000]'", "entries");
  expect_limit("echo 'coord y[500000]'", "coordinates");
  expect_limit("echo 'let A = eye(1000)*x; let B = A*A'", "operations");
  expect_limit("printf 'potential '; repeat 100000 '('; printf x; repeat 100000 ')'", "brackets");
  expect_limit("repeat 2000 'for k in 1:1;'", "loops nest");
  expect_limit("head -c 17000000 /dev/zero | tr '\\0' '#'", "16 MB");
  expect_limit("printf 'let '; repeat 2000 a; echo ' = 1'", "name");
  expect_limit("echo \"let f($(seq -s, -f a%g 2000)) = 1\"", "arguments");
  EXPECT_CONTAINS(run_capped("echo 'input u = x every 1e-300'").err, "sampling period");
  cr_expect_eq(csv_value(shell(CAP "cdae run pendulum --until 1e-300").out, "t", -1), 1e-300);
  outcome done = shell(CAP "cdae run pendulum --every 1e-300");
  cr_expect(done.status == 2 && !done.out[0] && strstr(done.err, "rows"));
}

Test(limits, functions_that_double_at_each_level, .disabled = SANITIZED) {
  expect_limit("echo 'let f0(a) = a'; for i in $(seq 60); do echo \"let f$i(a) = f$((i-1))(a) + f$((i-1))(a)\"; done; "
               "echo 'potential f60(x)'",
               "operations");
}

Test(limits, everything_coupled_to_everything, .disabled = SANITIZED) {
  expect_limit("echo \"coord y[20000] = 1; kinetic dot(y', y'); potential sum(y)^2\"", "coupled");
}

Test(limits, fifty_primes) {
  outcome done = run_capped("printf 'output y = (t*exp(t))'; repeat 50 \"'\"");
  cr_assert_eq(done.status, 0, "%s", done.err);
  EXPECT_NEAR(csv_value(done.out, "y", 0), 50, 1e-10);
}

Test(limits, a_sum_of_100000_terms) {
  outcome done =
      run_capped("printf \"output a = x''; potential 0\"; seq 100000 | sed 's/.*/+x^2*sin(&)/' | tr -d '\\n'");
  cr_assert_eq(done.status, 0, "%s", done.err);
  EXPECT_NEAR(csv_value(done.out, "a", 0), -2 * sin(50000) * sin(50000.5) / sin(0.5), 1e-8);
}

Test(limits, operators_nest_without_a_stack) {
  outcome done = run_capped("printf 'output y = '; repeat 100001 -; repeat 20000 'x^'; echo x");
  cr_assert_eq(done.status, 0, "%s", done.err);
  cr_expect_eq(csv_value(done.out, "y", 0), -1);
}
