/* With d the damping, a step solves the augmented system
 *   [a (W + H), J^T; J, -d^2/a I] [x; y] = [a pull; -residuals].
 * Any a > 0 gives the same x. With a = 1 most pivots lie on the diagonal, which is fast; but like the normal equations,
 * that squares the condition number of J. With a = d it does not. */
#include "linear/squares.h"

#include <math.h>

static double *ones(pool *pool, int count) {
  double *made = NEW(pool, double, count);
  for (int i = 0; i < count; i++) made[i] = 1;
  return made;
}

squares *squares_new(pool *pool, int rows, int columns, pattern entries) {
  squares made = {
      pool, rows, columns, entries, {0}, ones(pool, rows), ones(pool, columns), .weights = ones(pool, columns)};
  return CLONE(pool, squares, &made, 1);
}

void squares_analyse(squares *squares) {
  int size = squares->rows + squares->columns;
  pattern whole = {0};
  for (int k = 0; k < squares->pattern.count + squares->curvature.count; k++) {
    bool in_jacobian = k < squares->pattern.count;
    position each = in_jacobian ? squares->pattern.items[k] : squares->curvature.items[k - squares->pattern.count];
    if (in_jacobian) each.row += squares->columns;
    PUSH(squares->pool, whole, each);
    PUSH(squares->pool, whole, (position){each.column, each.row});
  }
  for (int i = 0; i < size; i++) PUSH(squares->pool, whole, (position){i, i});
  squares->values = NEW(squares->pool, double, whole.count);
  squares->solution = NEW(squares->pool, double, size);
  squares->lu = squares->pivoting == ON_DIAGONAL ? lu_new(squares->pool, size, &whole, false)
                                                 : lu_new_off_diagonal(squares->pool, size, &whole);
}

static double unit_of(const squares *squares, int j) { return squares->weights[j] > 0 ? squares->units[j] : 0; }
static double finite_or_zero(double value) { return isfinite(value) ? value : 0; }

bool squares_factor(squares *squares, const double *entries, const double *curvature, double damping) {
  double *value = squares->values;
  double a = squares->a = squares->pivoting == OFF_DIAGONAL ? damping : 1;
  for (int k = 0; k < squares->pattern.count; k++, value += 2) {
    position each = squares->pattern.items[k];
    value[0] = value[1] = finite_or_zero(entries[k] * unit_of(squares, each.column) / squares->sizes[each.row]);
  }
  for (int k = 0; k < squares->curvature.count; k++, value += 2) {
    position each = squares->curvature.items[k];
    double scale = a * unit_of(squares, each.row) * unit_of(squares, each.column);
    value[0] = finite_or_zero(curvature[k] * scale);
    value[1] = each.row == each.column ? 0 : value[0];
  }
  for (int j = 0; j < squares->columns; j++) *value++ = a * (squares->weights[j] > 0 ? squares->weights[j] : 1);
  for (int i = 0; i < squares->rows; i++) *value++ = -damping * (damping / a);
  return lu_factor(squares->lu, squares->values);
}

void squares_solve(squares *squares, const double *residuals, const double *pull, double *step) {
  double *x = squares->solution;
  for (int j = 0; j < squares->columns; j++)
    x[j] = pull && unit_of(squares, j) > 0 ? squares->a * pull[j] / squares->units[j] : 0;
  for (int i = 0; i < squares->rows; i++) x[squares->columns + i] = residuals ? -residuals[i] / squares->sizes[i] : 0;
  lu_solve(squares->lu, x);
  for (int j = 0; j < squares->columns; j++) step[j] = x[j] * unit_of(squares, j);
}

double squares_length(const squares *squares, const double *residuals) {
  double sum = 0;
  for (int i = 0; i < squares->rows; i++)
    sum += (residuals[i] / squares->sizes[i]) * (residuals[i] / squares->sizes[i]);
  return sqrt(sum);
}
