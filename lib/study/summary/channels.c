#include "study/summary/channels.h"

#include "expr/walk.h"
#include "model/features.h"

static void add(pool *pool, channels *self, channel made) {
  made.place = self->roots.count;
  PUSH(pool, self->roots, made.value);
  PUSH(pool, self->list, made);
}

/* Sums, products and roots of what is resolved hide nothing, unless another function is applied to them. */
static bool is_tame(const graph *graph, node_record record) {
  if (record.op == OP_DIV) return !graph_depends(graph, record.b, ON_CHANGING);
  return record.op <= OP_NORM || record.op == OP_GATE || record.op == OP_VARIABLE;
}

/* Whether the function's slope is infinite somewhere, so that it can make a corner of what is smooth. */
static bool ends_steeply(op op) {
  return op == OP_SQRT || op == OP_NORM || op == OP_CBRT || op == OP_POW || op == OP_ASIN || op == OP_ACOS ||
         op == OP_ACOSH;
}

/* The changing nodes that the columns come from, each after its operands. */
static node_list nodes_under(pool *scratch, const channels *self, const cdae_model *model, graph *graph) {
  node_list roots = {0};
  bool uses_results = false;
  for (const channel *each = self->list.items; each < self->list.items + self->columns; each++) {
    PUSH(scratch, roots, each->value);
    uses_results |= graph_depends(graph, each->value, ON_RESULTS);
  }
  if (uses_results) { /* a constraint may bear a pulse of force, so that no step notices it */
    nodes_append(scratch, &roots, model->live.force, model->n);
    nodes_append(scratch, &roots, model->live.bias, model->m);
    nodes_append_entries(scratch, &roots, &model->live.mass);
  }
  walk walk = {.pool = scratch, .mask = ON_CHANGING & ~ON(VAR_MODE)};
  walk_from(&walk, graph, roots.items, roots.count);
  return walk.order;
}

static void mark_corners(pool *scratch, channels *self, const graph *graph, node_list nodes) {
  bool *marked = NEW(scratch, bool, graph->nodes.count);
  for (const node *n = nodes.items; n < END_OF(nodes); n++) {
    node_record record = graph_at(graph, *n);
    bool inherits = op_operands((op)record.op) && (marked[record.a] || marked[record.b]);
    marked[*n] = inherits || ends_steeply((op)record.op);
  }
  for (channel *each = self->list.items; each < self->list.items + self->columns; each++)
    each->may_have_corner = marked[each->value];
}

static void add_switches(pool *pool, channels *self, const graph *graph, node_list nodes) {
  for (const node *n = nodes.items; n < END_OF(nodes); n++) {
    node_record record = graph_at(graph, *n);
    if (!op_is_switch((op)record.op)) continue;
    const double *knots = record.op == OP_SEGMENT ? graph->data.items + (long)graph_value(graph, record.b) : NULL;
    add(pool, self, (channel){CHANNEL_SWITCH, (op)record.op, record.a, .knots = knots});
  }
}

/* Samples that lie turns apart can make a product of sines look like anything, even like 0. */
static void add_sines(pool *pool, struct pool *scratch, channels *self, const graph *graph, node_list nodes) {
  bool *listed = NEW(scratch, bool, graph->nodes.count);
  for (const node *n = nodes.items; n < END_OF(nodes); n++) {
    node_record record = graph_at(graph, *n);
    if (!op_is_periodic((op)record.op) || listed[record.a]) continue;
    listed[record.a] = true;
    add(pool, self, (channel){CHANNEL_SINE, .value = record.a});
  }
}

static void add_features(pool *pool, struct pool *scratch, channels *self, const cdae_model *model, graph *graph,
                         node_list nodes) {
  node_list roots = {0};
  for (const node *n = nodes.items; n < END_OF(nodes); n++)
    if (!is_tame(graph, graph_at(graph, *n))) PUSH(scratch, roots, *n);
  rewriter *on_time = rewriter_new(scratch, graph, ON(VAR_HELD)); /* within a switch, the time is a held value */
  map_set(&on_time->done, graph_variable(graph, VAR_HELD, model->held.just_after), graph_variable(graph, VAR_TIME, 0));
  feature_list features =
      features_under(scratch, graph, rewrite_all(on_time, scratch, roots.items, roots.count), roots.count);
  for (const feature *each = features.items; each < END_OF(features); each++) {
    if (each->op == OP_SIN) continue;
    add(pool, self, (channel){CHANNEL_FEATURE, each->op, .value = each->argument});
    PUSH(pool, self->roots, each->exponent);
  }
}

static void add_arguments(pool *pool, channels *self, const cdae_model *model, graph *graph) {
  struct pool *scratch = pool_child(pool);
  node_list nodes = nodes_under(scratch, self, model, graph);
  mark_corners(scratch, self, graph, nodes);
  add_switches(pool, self, graph, nodes);
  add_sines(pool, scratch, self, graph, nodes);
  add_features(pool, scratch, self, model, graph, nodes);
  for (channel *each = self->list.items; each < END_OF(self->list); each++)
    each->uses_results = graph_depends(graph, each->value, ON_RESULTS);
  pool_free(scratch);
}

channels *channels_new(pool *pool, const cdae_model *model, graph *graph, const int *slots, int count, int columns,
                       const channels *before) {
  channels *made = NEW(pool, channels, 1);
  *made = (channels){.columns = columns, .places = NEW(pool, int, count)};
  if (before)
    nodes_append(pool, &made->roots, before->roots.items, before->roots.count - 2 * model->m);
  else
    nodes_append(pool, &made->roots, (node[]){NODE_ZERO, NODE_ZERO}, 2);
  for (int i = 0; i < count; i++) {
    slot each = model->slots.items[slots[i]];
    bool is_drift = each.value == NO_NODE;
    int place = made->places[i] = is_drift ? slots[i] - model->drift_slot : made->roots.count;
    channel column = {is_drift ? CHANNEL_DRIFT : CHANNEL_COLUMN, .value = is_drift ? NODE_ZERO : each.value,
                      .place = place, .name = each.name};
    if (!is_drift) PUSH(pool, made->roots, each.value);
    if (i < columns) PUSH(pool, made->list, column);
  }
  made->slot_places = made->roots.count;
  add_arguments(pool, made, model, graph);
  nodes_append(pool, &made->roots, model->live.violation, model->m);
  nodes_append(pool, &made->roots, model->live.violation_rate, model->m);
  return made;
}
