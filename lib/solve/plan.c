#include "solve/plan.h"

#include "solve/fuse.h"

enum { MOST_FUSED = 8, MOST_PROJECTIONS = 10 };

plan *plan_new(pool *pool, scales *scales, const options *options) {
  plant *plant = scales->plant;
  int m = plant->m;
  plan *made = NEW(pool, plan, 1);
  *made = (plan){.pool = pool,
                 .plant = plant,
                 .scales = scales,
                 .options = options,
                 .choice = {.kept = NEW(pool, bool, m), .augmented = NEW(pool, bool, m)},
                 .weights = NEW(pool, double, plant->n),
                 .results = NEW(pool, double, plant->size - plant->n + 2 * m),
                 .spare = NEW(pool, double, plant->size + 2 * m),
                 .noise = NEW(pool, double, 2 * m),
                 .before = NEW(pool, double, 2 * plant->n),
                 .work = NEW(pool, double, 5 * m)};
  made->z = made->results + plant->size - plant->n;
  made->pivots = made->z + m;
  for (int i = 0; i < plant->model->state_count; i++)
    made->rates_use_z |= graph_depends(plant->graph, plant->model->state_rates[i], ON(VAR_MULTIPLIER));
  return made;
}

void plan_prepare_pivoted(plan *plan) {
  if (!plan->with_mass) plan->with_mass = saddle_new(plan->pool, plan->plant, &plan->plant->model->live.mass);
  if (!plan->with_weights) plan->with_weights = saddle_new(plan->pool, plan->plant, NULL);
}

static bool serves(const plan *plan, const fused *fused) {
  size_t m = (size_t)plan->plant->m;
  return fused->choice.definite == plan->choice.definite && fused->feeds_back == options_feed_back(plan->options) &&
         fused->has_projection == form_projects(plan->options->form) && fused->engine == plan->options->engine &&
         memcmp(fused->choice.kept, plan->choice.kept, m) == 0 &&
         memcmp(fused->choice.augmented, plan->choice.augmented, m) == 0;
}

static fused *fuse(plan *plan, pool *scratch) {
  plant *plant = plan->plant;
  pool *own = pool_child(plan->pool);
  fused *made = NEW(own, fused, 1);
  *made = (fused){.pool = own,
                  .choice = plan->choice,
                  .feeds_back = options_feed_back(plan->options),
                  .has_projection = form_projects(plan->options->form),
                  .engine = plan->options->engine};
  made->choice.kept = CLONE(own, bool, plan->choice.kept, plant->m);
  made->choice.augmented = CLONE(own, bool, plan->choice.augmented, plant->m);
  plant->engine.choice = plan->options->engine;
  node_list roots = {0};
  if (plan->choice.definite && !(plan->rates_use_z && plan->choice.rank < plant->m))
    roots = fuse_dynamics(scratch, plant, (fusion){made->choice.kept, made->choice.augmented, made->feeds_back});
  if (roots.count) made->dynamics = plant_kernel(plant, own, roots.items, roots.count, true);
  roots = made->has_projection && plant->m ? fuse_projection(scratch, plant, made->choice.kept) : (node_list){0};
  if (!roots.count) return made;
  tape *projection = tape_build(own, plant->graph, &plant->model->layout, roots.items, roots.count);
  made->projection = kernel_new_beside(own, &plant->engine, projection, made->dynamics);
  return made;
}

/* Moves the kernels for the present choice to the front, and forgets the oldest. */
static void find_kernels(plan *plan, pool *scratch) {
  fused **link = &plan->fused;
  for (int count = 1; *link && !serves(plan, *link) && count < MOST_FUSED; count++) link = &(*link)->next;
  fused *old = *link;
  fused *found = old && serves(plan, old) ? old : fuse(plan, scratch);
  if (old) *link = old->next;
  if (old && old != found) pool_free(old->pool);
  found->next = plan->fused;
  plan->fused = found;
}

bool plan_choose(plan *plan, int most, bool prefer_kept) {
  plant *plant = plan->plant;
  const setting_blocks *blocks = &plant->model->settings;
  pool *scratch = plant_scratch(plant);
  choice made = {.kept = CLONE(scratch, bool, plan->choice.kept, plant->m), .augmented = NEW(scratch, bool, plant->m)};
  choose_rows(scratch, plan->scales, most, prefer_kept, &made);
  bool changed = memcmp(made.kept, plan->choice.kept, (size_t)plant->m) != 0;
  if (prefer_kept && (!changed || made.rank < plan->choice.rank)) return false;
  choose_mass(scratch, plan->scales, &made, plan->weights);
  COPY(plan->choice.kept, made.kept, plant->m);
  COPY(plan->choice.augmented, made.augmented, plant->m);
  plan->choice.rank = made.rank;
  plan->choice.definite = made.definite;

  COPY(plant->settings + blocks->weight, plan->weights, plant->n);
  for (int j = 0; j < plant->m; j++) {
    plant->settings[blocks->kept + j] = made.kept[j];
    plan->noise[j] = 2 * DBL_EPSILON * plan->scales->violation[j];
    plan->noise[plant->m + j] = 4 * DBL_EPSILON * plan->scales->violation_rate[j];
    plan->work[4 * plant->m + j] = 1.5 + sin(j);
  }
  plant_settings_changed(plant);
  find_kernels(plan, scratch);
  if (!plan->fused->dynamics || (plan->fused->has_projection && !plan->fused->projection && plant->m) ||
      made.rank < plant->m)
    plan_prepare_pivoted(plan);
  plant_scratch(plant);
  return changed;
}

/* Scaled to a unit diagonal and rows of unit size, so that the pivoting does not depend on the user's units. */
static bool factor(const plan *plan, saddle *saddle, bool only_holonomic) {
  const plant *plant = plan->plant;
  const entry_list *jacobian = &plant->model->live.jacobian;
  const double *weights = saddle->lower ? plan->weights : plant->settings + plant->model->settings.weight;
  double *rows = saddle->factors + plant->n;
  for (int i = 0; i < plant->n; i++) {
    saddle->factors[i] = 1 / sqrt(weights[i]);
    saddle->diagonal[i] = saddle->lower ? 0 : 1;
  }
  ZERO(rows, plant->m);
  for (int k = 0; k < jacobian->count; k++)
    rows[jacobian->items[k].row] =
        larger(fabs(plant->jacobian[k]) * saddle->factors[jacobian->items[k].column], rows[jacobian->items[k].row]);
  for (int j = 0; j < plant->m; j++) {
    bool used = plan->choice.kept[j] && !(only_holonomic && plant->model->mechanism->constraints.items[j].nonholonomic);
    rows[j] = used ? 1 / rows[j] : 0;
    saddle->diagonal[plant->n + j] = used ? 0 : 1;
  }
  return saddle_factor(saddle, plant->mass);
}

bool plan_solve(plan *plan) {
  if (!factor(plan, plan->with_mass, false)) return false;
  saddle_solve(plan->with_mass);
  return all_finite(plan->with_mass->x, plan->plant->n + plan->plant->m);
}

static double dot(const double *a, const double *b, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}

/* In place of pivots: the smallest eigenvalue of G M^-1 G^T, by one more step of inverse iteration. */
static void estimate_pivots(plan *plan) {
  const plant *plant = plan->plant;
  double *probe = plan->work + 4L * plant->m;
  double *solved = plan->with_mass->x + plant->n;
  ZERO(plan->with_mass->x, plant->n);
  for (int j = 0; j < plant->m; j++) solved[j] = probe[j] * plan->scales->violation[j];
  saddle_solve(plan->with_mass);
  for (int j = 0; j < plant->m; j++) solved[j] *= plan->scales->violation[j];
  double growth = sqrt(dot(solved, solved, plant->m));
  double eigenvalue = sqrt(dot(probe, probe, plant->m)) / growth;
  if (!(growth > 0 && growth <= DBL_MAX)) return;
  for (int j = 0; j < plant->m; j++) {
    probe[j] = solved[j] / growth;
    plan->pivots[j] = eigenvalue;
  }
}

bool plan_accelerate_pivoted(plan *plan) {
  plant *plant = plan->plant;
  int n = plant->n;
  double *x = plan->with_mass->x;
  double alpha = plant->settings[plant->model->settings.alpha];
  double beta = plant->settings[plant->model->settings.beta];
  plant_constraints(plant);
  plant_dynamics(plant);
  COPY(x, plant->force, n);
  for (int j = 0; j < plant->m; j++)
    x[n + j] = -(plant->bias[j] + 2 * alpha * plant->violation_rate[j] + beta * beta * plant->violation[j]);
  if (!plan_solve(plan)) return false;
  COPY(plan->results, x, n);
  for (int j = 0; j < plant->m; j++) plan->z[j] = -x[n + j];
  estimate_pivots(plan);
  if (plant->model->state_count == 0) return true;
  if (plan->rates_use_z) plan_least_multipliers(plan, plan->z);
  plan_publish(plan);
  plant_dynamics(plant);
  COPY(plan->results + n, plant->state_rates, plant->model->state_count);
  return all_finite(plant->state_rates, plant->model->state_count);
}

/* The columns of N span the multipliers that apply no force: 1 on a dropped row, and what cancels it on the kept ones.
 */
static void times_null_basis(const plan *plan, const double *w, double *out) {
  const plant *plant = plan->plant;
  const entry_list *jacobian = &plant->model->live.jacobian;
  double *x = plan->with_weights->x;
  ZERO(x, plant->n + plant->m);
  for (int k = 0; k < jacobian->count; k++)
    x[jacobian->items[k].column] += plant->jacobian[k] * w[jacobian->items[k].row];
  saddle_solve(plan->with_weights);
  for (int j = 0; j < plant->m; j++) out[j] = w[j] - x[plant->n + j];
}

static void times_null_transpose(const plan *plan, const double *z, double *out) {
  const plant *plant = plan->plant;
  const entry_list *jacobian = &plant->model->live.jacobian;
  double *x = plan->with_weights->x;
  ZERO(x, plant->n);
  COPY(x + plant->n, z, plant->m);
  saddle_solve(plan->with_weights);
  COPY(out, z, plant->m);
  for (int k = 0; k < jacobian->count; k++)
    out[jacobian->items[k].row] -= plant->jacobian[k] * x[jacobian->items[k].column];
  for (int j = 0; j < plant->m; j++)
    if (plan->choice.kept[j]) out[j] = 0;
}

/* False where a dropped row has become independent without drifting, as after a start at a dead centre. */
static bool applies_no_force(const plan *plan, const double *z) {
  const plant *plant = plan->plant;
  const entry_list *jacobian = &plant->model->live.jacobian;
  double *forces = ZERO(plan->before, plant->n);
  double parts = 0;
  double left = 0;
  for (int k = 0; k < jacobian->count; k++) {
    double part = plant->jacobian[k] * z[jacobian->items[k].row] * plan->scales->typical[jacobian->items[k].column];
    forces[jacobian->items[k].column] += part;
    parts = larger(
        larger(fabs(part), 1e-6 * fabs(z[jacobian->items[k].row]) * plan->scales->violation[jacobian->items[k].row]),
        parts);
  }
  for (int i = 0; i < plant->n; i++) left = larger(fabs(forces[i]), left);
  return left <= (form_projects(plan->options->form) ? 1e-6 : 1e-3) * parts;
}

/* Minimises |z - N w| by conjugate gradients, which end after as many steps as there are dropped rows. */
void plan_least_multipliers(plan *plan, double *z) {
  int m = plan->plant->m;
  if (plan->choice.rank == m) return;
  plant_constraints(plan->plant);
  if (!factor(plan, plan->with_weights, false)) return;
  double *gradient = plan->work;
  double *direction = gradient + m;
  double *change = direction + m;
  ZERO(direction, m);
  double last = INFINITY;
  for (int count = 0; count < 2 * (m - plan->choice.rank) + 2; count++) {
    times_null_transpose(plan, z, gradient);
    double square = dot(gradient, gradient, m);
    if (!(square > 1e-30 * dot(z, z, m))) return;
    for (int j = 0; j < m; j++) direction[j] = gradient[j] + square / last * direction[j];
    last = square;
    times_null_basis(plan, direction, change);
    if (!applies_no_force(plan, change)) return;
    double length = dot(z, change, m) / dot(change, change, m);
    for (int j = 0; j < m; j++) z[j] -= length * change[j];
  }
}

static bool project_pivoted(plan *plan) {
  plant *plant = plan->plant;
  int n = plant->n;
  double *x = plan->with_weights->x;
  for (int rates = 0; rates < 2; rates++) {
    plant_constraints(plant);
    if (!factor(plan, plan->with_weights, !rates)) return false;
    ZERO(x, n);
    COPY(x + n, rates ? plant->violation_rate : plant->violation, plant->m);
    saddle_solve(plan->with_weights);
    for (int i = 0; i < n; i++) plant->y[rates * n + i] -= x[i];
  }
  plant_constraints(plant);
  return true;
}

/* How many times its noise the worst of the kept rows is off. */
ALWAYS_INLINE double excess(const plan *plan) {
  const plant *plant = plan->plant;
  int m = plant->m;
  long loose = 0;
  for (long j = 0; j < 2L * m; j++) loose += fabs(plant->violation[j]) <= plan->noise[j] ? 0 : 1;
  if (!loose) return 0;
  double worst = 0;
  for (int j = 0; j < 2 * m; j++)
    if (plan->choice.kept[j % m])
      worst = isnan(plant->violation[j]) ? INFINITY : larger(fabs(plant->violation[j]) / plan->noise[j], worst);
  return worst;
}

/* Newton's method has stalled, and moves nothing: what is left is rounding, of terms larger than those at the start. */
static bool accept_as_noise(plan *plan) {
  const plant *plant = plan->plant;
  for (int i = 0; i < 2 * plant->n; i++)
    if (!(fabs(plant->y[i] - plan->before[i]) <= 1e-10 * (plan->scales->typical[i] + plan->scales->peak[i])))
      return false;
  for (int j = 0; j < 2 * plant->m; j++)
    if (plan->choice.kept[j % plant->m]) plan->noise[j] = larger(plan->noise[j], 1.5 * fabs(plant->violation[j]));
  return true;
}

WIDE_VECTORS static const double *project(plan *plan) {
  plant *plant = plan->plant;
  int n = plant->n;
  double last = INFINITY;
  for (int count = 0; count < MOST_PROJECTIONS; count++) {
    const double *moved = plan->fused->projection ? plan->spare : plant->y;
    if (count) COPY(plan->before, plant->y, 2 * n);
    if (plan->fused->projection) {
      kernel_run(plan->fused->projection, plant->x, plan->spare);
      wide_copy(plant->violation, plan->spare + 2L * n, 2L * plant->m);
    } else if (!project_pivoted(plan)) {
      return NULL;
    }
    double now = excess(plan);
    if (now <= 1) return moved;
    if (moved != plant->y) COPY(plant->y, moved, 2 * n);
    if (now > DBL_MAX) return NULL;
    if (now > 0.2 * last && accept_as_noise(plan)) return moved;
    if (now > 2 * last && count > 1) return NULL;
    last = now;
  }
  return NULL;
}

const double *plan_project(plan *plan) { return project(plan); }
