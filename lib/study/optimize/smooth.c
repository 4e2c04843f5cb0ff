#include "study/optimize/smooth.h"

#include "base/real.h"
#include "linear/lu.h"
#include "model/workspace.h"

enum { MOST_CLOSING_STEPS = 60 };
static const double closed = 1e-11;        /* a distance, in the variables' units */
static const double least_damping = 1e-12; /* which keeps dependent rows from making the matrix singular */
static const double first_damping = 1e-6, most_damping = 1e6;

static kernel *kernel_of(pool *pool, graph *graph, engine *engine, const layout *layout, node_list roots) {
  return kernel_new(pool, engine, tape_build(pool, graph, layout, roots.items, roots.count), false);
}

/* Reverse mode twice: the gradient of the weighted sum, and then the gradient of each of its entries. */
static entry_list hessian_of(pool *owner, pool *scratch, graph *graph, node_list terms, int count) {
  const node *weights = variables_of(scratch, graph, VAR_WORK, count, terms.count);
  const node *gradient = expr_gradient(scratch, graph, terms.items, weights, terms.count, VAR_WORK, count);
  entry_list whole = expr_jacobian(scratch, graph, gradient, count, ON(VAR_WORK), NULL);
  entry_list lower = {0};
  for (const entry *each = whole.items; each < END_OF(whole); each++)
    if (each->column <= each->row) PUSH(owner, lower, *each);
  return lower;
}

void smooth_derive(pool *owner, graph *graph, engine *engine, int variable_count, int order, smooth *self) {
  pool *scratch = pool_child(owner);
  node_list roots[3] = {0};
  for (int r = 0; r < self->terms.count; r++) PUSH(scratch, roots[0], self->terms.items[r].value);
  if (order >= 1) self->jacobian = expr_jacobian(owner, graph, roots[0].items, roots[0].count, ON(VAR_WORK), NULL);
  if (order >= 2) self->hessian = hessian_of(owner, scratch, graph, roots[0], variable_count);
  nodes_append_entries(scratch, &roots[1], &self->jacobian);
  nodes_append_entries(scratch, &roots[2], &self->hessian);
  layout layout = {0};
  for (int kind = VAR_WORK + 1; kind <= VAR_KINDS; kind++) layout.start[kind] = variable_count + self->terms.count;
  self->variable_count = variable_count;
  self->x = NEW(owner, double, layout.start[VAR_KINDS]);
  self->weights = self->x + variable_count;
  for (int k = 0; k <= order; k++) {
    self->kernels[k] = kernel_of(owner, graph, engine, &layout, roots[k]);
    self->results[k] = NEW(owner, double, roots[k].count);
  }
  pool_free(scratch);
}

static void row_lengths(const smooth *self, const double *slopes, const double *units, double *lengths) {
  ZERO(lengths, self->terms.count);
  for (int k = 0; k < self->jacobian.count; k++) {
    entry each = self->jacobian.items[k];
    if (self->terms.items[each.row].role == ROLE_EQUATION && units[each.column] > 0)
      lengths[each.row] = hypot(lengths[each.row], slopes[k] * units[each.column]);
  }
}

void smooth_directions(const smooth *self, const double *w, const double *units, double *rows) {
  const double *slopes = smooth_run(self, 1, w);
  double *lengths = self->weights;
  row_lengths(self, slopes, units, lengths);
  for (int k = 0; k < self->jacobian.count; k++) {
    entry each = self->jacobian.items[k];
    if (lengths[each.row] > 0 && units[each.column] > 0)
      rows[(long)each.row * self->variable_count + each.column] = slopes[k] * units[each.column] / lengths[each.row];
  }
}

/* Each step solves [I J^T; J -damping] [step; y] = [0; -residuals], with rows of length 1. */
struct closer {
  const smooth *function;
  const double *units;
  int_list entries, moving; /* of the Jacobian, and of the variables */
  lu *lu;
  double *matrix, *right, *lengths, *trial;
};

closer *closer_new(pool *pool, const smooth *function, const double *units) {
  closer *self = NEW(pool, closer, 1);
  *self = (closer){function, .units = units};
  int *places = NEW(pool, int, function->variable_count);
  for (int i = 0; i < function->variable_count; i++) {
    places[i] = self->moving.count;
    if (units[i] > 0) PUSH(pool, self->moving, i);
  }
  int size = self->moving.count + function->terms.count;
  pattern pattern = {0};
  for (int i = 0; i < size; i++) PUSH(pool, pattern, (position){i, i});
  for (int k = 0; k < function->jacobian.count; k++) {
    entry each = function->jacobian.items[k];
    if (function->terms.items[each.row].role != ROLE_EQUATION || !(units[each.column] > 0)) continue;
    PUSH(pool, self->entries, k);
    PUSH(pool, pattern, (position){self->moving.count + each.row, places[each.column]});
    PUSH(pool, pattern, (position){places[each.column], self->moving.count + each.row});
  }
  if (self->entries.count) self->lu = lu_new(pool, size, &pattern, false);
  self->matrix = NEW(pool, double, pattern.count);
  self->right = NEW(pool, double, size);
  self->lengths = NEW(pool, double, function->terms.count);
  self->trial = NEW(pool, double, function->variable_count);
  return self;
}

static double distance_at(const closer *self, const double *w) {
  const double *values = smooth_run(self->function, 0, w);
  double sum = 0;
  for (int r = 0; r < self->function->terms.count; r++)
    if (self->lengths[r] > 0) sum += values[r] * values[r] / (self->lengths[r] * self->lengths[r]);
  return sqrt(sum);
}

/* After the function has run at the present point. */
static bool find_step(closer *self, const double *slopes, double damping) {
  const smooth *function = self->function;
  int moving = self->moving.count, size = moving + function->terms.count;
  for (int i = 0; i < size; i++) {
    self->matrix[i] = i < moving ? 1 : -damping;
    double length = i < moving ? 0 : self->lengths[i - moving];
    self->right[i] = length > 0 ? -function->results[0][i - moving] / length : 0;
  }
  for (int k = 0; k < self->entries.count; k++) {
    entry each = function->jacobian.items[self->entries.items[k]];
    double length = self->lengths[each.row];
    self->matrix[size + 2 * k] = self->matrix[size + 2 * k + 1] =
        length > 0 ? slopes[self->entries.items[k]] * self->units[each.column] / length : 0;
  }
  bool factored = lu_factor(self->lu, self->matrix);
  lu_check_memory(self->lu);
  if (factored) lu_solve(self->lu, self->right);
  return factored;
}

/* A step is at most one unit at first, so that an angle does not skip whole turns. */
bool closer_run(closer *self, double *w) {
  double damping = first_damping, reach = 1;
  for (int step = 0; self->lu && step < MOST_CLOSING_STEPS && damping < most_damping; step++) {
    const double *slopes = smooth_run(self->function, 1, w);
    row_lengths(self->function, slopes, self->units, self->lengths);
    double distance = distance_at(self, w);
    if (distance <= closed) return true;
    if (!find_step(self, slopes, damping)) return false;
    double length = largest_size(self->right, self->moving.count), share = smaller(reach / length, 1);
    if (!(length > closed)) return false;
    COPY(self->trial, w, self->function->variable_count);
    for (int k = 0; k < self->moving.count; k++)
      self->trial[self->moving.items[k]] += share * self->right[k] * self->units[self->moving.items[k]];
    bool is_nearer = distance_at(self, self->trial) < distance;
    if (is_nearer) COPY(w, self->trial, self->function->variable_count);
    damping = is_nearer ? larger(damping / 100, least_damping) : damping * 100;
    reach = is_nearer ? 1.5 * reach : share * length / 4;
  }
  return !self->lu;
}

void closer_solve_linear(closer *self, double *w) {
  if (!self->lu) return;
  const double *slopes = smooth_run(self->function, 1, w);
  row_lengths(self->function, slopes, self->units, self->lengths);
  double longest =
      largest_size(self->lengths, self->function->terms.count); /* so that no slope of rounding is scaled up */
  for (int r = 0; r < self->function->terms.count; r++) self->lengths[r] = self->lengths[r] > 0 ? longest : 0;
  smooth_run(self->function, 0, w);
  if (!find_step(self, slopes, first_damping) || !all_finite(self->right, self->moving.count)) return;
  for (int k = 0; k < self->moving.count; k++)
    w[self->moving.items[k]] += self->right[k] * self->units[self->moving.items[k]];
}
