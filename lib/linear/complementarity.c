/* Each law is an equation z = P(z - r w), with P a projection (Alart and Curnier, 1991), which Newton's method solves.
 * The contacts are first made a little soft, w + softness (z - centre), as in Tikhonov's method. That makes the answer
 * unique, and near to the least one. Rockafellar's proximal point method then moves the centre there, until the
 * softness does nothing. Where Newton's method does not converge, the softness comes down in stages from where it must,
 * and sweeps of Gauss and Seidel's method bring the guess nearer. */
#include "linear/complementarity.h"

#include "base/pool.h"
#include "base/real.h"
#include "linear/dense.h"

/* Softness, as a share of W's largest entry. Rounding shifts the load between redundant contacts by its own size over
 * the first. The second is as hard as W can be factored. */
static const double sharing_softness = 1e-6, least_softness = 1e-13;
static const double stage_ratio = 0.2;                   /* so that Newton's method stays near its path */
static const double slow_ratio = 1e-3, hardening = 1e-2; /* a proximal step that gains less makes the next one harder */
static const double stalled_ratio = 0.5;
static const double exact = 4 * DBL_EPSILON, rounded = 1e-13; /* residuals, as shares of the terms in them */
enum { MOST_NEWTON_STEPS = 12, MOST_PROXIMAL_STEPS = 25, FIRST_SWEEPS = 4, MOST_SWEEPS = 1024 };

typedef struct {
  const complementarity *problem;
  long size;
  double softness;
  double *centre, *trial, *residual, *best, *turned, *kept, *shares /* of the softness */, *jacobian;
} solver;

static double dot(const double *a, const double *b, long count) {
  double sum = 0;
  for (long i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}

double complementarity_limit(const complementarity *problem, const cone *cone) {
  long size = problem->size;
  return cone->offset + (problem->D ? dot(problem->D + cone->first * size, problem->z, size) : 0);
}

static double softness_of(const solver *self, long row) { return self->shares[row] * self->softness; }

static double response(const solver *self, const cone *cone) {
  double most = 0;
  for (long i = cone->first; i < cone->first + cone->size; i++)
    most = larger(self->problem->W[i * self->size + i], most);
  return most;
}

/* 1/r */
static double compliance(const solver *self, const cone *cone) {
  return response(self, cone) + softness_of(self, cone->first);
}

/* Sets the cone's rows of `trial` to z - r w, and of `residual` to z - P(trial). Returns the share of the trial that
 * P keeps. */
static double project(const solver *self, const cone *cone) {
  const complementarity *problem = self->problem;
  long first = cone->first, end = first + cone->size;
  double own = compliance(self, cone);
  for (long i = first; i < end; i++) {
    problem->w[i] = problem->b[i] + dot(problem->W + i * self->size, problem->z, self->size);
    self->residual[i] = (problem->w[i] + softness_of(self, i) * (problem->z[i] - self->centre[i])) / own;
    self->trial[i] = problem->z[i] - self->residual[i];
  }
  double limit = cone->law >= LAW_STICK ? complementarity_limit(problem, cone) : 0;
  double kept = cone->law == LAW_HOLD || (cone->law == LAW_PUSH && cone->side * self->trial[first] > 0);
  if (cone->law == LAW_STICK && limit > 0)
    kept = smaller(limit / sqrt(dot(self->trial + first, self->trial + first, cone->size)), 1);
  for (long i = first; i < end && kept < 1; i++)
    self->residual[i] = problem->z[i] - (cone->law == LAW_SLIP ? -limit * problem->heading[i] : kept * self->trial[i]);
  return kept;
}

/* The rows of d(residual)/dz, after `project`. On the circle, P = L n with n = trial/|trial|, so
 * dP = n dL + kept (I - n n^T) d(trial). */
static void differentiate(const solver *self, const cone *cone, double kept) {
  const complementarity *problem = self->problem;
  long size = self->size, first = cone->first, end = first + cone->size;
  double own = compliance(self, cone);
  bool on_circle = cone->law == LAW_STICK && kept > 0 && kept < 1;
  double length = on_circle ? sqrt(dot(self->trial + first, self->trial + first, cone->size)) : 0;
  for (long j = 0; j < size; j++) {
    double *column = self->jacobian + j * size;
    double of_limit = problem->D && cone->law >= LAW_STICK ? problem->D[first * size + j] : 0;
    double outward = 0;
    for (long i = first; i < end; i++) {
      column[i] = (problem->W[i * size + j] + (i == j) * softness_of(self, i)) / own;
      self->turned[i] = (i == j) - column[i];
      if (on_circle) outward += self->turned[i] * self->trial[i] / length;
    }
    for (long i = first; i < end && kept < 1; i++) {
      column[i] = (i == j) + (cone->law == LAW_SLIP ? problem->heading[i] * of_limit : 0);
      if (on_circle) column[i] -= self->trial[i] / length * (of_limit - kept * outward) + kept * self->turned[i];
    }
  }
}

/* Rounding passes from each row to the others, so all get the largest size, in the norm of W. */
static void find_scales(const solver *self) {
  const complementarity *problem = self->problem;
  double most = 0;
  for (const cone *each = problem->cones; each < problem->cones + problem->cone_count; each++) {
    double own = sqrt(compliance(self, each));
    for (long i = each->first; i < each->first + each->size; i++) {
      double terms = fabs(problem->b[i]) + softness_of(self, i) * fabs(problem->z[i]);
      for (long j = 0; j < self->size; j++) terms += fabs(problem->W[i * self->size + j] * problem->z[j]);
      if (each->law != LAW_FREE) most = larger(terms / own, most);
      problem->scale[i] = own;
    }
  }
  for (long i = 0; i < self->size; i++) problem->scale[i] *= most;
}

/* Returns the largest residual, as a share of its terms. */
static double measure(const solver *self) {
  const complementarity *problem = self->problem;
  double worst = 0;
  find_scales(self);
  for (const cone *each = problem->cones; each < problem->cones + problem->cone_count; each++) {
    self->kept[each->first] = project(self, each);
    for (long i = each->first; i < each->first + each->size; i++)
      if (self->residual[i] != 0)
        worst = larger(fabs(self->residual[i]) * compliance(self, each) / problem->scale[i], worst);
  }
  return all_finite(self->residual, problem->size) ? worst : INFINITY;
}

/* Leaves z as it was, unless it converges; it is then measured. */
static bool newton(const solver *self) {
  const complementarity *problem = self->problem;
  double least = INFINITY;
  COPY(self->best, problem->z, self->size);
  for (int count = 0; count < MOST_NEWTON_STEPS; count++) {
    double error = measure(self);
    if (error <= exact) return true;
    if (least <= rounded && error > stalled_ratio * least) break;
    if (error <= rounded) COPY(self->best, problem->z, self->size);
    least = smaller(error, least);
    for (const cone *each = problem->cones; each < problem->cones + problem->cone_count; each++)
      differentiate(self, each, self->kept[each->first]);
    if (isinf(error) || !dense_factor(self->size, self->jacobian, problem->pivots)) break;
    dense_substitute(self->size, self->jacobian, problem->pivots, self->residual, 1);
    for (long i = 0; i < self->size; i++) problem->z[i] -= self->residual[i];
  }
  COPY(problem->z, self->best, self->size);
  if (least <= rounded) measure(self);
  return least <= rounded;
}

/* Half steps, since whole ones overshoot where friction changes its own normal force. */
static void sweep(const solver *self) {
  const complementarity *problem = self->problem;
  for (const cone *each = problem->cones; each < problem->cones + problem->cone_count; each++) {
    project(self, each);
    for (long i = each->first; i < each->first + each->size; i++) problem->z[i] -= self->residual[i] / 2;
  }
}

static bool solve_soft(const solver *self) {
  for (int sweeps = FIRST_SWEEPS; !newton(self); sweeps *= 2) {
    if (sweeps > MOST_SWEEPS) return false;
    for (int count = 0; count < sweeps; count++) sweep(self);
  }
  return true;
}

static double root_of_compliance(const solver *self, long row) {
  return sqrt(self->problem->W[row * self->size + row] + softness_of(self, row));
}

/* Returns the largest of softness (z - centre), as a share of its terms, and whether the data allow all of them. */
static double give(const solver *self, bool *is_allowed) {
  const complementarity *problem = self->problem;
  double worst = 0;
  *is_allowed = true;
  double doubtful = 0; /* in the norm of W */
  for (long i = 0; i < self->size; i++)
    doubtful = larger(problem->doubt * fabs(problem->b[i]) / root_of_compliance(self, i), doubtful);
  for (long i = 0; i < self->size; i++) {
    double own = softness_of(self, i) * fabs(problem->z[i] - self->centre[i]);
    *is_allowed &= own <= problem->allowed[i] + doubtful * root_of_compliance(self, i);
    if (own > 0) worst = larger(own / problem->scale[i], worst);
  }
  return worst;
}

/* Whether the last proximal step only pressed redundant contacts against each other. One that moves a heavy body
 * through a light one gains as little, but it does get there. */
static bool moves_nothing(const solver *self, double largest) {
  double *step = self->turned, work = 0;
  for (long i = 0; i < self->size; i++) step[i] = self->problem->z[i] - self->centre[i];
  for (long i = 0; i < self->size; i++) work += step[i] * dot(self->problem->W + i * self->size, step, self->size);
  return work <= rounded * largest * dot(step, step, self->size);
}

/* Without a solution, z grows as 1/softness, and so do the terms. So it is the change in z that tells of a stall. */
static bool harden(solver *self, double largest) {
  const complementarity *problem = self->problem;
  double last = INFINITY;
  for (int count = 0; count < MOST_PROXIMAL_STEPS; count++) {
    bool is_allowed = false;
    if (give(self, &is_allowed) <= exact) return true;
    double now = 0;
    for (long i = 0; i < self->size; i++)
      now = larger(softness_of(self, i) * fabs(problem->z[i] - self->centre[i]), now);
    if (is_allowed && now > stalled_ratio * last && moves_nothing(self, largest)) return true;
    if (now > slow_ratio * last) self->softness = larger(hardening * self->softness, least_softness * largest);
    last = now;
    COPY(self->centre, problem->z, self->size);
    if (solve_soft(self)) continue;
    COPY(problem->z, self->centre, self->size);
    measure(self);
    return is_allowed;
  }
  return false;
}

static bool solve(solver *self, double largest) {
  ZERO(self->centre, self->size);
  self->softness = sharing_softness * largest;
  if (newton(self)) return harden(self, largest);
  ZERO(self->problem->z, self->size);
  for (double share = 1;; share *= stage_ratio) {
    self->softness = larger(share, sharing_softness) * largest;
    if (!solve_soft(self) && !(measure(self) < INFINITY)) return false;
    if (share <= sharing_softness) return harden(self, largest) && measure(self) <= rounded;
  }
}

/* One softness for all gives the least z. But a torso's entry of W may be 1e-12 of a finger's, and then cannot be made
 * hard. So a second try makes each cone soft by its own entry. */
bool complementarity_solve(const complementarity *problem) {
  long size = problem->size;
  double *work = problem->work;
  solver self = {problem,
                 size,
                 0,
                 work,
                 work + size,
                 work + 2 * size,
                 work + 3 * size,
                 work + 4 * size,
                 work + 5 * size,
                 work + 6 * size,
                 work + 7 * size};
  double largest = 0;
  for (long i = 0; i < size; i++) {
    largest = larger(problem->W[i * size + i], largest);
    self.shares[i] = 1;
  }
  if (largest == 0) largest = problem->mobility;
  if (solve(&self, largest)) return true;
  bool is_uneven = false;
  for (const cone *each = problem->cones; each < problem->cones + problem->cone_count; each++) {
    double share = response(&self, each) / largest;
    is_uneven |= share > 0 && share < sharing_softness;
    for (int i = 0; i < each->size && share > 0; i++) self.shares[each->first + i] = share;
  }
  ZERO(problem->z, size);
  return is_uneven && solve(&self, largest);
}
