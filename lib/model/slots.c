/* Lists the slots: the named values that a caller can read, in the order of a run's columns. */
#include "base/text.h"
#include "model/model.h"
#include <stdlib.h>

static void extend_name(cdae_model *model, const char *name, int length) {
  int index = names_add(&model->slot_names, name, length);
  if (index == model->named.count) PUSH(model->pool, model->named, (slot_range){model->slots.count, 0});
  slot_range *range = &model->named.items[index];
  if (range->first + range->count == model->slots.count) range->count++;
}

typedef struct {
  slot slot;
  int_list key; /* w[2].rod[3] has: the number of the family w, 2, the number of the family w[2].rod, 3 */
  int index, source;
} member;

/* By family, in the order of their first members; then by index; and so on for a family within a member. */
static int by_family(const void *left, const void *right) {
  const member *a = left;
  const member *b = right;
  for (int i = 0; i < a->key.count && i < b->key.count; i++)
    if (a->key.items[i] != b->key.items[i]) return a->key.items[i] < b->key.items[i] ? -1 : 1;
  return a->index - b->index;
}

typedef struct {
  cdae_model *model;
  text name;
  names families;
  bool gathers; /* the members of a family; else the arrays keep the order of their declarations */
  LIST(member) members;
} filler;

static void add_member(filler *filler, const char *name, node value, int source) {
  member made = {.slot = {name, value}, .index = filler->members.count, .source = source};
  for (const char *at = name; *at && *at != '\'';) {
    if (!filler->gathers && strrchr(at, '.')) at = strrchr(at, '.');
    at += strcspn(at, "[");
    int family = names_add(&filler->families, name, (int)(at - name));
    PUSH(filler->name.pool, made.key, 2 * family + (name[strlen(name) - 1] == '\''));
    for (char *end = NULL; *at == '['; at = end + 1) {
      int index = (int)strtol(at + 1, &end, 10);
      PUSH(filler->name.pool, made.key, index);
    }
  }
  PUSH(filler->name.pool, filler->members, made);
}

/* Adds a slot, and extends the range of each name that covers it: P[2][3]' also belongs to P[2]' and to P'. */
static void add_slot(filler *filler, const char *stem, int primes, node value, int source) {
  cdae_model *model = filler->model;
  text *name = &filler->name;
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
  PUSH(model->pool, model->slot_sources, source);
}

/* Turns the collected members into the slots of a group. They are sorted first, because a family's members may be
 * declared far apart, and its name must stand for consecutive slots. */
static void add_group(filler *filler, cdae_group group) {
  cdae_model *model = filler->model;
  model->groups[group] = (slot_range){model->slots.count, filler->members.count};
  if (filler->members.count) qsort(filler->members.items, (size_t)filler->members.count, sizeof(member), by_family);
  for (int i = 0; i < filler->members.count; i++) {
    const member *each = &filler->members.items[i];
    add_slot(filler, each->slot.name, 0, each->slot.value, each->source);
  }
  filler->members.count = 0;
  filler->gathers = false;
  filler->families = (names){.pool = filler->families.pool};
}

/* Adds the slots of a body's .rpy or .omega, or of .omega'. `first` is an index among the derived values. */
static void add_derived_values(filler *filler, int first, int primes) {
  cdae_model *model = filler->model;
  for (int k = first; k < first + 3; k++) {
    const derived_value *each = &model->mechanism->derived_values.items[k];
    add_slot(filler, each->label.name, primes,
             primes ? model->mechanism->bodies.items[first / BODY_DERIVED_VALUES].alpha.at[k - first] : each->value,
             primes ? -1 : model->size + k);
  }
}

/* Adds the coordinates, their rates or their accelerations. In the last two, a body's three entries of .omega, or of
 * .omega', replace the four of its quaternion. */
static void add_coordinates(filler *filler, cdae_group group, variable_kind kind, int primes) {
  cdae_model *model = filler->model;
  int first = model->slots.count;
  for (int i = 0, body = 0; i < model->n; i++) {
    const coordinate *each = &model->mechanism->coordinates.items[i];
    if (primes && each->role == ROLE_ATTITUDE) {
      add_derived_values(filler, BODY_DERIVED_VALUES * body++ + 3, primes - 1);
      i += 3;
    } else {
      add_slot(filler, each->label.name, primes, graph_variable(model->graph, kind, i),
               primes < 2 ? primes * model->n + i : -1);
    }
  }
  model->groups[group] = (slot_range){first, model->slots.count - first};
}

static void add_reaction(filler *filler, const joint *joint) {
  for (int i = 0; i < 6; i++)
    add_member(filler,
               string_format(filler->name.pool, "%s.%s[%d]", joint->label.name, i < 3 ? "force" : "torque", i % 3 + 1),
               i < 3 ? joint->force.at[i] : joint->torque.at[i - 3], joint->row);
}

static void add_multipliers(filler *filler) {
  cdae_model *model = filler->model;
  const mechanism *mechanism = model->mechanism;
  const constraint *rows = mechanism->constraints.items;
  filler->gathers = true;
  for (int j = 0, joint = 0; j < model->m; j++) {
    if (!rows[j].hidden) add_member(filler, rows[j].label.name, graph_variable(model->graph, VAR_MULTIPLIER, j), j);
    if (joint < mechanism->joints.count && mechanism->joints.items[joint].row == j)
      add_reaction(filler, &mechanism->joints.items[joint++]);
  }
  add_group(filler, CDAE_MULTIPLIERS);
  model->multiplier_places = NEW(model->pool, int, model->m);
  int placed = 0;
  for (int slot = model->groups[CDAE_MULTIPLIERS].first; slot < model->slots.count; slot++)
    if (!rows[model->slot_sources.items[slot]].hidden)
      model->multiplier_places[model->slot_sources.items[slot]] = placed++;
  for (int j = 0; j < model->m; j++)
    if (rows[j].hidden) model->multiplier_places[j] = placed++;
}

static void list_candidates(cdae_model *model) {
  const mechanism *mechanism = model->mechanism;
  const slot *coordinates = model->slots.items + model->groups[CDAE_COORDINATES].first;
  for (int of_joints = 0; of_joints < 2; of_joints++)
    for (int i = 0; i < model->n; i++) {
      role role = mechanism->coordinates.items[i].role;
      if (of_joints ? role >= ROLE_ANGLE : role == ROLE_PLAIN) PUSH(model->pool, model->candidates, coordinates[i]);
    }
  for (int b = 0; b < mechanism->bodies.count; b++) {
    const derived_value *rpy = mechanism->derived_values.items + (long)BODY_DERIVED_VALUES * b;
    for (int i = 0; i < 3; i++) PUSH(model->pool, model->candidates, coordinates[mechanism->bodies.items[b].first + i]);
    for (int i = 0; i < 3; i++) PUSH(model->pool, model->candidates, (slot){rpy[i].label.name, rpy[i].value});
  }
}

node model_variable(const cdae_model *model, graph *graph, int index) {
  int rate = index - model->n, state = index - model->first_state, motion = state - model->mechanism->states.count;
  if (state < 0) return rate < 0 ? graph_variable(graph, VAR_COORDINATE, index) : graph_variable(graph, VAR_RATE, rate);
  return motion < 0 ? graph_variable(graph, VAR_STATE, state) : graph_variable(graph, VAR_MOTION, motion);
}

void model_make_slots(cdae_model *model, pool *scratch) {
  const mechanism *mechanism = model->mechanism;
  graph *graph = model->graph;
  filler filler = {.model = model, .name.pool = scratch, .families.pool = scratch};
  model->slot_names.pool = model->pool;
  add_slot(&filler, "t", 0, graph_variable(graph, VAR_TIME, 0), -1);
  add_coordinates(&filler, CDAE_COORDINATES, VAR_COORDINATE, 0);
  add_coordinates(&filler, CDAE_RATES, VAR_RATE, 1);
  for (int i = model->first_state; i < model->size; i++)
    add_member(&filler, model_state_label(model, i)->name, model_variable(model, graph, i), i);
  add_group(&filler, CDAE_STATES);
  for (int i = 0; i < mechanism->discretes.count; i++)
    add_member(&filler, mechanism->discretes.items[i].label.name, graph_variable(graph, VAR_DISCRETE, i),
               model->first_discrete + i);
  add_group(&filler, CDAE_DISCRETES);
  add_multipliers(&filler);
  for (int i = 0; i < mechanism->inputs.count; i++)
    add_member(&filler, mechanism->inputs.items[i].label.name, graph_variable(graph, VAR_INPUT, i), -1);
  add_group(&filler, CDAE_INPUTS);
  filler.gathers = true;
  for (int i = 0; i < mechanism->outputs.count; i++)
    add_member(&filler, mechanism->outputs.items[i].label.name, mechanism->outputs.items[i].value, -1);
  add_group(&filler, CDAE_OUTPUTS);
  add_slot(&filler, "system.energy", 0, NODE_ZERO, -1);
  model->drift_slot = model->slots.count;
  add_slot(&filler, "system.drift", 0, NO_NODE, -1);
  add_slot(&filler, "system.drift", 1, NO_NODE, -1);
  model->groups[CDAE_COLUMNS] = (slot_range){0, model->slots.count};

  add_coordinates(&filler, CDAE_ACCELERATIONS, VAR_ACCELERATION, 2);
  for (int i = 0; i < mechanism->parameters.count; i++)
    add_member(&filler, mechanism->parameters.items[i].label.name, graph_variable(graph, VAR_PARAMETER, i), -1);
  add_group(&filler, CDAE_PARAMETERS);
  for (int b = 0; b < mechanism->bodies.count; b++) add_derived_values(&filler, BODY_DERIVED_VALUES * b, 0);
  for (const output *each = mechanism->readouts.items; each < END_OF(mechanism->readouts); each++)
    add_slot(&filler, each->label.name, 0, each->value, -1);
  model->groups[CDAE_SLOTS] = (slot_range){0, model->slots.count};
  list_candidates(model);
}

slot_range model_find(const cdae_model *model, const char *name) {
  int length = (int)strnlen(name, 1 << 30);
  int index = names_find(&model->slot_names, name, length);
  char moved[256];
  if (index < 0 && length < COUNT_OF(moved) && strstr(name, "'[")) { /* P'[2] is P[2]' */
    int count = 0;
    for (int i = 0; i < length; i++)
      if (name[i] != '\'') moved[count++] = name[i];
    memset(moved + count, '\'', (size_t)(length - count));
    index = names_find(&model->slot_names, moved, length);
  }
  return index < 0 ? (slot_range){-1, 0} : model->named.items[index];
}

void model_refuse_name(const cdae_model *model, trap *trap, const char *name) {
  suggestion near = {.wanted = name};
  for (int i = 0; i < model->slot_names.list.count; i++) suggest(&near, model->slot_names.list.items[i]);
  fail(trap, CDAE_ERROR_USAGE, "the model has no column or parameter `%s`%s%s%s", name,
       near.best ? "; did you mean `" : "", near.best ? near.best : "", near.best ? "`?" : "");
}

cdae_status model_check_slots(const cdae_model *model, const int *slots, size_t count, cdae_error *error) {
  int total = model->slots.count;
  if (count && !slots) return error_set(error, CDAE_ERROR_USAGE, "the array of slots is NULL");
  if (count > (size_t)total)
    return error_set(error, CDAE_ERROR_USAGE, "%zu slots are more than the model's %d", count, total);
  for (size_t i = 0; i < count; i++)
    if (slots[i] < 0 || slots[i] >= total)
      return error_set(error, CDAE_ERROR_USAGE, "slot %d does not lie among the model's %d", slots[i], total);
  return CDAE_OK;
}
