/* Two paths from the guess to a rest point. Each is a row of short steps, and each step solves, by Newton's method with
 * the exact sparse Jacobian,
 *   F(u) + drag (q - the last q) / pace + left (give z - offsets) = 0.
 * The offsets are what the guess misses the equations by, and `left` falls from 1 to 0.
 *
 *   Continuation   has no drag and no give. It is Newton's homotopy, and ends at a rest point that may be unstable.
 *   Descent        leaves the forces whole, so each step makes the energy plus a squared distance least. That is the
 *                  proximal point method; as pseudo-transient continuation, it serves where forces have no potential.
 *
 * A descent first comes to rest on the constraints as the guess has them, made slightly elastic. So a cable is taut
 * before its links are brought to their lengths, and does not buckle. */
#include "linear/inertia.h"
#include "study/control/equilibrium_search.h"

static const double newton_damping = 1e-12; /* only enough for equations that are redundant or leave a freedom */
/* Changes of the state are in its units. A correction must be below `contraction` times the step that it corrects. */
static const double contraction = 0.5, converged = 1e-4, no_move = 1e-9, runaway = 1e6;
static const double step_error = 1e-7; /* of a row's size: where a step's equations count as met */
static const double no_drag = 1e-11;   /* likewise */
static const double first_pace = 0.05, least_pace = 1e-12, most_pace = 1e14; /* units moved under the largest load */
static const double least_share = 1e-10;                                     /* of the offsets, in one step */
static const double elasticity = 1e-2; /* about the strain of a chain under its whole load */
static const double turn_aim = 0.9;    /* of the longest turn that a step may make */
static const double least_gearing = 1e-6, whole_turn = 2 * M_PI;
enum { MOST_CORRECTIONS = 9, FEW_CORRECTIONS = 4, MOST_CONTINUATION_STEPS = 60, MOST_DESCENT_STEPS = 600 };
enum { MOST_TURNING_STEPS = 2000000 };

typedef struct {
  equilibrium_search *search;
  pool *pool;
  int n, m;
  squares *squares;
  double *entries, *misses, *offsets, *drag, *give, *last, *step;
  double left, pace;
  inertia *inertia;
  int_list stiffness; /* the Jacobian's entries that `inertia` reads */
  double *stiffness_values, *shifts;

  double move, turn; /* of the last step; the second is a share of the longest turn */
  int corrections;
  double *travel, least_drag; /* so far: of each coordinate, and of any step */
} path;

/* The tracks count as constraints. A contact does while its row follows the coordinates. */
static void watch_stiffness(path *path) {
  const equilibrium_search *search = path->search;
  const pattern *whole = &search->residuals->pattern;
  int rows = path->n + path->m + search->tracks;
  pattern entries = {0};
  for (int k = 0; k < whole->count; k++) {
    position each = whole->items[k];
    bool is_spare = each.row < path->n + path->m && search->kinds[each.row] == IS_SPARE_MULTIPLIER;
    if (each.row >= rows || each.column >= path->n || is_spare) continue;
    PUSH(path->pool, entries, each);
    PUSH(path->pool, path->stiffness, k);
  }
  path->inertia = inertia_new(path->pool, path->n, rows - path->n, entries);
  path->stiffness_values = NEW(path->pool, double, entries.count);
  path->shifts = NEW(path->pool, double, path->n);
}

static bool is_least(const path *path) {
  const equilibrium_search *search = path->search;
  const double *units = search->state_units;
  if (!path->inertia) return true;
  for (int k = 0; k < path->stiffness.count; k++) {
    position each = path->inertia->entries.items[k];
    path->stiffness_values[k] = search->residuals->entries[path->stiffness.items[k]] * units[each.column] *
                                (each.row < path->n ? units[each.row] : 1);
  }
  for (int i = 0; i < path->n; i++) path->shifts[i] = path->drag[i] * units[i] * units[i] / path->pace;
  return inertia_is_positive(path->inertia, path->stiffness_values, path->shifts);
}

static path path_new(equilibrium_search *search) {
  pool *pool = pool_child(search->pool);
  const residuals *residuals = search->residuals;
  path made = {search, pool, search->ws->n, search->ws->m, .left = 1, .pace = first_pace, .least_drag = INFINITY};
  pattern entries = {0};
  for (int k = 0; k < residuals->pattern.count; k++) PUSH(pool, entries, residuals->pattern.items[k]);
  for (int i = 0; i < made.n + made.m; i++) PUSH(pool, entries, (position){i, i});
  made.squares = squares_new(pool, residuals->count, search->count, entries);
  made.entries = NEW(pool, double, entries.count);
  double **of_rows[] = {&made.misses, &made.offsets, &made.drag, &made.give, &made.travel};
  for (int k = 0; k < COUNT_OF(of_rows); k++) *of_rows[k] = NEW(pool, double, residuals->count);
  made.last = NEW(pool, double, search->count);
  made.step = NEW(pool, double, search->count);
  return made;
}

/* Returns the largest miss, as a share of its row's size. */
static double find_misses(path *path) {
  const residuals *residuals = path->search->residuals;
  const double *u = path->search->nearest->u;
  COPY(path->entries, residuals->entries, residuals->pattern.count);
  double *diagonal = path->entries + residuals->pattern.count;
  double worst = 0;
  for (int i = 0; i < residuals->count; i++) {
    path->misses[i] = residuals->misses[i] - path->left * path->offsets[i];
    if (i < path->n + path->m) {
      diagonal[i] = i < path->n ? path->drag[i] / path->pace : path->left * path->give[i];
      path->misses[i] += diagonal[i] * (u[i] - (i < path->n ? path->last[i] : 0));
    }
    worst = larger(worst, fabs(path->misses[i]) / path->squares->sizes[i]);
  }
  return all_finite(path->misses, residuals->count) ? worst : INFINITY;
}

static void take_scales(path *path) {
  const equilibrium_search *search = path->search;
  COPY(path->squares->sizes, search->nearest->squares->sizes, path->squares->rows);
  for (int i = 0; i < path->n; i++) path->squares->sizes[i] += path->drag[i] / path->pace * search->units[i];
  for (int j = 0; j < search->count; j++)
    path->squares->units[j] =
        search->kinds[j] == IS_SPARE_MULTIPLIER || search->kinds[j] == IS_HELD_SHARE ? 0 : search->units[j];
}

static double length_of(const path *path, const double *change) {
  const equilibrium_search *search = path->search;
  double length = 0;
  for (int j = 0; j < search->count; j++)
    if (!is_force(search->kinds[j])) length = larger(length, fabs(change[j]) / search->units[j]);
  return length;
}

static bool correct(path *path) {
  nearest *nearest = path->search->nearest;
  if (!path->squares->lu) squares_analyse(path->squares);
  take_scales(path);
  path->move = path->turn = 0;
  double error = find_misses(path);
  for (path->corrections = 0; path->corrections < MOST_CORRECTIONS && isfinite(error); path->corrections++) {
    bool factored = squares_factor(path->squares, path->entries, NULL, newton_damping);
    lu_check_memory(path->squares->lu);
    if (!factored) return false;
    squares_solve(path->squares, path->misses, NULL, nearest->step);
    double length = length_of(path, nearest->step);
    if (path->move > no_move && !(length <= larger(contraction * path->move, no_move))) return false;
    path->move = larger(path->move, length);
    for (int i = 0; i < path->n; i++)
      if (nearest->longest[i] > 0) path->turn = larger(path->turn, fabs(nearest->step[i]) / nearest->longest[i]);
    if (path->turn > 1) return false;
    nearest_move(nearest, 1);
    error = find_misses(path);
    if (path->corrections && error <= step_error && length <= larger(converged * path->move, no_move)) return true;
  }
  return false;
}

/* Tries a step that takes `share` off what is left. Returns by how much the next may be longer. */
static double try_step(path *path, double share, bool *is_taken) {
  nearest *nearest = path->search->nearest;
  double left = path->left;
  COPY(path->last, nearest->u, path->search->count);
  path->left = larger(left - share, 0);
  *is_taken = correct(path) && is_least(path);
  double factor = !*is_taken ? 0.25 : path->corrections < FEW_CORRECTIONS ? 4 : 1.5;
  if (*is_taken) {
    equilibrium_rescale(path->search);
  } else {
    path->left = left;
    nearest_load(nearest, path->last);
  }
  return path->turn > 0 ? smaller(factor, turn_aim / path->turn) : factor;
}

static bool is_turning(const path *path) { return path->turn > turn_aim / 2; }

static void begin(path *path, bool from_guess) {
  equilibrium_search *search = path->search;
  COPY(path->last, search->origin, search->count);
  if (from_guess) COPY(path->last, search->nearest->target, path->n);
  nearest_load(search->nearest, path->last);
  equilibrium_rescale(search);
  equilibrium_descend(search, FORCES & ~ON(IS_INPUT));
  equilibrium_rescale(search);
  COPY(path->offsets, search->residuals->misses, search->residuals->count);
}

bool equilibrium_continue(equilibrium_search *search) {
  path path = path_new(search);
  begin(&path, true);
  double share = 1;
  for (int all = 0, slow = 0; path.left > 0 && share > least_share; all++) {
    if (slow == MOST_CONTINUATION_STEPS || all == MOST_TURNING_STEPS) break;
    bool is_taken = false;
    share = smaller(share, path.left);
    share *= try_step(&path, share, &is_taken);
    slow += !is_taken || !is_turning(&path) || share * MOST_TURNING_STEPS < 1;
  }
  pool_free(path.pool);
  return path.left == 0;
}

static void soften(path *path) {
  const equilibrium_search *search = path->search;
  const residuals *residuals = search->residuals;
  const mechanism *mechanism = search->ws->model->mechanism;
  double energy = equilibrium_load_energy(search);
  for (int i = 0; i < path->n; i++) path->drag[i] = (energy > 0 ? energy : 1) / (search->units[i] * search->units[i]);
  ZERO(path->offsets, path->n);
  for (int k = 0; k < residuals->pattern.count; k++) {
    position each = residuals->pattern.items[k];
    if (each.row < path->n || each.row >= path->n + path->m || each.column >= path->n) continue;
    const constraint *row = &mechanism->constraints.items[each.row - path->n];
    if (!row->inner && row->holds == ROW_ALWAYS && !mechanism->bodies.count)
      path->give[each.row] += elasticity * pow(residuals->entries[k] / path->n, 2) / path->drag[each.column];
  }
}

/* The largest drag of the last step, as a share of its row's size; or with `as_work`, over its coordinate's unit. */
static double largest_drag(const path *path, bool as_work) {
  const equilibrium_search *search = path->search;
  double largest = 0;
  for (int i = 0; i < path->n; i++) {
    double force = path->drag[i] / path->pace * fabs(search->nearest->u[i] - path->last[i]);
    largest = larger(largest, as_work ? force * search->units[i] : force / search->nearest->squares->sizes[i]);
  }
  return largest;
}

/* A shaft may turn any number of times while its load falls, as a clock's spring runs down, or while a joint that is
 * geared to it has not yet gone round. Otherwise it may be running away. */
static bool turns_to_some_end(path *path) {
  const nearest *nearest = path->search->nearest;
  const coordinate *coordinates = path->search->ws->model->mechanism->coordinates.items;
  double drag = largest_drag(path, true);
  bool gains = drag < (1 - least_gearing) * path->least_drag;
  path->least_drag = smaller(drag, path->least_drag);
  for (int i = 0; i < path->n; i++) {
    double turn = coordinates[i].role == ROLE_ANGLE ? fabs(nearest->u[i] - path->last[i]) : 0;
    path->travel[i] += turn;
    gains |= turn > least_gearing && path->travel[i] < whole_turn;
  }
  return gains;
}

bool equilibrium_relax(equilibrium_search *search, bool from_guess) {
  path path = path_new(search);
  begin(&path, from_guess);
  soften(&path);
  watch_stiffness(&path);
  double share = 0; /* until the first rest */
  bool rests = false;
  for (int all = 0, slow = 0; !rests && slow < MOST_DESCENT_STEPS && all < MOST_TURNING_STEPS; all++) {
    bool is_taken = false;
    double factor = try_step(&path, share, &is_taken);
    bool is_still =
        is_taken && ((path.move <= no_move && path.pace >= first_pace) || largest_drag(&path, false) <= no_drag);
    slow += !(is_taken && is_turning(&path) && turns_to_some_end(&path));
    rests = is_still && path.left == 0;
    share = is_still && share == 0 ? 1 : smaller(share * factor, 1);
    path.pace = smaller(path.pace * factor, most_pace);
    if (path.pace < least_pace || (is_taken && path.move > runaway)) break;
  }
  pool_free(path.pool);
  return rests;
}

bool equilibrium_is_least(equilibrium_search *search) {
  path path = path_new(search);
  watch_stiffness(&path);
  bool least = is_least(&path);
  pool_free(path.pool);
  return least;
}
