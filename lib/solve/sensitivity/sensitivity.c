#include "solve/sensitivity/sensitivity.h"

#include "solve/sensitivity/tangent_contacts.h"

/* A gauge is at least this share for a change of the value by its size, or by 1 if that is more. It also leaves the
 * tolerance above so many roundings of what a change by its own size does. */
static const double least_gauge = 1e-2, roundings = 1e3;

/* The solver `rk` takes the steps that the derivatives want, unless those fall below a share of its last. A step of
 * `ida` may grow until it holds so many of theirs. */
static const double least_step_share = 0.5, most_steps = 100;

/* After an event, the changes must meet the constraints to this share, or to so many tolerances. */
static const double least_miss = 1e-4, missed_tolerances = 1000;

/* The loops of a large tree are not expressions. And the assembly after a `when` is in the bodies' own coordinates. */
bool sensitivity_serves_tree(const cdae_model *in_tree) {
  bool serves = !model_is_looped(in_tree);
  for (const reset *each = in_tree->mechanism->resets.items; each < END_OF(in_tree->mechanism->resets); each++)
    serves &= each->kind == VAR_STATE || (each->kind == VAR_DISCRETE && !in_tree->reshapes[each->index]);
  return serves;
}

static void allow_parameters(sensitivity *self, changes *changes, pool *scratch, int count) {
  const workspace *ws = self->events->flow->ws;
  const mechanism *mechanism = ws->model->mechanism;
  bool *varies = changes->varies + changes->layout.start[VAR_PARAMETER];
  for (int d = 0; d < count; d++)
    if (self->parameters[d] >= 0) varies[self->parameters[d]] = true;
  walk walk = {.pool = scratch, .mask = ON(VAR_PARAMETER)};
  for (bool spreads = true; spreads;) {
    spreads = false;
    for (int i = 0; i < mechanism->parameters.count; i++) {
      walk_from(&walk, ws->graph, &mechanism->parameters.items[i].value, 1);
      for (const node *n = walk.order.items; n < END_OF(walk.order) && !varies[i]; n++)
        if (graph_op(ws->graph, *n) == OP_VARIABLE && varies[graph_at(ws->graph, *n).b]) spreads = varies[i] = true;
    }
  }
}

static changes *make_changes(sensitivity *self, pool *scratch, int count) {
  const workspace *ws = self->events->flow->ws;
  const cdae_model *model = ws->model;
  bool has_events = saltation_is_needed(model);
  changes *made = changes_new(self->pool, &model->layout, count + has_events);
  changes_allow(made, VAR_COORDINATE, 0, ws->size);
  changes_allow(made, VAR_ACCELERATION, 0, self->events->flow->dynamics->result_count);
  changes_allow(made, VAR_TIME, 0, has_events);
  changes_allow(made, VAR_HELD, model->held.just_after, has_events);
  for (int i = 0; i < model->mechanism->inputs.count; i++)
    changes_allow(made, VAR_HELD, model->held.sample + i, model->mechanism->inputs.items[i].period != NO_NODE);
  for (int i = 0; i < model->switches.count; i++) changes_allow(made, VAR_MODE, i, model->switches.items[i].of_value);
  changes_allow(made, VAR_DISCRETE, 0, model->mechanism->discretes.count);
  allow_parameters(self, made, scratch, count);
  return made;
}

/* The starts and the periods lie in the source's graph, which threads share. */
static void make_differentials(sensitivity *self, pool *scratch) {
  workspace *ws = self->tangent->ws;
  const cdae_model *source = ws->model->source;
  const mechanism *mechanism = ws->model->mechanism;
  node_list roots = {0};
  for (int i = 0; i < mechanism->parameters.count; i++) PUSH(scratch, roots, mechanism->parameters.items[i].value);
  self->definitions = tangent_differential(self->tangent, roots, false);
  roots.count = 0;
  for (int i = 0; i < source->start_count; i++) PUSH(scratch, roots, model_start(source, i).value);
  graph *graph = graph_copy(scratch, source->graph);
  self->given =
      differential_new(self->pool, &ws->engine, graph, self->tangent->changes, roots.items, roots.count, false);
  self->wanted = NEW(self->pool, double, roots.count * self->tangent->width);
  if (saltation_is_needed(ws->model)) self->saltation = saltation_new(self->pool, self->tangent, self->events, graph);
}

sensitivity *sensitivity_new(pool *owner, events *events, const int *slots, const char *const *names, int count) {
  workspace *ws = events->flow->ws;
  const cdae_model *source = ws->model->source;
  pool *scratch = pool_child(owner);
  sensitivity *made = NEW(owner, sensitivity, 1);
  *made = (sensitivity){
      .pool = owner, .events = events, .parameters = NEW(owner, int, count), .starts = NEW(owner, int, count)};
  for (int d = 0; d < count; d++) {
    made->starts[d] = model_start_index(source, slots[d]);
    made->parameters[d] = made->starts[d] < 0 ? graph_at(source->graph, source->slots.items[slots[d]].value).b : -1;
  }
  changes *changes = make_changes(made, scratch, count);
  made->tangent = tangent_flow_new(owner, events->flow, changes, count, names);
  if (events->contacts) made->tangent->contacts = tangent_contacts_new(owner, made->tangent, events->contacts);
  made->stepper = tangent_stepper_new(owner, made->tangent);
  made->wraps = wraps_new(owner, ws);
  made->sizes = NEW(owner, double, changes->width);
  made->present = NEW(owner, double, ws->size * changes->width);
  made->room = NEW(owner, double, source->slots.count *(3 * changes->width + 1));
  make_differentials(made, scratch);
  pool_free(scratch);
  return made;
}

/* A parameter follows its definition unless it is set. Each pass settles at least one more. */
static void seed_parameters(sensitivity *self) {
  const tangent_flow *tangent = self->tangent;
  long width = tangent->width;
  int count = self->definitions->count;
  double *rows = changes_of(tangent->changes, VAR_PARAMETER, 0);
  for (int pass = 0; pass <= count; pass++) {
    differential_run(self->definitions, tangent->ws->x, self->room);
    for (int i = 0; i < count; i++)
      if (!isnan(state_get(self->events->state, BLOCK_SET_PARAMETERS, i))) ZERO(self->room + i * width, width);
    for (int d = 0; d < tangent->count; d++)
      if (self->parameters[d] >= 0) self->room[self->parameters[d] * width + d] = 1;
    if (memcmp(rows, self->room, (size_t)(count * width) * sizeof *rows) == 0) return;
    COPY(rows, self->room, count * width);
  }
}

/* A start may follow those of the discrete values. */
static void seed_starts(sensitivity *self, const assembly *assembly) {
  const tangent_flow *tangent = self->tangent;
  const cdae_model *source = tangent->ws->model->source;
  long width = tangent->width;
  long discretes = source->mechanism->discretes.count;
  double *rows = changes_of(tangent->changes, VAR_DISCRETE, 0);
  const double *found = self->wanted + source->first_discrete * width;
  for (int pass = 0; pass <= discretes; pass++) {
    differential_run(self->given, tangent->ws->x, self->wanted);
    for (int i = 0; i < source->start_count; i++)
      if (!assembly->is_first || !isnan(state_get(self->events->state, BLOCK_STARTS, i)))
        ZERO(self->wanted + i * width, width);
    for (int d = 0; d < tangent->count; d++)
      if (self->starts[d] >= 0) self->wanted[self->starts[d] * width + d] = 1;
    if (memcmp(rows, found, (size_t)(discretes * width) * sizeof *rows) == 0) return;
    COPY(rows, found, discretes * width);
  }
}

static void find_sizes(sensitivity *self, const assembly *assembly) {
  tangent_flow *tangent = self->tangent;
  const workspace *ws = tangent->ws;
  for (int d = 0; d < tangent->width; d++) tangent->least_gauges[d] = least_gauge, self->sizes[d] = 1;
  for (int d = 0; d < tangent->count; d++) {
    double size = fabs(self->starts[d] >= 0 ? assembly->wanted[self->starts[d]] : ws->parameters[self->parameters[d]]);
    self->sizes[d] = size > 0 && self->starts[d] < 0 ? size : larger(size, 1);
    tangent->unit_gauges[d] = 1 / self->sizes[d];
    tangent->least_gauges[d] = larger(least_gauge / larger(size, 1),
                                      roundings * DBL_EPSILON / (tangent->flow->options->rtol * self->sizes[d]));
  }
}

/* A tree's y is linear in the source's, but for products of two quaternions. A central difference is exact for both. */
static void take_to_tree(sensitivity *self, const double *source_y, const double *source_rows) {
  tangent_flow *tangent = self->tangent;
  const cdae_model *model = tangent->ws->model;
  int size = model->source->size;
  double *change = NEW(workspace_scratch(tangent->ws), double, 2L * (size + model->size));
  double *moved = change + size;
  double *sides = moved + size;
  for (int d = 0; d < tangent->count; d++) {
    double largest = largest_size(tangent_take(tangent, source_rows, size, d, change), size);
    double step = largest > 0 ? ldexp(1, -ilogb(largest)) : 1;
    for (long side = 0; side < 2; side++) {
      for (int i = 0; i < size; i++) {
        bool turns = i < model->source->first_state &&
                     model->source->mechanism->coordinates.items[i % model->source->n].role == ROLE_ATTITUDE;
        moved[i] = (turns ? source_y[i] : 0) + (side ? -step : step) * change[i];
      }
      pose_from_source(model, moved, sides + side * model->size);
    }
    for (long i = 0; i < model->size; i++)
      self->present[i * tangent->width + d] = (sides[i] - sides[model->size + i]) / (2 * step);
  }
}

/* Whether the tree's start is just its joints' values, and no direction concerns a body. */
static bool only_copies(const sensitivity *self) {
  const cdae_model *model = self->tangent->ws->model;
  const cdae_model *source = model->source;
  bool copies = tree_start_was_plain(self->events->tree_start) && model->m == self->tangent->ws->inactive;
  for (int b = 0; b < source->mechanism->bodies.count; b++)
    copies &= model->reduction->tree->bodies[b].joint != FLOATING;
  for (const int *i = self->starts; i < self->starts + self->tangent->count; i++)
    copies &= *i < 0 || (*i < source->first_state ? !source->mechanism->coordinates.items[*i % source->n].body_name
                                                  : *i < source->size || *i >= source->first_discrete);
  return copies;
}

static void seed(sensitivity *self, const assembly *assembly) {
  changes *changes = self->tangent->changes;
  self->is_known = false;
  ZERO(changes->rows, changes->layout.start[VAR_KINDS] * changes->width);
  ZERO(self->present, self->stepper->size);
  seed_parameters(self);
  seed_starts(self, assembly);
  find_sizes(self, assembly);
  tangent_stepper_forget(self->stepper);
}

void sensitivity_begin_at_rest(sensitivity *self, const assembly *assembly, const double *slopes) {
  long size = self->tangent->ws->model->source->size;
  seed(self, assembly);
  for (long i = 0; i < size; i++)
    for (int d = 0; d < self->tangent->count; d++) self->wanted[i * self->tangent->width + d] = slopes[d * size + i];
  if (self->events->tree_start)
    take_to_tree(self, assembly->wanted, self->wanted);
  else
    COPY(self->present, self->wanted, self->stepper->size);
  self->is_known = true;
}

void sensitivity_begin(sensitivity *self, const assembly *assembly) {
  tangent_flow *tangent = self->tangent;
  changes *changes = tangent->changes;
  tree_start *tree = self->events->tree_start;
  seed(self, assembly);
  if (tree && only_copies(self)) {
    take_to_tree(self, assembly->wanted, self->wanted);
  } else {
    assembler *assembler = tree ? tree_start_absolute_assembler(tree, assembly) : self->events->assembler;
    if (!self->start) self->start = tangent_start_new(self->pool, assembler, changes);
    const double *rows =
        tangent_start_find(self->start, &(start_changes){assembly, changes, self->wanted, NULL, tangent->count,
                                                         tangent->names, self->starts, self->sizes});
    if (tree)
      take_to_tree(self, assembler_workspace(assembler)->y, rows);
    else
      COPY(self->present, rows, self->stepper->size);
  }
  for (long i = 0; i < self->stepper->size; i++)
    if (!isfinite(self->present[i]))
      fail(pool_trap(self->pool), CDAE_ERROR_START, "the start has no finite derivative by `%s`",
           tangent->names[i % changes->width < tangent->count ? i % changes->width : 0]);
  self->is_known = true;
}

void sensitivity_reassemble(sensitivity *self, const assembly *assembly) {
  tangent_flow *tangent = self->tangent;
  const cdae_model *model = tangent->ws->model;
  long width = tangent->width;
  double *from = COPY(self->saltation->assembled, tangent->y, self->stepper->size);
  ZERO(self->wanted, model->start_count * width);
  COPY(self->wanted, from, self->stepper->size);
  for (long i = 0; i < model->first_discrete; i++)
    if (assembly->held[i]) COPY(self->wanted + i * width, self->saltation->requests + i * width, width);
  start_changes request = {assembly,           tangent->changes, self->wanted, from,
                           tangent->count + 1, tangent->names,   self->starts, self->sizes};
  COPY(tangent->y, tangent_start_find(self->start, &request), self->stepper->size);
}

static void follow(void *user, restart_stage stage) {
  sensitivity *self = user;
  if (self->saltation) saltation_follow(self->saltation, stage);
}

bool sensitivity_restart(sensitivity *self, event_kind cause) {
  tangent_flow *tangent = self->tangent;
  events *events = self->events;
  const state *state = events->state;
  long *evaluations = &tangent->flow->log->counts.residuals;
  long before = *evaluations; /* none of this is the solver's work */
  self->is_known = false;
  COPY(tangent->y, self->present, self->stepper->size);
  if (self->saltation) saltation_before(self->saltation, cause);
  *evaluations = before;
  bool changed = events_restart(events, cause, (restart_follower){follow, self});
  before = *evaluations;
  tangent_flow_adopt_plan(tangent);
  if (self->saltation) saltation_after(self->saltation);
  int direction = 0;
  double missed = tangent_stepper_restart(self->stepper, state->t, state->y, &direction);
  if (cause < EVENT_INPUT && self->saltation && self->saltation->has_reshaped &&
      missed > larger(least_miss, missed_tolerances * tangent->flow->options->rtol))
    fail(pool_trap(self->pool), CDAE_ERROR_SOLVER,
         "at t = %.9g, the motion has no derivative by `%s`: after any change of that, this event would need the "
         "mechanism to move in no time",
         state->t, tangent->names[direction]);
  if (self->wraps) wraps_follow(self->wraps, state->t, state->y, false);
  if (self->saltation && events->stopped) saltation_stop(self->saltation, self->stepper->now);
  COPY(self->present, self->stepper->now, self->stepper->size);
  *evaluations = before;
  self->is_known = true;
  return changed;
}

void sensitivity_reach(sensitivity *self, known_motion motion, double t, bool is_present) {
  tangent_stepper_reach(self->stepper, motion, t, is_present ? self->present : NULL);
  if (self->wraps) wraps_follow(self->wraps, self->stepper->t, self->stepper->present, true);
}

double sensitivity_longest_step(const sensitivity *self, double last_step) {
  const options *options = self->tangent->flow->options;
  double next = self->stepper->control.next_h;
  if (options->step > 0 || !(next > 0)) return INFINITY;
  return options->solver == SOLVER_RK ? larger(next, least_step_share * last_step)
                                      : larger(most_steps * next, last_step);
}

const double *sensitivity_read(sensitivity *self, const double *results) {
  tangent_flow *tangent = self->tangent;
  workspace *ws = tangent->ws;
  dynamics *dynamics = tangent->flow->dynamics;
  const cdae_model *model = ws->model;
  const state *state = self->events->state;
  if (!self->slots) {
    pool *scratch = workspace_scratch(ws);
    node_list roots = {0};
    for (const slot *each = model->slots.items; each < END_OF(model->slots); each++)
      PUSH(scratch, roots, each->value == NO_NODE ? NODE_ZERO : each->value);
    self->slots = tangent_differential(tangent, roots, tangent->flow->options->engine == ENGINE_AUTO);
  }
  workspace_load(ws, state->t, state->y);
  ws->held[model->held.just_after] = state->t + INSTANT * state->t;
  COPY(tangent->y, self->present, self->stepper->size);
  if (results) {
    COPY(ws->slopes, results, dynamics->result_count);
    COPY(dynamics->results, ws->slopes, dynamics->result_count);
    tangent_stepper_results(self->stepper, state->t, tangent->results);
  }
  if (!(results || tangent_evaluate(tangent)) || !tangent_least_multipliers(tangent))
    for (long i = 0; i < dynamics->result_count * tangent->width; i++) tangent->results[i] = NAN;
  tangent_mix(tangent, self->slots, self->room);
  for (long i = 1; i < model->slots.count && tangent->count < tangent->width; i++)
    for (long d = 0; d < tangent->count; d++) self->room[i * tangent->count + d] = self->room[i * tangent->width + d];
  return self->room;
}
