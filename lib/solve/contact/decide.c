/* Decides which contacts are closed: the complementarity problem of the accelerations, over those that touch and rest.
 */
#include "solve/contact/internal.h"
#include "solve/dynamics/drift.h"

/* Bounces end once the next would not clear the wall by so many roundings, and one more for each so far: those add up,
 * and could feed a small bounce for ever. */
static const double clear_roundings = 16;
static const double slack_margin =
    10; /* over what counts as no motion, so that a guard that fires changes its contact */

/* A load whose rounding is so far above the noise in the scales has grown since they were found, while nothing moved.
 */
static const double outgrown_ratio = 1e6;
static const double loosest_settling = 1e-8; /* a looser tolerance would let a body creep where it should stick */
static const double allowed_margin = 1e3;    /* over rounding, for contacts that wedge each other */

static bool has_stopped(const contacts *self, int index) {
  const contact *own = &self->written[index];
  double along = 0;
  for (int k = 0; k < own->rows; k++) along += contacts_heading(self, index)[k] * self->rates[own->row + k];
  return contacts_slips(self, index) && along <= 0;
}

/* Frictions on one body stop together, so as one does, those that only creep are at rest too. */
static bool is_at_rest(const contacts *self, int index, bool any_stops) {
  const contact_state *state = &self->states[index];
  bool may_creep = any_stops && self->written[index].rows > 1;
  double creeping =
      may_creep ? self->ws->held[self->ws->model->held.creep + index] * contacts_limit(self, index, false) : 0;
  return state->speed <= state->speed_tolerance + larger(creeping, 0);
}

/* A slip along one direction that has just passed 0 is at rest, however loosely that was located. */
static bool has_overshot(const contacts *self, int index) {
  return self->written[index].rows == 1 && has_stopped(self, index) &&
         self->states[index].speed <= self->states[index].speed_error;
}

/* A friction that is not at rest slips along its slip. A contact that touches but leaves is only watched. */
static void choose_members(contacts *self) {
  bool any_stops = false;
  for (int i = 0; i < self->count; i++) any_stops |= has_stopped(self, i);
  for (int i = 0; i < self->count; i++) {
    contact_state *state = &self->states[i];
    state->is_member =
        self->written[i].kind == CONTACT_ONE_SIDED && self->ws->enabled[i] != 0 && state->gap <= state->gap_tolerance;
    state->law = is_at_rest(self, i, any_stops) || has_overshot(self, i) ? LAW_PUSH : LAW_FREE;
    state->is_static = false;
  }
  for (int i = 0; i < self->count; i++) {
    contact_state *state = &self->states[i];
    if (self->written[i].kind != CONTACT_FRICTION) continue;
    state->is_static = state->law == LAW_PUSH;
    state->law = state->is_static ? LAW_STICK : LAW_SLIP;
    state->is_member = contacts_is_borne(self, i, true);
  }
}

/* Each member's force and acceleration, at the modes that it has had. */
static void pose_accelerations(contacts *self) {
  problem *problem = &self->problem;
  const dynamics *dynamics = self->dynamics;
  for (const int *index = problem->owners.items; index < END_OF(problem->owners); index++) {
    const contact_state *state = &self->states[*index];
    for (int k = 0, row = self->written[*index].row; k < self->written[*index].rows; k++, row++) {
      double moved = contacts_row_times(self, row, problem->base);
      double now = moved + self->ws->bias[row];
      double mismatch = mismatch_tolerances * self->flow->options->rtol * (fabs(moved) + fabs(self->ws->bias[row]));
      bool is_held = dynamics->plan.independent[row] || (self->closed[*index] != 0 && fabs(now) <= mismatch);
      problem->before[state->place + k] = is_held ? 0 : now;
      problem->z[state->place + k] = problem->given[state->place + k] =
          problem->base[dynamics->result_count - self->ws->m + row];
      problem->allowed[state->place + k] = mismatch + allowed_margin * state->negligible;
      problem->heading[state->place + k] = state->law == LAW_SLIP ? self->rates[row] / state->speed : 0;
    }
  }
}

static _Noreturn void refuse_jam(contacts *self) {
  contacts_refuse_no_inertia(self);
  const problem *problem = &self->problem;
  const label *blamed = &self->written[problem->failed].label;
  for (const island *each = problem->islands.items; each < END_OF(problem->islands); each++) {
    const int *owners = problem->owners.items + each->first_cone;
    int place = self->states[problem->failed].place - each->first;
    bool can_move = place >= 0 && place < each->size && problem_response(self, each, problem->failed) > 0;
    for (int k = 0; k < each->cone_count && can_move; k++)
      if (self->live[owners[k]].is_loaded)
        fail_at(pool_trap(self->pool), CDAE_ERROR_SOLVER, self->written[owners[k]].label.place,
                "at t = %.9g, the friction `%s` allows no motion: it jams, as in Painlevé's paradox\n"
                "rigid parts have no answer here; lower the friction, or give the contact a spring",
                self->ws->x[0], self->written[owners[k]].label.name);
  }
  fail_at(pool_trap(self->pool), CDAE_ERROR_SOLVER, blamed->place,
          "at t = %.9g, no force keeps the mechanism out of `%s`: the other constraints drive it in", self->ws->x[0],
          blamed->name);
}

/* A contact that leaves at u and is pulled back by w rises by u^2/(2|w|). Returns whether any has come to rest. */
static bool end_bounces(contacts *self) {
  const problem *problem = &self->problem;
  bool any = false;
  for (const int *index = problem->owners.items; index < END_OF(problem->owners); index++) {
    contact_state *state = &self->states[*index];
    double pull = -self->written[*index].side * problem->w[state->place];
    if (state->law != LAW_FREE || !(pull > 0) || !model_is_holonomic(self->ws->model, self->written[*index].row))
      continue;
    if (smaller(state->gap, 0) + state->speed * state->speed / (2 * pull) >
        (clear_roundings + state->bounces) * state->gap_rounding)
      continue;
    state->law = LAW_PUSH;
    any = true;
  }
  return any;
}

/* Whether every member is on its way out, as after a bounce. They then need no problem solved. */
static bool all_leave(contacts *self) {
  problem *problem = &self->problem;
  for (const int *index = problem->owners.items; index < END_OF(problem->owners); index++)
    if (self->states[*index].law != LAW_FREE || self->closed[*index] != 0) return false;
  COPY(problem->w, problem->before, problem->rows.count);
  return !end_bounces(self);
}

static void solve(contacts *self) {
  problem *problem = &self->problem;
  bool factored = problem_factor(self);
  lu_check_memory(self->saddle->lu);
  do {
    for (const int *index = problem->owners.items; index < END_OF(problem->owners); index++)
      self->states[*index].is_static = self->states[*index].law == LAW_STICK;
    if (!factored || !problem_solve(self, false, true)) refuse_jam(self);
  } while (end_bounces(self));
}

static void set_heading(contacts *self, int index, const double *along, double sign) {
  int rows = self->written[index].rows;
  double length = length_of(along, rows);
  for (int k = 0; k < rows; k++) contacts_heading(self, index)[k] = sign * along[k] / length;
}

/* The direction of slip settles in no less than this time. The error that it leaves goes as its square. A fixed step
 * is stable only if it is at least half of that. */
static double settling_time(const contacts *self) {
  const options *options = self->flow->options;
  return larger(sqrt(smaller(options->rtol, loosest_settling)) / self->flow->scales->slowest, options->step / 2);
}

static void take_mode(contacts *self, const island *island, int index) {
  const problem *problem = &self->problem;
  const contact *own = &self->written[index];
  contact_state *state = &self->states[index];
  const double *w = problem->w + state->place, *z = problem->z + state->place;
  double response = problem_response(self, island, index);
  double least = larger(negligible_motion * problem->scale[state->place], state->negligible);
  bool is_friction = own->kind == CONTACT_FRICTION;
  COPY(self->loads + own->row, z, own->rows);
  self->has_outgrown |= least > outgrown_ratio * state->negligible;
  state->slack = slack_margin * least / larger(response > 0 ? response : state->mobility, DBL_MIN);
  bool stays = is_friction ? length_of(w, own->rows) <= least ||
                                 length_of(z, own->rows) < contacts_limit(self, index, state->is_static) - state->slack
                           : own->side * *w <= least || own->side * *z > state->slack;
  bool is_borne = contacts_is_borne(self, index, false);
  contacts_close(self, index, stays && is_borne && (state->law == LAW_PUSH || state->law == LAW_STICK));
  if (!is_friction || !is_borne) return;
  contacts_refuse_negative_limit(self, index,
                                 smaller(contacts_limit(self, index, false), contacts_limit(self, index, true)));
  if (state->law == LAW_STICK && contacts_static_deficit(self, index) > state->slack)
    fail_at(
        pool_trap(self->pool), CDAE_ERROR_SOLVER, own->label.place,
        "at t = %.6g, the `static` limit of `%s` is below its sliding limit, %.6g, so it could neither stick nor slip",
        self->ws->x[0], own->label.name, contacts_limit(self, index, false));
  state->guess = contacts_limit(self, index, false);
  self->ws->held[self->ws->model->held.creep + index] = settling_time(self) * response;
  if (self->closed[index] != 0) return;
  bool is_pressed = length_of(z, own->rows) > state->slack;
  set_heading(self, index,
              state->law == LAW_SLIP ? self->rates + own->row
              : is_pressed           ? z
                                     : w,
              state->law != LAW_SLIP && is_pressed ? -1 : 1);
}

/* The one-sided constraints come first, since a friction has a mode only where they bear it. Returns whether the plan
 * has changed. */
static bool take_modes(contacts *self, bool *closes) {
  const problem *problem = &self->problem;
  const double *before = COPY(self->work, self->closed, self->count);
  for (int frictions = 0; frictions < 2; frictions++)
    for (const island *each = problem->islands.items; each < END_OF(problem->islands); each++)
      for (int k = each->first_cone; k < each->first_cone + each->cone_count; k++)
        if ((self->written[problem->owners.items[k]].kind == CONTACT_FRICTION) == frictions)
          take_mode(self, each, problem->owners.items[k]);
  bool changed = memcmp(before, self->closed, (size_t)self->count * sizeof *before) != 0;
  for (int i = 0; i < self->count; i++) {
    *closes |= self->closed[i] > before[i];
    /* A new row passes rounding from one coordinate to another, which the scales must know. */
    self->has_outgrown |= self->closed[i] > before[i] && !self->dynamics->has_closed[self->written[i].row];
  }
  if (changed && self->has_outgrown) scales_update(self->flow->scales);
  self->has_outgrown = false;
  if (changed) self->dynamics->choose(self->dynamics, self->ws->m, false);
  return changed;
}

/* What is no member has no force from now on, so the base must be found without it. Returns whether the plan has
 * changed. */
static bool open_others(contacts *self) {
  bool changed = false;
  for (int i = 0; i < self->count; i++) {
    if (self->states[i].is_member || self->written[i].kind == CONTACT_WHILE) continue;
    changed |= self->closed[i] != 0;
    contacts_close(self, i, false);
  }
  if (changed) self->dynamics->choose(self->dynamics, self->ws->m, false);
  return changed;
}

bool contacts_decide(contacts *self) {
  problem *problem = &self->problem;
  workspace *ws = self->ws;
  dynamics *dynamics = self->dynamics;
  dynamics->settle = dynamics->share = NULL;
  contacts_measure(self);
  choose_members(self);
  bool changed = open_others(self), closes = false;
  problem_arrange(self);
  if (problem->owners.count && flow_evaluate(self->flow, ws->x[0], ws->y)) {
    COPY(problem->base, dynamics->results, dynamics->result_count);
    contacts_read_rows(self);
    pose_accelerations(self);
    if (!all_leave(self)) {
      solve(self);
      changed |= take_modes(self, &closes);
    }
  }
  if (closes) drift_remove(dynamics, true, self->work);
  contacts_arrange_loads(self);
  self->is_decided = true;
  self->is_disturbed = false;
  return changed;
}
