#include "solve/sensitivity/saltation.h"

#include "solve/sensitivity/tangent_contacts.h"

/* A guard has fired if it was within so many tolerances of its level, or would get there within this share of the time.
 * It has crossed clearly if, in the model's own time, it moves by several times that distance. */
static const double firing_tolerances = 10, firing_share = 1e-11, clear_margin = 3;
static const double firing_of_share = 1e-6; /* how near to 0 or 1 the share of a sliding switch was */

bool saltation_is_needed(const cdae_model *model) {
  bool needed = model->switches.count || model_has_events(model);
  for (int i = 0; i < model->mechanism->inputs.count; i++)
    needed |= model->mechanism->inputs.items[i].period != NO_NODE;
  return needed;
}

static void find_actors(saltation *self, pool *scratch) {
  const flow *flow = self->tangent->flow;
  const cdae_model *model = flow->ws->model;
  node_list conditions = {0};
  nodes_append(scratch, &conditions, model->when_conditions, model->mechanism->whens.count);
  for (int i = 0; i < model->mechanism->contacts.count; i++) PUSH(scratch, conditions, model->contacts[i].condition);
  walk walk = {.pool = scratch, .mask = ON(VAR_MODE)};
  walk_from(&walk, flow->ws->graph, conditions.items, conditions.count);
  for (const node *n = walk.order.items; n < END_OF(walk.order); n++)
    if (graph_op(flow->ws->graph, *n) == OP_VARIABLE) self->switches[graph_at(flow->ws->graph, *n).b].acts = true;
  for (int i = 0; i < model->switches.count; i++)
    if (model->switches.items[i].is_twin)
      self->switches[model->switches.items[i].master].acts |= self->switches[i].acts;
  for (int k = flow->uses.count - 1; k >= 0; k--)
    self->switches[flow->uses.items[k].column].acts |= self->switches[flow->uses.items[k].row].acts;
}

saltation *saltation_new(pool *pool, tangent_flow *tangent, events *events, graph *source_graph) {
  workspace *ws = tangent->ws;
  const cdae_model *model = ws->model;
  const mechanism *written = model->source->mechanism;
  int switches = model->switches.count;
  long width = tangent->width;
  int *parts = saltation_find_parts(pool, ws);
  struct pool *scratch = workspace_scratch(ws);
  node_list periods = {0};
  for (const input *each = written->inputs.items; each < END_OF(written->inputs); each++)
    PUSH(scratch, periods, each->period == NO_NODE ? NODE_ZERO : each->period);
  for (int i = 0; i < written->whens.count; i++) PUSH(scratch, periods, written->whens.items[i].period);
  saltation *made = NEW(pool, saltation, 1);
  *made = (saltation){
      .tangent = tangent,
      .events = events,
      .parts = parts,
      .periods =
          differential_new(pool, &ws->engine, source_graph, tangent->changes, periods.items, periods.count, false),
      .levels = NEW(pool, double, switches *width),
      .period_rows = NEW(pool, double, periods.count *width),
      .switches = NEW(pool, old_switch, switches),
      .ticked = NEW(pool, bool, periods.count),
      .old_active = NEW(pool, double, ws->m),
      .requests = NEW(pool, double, model->source->start_count *width),
      .assembled = NEW(pool, double, ws->size *width),
      .leaders.pool = pool,
      .slope = NEW(pool, double, 4L * ws->size + switches),
      .room = NEW(pool, double, (2L * (ws->n + 2 * ws->m) + written->inputs.count + written->resets.count) * width)};
  const int *start = model->layout.start;
  for (int i = 0; i < ws->size; i++) PUSH(pool, made->carried, start[VAR_COORDINATE] + i);
  for (int i = 0; i < written->inputs.count; i++) PUSH(pool, made->carried, start[VAR_HELD] + model->held.sample + i);
  for (int i = 0; i < written->discretes.count; i++) PUSH(pool, made->carried, start[VAR_DISCRETE] + i);
  find_actors(made, scratch);
  return made;
}

void saltation_refuse_infinite(const saltation *self) {
  fail(pool_trap(self->tangent->pool), CDAE_ERROR_SOLVER, "at t = %.9g, the sensitivities are not finite at an event",
       self->events->state->t);
}

/* Adds the motion itself to `count` directions from `first` on, each times its share and the sign. */
static void add_motions(saltation *self, double *rows, int first, int count, double sign, const double *shares) {
  tangent_flow *tangent = self->tangent;
  const state *state = self->events->state;
  if (!flow_slope(tangent->flow, state->t, state->y, self->slope)) saltation_refuse_infinite(self);
  for (long i = 0; i < tangent->ws->size; i++)
    add_scaled(rows + i * tangent->width + first, sign * self->slope[i], shares, count);
  add_scaled(changes_of(tangent->changes, VAR_HELD, tangent->ws->model->held.just_after) + first, sign, shares, count);
  add_scaled(changes_of(tangent->changes, VAR_TIME, 0) + first, sign, shares, count);
}

static void add_motion(saltation *self, double sign) {
  add_motions(self, self->tangent->y, self->tangent->count, 1, sign, (double[]){1});
}

void saltation_stop(saltation *self, double *rows) {
  const double *delays = self->is_moving ? saltation_stop_delays(self) : NULL;
  if (delays) add_motions(self, rows, 0, self->tangent->count, 1, delays);
}

static void read_contacts(saltation *self) {
  tangent_flow *tangent = self->tangent;
  const cdae_model *model = tangent->ws->model;
  tangent_contacts_measure(tangent->contacts);
  for (int k = 0; k < model->mechanism->contacts.count; k++) {
    int i = model->contacts[k].guard;
    if (i < 0) continue;
    contact_guard found = {self->levels + i * tangent->width, .value = self->arguments->values[i]};
    bool nears = tangent_contacts_guard(tangent->contacts, k, &found) && found.row[tangent->count] < 0;
    self->switches[i] = (old_switch){.distance = nears ? larger(found.value, 0) : INFINITY,
                                     .near = found.near,
                                     .least_rate = found.least_rate,
                                     .strikes = found.strikes,
                                     .stops = found.stops,
                                     .has_changed = true};
  }
}

/* The arguments of the switches, with shares in place of those that slide. */
static void read_levels(saltation *self) {
  tangent_flow *tangent = self->tangent;
  flow *flow = tangent->flow;
  workspace *ws = tangent->ws;
  const cdae_model *model = ws->model;
  if (!self->arguments) {
    pool *scratch = workspace_scratch(ws);
    node_list roots = {0};
    for (int i = 0; i < model->switches.count; i++) PUSH(scratch, roots, model->switches.items[i].argument);
    self->arguments = tangent_differential(tangent, roots, false);
  }
  bool by_loads = flow->switches_use_results || (tangent->contacts && contacts_bear_loads(self->events->contacts));
  if ((flow->surfaces.count || by_loads) && !tangent_evaluate(tangent)) saltation_refuse_infinite(self);
  if (by_loads && !tangent_least_multipliers(tangent)) saltation_refuse_infinite(self);
  differential_run(self->arguments, ws->x, self->levels);
  for (int i = 0; i < model->switches.count; i++) {
    double low = 0;
    double high = 0;
    modes_range(ws, i, ws->modes[i], &low, &high);
    double inside = smaller(self->arguments->values[i] - low, high - self->arguments->values[i]);
    self->switches[i] = (old_switch){ws->modes[i], larger(inside, 0), .acts = self->switches[i].acts};
  }
  for (int k = 0; k < flow->surfaces.count; k++) {
    const surface *each = &flow->surfaces.items[k];
    COPY(self->levels + each->index * tangent->width, tangent->shares.items + k * tangent->width, tangent->width);
    self->switches[each->index].distance = larger(smaller(each->share, 1 - each->share), 0);
    self->switches[each->index].slid = true;
  }
  if (tangent->contacts) read_contacts(self);
}

void saltation_before(saltation *self, event_kind cause) {
  const workspace *ws = self->tangent->ws;
  const double *times = changes_of(self->tangent->changes, VAR_TIME, 0);
  if (largest_size(times, self->tangent->count) > 0)
    add_motions(self, self->tangent->y, 0, self->tangent->count, -1, times);
  self->is_moving = cause < EVENT_INPUT;
  self->has_reshaped = false;
  if (!self->is_moving) return;
  add_motion(self, 1);
  ZERO(self->ticked, self->periods->count);
  COPY(self->old_active, ws->active, ws->m);
  differential_run(self->periods, ws->x, self->period_rows);
  if (ws->model->switches.count) read_levels(self);
  for (int i = 0; i < ws->model->switches.count && cause == EVENT_DEAD_END; i++) self->switches[i].has_changed = true;
}

/* Its delays are the row times the factor. */
static void add_guard(saltation *self, guard added, double factor, const double *row) {
  pool *pool = self->tangent->pool;
  long width = self->tangent->width;
  RESERVE(pool, self->delays, (self->guards.count + 1) * width);
  add_scaled(ZERO(self->delays.items + self->guards.count * width, width), factor, row, self->tangent->count);
  PUSH(pool, self->guards, added);
}

/* The tick at t is number t/period. */
static void list_ticks(saltation *self) {
  const cdae_model *model = self->tangent->ws->model;
  const mechanism *mechanism = model->mechanism;
  for (int i = 0; i < self->periods->count; i++) {
    const when_block *own = i < mechanism->inputs.count ? NULL : &mechanism->whens.items[i - mechanism->inputs.count];
    if (!self->ticked[i] || (own && !own->count)) continue;
    int variable = own ? saltation_target(model, &mechanism->resets.items[own->first])
                       : model->layout.start[VAR_HELD] + model->held.sample + i;
    add_guard(self, (guard){self->parts[variable], -1, .is_clear = true},
              self->events->state->t / self->periods->values[i], self->period_rows + i * self->tangent->width);
  }
}

/* `rows_stay`: no contact has changed. */
static void list_switches(saltation *self, bool rows_stay) {
  const tangent_flow *tangent = self->tangent;
  const flow *flow = tangent->flow;
  const cdae_model *model = tangent->ws->model;
  for (int i = 0; i < model->switches.count; i++) {
    const mode_switch *each = &model->switches.items[i];
    const old_switch *old = &self->switches[i];
    const double *row = self->levels + i * tangent->width;
    double rate = fabs(row[tangent->count]);
    double near = each->is_guard ? old->near
                  : old->slid    ? firing_of_share
                  : each->timed  ? 0
                                 : firing_tolerances * self->events->modes->switches[i].tolerance;
    if (!old->has_changed || each->is_twin || !(rate > 0) ||
        !(old->distance <= near + rate * firing_share * self->events->state->t))
      continue;
    bool slides = old->slid || (flow->surfaces.count && flow->on_surface[i]);
    add_guard(self,
              (guard){self->parts[model->layout.start[VAR_MODE] + i], i, old->distance / rate,
                      rate > (each->is_guard ? old->least_rate : clear_margin * near * flow->scales->rate),
                      rows_stay && !each->is_guard && !each->structural && !slides && !old->acts, old->strikes,
                      old->stops},
              -1 / row[tangent->count], row);
  }
}

/* What comes to slide or to stick takes up any change that it meets. That leaves the sum of a direction and its jump as
 * it is, so it is done first: less then depends on the delays. */
void saltation_after(saltation *self) {
  tangent_flow *tangent = self->tangent;
  const workspace *ws = tangent->ws;
  if (self->is_moving) {
    bool rows_stay = true, closes = false;
    for (int j = 0; j < ws->m; j++) {
      bool by_force = ws->model->mechanism->constraints.items[j].holds == ROW_BY_FORCE;
      rows_stay &= ws->active[j] == self->old_active[j];
      *(by_force ? &closes : &self->has_reshaped) |= ws->active[j] > self->old_active[j];
    }
    add_motion(self, -1);
    if (closes) tangent_close(tangent);
    tangent_hold(tangent);
    self->guards.count = 0;
    list_ticks(self);
    list_switches(self, rows_stay);
    saltation_add_jumps(self);
  }
  for (const int *each = self->carried.items; each < END_OF(self->carried); each++) {
    double *row = tangent->changes->rows + *each * tangent->width;
    row[tangent->count] = 0;
    if (!all_finite(row, tangent->count)) saltation_refuse_infinite(self);
  }
}
