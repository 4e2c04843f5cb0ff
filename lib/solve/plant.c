#include "solve/plant.h"

#include "base/text.h"

void nodes_append(pool *pool, node_list *list, const node *nodes, int count) {
  for (int i = 0; i < count; i++) PUSH(pool, *list, nodes[i]);
}

void nodes_append_entries(pool *pool, node_list *list, const entry_list *entries) {
  for (int k = 0; k < entries->count; k++) PUSH(pool, *list, entries->items[k].value);
}

pool *plant_scratch(plant *plant) {
  pool_free(plant->scratch);
  plant->scratch = NULL;
  return plant->scratch = pool_child(plant->pool);
}

kernel *plant_kernel(plant *plant, pool *pool, const node *roots, int count, bool hot) {
  return kernel_new(pool, &plant->engine, tape_build(pool, plant->graph, &plant->model->layout, roots, count), hot);
}

/* Appends the switches' arguments, the features' arguments, the stop condition and the leans. */
static void list_switching(plant *plant, pool *scratch, node_list *roots) {
  const cdae_model *model = plant->model;
  node_list watched = {0};
  for (int i = 0; i < model->switches.count; i++) {
    PUSH(scratch, *roots, model->switches.items[i].argument);
    if (!model->switches.items[i].timed) PUSH(scratch, watched, LAST(*roots));
  }
  walk walk = {.pool = scratch, .mask = ON_MOVING};
  walk_from(&walk, plant->graph, watched.items, watched.count);
  for (int i = 0; i < walk.order.count; i++) {
    node_record record = graph_at(plant->graph, walk.order.items[i]);
    node inner = record.op == OP_DIV ? record.b : record.a;
    bool bends = record.op == OP_DIV || (record.op >= OP_SQRT && record.op <= OP_LOG && record.op != OP_ATAN2);
    if (!bends || !graph_depends(plant->graph, inner, ON_MOVING)) continue;
    PUSH(scratch, *roots, inner);
    PUSH(plant->pool, plant->features, (op)record.op);
  }
  PUSH(scratch, *roots, model->stop);
  for (int i = 0; i < model->switches.count; i++) {
    const mode_switch *each = &model->switches.items[i];
    PUSH(scratch, *roots,
         each->structural && each->op == OP_SIGN && each->control != NO_NODE && each->control != each->slope
             ? each->slope
             : NODE_ZERO);
  }
}

static void make_kernels(plant *plant, pool *scratch) {
  const cdae_model *model = plant->model;
  const equations *live = &model->live;
  node_list roots = {0};
  nodes_append(scratch, &roots, live->violation, plant->m);
  nodes_append(scratch, &roots, live->violation_rate, plant->m);
  nodes_append_entries(scratch, &roots, &live->jacobian);
  plant->constraints = plant_kernel(plant, plant->pool, roots.items, roots.count, false);
  plant->violation = NEW(plant->pool, double, roots.count);
  plant->violation_rate = plant->violation + plant->m;
  plant->jacobian = plant->violation_rate + plant->m;

  roots.count = 0;
  nodes_append_entries(scratch, &roots, &live->mass);
  nodes_append(scratch, &roots, live->force, plant->n);
  nodes_append(scratch, &roots, live->bias, plant->m);
  nodes_append(scratch, &roots, live->momentum, plant->n);
  nodes_append(scratch, &roots, (node[]){live->kinetic, live->potential}, 2);
  nodes_append(scratch, &roots, model->state_rates, model->state_count);
  plant->dynamics = plant_kernel(plant, plant->pool, roots.items, roots.count, false);
  plant->mass = NEW(plant->pool, double, roots.count);
  plant->force = plant->mass + live->mass.count;
  plant->bias = plant->force + plant->n;
  plant->momentum = plant->bias + plant->m;
  plant->energies = plant->momentum + plant->n;
  plant->state_rates = plant->energies + 2;

  roots.count = 0;
  list_switching(plant, scratch, &roots);
  plant->switching = plant_kernel(plant, plant->pool, roots.items, roots.count, false);
  plant->arguments = NEW(plant->pool, double, roots.count);
  plant->stop = plant->arguments + model->switches.count + plant->features.count;
  plant->leans = plant->stop + 1;
}

plant *plant_new(pool *owner, const cdae_model *model) {
  const int *start = model->layout.start;
  plant *made = NEW(owner, plant, 1);
  double *x = NEW(owner, double, start[VAR_KINDS]);
  *made = (plant){.pool = owner,
                  .model = model,
                  .graph = graph_copy(owner, model->graph),
                  .engine = {.pool = owner, .version = 1},
                  .n = model->n,
                  .m = model->m,
                  .size = 2 * model->n + model->state_count,
                  .x = x,
                  .y = x + start[VAR_COORDINATE],
                  .slopes = x + start[VAR_ACCELERATION],
                  .z = x + start[VAR_MULTIPLIER],
                  .parameters = x + start[VAR_PARAMETER],
                  .settings = x + start[VAR_SETTING],
                  .modes = x + start[VAR_MODE],
                  .held = x + start[VAR_HELD],
                  .work = x + start[VAR_WORK]};
  pool *scratch = pool_child(owner);
  make_kernels(made, scratch);
  pool_free(scratch);
  return made;
}

void plant_call_laws(plant *plant, const double *due) {
  const cdae_model *model = plant->model;
  for (int i = 0; i < plant->callbacks.count; i++) {
    const callback *each = &plant->callbacks.items[i];
    bool sampled = model->mechanism->inputs.items[each->first].period != NO_NODE;
    if (due ? !sampled || due[each->first] > just_after(plant->x[0]) : sampled) continue;
    each->law(each->user, plant->x[0], plant->y, plant->y + plant->n, plant->y + 2L * plant->n,
              plant->held + model->held.replacement + each->first);
  }
}

void plant_mass_diagonal(const plant *plant, double *diagonal) {
  const entry_list *mass = &plant->model->live.mass;
  ZERO(diagonal, plant->n);
  for (int k = 0; k < mass->count; k++)
    if (mass->items[k].row == mass->items[k].column) diagonal[mass->items[k].row] = fabs(plant->mass[k]);
}

double plant_mode_at(const plant *plant, int i, double argument) {
  const mode_switch *each = &plant->model->switches.items[i];
  return op_apply(each->op, argument, each->table, plant->graph->data.items);
}

static bool classify_once(plant *plant, bool timed) {
  double t = plant->x[0];
  bool changed = false;
  plant->x[0] = timed ? just_after(t) : t;
  plant_switching(plant);
  plant->x[0] = t;
  for (int i = 0; i < plant->model->switches.count; i++) {
    const mode_switch *each = &plant->model->switches.items[i];
    if (each->timed != timed) continue;
    double mode = plant_mode_at(plant, i, plant->arguments[i] == 0 ? plant->leans[i] : plant->arguments[i]);
    changed |= !same_mode(mode, plant->modes[i]);
    plant->modes[i] = mode;
  }
  return changed;
}

/* An argument holds only earlier modes, so each pass settles at least one more. */
void plant_classify(plant *plant, bool only_timed) {
  bool changed = true;
  for (int pass = 0; changed && pass < plant->model->switches.count; pass++) {
    changed = classify_once(plant, true);
    if (!only_timed) changed |= classify_once(plant, false);
  }
}

void plant_warn(plant *plant, warning_kind kind, const char *format, ...) {
  if (plant->warned[kind] >= WARNINGS_OF_A_KIND) return;
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  format_list(message, sizeof message, format, arguments);
  va_end(arguments);
  for (int i = 0; i < plant->warnings.count; i++)
    if (strcmp(plant->warnings.items[i], message) == 0) return;
  if (!plant->warning_pool) plant->warning_pool = pool_child(plant->pool);
  bool last = ++plant->warned[kind] == WARNINGS_OF_A_KIND;
  PUSH(plant->pool, plant->warnings,
       string_format(plant->warning_pool, "%s%s", message, last ? " (any more of this kind are not listed)" : ""));
}

void plant_clear_history(plant *plant) {
  pool_free(plant->warning_pool);
  plant->warning_pool = NULL;
  plant->warnings.count = 0;
  plant->statistics = (statistics){0};
  ZERO(plant->warned, WARN_KINDS);
}

const char *plant_constraint_names(const plant *plant, pool *pool, const bool *marked) {
  return model_row_names(plant->model, pool, marked);
}

const char *plant_coordinate_names(const plant *plant, pool *pool, const bool *marked, const char *suffix) {
  return model_coordinate_names(plant->model, pool, marked, suffix);
}
