/* The model's slots as the variables of an FMU. */
#include "base/number.h"
#include "report/fmu/parts.h"

/* An importer may set each variable to its declared start, and that must change nothing. So where the model has a
 * formula, the start is a number that nobody means: the formula's first value, off in its fourteenth digit. */
static const double mark_share = 1e-13, mark_of_zero = 1e-30;

static double mark_near(double value) {
  char digits[NUMBER_BYTES];
  if (!isnormal(value)) return mark_of_zero;
  format_into(digits, sizeof digits, "%.14e", value * (1 - mark_share)); /* so that it survives 15 digits of text */
  digits[strspn(digits, "-0123456789")] = '.';                           /* whatever the locale */
  return number_parse(digits, &value) ? value : mark_of_zero;
}

/* P[2][1]' becomes der(P[2,1]). */
static const char *standard_name(pool *pool, const char *name) {
  int stem = (int)strcspn(name, "'"), primes = (int)strlen(name) - stem;
  text made = {.pool = pool};
  text_add(&made, primes ? "der(" : "");
  for (int i = 0; i < stem; i++) {
    bool joins = name[i] == ']' && name[i + 1] == '[';
    text_bytes(&made, joins ? "," : name + i, 1);
    i += joins;
  }
  text_add(&made, primes > 1 ? ",2)" : primes ? ")" : "");
  return text_string(&made);
}

/* The grammar has no letter beyond ASCII, and no index below 0. */
static bool is_structured(const char *name) {
  static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.[]'";
  return !name[strspn(name, allowed)];
}

typedef struct {
  pool *pool;
  cdae_sim *sim;
  const cdae_model *model;
  double *values; /* of each node, at the start */
  fmu_variables made;
} lister;

static fmu_variable *add(lister *self, const char *name, fmu_kind kind, node value) {
  const graph *graph = self->model->graph;
  /* An event may set the state as soon as an input has changed. */
  bool feeds_through = model_has_events(self->model) || graph_depends(graph, value, ON_CHANGING & ~ON_MOVING);
  PUSH(self->pool, self->made.list,
       (fmu_variable){standard_name(self->pool, name), name, kind, .value = value, .feeds_through = feeds_through});
  self->made.is_structured &= is_structured(name);
  return &LAST(self->made.list);
}

static void give_start(fmu_variable *variable, int index, bool is_formula, double value) {
  variable->index = index;
  variable->is_formula = is_formula;
  variable->start = is_formula ? mark_near(value) : value;
}

/* `wanted`, with as many `_` after it as keep it clear of the model's names. */
static const char *free_name(const lister *self, const char *wanted) {
  for (const slot *each = self->model->slots.items; each < END_OF(self->model->slots);) {
    bool clashes = strcspn(each->name, ".['") == strlen(wanted) && strncmp(each->name, wanted, strlen(wanted)) == 0;
    if (clashes) wanted = string_format(self->pool, "%s_", wanted);
    each = clashes ? self->model->slots.items : each + 1;
  }
  return wanted;
}

static node slot_value(const cdae_model *model, const char *name) {
  return model->slots.items[model_find(model, name).first].value;
}

static void add_parameters(lister *self) {
  const mechanism *mechanism = self->model->mechanism;
  for (int i = 0; i < mechanism->parameters.count; i++) {
    const parameter *each = &mechanism->parameters.items[i];
    node value = slot_value(self->model, each->label.name);
    bool follows = graph_depends(self->model->graph, each->value, ON(VAR_PARAMETER));
    give_start(add(self, each->label.name, follows ? FMU_DEPENDENT : FMU_PARAMETER, value), i, false,
               self->values[value]);
  }
}

static void add_inputs(lister *self) {
  const mechanism *mechanism = self->model->mechanism;
  const char *prefix = free_name(self, "applied");
  for (int i = 0; i < mechanism->inputs.count; i++) {
    const input *each = &mechanism->inputs.items[i];
    node applied = slot_value(self->model, each->label.name);
    bool is_formula = !graph_is_constant(self->model->graph, each->law);
    give_start(add(self, each->label.name, FMU_INPUT, NODE_ZERO), i, is_formula,
               self->values[is_formula ? applied : each->law]);
    add(self, string_format(self->pool, "%s.%s", prefix, each->label.name), FMU_OUTPUT, applied);
  }
}

/* Exported code cannot turn a body to a given attitude, nor place one that has joints as the library does. */
static bool takes_start(const mechanism *mechanism, const coordinate *own) {
  bool takes = own->role != ROLE_ATTITUDE;
  for (const joint *each = mechanism->joints.items; each < END_OF(mechanism->joints) && own->body_name; each++)
    takes &= each->a != own->body && each->b != own->body;
  return takes;
}

static void add_column(lister *self, int place) {
  const cdae_model *model = self->model;
  const slot *own = &model->slots.items[place];
  int index = model_start_index(model, place);
  bool is_discrete = index >= model->first_discrete;
  bool is_free = index >= 0 && index < model->first_state
                     ? takes_start(model->mechanism, model->mechanism->coordinates.items + index % model->n)
                     : index >= 0 && index < model->size;
  if (!is_free && !is_discrete) {
    add(self, own->name, FMU_OUTPUT, own->value);
    return;
  }
  bool is_plain = (is_discrete || sim_start_is_held(self->sim, index)) &&
                  graph_is_constant(model->graph, model_start(model, index).value);
  give_start(add(self, own->name, is_discrete ? FMU_DISCRETE : FMU_START, own->value),
             is_discrete ? index - model->first_discrete : index, !is_plain,
             is_plain ? sim_given_start(self->sim, index) : self->values[own->value]);
}

static bool is_in(const cdae_model *model, cdae_group group, int place) {
  return place >= model->groups[group].first && place < model->groups[group].first + model->groups[group].count;
}

fmu_variables fmu_list_variables(pool *pool, cdae_sim *sim, const workspace *ws) {
  const cdae_model *model = ws->model;
  lister self = {pool,
                 sim,
                 model,
                 NEW(pool, double, model->graph->nodes.count),
                 {.is_structured = true, .duration = sim_duration(sim)}};
  sim_load(sim, true);
  graph_evaluate(model->graph, &model->layout, sim_variables(sim), self.values);
  add(&self, free_name(&self, "time"), FMU_TIME, model->slots.items[0].value);
  add_parameters(&self);
  add_inputs(&self);
  for (int place = 1; place < model->slots.count; place++) {
    const slot *each = &model->slots.items[place];
    if (each->value == NO_NODE || is_in(model, CDAE_INPUTS, place) || is_in(model, CDAE_PARAMETERS, place)) continue;
    if (is_in(model, CDAE_COLUMNS, place))
      add_column(&self, place);
    else
      add(&self, each->name, FMU_LOCAL, each->value);
  }
  return self.made;
}
