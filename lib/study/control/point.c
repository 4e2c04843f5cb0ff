#include "study/control/point.h"

#include "base/text.h"
#include "expr/build.h"

typedef struct {
  void (*fill)(cdae_point *, cdae_sim *, void *);
  cdae_point *point;
  cdae_sim *sim;
  void *argument;
} filling;

static void use_absolute(cdae_sim *sim, void *unused) {
  (void)unused;
  sim_use_absolute(sim);
}

static void fill_point(void *argument) {
  const filling *call = argument;
  cdae_point *point = call->point;
  if (sim_call(call->sim, use_absolute, NULL)) fail_with(&point->trap, sim_error(call->sim));
  point->model = sim_model(call->sim);
  point->x = NEW(point->pool, double, point->model->layout.start[VAR_KINDS]);
  point->slots = NEW(point->pool, double, point->model->slots.count);
  call->fill(point, call->sim, call->argument);
}

cdae_point *point_new(cdae_sim *sim, void (*fill)(cdae_point *, cdae_sim *, void *), void *argument,
                      cdae_error *error) {
  cdae_point *point = handle_new(sizeof *point, error);
  if (!point) return NULL;
  return handle_fill(point, fill_point, &(filling){fill, point, sim, argument}, error);
}

static void read_present(cdae_sim *sim, void *argument) {
  cdae_point *point = argument;
  const cdae_model *model = sim_model(sim);
  sim_load(sim, true);
  COPY(point->slots, sim_row(sim), model->slots.count);
  COPY(point->x, sim_variables(sim), model->layout.start[VAR_KINDS]);
  COPY(point->x + model->layout.start[VAR_INPUT], point->slots + model->groups[CDAE_INPUTS].first,
       model->mechanism->inputs.count);
}

void point_at_present(cdae_point *point, cdae_sim *sim, void *unused) {
  (void)unused;
  if (sim_call(sim, read_present, point)) fail_with(&point->trap, sim_error(sim));
  pool *scratch = pool_child(point->pool);
  workspace *ws = point_workspace(scratch, point);
  point->units = CLONE(point->pool, double, state_units(scratch, ws, NULL), point->model->size);
  COPY(ws->x, point->x, point->model->layout.start[VAR_SETTING]);
  point->stuck = friction_stuck(point->pool, ws, point->units, NULL);
  point_find_contacts(point, sim_state(sim)->blocks[BLOCK_CLOSED]);
  pool_free(scratch);
}

workspace *point_workspace(pool *pool, const cdae_point *point) {
  const cdae_model *model = point->model;
  workspace *made = workspace_new(pool, model);
  COPY(made->x, point->x, model->layout.start[VAR_WORK]);
  made->held[model->held.just_after] = just_after(made->x[0]);
  workspace_settings_changed(made);
  workspace_classify(made, false);
  return made;
}

static node place_switch(void *later, node switching) {
  bool is_timed = !graph_depends(((rewriter *)later)->graph, switching, ON_CHANGING & ~(ON(VAR_TIME) | ON_HELD));
  return is_timed ? rewrite(later, switching) : switching;
}

rewriter *instant_rewriter(pool *pool, workspace *ws) {
  graph *graph = ws->graph;
  rewriter *later = rewriter_new(pool, graph, ON(VAR_TIME));
  map_set(&later->done, graph_variable(graph, VAR_TIME, 0),
          graph_variable(graph, VAR_HELD, ws->model->held.just_after));
  rewriter *made = rewriter_new(pool, graph, ON_SWITCH | ON(VAR_PARAMETER));
  made->on_switch = place_switch;
  made->context = later;
  return made;
}

node present_law(workspace *ws, int index) {
  const held_blocks *held = &ws->model->held;
  return ws->held[held->replaced + index] != 0 ? graph_variable(ws->graph, VAR_HELD, held->replacement + index)
                                               : ws->model->mechanism->inputs.items[index].law;
}

/* Outputs and the energy are evaluated as written, with the point's own inputs. The model's live expressions would put
 * in the laws and the limits, which a free input need not obey. */
void point_warn_of_tables(cdae_point *point, table_watch *tables) {
  for (const char *message = NULL; tables && (message = table_watch_report(tables));)
    PUSH(point->pool, point->warnings, string_format(point->pool, "%s", message));
}

void point_fill_slots(cdae_point *point, pool *pool) {
  const cdae_model *model = point->model;
  workspace *ws = point_workspace(pool, point);
  rewriter *instant = instant_rewriter(pool, ws);
  rewriter *stuck = friction_rewriter(pool, ws, point->stuck);
  node *roots = NEW(pool, node, model->slots.count);
  for (int slot = 0; slot < model->slots.count; slot++) {
    int input = input_of_slot(model, slot);
    int output = output_of_slot(model, slot);
    node live = model->slots.items[slot].value;
    roots[slot] = input >= 0        ? graph_variable(ws->graph, VAR_INPUT, input)
                  : output >= 0     ? rewrite(instant, rewrite(stuck, model->mechanism->outputs.items[output].value))
                  : live == NO_NODE ? NODE_ZERO
                                    : live;
  }
  roots[model_find(model, "system.energy").first] =
      rewrite(instant, expr_add(ws->graph, model->written.kinetic, model->written.potential));
  kernel_run(workspace_kernel(ws, pool, roots, model->slots.count, false), ws->x, point->slots);
  point_warn_of_tables(point, table_watch_new(pool, ws, model->mechanism, model->table_reads, true));
  workspace_add_terms(ws);
  for (int i = 0; i < model->mechanism->contacts.count; i++) workspace_close(ws, i, point->contacts[i].is_held);
  workspace_constraints(ws);
  point->slots[model->drift_slot] = largest_size(ws->violation, ws->m);
  point->slots[model->drift_slot + 1] = largest_size(ws->violation_rate, ws->m);
  for (int slot = 0; slot < model->slots.count; slot++) point->slots[slot] += 0.0; /* no -0 */
}
