#include "model/model.h"

#include "base/clock.h"
#include "expr/build.h"
#include "mech/bodies.h"

static int take(int *count, int size) {
  *count += size;
  return *count - size;
}

static void lay_out_blocks(cdae_model *model) {
  setting_blocks *settings = &model->settings;
  settings->alpha = take(&settings->count, 1);
  settings->beta = take(&settings->count, 1);
  settings->pinned = take(&settings->count, model->mechanism->parameters.count);
  settings->pinned_value = take(&settings->count, model->mechanism->parameters.count);
  settings->weight = take(&settings->count, model->n);
  settings->kept = take(&settings->count, model->m);
  settings->penalty = take(&settings->count, model->m);
  held_blocks *held = &model->held;
  held->replaced = take(&held->count, model->mechanism->inputs.count);
  held->replacement = take(&held->count, model->mechanism->inputs.count);
  held->sample = take(&held->count, model->mechanism->inputs.count);
  held->just_after = take(&held->count, 1);
  held->heading = take(&held->count, model->mechanism->contacts.count ? model->m : 0);
  held->limit = take(&held->count, model->mechanism->contacts.count);
  held->creep = take(&held->count, model->mechanism->contacts.count);
}

static void lay_out_variables(cdae_model *model) {
  const mechanism *mechanism = model->mechanism;
  int found = model_is_looped(model)
                  ? FOUND_OF_A_BODY * model->source->mechanism->bodies.count + FOUND_MASSES + 2 * model->n
                  : 0;
  int counts[VAR_KINDS] = {[VAR_TIME] = 1,
                           [VAR_COORDINATE] = model->n,
                           [VAR_RATE] = model->n,
                           [VAR_STATE] = mechanism->states.count,
                           [VAR_MOTION] = mechanism->motions.count,
                           [VAR_ACCELERATION] = model->n,
                           [VAR_STATE_RATE] = mechanism->states.count,
                           [VAR_MOTION_ACCELERATION] = mechanism->motions.count,
                           [VAR_MULTIPLIER] = model->m,
                           [VAR_FOUND] = found,
                           [VAR_INPUT] = mechanism->inputs.count,
                           [VAR_PARAMETER] = mechanism->parameters.count,
                           [VAR_SETTING] = model->settings.count,
                           [VAR_MODE] = model->switches.count,
                           [VAR_HELD] = model->held.count,
                           [VAR_DISCRETE] = mechanism->discretes.count,
                           [VAR_DRAW] = mechanism->draws.count,
                           /* studies use the first, one for each switch, and those of the contacts */
                           [VAR_WORK] = 2 * model->n + model->m + mechanism->joints.count + 1 + model->switches.count +
                                        (mechanism->contacts.count ? WORK_OF_CONTACT_ROW * model->m : 0)};
  for (int kind = 0; kind < VAR_KINDS; kind++) model->layout.start[kind + 1] = model->layout.start[kind] + counts[kind];
}

void model_count(cdae_model *model) {
  const mechanism *mechanism = model->mechanism;
  model->n = mechanism->coordinates.count;
  model->m = mechanism->constraints.count;
  model->state_count = mechanism->states.count + mechanism->motions.count;
  model->first_state = 2 * model->n; /* in Lagrange's equations, each coordinate has one rate */
  model->size = model->first_state + model->state_count;
  model->first_discrete = model->size + mechanism->derived_values.count;
  model->start_count = model->first_discrete + mechanism->discretes.count;
  model->hidden = mechanism->bodies.count;
  for (int i = 0; i < mechanism->joints.count; i++) model->hidden += mechanism->joints.items[i].freedoms;
}

void model_derive(cdae_model *model, pool *scratch) {
  lay_out_blocks(model);
  rewriter *live = model_make_live(model, scratch);
  for (slot *each = model->slots.items; each < END_OF(model->slots); each++)
    if (each->value != NO_NODE) each->value = rewrite(live, each->value);
  model->slots.items[model_find(model, "system.energy").first].value =
      expr_add(model->graph, model->live.kinetic, model->live.potential);
  model_make_twins(model, scratch);
  model_add_guards(model);
  lay_out_variables(model);
}

void model_write_out(cdae_model *model, pool *scratch) {
  bodies_write_out(model->scope->mechanism);
  rewriter *found = bodies_found_rewriter(model->mechanism, scratch);
  for (slot *each = model->slots.items; each < END_OF(model->slots); each++)
    if (each->value != NO_NODE) each->value = rewrite(found, each->value);
  model->read_nodes = model->graph->nodes.count;
  model->written = lagrange_derive(model->pool, model->mechanism);
  model_derive(model, scratch);
}

typedef struct {
  cdae_model *model;
  const recipe *recipe;
  const model_edit *edit;
} order;

static void release(void *model) { model_free(model); }

static void build(void *argument) {
  const order *order = argument;
  cdae_model *model = order->model;
  model->other_owners = NEW(model->pool, atomic_int, 1);
  model->handles = shelf_new(model->pool);
  model->recipe = recipe_copy(model->pool, order->recipe);
  if (order->edit) {
    const cdae_model *original = order->edit->original->source;
    if (!order->edit->keeps_joints) original = model_absolute(original, &model->trap);
    int nodes = original->formulations ? original->graph->nodes.count : original->read_nodes;
    atomic_fetch_add(original->other_owners, 1);
    pool_defer(model->pool, release, (void *)original->source);
    model->scope = scope_copy(model->pool, original->scope, graph_copy_first(model->pool, original->graph, nodes));
    order->edit->apply(model, order->edit->user);
  } else {
    model->scope = scope_new(model->pool);
    model->scope->given_files = model->recipe.files;
    read_recipe(model->scope, &model->recipe);
  }
  model->source = model;
  model->mechanism = model->scope->mechanism;
  model->graph = model->mechanism->graph;
  model_count(model);
  pool *scratch = pool_child(model->pool);
  model_make_slots(model, scratch);
  if (model->mechanism->joints.count && (!order->edit || order->edit->keeps_joints))
    model_formulate(model);
  else
    model_write_out(model, scratch);
  pool_free(scratch);
}

cdae_model *model_build(const recipe *recipe, const model_edit *edit, cdae_error *error) {
  double started = clock_seconds();
  cdae_model *model = handle_new(sizeof *model, error);
  if (!model || !handle_fill(model, build, &(order){model, recipe, edit}, error)) return NULL;
  model->seconds = clock_seconds() - started;
  return model;
}

void model_free(cdae_model *model) {
  if (model && atomic_fetch_sub(model->other_owners, 1) == 0) handle_free(model);
}

const label *model_state_label(const cdae_model *model, int index) {
  const mechanism *mechanism = model->mechanism;
  if (index >= model->first_discrete) return &mechanism->discretes.items[index - model->first_discrete].label;
  if (index < model->first_state) return &mechanism->coordinates.items[index % model->n].label;
  index -= model->first_state;
  if (index >= model->state_count) return &mechanism->derived_values.items[index - model->state_count].label;
  return index < mechanism->states.count ? &mechanism->states.items[index].label
                                         : &mechanism->motions.items[index - mechanism->states.count].label;
}

start_value model_start(const cdae_model *model, int index) {
  const mechanism *mechanism = model->mechanism;
  if (index >= model->first_discrete)
    return (start_value){mechanism->discretes.items[index - model->first_discrete].start, true, true};
  if (index < model->n) return mechanism->coordinates.items[index].position;
  if (index < model->first_state) return mechanism->coordinates.items[index - model->n].rate;
  index -= model->first_state;
  if (index >= model->state_count) return mechanism->derived_values.items[index - model->state_count].start;
  int motion = index - mechanism->states.count;
  return (start_value){motion < 0 ? mechanism->states.items[index].start : mechanism->motions.items[motion].start, true,
                       true};
}

int model_reset_index(const cdae_model *model, const reset *reset) {
  const cdae_model *source = model->source;
  switch (reset->kind) {
  case VAR_COORDINATE: return reset->index;
  case VAR_RATE: return source->n + reset->index;
  case VAR_STATE: return source->first_state + reset->index;
  case VAR_MOTION: return source->first_state + source->mechanism->states.count + reset->index;
  case VAR_DISCRETE: return source->first_discrete + reset->index;
  default: return source->size + reset->index;
  }
}
