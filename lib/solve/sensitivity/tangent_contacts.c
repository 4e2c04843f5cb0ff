/* With w = W z + b, the forces z and the motions w of a cone's rows change as its branch says:
 *   free      dz = 0
 *   held      dw = 0
 *   slipping  dz = e dL, with e along z; in an impact, z also turns against dw
 *   full      a stuck friction at its limit, which redundant others relieve: dz = e dL along e, and held across it.
 * Where held rows are redundant, their least forces are those of equal springs on a small motion: z = G u. So the held
 * part of dz is dG u + G du. The motion is u = M^-1 G^T eta, and the rows that are picked as independent have an eta.
 */
#include "solve/sensitivity/tangent_contacts.h"

#include "linear/dense.h"
#include "solve/contact/internal.h"

static const double null_force = 1e-10;    /* of an island's largest: what counts as no force, or as none to spare */
static const double null_response = 1e-10; /* of an island's largest entry of W: a smaller pivot is redundant */

/* A bounce is too slow to be told from its neighbours if it rises by fewer than this many tolerances, squared; but not
 * if it has this share of the natural speed. */
static const double rising_tolerances = 30, clear_speed_share = 0.03;
static const double guard_tolerances = 10;

typedef enum { FREE, HELD, SLIPPING, FULL } branch;
typedef enum { OF_LOADS, OF_RESPONSE, OF_IMPACT } problem_kind;

struct tangent_contacts {
  pool *pool;
  tangent_flow *tangent;
  contacts *contacts;
  differential *limits;

  /* Of each contact. */
  branch *branches;
  bool *is_shared;    /* it lies in a redundant island */
  double *softness;   /* of a full or slipping one: its force across e, for a unit of G u or of -w */
  double *limit_rows; /* the sliding limit's and the static one's, with the results as constants */

  /* Of each constraint row. */
  double *along;                      /* e */
  bool *is_picked;                    /* by its place among the members */
  double *motions, *springs, *forces; /* rows of w, of G u at a constant eta, and of the answer */
  double *eta, *nulls;

  double_list work;
  int_list pivots;
};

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
  return CLONE(pool, tangent_contacts, &made, 1);
}

static void classify(tangent_contacts *self, const island *island, int index, problem_kind kind) {
  const contacts *contacts = self->contacts;
  const contact *own = &contacts->written[index];
  const contact_state *state = &contacts->states[index];
  const double *z = contacts->problem.z + state->place;
  const double *w = contacts->problem.w + state->place;
  double least = null_force * largest_size(contacts->problem.z + island->first, island->size);
  double force = length_of(z, own->rows);
  double speed = length_of(w, own->rows);
  double limit = contacts_limit(contacts, index, state->is_static);
  branch found = state->law == LAW_HOLD || force > least ? HELD : FREE;
  if (state->law == LAW_STICK && limit > least) found = force >= limit - least ? FULL : HELD;
  if (state->law == LAW_SLIP || (state->law == LAW_STICK && kind == OF_IMPACT && speed > state->speed_tolerance))
    found = SLIPPING;
  self->branches[index] = found;
  self->is_shared[index] = kind == OF_LOADS && island->is_redundant && state->law != LAW_SLIP;
  self->softness[index] = found != SLIPPING ? 1 : kind == OF_IMPACT ? force / speed : 0;
  for (int k = 0; k < own->rows; k++)
    self->along[own->row + k] = state->law == LAW_SLIP ? -contacts->problem.heading[state->place + k]
                                : found == SLIPPING    ? -w[k] / speed
                                : force > 0            ? z[k] / force
                                                       : 0;
}

/* Two square matrices of an island, row by row: H projects onto what is held, and A across e where it slips. */
static void find_projectors(const tangent_contacts *self, const island *island, double *H, double *A) {
  const contacts *contacts = self->contacts;
  long size = island->size;
  ZERO(H, size * size);
  ZERO(A, size * size);
  for (int k = island->first_cone; k < island->first_cone + island->cone_count; k++) {
    int index = contacts->problem.owners.items[k];
    const double *e = self->along + contacts->written[index].row;
    branch own = self->branches[index];
    double *block = (own == SLIPPING ? A : H) + (contacts->states[index].place - island->first) * (size + 1);
    for (long i = 0, rows = contacts->written[index].rows; i < rows && own != FREE; i++)
      for (long j = 0; j < rows; j++) block[i * size + j] = (i == j) - (own == HELD ? 0 : e[i] * e[j]);
  }
}

static double *multiply(long size, const double *a, const double *b, double *product) {
  ZERO(product, size * size);
  for (long i = 0; i < size; i++)
    for (long k = 0; k < size; k++)
      if (a[i * size + k] != 0) rows_add(product + i * size, a[i * size + k], b + k * size, size);
  return product;
}

/* The matrices of an island, in the work. W is over its largest entry, `unit`. */
typedef struct {
  long size;
  double unit;
  double *H, *A, *W, *HW, *HWH, *rest;
} matrices;

static matrices find_matrices(tangent_contacts *self, const island *island) {
  long size = island->size;
  long square = size * size;
  RESERVE(self->pool, self->work, 10 * square + 2 * size * self->tangent->width);
  RESERVE(self->pool, self->pivots, 2 * size);
  double *at = self->work.items;
  const double *W = self->contacts->problem.W.items + island->matrix;
  matrices made = {size,
                   larger(largest_size(W, (int)square), DBL_MIN),
                   at,
                   at + square,
                   at + 2 * square,
                   at + 3 * square,
                   at + 4 * square,
                   at + 5 * square};
  find_projectors(self, island, made.H, made.A);
  for (long i = 0; i < square; i++) made.W[i] = W[i] / made.unit;
  multiply(size, multiply(size, made.H, made.W, made.HW), made.H, made.HWH);
  return made;
}

/* Picks the independent held rows, and finds their eta. Returns whether any held row is redundant. */
static bool find_springs(tangent_contacts *self, const island *island) {
  const contacts *contacts = self->contacts;
  const problem *problem = &contacts->problem;
  matrices own = find_matrices(self, island);
  long size = own.size;
  bool *is_picked = ZERO(self->is_picked + island->first, size);
  int rank = dense_pick_columns(COPY(own.rest, own.HWH, size * size), size, (int)size, null_response, (int)size,
                                self->pivots.items);
  for (int k = 0; k < rank; k++) is_picked[self->pivots.items[k]] = true;
  double held = 0;
  double *eta = ZERO(own.rest + size * size, size);
  for (long i = 0; i < size; i++) {
    held += own.H[i * size + i];
    for (long j = 0; j < size; j++) {
      own.rest[j * size + i] = is_picked[i] && is_picked[j] ? own.HWH[i * size + j] : i == j;
      eta[i] += is_picked[i] ? own.H[i * size + j] * problem->z[island->first + j] : 0;
    }
  }
  if (rank > held - 0.5 || !dense_factor(size, own.rest, self->pivots.items)) return false;
  dense_substitute(size, own.rest, self->pivots.items, eta, 1);
  double *stretches = ZERO(own.rest, size);
  for (long i = 0; i < size; i++)
    for (long j = 0; j < size; j++) {
      self->eta[problem->rows.items[island->first + i]] += own.H[i * size + j] * eta[j] / own.unit;
      stretches[i] += own.HW[j * size + i] * eta[j];
    }
  for (int k = island->first_cone; k < island->first_cone + island->cone_count; k++) {
    int index = problem->owners.items[k];
    int place = contacts->states[index].place;
    double force = length_of(problem->z + place, contacts->written[index].rows);
    if (self->branches[index] == FULL)
      self->softness[index] =
          force / larger(length_of(stretches + place - island->first, contacts->written[index].rows), force);
  }
  return true;
}

/* x += G^T forces, and out += G x, for rows of this width. */
static void add_pushes(const contacts *contacts, const double *forces, long width, double *x) {
  const entry_list *entries = &contacts->ws->model->live.jacobian;
  for (int k = 0; k < entries->count; k++)
    rows_add(x + entries->items[k].column * width, contacts->G[k], forces + entries->items[k].row * width, width);
}

static void add_motions(const contacts *contacts, const double *x, long width, double *out) {
  const entry_list *entries = &contacts->ws->model->live.jacobian;
  for (int k = 0; k < entries->count; k++)
    rows_add(out + entries->items[k].row * width, contacts->G[k], x + entries->items[k].column * width, width);
}

/* Adds to the results, and to the motions, what the force in the first n spare rows does on the lasting constraints. */
static void respond(tangent_contacts *self) {
  tangent_flow *tangent = self->tangent;
  long positions = tangent->ws->n * tangent->width;
  long rows = tangent->ws->m * tangent->width;
  ZERO(tangent->spare + positions, rows);
  tangent_solve(tangent, tangent->spare);
  rows_add(tangent->results, 1, tangent->spare, positions);
  rows_add(tangent->z, -1, tangent->spare + positions, rows);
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
  rows_add(tangent->spare + positions, -1, self->springs, rows);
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
    rows_add(self->limit_rows + each.row * width, contacts->slope_values[k],
             self->tangent->results + each.column * width, width);
  }
}

/* Two equations for row i of a cone, in the answer c and the change of eta; `system` and `sides` lie column by column:
 *   c - s H W H eta - e D c + s A W c = s H (G u) + e dL - s A w - (dz so far, unless it slips)
 *   H W c = -H w, if the row is picked; else eta = 0. */
static void pose_row(const tangent_contacts *self, const island *island, const matrices *own, int index, long i,
                     double *system, double *sides) {
  const contacts *contacts = self->contacts;
  const problem *problem = &contacts->problem;
  const int *rows = problem->rows.items + island->first;
  const contact_state *state = &contacts->states[index];
  const bool *is_picked = self->is_picked + island->first;
  long size = own->size, width = self->tangent->width;
  double soft = self->softness[index];
  double e = self->branches[index] >= SLIPPING ? self->along[rows[i]] : 0;
  const double *D =
      problem->has_limits ? problem->D.items + island->matrix + (state->place - island->first) * size : NULL;
  for (long j = 0; j < size; j++) {
    double turned = 0;
    for (long k = 0; k < size && self->branches[index] == SLIPPING; k++)
      turned += own->A[i * size + k] * own->W[k * size + j];
    system[j * 2 * size + i] = (i == j) - (D ? e * D[j] : 0) + soft * own->unit * turned;
    system[(size + j) * 2 * size + i] = is_picked[j] ? -soft * own->HWH[i * size + j] : 0;
    system[j * 2 * size + size + i] = is_picked[i] ? own->HW[i * size + j] : 0;
    system[(size + j) * 2 * size + size + i] = !is_picked[i] && i == j;
  }
  for (long d = 0; d < width; d++) {
    double *side = sides + d * 2 * size;
    side[i] = e * self->limit_rows[(2L * index + state->is_static) * width + d];
    if (self->branches[index] != SLIPPING) side[i] -= self->tangent->z[rows[i] * width + d];
    side[size + i] = 0;
    for (long j = 0; j < size; j++) {
      double motion = self->motions[rows[j] * width + d];
      side[i] += soft * (own->H[i * size + j] * self->springs[rows[j] * width + d] - own->A[i * size + j] * motion);
      if (is_picked[i]) side[size + i] -= own->H[i * size + j] * motion / own->unit;
    }
  }
}

static bool solve_island(tangent_contacts *self, const island *island) {
  const contacts *contacts = self->contacts;
  const problem *problem = &contacts->problem;
  matrices own = find_matrices(self, island);
  long size = own.size, width = self->tangent->width;
  double *sides = own.rest + 4 * size * size;
  for (int k = island->first_cone; k < island->first_cone + island->cone_count; k++) {
    int index = problem->owners.items[k];
    for (int i = 0; i < contacts->written[index].rows; i++)
      pose_row(self, island, &own, index, contacts->states[index].place - island->first + i, own.rest, sides);
  }
  if (!dense_factor(2 * size, own.rest, self->pivots.items)) return false;
  dense_substitute(2 * size, own.rest, self->pivots.items, sides, width);
  for (long i = 0; i < size; i++)
    for (long d = 0; d < width; d++)
      self->forces[problem->rows.items[island->first + i] * width + d] = sides[d * 2 * size + i];
  return true;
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
  for (const island *each = problem->islands.items; each < END_OF(problem->islands); each++) {
    for (int k = each->first_cone; k < each->first_cone + each->cone_count; k++)
      classify(self, each, problem->owners.items[k], kind);
    turns |= find_springs(self, each) && kind != OF_RESPONSE;
  }
  if (!tangent_factor(tangent, dynamics->plan.basis) || (turns && !turn(self))) return false;
  if (problem->has_limits && !tangent_least_lasting(tangent)) return false;
  add_loads(self);
  ZERO(self->forces, rows);
  for (const island *each = problem->islands.items; each < END_OF(problem->islands); each++)
    if (!solve_island(self, each)) return false;
  add_pushes(self->contacts, self->forces, tangent->width, ZERO(tangent->spare, tangent->ws->n * tangent->width));
  respond(self);
  rows_add(tangent->z, 1, self->forces, rows);
  return all_finite(tangent->results, (int)(dynamics->result_count * tangent->width));
}

bool tangent_contacts_load(tangent_contacts *self) {
  tangent_flow *tangent = self->tangent;
  dynamics *dynamics = tangent->flow->dynamics;
  int m = tangent->ws->m;
  if (!contacts_solve_loads(self->contacts)) return false;
  const double *shared = self->contacts->problem.results + dynamics->result_count - m;
  rows_add(COPY(self->nulls, shared, m), -1, dynamics->z, m);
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
      rows_add(guard->row, -inward / state->mobility, self->motions + (own->row + k) * width, width);
    else
      rows_add(guard->row, inward, tangent->z + (own->row + k) * width, width);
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
  guard->near = on_positions ? state->gap_tolerance : guard_tolerances * state->speed_tolerance;
  guard->least_rate = guard->near * flow->scales->rate *
                      (on_positions ? smaller(rising_tolerances / sqrt(rtol), clear_speed_share / rtol) : 1);
  return own->kind == CONTACT_FRICTION ? contacts_slips(contacts, index) : flow->ws->enabled[index] != 0;
}
