/* Only OpenBLAS reads the variable, so .ci/checks/openblas runs this with it. */
#include "support/shell.h"
#include "support/simulate.h"

TestSuite(blas_threads, .timeout = 240);

/* M is full, and too large for the kernels to factor. Every row of G holds every coordinate, and one is redundant. */
static const char model[] = "const n = 130\n"
                            "coord x[n] ~ 0.1\n"
                            "kinetic sum(x')^2/2\n"
                            "for i in 1:n\n"
                            "  kinetic (1 + i/n)*x'[i]^2/2\n"
                            "  potential i*x[i]^2/2 + x[i]^4\n"
                            "end\n"
                            "for k in 1:3\n"
                            "  constraint sum(x) + k*x[1] = 1 + k/10\n"
                            "end\n";

Test(blas_threads, change_no_bit_of_a_result) {
  static const char *const commands[] = {"run m.cdae --until 0.2 --every 0.1 --engine interpret",
                                         "linearize m.cdae --json"};
  scratch_write("m.cdae", model);
  for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
    outcome done = shell("for n in 1 2; do OPENBLAS_NUM_THREADS=$n cdae %s >$n || exit; done; cmp 1 2", commands[i]);
    cr_expect_eq(done.status, 0, "%s: %s%s", commands[i], done.out, done.err);
  }
}
