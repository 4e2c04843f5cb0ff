/* The derivative of each stage of a restart. */
#include "expr/build.h"
#include "solve/sensitivity/saltation.h"
#include "solve/sensitivity/tangent_contacts.h"

/* As evaluate_laws in sampler.c: a law may use an earlier input's new sample. */
static void follow_samples(saltation *self) {
  tangent_flow *tangent = self->tangent;
  const cdae_model *model = tangent->ws->model;
  int count = model->mechanism->inputs.count;
  long width = tangent->width;
  if (!self->samples) self->samples = tangent_differential(tangent, (node_list){model->samples, count, 0}, false);
  double *rows = changes_of(tangent->changes, VAR_HELD, model->held.sample);
  bool changed = true;
  for (int pass = 0; changed && pass < count; pass++) {
    differential_run(self->samples, tangent->ws->x, self->room);
    changed = false;
    for (int i = 0; i < count; i++) {
      if (!self->events->sampler->taken[i]) continue;
      changed |= memcmp(rows + i * width, self->room + i * width, (size_t)width * sizeof *rows) != 0;
      COPY(rows + i * width, self->room + i * width, width);
      self->ticked[i] = true;
    }
  }
}

/* As evaluate_values and apply in whens.c. */
static void follow_resets(saltation *self) {
  tangent_flow *tangent = self->tangent;
  flow *flow = tangent->flow;
  const whens *whens = self->events->whens;
  const cdae_model *model = tangent->ws->model;
  const mechanism *mechanism = model->mechanism;
  long width = tangent->width;
  if (!self->resets)
    self->resets = tangent_differential(tangent, (node_list){model->reset_values, mechanism->resets.count, 0}, false);
  if (whens->values_read_results || flow->surfaces.count) {
    tangent_flow_adopt_plan(tangent);
    if (!tangent_evaluate(tangent) || !tangent_least_multipliers(tangent)) saltation_refuse_infinite(self);
  }
  flow_set_sides(flow, ALL_AT_LEVEL);
  differential_run(self->resets, tangent->ws->x, self->room);
  flow_set_sides(flow, ALL_LOW);
  for (int i = 0; i < whens->count; i++) {
    const when_block *each = &mechanism->whens.items[i];
    self->ticked[mechanism->inputs.count + i] |=
        whens->states[i].is_due && self->periods->values[mechanism->inputs.count + i] > 0;
    for (int k = each->first; k < each->first + each->count && whens->states[i].is_due; k++) {
      const reset *own = &mechanism->resets.items[k];
      bool is_direct = own->kind == VAR_DISCRETE || own->kind == VAR_STATE;
      COPY(is_direct ? changes_of(tangent->changes, own->kind, own->index)
                     : self->requests + model_reset_index(model, own) * width,
           self->room + k * width, width);
      self->has_reshaped |= !is_direct || (own->kind == VAR_DISCRETE && model->reshapes[own->index]);
    }
  }
}

static void note_changes(saltation *self) {
  const flow *flow = self->tangent->flow;
  for (int i = 0; i < flow->ws->model->switches.count; i++) {
    old_switch *old = &self->switches[i];
    old->has_changed |=
        old->slid != (flow->surfaces.count && flow->on_surface[i]) || !same_mode(old->mode, flow->ws->modes[i]);
  }
}

/* The momenta less G^T z; then C'; and then, for each row, its bounce times C'. */
static void make_balance(saltation *self) {
  workspace *ws = self->tangent->ws;
  const cdae_model *model = ws->model;
  pool *scratch = workspace_scratch(ws);
  node *pushes = NEW(scratch, node, ws->n);
  node *rebounds = NEW(scratch, node, ws->m);
  entries_multiply(ws->graph, &model->live.jacobian, true, variables_of(scratch, ws->graph, VAR_MULTIPLIER, 0, ws->m),
                   pushes);
  for (int i = 0; i < model->mechanism->contacts.count; i++) {
    int row = model->mechanism->contacts.items[i].row;
    rebounds[row] = expr_mul(ws->graph, model->contacts[i].bounce, model->live.violation_rate[row]);
  }
  node_list roots = {0};
  for (int i = 0; i < ws->n; i++) PUSH(scratch, roots, expr_sub(ws->graph, model->live.momentum[i], pushes[i]));
  nodes_append(scratch, &roots, model->live.violation_rate, ws->m);
  nodes_append(scratch, &roots, rebounds, ws->m);
  self->balance = tangent_explicit_differential(self->tangent, roots);
}

/* An impulse P leaves momentum - G^T P as it was, and C' at 0. The first half of the room gets the rows from before it.
 */
static void weigh_before(saltation *self, const double *rates, const double *modes) {
  workspace *ws = self->tangent->ws;
  int switches = ws->model->switches.count;
  if (!self->balance) make_balance(self);
  double *own = COPY(self->slope, ws->y + ws->n, ws->n);
  COPY(own + ws->n, ws->modes, switches);
  COPY(ws->y + ws->n, rates, ws->n);
  COPY(ws->modes, modes, switches);
  ZERO(ws->z, ws->m);
  differential_run(self->balance, ws->x, self->room);
  COPY(ws->y + ws->n, own, ws->n);
  COPY(ws->modes, own + ws->n, switches);
}

/* With P as z, and the factors of the rows that give it. The second half of the room gets the rows after it, as they
 * would be if the rates changed as before. Those of the results get what the rates and P must add. */
static double *weigh_after(saltation *self) {
  tangent_flow *tangent = self->tangent;
  const workspace *ws = tangent->ws;
  long positions = ws->n * tangent->width;
  long rows = ws->m * tangent->width;
  double *after = self->room + positions + 2 * rows;
  differential_run(self->balance, ws->x, after);
  add_scaled(COPY(tangent->spare, after, positions + rows), -1, self->room, positions);
  tangent_solve(tangent, tangent->spare);
  ZERO(tangent->results, tangent->flow->dynamics->result_count * tangent->width);
  add_scaled(tangent->results, -1, tangent->spare, positions);
  COPY(tangent->z, tangent->spare + positions, rows);
  return after;
}

/* As carry_momentum in impulse.c. */
static void follow_impulse(saltation *self, const double *rates, const double *modes) {
  tangent_flow *tangent = self->tangent;
  workspace *ws = tangent->ws;
  weigh_before(self, rates, modes);
  if (!tangent_factor(tangent, tangent->flow->dynamics->plan.independent)) saltation_refuse_infinite(self);
  double *gain = ZERO(tangent->column, ws->n + ws->m);
  for (int i = 0; i < ws->n; i++) gain[i] = ws->momentum[i] - self->balance->values[i];
  COPY(ws->z, tangent_solve_one(tangent, gain) + ws->n, ws->m);
  weigh_after(self);
  add_scaled(tangent->y + ws->n * tangent->width, 1, tangent->results, ws->n * tangent->width);
  self->has_reshaped = true;
}

static void follow_impact(saltation *self) {
  tangent_flow *tangent = self->tangent;
  workspace *ws = tangent->ws;
  dynamics *dynamics = tangent->flow->dynamics;
  const mechanism *mechanism = ws->model->mechanism;
  const double *before = self->events->state->y + ws->n;
  long width = tangent->width;
  weigh_before(self, before, ws->modes);
  if (!tangent_factor(tangent, dynamics->plan.basis)) saltation_refuse_infinite(self);
  COPY(dynamics->results, tangent_contacts_impulses(tangent->contacts), dynamics->result_count);
  dynamics_publish(dynamics);
  double *rates = weigh_after(self) + ws->n * width;
  for (int i = 0; i < mechanism->contacts.count; i++) {
    long row = mechanism->contacts.items[i].row;
    if (tangent_contacts_bounces(tangent->contacts, i))
      add_scaled(rates + row * width, 1, self->room + (ws->n + ws->m + row) * width, width);
  }
  double *after = COPY(self->slope, ws->y + ws->n, ws->n);
  COPY(ws->y + ws->n, before, ws->n);
  bool finite = tangent_contacts_strike(tangent->contacts, rates);
  COPY(ws->y + ws->n, after, ws->n);
  if (!finite) saltation_refuse_infinite(self);
  add_scaled(tangent->y + ws->n * width, 1, tangent->results, ws->n * width);
}

void saltation_follow(saltation *self, restart_stage stage) {
  const events *events = self->events;
  const workspace *ws = self->tangent->ws;
  long positions = ws->n * self->tangent->width;
  switch (stage) {
  case RESTART_SAMPLED: follow_samples(self); break;
  case RESTART_FIRING: follow_resets(self); break;
  case RESTART_DECIDED: note_changes(self); break;
  case RESTART_SWITCHED: follow_impulse(self, events->state->y + ws->n, events->modes_before); break;
  case RESTART_RESHAPED:
    COPY(self->tangent->y + positions, self->assembled + positions, positions);
    follow_impulse(self, events->rates_before, ws->modes);
    break;
  case RESTART_IMPACT: follow_impact(self); break;
  }
}
