#include "solve/sim.h"

#include "base/clock.h"
#include "solve/diagnose.h"
#include <stdlib.h>

cdae_sim *sim_new(const cdae_model *model, cdae_error *error) {
  cdae_sim *sim = calloc(1, sizeof *sim);
  if (sim) sim->pool = pool_root(&sim->trap);
  if (!sim || !sim->pool) {
    error_set(error, CDAE_ERROR_MEMORY, "out of memory");
    free(sim);
    return NULL;
  }
  sim->model = model;
  sim->options = options_default();
  return sim;
}

void sim_free(cdae_sim *sim) {
  if (sim) pool_free(sim->pool);
  free(sim);
}

typedef struct {
  void (*body)(cdae_sim *, void *);
  cdae_sim *sim;
  void *argument;
} bound_call;

static void call_bound(void *argument) {
  const bound_call *call = argument;
  call->body(call->sim, call->argument);
}

cdae_status sim_call(cdae_sim *sim, void (*body)(cdae_sim *, void *), void *argument) {
  if (!sim) return CDAE_ERROR_USAGE;
  cdae_status status = trap_run(&sim->trap, call_bound, &(bound_call){body, sim, argument});
  if (status) sim->error = sim->trap.error;
  return status;
}

int sim_start_index(const cdae_model *model, int slot) {
  bool is_column = slot < model->groups[CDAE_COLUMNS].count;
  return is_column && slot >= model->groups[CDAE_MULTIPLIERS].first ? -1 : model->slot_sources.items[slot];
}

int sim_state_index(const cdae_model *model, int slot) {
  int index = sim_start_index(model, slot);
  return index < 2 * model->n + model->state_count ? index : -1;
}

pool *sim_option_pool(cdae_sim *sim) {
  if (!sim->option_pool) sim->option_pool = pool_child(sim->pool);
  return sim->option_pool;
}

enum { TAILS = 3 }; /* of an input: its period and its two limits */

static node_list start_roots(pool *pool, const cdae_model *model, graph *graph) {
  const mechanism *mechanism = model->mechanism;
  node_list roots = {0};
  int size = 2 * model->n + model->state_count;
  for (int i = 0; i < size; i++) PUSH(pool, roots, model_start(model, i).value);
  PUSH(pool, roots, mechanism->duration == NO_NODE ? graph_constant(graph, 10) : mechanism->duration);
  for (int i = 0; i < mechanism->inputs.count; i++) {
    const input *each = &mechanism->inputs.items[i];
    bool fixed_limits = each->low != NO_NODE && !graph_depends(graph, each->low, ON_CHANGING) &&
                        !graph_depends(graph, each->high, ON_CHANGING);
    nodes_append(pool, &roots,
                 (node[TAILS]){each->period == NO_NODE ? NODE_ZERO : each->period, fixed_limits ? each->low : NODE_ZERO,
                               fixed_limits ? each->high : NODE_ZERO},
                 TAILS);
  }
  for (int i = size; i < model->start_count; i++) PUSH(pool, roots, model_start(model, i).value);
  if (mechanism->bodies.count == 0) return roots;
  for (int i = 0; i < 2 * model->n; i++)
    PUSH(pool, roots, i < model->n ? mechanism->coordinates.items[i].as_built : NODE_ZERO);
  for (int i = 0; i < mechanism->requirements.count; i++) PUSH(pool, roots, mechanism->requirements.items[i].condition);
  return roots;
}

/* The derived values as given; then q and v as built, and whether each requirement holds. */
static const double *later_starts(const cdae_sim *sim) {
  return sim->starts + sim->plant->size + 1 + (long)TAILS * sim->model->mechanism->inputs.count;
}

static const double *as_built(const cdae_sim *sim) {
  return later_starts(sim) + sim->model->mechanism->derived_values.count;
}

static void check_requirements(cdae_sim *sim) {
  const mechanism *mechanism = sim->model->mechanism;
  for (int i = 0; i < mechanism->requirements.count; i++)
    if (as_built(sim)[2 * sim->model->n + i] != 1)
      fail_at(&sim->trap, CDAE_ERROR_MODEL, mechanism->requirements.items[i].place, "%s",
              mechanism->requirements.items[i].message);
}

void sim_equip(cdae_sim *sim) {
  if (sim->march) return;
  double started = clock_seconds();
  const cdae_model *model = sim->model;
  pool *own = pool_child(sim->pool);
  march *march = march_new(own, model, &sim->options);
  plant *plant = march->plant;
  node_list roots = start_roots(plant_scratch(plant), model, plant->graph);
  sim->start_kernel = plant_kernel(plant, own, roots.items, roots.count, false);
  sim->parameter_kernel = plant_kernel(plant, own, model->parameters, model->mechanism->parameters.count, false);
  sim->starts = NEW(own, double, roots.count);
  sim->y = NEW(own, double, plant->size);
  sim->wanted = NEW(own, double, model->start_count);
  sim->chosen = NEW(own, double, model->start_count);
  sim->held = NEW(own, bool, model->start_count);
  if (model->mechanism->bodies.count) sim->assembler = assembler_new(own, plant, march->starter);
  sim->undo = NEW(own, double, model->layout.start[VAR_KINDS]);
  sim->row = NEW(own, double, 3L * (model->slots.count + 2 * model->m));
  for (int i = 0; i < model->start_count; i++) sim->chosen[i] = NAN;
  sim->plant = plant;
  sim->march = march;
  if (model->attach) model->attach(sim);
  sim->setup_seconds += clock_seconds() - started;
}

void sim_evaluate_starts(cdae_sim *sim) {
  sim_equip(sim);
  plant *plant = sim->plant;
  const mechanism *mechanism = sim->model->mechanism;
  plant_settings_changed(plant);
  kernel_run(sim->parameter_kernel, plant->x, plant->parameters);
  plant_settings_changed(plant);
  for (int i = 0; i < mechanism->parameters.count; i++) {
    const label *label = &mechanism->parameters.items[i].label;
    if (!isfinite(plant->parameters[i]))
      fail_at(&sim->trap, CDAE_ERROR_MODEL, label->place, "the parameter `%s` is not a finite number", label->name);
  }
  kernel_run(sim->start_kernel, plant->x, sim->starts);
  check_requirements(sim);
  for (int i = 0; i < mechanism->inputs.count; i++) {
    const input *each = &mechanism->inputs.items[i];
    const double *tails = sim->starts + plant->size + 1 + (long)TAILS * i;
    if (each->period != NO_NODE && !(tails[0] >= 1e-30 && isfinite(tails[0])))
      fail_at(&sim->trap, CDAE_ERROR_MODEL, each->label.place,
              "the sampling period of `%s` must be above 0 (at least 1e-30), not %g", each->label.name, tails[0]);
    if (!(tails[1] <= tails[2]))
      fail_at(&sim->trap, CDAE_ERROR_MODEL, each->label.place,
              "the lower limit of `%s`, %g, is not below its upper limit, %g", each->label.name, tails[1], tails[2]);
    sim->march->sampler->periods[i] = tails[0];
  }
}

static void make_consistent(cdae_sim *sim, bool is_first) {
  bool keeps = is_first && sim->options.keep_start;
  if (sim->assembler) {
    COPY(sim->wanted, sim->plant->y, sim->plant->size);
    assemble(sim->assembler,
             &(assembly){is_first ? as_built(sim) : sim->undo, sim->wanted, sim->held, is_first, keeps});
  } else if (!keeps) {
    start_positions(sim->march->starter, sim->held);
    start_rates(sim->march->starter, sim->held + sim->plant->n);
  }
}

/* Takes the plant's state as the present one. */
static void go_on_from_plant(cdae_sim *sim) {
  plant *plant = sim->plant;
  march *march = sim->march;
  plant_load(plant, sim->t, plant->y);
  plant_classify(plant, false);
  sampler_take(march->sampler);
  diagnose_terms(plant, CDAE_ERROR_START);
  march_prepare(march);
  march_restart(march, false);
  if (!flow_evaluate(march->flow, sim->t, march->y))
    diagnose_failure(march->flow, sim->t, march->y, 1, "the accelerations are not finite");
  if (plant->m) singular_measure(march->singular, sim->t);
  COPY(sim->y, march->y, plant->size);
}

bool sim_start_is_held(const cdae_sim *sim, int index) {
  return !isnan(sim->chosen[index]) || model_start(sim->model, index).held;
}

double sim_given_start(const cdae_sim *sim, int index) {
  if (!isnan(sim->chosen[index])) return sim->chosen[index];
  return index < sim->plant->size ? sim->starts[index] : later_starts(sim)[index - sim->plant->size];
}

static void find_start(cdae_sim *sim) {
  sim_evaluate_starts(sim);
  double started = clock_seconds();
  plant *plant = sim->plant;
  march *march = sim->march;
  plant_clear_history(plant);
  for (int i = 0; i < sim->model->start_count; i++) {
    const label *label = model_state_label(sim->model, i);
    bool is_rate = i >= plant->n && i < 2 * plant->n;
    sim->wanted[i] = sim_given_start(sim, i);
    sim->held[i] = sim_start_is_held(sim, i);
    if (!isfinite(sim->wanted[i]))
      fail_at(&sim->trap, CDAE_ERROR_MODEL, label->place, "the start of `%s%s` is not a finite number", label->name,
              is_rate ? "'" : "");
  }
  COPY(plant->y, sim->wanted, plant->size);
  plant->x[0] = 0;
  march_rewind(march);
  make_consistent(sim, true);
  march->loose = sim->options.keep_start;
  go_on_from_plant(sim);
  plant_constraints(plant);
  plant->statistics.drift = largest_size(plant->violation, plant->m);
  plant->statistics.rate_drift = largest_size(plant->violation_rate, plant->m);
  sim->started = true;
  sim->solve_seconds = 0;
  sim->setup_seconds += clock_seconds() - started;
}

static void act_on_sets(void *argument) {
  cdae_sim *sim = argument;
  plant *plant = sim->plant;
  if (sim->changed == CHANGED_STATE) sim_evaluate_starts(sim);
  plant_load(plant, sim->t, sim->y);
  if (sim->changed == CHANGED_STATE) make_consistent(sim, false);
  if (sim->changed == CHANGED_STATE && memchr(sim->held, true, (size_t)sim->model->start_count))
    scales_forget_peaks(sim->march->scales); /* the new motion may be far smaller than the old */
  sim->march->loose |= sim->changed == CHANGED_OPTIONS;
  if (sim->changed > CHANGED_INPUTS)
    go_on_from_plant(sim);
  else
    march_restart(sim->march, false);
}

static void undo_sets(cdae_sim *sim) {
  plant *plant = sim->plant;
  const int *start = sim->model->layout.start;
  COPY(sim->y, sim->undo, plant->size);
  COPY(plant->parameters, sim->undo + start[VAR_PARAMETER], start[VAR_WORK] - start[VAR_PARAMETER]);
  sim_evaluate_starts(sim);
  sim->march->active = NULL;
  sim->changed = CHANGED_OPTIONS; /* the plan may have changed before the failure */
  sim->has_undo = false;
}

void sim_settle(cdae_sim *sim) {
  if (sim->started && sim->changed == CHANGED_NOTHING) return;
  options_check(&sim->trap, &sim->options);
  sim->row_is_current = false;
  if (!sim->started) {
    find_start(sim);
  } else if (trap_run(&sim->trap, act_on_sets, sim)) {
    if (sim->has_undo) undo_sets(sim);
    fail_with(&sim->trap, &sim->trap.error);
  }
  sim->changed = CHANGED_NOTHING;
  sim->has_undo = false;
  sim->failure.status = CDAE_OK;
}

typedef struct {
  march *march;
  double t;
  bool arrived;
} journey;

static void travel(void *argument) {
  journey *journey = argument;
  journey->arrived = march_to(journey->march, journey->t);
}

void sim_advance(cdae_sim *sim, double t) {
  if (!isfinite(t)) fail(&sim->trap, CDAE_ERROR_USAGE, "the time to advance to is not a finite number");
  if (t < sim->t && !same_instant(t, sim->t))
    fail(&sim->trap, CDAE_ERROR_USAGE, "cannot advance to %.17g, which is before the present time, %.17g", t, sim->t);
  sim_settle(sim);
  if (sim->failure.status && t > sim->t) fail_with(&sim->trap, &sim->failure);
  sim->advanced = true;
  march *march = sim->march;
  if (t <= sim->t || march->stopped) return;
  double started = clock_seconds();
  march->building_seconds = 0;
  march->monitor = sim->monitor;
  march->monitor_user = sim->monitor_user;
  journey journey = {march, t, false};
  cdae_status status = trap_run(&sim->trap, travel, &journey);
  sim->t = journey.arrived && !march->stopped ? t : larger(smaller(march->reached, t), sim->t);
  sim->row_is_current = false;
  march_state(march, sim->t, sim->y);
  sim->solve_seconds += clock_seconds() - started - march->building_seconds;
  sim->setup_seconds += march->building_seconds;
  if (status) sim->failure = sim->trap.error;
  if (status == CDAE_ERROR_START) sim->failure.status = CDAE_ERROR_SOLVER; /* found at a restart on the way */
  if (status) fail_with(&sim->trap, &sim->failure);
  if (!journey.arrived) fail(&sim->trap, CDAE_CANCELLED, "cancelled at t = %.9g", sim->t);
}
