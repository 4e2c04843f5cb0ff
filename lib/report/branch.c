#include "report/branch.h"

#include "base/text.h"
#include "report/figure/figure.h"
#include "report/film.h"
#include "study/control/point.h"
#include "study/sweep/variation.h"

enum { MOST_NUMBERS = 200000 }; /* of a page that holds every array whole: about 4 MB */

struct branch_view {
  pool *pool;
  int_list slots;
  const char **names; /* of the slots */
  int unplotted;      /* columns that are no results */
  double_list rows;
  film *film;
  double direction; /* a film runs forwards, so it shows falling values by their negatives; 0 if they turn back */
  int count, planned;
};

double_list branch_values(pool *pool, const char *name, const char *spec) { return variation_points(pool, name, spec); }

static double direction_of(double_list values) {
  double direction = LAST(values) < values.items[0] ? -1 : 1;
  for (int k = 1; k < values.count; k++)
    if (direction * (values.items[k] - values.items[k - 1]) < 0) return 0;
  return direction;
}

static void use_absolute(cdae_sim *sim, void *unused) {
  (void)unused;
  sim_use_absolute(sim);
}

branch_view *branch_view_new(pool *pool, cdae_sim *sim, const char *name, int_list slots, bool chosen,
                             double_list values) {
  cdae_sim *absolute = sim_clone(pool, sim);
  if (sim_call(absolute, use_absolute, NULL)) fail_with(pool_trap(pool), sim_error(absolute));
  const cdae_model *model = sim_model(absolute);
  branch_view *view = NEW(pool, branch_view, 1);
  *view =
      (branch_view){pool, .film = film_new(pool, absolute), .direction = direction_of(values), .planned = values.count};
  film_name_clock(view->film,
                  view->direction == 0 ? "row" : string_format(pool, "%s%s", view->direction < 0 ? "−" : "", name));
  bool has_outputs = model->groups[CDAE_OUTPUTS].count > 0;
  for (int i = 0; i < slots.count; i++) {
    int slot = slots.items[i];
    bool is_result =
        input_of_slot(model, slot) >= 0 || parameter_of_slot(model, slot) >= 0 ||
        (has_outputs ? output_of_slot(model, slot) >= 0
                     : slot < model->groups[CDAE_COORDINATES].first + model->groups[CDAE_COORDINATES].count);
    if (chosen || slot == 0 || is_result) PUSH(pool, view->slots, slot);
  }
  view->unplotted = slots.count - view->slots.count;
  PUSH(pool, view->slots, model->slots.count);
  const char **names = view->names = NEW(pool, const char *, view->slots.count);
  names[0] = name;
  for (int i = 1; i < view->slots.count - 1; i++) names[i] = model->slots.items[view->slots.items[i]].name;
  names[view->slots.count - 1] = "system.stable";
  return view;
}

void branch_view_add(branch_view *view, const cdae_point *point, const double *row) {
  for (int i = 0; i < view->slots.count; i++) PUSH(view->pool, view->rows, row[view->slots.items[i]]);
  view->count++;
  film_take_at(view->film, view->direction == 0 ? view->count : view->direction * row[0], point->x);
}

static const char *ending_text(const branch_view *view, const cdae_error *error) {
  return string_format(view->pool, "The branch %s after %d of %d values, at %s = %.6g",
                       error->status == CDAE_CANCELLED ? "was interrupted" : "ends early", view->count, view->planned,
                       view->names[0], view->rows.items[view->rows.count - view->slots.count]);
}

/* NULL if every point is stable. */
static const char *instability_text(const branch_view *view) {
  int width = view->slots.count, unstable = 0;
  double first = NAN;
  for (const double *row = view->rows.items; row < END_OF(view->rows); row += width)
    if (row[width - 1] == 0 && unstable++ == 0) first = row[0];
  if (!unstable) return NULL;
  return string_format(view->pool, "%d of the %d rest points are unstable, the first at %s = %.6g.", unstable,
                       view->count, view->names[0], first);
}

static figure *curves_of(const branch_view *view, int most_entries) {
  figure *made = figure_new(view->pool, NULL);
  figure_table *table = figure_table_new(made, view->names, view->slots.count, most_entries);
  for (int at = 0; at < view->rows.count; at += view->slots.count) figure_table_add(table, view->rows.items + at);
  figure_note(made,
              string_format(view->pool, "Straight lines join the %d rest points; the branch may bend between them.",
                            view->count));
  if (view->unplotted)
    figure_note(made, string_format(view->pool, "Other columns, not shown: %d. --columns chooses.", view->unplotted));
  return made;
}

void branch_write_svg(const branch_view *view, const branch_outcome *outcome, FILE *out) {
  figure *figure = curves_of(view, FIGURE_FEW_ENTRIES);
  const cdae_error *error = outcome->error;
  if (error) figure_note(figure, string_format(view->pool, "%s.", ending_text(view, error)));
  if (error && error->status != CDAE_CANCELLED)
    figure_note(figure, string_copy(view->pool, error->message, (long)strcspn(error->message, "\n")));
  if (instability_text(view)) figure_note(figure, instability_text(view));
  if (outcome->warnings.count) figure_note(figure, "There are warnings, which -o FILE.html shows.");
  figure_write_svg(figure, out);
}

void branch_write_page(const branch_view *view, const branch_outcome *outcome, page *page) {
  const cdae_error *error = outcome->error;
  if (error) page_failure(page, string_format(view->pool, "%s: %s", ending_text(view, error), error->message));
  if (instability_text(view)) page_warning(page, instability_text(view));
  for (int i = 0; i < outcome->warnings.count; i++) page_warning(page, outcome->warnings.items[i]);
  page_films(page, &view->film, NULL, 1);
  page_figure(page, curves_of(view, view->rows.count <= MOST_NUMBERS ? view->slots.count : FIGURE_FEW_ENTRIES));
}
