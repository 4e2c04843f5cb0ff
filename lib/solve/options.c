#include "solve/options.h"

#include "base/names.h"
#include "base/number.h"
#include <errno.h>
#include <stdlib.h>

const char *const form_names[] = {"index3", "index2", "index1", "baumgarte", "projected", "baumgarte-projected",
                                  "ggl",    NULL};
const char *const solver_names[] = {"ida", "rk", NULL};
const char *const engine_names[] = {"auto", "native", "interpret", NULL};

enum { TOL, RTOL, ATOL, FORM, BAUMGARTE, KEEP_START, SOLVER, STEP, MAX_STEP, FORMULATION, SEED, ENGINE };
static const char *const option_names[] = {"tol",        "rtol",   "atol", "form",     "baumgarte",
                                           "keep-start", "solver", "step", "max-step", "formulation",
                                           "seed",       "engine", NULL};
static const char *const formulation_names[] = {"auto", "absolute", NULL};
static const char *const truth_names[] = {"0", "1", "false", "true", "off", "on", "no", "yes", NULL};

options options_default(void) { return (options){.rtol = 1e-8, .form = FORM_BAUMGARTE_PROJECTED}; }

static int choose(trap *trap, const char *what, const char *const *names, const char *value) {
  suggestion near = {.wanted = value};
  char all[256] = "";
  for (int i = 0; names[i]; i++) {
    if (strcmp(names[i], value) == 0) return i;
    suggest(&near, names[i]);
    format_into(all + strlen(all), sizeof all - strlen(all), "%s%s", i ? ", " : "", names[i]);
  }
  if (near.best) fail(trap, CDAE_ERROR_USAGE, "there is no %s `%s`; did you mean `%s`?", what, value, near.best);
  fail(trap, CDAE_ERROR_USAGE, "there is no %s `%s`; the choices are %s", what, value, all);
}

static double positive(trap *trap, const char *name, const char *value) {
  double x = 0;
  if (!number_parse(value, &x) || x <= 0)
    fail(trap, CDAE_ERROR_USAGE, "%s must be a number above 0, not `%s`", name, value);
  return x;
}

static double tolerance(trap *trap, const char *name, const char *value) {
  double x = positive(trap, name, value);
  if (x < 1e-14 || x >= 1)
    fail(trap, CDAE_ERROR_USAGE, "%s must be below 1, and at least 1e-14, where rounding takes over; not %s", name,
         value);
  return x;
}

static uint64_t seed_of(trap *trap, const char *value) {
  char *end = NULL;
  errno = 0;
  uint64_t seed = strtoull(value, &end, 10);
  if (*value < '0' || *value > '9' || *end || errno)
    fail(trap, CDAE_ERROR_USAGE, "seed must be a whole number from 0 to 2^64 - 1, not `%s`", value);
  return seed;
}

static void set_gains(trap *trap, options *options, const char *value) {
  char first[128];
  const char *comma = strchr(value, ',');
  double alpha = 0;
  double beta = 0;
  format_into(first, sizeof first, "%.*s", (int)strcspn(value, ","), value);
  if (!comma || !number_parse(first, &alpha) || !number_parse(comma + 1, &beta) || alpha < 0 || beta < 0)
    fail(trap, CDAE_ERROR_USAGE, "baumgarte takes ALPHA,BETA, two numbers of at least 0, not `%s`", value);
  options->alpha = alpha;
  options->beta = beta;
}

void options_set(trap *trap, options *options, const char *name, const char *value) {
  const struct options usual = options_default();
  int option = choose(trap, "option", option_names, name);
  switch (option) {
  case TOL:
  case RTOL:
    options->rtol = value ? tolerance(trap, name, value) : usual.rtol;
    if (option == TOL) options->atol = 0;
    break;
  case ATOL: options->atol = value ? positive(trap, name, value) : 0; break;
  case FORM: options->form = value ? (form)choose(trap, name, form_names, value) : usual.form; break;
  case BAUMGARTE:
    if (value) set_gains(trap, options, value);
    options->has_gains = value != NULL;
    break;
  case KEEP_START: options->keep_start = value && choose(trap, "keep-start value", truth_names, value) % 2; break;
  case SOLVER: options->solver = value ? (solver)choose(trap, name, solver_names, value) : usual.solver; break;
  case STEP: options->step = value ? positive(trap, name, value) : 0; break;
  case MAX_STEP: options->max_step = value ? positive(trap, name, value) : 0; break;
  case SEED: options->seed = value ? seed_of(trap, value) : 0; break;
  case FORMULATION: options->absolute = value && choose(trap, name, formulation_names, value); break;
  default: options->engine = value ? (engine_choice)choose(trap, name, engine_names, value) : usual.engine;
  }
}

void options_check(trap *trap, const options *options) {
  if (options->solver == SOLVER_RK && !form_is_index1(options->form))
    fail(trap, CDAE_ERROR_USAGE, "the solver rk is explicit, so it cannot take the form %s; use the solver ida",
         form_names[options->form]);
  if (options->solver == SOLVER_IDA && options->step > 0)
    fail(trap, CDAE_ERROR_USAGE, "a fixed step needs the solver rk; ida chooses its own steps");
}
