/* Poses and solves the problem of the members. W = G M^-1 G^T is Delassus's matrix, with M^-1 taken on the lasting
 * constraints. The limits of friction are made linear in z, again and again if they are not so (Josephy's method). */
#include "solve/contact/internal.h"

static const double null_response = 1e-14; /* of its mobility: the lasting constraints hold such a row already */
static const double settled_limit = 1e-13; /* of the forces: the linear limit agrees with the true one */

static const double energy_rounding = 1e-9; /* of the work of the impulses */
enum { MOST_ROUNDS = 60, BOUNCE_HALVINGS = 40 };

bool problem_factor(contacts *self) {
  if (self->dynamics->solve_open) return self->dynamics->accelerate(self->dynamics);
  return saddle_factor_rows(self->saddle, self->dynamics->plan.weights, self->dynamics->plan.basis, false);
}

static void add_row(const contacts *self, int row, double force, double *x) {
  const entry *entries = self->ws->model->live.jacobian.items;
  for (int at = self->row_starts[row]; at < self->row_starts[row + 1]; at++)
    x[entries[self->row_entries[at]].column] += self->G[self->row_entries[at]] * force;
}

/* Sets the problem's results to the change that these forces on the members' rows make. */
static void respond(contacts *self, const double *forces) {
  problem *problem = &self->problem;
  dynamics *dynamics = self->dynamics;
  int n = self->ws->n, m = self->ws->m;
  double *x = ZERO(self->saddle->x, n + m);
  double *z = problem->results + dynamics->result_count - m;
  for (int k = 0; k < problem->rows.count; k++)
    if (forces[k] != 0) add_row(self, problem->rows.items[k], forces[k], x);
  if (dynamics->solve_open)
    dynamics->solve_open(dynamics, x);
  else
    saddle_solve(self->saddle);
  ZERO(problem->results, dynamics->result_count);
  COPY(problem->results, x, n);
  for (int j = 0; j < m; j++) z[j] = -x[n + j];
  for (int k = 0; k < problem->rows.count; k++) z[problem->rows.items[k]] = forces[k];
}

/* A limit reads the multipliers that a row would show. */
static void make_least(contacts *self) {
  dynamics *dynamics = self->dynamics;
  int m = self->ws->m;
  if (!dynamics->plan.spare) return;
  double *z = self->problem.results + dynamics->result_count - m;
  double *kept = COPY(self->work, dynamics->z, m);
  COPY(dynamics->z, z, m);
  dynamics->least_multipliers(dynamics);
  COPY(z, dynamics->z, m);
  COPY(dynamics->z, kept, m);
}

static void fill_column(contacts *self, const island *island, long column) {
  problem *problem = &self->problem;
  for (long i = 0; i < island->size; i++)
    problem->W.items[island->matrix + i * island->size + column] =
        contacts_row_times(self, problem->rows.items[island->first + i], problem->results);
  for (int k = island->first_cone; k < island->first_cone + island->cone_count && problem->has_limits; k++) {
    int index = problem->owners.items[k];
    const int *starts = self->slope_starts + 2L * index + self->states[index].is_static;
    double sum = 0;
    for (int at = starts[0]; at < starts[1]; at++)
      sum += self->slope_values[at] * problem->results[self->slopes.items[at].column];
    problem->D.items[island->matrix + (long)problem->cones.items[k].first * island->size + column] = sum;
  }
}

static void clear_null_rows(contacts *self, const island *island) {
  problem *problem = &self->problem;
  double *W = problem->W.items + island->matrix;
  long size = island->size;
  for (int k = island->first_cone; k < island->first_cone + island->cone_count; k++) {
    const cone *cone = &problem->cones.items[k];
    for (long i = cone->first; i < cone->first + cone->size; i++) {
      if (W[i * size + i] > null_response * self->states[problem->owners.items[k]].mobility) continue;
      for (long j = 0; j < size; j++) W[i * size + j] = W[j * size + i] = 0;
    }
  }
}

static void find_matrices(contacts *self) {
  problem *problem = &self->problem;
  for (int column = 0; column < problem->widest; column++) {
    double *forces = ZERO(problem->b, problem->rows.count);
    for (const island *each = problem->islands.items; each < END_OF(problem->islands); each++)
      if (column < each->size) forces[each->first + column] = 1;
    respond(self, forces);
    if (problem->has_limits) make_least(self);
    for (const island *each = problem->islands.items; each < END_OF(problem->islands); each++)
      if (column < each->size) fill_column(self, each, column);
  }
  for (const island *each = problem->islands.items; each < END_OF(problem->islands); each++)
    clear_null_rows(self, each);
}

/* The results, the limits and their slopes at z. */
static void evaluate(contacts *self, bool is_impact) {
  problem *problem = &self->problem;
  int count = self->dynamics->result_count;
  for (int k = 0; k < problem->rows.count; k++) problem->b[k] = problem->z[k] - problem->given[k];
  respond(self, problem->b);
  for (int i = 0; i < count; i++) problem->results[i] += problem->base[i];
  for (int k = 0; k < problem->rows.count; k++)
    problem->results[count - self->ws->m + problem->rows.items[k]] = problem->z[k];
  if (problem->has_limits) make_least(self);
  double scale = is_impact ? impulse_scale : 1;
  for (int i = 0; i < count; i++) self->ws->slopes[i] = scale * problem->results[i];
  kernel_run(self->limit_kernel, self->ws->x, self->limits);
  if (problem->has_limits) kernel_run(self->slope_kernel, self->ws->x, self->slope_values);
  for (int i = 0; i < 2 * self->count && is_impact; i++) self->limits[i] /= scale;
  for (int k = 0; k < self->slopes.count; k++)
    if (!isfinite(self->slope_values[k])) self->slope_values[k] = 0; /* as of a root at 0 */
}

static complementarity posed(const contacts *self, const island *island) {
  const problem *problem = &self->problem;
  int at = island->first;
  double mobility = self->states[problem->owners.items[island->first_cone]].mobility;
  return (complementarity){island->size,
                           island->cone_count,
                           problem->cones.items + island->first_cone,
                           problem->W.items + island->matrix,
                           problem->has_limits ? problem->D.items + island->matrix : NULL,
                           problem->b + at,
                           problem->heading + at,
                           problem->allowed + at,
                           mismatch_tolerances * self->flow->options->rtol,
                           mobility > 0 ? mobility : 1,
                           problem->z + at,
                           problem->w + at,
                           problem->scale + at,
                           problem->work.items,
                           problem->pivots.items};
}

double problem_response(const contacts *self, const island *island, int index) {
  long first = self->states[index].place - island->first;
  double most = 0;
  for (long i = first; i < first + self->written[index].rows; i++)
    most = larger(self->problem.W.items[island->matrix + i * island->size + i], most);
  return most;
}

/* With this share of each rebound. Returns whether there is a solution that gains no energy. Twice the gain is the sum
 * of z (u+ + u-), as the moving parts of the constraints see it. */
static bool solve_with(contacts *self, const island *island, double share) {
  problem *problem = &self->problem;
  complementarity own = posed(self, island);
  long first = island->first, size = island->size;
  for (long i = 0; i < size; i++) {
    problem->b[first + i] = problem->before[first + i] + share * problem->rebound[first + i];
    for (long j = 0; j < size; j++) problem->b[first + i] -= own.W[i * size + j] * problem->given[first + j];
  }
  if (!complementarity_solve(&own)) return false;
  double gain = 0, work = 0;
  for (long i = first; i < first + size; i++) {
    gain += problem->z[i] * (problem->w[i] - share * problem->rebound[i] + problem->before[i]);
    work += fabs(problem->z[i] * problem->before[i]);
  }
  return share == 0 || gain <= energy_rounding * work;
}

/* Newton's law can gain energy where friction or a second contact turns the motion (Kane's example). The island then
 * bounces as much as it can without. */
static bool solve_island(contacts *self, const island *island) {
  problem *problem = &self->problem;
  bool bounces = largest_size(problem->rebound + island->first, island->size) > 0;
  if (solve_with(self, island, bounces)) return true;
  if (!bounces) return false;
  double low = 0, high = 1;
  for (int count = 0; count < BOUNCE_HALVINGS; count++) {
    ZERO(problem->z + island->first, island->size);
    *(solve_with(self, island, (low + high) / 2) ? &low : &high) = (low + high) / 2;
  }
  for (int k = island->first_cone; k < island->first_cone + island->cone_count; k++)
    if (problem->rebound[self->states[problem->owners.items[k]].place] != 0) problem->damped = problem->owners.items[k];
  ZERO(problem->z + island->first, island->size);
  return solve_with(self, island, low) || solve_with(self, island, 0);
}

/* Gives the cones their laws, and limits that are right at z. Returns whether those differ from what the last ones
 * foretold. `holds` tells whether all laws are LAW_HOLD. */
static bool pose_cones(contacts *self, const island *island, bool *holds) {
  problem *problem = &self->problem;
  complementarity own = posed(self, island);
  double forces = largest_size(own.z, own.size);
  bool differs = false;
  *holds = true;
  for (int k = island->first_cone; k < island->first_cone + island->cone_count; k++) {
    const contact_state *state = &self->states[problem->owners.items[k]];
    cone *cone = &problem->cones.items[k];
    double limit = contacts_limit(self, problem->owners.items[k], state->is_static);
    cone->law = state->law;
    *holds &= cone->law == LAW_HOLD;
    if (cone->law < LAW_STICK) continue;
    double miss = limit - complementarity_limit(&own, cone);
    differs |= !(fabs(miss) <= settled_limit * (forces + fabs(limit)) + state->slack);
    cone->offset += miss;
  }
  return differs;
}

static bool break_away(contacts *self) {
  const problem *problem = &self->problem;
  bool any = false;
  for (const int *index = problem->owners.items; index < END_OF(problem->owners); index++) {
    contact_state *state = &self->states[*index];
    double least = larger(negligible_motion * problem->scale[state->place], state->negligible);
    if (!state->is_static || length_of(problem->w + state->place, self->written[*index].rows) <= least) continue;
    state->is_static = false;
    any |= self->live[*index].limit != self->live[*index].static_limit;
  }
  return any;
}

static bool limits_differ(contacts *self) {
  bool differs = false, holds = false;
  for (const island *each = self->problem.islands.items; each < END_OF(self->problem.islands); each++)
    differs |= pose_cones(self, each, &holds);
  return differs;
}

/* Where there is no solution, the force on the wall that is driven in grows without bound. */
static int hardest_pressed(const contacts *self, const island *island) {
  const int *owners = self->problem.owners.items + island->first_cone;
  int found = owners[0];
  double most = 0;
  for (int k = 0; k < island->cone_count; k++) {
    double force = fabs(self->problem.z[self->states[owners[k]].place]);
    if (self->states[owners[k]].law == LAW_PUSH && !(force <= most)) found = owners[k], most = force;
  }
  return found;
}

bool problem_solve(contacts *self, bool is_impact, bool breaks) {
  problem *problem = &self->problem;
  problem->damped = -1;
  problem->failed = problem->owners.count ? problem->owners.items[0] : 0;

  for (int round = 0; round < MOST_ROUNDS + problem->owners.count; round++) {
    evaluate(self, is_impact);
    if (!all_finite(problem->results, self->dynamics->result_count)) return false;
    if (round > 0 && (self->limits_are_linear || !limits_differ(self)) && !(breaks && break_away(self))) return true;
    find_matrices(self);
    for (int k = 0; k < problem->cones.count; k++) problem->cones.items[k].offset = 0;
    for (const island *each = problem->islands.items; each < END_OF(problem->islands); each++) {
      bool holds = false;
      pose_cones(self, each, &holds);
      if (holds || solve_island(self, each)) continue;
      problem->failed = hardest_pressed(self, each);
      return false;
    }
  }
  return false;
}
