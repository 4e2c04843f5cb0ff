#include "cli/sweep/sweep_table.h"

#include "base/text.h"
#include "cli/session.h"
#include "report/csv.h"
#include <math.h>
#include <strings.h>
#include <unistd.h>

enum { USUAL_INTERVALS = 200, MOST_INTERVALS = 2000, MOST_BANDS = 24, WARNINGS_SHOWN = 3 };
static const char reason_name[] = "sweep.reason";

static void free_spread(void *spread) { cdae_spread_free(spread); }

static cdae_spread *spread_of(request *request, long count) {
  cdae_error error;
  cdae_spread *made = cdae_spread_new((size_t)count, &error);
  if (!made) fail_with(request->trap, &error);
  pool_defer(request->pool, free_spread, made);
  return made;
}

static bool wants_bands(const request *request) {
  const char *path = NULL;
  for (int i = 0; (path = flag_at(request, "-o", i)); i++) {
    const char *ending = strrchr(path, '.');
    if (ending && (strcasecmp(ending, ".html") == 0 || strcasecmp(ending, ".svg") == 0)) return true;
  }
  return false;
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

void sweep_table_trace(sweep_table *table, cdae_sweep *sweep, const cdae_model *model) {
  request *request = table->request;
  double every = session_every(request);
  if (!wants_bands(request)) return;
  double until = session_until(request, session_sim(request, model));
  if (every == 0) every = until / USUAL_INTERVALS;
  if (until > every * MOST_INTERVALS * (1 + 1e-12))
    fail(request->trap, CDAE_ERROR_USAGE, "bands have at most %d intervals, so --every must be at least %g",
         MOST_INTERVALS, until / MOST_INTERVALS);
  for (int k = 0; k * every < until * (1 - 1e-12); k++) PUSH(request->pool, table->times, k * every);
  PUSH(request->pool, table->times, until);
  int_list slots = plotted_slots(request, model);
  table->band_count = slots.count < MOST_BANDS ? slots.count : MOST_BANDS;
  table->unplotted = slots.count - table->band_count;
  table->band_names = NEW(request->pool, const char *, table->band_count);
  for (int i = 0; i < table->band_count; i++) table->band_names[i] = cdae_model_name(model, slots.items[i]);
  if (cdae_sweep_trace(sweep, slots.items, (size_t)table->band_count, table->times.items, (size_t)table->times.count))
    fail_with(request->trap, cdae_sweep_error(sweep));
}

static bool shows_summary(const sweep_table *table) {
  return table->has_rows && isatty(STDERR_FILENO) && !flag_given(table->request, "--quiet");
}

sweep_table *sweep_table_new(request *request, cdae_sweep *sweep, const cdae_model *model) {
  pool *pool = request->pool;
  sweep_table *made = NEW(pool, sweep_table, 1);
  *made = (sweep_table){.request = request, .has_rows = !flag_given(request, "--summary")};
  sweep_table_trace(made, sweep, model);
  if (made->times.count) made->bands = spread_of(request, (long)made->times.count * made->band_count);

  size_t count = 0;
  if (cdae_sweep_size(sweep, NULL, &count)) fail_with(request->trap, cdae_sweep_error(sweep));
  made->field_count = (int)count;
  made->names = NEW(pool, const char *, made->field_count);
  made->summed_names = NEW(pool, const char *, made->field_count);
  for (int i = 0; i < made->field_count; i++) {
    made->names[i] = cdae_sweep_field(sweep, (size_t)i);
    if (strcmp(made->names[i], "sweep.ok") == 0) made->ok_field = i;
    made->summed_names[i] = i == 0 || i == made->ok_field ? NULL : made->names[i];
  }
  made->outputs = outputs_open(request, FORMAT_CSV | FORMAT_JSON | FORMAT_HTML | FORMAT_SVG, FORMAT_CSV);
  made->writers = NEW(pool, json, made->outputs.count);
  bool sums_up = !made->has_rows || shows_summary(made);
  for (int i = 0; i < made->outputs.count; i++) sums_up |= made->outputs.items[i]->format != FORMAT_CSV;
  if (sums_up) made->spread = spread_of(request, made->field_count);
  return made;
}

void sweep_table_write_header(const sweep_table *table, FILE *out) {
  for (int i = 0; i <= table->ok_field; i++) csv_write_text(out, table->names[i], ',');
  csv_write_text(out, reason_name, ',');
  csv_write_header(out, table->names + table->ok_field + 1, table->field_count - table->ok_field - 1);
}

void sweep_table_write_row(const sweep_table *table, FILE *out, const double *fields, const char *reason) {
  csv_write_numbers(out, fields, table->ok_field + 1, ',');
  csv_write_text(out, reason, ',');
  csv_write_numbers(out, fields + table->ok_field + 1, table->field_count - table->ok_field - 1, '\n');
}

static bool takes_csv_rows(const sweep_table *table, const output *output) {
  return table->has_rows && output->format == FORMAT_CSV && !(table->replaying && output == table->journal);
}

void sweep_table_begin(sweep_table *table) {
  for (int i = 0; i < table->outputs.count; i++) {
    const output *output = table->outputs.items[i];
    if (takes_csv_rows(table, output)) sweep_table_write_header(table, output->stream);
    if (output->format != FORMAT_JSON) continue;
    json *writer = &table->writers[i];
    writer->out = output->stream;
    json_open(writer, NULL, '{');
    if (!table->has_rows) continue;
    json_open(writer, "columns", '[');
    for (int k = 0; k < table->field_count; k++) {
      json_string(writer, NULL, table->names[k]);
      if (k == table->ok_field) json_string(writer, NULL, reason_name);
    }
    json_close(writer, ']');
    json_open(writer, "rows", '[');
  }
}

static void write_json_row(const sweep_table *table, json *writer, const double *fields, const char *reason) {
  json bare = {.out = writer->out}; /* writes values alone, so that a row is one line */
  json_open(writer, NULL, '[');
  for (int k = 0; k < table->field_count; k++) {
    if (k) fputs(", ", bare.out);
    json_number(&bare, NULL, fields[k]);
    if (k != table->ok_field) continue;
    fputs(", ", bare.out);
    json_string(&bare, NULL, reason);
  }
  json_close(writer, ']');
}

int sweep_table_add(void *user, const double *fields, const double *trace, const char *reason, const char *warning) {
  sweep_table *table = user;
  pool *pool = table->request->pool;
  bool sound = true;
  for (int i = 0; i < table->outputs.count; i++) {
    const output *output = table->outputs.items[i];
    if (takes_csv_rows(table, output)) sweep_table_write_row(table, output->stream, fields, reason);
    if (table->has_rows && output->format == FORMAT_JSON) write_json_row(table, &table->writers[i], fields, reason);
    if (output == table->journal) (void)fflush(output->stream);
    sound &= !ferror(output->stream);
  }
  table->runs++;
  if (fields[table->ok_field] != 0) {
    cdae_spread_add(table->spread, fields);
    cdae_spread_add(table->bands, trace);
  } else if (table->failed++ == 0) {
    table->first_failure = string_format(pool, "run %zu: %s", table->runs, reason);
  }
  if (*warning && table->warned++ < WARNINGS_SHOWN)
    session_warn(table->request, string_format(pool, "run %zu: %s", table->runs, warning));
  return !sound;
}

static void write_bands(const sweep_table *table, const spread_table *summary, const output *output) {
  const request *request = table->request;
  const char *title =
      string_format(request->pool, "%s: %zu run%s", request->title, table->runs, table->runs == 1 ? "" : "s");
  figure *figure = figure_new(request->pool, output->format == FORMAT_SVG ? title : NULL);
  spread_plot(&(spread_table){table->bands, table->band_names, table->band_count}, table->times.items,
              table->times.count, figure);
  if (table->failed)
    figure_note(figure, string_format(request->pool, "Left out, because they failed: %zu of the runs.", table->failed));
  if (table->unplotted)
    figure_note(figure, string_format(request->pool, "Columns not shown: %d. --columns chooses.", table->unplotted));
  if (output->format == FORMAT_SVG) {
    figure_write_svg(figure, output->stream);
    return;
  }
  page page = page_open(request->pool, output->stream, title, NULL);
  if (table->failed)
    page_warning(&page, string_format(request->pool, "%zu of the runs failed. The first is %s", table->failed,
                                      table->first_failure));
  page_figure(&page, figure);
  page_heading(&page, "Summary");
  spread_write_page(summary, &page);
  const char *lacking = page_close(&page, request->word_count, request->words);
  if (lacking) session_warn(request, lacking);
}

void sweep_table_end(sweep_table *table) {
  spread_table summary = {table->spread, table->summed_names, table->field_count};
  for (int i = 0; i < table->outputs.count; i++) {
    const output *output = table->outputs.items[i];
    if (output->format == FORMAT_CSV && !table->has_rows) spread_write_csv(&summary, output->stream);
    if (output->format & (FORMAT_HTML | FORMAT_SVG)) write_bands(table, &summary, output);
    if (output->format != FORMAT_JSON) continue;
    json *writer = &table->writers[i];
    if (table->has_rows) json_close(writer, ']');
    json_bool(writer, "ok", table->failed == 0);
    json_number(writer, "runs", (double)table->runs);
    json_number(writer, "failed", (double)table->failed);
    spread_write_json(&summary, writer, "summary");
    json_close(writer, '}');
  }
  if (isatty(STDOUT_FILENO)) (void)fflush(stdout); /* before the summary; else the commit names any failure */
  if (table->warned > WARNINGS_SHOWN)
    session_warn(table->request, string_format(table->request->pool, "%zu runs in all have warnings", table->warned));
  if (shows_summary(table) && table->failed < table->runs) spread_write_text(&summary, stderr);
}
