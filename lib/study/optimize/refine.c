#include "study/optimize/refine.h"

#include "study/optimize/mesh.h"

enum { MOST_PIECES = 4 };       /* of an interval, in one round */
static const double aim = 0.25; /* of a tolerance: what a new mesh is made for, so that one round is mostly enough */
/* How fast each error falls with the length of an interval. Where a switch changes, or a bound begins to act, all are
 * slower. */
static const double method_order = 8, gain_order = 7, bound_order = 4, kink_order = 3;
static const double residual_power = 1.6;   /* the residual between the points has order 5, and the method 8 */
static const double coarse_residual = 1e-2; /* of a term's size: beyond it, no estimate means much */
static const double wide_allowance = 30;    /* accuracies; see allowance() */
static const double unresolved = 0.3;    /* likewise: the interval does not follow the motion, whatever the run says */
static const double by_chance = 1e-2;    /* of a tolerance: a run that is nearer than this is not so by luck */
static const double margin_factor = 1.5; /* times the overshoot that was seen */
static const double few_tolerances =
    5; /* so small an overshoot gets a margin, even where no point feels the bound yet */
static const double widest_margin = 1e-3; /* of a condition's size; a wider one might close a narrow way */

typedef struct {
  pool *pool;
  const refinement *how;
  const course *course;
  int conditions;
  verdict *verdict;
  double *pieces;  /* by interval: into how many it should be cut */
  double *margins; /* by interval and condition: those that it would need, uncut */
  bool *kinked, *smeared;
  knot_list marks;
} planner;

static void ask_for(const planner *self, int k, double ratio, double order) {
  if (ratio > 1) self->pieces[k] = larger(pow(ratio, 1 / (self->kinked[k] ? kink_order : order)), self->pieces[k]);
}

/* Cuts the intervals so that the sum of their errors falls to `wanted`, with an equal error in each new one. */
static void share_out(const planner *self, const double *errors, double wanted, double order) {
  double roots = 0;
  for (int k = 0; k < self->course->count; k++) roots += pow(errors[k], 1 / (order + 1));
  double each = pow(wanted / roots, (order + 1) / order), least = wanted / self->course->count;
  for (int k = 0; k < self->course->count; k++)
    if (errors[k] > least) ask_for(self, k, pow(errors[k] / each, order / (order + 1)), order);
}

static double tolerance_of(const planner *self, int j) {
  return self->how->tolerance * self->how->units->conditions[j];
}

static bool is_of_state(const stage_set *stage, int j) {
  for (const smooth_term *each = stage->path.terms.items; each < END_OF(stage->path.terms); each++)
    if (each->owner == j && each->role == ROLE_BOUND && !each->of_state) return false;
  return true;
}

static void blame(const planner *self, double *miss, int j, double ratio) {
  if (isnan(ratio)) ratio = INFINITY;
  const verdict *so_far = self->verdict;
  if (ratio > larger(so_far->run, so_far->between)) self->verdict->worst = j;
  *miss = larger(ratio, *miss);
}

/* ---- The error of the method ---- */

static double residual_of(const planner *self, int k, double *w) {
  const smooth *path = &self->course->stage->path;
  double largest = 0;
  for (int j = 0; j + 1 < POINTS; j++) {
    course_at(self->course, k, (point_places[j] + point_places[j + 1]) / 2, w);
    const double *values = smooth_run(path, 0, w);
    for (int r = 0; r < path->terms.count; r++)
      if (path->terms.items[r].role == ROLE_EQUATION)
        largest = larger(fabs(values[r]) / path->terms.items[r].size, largest);
  }
  return isfinite(largest) ? largest : 1;
}

static void judge_run(const planner *self) {
  const check *check = self->how->check;
  const course *course = self->course;
  double *miss = &self->verdict->run;
  for (int j = 0; check && check->is_finished && j < self->conditions; j++) {
    const condition *each = &course->stage->problem->conditions.items[j];
    if (each->kind == CONDITION_FINAL) blame(self, miss, j, check->finals[j] / tolerance_of(self, j));
    if (each->kind != CONDITION_FINAL && tolerance_of(self, j) > 0 && is_of_state(course->stage, j))
      blame(self, miss, j, check->at_knots[j] / tolerance_of(self, j));
  }
  if (check && check->is_finished)
    blame(self, miss, NO_OWNER, fabs(check->cost - course->cost) / (self->how->accuracy * self->how->units->cost / 2));
  if (check && !check->is_finished) *miss = INFINITY;
  double *errors = NEW(self->pool, double, course->count), *w = NEW(self->pool, double, course->stage->at.count),
         sum = 0;
  for (int k = 0; k < course->count; k++) {
    double residual = residual_of(self, k, w);
    sum += errors[k] = course_length(course, k) * pow(residual + DBL_EPSILON, self->kinked[k] ? 1 : residual_power);
    if (!check) ask_for(self, k, residual / pow(coarse_residual, 2), POINTS);
    if (residual < unresolved) continue;
    self->verdict->is_coarse = true;
    self->pieces[k] = MOST_PIECES;
  }
  if (*miss > 1)
    share_out(self, errors, sum * aim * (self->how->lags ? aim : 1) / smaller(*miss, pow(MOST_PIECES, method_order)),
              method_order);
}

/* ---- What finer inputs would save ---- */

/* How far the best input may be from this cubic: the jumps at its ends say so, unless they are true ones. Its highest
 * Legendre coefficients say the same, more cautiously. */
static double input_error(const planner *self, int k, int input, bool may_jump) {
  const double decay = 0.25; /* from one coefficient to the next, at most, on a mesh that is nearly fine enough */
  const course *course = self->course;
  const double *b = course_block(course, k) + course_input_at(&course->stage->at, input);
  double highest = fabs(b[3] - 3 * b[2] + 3 * b[1] - b[0]) / 20 + decay * fabs(b[0] - b[1] - b[2] + b[3]) / 4;
  double before = k ? fabs(b[0] - b[3 - course->width]) : 0,
         after = k + 1 < course->count ? fabs(b[3] - b[course->width]) : 0;
  return may_jump ? highest : larger(smaller(highest, larger(before, after) / 2), highest * decay * decay);
}

/* Whether a bound other than the inputs' own acts on them in this interval. */
static bool is_hemmed_in(const planner *self, int k) {
  const smooth *path = &self->course->stage->path;
  for (int r = 0; r < path->terms.count; r++)
    for (int j = 0; j < POINTS && (path->terms.items[r].role == ROLE_BOUND || path->terms.items[r].owner != NO_OWNER);
         j++)
      if (fabs(course_duals(self->course, k, j)[r]) * path->terms.items[r].size >
          self->how->accuracy * self->how->units->cost)
        return true;
  return false;
}

/* By Pontryagin's principle, to first order: the slope of the Lagrangian at each point, times how far the input there
 * could still go against it. One that lies on a bound could go as far as the other. */
static double gain_of(const planner *self, int k, int input, bool may_jump, double *w) {
  const course *course = self->course;
  const stage_set *stage = course->stage;
  int at = stage->at.at_inputs + input;
  double reach = input_error(self, k, input, may_jump), unit = self->how->units->variables[at], gain = 0;
  const double *b = course_block(course, k) + course_input_at(&stage->at, input);
  double highest = larger(larger(b[0], b[1]), larger(b[2], b[3])),
         lowest = smaller(smaller(b[0], b[1]), smaller(b[2], b[3]));
  if (may_jump && smaller(highest - stage->low[at], stage->high[at] - lowest) < coarse_residual * unit &&
      !is_hemmed_in(self, k))
    reach = unit / COEFFICIENTS;
  for (int j = 0; j < POINTS; j++) {
    course_at(course, k, point_places[j], w);
    double slope = course->slopes[((long)k * POINTS + j) * stage->at.inputs + input];
    gain += fabs(slope) * larger(smaller(slope > 0 ? w[at] - stage->low[at] : stage->high[at] - w[at], reach), 0) / 2;
  }
  return gain;
}

/* A cubic keeps further from a bound than its coefficients do, and the multipliers say what that costs. */
static double caution_of(const planner *self, int k, double *w) {
  const course *course = self->course;
  const smooth *path = &course->stage->path;
  double cost = 0;
  for (int j = 0; j < POINTS; j++) {
    basis basis = basis_at(point_places[j]);
    course_at(course, k, point_places[j], w);
    const double *values = smooth_run(path, 0, w);
    for (int r = 0; r < path->terms.count; r++) {
      const smooth_term *term = &path->terms.items[r];
      double margin = term->owner == NO_OWNER ? 0 : course->margins[k * self->conditions + term->owner];
      for (int i = 0; i < COEFFICIENTS && term_is_cubic(term) && term->role == ROLE_BOUND; i++)
        cost -= course_duals(course, k, i)[r] * COEFFICIENTS * point_weights[j] * basis.input[i] * (values[r] + margin);
    }
  }
  return larger(cost, 0);
}

/* While the jumps are still moving, only what is far off is worth a finer mesh. And the estimates are cautious, so they
 * count for less once a finer mesh has saved nothing. */
static double allowance(const planner *self) {
  return (self->verdict->is_blunt || self->how->has_settled ? wide_allowance : 1) * self->how->accuracy *
         self->how->units->cost;
}

static void judge_inputs(const planner *self) {
  const course *course = self->course;
  double *gains = NEW(self->pool, double, course->count), *w = NEW(self->pool, double, course->stage->at.count),
         sum = 0;
  for (int k = 0; k < course->count; k++) sum += gains[k] = self->smeared[k] ? 0 : caution_of(self, k, w);
  for (int i = 0; i < course->stage->at.inputs; i++) {
    bool may_jump = mesh_may_jump(self->pool, course->stage, i);
    for (int k = 0; k < course->count; k++) {
      double gain = self->smeared[k] ? 0 : gain_of(self, k, i, may_jump, w);
      gains[k] += gain;
      sum += gain;
    }
  }
  double allowed = allowance(self);
  self->verdict->gain = sum / allowed;
  if (sum > allowed) share_out(self, gains, aim * allowed, gain_order);
}

/* ---- The conditions between the points ---- */

/* A bound that is overshot gets a margin where that costs little, and a finer mesh elsewhere. The state at the two ends
 * may be given, so it has no margin there. Returns what the margin costs. */
static double judge_bound(planner *self, int k, int j) {
  const course *course = self->course;
  worst worst = self->how->check->worst[k * self->conditions + j];
  double tolerance = tolerance_of(self, j), old = course->margins[k * self->conditions + j],
         price = course_price(course, k, j);
  bool is_equality = course->stage->problem->conditions.items[j].comparison.sense == 0,
       of_state = is_of_state(course->stage, j);
  bool has_room = !of_state || (k > 0 && k < course->count - 1);
  double size = self->how->units->conditions[j];
  bool acts = price * size > self->how->accuracy * self->how->units->cost;
  /* A contact must not even be touched. */
  if (course->stage->problem->conditions.items[j].kind == CONDITION_CONTACT && has_room) worst.excess += 2 * tolerance;
  blame(self, &self->verdict->between, j, worst.excess / tolerance);
  double *margin = &self->margins[k * self->conditions + j];
  *margin = old;
  if (worst.excess <= tolerance ||
      (self->verdict->is_blunt && worst.excess < widest_margin * self->how->units->conditions[j]) ||
      (self->smeared[k] && !of_state))
    return price * old;
  if (!is_equality && (acts || worst.excess < few_tolerances * tolerance) && has_room &&
      old + worst.excess < widest_margin * size) {
    *margin = margin_factor * (old + worst.excess);
    return price * *margin;
  }
  ask_for(self, k, worst.excess / (aim * tolerance), bound_order);
  if (!is_equality && of_state) PUSH(self->pool, self->marks, (knot){worst.t, KNOT_PLAIN});
  return 0;
}

static void judge_bounds(planner *self) {
  const course *course = self->course;
  double *losses = NEW(self->pool, double, course->count), sum = 0, paid = 0;
  for (int j = 0; j < self->conditions; j++) {
    if (course->stage->problem->conditions.items[j].kind == CONDITION_FINAL || tolerance_of(self, j) == 0) continue;
    for (int k = 0; k < course->count; k++) {
      double loss = judge_bound(self, k, j);
      losses[k] += loss;
      sum += loss;
      paid += course_price(course, k, j) * course->margins[k * self->conditions + j];
    }
  }
  double allowed = allowance(self);
  self->verdict->gain = larger(paid / allowed, self->verdict->gain);
  if (sum > allowed) share_out(self, losses, aim * allowed, bound_order);
}

/* ---- The next mesh ---- */

/* A knot that was free, has lost its jump, and would only leave a sliver. */
static bool is_left_over(const course *course, jump_list jumps, int k) {
  const double sliver = 0.2; /* of the interval on its other side */
  if (course->knots[k].kind != KNOT_FREE) return false;
  for (const input_jump *each = jumps.items; each < END_OF(jumps); each++)
    if (each->t == course->knots[k].t) return false;
  double before = course_length(course, k - 1), after = course_length(course, k);
  return smaller(before, after) < sliver * larger(before, after);
}

static knot_list cut(const planner *self, jump_list jumps) {
  const course *course = self->course;
  knot_list knots = {0};
  for (int k = 0; k < course->count; k++) {
    int pieces = (int)(self->pieces[k] = smaller(ceil(larger(self->pieces[k], 1)), MOST_PIECES));
    for (int i = is_left_over(course, jumps, k); i < pieces; i++)
      PUSH(self->pool, knots, (knot){course->knots[k].t + course_length(course, k) * i / pieces, KNOT_PLAIN});
  }
  PUSH(self->pool, knots, course->knots[course->count]);
  mesh_pin_switches(self->pool, course, &knots, NULL);
  for (int is_sharp = 1; is_sharp >= 0; is_sharp--)
    for (const input_jump *each = jumps.items; each < END_OF(jumps); each++)
      if (each->is_sharp == is_sharp) mesh_mark(self->pool, &knots, (knot){each->t, KNOT_FREE});
  for (int i = 0; i < self->marks.count; i++) mesh_mark(self->pool, &knots, self->marks.items[i]);
  return knots;
}

/* Beside a new jump, the input starts at its levels on the two sides. */
static void sharpen(course *next, const input_jump *jump) {
  int after = course_interval(next, jump->t), at = course_input_at(&next->stage->at, jump->input);
  if (jump->is_sharp || after == 0 || next->knots[after].t != jump->t) return;
  for (int j = 0; j < COEFFICIENTS; j++) {
    course_block(next, after - 1)[at + j] = jump->before;
    course_block(next, after)[at + j] = jump->after;
  }
}

course *refine(pool *owner, const refinement *how, verdict *verdict) {
  pool *pool = pool_child(owner);
  const course *old = how->course;
  int count = old->count, conditions = old->stage->problem->conditions.count;
  *verdict = (struct verdict){.worst = NO_OWNER, .is_blunt = old->is_cramped};
  planner self = {pool,
                  how,
                  old,
                  conditions,
                  verdict,
                  NEW(pool, double, count),
                  NEW(pool, double, (long)count *conditions),
                  NEW(pool, bool, count),
                  .smeared = NEW(pool, bool, count)};
  knot_list unused = mesh_even(pool, 1, course_until(old));
  mesh_pin_switches(pool, old, &unused, self.kinked);
  jump_list found = mesh_find_jumps(pool, old, how->units->variables), jumps = {0};
  for (const input_jump *each = found.items; each < END_OF(found); each++) {
    if (each->is_sharp || how->seeks_jumps) PUSH(pool, jumps, *each);
    if (!each->is_sharp && how->seeks_jumps) verdict->is_blunt = self.smeared[course_interval(old, each->t)] = true;
  }
  judge_run(&self);
  judge_inputs(&self);
  if (how->check && how->check->is_finished) judge_bounds(&self);
  course *next = NULL;
  if (!how->check || verdict->is_blunt || (verdict->is_coarse && verdict->run > by_chance) ||
      larger(larger(verdict->run, verdict->gain), verdict->between) > 1)
    next = course_on(owner, old, cut(&self, jumps));
  for (int i = 0; next && i < jumps.count; i++) sharpen(next, &jumps.items[i]);
  for (int k = 0; next && k < next->count; k++) {
    int from = course_interval(old, next->knots[k].t + course_length(next, k) / 2);
    for (int j = 0; j < conditions; j++)
      next->margins[k * conditions + j] = self.margins[from * conditions + j] / pow(self.pieces[from], kink_order);
  }
  pool_free(pool);
  return next;
}
