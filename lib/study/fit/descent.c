/* Levenberg and Marquardt's method with a trust region, as Moré gave it, and with an active set for the bounds.
 *
 * The cost is the sum of the squares of the weighted residuals, so a gain of 1 is a move by one standard error. While
 * the horizon grows, it also has a prior: the sum of ((x - centre) / unit)^2. */
#include "study/fit/fit.h"

#include "base/text.h"

enum { BISECTIONS = 40, CORRECTIONS = 8 };
static const double first_radius = 0.3;                   /* in units */
static const double poor_ratio = 0.25, good_ratio = 0.75; /* of the gain to the predicted one */

/* A trial has lost a record where a residual passes this share of the spread, and this many times the largest so far.
 */
static const double leash_share = 0.2, leash_factor = 2;

/* A correction is at most this share of the step, and moves only what the records determine more closely than that. */
static const double across_share = 0.25;

/* The descent ends when a full step would gain less than these. They count in variances of a weighted residual, where
 * that is above 1. A rough one also ends at a share of the cost. */
static const double fine_gain = 1e-8, rough_gain = 1, rough_share = 0.01;

/* A descent that is still under way after so many iterations creeps along a chaotic record's valley, and may end within
 * a third of a standard error. */
enum { CREEPING = 50 };
static const double creeping_gain = 0.1;

/* The solver's error blurs the cost, so a gain below this may not show in it. Where no step helps, a point that near to
 * the predicted minimum has converged. So has one whose step is within `blurred_step` times the tolerance. */
static const double blurred_gain = 1, blurred_share = 0.01, blurred_step = 1000;

/* A match that jumps makes the cost jump, and its minimum may lie at such an edge: up to this many standard errors from
 * where the derivatives point. */
static const double most_shortfall = 3;

/* A direction has no minimum of its own if a move by one unit changes the weighted residuals by less than this, or by
 * less than `blurred_slope` times the error that the tolerance leaves in the derivatives. */
static const double least_slope = 1e-3, blurred_slope = 10;

double fit_least_damping(const fit_problem *problem) {
  return larger(least_slope, blurred_slope * problem->options.rtol * fit_amplification(problem));
}

void fit_linearize(fit_problem *problem, const fit_point *point) {
  angular *system = problem->system;
  ZERO(system->triangles, (long)system->blocks * system->width * system->width);
  for (int record = 0; record < system->blocks; record++)
    for (int i = 0; i < problem->matches.count; i++)
      triangle_merge(angular_triangle(system, record), system->width, fit_triangle(problem, point, record, i),
                     problem->weights[i], system->row);
}

/* `step` may be NULL. */
static double prior_at(const fit_problem *problem, const double *x, const double *step) {
  double sum = 0;
  for (int i = 0; problem->centres && i < problem->unknowns.count; i++) {
    double off = (x[i] + (step ? step[i] : 0) - problem->centres[i]) / problem->units[i];
    sum += off * off;
  }
  return sum;
}

static double cost_of(const fit_problem *problem, const fit_point *point) {
  double sum = prior_at(problem, point->x, NULL);
  for (int i = 0; i < problem->matches.count; i++)
    sum += problem->weights[i] * problem->weights[i] * fit_misfit_of(problem, point, i).squares;
  return sum;
}

static double step_length(const fit_problem *problem) {
  double length = 0;
  for (int i = 0; i < problem->unknowns.count; i++) length = larger(length, fabs(problem->step[i]) / problem->units[i]);
  return length;
}

/* The unknown whose bound the step meets first, or -1. */
static int first_bound(const fit_problem *problem, const double *x) {
  int first = -1;
  double least = 1;
  for (int i = 0; i < problem->unknowns.count; i++) {
    const fit_unknown *each = &problem->unknowns.items[i];
    double step = problem->step[i], room = (step < 0 ? each->low : each->high) - x[i];
    if (problem->system->fixed[i] || step == 0 || !(room / step < least)) continue;
    least = room / step;
    first = i;
  }
  return first;
}

/* An unknown is fixed if it lies on a bound that the cost presses it to, or if the step takes it to one. */
static void solve_damped(fit_problem *problem, const double *x, double damping) {
  angular *system = problem->system;
  double prior = problem->centres ? 1 : 0, both = prior + damping * damping;
  for (int i = 0; i < system->count; i++) {
    const fit_unknown *each = &problem->unknowns.items[i];
    double unit = problem->units[i], pull = problem->centres ? problem->centres[i] - x[i] : 0;
    double slope = problem->slopes[i] + pull / unit / unit;
    system->fixed[i] = (x[i] <= each->low && slope <= 0) || (x[i] >= each->high && slope >= 0);
    system->dampings[i] = sqrt(both) / unit;
    system->targets[i] = system->fixed[i] ? 0 : pull / both;
  }
  angular_solve(system, problem->step);
  for (int i = 0; (i = first_bound(problem, x)) >= 0; angular_solve(system, problem->step)) {
    system->fixed[i] = true;
    system->targets[i] =
        (problem->step[i] < 0 ? problem->unknowns.items[i].low : problem->unknowns.items[i].high) - x[i];
  }
}

static double predicted_gain(const fit_problem *problem, const double *x) {
  return angular_gain(problem->system, problem->step) + prior_at(problem, x, NULL) -
         prior_at(problem, x, problem->step);
}

/* Finds the least damping whose step is within the radius and goes downhill. Returns the predicted gain. */
static double find_step(fit_problem *problem, const fit_point *point, double least_damping, double radius) {
  fit_linearize(problem, point);
  angular_downhill(problem->system, problem->slopes);
  double low = 0, high = INFINITY, damping = least_damping;
  for (int i = 0; i < BISECTIONS; i++) {
    solve_damped(problem, point->x, damping);
    double length = step_length(problem), gain = predicted_gain(problem, point->x);
    bool serves = length <= radius && gain >= 0;
    if (serves && (low == 0 || length > good_ratio * radius || damping < 1.1 * low)) return gain;
    *(serves ? &high : &low) = damping;
    damping = isinf(high) ? 30 * low : sqrt(low * high);
  }
  solve_damped(problem, point->x, smaller(high, damping));
  return predicted_gain(problem, point->x);
}

/* Takes the step, and returns the cost there. That is infinite if the trial fails to simulate, which leaves it no
 * horizons, or if it loses a record, which leaves it short ones. */
static double try_step(fit_problem *problem, const fit_point *from, fit_point *to) {
  for (int i = 0; i < problem->unknowns.count; i++) {
    const fit_unknown *each = &problem->unknowns.items[i];
    double x = from->x[i], step = problem->step[i];
    to->x[i] = step <= each->low - x ? each->low : step >= each->high - x ? each->high : x + step;
  }
  ZERO(to->horizons, problem->records.count);
  fit_errand errand = {.derivatives = true, .lost = problem->leashes, .like = problem->present};
  if (!all_finite(to->x, problem->unknowns.count) || !fit_run(problem, to, errand))
    ZERO(to->horizons, problem->records.count);
  return fit_rows(problem, to) == fit_rows(problem, problem->present) ? cost_of(problem, to) : INFINITY;
}

static void swap(fit_point **a, fit_point **b) {
  fit_point *kept = *a;
  *a = *b;
  *b = kept;
}

/* In a narrow valley that bends, a step of this length ends on the valley's side. Short steps across the valley come
 * back to its floor, as the second-order correction of sequential quadratic programming does. Chaos makes the valley so
 * narrow that the trial loses the record; each correction then follows it further. Returns the new cost. */
static double correct(fit_problem *problem, double length, double reached, double wanted) {
  for (int i = 0; i < CORRECTIONS && reached > wanted; i++) {
    int rows = fit_rows(problem, problem->spare[0]);
    if (!rows) break;
    double gain = find_step(problem, problem->spare[0], 1 / (across_share * length), across_share * length);
    if (isfinite(reached) && reached - gain > wanted) break;
    double corrected = try_step(problem, problem->spare[0], problem->spare[1]);
    if (!(corrected < reached) && fit_rows(problem, problem->spare[1]) <= rows) break;
    swap(&problem->spare[0], &problem->spare[1]);
    reached = corrected;
  }
  return reached;
}

static void set_leashes(fit_problem *problem) {
  for (int i = 0; i < problem->matches.count; i++)
    problem->leashes[i] = larger(leash_share * problem->matches.items[i].spread,
                                 leash_factor * fit_misfit_of(problem, problem->present, i).largest);
}

const char *fit_descend(fit_problem *problem, int most_iterations) {
  bool is_rough = problem->centres != NULL;
  double radius = first_radius;
  problem->shortfall = 0;
  for (int iteration = 0; iteration < most_iterations; iteration++) {
    if (!is_rough) fit_weigh_by_residuals(problem);
    double cost = cost_of(problem, problem->present), variance = larger(1, cost / fit_rows(problem, problem->present));
    double least_damping = is_rough ? least_slope : fit_least_damping(problem);
    double enough = is_rough ? larger(rough_gain, rough_share * cost)
                             : (iteration < CREEPING ? fine_gain : creeping_gain) * variance;
    double full_gain = find_step(problem, problem->present, least_damping, INFINITY);
    double full_length = step_length(problem);
    if (full_gain <= enough || full_length <= problem->options.rtol) return NULL;
    bool is_near = full_gain <= blurred_gain * variance || full_length <= blurred_step * problem->options.rtol;
    double gain = full_length <= radius ? full_gain : find_step(problem, problem->present, least_damping, radius);
    double length = step_length(problem);
    if (gain <= fine_gain * variance && length < full_length / 2 && radius < first_radius) {
      problem->shortfall = is_near ? 0 : sqrt(full_gain / variance);
      return problem->shortfall <= most_shortfall
                 ? NULL
                 : "no step lowers the residuals, although their derivatives say that one should";
    }
    set_leashes(problem);
    double reached = try_step(problem, problem->present, problem->spare[0]);
    reached = correct(problem, length, reached, cost - poor_ratio * gain + (is_near ? blurred_share * variance : 0));
    /* Where the cost is blurred, the next step's size judges this one: Deuflhard's natural monotonicity test. */
    if (is_near && reached > cost - poor_ratio * gain && reached < cost + blurred_gain * variance &&
        find_step(problem, problem->spare[0], least_damping, INFINITY) < full_gain / 2)
      reached = cost - gain;
    if (reached < cost) swap(&problem->present, &problem->spare[0]);
    if (reached >= cost && is_near && full_gain <= blurred_share * variance) return NULL;
    radius = reached > cost - poor_ratio * gain   ? poor_ratio * length
             : reached < cost - good_ratio * gain ? larger(radius, 2 * length)
                                                  : radius;
    if (!is_rough) problem->share += (1 - problem->share) / 8;
  }
  return string_format(problem->pool, "the residuals still fall after %d iterations", most_iterations);
}
