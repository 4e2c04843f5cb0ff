#include "study/optimize/units.h"

/* A coordinate that hardly moves still counts as this share of its natural size, times the share by which the most
 * active one moves. */
static const double still_share = 0.3;
static const double idle_share = 0.1; /* of the size at which it would matter: the least for an input or a multiplier */
static const double cheap_share = 1e-3; /* of how much the cost can vary: its least size, where it comes near to 0 */
static const double flat_share =
    1e-4; /* of a bound's largest size: its least, since it may have no slope where it binds */

typedef struct {
  stage_set *stage;
  const course *course;
  int count;      /* of points */
  double *points; /* w at each */
  double *units, *peaks;
} survey;

static void measure_state(const survey *self, pool *pool) {
  const stage_layout *at = &self->stage->at;
  const double *typical = self->stage->typical;
  double *units = self->units, until = course_until(self->course), activity = 0;
  double *ranges = NEW(pool, double, at->count);
  for (long p = 0; p < self->count; p++)
    for (int i = 0; i < at->count; i++) {
      self->peaks[i] = larger(fabs(self->points[p * at->count + i]), self->peaks[i]);
      ranges[i] = larger(fabs(self->points[p * at->count + i] - self->points[i]), ranges[i]);
    }
  for (int i = AT_Y; i < AT_Y + at->n; i++) activity = larger(ranges[i] / typical[i], activity);
  double floor = still_share * (activity > sqrt(DBL_EPSILON) ? smaller(activity, 1) : 1);
  for (int i = 0; i < at->size; i++) {
    bool is_rate = i >= at->n && i < 2 * at->n;
    units[AT_Y + i] = is_rate ? larger(self->peaks[AT_Y + i], units[AT_Y + i - at->n] / until)
                              : larger(ranges[AT_Y + i], floor * typical[AT_Y + i]);
  }
  for (int i = 0; i < at->n + at->states; i++)
    units[at->at_results + i] = larger(self->peaks[at->at_results + i], units[AT_Y + at->n + i] / until);
  for (int i = at->at_parameters; i < at->count; i++) units[i] = fabs(self->points[i]);
}

/* The largest size of each entry of a function's Jacobian, over the motion. */
static double *largest_slopes(const survey *self, pool *pool, const smooth *function) {
  double *largest = NEW(pool, double, function->jacobian.count);
  for (long p = 0; p < self->count; p++) {
    const double *slopes = smooth_run(function, 1, self->points + p * function->variable_count);
    for (int k = 0; k < function->jacobian.count; k++)
      if (isfinite(slopes[k])) largest[k] = larger(fabs(slopes[k]), largest[k]);
  }
  return largest;
}

/* A wave in time changes by its slope over a short while, and not over the whole run. Only a free end time moves far.
 */
static void set_time_unit(const survey *self, const smooth *function) {
  const stage_set *stage = self->stage;
  bool moves = function == &stage->last && stage->until[0] < stage->until[1];
  self->units[AT_T] = course_until(self->course) / (moves ? 1 : self->course->count);
}

static void size_terms(const survey *self, smooth *function, const double *slopes) {
  const double *units = self->units;
  set_time_unit(self, function);
  for (int r = 0; r < function->terms.count; r++) function->terms.items[r].size = 0;
  for (int k = 0; k < function->jacobian.count; k++) {
    entry each = function->jacobian.items[k];
    double *size = &function->terms.items[each.row].size;
    *size = larger(slopes[k] * units[each.column], *size);
  }
}

/* A multiplier, an input or a helper matters once it changes a term as much as the unknowns that have sizes do. */
static void infer_units(const survey *self, pool *pool, smooth *function, const double *slopes) {
  const stage_set *stage = self->stage;
  double *found = NEW(pool, double, stage->at.count);
  for (bool is_growing = true; is_growing;) {
    is_growing = false;
    size_terms(self, function, slopes);
    for (int k = 0; k < function->jacobian.count; k++) {
      entry each = function->jacobian.items[k];
      const smooth_term *term = &function->terms.items[each.row];
      double unit = term->size / slopes[k], *least = &found[each.column];
      if (term->owner == NO_OWNER && term->role <= ROLE_BOUND && unit > 0 && isfinite(unit) &&
          (*least == 0 || unit < *least))
        *least = unit;
    }
    for (int i = stage->at.at_z; i < stage->at.count; i++) {
      if (self->units[i] > 0 || found[i] == 0) continue;
      double range = stage->high[i] - stage->low[i];
      double least = (self->course->is_solved ? idle_share : 1) * (range > 0 ? smaller(found[i], range / 2) : found[i]);
      self->units[i] = larger(self->peaks[i], least);
      is_growing = true;
    }
  }
}

/* How much the cost changes, by its first or its second derivative, when one unknown changes by its size. */
static double cost_change(const survey *self, const smooth *function, const double *w) {
  double change = 0;
  set_time_unit(self, function);
  const double *slopes = smooth_run(function, 1, w);
  for (int k = 0; k < function->jacobian.count; k++) {
    entry each = function->jacobian.items[k];
    if (function->terms.items[each.row].role == ROLE_COST && isfinite(slopes[k]))
      change = larger(fabs(slopes[k]) * (each.column == AT_H ? w[AT_H] : self->units[each.column]), change);
  }
  for (int r = 0; r < function->terms.count; r++) function->weights[r] = function->terms.items[r].role == ROLE_COST;
  const double *bends = smooth_run(function, 2, w);
  for (int k = 0; k < function->hessian.count; k++) {
    entry each = function->hessian.items[k];
    if (isfinite(bends[k]))
      change = larger(fabs(bends[k]) * self->units[each.row] * self->units[each.column] / 2, change);
  }
  return change;
}

static double measure_cost(const survey *self) {
  const stage_set *stage = self->stage;
  double change = cost_change(self, &stage->last, self->points + (self->count - 1L) * stage->at.count);
  for (long p = 2; p < self->count; p += POINTS)
    change += cost_change(self, &stage->path, self->points + p * stage->at.count);
  if (!(change > 0)) return 1;
  return self->course->is_solved ? smaller(larger(fabs(self->course->cost), cheap_share * change), change) : change;
}

/* A bound's size where the motion comes nearest to it. A squared distance is far steeper away from its obstacle, and a
 * tolerance from there could exceed the obstacle itself. */
static double *sizes_where_nearest(const survey *self, pool *pool, const smooth *function) {
  int count = function->terms.count;
  double *nearest = NEW(pool, double, count), *sizes = NEW(pool, double, count);
  bool *is_nearer = NEW(pool, bool, count);
  for (long p = 0; p < self->count; p++) {
    const double *w = self->points + p * function->variable_count, *values = smooth_run(function, 0, w);
    bool any = false;
    for (int r = 0; r < count; r++) {
      is_nearer[r] = function->terms.items[r].role == ROLE_BOUND && (p == 0 || values[r] > nearest[r]);
      if (is_nearer[r]) nearest[r] = values[r], sizes[r] = 0, any = true;
    }
    const double *slopes = any ? smooth_run(function, 1, w) : NULL;
    for (int k = 0; any && k < function->jacobian.count; k++) {
      entry each = function->jacobian.items[k];
      if (is_nearer[each.row] && isfinite(slopes[k]))
        sizes[each.row] = larger(fabs(slopes[k]) * self->units[each.column], sizes[each.row]);
    }
  }
  return sizes;
}

void units_measure(stage_set *stage, const course *course, units *out) {
  pool *scratch = pool_child(course->pool);
  const stage_layout *at = &stage->at;
  survey self = {stage, course, course->count * POINTS, .units = out->variables,
                 .peaks = NEW(scratch, double, at->count)};
  self.points = NEW(scratch, double, (long)self.count * at->count);
  for (int p = 0; p < self.count; p++)
    course_at(course, p / POINTS, point_places[p % POINTS], self.points + (long)p * at->count);
  ZERO(self.units, at->count);
  measure_state(&self, scratch);
  smooth *functions[] = {&stage->path, &stage->last, &stage->first, &stage->link};
  const double *slopes[COUNT_OF(functions)];
  for (int f = 0; f < COUNT_OF(functions); f++) {
    slopes[f] = largest_slopes(&self, scratch, functions[f]);
    infer_units(&self, scratch, functions[f], slopes[f]);
  }
  for (int i = AT_Y; i < at->count; i++)
    if (!(self.units[i] > 0 && isfinite(self.units[i]))) self.units[i] = self.peaks[i] > 0 ? self.peaks[i] : 1;
  int conditions = stage->problem->conditions.count;
  ZERO(out->conditions, conditions);
  for (int f = 0; f < COUNT_OF(functions); f++) {
    size_terms(&self, functions[f], slopes[f]);
    const double *local = functions[f] == &stage->path ? sizes_where_nearest(&self, scratch, functions[f]) : NULL;
    for (smooth_term *each = functions[f]->terms.items; each < END_OF(functions[f]->terms); each++) {
      if (!(each->size > 0)) each->size = 1;
      double size = local ? larger(local[each - functions[f]->terms.items], flat_share * each->size) : each->size;
      if (each->owner != NO_OWNER && each->owner < conditions &&
          (each->role == ROLE_BOUND || functions[f] == &stage->last))
        out->conditions[each->owner] = larger(size, out->conditions[each->owner]);
    }
  }
  out->cost = measure_cost(&self);
  self.units[AT_T] = course_until(course);
  pool_free(scratch);
}
