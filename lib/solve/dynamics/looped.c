/* The dynamics of a large tree, which is not written out. Its only rows are those that keep quaternions units. */
#include "solve/dynamics/dynamics.h"
#include "solve/dynamics/link_loops.h"

typedef struct {
  dynamics dynamics;
  pose *pose;
  link_loops *loops;
  kernel *forces, *state_rates; /* the latter is NULL without states */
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

static int ball_of_row(const workspace *ws, int row) { return ws->model->reduction->tree->balls_of_rows[row]; }

static bool accelerate(dynamics *dynamics) {
  looped *self = (looped *)dynamics;
  workspace *ws = dynamics->ws;
  double *a = dynamics->results;
  kernel_run(self->forces, ws->x, a);
  link_loops_move(self->loops, ws->y);
  solve_in_place(self, self->pose->added_masses, a, true);
  for (int j = 0; j < ws->m; j++) {
    int first = ball_of_row(ws, j);
    versor rate = versor_at(ws->y + ws->n + first);
    for (int i = first; i < first + 4; i++) a[i] -= versor_dot(rate, rate) * ws->y[i];
  }
  if (self->state_rates) {
    COPY(ws->slopes, a, ws->n);
    kernel_run(self->state_rates, ws->x, a + ws->n);
  }
  return all_finite(a, ws->size - ws->n);
}

static void solve_stiff(dynamics *dynamics, double *added, double *x) {
  looped *self = (looped *)dynamics;
  for (int i = 0; i < dynamics->nv; i++) added[i] += self->pose->added_masses[i];
  solve_in_place(self, added, x, false);
}

static bool solve(dynamics *dynamics, double *x) {
  looped *self = (looped *)dynamics;
  const workspace *ws = dynamics->ws;
  link_loops_move(self->loops, ws->y);
  solve_in_place(self, self->pose->added_masses, x, false);
  for (int j = 0; j < ws->m; j++)
    for (int first = ball_of_row(ws, j), i = first; i < first + 4; i++) x[i] += x[ws->n + j] * ws->y[i];
  ZERO(x + ws->n, ws->m);
  return all_finite(x, ws->n);
}

static const double *project(dynamics *dynamics) {
  workspace *ws = dynamics->ws;
  for (int j = 0; j < ws->m; j++) {
    double *q = ws->y + ball_of_row(ws, j), *v = q + ws->n;
    double length = sqrt(versor_dot(versor_at(q), versor_at(q)));
    for (int i = 0; i < 4; i++) q[i] /= length;
    double outward = versor_dot(versor_at(q), versor_at(v));
    for (int i = 0; i < 4; i++) v[i] -= outward * q[i];
    ws->violation[j] = (versor_dot(versor_at(q), versor_at(q)) - 1) / 2;
    ws->violation_rate[j] = versor_dot(versor_at(q), versor_at(v));
  }
  return all_finite(ws->violation, 2 * ws->m) ? ws->y : NULL;
}

static bool choose(dynamics *dynamics, int most, bool prefer_kept) {
  (void)most, (void)prefer_kept;
  looped *self = (looped *)dynamics;
  workspace *ws = dynamics->ws;
  workspace_dynamics(ws);
  workspace_mass_diagonal(ws, dynamics->plan.weights);
  for (int j = 0; j < ws->m; j++)
    dynamics->pivots[j] = ws->settings[ws->model->settings.kept + j] = dynamics->plan.independent[j] =
        dynamics->plan.basis[j] = true;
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
  return false;
}

static void keep_multipliers(dynamics *dynamics) { (void)dynamics; }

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
  dynamics->plan.rank = ws->m;
  dynamics->plan.definite = true;
  dynamics->choose = choose;
  dynamics->solve = solve;
  dynamics->solve_stiff = solve_stiff;
  dynamics->accelerate = accelerate;
  dynamics->least_multipliers = keep_multipliers;
  dynamics->project = project;
  return dynamics;
}
