/* The scales of the search for an equilibrium. Its unknowns are lengths, angles, forces and whatever a state is, so
 * each needs a unit and each row a size, for a result that does not depend on the user's units. */
#include "study/control/supports.h"

/* Of the force that a spring could give over its coordinate's unit. It sets the scale only where no force acts. */
static const double idle_force_share = 1e-9;
/* Constraint forces that cancel to this share of their size press on each other, and carry next to nothing. */
static const double cancelled_share = 1e-8;
static const double unbalanced_share = 1e-4; /* of the loads: the most that may hide in the rounding of such forces */

/* Makes each row at least as large as its change over one unit of any unknown. */
static void raise_sizes(equilibrium_search *search) {
  const pattern *pattern = &search->residuals->pattern;
  double *sizes = search->nearest->squares->sizes;
  for (int k = 0; k < pattern->count; k++) {
    position each = pattern->items[k];
    double term = fabs(search->residuals->entries[k]) * search->units[each.column];
    if (term <= DBL_MAX) sizes[each.row] = larger(sizes[each.row], term);
  }
}

double equilibrium_load_energy(const equilibrium_search *search) {
  const residuals *residuals = search->residuals;
  const double *sizes = search->nearest->squares->sizes;
  int n = search->ws->n;
  double energy = 0;
  for (int i = 0; i < n; i++)
    energy = larger(energy, (fabs(residuals->misses[i]) + idle_force_share * sizes[i]) * search->units[i]);
  for (int k = 0; k < residuals->pattern.count; k++) {
    position each = residuals->pattern.items[k];
    double force = fabs(residuals->entries[k] * search->nearest->u[each.column]);
    if (each.row < n && is_force(search->kinds[each.column])) energy = larger(energy, force * search->units[each.row]);
  }
  return energy;
}

/* Gives a unit to each unknown that has none yet. One that acts as a force gets the value that does the work of
 * the loads. Any other gets the value that changes some row by that row's size. */
static void find_other_units(equilibrium_search *search) {
  const residuals *residuals = search->residuals;
  const nearest *nearest = search->nearest;
  const double *sizes = nearest->squares->sizes;
  pool *scratch = pool_child(search->pool);
  double *work = NEW(scratch, double, search->count);   /* that a value of 1 does */
  double *effect = NEW(scratch, double, search->count); /* of a value of 1, as a share of a row's size */
  for (int k = 0; k < residuals->pattern.count; k++) {
    int i = residuals->pattern.items[k].row;
    int j = residuals->pattern.items[k].column;
    double entry = search->magnitudes[residuals->count + k];
    if (sizes[i] > 0) effect[j] = larger(effect[j], entry / sizes[i]);
    if (i < search->ws->n) work[j] = larger(work[j], entry * search->units[i]);
  }
  double energy = equilibrium_load_energy(search);
  for (int j = 0; j < search->count; j++) {
    if (search->units[j] > 0) continue;
    double unit = work[j] > 0 && energy > 0 ? energy / work[j] : effect[j] > 0 ? 1 / effect[j] : 1;
    search->units[j] = larger(unit, larger(fabs(nearest->u[j]), fabs(nearest->target[j])));
  }
  pool_free(scratch);
}

/* In a steady motion, a rate, an acceleration, a jerk and a multiplier's rate each have the unit of what they are the
 * derivative of, times powers of the speed. Many of them are 0, so their values would give no scale. */
static void find_units_of_motion(equilibrium_search *search) {
  const workspace *ws = search->ws;
  const int *start = ws->model->layout.start;
  double speed = 0;
  for (int i = 0; i < ws->n; i++) speed = larger(speed, fabs(ws->y[ws->n + i]) / search->state_units[i]);
  for (int j = 0; j < search->count && speed > 0; j++) {
    int place = search->residuals->unknowns.items[j];
    int work = place - start[VAR_WORK] - FIRST_SHARE - ws->model->switches.count;
    if (place >= start[VAR_RATE] && place < start[VAR_STATE])
      search->units[j] = speed * search->units[place - start[VAR_RATE]];
    if (search->kinds[j] != IS_ACCELERATION) continue;
    search->units[j] = work < 0 ? speed * speed * search->units[place - start[VAR_ACCELERATION]]
                                : pow(speed, work < ws->n ? 3 : 1) * search->units[work];
  }
}

void equilibrium_evaluate(equilibrium_search *search, bool measure) {
  residuals *residuals = search->residuals;
  if (search->supports) supports_set_rows(search->supports, measure);
  residuals_evaluate(residuals, search->ws->x);
  if (measure) residuals_measure(residuals, search->pool, search->ws->x, search->state_units, search->magnitudes);
  if (!tip_watch_is_near(search->tips)) return;
  pool *scratch = pool_child(search->pool);
  vicinity_evaluate(scratch, residuals, search->state_units,
                    measure ? search->magnitudes : CLONE(scratch, double, search->magnitudes, residuals->roots.count));
  pool_free(scratch);
}

static double largest_work(const equilibrium_search *search, const double *forces) {
  double work = 0;
  for (int i = 0; i < search->ws->n; i++) work = larger(work, fabs(forces[i]) * search->units[i]);
  return work;
}

/* Rows are sized by their terms, so constraints that press on each other hard enough would make any pose a root. True
 * if they do, and leave the loads unbalanced. */
static bool hides_loads(equilibrium_search *search) {
  residuals *residuals = search->residuals;
  const double *u = search->nearest->u;
  pool *scratch = pool_child(search->pool);
  double *reactions = NEW(scratch, double, search->ws->n);
  double pressing = 0;
  for (int k = 0; k < residuals->pattern.count; k++) {
    position each = residuals->pattern.items[k];
    if (each.row >= search->ws->n || !(ON(search->kinds[each.column]) & MULTIPLIERS)) continue;
    double force = residuals->entries[k] * u[each.column];
    reactions[each.row] += force;
    pressing = larger(pressing, fabs(force) * search->units[each.row]);
  }
  double carried = largest_work(search, reactions);
  pool_free(scratch);
  if (!(carried < cancelled_share * pressing)) return false;
  double unbalanced = largest_work(search, residuals->misses) + DBL_EPSILON * pressing;
  double *x = search->ws->x;
  for (int j = 0; j < search->count; j++)
    if (ON(search->kinds[j]) & MULTIPLIERS) x[residuals->unknowns.items[j]] = 0;
  residuals_evaluate(residuals, x);
  double loads = largest_work(search, residuals->misses);
  for (int j = 0; j < search->count; j++) x[residuals->unknowns.items[j]] = u[j];
  equilibrium_evaluate(search, false);
  return loads > 0 && unbalanced > unbalanced_share * loads;
}

double equilibrium_rescale(equilibrium_search *search) {
  residuals *residuals = search->residuals;
  workspace *ws = search->ws;
  double *sizes = search->nearest->squares->sizes;
  equilibrium_evaluate(search, true);
  COPY(sizes, search->magnitudes, residuals->count);
  for (int j = 0; j < search->count; j++) {
    int place = residuals->unknowns.items[j];
    search->units[j] = search->kinds[j] == IS_PARAMETER ? fabs(search->nearest->target[j]) : 0;
    if (search->kinds[j] == IS_SHARE || search->kinds[j] == IS_HELD_SHARE) search->units[j] = 1;
    if (search->kinds[j] == IS_STATE)
      search->units[j] = larger(search->state_units[place - 1], j < ws->n ? 0 : fabs(ws->x[place]));
  }
  find_units_of_motion(search);
  raise_sizes(search);
  find_other_units(search);
  find_units_of_motion(search); /* now that the multipliers have theirs */
  raise_sizes(search);
  if (search->supports) {
    supports_take_scales(search);
    equilibrium_evaluate(search, false);
  }
  double worst = 0;
  for (int i = 0; i < residuals->count; i++) {
    if (!(sizes[i] > 0)) sizes[i] = 1;
    worst = isfinite(residuals->misses[i]) ? larger(worst, fabs(residuals->misses[i]) / sizes[i]) : INFINITY;
  }
  return worst <= NEAREST_TOLERANCE && hides_loads(search) ? 1 : worst;
}
