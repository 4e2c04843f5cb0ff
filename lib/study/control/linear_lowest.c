/* The lowest modes of a large model at rest, by shift and invert. For a change x = (q, v, states) of the whole state,
 * (A - shift) x = y is one sparse solve: the linearized equations, with v = shift q + y_q, and likewise a and the
 * states' rates. The constraints stay among the rows, so their own eigenvalues are infinite, and invert to 0. */
#include "base/random.h"
#include "base/text.h"
#include "linear/krylov.h"
#include "linear/lu.h"
#include "study/control/linear_sparse.h"

static const double tolerance = 1e-10, loosest_tolerance = 1e-7; /* the second, once rounding stops the progress */
/* The shift is positive, since free motions make A singular. It is a share of the highest rate that is sought. */
static const double shift_share = 0.05, first_rate_share = 1e-2, least_rate_share = 1e-5, stale_rate = 5;
/* Rounding splits a double 0 by these shares of the fastest rate, and of the highest that is sought. */
static const double zero_of_fastest = 1e-7, zero_of_highest = 3e-6;
static const double most_entries = 1e8; /* of the Krylov space */
enum { SPARE_VECTORS = 6, DEPTH = 5, MOST_CYCLES = 40, PURIFYING_STEPS = 3 /* the index of the constraints */ };

typedef struct {
  linearizer *linearizer;
  int n, size, unknowns;
  int_list rows, entries; /* of the residuals */
  pattern pattern;
  double *values, *right, *known;
  lu *lu;
  double shift, rate; /* in a vector, each coordinate is over its unit, and each rate over that times `rate` */
} pencil;

/* Unknowns: q, the states, and then the multipliers and inputs that `columns` lists. */
static pencil pencil_new(linearizer *linearizer) {
  pool *pool = linearizer->pool;
  const residuals *residuals = linearizer->residuals;
  int n = linearizer->ws->n;
  int states = linearizer->state_rates.count;
  pencil made = {linearizer, n, linearizer->ws->size, .unknowns = n + states};
  int_list constraints = linearizer_constraints(linearizer);
  take_rows(pool, &made.rows, linearizer->imbalances, NULL);
  take_rows(pool, &made.rows, linearizer->state_rates, NULL);
  take_rows(pool, &made.rows, (row_block){0}, &constraints);
  take_rows(pool, &made.rows, linearizer->laws, NULL);
  take_rows(pool, &made.rows, linearizer->slip_laws, NULL);
  int *places = NEW(pool, int, residuals->unknowns.count); /* plus 1 */
  for (int j = 0; j < made.size + n + states; j++) {
    int i = j < made.size ? j : j - made.size + n; /* a slope has the place of what it is the slope of */
    places[j] = 1 + (i < n ? i : i - n);
  }
  int_list columns = {0};
  linearizer_force_columns(linearizer, &columns);
  for (int k = 0; k < columns.count; k++) places[columns.items[k]] = ++made.unknowns;
  for (int i = 0; i < made.rows.count; i++) {
    int row = made.rows.items[i];
    linearizer_check_row(linearizer, row);
    for (int k = linearizer->row_starts[row]; k < linearizer->row_starts[row + 1]; k++) {
      int place = places[residuals->pattern.items[k].column];
      if (!place || residuals->entries[k] == 0) continue;
      PUSH(pool, made.pattern, (position){i, place - 1});
      PUSH(pool, made.entries, k);
    }
  }
  made.values = NEW(pool, double, made.pattern.count);
  made.right = NEW(pool, double, made.unknowns);
  made.known = NEW(pool, double, residuals->unknowns.count);
  return made;
}

/* How often a column is differentiated. */
static int order_of(const pencil *pencil, int column) {
  if (column < pencil->size) return column >= pencil->n && column < 2 * pencil->n;
  return column < pencil->size + pencil->n ? 2 : column < 2 * pencil->size - pencil->n;
}

static bool factor(pencil *pencil, double rate) {
  const residuals *residuals = pencil->linearizer->residuals;
  pencil->rate = rate;
  pencil->shift = shift_share * rate;
  for (int k = 0; k < pencil->entries.count; k++) {
    int entry = pencil->entries.items[k];
    pencil->values[k] =
        residuals->entries[entry] * pow(pencil->shift, order_of(pencil, residuals->pattern.items[entry].column));
  }
  pencil->lu = lu_new_off_diagonal(pencil->linearizer->pool, pencil->unknowns, &pencil->pattern);
  bool factored = lu_factor(pencil->lu, pencil->values);
  lu_check_memory(pencil->lu);
  return factored;
}

static double unit_of(const pencil *pencil, int i) {
  const double *units = pencil->linearizer->out->units;
  return order_of(pencil, i) ? units[i - pencil->n] * pencil->rate : units[i];
}

static void apply(void *user, const double *in, double *out) {
  const pencil *pencil = user;
  const residuals *residuals = pencil->linearizer->residuals;
  int n = pencil->n;
  double *known = pencil->known; /* the parts of v, a and the states' rates that y gives */
  for (int i = 0; i < pencil->size; i++) known[i < n ? n + i : pencil->size + i - n] = in[i] * unit_of(pencil, i);
  for (int i = 0; i < n; i++) known[pencil->size + i] += pencil->shift * known[n + i];
  double *right = ZERO(pencil->right, pencil->unknowns);
  for (int k = 0; k < pencil->entries.count; k++) {
    int entry = pencil->entries.items[k];
    right[pencil->pattern.items[k].row] -= residuals->entries[entry] * known[residuals->pattern.items[entry].column];
  }
  lu_solve(pencil->lu, right);
  for (int i = 0; i < pencil->size; i++)
    out[i] = (i < n       ? right[i]
              : i < 2 * n ? pencil->shift * right[i - n] + known[i]
                          : right[i - n]) /
             unit_of(pencil, i);
}

/* Of the coordinates and states, each as if the others were held. */
static double fastest_rate(const pencil *pencil) {
  const residuals *residuals = pencil->linearizer->residuals;
  matrix own = matrix_new(pencil->linearizer->pool, pencil->size - pencil->n, 3); /* by order */
  for (int k = 0; k < pencil->entries.count; k++) {
    position each = pencil->pattern.items[k];
    int entry = pencil->entries.items[k];
    if (each.row == each.column && each.row < own.rows)
      matrix_row(own, each.row)[order_of(pencil, residuals->pattern.items[entry].column)] =
          fabs(residuals->entries[entry]);
  }
  double fastest = 0;
  for (int i = 0; i < own.rows; i++) {
    const double *terms = matrix_row(own, i);
    if (i < pencil->n && terms[2] > 0)
      fastest = larger(fastest, larger(sqrt(terms[0] / terms[2]), terms[1] / terms[2]));
    if (i >= pencil->n && terms[1] > 0) fastest = larger(fastest, terms[0] / terms[1]);
  }
  return fastest > 0 ? fastest : 1;
}

static void start_block(pencil *pencil, matrix block) {
  uint64_t random = 1;
  double *image = NEW(pencil->linearizer->pool, double, block.columns);
  for (int k = 0; k < block.rows; k++) {
    double *row = matrix_row(block, k);
    for (int i = 0; i < block.columns; i++) row[i] = random_signed(&random);
    for (int step = 0; step < PURIFYING_STEPS; step++) {
      apply(pencil, row, image);
      COPY(row, image, block.columns);
      matrix_orthonormalise_row(block, k, 0);
    }
  }
}

/* Turns the operator's eigenvalues into A's. Returns the largest error among those of the lowest `count` modes. */
static double invert(const pencil *pencil, ritz_pairs pairs, int count, double zero) {
  double *sizes = NEW(pencil->linearizer->pool, double, pairs.values.rows);
  for (int k = 0; k < pairs.values.rows; k++) {
    double *value = matrix_row(pairs.values, k);
    double square = value[0] * value[0] + value[1] * value[1];
    value[0] = pencil->shift + value[0] / square;
    value[1] = -value[1] / square;
    sizes[k] = hypot(value[0], value[1]);
    if (sizes[k] <= zero) value[0] = value[1] = sizes[k] = 0;
  }
  double worst = 0;
  int modes = 0;
  for (int k = 0; k < pairs.values.rows; k++) {
    int lower = 0;
    for (int j = 0; j < pairs.values.rows; j++)
      lower += matrix_row(pairs.values, j)[1] >= 0 && (sizes[j] < sizes[k] || (sizes[j] == sizes[k] && j < k));
    modes += matrix_row(pairs.values, k)[1] >= 0;
    if (lower < count) worst = isfinite(pairs.errors[k]) ? larger(worst, pairs.errors[k]) : INFINITY;
  }
  return modes < count ? INFINITY : worst;
}

static void write_modes(const pencil *pencil, ritz_pairs pairs, double fastest, double error) {
  cdae_linear *out = pencil->linearizer->out;
  for (int i = 0; i < pencil->size; i++) {
    const char *name =
        string_format(out->pool, "%s%s", model_state_label(out->model, i)->name, order_of(pencil, i) ? "'" : "");
    PUSH(out->pool, out->states, name);
    if (i < pencil->n) PUSH(out->pool, out->coordinates, name);
  }
  for (int k = 0; k < pairs.values.rows; k++) {
    double *value = matrix_row(pairs.values, k);
    double size = hypot(value[0], value[1]);
    double blur = 100 * larger(error, tolerance) * size + 16 * DBL_EPSILON * fastest * fastest / size;
    for (int part = 0; part < 2; part++)
      if (fabs(value[part]) <= blur && fabs(value[part]) < size / 2) value[part] = 0;
    for (int j = 0; j < 2 * pencil->size; j++) matrix_row(pairs.vectors, k)[j] *= unit_of(pencil, j / 2);
  }
  linear_take_modes(out, pencil->linearizer->pool, pairs.values, pairs.vectors);
}

bool linearizer_find_lowest(linearizer *linearizer, int count) {
  pool *pool = linearizer->pool;
  if ((2.0 * count + SPARE_VECTORS) * DEPTH * linearizer->ws->size > most_entries)
    fail(pool_trap(pool), CDAE_ERROR_LIMIT, "%d modes of %d states pass the limit of %g numbers; ask for fewer", count,
         linearizer->ws->size, most_entries);
  pencil pencil = pencil_new(linearizer);
  double fastest = fastest_rate(&pencil);
  if (!factor(&pencil, first_rate_share * fastest)) return false;
  matrix block = matrix_new(pool, 2 * count + SPARE_VECTORS, pencil.size);
  start_block(&pencil, block);
  double last_error = INFINITY;
  for (int cycle = 0; cycle < MOST_CYCLES; cycle++) {
    struct pool *scratch = pool_child(pool);
    ritz_pairs pairs = krylov_cycle(scratch, apply, &pencil, block, DEPTH);
    if (pairs.values.rows == 0) return false;
    double error = invert(&pencil, pairs, count, larger(zero_of_fastest * fastest, zero_of_highest * pencil.rate));
    double rate = larger(largest_size(pairs.values.values, 2 * pairs.values.rows), least_rate_share * fastest);
    if (rate > stale_rate * pencil.rate || pencil.rate > stale_rate * rate) {
      for (int k = 0; k < block.rows; k++)
        for (int i = pencil.n; i < 2 * pencil.n; i++) matrix_row(block, k)[i] *= pencil.rate / rate;
      if (!factor(&pencil, rate)) return false;
      error = INFINITY;
    } else if (error <= tolerance || (error <= loosest_tolerance && error > last_error / 2)) {
      write_modes(&pencil, pairs, fastest, error);
      return true;
    }
    last_error = error;
    pool_free(scratch);
  }
  return false;
}
