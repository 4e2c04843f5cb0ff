/* Makes the contacts, measures them, and keeps their modes. */
#include "expr/derive.h"
#include "solve/contact/internal.h"

/* An open contact touches, and rests, within this share of its coordinates and rates, whatever the tolerance. What
 * touches shares an impact, and the play of two gears is far smaller than the angles that they have turned through. */
static const double touch_share = 1e-12;
static const double gap_roundings = 4 * DBL_EPSILON; /* of the terms of a gap */
static const double noise_share = 0.1; /* of the noise in a rate, over the model's time: below that no force tells */
static const double drift_margin = 2;  /* over the drift so far, in a form that does not project */
/* Where the entries of each row start, if they were sorted by row. */
static int *starts_by_row(pool *pool, const entry_list *entries, int rows) {
  int *starts = NEW(pool, int, rows + 1);
  for (int k = 0; k < entries->count; k++) starts[entries->items[k].row + 1]++;
  for (int j = 0; j < rows; j++) starts[j + 1] += starts[j];
  return starts;
}

static void make_kernels(contacts *self, pool *scratch) {
  workspace *ws = self->ws;
  const layout *layout = &ws->model->layout;
  node_list roots = {0};
  for (int i = 0; i < self->count; i++)
    nodes_append(scratch, &roots, (node[]){self->live[i].limit, self->live[i].static_limit}, 2);
  self->limit_kernel = workspace_kernel(ws, self->pool, roots.items, roots.count, false);
  self->slopes = expr_jacobian(self->pool, ws->graph, roots.items, roots.count, ON_RESULTS, layout);
  self->slope_starts = starts_by_row(self->pool, &self->slopes, roots.count);
  self->slope_values = NEW(self->pool, double, self->slopes.count);
  self->limits_are_linear = true;
  roots.count = 0;
  for (entry *each = self->slopes.items; each < END_OF(self->slopes); each++) {
    each->column -= layout->start[VAR_ACCELERATION];
    self->limits_are_linear &= !graph_depends(ws->graph, each->value, ON_RESULTS);
    PUSH(scratch, roots, each->value);
  }
  self->slope_kernel = workspace_kernel(ws, self->pool, roots.items, roots.count, false);
  roots.count = 0;
  for (int i = 0; i < self->count; i++) PUSH(scratch, roots, self->live[i].condition);
  for (int i = 0; i < self->count; i++) PUSH(scratch, roots, self->live[i].bounce);
  self->condition_kernel = workspace_kernel(ws, self->pool, roots.items, roots.count, false);
}

contacts *contacts_new(pool *pool, flow *flow, double *closed) {
  workspace *ws = flow->ws;
  const entry_list *jacobian = &ws->model->live.jacobian;
  int count = ws->model->mechanism->contacts.count;
  if (count == 0) return NULL;
  contacts *made = NEW(pool, contacts, 1);
  *made = (contacts){.pool = pool,
                     .flow = flow,
                     .ws = ws,
                     .dynamics = flow->dynamics,
                     .count = count,
                     .written = ws->model->mechanism->contacts.items,
                     .live = ws->model->contacts,
                     .states = NEW(pool, contact_state, count),
                     .closed = closed,
                     .row_starts = starts_by_row(pool, jacobian, ws->m),
                     .row_entries = NEW(pool, int, jacobian->count),
                     .C = NEW(pool, double, 2L * ws->m + jacobian->count),
                     .limits = NEW(pool, double, 2L * count),
                     .conditions = NEW(pool, double, 2L * count),
                     .saddle = saddle_new(pool, ws, &ws->model->live.mass),
                     .problem = {.base = NEW(pool, double, flow->dynamics->result_count),
                                 .results = NEW(pool, double, flow->dynamics->result_count)},
                     .work = NEW(pool, double, (long)ws->n + 2L * ws->m + 2L * count),
                     .loads = NEW(pool, double, ws->m),
                     .last_changed = -1};
  made->rates = made->C + ws->m;
  made->G = made->rates + ws->m;
  made->bounces = made->conditions + count;
  struct pool *scratch = workspace_scratch(ws);
  int *next = CLONE(scratch, int, made->row_starts, ws->m);
  for (int k = 0; k < jacobian->count; k++) made->row_entries[next[jacobian->items[k].row]++] = k;
  make_kernels(made, scratch);
  made->bundles = bundles_new(made, scratch);
  made->are_flat = contacts_are_flat(made);
  flow->dynamics->contacts = made;
  return made;
}

void contacts_read_rows(contacts *self) {
  workspace_all_rows(self->ws);
  COPY(self->C, self->ws->violation, 2L * self->ws->m + self->ws->model->live.jacobian.count);
  workspace_dynamics(self->ws);
}

double contacts_row_times(const contacts *self, int row, const double *x) {
  const entry *entries = self->ws->model->live.jacobian.items;
  double sum = 0;
  for (int at = self->row_starts[row]; at < self->row_starts[row + 1]; at++)
    sum += self->G[self->row_entries[at]] * x[entries[self->row_entries[at]].column];
  return sum;
}

static void measure_one(contacts *self, int index) {
  const workspace *ws = self->ws;
  const scales *scales = self->flow->scales;
  const contact *own = &self->written[index];
  contact_state *state = &self->states[index];
  state->gap = own->side * self->C[own->row];
  state->speed =
      own->kind == CONTACT_FRICTION ? length_of(self->rates + own->row, own->rows) : own->side * self->rates[own->row];
  state->gap_rounding = DBL_EPSILON * ws->x[0] * fabs(state->speed);
  state->gap_tolerance = state->speed_tolerance = state->mobility = state->negligible = 0;
  for (int at = self->row_starts[own->row]; at < self->row_starts[own->row + own->rows]; at++) {
    int i = ws->model->live.jacobian.items[self->row_entries[at]].column;
    double size = fabs(self->G[self->row_entries[at]]);
    state->gap_rounding += gap_roundings * size * fabs(ws->y[i]);
    state->gap_tolerance += size / scales->inverse_tolerance[i];
    state->speed_tolerance += size / scales->inverse_tolerance[ws->n + i];
    state->mobility += size * size / self->dynamics->plan.weights[i];
    state->negligible += noise_share * size * scales->noise[ws->n + i] * scales->rate;
  }
  state->gap_error = state->gap_tolerance + state->gap_rounding;
  state->speed_error = state->speed_tolerance;
  double share = self->closed[index] != 0 ? 1 : smaller(touch_share / self->flow->options->rtol, 1);
  state->gap_tolerance = share * state->gap_tolerance + state->gap_rounding;
  state->speed_tolerance *= share;
  if (form_projects(self->flow->options->form) || !state->was_closed) return;
  state->gap_tolerance += drift_margin * self->flow->log->counts.drift;
  state->speed_tolerance += drift_margin * self->flow->log->counts.rate_drift;
  state->gap_error = larger(state->gap_tolerance, state->gap_error);
  state->speed_error = larger(state->speed_tolerance, state->speed_error);
}

void contacts_measure(contacts *self) {
  contacts_read_rows(self);
  for (int i = 0; i < self->count; i++) measure_one(self, i);
}

void contacts_close(contacts *self, int index, bool closed) {
  self->closed[index] = closed;
  workspace_close(self->ws, index, closed);
  ZERO(contacts_heading(self, index), self->written[index].rows);
}

void contacts_log(contacts *self, int index, const char *kind, double impulse) {
  self->last_changed = index;
  const label *label = &self->written[index].label;
  log_event(self->flow->log, (cdae_event){self->ws->x[0], kind, label->name, .impulse = impulse}, label->place,
            &self->states[index].line);
}

const label *contacts_last_changed(const contacts *self) {
  return self->last_changed < 0 ? NULL : &self->written[self->last_changed].label;
}

bool contacts_is_borne(const contacts *self, int index, bool by_members) {
  const int_list *bearers = &self->live[index].bearers;
  for (const int *each = bearers->items; each < END_OF(*bearers); each++)
    if (by_members && self->written[*each].kind == CONTACT_ONE_SIDED ? self->states[*each].is_member
                                                                     : self->closed[*each] != 0)
      return true;
  return bearers->count == 0;
}

void contacts_refuse_negative_limit(const contacts *self, int index, double limit) {
  const label *label = &self->written[index].label;
  if (limit >= -negative_slacks * self->states[index].slack) return;
  fail_at(pool_trap(self->pool), CDAE_ERROR_SOLVER, label->place,
          "at t = %.9g, the limit of the friction `%s` is %.3g, and must be at least 0\n"
          "%s",
          self->ws->x[0], label->name, limit,
          self->live[index].is_loaded
              ? "a multiplier has a sign, and is negative for `<=`; write abs(...) or norm(...) for its size"
              : "write max(..., 0)");
}

/* The loads and the limits are the first guesses of iterations, and so reach the last digits. */
void contacts_rewind(contacts *self) {
  workspace *ws = self->ws;
  ZERO(self->loads, ws->m);
  ZERO(ws->held + ws->model->held.limit, self->count);
  ZERO(ws->held + ws->model->held.creep, self->count);
  self->is_disturbed = false;
}

double *contacts_bounces(contacts *self, int index) { return &self->states[index].bounces; }

void contacts_begin(contacts *self) {
  workspace *ws = self->ws;
  kernel_run(self->condition_kernel, ws->x, self->conditions);
  for (int i = 0; i < self->count; i++) {
    ws->enabled[i] = self->conditions[i] > 0;
    contacts_close(self, i, self->written[i].kind == CONTACT_WHILE && ws->enabled[i] != 0);
    self->states[i] = (contact_state){.line = self->states[i].line};
  }
  self->is_start = true;
}

void contacts_adopt(contacts *self) {
  kernel_run(self->condition_kernel, self->ws->x, self->conditions);
  for (int i = 0; i < self->count; i++) {
    contact_state *state = &self->states[i];
    bool closed = self->closed[i] != 0;
    contacts_close(self, i, closed);
    self->ws->enabled[i] = closed || (self->written[i].kind != CONTACT_WHILE && self->conditions[i] > 0);
    if (!self->is_disturbed)
      *state = (contact_state){.was_closed = closed,
                               .may_bounce = !closed,
                               .is_listed_closed = closed,
                               .bounces = state->bounces,
                               .line = state->line};
  }
  self->dynamics->settle = self->dynamics->share = NULL;
  self->is_disturbed = self->is_adopted = true;
}

bool contacts_are_disturbed(const contacts *self) { return self->is_disturbed; }

void contacts_release(contacts *self, bool by_hand) {
  workspace_all_rows(self->ws);
  for (int i = 0; i < self->count; i++) {
    if (self->written[i].kind != CONTACT_WHILE) contacts_close(self, i, false);
    self->states[i].may_bounce |= by_hand;
    self->states[i].arrival = self->ws->violation_rate[self->written[i].row];
  }
  self->dynamics->settle = self->dynamics->share = NULL;
  self->is_disturbed = true;
}

void contacts_refuse_no_inertia(contacts *self) {
  contacts_release(self, false);
  self->dynamics->choose(self->dynamics, self->ws->m, false);
}

bool contacts_follow_conditions(contacts *self, bool only_ending) {
  workspace *ws = self->ws;
  flow_set_sides(self->flow, ALL_AT_LEVEL);
  kernel_run(self->condition_kernel, ws->x, self->conditions);
  flow_set_sides(self->flow, ALL_LOW);
  bool changed = false;
  for (int i = 0; i < self->count; i++) {
    bool holds = self->conditions[i] > 0;
    if (holds == (ws->enabled[i] != 0) || (holds && only_ending)) continue;
    ws->enabled[i] = holds;
    changed = true;
    self->last_changed = i;
    if (self->written[i].kind != CONTACT_WHILE) continue;
    contacts_close(self, i, holds);
    self->states[i].is_closing = holds;
    if (!holds && !self->is_start) contacts_log(self, i, "open", 0);
  }
  if (changed) contacts_release(self, false);
  return changed;
}
