/* A fit on several threads gives the bits of one thread. A plain program, so that ThreadSanitizer can run it. */
#include <cdae/cdae.h>
#include <math.h>
#include <stdio.h>

enum { RECORDS = 5, ROWS = 30 };

static int cancel_later(void *calls, double share) {
  (void)share;
  return --*(int *)calls == 0;
}

/* NaN after a failure, and -1 if it is cancelled. */
static double stiffness(const cdae_model *model, const char *solver, const char *threads, int calls) {
  cdae_fit *fit = cdae_fit_new(model, NULL);
  int failed = cdae_fit_option(fit, "solver", solver) || cdae_fit_option(fit, "threads", threads) ||
               cdae_fit_option(fit, "engine", "interpret") || cdae_fit_match(fit, "x = x +- 0.01") ||
               cdae_fit_vary(fit, "k,start(x)");
  for (int record = 0; record < RECORDS; record++) {
    double rows[ROWS][2];
    for (int i = 0; i < ROWS; i++) rows[i][0] = i / 10.0, rows[i][1] = (record + 1) * cos(0.3 * i) + 0.01 * sin(i * i);
    failed |= (int)cdae_fit_rows(fit, "rows", (const char *[]){"t", "x"}, 2, *rows, ROWS);
  }
  cdae_fit_monitor(fit, cancel_later, &calls);
  double k = failed ? NAN : cdae_fit_solve(fit) == CDAE_CANCELLED ? -1 : cdae_fit_value(fit, "k");
  cdae_fit_free(fit);
  return k;
}

int main(void) {
  cdae_model *model = cdae_model_parse("param k = 5\ncoord x = 1\nkinetic x'^2/2\npotential k*x^2/2\n", NULL);
  int faults = stiffness(model, "rk", "3", 5) != -1;
  for (int pass = 0; pass < 2; pass++) {
    const char *solver = pass ? "rk" : "ida";
    double alone = stiffness(model, solver, "1", 0), together = stiffness(model, solver, "3", 0);
    printf("%s: k = %.17g on one thread, and %.17g on three\n", solver, alone, together);
    faults += alone != together || !(fabs(alone - 9) < 0.01);
  }
  cdae_model_free(model);
  return faults;
}
