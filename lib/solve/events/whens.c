#include "solve/events/whens.h"

#include "base/real.h"
#include "solve/events/draws.h"

static const double agreeing_share = 1e-12; /* two sets that differ by less are one value, written in two ways */

/* A `when` that fires so many times in a row, each within this share of the time, is about to be lost in rounding. */
static const double no_time = 1e-10;
enum { MOST_HURRIED = 3 };

static void find_result_readers(whens *self) {
  workspace *ws = self->ws;
  const cdae_model *model = ws->model;
  const flow *flow = self->modes->flow;
  pool *scratch = workspace_scratch(ws);
  bool *reads = NEW(scratch, bool, model->switches.count);
  for (int i = 0; i < model->switches.count; i++)
    reads[i] = graph_depends(ws->graph, model->switches.items[i].argument, ON_RESULTS);
  for (const position *use = flow->uses.items; use < END_OF(flow->uses); use++) reads[use->row] |= reads[use->column];
  walk walk = {.pool = scratch, .mask = ON(VAR_MODE)};
  for (int i = 0; i < self->count; i++) {
    walk_from(&walk, ws->graph, &model->when_conditions[i], 1);
    for (const node *n = walk.order.items; n < END_OF(walk.order); n++)
      if (graph_op(ws->graph, *n) == OP_VARIABLE) self->states[i].reads_results |= reads[graph_at(ws->graph, *n).b];
  }
}

whens *whens_new(pool *pool, modes *modes, state *state, const double *periods) {
  workspace *ws = modes->flow->ws;
  const cdae_model *model = ws->model;
  const mechanism *mechanism = model->mechanism;
  int count = mechanism->whens.count;
  if (count == 0) return NULL;
  whens *made = NEW(pool, whens, 1);
  *made = (whens){modes,
                  ws,
                  state,
                  periods,
                  count,
                  NEW(pool, when_state, count),
                  .value_kernel = workspace_kernel(ws, pool, model->reset_values, mechanism->resets.count, false),
                  .conditions = NEW(pool, double, count),
                  .at_level = NEW(pool, double, count),
                  .values = NEW(pool, double, mechanism->resets.count),

                  .setters = NEW(pool, int, model->source->start_count),
                  .soonest = INFINITY};
  for (int i = 0; i < count; i++) {
    const when_block *each = &mechanism->whens.items[i];
    made->states[i].draws = draws_under(pool, ws, model->reset_values + each->first, each->count);
    if (each->period == NODE_ZERO && !made->condition_kernel)
      made->condition_kernel = workspace_kernel(ws, pool, model->when_conditions, count, false);
  }
  for (int k = 0; k < mechanism->resets.count; k++)
    made->values_read_results |= graph_depends(ws->graph, model->reset_values[k], ON_RESULTS);
  find_result_readers(made);
  return made;
}

/* Below 0, a condition is not yet known, and a clock has not yet ticked. */
void whens_rewind(whens *self) {
  for (int i = 0; i < self->count; i++) {
    self->state->blocks[BLOCK_CONDITIONS][i] = -1;
    self->states[i].has_fired = self->states[i].turned_back = false;
    self->states[i].fired_at = self->states[i].hurried = 0;
  }
}

static void evaluate_conditions(whens *self, bool before_contact) {
  bool is_start = false;
  for (int i = 0; i < self->count; i++)
    is_start |= self->periods[i] == 0 && self->state->blocks[BLOCK_CONDITIONS][i] < 0;
  flow_set_sides(self->modes->flow, ALL_AT_LEVEL);
  kernel_run(self->condition_kernel, self->ws->x, self->conditions);
  if (is_start || before_contact) modes_run_at_level(self->modes, is_start, self->condition_kernel, self->at_level);
  flow_set_sides(self->modes->flow, ALL_LOW);
}

/* A tick is a multiple of the period, so a new period needs no new plan. */
static bool ticks(whens *self, int i) {
  double t = self->state->t, *last = &self->state->blocks[BLOCK_CONDITIONS][i];
  double count = floor(just_after(just_after(t)) / self->periods[i]);
  double tick = count * self->periods[i];
  self->soonest = smaller((count + 1) * self->periods[i], self->soonest);
  if (just_after(just_after(just_after(tick))) < t || (*last >= 0 && same_instant(tick, *last))) return false;
  *last = tick;
  return true;
}

static _Noreturn void refuse_pile(const whens *self, int i, const char *advice) {
  fail_at(pool_trap(self->ws->pool), CDAE_ERROR_SOLVER, self->ws->model->mechanism->whens.items[i].label.place,
          "at t = %.9g, this `when` fires ever faster, without end%s", self->state->t, advice);
}

static bool turns_true(whens *self, int i, bool before_contact) {
  when_state *own = &self->states[i];
  double *last = &self->state->blocks[BLOCK_CONDITIONS][i];
  bool held = (*last < 0 ? self->at_level[i] : *last) > 0;
  if (before_contact && own->reads_results) return false;
  bool holds = before_contact ? held || self->at_level[i] > 0 : self->conditions[i] > 0;
  *last = holds;
  if (own->has_fired && !holds && own->hovered && own->turned_back)
    refuse_pile(self, i,
                "\nfor a wall, write a one-sided constraint, whose bounces end in lasting contact: constraint y >= 0 "
                "bounce 0.5");
  if (holds && !held && self->state->t > own->fired_at) {
    own->hurried = self->state->t - own->fired_at < no_time * self->state->t ? own->hurried + 1 : 0;
    own->fired_at = self->state->t;
    if (own->hurried == MOST_HURRIED) refuse_pile(self, i, "");
  }
  if (own->has_fired) own->turned_back = !holds;
  own->has_fired &= holds;
  return holds && !held;
}

bool whens_find_due(whens *self, bool before_contact) {
  bool any = false;
  if (self->condition_kernel) evaluate_conditions(self, before_contact);
  self->soonest = INFINITY;
  for (int i = 0; i < self->count; i++)
    any |= self->states[i].is_due = self->periods[i] > 0 ? ticks(self, i) : turns_true(self, i, before_contact);
  return any;
}

void whens_let_go(whens *self, bool for_contact) {
  for (int i = 0; i < self->count; i++) {
    self->states[i].has_fired = false;
    if (for_contact) self->states[i].hurried = 0;
  }
}

static void check_reset(whens *self, int k, int index) {
  const cdae_model *source = self->ws->model->source;
  const reset *resets = self->ws->model->mechanism->resets.items;
  int other = self->setters[index] - 1;
  double value = self->values[k];
  if (isfinite(value) && (other < 0 || fabs(value - self->values[other]) <= agreeing_share * fabs(value))) return;
  const char *name = model_state_label(source, index)->name, *prime = resets[k].kind == VAR_RATE ? "'" : "";
  if (!isfinite(value))
    fail_at(pool_trap(self->ws->pool), CDAE_ERROR_SOLVER, resets[k].place,
            "at t = %.9g, `%s%s` is set to a number that is not finite", self->state->t, name, prime);
  fail_at(pool_trap(self->ws->pool), CDAE_ERROR_SOLVER, resets[k].place,
          "at t = %.9g, `%s%s` is set to %.15g here, and to %.15g on line %d of %s", self->state->t, name, prime, value,
          self->values[other], place_line(resets[other].place), resets[other].place.source->name);
}

static void apply(whens *self, const reset *reset, double value, fired *out) {
  const cdae_model *model = self->ws->model;
  if (reset->kind == VAR_DISCRETE) {
    out->reshapes |= model->reshapes[reset->index] && self->ws->discretes[reset->index] != value;
    self->ws->discretes[reset->index] = value;
  } else if (reset->kind == VAR_STATE) {
    self->ws->y[model->first_state + reset->index] = self->state->y[model->first_state + reset->index] = value;
  } else {
    stage stale = self->state->stale;
    state_set(self->state, BLOCK_REQUESTS, model_reset_index(model, reset), value);
    self->state->stale = stale; /* the restart acts on it */
    bool is_rate = reset->kind == VAR_RATE || (reset->kind == VAR_KINDS && reset->index % BODY_DERIVED_VALUES >= 3);
    *(is_rate ? &out->rates : &out->positions) = true;
  }
}

static void evaluate_values(whens *self) {
  flow *flow = self->modes->flow;
  workspace *ws = self->ws;
  ws->held[ws->model->held.just_after] = just_after(self->state->t);
  if ((self->values_read_results || flow->surfaces.count) && flow_evaluate(flow, self->state->t, ws->y)) {
    dynamics_least_multipliers(flow->dynamics);
    dynamics_publish(flow->dynamics);
  }
  flow_set_sides(flow, ALL_AT_LEVEL);
  kernel_run(self->value_kernel, ws->x, self->values);
  flow_set_sides(flow, ALL_LOW);
}

fired whens_fire(whens *self, const restart_follower *follower) {
  const cdae_model *model = self->ws->model;
  const mechanism *mechanism = model->mechanism;
  fired out = {0};
  evaluate_values(self);
  follower_tell(follower, RESTART_FIRING);
  for (int k = 0; k < mechanism->resets.count; k++)
    self->setters[model_reset_index(model, &mechanism->resets.items[k])] = 0;
  for (int i = 0; i < self->count; i++) {
    const when_block *each = &mechanism->whens.items[i];
    when_state *own = &self->states[i];
    if (!own->is_due) continue;
    for (int k = each->first; k < each->first + each->count; k++) {
      int index = model_reset_index(model, &mechanism->resets.items[k]);
      check_reset(self, k, index);
      self->setters[index] = k + 1;
      apply(self, &mechanism->resets.items[k], self->values[k], &out);
    }
    own->has_fired = self->periods[i] == 0;
    own->hovered = own->has_fired && modes_hovered(self->modes);
    self->last_fired = &each->label;
    draws_advance(self->state, self->ws, own->draws);
    log_event(self->modes->flow->log,
              (cdae_event){
                  .t = self->state->t, .kind = own->has_fired ? "when" : "tick", .name = each->label.place.source->use},
              each->label.place, &own->line);
  }
  return out;
}
