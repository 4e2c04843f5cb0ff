#include "linear/nearest.h"

/* The descent. Below `light_damping` a step hardly depends on the damping, which therefore changes faster there. */
static const double light_damping = 2e-2, most_damping = 1e20;
static const double least_progress = 1e-6; /* a step that is predicted to gain a smaller share is at a minimum */
static const double first_radius = 0.5;    /* of the trust region, in spans */
static const double good_gain = 0.9;       /* of the predicted decrease; the trust region then doubles */
static const double noise_margin = 1e4;    /* a bad condition raises the noise by up to about this factor */
static const double negligible = 1e-6;     /* of the noise: a root at 0 has no rounding that would end the descent */
enum { MOST_DESCENT_STEPS = 100 };

/* The slide. These lengths are shares of nearest_size. */
static const double rounding = 1e-14;
static const double newton_converged = 1e-9; /* the next step would be about the square of this */
static const double too_short_to_see = 1e-7; /* such a step changes the distance by its square, which is rounding */
static const double shrinking = 0.9;         /* a ratio of two successive lengths that shows convergence */
/* A step is a long one, and does not count as slow, if it gains this many units, or is cut short only by `longest`. */
static const double long_gain = 1e-3, least_long_share = 1e-5;
enum { MOST_SLOW_STEPS = 200, MOST_IDLE_STEPS = 20 };

static const double distinct = 1e-2; /* of the distance: two roots that differ by more in an unknown are not one */

nearest *nearest_new(pool *pool, const nearest_method *method, void *user, int rows, int columns, pattern jacobian) {
  nearest *made = NEW(pool, nearest, 1);
  *made = (nearest){.method = method, .user = user, .squares = squares_new(pool, rows, columns, jacobian)};
  made->squares->pivoting = method->pivoting;
  double **vectors[] = {&made->u,    &made->target, &made->metric, &made->longest,   &made->spans,
                        &made->step, &made->before, &made->kept,   &made->last_step, &made->best};
  for (int k = 0; k < COUNT_OF(vectors); k++) *vectors[k] = NEW(pool, double, columns);
  made->multipliers = NEW(pool, double, rows);
  made->predicted = NEW(pool, double, rows);
  return made;
}

void nearest_load(nearest *search, const double *u) {
  COPY(search->u, u, search->squares->columns);
  search->method->evaluate(search->user);
}

void nearest_move(nearest *search, double share) {
  for (int j = 0; j < search->squares->columns; j++) search->u[j] += share * search->step[j];
  search->method->evaluate(search->user);
}

double nearest_distance(const nearest *search) {
  double sum = 0;
  for (int j = 0; j < search->squares->columns; j++)
    if (search->metric[j] > 0) sum += pow((search->u[j] - search->target[j]) * search->metric[j], 2);
  return sqrt(sum);
}

/* The largest |values[j]| / scales[j], where that scale is not 0. */
static double largest_ratio(const nearest *search, const double *values, const double *scales) {
  double largest = 0;
  for (int j = 0; j < search->squares->columns; j++)
    if (scales[j] > 0) largest = larger(fabs(values[j]) / scales[j], largest);
  return largest;
}

double nearest_size(const nearest *search) {
  const double *units = search->squares->units;
  return larger(larger(largest_ratio(search, search->u, units), largest_ratio(search, search->target, units)), DBL_MIN);
}

double nearest_misfit(const nearest *search, const double *residuals) {
  double largest = 0;
  for (int i = 0; i < search->squares->rows; i++)
    largest = larger(fabs(residuals[i]) / search->squares->sizes[i], largest);
  return all_finite(residuals, search->squares->rows) ? largest / nearest_size(search) : NAN;
}

double nearest_allowed_share(const nearest *search, const double *step) {
  return 1 / larger(largest_ratio(search, step, search->longest), 1);
}

bool nearest_factor(nearest *search, const double *curvature, double damping) {
  squares *squares = curvature ? search->curved : search->squares;
  if (!squares->lu) squares_analyse(squares);
  bool factored = squares_factor(squares, search->jacobian, curvature, damping);
  lu_check_memory(squares->lu);
  return factored;
}

/* Takes the damped step, within the trust region. Returns the length of the residuals that the linear model predicts,
 * or NaN. Sets *is_rounding if the step is too short to change the unknowns. */
static double take_damped_step(nearest *search, double damping, double radius, bool *is_rounding) {
  squares *squares = search->squares;
  if (!nearest_factor(search, NULL, damping)) return NAN;
  squares_solve(squares, search->residuals, NULL, search->step);
  *is_rounding = largest_size(squares->solution, squares->columns) <= 4 * DBL_EPSILON * nearest_size(search);
  double share =
      smaller(radius / largest_ratio(search, search->step, search->spans), nearest_allowed_share(search, search->step));
  COPY(search->predicted, search->residuals, squares->rows);
  for (int k = 0; k < squares->pattern.count; k++) {
    position each = squares->pattern.items[k];
    if (isfinite(search->jacobian[k]))
      search->predicted[each.row] += share * search->jacobian[k] * search->step[each.column];
  }
  nearest_move(search, share);
  if (search->method->after_step) search->method->after_step(search->user);
  return squares_length(squares, search->predicted);
}

/* A step is kept only if the linear model predicted it well. So the steps are short where the equations bend, and the
 * descent keeps to the branch that it starts beside. */
void nearest_descend(nearest *search) {
  const nearest_method *method = search->method;
  double length = squares_length(search->squares, search->residuals);
  double damping = method->first_damping;
  double radius = first_radius;
  search->first_ratio = 1;
  for (int count = 0; count < MOST_DESCENT_STEPS && damping < most_damping; count++) {
    if (!(length > method->noise * negligible)) return;
    COPY(search->before, search->u, search->squares->columns);
    bool done = false;
    double predicted = take_damped_step(search, damping, radius, &done);
    double found = squares_length(search->squares, search->residuals);
    if (count == 0) search->first_ratio = found / length;
    bool at_minimum = predicted >= (1 - least_progress) * length;
    double change = damping > light_damping ? 2 : 10;
    if (found < length && length - found >= method->least_gain * (length - predicted)) {
      done |= (found < method->noise && found > shrinking * length) || (at_minimum && damping == method->least_damping);
      radius = length - found > good_gain * (length - predicted) ? 2 * radius : first_radius;
      length = found;
      damping = larger(damping / change, method->least_damping);
    } else {
      nearest_load(search, search->before);
      done |= at_minimum && damping < method->heavy_damping;
      done |= length < method->noise * (damping > method->first_damping ? noise_margin : 1);
      done |= nearest_misfit(search, search->residuals) <= DBL_EPSILON;
      radius = first_radius;
      damping *= change;
    }
    if (done) return;
  }
}

bool nearest_tangent(nearest *search, const double *curvature) {
  squares *squares = curvature ? search->curved : search->squares;
  if (!nearest_factor(search, curvature, search->method->slide_damping)) return false;
  for (int j = 0; j < squares->columns; j++)
    search->step[j] = search->metric[j] > 0 ? search->target[j] - search->u[j] : 0;
  squares_solve(squares, search->is_off ? search->residuals : NULL, search->step, search->step);
  for (int i = 0; i < squares->rows; i++) search->multipliers[i] = squares->solution[squares->columns + i] / squares->a;
  return all_finite(search->step, squares->columns);
}

/* The step of a slide. The curvature H counts as far as the step is trusted: trust * (I + trust * H)^-1 is the inverse
 * of I / trust + H, which is Newton's matrix with Levenberg's damping. */
static bool plan_slide(nearest *search, double trust) {
  search->method->prepare(search->user);
  double *curvature = search->method->curvature ? search->method->curvature(search->user) : NULL;
  for (int k = 0; curvature && k < search->curved->curvature.count; k++) curvature[k] *= trust;
  return nearest_tangent(search, curvature);
}

/* Barzilai and Borwein's step length, as a multiple of the last one; at most 2. Without the curvature, whole steps may
 * overshoot, and close to the answer the distance is too flat to show that. The next step shows it, by pointing back.
 */
static double secant_ratio(const nearest *search) {
  double square = 0;
  double change = 0;
  for (int j = 0; j < search->squares->columns; j++) {
    double weighted = search->last_step[j] * search->metric[j] * search->metric[j];
    square += weighted * search->last_step[j];
    change += weighted * (search->last_step[j] - search->step[j]);
  }
  return change > square / 2 ? square / change : 2;
}

/* Each step goes along the tangent and then returns to the roots. It is undone if that fails or leads away. */
void nearest_slide(nearest *search) {
  const nearest_method *method = search->method;
  const squares *squares = search->squares;
  double trust = 1;
  double last_share = 0; /* of the last step, if that was taken between two roots */
  double last_length = INFINITY;
  for (int count = 0, slow = 0, idle = 0; count < method->most_steps && slow < MOST_SLOW_STEPS; count++) {
    bool was_off = search->is_off;
    bool was_far = search->is_far;
    double distance = nearest_distance(search);
    if ((!was_off && distance == 0) || idle == MOST_IDLE_STEPS || !plan_slide(search, trust)) return;
    double length = 0; /* of the step, and */
    double unit = 0;   /* of the unknowns: both as distances */
    for (int j = 0; j < squares->columns; j++) {
      length = larger(fabs(search->step[j]) * search->metric[j], length);
      unit = larger(squares->units[j] * search->metric[j], unit);
    }
    double size = unit * nearest_size(search);
    double ratio = last_share > 0 && !method->curvature ? secant_ratio(search) : 2;
    if (last_share > 0) trust = smaller(ratio * last_share, trust);
    double allowed = method->curvature ? smaller(distance / length, 1) : nearest_allowed_share(search, search->step);
    double share = smaller(trust, allowed);
    search->is_far &= share == allowed && allowed < 1;
    bool stalled =
        last_share > 0 && length < too_short_to_see * size && length > shrinking * last_length && ratio > shrinking;
    if (!was_off && (distance <= rounding * size || (!was_far && (stalled || share * length <= rounding * size))))
      return;
    if (trust < method->least_share) return;

    COPY(search->kept, search->u, squares->columns);
    COPY(search->last_step, search->step, squares->columns);
    nearest_move(search, share);
    bool taken =
        method->restore(search->user, share) && (was_off || nearest_distance(search) <= distance + rounding * size);
    if (!taken) nearest_load(search, search->kept);
    if (taken && method->curvature && share == 1 && length < newton_converged * size) return;
    double gain = was_off ? 0 : distance - nearest_distance(search);
    slow += !(taken && share < 1 && ((share == allowed && share > least_long_share) || gain > long_gain * unit));
    idle = gain > rounding * distance ? 0 : idle + !was_off;
    trust = taken ? smaller(2 * share, 1) : share / 4;
    last_share = taken && !was_off && !was_far ? share : 0;
    last_length = length;
  }
}

double nearest_multistart(nearest *search, double error, int attempts, double near_enough, int *rival) {
  const nearest_method *method = search->method;
  double distance = nearest_distance(search);
  COPY(search->best, search->u, search->squares->columns);
  *rival = -1;
  for (int attempt = 0; attempt < attempts; attempt++) {
    bool has_root = error <= method->allowed_error;
    if (has_root && distance <= near_enough) break;
    double new_error = method->retry(search->user, attempt, has_root ? distance : 0);
    double new_distance = nearest_distance(search);
    if (has_root ? new_error <= larger(error, NEAREST_TOLERANCE) && new_distance < (1 - method->tie) * distance
                 : new_error <= NEAREST_TOLERANCE || new_error < error / 2) {
      COPY(search->best, search->u, search->squares->columns);
      error = new_error;
      distance = new_distance;
      *rival = -1;
    } else if (new_error <= NEAREST_TOLERANCE && new_distance < (1 + method->tie) * distance) {
      for (int j = 0; j < search->squares->columns; j++)
        if (fabs(search->u[j] - search->best[j]) > distinct * distance) *rival = j;
    }
  }
  nearest_load(search, search->best);
  return error;
}
