/* The names and the order of all that can be read. */
#include "base/text.h"
#include "expr/build.h"
#include "model/model.h"
#include <stdlib.h>

static void extend_name(cdae_model *model, const char *name, int length) {
  int index = names_add(&model->slot_names, name, length);
  if (index == model->named.count) PUSH(model->pool, model->named, (slot_range){model->slots.count, 0});
  slot_range *range = &model->named.items[index];
  if (range->first + range->count == model->slots.count) range->count++;
}

/* The slot P[2][3]' also belongs to the names P[2]' and P'. */
static void add_slot(cdae_model *model, text *name, const char *stem, int primes, node value) {
  name->count = 0;
  text_add(name, stem);
  text_bytes(name, "''", primes);
  const char *whole = string_copy(model->pool, name->items, name->count);
  int length = (int)strcspn(whole, "'");
  const char *suffix = whole + length;
  for (extend_name(model, name->items, name->count); whole[length - 1] == ']';
       extend_name(model, name->items, name->count)) {
    do length--;
    while (whole[length] != '[');
    name->count = length;
    text_add(name, suffix);
  }
  PUSH(model->pool, model->slots, (slot){whole, value});
}

typedef struct {
  slot slot;
  int family, index;
} member;

/* By family, in the order of their first members; then by name, with indices compared as numbers. */
static int by_family(const void *left, const void *right) {
  const member *a = left;
  const member *b = right;
  if (a->family != b->family) return a->family - b->family;
  const char *x = a->slot.name + strcspn(a->slot.name, "[");
  const char *y = b->slot.name + strcspn(b->slot.name, "[");
  while (*x == '[' && *y == '[') {
    char *end = NULL;
    long i = strtol(x + 1, &end, 10);
    x = end + 1;
    long j = strtol(y + 1, &end, 10);
    y = end + 1;
    if (i != j) return i < j ? -1 : 1;
  }
  return a->index - b->index;
}

typedef struct {
  cdae_model *model;
  text name;
  names families;
  LIST(member) members;
} filler;

static void add_member(filler *filler, const char *name, node value) {
  int family = names_add(&filler->families, name, (int)strcspn(name, "["));
  PUSH(filler->name.pool, filler->members,
       (member){{name, value}, 2 * family + (name[strlen(name) - 1] == '\''), filler->members.count});
}

/* A family's members may be declared far apart, but its name must mean consecutive slots. */
static void add_group(filler *filler, cdae_group group) {
  cdae_model *model = filler->model;
  model->groups[group] = (slot_range){model->slots.count, filler->members.count};
  if (filler->members.count) qsort(filler->members.items, (size_t)filler->members.count, sizeof(member), by_family);
  for (int i = 0; i < filler->members.count; i++)
    add_slot(model, &filler->name, filler->members.items[i].slot.name, 0, filler->members.items[i].slot.value);
  filler->members.count = 0;
}

static void add_coordinates(filler *filler, cdae_group group, variable_kind kind, int primes) {
  cdae_model *model = filler->model;
  model->groups[group] = (slot_range){model->slots.count, model->n};
  for (int i = 0; i < model->n; i++)
    add_slot(model, &filler->name, model->mechanism->coordinates.items[i].label.name, primes,
             graph_variable(model->graph, kind, i));
}

void model_make_slots(cdae_model *model, pool *scratch, rewriter *columns) {
  const mechanism *mechanism = model->mechanism;
  graph *graph = model->graph;
  filler filler = {.model = model, .name.pool = scratch, .families.pool = scratch};
  model->slot_names.pool = model->pool;
  add_slot(model, &filler.name, "t", 0, graph_variable(graph, VAR_TIME, 0));
  add_coordinates(&filler, CDAE_COORDINATES, VAR_COORDINATE, 0);
  add_coordinates(&filler, CDAE_RATES, VAR_RATE, 1);
  for (int i = 0; i < mechanism->states.count; i++)
    add_member(&filler, mechanism->states.items[i].label.name, graph_variable(graph, VAR_STATE, i));
  for (int i = 0; i < mechanism->motions.count; i++)
    add_member(&filler, mechanism->motions.items[i].label.name, graph_variable(graph, VAR_MOTION, i));
  add_group(&filler, CDAE_STATES);
  for (int i = 0; i < model->m; i++)
    add_member(&filler, mechanism->constraints.items[i].label.name, graph_variable(graph, VAR_MULTIPLIER, i));
  add_group(&filler, CDAE_MULTIPLIERS);
  model->multiplier_places = NEW(model->pool, int, model->m);
  for (int i = 0; i < model->m; i++)
    model->multiplier_places[graph_at(graph, model->slots.items[model->groups[CDAE_MULTIPLIERS].first + i].value).b] =
        i;
  for (int i = 0; i < mechanism->inputs.count; i++)
    add_member(&filler, mechanism->inputs.items[i].label.name, rewrite(columns, graph_variable(graph, VAR_INPUT, i)));
  add_group(&filler, CDAE_INPUTS);
  for (int i = 0; i < mechanism->outputs.count; i++)
    add_member(&filler, mechanism->outputs.items[i].label.name, rewrite(columns, mechanism->outputs.items[i].value));
  add_group(&filler, CDAE_OUTPUTS);
  add_slot(model, &filler.name, "system.energy", 0, expr_add(graph, model->live.kinetic, model->live.potential));
  model->drift_slot = model->slots.count;
  add_slot(model, &filler.name, "system.drift", 0, NO_NODE);
  add_slot(model, &filler.name, "system.drift", 1, NO_NODE);
  model->groups[CDAE_COLUMNS] = (slot_range){0, model->slots.count};

  add_coordinates(&filler, CDAE_ACCELERATIONS, VAR_ACCELERATION, 2);
  for (int i = 0; i < mechanism->parameters.count; i++)
    add_member(&filler, mechanism->parameters.items[i].label.name, graph_variable(graph, VAR_PARAMETER, i));
  add_group(&filler, CDAE_PARAMETERS);
  model->groups[CDAE_SLOTS] = (slot_range){0, model->slots.count};
  for (int i = 0; i < model->n; i++)
    PUSH(model->pool, model->candidates, model->slots.items[model->groups[CDAE_COORDINATES].first + i]);
}

slot_range model_find(const cdae_model *model, const char *name) {
  int index = names_find(&model->slot_names, name, (int)strnlen(name, 1 << 30));
  return index < 0 ? (slot_range){-1, 0} : model->named.items[index];
}

void model_refuse_name(const cdae_model *model, trap *trap, const char *name) {
  suggestion near = {.wanted = name};
  for (int i = 0; i < model->slot_names.list.count; i++) suggest(&near, model->slot_names.list.items[i]);
  fail(trap, CDAE_ERROR_USAGE, "the model has no column or parameter `%s`%s%s%s", name,
       near.best ? "; did you mean `" : "", near.best ? near.best : "", near.best ? "`?" : "");
}
