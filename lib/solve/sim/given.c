#include "solve/sim/given.h"

static const double shortest_period = 1e-30; /* far above FIRST_INSTANT, so that samples are different instants */

static bool has_constant_limits(const graph *graph, const input *each) {
  return each->low != NO_NODE && !graph_depends(graph, each->low, ON_CHANGING) &&
         !graph_depends(graph, each->high, ON_CHANGING);
}

given *given_new(pool *owner, workspace *ws) {
  const cdae_model *model = ws->model->source;
  const mechanism *mechanism = model->mechanism;
  const input *inputs = mechanism->inputs.items;
  int count = mechanism->inputs.count;
  int built = mechanism->bodies.count ? model->first_state : 0;
  pool *pool = workspace_scratch(ws);
  node_list roots = {0};
  for (int i = 0; i < model->start_count; i++) PUSH(pool, roots, model_start(model, i).value);
  PUSH(pool, roots, mechanism->duration);
  for (int i = 0; i < count; i++) PUSH(pool, roots, inputs[i].period == NO_NODE ? NODE_ZERO : inputs[i].period);
  for (int i = 0; i < mechanism->whens.count; i++) PUSH(pool, roots, mechanism->whens.items[i].period);
  for (int i = 0; i < count; i++)
    PUSH(pool, roots, has_constant_limits(model->graph, &inputs[i]) ? inputs[i].low : NODE_ZERO);
  for (int i = 0; i < count; i++)
    PUSH(pool, roots, has_constant_limits(model->graph, &inputs[i]) ? inputs[i].high : NODE_ZERO);
  for (int i = 0; i < built; i++)
    PUSH(pool, roots, i < model->n ? mechanism->coordinates.items[i].as_built : NODE_ZERO);
  for (int i = 0; i < mechanism->requirements.count; i++) PUSH(pool, roots, mechanism->requirements.items[i].condition);
  given *made = NEW(owner, given, 1);
  *made = (given){ws, workspace_kernel(ws, owner, ws->model->parameters, mechanism->parameters.count, false),
                  kernel_new(owner, &ws->engine,
                             tape_build(owner, model->graph, &ws->model->layout, roots.items, roots.count), false),
                  .starts = NEW(owner, double, roots.count)};
  made->duration = made->starts + model->start_count;
  made->periods = made->duration + 1;
  made->lows = made->periods + count + mechanism->whens.count;
  made->highs = made->lows + count;
  made->as_built = made->highs + count;
  made->requirements = made->as_built + built;
  return made;
}

static void evaluate_parameters(given *given) {
  workspace *ws = given->ws;
  const mechanism *mechanism = ws->model->source->mechanism;
  trap *trap = pool_trap(ws->pool);
  workspace_settings_changed(ws);
  kernel_run(given->parameters, ws->x, ws->parameters);
  workspace_settings_changed(ws);
  for (int i = 0; i < mechanism->parameters.count; i++) {
    const label *label = &mechanism->parameters.items[i].label;
    if (!isfinite(ws->parameters[i]))
      fail_at(trap, CDAE_ERROR_MODEL, label->place, "the parameter `%s` is not a finite number", label->name);
  }
}

static void evaluate_rest(given *given) {
  workspace *ws = given->ws;
  const mechanism *mechanism = ws->model->source->mechanism;
  trap *trap = pool_trap(ws->pool);
  kernel_run(given->kernel, ws->x, given->starts);
  for (int i = 0; i < mechanism->whens.count; i++) {
    double period = given->periods[mechanism->inputs.count + i];
    if (mechanism->whens.items[i].period != NODE_ZERO && !(period >= shortest_period && isfinite(period)))
      fail_at(trap, CDAE_ERROR_MODEL, mechanism->whens.items[i].label.place,
              "the period must be above 0 (at least %g), not %g", shortest_period, period);
  }
  for (int i = 0; i < mechanism->requirements.count; i++)
    if (given->requirements[i] != 1)
      fail_at(trap, CDAE_ERROR_MODEL, mechanism->requirements.items[i].place, "%s",
              mechanism->requirements.items[i].message);
  for (int i = 0; i < mechanism->inputs.count; i++) {
    const input *each = &mechanism->inputs.items[i];
    if (each->period != NO_NODE && !(given->periods[i] >= shortest_period && isfinite(given->periods[i])))
      fail_at(trap, CDAE_ERROR_MODEL, each->label.place,
              "the sampling period of `%s` must be above 0 (at least %g), not %g", each->label.name, shortest_period,
              given->periods[i]);
    if (!(given->lows[i] <= given->highs[i]))
      fail_at(trap, CDAE_ERROR_MODEL, each->label.place,
              "the lower limit of `%s`, %g, is not below its upper limit, %g", each->label.name, given->lows[i],
              given->highs[i]);
  }
}

void given_evaluate(given *given) {
  evaluate_parameters(given);
  evaluate_rest(given);
}

/* A start holds only earlier discrete values, unless it was set in a circle; so each pass settles at least one more. */
void given_begin(given *given, const state *state) {
  workspace *ws = given->ws;
  const cdae_model *model = ws->model->source;
  int count = model->mechanism->discretes.count;
  evaluate_parameters(given);
  ZERO(ws->discretes, count);
  for (int pass = 0, changed = count - 1; changed >= 0; pass++) {
    const label *label = &model->mechanism->discretes.items[changed].label;
    if (pass > count)
      fail_at(pool_trap(ws->pool), CDAE_ERROR_MODEL, label->place, "the start of `%s` is defined in terms of itself",
              label->name);
    kernel_run(given->kernel, ws->x, given->starts);
    changed = -1;
    for (int i = 0; i < count; i++) {
      double chosen = state_get(state, BLOCK_STARTS, model->first_discrete + i);
      double start = isnan(chosen) ? given->starts[model->first_discrete + i] : chosen;
      if (!same_mode(start, ws->discretes[i])) changed = i;
      ws->discretes[i] = start;
    }
  }
  evaluate_rest(given);
}
