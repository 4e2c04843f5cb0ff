/* Sweeps on several threads give the bytes of one thread. A plain program, so that ThreadSanitizer can run it. */
#include <cdae/cdae.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A rod shorter than the start's x has no start, and the wall is a switch that only some runs meet. */
static const char model_text[] = "param L = 1\nparam wall = -1\ncoord x = 0.6\ncoord y ~ -1\n"
                                 "kinetic (x'^2 + y'^2)/2\npotential 9.81*y + 50*min(x - wall, 0)^2\n"
                                 "constraint rod: x^2 + y^2 = L^2\nduration 1\n";
enum { RUNS = 600, TIMES = 3 };

typedef struct {
  size_t fields, rows, last; /* the callback cancels at the last */
  uint64_t hash;
} fingerprint;

static void require(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "failed: %s\n", what);
  exit(1);
}

static void mix(fingerprint *print, const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) print->hash = (print->hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001B3U;
}

static int take(void *user, const double *fields, const double *trace, const char *reason, const char *warning) {
  fingerprint *print = user;
  require(fields[0] == (double)++print->rows, "rows come in order");
  mix(print, fields, print->fields * sizeof *fields);
  mix(print, trace, TIMES * sizeof *trace);
  mix(print, reason, strlen(reason));
  mix(print, warning, strlen(warning));
  return print->rows == print->last;
}

static uint64_t sweep_on(const cdae_model *model, const char *solver, const char *threads, size_t runs) {
  cdae_sweep *sweep = cdae_sweep_new(model, NULL);
  fingerprint print = {.last = 5};
  require(!cdae_sweep_vary(sweep, "L", "uniform(0.55, 2)") && !cdae_sweep_vary(sweep, "wall", "uniform(-2, -0.3)") &&
              !cdae_sweep_option(sweep, "runs", "600") && !cdae_sweep_option(sweep, "tol", "1e-5") &&
              !cdae_sweep_option(sweep, "solver", solver) && !cdae_sweep_option(sweep, "threads", threads) &&
              !cdae_sweep_trace(sweep, (int[]){1}, 1, (double[]){0, 0.4, 1}, TIMES) &&
              !cdae_sweep_size(sweep, NULL, &print.fields),
          cdae_sweep_error(sweep)->message);
  require(cdae_sweep_run(sweep, 0, runs, take, &print) == CDAE_CANCELLED && print.rows == 5, "a callback cancels");
  print.last = 0;
  require(cdae_sweep_run(sweep, 5, runs - 5, take, &print) == CDAE_OK && print.rows == runs, "the rest follow");
  require(cdae_sweep_stat(sweep, "threads") == strtod(threads, NULL), "all threads have started");
  require(runs < RUNS || (cdae_sweep_stat(sweep, "failed") > 0 && cdae_sweep_stat(sweep, "in_lanes") > 0.5 * RUNS &&
                          cdae_sweep_stat(sweep, "in_lanes") < 0.9 * RUNS),
          "some runs fail, and some leave their lanes");
  cdae_sweep_free(sweep);
  return print.hash;
}

int main(void) {
  cdae_error error = {0};
  cdae_model *model = cdae_model_parse(model_text, &error);
  require(model != NULL, error.message);
  uint64_t alone = sweep_on(model, "rk", "1", RUNS);
  require(sweep_on(model, "rk", "2", RUNS) == alone, "rk on 2 threads");
  require(sweep_on(model, "rk", "5", RUNS) == alone, "rk on 5 threads");
  require(sweep_on(model, "ida", "3", 40) == sweep_on(model, "ida", "1", 40), "ida on 3 threads");
  cdae_model_free(model);
  return 0;
}
