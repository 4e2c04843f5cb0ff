/* The absolute formulation by a pivoted factorisation. It serves where M is not definite, where a fused kernel would be
 * too long, and for impulses and redundant multipliers. */
#include "solve/dynamics/lagrangian.h"

/* Multipliers apply no force if what is left of G^T z is below this share of its terms. Without a projection the state
 * is off the constraints, where redundant rows only nearly depend on each other. */
static const double null_force_if_projected = 1e-6, null_force_if_drifting = 1e-3;
static const double least_row_entry = 1e-6;     /* share of a row's size that counts as a term, where its G vanishes */
static const double converged_gradient = 1e-15; /* as a share of z: rounding */

void pivoted_prepare(lagrangian *self) {
  workspace *ws = self->dynamics.ws;
  if (!self->with_mass) self->with_mass = saddle_new(self->pool, ws, &ws->model->live.mass);
  if (!self->with_weights) self->with_weights = saddle_new(self->pool, ws, NULL);
}

static bool factor_with_weights(const lagrangian *self, const bool *kept, bool only_holonomic) {
  const workspace *ws = self->dynamics.ws;
  return saddle_factor_rows(self->with_weights, ws->settings + ws->model->settings.weight, kept, only_holonomic);
}

static bool solve_in_place(lagrangian *self) {
  if (!saddle_factor_rows(self->with_mass, self->dynamics.plan.weights, self->dynamics.plan.independent, false))
    return false;
  saddle_solve(self->with_mass);
  return all_finite(self->with_mass->x, self->dynamics.nv + self->dynamics.ws->m);
}

bool pivoted_solve(dynamics *dynamics, double *x) {
  lagrangian *self = (lagrangian *)dynamics;
  pivoted_prepare(self);
  COPY(self->with_mass->x, x, dynamics->nv + dynamics->ws->m);
  bool solved = solve_in_place(self);
  lu_check_memory(self->with_mass->lu);
  COPY(x, self->with_mass->x, dynamics->nv + dynamics->ws->m);
  return solved;
}

static double dot(const double *a, const double *b, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}

/* The pivots show how near a singular position is. A pivoted factorisation has none that can be compared from step to
 * step, so each gets the smallest eigenvalue of G M^-1 G^T, from one more step of inverse iteration. */
static void estimate_pivots(lagrangian *self) {
  const workspace *ws = self->dynamics.ws;
  const double *sizes = self->dynamics.scales->violation;
  double *solved = self->with_mass->x + ws->n;
  ZERO(self->with_mass->x, ws->n);
  for (int j = 0; j < ws->m; j++) solved[j] = self->probe[j] * sizes[j];
  saddle_solve(self->with_mass);
  for (int j = 0; j < ws->m; j++) solved[j] *= sizes[j];
  double growth = sqrt(dot(solved, solved, ws->m));
  double eigenvalue = sqrt(dot(self->probe, self->probe, ws->m)) / growth;
  if (!(growth > 0 && growth <= DBL_MAX)) return;
  for (int j = 0; j < ws->m; j++) {
    self->probe[j] = solved[j] / growth;
    self->dynamics.pivots[j] = eigenvalue;
  }
}

bool pivoted_accelerate(dynamics *dynamics) {
  lagrangian *self = (lagrangian *)dynamics;
  workspace *ws = dynamics->ws;
  int n = ws->n;
  double *x = self->with_mass->x;
  double alpha = ws->settings[ws->model->settings.alpha];
  double beta = ws->settings[ws->model->settings.beta];
  workspace_constraints(ws);
  workspace_dynamics(ws);
  COPY(x, ws->force, n);
  for (int j = 0; j < ws->m; j++)
    x[n + j] = -(ws->bias[j] + 2 * alpha * ws->violation_rate[j] + beta * beta * ws->violation[j]);
  if (!solve_in_place(self)) return false;
  COPY(dynamics->results, x, n);
  for (int j = 0; j < ws->m; j++) dynamics->z[j] = -x[n + j];
  for (int j = 0; j < ws->m && ws->model->mechanism->contacts.count; j++) dynamics->z[j] += ws->slips[j];
  estimate_pivots(self);
  if (ws->model->state_count == 0) return true;
  if (self->rates_use_z) dynamics_least_multipliers(dynamics);
  dynamics_publish(dynamics);
  workspace_dynamics(ws);
  COPY(dynamics->results + n, ws->state_rates, ws->model->state_count);
  return all_finite(ws->state_rates, ws->model->state_count);
}

/* out = N w. The columns of N span the multipliers that apply no force: each is 1 on a redundant row, and on the
 * independent rows whatever cancels that row's force. */
static void times_null_basis(const lagrangian *self, const double *w, double *out) {
  const workspace *ws = self->dynamics.ws;
  const entry_list *jacobian = &ws->model->live.jacobian;
  double *x = ZERO(self->with_weights->x, ws->n + ws->m);
  for (int k = 0; k < jacobian->count; k++) x[jacobian->items[k].column] += ws->jacobian[k] * w[jacobian->items[k].row];
  saddle_solve(self->with_weights);
  for (int j = 0; j < ws->m; j++) out[j] = w[j] - x[ws->n + j];
}

/* out = N^T z */
static void times_null_transpose(const lagrangian *self, const double *z, double *out) {
  const workspace *ws = self->dynamics.ws;
  const entry_list *jacobian = &ws->model->live.jacobian;
  double *x = ZERO(self->with_weights->x, ws->n);
  COPY(x + ws->n, z, ws->m);
  saddle_solve(self->with_weights);
  COPY(out, z, ws->m);
  for (int k = 0; k < jacobian->count; k++)
    out[jacobian->items[k].row] -= ws->jacobian[k] * x[jacobian->items[k].column];
  for (int j = 0; j < ws->m; j++)
    if (self->dynamics.plan.basis[j] || ws->model->mechanism->constraints.items[j].holds == ROW_BY_FORCE) out[j] = 0;
}

/* False where a redundant row has become independent without drifting, as after a start at a dead centre. */
static bool applies_no_force(const lagrangian *self, const double *z) {
  const workspace *ws = self->dynamics.ws;
  const scales *scales = self->dynamics.scales;
  const entry_list *jacobian = &ws->model->live.jacobian;
  double *forces = ZERO(self->before, ws->n);
  double parts = 0;
  for (int k = 0; k < jacobian->count; k++) {
    entry each = jacobian->items[k];
    double part = ws->jacobian[k] * z[each.row] * scales->typical[each.column];
    forces[each.column] += part;
    parts = larger(larger(fabs(part), least_row_entry * fabs(z[each.row]) * scales->violation[each.row]), parts);
  }
  return largest_size(forces, ws->n) <=
         (dynamics_projects(&self->dynamics) ? null_force_if_projected : null_force_if_drifting) * parts;
}

/* Minimises |z - N w| by conjugate gradients. In exact arithmetic they end after one step for each redundant row. */
void pivoted_least_multipliers(dynamics *dynamics) {
  lagrangian *self = (lagrangian *)dynamics;
  int m = dynamics->ws->m;
  if (!dynamics->plan.spare) return;
  workspace_constraints(dynamics->ws);
  if (!factor_with_weights(self, dynamics->plan.basis, false)) return;
  double *z = dynamics->z;
  double *gradient = self->work;
  double *direction = ZERO(gradient + m, m);
  double *change = direction + m;
  double last = INFINITY;
  for (int count = 0; count < 2 * dynamics->plan.spare + 2; count++) {
    times_null_transpose(self, z, gradient);
    double square = dot(gradient, gradient, m);
    if (!(square > converged_gradient * converged_gradient * dot(z, z, m))) return;
    for (int j = 0; j < m; j++) direction[j] = gradient[j] + square / last * direction[j];
    last = square;
    times_null_basis(self, direction, change);
    if (!applies_no_force(self, change)) return;
    double length = dot(z, change, m) / dot(change, change, m);
    for (int j = 0; j < m; j++) z[j] -= length * change[j];
  }
}

bool pivoted_project(lagrangian *self) {
  workspace *ws = self->dynamics.ws;
  double *x = self->with_weights->x;
  for (int rates = 0; rates < 2; rates++) {
    workspace_constraints(ws);
    if (!factor_with_weights(self, self->dynamics.plan.independent, !rates)) return false;
    ZERO(x, ws->n);
    COPY(x + ws->n, rates ? ws->violation_rate : ws->violation, ws->m);
    saddle_solve(self->with_weights);
    for (int i = 0; i < ws->n; i++) ws->y[rates * ws->n + i] -= x[i];
  }
  workspace_constraints(ws);
  return true;
}
