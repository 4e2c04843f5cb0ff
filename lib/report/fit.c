#include "report/fit.h"

#include "report/columns.h"
#include "report/csv.h"
#include "study/fit/fit.h"

/* Correlations are given among the parameters, and the starts too while all are so few. */
enum { MOST_CORRELATED_IN_TABLE = 12, WIDEST_TABLE = 36, MOST_CORRELATED_IN_JSON = 200 };

const char *fit_file(const cdae_fit *fit, int index) {
  return index < fit->data.count ? fit->data.items[index].name : NULL;
}

const char *fit_record_name(const fit_report *report, int record) {
  const char *name = report->fit->solved->records.items[record].name;
  return *name == '/' ? strrchr(name, '/') + 1 : name;
}

const char *fit_headline(const fit_report *report) {
  const fit_problem *problem = report->fit->solved;
  int unknowns = problem->unknowns.count, records = problem->records.count;
  return string_format(report->pool, "%s %d unknown%s to %d values in %d record%s",
                       problem->unfinished ? "NOT CONVERGED: the last try at fitting" : "Fitted", unknowns,
                       unknowns == 1 ? "" : "s", problem->samples.count, records, records == 1 ? "" : "s");
}

static void add_row(pool *pool, titled_table *table, const char *const *cells) {
  for (int i = 0; i < table->columns; i++) PUSH(pool, table->cells, cells[i]);
}

/* The value has the digits that its error gives a meaning, and two more. */
static void add_unknown(pool *pool, titled_table *table, const char *name, const fit_unknown *each) {
  static const char *const findings[] = {
      [FOUND_ON_BOUND] = "on a bound", [FOUND_IDLE] = "no effect", [FOUND_CONFOUNDED] = "undetermined"};
  bool is_well = each->finding == FOUND_WELL;
  double digits = is_well ? floor(log10(fabs(each->value))) - floor(log10(each->error)) + 3 : 6;
  add_row(pool, table,
          (const char *[]){name, string_format(pool, "%.*g", (int)fmin(fmax(digits, 3), 15), each->value),
                           is_well ? string_format(pool, "%.3g", each->error) : findings[each->finding],
                           string_format(pool, "%.6g", each->guess)});
}

static titled_table unknown_table(const fit_report *report, int record) {
  const fit_problem *problem = report->fit->solved;
  const angular *system = problem->system;
  pool *pool = report->pool;
  titled_table made = {record < 0 ? "Parameters" : string_format(pool, "Start of %s", fit_record_name(report, record)),
                       .columns = 4};
  add_row(pool, &made, (const char *[]){"name", "value", "standard error", "guess"});
  for (int k = 0; k < (record < 0 ? system->shared : system->own); k++) {
    const fit_unknown *each = &problem->unknowns.items[record < 0 ? k : angular_unknown(system, record, k)];
    add_unknown(pool, &made, each->name, each);
  }
  return made;
}

static titled_table match_table(const fit_report *report) {
  const fit_problem *problem = report->fit->solved;
  pool *pool = report->pool;
  titled_table made = {"Matches", .columns = 5};
  add_row(pool, &made, (const char *[]){"match", "values", "rms", "SD", "SD is"});
  for (const fit_match *each = problem->matches.items; each < END_OF(problem->matches); each++)
    add_row(pool, &made,
            (const char *[]){string_format(pool, "%s = %s", each->link.left, each->link.column),
                             string_format(pool, "%d", each->count), string_format(pool, "%.4g", each->rms),
                             string_format(pool, "%.4g", each->sd), isnan(each->link.sd) ? "estimated" : "stated"});
  return made;
}

static int correlated(const fit_problem *problem, int most) {
  return problem->unknowns.count <= most ? problem->unknowns.count : problem->system->shared;
}

static titled_table correlation_table(const fit_report *report, int count) {
  const fit_problem *problem = report->fit->solved;
  pool *pool = report->pool;
  titled_table made = {"Correlations", .columns = count + 1};
  for (int row = -1; row < count; row++) {
    PUSH(pool, made.cells, row < 0 ? "" : problem->unknowns.items[row].name);
    for (int column = 0; column < count; column++) {
      double value = row < 0 ? 0 : fit_correlation(problem, row, column);
      const char *number = isnan(value) ? "-" : string_format(pool, "%.3f", value);
      PUSH(pool, made.cells, row < 0 ? problem->unknowns.items[column].name : number);
    }
  }
  return made;
}

titled_table_list fit_tables(const fit_report *report) {
  const fit_problem *problem = report->fit->solved;
  titled_table_list made = {0};
  if (problem->system->shared) PUSH(report->pool, made, unknown_table(report, -1));
  PUSH(report->pool, made, match_table(report));
  int count = correlated(problem, MOST_CORRELATED_IN_TABLE);
  if (count > 1 && count <= WIDEST_TABLE) PUSH(report->pool, made, correlation_table(report, count));
  for (int record = 0; problem->system->own && record < problem->records.count; record++)
    PUSH(report->pool, made, unknown_table(report, record));
  return made;
}

const char *fit_omission(const fit_report *report) {
  const fit_problem *problem = report->fit->solved;
  int count = correlated(problem, MOST_CORRELATED_IN_TABLE);
  if (count > WIDEST_TABLE) return "The correlations are too many for a table; --json has those of the parameters.";
  return count < problem->unknowns.count ? "The correlations of the starts are left out." : NULL;
}

void fit_write_text(const fit_report *report, FILE *out) {
  fprintf(out, "%s.\n", fit_headline(report));
  titled_table_list tables = fit_tables(report);
  for (const titled_table *each = tables.items; each < END_OF(tables); each++)
    columns_print_table(report->pool, out, each, false);
  if (fit_omission(report)) fprintf(out, "\n%s\n", fit_omission(report));
}

static void write_unknowns(json *json, const fit_problem *problem) {
  const fit_unknown *unknowns = problem->unknowns.items;
  json_open(json, "parameters", '{');
  for (const fit_unknown *each = unknowns; each < END_OF(problem->unknowns); each++) {
    json_open(json, each->name, '{');
    json_number(json, "value", each->value);
    json_number(json, "error", each->error);
    json_number(json, "guess", each->guess);
    json_bool(json, "on_bound", each->finding == FOUND_ON_BOUND);
    json_bool(json, "determined", !isinf(each->error));
    json_close(json, '}');
  }
  json_close(json, '}');
  json_open(json, "correlations", '{');
  for (int a = 0, count = correlated(problem, MOST_CORRELATED_IN_JSON); a < count; a++) {
    json_open(json, unknowns[a].name, '{');
    for (int b = 0; b < count; b++) json_number(json, unknowns[b].name, fit_correlation(problem, a, b));
    json_close(json, '}');
  }
  json_close(json, '}');
}

static double rms_of(const double_list *curve) {
  double sum = 0, count = 0;
  for (const double *row = curve->items; row < END_OF(*curve); row += 3)
    if (!isnan(row[2])) sum += (row[1] - row[2]) * (row[1] - row[2]), count++;
  return count > 0 ? sqrt(sum / count) : NAN;
}

void fit_write_json(const fit_report *report, FILE *out) {
  static const char *const stats[] = {"values", "chi_square", "runs", "attempts", "tol", "threads"};
  const fit_problem *problem = report->fit->solved;
  json json = {.out = out};
  json_open(&json, NULL, '{');
  json_bool(&json, "converged", !problem->unfinished);
  if (problem->unfinished) json_string(&json, "reason", problem->unfinished);
  write_unknowns(&json, problem);
  json_open(&json, "matches", '[');
  for (const fit_match *each = problem->matches.items; each < END_OF(problem->matches); each++) {
    json_open(&json, NULL, '{');
    json_string(&json, "expression", each->link.left);
    json_string(&json, "column", each->link.column);
    json_number(&json, "count", each->count);
    json_number(&json, "rms", each->rms);
    json_number(&json, "sd", each->sd);
    json_bool(&json, "sd_estimated", isnan(each->link.sd));
    json_close(&json, '}');
  }
  json_close(&json, ']');
  json_open(&json, "records", '[');
  double *rms = NEW(report->pool, double, problem->matches.count);
  for (int record = 0; record < problem->records.count; record++) {
    for (int i = 0; i < problem->matches.count; i++)
      rms[i] = rms_of(&problem->curves[(long)record * problem->matches.count + i]);
    json_open(&json, NULL, '{');
    json_string(&json, "name", problem->records.items[record].name);
    json_number(&json, "start_time", problem->records.items[record].origin);
    json_numbers(&json, "rms", rms, problem->matches.count);
    json_close(&json, '}');
  }
  json_close(&json, ']');
  json_open(&json, "stats", '{');
  for (int i = 0; i < COUNT_OF(stats); i++) json_number(&json, stats[i], cdae_fit_stat(report->fit, stats[i]));
  json_close(&json, '}');
  json_open(&json, "warnings", '[');
  for (int i = 0; i < problem->warnings.count; i++) json_string(&json, NULL, problem->warnings.items[i]);
  json_close(&json, ']');
  json_close(&json, '}');
}

void fit_write_csv(const fit_report *report, FILE *out) {
  static const char *const head[] = {"record", "match", "t", "measured", "fitted", "residual"};
  const fit_problem *problem = report->fit->solved;
  csv_write_header(out, head, COUNT_OF(head));
  for (int record = 0; record < problem->records.count; record++)
    for (int match = 0; match < problem->matches.count; match++) {
      const double_list *curve = &problem->curves[(long)record * problem->matches.count + match];
      for (const double *row = curve->items; row < END_OF(*curve); row += 3)
        csv_write_numbers(out, (double[]){record + 1, match + 1, row[0], row[1], row[2], row[1] - row[2]},
                          COUNT_OF(head), '\n');
    }
}
