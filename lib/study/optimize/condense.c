/* For a group with unknowns e and equations F(e, x) = 0, A = dF/de and S = de/dx = -A^-1 dF/dx. A row or a cost g then
 * has the slope dg/dx + dg/de S. The group's multipliers make the Lagrangian L stationary in e, and with them the
 * Hessian is [I; S]^T L'' [I; S]. */
#include "study/optimize/condense.h"

#include "base/real.h"
#include "linear/dense.h"
#include "study/optimize/condenser.h"

enum { MOST_NEWTON_STEPS = 25, MOST_SCREENINGS = 3 };
static const double newton_share = 1e-3; /* of the program's tolerance: where Newton's method ends */
static const double slow_ratio = 0.1;    /* a step that cuts the residual by less calls for new factors */
static const double far_slack = 0.1;     /* of a row's unit: a bound that is further off is left out at first */

static void evaluate_slopes(condenser *self) {
  ZERO(self->gradient, self->whole->unknowns.count);
  ZERO(self->jacobian, self->whole->jacobian.count);
  self->whole->slopes(self->whole->user, self->x, self->gradient, self->jacobian);
}

/* The rows are in their units, so that the pivots are well chosen. */
static bool factor(const condenser *self, const block_plan *block, bool transposed, double *factors, int *pivots) {
  long size = block->size;
  ZERO(factors, size * size);
  for (const tie *each = block->own.items; each < END_OF(block->own); each++)
    factors[transposed ? each->row * size + each->column : each->column * size + each->row] +=
        self->jacobian[each->source] / self->whole->rows.items[block->group.rows.items[each->row]].unit;
  return dense_factor(size, factors, pivots);
}

static bool factor_all(condenser *self) {
  evaluate_slopes(self);
  self->has_factors = true;
  for (block_plan *each = self->blocks; each < self->blocks + self->count; each++)
    self->has_factors &= factor(self, each, false, each->factors, each->pivots);
  return self->has_factors;
}

static double residual_of(const condenser *self, const block_plan *block, double *residuals) {
  for (int i = 0; i < block->size; i++) {
    int row = block->group.rows.items[i];
    residuals[i] = self->values[row] / self->whole->rows.items[row].unit;
  }
  return largest_size(residuals, block->size);
}

static void predict(condenser *self, const block_plan *block) {
  const double *anchor = block->anchor + block->size;
  for (long i = 0; i < block->size; i++) {
    double e = block->anchor[i];
    for (int c = 0; c < block->columns.count; c++)
      e += block->slopes[i * block->columns.count + c] * (self->x[block->columns.items[c]] - anchor[c]);
    self->x[block->group.first + i] = e;
  }
}

/* Solves the groups' equations, and leaves the values of the whole program. */
static bool settle(condenser *self, const double *x) {
  if (self->is_settled && memcmp(self->seen, x, (size_t)self->small.unknowns.count * sizeof *x) == 0) return true;
  COPY(self->seen, x, self->small.unknowns.count);
  self->is_settled = false;
  self->has_moved = true;
  for (int i = 0; i < self->whole->unknowns.count; i++)
    if (self->unknowns[i].block == NONE && self->unknowns[i].index != NONE) self->x[i] = x[self->unknowns[i].index];
  for (int k = 0; k < self->count && self->has_anchor; k++) predict(self, &self->blocks[k]);
  double last = INFINITY, wanted = newton_share * self->whole->tolerance;
  for (int step = 0; step < MOST_NEWTON_STEPS; step++) {
    self->cost = 0;
    ZERO(self->values, self->whole->rows.count);
    self->whole->values(self->whole->user, self->x, &self->cost, self->values);
    double worst = 0;
    for (int k = 0; k < self->count && !isnan(worst); k++)
      worst = larger(worst, residual_of(self, &self->blocks[k], self->work)); /* NaN wins */
    bool is_slow = worst > slow_ratio * last;
    if (worst <= wanted || (is_slow && worst <= self->whole->tolerance / 10)) return self->is_settled = true;
    if (isnan(worst) || ((is_slow || !self->has_factors) && !factor_all(self))) break;
    for (const block_plan *each = self->blocks; each < self->blocks + self->count; each++) {
      residual_of(self, each, self->work);
      dense_substitute(each->size, each->factors, each->pivots, self->work, 1);
      for (int i = 0; i < each->size; i++) self->x[each->group.first + i] -= self->work[i];
    }
    last = worst;
  }
  return self->has_factors = false;
}

static void find_slopes(condenser *self, block_plan *block) {
  long size = block->size, columns = block->columns.count;
  ZERO(self->work, size * columns);
  for (const tie *each = block->by_columns.items; each < END_OF(block->by_columns); each++)
    self->work[each->column * size + each->row] -=
        self->jacobian[each->source] / self->whole->rows.items[block->group.rows.items[each->row]].unit;
  dense_substitute(size, block->factors, block->pivots, self->work, columns);
  for (long i = 0; i < size; i++)
    for (long c = 0; c < columns; c++) block->slopes[i * columns + c] = self->work[c * size + i];
  COPY(block->anchor, self->x + block->group.first, size);
  for (long c = 0; c < columns; c++) block->anchor[size + c] = self->x[block->columns.items[c]];
}

static bool linearize(condenser *self, const double *x) {
  if (!settle(self, x)) return false;
  if (!self->has_moved) return true;
  if (!factor_all(self)) return false;
  for (int k = 0; k < self->count; k++) find_slopes(self, &self->blocks[k]);
  self->has_moved = false;
  return self->has_anchor = true;
}

static void give_values(void *user, const double *x, double *cost, double *rows) {
  condenser *self = user;
  bool is_settled = settle(self, x);
  *cost = is_settled ? self->cost : NAN;
  for (int r = 0; r < self->whole->rows.count; r++)
    if (self->rows[r].block == NONE && self->rows[r].index != NONE)
      rows[self->rows[r].index] = is_settled ? self->values[r] : NAN;
}

static inline void add_multiple(double *restrict sum, double factor, const double *restrict row, long count) {
  for (long c = 0; c < count; c++) sum[c] += factor * row[c];
}

static void give_slopes(void *user, const double *x, double *gradient, double *jacobian) {
  condenser *self = user;
  if (!linearize(self, x)) gradient[0] = jacobian[0] = NAN;
  for (int i = 0; i < self->whole->unknowns.count; i++)
    if (self->unknowns[i].block == NONE && self->unknowns[i].index != NONE)
      gradient[self->unknowns[i].index] += self->gradient[i];
  for (int k = 0; k < self->direct[0].count; k++)
    jacobian[self->places[0][k]] += self->jacobian[self->direct[0].items[k].source];
  for (const block_plan *block = self->blocks; block < self->blocks + self->count; block++) {
    long columns = block->columns.count, count = block->readers.count * columns;
    ZERO(self->work, count + columns);
    for (const tie *each = block->in_readers.items; each < END_OF(block->in_readers); each++)
      add_multiple(self->work + each->row * columns, self->jacobian[each->source],
                   block->slopes + each->column * columns, columns);
    for (long i = 0; i < block->size; i++)
      add_multiple(self->work + count, self->gradient[block->group.first + i], block->slopes + i * columns, columns);
    for (long k = 0; k < count; k++) jacobian[self->places[0][block->first_slope + k]] += self->work[k];
    for (long c = 0; c < columns; c++) gradient[self->unknowns[block->columns.items[c]].index] += self->work[count + c];
  }
}

static void find_duals(condenser *self, double cost_weight, const double *duals) {
  for (int r = 0; r < self->whole->rows.count; r++)
    self->duals[r] = self->rows[r].block == NONE && self->rows[r].index != NONE ? duals[self->rows[r].index] : 0;
  for (const block_plan *block = self->blocks; block < self->blocks + self->count; block++) {
    for (int i = 0; i < block->size; i++) self->work[i] = -cost_weight * self->gradient[block->group.first + i];
    for (const tie *each = block->in_readers.items; each < END_OF(block->in_readers); each++)
      self->work[each->column] -= self->jacobian[each->source] * self->duals[block->readers.items[each->row]];
    if (factor(self, block, true, self->second_factors, self->second_pivots))
      dense_substitute(block->size, self->second_factors, self->second_pivots, self->work, 1);
    for (int i = 0; i < block->size; i++)
      self->duals[block->group.rows.items[i]] =
          self->work[i] / self->whole->rows.items[block->group.rows.items[i]].unit;
  }
}

/* With Y = L_ee S / 2 + L_ex, a block adds S^T Y and its transpose. */
static void give_bends(void *user, const double *x, double cost_weight, const double *duals, double *hessian) {
  condenser *self = user;
  if (!linearize(self, x)) hessian[0] = NAN;
  find_duals(self, cost_weight, duals);
  ZERO(self->hessian, self->whole->hessian.count);
  self->whole->bends(self->whole->user, self->x, cost_weight, self->duals, self->hessian);
  for (int k = 0; k < self->direct[1].count; k++)
    hessian[self->places[1][k]] += self->hessian[self->direct[1].items[k].source];
  for (const block_plan *block = self->blocks; block < self->blocks + self->count; block++) {
    long columns = block->columns.count;
    double *y = self->work, *product = y + block->size * columns;
    ZERO(y, (block->size + columns) * columns);
    for (const tie *each = block->bends.items; each < END_OF(block->bends); each++) {
      double half = self->hessian[each->source] / 2;
      add_multiple(y + each->row * columns, half, block->slopes + each->column * columns, columns);
      if (each->row != each->column)
        add_multiple(y + each->column * columns, half, block->slopes + each->row * columns, columns);
    }
    for (const tie *each = block->mixed_bends.items; each < END_OF(block->mixed_bends); each++)
      y[each->row * columns + each->column] += self->hessian[each->source];
    for (long i = 0; i < block->size; i++)
      for (long c = 0; c < columns; c++)
        add_multiple(product + c * columns, block->slopes[i * columns + c], y + i * columns, columns);
    const int *place = self->places[1] + block->first_bend;
    for (long i = 0; i < columns; i++)
      for (long j = 0; j <= i; j++) hessian[*place++] += product[i * columns + j] + product[j * columns + i];
  }
}

static bool goes_on(void *user, double cost, double violation) {
  const nlp *whole = ((const condenser *)user)->whole;
  return whole->goes_on(whole->user, cost, violation);
}

/* Gives the whole program its values and duals. */
static bool expand(condenser *self) {
  nlp *whole = self->whole;
  double *x = NEW(self->pool, double, self->small.unknowns.count),
         *duals = NEW(self->pool, double, self->small.rows.count);
  for (int i = 0; i < self->small.unknowns.count; i++) x[i] = self->small.unknowns.items[i].value;
  for (int r = 0; r < self->small.rows.count; r++) duals[r] = self->small.rows.items[r].dual;
  if (!linearize(self, x)) return false;
  find_duals(self, 1, duals);
  for (int i = 0; i < whole->unknowns.count; i++) {
    home at = self->unknowns[i];
    whole->unknowns.items[i].value = self->x[i];
    whole->unknowns.items[i].dual =
        at.block == NONE && at.index != NONE ? self->small.unknowns.items[at.index].dual : 0;
  }
  for (int r = 0; r < whole->rows.count; r++) whole->rows.items[r].dual = self->duals[r];
  return true;
}

/* Brings back the bounds that are not far off, and returns whether one of them is broken. */
static bool screen(const nlp *program, const double *values, bool *left_out) {
  bool is_broken = false;
  for (int r = 0; r < program->rows.count; r++) {
    const nlp_entry *row = &program->rows.items[r];
    is_broken |= left_out[r] && !(values[r] <= row->high);
    left_out[r] &= row->low == -INFINITY && values[r] < row->high - far_slack * row->unit;
  }
  return is_broken;
}

nlp_outcome condensed_solve(pool *owner, nlp *program, group_list groups) {
  int m = program->rows.count;
  bool *left_out = NEW(owner, bool, m);
  double *x = NEW(owner, double, program->unknowns.count), *values = NEW(owner, double, m);
  for (int i = 0; i < program->unknowns.count; i++) x[i] = program->unknowns.items[i].value;
  program->values(program->user, x, &(double){0}, values);
  memset(left_out, true, (size_t)m);
  screen(program, values, left_out);
  for (int round = 1;; round++) {
    pool *pool = pool_child(owner);
    condenser *self = condenser_new(pool, program, groups, left_out);
    self->small.values = give_values;
    self->small.slopes = give_slopes;
    self->small.bends = give_bends;
    self->small.goes_on = goes_on;
    nlp_outcome outcome = self->small.unknowns.count ? ipopt_solve(pool, &self->small) : NLP_STALLED;
    if (outcome == NLP_SOLVED && !expand(self)) outcome = NLP_STALLED;
    if (outcome != NLP_SOLVED || !screen(program, self->values, left_out)) return outcome;
    if (round == MOST_SCREENINGS) ZERO(left_out, m);
    program->barrier = 0;
    pool_free(pool);
  }
}
