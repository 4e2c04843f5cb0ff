/* Impacts. Newton's law for all contacts that touch is one complementarity problem (Moreau, 1988):
 *   M (v+ - v-) = G^T P,    u+ + e u- >= 0,    P >= 0,    and one of the two is 0.
 * The impulse of a friction is at most its limit at P, and stops the slip if it can. */
#include "base/text.h"
#include "solve/contact/internal.h"
#include "solve/dynamics/drift.h"

/* A constraint is met if it is off by so many tolerances, or by the share of its size that a start may miss it by. */
static const double met_tolerances = 30, met_share = 1e-9;

static const double listed_tolerances = 1e4; /* a slower impact is the error of a step, and no event */

static double allowed_miss(const contacts *self, int index) {
  return met_tolerances * self->states[index].gap_error +
         met_share * self->flow->scales->violation[self->written[index].row];
}

static void refuse_misses(const contacts *self) {
  for (int i = 0; i < self->count; i++) {
    const contact_state *state = &self->states[i];
    const label *label = &self->written[i].label;
    if (state->is_closing && !(fabs(state->gap) <= allowed_miss(self, i)))
      fail_at(pool_trap(self->pool), CDAE_ERROR_SOLVER, label->place,
              "at t = %.9g, `%s` closes while it is off by %.3g, and nothing can move in no time\n"
              "let it hold the rates, or `set` a discrete value in it to where the parts are",
              self->ws->x[0], label->name, state->gap);
    if (self->written[i].kind == CONTACT_ONE_SIDED && self->ws->enabled[i] != 0 &&
        state->gap < -allowed_miss(self, i) - self->flow->log->counts.drift)
      fail_at(pool_trap(self->pool), self->is_start ? CDAE_ERROR_START : CDAE_ERROR_SOLVER, label->place,
              "at t = %.9g, the mechanism is %.3g inside `%s`, and nothing can move in no time\n"
              "a wall that a switch or a `while` puts there must leave room for it",
              self->ws->x[0], -state->gap, label->name);
  }
}

/* Returns whether there is anything to strike. */
static bool choose_members(contacts *self) {
  bool any = false;
  for (int i = 0; i < self->count; i++) {
    contact_state *state = &self->states[i];
    state->is_member =
        self->written[i].kind == CONTACT_ONE_SIDED && self->ws->enabled[i] != 0 && state->gap <= state->gap_tolerance;
    state->law = LAW_PUSH;
    state->is_static = false;
    any |= state->is_closing || (state->is_member && state->speed < -state->speed_tolerance);
  }
  for (int i = 0; i < self->count; i++) {
    contact_state *state = &self->states[i];
    if (!self->live[i].is_loaded || !contacts_is_borne(self, i, true)) continue;
    state->is_member = true;
    state->law = LAW_STICK;
    state->is_static = state->speed <= state->speed_tolerance;
    state->negligible = state->speed_tolerance;
  }
  return any;
}

/* The base is the change of the rates that closes the new equations, with no help from the contacts. */
static void pose_impact(contacts *self) {
  problem *problem = &self->problem;
  int n = self->ws->n, m = self->ws->m;
  double *x = ZERO(self->saddle->x, n + m);
  for (int i = 0; i < self->count; i++)
    if (self->states[i].is_closing) x[n + self->written[i].row] = -self->rates[self->written[i].row];
  if (!self->dynamics->solve_open) saddle_solve(self->saddle); /* such dynamics have no equation that closes */
  ZERO(problem->base, self->dynamics->result_count);
  COPY(problem->base, x, n);
  for (int j = 0; j < m; j++) problem->base[self->dynamics->result_count - m + j] = -x[n + j];
  kernel_run(self->condition_kernel, self->ws->x, self->conditions);
  for (const int *index = problem->owners.items; index < END_OF(problem->owners); index++) {
    const contact *own = &self->written[*index];
    const contact_state *state = &self->states[*index];
    if (!(self->bounces[*index] >= 0 && self->bounces[*index] <= 1))
      fail_at(pool_trap(self->pool), CDAE_ERROR_SOLVER, own->label.place,
              "at t = %.9g, the `bounce` of `%s` is %g, and must be from 0 to 1", self->ws->x[0], own->label.name,
              self->bounces[*index]);
    for (int k = 0; k < own->rows; k++) {
      problem->before[state->place + k] =
          self->rates[own->row + k] + contacts_row_times(self, own->row + k, problem->base);
      problem->allowed[state->place + k] = state->speed_tolerance / 2;
    }
    double arrival = state->may_bounce ? self->rates[own->row] : state->arrival;
    if (fabs(arrival) > state->speed_tolerance) problem->rebound[state->place] = self->bounces[*index] * arrival;
  }
}

static void log_impulses(contacts *self) {
  const problem *problem = &self->problem;
  const double *impulses = problem->results + self->dynamics->result_count - self->ws->m;
  double *responses = ZERO(self->work, self->count);
  for (const island *each = problem->islands.items; each < END_OF(problem->islands); each++)
    for (int k = each->first_cone; k < each->first_cone + each->cone_count; k++)
      responses[problem->owners.items[k]] = problem_response(self, each, problem->owners.items[k]);
  for (int i = 0; i < self->count; i++) {
    const contact *own = &self->written[i];
    contact_state *state = &self->states[i];
    double impulse = own->rows > 1 ? length_of(impulses + own->row, own->rows) : impulses[own->row];
    if (state->is_closing ||
        fabs(impulse) * responses[i] > smaller(listed_tolerances * state->speed_tolerance, state->speed_error))
      contacts_log(self, i, state->is_closing ? "close" : "impact", impulse);
    if (own->kind == CONTACT_FRICTION && state->is_member &&
        contacts_limit(self, i, false) * state->mobility < -state->speed_tolerance)
      contacts_refuse_negative_limit(self, i, contacts_limit(self, i, false));
    state->is_closing = false;
    state->bounces += impulse != 0;
    state->arrival = 0;
  }
}

/* A new equation that repeats others has had no impulse of its own. */
static void refuse_contradiction(contacts *self) {
  const scales *scales = self->flow->scales;
  workspace *ws = self->ws;
  workspace_constraints(ws);
  for (int j = 0; j < ws->m; j++) {
    const label *label = &ws->model->mechanism->constraints.items[j].label;
    double allowed = larger(met_tolerances * self->flow->options->rtol, met_share) * scales->violation_rate[j] +
                     2 * self->flow->log->counts.rate_drift;
    if (!(fabs(ws->violation_rate[j]) <= allowed))
      fail_at(pool_trap(self->pool), CDAE_ERROR_SOLVER, label->place,
              "at t = %.9g, a constraint closes, and no impulse meets both `%s` and the others", ws->x[0], label->name);
  }
}

static void refuse_odd_energy(const contacts *self) {
  const cdae_model *model = self->ws->model;
  for (const entry *each = model->live.mass.items; each < END_OF(model->live.mass); each++)
    if (graph_depends(model->graph, each->value, ON(VAR_RATE)))
      fail(pool_trap(self->pool), CDAE_ERROR_SOLVER,
           "at t = %.9g, an impact needs a kinetic energy that is quadratic in the rates, and that of `%s` is not",
           self->ws->x[0], model->mechanism->coordinates.items[each->row].label.name);
}

bool contacts_strike(contacts *self) {
  problem *problem = &self->problem;
  workspace *ws = self->ws;
  contacts_measure(self);
  if (self->is_disturbed) refuse_misses(self);
  if (!choose_members(self)) return false;
  bool closes = false;
  for (int i = 0; i < self->count; i++) closes |= self->states[i].is_closing;
  refuse_odd_energy(self);
  self->dynamics->settle = self->dynamics->share = NULL; /* they use the problem too */
  problem_arrange(self);
  bool factored = problem_factor(self);
  lu_check_memory(self->saddle->lu);
  if (factored) pose_impact(self);
  if (!factored || !problem_solve(self, true, true)) {
    contacts_refuse_no_inertia(self);
    const label *label = &self->written[factored ? problem->failed : 0].label;
    fail_at(pool_trap(self->pool), CDAE_ERROR_SOLVER, label->place,
            "at t = %.9g, no impulse keeps the mechanism out of `%s`\nthe constraints drive it in, or friction jams it",
            ws->x[0], label->name);
  }
  for (int i = 0; i < ws->n; i++) ws->y[ws->n + i] += problem->results[i];
  if (problem->damped >= 0)
    log_warn(self->flow->log, WARN_BOUNCE,
             "at t = %.9g, the impact on `%s` would gain energy by Newton's law, so it bounces less than `bounce` asks",
             ws->x[0], self->written[problem->damped].label.name);
  log_impulses(self);
  if (closes) refuse_contradiction(self);
  if (closes) drift_remove(self->dynamics, true, self->work);
  self->is_decided = false;
  return true;
}
