/* The wide part of the search for rest: along families of roots, and among separate ones. */
#include "study/control/rest.h"
#include <stdint.h>

enum {
  TRIES = 32,
  TRIES_IF_LARGE = 4,
  LARGE = 150,
  HUGE_COUNT = 500,
  MULTIPLIERS = ON(IS_MULTIPLIER) | ON(IS_SPARE_MULTIPLIER),
  FORCES = MULTIPLIERS | ON(IS_INPUT) | ON(IS_FREE_INPUT)
};

static double value_of(const rest *rest, int j) { return rest->ws->x[rest->residuals->unknowns.items[j]]; }

/* The unknowns whose plain sum of squares is to be least, and those that may move to that end. */
typedef struct {
  int first, end;
  unsigned measured, moving;
} aim;

static bool is_measured(const rest *rest, aim aim, int j) {
  return j >= aim.first && j < aim.end && (aim.measured & ON(rest->roles[j]));
}

static double distance(const rest *rest, aim aim) {
  double sum = 0;
  for (int j = aim.first; j < aim.end; j++)
    if (is_measured(rest, aim, j)) sum += (value_of(rest, j) - rest->guess[j]) * (value_of(rest, j) - rest->guess[j]);
  return sqrt(sum);
}

/* The step towards the guess that keeps the equations to first order. Returns its length, in units. */
static double find_slide(rest *rest, aim aim) {
  squares *squares = rest->squares;
  double unit = 0;
  for (int j = 0; j < squares->columns; j++)
    if (is_measured(rest, aim, j)) unit = larger(unit, rest->units[j]);
  for (int j = 0; j < squares->columns; j++) {
    bool measured = is_measured(rest, aim, j);
    squares->units[j] = measured ? unit : aim.moving & ON(rest->roles[j]) ? 1e3 * rest->units[j] : 0;
    rest->pull[j] = measured ? rest->guess[j] - value_of(rest, j) : 0;
  }
  ZERO(rest->predicted, squares->rows);
  if (unit == 0 || !squares_factor(squares, rest->residuals->entries, 1e-8)) return 0;
  squares_solve(squares, rest->predicted, rest->pull, rest->step);
  double length = 0;
  for (int j = 0; j < squares->columns; j++)
    if (is_measured(rest, aim, j)) length = larger(length, fabs(rest->step[j]) / unit);
  return length;
}

/* From a root, moves through neighbouring roots while that brings it nearer to the guess. */
static void slide(rest *rest, aim aim) {
  double far = distance(rest, aim);
  double share = 1;
  double last = INFINITY;
  for (int count = 0; count < 80 && share > 1e-3 && far > 0; count++) {
    double length = find_slide(rest, aim);
    if (!(length > 1e-13) || (length < 1e-7 && length > 0.9 * last)) return;
    rest_save(rest, rest->kept);
    for (int j = 0; j < rest->squares->columns; j++) rest->step[j] = rest->kept[j] + share * rest->step[j];
    rest_walk(rest, rest->step);
    rest_descend(rest, aim.moving);
    if (rest_rescale(rest) <= rest_tolerance && distance(rest, aim) <= far * (1 + 8 * DBL_EPSILON)) {
      far = distance(rest, aim);
      if (length > 0.9 * last && share > 0.2) share /= 2; /* it overshoots */
      last = length;
    } else {
      rest_load(rest, rest->kept);
      rest_rescale(rest);
      share /= 4;
    }
  }
}

static aim at_pose(const rest *rest) { return (aim){0, rest->squares->columns, ON(IS_STATE), ALL_ROLES}; }

/* A saturated law has no slope to follow, so the first descent may ignore the limits. */
static double try_here(rest *rest, bool limited_at_once) {
  if (rest->limited) *rest->limited = limited_at_once;
  rest_rescale(rest);
  rest_descend(rest, FORCES);
  double miss = rest_solve(rest);
  if (rest->limited && !limited_at_once) {
    *rest->limited = 1;
    miss = rest_solve(rest);
  }
  if (miss <= rest_tolerance) slide(rest, at_pose(rest));
  return miss;
}

/* Lets the forces move the mechanism a little, with the constraints kept: this leaves a pose where none can balance. */
static void give_way(rest *rest) {
  int n = rest->ws->n;
  for (int count = 0; count < 12; count++) {
    rest_rescale(rest);
    rest_descend(rest, FORCES);
    const double *misses = rest->residuals->misses;
    double largest = 0;
    for (int i = 0; i < n; i++) largest = larger(largest, fabs(misses[i]) * rest->units[i]);
    rest_save(rest, rest->step);
    for (int i = 0; i < n && largest > 0; i++)
      rest->step[i] -= 0.1 * rest->units[i] * misses[i] * rest->units[i] / largest;
    rest_walk(rest, rest->step);
  }
}

/* A point about `origin`: within `radius` if that is known, and else ever farther out. Points come in opposite pairs.
 */
static void scatter(rest *rest, const double *origin, double radius, int attempt) {
  uint64_t random = (uint64_t)attempt / 2 * 0x9E3779B97F4A7C15U;
  rest_load(rest, origin);
  rest_rescale(rest);
  COPY(rest->step, origin, rest->squares->columns);
  for (int j = 0; j < rest->squares->columns; j++) {
    random = random * 6364136223846793005U + 1442695040888963407U;
    double direction = ((double)(random >> 11) / 0x1p52 - 1) * (attempt % 2 ? -1 : 1);
    double reach = rest->units[j] * 0.25 * (2 + attempt);
    if (radius > 0 && is_measured(rest, at_pose(rest), j)) reach = smaller(radius, 4 * reach);
    bool is_force = ON(rest->roles[j]) & (MULTIPLIERS | ON(IS_INPUT));
    if (radius > 0 ? rest->roles[j] == IS_STATE : !is_force) rest->step[j] += reach * direction;
  }
  rest_walk(rest, rest->step);
}

/* What the equations leave open: first the free inputs and parameters, then the multipliers. */
static void settle_the_rest(rest *rest) {
  int count = rest->squares->columns;
  unsigned chosen = ON(IS_FREE_INPUT) | ON(IS_PARAMETER);
  slide(rest, (aim){0, count, chosen, FORCES | chosen});
  rest->moves_spares = true;
  slide(rest, (aim){0, count, MULTIPLIERS, MULTIPLIERS});
}

/* What is left of a zero after rounding becomes 0, unless the equations need it. */
static void clear_rounding(rest *rest) {
  double miss = rest_rescale(rest);
  rest_save(rest, rest->kept);
  for (int j = 0; j < rest->squares->columns; j++) {
    double value = rest->kept[j];
    double noise = 8 * DBL_EPSILON * rest->units[j];
    rest->step[j] = fabs(value - rest->guess[j]) < noise ? rest->guess[j] : fabs(value) < noise ? 0 : value;
  }
  rest_load(rest, rest->step);
  if (rest_rescale(rest) > larger(2 * miss, 2 * DBL_EPSILON)) rest_load(rest, rest->kept);
}

bool rest_search(rest *rest) {
  rest_prepare(rest);
  int count = rest->squares->columns;
  double *origin = NEW(rest->pool, double, count);
  double *best = NEW(rest->pool, double, count);
  rest_save(rest, origin);
  rest_load(rest, origin);
  double start_off = distance(rest, at_pose(rest));
  double best_miss = try_here(rest, false);
  double far = distance(rest, at_pose(rest));
  rest_save(rest, best);
  for (int attempt = -1; attempt < (count > LARGE ? TRIES_IF_LARGE : TRIES); attempt++) {
    bool found = best_miss <= rest_tolerance;
    if (found && far <= start_off * (1 + 1e-9)) break; /* no pose at all is nearer than the start */
    if (found && count > HUGE_COUNT) break;            /* among so many, a random point is never nearer */
    rest->moves_spares = attempt % 8 >= 6;
    if (attempt < 0) {
      rest_load(rest, origin);
      give_way(rest);
    } else {
      scatter(rest, origin, found ? far : 0, attempt);
    }
    double miss = try_here(rest, attempt % 4 >= 2);
    double now = distance(rest, at_pose(rest));
    if (!(miss <= rest_tolerance ? !found || now < (1 - 1e-6) * far : !found && miss < 0.5 * best_miss)) continue;
    rest_save(rest, best);
    best_miss = miss;
    far = now;
  }
  rest_load(rest, best);
  rest_rescale(rest);
  if (!(best_miss <= rest_tolerance)) return false;
  settle_the_rest(rest);
  clear_rounding(rest);
  return true;
}
