#include "study/control/specimen.h"

#include "base/random.h"
#include "base/real.h"
#include "expr/build.h"
#include "expr/least_squares.h"
#include "linear/dense.h"

static const double stray = 0.1;        /* from the start, of a variable's size: clear of a dead centre, and yet near */
static const double vanished = 1e-10;   /* of its terms: what a long elimination leaves of rounding */
static const double met = 1e-14;        /* of its terms: a row that holds but for rounding */
static const double damping = 1e-11;    /* only enough to factor redundant rows */
static const double longest_step = 0.5; /* of a coordinate's size, so that Newton's method keeps to its branch */
static const double steady_bonus = 4;   /* for a pivot that is constant, since it can vanish nowhere along a run */
static const double fill_cost = 0.05;   /* for each entry in a pivot's row, as short rows keep the formulas short */
static const double late_share = 1e-6;  /* of the merit of a pivot that is taken only if there is no other */
static const double least_start_share = 1e-4; /* a pivot that vanishes at the start still serves if there is no other */
static const double start_stray = 1e-4;       /* of the twin: so near the start that it shows what vanishes there */
enum { MOST_CORRECTIONS = 80 };

specimen *specimen_new(pool *pool, const mechanism *mechanism, double time, double stir) {
  graph *graph = graph_copy(pool, mechanism->graph);
  rewriter *constants = rewriter_new(pool, graph, ON(VAR_PARAMETER) | ON(VAR_DISCRETE));
  for (int i = 0; i < mechanism->parameters.count; i++)
    map_set(&constants->definitions, graph_variable(graph, VAR_PARAMETER, i), mechanism->parameters.items[i].value);
  for (int i = 0; i < mechanism->discretes.count; i++)
    map_set(&constants->definitions, graph_variable(graph, VAR_DISCRETE, i), mechanism->discretes.items[i].start);
  specimen *made = NEW(pool, specimen, 1);
  *made = (specimen){
      .pool = pool, .mechanism = mechanism, .graph = graph, .constants = constants, .time = time, .stir = stir};
  made->start = CLONE(pool, specimen, made, 1);
  return made;
}

static double declared(specimen *self, node n) {
  node folded = rewrite(self->constants, n);
  return graph_is_constant(self->graph, folded) ? graph_value(self->graph, folded) : 0;
}

/* Gives a new variable its value and its size. */
static void draw(specimen *self, node n) {
  node_record record = graph_at(self->graph, n);
  double value = 0;
  double size = 0;
  switch (record.a) {
  case VAR_TIME: value = self->time; break;
  case VAR_PARAMETER:
  case VAR_DISCRETE: value = declared(self, n); break;
  case VAR_COORDINATE:
    value = declared(self, self->mechanism->coordinates.items[record.b].position.value);
    size = declared(self, self->mechanism->coordinates.items[record.b].size);
    if (!(size > 0)) size = larger(fabs(value), 1);
    break;
  case VAR_STATE: value = declared(self, self->mechanism->states.items[record.b].start), size = 1; break;
  case VAR_MOTION: value = declared(self, self->mechanism->motions.items[record.b].start), size = 1; break;
  case VAR_WORK: size = self->stir; break;
  default: size = 1;
  }
  self->values.items[n] = value + (self->start ? stray : start_stray) * size * (3 + random_signed(&self->seed)) / 4;
  self->terms.items[n] = size;
}

static double terms_of(const specimen *self, node_record record, double value) {
  double a = fabs(self->values.items[record.a]);
  double b = fabs(self->values.items[record.b]);
  double of_a = self->terms.items[record.a];
  double of_b = self->terms.items[record.b];
  switch (record.op) {
  case OP_ADD:
  case OP_SUB:
  case OP_NEG:
  case OP_WHOLE: return larger(of_a, of_b);
  case OP_MUL: return larger(of_a * b, a * of_b);
  case OP_DIV: return of_a / b;
  case OP_GATE: return a * of_b;
  case OP_SIN:
  case OP_COS:
  case OP_ATAN2: return 1;
  default: return a > vanished * of_a ? fabs(value) : 1;
  }
}

double specimen_value(specimen *self, node n) {
  for (; self->evaluated <= n; self->evaluated++) {
    node next = self->evaluated;
    node_record record = graph_at(self->graph, next);
    if (next == self->values.count) {
      PUSH(self->pool, self->values, record.op == OP_CONSTANT ? graph_value(self->graph, next) : 0);
      PUSH(self->pool, self->terms, 0);
      if (record.op == OP_VARIABLE) draw(self, next);
    }
    double *values = self->values.items;
    if (op_operands((op)record.op)) {
      values[next] = op_apply((op)record.op, values[record.a], values[record.b], self->graph->data.items);
      self->terms.items[next] = terms_of(self, record, values[next]);
    }
    self->terms.items[next] = larger(self->terms.items[next], fabs(values[next]));
  }
  return self->values.items[n];
}

double specimen_share(specimen *self, node n) {
  double size = fabs(specimen_value(self, n));
  return size > vanished * self->terms.items[n] ? size / self->terms.items[n] : 0;
}

/* The shortest step that meets the rows to first order, with each variable over its size. */
static bool correct(specimen *self, node_list rows, const entry_list *slopes, const node *variables) {
  long m = rows.count;
  long n = self->mechanism->coordinates.count;
  pool *scratch = pool_child(self->pool);
  double *g = NEW(scratch, double, m *n);
  double *normal = NEW(scratch, double, m *m);
  double *miss = NEW(scratch, double, m);
  double *step = NEW(scratch, double, n);
  int *pivots = NEW(scratch, int, m);
  for (int k = 0; k < slopes->count; k++) {
    entry each = slopes->items[k];
    if (specimen_share(self, each.value) > 0)
      g[each.column * m + each.row] = self->values.items[each.value] * self->terms.items[variables[each.column]];
  }
  for (const double *column = g; column < g + m * n; column += m)
    for (long i = 0; i < m; i++)
      for (long j = 0; j < m && column[i] != 0; j++) normal[i * m + j] += column[i] * column[j];
  for (long i = 0; i < m; i++) {
    normal[i * m + i] = normal[i * m + i] > 0 ? normal[i * m + i] * (1 + damping) : 1;
    miss[i] = specimen_value(self, rows.items[i]);
  }
  bool factored = dense_factor(m, normal, pivots);
  if (factored) dense_substitute(m, normal, pivots, miss, 1);
  for (long k = 0; k < m * n; k++) step[k / m] += g[k] * miss[k % m];
  bool is_rate = graph_is_variable(self->graph, variables[0], VAR_RATE);
  double share = is_rate ? 1 : smaller(longest_step / largest_size(step, (int)n), 1);
  for (long j = 0; j < n; j++) self->values.items[variables[j]] -= share * step[j] * self->terms.items[variables[j]];
  self->evaluated = 0;
  pool_free(scratch);
  return factored;
}

void specimen_return(specimen *self) {
  for (int i = 0; i < self->mechanism->coordinates.count; i++) {
    node variable = graph_variable(self->graph, VAR_COORDINATE, i);
    specimen_value(self, variable);
    double start = specimen_value(self->start, variable);
    self->values.items[variable] = start + stray * self->start->terms.items[variable] * random_signed(&self->seed);
  }
  self->evaluated = 0;
}

bool specimen_meet(specimen *self, node_list rows, variable_kind kind) {
  const node *variables = variables_of(self->pool, self->graph, kind, 0, self->mechanism->coordinates.count);
  entry_list slopes = expr_jacobian(self->pool, self->graph, rows.items, rows.count, ON(kind), NULL);
  for (int count = 0; count < MOST_CORRECTIONS; count++) {
    specimen_value(self, self->graph->nodes.count - 1);
    bool all = true;
    for (int i = 0; i < rows.count; i++) {
      double miss = fabs(self->values.items[rows.items[i]]);
      if (!isfinite(miss)) return false;
      all &= miss <= (count < MOST_CORRECTIONS / 2 ? met : vanished) * self->terms.items[rows.items[i]];
    }
    if (all) return true;
    if (!correct(self, rows, &slopes, variables)) return false;
  }
  return false;
}

tableau tableau_new(specimen *specimen, node_list rows, node_list variables) {
  pool *pool = specimen->pool;
  graph *graph = specimen->graph;
  tableau made = {.specimen = specimen,
                  .rows = rows.count,
                  .columns = variables.count,
                  .cells = NEW(pool, node, (long)rows.count * (variables.count + 1)),
                  .pivot_of = NEW(pool, int, rows.count),
                  .order = NEW(pool, int, rows.count),
                  .is_pivoted = NEW(pool, bool, variables.count)};
  unsigned mask = 0;
  layout places = {0};
  for (int j = 0; j < variables.count; j++) mask |= ON(graph_at(graph, variables.items[j]).a);
  for (int kind = 0; kind < VAR_KINDS; kind++)
    places.start[kind + 1] = places.start[kind] + graph->variables[kind].count;
  node_map columns = {.pool = pool}; /* by place */
  for (int j = 0; j < variables.count; j++) {
    node_record record = graph_at(graph, variables.items[j]);
    map_set(&columns, places.start[record.a] + record.b, j);
  }
  entry_list slopes = expr_jacobian(pool, graph, rows.items, rows.count, mask, &places);
  for (int k = 0; k < slopes.count; k++) {
    int column = map_get(&columns, slopes.items[k].column);
    if (column >= 0 && specimen_share(specimen, slopes.items[k].value) > 0)
      tableau_row(&made, slopes.items[k].row)[column] = slopes.items[k].value;
  }
  for (int i = 0; i < rows.count; i++) {
    tableau_row(&made, i)[made.columns] = rows.items[i];
    made.pivot_of[i] = -1;
  }
  return made;
}

/* The entry that is furthest from cancelling, here and at the start, which is a measure without units. */
static entry best_pivot(const tableau *self, int rows) {
  entry best = {.value = NO_NODE};
  double most = 0;
  for (int i = 0; i < rows; i++) {
    if (self->pivot_of[i] >= 0) continue;
    const node *row = tableau_row(self, i);
    int length = 0;
    for (int j = 0; j < self->columns; j++) length += row[j] != NODE_ZERO;
    for (int j = 0; j < self->columns && length; j++) {
      if (row[j] == NODE_ZERO) continue;
      double merit = specimen_share(self->specimen, row[j]) / (1 + fill_cost * length);
      merit *= least_start_share + specimen_share(self->specimen->start, row[j]);
      if (!graph_depends(self->specimen->graph, row[j], ON_CHANGING)) merit *= steady_bonus;
      if (self->is_late && self->is_late[j]) merit *= late_share;
      if (merit > most) best = (entry){i, j, row[j]};
      most = larger(most, merit);
    }
  }
  return best;
}

/* Without the mark, a solver's estimate of a row's rounding would grow with each pivot, until no miss counted. */
static node ratio(graph *graph, node a, node b) { return expr_unary(graph, OP_WHOLE, expr_div(graph, a, b)); }

static node unless_zero(const tableau *self, int column, node n) {
  return column == self->columns || specimen_share(self->specimen, n) > 0 ? n : NODE_ZERO;
}

static void subtract(const tableau *self, node *row, const node *source, int column) {
  graph *graph = self->specimen->graph;
  node factor = ratio(graph, row[column], source[column]);
  for (int j = 0; j <= self->columns; j++)
    if (j != column && source[j] != NODE_ZERO)
      row[j] = unless_zero(self, j, expr_sub(graph, row[j], expr_mul(graph, factor, source[j])));
  row[column] = NODE_ZERO;
}

/* Givens's rotation. A pivot such as cos(q) vanishes in each turn, but its root sum of squares with sin(q) never does.
 */
static void rotate(const tableau *self, node *row, node *source, int column) {
  graph *graph = self->specimen->graph;
  node pair[] = {source[column], row[column]};
  node length = expr_unary(graph, OP_SQRT, expr_dot(graph, pair, pair, 2));
  node cosine = ratio(graph, pair[0], length);
  node sine = ratio(graph, pair[1], length);
  for (int j = 0; j <= self->columns; j++) {
    node old[] = {source[j], row[j]};
    if (j == column || (old[0] == NODE_ZERO && old[1] == NODE_ZERO)) continue;
    source[j] = unless_zero(self, j, expr_dot(graph, (node[]){cosine, sine}, old, 2));
    row[j] = unless_zero(self, j, expr_dot(graph, (node[]){expr_neg(graph, sine), cosine}, old, 2));
  }
  source[column] = length;
  row[column] = NODE_ZERO;
}

void tableau_eliminate(tableau *self, int rows) {
  for (entry pivot = best_pivot(self, rows); pivot.value != NO_NODE; pivot = best_pivot(self, rows)) {
    bool rotates = self->may_rotate && graph_depends(self->specimen->graph, pivot.value, ON_MOVING);
    self->pivot_of[pivot.row] = pivot.column;
    self->is_pivoted[pivot.column] = true;
    self->order[self->rank++] = pivot.row;
    for (int i = 0; i < self->rows; i++) {
      if (self->pivot_of[i] >= 0 || tableau_row(self, i)[pivot.column] == NODE_ZERO) continue;
      if (rotates)
        rotate(self, tableau_row(self, i), tableau_row(self, pivot.row), pivot.column);
      else
        subtract(self, tableau_row(self, i), tableau_row(self, pivot.row), pivot.column);
    }
  }
}

node *tableau_solve(const tableau *self, const node *variables) {
  graph *graph = self->specimen->graph;
  node *found = CLONE(self->specimen->pool, node, variables, self->columns);
  for (int k = self->rank - 1; k >= 0; k--) {
    const node *row = tableau_row(self, self->order[k]);
    int column = self->pivot_of[self->order[k]];
    node sum = row[self->columns];
    for (int j = 0; j < self->columns; j++)
      if (j != column && row[j] != NODE_ZERO) sum = expr_add(graph, sum, expr_mul(graph, row[j], found[j]));
    found[column] = expr_neg(graph, ratio(graph, sum, row[column]));
  }
  return found;
}
