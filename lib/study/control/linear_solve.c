/* Follows a small change of each state and input through the equations, in three square solves:
 *   1. the constraints and the independent coordinates give dq;
 *   2. their rates give dv;
 *   3. the dynamics, with G^T z differentiated too, give da, dz, the states' rates and du. */
#include "linear/lu.h"
#include "linear/rank.h"
#include "study/control/linear.h"

static const double no_inertia = 1e-13; /* of its terms: a smaller pivot of the reduced mass is rounding */

void take_rows(pool *pool, int_list *rows, row_block block, const int_list *chosen) {
  for (int k = 0; k < (chosen ? chosen->count : block.count); k++)
    PUSH(pool, *rows, block.first + (chosen ? chosen->items[k] : k));
}

matrix linearizer_changes(const linearizer *linearizer, int_list rows) {
  const residuals *residuals = linearizer->residuals;
  matrix made = matrix_new(linearizer->pool, rows.count, linearizer->variations.columns);
  for (int i = 0; i < rows.count; i++) {
    linearizer_check_row(linearizer, rows.items[i]);
    for (int k = linearizer->row_starts[rows.items[i]]; k < linearizer->row_starts[rows.items[i] + 1]; k++) {
      const double *variation = matrix_row(linearizer->variations, residuals->pattern.items[k].column);
      for (int j = 0; j < made.columns; j++) matrix_row(made, i)[j] += residuals->entries[k] * variation[j];
    }
  }
  return made;
}

static sparse_matrix sparse_slopes_of(const linearizer *linearizer, int_list rows, int_list columns) {
  const residuals *residuals = linearizer->residuals;
  int *places = NEW(linearizer->pool, int, residuals->unknowns.count); /* plus 1 */
  for (int j = 0; j < columns.count; j++) places[columns.items[j]] = j + 1;
  sparse_matrix made = {.rows = rows.count, .columns = columns.count};
  double_list values = {0};
  for (int i = 0; i < rows.count; i++) {
    for (int k = linearizer->row_starts[rows.items[i]]; k < linearizer->row_starts[rows.items[i] + 1]; k++) {
      int place = places[residuals->pattern.items[k].column];
      if (!place || residuals->entries[k] == 0) continue;
      PUSH(linearizer->pool, made.pattern, (position){i, place - 1});
      PUSH(linearizer->pool, values, residuals->entries[k]);
    }
  }
  made.values = values.items;
  return made;
}

static matrix slopes_of(const linearizer *linearizer, int_list rows, int_list columns) {
  sparse_matrix sparse = sparse_slopes_of(linearizer, rows, columns);
  matrix made = matrix_new(linearizer->pool, rows.count, columns.count);
  for (int k = 0; k < sparse.pattern.count; k++)
    matrix_row(made, sparse.pattern.items[k].row)[sparse.pattern.items[k].column] = sparse.values[k];
  return made;
}

/* As matrix_solve. */
static bool solve_sparsely(pool *owner, const sparse_matrix *left, matrix right) {
  pool *scratch = pool_child(owner);
  lu *solver = lu_new_off_diagonal(scratch, left->rows, &left->pattern);
  bool solved = lu_factor(solver, left->values);
  lu_check_memory(solver);
  double *column = NEW(scratch, double, right.rows);
  for (int j = 0; j < right.columns && solved; j++) {
    for (int i = 0; i < right.rows; i++) column[i] = matrix_row(right, i)[j];
    lu_solve(solver, column);
    for (int i = 0; i < right.rows; i++) matrix_row(right, i)[j] = column[i];
  }
  pool_free(scratch);
  return solved;
}

/* Finds the variations of `columns` that keep the rows. The last `seeds` rows change by 1, each in its own variation.
 * `slopes` has no values unless they differ from the rows' own. */
static void solve_for(linearizer *linearizer, int_list rows, int_list columns, matrix slopes, int first_seed,
                      int seeds) {
  matrix right = linearizer_changes(linearizer, rows);
  for (int k = 0; k < seeds; k++) matrix_row(right, rows.count - seeds + k)[first_seed + k] -= 1;
  if (!slopes.values && linearizer->ws->n <= LINEAR_SMALL) slopes = slopes_of(linearizer, rows, columns);
  sparse_matrix sparse = slopes.values ? (sparse_matrix){0} : sparse_slopes_of(linearizer, rows, columns);
  if (!(slopes.values ? matrix_solve(linearizer->pool, slopes, right)
                      : solve_sparsely(linearizer->pool, &sparse, right)))
    fail(pool_trap(linearizer->pool), CDAE_ERROR_SOLVER,
         "the equations are singular at this point, so there is no linear model");
  for (int i = 0; i < columns.count; i++)
    for (int j = 0; j < right.columns; j++)
      matrix_row(linearizer->variations, columns.items[i])[j] = 0.0 - matrix_row(right, i)[j];
}

int column_of(const linearizer *linearizer, variable_kind kind) {
  return linearizer->ws->model->layout.start[kind] - linearizer->ws->model->layout.start[VAR_COORDINATE];
}

static int_list columns_from(const linearizer *linearizer, variable_kind kind, int count) {
  int_list columns = {0};
  take_rows(linearizer->pool, &columns, (row_block){column_of(linearizer, kind), count}, NULL);
  return columns;
}

static void solve_kinematics(linearizer *linearizer, bool rates) {
  const int_list *independent = rates ? &linearizer->rates : &linearizer->coordinates;
  int_list rows = {0};
  take_rows(linearizer->pool, &rows, rates ? linearizer->violation_rates : linearizer->violations,
            rates ? &linearizer->kept_violation_rates : &linearizer->kept_violations);
  take_rows(linearizer->pool, &rows, rates ? linearizer->candidate_rates : linearizer->candidates, independent);
  int_list columns = columns_from(linearizer, rates ? VAR_RATE : VAR_COORDINATE, linearizer->ws->n);
  solve_for(linearizer, rows, columns, (matrix){0}, rates ? linearizer->coordinates.count : 0, independent->count);
}

/* T^T M T, where T takes the independent rates to all. Refuses a motion that has no inertia. */
static matrix reduced_mass(const linearizer *linearizer) {
  pool *pool = linearizer->pool;
  int n = linearizer->ws->n;
  int count = linearizer->rates.count;
  int_list rows = {0};
  take_rows(pool, &rows, linearizer->imbalances, NULL);
  sparse_matrix whole = sparse_slopes_of(linearizer, rows, columns_from(linearizer, VAR_ACCELERATION, n));
  matrix spread = matrix_block(pool, linearizer->variations, n, n, linearizer->coordinates.count, count);
  matrix momenta = matrix_new(pool, n, count);
  double *diagonal = NEW(pool, double, n);
  for (int e = 0; e < whole.pattern.count; e++) {
    position each = whole.pattern.items[e];
    if (each.row == each.column) diagonal[each.row] = whole.values[e];
    for (int k = 0; k < count; k++)
      matrix_row(momenta, each.row)[k] += whole.values[e] * matrix_row(spread, each.column)[k];
  }
  matrix mass = matrix_product(pool, 1, matrix_transpose(pool, spread), momenta);
  double *roots = NEW(pool, double, count);
  for (int k = 0; k < count; k++)
    for (int i = 0; i < n; i++) roots[k] = hypot(roots[k], matrix_row(spread, i)[k] * sqrt(fabs(diagonal[i])));
  matrix plain = matrix_new(pool, count, count);
  for (int k = 0; k < count; k++) {
    for (int j = 0; j <= k; j++) {
      matrix_row(mass, j)[k] = matrix_row(mass, k)[j];
      double size = roots[k] * roots[j];
      matrix_row(plain, j)[k] = matrix_row(plain, k)[j] = size > 0 ? matrix_row(mass, k)[j] / size : 0;
    }
  }
  for (int k = 0; k < count; k++)
    if (matrix_pick_row(plain, k, 1, 1, no_inertia) < 0)
      fail(pool_trap(pool), CDAE_ERROR_MODEL,
           "no kinetic energy resists a motion of `%s` at this point, so there is no state space\n"
           "give it a mass or a constraint; if this pose is a pole of your angles, write the model in others; for a "
           "first-order equation, use a `state`",
           linearizer->row_names.items[linearizer->candidates.first + linearizer->rates.items[k]]);
  return mass;
}

/* Of the changes of redundant multipliers that apply the same force, the one with the least sum of squares is
 * G (G^T G)^+ G^T dz. By way of the kept rows K, that is P (P^T P)^-1 dz_kept, with P = G K^T (K K^T)^-1. Returns the
 * factor of dz_kept, which has no values if it cannot be found. */
static matrix sharing_of(const linearizer *linearizer) {
  pool *pool = linearizer->pool;
  const int_list *kept = &(int_list){linearizer->kept_violation_rates.items, linearizer->own_kept, 0};
  int_list rates = columns_from(linearizer, VAR_RATE, linearizer->ws->n);
  int_list all_rows = {0};
  int_list kept_rows = {0};
  take_rows(pool, &all_rows, (row_block){linearizer->violation_rates.first, linearizer->ws->m}, NULL);
  take_rows(pool, &kept_rows, linearizer->violation_rates, kept);
  matrix K = slopes_of(linearizer, kept_rows, rates);
  matrix across = matrix_product(pool, 1, K, matrix_transpose(pool, slopes_of(linearizer, all_rows, rates)));
  bool found = matrix_solve(pool, matrix_product(pool, 1, K, matrix_transpose(pool, K)), across) &&
               matrix_solve(pool, matrix_product(pool, 1, across, matrix_transpose(pool, across)), across);
  return found ? matrix_transpose(pool, across) : (matrix){0};
}

/* The limit of a friction that slips may read redundant multipliers, so each kept one stands for its shared change. */
static matrix shared_slopes(const linearizer *linearizer, int_list rows, int_list columns, int first_kept) {
  if (linearizer->slipping.count == 0 || linearizer->own_kept == linearizer->held_rows) return (matrix){0};
  matrix sharing = sharing_of(linearizer);
  if (!sharing.values) return (matrix){0};
  matrix slopes = slopes_of(linearizer, rows, columns);
  matrix all = slopes_of(linearizer, rows, columns_from(linearizer, VAR_MULTIPLIER, linearizer->ws->m));
  matrix shared = matrix_product(linearizer->pool, 1, all, sharing);
  for (int i = 0; i < rows.count; i++) COPY(matrix_row(slopes, i) + first_kept, matrix_row(shared, i), shared.columns);
  return slopes;
}

void linearizer_force_columns(const linearizer *linearizer, int_list *columns) {
  pool *pool = linearizer->pool;
  int inputs = linearizer->laws.count;
  for (int k = 0; k < linearizer->kept_violation_rates.count; k++) {
    int j = linearizer->kept_violation_rates.items[k];
    int m = linearizer->ws->m;
    PUSH(pool, *columns,
         j < m ? column_of(linearizer, VAR_MULTIPLIER) + j : column_of(linearizer, VAR_INPUT) + inputs + j - m);
  }
  take_rows(pool, columns, (row_block){column_of(linearizer, VAR_INPUT), inputs}, NULL);
  take_rows(pool, columns, (row_block){column_of(linearizer, VAR_MULTIPLIER), 0}, &linearizer->slipping);
}

static void solve_dynamics(linearizer *linearizer, row_block laws, int state_count) {
  pool *pool = linearizer->pool;
  int_list rows = {0};
  take_rows(pool, &rows, linearizer->imbalances, NULL);
  take_rows(pool, &rows, linearizer->constraint_accelerations, &linearizer->kept_violation_rates);
  take_rows(pool, &rows, linearizer->state_rates, NULL);
  take_rows(pool, &rows, linearizer->slip_laws, NULL);
  take_rows(pool, &rows, laws, NULL);
  int_list columns = columns_from(linearizer, VAR_ACCELERATION, linearizer->ws->n + linearizer->state_rates.count);
  int first_kept = columns.count;
  linearizer_force_columns(linearizer, &columns);
  matrix slopes = shared_slopes(linearizer, rows, columns, first_kept);
  solve_for(linearizer, rows, columns, slopes, state_count, linearizer->laws.count);
}

void linearizer_share_multipliers(linearizer *linearizer) {
  const int *kept = linearizer->kept_violation_rates.items;
  matrix sharing = sharing_of(linearizer);
  if (!sharing.values) return;
  matrix changes = matrix_new(linearizer->pool, linearizer->own_kept, linearizer->variations.columns);
  long width = changes.columns;
  double *dz = matrix_row(linearizer->variations, column_of(linearizer, VAR_MULTIPLIER));
  for (int k = 0; k < changes.rows; k++) COPY(matrix_row(changes, k), dz + kept[k] * width, width);
  matrix shared = matrix_product(linearizer->pool, 1, sharing, changes);
  for (const int *j = linearizer->slipping.items; j < END_OF(linearizer->slipping); j++)
    COPY(matrix_row(shared, *j), dz + *j * width, width);
  COPY(dz, shared.values, shared.rows * width);
}

/* The rows of A and B, side by side. */
static matrix state_rates(const linearizer *linearizer) {
  pool *pool = linearizer->pool;
  int_list rows = {0};
  take_rows(pool, &rows, linearizer->candidate_rates, &linearizer->coordinates);
  take_rows(pool, &rows, linearizer->candidate_accelerations, &linearizer->rates);
  matrix rates = matrix_new(pool, rows.count + linearizer->state_rates.count, linearizer->variations.columns);
  COPY(rates.values, linearizer_changes(linearizer, rows).values, (long)rows.count * rates.columns);
  COPY(matrix_row(rates, rows.count), matrix_row(linearizer->variations, column_of(linearizer, VAR_STATE_RATE)),
       (long)linearizer->state_rates.count * rates.columns);
  for (int k = 0, i = 0; k < linearizer->rates.count; k++) { /* a rate that is a state needs no rounding */
    while (linearizer->coordinates.items[i] != linearizer->rates.items[k]) i++;
    ZERO(matrix_row(rates, i), rates.columns);
    matrix_row(rates, i)[linearizer->coordinates.count + k] = 1;
  }
  return rates;
}

matrix linearizer_solve(linearizer *linearizer, row_block laws, matrix *mass) {
  int first_state = linearizer->coordinates.count + linearizer->rates.count;
  int size = first_state + linearizer->state_rates.count;
  linearizer->variations =
      matrix_new(linearizer->pool, linearizer->residuals->unknowns.count, size + linearizer->laws.count);
  for (int i = first_state; i < size; i++)
    matrix_row(linearizer->variations, linearizer->ws->first_state + i - first_state)[i] = 1;
  solve_kinematics(linearizer, false);
  solve_kinematics(linearizer, true);
  if (mass) *mass = reduced_mass(linearizer);
  solve_dynamics(linearizer, laws, size);
  return state_rates(linearizer);
}
