#include "cli/sweep/sweep_table.h"

#include "base/text.h"
#include "cli/pages.h"
#include "cli/session.h"
#include "report/csv.h"
#include <math.h>
#include <unistd.h>

enum { USUAL_INTERVALS = 200, MOST_INTERVALS = 2000, MOST_BANDS = 24 };
static const char reason_name[] = "sweep.reason";

static void free_spread(void *spread) { cdae_spread_free(spread); }

static cdae_spread *spread_of(request *request, long count) {
  cdae_error error;
  cdae_spread *made = cdae_spread_new((size_t)count, &error);
  if (!made) fail_with(request->trap, &error);
  pool_defer(request->pool, free_spread, made);
  return made;
}

/* The slots to plot. Without --columns, the outputs come first, and the drifts are left out, since they are only
 * rounding. */
static int_list plotted_slots(request *request, const cdae_model *model) {
  int_list columns = session_columns(request, model);
  bool chosen = flag_given(request, "--columns");
  int outputs = cdae_model_first(model, CDAE_OUTPUTS);
  int_list slots = {0};
  for (int i = 0; i < cdae_model_count(model, CDAE_OUTPUTS) && !chosen; i++) PUSH(request->pool, slots, outputs + i);
  for (int i = 1; i < columns.count; i++) {
    int slot = columns.items[i];
    if (chosen || slot < outputs || slot == cdae_model_find(model, "system.energy")) PUSH(request->pool, slots, slot);
  }
  return slots;
}

sweep_plan sweep_plan_for(request *request, cdae_sweep *sweep, const cdae_model *model) {
  sweep_plan plan = {0};
  if (cdae_sweep_option(sweep, "warnings", "all")) fail_with(request->trap, cdae_sweep_error(sweep));
  double every = session_every(request);
  if (!outputs_will_have(request, FORMAT_HTML | FORMAT_SVG)) return plan;
  double until = session_until(request, session_sim(request, model));
  if (every == 0) every = until / USUAL_INTERVALS;
  if (until > every * MOST_INTERVALS * (1 + 1e-12))
    fail(request->trap, CDAE_ERROR_USAGE, "bands have at most %d intervals, so --every must be at least %g",
         MOST_INTERVALS, until / MOST_INTERVALS);
  for (int k = 1; k * every < until * (1 - 1e-12); k++) PUSH(request->pool, plan.ends, k * every);
  PUSH(request->pool, plan.ends, until);
  plan.slots = plotted_slots(request, model);
  plan.unplotted = plan.slots.count > MOST_BANDS ? plan.slots.count - MOST_BANDS : 0;
  plan.slots.count -= plan.unplotted;
  plan.names = NEW(request->pool, const char *, plan.slots.count);
  for (int i = 0; i < plan.slots.count; i++) plan.names[i] = cdae_model_name(model, plan.slots.items[i]);
  if (cdae_sweep_envelope(sweep, plan.slots.items, (size_t)plan.slots.count, plan.ends.items, (size_t)plan.ends.count))
    fail_with(request->trap, cdae_sweep_error(sweep));
  return plan;
}

size_t sweep_plan_size(const sweep_plan *plan) { return 2 * (size_t)plan->ends.count * (size_t)plan->slots.count; }

static bool shows_summary(const sweep_table *table) {
  return table->has_rows && isatty(STDERR_FILENO) && !flag_given(table->request, "--quiet");
}

static void name_fields(request *request, cdae_sweep *sweep, sweep_report *report) {
  size_t count = 0;
  if (cdae_sweep_size(sweep, &report->planned, &count)) fail_with(request->trap, cdae_sweep_error(sweep));
  const char **names = NEW(request->pool, const char *, (long)count);
  const char **summed = NEW(request->pool, const char *, (long)count);
  for (int i = 0; i < (int)count; i++) {
    names[i] = cdae_sweep_field(sweep, (size_t)i);
    if (strcmp(names[i], "sweep.ok") == 0) report->ok_field = i;
    summed[i] = i == 0 || i == report->ok_field ? NULL : names[i];
  }
  report->names = names;
  report->field_count = (int)count;
  report->summary = (spread_table){.names = summed, .count = (int)count};
}

/* NaN if the model's own values give no duration, which those of the runs still may. */
static double usual_end(request *request, const cdae_model *model) {
  double until = flag_number(request, "--until", NAN, 0, true);
  return isnan(until) && cdae_sim_duration(session_sim(request, model), &until) ? NAN : until;
}

sweep_table *sweep_table_new(request *request, cdae_sweep *sweep, const cdae_model *model) {
  pool *pool = request->pool;
  sweep_table *made = NEW(pool, sweep_table, 1);
  *made = (sweep_table){.request = request, .has_rows = !flag_given(request, "--summary")};
  sweep_report *report = &made->report;
  *report = (sweep_report){pool,
                           request->title,
                           .until = NAN,
                           .after = flag_number(request, "--after", 0, 0, true),
                           .plan = sweep_plan_for(request, sweep, model),
                           .has_page = outputs_will_have(request, FORMAT_HTML)};
  if (report->plan.slots.count) report->bands = spread_of(request, (long)sweep_plan_size(&report->plan));
  name_fields(request, sweep, report);
  made->outputs = outputs_open(request, FORMAT_CSV | FORMAT_JSON | FORMAT_HTML | FORMAT_SVG, FORMAT_CSV);
  made->writers = NEW(pool, json, made->outputs.count);
  bool sums_up = !made->has_rows || shows_summary(made);
  for (int i = 0; i < made->outputs.count; i++) sums_up |= made->outputs.items[i]->format != FORMAT_CSV;
  if (sums_up) {
    report->summary.spread = spread_of(request, report->field_count);
    report->until = usual_end(request, model);
  }
  sweep_report_start(report);
  return made;
}

void sweep_table_write_header(const sweep_table *table, FILE *out) {
  for (int i = 0; i <= table->report.ok_field; i++) csv_write_text(out, table->report.names[i], ',');
  csv_write_text(out, reason_name, ',');
  csv_write_header(out, table->report.names + table->report.ok_field + 1,
                   table->report.field_count - table->report.ok_field - 1);
}

void sweep_table_write_row(const sweep_table *table, FILE *out, const double *fields, const char *reason) {
  csv_write_numbers(out, fields, table->report.ok_field + 1, ',');
  csv_write_text(out, reason, ',');
  csv_write_numbers(out, fields + table->report.ok_field + 1, table->report.field_count - table->report.ok_field - 1,
                    '\n');
}

static bool takes_csv_rows(const sweep_table *table, const output *output) {
  return table->has_rows && output->format == FORMAT_CSV;
}

void sweep_table_begin(sweep_table *table) {
  for (int i = 0; i < table->outputs.count; i++) {
    const output *output = table->outputs.items[i];
    bool has_it = output == table->journal && table->has_header;
    if (takes_csv_rows(table, output) && !has_it) sweep_table_write_header(table, output->stream);
    if (output->format != FORMAT_JSON) continue;
    json *writer = &table->writers[i];
    writer->out = output->stream;
    json_open(writer, NULL, '{');
    if (!table->has_rows) continue;
    json_open(writer, "columns", '[');
    for (int k = 0; k < table->report.field_count; k++) {
      json_string(writer, NULL, table->report.names[k]);
      if (k == table->report.ok_field) json_string(writer, NULL, reason_name);
    }
    json_close(writer, ']');
    json_open(writer, "rows", '[');
  }
}

static void write_json_row(const sweep_table *table, json *writer, const double *fields, const char *reason) {
  json bare = {.out = writer->out}; /* writes values alone, so that a row is one line */
  json_open(writer, NULL, '[');
  for (int k = 0; k < table->report.field_count; k++) {
    if (k) fputs(", ", bare.out);
    json_number(&bare, NULL, fields[k]);
    if (k != table->report.ok_field) continue;
    fputs(", ", bare.out);
    json_string(&bare, NULL, reason);
  }
  json_close(writer, ']');
}

int sweep_table_add(void *user, const double *fields, const double *trace, const char *reason, const char *warning) {
  sweep_table *table = user;
  sweep_report *report = &table->report;
  bool sound = true;
  for (int i = 0; i < table->outputs.count; i++) {
    const output *output = table->outputs.items[i];
    bool has_it = output == table->journal && report->runs < table->journal_rows;
    if (takes_csv_rows(table, output) && !has_it) sweep_table_write_row(table, output->stream, fields, reason);
    if (table->has_rows && output->format == FORMAT_JSON) write_json_row(table, &table->writers[i], fields, reason);
    if (output == table->journal) (void)fflush(output->stream);
    sound &= !ferror(output->stream);
  }
  int known = report->warnings.count;
  sweep_report_add(report, fields, trace, reason, warning);
  for (int i = known; i < report->warnings.count; i++)
    session_warn(table->request,
                 string_format(report->pool, "run %zu: %s", report->runs, report->warnings.items[i].text));
  return !sound;
}

/* Returns whether the output is one. */
static bool write_picture(const sweep_table *table, const output *output) {
  const request *request = table->request;
  if (output->format == FORMAT_SVG) sweep_write_svg(&table->report, output->stream);
  if (output->format != FORMAT_HTML) return output->format == FORMAT_SVG;
  page page = pages_open(request, output->stream, sweep_title(&table->report), NULL);
  sweep_write_page(&table->report, &page);
  pages_close(request, &page);
  return true;
}

static void show_summary(const sweep_report *report) {
  spread_write_text(&report->summary, stderr);
  if (report->failed)
    fprintf(stderr, "This leaves out the runs that failed: %zu of %zu.\n", report->failed, report->runs);
  if (report->ended_early) fprintf(stderr, "%zu of the runs end before t = %g.\n", report->ended_early, report->until);
  if (sweep_interruption(report)) fprintf(stderr, "%s\n", sweep_interruption(report));
}

void sweep_table_end(sweep_table *table) {
  const sweep_report *report = &table->report;
  for (int i = 0; i < table->outputs.count; i++) {
    const output *output = table->outputs.items[i];
    if (output->format == FORMAT_CSV && !table->has_rows) spread_write_csv(&report->summary, output->stream);
    write_picture(table, output);
    if (output->format != FORMAT_JSON) continue;
    json *writer = &table->writers[i];
    if (table->has_rows) json_close(writer, ']');
    sweep_write_json(report, writer);
    json_close(writer, '}');
  }
  if (isatty(STDOUT_FILENO)) (void)fflush(stdout); /* before the summary; else the commit names any failure */
  if (report->warned > 1)
    session_warn(table->request, string_format(report->pool, "%zu runs in all have warnings", report->warned));
  if (shows_summary(table) && report->failed < report->runs) show_summary(report);
}

void sweep_table_keep_pictures(sweep_table *table) {
  output_list pictures = {0};
  for (int i = 0; i < table->outputs.count; i++) {
    output *each = table->outputs.items[i];
    if (write_picture(table, each)) PUSH(table->request->pool, pictures, each);
  }
  outputs_conclude(table->request, &pictures, NULL, true);
}
