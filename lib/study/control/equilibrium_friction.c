/* Keeps the shares of friction between -1 and 1, by the active set method. A share that passes a bound is
 * held there, so its friction gives way as far as it must. It is let go again if its multiplier shows that a smaller
 * share would bring the rest point nearer. */
#include "study/control/equilibrium_search.h"

static const double beyond_bound = 1 + 1e-12; /* by more than the search's tolerance */
static const double least_gain = 1e-6;        /* of its terms: a smaller multiplier is rounding */
enum { SPARE_ROUNDS = 8, ROUNDS_PER_SHARE = 3 };

static bool is_share(unknown_kind kind) { return kind == IS_SHARE || kind == IS_HELD_SHARE; }

/* Holds share j at a side; or for a side of 0, lets it go. */
static void set_side(equilibrium_search *search, int j, double side) {
  search->kinds[j] = side == 0 ? IS_SHARE : IS_HELD_SHARE;
  search->origin[j] = side;
}

/* Goes from the shares in `within` towards the present ones, and holds the first that meets its bound on the way; or
 * else all that are beyond theirs. Returns that first one, or -1. */
static int hold_excesses(equilibrium_search *search, double *within, bool only_first) {
  const double *u = search->nearest->u;
  int first = -1;
  double reach = 1;
  for (int j = 0; j < search->count; j++) {
    if (search->kinds[j] != IS_SHARE || fabs(u[j]) <= beyond_bound) continue;
    double part = (copysign(1, u[j]) - within[j]) / (u[j] - within[j]);
    if (part < reach) first = j, reach = part;
    if (!only_first) set_side(search, j, copysign(1, u[j]));
  }
  if (first >= 0) set_side(search, first, copysign(1, u[first]));
  for (int j = 0; j < search->count && (only_first || first < 0); j++) within[j] += reach * (u[j] - within[j]);
  return first;
}

/* Half the squared distance grows with share j at the rate of the multipliers times its column. */
static bool release_one(equilibrium_search *search) {
  const residuals *residuals = search->residuals;
  const double *multipliers = equilibrium_multipliers(search); /* after equilibrium_distance */
  if (!multipliers) return false;
  pool *scratch = pool_child(search->pool);
  double *gains = NEW(scratch, double, search->count);
  double largest = largest_size(multipliers, residuals->count);
  int best = -1;
  for (int k = 0; k < residuals->pattern.count; k++) {
    position each = residuals->pattern.items[k];
    gains[each.column] += search->nearest->u[each.column] * multipliers[each.row] * residuals->entries[k] /
                          search->nearest->squares->sizes[each.row];
  }
  for (int j = 0; j < search->count; j++)
    if (search->kinds[j] == IS_HELD_SHARE && gains[j] > (best < 0 ? least_gain * largest : gains[best])) best = j;
  pool_free(scratch);
  if (best >= 0) set_side(search, best, 0);
  return best >= 0;
}

/* A rest point without friction is one with it too. If there is none, the search returns to its last attempt. */
static bool find_without_friction(equilibrium_search *search) {
  const double *last = CLONE(search->pool, double, search->nearest->u, search->count);
  for (int j = 0; j < search->count; j++) {
    if (!is_share(search->kinds[j])) continue;
    search->kinds[j] = IS_HELD_SHARE;
    search->origin[j] = 0;
  }
  nearest_load(search->nearest, search->origin);
  if (equilibrium_find_root(search)) return true;
  nearest_load(search->nearest, last);
  equilibrium_rescale(search);
  return false;
}

/* At first all excesses are held at once, which takes few rounds. Those frictions may fail to balance. From then on, or
 * from the first rest point, the search holds one more at a time; and where even that fails, only the newest. */
bool equilibrium_find_within_bounds(equilibrium_search *search) {
  nearest *nearest = search->nearest;
  int shares = 0;
  for (int j = 0; j < search->count; j++) shares += is_share(search->kinds[j]);
  if (shares == 0) return equilibrium_find_root(search);
  double *best = NEW(search->pool, double, search->count);
  double *within = NEW(search->pool, double, search->count);
  double *sides = NEW(search->pool, double, search->count); /* at the last root */
  double least = INFINITY;
  int newest = -1;
  int failures = 0;
  bool is_careful = false;
  for (int round = 0; round < SPARE_ROUNDS + ROUNDS_PER_SHARE * shares; round++) {
    nearest_load(nearest, search->origin);
    if (!equilibrium_find_root(search)) {
      if (newest < 0 || (is_careful && ++failures > 1)) break;
      for (int j = 0; j < search->count; j++)
        if (is_share(search->kinds[j]) && j != newest) set_side(search, j, is_careful ? 0 : sides[j]);
      is_careful = true;
      continue;
    }
    failures = 0;
    COPY(sides, search->origin, search->count);
    newest = hold_excesses(search, within, is_careful);
    if (newest >= 0) continue;
    double distance = equilibrium_distance(search);
    if (!(distance < least)) break;
    least = distance;
    is_careful = true;
    COPY(best, nearest->u, search->count);
    if (least == 0 || !release_one(search)) break;
  }
  if (least == INFINITY) return find_without_friction(search);
  nearest_load(nearest, best);
  return true;
}
