/* Makes the live equations, which the solver uses, from the written ones. Inputs are replaced by their laws, the rates
 * of states by their equations, and each switch by a mode variable. */
#include "expr/build.h"
#include "model/model.h"

enum { ON_DEFINED = ON(VAR_INPUT) | ON(VAR_STATE_RATE) | ON(VAR_MOTION_ACCELERATION) };
enum { ON_SLOPES = ON(VAR_ACCELERATION) | ON(VAR_STATE_RATE) | ON(VAR_MOTION_ACCELERATION) };
enum { ON_UNKNOWNS = (ON_MOVING & ~ON(VAR_TIME)) | ON_RESULTS };

typedef struct {
  cdae_model *model;
  node_map modes;  /* from each switch to its mode variable */
  rewriter *later; /* replaces t by the time just after it */
  bool tracking;   /* whether a new switch affects the motion */
} freezer;

static node mode_for(freezer *freezer, node switching) {
  cdae_model *model = freezer->model;
  graph *graph = model->graph;
  node_record record = graph_at(graph, switching);
  if (map_get(&freezer->modes, switching) != NO_NODE) return map_get(&freezer->modes, switching);
  mode_switch made = {.op = (op)record.op, .argument = record.a, .timed = !graph_depends(graph, record.a, ON_UNKNOWNS)};
  if (made.op == OP_SEGMENT) made.table = (int)graph_value(graph, record.b);
  map_set(&freezer->modes, switching, graph_variable(graph, VAR_MODE, model->switches.count));
  PUSH(model->pool, model->switches, made);
  return map_get(&freezer->modes, switching);
}

/* What a switch becomes. One that affects the motion becomes its mode. One that only an output or a sample uses stays a
 * function; if it depends on time alone it is read just after t, so that a row at a jump shows the new value. */
static node freeze(void *context, node switching) {
  freezer *freezer = context;
  graph *graph = freezer->model->graph;
  if (!graph_depends(graph, switching, ON_CHANGING & ~ON(VAR_MODE))) return switching;
  if (freezer->tracking || map_get(&freezer->modes, switching) != NO_NODE) return mode_for(freezer, switching);
  return graph_depends(graph, switching, ON_UNKNOWNS) ? switching : rewrite(freezer->later, switching);
}

/* The solver iterates on a limit of friction, so a switch in it must follow the multipliers of each trial. */
static node freeze_unless_on_results(void *context, node switching) {
  return graph_depends(((freezer *)context)->model->graph, switching, ON_RESULTS) ? switching
                                                                                  : freeze(context, switching);
}

static node input_before_sampling(const cdae_model *model, int index) {
  graph *graph = model->graph;
  const input *input = &model->mechanism->inputs.items[index];
  node replaced = graph_variable(graph, VAR_HELD, model->held.replaced + index);
  node value = expr_if(graph, replaced, graph_variable(graph, VAR_HELD, model->held.replacement + index), input->law);
  return input->low == NO_NODE ? value : expr_min(graph, expr_max(graph, value, input->low), input->high);
}

void model_define_states(const cdae_model *model, rewriter *rewriter) {
  const mechanism *mechanism = model->mechanism;
  for (int i = 0, states = mechanism->states.count; i < model->state_count; i++) {
    const state_variable *state = i < states ? &mechanism->states.items[i] : &mechanism->motions.items[i - states];
    if (!state->has_formula) continue;
    rewriter->walk.mask |= ON(VAR_STATE) | ON(VAR_MOTION);
    map_set(&rewriter->definitions, model_variable(model, rewriter->graph, model->first_state + i), state->formula);
  }
}

static void define_signals(const cdae_model *model, rewriter *rewriter) {
  const mechanism *mechanism = model->mechanism;
  graph *graph = model->graph;
  for (int i = 0; i < mechanism->inputs.count; i++) {
    bool sampled = mechanism->inputs.items[i].period != NO_NODE;
    node value = sampled ? graph_variable(graph, VAR_HELD, model->held.sample + i) : input_before_sampling(model, i);
    map_set(&rewriter->definitions, graph_variable(graph, VAR_INPUT, i), value);
  }
  for (int i = 0; i < mechanism->states.count; i++)
    map_set(&rewriter->definitions, graph_variable(graph, VAR_STATE_RATE, i), mechanism->states.items[i].rate);
  for (int i = 1; i < mechanism->motions.count; i += 2)
    map_set(&rewriter->definitions, graph_variable(graph, VAR_MOTION_ACCELERATION, i),
            mechanism->motions.items[i].rate);
}

static void refuse_circle(cdae_model *model, const rewriter *rewriter) {
  if (rewriter->circular == NO_NODE) return;
  node_record variable = graph_at(model->graph, rewriter->circular);
  const mechanism *mechanism = model->mechanism;
  const label *label = variable.a == VAR_PARAMETER    ? &mechanism->parameters.items[variable.b].label
                       : variable.a == VAR_INPUT      ? &mechanism->inputs.items[variable.b].label
                       : variable.a == VAR_STATE_RATE ? &mechanism->states.items[variable.b].label
                                                      : &mechanism->motions.items[variable.b].label;
  fail_at(pool_trap(model->pool), CDAE_ERROR_MODEL, label->place, "%s`%s` is defined in terms of itself",
          variable.a == VAR_PARAMETER || variable.a == VAR_INPUT ? "" : "the rate of ", label->name);
}

static void resolve_parameters(cdae_model *model, pool *scratch) {
  graph *graph = model->graph;
  int count = model->mechanism->parameters.count;
  rewriter *rewriter = rewriter_new(scratch, graph, ON(VAR_PARAMETER));
  const node *variables = variables_of(scratch, graph, VAR_PARAMETER, 0, count);
  for (int i = 0; i < count; i++) {
    node pinned = graph_variable(graph, VAR_SETTING, model->settings.pinned + i);
    node value = graph_variable(graph, VAR_SETTING, model->settings.pinned_value + i);
    map_set(&rewriter->definitions, variables[i],
            expr_if(graph, pinned, value, model->mechanism->parameters.items[i].value));
  }
  model->parameters = rewrite_all(rewriter, model->pool, variables, count);
  refuse_circle(model, rewriter);
}

/* A state's rate may hold a multiplier or an acceleration. Those are results of the equations of motion, so such a rate
 * must not appear in a force or in an input's law. */
static void refuse_results(cdae_model *model, node n, const label *label) {
  if (graph_depends(model->graph, n, ON_RESULTS))
    fail_at(pool_trap(model->pool), CDAE_ERROR_MODEL, label->place,
            "the equation of `%s` uses the rate of a state that depends on a multiplier or an acceleration",
            label->name);
}

static void describe_switches(cdae_model *model, pool *scratch, tangent *in_time) {
  graph *graph = model->graph;
  for (int i = 0; i < model->switches.count; i++) {
    mode_switch *each = &model->switches.items[i];
    each->slope = each->control = tangent_of(in_time, each->argument);
    if (!each->timed && !graph_depends(graph, each->slope, ON_SLOPES)) each->control = tangent_of(in_time, each->slope);
    if (graph_depends(graph, each->slope, ON(VAR_UNDEFINED))) each->slope = NO_NODE;
    if (each->timed || graph_depends(graph, each->control, ON(VAR_UNDEFINED))) each->control = NO_NODE;
  }
  const equations *live = &model->live;
  const node *lists[] = {live->momentum, live->violation, live->violation_rate};
  const int counts[] = {model->n, model->m, model->m};
  walk walk = {.pool = scratch, .mask = ON(VAR_MODE)};
  for (int list = 0; list < COUNT_OF(lists); list++) {
    walk_from(&walk, graph, lists[list], counts[list]);
    for (int i = 0; i < walk.order.count; i++)
      if (graph_op(graph, walk.order.items[i]) == OP_VARIABLE)
        model->switches.items[graph_at(graph, walk.order.items[i]).b].structural = true;
  }
}

/* Marks the switches on coordinates within T or V, at which the Lagrangian could jump. It looks at the energies as
 * written, where inputs are still variables: Lagrange's equations hold an input constant, so a switch in its law only
 * changes a force. */
static void mark_lagrangian_switches(cdae_model *model, pool *scratch, rewriter *live) {
  graph *graph = model->graph;
  walk walk = {.pool = scratch, .mask = ON_SWITCH};
  walk_from(&walk, graph, (node[]){model->written.kinetic, model->written.potential}, 2);
  for (int i = 0; i < walk.order.count; i++) {
    node n = walk.order.items[i];
    if (!op_is_switch(graph_op(graph, n)) || !graph_depends(graph, n, ON(VAR_COORDINATE))) continue;
    node mode = walk_find_variable(graph, rewrite(live, n), ON(VAR_MODE));
    if (mode != NO_NODE) model->switches.items[graph_at(graph, mode).b].in_lagrangian = true;
  }
}

static void make_conditions(cdae_model *model, pool *scratch, rewriter *live) {
  const mechanism *mechanism = model->mechanism;
  rewriter *keeping = rewriter_new(scratch, model->graph, live->walk.mask);
  keeping->on_switch = freeze_unless_on_results;
  keeping->context = live->context;
  keeping->definitions = live->definitions;
  model_make_contacts(model, scratch, live, keeping);
  model->when_conditions = NEW(model->pool, node, mechanism->whens.count);
  for (int i = 0; i < mechanism->whens.count; i++)
    model->when_conditions[i] = rewrite(live, mechanism->whens.items[i].condition);
}

static void make_resets(cdae_model *model, pool *scratch, rewriter *live) {
  const mechanism *mechanism = model->mechanism;
  model->reset_values = NEW(model->pool, node, mechanism->resets.count);
  for (int i = 0; i < mechanism->resets.count; i++)
    model->reset_values[i] = rewrite(live, mechanism->resets.items[i].value);
  for (int i = 0; i < mechanism->contacts.count; i++)
    model->contacts[i].bounce = rewrite(live, mechanism->contacts.items[i].bounce);
  model->reshapes = NEW(model->pool, bool, mechanism->discretes.count);
  for (int i = 0; i < mechanism->discretes.count; i++) model->reshapes[i] = mechanism->discretes.items[i].is_structural;
  const node *lists[] = {model->written.momentum, model->written.violation, model->written.violation_rate};
  walk walk = {.pool = scratch, .mask = ON(VAR_DISCRETE)};
  for (int list = 0; list < COUNT_OF(lists) && mechanism->discretes.count; list++) {
    walk_from(&walk, model->graph, lists[list], list ? model->m : model->n);
    for (const node *n = walk.order.items; n < END_OF(walk.order); n++)
      if (graph_op(model->graph, *n) == OP_VARIABLE) model->reshapes[graph_at(model->graph, *n).b] = true;
  }
}

rewriter *model_make_live(cdae_model *model, pool *scratch) {
  const mechanism *mechanism = model->mechanism;
  graph *graph = model->graph;
  resolve_parameters(model, scratch);
  freezer *frozen = NEW(scratch, freezer, 1);
  *frozen = (freezer){model, {.pool = scratch}, rewriter_new(scratch, graph, ON(VAR_TIME)), true};
  node just_after = graph_variable(graph, VAR_HELD, model->held.just_after);
  map_set(&frozen->later->done, graph_variable(graph, VAR_TIME, 0), just_after);
  rewriter *live = rewriter_new(scratch, graph, ON_DEFINED | ON_SWITCH);
  live->on_switch = freeze;
  live->context = frozen;
  define_signals(model, live);
  model_define_states(model, live);

  model->live = lagrange_rewrite(model->pool, &model->written, live);
  if (model->reduction && !model->reduction->is_looped)
    model->in_speeds = lagrange_rewrite(model->pool, &model->reduction->in_speeds, live);
  model->state_rates = NEW(model->pool, node, model->state_count);
  for (int i = 0; i < model->state_count; i++) {
    int motion = i - mechanism->states.count;
    model->state_rates[i] =
        rewrite(live, motion < 0 ? mechanism->states.items[i].rate : mechanism->motions.items[motion].rate);
    if (motion >= 0) refuse_results(model, model->state_rates[i], &mechanism->motions.items[motion].label);
    if ((motion < 0 ? mechanism->states.items[i] : mechanism->motions.items[motion]).has_formula)
      model->state_rates[i] = NODE_ZERO; /* nothing reads its integral */
  }
  model->stop = rewrite(live, mechanism->stop);
  for (int i = 0; i < model->n; i++)
    refuse_results(model, model->live.force[i], &mechanism->coordinates.items[i].label);
  make_conditions(model, scratch, live);
  tangent *in_time = tangent_in_time(scratch, graph, true);
  mark_lagrangian_switches(model, scratch, live);
  describe_switches(model, scratch, in_time);

  frozen->tracking = false;
  make_resets(model, scratch, live);
  model->samples = NEW(model->pool, node, mechanism->inputs.count);
  for (int i = 0; i < mechanism->inputs.count; i++) {
    if (mechanism->inputs.items[i].period != NO_NODE)
      model->samples[i] = rewrite(live, input_before_sampling(model, i));
    refuse_results(model, model->samples[i], &mechanism->inputs.items[i].label);
    rewrite(live, graph_variable(graph, VAR_INPUT, i));
  }
  const drawing_list *shown = mechanism->drawings.count                             ? &mechanism->drawings
                              : mechanism->sketch.count || mechanism->visuals.count ? &mechanism->sketch
                                                                                    : &mechanism->points;
  for (int i = 0; i < shown->count + mechanism->visuals.count; i++) {
    drawing each = i < shown->count ? shown->items[i] : mechanism->visuals.items[i - shown->count];
    for (int k = 0; k < DRAWING_NUMBERS; k++) each.numbers[k] = rewrite(live, each.numbers[k]);
    PUSH(model->pool, model->drawings, each);
  }
  refuse_circle(model, live);
  model_list_table_reads(model, scratch, live);
  return live;
}
