#include "study/optimize/course.h"

const double point_places[POINTS] = {0, 0.17267316464601142810, 0.5, 0.82732683535398857190, 1};
const double point_weights[POINTS] = {1.0 / 20, 49.0 / 180, 16.0 / 45, 49.0 / 180, 1.0 / 20};

static const double nudge = 1e-10; /* of an interval: far above the rounding of t, and far below any accuracy */

/* The Lagrange polynomials by rising powers of c. */
#define ROOT 4.58257569495584000659 /* of 21 */
static const double lagrange[POINTS][POINTS] = {
    {1, -10, 30, -35, 14},
    {0, (49 + 7 * ROOT) / 6, -(245 + 21 * ROOT) / 6, (196 + 7 * ROOT) / 3, -98.0 / 3},
    {0, -16.0 / 3, 128.0 / 3, -224.0 / 3, 112.0 / 3},
    {0, (49 - 7 * ROOT) / 6, -(245 - 21 * ROOT) / 6, (196 - 7 * ROOT) / 3, -98.0 / 3},
    {0, -1, 9, -21, 14}};

basis basis_at(double c) {
  basis made = {.input = {(1 - c) * (1 - c) * (1 - c), 3 * c * (1 - c) * (1 - c), 3 * c * c * (1 - c), c * c * c},
                .inside = smaller(larger(c, nudge), 1 - nudge)};
  for (int j = 0; j < POINTS; j++) {
    for (int p = POINTS - 1; p >= 0; p--) {
      made.value[j] = made.value[j] * c + lagrange[j][p];
      made.once[j] = (made.once[j] + lagrange[j][p] * (1.0 / (p + 1))) * c;
      made.twice[j] = (made.twice[j] + lagrange[j][p] * (1.0 / ((p + 1) * (p + 2)))) * c;
    }
    made.twice[j] *= c;
  }
  return made;
}

course *course_new(pool *parent, const stage_set *stage, knot_list knots) {
  pool *own = pool_child(parent);
  const stage_layout *at = &stage->at;
  long count = knots.count - 1;
  course *made = NEW(own, course, 1);
  *made = (course){own, stage, (int)count, course_input_at(at, at->inputs),
                   .knots = CLONE(own, knot, knots.items, knots.count)};
  made->blocks = NEW(own, double, count * made->width);
  made->pushes = NEW(own, double, count * made->width);
  made->parameters = CLONE(own, double, stage->start + at->at_parameters, at->parameters);
  made->parameter_pushes = NEW(own, double, at->parameters);
  made->margins = NEW(own, double, count * stage->problem->conditions.count);
  made->duals = NEW(own, double, count *POINTS * stage->path.terms.count);
  made->slopes = NEW(own, double, count *POINTS * at->inputs);
  made->end_duals[0] = NEW(own, double, stage->first.terms.count);
  made->end_duals[1] = NEW(own, double, stage->last.terms.count);
  made->slacks = NEW(own, double, course_owners(made));
  return made;
}

int course_interval(const course *self, double t) {
  int low = 0;
  for (int high = self->count - 1; low < high;) {
    int middle = (low + high + 1) / 2;
    if (self->knots[middle].t <= t)
      low = middle;
    else
      high = middle - 1;
  }
  return low;
}

void course_at(const course *self, int k, double c, double *w) {
  const stage_layout *at = &self->stage->at;
  const double *block = course_block(self, k), *results = block + at->size;
  basis basis = basis_at(c);
  double h = w[AT_H] = course_length(self, k), *y = w + AT_Y;
  w[AT_T] = self->knots[k].t + basis.inside * h;
  COPY(y, block, at->size);
  ZERO(w + at->at_results, at->results + at->inputs);
  for (int i = 0; i < at->n; i++) y[i] += c * h * block[at->n + i];
  for (int j = 0; j < POINTS; j++, results += at->results) {
    for (int i = 0; i < at->n; i++) y[i] += h * h * basis.twice[j] * results[i];
    for (int i = 0; i < at->n + at->states; i++) y[at->n + i] += h * basis.once[j] * results[i];
    for (int i = 0; i < at->results; i++) w[at->at_results + i] += basis.value[j] * results[i];
  }
  for (int i = 0; i < at->inputs; i++)
    for (int j = 0; j < COEFFICIENTS; j++) w[at->at_inputs + i] += basis.input[j] * block[course_input_at(at, i) + j];
  COPY(w + at->at_parameters, self->parameters, at->parameters);
}

/* By the points' quadrature: the Legendre coefficients, and from those Bernstein's. */
projection projection_new(void) {
  static const double of_legendre[COEFFICIENTS][COEFFICIENTS] = {
      {1, 1, 1, 1}, {-1, -1.0 / 3, 1.0 / 3, 1}, {1, -1, -1, 1}, {-1, 3, -3, 1}};
  projection made = {0};
  for (int j = 0; j < POINTS; j++) {
    double x = 2 * point_places[j] - 1;
    const double legendre[COEFFICIENTS] = {1, x, (3 * x * x - 1) / 2, (5 * x * x - 3) * x / 2};
    for (int degree = 0; degree < COEFFICIENTS; degree++)
      for (int i = 0; i < COEFFICIENTS; i++)
        made.weights[i][j] += (2 * degree + 1) * point_weights[j] * legendre[degree] * of_legendre[degree][i];
  }
  return made;
}

void course_fit(course *self, int k, const double *points) {
  const stage_set *stage = self->stage;
  const stage_layout *at = &stage->at;
  double *block = course_block(self, k), h = course_length(self, k);
  const double *end = points + (POINTS - 1L) * at->count + AT_Y;
  COPY(block, points + AT_Y, at->size);
  for (int j = 0; j < POINTS; j++)
    COPY(block + course_results_at(at, j), points + (long)j * at->count + at->at_results, at->results);
  for (int i = 0; i < at->n + at->states; i++) {
    double mean = (end[at->n + i] - block[at->n + i]) / h; /* what is missing, of the mean and of the moment */
    double moment = i < at->n ? (end[i] - block[i] - h * block[at->n + i]) / (h * h) : 0;
    for (int j = 0; j < POINTS; j++) {
      mean -= point_weights[j] * block[course_results_at(at, j) + i];
      moment -= point_weights[j] * (1 - point_places[j]) * block[course_results_at(at, j) + i];
    }
    double tilt = i < at->n ? 6 * moment - 3 * mean : 0;
    for (int j = 0; j < POINTS; j++) block[course_results_at(at, j) + i] += mean + tilt * (1 - 2 * point_places[j]);
  }
  projection nearest = projection_new();
  for (int i = 0; i < at->inputs * COEFFICIENTS; i++) {
    int entry = at->at_inputs + i / COEFFICIENTS;
    double sum = 0;
    for (long j = 0; j < POINTS; j++) sum += nearest.weights[i % COEFFICIENTS][j] * points[j * at->count + entry];
    block[course_input_at(at, 0) + i] = smaller(larger(sum, stage->low[entry]), stage->high[entry]);
  }
}

/* A multiplier is a density times the time that its point stands for. The density goes linearly between the points. */
static void carry_duals(const course *old, int from, double c, double time, double *duals) {
  int j = 0;
  while (j < POINTS - 2 && c > point_places[j + 1]) j++;
  double share = (c - point_places[j]) / (point_places[j + 1] - point_places[j]);
  for (int r = 0; r < old->stage->path.terms.count; r++)
    duals[r] = time / course_length(old, from) *
               ((1 - share) * course_duals(old, from, j)[r] / point_weights[j] +
                share * course_duals(old, from, j + 1)[r] / point_weights[j + 1]);
}

static double share_of(const course *self, int k, double t) { return (t - self->knots[k].t) / course_length(self, k); }

course *course_on(pool *parent, const course *old, knot_list knots) {
  const stage_set *stage = old->stage;
  const stage_layout *at = &stage->at;
  course *made = course_new(parent, stage, knots);
  double *points = NEW(made->pool, double, (long)POINTS * at->count);
  COPY(made->parameters, old->parameters, at->parameters);
  for (int k = 0; k < made->count; k++) {
    double start = made->knots[k].t, h = course_length(made, k);
    for (int j = 0; j < POINTS; j++) {
      int from = course_interval(old, start + h * basis_at(point_places[j]).inside);
      double c = share_of(old, from, start + h * point_places[j]);
      course_at(old, from, c, points + (long)j * at->count);
      carry_duals(old, from, c, h * point_weights[j], course_duals(made, k, j));
    }
    course_fit(made, k, points);
    for (int j = 0; j < COEFFICIENTS; j++) {
      double t = start + h * (j + 0.5) / COEFFICIENTS;
      int from = course_interval(old, t), cell = (int)smaller(share_of(old, from, t) * COEFFICIENTS, COEFFICIENTS - 1);
      for (int r = 0; r < stage->path.terms.count; r++) {
        if (!term_is_cubic(&stage->path.terms.items[r])) continue;
        course_duals(made, k, j)[r] = course_duals(old, from, cell)[r] * h / course_length(old, from);
        course_duals(made, k, POINTS - 1)[r] = 0;
      }
      for (int i = 0; i < at->inputs; i++)
        made->pushes[(long)k * made->width + course_input_at(at, i) + j] =
            old->pushes[(long)from * old->width + course_input_at(at, i) + cell] * h / course_length(old, from);
    }
  }
  COPY(made->end_duals[0], old->end_duals[0], stage->first.terms.count);
  COPY(made->end_duals[1], old->end_duals[1], stage->last.terms.count);
  COPY(made->parameter_pushes, old->parameter_pushes, at->parameters);
  made->until_push = old->until_push;
  made->is_solved = old->is_solved;
  return made;
}

double course_price(const course *self, int k, int condition) {
  const smooth *path = &self->stage->path;
  double sum = 0;
  for (int r = 0; r < path->terms.count; r++)
    for (int j = 0; j < POINTS && path->terms.items[r].owner == condition; j++)
      sum += fabs(course_duals(self, k, j)[r]);
  return sum;
}
