#include "study/control/vicinity.h"

#include "base/random.h"

static const double beside =
    1e-12; /* in units: an equilibrium is found this well, so a switch so near is at the point */
static const double least_jump = 1e-9; /* of its terms: a root that differs by less between two sides is continuous */
/* An argument is singular if it is this near to its bad value, as a share of how far it moves on the first circle.
 * Beyond that, the formula of a slope loses less than half of its digits. */
static const double singular_share = 1e-3;

/* Every unknown moves by between half a unit and one, in no pattern, so that no argument stays where it is by chance.
 */
void vicinity_choose_direction(vicinity *vicinity, int seed) {
  const workspace *ws = vicinity->residuals->ws;
  uint64_t random = (uint64_t)seed * 0x9E3779B97F4A7C15U; /* 2^64 over the golden ratio spreads the seeds */
  for (int j = 0; j < vicinity->residuals->unknowns.count; j++) {
    int place = vicinity->residuals->unknowns.items[j];
    double unit = larger(fabs(ws->x[place]), place >= 1 && place <= ws->size ? vicinity->units[place - 1] : 1);
    double share = random_signed(&random);
    vicinity->direction[place] = unit * (share + copysign(1, share)) / 2;
  }
}

double vicinity_step_of(const vicinity *vicinity, node variable) {
  const layout *layout = &vicinity->residuals->ws->model->layout;
  node_record record = graph_at(vicinity->graph, variable);
  return record.a == VAR_UNDEFINED ? 0 : vicinity->direction[layout->start[record.a] + record.b];
}

void vicinity_probe(const vicinity *vicinity, double step, double *values) {
  for (int k = 0; k < vicinity->order.count; k++) {
    node n = vicinity->order.items[k];
    node_record record = graph_at(vicinity->graph, n);
    if (record.op == OP_VARIABLE)
      values[n] = vicinity->centre[n] + step * vicinity_step_of(vicinity, n);
    else if (!isnan(vicinity->pinned[n]))
      values[n] = vicinity->pinned[n];
    else
      values[n] = op_apply((op)record.op, values[record.a], values[record.b], vicinity->graph->data.items);
  }
}

/* How far an operation's argument is from where its slope has no bound; NaN if there is no such place. */
static double gap_of(node_record record, const double *values) {
  switch (record.op) {
  case OP_DIV: return values[record.b];
  case OP_SQRT:
  case OP_NORM:
  case OP_CBRT:
  case OP_POW:
  case OP_INVERSE: return values[record.a];
  case OP_ASIN:
  case OP_ACOS:
  case OP_ACOSH: return 1 - fabs(values[record.a]);
  default: return NAN;
  }
}

/* Returns how many nodes are singular themselves. */
static int find_affected(vicinity *vicinity) {
  vicinity_probe(vicinity, VICINITY_RADIUS, vicinity->nearby);
  int count = 0;
  for (int k = 0; k < vicinity->order.count; k++) {
    node n = vicinity->order.items[k];
    node_record record = graph_at(vicinity->graph, n);
    if (record.op == OP_VARIABLE) continue;
    double gap = gap_of(record, vicinity->centre);
    bool is_singular = fabs(gap) < singular_share * fabs(gap_of(record, vicinity->nearby) - gap);
    count += is_singular;
    vicinity->is_affected[n] = is_singular || vicinity->is_affected[record.a] || vicinity->is_affected[record.b];
  }
  return count;
}

/* A clamp that only guards against rounding, as in acos(min(1, c)), lies on its switch. It gets the side on which its
 * argument passes. */
static void open_clamps(vicinity *vicinity) {
  node_list arguments = {0};
  for (int k = 0; k < vicinity->order.count; k++) {
    node_record record = graph_at(vicinity->graph, vicinity->order.items[k]);
    if (record.op != OP_DIV && record.op != OP_VARIABLE && fabs(gap_of(record, vicinity->centre)) <= beside)
      PUSH(vicinity->pool, arguments, record.a);
  }
  walk walk = {.pool = vicinity->pool, .mask = ON_SWITCH};
  walk_from(&walk, vicinity->residuals->ws->graph, arguments.items, arguments.count);
  for (int k = 0; k < walk.order.count; k++) {
    node n = walk.order.items[k];
    if (graph_op(vicinity->graph, n) != OP_SIGN || fabs(vicinity->centre[graph_at(vicinity->graph, n).a]) > beside)
      continue;
    vicinity->pinned[n] = -1;
    int below = find_affected(vicinity);
    vicinity->pinned[n] = 1;
    int above = find_affected(vicinity);
    vicinity->pinned[n] = above == below ? NAN : above > below ? 1 : -1;
  }
}

/* The nodes at the point, with each switch as it is just beside it. */
static const double *on_side(vicinity *vicinity, double side) {
  double *values = CLONE(vicinity->pool, double, vicinity->centre, vicinity->graph->nodes.count);
  struct vicinity frozen = *vicinity;
  frozen.pinned = CLONE(vicinity->pool, double, vicinity->pinned, vicinity->graph->nodes.count);
  vicinity_probe(vicinity, side * beside, values);
  for (int k = 0; k < vicinity->order.count; k++) {
    node n = vicinity->order.items[k];
    if (op_is_switch(graph_op(vicinity->graph, n))) frozen.pinned[n] = values[n];
  }
  vicinity_probe(&frozen, 0, values);
  return values;
}

static void compare_sides(vicinity *vicinity) {
  residuals *residuals = vicinity->residuals;
  const double *one_side = on_side(vicinity, 1);
  const double *other_side = on_side(vicinity, -1);
  for (int k = 0; k < residuals->roots.count; k++) {
    node root = residuals->roots.items[k];
    double allowed = least_jump * larger(vicinity->magnitudes[k], fabs(one_side[root]));
    double jump = fabs(one_side[root] - other_side[root]);
    vicinity->is_rough[k] = jump > allowed;
    if (jump <= allowed && k >= residuals->count && !(fabs(one_side[root] - residuals->misses[k]) <= allowed))
      residuals->misses[k] = one_side[root];
  }
}

bool *vicinity_evaluate(pool *owner, residuals *residuals, const double *units, double *magnitudes) {
  workspace *ws = residuals->ws;
  bool *has_kink = NEW(owner, bool, residuals->count);
  pool *scratch = pool_child(owner);
  long visits = ws->graph->visits;
  walk walk = {.pool = scratch, .mask = ON_CHANGING};
  walk_from(&walk, ws->graph, residuals->roots.items, residuals->roots.count);
  vicinity made = {.pool = scratch,
                   .residuals = residuals,
                   .graph = ws->graph,
                   .units = units,
                   .order = walk.order,
                   .centre = NEW(scratch, double, ws->graph->nodes.count),
                   .pinned = NEW(scratch, double, ws->graph->nodes.count),
                   .direction = NEW(scratch, double, ws->model->layout.start[VAR_KINDS]),
                   .is_affected = NEW(scratch, bool, ws->graph->nodes.count),
                   .is_rough = NEW(scratch, bool, residuals->roots.count)};
  made.magnitudes = magnitudes;
  residuals_evaluate(residuals, ws->x);
  graph_evaluate(ws->graph, &ws->model->layout, ws->x, made.centre);
  made.nearby = CLONE(scratch, double, made.centre, ws->graph->nodes.count);
  for (node n = 0; n < ws->graph->nodes.count; n++) made.pinned[n] = NAN;
  vicinity_choose_direction(&made, 1);
  open_clamps(&made);
  compare_sides(&made);
  if (find_affected(&made) > 0) vicinity_remove_singularities(&made);
  ws->graph->visits = visits; /* these walks derive nothing, so they do not count against that limit */
  for (int k = 0; k < residuals->roots.count; k++)
    has_kink[k < residuals->count ? k : residuals->pattern.items[k - residuals->count].row] |= made.is_rough[k];
  pool_free(scratch);
  return has_kink;
}

struct tip_watch {
  const double *x;
  kernel *kernel;
  double *squares; /* of the lengths, and of the sines of the angles */
  int count;
};

tip_watch *tip_watch_new(pool *pool, const residuals *residuals) {
  workspace *ws = residuals->ws;
  walk walk = {.pool = pool, .mask = ON(VAR_COORDINATE)};
  walk_from(&walk, ws->graph, residuals->roots.items, residuals->roots.count);
  node_list squares = {0};
  for (int k = 0; k < walk.order.count; k++) {
    node_record record = graph_at(ws->graph, walk.order.items[k]);
    if (record.op == OP_NORM && !(record.depends & ON(VAR_RATE))) PUSH(pool, squares, record.a);
  }
  if (squares.count == 0) return NULL;
  tip_watch made = {ws->x, workspace_kernel(ws, pool, squares.items, squares.count, false),
                    NEW(pool, double, squares.count), squares.count};
  return CLONE(pool, tip_watch, &made, 1);
}

bool tip_watch_is_near(const tip_watch *watch) {
  const double near_tip = 1e-7; /* below this square of its sine, an angle from a cosine has lost half of its digits */
  if (!watch) return false;
  kernel_run(watch->kernel, watch->x, watch->squares);
  for (int k = 0; k < watch->count; k++)
    if (watch->squares[k] < near_tip) return true;
  return false;
}
