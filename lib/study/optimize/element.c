/* The chain rule from w to an interval's unknowns. Each entry of w is a sum of parts, weight * factor * unknown, whose
 * factor is 1, h, h^2 or the time since the phase began. Only those factors make it more than linear. */
#include "study/optimize/element.h"

enum { NO_UNKNOWN = -1 };
typedef enum { BY_ONE, BY_H, BY_H_SQUARED, BY_OFFSET, FACTORS } factor;

typedef struct {
  int unknown;
  factor factor;
  double weight;
} part;

struct chain {
  int count, unknowns; /* of w, and of an interval */
  bool times_move;
  projection nearest;
  LIST(part) parts;
  int *starts; /* of the parts, by point and entry of w */

  /* At the point that was loaded last. */
  double factors[3][FACTORS]; /* and their two derivatives by the phase's length */
  double *w, *gradient;
  int *slope_starts, *slope_unknowns; /* the derivatives of each entry of w */
  double *slopes;
};

static void add_part(pool *pool, chain *self, int unknown, factor factor, double weight) {
  if (weight != 0) PUSH(pool, self->parts, (part){unknown, factor, weight});
}

static void add_parts(pool *pool, chain *self, const stage_layout *at, int point, const basis *basis, int entry) {
  double c = point_places[point];
  int y = entry - AT_Y, results = LOCAL_BLOCK + at->size;
  if (entry == AT_H) {
    add_part(pool, self, NO_UNKNOWN, BY_H, 1);
  } else if (entry == AT_T) {
    add_part(pool, self, LOCAL_START, BY_ONE, 1);
    add_part(pool, self, NO_UNKNOWN, BY_OFFSET, 1);
    add_part(pool, self, NO_UNKNOWN, BY_H, basis->inside);
  } else if (y < at->n) {
    add_part(pool, self, LOCAL_BLOCK + y, BY_ONE, 1);
    add_part(pool, self, LOCAL_BLOCK + at->n + y, BY_H, c);
    for (int j = 0; j < POINTS; j++) /* at c = 1, the last is 0 but for rounding */
      add_part(pool, self, results + j * at->results + y, BY_H_SQUARED,
               c == 1 && j == POINTS - 1 ? 0 : basis->twice[j]);
  } else if (y < at->size) {
    add_part(pool, self, LOCAL_BLOCK + y, BY_ONE, 1);
    for (int j = 0; j < POINTS; j++) add_part(pool, self, results + j * at->results + y - at->n, BY_H, basis->once[j]);
  } else if (entry < at->at_inputs) {
    add_part(pool, self, results + point * at->results + entry - at->at_results, BY_ONE, 1);
  } else if (entry < at->at_parameters) {
    for (int j = 0; j < COEFFICIENTS; j++)
      add_part(pool, self, LOCAL_BLOCK + course_input_at(at, entry - at->at_inputs) + j, BY_ONE, basis->input[j]);
  } else {
    add_part(pool, self, self->unknowns - at->count + entry, BY_ONE, 1);
  }
}

chain *chain_new(pool *pool, const stage_layout *at, bool times_move) {
  chain *self = NEW(pool, chain, 1);
  *self = (chain){at->count, LOCAL_BLOCK + course_input_at(at, at->inputs) + at->parameters, times_move,
                  projection_new(), .starts = NEW(pool, int, POINTS * at->count + 1)};
  for (int j = 0; j < POINTS; j++) {
    basis basis = basis_at(point_places[j]);
    for (int entry = 0; entry < at->count; entry++) {
      add_parts(pool, self, at, j, &basis, entry);
      self->starts[j * at->count + entry + 1] = self->parts.count;
    }
  }
  self->w = NEW(pool, double, at->count);
  self->gradient = NEW(pool, double, at->count);
  self->slope_starts = NEW(pool, int, at->count + 1);
  self->slope_unknowns = NEW(pool, int, self->parts.count);
  self->slopes = NEW(pool, double, self->parts.count);
  return self;
}

static void load_values(chain *self, const interval *where, int point) {
  double length = where->x[LOCAL_LENGTH], share = where->share, h = share * length;
  const double factors[3][FACTORS] = {
      {1, h, h * h, where->offset * length}, {0, share, 2 * share * h, where->offset}, {0, 0, 2 * share * share, 0}};
  memcpy(self->factors, factors, sizeof factors);
  const int *starts = self->starts + (long)point * self->count;
  const part *each = self->parts.items + starts[0];
  for (int entry = 0; entry < self->count; entry++) {
    double sum = 0;
    for (const part *end = self->parts.items + starts[entry + 1]; each < end; each++)
      sum += each->weight * factors[0][each->factor] * (each->unknown == NO_UNKNOWN ? 1 : where->x[each->unknown]);
    self->w[entry] = sum;
  }
}

static void load(chain *self, const interval *where, int point) {
  load_values(self, where, point);
  const int *starts = self->starts + (long)point * self->count;
  const part *each = self->parts.items + starts[0];
  for (int entry = 0, made = 0, first = self->times_move ? LOCAL_START : LOCAL_BLOCK; entry < self->count; entry++) {
    double by_length = 0;
    bool has_length = false;
    for (const part *end = self->parts.items + starts[entry + 1]; each < end; each++) {
      if (self->times_move && each->factor != BY_ONE) {
        by_length +=
            each->weight * self->factors[1][each->factor] * (each->unknown == NO_UNKNOWN ? 1 : where->x[each->unknown]);
        has_length = true;
      }
      if (each->unknown < first) continue;
      self->slope_unknowns[made] = each->unknown;
      self->slopes[made++] = each->weight * self->factors[0][each->factor];
    }
    if (has_length) {
      self->slope_unknowns[made] = LOCAL_LENGTH;
      self->slopes[made++] = by_length;
    }
    self->slope_starts[entry + 1] = made;
  }
}

/* Takes the contributions to a matrix: first their positions, and in later passes their values. */
typedef struct {
  pool *pool; /* in the first pass */
  pattern *positions;
  const int *place;
  double *values;
} sink;

static inline void put(sink *sink, int row, int column, double value) {
  if (sink->place)
    sink->values[*sink->place++] += value;
  else if (sink->positions)
    PUSH(sink->pool, *sink->positions, (position){row, column});
}

static double point_weight(const element *self, int point) {
  return self->end_point - self->first_point > 1 ? point_weights[point] : 1;
}
static const int *rows_of(const element *self, int point) {
  return self->rows + (long)point * self->function->terms.count;
}

/* A term at a point adds to `count` rows from `first`, with these weights. */
typedef struct {
  int first, count;
  double weights[COEFFICIENTS];
} shares;

static inline shares shares_of(const element *self, int point, int r) {
  shares made = {rows_of(self, point)[r], rows_of(self, point)[r] != NO_ROW, {1}};
  if (!made.count || self->end_point - self->first_point == 1 || !term_is_cubic(&self->function->terms.items[r]))
    return made;
  for (made.count = 0; made.count < COEFFICIENTS; made.count++)
    made.weights[made.count] = self->chain->nearest.weights[made.count][point];
  return made;
}

void element_values(const element *self, const interval *where, double *cost, double *rows) {
  for (int point = self->first_point; point < self->end_point; point++) {
    load_values(self->chain, where, point);
    const double *values = smooth_run(self->function, 0, self->chain->w);
    for (int r = 0; r < self->function->terms.count; r++) {
      shares into = shares_of(self, point, r);
      for (int i = 0; i < into.count; i++) rows[into.first + i] += into.weights[i] * values[r];
      if (self->weights[r] != 0) *cost += point_weight(self, point) * self->weights[r] * values[r];
    }
  }
}

static void pass_slopes(const element *self, const interval *where, double *gradient, sink *sink) {
  const chain *chain = self->chain;
  for (int point = self->first_point; point < self->end_point; point++) {
    load(self->chain, where, point);
    const double *slopes = smooth_run(self->function, 1, chain->w);
    for (int k = 0; k < self->function->jacobian.count; k++) {
      entry each = self->function->jacobian.items[k];
      shares into = shares_of(self, point, each.row);
      double weight = point_weight(self, point) * self->weights[each.row];
      for (int a = chain->slope_starts[each.column]; a < chain->slope_starts[each.column + 1]; a++) {
        for (int i = 0; i < into.count; i++)
          put(sink, into.first + i, chain->slope_unknowns[a], into.weights[i] * slopes[k] * chain->slopes[a]);
        if (weight != 0) gradient[chain->slope_unknowns[a]] += weight * slopes[k] * chain->slopes[a];
      }
    }
  }
}

void element_slopes(const element *self, const interval *where, double *gradient, double *jacobian) {
  pass_slopes(self, where, gradient, &(sink){.place = self->places[0], .values = jacobian});
}

static void load_weights(const element *self, const interval *where, int point, double cost_weight,
                         const double *duals) {
  const smooth *function = self->function;
  load(self->chain, where, point);
  for (int r = 0; r < function->terms.count; r++) {
    shares from = shares_of(self, point, r);
    function->weights[r] = cost_weight * point_weight(self, point) * self->weights[r];
    for (int i = 0; i < from.count; i++) function->weights[r] += from.weights[i] * duals[from.first + i];
  }
}

const double *element_gradient(const element *self, const interval *where, int point, double cost_weight,
                               const double *duals) {
  const smooth *function = self->function;
  load_weights(self, where, point, cost_weight, duals);
  const double *slopes = smooth_run(function, 1, self->chain->w);
  ZERO(self->chain->gradient, self->chain->count);
  for (int k = 0; k < function->jacobian.count; k++)
    self->chain->gradient[function->jacobian.items[k].column] +=
        function->weights[function->jacobian.items[k].row] * slopes[k];
  return self->chain->gradient;
}

/* The second derivatives of w itself, times the gradient by w. */
static void pass_factors(const element *self, const interval *where, int point, sink *sink) {
  const chain *chain = self->chain;
  const int *starts = chain->starts + (long)point * chain->count;
  for (int entry = AT_Y; entry < chain->count; entry++)
    for (const part *each = chain->parts.items + starts[entry]; each < chain->parts.items + starts[entry + 1]; each++) {
      if (each->factor == BY_ONE) continue;
      double weight = chain->gradient[entry] * each->weight;
      put(sink, each->unknown, LOCAL_LENGTH, weight * chain->factors[1][each->factor]);
      put(sink, LOCAL_LENGTH, LOCAL_LENGTH, weight * chain->factors[2][each->factor] * where->x[each->unknown]);
    }
}

static void pass_bends(const element *self, const interval *where, double cost_weight, const double *duals,
                       sink *sink) {
  const chain *chain = self->chain;
  for (int point = self->first_point; point < self->end_point; point++) {
    if (chain->times_move) {
      element_gradient(self, where, point, cost_weight, duals);
      pass_factors(self, where, point, sink);
    } else {
      load_weights(self, where, point, cost_weight, duals);
    }
    const double *bends = smooth_run(self->function, 2, chain->w);
    for (int k = 0; k < self->function->hessian.count; k++) {
      entry each = self->function->hessian.items[k];
      for (int a = chain->slope_starts[each.row]; a < chain->slope_starts[each.row + 1]; a++) {
        int end = each.row == each.column ? a + 1 : chain->slope_starts[each.column + 1];
        for (int b = chain->slope_starts[each.column]; b < end; b++) {
          int i = chain->slope_unknowns[a], j = chain->slope_unknowns[b];
          double value = (i == j && a != b ? 2 : 1) * bends[k] * chain->slopes[a] * chain->slopes[b];
          put(sink, i > j ? i : j, i > j ? j : i, value);
        }
      }
    }
  }
}

void element_bends(const element *self, const interval *where, double cost_weight, const double *duals,
                   double *hessian) {
  pass_bends(self, where, cost_weight, duals, &(sink){.place = self->places[1], .values = hessian});
}

element element_new(pool *owner, chain *chain, const smooth *function, int first_point, int end_point,
                    bool is_elastic) {
  int terms = function->terms.count;
  element made = {function,
                  chain,
                  first_point,
                  end_point,
                  .rows = NEW(owner, int, POINTS *(long)terms),
                  .weights = NEW(owner, double, terms),
                  .sources = NEW(owner, position, POINTS * (long)terms)};
  for (int point = first_point; point < end_point; point++)
    for (int r = 0; r < terms; r++) {
      const smooth_term *term = &function->terms.items[r];
      bool repeats =
          term->role == ROLE_BOUND && term->of_state && point == 0 && end_point > 1; /* the interval before */
      bool is_exact = term->role == ROLE_EQUATION && term->owner != NO_OWNER && end_point - first_point > 1;
      bool counts = is_elastic ? !is_exact : !term->is_dropped;
      bool is_cubic = term_is_cubic(term) && end_point - first_point > 1;
      int *row = &made.rows[point * terms + r];
      *row = term->role > ROLE_BOUND || !counts || repeats ? NO_ROW : is_cubic && point ? made.rows[r] : made.row_count;
      for (int i = 0; i < (is_cubic ? COEFFICIENTS : 1) && *row + i == made.row_count && *row != NO_ROW; i++)
        made.sources[made.row_count++] = (position){point + i, r};
    }
  pool *scratch = pool_child(owner);
  int size = chain->unknowns > made.row_count ? chain->unknowns : made.row_count;
  double *zeros = NEW(scratch, double, size);
  interval anywhere = {0, 1, zeros};
  pattern all[2] = {0};
  pass_slopes(&made, &anywhere, zeros, &(sink){.pool = scratch, .positions = &all[0]});
  pass_bends(&made, &anywhere, 0, zeros, &(sink){.pool = scratch, .positions = &all[1]});
  made.places[0] = sparse_merge(owner, size, &all[0], &made.jacobian);
  made.places[1] = sparse_merge(owner, size, &all[1], &made.hessian);
  pool_free(scratch);
  return made;
}
