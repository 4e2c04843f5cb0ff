/* Short ways to solve a problem through the C API. */
#ifndef CDAE_TESTS_OPTIMIZE_SUPPORT_H
#define CDAE_TESTS_OPTIMIZE_SUPPORT_H

#include "support/simulate.h"
#include <stdarg.h>
#include <stdio.h>

#define MASS "param m = 1\ncoord x = 0\ninput u = 0\nkinetic m*x'^2/2\nforce u on x\n"
#define PLANE "coord p[2] = [-1, 0]\ninput u[2] = 0\nkinetic dot(p', p')/2\nforce u on p\n"
#define TO_REST "; final x = 1; final x' = 0"

typedef struct {
  cdae_model *model;
  cdae_problem *problem;
  cdae_status status;
} attempt;

/* `settings` is "minimize t; final x = 1; ...". */
__attribute__((format(printf, 2, 3))) static inline attempt attempt_of(const char *text, const char *settings, ...) {
  char all[1024];
  va_list arguments;
  va_start(arguments, settings);
  (void)vsnprintf(all, sizeof all, settings, arguments);
  va_end(arguments);
  cdae_error error;
  attempt made = {.model = strchr(text, '\n') ? cdae_model_parse(text, &error) : cdae_model_load(text, &error)};
  cr_assert(made.model, "%s", error.message);
  made.problem = cdae_problem_new(made.model, NULL);
  for (char *rest = all, *each = NULL; !made.status && (each = strsep(&rest, ";"));) {
    each += *each == ' ';
    const char *name = strsep(&each, " ");
    made.status = cdae_problem_set(made.problem, name, each);
  }
  if (!made.status) made.status = cdae_problem_solve(made.problem);
  return made;
}

static inline void attempt_end(attempt done) {
  cdae_problem_free(done.problem);
  cdae_model_free(done.model);
}

static inline double stat_of(attempt done, const char *name) {
  cr_assert_eq(done.status, CDAE_OK, "%s", cdae_problem_error(done.problem)->message);
  return cdae_problem_stat(done.problem, name);
}

/* The cost, and the end of the attempt. */
static inline double cost_of(attempt done) {
  double cost = stat_of(done, "cost");
  attempt_end(done);
  return cost;
}

static inline double value_at(attempt done, const char *name, double t) {
  cr_assert_eq(done.status, CDAE_OK, "%s", cdae_problem_error(done.problem)->message);
  simulation answer = {NULL, cdae_problem_sim(done.problem)};
  cdae_sim_reset(answer.sim);
  advance_to(answer, t);
  return value_of(answer, name);
}

/* CDAE_MIN or CDAE_MAX of a slot over the whole motion, by IDA, which has not checked it. */
static inline double extreme_of(attempt done, const char *name, int which) {
  double until = stat_of(done, "until"), summary[CDAE_SUMMARY_SIZE];
  const cdae_model *answer = cdae_problem_model(done.problem);
  cdae_sim *sim = cdae_sim_new(answer, NULL);
  cdae_sim_option(sim, "tol", "1e-11");
  cr_assert_eq(cdae_sim_summarize(sim, until, &(int){cdae_model_find(answer, name)}, 1, summary), CDAE_OK, "%s",
               cdae_sim_error(sim)->message);
  cdae_sim_free(sim);
  return summary[which];
}

#endif
