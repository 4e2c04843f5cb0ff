/* The local part of the search for rest: scales, and a damped Newton's method. */
#include "study/control/rest.h"

/* Forces enter linearly, so a step may change them far more than the pose. */
static const double cheapness = 30;
/* A joint's rows hold at every whole turn, so a longer step could leave the angles of a loop a turn apart. */
static const double longest_turn = 0.5;
static const double least_damping = 1e-12, first_damping = 1e-6, most_damping = 1e5;

void rest_prepare(rest *rest) {
  const residuals *residuals = rest->residuals;
  int count = residuals->unknowns.count;
  rest->squares = squares_new(rest->pool, residuals->count, count, residuals->pattern);
  rest->units = NEW(rest->pool, double, count);
  rest->magnitudes = NEW(rest->pool, double, residuals->roots.count);
  rest->step = NEW(rest->pool, double, count);
  rest->pull = NEW(rest->pool, double, count);
  rest->before = NEW(rest->pool, double, count);
  rest->kept = NEW(rest->pool, double, count);
  rest->predicted = NEW(rest->pool, double, residuals->count);
}

void rest_save(const rest *rest, double *unknowns) {
  const int_list *places = &rest->residuals->unknowns;
  for (int j = 0; j < places->count; j++) unknowns[j] = rest->ws->x[places->items[j]];
}

void rest_load(rest *rest, const double *unknowns) {
  const int_list *places = &rest->residuals->unknowns;
  for (int j = 0; j < places->count; j++) rest->ws->x[places->items[j]] = unknowns[j];
  workspace_settings_changed(rest->ws);
  residuals_evaluate(rest->residuals, rest->ws->x);
}

static double entry_size(const rest *rest, int k) { return rest->magnitudes[rest->residuals->count + k]; }

static void raise_sizes(rest *rest) {
  const pattern *pattern = &rest->residuals->pattern;
  double *sizes = rest->squares->sizes;
  for (int k = 0; k < pattern->count; k++) {
    position each = pattern->items[k];
    double term = fabs(rest->residuals->entries[k]) * rest->units[each.column];
    if (term <= DBL_MAX) sizes[each.row] = larger(sizes[each.row], term);
  }
}

static bool is_force(const rest *rest, int j) { return rest->roles[j] != IS_STATE && rest->roles[j] != IS_PARAMETER; }

/* The largest work of a force over its coordinate's unit: of the forces that act, and not of those that a stiff
 * spring could give, unless nothing acts. */
static double load_energy(const rest *rest) {
  const residuals *residuals = rest->residuals;
  int n = rest->ws->n;
  double energy = 0;
  for (int i = 0; i < n; i++)
    energy = larger(energy, (fabs(residuals->misses[i]) + 1e-9 * rest->squares->sizes[i]) * rest->units[i]);
  for (int k = 0; k < residuals->pattern.count; k++) {
    position each = residuals->pattern.items[k];
    double force = fabs(residuals->entries[k] * rest->ws->x[residuals->unknowns.items[each.column]]);
    if (each.row < n && is_force(rest, each.column)) energy = larger(energy, force * rest->units[each.row]);
  }
  return energy;
}

/* A force's unit does that work. Any other unknown's changes some row by its size. */
static void find_other_units(rest *rest) {
  const residuals *residuals = rest->residuals;
  const double *sizes = rest->squares->sizes;
  int count = residuals->unknowns.count;
  double *lever = rest->pull;
  double *reach = rest->before;
  for (int j = 0; j < count; j++) lever[j] = reach[j] = 0;
  for (int k = 0; k < residuals->pattern.count; k++) {
    int i = residuals->pattern.items[k].row;
    int j = residuals->pattern.items[k].column;
    if (sizes[i] > 0) reach[j] = larger(reach[j], entry_size(rest, k) / sizes[i]);
    if (i < rest->ws->n) lever[j] = larger(lever[j], entry_size(rest, k) * rest->units[i]);
  }
  double energy = load_energy(rest);
  for (int j = 0; j < count; j++) {
    if (rest->units[j] > 0) continue;
    double unit = lever[j] > 0 && energy > 0 ? energy / lever[j] : reach[j] > 0 ? 1 / reach[j] : 1;
    rest->units[j] = larger(unit, larger(fabs(rest->ws->x[residuals->unknowns.items[j]]), fabs(rest->guess[j])));
  }
}

double rest_rescale(rest *rest) {
  residuals *residuals = rest->residuals;
  workspace *ws = rest->ws;
  double *sizes = rest->squares->sizes;
  residuals_evaluate(residuals, ws->x);
  residuals_measure(residuals, rest->pool, ws->x, rest->state_units, rest->magnitudes);
  COPY(sizes, rest->magnitudes, residuals->count);
  for (int j = 0; j < residuals->unknowns.count; j++) {
    int place = residuals->unknowns.items[j];
    rest->units[j] = rest->roles[j] == IS_STATE       ? rest->state_units[place - 1]
                     : rest->roles[j] == IS_PARAMETER ? fabs(rest->guess[j])
                                                      : 0;
    if (rest->roles[j] == IS_STATE && j >= ws->n) rest->units[j] = larger(rest->units[j], fabs(ws->x[place]));
  }
  raise_sizes(rest);
  find_other_units(rest);
  raise_sizes(rest);
  double worst = 0;
  for (int i = 0; i < residuals->count; i++) {
    if (!(sizes[i] > 0)) sizes[i] = 1;
    worst = isfinite(residuals->misses[i]) ? larger(worst, fabs(residuals->misses[i]) / sizes[i]) : INFINITY;
  }
  return worst;
}

/* The largest change of a joint's angle, or of a body's attitude, in longest turns; 0 if no joint has an angle. */
static double turns_in(const rest *rest, const double *change) {
  const coordinate *coordinates = rest->ws->model->mechanism->coordinates.items;
  double largest = 0;
  bool has_angle = false;
  for (int i = 0; i < rest->ws->n; i++) {
    role role = coordinates[i].role;
    has_angle |= role == ROLE_ANGLE;
    if (role == ROLE_ANGLE || role == ROLE_ATTITUDE)
      largest = larger(largest, fabs(change[i]) * (role == ROLE_ANGLE ? 1 : 2));
  }
  return has_angle ? largest / longest_turn : 0;
}

/* Brings the coordinates back to the constraints, so that no descent pulls a loop apart to reach its other assembly. */
static void close_loops(rest *rest) {
  squares *squares = rest->squares;
  int n = rest->ws->n;
  pool *scratch = pool_child(rest->pool);
  const double *sizes = CLONE(scratch, double, squares->sizes, squares->rows);
  const double *units = CLONE(scratch, double, squares->units, squares->columns);
  double *step = NEW(scratch, double, squares->columns);
  for (int i = 0; i < squares->rows; i++)
    if (i < n || i >= n + rest->ws->m) squares->sizes[i] *= 1e30;
  for (int j = n; j < squares->columns; j++) squares->units[j] = 0;
  for (int count = 0; count < 6 && squares_length(squares, rest->residuals->misses) > 1e-5; count++) {
    if (!squares_factor(squares, rest->residuals->entries, first_damping)) break;
    squares_solve(squares, rest->residuals->misses, NULL, step);
    double share = 1 / larger(1, turns_in(rest, step));
    for (int j = 0; j < n; j++) rest->step[j] += share * step[j];
    rest_load(rest, rest->step);
  }
  COPY(squares->sizes, sizes, squares->rows);
  for (int j = 0; j < squares->columns; j++) squares->units[j] = is_force(rest, j) ? units[j] : 0;
  if (squares_factor(squares, rest->residuals->entries, first_damping)) { /* the forces follow the new pose */
    squares_solve(squares, rest->residuals->misses, NULL, step);
    for (int j = n; j < squares->columns; j++) rest->step[j] += step[j];
    rest_load(rest, rest->step);
  }
  COPY(squares->units, units, squares->columns);
  pool_free(scratch);
}

/* Takes the damped step, but no more than `reach` units where the equations bend. Returns the expected miss. */
static double take_step(rest *rest, double damping, double reach) {
  residuals *residuals = rest->residuals;
  bool factored = squares_factor(rest->squares, residuals->entries, damping);
  lu_check_memory(rest->squares->lu);
  if (!factored) return NAN;
  squares_solve(rest->squares, residuals->misses, NULL, rest->step);
  double turns = turns_in(rest, rest->step);
  double longest = reach * larger(1, turns);
  for (int i = 0; i < rest->ws->n; i++)
    if (rest->is_natural[i]) longest = larger(longest, fabs(rest->step[i]) / rest->units[i]);
  COPY(rest->predicted, residuals->misses, residuals->count);
  for (int k = 0; k < residuals->pattern.count; k++) {
    position each = residuals->pattern.items[k];
    if (isfinite(residuals->entries[k]))
      rest->predicted[each.row] += residuals->entries[k] * rest->step[each.column] * reach / longest;
  }
  for (int j = 0; j < residuals->unknowns.count; j++) rest->step[j] = rest->before[j] + rest->step[j] * reach / longest;
  rest_load(rest, rest->step);
  if (turns > 0) close_loops(rest);
  return squares_length(rest->squares, rest->predicted);
}

void rest_descend(rest *rest, unsigned roles) {
  squares *squares = rest->squares;
  if (!rest->moves_spares) roles &= ~ON(IS_SPARE_MULTIPLIER);
  for (int j = 0; j < squares->columns; j++) {
    squares->units[j] = roles & ON(rest->roles[j]) ? rest->units[j] * (is_force(rest, j) ? cheapness : 1) : 0;
  }
  double miss = squares_length(squares, rest->residuals->misses);
  double damping = first_damping;
  double reach = 0.5;
  for (int count = 0; count < 100 && miss > 1e-20 && damping < most_damping; count++) {
    rest_save(rest, rest->before);
    double expected = take_step(rest, damping, reach);
    double found = squares_length(squares, rest->residuals->misses);
    bool stalled = expected >= (1 - 1e-6) * miss;
    if (found < miss && miss - found >= 0.3 * (miss - expected)) {
      reach = miss - found > 0.9 * (miss - expected) ? 2 * reach : 0.5;
      bool is_rounding = found < 1e-14 && found > 0.9 * miss;
      miss = found;
      if (is_rounding || (stalled && damping == least_damping)) return;
      damping = larger(damping / (damping > 1e-2 ? 2 : 10), least_damping);
    } else {
      rest_load(rest, rest->before);
      if (stalled || miss < 1e-14 || (miss < 1e-10 && damping > first_damping)) return;
      reach = 0.5;
      damping *= damping > 1e-2 ? 2 : 10;
    }
  }
}

double rest_solve(rest *rest) {
  double miss = rest_rescale(rest);
  for (int pass = 0; pass < 6 && isfinite(miss); pass++) {
    double last = miss;
    rest_descend(rest, ALL_ROLES);
    miss = rest_rescale(rest);
    if (miss <= 1e-3 * rest_tolerance || (pass > 0 && miss > 0.5 * last)) break;
  }
  return miss;
}

void rest_walk(rest *rest, const double *target) {
  int count = rest->squares->columns;
  int n = rest->ws->n;
  pool *scratch = pool_child(rest->pool);
  double *change = NEW(scratch, double, count);
  rest_save(rest, change);
  for (int j = 0; j < count; j++) change[j] = target[j] - change[j];
  double turns = turns_in(rest, change);
  if (!(turns > 0.1)) rest_load(rest, target);
  for (int k = 0; turns > 0.1 && k < smaller(ceil(turns), 16); k++) {
    rest_save(rest, rest->step);
    for (int j = 0; j < count; j++) rest->step[j] += change[j] / ceil(turns);
    rest_load(rest, rest->step);
    rest_rescale(rest);
    for (int i = 0; i < rest->squares->rows; i++)
      if (i < n || i >= n + rest->ws->m) rest->squares->sizes[i] *= 1e30; /* only the constraints count */
    rest_descend(rest, ON(IS_STATE));
  }
  if (turns > 0.1) rest_rescale(rest);
  pool_free(scratch);
}
