#include "mech/probe.h"

#include "base/random.h"
#include "expr/build.h"
#include "mech/bodies.h"

enum {
  MOST_CORRECTIONS = 40, /* even next to a singular pose, each halves the error */
  MOST_SWEEPS = 1000     /* of conjugate gradients in one correction: enough for about a hundred bodies */
};

static const double stray = 0.2;      /* from the pose as built, in radians: clear of it, and within Newton's reach */
static const double closed = 1e-12;   /* a joint that is open by less, in radians, is closed but for rounding */
static const double reduction = 1e-6; /* of the error by one correction; more would only chase redundant rows */

typedef struct {
  pool *pool;
  graph *graph;
  int n, m;
  node *rows;
  entry_list jacobian;
  layout layout;
  double *x, *values; /* of the variables, and of the nodes */
  double *sizes;      /* of the coordinates */
} prober;

static void write_rows(prober *self, const mechanism *source) {
  mechanism *own = CLONE(self->pool, mechanism, source, 1);
  own->pool = self->pool;
  own->graph = self->graph;
  UNSHARE(self->pool, own->constraints);
  UNSHARE(self->pool, own->joints);
  joints_write_rows(own, NULL, NULL);
  node_list rows = {0};
  RESERVE(self->pool, rows, own->constraints.count);
  for (const joint *each = own->joints.items; each < END_OF(own->joints); each++)
    for (int j = 0; j < each->rows; j++) PUSH(self->pool, rows, own->constraints.items[each->row + j].value);
  for (const body *each = own->bodies.items; each < END_OF(own->bodies); each++) {
    node square = quaternion_between(self->graph, each->attitude, each->attitude).w;
    PUSH(self->pool, rows, expr_sub(self->graph, square, NODE_ONE));
  }
  self->rows = rows.items;
  self->m = rows.count;
  self->jacobian = expr_jacobian(self->pool, self->graph, rows.items, rows.count, ON(VAR_COORDINATE), NULL);
}

static void evaluate(const prober *self) { graph_evaluate(self->graph, &self->layout, self->x, self->values); }

static double sum_of_squares(const double *a, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += a[i] * a[i];
  return sum;
}

/* Conjugate gradients on the normal equations (CGLS): the shortest step for which G step is nearest to `miss`. */
static double *shortest_step(pool *pool, const prober *self, const double *g, double *miss) {
  const entry *entries = self->jacobian.items;
  double *step = NEW(pool, double, self->n);
  double *slope = NEW(pool, double, self->n);
  double *heading = NEW(pool, double, self->n);
  double *effect = NEW(pool, double, self->m);
  double first = 0;
  double last = INFINITY;
  for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
    ZERO(slope, self->n);
    ZERO(effect, self->m);
    for (int k = 0; k < self->jacobian.count; k++) slope[entries[k].column] += g[k] * miss[entries[k].row];
    double steepness = sum_of_squares(slope, self->n);
    if (sweep == 0) first = steepness;
    if (!(steepness > reduction * reduction * first)) break;
    for (int i = 0; i < self->n; i++) heading[i] = slope[i] + steepness / last * heading[i];
    for (int k = 0; k < self->jacobian.count; k++) effect[entries[k].row] += g[k] * heading[entries[k].column];
    double distance = steepness / sum_of_squares(effect, self->m);
    for (int i = 0; i < self->n; i++) step[i] += distance * heading[i];
    for (int j = 0; j < self->m; j++) miss[j] -= distance * effect[j];
    last = steepness;
  }
  return step;
}

/* One step of Gauss and Newton, on rows of unit length. Returns the error before it. */
static double correct(const prober *self, const node *rows, double *unknowns) {
  pool *scratch = pool_child(self->pool);
  const entry *entries = self->jacobian.items;
  double *g = NEW(scratch, double, self->jacobian.count);
  double *lengths = NEW(scratch, double, self->m);
  double *miss = NEW(scratch, double, self->m);
  evaluate(self);
  for (int k = 0; k < self->jacobian.count; k++) {
    g[k] = self->values[entries[k].value] * self->sizes[entries[k].column];
    lengths[entries[k].row] = hypot(lengths[entries[k].row], g[k]);
  }
  for (int k = 0; k < self->jacobian.count; k++) g[k] /= lengths[entries[k].row];
  for (int j = 0; j < self->m; j++) miss[j] = self->values[rows[j]] / lengths[j];
  double error = sqrt(sum_of_squares(miss, self->m) / self->m);
  const double *step = shortest_step(scratch, self, g, miss);
  for (int i = 0; i < self->n && error > closed; i++) unknowns[i] -= step[i] * self->sizes[i];
  pool_free(scratch);
  return error;
}

static void draw_variables(prober *self, const mechanism *source, uint64_t *seed) {
  for (int kind = 0; kind < VAR_KINDS; kind++) {
    int count = self->graph->variables[kind].count;
    int least = kind == VAR_PARAMETER ? source->parameters.count : self->n;
    self->layout.start[kind + 1] = self->layout.start[kind] + (count > least ? count : least);
  }
  self->x = NEW(self->pool, double, self->layout.start[VAR_KINDS]);
  self->values = NEW(self->pool, double, self->graph->nodes.count);
  for (int i = 0; i < self->layout.start[VAR_KINDS]; i++) self->x[i] = random_signed(seed);
  self->x[self->layout.start[VAR_TIME]] += 1;
}

static void place_as_built(prober *self, const mechanism *source, const node *parameters) {
  evaluate(self);
  for (int i = 0; i < source->parameters.count; i++)
    self->x[self->layout.start[VAR_PARAMETER] + i] = self->values[parameters[i]];
  evaluate(self);
  double length = 0;
  for (int i = 0; i < source->bodies.count; i++)
    length += self->values[source->bodies.items[i].extent] / source->bodies.count;
  self->sizes = NEW(self->pool, double, self->n);
  for (int i = 0; i < self->n; i++) {
    const coordinate *each = &source->coordinates.items[i];
    self->sizes[i] = (each->role == ROLE_CENTRE || each->role == ROLE_SLIDE) && length > 0 ? length : 1;
    double *position = &self->x[self->layout.start[VAR_COORDINATE] + i];
    if (each->role != ROLE_PLAIN) *position = self->values[each->as_built] + *position * stray * self->sizes[i];
    self->x[self->layout.start[VAR_RATE] + i] *= self->sizes[i];
    self->x[self->layout.start[VAR_ACCELERATION] + i] *= self->sizes[i];
  }
}

static node *declared_parameters(const prober *self, const mechanism *source) {
  rewriter *declared = rewriter_new(self->pool, self->graph, ON(VAR_PARAMETER));
  node *made = NEW(self->pool, node, source->parameters.count);
  for (int i = 0; i < source->parameters.count; i++) {
    made[i] = graph_variable(self->graph, VAR_PARAMETER, i);
    map_set(&declared->definitions, made[i], source->parameters.items[i].value);
  }
  return rewrite_all(declared, self->pool, made, source->parameters.count);
}

double *probe_mechanism(pool *pool, const mechanism *source, const node *roots, int count, uint64_t *seed) {
  static const variable_kind kinds[] = {VAR_COORDINATE, VAR_RATE, VAR_ACCELERATION};
  prober self = {pool, graph_copy(pool, source->graph), .n = source->coordinates.count};
  write_rows(&self, source);
  int highest = 0;
  for (int i = 0; i < count; i++)
    for (int order = highest; order < COUNT_OF(kinds); order++)
      if (graph_depends(self.graph, roots[i], ON(kinds[order]))) highest = order;
  node *rows[COUNT_OF(kinds)] = {self.rows};
  tangent *in_time = tangent_in_time(pool, self.graph, true);
  for (int order = 1; order <= highest; order++) {
    rows[order] = NEW(pool, node, self.m);
    for (int j = 0; j < self.m; j++) rows[order][j] = tangent_of(in_time, rows[order - 1][j]);
  }
  const node *parameters = declared_parameters(&self, source);
  draw_variables(&self, source, seed);
  place_as_built(&self, source, parameters);
  /* Redundant rows of a derivative agree only as well as the one before it is met, so each has more room. */
  const double allowed[] = {closed, 1e2 * closed, 1e4 * closed};
  for (int order = 0; order <= highest; order++)
    for (int k = 0; !(correct(&self, rows[order], self.x + self.layout.start[kinds[order]]) <= allowed[order]); k++)
      if (k == MOST_CORRECTIONS) return NULL;
  double *made = NEW(pool, double, count);
  for (int i = 0; i < count; i++) made[i] = self.values[roots[i]];
  return made;
}
