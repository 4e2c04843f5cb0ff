/* Tells when a contact must change. An open one is watched by its gap, or by its slip along its heading. A closed one
 * is watched by its margin: the force with which it pushes, or what is left of its static limit. */
#include "solve/contact/internal.h"

static const double drifted_tolerances = 30; /* of a redundant row: it is redundant no longer */
/* Tolerances of a margin, in slacks. Shared loads have kinks, which are not worth following to rounding. */
static const double margin_tolerance = 1e3, shared_margin_tolerance = 1e8;

static bool is_watched(const contacts *self, int index) {
  if (self->written[index].kind == CONTACT_FRICTION) return self->closed[index] != 0 || contacts_slips(self, index);
  return self->written[index].kind == CONTACT_ONE_SIDED && self->ws->enabled[index] != 0;
}

bool contacts_bear_loads(const contacts *self) { return self->any_closed; }

double contacts_tolerance(const contacts *self, int index) { return self->states[index].tolerance; }

double contacts_rounding(const contacts *self, int index) {
  if (self->closed[index] != 0) return self->states[index].slack / 2;
  return model_is_holonomic(self->ws->model, self->written[index].row) ? self->states[index].gap_rounding / 2 : 0;
}

static bool has_drifted(const contacts *self, int index) {
  const contact *own = &self->written[index];
  const contact_state *state = &self->states[index];
  for (int j = own->row; j < own->row + own->rows; j++)
    if (!self->dynamics->plan.independent[j] &&
        (fabs(self->C[j]) > fabs(state->gap) + drifted_tolerances * state->gap_error ||
         fabs(self->rates[j]) > drifted_tolerances * state->speed_error))
      return true;
  return false;
}

/* A redundant contact stays within its cone. Where the others cannot make up for that, it moves, and the force that
 * would stop it is taken off its margin. */
static void weigh_shares(contacts *self) {
  const problem *problem = &self->problem;
  for (const island *each = problem->islands.items; each < END_OF(problem->islands); each++) {
    for (int k = each->first_cone; k < each->first_cone + each->cone_count && each->is_redundant; k++) {
      int index = problem->owners.items[k];
      contact_state *state = &self->states[index];
      double response = problem_response(self, each, index);
      if (self->closed[index] == 0) continue;
      if (response > 0) state->margin -= length_of(problem->w + state->place, self->written[index].rows) / response;
      if (has_drifted(self, index)) state->margin = -INFINITY;
    }
  }
}

/* The restart then refuses them. Limits below 0 come from a load that has passed its own guard. */
static bool has_impossible_limits(const contacts *self, int index) {
  return self->written[index].kind == CONTACT_FRICTION && self->closed[index] != 0 &&
         contacts_limit(self, index, false) > 0 &&
         contacts_static_deficit(self, index) > negative_slacks * self->states[index].slack;
}

void contacts_weigh(contacts *self) {
  workspace *ws = self->ws;
  dynamics *dynamics = self->dynamics;
  if (!self->any_closed && !self->any_fades) return;
  bool needs_results = self->any_closed || dynamics->settle;
  bool finite = !needs_results || flow_evaluate(self->flow, ws->x[0], ws->y);
  if (finite && needs_results) dynamics_least_multipliers(dynamics);
  finite &= !dynamics->share || self->has_shares;
  dynamics_publish(dynamics);
  kernel_run(self->limit_kernel, ws->x, self->limits);
  for (int i = 0; i < self->count; i++) {
    const contact *own = &self->written[i];
    const double *z = dynamics->z + own->row;
    self->states[i].margin = !finite ? -INFINITY
                             : self->closed[i] == 0
                                 ? contacts_limit(self, i, false) + 2 * negative_slacks * self->states[i].slack
                             : own->kind == CONTACT_FRICTION ? contacts_limit(self, i, true) - length_of(z, own->rows)
                                                             : own->side * *z;
  }
  if (finite && dynamics->share) {
    COPY(self->loads, dynamics->z, ws->m);
    (dynamics->share == bundles_share ? bundles_weigh : weigh_shares)(self);
  }
  for (int i = 0; i < self->count; i++)
    if (has_impossible_limits(self, i)) self->states[i].margin = -INFINITY;
}

static void note_argument(contacts *self, int index, const double *arguments) {
  contact_state *state = &self->states[index];
  state->seen = self->closed[index] != 0 ? state->margin : arguments[self->live[index].guard];
  if (self->any_fades && state->margin < 0 && isfinite(state->margin) && contacts_slips(self, index))
    state->seen = -INFINITY;
}

void contacts_guard(contacts *self, double *arguments) {
  for (const int *index = self->shifted.items; index < END_OF(self->shifted); index++) {
    const contact_state *state = &self->states[*index];
    note_argument(self, *index, arguments);
    arguments[self->live[*index].guard] =
        is_watched(self, *index) && !isnan(state->seen) ? state->seen - state->low : 1;
  }
}

static void observe(contacts *self) {
  contacts_weigh(self);
  workspace_switching(self->ws);
  for (int i = 0; i < self->count; i++)
    if (self->live[i].guard >= 0) note_argument(self, i, self->ws->arguments);
}

/* One that is open and touches is decided again too, since the forces may have changed. So are redundant ones, whose
 * rows may have come to disagree. */
bool contacts_are_due(contacts *self) {
  if (self->is_disturbed || self->dynamics->share) return true;
  observe(self);
  for (int i = 0; i < self->count; i++) {
    const contact_state *state = &self->states[i];
    if (is_watched(self, i) && state->seen < (self->closed[i] != 0 ? state->low : state->tolerance)) return true;
  }
  return false;
}

/* Each guard starts beyond where its argument is, so that the motion always gets on. A contact that has just opened
 * leaves slowly, so it may go a tolerance beyond, until it has been as far clear. */
static void set_guard(contacts *self, int index) {
  contact_state *state = &self->states[index];
  double beyond = isfinite(state->seen) ? smaller(state->seen, 0) : 0;
  if (self->closed[index] != 0) {
    state->low = 2 * beyond - state->slack;
    bool has_kinks = self->dynamics->share && self->dynamics->share != bundles_share;
    state->tolerance = state->slack * (has_kinks ? shared_margin_tolerance : margin_tolerance);
    return;
  }
  bool on_positions = model_is_holonomic(self->ws->model, self->written[index].row);
  state->tolerance = on_positions ? state->gap_tolerance : state->speed_tolerance;
  bool has_bounced = on_positions && state->speed > state->speed_tolerance;
  state->clear = has_bounced ? state->gap_rounding : state->tolerance;
  state->low = state->seen > state->clear ? 0 : beyond - (has_bounced ? state->gap_rounding : state->tolerance);
}

/* A friction at its limit does not slip while a switch that slides, such as a `sign` of the same speed, takes the rest
 * of the load. */
static bool is_held_by_switch(contacts *self, int index) {
  const contact *own = &self->written[index];
  const contact_state *state = &self->states[index];
  workspace *ws = self->ws;
  if (!self->flow->surfaces.count || !contacts_slips(self, index) || state->speed > state->speed_tolerance ||
      !flow_evaluate(self->flow, ws->x[0], ws->y))
    return false;
  contacts_read_rows(self);
  for (int j = own->row; j < own->row + own->rows; j++)
    if (!(fabs(contacts_row_times(self, j, self->dynamics->results) + ws->bias[j]) <= state->negligible)) return false;
  return true;
}

void contacts_finish(contacts *self) {
  if (self->is_decided) {
    contacts_measure(self);
    observe(self);
    self->shifted.count = 0;
  }
  for (int i = 0; i < self->count && self->is_decided; i++) {
    contact_state *state = &self->states[i];
    bool closed = self->closed[i] != 0, is_friction = self->written[i].kind == CONTACT_FRICTION;
    if (is_watched(self, i)) set_guard(self, i);
    if (self->live[i].guard >= 0 &&
        (closed || !is_watched(self, i) || state->low != 0 || (is_friction && self->any_fades)))
      PUSH(self->pool, self->shifted, i);
    bool stays = closed || is_held_by_switch(self, i);
    state->is_listed_closed |= self->is_adopted && stays && !closed; /* no block holds that */
    if (stays != state->is_listed_closed && !self->is_start && self->written[i].kind != CONTACT_WHILE &&
        (!is_friction || is_watched(self, i)))
      contacts_log(self, i, is_friction ? (stays ? "stick" : "slip") : (closed ? "close" : "open"), 0);
    state->is_listed_closed = stays;
    state->was_closed = closed;
    state->may_bounce = !closed;
    state->arrival = 0;
  }
  self->is_decided = self->is_start = self->is_adopted = false;
}

bool contacts_tighten(contacts *self) {
  bool any = false;
  for (const int *index = self->shifted.items; index < END_OF(self->shifted); index++) {
    contact_state *state = &self->states[*index];
    if (self->closed[*index] != 0 || !(state->seen > state->clear)) continue;
    any |= state->low != 0;
    state->low = 0;
  }
  return any;
}

/* Turns the heading to the direction of slip. That changes no force, unless the friction creeps (model/contacts.c). It
 * then waits for a turn of rtol^(1/4), since each jump costs the solver some steps. */
static void steer(contacts *self, int index, double limit) {
  const contact *own = &self->written[index];
  const double *z = self->dynamics->z + own->row, *slip = self->ws->violation_rate + own->row;
  double *heading = contacts_heading(self, index);
  double along = 0, against = 0, force = length_of(z, own->rows), speed = length_of(slip, own->rows);
  for (int k = 0; k < own->rows; k++) along += heading[k] * slip[k], against -= heading[k] * z[k];
  bool creeps = along <= self->ws->held[self->ws->model->held.creep + index] * larger(limit, 0);
  if (creeps && !(limit > 0 && against < force * (1 - sqrt(self->flow->options->rtol) / 2))) return;
  for (int k = 0; k < own->rows; k++) heading[k] = creeps ? -z[k] / force : slip[k] / speed;
}

void contacts_before_step(contacts *self, double t, const double *y) {
  self->last_changed = -1;

  if (!self->any_steers || !flow_evaluate(self->flow, t, y)) return;
  workspace_all_rows(self->ws);
  kernel_run(self->limit_kernel, self->ws->x, self->limits);
  for (int i = 0; i < self->count; i++) {
    if (!contacts_slips(self, i)) continue;
    double limit =
        self->live[i].is_loaded ? self->ws->held[self->ws->model->held.limit + i] : contacts_limit(self, i, false);

    self->states[i].guess = limit;
    if (self->written[i].rows > 1) steer(self, i, limit);
  }
}
