#include "report/sweep.h"

#include "base/real.h"
#include "base/text.h"

static int varied_count(const sweep_report *report) { return report->ok_field - 1; }

static double *ranges_of(const sweep_report *report, long kind) {
  return report->failed_ranges + 2 * kind * varied_count(report);
}

void sweep_report_start(sweep_report *report) {
  pool *pool = report->pool;
  report->failures = report->warnings = (notices){.pool = pool};
  report->failed_ranges = NEW(pool, double, 2L * MOST_NOTICES * varied_count(report));
  report->endings = NEW(pool, size_t, report->plan.ends.count);
  if (!report->has_page) return;
  for (int i = 0; i < report->plan.slots.count; i++)
    for (int field = report->ok_field + 2; field < report->field_count; field += RESULTS_OF_A_COLUMN)
      if (strcmp(report->names[field], report->plan.names[i]) == 0) PUSH(pool, report->scattered, field);
  int count = FIRST_RESULT + RESULTS_OF_A_COLUMN * report->scattered.count;
  report->results = NEW(pool, double, count);
  for (int i = 0; i < varied_count(report) && i < MOST_VARIED_SHOWN; i++)
    report->scatters[i] = scatter_new(pool, count);
}

static void add_failure(sweep_report *report, const double *fields, const char *reason) {
  for (int i = 0; i <= report->ok_field + 1 && report->failed < MOST_LISTED_FAILURES; i++)
    PUSH(report->pool, report->failed_rows, fields[i]);
  report->failed++;
  const notice *kind = notices_add(&report->failures, reason, report->runs);
  if (!kind) return;
  double *range = ranges_of(report, kind - report->failures.items);
  for (int i = 1; i < report->ok_field; i++, range += 2) {
    if (kind->count == 1 || fields[i] < range[0]) range[0] = fields[i];
    if (kind->count == 1 || fields[i] > range[1]) range[1] = fields[i];
  }
}

static void add_success(sweep_report *report, const double *fields, const double *envelope) {
  double t = fields[report->ok_field + 1];
  cdae_spread_add(report->summary.spread, fields);
  cdae_spread_add(report->bands, envelope);
  report->ended_late += t > report->until;
  if (!(t < report->until)) return;
  report->ended_early++;
  int interval = 0;
  while (interval < report->plan.ends.count && report->plan.ends.items[interval] <= t) interval++;
  if (interval < report->plan.ends.count) report->endings[interval]++;
}

static void add_to_scatters(sweep_report *report, const double *fields, bool ok) {
  double t = fields[report->ok_field + 1], *out = report->results;
  *out++ = ok ? t : NAN;
  *out++ = ok ? NAN : t;
  for (int i = 0; i < report->scattered.count; i++)
    for (int k = 0; k < RESULTS_OF_A_COLUMN; k++) *out++ = ok ? fields[report->scattered.items[i] + k] : NAN;
  for (int i = 0; i < MOST_VARIED_SHOWN && report->scatters[i]; i++)
    scatter_add(report->scatters[i], fields[1 + i], report->results);
}

void sweep_report_add(sweep_report *report, const double *fields, const double *envelope, const char *reason,
                      const char *warnings) {
  bool ok = fields[report->ok_field] != 0;
  report->runs++;
  if (ok)
    add_success(report, fields, envelope);
  else
    add_failure(report, fields, reason);
  if (report->has_page) add_to_scatters(report, fields, ok);
  report->warned += *warnings != '\0';
  for (const char *at = warnings; *at; at += *at == '\n') {
    char line[sizeof(cdae_error){0}.message];
    int length = (int)strcspn(at, "\n");
    format_into(line, sizeof line, "%.*s", length, at);
    notices_add(&report->warnings, line, report->runs);
    at += length;
  }
}

const char *sweep_interruption(const sweep_report *report) {
  if (report->runs == report->planned) return NULL;
  return string_format(report->pool, "The sweep was interrupted: these are only the first %zu of %zu runs.",
                       report->runs, report->planned);
}

static const char *counted(pool *pool, const notice *kind, const char *values) {
  if (kind->count == 1) return string_format(pool, "run %zu%s: %s", kind->first, values, kind->text);
  return string_format(pool, "%zu runs%s, such as run %zu: %s", kind->count, values, kind->first, kind->text);
}

const char *sweep_failure_text(const sweep_report *report, int kind) {
  text values = {.pool = report->pool};
  const double *range = ranges_of(report, kind);
  for (int i = 0; i < varied_count(report); i++, range += 2) {
    const char *form = range[0] == range[1] ? "%s = %.6g" : "%s between %.6g and %.6g";
    if (!i) text_add(&values, ", with ");
    text_add_listed(&values, string_format(report->pool, form, report->names[1 + i], range[0], range[1]), i,
                    varied_count(report));
  }
  return counted(report->pool, &report->failures.items[kind], text_string(&values));
}

string_list sweep_warnings(const sweep_report *report) {
  pool *pool = report->pool;
  string_list made = {0};
  for (int i = 0; i < report->warnings.count; i++) PUSH(pool, made, counted(pool, &report->warnings.items[i], ""));
  if (report->warnings.unlisted) PUSH(pool, made, notices_rest(&report->warnings));
  const char *gaps = spread_gaps(&report->summary, pool, report->runs - report->failed);
  if (gaps)
    PUSH(pool, made,
         string_format(pool, "the summary and the plots leave out values that are not finite, of %s", gaps));
  return made;
}

static void write_failure(const sweep_report *report, json *json, int index) {
  const notice *kind = &report->failures.items[index];
  json_open(json, NULL, '{');
  json_number(json, "runs", (double)kind->count);
  json_number(json, "first", (double)kind->first);
  json_string(json, "reason", kind->text);
  json_open(json, "ranges", '{');
  for (long i = 0; i < varied_count(report); i++)
    json_numbers(json, report->names[1 + i], ranges_of(report, index) + 2 * i, 2);
  json_close(json, '}');
  json_close(json, '}');
}

void sweep_write_json(const sweep_report *report, json *json) {
  bool is_interrupted = report->runs < report->planned;
  json_bool(json, "ok", report->failed == 0 && !is_interrupted);
  json_bool(json, "interrupted", is_interrupted);
  json_number(json, "planned", (double)report->planned);
  json_number(json, "runs", (double)report->runs);
  json_number(json, "failed", (double)report->failed);
  json_number(json, "ended_early", isnan(report->until) ? NAN : (double)report->ended_early);
  json_open(json, "failures", '[');
  for (int i = 0; i < report->failures.count; i++) write_failure(report, json, i);
  json_close(json, ']');
  string_list warnings = sweep_warnings(report);
  json_open(json, "warnings", '[');
  for (int i = 0; i < warnings.count; i++) json_string(json, NULL, warnings.items[i]);
  json_close(json, ']');
  spread_write_json(&report->summary, json, "summary");
}
