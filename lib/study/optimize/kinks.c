#include "study/optimize/kinks.h"

#include "base/random.h"
#include "base/real.h"
#include "expr/build.h"
#include "expr/derive.h"

enum {
  MOST_PIECES = 64, /* six kinks in one sum */
  SAMPLES = 256,
  DECADES = 4, /* on each side of 1, over which the samples' sizes spread */
  JUMP_TRIALS = 4,
  NEWTON_STEPS = 20
};
static const double rounding = 1e-12;
/* A jump is as large across a narrow gap as across a wide one. Even a cube root falls to 1/50 between these. */
static const double wide_gap = 1e-4, narrow_gap = 1e-9, jump_share = 0.3;

/* The nodes under some roots, and room for their values. */
typedef struct {
  const graph *graph;
  node_list order;
  double *values;
} probe;

static probe probe_new(pool *pool, graph *graph, const node *roots, int count) {
  walk walk = {.pool = pool, .mask = ON_ANYTHING};
  walk_from(&walk, graph, roots, count);
  probe made = {graph, walk.order, NEW(pool, double, graph->nodes.count)};
  for (node n = 0; n < graph->nodes.count; n++)
    if (graph_is_constant(graph, n)) made.values[n] = graph_value(graph, n);
  return made;
}

/* At w, or with a seed at random. */
static const double *probe_at(const probe *self, const double *w, uint64_t *seed) {
  for (const node *n = self->order.items; n < END_OF(self->order); n++) {
    node_record record = graph_at(self->graph, *n);
    if (record.op == OP_VARIABLE && !seed) {
      self->values[*n] = w[record.b];
    } else if (record.op == OP_VARIABLE) {
      double size = pow(10, DECADES * random_signed(seed));
      self->values[*n] = size * random_signed(seed);
    } else if (record.op != OP_CONSTANT) {
      self->values[*n] =
          op_apply((op)record.op, self->values[record.a], self->values[record.b], self->graph->data.items);
    }
  }
  return self->values;
}

node_list kinks_switches(pool *pool, graph *graph, node_list roots) {
  walk walk = {.pool = pool, .mask = ON_SWITCH};
  walk_from(&walk, graph, roots.items, roots.count);
  node_list found = {0};
  for (const node *n = walk.order.items; n < END_OF(walk.order); n++)
    if (op_is_switch(graph_op(graph, *n))) PUSH(pool, found, *n);
  return found;
}

/* Whether the root is the larger of its two forms, with this sign fixed at -1 and at +1. */
static bool is_larger_of_two(pool *owner, graph *graph, node root, node sign, node *forms) {
  pool *scratch = pool_child(owner);
  for (int side = 0; side < 2; side++) {
    rewriter *fixed = rewriter_new(scratch, graph, ON_SWITCH);
    map_set(&fixed->done, sign, graph_constant(graph, side ? 1 : -1));
    forms[side] = rewrite(fixed, root);
  }
  probe probe = probe_new(scratch, graph, (node[]){root, forms[0], forms[1]}, 3);
  uint64_t seed = 1;
  bool seen[2] = {false, false}, holds = true;
  for (int k = 0; k < SAMPLES && holds; k++) {
    const double *values = probe_at(&probe, NULL, &seed);
    if (!isfinite(values[root])) continue;
    seen[values[sign] > 0] = true;
    for (int side = 0; side < 2; side++) holds &= values[forms[side]] <= values[root] + rounding * fabs(values[root]);
  }
  pool_free(scratch);
  return holds && seen[0] && seen[1];
}

/* The outermost switch is tried first. */
node_list kinks_pieces(pool *pool, graph *graph, node root) {
  node_list pieces = {0};
  PUSH(pool, pieces, root);
  for (int i = 0; i < pieces.count && pieces.count < MOST_PIECES; i++) {
    node_list switches = kinks_switches(pool, graph, (node_list){pieces.items + i, 1, 0});
    for (int k = switches.count - 1; k >= 0 && k >= switches.count - MOST_PIECES; k--) {
      node forms[2];
      if (graph_op(graph, switches.items[k]) != OP_SIGN ||
          !is_larger_of_two(pool, graph, pieces.items[i], switches.items[k], forms))
        continue;
      pieces.items[i--] = forms[0];
      if (forms[1] != forms[0]) PUSH(pool, pieces, forms[1]);
      break;
    }
  }
  return pieces;
}

/* |x| - r becomes (x.x - r^2)/(2 r), which has the same slope where both are 0. */
node kinks_without_length(graph *graph, node root) {
  node_record record = graph_at(graph, root);
  if (record.op != OP_SUB || graph_op(graph, record.a) != OP_NORM || !graph_is_constant(graph, record.b)) return root;
  double radius = graph_value(graph, record.b);
  if (!(radius > 0)) return root;
  return expr_scale(graph, 0.5 / radius,
                    expr_sub(graph, graph_at(graph, record.a).a, graph_constant(graph, radius * radius)));
}

typedef struct {
  const graph *graph;
  node switching;
  entry_list gradient; /* of its argument */
  probe probe;
  const double *units;
  double *w, *direction; /* one unit across the switch */
} crossing;

/* Where the switch next changes, near its argument x. */
static double nearest_edge(const crossing *self, double x) {
  node_record record = graph_at(self->graph, self->switching);
  if (record.op != OP_SEGMENT) return record.op == OP_FLOOR ? round(x) : 0;
  const double *table = self->graph->data.items + (long)graph_value(self->graph, record.b);
  return table[0] > 0 ? table[(long)larger(count_knots(table, x), 1)] : NAN;
}

static bool move_onto_switch(crossing *self) {
  const entry_list *gradient = &self->gradient;
  for (int step = 0; step < NEWTON_STEPS; step++) {
    const double *values = probe_at(&self->probe, self->w, NULL);
    double x = values[graph_at(self->graph, self->switching).a], length = 0;
    for (const entry *each = gradient->items; each < END_OF(*gradient); each++)
      length = hypot(length, values[each->value] * self->units[each->column]);
    double distance = isfinite(x) ? (nearest_edge(self, x) - x) / length : NAN;
    if (!isfinite(distance)) return false;
    for (const entry *each = gradient->items; each < END_OF(*gradient); each++) {
      self->direction[each->column] = values[each->value] * pow(self->units[each->column], 2) / length;
      self->w[each->column] += distance * self->direction[each->column];
    }
    if (fabs(distance) < narrow_gap / 100) return true;
  }
  return false;
}

static void changes_across(crossing *self, node_list roots, double gap, double *changes) {
  ZERO(changes, roots.count);
  for (int side = -1; side <= 1; side += 2) {
    for (const entry *each = self->gradient.items; each < END_OF(self->gradient); each++)
      self->w[each->column] += side * gap * self->direction[each->column];
    const double *values = probe_at(&self->probe, self->w, NULL);
    for (int r = 0; r < roots.count; r++) changes[r] += side * values[roots.items[r]];
    for (const entry *each = self->gradient.items; each < END_OF(self->gradient); each++)
      self->w[each->column] -= side * gap * self->direction[each->column];
  }
}

int kinks_find_jump(pool *owner, graph *graph, node_list roots, node switching, const double *w, const double *units,
                    int count) {
  pool *pool = pool_child(owner);
  crossing self = {graph,
                   switching,
                   expr_jacobian(pool, graph, (node[]){graph_at(graph, switching).a}, 1, ON(VAR_WORK), NULL),
                   .units = units,
                   .w = NEW(pool, double, count),
                   .direction = NEW(pool, double, count)};
  node_list needed = roots;
  UNSHARE(pool, needed);
  for (int k = 0; k < self.gradient.count; k++) PUSH(pool, needed, self.gradient.items[k].value);
  self.probe = probe_new(pool, graph, needed.items, needed.count);
  double *wide = NEW(pool, double, roots.count), *narrow = NEW(pool, double, roots.count);
  uint64_t seed = 1;
  int found = -1;
  for (int trial = 0; trial < JUMP_TRIALS && found < 0; trial++) {
    for (int i = 0; i < count; i++) self.w[i] = w[i] + units[i] * random_signed(&seed) / 2;
    if (!move_onto_switch(&self)) continue;
    changes_across(&self, roots, wide_gap, wide);
    changes_across(&self, roots, narrow_gap, narrow);
    for (int r = roots.count - 1; r >= 0; r--)
      if (fabs(narrow[r]) > jump_share * fabs(wide[r]) + narrow_gap * fabs(self.probe.values[roots.items[r]]))
        found = r;
  }
  pool_free(pool);
  return found;
}
