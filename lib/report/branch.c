#include "report/branch.h"

#include "base/text.h"
#include "report/figure/figure.h"
#include "report/film.h"
#include "study/control/point.h"
#include "study/sweep/variation.h"

struct branch_view {
  pool *pool;
  int_list slots;
  figure *figure;
  figure_table *table;
  double *row;
  film *film;
  double direction; /* a film runs forwards, so it shows falling values by their negatives; 0 if they turn back */
  int count;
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
  *view = (branch_view){pool, .figure = figure_new(pool, NULL), .film = film_new(pool, absolute),
                        .direction = direction_of(values)};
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
  PUSH(pool, view->slots, model->slots.count);
  const char **names = NEW(pool, const char *, view->slots.count);
  names[0] = name;
  for (int i = 1; i < view->slots.count - 1; i++) names[i] = model->slots.items[view->slots.items[i]].name;
  names[view->slots.count - 1] = "system.stable";
  view->table = figure_table_new(view->figure, names, view->slots.count);
  view->row = NEW(pool, double, view->slots.count);
  return view;
}

void branch_view_add(branch_view *view, const cdae_point *point, const double *row) {
  for (int i = 0; i < view->slots.count; i++) view->row[i] = row[view->slots.items[i]];
  figure_table_add(view->table, view->row);
  view->count++;
  film_take_at(view->film, view->direction == 0 ? view->count : view->direction * row[0], point->x);
}

void branch_write_svg(branch_view *view, FILE *out, const char *failure) {
  if (failure) figure_note(view->figure, string_copy(view->pool, failure, (long)strcspn(failure, "\n")));
  figure_write_svg(view->figure, out);
}

void branch_write_page(const branch_view *view, page *page) {
  page_films(page, &view->film, NULL, 1);
  page_figure(page, view->figure);
}
