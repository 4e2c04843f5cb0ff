#include "expr/graph.h"

#include "base/limits.h"
#include <stdint.h>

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

static void rehash(graph *graph) {
  int size = 1024;
  while (size < (graph->nodes.count < 100000 ? 6 : 3) * graph->nodes.count) size *= 2;
  RESERVE(graph->pool, graph->table, size);
  graph->table.count = size;
  ZERO(graph->table.items, size);
  for (node n = 0; n < graph->nodes.count; n++) {
    node_record record = graph_at(graph, n);
    *cell_for(graph, (op)record.op, record.a, record.b) = n + 1;
  }
}

node graph_intern(graph *graph, op op, node a, node b) {
  if (2 * graph->nodes.count >= graph->table.count) rehash(graph);
  int *cell = cell_for(graph, op, a, b);
  if (*cell) return *cell - 1;
  if (graph->nodes.count >= LIMIT_NODES)
    fail(pool_trap(graph->pool), CDAE_ERROR_LIMIT, "the equations pass the limit of %d operations", LIMIT_NODES);
  unsigned depends = op == OP_VARIABLE ? ON(a) : op_is_switch(op) ? ON_SWITCH : 0;
  if (op_operands(op)) depends |= (unsigned)(graph_at(graph, a).depends | graph_at(graph, b).depends);
  PUSH(graph->pool, graph->nodes, (node_record){a, b, op & 0xFFU, depends & ON_ANYTHING});
  *cell = graph->nodes.count;
  return *cell - 1;
}

node graph_constant(graph *graph, double value) {
  node halves[2];
  value += 0.0; /* one zero */
  memcpy(halves, &value, sizeof value);
  return graph_intern(graph, OP_CONSTANT, halves[0], halves[1]);
}

node graph_variable(graph *graph, variable_kind kind, int index) {
  return graph_intern(graph, OP_VARIABLE, (int)kind, index);
}

graph *graph_new(pool *pool) {
  graph *made = NEW(pool, graph, 1);
  made->pool = pool;
  graph_constant(made, 0);
  graph_constant(made, 1);
  return made;
}

graph *graph_copy(pool *pool, const graph *original) {
  graph *made = NEW(pool, graph, 1);
  *made = (graph){.pool = pool, .data = original->data};
  RESERVE(pool, made->nodes, 2L * original->nodes.count);
  COPY(made->nodes.items, original->nodes.items, original->nodes.count);
  made->nodes.count = original->nodes.count;
  RESERVE(pool, made->table, original->table.count);
  COPY(made->table.items, original->table.items, original->table.count);
  made->table.count = original->table.count;
  return made;
}
