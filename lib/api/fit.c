/* Fits: checks of the arguments, and the trap around each call. */
#include "study/fit/fit.h"

#include "base/limits.h"

typedef struct {
  cdae_fit *fit;
  const char *text, *value;
  void (*add)(cdae_fit *fit, const char *text);
  fit_link_kind kind;
  const char *const *columns;
  const double *rows;
  size_t column_count, row_count;
} call;

static cdae_status attempt(void (*body)(void *), call call) {
  if (!call.fit) return CDAE_ERROR_USAGE;
  if (!call.text) return error_set(&call.fit->trap.error, CDAE_ERROR_USAGE, "a name, a path or a text is NULL");
  return trap_run(&call.fit->trap, body, &call);
}

cdae_fit *cdae_fit_new(const cdae_model *model, cdae_error *error) {
  if (!model) error_set(error, CDAE_ERROR_USAGE, "the model is NULL");
  cdae_fit *made = model ? handle_new(sizeof *made, error) : NULL;
  if (!made) return NULL;
  made->model = model->source;
  made->options = options_default();
  return made;
}

void cdae_fit_free(cdae_fit *fit) { handle_free(fit); }

const cdae_error *cdae_fit_error(const cdae_fit *fit) {
  static const cdae_error no_fit = {.status = CDAE_ERROR_USAGE, .message = "the fit is NULL"};
  return fit ? &fit->trap.error : &no_fit;
}

static void add(void *argument) {
  const call *call = argument;
  if (call->add)
    call->add(call->fit, call->text);
  else
    fit_add_link(call->fit, call->kind, call->text);
}

cdae_status cdae_fit_data(cdae_fit *fit, const char *path) {
  return attempt(add, (call){fit, path, .add = fit_add_file});
}

cdae_status cdae_fit_match(cdae_fit *fit, const char *match) {
  return attempt(add, (call){fit, match, .kind = LINK_MATCH});
}

cdae_status cdae_fit_drive(cdae_fit *fit, const char *drive) {
  return attempt(add, (call){fit, drive, .kind = LINK_DRIVE});
}

cdae_status cdae_fit_from(cdae_fit *fit, const char *from) {
  return attempt(add, (call){fit, from, .kind = LINK_FROM});
}

cdae_status cdae_fit_vary(cdae_fit *fit, const char *names) {
  return attempt(add, (call){fit, names, .add = fit_add_free});
}

cdae_status cdae_fit_bounds(cdae_fit *fit, const char *bounds) {
  return attempt(add, (call){fit, bounds, .add = fit_add_bounds});
}

static void add_rows(void *argument) {
  const call *call = argument;
  if (!call->columns || !call->rows || call->column_count < 2 || call->row_count < 1)
    fail(&call->fit->trap, CDAE_ERROR_USAGE, "a record needs a row, the time's column and one more, and their names");
  if ((double)call->column_count * (double)call->row_count > LIMIT_TABLE_BYTES)
    fail(&call->fit->trap, CDAE_ERROR_LIMIT, "%s passes the limit of %d numbers", call->text, LIMIT_TABLE_BYTES);
  fit_add_rows(call->fit, call->text, call->columns, (int)call->column_count, call->rows, (int)call->row_count);
}

cdae_status cdae_fit_rows(cdae_fit *fit, const char *name, const char *const *columns, size_t column_count,
                          const double *rows, size_t row_count) {
  return attempt(add_rows, (call){fit, name, .columns = columns, .rows = rows, column_count, row_count});
}

static void set_option(void *argument) {
  const call *call = argument;
  fit_option(call->fit, call->text, call->value);
}

cdae_status cdae_fit_option(cdae_fit *fit, const char *name, const char *value) {
  return attempt(set_option, (call){fit, name, .value = value});
}

void cdae_fit_monitor(cdae_fit *fit, cdae_monitor monitor, void *user) {
  if (!fit) return;
  fit->monitor = monitor;
  fit->monitor_user = user;
}

static void solve(void *argument) { fit_solve(((const call *)argument)->fit); }

cdae_status cdae_fit_solve(cdae_fit *fit) { return attempt(solve, (call){fit, .text = ""}); }

static const fit_problem *solved(const cdae_fit *fit) { return fit ? fit->solved : NULL; }

static int find(const cdae_fit *fit, const char *name) {
  return solved(fit) && name ? names_find(&fit->solved->unknown_names, name, (int)strnlen(name, 1 << 30)) : -1;
}

const char *cdae_fit_name(const cdae_fit *fit, int index) {
  const fit_problem *problem = solved(fit);
  return problem && index >= 0 && index < problem->unknowns.count ? problem->unknowns.items[index].name : NULL;
}

double cdae_fit_value(const cdae_fit *fit, const char *name) {
  int index = find(fit, name);
  return index < 0 ? NAN : fit->solved->unknowns.items[index].value;
}

double cdae_fit_standard_error(const cdae_fit *fit, const char *name) {
  int index = find(fit, name);
  return index < 0 ? NAN : fit->solved->unknowns.items[index].error;
}

double cdae_fit_correlation(const cdae_fit *fit, const char *name, const char *other) {
  int a = find(fit, name), b = find(fit, other);
  return a < 0 || b < 0 ? NAN : fit_correlation(fit->solved, a, b);
}

double cdae_fit_rms(const cdae_fit *fit, int match) {
  const fit_problem *problem = solved(fit);
  return problem && match >= 0 && match < problem->matches.count ? problem->matches.items[match].rms : NAN;
}

const double *cdae_fit_curve(const cdae_fit *fit, int record, int match, size_t *row_count) {
  const fit_problem *problem = solved(fit);
  double_list curve = {0};
  if (problem && record >= 0 && record < problem->records.count && match >= 0 && match < problem->matches.count)
    curve = problem->curves[(long)record * problem->matches.count + match];
  if (row_count) *row_count = (size_t)curve.count / 3;
  return curve.items;
}

const char *cdae_fit_warning(const cdae_fit *fit, int index) {
  const fit_problem *problem = solved(fit);
  return problem && index >= 0 && index < problem->warnings.count ? problem->warnings.items[index] : NULL;
}

double cdae_fit_stat(const cdae_fit *fit, const char *name) {
  const fit_problem *problem = solved(fit);
  if (!problem || !name) return NAN;
  const struct {
    const char *name;
    double value;
  } stats[] = {{"converged", !problem->unfinished}, {"records", problem->records.count},
               {"values", problem->samples.count},  {"chi_square", problem->chi_square},
               {"runs", (double)problem->runs},     {"attempts", problem->attempts},
               {"tol", problem->options.rtol},      {"threads", problem->threads}};
  for (int i = 0; i < COUNT_OF(stats); i++)
    if (strcmp(stats[i].name, name) == 0) return stats[i].value;
  return NAN;
}

static void write_model(void *argument) {
  call *call = argument;
  if (!call->fit->solved) fail(&call->fit->trap, CDAE_ERROR_USAGE, "the fit has no result yet; solve it first");
  call->value = fit_model_text(call->fit->solved, call->text);
}

const char *cdae_fit_model_text(cdae_fit *fit, const char *folder) {
  call call = {fit, .text = folder && *folder ? folder : "."};
  return fit && trap_run(&fit->trap, write_model, &call) == CDAE_OK ? call.value : NULL;
}
