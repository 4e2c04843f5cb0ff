#include "solve/sensitivity/tangent_islands.h"

/* A bounce is too slow to be told from its neighbours if it rises by fewer than this many tolerances, squared; but not
 * if it has this share of the natural speed. */
static const double rising_tolerances = 30, clear_speed_share = 0.03;
static const double guard_tolerances = 10;

tangent_contacts *tangent_contacts_new(pool *pool, tangent_flow *tangent, contacts *contacts) {
  long m = tangent->ws->m;
  long width = tangent->width;
  node_list roots = {0};
  struct pool *scratch = workspace_scratch(tangent->ws);
  for (int i = 0; i < contacts->count; i++)
    nodes_append(scratch, &roots, (node[]){contacts->live[i].limit, contacts->live[i].static_limit}, 2);
  tangent_contacts made = {pool,
                           tangent,
                           contacts,
                           tangent_explicit_differential(tangent, roots),
                           .branches = NEW(pool, branch, contacts->count),
                           .is_shared = NEW(pool, bool, contacts->count),
                           .softness = NEW(pool, double, contacts->count),
                           .limit_rows = NEW(pool, double, roots.count *width),
                           .along = NEW(pool, double, m),
                           .is_picked = NEW(pool, bool, m),
                           .motions = NEW(pool, double, m *width),
                           .springs = NEW(pool, double, m *width),
                           .forces = NEW(pool, double, m *width),
                           .eta = NEW(pool, double, m),
                           .nulls = NEW(pool, double, m)};
  contacts->is_differentiated = true;
  return CLONE(pool, tangent_contacts, &made, 1);
}

/* x += G^T forces, and out += G x, for rows of this width. */
static void add_pushes(const contacts *contacts, const double *forces, long width, double *x) {
  const entry_list *entries = &contacts->ws->model->live.jacobian;
  for (int k = 0; k < entries->count; k++)
    add_scaled(x + entries->items[k].column * width, contacts->G[k], forces + entries->items[k].row * width, width);
}

static void add_motions(const contacts *contacts, const double *x, long width, double *out) {
  const entry_list *entries = &contacts->ws->model->live.jacobian;
  for (int k = 0; k < entries->count; k++)
    add_scaled(out + entries->items[k].row * width, contacts->G[k], x + entries->items[k].column * width, width);
}

/* Adds to the results, and to the motions, what the force in the first n spare rows does on the lasting constraints. */
static void respond(tangent_contacts *self) {
  tangent_flow *tangent = self->tangent;
  long positions = tangent->ws->n * tangent->width;
  long rows = tangent->ws->m * tangent->width;
  ZERO(tangent->spare + positions, rows);
  tangent_solve(tangent, tangent->spare);
  add_scaled(tangent->results, 1, tangent->spare, positions);
  add_scaled(tangent->z, -1, tangent->spare + positions, rows);
  add_motions(self->contacts, tangent->spare, tangent->width, self->motions);
}

/* As G turns, the `nulls` come to apply a force, and the springs are stretched. */
static bool turn(tangent_contacts *self) {
  tangent_flow *tangent = self->tangent;
  const workspace *ws = tangent->ws;
  long positions = ws->n * tangent->width;
  long rows = ws->m * tangent->width;
  add_pushes(self->contacts, self->eta, 1, ZERO(tangent->column, ws->n + ws->m));
  if (!tangent_turn(tangent, self->nulls, tangent_solve_one(tangent, tangent->column))) return false;
  dynamics_publish(tangent->flow->dynamics);
  COPY(self->springs, tangent->spare + positions, rows);
  respond(self);
  ZERO(tangent->spare, positions + rows);
  add_scaled(tangent->spare + positions, -1, self->springs, rows);
  tangent_solve(tangent, tangent->spare);
  add_motions(self->contacts, tangent->spare, tangent->width, self->springs);
  return true;
}

/* Adds to the rows of the limits what those of the results do. */
static void add_loads(tangent_contacts *self) {
  const contacts *contacts = self->contacts;
  long width = self->tangent->width;
  for (int k = 0; k < contacts->slopes.count; k++) {
    entry each = contacts->slopes.items[k];
    add_scaled(self->limit_rows + each.row * width, contacts->slope_values[k],
               self->tangent->results + each.column * width, width);
  }
}

/* The caller has filled the motions, the nulls and the limits' rows. */
static bool answer(tangent_contacts *self, problem_kind kind) {
  tangent_flow *tangent = self->tangent;
  const problem *problem = &self->contacts->problem;
  const dynamics *dynamics = tangent->flow->dynamics;
  long rows = tangent->ws->m * tangent->width;
  bool turns = kind == OF_LOADS && dynamics->plan.redundant;
  ZERO(self->eta, tangent->ws->m);
  ZERO(self->springs, rows);
  for (const island *each = problem->islands.items; each < END_OF(problem->islands); each++)
    turns |= tangent_island_prepare(self, each, kind) && kind != OF_RESPONSE;
  if (!tangent_factor(tangent, dynamics->plan.basis) || (turns && !turn(self))) return false;
  if (problem->has_limits && !tangent_least_lasting(tangent)) return false;
  add_loads(self);
  ZERO(self->forces, rows);
  for (const island *each = problem->islands.items; each < END_OF(problem->islands); each++)
    if (!tangent_island_solve(self, each)) return false;
  add_pushes(self->contacts, self->forces, tangent->width, ZERO(tangent->spare, tangent->ws->n * tangent->width));
  respond(self);
  add_scaled(tangent->z, 1, self->forces, rows);
  return all_finite(tangent->results, (int)(dynamics->result_count * tangent->width));
}

bool tangent_contacts_load(tangent_contacts *self) {
  tangent_flow *tangent = self->tangent;
  dynamics *dynamics = tangent->flow->dynamics;
  int m = tangent->ws->m;
  if (!contacts_solve_loads(self->contacts)) return false;
  const double *shared = self->contacts->problem.results + dynamics->result_count - m;
  add_scaled(COPY(self->nulls, shared, m), -1, dynamics->z, m);
  COPY(dynamics->z, shared, m);
  dynamics_publish(dynamics);
  differential_run(self->limits, tangent->ws->x, self->limit_rows);
  ZERO(self->motions, m * tangent->width);
  return answer(self, OF_LOADS);
}

bool tangent_contacts_respond(tangent_contacts *self) {
  tangent_flow *tangent = self->tangent;
  dynamics *dynamics = tangent->flow->dynamics;
  if (!dynamics_accelerate(dynamics) || !contacts_solve_loads(self->contacts)) return false;
  ZERO(dynamics->results, dynamics->result_count);
  dynamics_publish(dynamics);
  ZERO(self->limit_rows, self->limits->count * tangent->width);
  ZERO(self->motions, tangent->ws->m * tangent->width);
  return answer(self, OF_RESPONSE);
}

const double *tangent_contacts_impulses(const tangent_contacts *self) { return self->contacts->problem.results; }

bool tangent_contacts_bounces(const tangent_contacts *self, int contact) {
  const contact_state *state = &self->contacts->states[contact];
  return state->is_member && state->may_bounce && fabs(state->speed) > state->speed_tolerance;
}

bool tangent_contacts_strike(tangent_contacts *self, const double *rates) {
  tangent_flow *tangent = self->tangent;
  const contacts *contacts = self->contacts;
  workspace *ws = tangent->ws;
  dynamics *dynamics = tangent->flow->dynamics;
  if (contacts->problem.damped >= 0)
    fail_at(pool_trap(self->pool), CDAE_ERROR_SOLVER, contacts->written[contacts->problem.damped].label.place,
            "at t = %.9g, sensitivities cannot pass the impact on `%s`, which must bounce less than `bounce` asks\n"
            "lower `bounce`, until the impact gains no energy by Newton's law",
            ws->x[0], contacts->written[contacts->problem.damped].label.name);
  for (int i = 0; i < dynamics->result_count; i++) ws->slopes[i] *= impulse_scale;
  differential_run(self->limits, ws->x, self->limit_rows);
  for (long i = 0; i < self->limits->count * tangent->width; i++) self->limit_rows[i] /= impulse_scale;
  dynamics_publish(dynamics);
  ZERO(self->nulls, ws->m);
  add_motions(contacts, tangent->results, tangent->width, COPY(self->motions, rates, ws->m * tangent->width));
  return answer(self, OF_IMPACT);
}

void tangent_contacts_measure(tangent_contacts *self) {
  contacts *contacts = self->contacts;
  workspace *ws = self->tangent->ws;
  contacts_measure(contacts);
  if (!contacts->any_closed) return;
  differential_run(self->limits, ws->x, self->limit_rows);
  kernel_run(contacts->slope_kernel, ws->x, contacts->slope_values);
  add_loads(self);
}

/* As contacts_weigh. A redundant contact at the edge of its cone changes only when it can no longer be kept still. */
static void guard_margin(tangent_contacts *self, int index, contact_guard *guard) {
  const tangent_flow *tangent = self->tangent;
  const contact *own = &self->contacts->written[index];
  const contact_state *state = &self->contacts->states[index];
  const double *z = tangent->ws->z + own->row;
  long width = tangent->width;
  double force = length_of(z, own->rows);
  bool is_friction = own->kind == CONTACT_FRICTION;
  bool is_relieved = tangent->flow->dynamics->share && self->is_shared[index] && self->branches[index] != HELD;
  guard->value = is_friction ? self->limits->values[2 * index + 1] - force : own->side * *z;
  guard->near = guard_tolerances * state->tolerance;
  guard->least_rate = guard->near * tangent->flow->scales->rate;
  ZERO(guard->row, width);
  if (is_friction && !is_relieved) COPY(guard->row, self->limit_rows + (2L * index + 1) * width, width);
  for (long k = 0; k < own->rows; k++) {
    double inward = !is_friction ? own->side : force > 0 ? -z[k] / force : 0;
    if (is_relieved)
      add_scaled(guard->row, -inward / state->mobility, self->motions + (own->row + k) * width, width);
    else
      add_scaled(guard->row, inward, tangent->z + (own->row + k) * width, width);
  }
}

bool tangent_contacts_guard(tangent_contacts *self, int index, contact_guard *guard) {
  const contacts *contacts = self->contacts;
  const flow *flow = self->tangent->flow;
  const contact *own = &contacts->written[index];
  const contact_state *state = &contacts->states[index];
  if (contacts->closed[index] != 0) {
    guard_margin(self, index, guard);
    return true;
  }
  bool on_positions = model_is_holonomic(flow->ws->model, own->row);
  double rtol = flow->options->rtol;
  guard->strikes = on_positions;
  guard->stops = own->kind == CONTACT_FRICTION;
  guard->near = on_positions ? state->gap_tolerance : guard_tolerances * state->speed_error;
  guard->least_rate = flow->scales->rate * (on_positions ? state->gap_error * smaller(rising_tolerances / sqrt(rtol),
                                                                                      clear_speed_share / rtol)
                                                         : guard->near);
  return own->kind == CONTACT_FRICTION ? contacts_slips(contacts, index) : flow->ws->enabled[index] != 0;
}
