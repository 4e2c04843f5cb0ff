/* The formulations of a model with joints. */
#include "base/limits.h"
#include "expr/build.h"
#include "model/model.h"
#include <pthread.h>

struct formulations {
  cdae_model *in_tree;
  pthread_mutex_t lock;
  cdae_model *absolute; /* a handle of its own, so that a failure leaves nothing half made */
};

/* Shares all with the source but its pool, and the values of its slots. */
static void inherit(cdae_model *made, pool *pool, const cdae_model *source) {
  trap own = made->trap;
  *made = *source;
  made->trap = own;
  made->pool = pool;
  made->formulations = NULL;
  UNSHARE(pool, made->slots);
}

/* For the solver's scales, the equations of a looped tree are M = diag(masses) and force = all the forces. */
static void add_looped_terms(cdae_model *model) {
  int first = FOUND_OF_A_BODY * model->source->mechanism->bodies.count + FOUND_MASSES;
  equations *live = &model->live;
  COPY(live->applied, live->force, model->n);
  for (int i = 0; i < model->n; i++) {
    PUSH(model->pool, live->mass, (entry){i, i, graph_variable(model->graph, VAR_FOUND, first + i)});
    live->force[i] =
        expr_add(model->graph, live->force[i], graph_variable(model->graph, VAR_FOUND, first + model->n + i));
  }
}

static bool has_local_forces(const cdae_model *model, pool *scratch) {
  enum { NONE = -1, MANY = -2 };
  const graph *graph = model->graph;
  int *read = NEW(scratch, int, graph->nodes.count); /* by node: the one coordinate that it reads, itself or its rate */
  for (node n = 0; n < graph->nodes.count; n++) {
    node_record record = graph_at(graph, n);
    if (!graph_depends(graph, n, ON(VAR_COORDINATE) | ON(VAR_RATE)))
      read[n] = NONE;
    else if (record.op == OP_VARIABLE)
      read[n] = model->mechanism->coordinates.items[record.b].role == ROLE_ATTITUDE ? MANY : record.b;
    else
      read[n] = read[record.a] == NONE                                       ? read[record.b]
                : read[record.b] == NONE || read[record.b] == read[record.a] ? read[record.a]
                                                                             : MANY;
  }
  bool local = model->state_count == 0;
  for (int i = 0; i < model->n; i++) local &= read[model->live.force[i]] == NONE || read[model->live.force[i]] == i;
  return local;
}

static const bool *find_shaping_parameters(const cdae_model *model, pool *scratch) {
  const tree *tree = model->reduction->tree;
  const mechanism *mechanism = model->mechanism;
  bool *made = NEW(model->pool, bool, mechanism->parameters.count);
  node_list roots = {0};
  for (int k = 0; k < 3 && mechanism->parameters.count; k++) {
    for (int i = 0; i < tree->links.count; i++) PUSH(scratch, roots, tree->links.items[i].offset.at[k]);
    for (int i = 0; i < tree->links.count; i++) PUSH(scratch, roots, tree->links.items[i].axis.at[k]);
    for (int b = 0; b < tree->order.count; b++) PUSH(scratch, roots, tree->bodies[b].centre.at[k]);
  }
  node_map definitions = {.pool = scratch};
  for (int i = 0; i < mechanism->parameters.count; i++)
    map_set(&definitions, graph_variable(model->graph, VAR_PARAMETER, i), mechanism->parameters.items[i].value);
  walk walk = {.pool = scratch, .mask = ON(VAR_PARAMETER), .definitions = &definitions};
  walk_from(&walk, model->graph, roots.items, roots.count);
  for (const node *n = walk.order.items; n < END_OF(walk.order); n++)
    if (graph_op(model->graph, *n) == OP_VARIABLE) made[graph_at(model->graph, *n).b] = true;
  return made;
}

static cdae_model *derive_in_tree(pool *owner, pool *scratch, const cdae_model *source) {
  reduction *reduction = reduce_to_tree(owner, scratch, source->mechanism);
  if (!reduction) return NULL;
  cdae_model *made = NEW(owner, cdae_model, 1);
  inherit(made, owner, source);
  made->reduction = reduction;
  made->mechanism = reduction->mechanism;
  made->graph = reduction->mechanism->graph;
  made->written = reduction->equations;
  made->candidates.count = 0;
  model_count(made);
  for (slot *each = made->slots.items; each < END_OF(made->slots); each++)
    if (each->value != NO_NODE) each->value = import(reduction->shown, each->value);
  for (int i = 0; i < source->start_count && source->mechanism->measured.count; i++) /* they may read a table */
    PUSH(owner, reduction->mechanism->constant_reads, import(reduction->shown, model_start(source, i).value));
  reduction->shown = NULL;
  model_derive(made, scratch);
  made->shapes_tree = find_shaping_parameters(made, scratch);
  if (!reduction->is_looped) return made;
  add_looped_terms(made);
  made->has_local_forces = has_local_forces(made, scratch);
  return made;
}

static void release(void *argument) {
  struct formulations *self = argument;
  handle_free(self->absolute);
  pthread_mutex_destroy(&self->lock);
}

void model_formulate(cdae_model *model) {
  struct formulations *made = model->formulations = NEW(model->pool, struct formulations, 1);
  *made = (struct formulations){.lock = PTHREAD_MUTEX_INITIALIZER};
  pool_defer(model->pool, release, made);
  pool *own = pool_child(model->pool);
  pool *scratch = pool_child(own);
  made->in_tree = derive_in_tree(own, scratch, model);
  pool_free(made->in_tree ? scratch : own);
  if (!made->in_tree) model_absolute(model, &model->trap); /* so that its errors come now */
}

const cdae_model *model_in_tree(const cdae_model *model) {
  return model->source->formulations ? model->source->formulations->in_tree : NULL;
}

static void derive_absolute(void *argument) {
  cdae_model *made = argument;
  const cdae_model *source = made->source;
  inherit(made, made->pool, source);
  made->graph = graph_copy(made->pool, source->graph);
  made->scope = scope_copy(made->pool, source->scope, made->graph);
  made->mechanism = made->scope->mechanism;
  pool *scratch = pool_child(made->pool);
  model_write_out(made, scratch);
  pool_free(scratch);
}

const cdae_model *model_absolute(const cdae_model *model, trap *trap) {
  struct formulations *self = model->source->formulations;
  if (!self) return model->source;
  if (self->in_tree && model->source->m > LIMIT_ABSOLUTE_ROWS)
    fail(trap, CDAE_ERROR_LIMIT,
         "this needs the absolute formulation, whose %d rows pass its limit of %d\n"
         "`run` and `sweep` take a larger tree in the default form; if it has states, or forces on its bodies, use the "
         "solver rk",
         model->source->m, LIMIT_ABSOLUTE_ROWS);
  cdae_error error;
  pthread_mutex_lock(&self->lock);
  if (!self->absolute && (self->absolute = handle_new(sizeof(cdae_model), &error))) {
    self->absolute->source = model->source;
    self->absolute = handle_fill(self->absolute, derive_absolute, self->absolute, &error);
  }
  const cdae_model *found = self->absolute;
  pthread_mutex_unlock(&self->lock);
  if (!found) fail_with(trap, &error);
  return found;
}
