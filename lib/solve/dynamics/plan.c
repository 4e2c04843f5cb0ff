#include "solve/dynamics/plan.h"

#include "linear/ldl.h"
#include "linear/rank.h"
#include "solve/dynamics/saddle.h"

/* A row is redundant if, at length 1, it lies this near to the span of the others. A start meets the constraints to
 * 1e-9 at worst, and a redundant row looks independent by about that much. */
static const double rank_tolerance = 1e-7;
static const double null_row = 1e-11; /* a row of G that is shorter, in units of its constraint, is rounding */

/* The choice of rows takes the longest first, so these shorten a row that is less welcome. A nonholonomic row may only
 * repeat the derivative of a holonomic one, and a change of rows costs a new kernel. */
static const double length_if_nonholonomic = 0.1, length_if_new = 0.4;
static const double length_if_by_force = 0.03; /* below both together: a contact that repeats a joint gives way */

/* To name the rows that depend on each other: how nearly a combination of them must vanish, and the share that a row
 * must have in it. Where they only come near to it, every row has some share. */
static const double null_combination = 1e-6, share_if_exact = 1e-6, share_if_near = 0.03, share_of_coordinate = 1e-4;
static const double long_entry = 1e3; /* far longer than any row */

static const double null_pivot = 1e-10;  /* of its diagonal entry: a smaller pivot is what cancellation left of 0 */
static const double light_share = 1e-6;  /* of its neighbours' mass: a lighter pivot would cost too many digits */
static const double weight_floor = 1e-4; /* of its neighbours' mass, so that no coordinate takes a whole projection */
static const double dense_work = 1e10;   /* multiplications to factor M, which take about ten seconds */

static const double null_motion =
    1e-13; /* a motion that M and G resist less, both free of units, meets only rounding */

/* The share of a body's spin that rounding may blur, and the share from which that is worth a warning. */
static const double most_blur = 1e-3, notable_blur = 1e-6;
enum { BLUR_PROBES = 3 }; /* patterns of rounding; it is unlikely that all of them miss a light spin */

/* In a tree, a row is what the tree's own rows leave of it, so its terms cancel where it depends on those. Scaling it
 * to length 1 would hide that. */
static const bool *cancelled_rows(pool *pool, const scales *scales) {
  const workspace *ws = scales->ws;
  const entry_list *jacobian = &ws->model->live.jacobian;
  bool *cancelled = NEW(pool, bool, ws->m);
  for (int j = 0; j < ws->m; j++) cancelled[j] = ws->model->reduction != NULL;
  for (int k = 0; k < jacobian->count; k++)
    cancelled[jacobian->items[k].row] &=
        fabs(ws->jacobian[k]) <= rank_tolerance * scales->sizing->magnitudes[jacobian->items[k].value];
  return cancelled;
}

bool plan_is_doubtful(pool *scratch, const scales *scales, const plan *plan) {
  workspace_constraints(scales->ws);
  const bool *cancelled = cancelled_rows(scratch, scales);
  for (int j = 0; j < scales->ws->m; j++)
    if (cancelled[j] && plan->independent[j]) return true;
  return false;
}

/* G, free of units: each column times its coordinate's size, and each row over its constraint's. */
static sparse_matrix plain_jacobian(pool *pool, const scales *scales, const bool *among) {
  workspace *ws = scales->ws;
  const entry_list *jacobian = &ws->model->live.jacobian;
  sparse_matrix made = {.rows = ws->m, .columns = ws->n, .values = NEW(pool, double, jacobian->count)};
  workspace_constraints(ws);
  const bool *cancelled = cancelled_rows(pool, scales);
  for (int k = 0; k < jacobian->count; k++) {
    entry each = jacobian->items[k];
    PUSH(pool, made.pattern, (position){each.row, each.column});
    made.values[k] = ws->jacobian[k] * scales->typical[each.column] / scales->violation[each.row];
    bool is_null = cancelled[each.row] && ws->model->mechanism->constraints.items[each.row].inner;
    if (!isfinite(made.values[k]) || is_null || (among && !among[each.row])) made.values[k] = 0;
  }
  return made;
}

static bool is_by_force(const workspace *ws, int row) {
  return ws->model->mechanism->constraints.items[row].holds == ROW_BY_FORCE;
}

static int select_rows(pool *scratch, const scales *scales, const bool *among, const double *lengths, int most,
                       bool *kept) {
  sparse_matrix matrix = plain_jacobian(scratch, scales, among);
  rank_normalise(scratch, &matrix, lengths, null_row);
  return rank_select(scratch, &matrix, rank_tolerance, most, kept);
}

void plan_rows(pool *scratch, const scales *scales, int most, bool prefer_kept, plan *plan) {
  const workspace *ws = scales->ws;
  double *lengths = NEW(scratch, double, ws->m);
  bool *lasting = NEW(scratch, bool, ws->m);
  int closed = 0;
  for (int j = 0; j < ws->m; j++) {
    lengths[j] = (is_by_force(ws, j)                 ? length_if_by_force
                  : model_is_holonomic(ws->model, j) ? 1
                                                     : length_if_nonholonomic) *
                 (prefer_kept && !plan->independent[j] ? length_if_new : 1);
    lasting[j] = !is_by_force(ws, j);
    closed += !lasting[j] && ws->active[j] != 0;
  }
  plan->rank = select_rows(scratch, scales, NULL, lengths, most, plan->independent);
  plan->spare = plan->redundant = ws->m - ws->inactive - plan->rank;
  for (int j = 0; j < ws->m; j++) plan->basis[j] = plan->independent[j] && lasting[j];
  if (closed && plan->redundant)
    plan->spare = ws->m - ws->inactive - closed - select_rows(scratch, scales, lasting, lengths, ws->m, plan->basis);
}

bool *dependent_constraints(pool *scratch, const scales *scales, const bool *among, bool exactly) {
  const workspace *ws = scales->ws;
  sparse_matrix matrix = plain_jacobian(scratch, scales, among);
  if (exactly) rank_normalise(scratch, &matrix, NULL, null_row);
  double_list values = {0};
  for (int k = 0; k < matrix.pattern.count; k++) PUSH(scratch, values, matrix.values[k]);
  for (int j = 0; among && j < ws->m; j++) { /* a column of its own keeps a row out of every combination */
    if (among[j]) continue;
    PUSH(scratch, matrix.pattern, (position){j, matrix.columns++});
    PUSH(scratch, values, long_entry);
  }
  matrix.values = values.items;
  bool *involved = NEW(scratch, bool, ws->m);
  rank_involved(scratch, &matrix, null_combination, exactly ? share_if_exact : share_if_near, involved);
  return involved;
}

/* For each row, the inertia (mass times size squared) of the heaviest coordinate in it, or else in the model. */
static double *row_inertias(pool *pool, const scales *scales, const double *mass) {
  const workspace *ws = scales->ws;
  const entry_list *jacobian = &ws->model->live.jacobian;
  double *inertias = NEW(pool, double, ws->m);
  double heaviest = 0;
  for (int i = 0; i < ws->n; i++) heaviest = larger(heaviest, mass[i] * scales->typical[i] * scales->typical[i]);
  for (int k = 0; k < jacobian->count; k++) {
    int i = jacobian->items[k].column;
    inertias[jacobian->items[k].row] =
        larger(inertias[jacobian->items[k].row], mass[i] * scales->typical[i] * scales->typical[i]);
  }
  for (int j = 0; j < ws->m; j++)
    if (inertias[j] == 0) inertias[j] = heaviest > 0 ? heaviest : 1;
  return inertias;
}

/* Whether a coordinate's mass is its own, with no entry of M off the diagonal. */
static bool *uncoupled_masses(pool *pool, const workspace *ws) {
  const entry_list *mass = &ws->model->live.mass;
  bool *uncoupled = NEW(pool, bool, ws->n);
  for (int i = 0; i < ws->n; i++) uncoupled[i] = ws->model->mechanism->coordinates.items[i].role == ROLE_PLAIN;
  for (const entry *each = mass->items; each < END_OF(*mass); each++)
    if (each->row != each->column) uncoupled[each->row] = uncoupled[each->column] = false;
  return uncoupled;
}

/* For each coordinate, the mass beside which its own must not be negligible. In general that is what it would have,
 * were it as heavy as the heaviest in its rows. But a penalty of that size rounds the multipliers on that scale, which
 * is far too coarse for a small follower on a heavy cam. An uncoupled mass costs digits in only two ways: between two
 * rows, by its ratio to the lighter of them; and where the force on it is large for its acceleration. */
static double *peer_masses(pool *pool, const scales *scales, const double *inertias, const double *mass) {
  const workspace *ws = scales->ws;
  const entry_list *jacobian = &ws->model->live.jacobian;
  double *peers = NEW(pool, double, ws->n);
  double *second = NEW(pool, double, ws->n);
  for (int k = 0; k < jacobian->count; k++) {
    int i = jacobian->items[k].column;
    double peer = inertias[jacobian->items[k].row] / (scales->typical[i] * scales->typical[i]);
    second[i] = larger(second[i], smaller(peers[i], peer));
    peers[i] = larger(peers[i], peer);
  }
  const bool *uncoupled = uncoupled_masses(pool, ws);
  for (int i = 0; i < ws->n; i++) {
    double driven =
        scales->sizing->magnitudes[ws->model->live.force[i]] / (scales->typical[i] * scales->rate * scales->rate);
    double needed = larger(larger(second[i], driven), mass[i]);
    if (uncoupled[i] && needed > 0) peers[i] = smaller(peers[i], needed);
  }
  return peers;
}

/* Each row's penalty gives its `weak` coordinates the mass of their peers. */
static void set_penalties(pool *pool, const scales *scales, const double *inertias, const double *peers,
                          const bool *weak) {
  workspace *ws = scales->ws;
  const entry_list *jacobian = &ws->model->live.jacobian;
  double *penalties = ZERO(ws->settings + ws->model->settings.penalty, ws->m);
  double *needed = NEW(pool, double, ws->m);
  for (int k = 0; k < jacobian->count; k++) {
    entry each = jacobian->items[k];
    double size = scales->typical[each.column];
    penalties[each.row] += (ws->jacobian[k] * size) * (ws->jacobian[k] * size);
    if (weak[each.column]) needed[each.row] = larger(needed[each.row], peers[each.column] * size * size);
  }
  for (int j = 0; j < ws->m; j++) penalties[j] = penalties[j] > 0 ? smaller(inertias[j], needed[j]) / penalties[j] : 0;
}

typedef struct {
  pattern pattern;
  double_list values;
} triangle;

static triangle augmented_mass(pool *pool, const workspace *ws, const bool *augmented) {
  triangle made = {0};
  pattern_append(pool, &made.pattern, &ws->model->live.mass, 0);
  for (int k = 0; k < made.pattern.count; k++) PUSH(pool, made.values, ws->mass[k]);
  penalty_terms terms = saddle_penalties(pool, &ws->model->live.jacobian, ws->model->settings.penalty, augmented);
  for (int k = 0; k < terms.count; k++) {
    penalty_term each = terms.items[k];
    PUSH(pool, made.pattern, each.at);
    PUSH(pool, made.values, ws->settings[each.penalty] * ws->jacobian[each.a] * ws->jacobian[each.b]);
  }
  return made;
}

/* Marks the coordinates whose pivot is not safely positive, and returns how many. `peers` may be NULL. */
static int find_weak(pool *pool, int n, const triangle *matrix, const double *peers, bool *weak, int *negative) {
  const ldl_plan *ldl = ldl_analyse(pool, n, n, &matrix->pattern, dense_work);
  if (!ldl) fail(pool_trap(pool), CDAE_ERROR_LIMIT, "the mass matrix is too dense to factor, at %d coordinates", n);
  double *floors = NEW(pool, double, n);
  for (int k = 0; k < matrix->pattern.count; k++)
    if (matrix->pattern.items[k].row == matrix->pattern.items[k].column)
      floors[matrix->pattern.items[k].row] += null_pivot * fabs(matrix->values.items[k]);
  for (int i = 0; peers && i < n; i++) floors[i] = larger(floors[i], light_share * peers[i]);
  const double *factor = ldl_factor(pool, ldl, matrix->values.items, floors);
  int count = 0;
  for (int i = 0; i < n; i++) {
    count += weak[i] = !(factor[ldl->step[i]] > 0);
    if (factor[ldl->step[i]] < 0) *negative = i;
  }
  return count;
}

void plan_refuse_undetermined(pool *pool, const workspace *ws, const bool *marks) {
  int first = 0;
  while (first < ws->n - 1 && !marks[first]) first++;
  const coordinate *blamed = &ws->model->mechanism->coordinates.items[first];
  fail_at(
      pool_trap(pool), CDAE_ERROR_START, blamed->label.place,
      "nothing determines the motion of %s at t = %.9g: no kinetic energy resists it, and no constraint holds it\n%s",
      model_coordinate_names(ws->model, pool, marks, ""), ws->x[0],
      blamed->role == ROLE_PLAIN
          ? "give it a mass or a constraint; if this pose is a pole of your angles, start "
            "elsewhere\nsprings and dampers serve too, but not with an input, a state or a switch on a rate among the "
            "forces on it; for such a first-order equation, use a `state`"
          : "give the body mass and inertia, or a joint that holds it; a rod between two ball "
            "joints needs inertia about its length, or a universal joint at one end");
}

void plan_warn_of_negative_mass(run_log *log, const workspace *ws, int coordinate) {
  log_warn(log, WARN_NEGATIVE_MASS, "the kinetic energy is negative for a motion of `%s`; check its sign",
           ws->model->mechanism->coordinates.items[coordinate].label.name);
}

/* The motion is determined if no change of the accelerations escapes both M and G. A coordinate must have the same
 * scale in both, or their null vectors would differ. */
static void refuse_undetermined(pool *pool, const scales *scales, const bool *kept) {
  const workspace *ws = scales->ws;
  const entry_list *lower = &ws->model->live.mass;
  sparse_matrix jacobian = plain_jacobian(pool, scales, kept);
  sparse_matrix stacked = {.rows = ws->n, .columns = ws->n + ws->m};
  double_list values = {0};
  double *largest = NEW(pool, double, ws->n); /* of each column of M */
  for (int k = 0; k < lower->count; k++) {
    entry each = lower->items[k];
    for (int side = 0; side <= (each.row != each.column); side++) {
      PUSH(pool, stacked.pattern, side ? (position){each.column, each.row} : (position){each.row, each.column});
      position at = LAST(stacked.pattern);
      PUSH(pool, values, ws->mass[k] * scales->typical[at.row]);
      largest[at.column] = larger(fabs(LAST(values)), largest[at.column]);
    }
  }
  for (int k = 0; k < values.count; k++)
    if (values.items[k] != 0) values.items[k] /= largest[stacked.pattern.items[k].column];
  for (int k = 0; k < jacobian.pattern.count; k++) {
    PUSH(pool, stacked.pattern, (position){jacobian.pattern.items[k].column, ws->n + jacobian.pattern.items[k].row});
    PUSH(pool, values, jacobian.values[k]);
  }
  stacked.values = values.items;
  bool *marks = NEW(pool, bool, ws->n);
  rank_normalise(pool, &stacked, NULL, null_row);
  if (rank_select(pool, &stacked, null_motion, ws->n, marks) == ws->n) return;
  rank_involved(pool, &stacked, null_combination, share_of_coordinate, marks);
  plan_refuse_undetermined(pool, ws, marks);
}

/* Finds how much rounding moves each body. The forces on a light body are sums that hold its heavy neighbours' forces,
 * so they are rounded on that scale. Usually a constraint takes up the error. Where none does, as for the spin of a
 * thin rod between two ball joints, it moves the body by M^-1 times the error, and no step could meet a finer
 * tolerance. */
static void find_blur(pool *pool, const scales *scales, run_log *log, const triangle *matrix, const double *peers) {
  workspace *ws = scales->ws;
  const mechanism *mechanism = ws->model->mechanism;
  int n = ws->n;
  if (ws->model->source->mechanism->joints.count == 0 || ws->m == 0) return;
  const ldl_plan *ldl = ldl_analyse(pool, n, n, &matrix->pattern, dense_work);
  double *x = NEW(pool, double, n);
  const double *factor = ldl_factor(pool, ldl, matrix->values.items, x);
  ZERO(scales->blur, n);
  for (int probe = 1; probe <= BLUR_PROBES; probe++) {
    for (int i = 0; i < n; i++) x[i] = sin(probe * (1.0 + (double)i * i)) * peers[i] * scales->typical[i];
    ldl_solve(ldl, factor, x);
    for (int i = 0; i < n; i++)
      if (mechanism->coordinates.items[i].role != ROLE_PLAIN)
        scales->blur[i] = smaller(larger(DBL_EPSILON * fabs(x[i]) / scales->typical[i], scales->blur[i]), most_blur);
  }
  bool *blurred = NEW(pool, bool, n);
  double worst = 0;
  for (int first = 0; first < n; first += mechanism->coordinates.items[first].role == ROLE_ATTITUDE ? 4 : 1) {
    if (mechanism->coordinates.items[first].role != ROLE_ATTITUDE) continue;
    double *parts = scales->blur + first;
    parts[0] = parts[1] = parts[2] = parts[3] = largest_size(parts, 4);
    blurred[first] = parts[0] > larger(notable_blur, scales->options->rtol);
    if (blurred[first]) worst = larger(parts[0], worst);
  }
  COPY(scales->blur + n, scales->blur, n);
  if (worst > 0)
    log_warn(log, WARN_MASS, "the inertia of %s is so small that rounding blurs the spin, by about %.0e",
             model_coordinate_names(ws->model, pool, blurred, ""), worst);
}

void plan_mass(pool *scratch, const scales *scales, run_log *log, plan *plan) {
  workspace *ws = scales->ws;
  const entry_list *jacobian = &ws->model->live.jacobian;
  int n = ws->n;
  workspace_dynamics(ws);
  workspace_constraints(ws);
  double *mass = NEW(scratch, double, n);
  workspace_mass_diagonal(ws, mass);
  const double *inertias = row_inertias(scratch, scales, mass);
  const double *peers = peer_masses(scratch, scales, inertias, mass);
  for (int i = 0; i < n; i++) plan->weights[i] = mass[i] + peers[i] > 0 ? larger(mass[i], weight_floor * peers[i]) : 1;

  ZERO(plan->augmented, ws->m);
  ZERO(plan->light, n);
  bool *weak = NEW(scratch, bool, n);
  int negative = -1;
  triangle matrix = augmented_mass(scratch, ws, plan->augmented);
  plan->definite = find_weak(scratch, n, &matrix, peers, weak, &negative) == 0;
  if (plan->definite) {
    find_blur(scratch, scales, log, &matrix, peers);
    return;
  }
  /* As the mechanism moves, a null vector of M may turn within its block. So every row that touches it is added. */
  const int *block = sparse_components(scratch, n, &matrix.pattern);
  for (int i = 0; i < n; i++) weak[block[i]] |= weak[i];
  for (int i = 0; i < n; i++) weak[i] = weak[block[i]];
  for (int i = 0; i < n; i++)
    plan->light[i] = ws->model->mechanism->coordinates.items[i].role == ROLE_PLAIN && plan->weights[i] > mass[i];
  set_penalties(scratch, scales, inertias, peers, weak);
  for (int k = 0; k < jacobian->count; k++)
    plan->augmented[jacobian->items[k].row] |= plan->independent[jacobian->items[k].row] &&
                                               !is_by_force(ws, jacobian->items[k].row) &&
                                               weak[jacobian->items[k].column];
  matrix = augmented_mass(scratch, ws, plan->augmented);
  negative = -1;
  plan->definite = find_weak(scratch, n, &matrix, NULL, weak, &negative) == 0;
  if (!plan->definite) refuse_undetermined(scratch, scales, plan->independent);
  find_blur(scratch, scales, log, &matrix, peers);
  /* A constraint may tie a negative mass to a larger positive one, and then only the diagonal of M shows it. */
  for (int k = 0; k < ws->model->live.mass.count && negative < 0; k++) {
    entry each = ws->model->live.mass.items[k];
    if (each.row == each.column && ws->mass[k] < -light_share * peers[each.row] &&
        ws->model->mechanism->coordinates.items[each.row].role == ROLE_PLAIN)
      negative = each.row;
  }
  if (negative >= 0) plan_warn_of_negative_mass(log, ws, negative);
}
