#include "cli/views.h"

#include "base/text.h"
#include "cli/pages.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "report/marks.h"
#include <math.h>

enum { SUMMARY_LINES = 30, CHOSEN_SUMMARY_LINES = 200, FIGURE_COLUMNS = 600 };
enum { PICTURES = FORMAT_HTML | FORMAT_SVG };

/* A figure holds the chosen columns, or else the few that a page shows first. */
static family_list figure_families(family_list families, bool chosen) {
  int count = 0;
  for (int i = 0; i < families.count; i++)
    if (chosen || families.items[i].shown) families.items[count++] = families.items[i];
  families.count = count;
  return families;
}

/* Makes what the outputs of these formats need. */
static views start(views made, unsigned formats) {
  const request *request = made.request;
  pool *pool = request->pool;
  const cdae_model *model = made.model;
  bool chosen = flag_given(request, "--columns");
  favour favour = chosen ? FAVOUR_ALL : made.optimum || flag_given(request, "--track") ? FAVOUR_INPUTS : FAVOUR_MOTION;
  unsigned wanted = 0;
  for (int i = 0; i < made.outputs.count; i++) wanted |= formats & made.outputs.items[i]->format;
  if (wanted & FORMAT_HTML) {
    family_list families = families_of(pool, model, made.slots, favour);
    if (made.optimum) families = optimum_families(pool, made.optimum, families);
    made.page = run_page_new(pool, made.sim, made.until, families, made.events);
    if (made.optimum) optimum_introduce(made.page, made.optimum);
  }
  if (wanted & FORMAT_SVG)
    made.figure = record_new(pool, made.sim, made.until,
                             figure_families(families_of(pool, model, made.slots, favour), chosen), FIGURE_COLUMNS);
  if (wanted & FORMAT_TEXT)
    made.summary = record_new(pool, made.sim, made.until, families_of(pool, model, made.slots, favour),
                              chosen ? CHOSEN_SUMMARY_LINES : SUMMARY_LINES);
  return made;
}

views views_start(request *request, const cdae_model *model, cdae_sim *sim, double until, int_list slots,
                  output_list outputs, const event_list *events) {
  return start((views){request, model, sim, slots, until, outputs, .events = events}, PICTURES | FORMAT_TEXT);
}

views views_start_optimum(request *request, const cdae_model *model, cdae_sim *sim, int_list slots, output_list outputs,
                          optimum_report *optimum) {
  const event_list *none = NEW(request->pool, event_list, 1);
  return start((views){request, model, sim, slots, optimum_until(optimum), outputs, none, .optimum = optimum},
               PICTURES | FORMAT_TEXT);
}

void views_add(views *views, const double *row) {
  if (views->page) run_page_add(views->page, row);
  if (views->figure) record_add(views->figure, row);
  if (views->summary) record_add(views->summary, row);
}

static int add_row(void *views, const double *row) {
  views_add(views, row);
  return 0;
}

/* Rows are spaced for the whole duration, so a run that fails or stops early has few. Its pictures come from a second
 * run, with rows for the time that it did last. They end just before a failure, where values may have no bound. */
static views with_enough_rows(const views *first, bool failed) {
  enum { EARLY = 8 /* times too short */, LEAST_ROWS = 400 };
  request *request = first->request;
  double end = cdae_sim_time(first->sim), every = pow(10, floor(log10(end / LEAST_ROWS)));
  if (!(first->page || first->figure) || flag_given(request, "--every") || progress_interrupted(request) ||
      first->optimum || !(every > 0) || EARLY * end >= first->until)
    return *first;
  cdae_sim *sim = record_second_sim(request->pool, first->sim);
  if (!sim) return *first;
  double until = every * (ceil(end / every) + (failed ? -1 : 1));
  views second = start(
      (views){request, first->model, sim, first->slots, until, first->outputs, .events = first->events}, PICTURES);
  if (cdae_sim_run(second.sim, until, every, add_row, &second)) return *first;
  second.sim = first->sim; /* for the statistics and the warnings */
  if (second.page) second.page->sim = first->sim;
  second.summary = first->summary;
  return second;
}

static void shade_excursions(pool *pool, const record *record, figure *figure, figure_table *table) {
  bool any = false;
  for (int column = 1; column < record->slots.count; column++) {
    excursion_list found = reach_excursions(record->reach, pool, column);
    for (const excursion *each = found.items; each < END_OF(found); each++)
      figure_table_shade(table, column, each->from, each->to, each->low, each->high);
    any |= found.count > 0;
  }
  if (any) figure_note(figure, "Shading is motion between the rows, which the lines miss. A shorter --every shows it.");
}

static void write_figure(const views *views, FILE *out, const char *failure) {
  pool *pool = views->request->pool;
  const record *record = views->figure;
  int width = record->slots.count;
  const char **names = NEW(pool, const char *, width);
  for (int i = 0; i < width; i++) names[i] = cdae_model_name(record->model, record->slots.items[i]);
  figure *figure = figure_new(pool, NULL);
  figure_table *table = figure_table_new(figure, names, width, FIGURE_FEW_ENTRIES);
  double_list rows = envelope_rows(&record->envelope, pool);
  for (int at = 0; at < rows.count; at += width) figure_table_add(table, rows.items + at);
  shade_excursions(pool, record, figure, table);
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

void views_write(const views *taken, const char *failure) {
  const request *request = taken->request;
  if (taken->page) reach_end(taken->page->record->reach);
  if (taken->figure) reach_end(taken->figure->reach);
  if (taken->summary) reach_end(taken->summary->reach);
  views shown = with_enough_rows(taken, failure != NULL);
  for (int i = 0; i < shown.outputs.count; i++) {
    const output *output = shown.outputs.items[i];
    if (output->format == FORMAT_SVG) write_figure(&shown, output->stream, failure);
    if (output->format == FORMAT_TEXT) write_summary(&shown, output->stream);
    if (output->format != FORMAT_HTML) continue;
    page page = pages_open(request, output->stream, request->title, run_page_subtitle(shown.page));
    run_page_write(shown.page, &page, failure);
    pages_close(request, &page);
  }
}
