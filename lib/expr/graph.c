#include "expr/graph.h"

#include "base/limits.h"
#include <stdint.h>

/* The longest list of a node's users. A longer one would take more time to search than the table does. */
enum { LISTED_USERS = 6 };

/* The cell of the hash table that holds this node, or the empty one where it belongs. */
static int *cell_for(const graph *graph, op op, node a, node b) {
  uint64_t hash = ((uint64_t)(uint32_t)a << 32 | (uint32_t)b) + (uint64_t)op * 0x632BE59BD9B4E019U;
  hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15U;
  for (hash >>= 32;; hash++) {
    int *cell = &graph->table.items[hash & (uint64_t)(graph->table.count - 1)];
    if (*cell == 0) return cell;
    const node_record *held = &graph->nodes.items[*cell - 1];
    if (held->a == a && held->b == b && held->op == op) return cell;
  }
}

static void grow_table(graph *graph) {
  int_list old = graph->table;
  int size = old.count ? 4 * old.count : 256;
  graph->table = (int_list){NEW(graph->pool, int, size), size, size};
  for (int i = 0; i < old.count; i++) {
    if (old.items[i] == 0) continue;
    node_record record = graph_at(graph, old.items[i] - 1);
    *cell_for(graph, (op)record.op, record.a, record.b) = old.items[i];
  }
}

static node append(graph *graph, op op, node a, node b) {
  if (graph->nodes.count >= LIMIT_NODES)
    fail(pool_trap(graph->pool), CDAE_ERROR_LIMIT, "the equations pass the limit of %d operations", LIMIT_NODES);
  unsigned depends = op == OP_VARIABLE ? ON(a) : op_is_switch(op) ? ON_SWITCH : 0;
  if (op_operands(op)) depends |= (unsigned)(graph_at(graph, a).depends | graph_at(graph, b).depends);
  RESERVE(graph->pool, graph->links, graph->nodes.count + 1);
  PUSH(graph->pool, graph->nodes, (node_record){a, b, op & 0xFFU, depends & ON_ANYTHING});
  graph->links.items[graph->links.count++] = (node_links){0};
  return graph->nodes.count - 1;
}

node graph_intern(graph *graph, op op, node a, node b) {
  if (op_operands(op)) {
    node later = a > b ? a : b;
    int listed = 0;
    for (node user = graph->links.items[later].first_user; user; user = graph->links.items[user].next_user, listed++) {
      node_record record = graph_at(graph, user);
      if (record.a == a && record.b == b && record.op == op) return user;
    }
    if (listed < LISTED_USERS) {
      node made = append(graph, op, a, b);
      graph->links.items[made].next_user = graph->links.items[later].first_user;
      return graph->links.items[later].first_user = made;
    }
  }
  if (2 * graph->tabled >= graph->table.count) grow_table(graph);
  int *cell = cell_for(graph, op, a, b);
  if (*cell == 0) {
    *cell = append(graph, op, a, b) + 1;
    graph->tabled++;
  }
  return *cell - 1;
}

node graph_constant(graph *graph, double value) {
  node halves[2];
  value += 0.0; /* turns -0 into 0, so that there is only one zero */
  memcpy(halves, &value, sizeof value);
  return graph_intern(graph, OP_CONSTANT, halves[0], halves[1]);
}

node graph_variable(graph *graph, variable_kind kind, int index) {
  node_list *known = &graph->variables[kind];
  while (known->count <= index) PUSH(graph->pool, *known, 0);
  if (!known->items[index]) known->items[index] = append(graph, OP_VARIABLE, (int)kind, index);
  return known->items[index];
}

graph *graph_new(pool *pool) {
  graph *made = NEW(pool, graph, 1);
  made->pool = pool;
  graph_constant(made, 0);
  graph_constant(made, 1);
  return made;
}

graph *graph_copy(pool *pool, const graph *original) {
  int count = original->nodes.count;
  graph *made = NEW(pool, graph, 1);
  *made = (graph){.pool = pool, .data = original->data, .table = original->table, .tabled = original->tabled};
  made->table.items = CLONE(pool, int, original->table.items, original->table.count);
  RESERVE(pool, made->nodes, 3L * count);
  RESERVE(pool, made->links, 3L * count);
  COPY(made->nodes.items, original->nodes.items, count);
  COPY(made->links.items, original->links.items, count);
  made->nodes.count = made->links.count = count;
  COPY(made->variables, original->variables, VAR_KINDS);
  for (int kind = 0; kind < VAR_KINDS; kind++) UNSHARE(pool, made->variables[kind]);
  return made;
}

graph *graph_copy_first(pool *pool, const graph *original, int count) {
  graph *made = graph_new(pool);
  made->data = original->data;
  for (const node_record *each = original->nodes.items; each < original->nodes.items + count; each++)
    if (each->op == OP_VARIABLE)
      graph_variable(made, (variable_kind)each->a, each->b);
    else
      graph_intern(made, (op)each->op, each->a, each->b);
  return made;
}
