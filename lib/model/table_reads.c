/* Lists the places where a model reads a table that has ends, and the condition under which each one counts. */
#include "expr/build.h"
#include "model/workspace.h"

/* All that a run works out. A law that a caller has replaced is not read. */
static node_list all_roots(pool *pool, const cdae_model *model) {
  const mechanism *mechanism = model->mechanism;
  const equations *written = &model->written;
  node_list roots = mechanism->constant_reads;
  UNSHARE(pool, roots);
  nodes_append(pool, &roots, (node[]){written->kinetic, written->potential, mechanism->stop}, 3);
  nodes_append(pool, &roots, written->force, model->n);
  nodes_append(pool, &roots, written->violation, model->m);
  nodes_append(pool, &roots, written->violation_rate, model->m);
  for (int i = 0; i < mechanism->states.count; i++) PUSH(pool, roots, mechanism->states.items[i].rate);
  for (int i = 0; i < mechanism->motions.count; i++) PUSH(pool, roots, mechanism->motions.items[i].rate);
  for (int i = 0; i < mechanism->outputs.count; i++) PUSH(pool, roots, mechanism->outputs.items[i].value);
  for (int i = 0; i < mechanism->whens.count; i++) PUSH(pool, roots, mechanism->whens.items[i].condition);
  for (const contact *each = mechanism->contacts.items; each < END_OF(mechanism->contacts); each++)
    nodes_append(pool, &roots, (node[]){each->condition, each->limit, each->static_limit}, 3);
  for (int i = 0; i < mechanism->resets.count; i++) PUSH(pool, roots, mechanism->resets.items[i].value);
  for (int i = 0; i < mechanism->parameters.count; i++) PUSH(pool, roots, mechanism->parameters.items[i].value);
  for (int i = 0; i < model->start_count && !model->reduction; i++) PUSH(pool, roots, model_start(model, i).value);
  for (int i = 0; i < mechanism->inputs.count; i++) {
    const input *each = &mechanism->inputs.items[i];
    node replaced = graph_variable(model->graph, VAR_HELD, model->held.replaced + i);
    node law = expr_if(model->graph, replaced, NODE_ZERO, each->law);
    nodes_append(pool, &roots, (node[]){law, each->low, each->high}, each->low == NO_NODE ? 1 : 3);
  }
  return roots;
}

/* For each node, the condition under which it has any effect on the roots. A branch of `if` has none while it is not
 * taken, and neither has f in step(x)*f while x < 0. */
static node *find_guards(pool *pool, graph *graph, const node_list *roots, const node_list *order) {
  node *guards = NEW(pool, node, graph->nodes.count);
  for (int i = 0; i < roots->count; i++) guards[roots->items[i]] = NODE_ONE;
  for (int i = order->count - 1; i >= 0; i--) {
    node_record record = graph_at(graph, order->items[i]);
    for (int side = 0; side < op_operands((op)record.op); side++) {
      node operand = side ? record.b : record.a;
      node other = side ? record.a : record.b;
      if (guards[operand] == NODE_ONE || !graph_depends(graph, operand, ON_SWITCH)) continue;
      node added = guards[order->items[i]];
      if ((record.op == OP_GATE && side) || (record.op == OP_MUL && graph_is_condition(graph, other)))
        added = expr_binary(graph, OP_GATE, added, other);
      guards[operand] = added == NODE_ONE ? NODE_ONE : expr_or(graph, guards[operand], added);
    }
  }
  return guards;
}

static int column_with_ends(const mechanism *mechanism, node segment) {
  double knots = graph_value(mechanism->graph, graph_at(mechanism->graph, segment).b);
  for (int i = 0; i < mechanism->measured.count; i++) {
    const measured_column *each = &mechanism->measured.items[i];
    if (each->knots == knots) return strcmp(each->function, "periodic") == 0 ? -1 : i;
  }
  return -1;
}

table_read_list table_reads_under(pool *pool, const mechanism *mechanism, node_list roots) {
  graph *graph = mechanism->graph;
  table_read_list found = {0};
  walk walk = {.pool = pool, .mask = ON_SWITCH};
  walk_from(&walk, graph, roots.items, roots.count);
  const node *guards = find_guards(pool, graph, &roots, &walk.order);
  for (const node *n = walk.order.items; n < END_OF(walk.order); n++) {
    int column = graph_op(graph, *n) == OP_SEGMENT ? column_with_ends(mechanism, *n) : -1;
    if (column >= 0) PUSH(pool, found, (table_read){column, -1, *n, .written = {graph_at(graph, *n).a, guards[*n]}});
  }
  return found;
}

void model_list_table_reads(cdae_model *model, pool *scratch, rewriter *live) {
  graph *graph = model->graph;
  if (model->mechanism->measured.count == 0) return;
  table_read_list found = table_reads_under(scratch, model->mechanism, all_roots(scratch, model));
  for (table_read *each = found.items; each < END_OF(found); each++) {
    for (int k = 0; k < COUNT_OF(each->live); k++) each->live[k] = rewrite(live, each->written[k]);
    node piece = rewrite(live, each->segment);
    if (graph_is_variable(graph, piece, VAR_MODE)) each->mode = graph_at(graph, piece).b;
    PUSH(model->pool, model->table_reads, *each);
  }
}
