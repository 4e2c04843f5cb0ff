#include "solve/choice.h"

#include "linear/ldl.h"
#include "linear/rank.h"

static const double rank_tolerance = 1e-7, null_pivot = 1e-10, light_share = 1e-6, weight_floor = 1e-4,
                    dense_work = 1e10, most_blur = 1e-3;

/* G, free of units: each column times its coordinate's size, and each row over its constraint's. */
static sparse_matrix plain_jacobian(pool *pool, const scales *scales, const bool *among) {
  plant *plant = scales->plant;
  const entry_list *jacobian = &plant->model->live.jacobian;
  sparse_matrix made = {.rows = plant->m, .columns = plant->n, .values = NEW(pool, double, jacobian->count)};
  plant_constraints(plant);
  for (int k = 0; k < jacobian->count; k++) {
    entry each = jacobian->items[k];
    PUSH(pool, made.pattern, (position){each.row, each.column});
    made.values[k] = plant->jacobian[k] * scales->typical[each.column] / scales->violation[each.row];
    if (!isfinite(made.values[k]) || (among && !among[each.row])) made.values[k] = 0;
  }
  return made;
}

void choose_rows(pool *scratch, const scales *scales, int most, bool prefer_kept, choice *choice) {
  const plant *plant = scales->plant;
  sparse_matrix matrix = plain_jacobian(scratch, scales, NULL);
  double *lengths = NEW(scratch, double, plant->m);
  /* A holonomic row goes before one that only repeats its derivative. */
  for (int j = 0; j < plant->m; j++)
    lengths[j] = (plant->model->mechanism->constraints.items[j].nonholonomic ? 0.1 : 1) *
                 (prefer_kept && !choice->kept[j] ? 0.4 : 1);
  rank_normalise(scratch, &matrix, lengths, 1e-11);
  choice->rank = rank_select(scratch, &matrix, rank_tolerance, most, choice->kept);
}

bool *dependent_constraints(pool *scratch, const scales *scales, const bool *among, bool exactly) {
  const plant *plant = scales->plant;
  sparse_matrix matrix = plain_jacobian(scratch, scales, among);
  if (exactly) rank_normalise(scratch, &matrix, NULL, 1e-11);
  double_list values = {0};
  for (int k = 0; k < matrix.pattern.count; k++) PUSH(scratch, values, matrix.values[k]);
  for (int j = 0; among && j < plant->m; j++) { /* a column of its own keeps a row out of every combination */
    if (among[j]) continue;
    PUSH(scratch, matrix.pattern, (position){j, matrix.columns++});
    PUSH(scratch, values, 1e3);
  }
  matrix.values = values.items;
  bool *involved = NEW(scratch, bool, plant->m);
  rank_involved(scratch, &matrix, 1e-6, exactly ? 1e-6 : 0.03, involved);
  return involved;
}

/* For each row, the inertia (mass times size squared) of the heaviest coordinate in it, or else in the model. */
static double *row_inertias(pool *pool, const scales *scales, const double *mass) {
  const plant *plant = scales->plant;
  const entry_list *jacobian = &plant->model->live.jacobian;
  double *inertias = NEW(pool, double, plant->m);
  double heaviest = 0;
  for (int i = 0; i < plant->n; i++) heaviest = larger(heaviest, mass[i] * scales->typical[i] * scales->typical[i]);
  for (int k = 0; k < jacobian->count; k++) {
    int i = jacobian->items[k].column;
    inertias[jacobian->items[k].row] =
        larger(inertias[jacobian->items[k].row], mass[i] * scales->typical[i] * scales->typical[i]);
  }
  for (int j = 0; j < plant->m; j++)
    if (inertias[j] == 0) inertias[j] = heaviest > 0 ? heaviest : 1;
  return inertias;
}

/* The mass that each coordinate would have, were it as heavy as the others in its rows. */
static double *peer_masses(pool *pool, const scales *scales, const double *inertias) {
  const entry_list *jacobian = &scales->plant->model->live.jacobian;
  double *peers = NEW(pool, double, scales->plant->n);
  for (int k = 0; k < jacobian->count; k++) {
    int i = jacobian->items[k].column;
    peers[i] = larger(peers[i], inertias[jacobian->items[k].row] / (scales->typical[i] * scales->typical[i]));
  }
  return peers;
}

static void set_penalties(const scales *scales, const double *inertias) {
  plant *plant = scales->plant;
  const entry_list *jacobian = &plant->model->live.jacobian;
  double *penalties = plant->settings + plant->model->settings.penalty;
  ZERO(penalties, plant->m);
  for (int k = 0; k < jacobian->count; k++) {
    double entry = plant->jacobian[k] * scales->typical[jacobian->items[k].column];
    penalties[jacobian->items[k].row] += entry * entry;
  }
  for (int j = 0; j < plant->m; j++) penalties[j] = penalties[j] > 0 ? inertias[j] / penalties[j] : 0;
}

typedef struct {
  pattern pattern;
  double_list values;
} triangle;

static triangle augmented_mass(pool *pool, const plant *plant, const bool *augmented) {
  const equations *live = &plant->model->live;
  const entry *g = live->jacobian.items;
  triangle made = {0};
  for (int k = 0; k < live->mass.count; k++) {
    PUSH(pool, made.pattern, (position){live->mass.items[k].row, live->mass.items[k].column});
    PUSH(pool, made.values, plant->mass[k]);
  }
  for (int k = 0; k < live->jacobian.count; k++) {
    for (int other = k; augmented[g[k].row] && other >= 0 && g[other].row == g[k].row; other--) {
      PUSH(pool, made.pattern, (position){g[k].column, g[other].column});
      PUSH(pool, made.values,
           plant->settings[plant->model->settings.penalty + g[k].row] * plant->jacobian[k] * plant->jacobian[other]);
    }
  }
  return made;
}

/* Marks the coordinates whose pivot is not safely positive, and returns how many. `peers` may be NULL. */
static int find_weak(pool *pool, int n, const triangle *matrix, const double *peers, bool *weak, int *negative) {
  const ldl_plan *plan = ldl_analyse(pool, n, n, &matrix->pattern, dense_work);
  if (!plan) fail(pool_trap(pool), CDAE_ERROR_LIMIT, "the mass matrix is too dense to factor, at %d coordinates", n);
  double *floors = NEW(pool, double, n);
  for (int k = 0; k < matrix->pattern.count; k++)
    if (matrix->pattern.items[k].row == matrix->pattern.items[k].column)
      floors[matrix->pattern.items[k].row] += null_pivot * fabs(matrix->values.items[k]);
  for (int i = 0; peers && i < n; i++) floors[i] = larger(floors[i], light_share * peers[i]);
  const double *factor = ldl_factor(pool, plan, matrix->values.items, floors);
  int count = 0;
  for (int i = 0; i < n; i++) {
    count += weak[i] = !(factor[plan->step[i]] > 0);
    if (factor[plan->step[i]] < 0) *negative = i;
  }
  return count;
}

/* The motion is determined if no change of the accelerations escapes both M and G. */
static void refuse_undetermined(pool *pool, const scales *scales, const bool *kept, const double *peers,
                                const double *mass) {
  const plant *plant = scales->plant;
  const entry_list *lower = &plant->model->live.mass;
  sparse_matrix jacobian = plain_jacobian(pool, scales, kept);
  sparse_matrix stacked = {.rows = plant->n, .columns = plant->n + plant->m};
  double_list values = {0};
  double *roots = NEW(pool, double, plant->n);
  for (int i = 0; i < plant->n; i++) roots[i] = mass[i] > 0 ? sqrt(mass[i]) : peers[i] > 0 ? sqrt(peers[i]) : 1;
  for (int k = 0; k < lower->count; k++) {
    entry each = lower->items[k];
    for (int side = 0; side <= (each.row != each.column); side++) {
      PUSH(pool, stacked.pattern, side ? (position){each.column, each.row} : (position){each.row, each.column});
      PUSH(pool, values, plant->mass[k] / (roots[each.row] * roots[each.column]));
    }
  }
  for (int k = 0; k < jacobian.pattern.count; k++) {
    PUSH(pool, stacked.pattern, (position){jacobian.pattern.items[k].column, plant->n + jacobian.pattern.items[k].row});
    PUSH(pool, values, jacobian.values[k]);
  }
  stacked.values = values.items;
  bool *marks = NEW(pool, bool, plant->n);
  rank_normalise(pool, &stacked, NULL, 1e-11);
  if (rank_select(pool, &stacked, null_pivot, plant->n, marks) == plant->n) return;
  rank_involved(pool, &stacked, 1e-6, 1e-4, marks);
  int first = 0;
  while (first < plant->n - 1 && !marks[first]) first++;
  const coordinate *blamed = &plant->model->mechanism->coordinates.items[first];
  fail_at(
      pool_trap(pool), CDAE_ERROR_START, blamed->label.place,
      "nothing determines the motion of %s at t = %.9g: no kinetic energy resists it, and no constraint holds it\n%s",
      plant_coordinate_names(plant, pool, marks, ""), plant->x[0],
      blamed->role == ROLE_PLAIN ? "give it a mass or a constraint; if this pose is a pole of your angles, start "
                                   "elsewhere; for a first-order equation, use a `state`"
                                 : "give the body mass and inertia, or a joint that holds it; a rod between two ball "
                                   "joints needs inertia about its length, or a universal joint at one end");
}

/* The forces on a light body are rounded on the scale of its heavy neighbours'. Where no constraint takes that up, as
 * in the spin of a thin rod between two ball joints, it moves the body, and no step could meet a finer tolerance. */
static void find_blur(pool *pool, const scales *scales, const triangle *matrix, const double *peers) {
  plant *plant = scales->plant;
  const mechanism *mechanism = plant->model->mechanism;
  int n = plant->n;
  if (mechanism->joints.count == 0) return;
  const ldl_plan *plan = ldl_analyse(pool, n, n, &matrix->pattern, dense_work);
  double *x = NEW(pool, double, n);
  const double *factor = ldl_factor(pool, plan, matrix->values.items, x);
  ZERO(scales->blur, n);
  for (int probe = 1; probe <= 3; probe++) {
    for (int i = 0; i < n; i++) x[i] = sin(probe * (1.0 + (double)i * i)) * peers[i] * scales->typical[i];
    ldl_solve(plan, factor, x);
    for (int i = 0; i < n; i++)
      if (mechanism->coordinates.items[i].role != ROLE_PLAIN)
        scales->blur[i] = smaller(larger(DBL_EPSILON * fabs(x[i]) / scales->typical[i], scales->blur[i]), most_blur);
  }
  bool *blurred = NEW(pool, bool, n);
  double worst = 0;
  for (int b = 0; b < mechanism->bodies.count; b++) {
    int first = mechanism->bodies.items[b].first;
    double *parts = scales->blur + first + 3;
    parts[0] = parts[1] = parts[2] = parts[3] = largest_size(parts, 4);
    blurred[first] = parts[0] > larger(1e-6, scales->options->rtol);
    if (blurred[first]) worst = larger(parts[0], worst);
  }
  COPY(scales->blur + n, scales->blur, n);
  if (worst > 0)
    plant_warn(plant, WARN_MASS, "the inertia of %s is so small that rounding blurs the spin, by about %.0e",
               plant_coordinate_names(plant, pool, blurred, ""), worst);
}

void choose_mass(pool *scratch, const scales *scales, choice *choice, double *weights) {
  plant *plant = scales->plant;
  const entry_list *jacobian = &plant->model->live.jacobian;
  int n = plant->n;
  plant_dynamics(plant);
  plant_constraints(plant);
  double *mass = NEW(scratch, double, n);
  plant_mass_diagonal(plant, mass);
  const double *inertias = row_inertias(scratch, scales, mass);
  const double *peers = peer_masses(scratch, scales, inertias);
  for (int i = 0; i < n; i++) weights[i] = mass[i] + peers[i] > 0 ? larger(mass[i], weight_floor * peers[i]) : 1;
  set_penalties(scales, inertias);

  ZERO(choice->augmented, plant->m);
  bool *weak = NEW(scratch, bool, n);
  int negative = -1;
  triangle matrix = augmented_mass(scratch, plant, choice->augmented);
  choice->definite = find_weak(scratch, n, &matrix, peers, weak, &negative) == 0;
  if (choice->definite) {
    find_blur(scratch, scales, &matrix, peers);
    return;
  }
  /* A null vector may turn within its block of M, so every row that touches the block joins in. */
  const int *block = sparse_components(scratch, n, &matrix.pattern);
  for (int i = 0; i < n; i++) weak[block[i]] |= weak[i];
  for (int k = 0; k < jacobian->count; k++)
    choice->augmented[jacobian->items[k].row] |=
        choice->kept[jacobian->items[k].row] && weak[block[jacobian->items[k].column]];
  matrix = augmented_mass(scratch, plant, choice->augmented);
  negative = -1;
  choice->definite = find_weak(scratch, n, &matrix, NULL, weak, &negative) == 0;
  if (!choice->definite) refuse_undetermined(scratch, scales, choice->kept, peers, mass);
  find_blur(scratch, scales, &matrix, peers);
  if (negative >= 0)
    plant_warn(plant, WARN_MASS, "the kinetic energy is negative for a motion of `%s`; check its sign",
               plant->model->mechanism->coordinates.items[negative].label.name);
}
