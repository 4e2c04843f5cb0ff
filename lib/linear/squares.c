/* With d the damping, a step solves
 *   [d I, J^T; J, -d I] [x; y] = [d pull; -misses].
 * The normal equations would give the same x, but would square the condition number of J. */
#include "linear/squares.h"

#include <math.h>

squares *squares_new(pool *pool, int rows, int columns, pattern entries) {
  pattern whole = {0};
  for (int k = 0; k < entries.count; k++) {
    position each = entries.items[k];
    PUSH(pool, whole, (position){columns + each.row, each.column});
    PUSH(pool, whole, (position){each.column, columns + each.row});
  }
  for (int i = 0; i < rows + columns; i++) PUSH(pool, whole, (position){i, i});
  squares *made = NEW(pool, squares, 1);
  *made = (squares){.rows = rows,
                    .columns = columns,
                    .pattern = entries,
                    .sizes = NEW(pool, double, rows),
                    .units = NEW(pool, double, columns),
                    .values = NEW(pool, double, whole.count),
                    .work = NEW(pool, double, rows + columns),
                    .lu = lu_new_off_diagonal(pool, rows + columns, &whole)};
  for (int i = 0; i < rows; i++) made->sizes[i] = 1;
  for (int j = 0; j < columns; j++) made->units[j] = 1;
  return made;
}

bool squares_factor(squares *squares, const double *entries, double damping) {
  double *value = squares->values;
  for (int k = 0; k < squares->pattern.count; k++, value += 2) {
    position each = squares->pattern.items[k];
    double scaled = entries[k] * squares->units[each.column] / squares->sizes[each.row];
    value[0] = value[1] = isfinite(scaled) ? scaled : 0;
  }
  for (int i = 0; i < squares->rows + squares->columns; i++) value[i] = i < squares->columns ? damping : -damping;
  squares->damping = damping;
  return lu_factor(squares->lu, squares->values);
}

void squares_solve(squares *squares, const double *misses, const double *pull, double *step) {
  double *work = squares->work;
  for (int j = 0; j < squares->columns; j++)
    work[j] = pull && squares->units[j] > 0 ? squares->damping * pull[j] / squares->units[j] : 0;
  for (int i = 0; i < squares->rows; i++) work[squares->columns + i] = -misses[i] / squares->sizes[i];
  lu_solve(squares->lu, work);
  for (int j = 0; j < squares->columns; j++) step[j] = work[j] * squares->units[j];
}

double squares_length(const squares *squares, const double *misses) {
  double sum = 0;
  for (int i = 0; i < squares->rows; i++) sum += (misses[i] / squares->sizes[i]) * (misses[i] / squares->sizes[i]);
  return sqrt(sum);
}
