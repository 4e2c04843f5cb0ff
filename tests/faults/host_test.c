/* A host program's locale, signal handlers and floating-point mode are neither needed nor changed. */
#include "base/cpu.h"
#include "support/shell.h"
#include "support/simulate.h"
#include <fenv.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>

TestSuite(host, .timeout = 180);

/* Has numbers in every kind of text, a NaN in a branch not taken, and a subnormal that matters. */
static double final_position(const char *engine) {
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_param(builder, "k", &(double){2.7}, 1);
  cdae_builder_add(builder, "param tiny = 1e-310\ncoord x = %g\ncoord y ~ -1.1\nkinetic (x'^2 + y'^2)/2.1", 0.25);
  cdae_builder_add(builder, "potential k*y + if(y > 0, sqrt(y), 0) + tiny/1e-300*1e9*x\nconstraint x^2 + y^2 = 1.3");
  cdae_builder_set(builder, "x'=%.1f", 0.5);
  cdae_error error;
  simulation run = {.model = cdae_builder_build(builder, &error)};
  cdae_builder_free(builder);
  ASSERT_QUIETLY(run.model, "%s", error.message);
  run.sim = cdae_sim_new(run.model, NULL);
  double x = 0;
  ASSERT_QUIETLY(!cdae_sim_option(run.sim, "engine", engine) && !cdae_sim_option(run.sim, "baumgarte", "1.5,2.5") &&
                     !cdae_sim_advance(run.sim, 1.5) && !cdae_sim_get(run.sim, "x", &x, 1),
                 "%s", cdae_sim_error(run.sim)->message);
  ASSERT_QUIETLY(cdae_sim_advance(run.sim, 0.5) && strstr(cdae_sim_error(run.sim)->message, "1.5"), "%s",
                 cdae_sim_error(run.sim)->message);
  simulation_end(run);
  return x;
}

Test(host, a_german_locale) {
  if (shell("localedef -i de_DE -f ISO-8859-1 ./de_DE").status) cr_skip_test("localedef cannot make de_DE");
  double wanted = final_position("interpret");
  setenv("LOCPATH", scratch_path(""), 1);
  setenv("CDAE_CACHE", scratch_path("cache"), 1);
  cr_assert_not_null(setlocale(LC_ALL, "de_DE"));
  cr_expect_eq(final_position("native"), wanted);
  char half[8];
  (void)snprintf(half, sizeof half, "%g", 0.5);
  cr_expect_str_eq(half, "0,5");
}

Test(host, another_rounding_mode) {
  double wanted = final_position("interpret");
  fesetround(FE_UPWARD);
  double found = final_position("interpret");
  cr_expect_eq(fegetround(), FE_UPWARD);
  cr_expect_eq(found, wanted);
}

Test(host, floating_point_traps) {
  const int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
  double wanted = final_position("interpret");
  feclearexcept(FE_ALL_EXCEPT);
  if (feenableexcept(traps) < 0) cr_skip_test("this CPU has no floating-point traps");
  double found = final_position("interpret");
  cr_expect_eq(fedisableexcept(traps), traps);
  cr_expect_eq(found, wanted);
}

Test(host, floating_point_traps_and_a_spread) {
  const int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
  cdae_spread *spread = cdae_spread_new(1, NULL);
  feclearexcept(FE_ALL_EXCEPT);
  if (feenableexcept(traps) < 0) cr_skip_test("this CPU has no floating-point traps");
  cdae_spread_add(spread, &(double){NAN});
  cdae_spread_add(spread, &(double){1});
  double early_sd = cdae_spread_stat(spread, 0, "sd");
  double no_percentile = cdae_spread_percentile(spread, 0, NAN);
  for (int i = 0; i < 3000; i++) cdae_spread_add(spread, &(double){i % 3});
  double median = cdae_spread_percentile(spread, 0, 50);
  cr_expect_eq(fedisableexcept(traps), traps);
  cr_expect(isnan(early_sd) && isnan(no_percentile));
  cr_expect_eq(median, 1);
  cdae_spread_free(spread);
}

Test(host, subnormals_flushed_as_by_fast_math) {
  if (!FLOAT_FLUSHING) cr_skip_test("this CPU is not known to flush");
  double wanted = final_position("interpret");
  subnormals_flush();
  double found = final_position("interpret");
  volatile double subnormal = 1e-310;
  cr_expect(subnormal * 1e300 == 0, "the host's mode has changed");
  cr_expect_eq(found, wanted);
}

static volatile sig_atomic_t ticks;
static void tick(int number) { ticks += number == SIGALRM; }

Test(host, signals_that_interrupt_the_compiler_and_children_that_are_ignored) {
  double wanted = final_position("interpret");
  setenv("CDAE_CACHE", scratch_path("cache"), 1);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL); /* without SA_RESTART */
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
  struct sigaction before[32] = {0};
  for (int number = 1; number < 32; number++) sigaction(number, NULL, &before[number]);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
  double found = final_position("native");
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  cr_expect(found == wanted && ticks > 0);
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  cr_expect_not(sigismember(&blocked, SIGALRM));
  for (int number = 1; number < 32; number++) {
    struct sigaction now = {0};
    sigaction(number, NULL, &now);
    ASSERT_QUIETLY(now.sa_handler == before[number].sa_handler, "the handler of signal %d has changed", number);
  }
}

Test(host, the_compiler_leaves_no_child) {
  setenv("CDAE_CACHE", scratch_path("cache"), 1);
  final_position("native");
  cr_expect_eq(waitpid(-1, NULL, WNOHANG), -1);
}
