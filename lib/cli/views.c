#include "cli/views.h"

#include "base/text.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "report/marks.h"

enum { SUMMARY_LINES = 30, CHOSEN_SUMMARY_LINES = 200, FIGURE_COLUMNS = 600 };

/* A figure holds the chosen columns, or else the few that a page shows first. */
static family_list figure_families(family_list families, bool chosen) {
  int count = 0;
  for (int i = 0; i < families.count; i++)
    if (chosen || families.items[i].shown) families.items[count++] = families.items[i];
  families.count = count;
  return families;
}

static views start(request *request, const cdae_model *model, cdae_sim *sim, int_list slots, output_list outputs,
                   const event_list *events, optimum_report *optimum) {
  pool *pool = request->pool;
  views made = {.request = request, .sim = sim, .outputs = outputs, .events = events, .optimum = optimum};
  bool chosen = flag_given(request, "--columns");
  favour favour = chosen ? FAVOUR_ALL : optimum || flag_given(request, "--track") ? FAVOUR_INPUTS : FAVOUR_MOTION;
  unsigned formats = 0;
  for (int i = 0; i < outputs.count; i++) formats |= outputs.items[i]->format;
  if (formats & FORMAT_HTML) {
    family_list families = families_of(pool, model, slots, favour);
    made.page = run_page_new(pool, sim, optimum ? optimum_families(pool, optimum, families) : families, events);
    if (optimum) optimum_introduce(made.page, optimum);
  }
  if (formats & FORMAT_SVG)
    made.figure =
        record_new(pool, model, figure_families(families_of(pool, model, slots, favour), chosen), FIGURE_COLUMNS);
  if (formats & FORMAT_TEXT)
    made.summary =
        record_new(pool, model, families_of(pool, model, slots, favour), chosen ? CHOSEN_SUMMARY_LINES : SUMMARY_LINES);
  return made;
}

views views_start(request *request, const cdae_model *model, cdae_sim *sim, int_list slots, output_list outputs,
                  const event_list *events) {
  return start(request, model, sim, slots, outputs, events, NULL);
}

views views_start_optimum(request *request, const cdae_model *model, cdae_sim *sim, int_list slots, output_list outputs,
                          optimum_report *optimum) {
  return start(request, model, sim, slots, outputs, NEW(request->pool, event_list, 1), optimum);
}

void views_add(views *views, const double *row) {
  if (views->page) run_page_add(views->page, row);
  if (views->figure) record_add(views->figure, row);
  if (views->summary) record_add(views->summary, row);
}

static void write_figure(const views *views, FILE *out, const char *failure) {
  pool *pool = views->request->pool;
  const record *record = views->figure;
  int width = record->slots.count;
  const char **names = NEW(pool, const char *, width);
  for (int i = 0; i < width; i++) names[i] = cdae_model_name(record->model, record->slots.items[i]);
  figure *figure = figure_new(pool, NULL);
  figure_table *table = figure_table_new(figure, names, width);
  double_list rows = envelope_rows(&record->envelope, pool);
  for (int at = 0; at < rows.count; at += width) figure_table_add(table, rows.items + at);
  marks_add_to_figure(pool, figure, views->events);
  if (views->optimum) optimum_annotate(figure, views->optimum);
  if (record->left_out) figure_note(figure, string_format(pool, "%d more columns are left out.", record->left_out));
  if (failure)
    figure_note(figure, string_format(pool, "The run did not finish; it ends at t = %g.", record->envelope.last[0]));
  figure_write_svg(figure, out);
}

static void write_summary(const views *views, FILE *out) {
  const cdae_sim *sim = views->sim;
  sparklines_write(views->request->pool, out, views->summary, terminal_of(out));
  fprintf(out, "\nt = 0 to %g%s: %.0f steps of %s (%s) in %.2g s, drift %.2g\n", views->summary->envelope.last[0],
          cdae_sim_stopped(sim) ? ", where it stopped" : "", cdae_sim_stat(sim, "steps"),
          cdae_sim_setting(sim, "solver"), cdae_sim_setting(sim, "form"), cdae_sim_stat(sim, "solve_seconds"),
          cdae_sim_stat(sim, "drift"));
  if (!flag_given(views->request, "--quiet"))
    fputs("-o run.html shows it move; -o run.csv or a pipe gets the rows\n", out);
}

void views_write(const views *views, const char *failure) {
  const request *request = views->request;
  for (int i = 0; i < views->outputs.count; i++) {
    const output *output = views->outputs.items[i];
    if (output->format == FORMAT_SVG) write_figure(views, output->stream, failure);
    if (output->format == FORMAT_TEXT) write_summary(views, output->stream);
    if (output->format != FORMAT_HTML) continue;
    const char *lacking =
        run_page_write(views->page, output->stream, request->title, failure, request->word_count, request->words);
    if (lacking) session_warn(request, lacking);
  }
}
