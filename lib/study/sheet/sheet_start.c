/* Whether the linear equations in symbols describe the motion near the start, judged in numbers: at t = 0, with the
 * parameters' values and the inputs' laws. */
#include "base/text.h"
#include "study/control/vicinity.h"
#include "study/sheet/sheet.h"

static const double balanced = 1e-9;   /* of its terms: a smaller force is rounding */
static const double same_slope = 1e-6; /* likewise, between a slope's formula and its limit */

/* A workspace at the start, on a copy of the sheet's graph. */
static workspace *at_start(pool *pool, sheet *sheet, rewriter *start) {
  const cdae_model *model = sheet->model;
  const int *first = model->layout.start;
  rewriter *defined = rewriter_new(pool, sheet->graph,
                                   ON(VAR_PARAMETER) | ON(VAR_DISCRETE) | ON(VAR_INPUT) | ON(VAR_STATE_RATE) |
                                       ON(VAR_MOTION_ACCELERATION));
  defined->definitions = sheet->definitions;
  node *values = NEW(pool, node, first[VAR_DRAW]);
  const variable_kind kinds[] = {VAR_COORDINATE, VAR_RATE,      VAR_STATE,   VAR_MOTION,
                                 VAR_INPUT,      VAR_PARAMETER, VAR_DISCRETE};
  for (int k = 0; k < COUNT_OF(kinds); k++)
    for (int i = 0; i < layout_count(&model->layout, kinds[k]); i++)
      values[first[kinds[k]] + i] =
          rewrite(defined, rewrite(start, rewrite(defined, graph_variable(sheet->graph, kinds[k], i))));
  workspace *ws = workspace_new(pool, model);
  ws->graph = graph_copy(pool, sheet->graph);
  double *numbers = NEW(pool, double, ws->graph->nodes.count);
  graph_evaluate(ws->graph, &model->layout, ws->x, numbers);
  for (int place = 1; place < first[VAR_DRAW]; place++) ws->x[place] = numbers[values[place]];
  return ws;
}

static void warn(sheet *sheet, const char *warning) { PUSH(sheet->pool, sheet->warnings, warning); }

void sheet_check_start(sheet *sheet, rewriter *start, const node *force) {
  const cdae_model *model = sheet->model;
  pool *scratch = pool_child(sheet->pool);
  workspace *ws = at_start(scratch, sheet, start);
  if (model->mechanism->whens.count)
    warn(sheet, "the linear equations hold between events, and leave out what the `when` blocks do");
  node_list rows = {0};
  nodes_append(scratch, &rows, force, model->n);
  int_list unknowns = {0};
  places_append(scratch, &unknowns, model, VAR_COORDINATE, 0, 2 * model->n);
  residuals *residuals = residuals_new(scratch, ws, rows, unknowns, false);
  double *units = NEW(scratch, double, model->size);
  double *magnitudes = NEW(scratch, double, residuals->roots.count);
  residuals_measure(residuals, scratch, ws->x, units, magnitudes);
  residuals_evaluate(residuals, ws->x);
  for (int i = 0; i < model->n; i++) {
    if (!(fabs(residuals->misses[i]) > balanced * magnitudes[i])) continue;
    warn(sheet,
         string_format(sheet->pool,
                       "the start is no equilibrium: a force of %.6g is left on `%s`, so the linear equations "
                       "do not describe the motion near it; `cdae equilibrium` finds one, and --set moves the start",
                       residuals->misses[i], model_state_label(model, i)->name));
    break;
  }
  for (int i = 0; i < model->size; i++) units[i] = 1;
  const double *printed = CLONE(scratch, double, residuals->entries, residuals->pattern.count);
  bool *is_wrong = vicinity_evaluate(scratch, residuals, units, magnitudes);
  for (int k = 0; k < residuals->pattern.count; k++)
    if (!(fabs(printed[k] - residuals->entries[k]) <=
          same_slope * larger(magnitudes[model->n + k], fabs(residuals->entries[k]))))
      is_wrong[residuals->pattern.items[k].row] = true;
  const char *names = model_coordinate_names(model, scratch, is_wrong, "");
  if (*names)
    warn(sheet, string_format(sheet->pool,
                              "the start lies on a kink, or on a root or a division at 0, in the force on %s, so the "
                              "formulas of its slopes do not hold there; `cdae linearize` takes their limits",
                              names));
  pool_free(scratch);
}
