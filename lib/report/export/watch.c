/* The tables and the expressions that exported code needs for steps that meet a tolerance. */
#include "report/export/parts.h"

/* Rates and states. The implicit method's matrices are dense and lie in the sim, where they then take 1.2 MB. */
enum { MOST_UNKNOWNS = 160 };

/* Which rows depend on each other may change with the motion, so any but a quaternion's may leave. */
static void list_spare_rows(watch_parts *self, pool *pool, cdae_sim *sim) {
  const cdae_model *model = sim_model(sim);
  if (!sim_dependent_rows(sim)) return;
  self->may_leave = NEW(pool, bool, model->m);
  for (int j = 0; j < model->m; j++) {
    const constraint *row = &model->mechanism->constraints.items[j];
    bool is_spare = row->holds == ROW_ALWAYS && !sim_inspect(sim).independent[j];
    self->may_leave[j] = is_spare || (row->holds == ROW_ALWAYS && !row->is_norm);
    self->spare += is_spare;
  }
  for (int j = 0; j < 2 * model->m; j++)
    PUSH(pool, self->violations,
         self->may_leave[j % model->m]
             ? (j < model->m ? model->live.violation : model->live.violation_rate)[j % model->m]
             : NODE_ZERO);
}

watch_parts *export_watch(pool *pool, cdae_sim *sim, const workspace *ws, double tolerance) {
  const cdae_model *model = ws->model;
  watch_parts *self = NEW(pool, watch_parts, 1);
  node_list terms = model_dynamic_terms(pool, model), arguments = {0};
  self->tolerance = tolerance;
  self->unknowns = model->size - model->n <= MOST_UNKNOWNS ? model->size - model->n : 0;
  self->features = features_under(pool, ws->graph, terms.items, terms.count);
  bool reads_results = model->mechanism->contacts.count > 0;
  for (const mode_switch *each = model->switches.items; each < END_OF(model->switches); each++) {
    PUSH(pool, arguments, each->argument);
    reads_results |= graph_depends(ws->graph, each->argument, ON_RESULTS);
  }
  /* A load may swing while nothing moves, and then the steps do not follow it. */
  if (reads_results) nodes_append(pool, &arguments, terms.items, terms.count);
  for (int i = 0; i < model->mechanism->contacts.count; i++) PUSH(pool, arguments, model->contacts[i].static_limit);
  export_levels(pool, sim, ws, &self->roots);
  self->bends = bends_under(pool, pool, ws->graph, arguments, &self->roots);
  list_spare_rows(self, pool, sim);
  return self;
}

static void add_row_tables(text *out, const cdae_sim *sim, const watch_parts *self) {
  const cdae_model *model = sim_model(sim);
  sim_status status = sim_inspect(sim);
  double *numbers = NEW(out->pool, double, 2 * model->m + model->state_count);
  bool moves = false;
  for (int j = 0; j < model->m; j++)
    moves |= model->mechanism->constraints.items[j].holds == ROW_ALWAYS &&
             graph_depends(model->graph, model->live.violation[j], ON(VAR_TIME) | ON(VAR_MODE));
  const export_constant constants[] = {{"ROWS_MOVE", moves, "with the time"},
                                       {"PLAIN_STATES", model->mechanism->states.count, "that are no motions"},
                                       {"SPARE_ROWS", self->spare, "that are redundant"},
                                       {"X_KEPT", model->layout.start[VAR_SETTING] + model->settings.kept, NULL}};
  export_enum(out, constants, COUNT_OF(constants));
  for (int j = 0; j < model->m && self->spare; j++)
    numbers[j] = self->may_leave[j] * (1 + model_is_holonomic(model, j));
  export_numbers(out, "/* 0 for a row that must stay. */\nstatic const char row_kind", numbers, model->m);
  for (int j = 0; j < model->m; j++)
    numbers[j] = model->mechanism->constraints.items[j].holds == ROW_ALWAYS && status.independent[j];
  export_numbers(out, "static const char start_kept", numbers, model->m);
  for (int i = 0; i < model->state_count; i++)
    numbers[i] = graph_depends(model->graph, model->state_rates[i], ON_RESULTS);
  export_numbers(out, "/* Of each state's rate. */\nstatic const char reads_results", numbers, model->state_count);
  COPY(numbers, status.violation, model->m);
  COPY(numbers + model->m, status.violation_rate, model->m);
  export_numbers(out, "static const double row_scale", numbers, 2 * model->m);
}

void export_watch_constants(text *out, const cdae_sim *sim, const watch_parts *self) {
#define AS_TEXT(name, operands, value) "\n  OP_" #name ","
  const cdae_model *model = sim_model(sim);
  const feature *features = self->features.items;
  int count = self->features.count;
  double *numbers = NEW(out->pool, double, count + self->bends.count + model->first_guard);
  export_numbers(out, "static const double start_tolerance", &self->tolerance, 1);
  export_numbers(out, "static const double natural_size", sim_inspect(sim).natural, model->size);
  export_numbers(out, "static const double start_noise", sim_inspect(sim).noise, model->size);
  text_add(out, "\ntypedef enum {" OPERATIONS(AS_TEXT) "\n} op;\n\n");
  const export_constant counts[] = {
      {"FEATURES", count, NULL}, {"BENDS", self->bends.count, NULL}, {"HAS_IMPLICIT", self->unknowns > 0, NULL}};
  export_enum(out, counts, COUNT_OF(counts));
  add_row_tables(out, sim, self);
  for (int k = 0; k < count; k++) numbers[k] = features[k].op;
  export_numbers(out, "static const int feature_kind", numbers, count);
  for (int k = 0; k < count; k++) numbers[k] = feature_is_algebraic(features[k].op) && !features[k].is_true_pole;
  export_numbers(out, "static const char may_cancel", numbers, count);
  for (int k = 0; k < self->bends.count; k++) numbers[k] = self->bends.items[k];
  export_numbers(out, "static const int bend_kind", numbers, self->bends.count);
  for (int i = 0; i < model->first_guard; i++) numbers[i] = model->switches.items[i].op;
  export_numbers(out, "static const int switch_kind", numbers, model->first_guard);
  for (int i = 0; i < model->first_guard; i++) numbers[i] = model->switches.items[i].table;
  export_numbers(out, "static const long switch_table", numbers, model->first_guard);
}
