#ifndef CDAE_TESTS_BOTH_SOLVERS_H
#define CDAE_TESTS_BOTH_SOLVERS_H

#include "support/simulate.h"
#include <string.h>

/* Runs the block once with each solver, on `name`. */
#define WITH_BOTH_SOLVERS(name, text, options)                                                                         \
  for (int pass_ = 0; pass_ < 2; pass_++)                                                                              \
    for (simulation name = simulation_of(text, pass_ ? options " solver=rk" : options " solver=ida"); name.sim;        \
         simulation_end(name), name.sim = NULL)

static inline int warns_of(simulation run, const char *words) {
  for (int i = 0; cdae_sim_warning(run.sim, i); i++)
    if (strstr(cdae_sim_warning(run.sim, i), words)) return 1;
  return 0;
}

#define EXPECT_FAILURE(run, t, wanted_status, words)                                                                   \
  do {                                                                                                                 \
    cr_expect_eq(cdae_sim_advance((run).sim, t), wanted_status, "%s", cdae_sim_error((run).sim)->message);             \
    cr_expect(strstr(cdae_sim_error((run).sim)->message, words), "%s", cdae_sim_error((run).sim)->message);            \
  } while (0)

#endif
