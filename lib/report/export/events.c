/* The tables and the expressions that exported code needs for discrete values, `when` blocks and contacts. */
#include "expr/build.h"
#include "report/export/parts.h"

static const contact *contact_at(const event_parts *self, int place) {
  return &self->ws->model->mechanism->contacts.items[self->order[place]];
}

static const live_contact *live_at(const event_parts *self, int place) {
  return &self->ws->model->contacts[self->order[place]];
}

/* A `while` constraint comes first, so that it keeps its load where a wall repeats it; and a friction after its walls.
 */
static void sort_contacts(event_parts *self, pool *pool) {
  const mechanism *mechanism = self->ws->model->mechanism;
  self->order = NEW(pool, int, mechanism->contacts.count);
  self->places = NEW(pool, int, mechanism->contacts.count);
  for (contact_kind kind = CONTACT_WHILE; kind <= CONTACT_FRICTION; kind++)
    for (int i = 0; i < mechanism->contacts.count; i++)
      if (mechanism->contacts.items[i].kind == kind) self->order[self->places[i] = self->contacts++] = i;
}

/* Each row times its side: C, C' and the bias of all, and then the entries of G. */
static void list_rows(event_parts *self, pool *pool) {
  const equations *live = &self->ws->model->live;
  graph *graph = self->ws->graph;
  const node *lists[] = {live->violation, live->violation_rate, live->bias};
  for (int list = 0; list < COUNT_OF(lists); list++)
    for (int k = 0; k < self->contacts; k++)
      PUSH(pool, self->rows, expr_scale(graph, contact_at(self, k)->side, lists[list][contact_at(self, k)->row]));
  for (int k = 0; k < self->contacts; k++)
    for (const entry *each = live->jacobian.items; each < END_OF(live->jacobian); each++)
      if (each->row == contact_at(self, k)->row)
        PUSH(pool, self->jacobian, (entry){k, each->column, expr_scale(graph, contact_at(self, k)->side, each->value)});
  nodes_append_entries(pool, &self->rows, &self->jacobian);
}

/* The sliding and the static limit of each contact, and then their slopes by the results of the dynamics. */
static void list_limits(event_parts *self, pool *pool) {
  const layout *layout = &self->ws->model->layout;
  for (int k = 0; k < self->contacts; k++) {
    nodes_append(pool, &self->limits, (node[]){live_at(self, k)->limit, live_at(self, k)->static_limit}, 2);
    self->frictions += contact_at(self, k)->kind == CONTACT_FRICTION;
    self->loaded += live_at(self, k)->is_loaded;
  }
  self->slopes = expr_jacobian(pool, self->ws->graph, self->limits.items, self->limits.count, ON_RESULTS, layout);
  for (entry *each = self->slopes.items; each < END_OF(self->slopes); each++)
    each->column -= layout->start[VAR_ACCELERATION];
  nodes_append_entries(pool, &self->limits, &self->slopes);
}

event_parts *export_events(pool *pool, workspace *ws) {
  const cdae_model *model = ws->model;
  const mechanism *mechanism = model->mechanism;
  if (!export_has_events(model)) return NULL;
  event_parts *self = NEW(pool, event_parts, 1);
  self->ws = ws;
  sort_contacts(self, pool);
  list_rows(self, pool);
  list_limits(self, pool);
  nodes_append(pool, &self->conditions, model->when_conditions, mechanism->whens.count);
  for (int k = 0; k < self->contacts; k++) PUSH(pool, self->conditions, live_at(self, k)->condition);
  for (int k = 0; k < self->contacts; k++) PUSH(pool, self->conditions, live_at(self, k)->bounce);
  for (int i = 0; i < mechanism->discretes.count; i++) self->responds |= model->reshapes[i] && model->m;
  self->responds |= self->contacts > 0;
  for (int i = 0; i < model->state_count && self->contacts; i++)
    self->rates_use_results |= graph_depends(ws->graph, model->state_rates[i], ON_RESULTS);
  return self;
}

/* ---- Tables ---- */

/* Where the entries of each row start, and their columns. */
static void add_pattern(text *out, const char *starts, const char *columns, const entry_list *entries, int rows) {
  double *numbers = NEW(out->pool, double, rows + 1 + entries->count);
  for (int k = 0; k < entries->count; k++) numbers[entries->items[k].row + 1]++;
  for (int j = 0; j < rows; j++) numbers[j + 1] += numbers[j];
  export_numbers(out, string_format(out->pool, "static const int %s", starts), numbers, rows + 1);
  for (int k = 0; k < entries->count; k++) numbers[k] = entries->items[k].column;
  export_numbers(out, string_format(out->pool, "static const int %s", columns), numbers, entries->count);
}

static void add_contact_tables(text *out, const event_parts *self) {
  static const char *const names[] = {"contact_kind", "contact_row", "contact_side", "is_on_positions", "is_loaded"};
  double *numbers = NEW(out->pool, double, self->contacts);
  for (int table = 0; table < COUNT_OF(names); table++) {
    for (int k = 0; k < self->contacts; k++) {
      const contact *own = contact_at(self, k);
      numbers[k] = (double[]){own->kind, own->row, own->side, model_is_holonomic(self->ws->model, own->row),
                              live_at(self, k)->is_loaded}[table];
    }
    export_numbers(out, string_format(out->pool, "static const int %s", names[table]), numbers, self->contacts);
  }
  entry_list bearers = {0};
  for (int k = 0; k < self->contacts; k++)
    for (const int *each = live_at(self, k)->bearers.items; each < END_OF(live_at(self, k)->bearers); each++)
      PUSH(out->pool, bearers, (entry){k, self->places[*each], NODE_ONE});
  add_pattern(out, "row_start", "row_column", &self->jacobian, self->contacts);
  add_pattern(out, "slope_start", "slope_column", &self->slopes, 2 * self->contacts);
  add_pattern(out, "bearer_start", "bearer", &bearers, self->contacts);
}

/* A set's target is a place in y, or beyond y among the discrete values. */
static void add_when_tables(text *out, const cdae_sim *sim, const cdae_model *model) {
  const mechanism *mechanism = model->mechanism;
  double *numbers = NEW(out->pool, double, mechanism->whens.count + mechanism->discretes.count);
  entry_list targets = {0};
  for (int i = 0; i < mechanism->whens.count; i++) {
    const when_block *each = &mechanism->whens.items[i];
    numbers[i] = each->period != NODE_ZERO;
    for (const reset *set = mechanism->resets.items; set < END_OF(mechanism->resets); set++) {
      long place = set - mechanism->resets.items - each->first;
      int target = set->kind == VAR_DISCRETE ? model->size + set->index : model_reset_index(model, set);
      if (place >= 0 && place < each->count) PUSH(out->pool, targets, (entry){i, target, NODE_ONE});
    }
  }
  export_numbers(out, "static const char is_clock", numbers, mechanism->whens.count);
  add_pattern(out, "set_start", "set_target", &targets, mechanism->whens.count);
  for (int i = 0; i < mechanism->discretes.count; i++) numbers[i] = model->reshapes[i];
  export_numbers(out, "static const char is_shaping", numbers, mechanism->discretes.count);
  for (int i = 0; i < mechanism->discretes.count; i++) numbers[i] = sim_given_start(sim, model->first_discrete + i);
  export_numbers(out, "static const double start_discrete", numbers, mechanism->discretes.count);
}

static void add_body_tables(text *out, const cdae_model *model) {
  const mechanism *mechanism = model->mechanism;
  double *carried = NEW(out->pool, double, model->n);
  for (const joint *each = mechanism->joints.items; each < END_OF(mechanism->joints); each++)
    for (int k = 0; k < 2 * BODY_COORDINATES; k++) {
      int body = k % 2 ? each->a : each->b;
      if (body != GROUND) carried[mechanism->bodies.items[body].first + k / 2] = 1;
    }
  export_numbers(out, "static const char is_carried", carried, model->n);
  const bool *loose = export_loose_bodies(out->pool, mechanism);
  double *flags = NEW(out->pool, double, model->n);
  for (int i = 0; i < model->n; i++)
    flags[i] = mechanism->coordinates.items[i].body_name && loose[mechanism->coordinates.items[i].body];
  export_numbers(out, "static const char is_loose", flags, model->n);
}

void export_event_constants(text *out, const cdae_sim *sim, const event_parts *self) {
  const cdae_model *model = self->ws->model;
  const mechanism *mechanism = model->mechanism;
  const int *start = model->layout.start;
  bool sets_use_results = false;
  for (int k = 0; k < mechanism->resets.count; k++)
    sets_use_results |= graph_depends(model->graph, model->reset_values[k], ON_RESULTS);
  const export_constant constants[] = {
      {"DISCRETES", mechanism->discretes.count, NULL},
      {"WHENS", mechanism->whens.count, NULL},
      {"CONTACTS", self->contacts, "`while` constraints, walls and frictions, of one row each"},
      {"FRICTIONS", self->frictions, NULL},
      {"LOADED_FRICTIONS", self->loaded, "those whose limits read multipliers or accelerations"},
      {"SETS_USE_SOLVED", sets_use_results, NULL},
      {"RATES_USE_SOLVED", self->rates_use_results, "the states' rates wait for the contacts' forces"},
      {"FIRST_MOTION", model->first_state + mechanism->states.count, "in y"},
      {"X_DISCRETE", start[VAR_DISCRETE], NULL},
      {"X_HEADING", start[VAR_HELD] + model->held.heading, "of each row: the sign of its slip, or 0"},
  };
  text_add(out, "\n");
  export_enum(out, constants, COUNT_OF(constants));
  add_contact_tables(out, self);
  add_when_tables(out, sim, model);
  add_body_tables(out, model);
}

/* ---- Expressions ---- */

void export_lasting(pool *pool, const workspace *ws, workspace *lasting) {
  cdae_model *model = CLONE(pool, cdae_model, ws->model, 1);
  *lasting = *ws;
  lasting->model = model;
  model->live.jacobian = (entry_list){0};
  for (const entry *each = ws->model->live.jacobian.items; each < END_OF(ws->model->live.jacobian); each++)
    if (model->mechanism->constraints.items[each->row].holds == ROW_ALWAYS) PUSH(pool, model->live.jacobian, *each);
}

void export_under_loads(pool *pool, const workspace *ws, workspace *loaded) {
  export_lasting(pool, ws, loaded);
  cdae_model *model = CLONE(pool, cdae_model, loaded->model, 1);
  loaded->model = model;
  model->live.force = variables_of(pool, ws->graph, VAR_WORK, 0, ws->n);
  model->live.bias = variables_of(pool, ws->graph, VAR_WORK, ws->n, ws->m);
  model->live.violation = model->live.violation_rate = model->slips = NEW(pool, node, ws->m);
  model->state_rates = NEW(pool, node, model->state_count);
}

/* The size is the sum of |slope| (typical + |value|) over the state and the accelerations. */
void export_levels(pool *pool, const cdae_sim *sim, const workspace *ws, node_list *roots) {
  const cdae_model *model = ws->model;
  graph *graph = ws->graph;
  sim_status status = sim_inspect(sim);
  const unsigned mask = (ON_MOVING & ~ON(VAR_TIME)) | ON(VAR_ACCELERATION);
  for (int i = 0; i < model->first_guard; i++) {
    const mode_switch *each = &model->switches.items[i];
    entry_list slopes = expr_jacobian(pool, graph, &each->argument, each->op == OP_SIGN, mask, &model->layout);
    node size = NODE_ZERO;
    for (const entry *slope = slopes.items; slope < END_OF(slopes); slope++) {
      int k = slope->column - model->layout.start[VAR_COORDINATE];
      node scale = k < model->size
                       ? expr_add(graph, graph_constant(graph, status.typical[k]),
                                  expr_abs(graph, model_variable(model, graph, k)))
                       : graph_constant(graph, status.typical[model->n + k - model->size] * status.natural_rate);
      size = expr_add(graph, size, expr_mul(graph, expr_abs(graph, slope->value), scale));
    }
    nodes_append(pool, roots, (node[]){each->argument, size}, 2);
  }
}
