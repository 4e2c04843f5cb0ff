#include "report/optimum.h"

#include "base/number.h"
#include "base/text.h"
#include "study/optimize/solve.h"

enum { MOST_BOUND_PLOTS = 12 };
enum { SHOWN_INTERVALS = 4000 }; /* as for the pictures of a run */
static const char local_note[] = "This optimum is local: another first guess may lead to a lower one.";

struct optimum_report {
  pool *pool;
  const cdae_problem *solved;
  const problem *posed;
  const double *start; /* the first row */
  int hidden_plots;    /* of conditions */
};

static void read_start(cdae_sim *sim, void *row) {
  sim_reset(sim);
  COPY((double *)row, sim_row(sim), sim_model(sim)->slots.count);
}

optimum_report *optimum_report_new(pool *pool, cdae_problem *solved) {
  double *start = NEW(pool, double, solved->posed->model->slots.count);
  if (sim_call(solved->check->sim, read_start, start)) fail_with(pool_trap(pool), sim_error(solved->check->sim));
  return CLONE(pool, optimum_report, (&(optimum_report){pool, solved, solved->posed, start, 0}), 1);
}

double optimum_until(const optimum_report *report) { return report->solved->until; }

static int slot_of(const optimum_report *report, const freedom *free) {
  return model_find(report->posed->model, free->name).first;
}

/* "lower" or "upper" where a parameter or a start has come to rest on a bound; else NULL. */
static const char *bound_reached(const optimum_report *report, const freedom *free) {
  const double touching = 1e-6; /* of the value, or of the range */
  double value = report->start[slot_of(report, free)], range = free->high - free->low;
  double near = touching * (isfinite(range) ? range : larger(fabs(value), 1));
  return value - free->low <= near ? "lower" : free->high - value <= near ? "upper" : NULL;
}

/* The largest excess of a condition in the checking run; NaN for a bound on a cubic, which cannot be passed. */
static double excess_of(const optimum_report *report, int j) {
  const check *check = report->solved->check;
  if (report->posed->conditions.items[j].kind == CONDITION_FINAL) return check->finals[j];
  double largest = -INFINITY;
  for (int k = 0; k < report->solved->course->count; k++)
    largest = larger(check->worst[k * report->posed->conditions.count + j].excess, largest);
  return largest == -INFINITY ? NAN : largest;
}

static void write_values(json *json, const optimum_report *report, const char *key, freedom_kind kind) {
  json_open(json, key, '{');
  for (const freedom *each = report->posed->freedoms.items; each < END_OF(report->posed->freedoms); each++) {
    if (each->kind != kind) continue;
    json_open(json, each->name, '{');
    json_number(json, "value", report->start[slot_of(report, each)]);
    json_string(json, "at_bound", bound_reached(report, each));
    json_close(json, '}');
  }
  json_close(json, '}');
}

void optimum_write_json(json *json, const optimum_report *report) {
  const cdae_problem *solved = report->solved;
  json_number(json, "cost", solved->cost);
  json_number(json, "until", solved->until);
  json_string(json, "optimum", "local");
  write_values(json, report, "parameters", FREE_PARAMETER);
  write_values(json, report, "starts", FREE_START);
  json_open(json, "conditions", '[');
  for (int j = 0; j < report->posed->conditions.count; j++) {
    json_open(json, NULL, '{');
    json_string(json, "name", report->posed->conditions.items[j].name);
    json_number(json, "miss", larger(excess_of(report, j), 0));
    json_close(json, '}');
  }
  json_close(json, ']');
  json_open(json, "search", '{');
  static const char *const stats[] = {"meshes", "intervals", "iterations", "violation", "seconds"};
  for (int i = 0; i < COUNT_OF(stats); i++) json_number(json, stats[i], cdae_problem_stat(solved, stats[i]));
  json_close(json, '}');
}

static string_list answer_cells(const optimum_report *report) {
  pool *pool = report->pool;
  string_list cells = {0};
  PUSH(pool, cells, "cost");
  PUSH(pool, cells, string_format(pool, "%.7g", report->solved->cost));
  PUSH(pool, cells, "until");
  PUSH(pool, cells, string_format(pool, "%.7g", report->solved->until));
  for (const freedom *each = report->posed->freedoms.items; each < END_OF(report->posed->freedoms); each++) {
    if (each->kind == FREE_INPUT) continue;
    const char *bound = bound_reached(report, each);
    PUSH(pool, cells, each->kind == FREE_START ? string_format(pool, "start %s", each->name) : each->name);
    PUSH(pool, cells,
         string_format(pool, "%.7g%s%s%s", report->start[slot_of(report, each)], bound ? ", at its " : "",
                       bound ? bound : "", bound ? " bound" : ""));
  }
  return cells;
}

void optimum_write_text(FILE *out, const optimum_report *report) {
  string_list cells = answer_cells(report);
  for (int i = 0; i < cells.count; i += 2) fprintf(out, "%s = %s\n", cells.items[i], cells.items[i + 1]);
  fprintf(out, "%s\n", local_note);
}

/* ---- Pictures ---- */

typedef struct {
  const cdae_problem *solved;
  double every;
  cdae_row_callback row;
  void *user;
} showing;

static void show(cdae_sim *sim, void *argument) {
  (void)sim;
  const showing *job = argument;
  optimum_run(job->solved, job->every, SHOWN_INTERVALS, job->row, job->user);
}

void optimum_show(const optimum_report *report, double every, cdae_row_callback row, void *user) {
  cdae_sim *sim = report->solved->check->sim;
  if (sim_call(sim, show, &(showing){report->solved, every, row, user}))
    fail_with(pool_trap(report->pool), sim_error(sim));
}

void optimum_annotate(figure *figure, const optimum_report *report) {
  figure_note(figure, string_format(report->pool, "The cost is %.7g. %s", report->solved->cost, local_note));
  if (cdae_sim_warning(report->solved->check->sim, 0))
    figure_note(figure, "There are warnings, which -o FILE.html shows.");
}

typedef struct {
  family family;
  string_list labels;
  LIST(bool) bounds;
  node_list shown; /* each expression only once */
} plot;

static void add_side(const optimum_report *report, plot *plot, int j, int side) {
  const comparison *compared = &report->posed->conditions.items[j].comparison;
  for (int i = 0; i < plot->shown.count; i++)
    if (plot->shown.items[i] == compared->sides[side]) return;
  const graph *graph = report->posed->model->graph;
  bool is_bound = graph_depends(graph, compared->sides[0], ON_CHANGING) ? side == 1 : side == 0;
  PUSH(report->pool, plot->shown, compared->sides[side]);
  PUSH(report->pool, plot->family.slots, report->posed->side_slots[side] + j);
  PUSH(report->pool, plot->labels,
       is_bound && number_parse(compared->texts[side], &(double){0}) ? "bound" : compared->texts[side]);
  PUSH(report->pool, plot->bounds, is_bound);
}

family_list optimum_families(pool *pool, optimum_report *report, family_list families) {
  const problem *posed = report->posed;
  LIST(plot) plots = {0};
  for (int j = 0; j < posed->conditions.count; j++) {
    const comparison *compared = &posed->conditions.items[j].comparison;
    if (posed->conditions.items[j].kind == CONDITION_FINAL) continue;
    int moving = !graph_depends(posed->model->graph, compared->sides[0], ON_CHANGING), at = 0;
    const char *name = families_name_of(pool, compared->texts[moving]);
    while (at < plots.count && strcmp(plots.items[at].family.name, name) != 0) at++;
    if (at == plots.count) PUSH(pool, plots, (plot){.family = {.name = name, .shown = at < MOST_BOUND_PLOTS}});
    add_side(report, &plots.items[at], j, moving);
    add_side(report, &plots.items[at], j, !moving);
  }
  report->hidden_plots = plots.count > MOST_BOUND_PLOTS ? plots.count - MOST_BOUND_PLOTS : 0;
  family_list all = {0};
  for (plot *each = plots.items; each < END_OF(plots); each++) {
    each->family.labels = each->labels.items;
    each->family.bounds = each->bounds.items;
    PUSH(pool, all, each->family);
  }
  for (const family *each = families.items; each < END_OF(families); each++) {
    bool is_plotted = false;
    for (int i = 0; i < plots.count; i++) is_plotted |= strcmp(plots.items[i].family.name, each->name) == 0;
    PUSH(pool, all, *each);
    LAST(all).shown &= !is_plotted;
  }
  return all;
}

static void write_answer(page *page, const void *user) {
  const optimum_report *report = user;
  pool *pool = page->pool;
  page_heading(page, "Optimum");
  page_paragraph(page, string_format(pool, "The least %s. %s", report->solved->question.cost, local_note));
  string_list cells = answer_cells(report), table = {0};
  PUSH(pool, table, "Result");
  PUSH(pool, table, "Value");
  for (int i = 0; i < cells.count; i++) PUSH(pool, table, cells.items[i]);
  for (int j = 0; j < report->posed->conditions.count; j++) {
    double excess = excess_of(report, j);
    PUSH(pool, table, report->posed->conditions.items[j].name);
    PUSH(pool, table, excess > 0 ? string_format(pool, "holds to %.1g", excess) : "holds");
  }
  page_table(page, table.items, table.count / 2, 2);
  if (report->hidden_plots)
    page_paragraph(page, string_format(pool, "%d more of what is bounded can be plotted from the list Columns.",
                                       report->hidden_plots));
}

void optimum_introduce(run_page *page, const optimum_report *report) {
  page->written = report->solved->model;
  page->add_results = write_answer;
  page->user = report;
}
