/* Chooses independent coordinates and rates: those whose gradients, with the constraints', span all changes. */
#include "base/text.h"
#include "linear/rank.h"
#include "study/control/linear.h"

/* An earlier candidate goes before a later one, unless it adds less than this share of what the best one does. */
static const double preference = 0.05, constraint_preference = 0.5;
static const double rank_tolerance = 1e-7; /* a gradient of length 1 that lies this near to the others' span is in it */
static const double noise_share = 1e-11;   /* of its terms: a shorter gradient is rounding */

void linearizer_check_row(const linearizer *linearizer, int row) {
  const residuals *residuals = linearizer->residuals;
  for (int k = linearizer->row_starts[row]; k < linearizer->row_starts[row + 1]; k++)
    if (!isfinite(residuals->entries[k]))
      fail(pool_trap(linearizer->pool), CDAE_ERROR_SOLVER,
           "`%s` has no finite slope at this point, so there is no linear model\nlook for a root or a division at 0",
           linearizer->row_names.items[row]);
}

/* Appends a row's gradient by n columns, free of units and 1 long; or nothing, if it is rounding or not finite. */
static void add_gradient(const linearizer *linearizer, int row, int first_column, sparse_matrix *out,
                         double_list *values) {
  const residuals *residuals = linearizer->residuals;
  int first = values->count;
  double length = 0;
  double terms = 0;
  for (int k = linearizer->row_starts[row]; k < linearizer->row_starts[row + 1]; k++) {
    int i = residuals->pattern.items[k].column - first_column;
    if (i < 0 || i >= out->columns) continue;
    PUSH(linearizer->pool, out->pattern, (position){out->rows, i});
    PUSH(linearizer->pool, *values, residuals->entries[k] * linearizer->out->units[i]);
    length = hypot(length, LAST(*values));
    terms = hypot(terms, linearizer->magnitudes[residuals->count + k] * linearizer->out->units[i]);
  }
  if (!(length > noise_share * terms && isfinite(length))) out->pattern.count = values->count = first;
  for (int k = first; k < values->count; k++) values->items[k] /= length;
  out->values = values->items;
  out->rows++;
}

static sparse_matrix gradients_of(const linearizer *linearizer, row_block block, const int_list *chosen,
                                  int first_column) {
  sparse_matrix made = {.columns = linearizer->ws->n};
  double_list values = {0};
  for (int k = 0; k < (chosen ? chosen->count : block.count); k++)
    add_gradient(linearizer, block.first + (chosen ? chosen->items[k] : k), first_column, &made, &values);
  return made;
}

int_list chart_independent_rows(const linearizer *linearizer, row_block constraints, int first_column) {
  for (int j = 0; j < constraints.count; j++) linearizer_check_row(linearizer, constraints.first + j);
  sparse_matrix rows = gradients_of(linearizer, constraints, NULL, first_column);
  bool *is_kept = NEW(linearizer->pool, bool, rows.rows);
  rank_select(linearizer->pool, &rows, rank_tolerance, rows.columns, is_kept);
  int_list kept = {0};
  for (int j = 0; j < rows.rows; j++)
    if (is_kept[j]) PUSH(linearizer->pool, kept, j);
  return kept;
}

/* The gradients in a basis of the motions that the model's own constraints allow. Lengths and angles are as they would
 * be with those constraints taken out, but the rows are only as long as there are freedoms. */
static matrix within_constraints(const linearizer *linearizer, row_block constraints, const sparse_matrix *all,
                                 int first_column, int_list *kept) {
  pool *pool = linearizer->pool;
  *kept = chart_independent_rows(linearizer, (row_block){constraints.first, linearizer->ws->m}, first_column);
  linear_check_freedoms(linearizer->out->model, all->columns - kept->count, pool_trap(pool));
  sparse_matrix own = gradients_of(linearizer, constraints, kept, first_column);
  matrix basis = rank_null_space(pool, &own);
  if (!basis.values)
    fail(pool_trap(pool), CDAE_ERROR_SOLVER, "the equations are singular at this point, so there is no linear model");
  matrix rows = matrix_new(pool, all->rows, basis.rows);
  for (int k = 0; k < all->pattern.count; k++) {
    position each = all->pattern.items[k];
    for (int j = 0; j < basis.rows && each.row >= linearizer->ws->m; j++)
      matrix_row(rows, each.row)[j] += all->values[k] * matrix_row(basis, j)[each.column];
  }
  return rows;
}

/* The constraints' gradients and then those of `others`, with the independent constraints already taken out. */
static matrix beyond_constraints(const linearizer *linearizer, row_block constraints, int_list others, int first_column,
                                 int_list *kept) {
  int_list listed = {0};
  take_rows(linearizer->pool, &listed, constraints, NULL);
  for (int j = 0; j < listed.count; j++) linearizer_check_row(linearizer, listed.items[j]);
  take_rows(linearizer->pool, &listed, (row_block){0}, &others);
  sparse_matrix all = gradients_of(linearizer, (row_block){0}, &listed, first_column);
  bool is_large = all.columns > LINEAR_SMALL && linearizer->ws->m > 0;
  matrix rows = is_large ? within_constraints(linearizer, constraints, &all, first_column, kept)
                         : matrix_new(linearizer->pool, all.rows, all.columns);
  for (int k = 0; k < all.pattern.count && !is_large; k++)
    matrix_row(rows, all.pattern.items[k].row)[all.pattern.items[k].column] = all.values[k];
  int firm = linearizer->ws->m; /* the model's own go first, and frictions at their limit last */
  while (firm < constraints.count && !friction_is_at_limit(linearizer->stuck.items[firm - linearizer->ws->m])) firm++;
  const int ends[] = {linearizer->ws->m, firm, constraints.count};
  for (int i = 0; i < COUNT_OF(ends); i++)
    for (int j = 0; (j = matrix_pick_row(rows, 0, ends[i], constraint_preference, rank_tolerance)) >= 0;)
      PUSH(linearizer->pool, *kept, j);
  return rows;
}

/* The picked ones among the last `count` rows, in their own order. */
static int_list pick_independent(pool *pool, matrix rows, int count) {
  bool *picked = NEW(pool, bool, rows.rows);
  for (int row = 0; (row = matrix_pick_row(rows, rows.rows - count, count, preference, rank_tolerance)) >= 0;)
    picked[row] = true;
  int_list made = {0};
  for (int k = 0; k < count; k++)
    if (picked[rows.rows - count + k]) PUSH(pool, made, k);
  return made;
}

static int_list take_as_given(const linearizer *linearizer, matrix rows, int freedoms) {
  int count = linearizer->candidates.count;
  trap *trap = pool_trap(linearizer->pool);
  int_list made = {0};
  for (int k = 0; k < count; k++) {
    if (matrix_pick_row(rows, rows.rows - count + k, 1, 1, rank_tolerance) < 0)
      fail(trap, CDAE_ERROR_USAGE,
           "the coordinates are not independent: at this point, the constraints%s%s leave `%s` no small change of its "
           "own\nchoose %d that can each move alone, or name none",
           linearizer->stuck.count ? ", with the friction that sticks," : "", k ? " and those before it" : "",
           linearizer->row_names.items[linearizer->candidates.first + k], freedoms);
    PUSH(linearizer->pool, made, k);
  }
  if (count < freedoms)
    fail(trap, CDAE_ERROR_USAGE, "it takes %d independent coordinates to fix the pose, and only %d %s given", freedoms,
         count, count == 1 ? "is" : "are");
  return made;
}

void chart_choose(linearizer *linearizer) {
  pool *pool = linearizer->pool;
  int n = linearizer->ws->n;
  int_list others = {0};
  for (int k = 0; k < linearizer->candidates.count; k++) PUSH(pool, others, linearizer->candidates.first + k);
  matrix rows = beyond_constraints(linearizer, linearizer->violations, others, 0, &linearizer->kept_violations);
  int freedoms = n - linearizer->kept_violations.count;
  linearizer->coordinates = linearizer->is_chosen_by_caller ? take_as_given(linearizer, rows, freedoms)
                                                            : pick_independent(pool, rows, others.count);
  others.count = 0;
  for (int k = 0; k < linearizer->coordinates.count; k++)
    PUSH(pool, others, linearizer->candidate_rates.first + linearizer->coordinates.items[k]);
  rows = beyond_constraints(linearizer, linearizer->violation_rates, others, n, &linearizer->kept_violation_rates);
  for (int k = 0; k < linearizer->kept_violation_rates.count; k++)
    linearizer->own_kept += linearizer->kept_violation_rates.items[k] < linearizer->ws->m;
  int_list picked = pick_independent(pool, rows, others.count);
  for (int k = 0, next = 0; k < linearizer->coordinates.count && next < picked.count; k++)
    if (picked.items[next] == k && ++next) PUSH(pool, linearizer->rates, linearizer->coordinates.items[k]);
  if (linearizer->coordinates.count != freedoms ||
      linearizer->rates.count != n - linearizer->kept_violation_rates.count)
    fail(pool_trap(pool), CDAE_ERROR_USAGE,
         "the usual coordinates are singular at this point, as roll and yaw are at a pitch of 90 degrees\n"
         "name %d independent ones, as expressions",
         freedoms);
}
