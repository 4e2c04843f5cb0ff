#include "report/run_page.h"
#include "report/sources.h"

#include "base/text.h"
#include "report/marks.h"
#include "solve/sim.h"

enum { MOST_COLUMNS = 600, MOST_TEXT_BYTES = 200000 };

static const char energy_name[] = "system.energy", drift_name[] = "system.drift";

run_page *run_page_new(pool *pool, cdae_sim *sim, double until, family_list families, const event_list *events) {
  const cdae_model *model = sim_model(sim)->source;
  family_list all = {0};
  for (int i = 0; i < families.count; i++)
    if (strcmp(families.items[i].name, energy_name) != 0 && !strstr(families.items[i].name, drift_name))
      PUSH(pool, all, families.items[i]);
  PUSH(pool, all, (family){.name = energy_name, .shown = true});
  PUSH(pool, LAST(all).slots, cdae_model_find(model, energy_name));
  PUSH(pool, all, (family){.name = drift_name, .shown = model->m > 0});
  for (int i = 0; i < 2; i++) PUSH(pool, LAST(all).slots, model->drift_slot + i);
  run_page *made = NEW(pool, run_page, 1);
  *made = (run_page){pool, sim, record_new(pool, sim, until, all, MOST_COLUMNS), film_new(pool, sim), .events = events};
  return made;
}

void run_page_add(run_page *run, const double *slots) {
  film_take(run->film, slots[0]);
  record_add(run->record, slots);
}

/* For each column, the number of the block with its excursions, or -1 if it has none. */
static const int *write_excursions(page *page, const record *record) {
  int *blocks = NEW(page->pool, int, record->slots.count);
  for (int column = 1; column < record->slots.count; column++) {
    excursion_list found = reach_excursions(record->reach, page->pool, column);
    blocks[column] = found.count ? page_block(page, found.items, (size_t)found.count * sizeof(excursion)) : -1;
  }
  return blocks;
}

static void write_family(json *json, const record *record, const int *excursions, const family *family, int column,
                         const char *change) {
  json_open(json, NULL, '{');
  json_string(json, "title", change ? change : family->name);
  json_bool(json, "shown", family->shown && (change || family->name != energy_name));
  json_bool(json, "fromStart", change != NULL);
  json_number(json, "entries", family->slots.count + family->left_out);
  json_open(json, "series", '[');
  for (int i = 0; i < family->slots.count; i++) {
    json_open(json, NULL, '{');
    const char *name = family->labels ? family->labels[i] : cdae_model_name(record->model, family->slots.items[i]);
    json_string(json, "label", change ? change : name);
    if (family->bounds && family->bounds[i]) json_bool(json, "bound", true);
    json_number(json, "column", column + i);
    if (excursions[column + i] >= 0) json_number(json, "excursions", excursions[column + i]);
    json_close(json, '}');
  }
  json_close(json, ']');
  json_close(json, '}');
}

static void write_plots(page *page, const record *record, const event_list *events) {
  text note = {.pool = page->pool};
  if (record->envelope.stretch > 2)
    text_format(&note, "Of each %ld rows, the plots keep the lowest and the highest value. ", record->envelope.stretch);
  if (record->left_out) text_format(&note, "%d columns are left out; --columns chooses them.", record->left_out);
  double_list rows = envelope_rows(&record->envelope, page->pool);
  fputs("<section class=\"plots\" aria-label=\"Plots\">\n", page->out);
  int values = page_block(page, rows.items, (size_t)rows.count * sizeof(double));
  const int *excursions = write_excursions(page, record);
  json json = page_json_open(page, "columns");
  json_number(&json, "values", values);
  json_number(&json, "width", record->slots.count);
  json_bool(&json, "thinned", record->envelope.stretch > 2);
  json_string(&json, "note", text_string(&note));
  json_open(&json, "families", '[');
  for (int i = 0, column = 1; i < record->families.count; column += record->families.items[i++].slots.count) {
    const family *each = &record->families.items[i];
    if (each->slots.count) write_family(&json, record, excursions, each, column, NULL);
    if (each->slots.count && each->name == energy_name)
      write_family(&json, record, excursions, each, column, "change of energy");
  }
  json_close(&json, ']');
  page_json_close(page, &json);
  marks_write(page, events);
  fputs("</section>\n", page->out);
}

static void write_statistics(page *page, const cdae_sim *sim) {
  static const struct {
    const char *key, *heading;
    int digits; /* 0 for a setting */
  } figures[] = {{"form", "Form", 0},
                 {"solver", "Solver", 0},
                 {"engine", "Engine", 0},
                 {"rtol", "Relative tolerance", 3},
                 {"alpha", "Baumgarte's α", 4},
                 {"beta", "Baumgarte's β", 4},
                 {"steps", "Steps", 15},
                 {"residuals", "Evaluations of the equations", 15},
                 {"jacobians", "Jacobians", 15},
                 {"events", "Events", 15},
                 {"drift", "Largest constraint drift |C|", 2},
                 {"rate_drift", "Largest drift of its rate |C′|", 2},
                 {"setup_seconds", "Seconds to set up", 2},
                 {"solve_seconds", "Seconds to solve", 2}};
  LIST(const char *) cells = {0};
  PUSH(page->pool, cells, "Statistic");
  PUSH(page->pool, cells, "Value");
  for (int i = 0; i < COUNT_OF(figures); i++) {
    double value = figures[i].digits ? cdae_sim_stat(sim, figures[i].key) : 0;
    if (isnan(value)) continue;
    PUSH(page->pool, cells, figures[i].heading);
    PUSH(page->pool, cells,
         figures[i].digits ? string_format(page->pool, "%.*g", figures[i].digits, value)
                           : cdae_sim_setting(sim, figures[i].key));
  }
  page_heading(page, "Solver");
  page_table(page, cells.items, cells.count / 2, 2);
  if (!cdae_sim_warning(sim, 0)) page_paragraph(page, "The solver gave no warning.");
}

typedef struct {
  pool *pool;
  const cdae_model *model;
  typeset_list lines;
} typesetting;

static void typeset(void *argument) {
  typesetting *job = argument;
  job->lines = typeset_model(job->pool, job->model);
}

/* A model whose equations cannot be printed still gets its page. */
static void write_equations(page *page, const cdae_model *model) {
  trap *trap = pool_trap(page->pool);
  typesetting job = {page->pool, model, {0}};
  cdae_status status = trap_run(trap, typeset, &job);
  if (status == CDAE_ERROR_USAGE) return;
  if (status) fail_with(trap, &trap->error);
  page_heading(page, "Equations");
  page_equations(page, job.lines);
}

static void write_text(page *page, const cdae_model *model) {
  const recipe *recipe = &model->recipe;
  page_heading(page, "Model");
  for (int i = 0; model_text(model, i); i++) {
    const char *whole = model_text(model, i)->text;
    size_t length = strnlen(whole, MOST_TEXT_BYTES);
    while ((whole[length] & 0xC0) == 0x80) length--; /* to a whole character */
    if (i) page_paragraph(page, string_format(page->pool, "From %s:", model_text(model, i)->name));
    page_code(page, string_copy(page->pool, whole, (long)length));
    if (whole[length]) page_paragraph(page, "The rest of the text is left out.");
  }
  for (int i = 0; i < recipe->assignments.count; i++)
    page_code(page, string_format(page->pool, "--set %s", recipe->assignments.items[i].text));
}

/* The comment on the first line, with those that go on with its sentence; or NULL. */
static const char *summary_of(pool *pool, const char *whole) {
  enum { MOST_BYTES = 400 };
  text summary = {.pool = pool};
  for (const char *at = whole; *at == '#'; at++) {
    at += strspn(at, "# ");
    int length = (int)strcspn(at, "\r\n");
    if (length == 0 || summary.count + length >= MOST_BYTES) break;
    text_format(&summary, "%s%.*s", summary.count ? " " : "", length, at);
    if (strchr(".:?!", at[length - 1]) || !(at = strchr(at, '\n'))) break;
  }
  return summary.count ? text_string(&summary) : NULL;
}

static const cdae_model *written_model(const run_page *run) {
  return run->written ? run->written : sim_model(run->sim);
}

const char *run_page_subtitle(const run_page *run) {
  return summary_of(run->pool, written_model(run)->recipe.texts.items[0].text);
}

void run_page_write(const run_page *run, page *page, const char *failure) {
  if (failure) page_failure(page, string_format(run->pool, "The run did not finish: %s", failure));
  for (int i = 0; cdae_sim_warning(run->sim, i); i++) page_warning(page, cdae_sim_warning(run->sim, i));
  fputs("<div class=\"split\">\n", page->out);
  page_films(page, &run->film, NULL, 1);
  write_plots(page, run->record, run->events);
  fputs("</div>\n", page->out);
  if (run->add_results) run->add_results(page, run->user);
  write_statistics(page, run->sim);
  write_equations(page, written_model(run));
  write_text(page, written_model(run));
}
