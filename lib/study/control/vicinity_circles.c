/* Limits at removable singularities, by Cauchy's integral, as in Lyness and Moler's method for derivatives.
 *
 * Along a complex line x + z d, the value of an analytic function at z = 0 is its mean on a circle, which never comes
 * near the singularity of the formula. Its Fourier coefficients of negative order vanish, so their size is the error.
 * Where the function is only continuous they shrink with the circle, and at a jump or a pole they do not. */
#include "base/random.h"
#include "study/control/vicinity.h"
#include <complex.h>

enum { SAMPLES = 16, ORDERS = 4, CIRCLES = 12 };
static const double shrinking = 8;   /* so the last circle has a radius of 4e-12 units */
static const double settled = 1e-12; /* of a root's size on the circle: an error that needs no smaller circle */
static const double margin = 8;      /* the mean may be off by so many estimated errors */

typedef struct {
  double mean, size, error, noise;
} estimate;

/* Of one root: the last three circles, the newest first. */
typedef struct {
  estimate seen[3];
  bool is_done;
} history;

typedef struct {
  vicinity *vicinity;
  int_list roots;  /* those that are affected */
  node_list order; /* the nodes under them */
  double complex *values;
} circles;

/* `centre` has the real operands at the point, by which atan2 keeps its branch. */
static double complex apply(op op, double complex a, double complex b, double centre_a, double centre_b) {
  switch (op) {
  case OP_ADD: return a + b;
  case OP_SUB: return a - b;
  case OP_MUL: return a * b;
  case OP_DIV: return a / b;
  case OP_NEG: return -a;
  case OP_WHOLE: return a;
  case OP_SQRT:
  case OP_NORM: return csqrt(a);
  case OP_INVERSE: return a == 0 ? 0 : 1 / a;
  case OP_POW: return cpow(a, b);
  case OP_SIN: return csin(a);
  case OP_COS: return ccos(a);
  case OP_TAN: return ctan(a);
  case OP_ASIN: return casin(a);
  case OP_ACOS: return cacos(a);
  case OP_ATAN: return catan(a);
  case OP_ATAN2:
    return atan2(centre_a + 0.0, centre_b + 0.0) + catan((a * centre_b - b * centre_a) / (a * centre_a + b * centre_b));
  case OP_SINH: return csinh(a);
  case OP_COSH: return ccosh(a);
  case OP_TANH: return ctanh(a);
  case OP_ASINH: return casinh(a);
  case OP_ACOSH: return cacosh(a);
  case OP_ATANH: return catanh(a);
  case OP_CBRT: return centre_a < 0 ? -cpow(-a, 1.0 / 3) : cpow(a, 1.0 / 3);
  case OP_EXP: return cexp(a);
  case OP_LOG2: return M_LOG2E * clog(a);
  case OP_LOG10: return M_LOG10E * clog(a);
  case OP_LOG: return clog(a);
  case OP_GATE: return a == 0 ? 0 : a * b;
  default: return NAN;
  }
}

/* Switches keep their values at the point. But a test of a singular value, as in if(norm(d) > 0, d/norm(d), 0), is read
 * on the circle. With a seed, each result is disturbed as rounding might. */
static void evaluate_at(circles *circles, double complex z, uint64_t *seed) {
  const vicinity *vicinity = circles->vicinity;
  double complex *values = circles->values;
  for (int k = 0; k < circles->order.count; k++) {
    node n = circles->order.items[k];
    node_record record = graph_at(vicinity->graph, n);
    op op = record.op;
    if (op == OP_VARIABLE)
      values[n] = vicinity->centre[n] + z * vicinity_step_of(vicinity, n);
    else if (op_is_switch(op) || op == OP_EXCESS)
      values[n] = vicinity->is_affected[n] || !isnan(vicinity->pinned[n]) ? vicinity->nearby[n] : vicinity->centre[n];
    else if (op_is_stepwise(op))
      values[n] = op_apply(op, creal(values[record.a]), 0, vicinity->graph->data.items);
    else
      values[n] = apply(op, values[record.a], values[record.b], vicinity->centre[record.a], vicinity->centre[record.b]);
    if (seed && cimag(values[n]) != 0) values[n] *= 1 + 2 * DBL_EPSILON * random_signed(seed);
  }
}

/* The samples miss the axes, where the branch cuts lie. Those of the lower half mirror the upper ones, so they serve to
 * measure the rounding. */
static void go_round(circles *circles, double radius, estimate *out) {
  const node *roots = circles->vicinity->residuals->roots.items;
  int count = circles->roots.count;
  pool *scratch = pool_child(circles->vicinity->pool);
  double complex *upper = NEW(scratch, double complex, count);
  double *coefficients = NEW(scratch, double, (long)ORDERS *count);
  uint64_t seed = 1;
  ZERO(out, count);
  vicinity_probe(circles->vicinity, radius, circles->vicinity->nearby);
  for (int j = 0; j < SAMPLES / 2; j++) {
    double complex turn = cexp(I * M_PI * (2 * j + 1) / SAMPLES);
    evaluate_at(circles, radius * turn, NULL);
    for (int k = 0; k < count; k++) upper[k] = circles->values[roots[circles->roots.items[k]]];
    evaluate_at(circles, radius * conj(turn), &seed);
    for (long k = 0; k < count; k++) {
      double complex term = upper[k] * 2 / SAMPLES;
      out[k].mean += creal(term);
      for (int order = 0; order < ORDERS; order++) coefficients[ORDERS * k + order] += creal(term *= turn);
      out[k].size = larger(out[k].size, cabs(upper[k]));
      out[k].noise = larger(out[k].noise, cabs(upper[k] - conj(circles->values[roots[circles->roots.items[k]]])));
    }
  }
  for (long k = 0; k < count; k++) {
    out[k].error = largest_size(coefficients + ORDERS * k, ORDERS) + out[k].noise;
    if (!isfinite(out[k].error)) out[k].error = INFINITY;
  }
  pool_free(scratch);
}

static bool has_shrunk(const estimate *newer) { return isfinite(newer->error) && newer->error <= newer[1].error / 2; }

/* The last circle whose error still fell, unless the error had stopped falling before rounding took over. */
static const estimate *limit_of(const history *history) {
  const estimate *seen = history->seen;
  return has_shrunk(seen) ? seen : has_shrunk(seen + 1) ? seen + 1 : NULL;
}

/* Draws smaller and smaller circles, until each root's error is only rounding. */
static history *close_in(circles *circles, int seed) {
  vicinity *vicinity = circles->vicinity;
  int count = circles->roots.count;
  history *histories = NEW(vicinity->pool, history, count);
  estimate *found = NEW(vicinity->pool, estimate, count);
  for (int k = 0; k < count; k++) histories[k].seen[0].error = histories[k].seen[1].error = INFINITY;
  vicinity_choose_direction(vicinity, seed);
  for (int circle = 0, open = count; circle < CIRCLES && open > 0; circle++) {
    go_round(circles, VICINITY_RADIUS / pow(shrinking, circle), found);
    for (int k = 0; k < count; k++) {
      history *each = &histories[k];
      if (each->is_done || (!isfinite(found[k].error) && !isfinite(each->seen[0].error))) continue;
      COPY(each->seen + 1, each->seen, 2);
      each->seen[0] = found[k];
      each->is_done = !isfinite(found[k].error) || found[k].error <= margin * found[k].noise + settled * found[k].size;
      open -= each->is_done;
    }
  }
  return histories;
}

/* A limit must be the same in both directions. The formula's own value stays if it agrees, or if there is no limit; but
 * at a jump where it has none, the middle is taken, as sign(0) is 0. */
static void adopt(vicinity *vicinity, int root, const history *one, const history *other) {
  double *value = &vicinity->residuals->misses[root];
  const estimate *limit = limit_of(one);
  const estimate *second = limit_of(other);
  if (limit && second) {
    double error = margin * (limit->error + second->error) + settled * limit->size;
    if (fabs(limit->mean - second->mean) <= error) {
      if (!(fabs(*value - limit->mean) <= error)) *value = fabs(limit->mean) <= error ? 0 : limit->mean;
      vicinity->magnitudes[root] = limit->size;
      vicinity->is_rough[root] = false;
      return;
    }
  }
  vicinity->is_rough[root] = true;
  bool is_jump = !limit && isfinite(one->seen[2].error) && one->seen[1].size <= 2 * one->seen[2].size;
  if (is_jump && !isfinite(*value)) *value = one->seen[1].mean;
}

void vicinity_remove_singularities(vicinity *vicinity) {
  pool *pool = vicinity->pool;
  const residuals *residuals = vicinity->residuals;
  int nodes = vicinity->graph->nodes.count;
  circles circles = {.vicinity = vicinity};
  node_list affected = {0};
  for (int k = 0; k < residuals->roots.count; k++) {
    if (!vicinity->is_affected[residuals->roots.items[k]] || vicinity->is_rough[k]) continue;
    PUSH(pool, circles.roots, k);
    PUSH(pool, affected, residuals->roots.items[k]);
  }
  walk walk = {.pool = pool, .mask = ON_CHANGING};
  walk_from(&walk, residuals->ws->graph, affected.items, affected.count);
  circles.order = walk.order;
  circles.values = NEW(pool, double complex, nodes);
  for (node n = 0; n < nodes; n++) circles.values[n] = vicinity->centre[n];
  const history *one = close_in(&circles, 1);
  const history *other = close_in(&circles, 2);
  for (int k = 0; k < circles.roots.count; k++) adopt(vicinity, circles.roots.items[k], &one[k], &other[k]);
}
