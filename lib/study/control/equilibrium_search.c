/* The global search: from where the local one is tried, and which of the roots is taken. */
#include "study/control/equilibrium_search.h"

#include "base/random.h"
#include "study/control/supports.h"

static const double yield = 0.1;           /* of its unit: how far the largest force moves its coordinate in give_way */
static const double scatter_growth = 0.25; /* in units: how much farther out each attempt begins */
static const double same_distance = 1e-9;  /* as a share */

/* The attempts, in their order. Among more than MANY_UNKNOWNS unknowns or FEW_FREEDOMS, a random point is no better a
 * guess than the user's. */
enum { BY_CONTINUATION, BY_DESCENT, BY_DESCENT_FROM_ORIGIN, BY_GIVING_WAY, BY_SCATTER };
enum { SCATTERS = 32, SCATTERS_IF_LARGE = 4, FEW_FREEDOMS = 6 };
enum { YIELDING_STEPS = 12 };

static void free_contacts(equilibrium_search *search) {
  if (search->supports) search->supports->phase = SUPPORTS_SEEK;
}

/* Lets the unbalanced forces move the mechanism a little. That leaves a pose where no constraint can balance them. */
static void give_way(equilibrium_search *search) {
  const double *forces = search->nearest->residuals;
  const double *units = search->units;
  for (int count = 0; count < YIELDING_STEPS; count++) {
    equilibrium_rescale(search);
    equilibrium_descend(search, FORCES);
    double work = 0;
    for (int i = 0; i < search->ws->n; i++) work = larger(work, fabs(forces[i]) * units[i]);
    for (int j = 0; j < search->count; j++)
      search->change[j] = j < search->ws->n && work > 0 ? -yield * units[j] * forces[j] * units[j] / work : 0;
    equilibrium_move(search);
  }
}

/* Goes to a random point: within `radius` if that is known, and else ever farther out. Points come in opposite pairs.
 */
static void scatter(equilibrium_search *search, int attempt, double radius) {
  uint64_t random = (uint64_t)attempt / 2 * 0x9E3779B97F4A7C15U; /* 2^64 over the golden ratio spreads the seeds */
  equilibrium_rescale(search);
  for (int j = 0; j < search->count; j++) {
    double width = search->units[j] * scatter_growth * (2 + attempt);
    if (radius > 0) width = search->kinds[j] == IS_STATE ? smaller(radius, width / scatter_growth) : 0;
    if (ON(search->kinds[j]) & ((FORCES & ~ON(IS_FREE_INPUT)) | ON(IS_HELD_SHARE))) width = 0;
    search->change[j] = (attempt % 2 ? -width : width) * random_signed(&random);
  }
  equilibrium_move(search);
}

static double follow_path(equilibrium_search *search, int attempt) {
  const nearest *nearest = search->nearest;
  bool is_guess = memcmp(search->origin, nearest->target, (size_t)search->ws->n * sizeof(double)) == 0;
  if (attempt == BY_DESCENT_FROM_ORIGIN && is_guess) return INFINITY;
  if (search->limited) *search->limited = 1;
  bool arrives =
      attempt == BY_CONTINUATION ? equilibrium_continue(search) : equilibrium_relax(search, attempt == BY_DESCENT);
  return arrives ? equilibrium_search_from_here(search, true) : INFINITY;
}

/* The scattered attempts take turns: every second pair keeps the limits from the start, and every fourth moves the
 * spares. */
double equilibrium_retry(void *user, int attempt, double radius) {
  equilibrium_search *search = user;
  int scattered = attempt - BY_SCATTER;
  search->moves_spares = scattered % 8 >= 6;
  free_contacts(search);
  if (attempt < BY_GIVING_WAY) return search->skips_paths ? INFINITY : follow_path(search, attempt);
  nearest_load(search->nearest, search->origin);
  if (attempt == BY_GIVING_WAY)
    give_way(search);
  else
    scatter(search, scattered, radius);
  return equilibrium_search_from_here(search, scattered % 4 >= 2);
}

static double search_from_origin(equilibrium_search *search) {
  free_contacts(search);
  nearest_load(search->nearest, search->origin);
  return equilibrium_search_from_here(search, search->stays_near);
}

/* A large model follows the paths first, and takes the first root at which its energy is least, unless an earlier one
 * is nearer. Returns the error. */
static double search_large(equilibrium_search *search, double near_enough) {
  nearest *nearest = search->nearest;
  double error = INFINITY;
  double distance = INFINITY;
  for (int attempt = 0; attempt < (search->stays_near ? BY_DESCENT : BY_GIVING_WAY); attempt++) {
    double found = follow_path(search, attempt);
    if (!(found <= NEAREST_TOLERANCE)) continue;
    if (nearest_distance(nearest) < distance) {
      COPY(nearest->best, nearest->u, search->count);
      error = found;
      distance = nearest_distance(nearest);
    } else {
      search->passed_stable = nearest_distance(nearest) > (1 + nearest->method->tie) * distance;
    }
    if (attempt > BY_CONTINUATION || search->stays_near || distance <= near_enough || equilibrium_is_least(search))
      break;
  }
  if (isfinite(error)) nearest_load(nearest, nearest->best);
  return error;
}

/* Returns the error. Contacts and dry friction have kinks, across which a path is slow. */
static double search_everywhere(equilibrium_search *search) {
  enum { TOO_LARGE_TO_COMPARE = 500 }; /* unknowns, with kinks: the first root is taken */
  /* The search begins at the pose nearest to the guess, so no root is nearer than that. */
  double near_enough = nearest_distance(search->nearest) * (1 + same_distance);
  bool is_large = search->count > MANY_UNKNOWNS;
  bool is_smooth = !search->supports;
  for (int j = 0; j < search->count; j++)
    is_smooth &= search->kinds[j] != IS_SHARE && search->kinds[j] != IS_HELD_SHARE;
  bool takes_paths = is_smooth && (is_large || search->ws->n - search->ws->m > FEW_FREEDOMS);
  double error = takes_paths ? search_large(search, near_enough) : INFINITY;
  if (error <= NEAREST_TOLERANCE) return error;
  error = search_from_origin(search);
  if (search->stays_near) return error;
  search->skips_paths = takes_paths;
  for (int j = 0; j < search->count; j++) is_large |= search->kinds[j] == IS_ACCELERATION; /* as slow to search */
  int rival = -1;
  return nearest_multistart(search->nearest, error, BY_SCATTER + (is_large ? SCATTERS_IF_LARGE : SCATTERS),
                            search->count > TOO_LARGE_TO_COMPARE ? INFINITY : near_enough, &rival);
}

bool equilibrium_find_root(equilibrium_search *search) {
  search->moves_spares = false;
  free_contacts(search);
  equilibrium_set_distance(search, ON(IS_STATE), ALL_KINDS);
  double error = search_everywhere(search);
  free_contacts(search);
  equilibrium_rescale(search);
  if (!(error <= NEAREST_TOLERANCE)) return false;
  if (search->supports) supports_hold(search, 0);
  /* What the equations leave open is made least too: the friction, then the free inputs and parameters, and then the
   * multipliers. */
  equilibrium_set_distance(search, ON(IS_SHARE), FORCES | ON(IS_PARAMETER));
  equilibrium_slide(search);
  unsigned moving = (FORCES & ~ON(IS_SHARE)) | ON(IS_PARAMETER);
  equilibrium_set_distance(search, ON(IS_FRICTION), moving);
  equilibrium_slide(search);
  equilibrium_set_distance(search, ON(IS_FREE_INPUT) | ON(IS_PARAMETER), moving & ~ON(IS_FRICTION));
  equilibrium_slide(search);
  search->moves_spares = true;
  equilibrium_set_distance(search, MULTIPLIERS | ON(IS_FRICTION), MULTIPLIERS | ON(IS_FRICTION) | ON(IS_ACCELERATION));
  equilibrium_slide(search);
  equilibrium_clear_rounding(search);
  return true;
}

bool equilibrium_find(equilibrium_search *search, const double *guess) {
  equilibrium_set_up(search, guess);
  return equilibrium_find_within_bounds(search);
}
