/* The tables and the expressions that exported code needs for steps that meet a tolerance. */
#include "report/export/parts.h"

watch_parts *export_watch(pool *pool, const cdae_sim *sim, const workspace *ws, double tolerance) {
  const cdae_model *model = ws->model;
  watch_parts *self = NEW(pool, watch_parts, 1);
  node_list terms = model_dynamic_terms(pool, model), arguments = {0};
  self->tolerance = tolerance;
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
  return self;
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
  export_enum(out, (export_constant[]){{"FEATURES", count, NULL}, {"BENDS", self->bends.count, NULL}}, 2);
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
