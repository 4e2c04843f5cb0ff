/* The equations of a large model at rest, kept sparse: what its lowest modes and its stability are found from. */
#include "study/control/linear_sparse.h"

#include "base/random.h"
#include "linear/inertia.h"

static const double at_rest = 1e-8;   /* of its unit: a smaller acceleration is what a start leaves of 0 */
static const double symmetric = 1e-9; /* of its terms: by how much x^T K y may differ from y^T K x */

bool linearizer_is_at_rest(const linearizer *linearizer) {
  const workspace *ws = linearizer->ws;
  const double *units = linearizer->out->units;
  for (int i = 0; i < ws->n; i++)
    if (ws->y[ws->n + i] != 0 || !(fabs(ws->slopes[i]) * units[i] <= at_rest * units[ws->n + i] * units[ws->n + i]))
      return false;
  return linearizer->sampled.count == 0;
}

static bool has_slope(const linearizer *linearizer, int row, int first, int end) {
  const residuals *residuals = linearizer->residuals;
  for (int k = linearizer->row_starts[row]; k < linearizer->row_starts[row + 1]; k++)
    if (residuals->pattern.items[k].column >= first && residuals->pattern.items[k].column < end &&
        residuals->entries[k] != 0)
      return true;
  return false;
}

int_list linearizer_constraints(linearizer *linearizer) {
  int n = linearizer->ws->n;
  int_list rows = {0};
  linearizer->kept_violation_rates = chart_independent_rows(linearizer, linearizer->violation_rates, n);
  for (int k = 0; k < linearizer->kept_violation_rates.count; k++) {
    int j = linearizer->kept_violation_rates.items[k];
    linearizer->own_kept += j < linearizer->ws->m;
    bool is_holonomic = has_slope(linearizer, linearizer->violations.first + j, 0, n);
    PUSH(linearizer->pool, rows, (is_holonomic ? linearizer->violations : linearizer->violation_rates).first + j);
  }
  return rows;
}

/* The slopes of the forces by the coordinates or the rates, and below them those of the constraints; in units. */
static sparse_matrix bordered(const linearizer *linearizer, int_list constraints, variable_kind kind) {
  pool *pool = linearizer->pool;
  const residuals *residuals = linearizer->residuals;
  const double *units = linearizer->out->units;
  int n = linearizer->ws->n;
  sparse_matrix made = {.rows = n + constraints.count, .columns = n};
  double_list values = {0};
  for (int i = 0; i < made.rows; i++) {
    int row = i < n ? linearizer->imbalances.first + i : constraints.items[i - n];
    linearizer_check_row(linearizer, row);
    for (int k = linearizer->row_starts[row]; k < linearizer->row_starts[row + 1]; k++) {
      int j = residuals->pattern.items[k].column - (i < n ? column_of(linearizer, kind) : 0);
      if (j < 0 || j >= n) continue;
      PUSH(pool, made.pattern, (position){i, j});
      PUSH(pool, values, residuals->entries[k] * units[j] * (i < n ? units[i] : 1));
    }
  }
  made.values = values.items;
  return made;
}

static bool is_symmetric(const sparse_matrix *matrix) {
  double difference = 0;
  double terms = 0;
  for (int k = 0; k < matrix->pattern.count; k++) {
    position each = matrix->pattern.items[k];
    if (each.row >= matrix->columns || each.row == each.column) continue;
    bool is_lower = each.row > each.column;
    uint64_t seed = (uint64_t)(is_lower ? each.row : each.column) << 32 | (uint64_t)(is_lower ? each.column : each.row);
    double term = matrix->values[k] * (1 + random_share(random_scramble(seed)));
    difference += is_lower ? term : -term;
    terms = larger(terms, fabs(term));
  }
  return fabs(difference) <= symmetric * terms;
}

/* 1 if the symmetric part is nowhere negative within the constraints, 0 if it is, and -1 if that is not known. */
static int is_positive(pool *pool, const sparse_matrix *matrix) {
  const inertia *test = inertia_new(pool, matrix->columns, matrix->rows - matrix->columns, matrix->pattern);
  return test ? inertia_is_positive(test, matrix->values, NULL) : -1;
}

/* The theorems of Kelvin, Tait and Chetaev. */
int linearizer_judge_by_energy(linearizer *linearizer) {
  if (!linearizer_is_at_rest(linearizer) || linearizer->state_rates.count || linearizer->slipping.count) return -1;
  for (int i = 0; i < linearizer->laws.count; i++)
    if (has_slope(linearizer, linearizer->laws.first + i, 0, column_of(linearizer, VAR_INPUT))) return -1;
  int_list constraints = linearizer_constraints(linearizer);
  for (int k = 0; k < constraints.count; k++)
    if (constraints.items[k] >= linearizer->violation_rates.first) return -1;
  sparse_matrix stiffness = bordered(linearizer, constraints, VAR_COORDINATE);
  sparse_matrix damping = bordered(linearizer, constraints, VAR_RATE);
  if (!is_symmetric(&stiffness)) return -1;
  int is_least = is_positive(linearizer->pool, &stiffness);
  if (is_least == 0) return is_symmetric(&damping) ? 0 : -1;
  return is_least == 1 && is_positive(linearizer->pool, &damping) == 1 ? 1 : -1;
}
