#include "study/control/point.h"

#include "base/text.h"
#include "expr/build.h"

typedef struct {
  void (*fill)(cdae_point *, cdae_sim *, void *);
  cdae_point *point;
  cdae_sim *sim;
  void *argument;
} filling;

static void fill_point(void *argument) {
  const filling *call = argument;
  cdae_point *point = call->point;
  point->x = NEW(point->pool, double, point->model->layout.start[VAR_KINDS]);
  point->slots = NEW(point->pool, double, point->model->slots.count);
  call->fill(point, call->sim, call->argument);
}

cdae_point *point_new(cdae_sim *sim, void (*fill)(cdae_point *, cdae_sim *, void *), void *argument,
                      cdae_error *error) {
  cdae_point *point = handle_new(sizeof *point, error);
  if (!point) return NULL;
  point->model = sim->model;
  return handle_fill(point, fill_point, &(filling){fill, point, sim, argument}, error);
}

static void read_present(cdae_sim *sim, void *argument) {
  cdae_point *point = argument;
  const cdae_model *model = sim->model;
  sim->row_is_current = false; /* so that the plant's variables are those of this row */
  COPY(point->slots, sim_row(sim), model->slots.count);
  COPY(point->x, sim->plant->x, model->layout.start[VAR_KINDS]);
  COPY(point->x + model->layout.start[VAR_INPUT], point->slots + model->groups[CDAE_INPUTS].first,
       model->mechanism->inputs.count);
}

void point_at_present(cdae_point *point, cdae_sim *sim, void *unused) {
  (void)unused;
  if (sim_call(sim, read_present, point)) fail_with(&point->trap, &sim->error);
  pool *scratch = pool_child(point->pool);
  point->units = CLONE(point->pool, double, state_units(scratch, point_plant(scratch, point), NULL), sim->plant->size);
  pool_free(scratch);
}

plant *point_plant(pool *pool, const cdae_point *point) {
  const cdae_model *model = point->model;
  plant *made = plant_new(pool, model);
  COPY(made->x, point->x, model->layout.start[VAR_WORK]);
  made->held[model->held.just_after] = just_after(made->x[0]);
  plant_settings_changed(made);
  plant_classify(made, false);
  return made;
}

double *state_units(pool *pool, plant *plant, bool *is_natural) {
  options defaults = options_default();
  scales *scales = scales_new(pool, plant, &defaults);
  scales_forget_peaks(scales);
  scales_find(scales);
  for (int i = 0; i < plant->n; i++) {
    if (scales->natural[i] > 0) scales->typical[i] = scales->natural[i];
    if (is_natural) is_natural[i] = scales->natural[i] > 0;
  }
  return scales->typical;
}

typedef struct {
  rewriter *later;
  node nudge;
} instant;

static node place_switch(void *context, node switching) {
  const instant *instant = context;
  graph *graph = instant->later->graph;
  if (!graph_depends(graph, switching, ON_CHANGING & ~(ON(VAR_TIME) | ON(VAR_HELD))))
    return rewrite(instant->later, switching);
  if (instant->nudge == NO_NODE || graph_op(graph, switching) != OP_SIGN) return switching;
  return expr_unary(graph, OP_SIGN, expr_add(graph, graph_at(graph, switching).a, instant->nudge));
}

rewriter *instant_rewriter(pool *pool, plant *plant, node nudge) {
  graph *graph = plant->graph;
  instant *context = NEW(pool, instant, 1);
  *context = (instant){rewriter_new(pool, graph, ON(VAR_TIME)), nudge};
  node later = graph_variable(graph, VAR_HELD, plant->model->held.just_after);
  map_set(&context->later->done, graph_variable(graph, VAR_TIME, 0), later);
  rewriter *made = rewriter_new(pool, graph, ON_SWITCH | ON(VAR_PARAMETER));
  made->on_switch = place_switch;
  made->context = context;
  return made;
}

node present_law(plant *plant, int index) {
  const held_blocks *held = &plant->model->held;
  return plant->held[held->replaced + index] != 0 ? graph_variable(plant->graph, VAR_HELD, held->replacement + index)
                                                  : plant->model->mechanism->inputs.items[index].law;
}

/* Whatever may hold an input is taken as written, since a trimmed input may lie beyond its limits. */
void point_fill_slots(cdae_point *point, pool *pool) {
  const cdae_model *model = point->model;
  plant *plant = point_plant(pool, point);
  rewriter *instant = instant_rewriter(pool, plant, NO_NODE);
  node *roots = NEW(pool, node, model->slots.count);
  for (int slot = 0; slot < model->slots.count; slot++) {
    int input = input_of_slot(model, slot);
    int output = output_of_slot(model, slot);
    node live = model->slots.items[slot].value;
    roots[slot] = input >= 0        ? graph_variable(plant->graph, VAR_INPUT, input)
                  : output >= 0     ? rewrite(instant, model->mechanism->outputs.items[output].value)
                  : live == NO_NODE ? NODE_ZERO
                                    : live;
  }
  roots[model_find(model, "system.energy").first] =
      rewrite(instant, expr_add(plant->graph, model->written.kinetic, model->written.potential));
  kernel_run(plant_kernel(plant, pool, roots, model->slots.count, false), plant->x, point->slots);
  plant_constraints(plant);
  point->slots[model->drift_slot] = largest_size(plant->violation, plant->m);
  point->slots[model->drift_slot + 1] = largest_size(plant->violation_rate, plant->m);
  for (int slot = 0; slot < model->slots.count; slot++) point->slots[slot] += 0.0; /* no -0 */
}
