/* The stability of a loop whose laws are sampled and held.
 *
 * Between samples, x' = A x + B u with u constant, which a matrix exponential solves exactly (Van Loan). At a sample,
 * each input that is due takes the value of its law. After a common multiple of the periods all are due together, so
 * the loop is stable if the map P of x over that time has its eigenvalues within the unit circle. All is done with P -
 * I, as with Middleton and Goodwin's delta operator, since fast sampling would leave few digits of a slow mode in P. */
#include "base/text.h"
#include "study/control/linear.h"
#include <stdlib.h>

enum { MOST_SAMPLES = 10000 };         /* of one input, in the common period */
static const double most_work = 4e10;  /* multiplications: under a minute */
static const double same_time = 1e-11; /* as a share */
static const double neutral = 1e-9;    /* a smaller damping ratio is rounding, as for an unsampled mode */
static const double rounding = 1e-13;  /* of the largest eigenvalue of P - I */

typedef struct {
  pool *pool;
  int size, count; /* of x, and of u */
  matrix plant;    /* [A B; 0 0] */
  matrix laws;     /* their slopes by (x, u) */
  double *periods; /* of each input */
  matrix history;  /* the present (x, u), for each x at the start; but x less that start */
  matrix flow;     /* exp(plant * flow_time) - I */
  double flow_time;
} loop;

/* Keeps the columns of the states and of the sampled inputs. */
static matrix by_states_and_samples(const linearizer *linearizer, matrix slopes, int rows) {
  int size = slopes.columns - linearizer->laws.count;
  matrix made = matrix_new(linearizer->pool, rows, size + linearizer->sampled.count);
  for (int i = 0; i < slopes.rows; i++)
    for (int j = 0; j < made.columns; j++)
      matrix_row(made, i)[j] = matrix_row(slopes, i)[j < size ? j : size + linearizer->sampled.items[j - size]];
  return made;
}

static double *periods_of(const linearizer *linearizer) {
  workspace *ws = linearizer->ws;
  int count = linearizer->sampled.count;
  node *roots = NEW(linearizer->pool, node, count);
  for (int k = 0; k < count; k++) roots[k] = ws->model->mechanism->inputs.items[linearizer->sampled.items[k]].period;
  double *periods = NEW(linearizer->pool, double, count);
  kernel_run(workspace_kernel(ws, linearizer->pool, roots, count, false), ws->x, periods);
  return periods;
}

static bool is_due(double period, double t) { return fabs(t - round(t / period) * period) <= same_time * t; }

/* The least common multiple of the periods, or 0 if that is too long. */
static double common_period(const loop *loop) {
  double shortest = INFINITY;
  for (int k = 0; k < loop->count; k++) shortest = smaller(shortest, loop->periods[k]);
  for (int multiple = 1; multiple <= MOST_SAMPLES; multiple++) {
    int due = 0;
    while (due < loop->count && is_due(loop->periods[due], multiple * shortest)) due++;
    if (due == loop->count) return multiple * shortest;
  }
  return 0;
}

static double next_sample(const loop *loop, double t) {
  double next = INFINITY;
  for (int k = 0; k < loop->count; k++)
    next = smaller(next, (floor(t * (1 + 2 * same_time) / loop->periods[k]) + 1) * loop->periods[k]);
  return next;
}

/* The inputs that are due may use each other's new values: (I - L_due) u = L_x x + L_others u_others. */
static bool take_samples(loop *loop, double t) {
  pool *scratch = pool_child(loop->pool);
  matrix left = matrix_new(scratch, loop->count, loop->count);
  matrix right = matrix_block(scratch, loop->history, loop->size, loop->count, 0, loop->size);
  matrix by_states = matrix_block(scratch, loop->laws, 0, loop->count, 0, loop->size);
  matrix moved = matrix_product(scratch, 1, by_states, loop->history);
  for (int k = 0; k < loop->count; k++) {
    matrix_row(left, k)[k] = 1;
    if (!is_due(loop->periods[k], t)) continue;
    for (int j = 0; j < loop->count; j++) matrix_row(left, k)[j] -= matrix_row(loop->laws, k)[loop->size + j];
    for (int j = 0; j < loop->size; j++)
      matrix_row(right, k)[j] = matrix_row(by_states, k)[j] + matrix_row(moved, k)[j];
  }
  bool solved = matrix_solve(scratch, left, right);
  COPY(matrix_row(loop->history, loop->size), right.values, (long)loop->count * loop->size);
  pool_free(scratch);
  return solved;
}

static void hold(loop *loop, double time) {
  pool *scratch = pool_child(loop->pool);
  if (fabs(time - loop->flow_time) > MOST_SAMPLES * DBL_EPSILON * time) {
    COPY(loop->flow.values, matrix_expm1(scratch, time, loop->plant).values, (long)loop->size * loop->flow.columns);
    loop->flow_time = time;
  }
  matrix change = matrix_product(scratch, 1, loop->flow, loop->history);
  for (int i = 0; i < loop->size; i++)
    for (int j = 0; j < loop->size; j++)
      matrix_row(loop->history, i)[j] += matrix_row(change, i)[j] + matrix_row(loop->flow, i)[j];
  pool_free(scratch);
}

/* Leaves P - I in the first rows of the history. Returns why it cannot, or NULL. */
static const char *go_through_period(loop *loop, double period) {
  enum { PRODUCTS_OF_A_FLOW = 30 };
  if (period == 0) return "the periods of the sampled inputs have no short common multiple";
  double products = 0;
  for (int k = 0; k < loop->count; k++) products = larger(products, PRODUCTS_OF_A_FLOW * period / loop->periods[k]);
  if (products * pow(loop->plant.rows, 3) > most_work) return "the sampled loop is too large to be judged";
  for (double t = 0; t < period * (1 - 2 * same_time);) {
    if (!take_samples(loop, t)) return "the sampled laws do not fix their inputs";
    double next = next_sample(loop, t);
    hold(loop, next - t);
    t = next;
  }
  return all_finite(loop->history.values, loop->size * loop->size) ? NULL : "the loop overflows between its samples";
}

static int by_rising_size(const void *left, const void *right) {
  const double *a = left;
  const double *b = right;
  return (hypot(a[0], a[1]) > hypot(b[0], b[1])) - (hypot(a[0], a[1]) < hypot(b[0], b[1]));
}

static int by_falling_size(const void *left, const void *right) {
  const double *a = left;
  const double *b = right;
  int order = by_rising_size(right, left);
  return order ? order : (a[1] < b[1]) - (a[1] > b[1]);
}

/* `values` are those of P - I, and become those of P. Returns the largest log |z|. Free motions are counted from ranks,
 * since rounding would spread their repeated 1. */
static double judge(pool *pool, matrix change, matrix values) {
  qsort(values.values, (size_t)values.rows, 2 * sizeof(double), by_rising_size);
  double largest = hypot(matrix_row(values, values.rows - 1)[0], matrix_row(values, values.rows - 1)[1]);
  ZERO(values.values, 2 * matrix_zero_multiplicity(pool, change));
  double most = -INFINITY;
  for (int k = 0; k < values.rows; k++) {
    double *z = matrix_row(values, k);
    double size = hypot(z[0], z[1]);
    double growth = size < 0.5 ? log1p(2 * z[0] + size * size) / 2 : log(hypot(1 + z[0], z[1]));
    most = larger(most, fabs(growth) <= neutral * size + rounding * smaller(largest, 1) ? 0 : growth);
    z[0] += 1;
  }
  qsort(values.values, (size_t)values.rows, 2 * sizeof(double), by_falling_size);
  return most;
}

void linearizer_sample(linearizer *linearizer) {
  pool *pool = linearizer->pool;
  cdae_linear *out = linearizer->out;
  matrix mass;
  matrix rates = linearizer_solve(linearizer, linearizer->holds, &mass);
  if (rates.rows == 0) return;
  int_list rows = {0};
  take_rows(pool, &rows, linearizer->samples, NULL);
  loop loop = {.pool = pool, .size = rates.rows, .count = rows.count, .periods = periods_of(linearizer)};
  loop.plant = by_states_and_samples(linearizer, rates, loop.size + loop.count);
  loop.laws = by_states_and_samples(linearizer, linearizer_changes(linearizer, rows), loop.count);
  loop.history = matrix_new(pool, loop.size + loop.count, loop.size);
  loop.flow = matrix_new(pool, loop.size, loop.size + loop.count);
  double period = common_period(&loop);
  out->doubt = go_through_period(&loop, period);
  matrix change = {loop.size, loop.size, loop.history.values};
  matrix values;
  matrix vectors;
  if (!out->doubt && !matrix_eigen(pool, change, &values, &vectors))
    out->doubt = "the eigenvalues of the sampled loop cannot be found";
  if (out->doubt) {
    linear_warn(out, string_format(pool, "stability is undecided: %s; the eigenvalues are those with unsampled laws",
                                   out->doubt));
    return;
  }
  out->sampled_growth = judge(pool, change, values) / period;
  out->sampled_eigenvalues = matrix_block(out->pool, values, 0, values.rows, 0, 2);
  out->sampled_period = (matrix){1, 1, CLONE(out->pool, double, &period, 1)};
  linear_warn(out,
              string_format(pool,
                            "with %s sampled, the loop is %s: its least stable mode changes by a factor of %.6g in "
                            "a time of %g; the matrices and the modes are those with unsampled laws",
                            input_names(pool, out->model, linearizer->sampled),
                            out->sampled_growth > 0   ? "unstable"
                            : out->sampled_growth < 0 ? "stable"
                                                      : "neutral",
                            hypot(values.values[0], values.values[1]), period));
}
