/* The dynamics of a large tree, which is not written out. Its only rows are those that keep quaternions units, and
 * stops: limits and frictions on single joints.
 *
 * A closed stop locks its joint, which is to give it an endless mass of its own. With a mass that is merely far beyond
 * all digits, the recursion needs no change, and that mass times the joint's acceleration is the force that holds it.
 */
#include "solve/dynamics/dynamics.h"
#include "solve/dynamics/link_loops.h"

static const double lock_ratio = 0x1p100; /* to the joint's entry of M */

typedef struct {
  int row, coordinate;
  double slope; /* its entry of G */
} stop;

typedef struct {
  dynamics dynamics;
  pose *pose;
  link_loops *loops;
  kernel *forces, *state_rates; /* the latter is NULL without states */
  kernel *slips;                /* NULL without stops */
  LIST(stop) stops, locks;      /* the second are the independent ones */
  double *added;                /* room for a mass on each coordinate */
  int_list balls;               /* rows */
  int_list plain;               /* the coordinates of no link */
  int unresisted;               /* as link_loops_solve gives it */
} looped;

static void solve_in_place(looped *self, const double *added, double *x, bool needs) {
  self->unresisted = link_loops_solve(self->loops, self->dynamics.ws->y, added, x, needs);
  for (const int *i = self->plain.items; i < END_OF(self->plain); i++) {
    if (added[*i] == 0) self->unresisted = *i;
    x[*i] /= added[*i];
  }
}

static double lock_mass(const looped *self, const stop *lock) {
  return lock_ratio * self->dynamics.plan.weights[lock->coordinate];
}

/* The model's own masses, and the locks. */
static const double *all_added(looped *self) {
  if (self->locks.count == 0) return self->pose->added_masses;
  COPY(self->added, self->pose->added_masses, self->dynamics.nv);
  for (const stop *each = self->locks.items; each < END_OF(self->locks); each++)
    self->added[each->coordinate] = lock_mass(self, each);
  return self->added;
}

static int ball_of_row(const workspace *ws, int row) { return ws->model->reduction->tree->balls_of_rows[row]; }

static bool accelerate(dynamics *dynamics) {
  looped *self = (looped *)dynamics;
  workspace *ws = dynamics->ws;
  double *a = dynamics->results;
  kernel_run(self->forces, ws->x, a);
  link_loops_move(self->loops, ws->y);
  solve_in_place(self, all_added(self), a, true);
  if (self->slips) kernel_run(self->slips, ws->x, dynamics->z);
  for (const stop *each = self->locks.items; each < END_OF(self->locks); each++) {
    dynamics->z[each->row] = -lock_mass(self, each) * a[each->coordinate] / each->slope;
    a[each->coordinate] = 0;
  }
  for (const int *j = self->balls.items; j < END_OF(self->balls); j++) {
    int first = ball_of_row(ws, *j);
    versor rate = versor_at(ws->y + ws->n + first);
    for (int i = first; i < first + 4; i++) a[i] -= versor_dot(rate, rate) * ws->y[i];
  }
  if (self->state_rates) {
    COPY(ws->slopes, a, ws->n);
    COPY(ws->z, dynamics->z, ws->m);
    kernel_run(self->state_rates, ws->x, a + ws->n);
  }
  return all_finite(a, ws->size - ws->n);
}

static void solve_stiff(dynamics *dynamics, double *added, double *x) {
  looped *self = (looped *)dynamics;
  const double *own = all_added(self);
  for (int i = 0; i < dynamics->nv; i++) added[i] += own[i];
  solve_in_place(self, added, x, false);
}

static void solve_open(dynamics *dynamics, double *x) {
  looped *self = (looped *)dynamics;
  solve_in_place(self, self->pose->added_masses, x, false);
}

static bool solve(dynamics *dynamics, double *x) {
  looped *self = (looped *)dynamics;
  const workspace *ws = dynamics->ws;
  link_loops_move(self->loops, ws->y);
  for (const stop *each = self->locks.items; each < END_OF(self->locks); each++)
    x[each->coordinate] += lock_mass(self, each) * x[ws->n + each->row] / each->slope;
  solve_in_place(self, all_added(self), x, false);
  for (const int *j = self->balls.items; j < END_OF(self->balls); j++)
    for (int first = ball_of_row(ws, *j), i = first; i < first + 4; i++) x[i] += x[ws->n + *j] * ws->y[i];
  ZERO(x + ws->n, ws->m);
  return all_finite(x, ws->n);
}

static void project_locks(const looped *self) {
  workspace *ws = self->dynamics.ws;
  workspace_constraints(ws);
  for (const stop *each = self->locks.items; each < END_OF(self->locks); each++) {
    ws->y[each->coordinate] -= ws->violation[each->row] / each->slope;
    ws->y[ws->n + each->coordinate] -= ws->violation_rate[each->row] / each->slope;
  }
  workspace_constraints(ws);
}

static const double *project(dynamics *dynamics) {
  const looped *self = (looped *)dynamics;
  workspace *ws = dynamics->ws;
  if (self->locks.count)
    project_locks(self);
  else
    ZERO(ws->violation, 2 * ws->m);
  for (const int *j = self->balls.items; j < END_OF(self->balls); j++) {
    double *q = ws->y + ball_of_row(ws, *j), *v = q + ws->n;
    double length = sqrt(versor_dot(versor_at(q), versor_at(q)));
    for (int i = 0; i < 4; i++) q[i] /= length;
    double outward = versor_dot(versor_at(q), versor_at(v));
    for (int i = 0; i < 4; i++) v[i] -= outward * q[i];
    ws->violation[*j] = (versor_dot(versor_at(q), versor_at(q)) - 1) / 2;
    ws->violation_rate[*j] = versor_dot(versor_at(q), versor_at(v));
  }
  return all_finite(ws->violation, 2 * ws->m) ? ws->y : NULL;
}

/* Each joint is locked by one of its closed stops: a limit, or else a friction. Returns whether those have changed. */
static bool choose_locks(looped *self) {
  workspace *ws = self->dynamics.ws;
  plan *plan = &self->dynamics.plan;
  bool *is_locked = NEW(workspace_scratch(ws), bool, ws->n);
  bool changed = false;
  self->locks.count = 0;
  for (int limits = 1; limits >= 0; limits--)
    for (const stop *each = self->stops.items; each < END_OF(self->stops); each++) {
      if (model_is_holonomic(ws->model, each->row) != limits) continue;
      bool locks = ws->active[each->row] != 0 && !is_locked[each->coordinate];
      changed |= locks != plan->independent[each->row];
      plan->independent[each->row] = locks;
      is_locked[each->coordinate] |= locks;
      if (locks) self->locks.items[self->locks.count++] = *each;
    }
  plan->rank = self->balls.count + self->locks.count;
  plan->redundant = ws->m - ws->inactive - plan->rank;
  return changed;
}

static bool choose(dynamics *dynamics, int most, bool prefer_kept) {
  (void)most, (void)prefer_kept;
  looped *self = (looped *)dynamics;
  workspace *ws = dynamics->ws;
  workspace_dynamics(ws);
  workspace_mass_diagonal(ws, dynamics->plan.weights);
  bool changed = choose_locks(self);
  for (const int *j = self->balls.items; j < END_OF(self->balls); j++)
    dynamics->plan.independent[*j] = dynamics->plan.basis[*j] = true;
  for (int j = 0; j < ws->m; j++) {
    dynamics->pivots[j] = 1;
    ws->settings[ws->model->settings.kept + j] = dynamics->plan.independent[j];
  }
  workspace_settings_changed(ws);
  link_loops_align(self->loops, ws->y);
  accelerate(dynamics);
  bool *marks = NEW(workspace_scratch(ws), bool, ws->n);
  if (self->unresisted >= 0) {
    marks[self->unresisted] = true;
    plan_refuse_undetermined(ws->scratch, ws, marks);
  }
  for (const int *i = self->plain.items; i < END_OF(self->plain); i++)
    if (self->pose->added_masses[*i] < 0) plan_warn_of_negative_mass(dynamics->log, ws, *i);
  return changed;
}

static void keep_multipliers(dynamics *dynamics) { (void)dynamics; }

static void sort_rows(pool *pool, looped *self) {
  workspace *ws = self->dynamics.ws;
  const entry_list *jacobian = &ws->model->live.jacobian;
  for (int j = 0; j < ws->m; j++)
    if (ball_of_row(ws, j) != DROPPED) PUSH(pool, self->balls, j);
  for (const entry *each = jacobian->items; each < END_OF(*jacobian); each++)
    if (ball_of_row(ws, each->row) == DROPPED)
      PUSH(pool, self->stops, (stop){each->row, each->column, graph_value(ws->graph, each->value)});
  if (self->stops.count == 0) return;
  RESERVE(pool, self->locks, self->stops.count);
  self->added = NEW(pool, double, ws->n);
  self->slips = workspace_kernel(ws, pool, ws->model->slips, ws->m, false);
}

dynamics *looped_new(pool *pool, scales *scales, run_log *log) {
  workspace *ws = scales->ws;
  const cdae_model *model = ws->model;
  looped *made = NEW(pool, looped, 1);
  *made = (looped){dynamics_make(pool, scales, log), ws->pose, link_loops_new(pool, ws->pose),
                   workspace_kernel(ws, pool, model->live.applied, ws->n, false),
                   .state_rates = model->state_count
                                      ? workspace_kernel(ws, pool, model->state_rates, model->state_count, false)
                                      : NULL};
  for (int i = 0; i < ws->n; i++)
    if (model->mechanism->coordinates.items[i].role == ROLE_PLAIN) PUSH(pool, made->plain, i);
  dynamics *dynamics = &made->dynamics;
  sort_rows(pool, made);
  dynamics->plan.rank = made->balls.count;
  dynamics->plan.definite = true;
  dynamics->choose = choose;
  dynamics->solve = solve;
  dynamics->solve_stiff = solve_stiff;
  dynamics->solve_open = solve_open;
  dynamics->accelerate = accelerate;
  dynamics->least_multipliers = keep_multipliers;
  dynamics->project = project;
  return dynamics;
}
