/* The local search: a descent to a root of the statics, and a slide along the roots to the nearest one. */
#include "study/control/equilibrium_search.h"
#include "study/control/supports.h"

static const double force_freedom = 30; /* forces enter linearly, so a step may change them by this many more units */
static const double follower_freedom = 1e3; /* likewise, in a slide, for the unknowns that only follow */
/* A joint's rows hold at every whole turn, so a step of more radians could leave the angles of a loop a turn apart.
 * After a turn below `small_turn`, the loops are still nearly closed. */
static const double longest_turn = 0.5, small_turn = 0.05;
static const double loop_gap = 1e-5;    /* scaled constraints within this are on their branch */
static const double polished = 1e-15;   /* an error that new scales cannot improve */
static const double nearly_root = 1e-6; /* an error at which it is plain which contacts are closed */
static const double faint_damping = 1e-14, false_tangent = 1e-2; /* see is_isolated */
enum { MOST_CLOSING_STEPS = 6, MOST_RESCALINGS = 6, MOST_WALKING_STEPS = 16 };

static void evaluate(void *user) {
  equilibrium_search *search = user;
  for (int j = 0; j < search->count; j++) search->ws->x[search->residuals->unknowns.items[j]] = search->nearest->u[j];
  workspace_settings_changed(search->ws);
  equilibrium_evaluate(search, false);
}

/* The largest change of a joint's angle or of a body's attitude, in radians; 0 if no joint has an angle. */
static double turn_in(const equilibrium_search *search, const double *change) {
  double largest = 0;
  for (int i = 0; i < search->ws->n; i++)
    if (search->nearest->longest[i] > 0) largest = larger(largest, fabs(change[i]) / search->nearest->longest[i]);
  return largest * longest_turn;
}

static void ignore_all_but_constraints(equilibrium_search *search) {
  for (int i = 0; i < search->residuals->count; i++)
    if (i < search->ws->n || i >= search->ws->n + search->ws->m) search->nearest->squares->sizes[i] = INFINITY;
}

static bool newton_step(nearest *nearest) {
  if (!nearest_factor(nearest, NULL, nearest->method->first_damping)) return false;
  squares_solve(nearest->squares, nearest->residuals, NULL, nearest->step);
  nearest_move(nearest, nearest_allowed_share(nearest, nearest->step));
  return true;
}

/* Brings the coordinates back to the constraints after a step, and lets the forces follow them. Otherwise a descent
 * could pull a loop apart, and close it in its other assembly. */
static void close_loops(void *user) {
  equilibrium_search *search = user;
  nearest *nearest = search->nearest;
  squares *squares = nearest->squares;
  if (turn_in(search, nearest->step) == 0) return;
  pool *scratch = pool_child(search->pool);
  const double *sizes = CLONE(scratch, double, squares->sizes, squares->rows);
  ignore_all_but_constraints(search);
  for (int j = 0; j < search->count; j++) squares->weights[j] = j < search->ws->n;
  for (int count = 0; count < MOST_CLOSING_STEPS && squares_length(squares, nearest->residuals) > loop_gap; count++)
    if (!newton_step(nearest)) break;
  COPY(squares->sizes, sizes, squares->rows);
  for (int j = 0; j < search->count; j++) squares->weights[j] = is_force(search->kinds[j]);
  newton_step(nearest);
  for (int j = 0; j < search->count; j++) squares->weights[j] = 1;
  pool_free(scratch);
}

void equilibrium_descend(equilibrium_search *search, unsigned kinds) {
  if (!search->moves_spares) kinds &= ~ON(IS_SPARE_MULTIPLIER);
  for (int j = 0; j < search->count; j++) {
    double freedom = is_force(search->kinds[j]) ? force_freedom : 1;
    search->nearest->squares->units[j] = kinds & ON(search->kinds[j]) ? freedom * search->units[j] : 0;
  }
  nearest_descend(search->nearest);
}

/* Descends on all unknowns, with new scales as long as that halves the error. Returns the error. */
static double find_root(equilibrium_search *search) {
  double error = equilibrium_rescale(search);
  for (int pass = 0; pass < MOST_RESCALINGS && isfinite(error); pass++) {
    double last = error;
    equilibrium_descend(search, ALL_KINDS);
    error = equilibrium_rescale(search);
    if (error <= polished || (pass > 0 && error > last / 2)) break;
  }
  return error;
}

/* Leaves the scales of the other rows unusable, until the next equilibrium_rescale. */
static void meet_constraints(equilibrium_search *search) {
  equilibrium_rescale(search);
  ignore_all_but_constraints(search);
  equilibrium_descend(search, ON(IS_STATE));
}

void equilibrium_move(equilibrium_search *search) {
  double turn = turn_in(search, search->change);
  double steps = larger(ceil(turn / longest_turn), 1);
  for (int k = 0; k < smaller(steps, MOST_WALKING_STEPS); k++) {
    COPY(search->nearest->step, search->change, search->count);
    nearest_move(search->nearest, 1 / steps);
    if (turn > small_turn) meet_constraints(search);
  }
}

/* The distance is a plain sum of squares, so all unknowns in it get one unit. */
static void prepare(void *user) {
  const equilibrium_search *search = user;
  const double *metric = search->nearest->metric;
  double unit = 0;
  for (int j = 0; j < search->count; j++) unit = larger(unit, metric[j] * search->units[j]);
  for (int j = 0; j < search->count; j++) {
    double following = search->moving & ON(search->kinds[j]) ? follower_freedom * search->units[j] : 0;
    search->nearest->squares->units[j] = metric[j] > 0 ? unit : following;
  }
}

static bool restore(void *user, double share) {
  equilibrium_search *search = user;
  if (share * turn_in(search, search->nearest->step) > small_turn) {
    meet_constraints(search);
    equilibrium_rescale(search);
  }
  equilibrium_descend(search, search->moving);
  if (equilibrium_rescale(search) <= NEAREST_TOLERANCE) return true;
  nearest_load(search->nearest, search->nearest->kept);
  equilibrium_rescale(search);
  return false;
}

void equilibrium_set_distance(equilibrium_search *search, unsigned measured, unsigned moving) {
  search->moving = moving;
  for (int j = 0; j < search->count; j++) search->nearest->metric[j] = (measured & ON(search->kinds[j])) != 0;
  for (int i = 0; search->supports && i < search->ws->n; i++)
    if (search->supports->falls[i]) search->nearest->metric[i] = 0;
}

static double tangent_length(nearest *nearest, double damping) {
  if (!nearest_factor(nearest, NULL, damping)) return NAN;
  for (int j = 0; j < nearest->squares->columns; j++)
    nearest->step[j] = nearest->metric[j] * (nearest->target[j] - nearest->u[j]);
  squares_solve(nearest->squares, NULL, nearest->step, nearest->step);
  double length = 0;
  for (int j = 0; j < nearest->squares->columns; j++)
    length = larger(length, nearest->metric[j] * fabs(nearest->step[j]));
  return length;
}

/* The soft bending of a long beam looks like a freedom to a slide, which would then try it again and again. A true
 * freedom gives the same tangent at any damping. */
static bool is_isolated(equilibrium_search *search) {
  nearest *nearest = search->nearest;
  if (nearest_distance(nearest) == 0) return true;
  prepare(search);
  double seeming = tangent_length(nearest, nearest->method->slide_damping);
  return tangent_length(nearest, faint_damping) <= false_tangent * seeming;
}

void equilibrium_slide(equilibrium_search *search) {
  if (search->supports)
    supports_slide(search);
  else if (search->count <= MANY_UNKNOWNS || !is_isolated(search))
    nearest_slide(search->nearest);
}

/* Where a contact touches with no load its equation has a kink, and a descent is slow. So the last digits are found
 * with the contacts held. */
static double close_contacts(equilibrium_search *search, double error) {
  if (!search->supports || !(error <= nearly_root)) return error;
  supports_hold(search, error);
  error = find_root(search);
  return larger(supports_excess(search->supports), error);
}

double equilibrium_search_from_here(equilibrium_search *search, bool limited_at_once) {
  if (search->limited) *search->limited = limited_at_once;
  equilibrium_rescale(search);
  equilibrium_descend(search, FORCES);
  double error = find_root(search);
  if (search->limited && !limited_at_once) {
    *search->limited = 1;
    error = find_root(search);
  }
  error = close_contacts(search, error);
  if (error <= NEAREST_TOLERANCE) equilibrium_slide(search);
  return error;
}

void equilibrium_clear_rounding(equilibrium_search *search) {
  nearest *nearest = search->nearest;
  double error = equilibrium_rescale(search);
  COPY(nearest->kept, nearest->u, search->count);
  for (int j = 0; j < search->count; j++) {
    double noise = 8 * DBL_EPSILON * search->units[j];
    double value = nearest->u[j];
    nearest->u[j] = fabs(value - nearest->target[j]) < noise ? nearest->target[j] : fabs(value) < noise ? 0 : value;
  }
  evaluate(search);
  if (equilibrium_rescale(search) > 2 * larger(error, DBL_EPSILON)) nearest_load(nearest, nearest->kept);
}

/* Stiff and soft springs may differ by many digits, so the damping may fall very low. The rows' sizes bound their
 * rounding, so the noise is known. A double root is found to the root of the tolerance, which is the tie. */
static const nearest_method method = {.evaluate = evaluate,
                                      .after_step = close_loops,
                                      .first_damping = 1e-6,
                                      .least_damping = 1e-12,
                                      .heavy_damping = INFINITY,
                                      .least_gain = 0.3,
                                      .noise = 1e-14,
                                      .prepare = prepare,
                                      .restore = restore,
                                      .slide_damping = 1e-8,
                                      .least_share = 1e-3,
                                      .most_steps = 80,
                                      .retry = equilibrium_retry,
                                      .allowed_error = NEAREST_TOLERANCE,
                                      .tie = 1e-6};

void equilibrium_set_up(equilibrium_search *search, const double *guess) {
  const residuals *residuals = search->residuals;
  const coordinate *coordinates = search->ws->model->mechanism->coordinates.items;
  int count = search->count = residuals->unknowns.count;
  nearest *made = search->nearest =
      nearest_new(search->pool, &method, search, residuals->count, count, residuals->pattern);
  made->residuals = residuals->misses;
  made->jacobian = residuals->entries;
  search->tips = tip_watch_new(search->pool, residuals);
  search->units = NEW(search->pool, double, count);
  search->change = NEW(search->pool, double, count);
  search->magnitudes = NEW(search->pool, double, residuals->roots.count);
  for (int j = 0; j < count; j++) made->target[j] = made->u[j] = search->ws->x[residuals->unknowns.items[j]];
  search->origin = CLONE(search->pool, double, made->u, count);
  bool has_angles = false;
  for (int i = 0; i < search->ws->n; i++) has_angles |= coordinates[i].role == ROLE_ANGLE;
  for (int i = 0; i < search->ws->n; i++) {
    role role = coordinates[i].role;
    made->target[i] = guess[i];
    made->spans[i] = search->is_natural[i] ? search->state_units[i] : 0;
    if (has_angles) made->longest[i] = role == ROLE_ANGLE ? longest_turn : role == ROLE_ATTITUDE ? longest_turn / 2 : 0;
  }
  evaluate(search);
}

double equilibrium_distance(equilibrium_search *search) {
  equilibrium_set_distance(search, ON(IS_STATE), ALL_KINDS);
  return nearest_distance(search->nearest);
}

const double *equilibrium_multipliers(equilibrium_search *search) {
  equilibrium_rescale(search);
  prepare(search);
  return nearest_tangent(search->nearest, NULL) ? search->nearest->multipliers : NULL;
}
