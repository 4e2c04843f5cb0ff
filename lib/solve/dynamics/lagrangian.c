#include "solve/dynamics/lagrangian.h"

#include "solve/dynamics/fuse.h"

enum { MOST_FUSED = 8 };        /* plans whose kernels are kept, since a periodic motion comes back to them */
enum { MOST_WIDENINGS = 5 };    /* after so many kernels for ever more contacts, one is made for all */
enum { MOST_PROJECTIONS = 10 }; /* Newton steps; from a step's error, two are enough */

/* C and C' cannot be evaluated to less than these shares of the terms in them. */
static const double rounding_of_violation = 2 * DBL_EPSILON, rounding_of_rate = 4 * DBL_EPSILON;

/* Newton's method has stalled if it leaves more than this share of the miss, and diverges if the miss grows so much. */
static const double stalled_ratio = 0.2, diverging_ratio = 2;
static const double negligible_move = 1e-10; /* as a share of an entry's size */
static const double rounding_margin = 1.5;   /* over the rounding that was seen, so that the next is within it */

/* The kernels for one plan. A kernel is NULL where the pivoted solver serves. */
typedef struct fused {
  struct fused *next;
  pool *pool;
  plan plan;
  bool feeds_back, projects;
  engine_choice engine;
  kernel *accelerations, *projection;
  node *acceleration_nodes;
} fused;

static bool serves(const dynamics *dynamics, const fused *fused) {
  size_t m = (size_t)dynamics->ws->m;
  for (int j = 0; j < dynamics->ws->m; j++)
    if (plan_has_row(&fused->plan, j) != plan_has_row(&dynamics->plan, j)) return false;
  return fused->plan.definite == dynamics->plan.definite && fused->feeds_back == options_feed_back(dynamics->options) &&
         fused->projects == dynamics_projects(dynamics) && fused->engine == dynamics->options->engine &&
         memcmp(fused->plan.light, dynamics->plan.light, (size_t)dynamics->ws->n) == 0 &&
         memcmp(fused->plan.augmented, dynamics->plan.augmented, m) == 0;
}

static fused *fuse(lagrangian *self, pool *scratch) {
  const dynamics *dynamics = &self->dynamics;
  const plan *plan = &dynamics->plan;
  workspace *ws = dynamics->ws;
  pool *own = pool_child(self->pool);
  fused *made = NEW(own, fused, 1);
  *made = (fused){.pool = own,
                  .plan = {.independent = CLONE(own, bool, plan->independent, ws->m),
                           .gated = CLONE(own, bool, plan->gated, ws->m),
                           .augmented = CLONE(own, bool, plan->augmented, ws->m),
                           .light = CLONE(own, bool, plan->light, ws->n),
                           .definite = plan->definite},
                  .feeds_back = options_feed_back(dynamics->options),
                  .projects = dynamics_projects(dynamics),
                  .engine = dynamics->options->engine};
  ws->engine.choice = made->engine;
  node_list roots = {0};
  if (plan->definite && !(self->rates_use_z && plan->redundant))
    roots = fuse_dynamics(scratch, ws, plan, made->feeds_back);
  if (roots.count) made->accelerations = workspace_kernel(ws, own, roots.items, roots.count, true);
  if (roots.count) made->acceleration_nodes = CLONE(own, node, roots.items, roots.count);
  roots = made->projects ? fuse_projection(scratch, ws, plan) : (node_list){0};
  if (!roots.count) return made;
  tape *projection = tape_build(own, ws->graph, &ws->model->layout, roots.items, roots.count);
  made->projection = kernel_new_beside(own, &ws->engine, projection, made->accelerations);
  return made;
}

/* Moves the kernels for the present plan to the front of the list, and forgets the oldest. */
static void find_kernels(lagrangian *self, pool *scratch) {
  dynamics *dynamics = &self->dynamics;
  fused **link = &self->fused;
  for (int count = 1; *link && !serves(dynamics, *link) && count < MOST_FUSED; count++) link = &(*link)->next;
  fused *old = *link;
  fused *found = old && serves(dynamics, old) ? old : fuse(self, scratch);
  if (old) *link = old->next;
  if (old && old != found) pool_free(old->pool);
  found->next = self->fused;
  self->fused = found;
  dynamics->acceleration_kernel = found->accelerations;
  dynamics->acceleration_nodes = found->acceleration_nodes;
  dynamics->projection_kernel = found->projection;
  if (!found->accelerations || (found->projects && !found->projection) || dynamics->plan.redundant)
    pivoted_prepare(self);
}

/* One kernel serves whichever of its contacts are closed. It holds those that have closed so far, since most of a
 * model's never do; and none while all are open. */
static void choose_gated(dynamics *dynamics) {
  const constraint *rows = dynamics->ws->model->mechanism->constraints.items;
  bool any = false, is_new = false;
  for (int j = 0; j < dynamics->ws->m; j++) {
    bool closed = rows[j].holds != ROW_ALWAYS && dynamics->plan.independent[j];
    any |= closed;
    is_new |= closed && !dynamics->has_closed[j];
  }
  dynamics->widenings += is_new;
  for (int j = 0; j < dynamics->ws->m; j++) {
    dynamics->has_closed[j] |=
        rows[j].holds != ROW_ALWAYS && (dynamics->ws->active[j] != 0 || dynamics->widenings > MOST_WIDENINGS);
    dynamics->plan.gated[j] = any && dynamics->has_closed[j];
  }
}

static bool choose(dynamics *dynamics, int most, bool prefer_kept) {
  lagrangian *self = (lagrangian *)dynamics;
  workspace *ws = dynamics->ws;
  const setting_blocks *blocks = &ws->model->settings;
  pool *scratch = workspace_scratch(ws);
  plan old = dynamics->plan;
  plan made = {.independent = CLONE(scratch, bool, old.independent, ws->m),
               .basis = NEW(scratch, bool, ws->m),
               .gated = old.gated,
               .augmented = NEW(scratch, bool, ws->m),
               .weights = old.weights,
               .light = old.light};
  plan_rows(scratch, dynamics->scales, most, prefer_kept, &made);
  bool changed = memcmp(made.independent, old.independent, (size_t)ws->m) != 0;
  if (prefer_kept && (!changed || made.rank < old.rank)) return false;
  plan_mass(scratch, dynamics->scales, dynamics->log, &made);
  made.independent = COPY(old.independent, made.independent, ws->m);
  made.augmented = COPY(old.augmented, made.augmented, ws->m);
  made.basis = COPY(old.basis, made.basis, ws->m);
  dynamics->plan = made;
  choose_gated(dynamics);

  COPY(ws->settings + blocks->weight, made.weights, ws->n);
  for (int j = 0; j < ws->m; j++) {
    ws->settings[blocks->kept + j] = made.independent[j];
    dynamics->rounding[j] = rounding_of_violation * dynamics->scales->violation[j];
    dynamics->rounding[ws->m + j] = rounding_of_rate * dynamics->scales->violation_rate[j];
    self->probe[j] = 1.5 + sin(j); /* any vector that has no pattern */
  }
  workspace_settings_changed(ws);
  find_kernels(self, scratch);
  workspace_scratch(ws);
  return changed;
}

/* How many times its rounding the worst of the independent rows is off. */
ALWAYS_INLINE double excess(const dynamics *dynamics) {
  const double *violations = dynamics->ws->violation;
  int m = dynamics->ws->m;
  long loose = 0;
  for (long j = 0; j < 2L * m; j++) loose += fabs(violations[j]) <= dynamics->rounding[j] ? 0 : 1;
  if (!loose) return 0;
  double worst = 0;
  for (int j = 0; j < 2 * m; j++)
    if (dynamics->plan.independent[j % m])
      worst = isnan(violations[j]) ? INFINITY : larger(fabs(violations[j]) / dynamics->rounding[j], worst);
  return worst;
}

/* If Newton's method has stalled and moves nothing, what is left is rounding. It is larger than expected because the
 * terms of the constraints have grown since the plan was made, so it is expected from now on. */
static bool accept_as_rounding(lagrangian *self) {
  dynamics *dynamics = &self->dynamics;
  const workspace *ws = dynamics->ws;
  const scales *scales = dynamics->scales;
  for (int i = 0; i < ws->first_state; i++)
    if (!(fabs(ws->y[i] - self->before[i]) <= negligible_move * (scales->typical[i] + scales->peak[i]))) return false;
  for (int j = 0; j < 2 * ws->m; j++)
    if (dynamics->plan.independent[j % ws->m])
      dynamics->rounding[j] = larger(dynamics->rounding[j], rounding_margin * fabs(ws->violation[j]));
  return true;
}

WIDE_VECTORS static const double *project(dynamics *dynamics) {
  lagrangian *self = (lagrangian *)dynamics;
  workspace *ws = dynamics->ws;
  double last = INFINITY;
  for (int count = 0; count < MOST_PROJECTIONS; count++) {
    const double *moved = dynamics->projection_kernel ? self->spare : ws->y;
    if (count) COPY(self->before, ws->y, ws->first_state);
    if (dynamics->projection_kernel) {
      kernel_run(dynamics->projection_kernel, ws->x, self->spare);
      wide_copy(ws->violation, self->spare + ws->first_state, 2L * ws->m);
      if (ws->inactive) workspace_mask_rows(ws, ws->violation);
    } else if (!pivoted_project(self)) {
      return NULL;
    }
    double now = excess(dynamics);
    if (now <= 1) return moved;
    if (moved != ws->y) COPY(ws->y, moved, ws->first_state);
    if (now > DBL_MAX) return NULL;
    if (now > stalled_ratio * last && accept_as_rounding(self)) return moved;
    if (now > diverging_ratio * last && count > 1) return NULL;
    last = now;
  }
  return NULL;
}

dynamics *lagrangian_new(pool *pool, scales *scales, run_log *log) {
  workspace *ws = scales->ws;
  int m = ws->m;
  lagrangian *made = NEW(pool, lagrangian, 1);
  *made = (lagrangian){.dynamics = dynamics_make(pool, scales, log),
                       .pool = pool,
                       .spare = NEW(pool, double, ws->size + 2 * m),
                       .before = NEW(pool, double, ws->first_state),
                       .work = NEW(pool, double, 3 * m),
                       .probe = NEW(pool, double, m)};
  dynamics *dynamics = &made->dynamics;
  dynamics->choose = choose;
  dynamics->solve = pivoted_solve;
  dynamics->accelerate = pivoted_accelerate;
  dynamics->least_multipliers = pivoted_least_multipliers;
  dynamics->project = project;
  for (int i = 0; i < ws->model->state_count; i++)
    made->rates_use_z |= graph_depends(ws->graph, ws->model->state_rates[i], ON(VAR_MULTIPLIER));
  return dynamics;
}
