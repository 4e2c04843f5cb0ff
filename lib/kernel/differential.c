#include "kernel/differential.h"

#include "base/real.h"
#include "base/wide.h"
#include "expr/build.h"
#include "expr/derive.h"

enum { VECTOR = 4, MOST_VECTORS = 4 }; /* doubles in a quad; quads of one sum that stay in registers */

/* A sum is put into its users if that adds no more terms than a sum of its own costs. But it stays short, or a long
 * chain would need its length squared in coefficients. */
enum { TERMS_OF_OVERHEAD = 3, MOST_TERMS = 12 };

double *changes_room(pool *pool, long count) {
  double *room = NEW(pool, double, count + VECTOR);
  return room + -(uintptr_t)room % sizeof(quad) / sizeof *room;
}

changes *changes_new(pool *pool, const layout *layout, int directions) {
  long width = (directions + VECTOR - 1L) / VECTOR * VECTOR;
  long count = layout->start[VAR_KINDS];
  changes made = {*layout, width, NEW(pool, bool, count), changes_room(pool, count * width)};
  return CLONE(pool, changes, &made, 1);
}

void changes_allow(changes *changes, variable_kind kind, int first, int count) {
  for (int i = first; i < first + count; i++) changes->varies[changes->layout.start[kind] + i] = true;
}

/* A gate passes no change from its condition, and expr_binary never leaves one with the value 1. */
node differential_freeze(graph *graph, node n) {
  return graph_is_constant(graph, n) ? n : graph_intern(graph, OP_GATE, n, NODE_ONE);
}

static void thaw(pool *pool, graph *graph, node_list roots) {
  rewriter *thawed = rewriter_new(pool, graph, ON_ANYTHING);
  walk walk = {.pool = pool, .mask = ON_ANYTHING};
  walk_from(&walk, graph, roots.items, roots.count);
  bool any = false;
  for (const node *n = walk.order.items; n < END_OF(walk.order); n++) {
    if (graph_op(graph, *n) != OP_GATE || graph_at(graph, *n).b != NODE_ONE) continue;
    map_set(&thawed->done, *n, rewrite(thawed, graph_at(graph, *n).a));
    any = true;
  }
  for (int i = 0; i < roots.count && any; i++) roots.items[i] = rewrite(thawed, roots.items[i]);
}

typedef struct {
  int source; /* a variable, or after those an intermediate sum */
  node coefficient;
} term;

typedef struct {
  int first, count;
} sum;

typedef struct {
  pool *pool;
  graph *graph;
  const changes *changes;
  node_map places; /* of each node that is visited, in `sums` and `uses` */
  sum *sums;
  int *uses;
  LIST(term) terms;
  LIST(sum) program;
} builder;

static bool carries_change(node_record record, int side) {
  return !op_is_stepwise((op)record.op) && (record.op != OP_GATE || side == 1);
}

static void count_uses(builder *self, node_list order, const node *roots, int count) {
  for (int i = 0; i < order.count; i++) map_set(&self->places, order.items[i], i);
  for (int i = 0; i < count; i++)
    if (map_get(&self->places, roots[i]) != NO_NODE) self->uses[map_get(&self->places, roots[i])]++;
  for (int i = order.count - 1; i >= 0; i--) {
    node_record record = graph_at(self->graph, order.items[i]);
    for (int side = 0; self->uses[i] && side < op_operands((op)record.op); side++) {
      int place = map_get(&self->places, side ? record.b : record.a);
      if (place != NO_NODE && carries_change(record, side) && !(side && record.a == record.b)) self->uses[place]++;
    }
  }
}

static sum sum_of(const builder *self, node n) {
  int place = map_get(&self->places, n);
  return place == NO_NODE ? (sum){0} : self->sums[place];
}

/* Adds a term to the sum that begins at `first` and ends the list. What is found last comes last, so that the
 * processor can begin without it. */
static void add_term(builder *self, int first, term added) {
  for (term *each = self->terms.items + first; each < END_OF(self->terms); each++) {
    if (each->source != added.source) continue;
    each->coefficient = expr_add(self->graph, each->coefficient, added.coefficient);
    return;
  }
  if (added.coefficient == NODE_ZERO) return;
  PUSH(self->pool, self->terms, added);
  term *place = &LAST(self->terms);
  for (; place > self->terms.items + first && place[-1].source > added.source; place--) *place = place[-1];
  *place = added;
}

static node partial(graph *graph, node n, int side) {
  node_record record = graph_at(graph, n);
  if (record.op == OP_POW && side) /* a^b log(a) tends to 0 with a */
    return expr_binary(graph, OP_GATE, n, expr_unary(graph, OP_LOG, record.a));
  return record.op == OP_WHOLE ? NODE_ONE : expr_partial(graph, n, side);
}

static sum derive(builder *self, node n) {
  graph *graph = self->graph;
  node_record record = graph_at(graph, n);
  const layout *layout = &self->changes->layout;
  int first = self->terms.count;
  if (record.op == OP_VARIABLE && record.b < layout_count(layout, (variable_kind)record.a) &&
      self->changes->varies[layout->start[record.a] + record.b])
    PUSH(self->pool, self->terms, (term){layout->start[record.a] + record.b, NODE_ONE});
  for (int side = 0; side < op_operands((op)record.op); side++) {
    sum operand = sum_of(self, side ? record.b : record.a);
    if (!operand.count || !carries_change(record, side)) continue;
    bool gates = record.op == OP_GATE;
    node factor = gates ? record.a : partial(graph, n, side);
    for (int k = operand.first; k < operand.first + operand.count; k++) {
      term each = self->terms.items[k];
      add_term(self, first,
               (term){each.source, expr_binary(graph, gates ? OP_GATE : OP_MUL, factor, each.coefficient)});
    }
  }
  return (sum){first, self->terms.count - first};
}

static void eliminate(builder *self, node_list order) {
  for (int i = 0; i < order.count; i++) {
    long uses = self->uses[i];
    if (!uses) continue;
    sum own = self->sums[i] = derive(self, order.items[i]);
    if (own.count <= MOST_TERMS && own.count * uses <= own.count + uses + TERMS_OF_OVERHEAD) continue;
    self->sums[i] = (sum){self->terms.count, 1};
    PUSH(self->pool, self->terms, (term){self->changes->layout.start[VAR_KINDS] + self->program.count, NODE_ONE});
    PUSH(self->pool, self->program, own);
  }
}

static unsigned varying_kinds(const changes *changes) {
  unsigned mask = 0;
  for (int kind = 0; kind < VAR_KINDS; kind++)
    for (int i = changes->layout.start[kind]; i < changes->layout.start[kind + 1]; i++)
      if (changes->varies[i]) mask |= ON(kind);
  return mask;
}

differential *differential_new(pool *owner, engine *engine, graph *graph, const changes *changes, const node *roots,
                               int count, bool hot) {
  pool *scratch = pool_child(owner);
  walk walk = {.pool = scratch, .mask = varying_kinds(changes)};
  walk_from(&walk, graph, roots, count);
  builder built = {scratch,
                   graph,
                   changes,
                   {.pool = scratch},
                   NEW(scratch, sum, walk.order.count),
                   .uses = NEW(scratch, int, walk.order.count)};
  PUSH(scratch, built.terms, (term){0, NODE_ZERO}); /* for a root that does not change, since no sum may be empty */
  count_uses(&built, walk.order, roots, count);
  eliminate(&built, walk.order);
  differential *made = NEW(owner, differential, 1);
  *made = (differential){.count = count, .width = changes->width, .inner_count = built.program.count};
  made->inner = changes_room(owner, made->inner_count * made->width);
  made->ends = NEW(owner, int, made->inner_count + count);
  node_list results = {0};
  RESERVE(scratch, results, 1);
  for (int i = 0; i < count; i++) {
    sum own = sum_of(&built, roots[i]);
    PUSH(scratch, built.program, own.count ? own : (sum){0, 1});
    PUSH(scratch, results, roots[i]);
  }
  LIST(const double *) sources = {0};
  for (int i = 0; i < built.program.count; i++) {
    const term *each = built.terms.items + built.program.items[i].first;
    for (const term *end = each + built.program.items[i].count; each < end; each++) {
      long inner = each->source - changes->layout.start[VAR_KINDS];
      PUSH(owner, sources, inner < 0 ? changes->rows + each->source * made->width : made->inner + inner * made->width);
      PUSH(scratch, results, each->coefficient);
    }
    made->ends[i] = sources.count;
  }
  thaw(scratch, graph, results);
  made->sources = sources.items;
  made->values = NEW(owner, double, results.count);
  made->kernel =
      kernel_new(owner, engine, tape_build(owner, graph, &changes->layout, results.items, results.count), hot);
  pool_free(scratch);
  return made;
}

typedef int64_t quad_bits __attribute__((vector_size(sizeof(quad))));

/* The directions from `at` on, in so many vectors. Returns whether all results are finite, as all_finite does. */
ALWAYS_INLINE bool run_vectors(const differential *self, const double *coefficients, long at, int vectors,
                               double *out) {
  const double *const *sources = self->sources;
  const int *end = self->ends;
  long width = self->width;
  long k = 0;
  quad_bits spoilt = {0};
#pragma GCC unroll 2
  for (int of_roots = 0; of_roots < 2; of_roots++) {
    double *row = (of_roots ? out : self->inner) + at;
    for (int left = of_roots ? self->count : self->inner_count; left; left--, row += width) {
      quad sums[MOST_VECTORS];
#pragma GCC unroll 4
      for (int v = 0; v < vectors; v++) sums[v] = coefficients[k] * ((const quad *)(sources[k] + at))[v];
      for (long last = *end++; ++k < last;) {
        const quad *source = (const quad *)(sources[k] + at);
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) sums[v] += coefficients[k] * source[v];
      }
#pragma GCC unroll 4
      for (int v = 0; v < vectors; v++) {
        ((quad *)row)[v] = sums[v];
        if (of_roots) spoilt |= (quad_bits)(sums[v] * 0);
      }
    }
  }
  return (uint64_t)(spoilt[0] | spoilt[1] | spoilt[2] | spoilt[3]) << 1 == 0;
}

WIDE_VECTORS static bool run_quickly(const differential *self, const double *coefficients, double *out) {
  switch (self->width / VECTOR) { /* from a constant place, each row needs no sum for its address */
  case 1: return run_vectors(self, coefficients, 0, 1, out);
  case 2: return run_vectors(self, coefficients, 0, 2, out);
  case 3: return run_vectors(self, coefficients, 0, 3, out);
  default: break;
  }
  enum { MOST = MOST_VECTORS * VECTOR };
  bool finite = true;
  for (long at = 0; at < self->width; at += MOST) /* the last may overlap the one before */
    finite &= run_vectors(self, coefficients, at + MOST < self->width ? at : self->width - MOST, MOST_VECTORS, out);
  return finite;
}

/* A branch that is not taken may be NaN, and a root has an infinite slope at 0 that need not matter. */
static bool run_carefully(const differential *self, const double *coefficients, double *out) {
  bool finite = true;
  for (long i = 0, k = 0; i < self->inner_count + self->count; i++) {
    double *row = i < self->inner_count ? self->inner + i * self->width : out + (i - self->inner_count) * self->width;
    for (ZERO(row, self->width); k < self->ends[i]; k++)
      for (long d = 0; d < self->width && coefficients[k] != 0; d++)
        if (self->sources[k][d] != 0) row[d] += coefficients[k] * self->sources[k][d];
    finite &= i < self->inner_count || all_finite(row, (int)self->width);
  }
  return finite;
}

bool differential_apply(const differential *self, const double *values, double *out) {
  return run_quickly(self, values + self->count, out) || run_carefully(self, values + self->count, out);
}

bool differential_run(differential *self, const double *x, double *out) {
  kernel_run(self->kernel, x, self->values);
  return differential_apply(self, self->values, out);
}
