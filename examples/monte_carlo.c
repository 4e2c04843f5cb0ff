/* Varies the delta robot's masses by 20%, and prints the spread of the largest torque of its first motor. */
#include <cdae/cdae.h>
#include <stdint.h>
#include <stdio.h>

enum { FIELD_OK = 3, FIELD_MAX = 7 }; /* sweep.run, m, J, sweep.ok, t, tau[1], min(tau[1]), max(tau[1]), rms(tau[1]) */

static int take_row(void *spread, const double *fields, const double *trace, const char *reason, const char *warning) {
  (void)trace, (void)warning;
  if (fields[FIELD_OK] != 0)
    cdae_spread_add(spread, &fields[FIELD_MAX]);
  else
    fprintf(stderr, "run %g: %s\n", fields[0], reason);
  return 0;
}

int main(void) {
  cdae_error error;
  cdae_model *model = cdae_model_load(MODELS "delta_robot.cdae", &error);
  if (!model) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  cdae_sweep *sweep = cdae_sweep_new(model, NULL);
  cdae_spread *peaks = cdae_spread_new(1, NULL);
  int torque = cdae_model_find(model, "tau[1]");
  int failed = cdae_sweep_vary(sweep, "m", "20%") || cdae_sweep_vary(sweep, "J", "20%") ||
               cdae_sweep_option(sweep, "solver", "rk") || cdae_sweep_option(sweep, "until", "2") ||
               cdae_sweep_columns(sweep, &torque, 1) || cdae_sweep_run(sweep, 0, SIZE_MAX, take_row, peaks);
  if (failed)
    fprintf(stderr, "%s\n", cdae_sweep_error(sweep)->message);
  else
    printf("%s: median %.3f, 95%% below %.3f\n", cdae_sweep_field(sweep, FIELD_MAX),
           cdae_spread_percentile(peaks, 0, 50), cdae_spread_percentile(peaks, 0, 95));
  cdae_spread_free(peaks);
  cdae_sweep_free(sweep);
  cdae_model_free(model);
  return failed;
}
