#include "cli/sweep/sweep_verify.h"

#include "base/text.h"
#include "cli/session.h"
#include <math.h>

enum { VERIFIED_RUNS = 16 };

typedef struct {
  double *fields;
  int count;
} kept_row;

static int keep(void *user, const double *fields, const double *trace, const char *reason, const char *warning) {
  (void)trace, (void)reason, (void)warning;
  const kept_row *row = user;
  COPY(row->fields, fields, row->count);
  return 0;
}

static void set_number(const request *request, cdae_sweep *sweep, const char *name, double value) {
  if (cdae_sweep_option(sweep, name, string_format(request->pool, "%.17g", value)))
    fail_with(request->trap, cdae_sweep_error(sweep));
}

static void tighten(const request *request, cdae_sweep *twin) {
  double rtol = flag_number(request, "--rtol", flag_number(request, "--tol", 1e-8, 0, false), 0, false);
  double share = fmax(1e-3, 1e-14 / rtol);
  if (share > 0.1 && !flag_given(request, "--step"))
    session_warn(request, "the tolerance is too near rounding for a much tighter run, so the estimate is poor");
  set_number(request, twin, "rtol", fmax(share * rtol, 1e-14));
  if (flag_given(request, "--atol"))
    set_number(request, twin, "atol", share * flag_number(request, "--atol", 0, 0, false));
  if (flag_given(request, "--step")) set_number(request, twin, "step", flag_number(request, "--step", 0, 0, false) / 4);
}

const double *sweep_verify(const sweep_table *table, cdae_sweep *sweep, cdae_sweep *twin) {
  const request *request = table->request;
  int count = table->report.field_count;
  double *errors = NEW(request->pool, double, count);
  kept_row rough = {NEW(request->pool, double, count), count};
  kept_row fine = {NEW(request->pool, double, count), count};
  size_t samples = table->report.runs < VERIFIED_RUNS ? table->report.runs : VERIFIED_RUNS;
  int compared = 0;
  tighten(request, twin);
  for (int i = 0; i < count; i++) errors[i] = NAN;
  for (size_t k = 0; k < samples; k++) {
    size_t run = k ? k * (table->report.runs - 1) / (samples - 1) : 0;
    if (cdae_sweep_run(sweep, run, 1, keep, &rough)) fail_with(request->trap, cdae_sweep_error(sweep));
    if (cdae_sweep_run(twin, run, 1, keep, &fine)) fail_with(request->trap, cdae_sweep_error(twin));
    if (rough.fields[table->report.ok_field] == 0) continue;
    if (fine.fields[table->report.ok_field] == 0) {
      session_warn(request, string_format(request->pool, "run %zu fails when it is done more tightly", run + 1));
      continue;
    }
    compared++;
    for (int i = table->report.ok_field + 1; i < count; i++)
      errors[i] = fmax(fabs(rough.fields[i] - fine.fields[i]), errors[i]);
  }
  int worst = table->report.ok_field + 1;
  for (int i = worst; i < count; i++) worst = errors[i] > errors[worst] ? i : worst;
  if (compared && !flag_given(request, "--quiet"))
    fprintf(stderr, "verified %d of the runs: the largest error is about %.2g, in %s\n", compared, errors[worst],
            table->report.names[worst]);
  return errors;
}
