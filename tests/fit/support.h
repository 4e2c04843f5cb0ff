/* Short ways to make up records, and to fit a model to them through the C API. */
#ifndef CDAE_TESTS_FIT_SUPPORT_H
#define CDAE_TESTS_FIT_SUPPORT_H

#include "support/simulate.h"
#include <stdio.h>

static const char *const solvers[] = {"ida", "rk"};

typedef struct {
  cdae_model *model;
  cdae_fit *fit;
} fitting;

#define ASK(fitting, status) cr_assert_eq(status, CDAE_OK, "%s", cdae_fit_error((fitting).fit)->message)

/* `match` may name the columns `y` and `u` of add_rows. */
static inline fitting fitting_of(const char *text, const char *solver, const char *match, const char *free_names) {
  cdae_error error;
  fitting made = {.model = cdae_model_parse(text, &error)};
  cr_assert_not_null(made.model, "%s", error.message);
  made.fit = cdae_fit_new(made.model, NULL);
  ASK(made, cdae_fit_option(made.fit, "solver", solver));
  ASK(made, cdae_fit_option(made.fit, "engine", "interpret"));
  ASK(made, cdae_fit_match(made.fit, match));
  ASK(made, cdae_fit_vary(made.fit, free_names));
  return made;
}

static inline void fitting_end(fitting fitting) {
  cdae_fit_free(fitting.fit);
  cdae_model_free(fitting.model);
}

typedef struct {
  double t, y, u;
} record_row;

static inline void add_rows(fitting fitting, const record_row *rows, size_t count) {
  ASK(fitting, cdae_fit_rows(fitting.fit, "rows", (const char *[]){"t", "y", "u"}, 3, (const double *)rows, count));
}

/* Adds white noise to y, and returns its rms: the best fit can miss by no more, since the truth misses by that. */
static inline double add_noise(record_row *rows, int count, double sd, uint64_t *seed) {
  double squares = 0;
  for (int k = 0; k < count; k++) {
    double radius = sqrt(-2 * log(1 - random_between(seed, 0, 1)));
    double noise = sd * radius * cos(random_between(seed, 0, 2 * M_PI));
    rows[k].y += noise;
    squares += noise * noise;
  }
  return sqrt(squares / count);
}

static inline int fit_warns_of(fitting fitting, const char *words) {
  for (int i = 0; cdae_fit_warning(fitting.fit, i); i++)
    if (strstr(cdae_fit_warning(fitting.fit, i), words)) return 1;
  return 0;
}

/* The truth lies within four standard errors, and these are below a fifth of it. */
#define EXPECT_FOUND(fitting, name, truth)                                                                             \
  do {                                                                                                                 \
    double error_ = cdae_fit_standard_error((fitting).fit, name);                                                      \
    cr_expect(error_ < 0.2 * fabs((double)(truth)), "the error of %s is %g", name, error_);                            \
    EXPECT_NEAR(cdae_fit_value((fitting).fit, name), truth, 4 * error_);                                               \
  } while (0)

#define EXPECT_NO_WARNING(fitting)                                                                                     \
  cr_expect_null(cdae_fit_warning((fitting).fit, 0), "%s", cdae_fit_warning((fitting).fit, 0))

#endif
